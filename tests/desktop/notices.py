"""A notification service that prints what it is told, and takes a line of input as a click on that number."""

import asyncio
import json
import sys
from itertools import count

from jeepney import DBusAddress, HeaderFields, MessageType, message_bus, new_method_return, new_signal
from jeepney.io.asyncio import open_dbus_connection

NAME = "org.freedesktop.Notifications"


async def serve():
    bus, numbers = await open_dbus_connection(), count(1)
    await bus.send(message_bus.RequestName(NAME))

    def click():
        source = DBusAddress("/org/freedesktop/Notifications", interface=NAME)
        clicks.append(
            loop.create_task(bus.send(new_signal(source, "ActionInvoked", "us", (int(input()), "default"))))
        )

    loop, clicks = asyncio.get_running_loop(), []
    loop.add_reader(sys.stdin, click)
    while call := await bus.receive():
        if call.header.message_type is MessageType.method_call:
            match call.header.fields[HeaderFields.member]:
                case "GetCapabilities":
                    await bus.send(new_method_return(call, "as", (["actions", "body", "body-markup"],)))
                case "Notify":
                    await bus.send(new_method_return(call, "u", (number := next(numbers),)))
                    print(json.dumps([number, *call.body[3:5]]), flush=True)
                case "CloseNotification":
                    await bus.send(new_method_return(call))
                    print(json.dumps([call.body[0], "closed"]), flush=True)


asyncio.run(serve())
