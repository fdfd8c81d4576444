"""One notification on a Linux desktop, through the session bus. It needs no tray."""

import asyncio
import html
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from jeepney import DBusAddress, DBusErrorResponse, HeaderFields, MatchRule, message_bus, new_method_call
from jeepney.io.asyncio import open_dbus_router
from jeepney.io.common import RouterClosed
from jeepney.wrappers import unwrap_msg

_NAME = "org.freedesktop.Notifications"
_SERVICE = DBusAddress("/org/freedesktop/Notifications", _NAME, _NAME)
_WITHDRAW_SECONDS = 0.5
# As jeepney reports a bus that is not named, cannot be used or has gone, and one without the service.
_NO_SERVICE = (KeyError, ValueError, RuntimeError, OSError, EOFError, RouterClosed, DBusErrorResponse)


async def notify(title: str, text: str, button: str, clicked: Callable[[str], object]) -> None:
    """Returns when it is gone, or if there is no service. Cancelling withdraws it.

    `clicked` is given the token with which a window may take the focus on Wayland.
    """
    with suppress(*_NO_SERVICE):
        async with open_dbus_router() as router:

            async def call(method: str, *arguments: Any) -> Any:
                return unwrap_msg(
                    await router.send_and_get_reply(new_method_call(_SERVICE, method, *arguments))
                )

            rule = MatchRule(type="signal", interface=_NAME)
            with router.filter(rule, bufsize=64) as signals:
                await router.send_and_get_reply(message_bus.AddMatch(rule))
                if "body-markup" in (await call("GetCapabilities"))[0]:
                    text = html.escape(text, quote=False)
                fields: Any = ("chatdesk", 0, "chatdesk", title, text, ["default", button], {}, -1)
                (number,) = await call("Notify", "susssasa{sv}i", fields)
                try:
                    await _follow(signals, number, clicked)
                finally:
                    await asyncio.wait_for(call("CloseNotification", "u", (number,)), _WITHDRAW_SECONDS)


async def _follow(signals: asyncio.Queue[Any], number: int, clicked: Callable[[str], object]) -> None:
    token = ""
    while True:
        signal = await signals.get()
        if signal.body[:1] == (number,):
            match signal.header.fields[HeaderFields.member]:
                case "ActivationToken":
                    token = signal.body[1]
                case "ActionInvoked":
                    clicked(token)
                    return
                case "NotificationClosed":
                    return
