"""The quality-control workbook, on synthetic contracts."""

import datetime as dt
import random
import re

import pytest
from scipy import stats

from mixsheet.errors import InputError
from mixsheet.expressions.tree import choose, is_level, var
from mixsheet.marshall.gradation import bands
from mixsheet.marshall.quality import percent_within_limits
from mixsheet.marshall.specifications import presets
from mixsheet.models.predictor import Input, Predictor
from mixsheet.sheets.layout import Formula
from mixsheet.templates.qc import MOST_ROWS, qc_book
from mixsheet.templates.qc.entries import Entries
from mixsheet.templates.qc.example import START, TARGETS, WEARING, fortnight, synthetic
from mixsheet.templates.qc.records import Judged
from mixsheet.xlsx.calculate import EXCEL_ERRORS
from mixsheet.xlsx.formula_text import CellFormula
from support.qc import Filled, cells_of, write_qc
from support.workbooks import assert_caches_match, cached_values

LATER = START + dt.timedelta(5)


def sound(lots=2):
    """Lots of four samples and four cores that pass."""
    typed = synthetic(12 * lots)
    for number, row in enumerate(typed.rows["specimen"]):
        row["known_Gmb"] = 2.385 + number % 3 / 1000
    return typed


def put(typed, unit, key, values):
    for row, value in zip(typed.rows[unit], values, strict=False):
        row[key] = value
    return typed


def limit(typed, result, **figures):
    typed.rows["limit"] = [row for row in typed.rows["limit"] if row["result"] != result or "mix" in figures]
    typed.rows["limit"].append({"result": result, **figures})
    return typed


def with_voids(typed, voids):
    put(typed, "sample", "rice", [2.5] * len(voids))
    put(typed, "specimen", "known_Gmb", [2.5 * (1 - va / 100) for va in voids for _ in range(3)])
    return limit(limit(typed, "VFA", low="none", high="none"), "VMA", low="none")


def repeat(typed, status="retest", label="1R", stability=None, **results):
    names = {"lot": "L1", "label": label}
    typed.rows["sample"].append(
        names | {"date": LATER, "status": status, "of": "1", "reason": "Dispute"} | results
    )
    if stability:
        typed.rows["specimen"] += [names | {"known_Gmb": 2.385, "corrected": stability, "flow": 3}] * 3
    return typed


@pytest.fixture(scope="module")
def workbook():
    return Filled()


@pytest.fixture
def verdict(workbook):
    """The verdict on L1. L2 must pass whatever happens to L1."""

    def judge(typed, **terms):
        first, second = workbook.fill(typed, **terms)["lot_verdict"]
        assert second == "pass"
        return first

    return judge


def test_sound_lots_pass_and_the_designs_limits_are_a_footnote(workbook):
    workbook.fill(sound())
    assert workbook["sample_verdict"] + workbook["lot_verdict"] == ["pass"] * 10
    assert any(
        "Checked in the mix design, not here: blows" in str(row) for row in workbook.lines("Lot sheet")
    )


def test_readings_give_the_worked_example(workbook):
    # Binder 6.0 %, Gmb 2.364, Gmm 2.481, Gsb 2.683; and ASTM D6927's ratio of 1.09 for 60.3 mm.
    typed = sound()
    typed.rows["mix"][0]["Gsb"] = 2.683
    typed.rows["sample"][0] |= {"binder": 6.0, "rice": 2.479, "second_rice": 2.483}
    masses = {"mass_air": 1182.0, "mass_water": 685.0, "mass_ssd": 1185.0}
    typed.rows["specimen"][0] |= masses | {"known_Gmb": None, "corrected": None, "height": 60.3, "dial": 400}
    typed.rows["specimen"][1] |= masses | {"known_Gmb": None, "corrected": None, "load": 10}
    typed.rows["core"][0] |= {"mass_air": 920, "mass_water": 525, "mass_ssd": 925, "density": None}
    workbook.fill(put(typed, "sample", "rice", [2.479, *[2.481] * 3]), ring_factor=0.025)
    found = [workbook[f"specimen_{key}"][0] for key in ("Gmb", "Va", "VMA", "VFA")]
    assert found == pytest.approx([2.364, 4.72, 17.18, 72.55], abs=0.006)
    assert workbook["specimen_stability"][:2] == pytest.approx([10.9, 10.4])  # 500 cm³ has the ratio 1.04.
    assert workbook["core_compaction"][0] == pytest.approx(92.70, abs=0.005)


def test_readings_come_before_the_figures_worked_from_them(verdict):
    """Each typed figure is near enough to be another lab's rounding or table, and would pass."""
    typed = sound()
    for row in typed.rows["specimen"][:3]:
        row |= {"height": 63.5, "load": 7.8, "corrected": 8.05}
    assert verdict(typed) == "fail: sample 1: stability"
    typed.rows["specimen"][0]["dial"] = 280
    assert "the load does not agree with the dial" in verdict(typed, ring_factor=0.025)
    typed = put(sound(), "sample", "rice", [2.5])
    for row in typed.rows["specimen"][:3]:  # 1185.5 / 500 = 2.371, which has 5.16 % air voids.
        row |= {"mass_air": 1185.5, "mass_water": 688, "mass_ssd": 1188, "known_Gmb": 2.377}
    assert verdict(typed) == "fail: sample 1: air voids"


def failing():
    return put(sound(), "specimen", "corrected", [7.5, 7.6, 7.3])


def test_a_retest_under_the_same_label_is_never_averaged(verdict):
    typed = failing()
    typed.rows["specimen"] += [row | {"corrected": 9.5} for row in typed.rows["specimen"][:3]]
    assert verdict(typed).startswith("not checked: sample 1: 6 specimens, and a set may have 3")
    for row in typed.rows["specimen"][-3:]:
        row["date"] = LATER
    assert "not the same date as its sample" in verdict(typed, most_specimens=6)
    assert "two rows for this sample" in verdict(repeat(failing(), None, "1", binder=5, of=None))


def test_the_contract_says_which_test_governs(verdict, workbook):
    typed = repeat(failing(), stability=12)
    assert verdict(typed, governing="original") == "fail: sample 1: stability"
    assert "which test counts after a retest" in verdict(typed, governing=None)
    assert verdict(typed) == "pass"
    others = [row["corrected"] for row in typed.rows["specimen"][3:12]]
    assert workbook["lot_stability"][0] == pytest.approx((36 + sum(others)) / 12)
    assert verdict(repeat(typed, "referee", "1X", stability=7)) == "fail: sample 1X: stability"
    assert verdict(repeat(failing(), "referee", stability=12), governing="original") == "pass"


def test_a_retest_replaces_only_what_it_repeats_and_only_once(verdict):
    assert verdict(repeat(failing(), binder=5.0)) == "fail: sample 1: stability"
    assert "repeated twice" in verdict(repeat(repeat(failing(), stability=7), label="1S", stability=12))
    assert "give the reason" in verdict(repeat(failing(), stability=12, reason=None))
    assert "before the original" in verdict(
        put(repeat(failing(), stability=12, date=START), "sample", "date", [LATER])
    )
    assert "number of the original" in verdict(repeat(failing(), stability=12, of="9"))
    assert (
        verdict(repeat(failing(), "agency", stability=12, binder=5, rice=2.487))
        == "fail: sample 1: stability"
    )


def test_a_void_test_needs_a_reason_and_leaves_the_lot_short(verdict):
    typed = failing()
    typed.rows["lot"][0]["tonnes"] = 1800
    typed.rows["sample"][0]["status"] = "void"
    assert "give the reason" in verdict(typed)
    typed.rows["sample"][0]["reason"] = "Oven failed"
    assert verdict(typed).startswith("pending: 3 of 4 Marshall sets")
    typed = failing()
    typed.rows["specimen"][0]["void"] = "Dropped"
    assert verdict(typed) == "pending: sample 1: 2 of 3 specimens"


def test_a_lot_is_pending_until_its_required_tests_are_there(workbook):
    typed = synthetic(3)
    typed.rows["lot"][0]["tonnes"] = 3200
    assert workbook.fill(typed)["lot_verdict"] == [
        "pending: 1 of 7 Marshall sets; 1 of 7 binder tests; 1 of 7 gradings; 1 of 7 cores"
    ]
    typed = sound(1)
    typed.rows["sample"].append({"lot": "L1", "label": "5", "date": START, "tonnes": 900})
    assert workbook.fill(typed, every_set=5000)["lot_verdict"][0].endswith("sample 5: no results")
    assert workbook.fill(put(sound(1), "sample", "tonnes", [None] * 4))["lot_verdict"] == [
        "pending: no tonnage"
    ]
    assert workbook.fill(sound(1), per_lot_core=5)["lot_verdict"] == ["pending: 4 of 5 cores"]


def with_cores(*percents):
    typed = put(sound(), "sample", "rice", [2.487] * 4)
    return put(typed, "core", "density", [2.487 * percent / 100 for percent in percents])


@pytest.mark.parametrize("also", [{}, {"binder": 5.0}], ids=["alone", "with binder"])
@pytest.mark.parametrize(
    ("status", "governing", "gmm"),
    [("referee", "original", 2.507), ("retest", "retest", 2.507), ("retest", "original", 2.487)],
)
def test_a_repeated_gmm_needs_no_specimens_to_govern(workbook, status, governing, gmm, also):
    typed = repeat(with_cores(*[92.1] * 4), status, rice=2.507, **also)
    workbook.fill(typed, governing=governing)
    assert workbook["lot_compaction"][0] == pytest.approx(92.1 * 2.487 / ((3 * 2.487 + gmm) / 4))
    assert workbook["specimen_Va"][0] == pytest.approx(100 * (1 - 2.385 / gmm))
    assert workbook["lot_verdict"][0] == ("pass" if gmm == 2.487 else "fail: mean compaction")
    assert workbook.line("Lot sheet", "Gmm used")[0] == gmm
    if not also:
        words = (workbook["sample_verdict"][-1], workbook.line("Lot sheet", "Used for the lot")[-1])
        assert words == (("not counted", "no") if gmm == 2.487 else ("its Gmm counts for sample 1", "Gmm"))


def test_the_gmm_that_governs_serves_whichever_set_counts(verdict, workbook):
    typed = repeat(with_cores(), stability=12, rice=2.49)
    assert verdict(repeat(typed, "referee", "1X", rice=2.53)).startswith("fail: sample 1R: air voids")
    assert workbook["specimen_Va"][0] == pytest.approx(100 * (1 - 2.385 / 2.487))  # As it was.
    typed = repeat(repeat(with_cores(), rice=2.53), "referee", "1X", stability=12)
    assert verdict(typed).startswith("fail: sample 1X: air voids")
    assert verdict(typed, governing="original") == "pass"


def test_two_gmm_must_agree_on_the_row_whose_gmm_governs(verdict):
    apart = {"rice": 2.45, "second_rice": 2.524}
    assert "sample 1R: the two Gmm are too far" in verdict(repeat(sound(), "referee", **apart))
    (typed := sound()).rows["sample"][0] |= apart
    assert "sample 1: the two Gmm are too far" in verdict(repeat(typed, stability=12))
    assert verdict(repeat(typed, "referee", "1X", rice=2.487)) == "pass"


def test_a_gmm_of_no_test_says_what_to_do(verdict):
    assert "sample 1R: only a Gmm; add its other" in verdict(repeat(sound(), None, of=None, rice=2.487))


def test_a_test_long_after_its_lot_needs_a_reason(verdict):
    for unit in ("sample", "core"):
        assert verdict(put(sound(), unit, "date", [START + dt.timedelta(90)])) == "pass"
        typed = put(sound(), unit, "date", [START + dt.timedelta(91)])
        assert verdict(typed).startswith(f"not checked: {unit} 1: dated more than 90 days after its lot")
        assert verdict(put(typed, unit, "reason", ["Road closed for the winter"])) == "pass"


def test_a_core_has_a_floor_beside_the_limit_on_the_mean(verdict):
    assert verdict(with_cores(88, 95, 95, 95)) == "fail: core 1: compaction"
    assert verdict(with_cores(90, 95, 95, 95)) == "pass"
    assert verdict(with_cores(91, 92, 92, 92)) == "fail: mean compaction"
    typed = limit(with_cores(88, 95, 95, 95), "compaction", low=92)
    assert verdict(typed).startswith("pending: core 1: low compaction; on Limits, type the minimum")
    assert verdict(limit(typed, "compaction", low=92, floor="none")) == "pass"
    assert verdict(limit(with_cores(91, 92, 92, 92), "compaction", low=92)) == "fail: mean compaction"


def test_one_slip_does_not_pass_a_lots_mean(verdict):
    assert "core 4: compaction is far from the others" in verdict(with_cores(91, 91, 91, 99))
    typed = put(sound(), "core", "thickness", [44, 45, 43, 145])
    assert "core 4: thickness is far from the others" in verdict(typed)
    assert verdict(put(typed, "core", "reason", [None, None, None, "Over a trench"])) == "pass"
    assert verdict(put(sound(), "core", "thickness", [50, 50, 50, 145])) == "pass"
    typed = put(sound(), "sample", "binder", [4.5, 4.5, 4.5, 6.5])
    assert "sample 4: binder is far from the others" in verdict(typed, level_Pb="lot")


def test_a_mean_fails_only_once_its_tests_are_all_there(verdict):
    typed = with_cores(91)
    del typed.rows["core"][1:4]
    assert verdict(typed) == "pending: 1 of 3 cores"


def test_a_grading_keeps_the_band_as_well_as_the_tolerance(workbook):
    typed = put(sound(1), "sample", "sieve_4", [94])
    assert workbook.fill(typed)["lot_verdict"] == ["pass"]
    typed.rows["mix"][0]["band"] = bands()["ufgs-2"].title  # 100 % must pass 19 mm.
    limit(typed, 0.075, high=7)
    assert workbook.fill(typed)["lot_verdict"] == ["fail: sample 1: 19 mm"]
    typed.rows["mix"][0]["band"] = bands()["morth-bc2"].title  # It has a 13.2 mm sieve.
    assert "must include those of the band" in workbook.fill(typed)["lot_verdict"][0]


@pytest.mark.parametrize(
    ("key", "value", "expected"),
    [
        ("binder", 5.3, "pass"),
        ("binder", 4.7, "pass"),
        ("binder", 5.31, "fail: sample 1: binder"),
        ("sieve_13", 7.0, "pass"),
        ("sieve_13", 7.1, "fail: sample 1: 0.075 mm"),
        ("sieve_7", 54.9, "fail: sample 1: 4.75 mm"),
    ],
)
def test_tolerances_include_their_ends(verdict, key, value, expected):
    assert verdict(put(sound(), "sample", key, [value])) == expected


def test_a_stray_holds_its_lot_only_if_the_verdict_rests_on_it(verdict):
    held = "not checked: sample 1: a result is far from the others of its set (Specimens row 5)"
    assert verdict(put(sound(), "specimen", "corrected", [74, 7.6, 7.3])) == held
    assert verdict(put(sound(), "specimen", "corrected", [20, 12, 12.3])) == "pass"
    paid = {"schedule": "own", "combined_by": "lowest", "basis_stability": "PWL"}
    for terms in (paid | {"step_basis": ["PWL"], "step_pay": [100]}, {"least_pwl_stability": 50}):
        assert verdict(put(sound(), "specimen", "corrected", [20, 12, 12.3]), **terms) == held
    assert verdict(put(sound(), "specimen", "corrected", [3, 7.6, 7.3])) == "fail: sample 1: stability"
    assert verdict(repeat(put(sound(), "specimen", "corrected", [74, 7.6, 7.3]), stability=12)) == "pass"


def changed(unit, number=0, **values):
    return lambda typed: typed.rows[unit][number].update(values)


SPOILERS = [
    (changed("core", density=2.91), "not checked: core 1: a compaction of 117 % is impossible"),
    (changed("sample", rice=2.44, second_rice=2.53), "not checked: sample 1: the two Gmm are too far apart"),
    (changed("sample", rice=2.577), "not checked: sample 1: Gmm is far from the others of its lot"),
    (
        changed("specimen", 4, corrected="7,2"),
        "not checked: sample 2: text in a number cell (Specimens row 9)",
    ),
    (changed("sample", binder=" "), "not checked: sample 1: text in a number cell"),
    (changed("specimen", corrected=1250), "not checked: sample 1: impossible stability"),
    (changed("specimen", known_Gmb=2.6), "not checked: sample 1: impossible air voids"),
    (
        changed("specimen", mass_air=1200, mass_water=690, mass_ssd=1190),
        "not checked: sample 1: the mass in air",
    ),
    (
        changed("specimen", mass_air=1182, mass_water=685, mass_ssd=1185),
        "not checked: sample 1: the typed Gmb",
    ),
    (changed("specimen", load=7, height=63.5), "not checked: sample 1: the corrected stability does not"),
    (changed("specimen", load=5), "not checked: sample 1: the corrected stability is far above the load"),
    (
        changed("specimen", 2, name="a"),
        "not checked: sample 1: this specimen is typed twice (Specimens row 7)",
    ),
    (changed("specimen", void="No"), "not checked: sample 1: write why the specimen is void"),
    (changed("specimen", void=0), "not checked: sample 1: write why the specimen is void, or clear"),
    (changed("core", status="void", reason=" - "), "not checked: core 1: give the reason"),
    (changed("sample", sieve_4=93.5, sieve_5=97.5), "not checked: sample 1: more passes a smaller sieve"),
    (changed("sample", status="agency"), "pending: type the tonnes on Lots, because a void or agency"),
    (changed("lot", tonnes=1.85), "not checked: only 1.85 t; correct the tonnes"),
    (changed("specimen", height=95), "not checked: sample 1: the limits are for 4-inch"),
    (changed("specimen", 1, name="A"), "not checked: sample 1: this specimen is typed twice"),
    (changed("specimen", label="7"), "not checked: Specimens row 5 has a sample that is not on"),
    (changed("core", density=2335), "not checked: core 1: impossible Gmb"),
    (changed("sample", sieve_4=101), "not checked: sample 1: impossible grading"),
    (changed("sample", status="ok"), "not checked: sample 1: choose a status"),
    (changed("sample", date="5/5/25"), "not checked: sample 1: the date is text"),
    (changed("lot", date=LATER), "not checked: sample 1: dated before its lot"),
    (changed("lot", date=None), "not checked: type the lot's date"),
    (changed("lot", date=START - dt.timedelta(1)), "not checked: the lot's date is before the first"),
    (changed("lot", mix="Wear*"), "not checked: choose a mix"),
    (changed("lot", tonnes="1200 t"), "not checked: the tonnage is not a number"),
    (changed("specimen", flow=None), "pending: sample 1: no flow (Specimens row 5)"),
    (changed("specimen", corrected=None, dial=400), "pending: sample 1: the load needs"),
    (changed("sample", rice=None), "pending: sample 1: no Gmm"),
    (changed("sample", binder=None), "pending: sample 1: no binder"),
    (changed("sample", sieve_7=None), "pending: sample 1: no 4.75 mm"),
    (changed("core", thickness=None), "pending: core 1: no thickness"),
]


@pytest.mark.parametrize(("spoil", "words"), SPOILERS, ids=[words[-28:] for _, words in SPOILERS])
def test_a_faulty_row_holds_its_own_lot_and_says_why(verdict, spoil, words):
    spoil(typed := sound())
    assert verdict(typed).startswith(words)


@pytest.mark.parametrize("unit", ["sample", "specimen", "core"])
@pytest.mark.parametrize("lot", [None, "L*"])
def test_a_test_of_no_known_lot_lets_none_pass(workbook, unit, lot):
    typed = failing()
    typed.rows[unit].append(typed.rows[unit][0] | {"lot": lot})
    first, second = workbook.fill(typed)["lot_verdict"]
    assert first == "fail: sample 1: stability"
    assert re.fullmatch(rf"not checked: {unit.capitalize()}s row \d+ has a lot that is not on Lots", second)


def test_two_lots_of_one_name_are_both_held(workbook):
    typed = sound(1)
    typed.rows["lot"].append(typed.rows["lot"][0] | {"lot": "l1 "})
    assert workbook.fill(typed)["lot_verdict"] == ["not checked: two lots have this name"] * 2


def test_an_entry_below_a_sheet_stops_every_verdict(workbook):
    workbook.fill(sound()).type({("Cores", 5000, cells_of(workbook.book, "core_density")[0][2]): 2.1})
    assert set(workbook["lot_verdict"]) == {
        "not checked: Cores ends at row 25, but something is typed below it"
    }


@pytest.mark.parametrize(
    ("result", "figures"),
    [
        ("VMA", {"low": 0.16}),
        ("compaction", {"low": 0.92}),
        ("compaction", {"low": 92, "floor": 0.9}),
        ("flow", {"high": 14}),
        ("stability", {"low": 900}),
        ("stability", {"low": "9 kN"}),
        ("thickness", {"low": 5}),
        (19, {"low": 1}),
        ("binder", {"tolerance": 3}),
        ("stability", {"tolerance": 1}),
        ("air voids", {"low": 5, "high": 3}),
        ("voids", {"low": 3}),
        ("flow", {"high": 3, "mix": "Wearing"}),
        ("flow", {"high": 3, "mix": "Wearing A", "from": LATER}),
    ],
)
def test_a_limit_that_cannot_be_meant_is_refused(workbook, result, figures):
    workbook.fill(limit(sound(), result, **figures))
    assert workbook["limit_state"][-1].startswith("refused: ")
    assert all(
        re.fullmatch(r"not checked: .*Limits row \d has a mistake", v) for v in workbook["lot_verdict"]
    )


@pytest.mark.parametrize(
    ("terms", "words"),
    [
        ({"mix_specification": [None]}, "choose a specification"),
        ({"force_unit": None}, '"Unit of stability" on Contract'),
        ({"mix_Gsb": [None]}, "no Gsb"),
        ({"mix_Pb": [0.05]}, "impossible binder"),
        ({"mix_tolerances": [None]}, "no tolerance for binder, 19 mm"),
        ({"mix_mix": ["Wearing A", "wearing a"], "mix_from": [START, START]}, "a date of its own"),
        ({"mix_mix": ["Wearing A", "Wearing A"], "mix_from": [START, "1 June"]}, "a date of its own"),
        ({"mix_Pb": [5, 5.2]}, "Job mixes row 6 has no name"),
        ({"limit_low": [None, 48], "limit_floor": [None, 42]}, "type a minimum compaction"),
        ({"least_pwl_Va": 0.9}, "the minimum PWL of air voids"),
        ({"level_Va": "day"}, "the level of air voids"),
        ({"least_specimens": None}, "Minimum specimens in a set"),
        ({"every_core": "500 t"}, "the tonnes for cores"),
        ({"schedule": "own"}, "Pay must say which results are paid"),
        ({"schedule": "own", "combined_by": "weights", "basis_Va": "PWL", "weight_Va": 1}, "add up to 100"),
        ({"step_basis": ["PWL"], "step_pay": [55]}, 'a schedule is typed on Pay; choose "own"'),
        ({"sieves": [0.075, 0.15]}, "from the largest to the smallest"),
        ({"pay_reject": 0.8}, "Rejected under"),
    ],
)
def test_incomplete_terms_pass_nothing(workbook, terms, words):
    workbook.fill(sound(), **terms)
    verdicts = workbook["sample_verdict"] + workbook["lot_verdict"] + workbook["core_verdict"]
    assert all(verdict.startswith("not checked: ") and words in verdict for verdict in verdicts)


def test_a_dust_ratio_is_judged(workbook):
    # Gse = 95 / (100/2.487 - 5/1.03) = 2.687; Pba = 0.463; Pbe = 4.56; 6.95 / 4.56 = 1.52.
    typed = limit(sound(1), "dust ratio", low=0.6, high=1.2)
    typed.rows["sample"][0] |= {"binder": 5, "rice": 2.487, "sieve_13": 6.95}
    assert workbook.fill(typed)["lot_verdict"] == ["fail: sample 1: dust ratio"]
    assert workbook["sample_dust_ratio"][0] == pytest.approx(1.52, abs=0.005)


def test_each_lot_is_judged_by_the_revision_of_its_date(workbook):
    typed = sound()
    typed.rows["mix"].insert(0, WEARING | {"from": START + dt.timedelta(1), "Pb": 5.5})
    typed.rows["target"].append(TARGETS)
    first, second = workbook.fill(typed)["lot_verdict"]
    assert (first, second) == ("pass", "fail: sample 1: binder")
    limit(typed, "stability", low=15, mix="Wearing A", **{"from": START + dt.timedelta(1)})
    assert workbook.fill(typed)["lot_verdict"] == ["pass", "fail: sample 1: binder, stability"]
    del typed.rows["target"][1]
    assert "no targets on Gradings" in workbook.fill(typed)["lot_verdict"][0]


def test_a_mixs_own_limit_comes_before_one_for_all_and_keeps_its_other_end(workbook):
    typed = limit(limit(sound(), "air voids", low=3.5, high=6), "air voids", high=4.5, mix="wearing a")
    assert workbook.fill(typed).line("In force", "Air voids (%)") == [3.5, 4.5, "set"]


def test_the_minimum_vma_is_the_specifications(workbook):
    for size, voids in ((12.5, 4), (19, 3.5), (9.5, 5)):
        (expected,) = (
            x.low for x in presets()["ms2-heavy"].for_mix(size, voids).limits if x.quantity == "VMA"
        )
        workbook.fill(sound(), mix_NMAS=[size], mix_design_voids=[voids])
        assert workbook.line("In force", "VMA (%)")[0] == expected
    assert workbook.fill(sound(), mix_NMAS=[None])["lot_verdict"] == ["pass; not checked: VMA"] * 2
    assert "Passed with a limit not checked: 2" in str(workbook.lines("Period report"))


@pytest.mark.parametrize(
    ("level", "stabilities", "expected"),
    [
        ("specimen", [7.9, 9, 9], "fail: sample 1: stability (Specimens row 5)"),
        ("set", [7.9, 9, 9], "pass"),
        ("set", [7, 7, 9], "fail: sample 1: stability"),
        ("lot", [7, 7, 9], "pass"),
        ("lot", [7] * 12, "fail: mean stability"),
    ],
)
def test_a_result_is_judged_at_its_level(verdict, level, stabilities, expected):
    assert verdict(put(sound(), "specimen", "corrected", stabilities), level_stability=level) == expected


def test_other_units_are_judged_alike(workbook):
    typed = put(sound(), "specimen", "corrected", [816] * 3 + [817] * 21)  # 8,006 N is 816.4 kgf.
    workbook.fill(put(typed, "specimen", "flow", [14] * 24), force_unit="kgf", flow_unit="0.25 mm")
    assert workbook["lot_verdict"] == ["fail: sample 1: stability", "pass"]


def test_no_order_of_rows_changes_a_lot(workbook):
    draw, typed = (
        random.Random(0),
        repeat(put(sound(3), "sample", "binder", [5.4, *[5] * 5, 4.6]), binder=5.1),
    )
    keys = ("verdict", "Va", "pwl_Pb", "compaction", "pay")

    def lots():
        workbook.fill(typed, schedule="Florida 334")
        rows = zip(workbook["lot_lot"], *(workbook[f"lot_{key}"] for key in keys), strict=False)
        return [cell for row in sorted(row for row in rows if row[0]) for cell in row]

    tidy = lots()
    assert tidy[1::6] == ["pass", "fail: sample 3: binder", "pass"]
    typed.rows["specimen"][1] |= {"lot": " l1", "label": 1}
    for _ in range(4):
        for unit in ("lot", "sample", "specimen", "core"):
            typed.rows[unit].append({})
            draw.shuffle(typed.rows[unit])
        assert lots() == pytest.approx(tidy)


def test_rows_far_from_their_fellows_are_found():
    typed, draw = synthetic(420), random.Random(0)
    tidy = Judged(typed)
    for unit in ("specimen", "core", "sample"):
        rows = typed.rows[unit]
        for _ in range(4):
            rows.insert(draw.randrange(len(rows)), rows.pop(draw.randrange(len(rows))))
        rows.append(rows.pop(0))
        rows.insert(0, rows.pop(-2))
    moved = Judged(typed)
    assert moved["lot_verdict"] == tidy["lot_verdict"]
    for key in ("lot_stability", "lot_Pb", "lot_compaction"):
        assert moved[key] == pytest.approx(tidy[key])


def test_percent_within_limits_matches_the_faa_example(workbook):
    typed = limit(with_voids(sound(1), (5.00, 3.74, 2.30, 3.25)), "air voids", low=2, high=5)
    assert workbook.fill(typed, least_pwl_Va=90)["lot_verdict"] == ["fail: PWL of air voids"]
    assert workbook["lot_pwl_Va"] == pytest.approx([88.98], abs=0.005)
    assert workbook.fill(typed, least_pwl_Va=88)["lot_verdict"] == ["pass"]
    assert workbook.fill(with_voids(typed, [5] * 4))["lot_pwl_Va"] == [100]


def test_an_outlier_is_flagged_by_grubbs_test_and_still_counts(workbook):
    # ASTM E178 gives 1.463 for four results. These have T = 1.44 and 1.48.
    for last, flags in ((14.5, ""), (17, "stability")):
        typed = put(
            sound(1), "specimen", "corrected", [load for load in (11.5, 12, 12.5, last) for _ in "ABC"]
        )
        assert ("stability" in "".join(workbook.fill(typed)["lot_outliers"])) == bool(flags)
        assert workbook["lot_stability"] == pytest.approx([(36 + last) / 4])


def test_pay_by_weighted_pwl(workbook):
    typed = limit(with_voids(sound(1), (5.00, 3.74, 2.30, 3.25)), "air voids", low=2, high=5)
    put(put(typed, "sample", "binder", [4.75, 5.2, 5.28, 4.9]), "core", "density", [2.29, 2.31, 2.34, 2.36])
    binder = percent_within_limits([4.75, 5.2, 5.28, 4.9], 4.7, 5.3)
    cores = percent_within_limits([91.6, 92.4, 93.6, 94.4], 92)
    expected = 55 + 0.5 * (0.35 * cores + 0.25 * 88.9797 + 0.25 * binder + 0.15 * 100)
    assert workbook.fill(typed, schedule="Florida 334")["lot_pay"] == pytest.approx([expected], abs=0.006)
    assert workbook.fill(typed, schedule="Florida 334", pay_cap=95)["lot_pay"] == [95]
    assert workbook.fill(typed, schedule="Florida 334", pay_reject=99)["lot_verdict"] == [
        "fail: pay is under the reject level"
    ]


@pytest.mark.parametrize(
    ("voids", "deviation", "pay"),
    [
        ((3.5, 3.0, 4.0, 3.7), 0.45, 100),
        ((3.4, 4.6, 3.39, 4.6), 0.6, 100),
        ((3.3, 4.7, 3.3, 4.7), 0.7, 98),
        ((2.7,) * 4, 1.3, 0),
    ],
)
def test_pay_by_deviation_matches_ufgs(workbook, voids, deviation, pay):
    typed = limit(with_voids(sound(1), voids), "air voids", low=2)
    assert workbook.fill(typed, schedule="UFGS air voids")["lot_pay"] == [pay]
    assert workbook.line("Lot sheet", "Air voids") == ["deviation", deviation, pay]
    assert workbook["lot_verdict"] == ["pass" if pay else "fail: pay is under the reject level"]


OWN_SCHEDULE = {
    "schedule": "own",
    "combined_by": "lowest",
    "basis_Va": "PWL",
    "basis_compaction": "deviation",
    "step_result": [None, None, "air voids", "compaction", "compaction"],
    "step_basis": ["PWL", "PWL", "deviation", "deviation", "deviation"],
    "step_tests": [None, None, 2, None, None],
    "step_bound": [90, 75, 0.71, 0, 2],
    "step_pay": [10, 55, 100, 102, 100],
    "step_slope": [1, 0.5, None, None, -4],
}


def test_pay_by_a_typed_schedule(workbook):
    typed = limit(with_voids(sound(1), (5.00, 3.74, 2.30, 3.25)), "air voids", low=2, high=5)
    assert workbook.fill(typed, **OWN_SCHEDULE)["lot_pay"] == [99.49]  # 55 + 0.5 × 88.98
    put(typed, "core", "density", [2.275] * 4)  # 91 %, which is 1 under the minimum.
    assert workbook.fill(typed, **OWN_SCHEDULE)["lot_pay"] == [96]
    workbook.fill(typed, **OWN_SCHEDULE | {"step_pay": [10, 55, 1.0, 1.02, 100]})
    assert "Pay row" in workbook["lot_verdict"][0]
    assert workbook.fill(synthetic(6), **OWN_SCHEDULE)["lot_pay"] == [100]
    workbook.fill(synthetic(3), **OWN_SCHEDULE)
    assert (workbook["lot_verdict"], workbook["lot_pay"]) == (
        ["pending: no pay for air voids: a PWL needs 3 results; add tests, or deviation rows on Pay"],
        [],
    )


def test_a_measure_that_no_row_of_the_schedule_covers_is_named(workbook):
    workbook.fill(with_voids(sound(1), [4] * 4), **OWN_SCHEDULE | {"step_bound": [90, 75, 0.71, -2, -1]})
    assert workbook["lot_verdict"] == ["pending: no pay for compaction: no row of Pay covers 0"]


def test_the_period_report_adds_up_lots_and_tonnes(workbook):
    typed = put(put(sound(4), "specimen", "corrected", [7] * 3), "lot", "tonnes", [1000, 1100, 1200, 1300])
    put(typed, "lot", "decision", ["accepted", "accepted", "rejected"])
    assert workbook.fill(typed)["lot_paid"] == ["give a reason", 1100, 0]
    typed.rows["lot"][0]["note"] = "Left in place"
    assert workbook.fill(typed, schedule="Florida 334")["lot_paid"][0] == "type the pay"
    typed.rows["lot"][0]["agreed"] = 80
    earlier = {"earlier_accepted_lots": 5, "earlier_accepted_tonnes": 6000, "earlier_accepted_paid": 6100}
    workbook.fill(typed, **earlier, view_period_from=START + dt.timedelta(1))
    assert workbook.line("Period report", "L3")[-3:] == [0, "rejected", 0]
    assert workbook.line("Period report", "Accepted") == [1, 1100, 1100, 7, 8100, 8000]
    assert workbook.line("Period report", "Not yet decided") == [1, 1300, 1, 1300]
    assert workbook.line("Period report", "All lots") == [3, 3600, 1100, 9, 10600, 8000]
    assert [row[0] for row in workbook.lines("Period report") if re.fullmatch(r"L\d", row[0])] == [
        "L2",
        "L3",
        "L4",
    ]


def test_the_lot_sheet_has_each_result_beside_its_limits_on_as_many_pages_as_it_takes(workbook):
    typed = put(sound(3), "sample", "binder", [5 + at / 100 for at in range(12)])
    for unit in ("sample", "specimen", "core"):
        for row in typed.rows[unit]:
            row |= {"label": row["lot"] + row["label"], "lot": "L1"}
    assert workbook.fill(typed).line("Lot sheet", "Binder (%)")[:9] == [
        4.7,
        5.3,
        5,
        5.01,
        5.02,
        5.03,
        5.04,
        5.05,
        5.06,
    ]
    workbook.fill(typed, view_lot="l1", view_lot_page=2)
    assert workbook.line("Lot sheet", "Binder (%)") == pytest.approx(
        [4.7, 5.3, 5.07, 5.08, 5.09, 5.1, 5.11, 5.055, 100]
    )
    assert workbook.lines("Lot sheet")[0][-1] == "page 2 of 2"


def with_agency(contractor, agency, split=False):
    typed = put(sound(3), "sample", "binder", [*contractor, *[None] * 12])
    for sample, binder in zip(list(typed.rows["sample"]), agency, strict=False):
        own = {"label": f"V{sample['label']}", "status": "agency", "of": sample["label"] if split else None}
        typed.rows["sample"].append({"lot": sample["lot"], "date": LATER, "binder": binder} | own)
    return typed


def test_the_f_and_t_tests_match_the_worked_example(workbook):
    contractor = [6.41, 6.23, 6.08, 6.55, 6.11, 5.97, 6.28, 6.07, 5.92, 5.76, 6.06, 5.71]
    agency = [5.42, 5.78, 6.23, 5.38, 5.62, 5.79]
    workbook.fill(with_agency(contractor, agency))
    labels = ("F", "t", "Degrees of freedom", "The variances", "The means")
    assert [workbook.line("Verification", label)[0] for label in labels] == pytest.approx(
        [1.590, 2.928, 16, "agree", "differ"], abs=0.001
    )
    assert workbook.line("Verification", "Probability of F") == pytest.approx(
        [2 * stats.f.sf(1.5902, 5, 11)], abs=1e-3
    )
    assert workbook["lot_Pb"][0] == pytest.approx(sum(contractor[:4]) / 4)

    close = [6.00, 6.01, 6.02, 5.99]
    workbook.fill(with_agency(contractor, close))
    assert workbook.line("Verification", "The variances")[0] == "differ"
    welch = stats.ttest_ind(contractor, close, equal_var=False)
    assert workbook.line("Verification", "Probability of t") == pytest.approx([welch.pvalue])


def test_split_samples_match_the_worked_example(workbook):
    workbook.fill(
        with_agency([5.3, 5.1, 5.4, 5.0, 5.2], [5.2, 5.1, 5.2, 4.8, 5.1], split=True),
        allowed_Pb=0.15,
        alpha=5,
    )
    assert workbook.line("Verification", "Agency: tests")[0] == 0
    assert workbook.line("Verification", "t", 1) == pytest.approx([3.207], abs=0.001)
    assert workbook.line("Verification", "Probability of t", 1) == pytest.approx([0.0327], abs=0.0001)
    assert workbook.line("Verification", "The laboratories")[0] == "differ"
    assert workbook.line("Verification", "Pairs beyond the allowed difference") == [2]


def test_charts_go_by_date_and_show_every_core(workbook):
    typed = limit(with_cores(91, 93, 94, 95), "compaction", low=92)
    typed.rows["core"][0]["date"] = LATER
    workbook.fill(typed)
    (chart,) = [c for s in workbook.book.sheets for c in s.charts if c.series[0].name == "Core"]
    x, y = (workbook.cells(cells) for cells in (chart.series[0].x, chart.series[0].y))
    assert x == sorted(x, reverse=True)
    assert [round(point, 6) for point in y if point != "#N/A"][::5] == [91, 95]
    assert sum(point != "#N/A" for point in y) == 8


def test_libreoffice_agrees_on_an_untidy_fortnight(libreoffice, tmp_path):
    typed, draw = fortnight(), random.Random(1)
    typed.rows["specimen"][0]["corrected"] = 74
    typed.rows["specimen"][50] |= {"corrected": None, "load": 11, "height": 60.3}
    typed.rows["core"][20]["density"] = "x"
    limit(typed, 0.075, high=6.8, mix="Binder B")
    for unit in ("sample", "specimen", "core"):
        typed.rows[unit].append({})
        draw.shuffle(typed.rows[unit])
    path = write_qc(tmp_path / "qc.xlsx", typed)
    found = assert_caches_match(libreoffice, path, tmp_path, ironcalc=False)
    assert {found["Lots", f"I{row}"][:4] for row in range(5, 15)} == {"pass", "fail", "pend", "not "}


def test_the_blank_template_shows_no_error_and_no_verdict(workbook):
    workbook.fill(Entries())
    for sheet in workbook.book.sheets:
        shown = [] if sheet.hidden else [cell for row in workbook.lines(sheet.name) for cell in row]
        assert not [cell for cell in shown if cell in EXCEL_ERRORS or str(cell).startswith(("pass", "fail:"))]


def test_two_thousand_specimens_take_under_half_of_version_1s_formulas():
    cells = (cell for sheet in qc_book().sheets for cell in sheet.cells.values())
    assert sum(isinstance(cell.content, Formula) for cell in cells) <= 133_874 / 2


def test_the_longest_formulas_fit_a_cell_in_the_last_row_of_the_largest_workbook():
    """LibreOffice saves each cell's own text, whose row numbers grow."""
    for sheet in qc_book(rows=20).sheets:
        for box in sheet.filled:
            formula = CellFormula(sheet.cells[box[:2]].content.text, sheet.name, *box[:2])
            assert len(formula.at(MOST_ROWS, box.left)) < 8192, box.address(sheet.name)


def columns_of(found, sheet="Specimens"):
    return {
        text: cell[:-1] for (on, cell), text in found.items() if on == sheet and re.fullmatch(r"\D+4", cell)
    }


def test_a_model_predicts_in_the_workbooks_unit_and_never_judges(libreoffice, tmp_path):
    sand = "Sieve 4.75 mm (% passing)"
    inputs = (
        Input("Density", 2300, 2450, unit="kg/m³", quantity="Gmb"),
        Input("Viscosity", 400, 700),
        Input("Course", levels=("wearing", "base"), quantity="course"),
        Input(sand, 0, 100),
    )
    value = var("Density") / 2 + var("Viscosity") + choose(is_level("Course", "base"), 100, 0) + var(sand)
    models = [
        Predictor("MEP", "Load", inputs, value, "kgf", "stability", half_width=50),
        Predictor("MEP", "Base", inputs[:1], var("Density"), scope={"course": "base"}),
    ]
    typed = put(put(sound(1), "specimen", "input_1", [500, 800]), "sample", "sieve_7", [61])
    found = assert_caches_match(
        libreoffice, write_qc(tmp_path / "qc.xlsx", typed, 20, predictors=models), tmp_path
    )
    column = columns_of(found)
    headings = ("Predicted stability (kN)", "Predicted stability (kN) high", "Prediction status (Load)")
    predicted, high, status, other = (
        [found.get(("Specimens", f"{column[heading]}{row}")) for row in (5, 6, 7, 20)]
        for heading in (*headings, "Prediction status (Base)")
    )
    assert predicted == [pytest.approx((2385 / 2 + 561) * 0.00980665), None, None, None]
    assert high[0] == pytest.approx((2385 / 2 + 611) * 0.00980665)
    assert status == ["in range", "outside range: Viscosity 800 > 700", "missing: Viscosity", None]
    assert other[0].startswith("outside range: the model is for base")
    assert cached_values(tmp_path / "qc.xlsx")["Lots", "I5"] == "pass"


@pytest.mark.parametrize("rows", [0, 20_001])
def test_an_unreasonable_size_is_refused(rows):
    with pytest.raises(InputError, match="--rows"):
        qc_book(rows=rows)
