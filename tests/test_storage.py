"""What users have stored must open in every later version. Never remake tests/fixtures."""

import json
import shutil
import zipfile
from pathlib import Path

import pytest

import probing
from probing.api import datasets
from probing.core.spec import Columns, RunSpec
from probing.data import saved
from probing.runs import store
from tests.helpers import EXAMPLE_TABLE, cli, cli_json, figures

FORMAT_1 = Path(__file__).parent / "fixtures" / "format-1"


@pytest.fixture
def stored(home):
    shutil.copytree(FORMAT_1, home)
    return [probing.open_run(run.id) for run in store.listing(store.root())[0]]


def test_runs_of_format_1_open_without_their_model_cache_or_data(stored):
    assert {result.spec.task for result in stored} == {"pos", "distance", "classify"}
    for result in stored:
        assert result.id.startswith(store.prefix(result.spec))
        rows = json.loads((result.folder / "scores.json").read_text())
        assert result.scores["value"].tolist() == [row["value"] for row in rows]
        for name in figures(result):
            assert result.figure(name, **({"method": "pca"} if name == "projection" else {})).data


def test_a_dataset_and_an_lstm_of_format_1_open(stored, home):
    assert cli_json("data", "check", "pets")["labels"] == {"cat": 15, "dog": 15}
    assert probing.embed([["the", "cat"]], home / "lstm")[0].shape == (2, 2, 8)


@pytest.mark.parametrize(
    "record", ["runs/pos-*/run.json", "datasets/pets/dataset.json", "lstm/lstm.json"]
)
def test_a_newer_format_is_refused_by_name(stored, home, record):
    (path,) = home.glob(record)
    path.write_text(json.dumps(json.loads(path.read_text()) | {"format": 99}))
    opening = {
        "run.json": lambda: probing.open_run(path.parent.name),
        "dataset.json": lambda: datasets.resolve("pets"),
        "lstm.json": lambda: probing.embed([["a"]], path.parent),
    }
    with pytest.raises(probing.ProbingError, match=rf"{path.parent.name}.* format 99"):
        opening[path.name]()


def test_a_run_goes_to_a_colleague_as_one_file(stored, home, tmp_path):
    result = stored[0]
    cli("runs", "export", result.id, "--out", tmp_path / "run.zip")
    cli("runs", "delete", result.id)
    assert result.id not in cli("runs", "list").stdout
    assert [cli("runs", "import", tmp_path / "run.zip").stdout.strip() for _ in range(2)] == [
        result.id
    ] * 2
    assert probing.open_run(result.id).rows == result.rows


def test_an_import_never_replaces_a_run(stored, tmp_path):
    result = stored[0]
    cli("runs", "export", result.id, "--out", tmp_path / "run.zip")
    (result.folder / "scores.json").write_text("[]")
    assert probing.open_run(tmp_path / "run.zip").id != result.id
    assert (result.folder / "scores.json").read_text() == "[]"


@pytest.mark.parametrize(
    "member", ["{id}/../../escaped.json", "../{id}/run.json", "{id}/run.pkl", "{id}/run.json"]
)
def test_a_strange_archive_is_refused_and_leaves_nothing(home, tmp_path, member):
    with zipfile.ZipFile(tmp_path / "odd.zip", "w") as archive:
        archive.writestr(member.format(id=f"pos-{'0' * 12}-{'0' * 8}"), "{}")
    assert "Export it again" in cli("runs", "import", tmp_path / "odd.zip", code=2).stderr
    assert not [path for path in tmp_path.rglob("*.*") if path.suffix not in (".zip", ".lock")]


def test_a_saved_dataset_keeps_its_columns_and_its_name(home):
    datasets.save("mine", EXAMPLE_TABLE, Columns(label="group", group=""))
    assert len(datasets.resolve("mine").load().labels()) > 2
    for name in ("mine", "starter", "../up", ""):
        with pytest.raises(probing.ProbingError):
            datasets.save(name, EXAMPLE_TABLE, Columns())
    assert saved.names() == ["mine"]


def test_a_requests_key_is_stable():
    assert RunSpec.of(task="pos", model="distilgpt2", data="ewt", seed=0).key == "90e844d9e385"


def test_the_probes_of_format_1_predict_and_evaluate(stored, home):
    for result in stored:
        given = {"model": home / "lstm"}
        assert len(result.predict(["the cat"], layer=result.layers[-1], **given)) in (1, 2)
        data = "pets" if result.spec.task == "classify" else "starter"
        assert result.evaluate(data, progress=False, **given)["value"].notna().all()
