import csv
import math
from itertools import pairwise

import numpy as np
import pytest

from mixsheet.marshall.gradation import STANDARD_SIEVES, bands, propose_blend
from mixsheet.marshall.optimum import FITS, optimum_binder
from mixsheet.marshall.specifications import presets
from mixsheet.sheets.render import render
from mixsheet.tables.read import read_grid
from mixsheet.templates.design import build_design
from mixsheet.templates.design.example import example_book, example_values
from mixsheet.xlsx.addresses import address
from mixsheet.xlsx.calculate import EXCEL_ERRORS
from support.design import CHOICES, EXAMPLE, WORKED, Blank, series, target
from support.workbooks import assert_caches_match, cached_values


@pytest.fixture(scope="module")
def blank():
    return Blank()


def test_worked_design_series(blank):
    blank.type(WORKED)
    sets, optimum = blank.layout.specimens.sets[:5], blank.layout.optimum
    assert [round(blank[means["Va"]], 2) for means in sets] == [6.04, 4.71, 4.18, 3.78, 3.59]
    assert [round(blank[means["VMA"]], 2) for means in sets] == [17.30, 17.18, 17.76, 18.44, 19.29]
    assert [round(blank[means["VFA"]], 2) for means in sets] == [65.08, 72.58, 76.45, 79.51, 81.41]
    assert blank.optimum == 6.61
    assert blank.at_optimum("Gse", "Pba") == pytest.approx([2.7172, 0.493], abs=5e-4)
    assert blank.at_optimum("flow", "VMA", "VFA") == pytest.approx([14.1, 17.8, 77.5], abs=0.05)
    assert blank.at_optimum("stability") == pytest.approx([1746], abs=1)
    points = [blank[optimum.points[key]] for key in ("stability", "Gmb", "low", "high")]
    assert points == pytest.approx([6.90, 6.35, 5.93, 6.67], abs=0.005)
    assert blank.verdict.startswith("pass")


@pytest.mark.parametrize(
    ("method", "expected"),
    [
        ({"fit": "cubic"}, 6.66),
        ({"fit": "point-to-point"}, 6.73),
        ({"rule": "mean-of-three"}, 6.62),
        ({"rule": "passing-range"}, 6.30),
    ],
)
def test_worked_rules_and_fits(blank, method, expected):
    assert blank.type(WORKED | method).optimum == expected
    assert all(name in blank[blank.layout.optimum.method] for name in method.values())


def test_worked_specimen_with_binder_by_aggregate(blank):
    readings = series([4.0], mass_air=[1219.4], mass_ssd=[1226.6], mass_water=[682.7], load=[500])
    setup = {"basis": "% of aggregate", "loads": "dial readings", "ring_factor": 0.02, "specimen": "4 inch"}
    blank.type(CHOICES | setup | readings | {"Gse": 2.665, "Gsb": 2.628, "Gb": 1.022})
    found = {key: blank[cell] for key, cell in blank.layout.specimens.sets[0].items()}
    assert [found[key] for key in ("Pb", "Gmm", "Gmb")] == pytest.approx([3.846, 2.5098, 2.2420], abs=2e-4)
    assert [round(found[key], 2) for key in ("Va", "VMA")] == [10.67, 17.97]
    assert found["stability"] == pytest.approx(500 * 0.02 * 0.93)


DUST = [100, 100, 100, 97.1, 75.3, 51.8, 35.2, 24.0, 17.6, 13.4]
SMALL = [100, 100, 100, 43.5, 13.8, 8.2, 5.4, None, None, None]
LARGE = [100, 26.5, 2.5, 0.5, 0.3, None, None, None, None, None]
BLEND = {"shares": [45, 30, 25], "passing": [[None]] * 3 + list(zip(DUST, SMALL, LARGE, strict=True))}


def test_worked_blend(blank):
    aggregates = blank.type(BLEND).layout.aggregates
    expected = [100, 81.625, 75.625, 56.87, 38.10, 25.77, 17.46, 10.80, 7.92, 6.03]
    assert blank[aggregates.table[1]][3:13] == pytest.approx(expected, abs=0.005)
    assert blank[aggregates.nominal_size] == 19
    blank.type({"shares": [42, 20, 18, 20], "gravities": [2.622, 2.668, 2.692, 2.713]})
    assert blank[aggregates.gsb] == pytest.approx(2.6615, abs=5e-5)


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"band": bands()["bina-marga-ac-bc"].title}, "pass"),
        ({"band": bands()["bina-marga-ac-wc"].title}, "fail: outside the band at 12.5, 9.5 mm"),
        (
            {"band": bands()["morth-bc1"].title, "own_band": [[None]] * 5 + [[0, 99]] * 2}
            | {"sieves": STANDARD_SIEVES},
            "a stockpile has no result at 26.5, 13.2 mm",
        ),
        ({"specification": presets()["bina-marga-ac-wc"].title}, "fail: outside the band at 12.5, 9.5 mm"),
        ({"sieves": [50, 37.5, 25, 19]}, "has no sieve"),
        ({"own_band": [[None]] * 4 + [[0.9]]}, "without the % sign"),
        ({"stockpile_binder": [0.048]}, "without the % sign"),
        ({"names": ["Trap rock", "RAP (fine)"]}, "Give the binder content of RAP (fine)"),
        ({"band": bands()["nha-wearing-b"].title}, "type the contract's limits at 0.075 mm"),
        ({"shares": [45, 30, 24]}, "add up to 100"),
        ({"passing": [[None]] * 3 + [[0], [20], [60]]}, "not retained"),
        ({"passing": [[None]] * 3 + [["100,0"]]}, "holds text"),
        (
            {"passing": [*BLEND["passing"][:-1], [None, 0]], "own_band": [[None]] * 12 + [[0, 8]]},
            "not checked",
        ),
    ],
)
def test_gradation_verdicts(blank, change, words):
    assert words in blank.type(BLEND | change)[blank.layout.aggregates.verdict]


def test_sets_in_any_order_with_gaps_and_a_left_out_specimen_give_the_cell_function_s_optimum(blank):
    rng, numbers = np.random.default_rng(1), 0
    for trial in range(12):
        pb = rng.permutation(np.arange(3.0, 9.0, 0.75 if trial % 2 else 0.5))[: 3 + trial % 6].round(2)
        gmb = 2.39 - 0.008 * (pb - 5.5) ** 2 + rng.normal(0, 0.002, len(pb))
        load = 14 - 0.5 * (pb - 5) ** 2 + rng.normal(0, 0.2, len(pb))
        va = 100 - gmb * ((100 - pb) / 2.69 + pb / 1.03)
        slots = (rng.permutation(8) + 1).tolist()
        values = series(pb.tolist(), slots, known_Gmb=[[g, 2] for g in gmb], load=[[x, 1] for x in load])
        values |= series(pb.tolist(), slots, left_out=[[None, "damaged"]] * len(pb))
        rule, fit = ("voids", "mean-of-three")[trial % 4 > 0], FITS[trial % 3 - 1 - trial // 6]
        blank.type(CHOICES | values | {"Gb": 1.03, "Gse": 2.69, "rule": rule, "fit": fit})
        expected = optimum_binder(pb, va, load, gmb, rule, fit)
        assert blank.optimum == ("" if math.isnan(expected) else expected)
        assert bool(blank.reason) == math.isnan(expected)
        numbers += not math.isnan(expected)
    assert numbers >= 8


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"basis": None}, "binder basis"),
        ({"force_unit": None}, "stability unit"),
        ({"loads": None}, "load readings"),
        ({"loads": "dial readings"}, "proving-ring factor"),
        ({"Gsb": "2,683"}, "Gsb is 2,683. It must be a number from 1.5 to 4."),
        ({"force_unit": "kN"}, "load is too high or too low for this unit"),
        ({"flow_unit": "in"}, "flow is too high or too low for this unit"),
        ({"loads": "raw loads"}, "no ratio"),
        ({"loads": "raw loads", "specimen": "6 inch", "set_1_height": 63.5}, "Set 1: specimen 1 (no ratio"),
        ({"set_2_load": [1300, "1,310"]}, "Set 2: specimen 2 (a reading is text"),
        ({"set_2_mass_air": [None, 1200]}, "a mass is missing"),
        (
            {"set_2_mass_air": 1203, "set_2_mass_ssd": 1200, "set_2_mass_water": 691},
            "SSD mass is below the mass in air",
        ),
        ({"set_2_known_Gmb": 2.634}, "Set 2: specimen 1 (Gmb is above Gmm"),
        (
            {"set_2_mass_air": 1200, "set_2_mass_ssd": 1203, "set_2_mass_water": 691},
            "the masses give Gmb 2.344; clear them or the typed Gmb",
        ),
        ({"set_2_own_ratio": 0.89}, "clear the ratio, or choose raw loads"),
        ({"set_2_binder": 0.06}, "binder content must be a number from 1 to 15"),
        ({"set_2_binder": None}, "type the binder content"),
        ({"set_2_binder": 5.5}, "same binder content"),
        ({"set_3_Gmm": None}, "Give each Gmm"),
        ({"design_voids": 3}, "fall through 3 % once, and it does not: the sets have 3.6 to 6.0 %"),
        ({"rule": "mean-of-three", "set_5_load": 2400}, "stability curve has no peak"),
        ({"rule": "passing-range", "own_stability": 3000}, "No binder content"),
        (
            {"rule": "passing-range", "own_stability": [0, 1780], "own_flow": [0, 30], "own_VFA": [1, 99]},
            "separate",
        ),
        ({"rule": "passing-range", "specification": None, "own_VMA": None}, "needs limits"),
        ({"fit": "cubic", "set_1_left_out": "other", "set_5_left_out": "other"}, "at 4 binder contents"),
    ],
)
def test_words_take_the_place_of_a_doubtful_number(blank, change, words):
    blank.type(WORKED | change)
    assert (blank.optimum, *blank.at_optimum("stability", "Va")) == ("", "", "")
    assert words in blank.reason
    assert blank.verdict.startswith("not checked")
    assert not set(blank.shown()) & {*EXCEL_ERRORS, "pass"}


@pytest.mark.parametrize(
    ("change", "start"),
    [
        ({"own_VMA": None}, "not checked: VMA. Missing on the Specification sheet: a limit for VMA (a"),
        ({"blows": None}, "not checked: blows per face. Missing on the Setup sheet: Blows per face."),
        ({"Gsb": None}, "not checked: VMA; VFA. Missing on the Setup sheet: Gsb."),
        ({f"set_{at}_flow": None for at in range(1, 6)}, "not checked: flow. Too few test results for flow."),
        ({"own_VMA": 18}, "fail: VMA"),
        ({"specimen": "6 inch"}, "not checked: the limits are for 4 inch"),
        ({"specimen": None}, "not checked: the limits are for 4 inch"),
        ({"specification": None, "own_VMA": None}, "not checked: no specification"),
        ({"band": bands()["ufgs-1"].title}, "not checked: gradation. Gradation: "),
    ],
)
def test_no_pass_unless_everything_was_checked(blank, change, start):
    assert blank.type(WORKED | change).verdict.startswith(start)


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (
            {"set_3_load": 1150, "own_stability": 1300},
            "stability. The set at 6.50 % of binder has stability 1150 lbf, below the minimum of 1300, but",
        ),
        ({"set_3_flow": 19, "own_flow": [8, 18]}, "has flow 19.00 0.01 in, above the maximum of 18.00"),
    ],
)
def test_a_curve_does_not_pass_what_the_set_at_the_optimum_breaks(blank, change, words):
    assert blank.type(WORKED | change).optimum == 6.61
    assert blank.verdict.startswith("not checked")
    assert words in blank.line("Report", "Verdict")[0]
    assert not set(blank.shown()) & set(EXCEL_ERRORS)
    assert blank.type(WORKED | change | {"own_VMA": 18}).verdict.startswith("fail: VMA. Not checked")
    assert words in blank.verdict


@pytest.mark.parametrize(
    "change",
    [
        {"set_3_load": 1290, "own_stability": 1300},  # within scatter of the limit
        {"set_1_load": 500},  # far from the optimum
        # A straight line, which rises from 14 at 6.5 % to 14.66 at the optimum.
        {f"set_{at}_flow": 5 + 3 * at for at in range(1, 6)} | {"own_flow": [14.5, 18]},
    ],
)
def test_a_set_that_does_not_contradict_its_curve_bars_no_pass(blank, change):
    assert blank.type(WORKED | change).verdict.startswith("pass")


def test_six_inch_specimens_take_their_table_or_their_own_ratio(blank):
    readings = series([4.0], mass_air=[4050], mass_ssd=[4060], mass_water=[2370], load=[30])
    large, stability = (
        {"loads": "raw loads", "specimen": "6 inch"},
        blank.layout.specimens.sets[0]["stability"],
    )
    for more, ratio in (({}, 1.06), ({"set_1_height": 96.8}, 0.97), ({"set_1_own_ratio": 1.1}, 1.1)):
        assert blank.type(CHOICES | readings | large | more)[stability] == pytest.approx(30 * ratio)
    assert "specimen size" in blank.type(CHOICES | readings | {"specimen": "4 inch"}).reason


def test_a_wide_set_is_flagged_and_kept_until_the_user_leaves_a_specimen_out(blank):
    third = blank.layout.specimens.sets[2]["stability"]
    blank.type(EXAMPLE | {"set_3_left_out": None})
    assert blank[third] == pytest.approx((13.9 + 13.5 + 14.1 + 9.8) / 4)
    assert "Set 3 (4.5 % of binder): the specimens differ too much in Gmb (by " in blank.notes
    # 14.1 - 9.8 is 33.5 % of the mean.
    assert "stability (by 33.5 %; Setup allows 20 %), flow (by " in blank.notes
    blank.type(EXAMPLE)
    assert blank[third] == pytest.approx((13.9 + 13.5 + 14.1) / 3)
    assert blank.notes == "Left out: set 3: specimen 3d (damaged)."
    assert blank.at_optimum("retained_stability") == pytest.approx([100 * 36.1 / 41.4])


@pytest.mark.parametrize("gb", [1.05, None])
def test_a_gmm_that_does_not_suit_the_others_bars_a_verdict(blank, gb):
    measured = {f"set_{at}_Gmm": gmm for at, gmm in enumerate((2.499, 2.481, 2.463, 2.445, 2.428), 1)}
    assert blank.type(WORKED | measured | {"Gb": gb}).verdict.startswith("pass")
    assert blank.at_optimum("Gse") == [pytest.approx(2.717, abs=5e-4) if gb else ""]
    # 93.5 / (100 / 2.436 - 6.5 / 1.05) is 2.682.
    blank.type(WORKED | measured | {"Gb": gb, "set_3_Gmm": 2.436})
    assert blank.verdict.startswith("not checked: Check each measured Gmm: their Gse values differ by 0.03")


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"Gsb": 2.665}, "Gsb is 2.665 in Setup, but 2.651 in the blend"),
        ({"NMAS": 25}, "NMAS is 25 in Setup, but 19 in the blend"),
        ({"Gsb": 2.7, "gravities": [None] * 4}, "Gsb 2.700 is above Gse 2.670"),
        (
            {"Gsb": 2.7, "gravities": [None] * 4, "Gb": None}
            | series("12345", Gmm=[2.529, 2.511, 2.492, 2.473, 2.455])
            | series([3.5, 4, 4.5, 5, 5.5]),
            "is above Gse",
        ),
        ({"set_4_Gmm": 2.437}, "Check each measured Gmm"),
        # 95 / (100 / 2.573 - 5 / 1.03) is a Gse of 2.793, and 103 (1 / 2.62 - 1 / 2.793) is 2.4.
        (
            {"set_2_Gmm": None, "set_4_Gmm": 2.573, "gravities": [2.62] * 4, "design_voids": 8},
            "gives 2.4 % of absorbed",
        ),
        ({"set_control_load": [9.6, 9.4, 9.7]}, "retained stability"),
        # 11.3 g of water in 507 cm³ is 2.2 %.
        ({"set_4_mass_air": [1200.3, 1209.0, 1211.8]}, "Set 4 is near the optimum, and a specimen absorbs"),
        ({"shares_are": "only proposed"}, "the shares are only proposed"),
        ({"set_4_load": [13.6, 31.9, 13.3]}, "far from the others in its set (set 4: stability)"),
        ({"set_soaked_binder": 3.5, "set_control_binder": 3.5}, "retained stability"),
        ({"set_soaked_binder": None}, "retained stability"),
        ({"own_VMA": 0.16}, "VMA"),
        ({"own_tolerances": 0.003}, "own tolerance"),
        ({"stockpile_binder": [None, None, 12]}, "more binder than the optimum"),
    ],
)
def test_no_pass_on_a_doubtful_input(blank, change, words):
    assert blank.type(EXAMPLE).verdict == "pass: the mix meets every limit and the gradation band."
    assert blank.type(EXAMPLE | change).verdict.startswith("not checked")
    assert words in blank.verdict


def test_a_porous_specimen_far_from_the_optimum_is_only_noted(blank):
    assert blank.type(EXAMPLE | {"set_1_mass_air": [1184, 1193.0, 1190.2]}).verdict.startswith("pass")
    assert "specimen 1a (absorbs over 2 % of water" in blank.notes


def test_the_signed_page_notes_single_specimens(blank):
    assert (
        "Only one specimen at 5.5, 6, 6.5, 7, 7.5 % of binder"
        in blank.type(WORKED).line("Report", "Notes")[0]
    )


def test_the_signed_page_notes_a_set_with_no_loads(blank):
    assert (
        "set 3: specimen 1 (no load)" in blank.type(WORKED | {"set_3_load": None}).line("Report", "Notes")[0]
    )


def test_a_verdict_too_long_for_its_box_goes_on_in_the_notes(blank):
    blank.type(WORKED | {"set_3_load": 1150, "own_stability": 1300, "own_VMA": None, "blows": None})
    (start,), (rest,) = blank.line("Report", "Verdict"), blank.line("Report", "Notes")
    assert start == "not checked: stability; VMA; blows per face. See the Notes."
    assert f"{start.removesuffix('See the Notes.')}{rest}".startswith(blank.verdict)


def test_our_rounding_fails_no_mix_and_a_failing_figure_shows_its_digits(blank):
    nearest = blank.type(EXAMPLE).optimum
    (voids,) = blank.at_optimum("Va")
    assert 0 < abs(voids - 4) < 0.005
    blank.type(EXAMPLE | {"own_Va": [4, 8] if voids < 4 else [2, 4]})
    assert blank.verdict.startswith("pass")
    assert blank.optimum == pytest.approx(nearest + (-0.01 if voids < 4 else 0.01))
    (vma,) = blank.type(EXAMPLE).at_optimum("VMA")
    limit = round(vma + 0.0004, 4)
    _, result, least, words = blank.type(EXAMPLE | {"own_VMA": limit}).line("Report", "VMA")
    assert (words, least, blank.optimum) == ("fail: low", limit, nearest)
    assert result == round(vma, 4)


def test_batch_masses(blank):
    assert blank.type(EXAMPLE).line("Batching", "20 mm stone") == pytest.approx([22, 253, 253, 253])
    assert blank.line("Batching", "Set 5")[1] == pytest.approx(1150 * 5.5 / 94.5)


def test_reclaimed_asphalt_brings_its_own_binder(blank):
    piles = {"names": ["Stone", "RAP"], "shares": [80, 20], "batch_mass": 1150}
    blank.type(CHOICES | series([5.59, 1.0]) | piles | {"stockpile_binder": [None, 4.8]})
    assert blank.line("Batching", "RAP") == pytest.approx([20, 241.6, 1161.6, 230, 11.6], abs=0.05)
    assert blank.line("Batching", "Set 1") == pytest.approx([5.59, 56.5, 11.6, 68.1, 1218.1, 17.0], abs=0.05)
    assert blank.type(CHOICES | series([5.59]) | piles).line("Batching", "RAP") == [20]
    assert blank.line("Batching", "Set 1") == pytest.approx([5.59, 68.1, 1218.1], abs=0.05)


def test_a_band_sets_the_sieves_and_a_specification_its_band_and_design_voids(blank):
    sieves = blank.layout.aggregates.table[0]
    blank.type({"specification": presets()["morth-bc1"].title})
    assert blank[sieves][:7] == [50, 37.5, 26.5, 19, 13.2, 9.5, 4.75]
    assert blank[blank.layout.aggregates.verdict] == ""
    assert blank.type({"band": bands()["dnit385-b"].title})[sieves][5:8] == [9.5, 6.3, 4.75]
    assert blank.type({"specification": presets()["nha-base-6in"].title})[blank.layout.design_voids] == 6


def test_the_job_mix_formula(blank):
    blank.type(EXAMPLE | {"own_tolerances": [None] * 13 + [1.5]})
    assert blank.line("Report", "Binder (% of mix)") == pytest.approx([4.81, 0.3, 4.51, 5.11])
    # 22 % of 1, 26 % of 9, 50 % of 96 and 2 % of 100.
    assert blank.line("Report", "Passing 4.75 mm (%)")[:-1] == pytest.approx([52.56, 5, 47.56, 57.56, 35, 65])
    assert blank.line("Report", "Passing 0.075 mm (%)")[1] == 1.5
    blank.type(EXAMPLE | {"tolerances": "DNIT 385"})
    assert blank.line("Report", "Passing 19 mm (%)")[2:4] == [90, 100]
    assert not [text for text in blank.shown() if ".com" in str(text)]


@pytest.mark.parametrize("held", [20, 12.5])
def test_a_share_that_is_typed_alone_is_held(blank, held):
    blank.type(EXAMPLE | {"shares": [None, held]})
    proposed = blank.line("Aggregates", "Proposed share (%)")[:4]
    assert (proposed[1], sum(proposed)) == (held, pytest.approx(100))
    assert blank.type(EXAMPLE | {"shares": proposed})[blank.layout.aggregates.verdict].startswith("pass")


def test_the_workbook_proposes_a_blend_wherever_a_solver_finds_one(blank):
    rng, shares = np.random.default_rng(4), [pile.proposed for pile in blank.layout.aggregates.stockpiles]
    for trial in range(25):
        count = 2 + trial % 7
        table = np.round(100 * np.sort(rng.random((9, count)) ** rng.uniform(0.2, 3, count), axis=0), 1)[::-1]
        blend = table @ rng.dirichlet(np.full(count, 0.6))
        band = np.c_[
            np.floor(blend - rng.uniform(0.3, 8, 9)).clip(0),
            np.ceil(blend + rng.uniform(0.3, 8, 9)).clip(1, 100),
        ]
        blank.type({"passing": table.tolist(), "own_band": band.tolist()})
        proposed = np.array([blank[cell] for cell in shares[:count]])
        assert (proposed.sum(), proposed.min() >= 0) == (pytest.approx(100), True)
        assert np.all(np.abs(table @ proposed / 100 - band.mean(axis=1)) <= np.ptp(band, axis=1) / 2 + 1e-9)
        solved = propose_blend(dict(enumerate(table)), dict(enumerate(band))).shares
        ours, best = (np.linalg.norm(table @ each / 100 - band.mean(axis=1)) for each in (proposed, solved))
        assert ours <= best + 1
    blank.type({"passing": [[100, 100], [100, 20], [3, 1]], "own_band": [[100, 100], [50, 70], [4, 9]]})
    assert blank.line("Aggregates", "Proposal") == [
        "No blend was found inside the band. The nearest is outside it at 25 mm."
    ]


def test_an_empty_or_half_filled_template_shows_no_error_zero_or_pass(blank):
    keys = list(EXAMPLE)
    assert [value for value in blank.type({}).shown() if not isinstance(value, str)] == list(
        STANDARD_SIEVES
    ) * 2
    rng = np.random.default_rng(2)
    for share in (0.1, 0.3, 0.5, 0.7, 0.8, 0.9):
        blank.type({key: EXAMPLE[key] for key in keys if rng.random() < share and key != "blows"})
        assert not set(blank.shown()) & {*EXCEL_ERRORS, 0}
        assert not blank.verdict.startswith("pass")


def test_typing_the_published_series_into_the_blank_in_libreoffice(blank, shared, libreoffice, tmp_path):
    with (shared / "data/marshall/design18_raw.csv").open(encoding="utf-8") as stream:
        rows = np.array(list(csv.reader(stream))[1:], float).reshape(6, 3, -1)
    keys = ("mass_air", "mass_ssd", "mass_water", "load", "flow")
    values = series(
        rows[:, 0, 1].tolist(), **{key: rows[:, :, at].tolist() for at, key in enumerate(keys, 5)}
    )
    values |= CHOICES | {"force_unit": "kgf", "Gb": 1.02, "Gsb": 2.724, "Gse": 2.777, "specimen": "4 inch"}
    (tmp_path / "blank.xlsx").write_bytes(blank.data)
    cells = [blank.layout.optimum.binder]
    cells += [blank.layout.optimum.properties[key] for key in ("Gmb", "stability", "flow", "Va", "VMA")]
    for loads, stability in (("corrected loads", 1745), ("raw loads", 1675)):
        typed = blank.places(values | {"loads": loads, "rule": "mean-of-three", "fit": "cubic"})
        edits = {f"{sheet}!{address(*place)}": cell for (sheet, *place), cell in typed}
        libreoffice.recalculate(tmp_path / "blank.xlsx", tmp_path / "typed.xlsx", edits)
        saved = cached_values(tmp_path / "typed.xlsx")
        found = [saved[sheet, box.address()] for sheet, box in map(target, cells)]
        assert list(map(round, found, (2, 3, 0, 2, 2, 2))) == [4.84, 2.465, stability, 3.47, 3.83, 13.88]


LARGE_SPECIMENS = {
    **{"specimen": "6 inch", "loads": "raw loads", "blows": 112, "Gb": 1.02, "Gsb": 2.674, "Gse": 2.69},
    **{"basis": "% of mix", "force_unit": "kgf", "flow_unit": "mm"},
    **series(
        [3.0, 3.5, 4.0, 4.5, 3.7, 3.7],
        [1, 2, 3, 4, "control", "soaked"],
        mass_air=[[4070] * 3] * 6,
        mass_ssd=[[4073] * 3] * 6,
        mass_water=[[mass] * 3 for mass in (2350, 2364, 2374, 2376, 2368, 2368)],
        load=[[load] * 3 for load in (2450, 2750, 2850, 2700, 2800, 2400)],
        flow=[[flow] * 3 for flow in (3.2, 3.7, 4.2, 4.7, 3.9, 4.2)],
    ),
    "specification": presets()["nha-base-6in"].title,
}
RECLAIMED = EXAMPLE | {
    "specification": presets()["ms2-heavy"].title,
    "names": ["20 mm stone", "RAP", "Crushed sand", "Filler"],
    "stockpile_binder": [None, 4.8],
}


def test_a_four_inch_a_six_inch_and_a_reclaimed_design_pass_in_libreoffice(blank, libreoffice, tmp_path):
    (tmp_path / "blank.xlsx").write_bytes(blank.data)
    sheet, box = target(blank.layout.book.names["mixsheet_result_verdict"])
    for values in (EXAMPLE, LARGE_SPECIMENS, RECLAIMED):
        assert not [key for key in values if key.startswith("own_")]
        edits = {f"{sheet}!{address(*place)}": cell for (sheet, *place), cell in blank.places(values) if cell}
        libreoffice.recalculate(tmp_path / "blank.xlsx", tmp_path / "typed.xlsx", edits)
        assert read_grid(tmp_path / "typed.xlsx", sheet).text(box.top, box.left).startswith("pass")


def test_cached_values_are_libreoffice_s(libreoffice, tmp_path):
    varied = example_values() | {"rule": "passing-range", "fit": "point-to-point", "basis": "% of aggregate"}
    books = (example_book(), build_design(presets()["morth-dbm2"], values=varied).book)
    for name, data in enumerate(map(render, books)):
        (tmp_path / f"{name}.xlsx").write_bytes(data)
        assert_caches_match(libreoffice, tmp_path / f"{name}.xlsx", tmp_path, ironcalc=False)


def test_each_page_of_the_report_fits_a4_and_letter(blank):
    report = next(sheet for sheet in blank.layout.book.sheets if sheet.name == "Report")
    edges = [0, *report.page.breaks, report.page.area.bottom + 1]
    letter = (11 - 0.6 - 0.7) * 72
    assert max(sum(map(report.height, range(*page))) for page in pairwise(edges)) <= letter
