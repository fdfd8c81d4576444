"""Tells Ollama and llama.cpp from other servers, as they can be asked for a model's real window."""

import asyncio
from contextlib import suppress

from chatdesk.providers.addresses import endpoint
from chatdesk.providers.server import Access
from chatdesk.providers.transport import RequestError, StatusError, Transport, read_text

_SIGNS = {"ollama": ("", "Ollama is running"), "llamacpp": ("props", '"default_generation_settings"')}
_SECONDS = 3
_LIMIT = 2**16


async def recognise(transport: Transport, base_url: str, access: Access) -> str:
    """Its name in the catalogue, or nothing."""
    headers = {**({"Authorization": f"Bearer {access.key}"} if access.key else {}), **access.headers}

    async def shows(path: str, sign: str) -> bool:
        url = endpoint(base_url.removesuffix("/v1"), path)
        with suppress(RequestError, StatusError, TimeoutError):
            async with (
                asyncio.timeout(_SECONDS),
                transport.open(url, headers, proxy=access.proxy) as (body, _),
            ):
                return sign in await read_text(body, _LIMIT)
        return False

    found = await asyncio.gather(*(shows(*sign) for sign in _SIGNS.values()))
    return next((name for name, is_it in zip(_SIGNS, found, strict=True) if is_it), "")
