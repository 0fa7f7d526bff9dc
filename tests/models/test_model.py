"""The model and its file. The files in version*/ hold synthetic data, and must open in every release."""

import copy
import json
import math
import random
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from mixsheet.errors import InputError
from mixsheet.expressions.excel import to_excel
from mixsheet.expressions.tree import vectors
from mixsheet.models.file import LARGEST_FILE
from mixsheet.models.model import Model, load_model

FILES = Path(__file__).with_name("version1")
ROW = {"Pb (%)": 5.0, "Va": 4.2, "Binder": "SB4"}
EXPECTED = {
    "mean": 13.8,
    "ridge": 10 + 5 - 0.3 * 4.2 + 0.5,
    "mep": 3 * math.sqrt(5) * math.log(4.2) / (4.2 - 2.3604 + 5) + math.exp(-1.5),
    "calibrated": 0.5 + 2 * (5 * math.cos(4.2) + math.sin(5)),
    "svr": 13 + 1.5 - 0.5 * math.exp(-(4 + 0.81 + 2) / 4),
}


def document(kind="mep"):
    return json.loads((FILES / f"{kind}.json").read_bytes())


@pytest.fixture
def model():
    return load_model(FILES / "ridge.json")


@pytest.mark.parametrize("kind", EXPECTED)
def test_version_1_opens_and_survives_saving(kind, tmp_path):
    model = load_model(FILES / f"{kind}.json")
    assert model.predict(ROW) == pytest.approx([EXPECTED[kind]], rel=1e-12)
    assert np.ravel(model.interval(ROW)) == pytest.approx([EXPECTED[kind] - 0.5, EXPECTED[kind] + 0.5])
    assert model.status(ROW).tolist() == ["in range; trained on synthetic data"]
    model.save(tmp_path / "again.json")
    assert load_model(tmp_path / "again.json") == model


def test_each_row_has_a_number_or_a_reason(model):
    rows = pd.DataFrame(
        [
            (5, 4.2, " s b4"),
            (9, 4.2, "SB4"),
            (5, None, "SB4"),
            (5, "n/a", "SB4"),
            (5, 4.2, "SB9"),
            (5, 4.2, None),
            (6, 5.8, "SB4"),
        ],
        columns=["pb(%)", "Va", "Binder"],
    )
    starts = [
        "in range",
        "outside range: Pb (%) 9 >",
        "missing: Va",
        "missing: Va",
        'outside range: Binder "SB9"',
        "missing: Binder",
        "outside range: this combination",
    ]
    assert [status[: len(start)] for status, start in zip(model.status(rows), starts, strict=True)] == starts
    assert np.flatnonzero(np.isfinite(model.predict(rows))).tolist() == [0]
    assert np.flatnonzero(np.isfinite(model.predict(rows, extrapolate=True))).tolist() == [0, 1, 6]


@pytest.mark.parametrize(
    ("data", "message"),
    [
        ({"Va": 4, "Binder": "SB4"}, r'no column "Pb \(%\)"'),
        (ROW | {"Va": [4, 5], "Pb (%)": [5, 5, 5]}, "equal length"),
        (np.ones((2, 3)), "DataFrame"),
    ],
)
def test_unusable_data_is_refused(model, data, message):
    with pytest.raises(InputError, match=message):
        model.predict(data)


def test_training_rows_are_recognised_though_the_file_holds_none(model):
    rows = ROW | {"Binder": ["sb4", "SB4", "SB4", "Base"]}
    through_kgf = 13.7 / 0.00980665 * 0.00980665
    assert model.trained_on(rows, [13.7, through_kgf, 13.71, 13.7]).tolist() == [True, True, False, False]
    assert "13.7," not in (FILES / "ridge.json").read_text()


def test_an_existing_file_is_kept(model, tmp_path):
    (path := tmp_path / "model.json").write_text("mine")
    with pytest.raises(InputError, match="already exists"):
        model.save(path)
    assert path.read_text() == "mine"


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_saved_again_by_a_text_editor_opens(encoding, model):
    text = json.dumps(document("ridge"), indent=4).replace("\n", "\r\n")
    assert Model.from_json(text.encode(encoding), "model.json") == model


def doubling(steps):
    return [["var", "Va"], *(["add", step, step] for step in range(steps))]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"version": 3, "anything": "new"}, "newer mixsheet"),
        ({"format": "other"}, "not a mixsheet model"),
        ({"expression": [["__import__", "os"]]}, "not arithmetic"),
        ({"expression": [["var", "Gmb"]]}, "not arithmetic"),
        ({"expression": [["level", "Binder", "SB9"]]}, "not arithmetic"),
        ({"expression": [["neg", 0]]}, "not arithmetic"),
        ({"expression": doubling(60)}, "nodes long"),
        ({"expression": [["var", "Va"], *(["neg", step] for step in range(5000))]}, "deep"),
        ({"half_width": -1}, "half_width"),
        ({"half_width": math.nan}, "half_width"),
        ({"method": "svr"}, "arrays of an SVR"),
    ],
)
def test_a_bad_file_is_refused_with_its_fault(change, message):
    with pytest.raises(InputError, match=f"model.json.*{message}"):
        Model.from_json(json.dumps(document() | change), "model.json")


@pytest.mark.parametrize(
    "content", [b"", b"[" * 100_000, b"\x80\x04pickle", b" " * (LARGEST_FILE + 1)], ids=len
)
def test_other_files_are_refused(content):
    with pytest.raises(InputError, match=r"model\.json"):
        Model.from_json(content, "model.json")


def test_the_deepest_formula_allowed_can_be_used():
    nodes = [["var", "Va"], *(["add", step, 0] for step in range(149))]
    model = Model.from_json(json.dumps(document() | {"expression": nodes}), "model.json")
    assert model.predict(ROW) == pytest.approx([150 * 4.2])
    assert to_excel(model.predictor.status(), dict.fromkeys(ROW, "A1")).count("A1") > 150


def places(value):
    for key in value if isinstance(value, dict) else range(len(value)):
        yield value, key
        if isinstance(value[key], dict | list):
            yield from places(value[key])


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("kind", ["mep", "svr", "../version2/svr"])
def test_any_damage_gives_a_clear_error_or_a_model_that_works(kind):
    rng, whole, refused = random.Random(0), document(kind), 0
    junk = [None, True, -1, 0, 3, 1e308, 1e-320, 1e140, 10**400, "", " ", "Va", "add", "\ud800", [], [[]], {}]
    for _ in range(1500):
        damaged = copy.deepcopy(whole)
        holder, key = rng.choice(list(places(damaged)))
        if rng.random() < 0.2:
            del holder[key]
        else:
            holder[key] = rng.choice(junk)
        text = json.dumps(damaged)
        try:
            model = Model.from_json(
                text[: rng.randrange(len(text))] if rng.random() < 0.05 else text, "model.json"
            )
        except InputError:
            refused += 1
            continue
        row = {item.name: item.levels[0] if item.levels else item.high for item in model.inputs}
        assert np.isfinite(model.predict(row)[0]) == model.status(row)[0].startswith("in range")
        cells = dict.fromkeys([*row, *vectors(model.predictor.value)], "A1")
        assert to_excel(model.predictor.prediction(), cells)
    assert 500 < refused < 1500


def test_predicting_imports_nothing_heavy():
    script = (
        f"import sys; from mixsheet.models.model import load_model; load_model(sys.argv[1]).predict({ROW});"
        "print(sorted({'sklearn', 'numba', 'pandas', 'scipy', 'sympy'} & sys.modules.keys()))"
    )
    run = subprocess.run([sys.executable, "-c", script, FILES / "svr.json"], capture_output=True, text=True)
    assert run.stdout == "[]\n", run.stderr


def test_version_2_opens_with_its_scale_its_guards_and_its_blanks(tmp_path):
    model = load_model(FILES.with_name("version2") / "svr.json")
    row = {"Gmb": 2.4, "Gmm": 2.5, "Va": 4.0, "Age": [7, None]}
    distances = [math.hypot(0.02 / 0.1, 0, 0.8 / 2, math.log((age + 1) / 29), 1) for age in (7, 28)]
    expected = np.exp([2 + 0.5 * math.exp(-distance) for distance in distances])
    assert model.predict(row) == pytest.approx(expected, rel=1e-12)
    assert model.interval(row)[1] == pytest.approx(expected * math.exp(0.2))
    assert model.status(row | {"Va": 5.0})[0] == "invalid: Va is 5, but the other inputs give 4"
    model.save(tmp_path / "again.json")
    assert load_model(tmp_path / "again.json") == model


def test_version_2_opens_with_its_job_mixes_its_gaps_and_its_bounds():
    path = FILES.with_name("version2") / "mep.json"
    model = load_model(path)
    rows = {
        "Mix": ["AC 14", "AC 14", "AC 28", "AC 14", "AC 14"],
        "Gsb": [2.6, 2.6, 2.6, 2.65, 2.7],
        "RAP": [0.2, None, 0.2, 0.2, 0.5],
    }
    assert model.predict(rows) == pytest.approx([1240, 1100, np.nan, np.nan, np.nan], nan_ok=True)
    assert model.to_json() == path.read_text("utf-8")
