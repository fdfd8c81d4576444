"""Python-Markdown, with inline patterns for what models write in place of its own."""

import re
import threading
from collections.abc import Callable, Mapping
from xml.etree.ElementTree import Element, SubElement

from markdown import Extension, Markdown, treeprocessors
from markdown.inlinepatterns import InlineProcessor
from markdown.util import AtomicString, Registry

from chatdesk.markup import syntax

Found = tuple[Element | None, int, int]  # without an element, the search goes on from the end


class _Pattern(InlineProcessor):
    def __init__(self, pattern: str, handle: Callable[[re.Match[str]], Found]) -> None:
        super().__init__(pattern)
        self._handle = handle

    def handleMatch(self, m: re.Match[str], data: str) -> Found:  # type: ignore[override]
        return self._handle(m)


class ChatExtension(Extension):
    """Makes `code`, `math`, `text` and `a` elements. Emphasis is left to be paired around them."""

    links: Mapping[str, str]

    def extendMarkdown(self, md: Markdown) -> None:
        md.inlinePatterns = Registry()
        md.inlinePatterns.register(_Pattern(syntax.LITERAL.pattern, _literal), "literal", 50)
        md.inlinePatterns.register(_Pattern(f"!{syntax.LINK}", self._link), "image", 40)
        md.inlinePatterns.register(_Pattern(syntax.LINK, self._link), "link", 30)
        md.inlinePatterns.register(_Pattern(syntax.ADDRESS, _bare_address), "address", 20)
        md.inlinePatterns.register(_Pattern(syntax.MAILBOX, _bare_address), "mailbox", 10)
        md.treeprocessors.register(treeprocessors.InlineProcessor(md), "inline", 20)

    def _link(self, match: re.Match[str]) -> Found:
        label, destination = match["label"], match["destination"]
        if destination is not None:
            address = syntax.web_address(destination)
            if label.strip():
                return _anchor(label, address), *match.span()
            if address:
                return _anchor(AtomicString(address), address), *match.span()
        elif defined := self.links.get(syntax.reference_key(match["reference"] or label)):
            return _anchor(label or match["reference"], defined), *match.span()
        return None, match.start(), match.start() + 1


def _literal(match: re.Match[str]) -> Found:
    element = None
    match match.lastgroup:
        case "code":
            code = match["code"].replace("\n", " ")
            padded = code[0] == code[-1] == " " and code.strip(" ")
            element = _leaf("code", code[1:-1] if padded else code)
        case "bracketed" | "displayed":
            element = _leaf("math", match[0][2:-2].strip())
        case "dollars":
            element = _leaf("math", match["dollars"])
        case "escape" | "entity":
            element = _leaf("text", syntax.decode(match[0]))
        case "break":
            element = _leaf("text", "\n")
        case "autolink":
            element = _self_link(match["autolink"])
    return element, *match.span()


def _bare_address(match: re.Match[str]) -> Found:
    return _self_link(match[0].replace(r"\_", "_")), *match.span()


def _self_link(text: str) -> Element:
    scheme = "" if syntax.web_address(text) else "http://" if text.startswith("www.") else "mailto:"
    return _anchor(AtomicString(text), scheme + text)


def _anchor(label: str, address: str) -> Element:
    element = Element("text" if isinstance(label, AtomicString) else "a", href=address)
    element.text = label
    return element


def _leaf(tag: str, text: str) -> Element:
    element = Element(tag)
    element.text = AtomicString(text)
    return element


class _Parser(threading.local):
    """One for each thread: it keeps state while it runs, and the window must not wait for an export."""

    def __init__(self) -> None:
        self.extension = ChatExtension()
        self.processor = Markdown(extensions=[self.extension]).treeprocessors["inline"]


_parser = _Parser()


def parse(text: str, links: Mapping[str, str]) -> Element:
    """The tree of one piece of inline text, given the document's link definitions."""
    root = Element("div")
    paragraph = SubElement(root, "p")
    paragraph.text = text
    _parser.extension.links = links
    _parser.processor.run(root)
    return paragraph
