import pytest
from hypothesis import given
from hypothesis import strategies as st

import probing
from probing.data.corpus import Sentence
from probing.data.words import split_words
from probing.tasks.verbs import cleaned


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("Don't give up.", "Do n't give up ."),
        ("I can’t, won't and cannot.", "I ca n’t , wo n't and can not ."),
        ("Dr. Lee's e-mail is a@b.org!", "Dr. Lee 's e-mail is a@b.org !"),
        ("A well-known $3.50 deal at 10:30...", "A well - known $ 3.50 deal at 10:30 ..."),
        (
            "See https://a.org/b?c=d, in the U.S. today",
            "See https://a.org/b?c=d , in the U.S. today",
        ),
        ("我们 café", "我 们 café"),
    ],
)
def test_words_are_divided_the_ud_way(text, words):
    assert probing.words(text) == words.split()
    assert split_words(text).text == text


@given(st.text("ab'’n t.,-1:@\u00e9我\n", max_size=40))
def test_no_character_is_lost(text):
    assert split_words(text).text == " ".join(text.split())


def test_the_verb_survives_cleaning():
    split = split_words("\"Well,\" Ann's dog didn't GIVE up the ball!")
    at = split.words.index("GIVE")
    clean = cleaned(Sentence(split.words, split.spaces, marks={"word": (at, at + 1)}))
    assert clean.text == "well anns dog didnt give up the ball"
    assert clean.words[slice(*clean.marks["word"])] == ("give",)
