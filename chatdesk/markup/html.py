"""Writes blocks as HTML."""

from collections.abc import Iterator
from html import escape
from itertools import groupby, pairwise

from chatdesk.markup.blocks import Block, join_cuts, text_of
from chatdesk.markup.document import Document
from chatdesk.markup.inline import visible
from chatdesk.markup.pieces import Item, Kind, Quote
from chatdesk.markup.spans import Span, Style

_TAGS = {Style.ITALIC: "em", Style.BOLD: "strong", Style.STRIKE: "del"}


def to_html(source: str, *, cut_off: bool = False) -> str:
    """The HTML for Markdown source, from the same pieces and spans that the window shows."""
    document = Document.of(source, cut_off=cut_off)
    return render(join_cuts(Block(piece, document.spans(piece)) for piece in document.pieces))


def render(blocks: list[Block]) -> str:
    return "".join(_contents(blocks, 0))


def task_box(item: Item) -> str:
    return "" if item.checked is None else "☑ " if item.checked else "☐ "


def _contents(blocks: list[Block], depth: int, tight: bool = False, box: str = "") -> Iterator[str]:
    """Blocks that share their first `depth` containers. A task's `box` goes before the first."""
    for _, group in groupby(blocks, lambda block: _grouping(block, depth)):
        members = list(group)
        piece = members[0].piece
        if len(piece.nest) == depth and piece.kind is Kind.PARAGRAPH:
            text = box + _inline(members[0].cells[0])
            yield text if tight or not text else f"<p>{text}</p>"
        else:
            yield box
            yield from _structure(members, depth)
        box = ""


def _grouping(block: Block, depth: int) -> object:
    """What the blocks of one list, quote or table have in common."""
    if len(block.piece.nest) == depth:
        return block.piece.table or block.piece
    container = block.piece.nest[depth]
    return container.list_start if isinstance(container, Item) else container


def _structure(blocks: list[Block], depth: int) -> Iterator[str]:
    piece, cells = blocks[0]
    if len(piece.nest) > depth:
        if isinstance(piece.nest[depth], Quote):
            yield from ("<blockquote>", *_contents(blocks, depth + 1), "</blockquote>")
        else:
            yield from _list(blocks, depth)
    elif piece.table:
        yield from _table(blocks)
    elif piece.code:
        language = f' class="language-{escape(piece.code.language)}"' if piece.code.language else ""
        text = visible(text_of(cells[0])) + ("\n" if piece.text else "")
        yield f"<pre><code{language}>{escape(text, quote=False)}</code></pre>"
    elif piece.kind is Kind.MATH:
        yield f'<math display="block">{escape(text_of(cells[0]), quote=False)}</math>'
    elif piece.kind is Kind.HEADING:
        yield f"<h{piece.level}>{_inline(cells[0])}</h{piece.level}>"
    else:
        yield "<hr>"


def _list(blocks: list[Block], depth: int) -> Iterator[str]:
    tight = not any(_loosens(before, block, depth) for before, block in pairwise(blocks))
    tag, expected = "", 1
    for item, members in groupby(blocks, lambda block: block.piece.nest[depth]):
        assert isinstance(item, Item)
        if not tag:
            tag = "ul" if item.number is None else "ol"
            yield f"<{tag}>" if item.number in (None, 1) else f'<ol start="{item.number}">'
            expected = item.number or 0
        yield "<li>" if item.number in (None, expected) else f'<li value="{item.number}">'
        yield from _contents(list(members), depth + 1, tight, task_box(item))
        yield "</li>"
        expected = (item.number or 0) + 1
    yield f"</{tag}>"


def _loosens(before: Block, block: Block, depth: int) -> bool:
    """Whether a blank line parts two items of the list at this depth, or two blocks of one item."""
    return block.piece.spaced and _grouping(before, depth + 1) != _grouping(block, depth + 1)


def _table(rows: list[Block]) -> Iterator[str]:
    yield "<table>"
    for is_header, section in groupby(rows, lambda row: row.piece.index == 0):
        part, tag = ("thead", "th") if is_header else ("tbody", "td")
        yield f"<{part}>"
        for row in section:
            yield from ("<tr>", *(f"<{tag}>{_inline(cell)}</{tag}>" for cell in row.cells), "</tr>")
        yield f"</{part}>"
    yield "</table>"


def _inline(spans: list[Span]) -> str:
    return "".join(_nested([(_wrappers(span), _leaf(span)) for span in spans], ()))


def _wrappers(span: Span) -> list[str]:
    tags = [tag for style, tag in _TAGS.items() if style in span.style]
    return [*tags, f'a href="{escape(span.link)}"'] if span.link else tags


def _leaf(span: Span) -> str:
    text = escape(span.text, quote=False)
    if Style.MATH in span.style:
        return f'<math display="inline">{text}</math>'
    return f"<code>{text}</code>" if Style.CODE in span.style else text.replace("\n", "<br>")


def _nested(leaves: list[tuple[list[str], str]], opened: tuple[str, ...]) -> Iterator[str]:
    """Wrap leaves in their tags, with the tag that reaches furthest outermost."""
    start = 0
    while start < len(leaves):
        tags, text = leaves[start]
        reaches = {tag: _reach(leaves, start, tag) for tag in tags if tag not in opened}
        if not reaches:
            yield text
            start += 1
            continue
        tag, end = max(reaches.items(), key=lambda reach: reach[1])
        yield from (f"<{tag}>", *_nested(leaves[start:end], (*opened, tag)), f"</{tag.split()[0]}>")
        start = end


def _reach(leaves: list[tuple[list[str], str]], start: int, tag: str) -> int:
    return next((at for at in range(start, len(leaves)) if tag not in leaves[at][0]), len(leaves))
