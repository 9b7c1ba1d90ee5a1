"""Verb + particle + determiner + noun phrase, recognised in words that have no tags."""

import re
from collections.abc import Sequence

from probing.data.corpus import Sentence
from probing.studies.verbs.mining import lexicon as lex
from probing.studies.verbs.mining.matching import Candidate
from probing.studies.verbs.verb_list import PHRASAL

_PHRASE_WORDS = 10
_CONTENT = re.compile(r"[^\W_][\w.&'-]*")
_ADJECTIVE = re.compile(r".{3,}(?:ous|ful|less|ical|ional|ible)|.{4,}able")
_PARTICIPLE = re.compile(r".*[aeiouy].*(?:ing|[^e]ed)")


def object_of(sentence: Sentence, found: Candidate) -> int | None:
    """The index of the object's head noun, or None if this is not the construction."""
    words = [word.lower().replace("’", "'") for word in sentence.words]
    if not _is_verb(words, found):
        return None
    start = _after_determiner(words, found.stop)
    head = None if start is None else _head(words, sentence.spaces, start)
    if start is None or head is None or not _is_object(sentence.words, words, found, start, head):
        return None
    return head


def _at(words: Sequence[str], index: int) -> str:
    return words[index] if 0 <= index < len(words) else ""


def _content(word: str) -> bool:
    return word not in lex.FUNCTION_WORDS and bool(_CONTENT.fullmatch(word))


def _adjective(word: str) -> bool:
    return word in lex.ADJECTIVES or word in lex.DEGREES or bool(_ADJECTIVE.fullmatch(word))


def _adverb(word: str) -> bool:
    return word.endswith("ly") and word not in lex.NOUNS_IN_LY


def _participle(word: str) -> bool:
    return word not in lex.NOUNS_IN_ING and bool(_PARTICIPLE.fullmatch(word))


def _plural(word: str) -> bool:
    return word in lex.PLURALS or (
        word.endswith("s") and not word.endswith(("ss", "us", "is")) and word not in lex.NOUNS_IN_S
    )


def _is_verb(words: Sequence[str], found: Candidate) -> bool:
    form, lemma = words[found.start], found.verb.lemma
    before, earlier = _at(words, found.start - 1), _at(words, found.start - 2)
    bare = form == lemma
    if before == "her":
        return not form.endswith("s") and earlier in lex.CAUSATIVES
    if before in ("this", "that"):
        return not bare or earlier not in lex.PREPOSITIONS | {"take", "with"}
    if before in lex.DETERMINERS - {"these", "those", "some", "each"}:
        return False
    if before == "-" and _content(earlier):
        return False
    if form.endswith("ing"):
        return True
    if before in lex.BE:
        # A passive has no object: in "was led to the door" the phrase is a place.
        return bare and earlier == "do"
    if not bare and form != lemma + "s":
        return True
    if before in lex.COMPOUNDS.get(lemma, ()) or (before == "'s" and earlier != "let"):
        return False
    if before in lex.PREPOSITIONS - {"to", "out", "up", "down", "off"}:
        return False
    return not _ends_noun_phrase(words, found.start, bare)


def _ends_noun_phrase(words: Sequence[str], verb: int, bare: bool) -> bool:
    """Whether modifiers lead back to a determiner, as in "a long hard look"."""
    for at in range(verb - 1, max(verb - 5, -1), -1):
        word, between = words[at], words[at + 1 : verb]
        if word in lex.DETERMINERS and between:
            if all(_adjective(w) or w == "," for w in between):
                return between[-1] not in lex.NUMBERS
            # A singular subject would need -s on its verb, unless it follows "can" or "let".
            return (
                bare
                and word in lex.SINGULAR_DETERMINERS
                and not (_plural(between[-1]) or _adverb(between[-1]) or "," in between)
                and _at(words, at - 1) not in lex.CAUSATIVES | lex.MODALS
            )
        if not _content(word) and not (word == "," and between):
            break
    return bare and _at(words, verb - 1) in lex.BEFORE_NOUNS


def _after_determiner(words: Sequence[str], at: int) -> int | None:
    if words[at] in lex.PREDETERMINERS and _at(words, at + 1) in lex.DETERMINERS:
        at += 1
    if words[at] in lex.DETERMINERS:
        return at + 1
    if _at(words, at + 1) == "'s" and (_content(words[at]) or words[at].endswith(("one", "body"))):
        return at + 2
    return None


def _head(words: Sequence[str], spaces: Sequence[bool], start: int) -> int | None:
    """The last noun before anything that cannot go on with the phrase."""
    head: int | None = None
    at = first = start
    while at < min(len(words), start + _PHRASE_WORDS):
        word, following = words[at], _at(words, at + 1)
        goes_on = _content(following) and not _adverb(following)
        if following == "-" and not spaces[at + 1] and _CONTENT.fullmatch(_at(words, at + 2)):
            if head is not None and not _content(word):
                break
            at += 2
            # Before a noun a compound is its modifier, whatever its last part looks like.
            head = None if _content(_at(words, at + 1)) else at
        elif at > first and (word == "'s" or (word == "'" and _plural(words[at - 1]))):
            if not (_content(following) and following not in lex.VERBS):
                break
            head, first = None, at + 1
        elif head is None and at > first and word in (",", "and", "or", "but") and goes_on:
            pass
        elif word in ('"', "“") and head is None and goes_on and _after_article(words, at):
            first = at + 1
        elif not _content(word):
            if not (at == first and word in lex.ALSO_CONTENT and _after_article(words, at)):
                break
            head = None if goes_on else at
        elif head is None:
            head = at if _noun(word, goes_on, at == first, _after_article(words, at)) else None
            if head is None and word in lex.VERBS and not _after_article(words, at):
                break
        elif _ends_before(words[head], word, following):
            break
        elif not _adjective(word):
            head = at
        at += 1
    return head


def _after_article(words: Sequence[str], at: int) -> bool:
    """Whether the word before is one that cannot stand alone, as "her" and "this" can."""
    return words[at - 1] not in lex.DEMONSTRATIVES | {"her", "some", "any", "each", "another"}


def _noun(word: str, goes_on: bool, first: bool, sure: bool) -> bool:
    """Whether a word that no noun precedes can be the head."""
    if word in lex.ADJECTIVE_NOUNS:
        return sure and not goes_on
    if _adjective(word) or _adverb(word) or word in lex.VERBS or word[0].isdigit():
        return False
    if _participle(word):
        return word.endswith("ing") and not goes_on and (sure or not first)
    return True


def _ends_before(head: str, word: str, following: str) -> bool:
    """Whether a word after a noun starts something new, or else extends a compound."""
    if _plural(head) or head in ("one", "way") or _adverb(word) or word[0].isdigit():
        return True
    if word in lex.VERBS or word in lex.WEAK_NOUNS or word == "one":
        return not (word == "home" and _participle(head))
    if _adjective(word) or _participle(word):
        modifies = head in lex.WEAK_NOUNS or head.endswith(("al", "ic", "ive", "ish", "ese"))
        return word in ("last", "next") or not (modifies and _content(following))
    # What has an object of its own is a verb: "the band play a waltz".
    return following in ("a", "an", "me", "him", "us", "them")


def _is_object(
    spelled: Sequence[str], words: Sequence[str], found: Candidate, start: int, head: int
) -> bool:
    determiner, noun, lemma = words[start - 1], words[head], found.verb.lemma
    phrasal = found.verb.label.casefold() == PHRASAL
    if noun in lex.AMOUNTS and _at(words, head + 1) != "of":
        return False
    if noun in lex.TIMES:
        pointed = determiner in ("this", "that", "these", "every", "each", "some", "any")
        if {"next", "last", "following", "other"} & set(words[start:head]) or lemma == "wake":
            return False
        if pointed and lemma not in ("take", "look"):
            return False
    if phrasal and lemma in lex.MOTIONS and noun in lex.PATHS:
        return False
    if noun == "way" and _at(words, head + 1) not in ("to", "of") and phrasal:
        return False
    if determiner == "that":
        clause = _at(words, head + 1) in lex.AUXILIARIES | lex.VERBS
        return not (lemma in lex.REPORTS or _plural(noun) or (phrasal and clause))
    # A name after "her" is a new phrase or an address: "look after her Tom".
    return not (determiner == "her" and head == start and spelled[head].istitle())
