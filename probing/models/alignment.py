"""Words to tokens.

Words that a user or a treebank divided are encoded one by one, with a space before each where the
text has one. Raw text is encoded whole, just as it was given, and each of its words takes the
tokens that overlap it.
"""

import json
from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from functools import cache, cached_property
from typing import Any

from tokenizers import Tokenizer

from probing.core.errors import ProbingError
from probing.core.messages import Flag
from probing.data.corpus import Sentence, Span, located
from probing.models import templates
from probing.models.encoder import Tokens, Wrapping

_USUAL = Wrapping()


def _drop_prefix(part: Any) -> bool:
    """Stop a tokenizer's description from putting a space before the text. True if it did so."""
    if isinstance(part, list):
        return any([_drop_prefix(item) for item in part])  # noqa: C419 (every item is edited)
    if not isinstance(part, dict):
        return False
    if part.get("type") == "Metaspace" and part.get("prepend_scheme") != "never":
        part["prepend_scheme"] = "never"
    elif part.get("type") == "ByteLevel" and part.get("add_prefix_space"):
        part["add_prefix_space"] = False
    elif part.get("type") == "Prepend":
        part.clear()
        part.update(type="Sequence", normalizers=[])
    else:
        return _drop_prefix(list(part.values()))
    return True


def _plain(description: dict[str, Any]) -> Any:
    """A tokenizer that neither pads nor truncates, and reads "[SEP]" as text."""
    backend = Tokenizer.from_str(json.dumps({**description, "padding": None, "truncation": None}))
    backend.encode_special_tokens = True
    return backend


def _words_at(text: str, starts: Sequence[int], stops: Sequence[int], token: Span) -> range:
    """Return the words that a token overlaps. A lone space belongs to the word just after it."""
    start, stop = token
    words = range(bisect_right(stops, start), bisect_left(starts, stop))
    just_before = words.start < len(starts) and stop == starts[words.start]
    if not words and just_before and text[start:stop] in ("", " "):
        return range(words.start, words.start + 1)
    return words


class WordTokenizer:
    def __init__(self, tokenizer: Any) -> None:
        self.tokenizer = tokenizer
        self.unknown: int | None = tokenizer.unk_token_id
        self._special = {
            **dict(zip(tokenizer.all_special_tokens, tokenizer.all_special_ids, strict=True)),
            **{t.content: i for i, t in tokenizer.added_tokens_decoder.items() if t.special},
        }
        self._backend: Any = None
        self._unprefixed: Any = None
        self._of_divided_text = False
        if hasattr(tokenizer, "backend_tokenizer"):
            description = json.loads(tokenizer.backend_tokenizer.to_str())
            self._backend = _plain(description)
            self._of_divided_text = (
                description["model"]["type"] == "WordLevel"
                and (description["pre_tokenizer"] or {}).get("type") == "WhitespaceSplit"
            )
            if _drop_prefix([description["normalizer"], description["pre_tokenizer"]]):
                self._unprefixed = _plain(description)

        bare = tokenizer.encode("a", add_special_tokens=False)
        whole = tokenizer.encode("a")
        start = next(i for i in range(len(whole) + 1) if whole[i : i + len(bare)] == bare)
        self.prefix: list[int] = whole[:start]
        self.suffix: list[int] = whole[start + len(bare) :]

    def tokenize(self, sentences: Sequence[Sentence], wrapping: Wrapping = _USUAL) -> list[Tokens]:
        # A tokenizer that prefixes the text treats the first word as one with a space before it.
        first, encode = self._unprefixed is not None, cache(self._word)

        def word_by_word(sentence: Sentence) -> Tokens:
            spaces = (first, *sentence.spaces[1:])
            return Tokens.of_words(list(map(encode, sentence.words, spaces)))

        def tokens(sentence: Sentence) -> Tokens:
            if wrapping.is_whole:
                return self._templated(sentence, wrapping)
            if sentence.roles:
                raise ProbingError(
                    f"{sentence.place} is a chat, but the run reads plain text. Use "
                    + Flag("chat", True)
                    + " to read all its data in the template."
                )
            if sentence.second:
                one, other = map(tokens, sentence.halves())
                return Tokens.of_pair(one, self._pair[0], other)
            return (self._whole(sentence) if sentence.raw else None) or word_by_word(sentence)

        return list(map(tokens, sentences))

    @cached_property
    def _pair(self) -> tuple[list[int], int]:
        """What the tokenizer puts between two texts, and the type that it gives the second."""
        first, second = (self.tokenizer.encode(text, add_special_tokens=False) for text in "ab")
        both = self.tokenizer("a", "b")
        ids, start = list(both["input_ids"]), len(self.prefix) + len(first)
        stop = len(ids) - len(self.suffix) - len(second)
        if ids != [*self.prefix, *first, *ids[start:stop], *second, *self.suffix]:
            raise ProbingError(
                "This model's tokenizer lays out two sentences in a way that is not supported. "
                "Choose another model, or join the two in one column."
            )
        return ids[start:stop], both.get("token_type_ids", [0] * len(ids))[stop]

    def types(self, tokens: Sequence[int]) -> list[int] | None:
        """Each token's type, if they are a pair whose sentences the tokenizer tells apart."""
        # Text is never read as a special token, so a separator among the tokens is the pair's.
        if self.tokenizer.sep_token_id not in tokens or not self._pair[1]:
            return None
        second = tokens.index(self.tokenizer.sep_token_id) + len(self._pair[0])
        return [0 if position < second else self._pair[1] for position in range(len(tokens))]

    def own_words(self, text: str, ids: Sequence[int]) -> list[int] | None:
        """Each token's word as the tokenizer divides the text, if it gives these tokens."""
        encoding = self._backend and self._backend.encode(text, add_special_tokens=False)
        return list(encoding.word_ids) if encoding and encoding.ids == list(ids) else None

    def _whole(self, sentence: Sentence) -> Tokens | None:
        """None without offsets, where the text spells a special token, and for a vocabulary of
        whole words that would take "it," for one."""
        if self._backend is None or self._of_divided_text:
            return None
        text = sentence.as_given().strip()
        encoding = self._backend.encode(text, add_special_tokens=False)
        ids, offsets = encoding.ids, encoding.offsets
        del encoding  # That of a book takes over a hundred megabytes.
        if any(token in text and id_ in ids for token, id_ in self._special.items()):
            return None
        return self._aligned(text, located(text, sentence.words), ids, offsets)

    def _templated(self, sentence: Sentence, wrapping: Wrapping) -> Tokens:
        """Encode a text in which whatever spells a special token is that token."""
        if self._backend is None:
            raise ProbingError(
                "This model's tokenizer does not say where its tokens lie in a text, so it cannot "
                "read a template. Choose a model that has a tokenizer.json."
            )
        if wrapping.chat:
            text, places = templates.rendered(self.tokenizer, sentence, wrapping.system)
        elif sentence.second or sentence.roles:
            raise ProbingError(
                f"{sentence.place}: with " + Flag("special_tokens", True) + " each row is one "
                "text, with its own separators. Join this row's in one column."
            )
        else:
            text = sentence.as_given()
            places = located(text, sentence.words)
        encoding = self.tokenizer(
            text, add_special_tokens=False, return_offsets_mapping=True, verbose=False
        )
        return self._aligned(text, places, encoding["input_ids"], encoding["offset_mapping"])

    def _aligned(
        self, text: str, places: Sequence[Span], encoded: Sequence[int], offsets: Sequence[Span]
    ) -> Tokens:
        """Give each word, which stands at its place in the text, the tokens that overlap it."""
        starts, stops = zip(*places, strict=True)
        owners = [_words_at(text, starts, stops, token) for token in offsets]
        ids: list[int] = []
        spans: list[Span] = []
        done = 0
        for word, place in enumerate(places):
            shared = done > 0 and word in owners[done - 1]
            while (
                not shared
                and done < len(owners)
                and not owners[done]
                and offsets[done][0] < place[0]
            ):
                ids.append(encoded[done])
                done += 1
            start = len(ids) - shared
            while done < len(owners) and word in owners[done]:
                ids.append(encoded[done])
                done += 1
            if start == len(ids):  # The tokenizer drops it, as BERT's does a soft hyphen.
                ids += self._word(text[slice(*place)], True)
            spans.append((start, len(ids)))
        return Tokens([*ids, *encoded[done:]], spans)

    def continuation(self, text: str) -> list[int]:
        """Encode the start of a chat's answer, which follows the template with no space."""
        return self._word(text, self._unprefixed is not None)

    def spelt_special(self, sentence: Sentence) -> str | None:
        """Return a special token that a sentence's text spells, if there is one."""
        text = sentence.text
        return next((token for token in self._special if token in text and token.strip()), None)

    def _word(self, word: str, space: bool) -> list[int]:
        ids = self._encode(word, space)
        if any(token in word and id_ in ids for token, id_ in self._special.items()):
            # A SentencePiece vocabulary holds "</s>" as an ordinary entry too, so spell it out.
            ids = [i for n, c in enumerate(word) for i in self._encode(c, space and n == 0)]
        if not ids and self.unknown is not None:
            return [self.unknown]
        return ids or self._encode("?", space)

    def _encode(self, text: str, space: bool) -> list[int]:
        spaced = f" {text}" if space else text
        if self._backend is None:
            options = {"add_special_tokens": False, "split_special_tokens": True}
            return list(self.tokenizer.encode(spaced, **options))
        if self._unprefixed is None:
            return list(self._backend.encode(spaced, add_special_tokens=False).ids)
        if space:
            return list(self._backend.encode(text, add_special_tokens=False).ids)
        head, _, rest = text.partition(" ")
        ids = list(self._unprefixed.encode(head, add_special_tokens=False).ids)
        return ids + self._encode(rest, True) if rest else ids
