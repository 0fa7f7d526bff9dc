"""Specification checks."""

import datetime as dt

import pandas as pd
import pytest

import mixsheet
from mixsheet import InputError
from support.logs import read_scored, specimens, write_rows
from support.workbooks import assert_caches_match

# Va 4.0, VMA 14.2, VFA 71.9: inside every MS-2 limit for heavy traffic.
GOOD = {"Pb": 4.5, "Gmb": 2.4, "Gmm": 2.5, "Gsb": 2.672, "Stability (kN)": 10.0, "Flow (mm)": 3.0}
MS2_PASS = "pass; not checked: VMA, blows"


def results(log, spec="ms2-heavy", **options):
    return mixsheet.score(log, spec=spec, **options)["Spec result"].tolist()


def own_limits(tmp_path, *rows):
    path = tmp_path / "limits.csv"
    path.write_text("\n".join(["Quantity,Min,Max,Unit,Applies to,Decimals", *rows]))
    return path


def test_verdicts_give_their_reasons():
    log = specimens(
        {}, {"Stability (kN)": 7.5, "Flow (mm)": 4.0}, {"Flow (mm)": None}, {"Stability (kN)": 950}, **GOOD
    )
    assert results(log, constants={"set_size": 1}) == [
        MS2_PASS,
        "fail: stability 7.5 < 8.006 kN, flow 4 > 3.5 mm",
        "not checked: no flow",
        "not checked: see Data check",
    ]


def test_a_prediction_never_stands_in_for_a_measurement():
    log = specimens(GOOD).drop(columns=["Stability (kN)", "Flow (mm)"])
    assert results(log, course="wearing") == ["not checked: no stability, no flow"]


def test_a_limit_is_met_exactly_and_rounds_as_it_says(tmp_path):
    log = specimens({"Gmb": 2.375}, {"Gmb": 2.374}, {"Gmb": 2.37375}, Gmm=2.5)
    assert results(log, own_limits(tmp_path, "Air voids,3,5,%,specimen,")) == [
        "pass",
        "fail: Va 5.04 > 5",
        "fail: Va 5.05 > 5",
    ]
    assert results(log, own_limits(tmp_path, "Air voids,3,5,%,specimen,1")) == [
        "pass",
        "pass",
        "fail: Va 5.1 > 5",
    ]


def test_ms2_takes_its_printed_pounds_and_hundredths_of_an_inch():
    log = specimens({"Stability (lbf)": 1200, "Flow (0.01 in)": 16}, **dict(list(GOOD.items())[:4]))
    assert results(log, "ms2-medium") == [MS2_PASS]


def test_an_assumed_value_is_named_in_the_verdict():
    log = specimens(GOOD).drop(columns="Gsb")
    assert results(log, constants={"Gsb": 2.672}) == [f"{MS2_PASS}; assumed Gsb"]
    assert results(log) == ["not checked: no VFA (it needs Gsb)"]


def test_the_vma_table_is_used_once_the_design_voids_are_known():
    log = specimens(GOOD | {"Gsb": 2.6})
    assert "not checked: VMA" in results(log, "morth-dbm2")[0]
    assert "VMA 11.85 < 12" in results(log, "morth-dbm2", constants={"design_voids": 4})[0]


def test_set_means_ignore_mean_rows_and_doubt_spreads_through_a_set(libreoffice, tmp_path):
    rows = [["Specimen", *GOOD]]
    for loads in ((7.0, 9.0, 9.5), (7.0, 7.5, 9.0), (7.0, 7.1, 700.0)):
        rows += [[n, *(GOOD | {"Stability (kN)": load}).values()] for n, load in enumerate(loads, 1)]
        rows.append(["Average", None, 2.4, None, None, sum(loads) / 3, 3.0])
    mixsheet.score(write_rows(tmp_path / "log.xlsx", rows), tmp_path / "out.xlsx", spec="ms2-heavy")
    assert_caches_match(libreoffice, tmp_path / "out.xlsx", tmp_path)
    verdicts = read_scored(tmp_path / "out.xlsx")["Spec result"].fillna("").tolist()
    assert verdicts[:8] == [*[MS2_PASS] * 3, "", *["fail: mean stability 7.83 < 8.006 kN"] * 3, ""]
    assert all(verdict.startswith("not checked: see Data check") for verdict in verdicts[8:11])


def test_a_long_run_of_one_recipe_is_not_averaged():
    log = specimens(*[{}] * 9, {"Stability (kN)": 7.0}, **GOOD)
    assert results(log)[-1].startswith("fail: stability")


def test_job_mixes_go_by_name_and_date(libreoffice, tmp_path):
    mixes = tmp_path / "mixes.csv"
    mixes.write_text(
        "Mix,Effective date,Gsb,Max density,Course,Spec,Va max,Stability min (kN)\n"
        "AC 14,2026-01-01,2.672,2.5,wearing,ms2-heavy,,\n"
        "AC 14,2026-06-01,2.672,2.52,wearing,ms2-heavy,4.5,\n"
        "AC 20,2026-01-01,2.66,2.5,base,,,11\n"
    )
    days = [
        dt.date(2026, 5, 31),
        dt.date(2026, 6, 1),
        dt.date(2026, 6, 1),
        dt.date(2025, 6, 1),
        dt.date(2026, 6, 1),
    ]
    names = ["ac14", "AC 14", "AC 20", "AC 14", "SMA"]
    rows = [
        ["Date", "Mix", "Pb", "Gmb", "Stability (kN)", "Flow (mm)"],
        *([d, m, 4.5, 2.4, 10, 3] for d, m in zip(days, names, strict=True)),
    ]
    frame = mixsheet.score(write_rows(tmp_path / "log.xlsx", rows), tmp_path / "out.xlsx", mixes=mixes)
    assert_caches_match(libreoffice, tmp_path / "out.xlsx", tmp_path)
    assert frame["Spec result"].tolist() == [
        f"{MS2_PASS}; assumed Gmm, Gsb",
        "fail: Va 4.76 > 4.5; assumed Gmm, Gsb",
        "fail: stability 10 < 11 kN; assumed Gmm, Gsb",
        *["not checked: no job mix gives limits for this row"] * 2,
    ]
    wearing, _, base, *unmatched = frame["Predicted stability (kN)"]
    assert 10 < wearing < 17 < 22 < base < 30
    assert pd.isna(unmatched).all()


def test_dates_that_could_be_either_way_round_are_never_guessed(tmp_path):
    (tmp_path / "mixes.csv").write_text("Mix,Effective date,Gsb\nA,2026-01-01,2.66\nA,2026-03-01,2.7\n")
    log = specimens({"Mix": "A", "Date": "02/04/2026"}).drop(columns="Gsb")
    with pytest.raises(InputError, match="--dates"):
        mixsheet.score(log, mixes=tmp_path / "mixes.csv", model="none")
    for order, gsb in (("dmy", 2.7), ("mdy", 2.66)):
        scored = mixsheet.score(
            log, mixes=tmp_path / "mixes.csv", model="none", choices=mixsheet.Choices(dates=order)
        )
        assert scored["Job mix Gsb"][0] == gsb


@pytest.mark.parametrize(
    ("applies_to", "expected"),
    [("each specimen of a set", "pfp"), ("set of 3 specimens", "ppp"), ("each", "pfp")],
)
def test_what_a_limit_applies_to_in_the_contracts_words(tmp_path, applies_to, expected):
    log = specimens(*({"Stability (kN)": load} for load in (8.2, 7.5, 8.6)), Set="S1")
    spec = own_limits(tmp_path, f'stability,8,,kN,{applies_to},"1,0"')
    assert "".join(text[0] for text in results(log, spec, model="none")) == expected


@pytest.mark.parametrize(
    "row", ["stability,8,,kN,daily average,", "stability,,9 ≤,kN,,", "Va (cores),3,8,%,,", "Va,3,5,%,,0.1"]
)
def test_a_limit_that_could_mean_something_else_is_refused(tmp_path, row):
    with pytest.raises(InputError, match=r"cell [A-F]2"):
        results(specimens(GOOD), own_limits(tmp_path, row))


def by_job_mix(tmp_path, table, *rows):
    (tmp_path / "mixes.csv").write_text(table)
    log = specimens(*rows, **{"Mix": "A", "Stability (kN)": 9.0, "Date": dt.date(2026, 3, 1)})
    log["Set"] = range(len(log))
    return [text.split(":")[0] for text in results(log, None, mixes=tmp_path / "mixes.csv", model="none")]


def test_each_contractor_has_its_own_job_mix_of_one_name(tmp_path):
    table = "Mix,Contractor,Effective date,Stability min (kN)\nA,North,2026-01-01,10\nA,South,2026-02-01,8"
    rows = ({"Contractor": name} for name in ("North", "south", "East", ""))
    assert by_job_mix(tmp_path, table, *rows) == ["fail", "pass", "not checked", "not checked"]


def test_a_job_mix_ends_on_its_last_day(tmp_path):
    rows = ({"Date": dt.date(2026, 3, day)} for day in (1, 2, 3))
    table = "Mix,Valid until,Stability min (kN)\nA,2026-03-02,8"
    assert by_job_mix(tmp_path, table, *rows) == ["pass", "pass", "not checked"]


def test_a_converted_limit_is_told_with_few_digits(tmp_path):
    spec = own_limits(tmp_path, "stability,816.333814299,,kgf,,")
    assert results(specimens({"Stability (kgf)": 770}), spec) == ["fail: stability 770 < 816.3 kgf"]
