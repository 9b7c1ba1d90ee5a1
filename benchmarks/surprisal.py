"""The surprisal of each word: against minicons, and in a very long text."""

import tempfile
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import cycle, islice
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.extraction import peer
from benchmarks.timing import Row, Setup, faster, peak_memory, timed
from probing.data.contexts import Context, contexts_of
from probing.data.named import NAMED
from probing.models import families, scoring
from probing.models.encoder import Settings
from probing.models.language_model import LanguageModel
from probing.models.word_surprisal import Surprisals, WordScorer

MILLION = 1_000_000


def _ours(model: LanguageModel, contexts: Sequence[Context]) -> Surprisals:
    """Score the words in the same chunks as a run does."""
    scorer = WordScorer(model, contexts, model.tokenize([c.sentence for c in contexts]))
    scores = list[Any]()
    for start in range(0, len(scorer.parts), scorer.chunk):
        asked = list(map(scorer.queries, scorer.parts[start : start + scorer.chunk]))
        scores += map(np.ravel, scoring.log_probabilities(model, asked))
    return scorer.by_word(scores)


def against_minicons(setup: Setup) -> Iterator[Row]:
    """Ours gives both values of each word. Theirs gives only each sentence's sum."""
    name = next(iter(setup.models))
    model = families.load_with_head(families.resolve(name), Settings(setup.device))
    # Work of a few seconds is at the mercy of other programs, so each side gets its best try.
    for data, tries in (("ucl", 5), ("syntaxgym", 1)):
        contexts = contexts_of(NAMED[data].load(), by_sentence=False)
        _ours(model, contexts[:10])
        ours, words = timed(partial(_ours, model, contexts), tries)
        work = f"Surprisal in the {len(contexts):,} sentences of `{data}`, {name}"
        sentences = [context.sentence for context in contexts]
        answer = peer("minicons left-to-right", name, setup.device, sentences, tries)
        if isinstance(answer, str):
            yield work, f"{ours:.3g} s", "minicons", "–", "–", answer
            continue
        starts = np.cumsum([0, *(len(c.words) for c in contexts[:-1])])
        apart = abs(np.add.reduceat(words.summed, starts) + answer["scores"] / np.log(2)).max()
        against = f"minicons {answer['version']}, batches of {answer['batch']}"
        yield faster(work, ours, against, answer["seconds"], f"sums within {apart:.0e} bits")


def million_words(setup: Setup) -> Iterator[Row]:
    """One text of EWT's words, over and over. The run is killed once, and then goes on."""
    name = next(iter(setup.models))
    words = (word for sentence in NAMED["ewt"].load().sentences for word in sentence.text.split())
    with tempfile.TemporaryDirectory() as folder:
        text, out = Path(folder, "long.txt"), Path(folder, "words.tsv")
        text.write_text(" ".join(islice(cycle(words), MILLION)), "utf-8")
        command = ["surprisal", str(text), "--model", name, "--out", str(out)]
        seconds, peak = peak_memory([*command, "--device", "cpu"], interrupt=120)
        rows = len(out.read_text("utf-8").splitlines()) - 1
    work = f"Surprisal in one text of {MILLION:,} words, {name}, after two minutes"
    found = f"{rows:,} rows, {peak:.2f} GB at the peak"
    yield work, f"{seconds:.0f} s of processor time", "–", "–", "–", found
