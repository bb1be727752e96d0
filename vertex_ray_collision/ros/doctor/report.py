"""The findings on one screen."""

import textwrap
from collections.abc import Iterator

from ...errors import printable
from ...wire.diagnostics import Level
from .findings import Finding

_WORDS = {Level.OK: "ok", Level.WARN: "doubt", Level.ERROR: "FAULT"}
_WIDTH = 100
_MOST_IN_AREA = 2
_LONGEST_TEXT = 600  # characters


def lines(findings: list[Finding]) -> Iterator[str]:
    """Yield the worst findings of each area. A fault hides what is well in its area."""
    by_area: dict[str, list[Finding]] = {}
    for finding in findings:
        by_area.setdefault(printable(finding.area), []).append(finding)
    width = max(map(len, by_area))
    for area, own in by_area.items():
        wrong = sorted((it for it in own if it.level != Level.OK), key=lambda it: -it.level)
        is_faulty = any(it.level == Level.ERROR for it in wrong)
        well = [it for it in own if it.level == Level.OK and not is_faulty]
        for _, level, text in well + wrong[:_MOST_IN_AREA]:
            head = f"{_WORDS[level]:5}  {area:{width}}  "
            yield from _wrapped(head, textwrap.shorten(printable(text), _LONGEST_TEXT))
        if len(wrong) > _MOST_IN_AREA:
            yield " " * len(head) + f"and {len(wrong) - _MOST_IN_AREA} more"


def _wrapped(head: str, text: str) -> list[str]:
    """Names and commands stay whole, so that they can be copied."""
    return textwrap.wrap(
        text,
        _WIDTH,
        initial_indent=head,
        subsequent_indent=" " * len(head),
        break_long_words=False,
        break_on_hyphens=False,
    )
