import numpy as np
import pandas as pd
import pytest

from mixsheet.errors import InputError
from mixsheet.logs.log import recognise
from mixsheet.logs.roles import is_synthetic
from mixsheet.tables.read import read_table, table_from_rows
from mixsheet.training.inputs import select
from support.logs import production


def selection(source, target="Stability (kN)", **options):
    table = read_table(source)
    return select(recognise(table, needed=()), table.column(target), **options)


def same_partition(left, right):
    return len(set(zip(left, right, strict=True))) == len(set(left)) == len(set(right))


@pytest.fixture
def lab168(shared):
    return pd.read_csv(shared / "data/marshall/lab168.csv")


def test_the_log_as_saved_keeps_binder_and_gradation_and_finds_its_replicates(shared, lab168):
    found = selection(shared / "data/marshall/lab168_as_saved.xlsx", "Adj. Stability kN")
    assert [column.letter for column in found.columns.values()] == list("ABCDEFGHIJ")
    assert list(found.left_out.values()) == ["another test result"] * 3
    assert same_partition(found.samples.groups, lab168["mix"])
    density = found.samples.inputs[5]
    assert (density.quantity, density.unit) == ("Gmb", "kg/m³")
    assert (found.samples.target.quantity, found.samples.target.unit) == ("stability", "kN")


def test_replicates_are_found_in_any_order_and_beside_an_unknown_measurement(lab168):
    log = lab168.assign(Torque=np.random.default_rng(0).random(168)).sample(frac=1, random_state=0)
    assert same_partition(selection(log.drop(columns="mix")).samples.groups, log["mix"])


def test_a_mix_column_joins_specimens_whose_recipe_was_measured_apart(shared):
    path = shared / "data/marshall/rap101.csv"
    assert same_partition(selection(path).samples.groups, pd.read_csv(path)["mix"])


def test_replicates_stay_known_within_wider_groups(lab168):
    table = read_table(lab168)
    found = select(recognise(table), table.column("Stability (kN)"), group=table.column("R38")).samples
    assert same_partition(found.groups, lab168["R38"])
    assert same_partition(found.replicates, lab168["mix"])


def test_one_recipe_made_daily_is_grouped_by_day():
    rng, days = np.random.default_rng(0), pd.date_range("2024-03-01", periods=30).repeat(3)
    log = {
        "Date": days,
        "Mix": "AC 14",
        "Pb": 5.0,
        "Va": rng.normal(4, 0.5, 90),
        "Stability (kN)": rng.normal(12, 1, 90),
    }
    assert same_partition(selection(pd.DataFrame(log)).samples.groups, days)


@pytest.mark.parametrize(
    "heading",
    [
        *(
            "Specimen No.",
            "Sample ID",
            "Serial",
            "Replicate",
            "Remarks",
            "Test date",
            "Predicted stability",
        ),
        *("MQ (kN/mm)", "Stability (kgf)", "Soaked stability", "Mean stability", "Dial reading", "Max load"),
        *("ITS (kPa)", "Stiffness", "Resilient modulus", "Flow at 40 C", "流值"),
    ],
)
def test_labels_and_other_results_are_no_inputs(lab168, heading):
    log = lab168.drop(columns="Flow (mm)").assign(**{heading: lab168["Flow (mm)"]})
    assert heading in selection(log).left_out


@pytest.mark.parametrize(
    "heading",
    [
        *("N", "S", "E", "gamma", "沥青含量", "Fineness modulus", "Binder stiffness", "Penetration index"),
        *("Softening point", "Test temperature", "Flakiness index", "RAP (%)"),
    ],
)
def test_ordinary_headings_are_inputs(lab168, heading):
    assert heading in selection(lab168.assign(**{heading: lab168["mix"] % 5 + 2})).columns


@pytest.mark.parametrize(
    "heading", ["Tonnage (t)", "Core density (g/cm³)", "Compaction (%)", "Gmm, as found"]
)
def test_a_production_logs_road_results_and_twins_are_no_inputs(lab168, heading):
    assert heading in selection(lab168.assign(**{heading: np.linspace(2.2, 2.5, 168)})).left_out


def test_a_table_of_something_else_has_no_marshall_quantities():
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.uniform(2, 9, (30, 5)), columns=["load", "flow", "d", "Wear SD", "Wear (mm)"])
    found = selection(table, "Wear (mm)")
    assert [(item.name, item.quantity) for item in found.samples.variables] == [
        ("load", None),
        ("flow", None),
        ("d", None),
    ]


def test_gaps_and_slips_are_named_by_cell(lab168):
    log = lab168.astype({"Pb": object})
    log.loc[3:5, "Va"], log.loc[9, "Gmb"], log.loc[20, "Pb"] = np.nan, 23.6, "lost"
    log.loc[40:, "R34"], log.loc[30, "Stability (kN)"] = np.nan, 0
    found = selection(log)
    assert len(found.samples) == 162
    assert [note.split(": ")[1] for note in found.notes] == [
        'O32 ("0").',
        'C22 ("lost").',
        'D11 ("23.6").',
        "G5:G7.",
    ]
    assert found.left_out["R34"] == "empty in 128 of 167 rows"


def test_a_table_with_no_complete_row_keeps_nearly_all_of_them(shared):
    found = selection(shared / "data/marshall/plastic_stability.csv")
    named = sum(int(note.split()[0]) for note in found.notes if "left out" in note)
    assert 400 <= len(found.samples) == 406 - named
    assert np.isfinite(found.samples.matrix).all()
    assert found.materials.heading == "article"


def test_paperwork_neither_predicts_nor_binds_the_model_to_one_job():
    paperwork = {"Project": "Bypass", "Client": "City", "Approved by": "Al", "Report No.": np.arange(90) // 9}
    found = selection(production().assign(**paperwork, **{"Modified by": "SBS", "Plant": "North"}))
    assert list(found.columns) == ["Pb", "Gmb", "Gmm"]
    assert [item.name for item in found.fixed] == ["Gsb", "Modified by", "Plant"]


def test_a_row_that_was_left_out_does_not_widen_what_never_varied():
    log = production().assign(Grade="60/70")
    log.loc[4, "Gsb"] = 26.5
    log.loc[6:8, ["Grade", "Gmb"]] = "PMB 40", np.nan
    gravity, grade = selection(log).fixed
    assert (gravity.low, gravity.high) == pytest.approx((2.65 * 0.995, 2.65 * 1.005))
    assert grade.levels == ("60/70",)


def test_levels_ignore_case_and_spaces():
    table = pd.DataFrame({"Binder type": ["SB 4", "sb4", "Base", " base ", "SBS"] * 4, "y": np.arange(20.0)})
    samples = selection(table, "y").samples
    assert samples.inputs[0].levels == ("Base", "SB 4", "SBS")
    assert samples.matrix[:5].tolist() == [[0, 1, 0], [0, 1, 0], [1, 0, 0], [1, 0, 0], [0, 0, 1]]


def test_a_stray_full_stop_or_accent_makes_no_new_level():
    fillers = ["Lime.", "Lime", "Lime", "Cément", "Cement", "Cement", "1.5", "15"] * 3
    samples = selection(pd.DataFrame({"Filler": fillers, "y": np.arange(24.0)}), "y").samples
    assert samples.inputs[0].levels == ("1.5", "15", "Cement", "Lime")


def test_two_inputs_with_one_heading_are_refused():
    table = pd.DataFrame(np.random.default_rng(0).random((20, 3)), columns=["dose", "dose", "y"])
    with pytest.raises(InputError, match="same heading"):
        selection(table, "y")


@pytest.mark.parametrize(
    ("title", "heading", "cell", "expected"),
    [
        ("SYNTHETIC: invented for the demonstration", "Site", "north", True),
        ("Results", "Source", "synthetic", True),
        ("Results", "Site", "Synthetic data", True),
        ("Synthetic fibre trial", "Additive", "synthetic", False),
        ("Results", "Synthetic wax", "yes", False),
    ],
)
def test_synthetic_data_is_told_from_synthetic_materials(title, heading, cell, expected):
    rows = [
        [title],
        [],
        ["Pb", "Va", "Stability (kN)", heading],
        *([4 + n / 9, 4.0, 12.0, cell] for n in range(9)),
    ]
    assert is_synthetic(table_from_rows(rows, "log")) is expected
