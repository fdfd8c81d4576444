"""Word documents, as text in Markdown's manner. Tracked changes count as accepted."""

import io
import re
import zipfile
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

import docx
from docx.oxml.ns import nsmap, qn
from docx.oxml.parser import parse_xml

from chatdesk.files.forms import WORD, Converted, Remark, as_text
from chatdesk.files.plain import UNSUPPORTED
from chatdesk.model import Attachment, Model, UserError
from chatdesk.phrases import tr, tr_entry

Element = Any  # of lxml, which has no types

_UNPACKED_LIMIT = 200 * 2**20
_ASIDES = ("header", "footer", "footnotes", "endnotes", "comments")
_SKIPPED = ("pPr", "rPr", "del", "moveFrom", "Fallback")  # the last repeats a text box for older programs
_CHARACTERS = {"tab": "\t", "br": "\n", "cr": "\n", "noBreakHyphen": "-"}
_HEADING = re.compile(r"heading ([1-9])|title", re.IGNORECASE)


def examine(name: str, data: bytes, pages: str) -> Attachment:
    return Attachment(name, WORD, tokens=convert(name, data, pages, Model("")).tokens)


def convert(name: str, data: bytes, pages: str, model: Model) -> Converted:
    entries = zipfile.ZipFile(io.BytesIO(data)).infolist()
    if not any(entry.filename.startswith("word/") for entry in entries):
        raise UserError(tr_entry(UNSUPPORTED).format(name))
    if sum(entry.file_size for entry in entries) > _UNPACKED_LIMIT:
        raise UserError(tr("{} is over the limit of {} MiB unpacked.").format(name, _UNPACKED_LIMIT >> 20))
    document = docx.Document(io.BytesIO(data))
    related = [
        (each.reltype.rpartition("/")[2], each.target_part.blob)
        for each in document.part.rels.values()
        if not each.is_external
    ]
    numbering = next((parse_xml(blob) for kind, blob in related if kind == "numbering"), None)
    links = {key: each.target_ref for key, each in document.part.rels.items() if each.is_external}
    reader = _Reader(document.styles.element, numbering, links)
    blocks = list(reader.blocks(document.element.body))
    links.clear()  # each part has ids of its own
    for kind, blob in related:
        if kind in _ASIDES and (aside := "\n".join(reader.blocks(parse_xml(blob)))):
            blocks.append(f"[{kind.capitalize()}]\n{aside}")
    if not blocks:
        raise UserError(tr("{} has no text. If it has pictures, save it as PDF.").format(name))
    has_pictures = any(kind in ("image", "chart", "diagramData") for kind, _ in related)
    return as_text(name, "\n\n".join(blocks), remark=Remark.NO_PICTURES if has_pictures else None)


class _Reader:
    def __init__(self, styles: Element, numbering: Element | None, links: dict[str, str]) -> None:
        self._styles = {style.get(qn("w:styleId")): style for style in styles}
        self._numbering, self._links = numbering, links
        self._counts: dict[str, dict[int, int]] = defaultdict(dict)  # by list and level

    def blocks(self, holder: Element) -> Iterator[str]:
        for child in holder:
            match _kind(child):
                case "p":
                    if (text := self._inline(child)).strip():
                        yield self._lead(child) + text
                case "tbl":
                    yield "\n".join(self.blocks(child))
                case "tr":
                    yield f"| {' | '.join(self.blocks(child))} |"
                case "tc":
                    yield " ".join(self.blocks(child)).replace("\n", " ").replace("|", "\\|")
                    yield from [""] * (min(int(_value(child, "w:tcPr/w:gridSpan") or 1), 64) - 1)
                case "footnote" | "endnote" | "comment" as kind:
                    if text := " ".join(self.blocks(child)).strip():
                        yield f"[{kind} {child.get(qn('w:id'))}] {text}"
                case kind if kind not in _SKIPPED:
                    yield from self.blocks(child)

    def _inline(self, element: Element) -> str:
        match _kind(element):
            case "t":
                return element.text or ""
            case "txbxContent":
                return "".join(f"\n{block}\n" for block in self.blocks(element))
            case "footnoteReference" | "endnoteReference" | "commentReference" as kind:
                return f"[{kind.removesuffix('Reference')} {element.get(qn('w:id'))}]"
            case kind if kind in _CHARACTERS or kind in _SKIPPED:
                return _CHARACTERS.get(kind, "")
        text, link = "".join(map(self._inline, element)), self._links.get(element.get(qn("r:id")))
        return f"[{text}]({link})" if link and text and text != link else text

    def _lead(self, paragraph: Element) -> str:
        """The marks of a heading, and a list's bullet or number."""
        style = self._styles.get(_value(paragraph, "w:pPr/w:pStyle"))
        heading = _HEADING.fullmatch(_value(style, "w:name"))
        list_id, depth = (
            _value(paragraph, path) or _value(style, path)
            for path in ("w:pPr/w:numPr/w:numId", "w:pPr/w:numPr/w:ilvl")
        )
        level = min(int(depth or 0), 8)
        mark = self._mark(int(list_id or 0), level)
        return f"{'#' * int(heading[1] or 1)} {mark}" if heading else "  " * level * bool(mark) + mark

    def _mark(self, list_id: int, level: int) -> str:
        shape = _value(self._numbering, f"w:num[@w:numId='{list_id}']/w:abstractNumId")
        if not shape.isdecimal():
            return ""

        def of(level: int, name: str) -> str:
            path = f"w:abstractNum[@w:abstractNumId='{shape}']/w:lvl[@w:ilvl='{level}']/w:{name}"
            return _value(self._numbering, path)

        def number(match: re.Match[str]) -> str:
            above = int(match[1]) - 1
            count, form = counts.get(above, 1), of(above, "numFmt")
            if form.endswith("Letter") and 1 <= count <= 26:
                return chr(ord("a" if form == "lowerLetter" else "A") + count - 1)
            return str(count)

        counts = {above: count for above, count in self._counts[str(list_id)].items() if above <= level}
        counts[level] = counts[level] + 1 if level in counts else int(of(level, "start") or 1)
        self._counts[str(list_id)] = counts
        if of(level, "numFmt") == "bullet":
            return "- "
        return (re.sub(r"%([1-9])", number, of(level, "lvlText")) + " ").lstrip()


def _kind(element: Element) -> str:
    return str(element.tag).rpartition("}")[2]


def _value(element: Element | None, path: str) -> str:
    found = None if element is None else element.find(path, nsmap)
    return "" if found is None else str(found.get(qn("w:val"), ""))
