"""Hits in the XML edition of the British National Corpus, by its C5 tags."""

from collections.abc import Iterable, Iterator, Sequence
from xml.etree.ElementTree import ParseError

from defusedxml import DefusedXmlException
from defusedxml.ElementTree import DefusedXMLParser

from probing.core.errors import ProbingError
from probing.data.corpus import Sentence
from probing.studies.verbs.mining.matching import SENTENCE_CHARACTERS, Candidate, Hit, Matcher, hit

_DEEPEST = 200
_LONGEST_TAG = 1 << 22
_DETERMINERS = ("AT0", "DT0", "DPS")
_NOUNS = ("NN0", "NN1", "NN2", "NP0")
_MODIFIERS = ("AJ0", "AJC", "AJS", "AV0", "CRD", "ORD")

Tagged = list[tuple[str, str]]
"""Each word's C5 tag, and its text with the spaces around it."""


def hits(blocks: Iterable[bytes], name: str, matcher: Matcher) -> Iterator[Hit]:
    for tagged in _sentences(blocks, name):
        if not matcher.may_match(" ".join(text for _, text in tagged)):
            continue
        sentence, tags = _sentence(tagged)
        for found in matcher.candidates(sentence.words):
            noun = _object(tags, found)
            if noun is not None and (result := hit(sentence, found, noun)):
                yield result
                break


class _Collector:
    """A target for the parser that builds no tree, and keeps only finished sentences."""

    def __init__(self) -> None:
        self.finished: list[Tagged] = []
        self.words: Tagged = []
        self.events = self.depth = self.size = 0
        self.tag = self.unit = ""

    def start(self, element: str, attributes: dict[str, str]) -> None:
        self.events += 1
        self.depth += 1
        if self.depth > _DEEPEST:
            raise ParseError("its elements are nested too deeply")
        # Of an ambiguous tag such as AVP-PRP, the first is the likelier.
        tag = attributes.get("c5", "UNC")[:3]
        match element.rpartition("}")[2]:
            case "s":
                self.words, self.size = [], 0
            case "mw":
                self.unit = tag
            case "w" | "c" if self.size <= SENTENCE_CHARACTERS:
                self.tag = self.unit or tag
                self.words.append((self.tag, ""))
                self.size += 1

    def data(self, text: str) -> None:
        self.events += 1
        if self.words and self.size <= SENTENCE_CHARACTERS and (self.tag or text.isspace()):
            text = text if self.tag else " "
            self.words[-1] = (self.words[-1][0], self.words[-1][1] + text)
            self.size += len(text)

    def end(self, element: str) -> None:
        self.depth -= 1
        match element.rpartition("}")[2]:
            case "s":
                if self.size <= SENTENCE_CHARACTERS:
                    self.finished.append([word for word in self.words if word[1].strip()])
                self.words = []
            case "mw":
                self.unit = ""
            case "w" | "c":
                self.tag = ""


def _sentences(blocks: Iterable[bytes], name: str) -> Iterator[Tagged]:
    collector = _Collector()
    parser = DefusedXMLParser(target=collector)
    pending = 0
    try:
        for block in blocks:
            events = collector.events
            parser.feed(block)
            pending = pending + len(block) if collector.events == events else 0
            if pending > _LONGEST_TAG:
                raise ParseError("a tag or comment does not end")
            yield from collector.finished
            collector.finished.clear()
        parser.close()
        yield from collector.finished
    except DefusedXmlException:
        raise ProbingError(
            f"{name} declares XML entities, which are never read and which the BNC does not "
            "use. Remove the declarations, or use the BNC XML Edition."
        ) from None
    except (ParseError, LookupError, ValueError) as error:
        raise ProbingError(f"{name} is not well-formed XML ({error}). Try a fresh copy.") from None


def _sentence(tagged: Tagged) -> tuple[Sentence, list[str]]:
    tags = [tag for tag, _ in tagged]
    texts = [text for _, text in tagged]
    spaces = [i > 0 and (texts[i - 1][-1].isspace() or t[0].isspace()) for i, t in enumerate(texts)]
    if not any(spaces):
        spaces = [i > 0 and tag not in ("PUN", "POS") for i, tag in enumerate(tags)]
    return Sentence(tuple(text.strip() for text in texts), tuple(spaces)), tags


def _object(tags: Sequence[str], found: Candidate) -> int | None:
    link = tags[found.stop - 1]
    if not tags[found.start].startswith("V") or not found.allows(
        particle=link == "AVP", preposition=link in ("PRP", "PRF")
    ):
        return None
    head = None
    determined = False
    for at in range(found.stop, len(tags)):
        if tags[at] in _NOUNS:
            head = at
        elif tags[at] == "POS" or (tags[at] in _DETERMINERS and head is None):
            head, determined = None, True
        elif head is not None or not determined or tags[at] not in _MODIFIERS:
            break
    return head if determined else None
