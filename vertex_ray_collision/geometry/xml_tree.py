"""Reads XML as leniently as urdfdom's parser does, with line numbers and without entities."""

import re
from typing import cast
from xml.etree.ElementTree import Element, TreeBuilder
from xml.parsers import expat

from .. import limits
from ..errors import VertexRayError


class _Numbered(Element):
    """An element that knows its line. Namespace prefixes stay in names, unchecked."""

    line = 0


# What TinyXML2 skips and expat may refuse. Each alternative ends at the end of the text at
# the latest, which keeps the scan linear.
_SKIPPED = re.compile(
    r"<!\[CDATA\[.*?(?:]]>|\Z)|<!--.*?(?:-->|\Z)|<\?.*?(?:\?>|\Z)|<![A-Za-z][^>\[]*(?:\[.*?(?:]|\Z))?\s*>?",
    re.DOTALL,
)
_LOOSE_AMPERSAND = re.compile(r"&(?!(?:amp|lt|gt|quot|apos|#\d{1,7}|#x[0-9a-fA-F]{1,6});)")
_TAG = re.compile(r"""<[\w:][^<>"']*(?:(?:"[^"]*"|'[^']*')[^<>"']*)+>""")
_QUOTED = re.compile(r""""[^"]*"|'[^']*'""")
_CONTROL = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f]")
_CONTROL_TO_SPACE = {code: " " for code in range(32) if _CONTROL.match(chr(code))}


def parse(text: str, root_tag: str, most_tags: int = limits.XML_TAGS) -> Element:
    """Returns the document's one top-level element of that name."""
    if not text.strip():
        raise VertexRayError("the file is empty")
    roots = parse_document(text, most_tags).findall(root_tag)
    if len(roots) != 1:
        raise VertexRayError(f"expected one <{root_tag}> element at the top; found {len(roots)}")
    return roots[0]


def parse_document(text: str, most_tags: int = limits.XML_TAGS) -> Element:
    """Returns an element that holds all top-level ones."""
    # Counted before parsing, since a parsed element takes a hundred times the room of its text.
    if text.count("<") > most_tags or text.count("=") + text.count("&") > 2 * most_tags:
        raise VertexRayError(
            f"the XML is over the limit of {most_tags:,} tags or {2 * most_tags:,} attributes; "
            "simplify it"
        )
    if _CONTROL.search(text):
        text = text.translate(_CONTROL_TO_SPACE)
    text = _SKIPPED.sub(_blank, text)
    text = _LOOSE_AMPERSAND.sub("&amp;", text)
    try:
        return _build(text)
    except expat.ExpatError:
        text = _TAG.sub(lambda tag: _QUOTED.sub(_escape_value, tag[0]), text)
    try:
        return _build(text)
    except expat.ExpatError as error:
        cause = expat.ErrorString(error.code)
        raise VertexRayError(f"line {error.lineno}: not well-formed XML ({cause})") from None


def line(element: Element) -> int:
    """Returns the line on which a parsed element starts."""
    return cast(_Numbered, element).line


def _blank(match: re.Match[str]) -> str:
    if match[0].startswith("<![CDATA["):
        return match[0]
    if not match[0].startswith(("<!--", "<?")) and "<!ENTITY" in match[0]:
        raise VertexRayError("XML entities are not expanded; write their values out")
    return "\n" * match[0].count("\n")


def _escape_value(match: re.Match[str]) -> str:
    return match[0].replace("<", "&lt;") + " "


def _build(text: str) -> Element:
    parser = expat.ParserCreate("utf-8")
    parser.buffer_text = True
    builder = TreeBuilder(element_factory=_Numbered)
    depth = -1

    def start(tag: str, attributes: dict[str, str]) -> None:
        nonlocal depth
        depth += 1
        if depth > limits.XML_DEPTH:
            raise VertexRayError(
                f"line {parser.CurrentLineNumber}: XML nested over {limits.XML_DEPTH} levels deep"
            )
        cast(_Numbered, builder.start(tag, attributes)).line = parser.CurrentLineNumber

    def end(tag: str) -> None:
        nonlocal depth
        depth -= 1
        builder.end(tag)

    parser.StartElementHandler, parser.EndElementHandler = start, end
    parser.CharacterDataHandler = builder.data
    parser.Parse(f"<document>{text}</document>".encode(errors="replace"), True)
    return builder.close()
