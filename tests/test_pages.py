"""Bad input on the pages, through a real server but without a browser."""

import numpy as np
import pytest

from benchmarks import harness
from benchmarks.visitor import Visitor
from probing.plots import grids
from tests.helpers import treebank


@pytest.fixture(scope="module")
def visitor(tmp_path_factory):
    with harness.serve(tmp_path_factory.mktemp("pages") / "home", HF_HUB_OFFLINE="1") as server:
        visiting = Visitor(server.url)
        yield visiting
        visiting.close()


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("head.conllu", treebank("a/X/0 b/X/31"), "line 2: HEAD is 31"),
        ("spaces.conllu", treebank("a/X/0").replace("\t", " "), "separated by spaces"),
        ("licensed.conllu", treebank("_/X/0"), "has no text"),
        ("one.csv", "text,label\na,x\nb,x\n", "only one class"),
        ("word.csv", "text,label,word\n" + "a,x,a\nb,y,b\n" * 2 + "c,y,d\n", "line 6"),
    ],
    ids=range(5),
)
def test_a_faulty_file_is_named_and_the_page_still_shows_a_result(
    visitor, tmp_path, name, content, cause
):
    (tmp_path / name).write_text(content)
    seen = visitor.open("layers", data=tmp_path / name)
    assert cause in seen.warnings[0].replace("\\", "")
    assert seen.charts
    assert not seen.errors


@pytest.mark.parametrize(
    ("text", "cause"), [("", "no words"), ("a " * 200, "limit is 120")], ids=range(2)
)
def test_an_empty_or_very_long_sentence_gets_a_note(visitor, text, cause):
    (error,) = visitor.open("sentence", text=text).errors
    assert cause in error


def test_a_repeated_word_keeps_its_own_row():
    drawing = grids.distance_matrix(np.zeros((3, 3)), ["the", "<b>", "the"], 1, False)
    assert drawing.layout["yaxis"]["tickvals"] == [0, 1, 2]
    assert drawing.layout["yaxis"]["ticktext"] == ["the", "&lt;b&gt;", "the"]
