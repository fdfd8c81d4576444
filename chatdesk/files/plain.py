"""Text and code files."""

from chatdesk.files.forms import TEXT, Converted, as_text, stretches, text_tokens
from chatdesk.files.reading import decode
from chatdesk.model import Attachment, Model, UserError
from chatdesk.phrases import later, tr, tr_entry

UNSUPPORTED = later("{} is not an image, a PDF, a Word document or text, so it cannot be attached.")


def examine(name: str, data: bytes, pages: str) -> Attachment:
    return Attachment(name, TEXT, tokens=text_tokens(text_of(name, data)))


def convert(name: str, data: bytes, pages: str, model: Model) -> Converted:
    return as_text(name, text_of(name, data))


def in_stretches(name: str, data: bytes, length: int) -> list[str]:
    """What `convert` gives, cut up. Taking 50 MB from a child in one piece would hold up the window."""
    return stretches(convert(name, data, "", Model("")), length)


def text_of(name: str, data: bytes) -> str:
    if (text := decode(data)) is None:
        raise UserError(tr_entry(UNSUPPORTED).format(name))
    if not text or text.isspace():
        raise UserError(tr("{} is empty.").format(name))
    return text
