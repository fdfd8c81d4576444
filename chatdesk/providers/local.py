"""Asks a local server, through its own API, for the window that a model really runs with."""

from collections.abc import Awaitable, Callable
from typing import Any
from urllib.parse import urlencode

from chatdesk.providers.body import as_dict, as_list, as_text, dig

Fetch = Callable[[str, dict[str, Any] | None], Awaitable[Any]]  # a path from the root, and what to post
Facts = tuple[Any, Any]  # the window, and whether the model sees, as the server gives them


async def _ollama(fetch: Fetch, model: str) -> Facts:
    """It settles the window when it loads a model, which a request with no prompt makes it do."""
    abilities = as_list(dig(await fetch("api/show", {"model": model}), "capabilities"))
    await fetch("api/generate", {"model": model, "stream": False})
    names = (model.lower(), f"{model.lower()}:latest")
    loaded = as_list(dig(await fetch("api/ps", None), "models"))
    entry = next((each for each in loaded if as_text(dig(each, "name")).lower() in names), None)
    return dig(entry, "context_length"), "vision" in abilities if abilities else None


async def _llamacpp(fetch: Fetch, model: str) -> Facts:
    properties = await fetch(f"props?{urlencode({'model': model}, errors='replace')}", None)
    return dig(properties, "default_generation_settings", "n_ctx"), dig(properties, "modalities", "vision")


async def _lmstudio(fetch: Fetch, model: str) -> Facts:
    """The window is known only once a model is loaded, and one that we loaded would never be unloaded."""
    for entry in map(as_dict, as_list(dig(await fetch("api/v1/models", None), "models"))):
        loaded = [each for each in as_list(entry.get("loaded_instances")) if dig(each, "id") == model]
        if loaded or entry.get("key") == model:
            window = dig(loaded[0], "config", "context_length") if loaded else None
            return window, dig(entry, "capabilities", "vision")
    return None, None


ASK = {"ollama": _ollama, "llamacpp": _llamacpp, "lmstudio": _lmstudio}
