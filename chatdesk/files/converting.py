"""What a file is, and the form in which it goes to a model. Only its bytes count, never its name."""

import asyncio
import hashlib
import re
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import replace
from typing import Any

from chatdesk.files import isolation, plain
from chatdesk.files.forms import PDF, TEXT, Converted, Form, Remark
from chatdesk.files.reading import check_size
from chatdesk.model import Attachment, Model, UserError
from chatdesk.phrases import later, tr, tr_entry
from chatdesk.recent import Recent

__all__ = ["Converted", "Form", "Remark", "convert", "examine", "is_plain", "page_picture", "thumbnail"]

_MOST_TOKENS = 3_000_000  # for a model whose context is not known
_LEEWAY = 1.3  # as tokens are only estimated
_SIGNS = re.compile(
    rb"(?P<pdf>(?:\xef\xbb\xbf)?\s{0,999}%PDF-\d)"
    rb"|(?P<word>PK\x03\x04)"
    rb"|(?P<images>\x89PNG|\xff\xd8\xff|GIF8[79]a|RIFF....WEBP|BM....\0\0|II\*\0|MM\0\*|\0...ftypavi[fs])"
    rb"|(?P<heic>\0...ftyp(?:hei[cx]|mif1))"
    rb"|(?P<office>\xd0\xcf\x11\xe0)",
    re.DOTALL,
)
_REFUSALS = {
    "heic": later("{} is a HEIC photo, which cannot be read. Export it as JPEG."),
    "office": later("{} has a password or is in an old Office format. Save it as a plain .docx or as PDF."),
}
_UNPRINTABLE = re.compile(r"[\x00-\x1f\x7f\ud800-\udfff]")

_converted = Recent[object, Converted](96 * 2**20, lambda converted: converted.size + 1000)


async def examine(name: str, data: bytes, pages: str = "") -> Attachment:
    """Raises `UserError` if no model could take the file."""
    name = _UNPRINTABLE.sub("\ufffd", name)
    check_size(name, len(data))
    if pages.strip() and _reader(data) != "pdf":
        raise UserError(tr("{} is not a PDF, so it takes no page range.").format(name))
    found: Attachment = await _run("examine", name, data, pages)
    return replace(found, hash=(await asyncio.to_thread(hashlib.sha256, data)).hexdigest())


async def convert(attachment: Attachment, load: Callable[[], Awaitable[bytes]], model: Model) -> Converted:
    """The same arguments always give the same bytes. `load` is called only if the result is not at hand."""
    name, pages = attachment.name, attachment.pages
    if attachment.hash is None:
        raise UserError(tr("{} was imported without its content.").format(name))
    if attachment.media_type == TEXT:  # its size is the same for every model
        _check_room(attachment, attachment.tokens, model)
    limits = model.image_side, model.image_bytes, model.reads_pdf, model.pdf_pages, model.pdf_bytes
    key = attachment.hash, name, pages, model.sees is False, limits
    if (converted := _converted.use(key)) is None:
        data = await load()
        if model.sees is False and _reader(data) == "images":
            raise UserError(
                tr("{} is an image, and this model cannot see. Choose one that can.").format(name)
            )
        converted = _converted[key] = await _run("convert", name, data, pages, model)
    _check_room(attachment, converted.tokens, model)
    return converted


async def thumbnail(data: bytes, side: int) -> bytes | None:
    """A PNG of an image or of a PDF's first page, at most `side` pixels each way."""
    if _reader(data) in ("images", "pdf"):
        with suppress(UserError):
            picture: bytes = await _run("thumbnail", "", data, side)
            return picture
    return None


async def page_picture(name: str, data: bytes, pages: str, place: int, side: int) -> tuple[bytes, list[int]]:
    """A PNG of the page at this place in a PDF's range, and the numbers of all pages in the range."""
    found: tuple[bytes, list[int]] = await _run("page_picture", name, data, pages, place, side)
    return found


def is_plain(data: bytes) -> bool:
    """Whether it is text, if it is anything that can be read."""
    return _reader(data) == "plain"


def _check_room(attachment: Attachment, tokens: int, model: Model) -> None:
    if tokens > (model.context * _LEEWAY if model.context else _MOST_TOKENS):
        room = (
            tr("this model holds {:,}").format(model.context)
            if model.context
            else tr("the limit is {:,}").format(_MOST_TOKENS)
        )
        advice = (
            tr("Narrow it with a page range.") if attachment.media_type == PDF else tr("Attach a part of it.")
        )
        raise UserError(
            tr("{} takes about {:,} tokens, and {}. {}").format(attachment.name, tokens, room, advice)
        )


def _reader(data: bytes) -> str:
    match = _SIGNS.match(data)
    return str(match.lastgroup) if match else "plain"


async def _run(job: str, name: str, data: bytes, *arguments: object) -> Any:
    if (reader := _reader(data)) == "plain":
        return await isolation.run_on_text(getattr(plain, job), name, data, *arguments)
    if reader in _REFUSALS:
        raise UserError(tr_entry(_REFUSALS[reader]).format(name))
    return await isolation.run(f"{__package__}.{reader}:{job}", name, data, *arguments)
