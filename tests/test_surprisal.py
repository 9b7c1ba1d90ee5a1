"""Surprisal of any text, designs, test suites and reading times."""

import json
import re

import numpy as np
import pandas as pd
import pytest
import torch
import transformers as hf

import probing
from benchmarks.calibration.data import World
from probing import ProbingError
from probing.data import formulas, passages
from probing.experiments.surprisal import figures, typed
from probing.models import scoring, word_surprisal
from tests.helpers import cli, separated
from tests.test_language_models import loaded, plainly

QUIET = {"progress": False, "device": "cpu"}
TEXT = "The unbelievable cats don't sit there, do they?"
LSTM = "lstm-small"


def words(data, model=LSTM, **options):
    return probing.surprisal(data, model, **QUIET, **options).table("surprisals")


@torch.no_grad()
def plain_bits(folder, text):
    """Each word's summed surprisal, and that of a space or the end at each edge of a word."""
    tokenizer = hf.AutoTokenizer.from_pretrained(folder)
    network = hf.AutoModelForCausalLM.from_pretrained(folder, use_kernels=False)
    parts = [tokenizer.encode(word) for word in re.findall(r" ?\S+", text)]
    ids = [tokenizer.bos_token_id, *(token for part in parts for token in part)]
    chances = network(torch.tensor([ids])).logits[0].double().softmax(1)
    tokens = [tokenizer.decode(n) for n in range(len(tokenizer))]
    spaces = [n for n, token in enumerate(tokens) if token[0].isspace()] + tokenizer.all_special_ids
    edges = np.cumsum([0, *map(len, parts)])
    bits = -chances[range(len(ids) - 1), ids[1:]].log2().numpy()
    return np.add.reduceat(bits, edges[:-1]), -chances[edges][:, spaces].sum(1).log2().numpy()


def test_both_values_equal_a_plain_pass(model):
    summed, ends = plain_bits(model("gpt2+head"), TEXT)
    found = words(pd.DataFrame({"text": [TEXT]}), model("gpt2+head"))
    assert list(found["word"]) == TEXT.split()
    assert np.allclose(found["summed_surprisal"], summed, atol=1e-3)
    assert np.allclose(found["surprisal"], summed + ends[1:] - [0, *ends[1:-1]], atol=1e-3)


@pytest.mark.parametrize("kind", ["llama", "bert"])
def test_the_words_add_up_to_the_plain_score_of_the_text(model, kind):
    found = typed.of(loaded(model, kind), TEXT)
    whole = -plainly(model(f"{kind}+head"), TEXT) / np.log(2)
    assert found["summed_surprisal"].sum() == pytest.approx(whole, abs=1e-3)
    assert found["expected"].str.len().all()


@pytest.mark.parametrize("kind", ["gpt2", "bert", LSTM])
def test_a_text_longer_than_the_window_has_every_word_scored(model, monkeypatch, kind):
    name = kind if kind == LSTM else model(f"{kind}+head")
    text = pd.DataFrame({"text": [" ".join(["The cats sit there."] * 8)]})
    whole = words(text, name)["summed_surprisal"]
    monkeypatch.setattr(word_surprisal, "LONGEST_WINDOW", 24)
    windowed = words(text.assign(again=1), name)["summed_surprisal"]
    assert np.isfinite(windowed).all()
    assert len(windowed) == 32
    assert not np.allclose(windowed, whole, atol=1e-6)
    assert kind == "bert" or np.allclose(windowed[:4], whole[:4], atol=1e-3)


def test_an_interrupted_run_goes_on_from_its_finished_parts(home, monkeypatch):
    monkeypatch.setattr(word_surprisal, "_CHUNK_TOKENS", 1)
    table, real, calls = (
        pd.DataFrame({"text": ["A cat.", "A dog.", "A man."]}),
        scoring.log_probabilities,
        [],
    )

    def interrupted(*arguments):
        calls.append(arguments)
        if len(calls) == 3:
            raise KeyboardInterrupt
        return real(*arguments)

    monkeypatch.setattr(scoring, "log_probabilities", interrupted)
    with pytest.raises(KeyboardInterrupt):
        words(table)
    assert words(table)["surprisal"].notna().sum() == 6
    assert len(calls) == 4


def test_the_users_rows_come_back_in_their_order_with_their_cells(tmp_path):
    rows = [["item", "zone", "word", "note"], ["007", "2", "NA", "1,5"], ["007", "1", "The", "x"]]
    rows += [["8", "1", "The", ""], ["007", "3", "sleeps.", "y"]]
    (tmp_path / "words.csv").write_text(separated(rows, ";"))
    cli("surprisal", tmp_path / "words.csv", "--model", LSTM, "--out", tmp_path / "out.tsv")
    found = pd.read_csv(tmp_path / "out.tsv", sep="\t", dtype=str, keep_default_na=False)
    assert found[rows[0]].to_numpy().tolist() == rows[1:]
    assert list(found["position"]) == ["1", "0", "0", "2"]
    alone = words(pd.DataFrame({"text": ["The NA sleeps."]}))["surprisal"]
    assert np.allclose(found["surprisal"].astype(float), alone[[1, 0, 0, 2]], atol=1e-3)


def test_a_shaded_text_names_the_words_that_the_model_does_not_know(tmp_path):
    (tmp_path / "text.txt").write_text("The zxqvbl was old", "utf-8")
    words = probing.surprisal(tmp_path / "text.txt", LSTM, **QUIET).table("surprisals")
    assert figures.shaded("A text", [words], "surprisal").reading.endswith("too pale: zxqvbl.")
    assert "pale" not in figures.shaded("A text", [words[2:]], "surprisal").reading


def test_the_context_is_the_text_or_by_choice_the_sentence(tmp_path):
    (tmp_path / "story.txt").write_text("The dog barks.\n\nThe dog barks.\n")
    whole, each = (words(tmp_path / "story.txt", context=c) for c in ("text", "sentence"))
    assert list(whole["line"]) == ["1"] * 3 + ["3"] * 3
    assert not np.allclose(whole["surprisal"][:3], whole["surprisal"][3:], atol=0.01)
    assert np.allclose(each["surprisal"][:3], each["surprisal"][3:], atol=1e-3)


def test_a_two_by_two_design_gives_paired_effects_and_names_a_lacking_item():
    table = pd.read_csv(probing.core.paths.ASSETS / "starter-garden-paths.tsv", sep="\t")[:-1]
    result = probing.surprisal(table, LSTM, **QUIET)
    assert any("left out: item 20 (no intransitive_comma)" in w for w in result.warnings)
    scored = result.table("surprisals").query("item != '20'")
    critical = scored[scored["word"].str.rstrip(".") == scored["critical"]]
    means = critical.groupby("condition")["surprisal"].mean()
    effects = result.table("effects").query(
        "measure == 'surprisal' and place == 'the critical word'"
    )
    found = effects.set_index("effect")["value"]
    assert len(found) == 5
    assert set(effects["items"]) == {19}
    with_object = means["transitive_nocomma"] - means["transitive_comma"]
    assert found["transitive_nocomma − transitive_comma"] == pytest.approx(with_object)
    without = means["intransitive_nocomma"] - means["intransitive_comma"]
    assert found.iloc[-1] == pytest.approx(with_object - without)


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        ([["text", "critical"], ["The dog saw the cat", "the"]], "line 2.*in the text 2 times"),
        ([["item", "zone", "word"], ["1", "1", "A"], ["1", "1", "B"]], "line 3.*same place"),
        ([["a", "b"], ["1", "2"]], "unclear which column"),
    ],
)
def test_unclear_stimuli_are_refused_by_their_row(tmp_path, rows, cause):
    (tmp_path / "stimuli.csv").write_text(separated(rows))
    with pytest.raises(ProbingError, match=cause):
        words(tmp_path / "stimuli.csv")


def test_fillers_as_r_writes_them_are_scored_and_not_compared(tmp_path):
    rows = [["", "item", "condition", "sentence", "critical"], ["1", "1", "a", "A dog ran.", "ran"]]
    rows += [["2", "1", "b", "A man ran.", "ran"], ["3", "2", "NA", "It rains.", "NA"]]
    (tmp_path / "r.csv").write_text(separated([*rows, ["4", "3", "filler", "It snows.", ""]]))
    result = probing.surprisal(tmp_path / "r.csv", LSTM, **QUIET)
    assert set(result.table("effects")["effect"]) == {"a − b"}
    assert len(result.table("surprisals")) == 10
    assert any("taken for fillers" in warning for warning in result.warnings)


@pytest.mark.parametrize(("name", "delimiter"), [("r.txt", " "), ("r.tsv", "\t")])
def test_a_table_with_rs_row_names_is_refused(tmp_path, name, delimiter):
    rows = [["item", "zone", "word"], ["1", "1", "1", "The"], ["2", "1", "2", "dog"]]
    (tmp_path / name).write_text(separated(rows, delimiter))
    with pytest.raises(ProbingError, match=r"write\.csv|row\.names"):
        words(tmp_path / name)


@pytest.mark.parametrize(
    ("formula", "holds"),
    [
        ("(1;%a%) > (1;%b%)", True),
        ("[(1;%a%) - (1;%b%) - 1 > 1.5] | [(1;%a%) < (1;%b%)]", False),
        ("((1;%a%) = 3) & ((*;%b%) + 1 < (1;%a%))", True),
    ],
)
def test_a_formula_is_worked_out(formula, holds):
    bits = {"a": 3.0, "b": 1.0}
    assert formulas.value(formulas.parse(formula, ""), lambda s: bits[s.condition]) == holds


@pytest.mark.parametrize(
    ("formula", "cause"),
    [
        ("__import__('os').getcwd()", "character 1"),
        ("(1;%a%) > > 2", "character 11"),
        ("(1;%a%) + 2", "compares no regions"),
        ("[" * 50 + "(1;%a%) > 2" + "]" * 50, "nested too deeply"),
    ],
    ids=range(4),
)
def test_a_bad_formula_is_refused_by_its_place(formula, cause):
    with pytest.raises(ProbingError, match=f"^mine.*{cause}"):
        formulas.parse(formula, "mine")


def suite(name, formula, texts):
    def condition(label, text):
        regions = [{"region_number": n, "content": c} for n, c in enumerate(text.split("|"), 1)]
        return {"condition_name": label, "regions": regions}

    items = [
        {"item_number": n, "conditions": list(map(condition, ("good", "bad"), both))}
        for n, both in enumerate(texts, 1)
    ]
    return json.dumps(
        {"meta": {"name": name}, "predictions": [{"formula": formula}], "items": items}
    )


def test_suites_are_scored_beside_their_shuffled_conditions(tmp_path):
    texts = [(f"The {noun} |was| ", f"The {noun}|purple|") for noun in ("man", "dog", "house")]
    (tmp_path / "a.json").write_text(suite("right", "(2;%bad%) > (2;%good%)", texts))
    (tmp_path / "b.json").write_text(suite("tied", "(1;%bad%) > (1;%good%)", texts))
    result = probing.run("suites", LSTM, tmp_path, **QUIET)
    found = result.table("by_group").set_index("group")
    assert found[["accuracy", "chance"]].to_dict("list") == {"accuracy": [1, 0], "chance": [0.5, 0]}
    assert list(result.scores["value"]) == [0.5, 0.25]
    (tmp_path / "b.json").write_text(suite("tied", "(9;%bad%) > (1;%good%)", texts))
    with pytest.raises(ProbingError, match=r"b\.json, item 1.*region 9"):
        probing.run("suites", LSTM, tmp_path, **QUIET)


@pytest.fixture(scope="module")
def timed():
    world = World(np.random.default_rng(0), True, 0, None)
    texts = [" ".join(word.form for word in world.sentence()) for _ in range(100)]
    found = words(pd.DataFrame({"item": range(100), "text": texts}))
    noise = world.random.normal(200, 5, len(found))
    return found.assign(rt=noise + 4 * found["surprisal"] + 9 * found["word"].str.len())[
        ["item", "position", "word", "rt"]
    ]


def test_planted_times_give_their_slope_from_a_row_for_each_reader(timed):
    readers = pd.concat([timed.assign(subject=n, rt=timed["rt"] + 30 * n) for n in (-1, 1)])
    result = probing.run("reading", LSTM, readers, **QUIET)
    slopes = result.scores.query("metric == 'ms_per_bit' and layer.isna()").set_index("view")
    assert slopes["value"].to_dict() == pytest.approx({"word": 4, "previous": 0}, abs=0.2)
    gains = result.scores.query("metric == 'log_likelihood_gain' and condition == 'task'")
    assert gains["value"].iloc[0] == pytest.approx(gains["value"].iloc[-1], abs=1e-4)
    assert result.table("fit")[["clear", "shifted"]].to_numpy().tolist() == [[True, False]]


def test_times_that_are_shifted_by_one_word_get_a_warning(timed):
    shifted = timed.assign(rt=timed["rt"].shift(-1))
    result = probing.run("reading", LSTM, shifted, layers=[1], **QUIET)
    assert any("shifted by one word" in warning for warning in result.warnings)


def test_a_script_without_spaces_gets_none():
    assert passages.sentence_of(["我", "喜欢", "cats", "too"], "").text.startswith("我喜欢")
