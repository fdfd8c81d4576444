"""A server's answer as text and images. What a model cannot take is named, so that it knows of it."""

import base64
import json

from mcp import types

from chatdesk.model import Media
from chatdesk.tools.result import Result

_IMAGE_TYPES = ("image/png", "image/jpeg", "image/gif", "image/webp")
_MOST_IMAGES = 20


def result_of(answer: types.CallToolResult) -> Result:
    parts = [_part(block) for block in answer.content]
    texts = [part for part in parts if isinstance(part, str)]
    images = [part for part in parts if isinstance(part, Media)]
    if answer.structured_content is not None and not any(
        isinstance(block, types.TextContent) and block.text for block in answer.content
    ):  # text beside it is meant to say the same
        texts.append(json.dumps(answer.structured_content, ensure_ascii=False))
    if len(images) > _MOST_IMAGES:
        texts.append(f"[Only the first {_MOST_IMAGES} of {len(images)} images are shown.]")
    return Result("\n\n".join(texts), bool(answer.is_error), tuple(images[:_MOST_IMAGES]))


def _part(block: types.ContentBlock) -> str | Media:
    match block:
        case types.TextContent():
            return block.text
        case types.ImageContent() | types.AudioContent():
            return _binary(block.type, block.mime_type, block.data)
        case types.ResourceLink():
            return f"[Link to {block.name}: {block.uri}] {block.description or ''}".rstrip()
    resource = block.resource
    if isinstance(resource, types.TextResourceContents):
        return f"[Resource {resource.uri}]\n{resource.text}"
    return _binary(str(resource.uri), resource.mime_type or "unknown type", resource.blob)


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
