"""Sets in doubt: what holds them back, what settles them, and what leaves them alone."""

import datetime as dt
import random

import pytest

import mixsheet
from mixsheet import Choices, InputError
from mixsheet.errors import Answer
from mixsheet.jobs.specs import write_specification
from support.logs import production, read_scored, write_rows
from support.workbooks import assert_caches_match, cached_values

HEADINGS = ["Set", "Specimen", "Stability (kN)", "Flow (mm)"]


@pytest.fixture
def score(tmp_path):
    limits = tmp_path / "limits.csv"
    limits.write_text("Quantity,Min,Max,Unit,Applies to\nstability,8,,kN,set\nflow,2,4,mm,set\n")

    def scored(rows, /, headings=HEADINGS, decorate=None, output=None, **options):
        log = write_rows(tmp_path / "log.xlsx", [headings, *rows], decorate)
        return mixsheet.score(log, output, **{"spec": limits, "model": "none"} | options)

    return scored


def sets(*loads, extra=()):
    rows = [
        [f"S{n}", f"{n}{'ABCDEFG'[k]}", load, 3 + k / 10]
        for n, own in enumerate(loads, 1)
        for k, load in enumerate(own)
    ]
    return [[*row, more] for row, more in zip(rows, extra, strict=True)] if extra else rows


def letters(frame):
    return "".join(text[0] for text in frame["Spec result"])


def by_answer(score, *arguments, **options):
    """The verdicts with the one question open, and then with each of its answers."""
    first = score(*arguments, **options)
    [question] = first.attrs["questions"]
    choices = [Choices().answered(Answer(question["option"], value, "")) for value in question["answers"][:2]]
    answered = [score(*arguments, choices=own, **options) for own in choices]
    assert not any(frame.attrs["questions"] for frame in answered)
    return [letters(frame) for frame in (first, *answered)]


def strike(book, sheet):
    sheet.write("C5", 10.5, book.add_format({"font_strikeout": True}))


def test_a_struck_row_is_asked_about_only_if_it_decides(score):
    rows = sets((7.4, 7.5, 7.6, 10.5), (12, 12.1, 12.2))
    assert by_answer(score, rows, decorate=strike) == ["nnnnppp", "ppppppp", "fffppp"]
    harmless = score(sets((11, 11.2, 11.4, 10.5)), decorate=strike)
    assert (letters(harmless), harmless.attrs["questions"]) == ("pppp", [])
    assert "struck through was counted, since no verdict depends on it: row 5" in harmless.attrs["summary"]


@pytest.mark.parametrize("options", [{}, {"spec": None}], ids=["judged", "not judged"])
def test_a_copy_without_formats_keeps_the_doubt(score, tmp_path, options):
    rows = sets((7.4, 7.5, 7.6, 10.5), (12, 12.1, 12.2))
    score(rows, decorate=strike, output=tmp_path / "out.csv", **options)
    assert (
        letters(mixsheet.score(tmp_path / "out.csv", spec=tmp_path / "limits.csv", model="none")) == "nnnnppp"
    )


def test_a_column_that_parts_a_set(score):
    rows = sets((7.2, 7.3, 7.4, 9.2, 9.3, 9.4), extra="xxxyyy")
    assert by_answer(score, rows, [*HEADINGS, "Partia"]) == ["nnnnnn", "fffppp", "pppppp"]


def test_a_stray_result_may_be_confirmed(score):
    assert by_answer(score, sets((7.4, 17.5, 7.6))) == ["nnn", "ppp", "ff"]


def test_a_missing_result_holds_back_its_set_until_it_is_left_out(score):
    assert by_answer(score, sets((9, 9.1, None))) == ["nnn", "pp"]


def test_a_result_that_the_lab_takes_once_a_set_holds_back_nothing(score):
    rows = [[*row[:3], row[3] if row[1].endswith("A") else None] for row in sets(*[(9, 9.1, 9.2)] * 3)]
    assert letters(score(rows)) == "pnn" * 3


def test_rows_judged_alone_are_asked_about_if_their_names_make_sets(score):
    rows = [
        [name, 4.8 + n / 50, load, flow]
        for n, (_, name, load, flow) in enumerate(sets((7.2, 7.4, 8.3), (9, 9.1, 9.2)))
    ]
    assert by_answer(score, rows, ["Specimen", "Pb (%)", *HEADINGS[2:]]) == ["ffnppp", "fffppp", "ffpppp"]


def test_soaked_specimens_give_retained_stability_and_its_limit_is_checked(score, libreoffice, tmp_path):
    (tmp_path / "kept.csv").write_text(
        "Quantity,Min,Unit,Applies to\nstability,8,kN,set\nretained stability,80,%,set\n"
    )
    kinds = ["seco", "seco", "inmersión 24 h", "inmersión 24 h"] * 2
    rows = sets((9.9, 10.1, 8.4, 8.6), (9.9, 10.1, 6.9, 7.1), extra=kinds)
    frame = score(rows, [*HEADINGS, "Ensayo tipo"], spec=tmp_path / "kept.csv", output=tmp_path / "out.xlsx")
    assert letters(frame) == "ppnnffnn"
    assert frame["retained stability derived (%)"].tolist() == pytest.approx([85] * 4 + [70] * 4)
    assert_caches_match(libreoffice, tmp_path / "out.xlsx", tmp_path)


def test_a_column_of_soaked_loads_gives_retained_stability(score, tmp_path):
    (tmp_path / "kept.csv").write_text("Quantity,Min,Unit\nretained stability,80,%\n")
    frame = score(
        sets((10, 10), extra=(8.5, 7)), [*HEADINGS, "Soaked stability (kN)"], spec=tmp_path / "kept.csv"
    )
    assert frame["Spec result"].tolist() == ["pass", "fail: retained stability 70 < 80"]


def test_the_least_vma_follows_each_rows_size_of_stone(score):
    # VMA is 13.5. At 4 % air voids MS-2 asks 13 for a 19 mm mix and 14 for a 12.5 mm one.
    headings = ["NMAS (mm)", "Va", "VMA", "Stability (kN)", "Flow (mm)"]
    frame = score([[size, 4, 13.5, 10, 3] for size in (19, 12.5)], headings, spec="ms2-heavy")
    assert letters(frame) == "pf"
    assert frame["Spec result"][1] == "fail: VMA 13.5 < 14; assumed design air voids"


@pytest.mark.parametrize(
    "text",
    [
        "Property,Requirement,Unit\nstability,≥ 8,kN\nflow,2–4,mm",
        "Property,Requirement\nstability,min. 8 kN\nflow,3 ± 1 mm",
        "No.,Quantity,Not less than,Not more than,Unit\n1,stability,8,,kN\n2,flow,2,4,mm",
    ],
)
def test_limits_as_contracts_print_them(score, tmp_path, text):
    (tmp_path / "own.csv").write_text(text, "utf-8")
    rows = [["A", "1", 7.9, 3], ["B", "2", 9, 4.1], ["C", "3", 9, 1.9], ["D", "4", 8, 4]]
    assert letters(score(rows, spec=tmp_path / "own.csv")) == "fffp"


@pytest.mark.parametrize(
    ("option", "text", "message"),
    [
        ("spec", "Quantity,Min,Höchstens,Unit\nstability,8,,kN\nflow,2,4,mm", "--role Höchstens=max"),
        ("spec", "Quantity,Min,Unit,Notes\nstability,8,kN,\nflow,2,mm,never above max 4", "Notes=ignore"),
        ("spec", "Quantity,Min,Unit\nstability,8,kN\nflow,2,mm\n\nVMA shall be at least 14", "row 5"),
        ("spec", "Quantity,Min,Max,Unit\nflow,≤ 4,,mm\nstability,8,,kN", "cell B2"),
        ("spec", "Flow shall stay under 4 mm\nQuantity,Min,Unit\nstability,8,kN\nflow,2,mm", "row 1"),
        ("spec", "Quantity,Min,Unit\nstability,8,kN\nflow (max 4),2,mm", "cell A3"),
        ("spec", "Quantity,Min,Unit,Applies to\nstability,8,kN,individual and mean", "two rows"),
        ("mixes", "Mix,Date,Va max\nAC-14,2026-01-13,5\nAC 14,2026-02-13,4", "nearly"),
        ("mixes", "Mix,Stability min (kN),Fließwert oben\nA,8,4", "Fließwert oben"),
    ],
)
def test_a_limit_that_is_not_understood_stops_the_run(score, tmp_path, option, text, message):
    (tmp_path / "own.csv").write_text(text, "utf-8")
    with pytest.raises(InputError, match=message):
        score(sets((9, 9.1, 9.2)), **{option: tmp_path / "own.csv"})


def test_values_above_the_table_are_read_live(libreoffice, tmp_path):
    rows = [["Gsb = 2.65", None, "Gmm:", 2.5], [], ["Specimen", "Pb", "Gmb"], [1, 5, 2.4], [2, 5, 2.35]]
    mixsheet.score(write_rows(tmp_path / "log.xlsx", rows), tmp_path / "out.xlsx", model="none")
    assert_caches_match(libreoffice, tmp_path / "out.xlsx", tmp_path, ironcalc=False)
    libreoffice.recalculate(
        tmp_path / "out.xlsx", tmp_path / "new.xlsx", {"Log!A1": "Gsb = 2.7", "Log!D1": 2.55}
    )
    first = read_scored(tmp_path / "new.xlsx", header=2).iloc[0]
    assert first["Va derived (%)"] == pytest.approx(100 * (1 - 2.4 / 2.55))
    assert first["VMA derived (%)"] == pytest.approx(100 - 2.4 * 95 / 2.7)


def test_a_target_row_in_every_set_is_not_averaged_in(score):
    rows = [
        [f"S{n}", name, load, 3.0 + k / 10]
        for n in (1, 2)
        for k, (name, load) in enumerate(
            zip(("Mål", 1, 2, 3), (10, 7.4 + 4 * (n - 1), 7.5 + 4 * (n - 1), 7.6 + 4 * (n - 1)), strict=True)
        )
    ]
    assert letters(score(rows)) == "nnnnpppp"


def test_a_comment_on_the_result_that_carries_a_set(score):
    frame = score(sets((7.8, 7.9, 8.4)), decorate=lambda _, sheet: sheet.write_comment("C4", "sprucken"))
    assert frame["Spec result"][0] == "not checked: row 4 has a comment"


def test_a_gravity_that_a_note_replaces_is_not_used_under_it(tmp_path):
    rows = [
        ["Gmm = 2.5"],
        ["Specimen", "Pb", "Gmb", "Flow (mm)"],
        [1, 5, 2.4, 3],
        [2, 5, 2.4, 3.1],
        ["Rice redone 2.56"],
        [3, 5, 2.4, 3],
    ]
    frame = mixsheet.score(write_rows(tmp_path / "log.xlsx", rows), model="none")
    assert frame["Va derived (%)"].tolist() == pytest.approx([4, 4, float("nan")], nan_ok=True)


@pytest.mark.parametrize(
    ("above", "below"),
    [
        ([["Property", "Min", "Max"], ["Stability", 8, 20], ["Flow", 2, 4], ["Va", 3, 5], []], []),
        ([["Date", "Mix", "Pb (%)", "Gmm", "Gsb"], ["2026-03-14", "AC 14", 5, 2.5, 2.65], []], []),
        ([], [[], ["Height", "Factor"], [60.3, 1.09], [61.9, 1.04], [63.5, 1]]),
        ([], [["S2", "Keskiarvo", 9.1, 3.1]]),
    ],
    ids=["limits above", "labels above", "look-up below", "mean in other words"],
)
def test_what_stands_around_a_log_is_no_specimen(score, above, below):
    first, *rest = [*above, HEADINGS, *sets((7.2, 7.3, 7.4), (9, 9.1, 9.2)), *below]
    assert letters(score(rest, first)) == "fffppp"


@pytest.mark.parametrize(
    "text",
    [
        "Quantity,Min,Max,Unit\nstability,> 8,,kN\nflow,2,<4,mm",
        "Quantity,>,<,Unit\nstability,8,,kN\nflow,>= 2,4,mm",
        "Quantity,Min,Max,Unit,Decimals\nstability,>8,,kN,1\nflow,2,< 4,mm,1",
    ],
)
def test_a_limit_typed_with_a_strict_sign_leaves_out_its_end(score, tmp_path, text):
    (tmp_path / "own.csv").write_text(text)
    write_specification(str(tmp_path / "own.csv"), tmp_path / "copy.xlsx", force=False)
    rows = [["A", "1", 8, 3], ["B", "2", 9, 4], ["C", "3", 8.1, 3.9], ["D", "4", 9, 2]]
    for name in ("own.csv", "copy.xlsx"):
        frame = score(rows, spec=tmp_path / name)
        assert frame["Spec result"].tolist() == [
            "fail: stability 8 ≤ 8 kN",
            "fail: flow 4 ≥ 4 mm",
            "pass",
            "pass",
        ]
        assert "Stability > 8 kN in each specimen; flow ≥ 2 and < 4 mm" in frame.attrs["summary"]


def test_a_strict_limit_of_a_job_mix(score, tmp_path):
    (tmp_path / "mixes.csv").write_text("Mix,Flow < (mm)\nA,4\nB,4.5")
    rows = [["A", 9, 4], ["B", 9, 4], ["B", 9, 4.5]]
    assert letters(score(rows, ["Mix", *HEADINGS[2:]], spec=None, mixes=tmp_path / "mixes.csv")) == "fpf"


@pytest.mark.parametrize(("heading", "usual"), [("Merknad", ""), ("Status", "OK")])
def test_a_remark_in_unknown_words_on_an_ordinary_result(score, heading, usual):
    remarks = [usual] * 15
    remarks[2] = remarks[4] = remarks[9] = "forkastet"
    rows = sets((7.8, 7.9, 8.4), *[(12, 12.1, 12.2)] * 4, extra=remarks)
    assert [own[:5] for own in by_answer(score, rows, [*HEADINGS, heading])] == ["nnnpp", "ppppp", "ffppp"]


def test_a_whole_set_that_is_called_void_does_not_pass(score):
    rows = sets(
        *[(12, 12.1, 12.2)] * 3, extra=["test cancelled"] * 3 + ["granular"] * 3 + ["low air void"] * 3
    )
    assert by_answer(score, rows, [*HEADINGS, "Remarks"]) == ["nnnpppppp", "p" * 9, "p" * 6]


@pytest.mark.parametrize("how", ["struck", "void"])
def test_no_model_and_no_trend_learns_from_withdrawn_rows(score, how):
    log = production(sets=40)
    log.insert(0, "Date", [dt.date(2026, 1, 1) + dt.timedelta(n // 3) for n in range(120)])
    clean = score(log[:90].values.tolist(), list(log), model="auto", spec=None)
    log.loc[90:, "Stability (kN)"] -= 6
    log["Remarks"] = [None] * 90 + ["void: ring out of calibration" if how == "void" else None] * 30

    def decorate(book, sheet):
        for n in range(90, 120) if how == "struck" else ():
            sheet.write(n + 1, 5, log["Stability (kN)"][n], book.add_format({"font_strikeout": True}))

    rows = log.astype(object).where(log.notna(), None).values.tolist()
    frame = score(rows, list(log), decorate, model="auto", spec=None)
    predicted = "Predicted stability (kN)"
    assert frame[predicted][:90].tolist() == pytest.approx(clean[predicted].tolist())
    assert frame.attrs["trends"] == []
    assert "rows 92–121" in frame.attrs["summary"]
    counted = score(rows, list(log), decorate, spec=None, rows={"92-121": "use"})
    assert [trend["quantity"] for trend in counted.attrs["trends"]] == ["stability"]


def written_once(*loads):
    return [[None if row[1][-1] != "A" else row[0], *row[1:]] for row in sets(*loads)]


@pytest.mark.parametrize("heading", ["Set", "Mix"])
@pytest.mark.parametrize(("row", "expected"), [(2, "ppfffppp"), (5, "pppffppp")])
def test_a_row_that_is_left_out_still_gives_its_set_its_labels(score, heading, row, expected):
    rows = written_once((10, 10.1, 10.2), (7.5, 7.4, 7.6), (9, 9.1, 9.2))
    frame = score(rows, [heading, *HEADINGS[1:]], rows={str(row): "skip"})
    assert letters(frame) == expected
    assert frame["Set mean stability (kN)"][4] == pytest.approx(7.5)


def test_the_wild_result_is_named_and_not_its_good_replicates(score):
    rows = sets((12.2, 1.27, 12.4))
    [question] = score(rows).attrs["questions"]
    assert "stability in C3 " in question["text"]
    assert question["samples"] == ["12.20 (row 2)", "1.27 (row 3)", "12.40 (row 4)"]
    assert by_answer(score, rows) == ["nnn", "ppp", "pp"]


def test_sets_that_are_counted_off_do_not_run_on_past_a_short_one(score):
    def rows(*loads):
        return [row[2:] for row in sets(*loads)]

    options = {"headings": HEADINGS[2:], "constants": {"set_size": 3}}
    short = score(rows((10, 10.1), (7.9, 7.8, 7.7), (10, 10.1, 10.2), (11, 11.1, 11.2)), **options)
    assert "p" not in letters(short)[2:5]
    whole = rows((10, 10.1, 10.2), (7.9, 7.8, 7.7), (10, 10.1, 10.2))
    assert letters(score(whole, rows={"3": "skip"}, **options)) == "ppfffppp"


def test_a_slip_in_the_name_of_a_set(score):
    rows = sets((8.1, 8.2, 7.0), *[(12, 12.1, 12.2)] * 3)
    rows[2][0] = "S-1"
    assert letters(score(rows))[:4] == "nnfp"


def test_specimens_side_by_side_are_not_judged_by_one_of_them(score):
    headings = ["Set", "Flow (mm)", *(f"Stability {n} (kN)" for n in (1, 2, 3))]
    with pytest.raises(InputError, match="Give each specimen its own row"):
        score([["S1", 3, 8.2, 7.1, 7.2]], headings)
    with pytest.raises(InputError) as caught:
        score([["S1", 3, 8.2, 7.1, 7.2, 7.5]], [*headings, "Average stability (kN)"])
    assert [answer.value for answer in caught.value.questions[0].answers] == ["stability=F"]


def test_a_struck_gravity_is_not_used(score):
    def line_through(cell, value):
        return lambda book, sheet: sheet.write(cell, value, book.add_format({"font_strikeout": True}))

    rows = [["Specimen", "Pb", "Gmb"], [1, 5, 2.4], [2, 5, 2.4]]
    frame = score(rows, ["Gmm", 2.5, 2.56], line_through("B1", 2.5), spec=None)
    assert frame["Va derived (%)"].tolist() == pytest.approx([6.25] * 2)
    rows = sets(*[(9, 9.1, 9.2)] * 2, extra=[2.5, None, None, 2.51, None, None])
    assert letters(score(rows, [*HEADINGS, "Gmm"], line_through("E2", 2.5))) == "nnnppp"


def test_a_factor_under_an_unknown_heading_still_raises_the_question_of_raw_loads(score):
    with pytest.raises(InputError, match="--stability raw"):
        score(sets((8.2, 8.3), extra=(0.89, 0.89)), [*HEADINGS, "Correction factor (annex table)"])


def test_scoring_again_names_the_rows_that_no_longer_pass(score, tmp_path):
    score(sets((8.5, 8.6, 8.7), (12, 12.1, 12.2)), output=tmp_path / "out.xlsx")
    (tmp_path / "own.csv").write_text("Quantity,Min,Unit\nstability,9,kN")
    summary = mixsheet.score(tmp_path / "out.xlsx", spec=tmp_path / "own.csv", model="none").attrs["summary"]
    assert "Passed when last scored, but not now\n  out.xlsx Log: rows 2–4." in summary


def test_the_summary_sheet_asks_without_options_or_folders(score, tmp_path):
    score(sets((7.4, 7.5, 7.6, 10.5), (12, 12.1, 12.2)), decorate=strike, output=tmp_path / "out.xlsx")
    texts = [str(v) for (sheet, _), v in cached_values(tmp_path / "out.xlsx").items() if sheet == "Summary"]
    assert "Count it as a specimen\nLeave it out" in texts
    assert not [text for text in texts if "--row" in text or tmp_path.name in text]


def test_a_failure_by_a_hair_shows_only_the_digits_that_it_needs(score):
    assert score(sets((7.99, 8, 8)))["Spec result"][0] == "fail: mean stability 7.997 < 8 kN"


def test_a_remark_on_rain_does_not_take_a_weak_specimen_out_of_its_set(score):
    remarks = ["soaked by rain" if n in (2, 7) else None for n in range(12)]
    rows = sets((8.1, 8.2, 7.0), *[(12, 12.1, 12.2)] * 3, extra=remarks)
    assert letters(score(rows, [*HEADINGS, "Remarks"])) == "fff" + "p" * 9


def test_labels_in_the_middle_of_sets_of_several_sizes(score):
    rows = [row[2:] for row in sets((12, 12.1, 12.2), (11, 11.1), (8.2, 7.3, 8.3))]
    rows = [[{1: "S1", 4: "S2", 6: "S3"}.get(n), *row] for n, row in enumerate(rows)]
    assert letters(score(rows, ["Set", *HEADINGS[2:]]))[-3:] == "nfn"


def test_rows_judged_alone_do_not_pass_beside_a_replicate_without_a_result(score):
    rows = [
        [name, 4.8 + n / 50, load, flow]
        for n, (_, name, load, flow) in enumerate(sets((8.2, 8.3, "(5.1)"), *[(9, 9.1, 9.2)] * 2))
    ]
    assert letters(score(rows, ["Specimen", "Pb (%)", *HEADINGS[2:]])) == "nnn" + "p" * 6


GOOD, WEAK = (11.2, 11.6, 11.4), (8.2, 8.3, 6.9)  # The mean of the weak set is 7.8.


def test_a_middle_label_that_one_set_lacks_follows_the_others(score):
    labels = {1: ["S1", "A"], 4: ["S2", None], 7: ["S3", "A"]}
    rows = [[*labels.get(n, [None, None]), *row[2:]] for n, row in enumerate(sets(GOOD, WEAK, GOOD))]
    labels = ["Set", "Mix", *HEADINGS[2:]]
    assert letters(score(rows, labels)) == "pppfffppp"
    assert letters(score(rows, labels, rows={"7": "skip"})) == "pppppppp"
    assert letters(score(rows, labels, rows={"5": "skip"})) == "pppffppp"


def test_a_label_anywhere_over_a_mean_row_is_that_of_its_set(score):
    rows = [row[1:] for row in sets(GOOD, WEAK, GOOD)]
    rows = [[{0: "A", 4: "B", 6: "C"}.get(n), *row] for n, row in enumerate(rows)]
    for place, load in ((9, 11.4), (6, 7.8), (3, 11.4)):
        rows.insert(place, [None, "Mean", load, 3.1])
    assert letters(score(rows, ["Mix", *HEADINGS[1:]])) == "pppfffppp"


@pytest.mark.parametrize("columns", [(0, 2, 3), (0, 1, 2, 3)], ids=["unnamed", "named"])
def test_a_label_written_a_row_too_early_does_not_lift_a_weak_set(score, columns):
    rows = sets(GOOD, WEAK, GOOD, GOOD)
    rows[5][0] = "S3"
    frame = score([[row[at] for at in columns] for row in rows], [HEADINGS[at] for at in columns])
    assert letters(frame) == "pppnnnnnnppp"


def test_a_specimen_that_was_tested_later_and_written_at_the_end(score):
    rows = sets(
        GOOD, WEAK, GOOD, extra=[dt.date(2026, 3, 2)] * 5 + [dt.date(2026, 3, day) for day in (9, 4, 4, 4)]
    )
    rows.append(rows.pop(5))
    assert letters(score(rows, [*HEADINGS, "Date"])) == "pppnnpppf"


def test_a_word_on_soaking_does_not_take_two_weak_specimens_out_of_their_set(score):
    rows = sets(GOOD, (8.4, 7.3, 7.2), GOOD, extra=[*[None] * 4, *["immersed too long"] * 2, *[None] * 3])
    assert by_answer(score, rows, [*HEADINGS, "Remarks"]) == ["pppnnnppp", "ppppnnppp", "pppfffppp"]


@pytest.mark.parametrize("cells", [["S2", "2C", "<7", ">6"], ["retest:", None, 6.9, 3.2]], ids=str)
def test_a_weak_specimen_that_looks_like_limits_or_a_note(score, cells):
    rows = [[*row, "AC 14", "North"] for row in sets(GOOD, WEAK, GOOD)]
    rows[5] = cells
    frame = score(rows, [*HEADINGS, "Mix", "Contractor"])
    assert "p" not in letters(frame)[3:5]


@pytest.mark.parametrize(
    ("loads", "expected"),
    [((8.1, 8.2, "6.1*"), "nnn"), ((7.1, 17.2, None), "nnn"), ((8.1, 8.2, "-"), "ppn")],
    ids=["unreadable", "slip", "as usual"],
)
def test_a_lab_that_breaks_two_of_three_specimens(score, loads, expected):
    assert letters(score(sets(loads, *[(11, 11.2, None)] * 4)))[:3] == expected


def daily(*loads):
    return [[dt.date(2026, 3, 1 + day), *row[2:]] for day, own in enumerate(loads) for row in sets(own)]


def test_rows_of_averages_are_not_averaged_again(score):
    frame = score(daily(GOOD, (9, 7.5, 8.8), GOOD), ["Date", "Average stability (kN)", "Average flow (mm)"])
    assert (letters(frame), frame.attrs["questions"]) == ("ppppfpppp", [])


def test_the_samples_of_a_day_are_not_taken_for_replicates(score):
    headings, loads = ["Date", *HEADINGS[2:]], (9, 7.5, 8.8)
    uneven = daily(GOOD[:2], loads, GOOD[:1], GOOD[:2])
    assert by_answer(score, uneven, headings) == ["ppnnnppp", "pppfpppp", "pppppppp"]
    even = daily(GOOD, loads, GOOD)
    assert letters(score(even, headings)) == "p" * 9
    placed = [[*row, f"{n}+200"] for n, row in enumerate(even)]
    assert letters(score(placed, [*headings, "Chainage"])) == "pppnnnppp"


def test_a_second_log_that_is_not_read_is_named_beside_the_count(score):
    rows = [[*own, None, *other] for own, other in zip(sets(GOOD, GOOD), sets(WEAK) + [[]] * 3, strict=True)]
    summary = score(rows, [*HEADINGS, None, *HEADINGS]).attrs["summary"]
    assert "2 sets: 2 pass.\n  Not read, so not counted here: columns F–I." in summary


def test_names_show_that_labels_written_once_stand_in_the_middle_of_their_sets(score):
    rows = sets((11, 11.2), (9.1, 9.2), (7.3, 8.2, 8.3), (11, 11.1), (12, 12.1))
    rows = [[row[0] if n in (0, 2, 5, 7, 9) else None, *row[1:]] for n, row in enumerate(rows)]
    assert "p" not in letters(score(rows))[4:7]


@pytest.mark.parametrize("shown_by", ["numbers", "empty rows", "nothing"])
def test_no_row_of_a_failing_set_passes_wherever_its_label_stands(score, shown_by):
    draw = random.Random(shown_by)
    for _ in range(12):
        own = [[round(draw.gauss(level, 0.4), 2) for _ in range(3)] for level in (11, 7.9, 9, 8.1, 7.8, 12)]
        # With nothing else to go by, only a first row without a label shows that the labels wander.
        labelled = [1, 1, 1, *(draw.randrange(3) for _ in own[3:])]
        if shown_by != "nothing":
            labelled[0] = 0
        rows = []
        for number, loads in enumerate(own):
            for at, load in enumerate(loads):
                name = at + 1 if shown_by == "numbers" else 3 * number + at
                rows.append([f"S{number}" if at == labelled[number] else None, name, load, 3 + at / 10])
            rows += [[]] * (shown_by == "empty rows")
        fails = [round(sum(loads) / 3, 9) < 8 for loads in own for _ in loads]
        assert ("p", True) not in zip(letters(score(rows)), fails, strict=True)


@pytest.mark.parametrize("suffix", ["xlsx", "xls", "ods"])
def test_a_comment_on_the_result_that_passes_its_set_is_seen(score, libreoffice, tmp_path, suffix):
    rows = sets((7.7, 7.9, 8.7), GOOD)
    assert letters(score(rows)) == "pppppp"
    score(rows, decorate=lambda _, sheet: sheet.write_comment("C4", "Machine slipped"))
    libreoffice.recalculate(tmp_path / "log.xlsx", saved := tmp_path / f"saved.{suffix}")
    assert letters(mixsheet.score(saved, spec=tmp_path / "limits.csv", model="none")) == "nnnppp"


def test_a_pass_on_a_short_set_is_noted(score):
    assert "fewer than the usual 3 specimens: rows 5–6." in score(sets(GOOD, GOOD[:2], GOOD)).attrs["summary"]


def test_a_full_stop_after_a_label_does_not_part_a_set(score):
    rows = sets((7.9, 8.2, 8.3), GOOD, extra=["North.", *["North"] * 5])
    assert letters(score(rows, [*HEADINGS, "Contractor"])) == "pppppp"
