"""What one interval must do. `test_calibration.py` checks how often intervals cover."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import probing
from probing import experiments
from probing.core.scores import Score, Scores
from probing.fitting import pitfalls
from probing.metrics.bootstrap import Bootstrap
from tests import stored

QUIET = {"progress": False, "layers": [1]}


def share(right, units):
    return Bootstrap(units, 0).share(right)


@pytest.mark.parametrize(("right", "items"), [(0, 5), (11, 12), (12, 12), (9, 20), (490, 500)])
def test_single_items_get_clopper_and_pearsons_interval(right, items):
    exact = stats.binomtest(right, items).proportion_ci()
    assert share(np.arange(items) < right, np.arange(items)).interval() == pytest.approx(exact)


@pytest.mark.parametrize(("groups", "size"), [(6, 2), (5, 20), (12, 5), (40, 3), (700, 1)])
def test_a_better_score_never_gets_a_worse_bound(groups, size):
    items = np.arange(groups * size)
    bootstrap = Bootstrap(items // size, 0)
    ends = np.array([bootstrap.share(items < k).interval() for k in range(len(items) + 1)])
    assert np.diff(ends, axis=0).min() > -1e-9
    assert np.diff(ends, axis=1).min() > 0


def test_a_difference_that_never_varies_has_a_width():
    bootstrap = Bootstrap(np.arange(12) // 2, 0)
    gap = bootstrap.share(np.ones(12)) - bootstrap.share(np.arange(12) % 2)
    low, high = gap.interval()
    assert low < 0.1 and gap.value == 0.5 and high > 0.9
    assert np.isnan(bootstrap.mean(np.full(12, 3.0)).interval()).all()


def test_many_units_keep_the_percentile_bootstrap():
    right = np.random.default_rng(1).random(900) < 0.7
    drawn = np.random.default_rng(0).integers(900, size=(1000, 900))
    expected = np.percentile(right[drawn].mean(1), [2.5, 97.5])
    assert share(right, np.arange(900)).interval() == pytest.approx(expected)


def test_the_jackknife_is_each_score_without_a_unit():
    random = np.random.default_rng(0)
    units, (true, found) = random.integers(9, size=60), random.integers(3, size=(2, 60))
    margins = random.normal(size=60)
    for score in (
        lambda bootstrap, kept: bootstrap.share((true == found)[kept], strata=true[kept]),
        lambda bootstrap, kept: bootstrap.macro_f1(true[kept], found[kept]),
        lambda bootstrap, kept: bootstrap.auroc(true[kept] > 0, margins[kept]),
    ):
        slow = [score(Bootstrap(units[units != u], 0), units != u).value for u in range(9)]
        assert score(Bootstrap(units, 0), units >= 0).left_out == pytest.approx(slow)


def test_differences_are_paired_and_undefined_items_left_out():
    bootstrap = Bootstrap(np.arange(50), 0)
    values, noise = np.random.default_rng(0).random((2, 50))
    gap = bootstrap.mean(values + noise / 50) - bootstrap.mean(values)
    assert gap.interval() == pytest.approx((0.01, 0.01), abs=0.005)
    assert bootstrap.mean(np.r_[np.nan, values[1:]]).value == pytest.approx(values[1:].mean())


def test_one_look_among_many_needs_more():
    bootstrap, items = Bootstrap(np.arange(100), 0), np.arange(100)
    gap = bootstrap.share(items < 60) - bootstrap.share(items < 52)
    assert (gap.sign(), gap.sign(among=50)) == (1, 0)


def test_many_groups_are_resampled_within_their_class():
    groups = np.arange(2400) // 4
    labels = groups % 4 == 0
    assert set(Bootstrap.of_groups(groups, labels, 0).share(labels).resampled) == {0.25}


def ends(result, metric="accuracy"):
    (row,) = result.rows.where(metric=metric, split="test", condition="task")
    return row.value, row.low, row.high


def test_pairs_that_are_given_five_times_tell_no_more(home):
    nouns = ["dog", "cat", "man", "car", "key", "book", "door", "tree", "bird", "boy"]
    good = [f"The {noun} {verb} here." for noun in nouns for verb in ("is", "were")]
    bad = [f"The {noun} {verb} here." for noun in nouns for verb in ("are", "was")]
    once = pd.DataFrame({"sentence_good": good, "sentence_bad": bad})
    results = [
        probing.run("pairs", "lstm-small", data, progress=False)
        for data in (once, pd.concat([once] * 5))
    ]
    assert ends(results[1]) == pytest.approx(ends(results[0]), abs=1e-4)


@pytest.mark.parametrize(("task", "metric"), [("pos", "accuracy"), ("distance", "uuas")])
@pytest.mark.slow
def test_nor_do_test_sentences_that_are(home, tmp_path, task, metric):
    blocks = stored.data_file("bank").read_text("utf-8").strip().split("\n\n")
    found = []
    for times in (1, 5):
        (folder := tmp_path / str(times)).mkdir()
        parts = {"train": blocks[20:], "dev": blocks[12:20], "test": blocks[:12] * times}
        for split, part in parts.items():
            (folder / f"{split}.conllu").write_text("\n\n".join(part) + "\n\n", "utf-8")
        found.append(probing.run(task, "lstm-small", folder, **QUIET))
    for name in (metric, "selectivity"):
        (_, *once), (_, *repeated) = (ends(result, name) for result in found)
        assert np.diff(repeated) > 0.8 * np.diff(once)
    assert found[1].table("by_sentence")["unit"].nunique() == 12


def test_vectors_are_paired_only_if_their_items_are_the_same(home):
    random = np.random.default_rng(0)
    labels, others = random.integers(2, size=(2, 200))

    def probed(y, signal):
        x = random.normal(size=(200, 4)) + signal * y[:, None]
        return probing.probe(x, y, probes=["logistic"], progress=False)

    first, same, unrelated = probed(labels, 3), probed(labels, 0), probed(others, 0)
    assert "The first is higher" in probing.diff(first, same).finding
    refused = probing.diff(first, unrelated)
    assert refused.value is None and "not the same items" in refused.finding


@pytest.mark.parametrize("kind", ["pos-transformer", "pairs", "erase", "similarity"])
def test_an_older_run_says_what_has_been_corrected(kind):
    older = stored.run(kind)
    assert "which has since been corrected" in experiments.of(older.spec).provenance(older)


def test_a_note_counts_few_test_groups(home):
    def notes(tested):
        groups = np.repeat(np.arange(40 + tested), 6)
        x = np.random.default_rng(0).normal(size=(len(groups), 4))
        splits = np.where(groups < 40, "train", "test")
        run = probing.probe(x, groups % 2, groups, splits, probes=["logistic"], progress=False)
        return " ".join(run.warnings)

    assert "The 30 test sentences are in only 5 groups" in notes(5)
    assert "groups" not in notes(20)


def test_one_score_of_many_may_lie_below_chance_by_luck():
    def warnings(layers):
        fair = Score(
            0, "word", "trained", "svm", "task", "balanced_accuracy", "test", 0.5, 0.4, 0.6
        )
        unlucky = fair._replace(value=0.38, low=0.28, high=0.48)
        rest = [fair._replace(layer=layer) for layer in range(1, layers)]
        return pitfalls.below_chance(Scores([unlucky, *rest]), 2)

    assert warnings(1)
    assert not warnings(13)


@pytest.mark.parametrize("items", [5, 8])
def test_many_differences_on_few_items_are_seldom_clear_by_luck(items):
    bootstrap, random = Bootstrap(np.arange(items), 0), np.random.default_rng(0)
    noise = random.normal(size=(300, 30, items))
    wrong = [any(bootstrap.mean(one).sign(len(run)) for one in run) for run in noise]
    assert np.mean(wrong) < 0.08
