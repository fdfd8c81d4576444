"""PDFs: as the file, as text, or with an image of each page that is a scan."""

import io
import re
from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass

import pypdfium2 as pdfium
from PIL.Image import Image

from chatdesk.files import images
from chatdesk.files.forms import PDF, Converted, Form, Remark, as_text, tags, text_tokens
from chatdesk.files.pages import parse, spell
from chatdesk.model import Attachment, Media, Model, Text, UserError
from chatdesk.phrases import tr

_MOST_SCANS = 50
_SCANS_BYTES = 20_000_000  # together
_SCAN_SIDE = 1600
_PAGE_TOKENS = 1500  # of a page's image, which providers also make of each page of a file
_STAMP = 200  # so many characters on a page-sized image are a scanner's mark or a caption
_SAMPLE = 12  # pages, for an estimate
# What pdfium writes differently each time. Their lengths must stay, as a PDF holds offsets.
_DATE = re.compile(rb"(?<=/CreationDate\(D:)\d{14}(?=[^)]*\)/Creator\(PDFium\))")
_ID = re.compile(rb"/ID\[<\w+><\w+>\](?=>>\s+startxref\s+\d+\s+%%EOF\s*$)")


@dataclass(frozen=True, slots=True)
class _Page:
    number: int
    text: str
    is_scan: bool
    has_pictures: bool

    @property
    def marked(self) -> str:
        return f"[Page {self.number}]\n{self.text}".rstrip()


def examine(name: str, data: bytes, pages: str) -> Attachment:
    document, numbers = _open(name, data, pages)
    sample = _sample(document, numbers)
    each = sum(_PAGE_TOKENS if page.is_scan else text_tokens(page.marked) for page in sample) / len(sample)
    return Attachment(name, PDF, pages=_cleaned(document, numbers), tokens=round(each * len(numbers)))


def convert(name: str, data: bytes, pages: str, model: Model) -> Converted:
    document, numbers = _open(name, data, pages)
    pages = _cleaned(document, numbers)
    if model.reads_pdf and len(numbers) <= model.pdf_pages:
        is_encrypted = pdfium.raw.FPDF_GetSecurityHandlerRevision(document) != -1  # providers refuse those
        file = _cut(document, numbers) if pages or is_encrypted else data
        if len(file) <= model.pdf_bytes:
            sample = _sample(document, numbers)
            each = _PAGE_TOKENS + sum(text_tokens(page.text) for page in sample) // len(sample)
            note = [Text(f"Of {name}, only these pages follow: {pages}.")] if pages else []
            return Converted((*note, Media(name, PDF, file)), Form.PDF, each * len(numbers))
    read = [_read(document, number) for number in numbers]
    if any(page.is_scan for page in read):
        return _with_scans(name, document, read, pages, model)
    if not any(page.text for page in read):
        blank = tr("{} has only blank pages in this range.") if pages else tr("{} has only blank pages.")
        raise UserError(blank.format(name))
    remark = Remark.NO_PICTURES if any(page.has_pictures for page in read) else None
    return as_text(name, "\n\n".join(page.marked for page in read), pages, remark)


def thumbnail(name: str, data: bytes, side: int) -> bytes:
    return page_picture(name, data, "1", 0, side)[0]


def page_picture(name: str, data: bytes, pages: str, place: int, side: int) -> tuple[bytes, list[int]]:
    document, numbers = _open(name, data, pages)
    return images.png(_render(document, numbers[place], side)), numbers


def _open(name: str, data: bytes, pages: str) -> tuple[pdfium.PdfDocument, list[int]]:
    try:
        document = pdfium.PdfDocument(data)
    except pdfium.PdfiumError as error:
        if error.err_code in (pdfium.raw.FPDF_ERR_PASSWORD, pdfium.raw.FPDF_ERR_SECURITY):
            raise UserError(
                tr("{} is locked with a password. Save a copy without one.").format(name)
            ) from error
        raise
    document.init_forms()
    return document, parse(name, pages, len(document))


def _cleaned(document: pdfium.PdfDocument, numbers: Sequence[int]) -> str:
    return "" if len(numbers) == len(document) else spell(numbers)


def _sample(document: pdfium.PdfDocument, numbers: Sequence[int]) -> list[_Page]:
    return [_read(document, number) for number in numbers[:: len(numbers) // _SAMPLE + 1]]


def _read(document: pdfium.PdfDocument, number: int) -> _Page:
    with closing(document[number - 1]) as page:  # so that what was typed into a form is part of the page
        pdfium.raw.FPDFPage_Flatten(page, pdfium.raw.FLAT_NORMALDISPLAY)
    with closing(document[number - 1]) as page:
        text = page.get_textpage().get_text_range().replace("\r\n", "\n").replace("\ufffe", "-\n").strip()
        boxes = [each.get_bounds() for each in page.get_objects([pdfium.raw.FPDF_PAGEOBJ_IMAGE])]
        covered = sum((right - left) * (top - bottom) for left, bottom, right, top in boxes)
        if text:
            is_scan = len(text) < _STAMP and covered > page.get_width() * page.get_height() / 2
        else:  # it may also be a drawing, or letters turned into curves
            is_scan = any(page.get_objects())
        return _Page(number, text, is_scan, bool(boxes))


def _with_scans(
    name: str, document: pdfium.PdfDocument, read: Sequence[_Page], pages: str, model: Model
) -> Converted:
    scans = [page.number for page in read if page.is_scan]
    others = [page.number for page in read if not page.is_scan]
    if model.sees is False and others:
        raise UserError(
            tr(
                "{} has scans or pictures for pages ({}), and this model cannot see. Choose one that "
                'can, or the page range "{}".'
            ).format(name, spell(scans[:20]), spell(others)[:200])
        )
    if model.sees is False:
        raise UserError(tr("{} is a scan, and this model cannot see. Choose one that can.").format(name))
    if len(scans) > _MOST_SCANS:
        raise UserError(
            tr(
                "{} has {:,} scanned pages, and at most {} can go as images. Narrow it with a page "
                'range, such as "{}-{}".'
            ).format(name, len(scans), _MOST_SCANS, read[0].number, scans[_MOST_SCANS - 1])
        )
    held, after = tags(name, "".join(page.text for page in read), pages)
    parts: list[Text | Media] = []
    tokens, most_bytes = 0, min(model.image_bytes, _SCANS_BYTES // len(scans))
    for page in read:
        held += page.marked + "\n\n"
        tokens += text_tokens(page.marked)
        if page.is_scan:
            image = _render(document, page.number, min(model.image_side, _SCAN_SIDE))
            parts += Text(held.rstrip()), images.encode(f"{name}, page {page.number}", image, most_bytes)
            held, tokens = "", tokens + images.tokens(image)
    parts.append(Text((held.rstrip() + after).lstrip()))
    return Converted(tuple(parts), Form.PAGE_IMAGES, tokens, Remark.ALSO_TEXT if others else None)


def _render(document: pdfium.PdfDocument, number: int, side: int) -> Image:
    with closing(document[number - 1]) as page:
        image: Image = page.render((side - 0.5) / max(page.get_size())).to_pil().convert("RGB")
        return image


def _cut(document: pdfium.PdfDocument, numbers: Sequence[int]) -> bytes:
    cut = pdfium.PdfDocument.new()
    cut.import_pages(document, [number - 1 for number in numbers])
    cut.save(stream := io.BytesIO())
    return _ID.sub(b"", _DATE.sub(b"20000101000000", stream.getvalue(), count=1))
