"""A server's answer as text and images. What a model cannot take is named, so that it knows of it."""

import base64
import json
from typing import Any

from chatdesk.model import Media
from chatdesk.tools.result import TEXT_LIMIT, Result

_IMAGE_TYPES = ("image/png", "image/jpeg", "image/gif", "image/webp")
_MOST_IMAGES = 20
_DROPPED = "chatdesk/dropped"


def result_of(answer: dict[str, Any]) -> Result:
    blocks, structured = answer["content"], answer.get("structuredContent")
    parts = [_part(block) for block in blocks]
    texts = [part for part in parts if isinstance(part, str)]
    images = [part for part in parts if isinstance(part, Media)]
    if structured is not None and not any(block.get("text") for block in blocks):  # text says the same
        texts.append(json.dumps(structured, ensure_ascii=False))
    if len(images) > _MOST_IMAGES:
        texts.append(f"[Only the first {_MOST_IMAGES} of {len(images)} images are shown.]")
    dropped = int((answer.get("_meta") or {}).get(_DROPPED, 0))
    return Result("\n\n".join(texts), bool(answer.get("isError")), tuple(images[:_MOST_IMAGES]), dropped)


def shortened(answer: dict[str, Any]) -> dict[str, Any]:
    """An answer that comes to the same result, with little more in it than a model is given."""
    result = result_of(answer)
    text = result.text[: 2 * TEXT_LIMIT]  # so that a secret which lies across the limit is still found whole
    content = [{"type": "text", "text": text}] if text else []
    for image in result.images:
        content.append(
            {"type": "image", "mimeType": image.media_type, "data": base64.b64encode(image.data).decode()}
        )
    return answer | {
        "content": content,
        "structuredContent": None,
        "_meta": {_DROPPED: len(result.text) - len(text)},
    }


def _part(block: dict[str, Any]) -> str | Media:
    match block:
        case {"type": "text", "text": str(text)}:
            return text
        case {"type": "image" | "audio"}:
            return _binary(block["type"], block["mimeType"], block["data"])
        case {"type": "resource_link"}:
            return f"[Link to {block['name']}: {block['uri']}] {block.get('description') or ''}".rstrip()
        case {"resource": {"uri": uri, "text": str(text)}}:
            return f"[Resource {uri}]\n{text}"
    resource = block["resource"]
    return _binary(resource["uri"], resource.get("mimeType") or "unknown type", resource["blob"])


def _binary(name: str, media_type: str, encoded: str) -> str | Media:
    try:
        data = base64.b64decode(encoded)
    except ValueError:
        return f"[Left out: {name} ({media_type}), which is not valid base64.]"
    if media_type in _IMAGE_TYPES and data:
        return Media(name, media_type, data)
    if media_type.startswith("text/") or media_type.endswith(("json", "xml")):
        return f"[Resource {name}]\n{data.decode(errors='replace')}"
    return f"[Left out: {name} ({media_type}, {len(data):,} bytes), which a model cannot take from a tool.]"
