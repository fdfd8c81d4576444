"""A file as a model gets it."""

import html
from dataclasses import dataclass
from enum import Enum, auto

from chatdesk.model import Media, Text, estimate_tokens

PDF = "application/pdf"
WORD = "application/vnd.openxmlformats-officedocument.wordprocessingml.document"
TEXT = "text/plain"


class Form(Enum):
    IMAGE = auto()
    PDF = auto()
    TEXT = auto()
    PAGE_IMAGES = auto()


class Remark(Enum):
    """What the form alone does not tell."""

    NO_PICTURES = auto()  # the document has some, and they are left out
    FIRST_FRAME = auto()
    ALSO_TEXT = auto()  # only some of the pages are images


@dataclass(frozen=True, slots=True)
class Converted:
    parts: tuple[Text | Media, ...]
    form: Form
    tokens: int
    remark: Remark | None = None

    @property
    def size(self) -> int:
        return sum(len(part.text if isinstance(part, Text) else part.data) for part in self.parts)


def text_tokens(text: str) -> int:
    return estimate_tokens(len(text) if text.isascii() else len(text.encode()))


def tags(name: str, text: str, pages: str = "") -> tuple[str, str]:
    """What goes before and after a file's text. The text cannot close them."""
    tag = f"file-{len(text)}" if "</file>" in text else "file"
    span = f' pages="{pages}"' if pages else ""
    return f'<{tag} name="{html.escape(name)}"{span}>\n', f"\n</{tag}>"


def as_text(name: str, text: str, pages: str = "", remark: Remark | None = None) -> Converted:
    before, after = tags(name, text, pages)
    wrapped = "".join((before, text.removesuffix("\n"), after))
    return Converted((Text(wrapped),), Form.TEXT, text_tokens(wrapped), remark)


def stretches(converted: Converted, length: int) -> list[str]:
    texts = (part.text for part in converted.parts if isinstance(part, Text))
    return [text[at : at + length] for text in texts for at in range(0, len(text), length)]
