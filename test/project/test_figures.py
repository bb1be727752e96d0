"""The page of figures has a place for just the tables that the benchmarks publish."""

import ast
import re
from pathlib import Path

import pytest
from support import ROOT

from benchmarks.reporting import publish

PAGE = "Before\n<!-- cost -->\nold\n<!-- end of cost -->\n<!-- costs -->\n<!-- end of costs -->\n"


def published_names(path):
    """The strings in the first argument of each call of `publish`."""
    for call in ast.walk(ast.parse(path.read_text())):
        if isinstance(call, ast.Call) and ast.unparse(call.func) == "publish":
            yield from (it.value for it in ast.walk(call.args[0]) if isinstance(it, ast.Constant))


def test_the_page_and_the_benchmarks_have_the_same_tables():
    names = [name for path in ROOT.glob("benchmarks/*.py") for name in published_names(path)]
    page = (ROOT / "docs" / "figures.md").read_text()
    places = dict(re.findall(r"(?s)<!-- (\S+) -->\n(.*?)<!-- end of \1 -->", page))
    assert sorted(names) == sorted(places)
    assert all(places.values())


@pytest.fixture
def page(monkeypatch):
    Path("page.md").write_text(PAGE)
    monkeypatch.setenv("FIGURES", "page.md")
    return Path("page.md")


@pytest.mark.skipif(not (ROOT / ".git").exists(), reason="a table's origin names a commit")
def test_a_table_replaces_the_last_one_in_its_place(page):
    publish("cost", ["Robot", "µs"], [["UR5", 1]])
    publish("cost", ["Robot", "µs"], [["Panda", 3]], "A note.")
    text, origin, after = re.split(r"(?s)<sub>(.*)</sub>", page.read_text(encoding="utf-8"))
    assert text == "Before\n<!-- cost -->\n| Robot | µs |\n|---|---|\n| Panda | 3 |\n\nA note.\n\n"
    assert re.match(r"(?s)`python .*` at [0-9a-f]{7,}; .* cores", origin)
    assert after == PAGE.partition("old")[2]


def test_a_table_without_a_place_is_printed_and_the_page_is_kept(page, capsys):
    with pytest.raises(SystemExit, match="add the lines <!-- other --> and <!-- end of other -->"):
        publish("other", ["Robot"], [["Panda"]])
    assert "| Panda |" in capsys.readouterr().out
    assert page.read_text() == PAGE


def test_a_table_is_only_printed_unless_a_page_is_named(page, capsys, monkeypatch):
    monkeypatch.delenv("FIGURES")
    publish("cost", ["Robot"], [["Panda"]])
    assert capsys.readouterr().out == "| Robot |\n|---|\n| Panda |\n\n"
    assert page.read_text() == PAGE
