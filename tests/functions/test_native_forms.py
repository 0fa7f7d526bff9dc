"""Each function, called through xlwings, against its native formula in LibreOffice and ironcalc."""

import itertools
import math
import random
import tempfile
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

import openpyxl
import pytest
import xlsxwriter

from mixsheet.expressions.tree import indicator, is_level
from mixsheet.functions.arguments import NotConvertible
from mixsheet.functions.cells import is_range
from mixsheet.functions.library import ModelLibrary
from mixsheet.functions.own_cells import reading
from mixsheet.functions.registry import FUNCTIONS
from mixsheet.learning.metrics import STATISTICS
from mixsheet.models.trained_input import TrainedInput
from mixsheet.xlsx.addresses import Box, absolute, address
from mixsheet.xlsx.calculate import Calculation
from mixsheet.xlsx.values import ERRORS
from mixsheet_addin import WORKBOOK_TAG, example
from support.cell_models import FORMULA, LONG, stored_rows, svr
from support.com import call_udf, column

STORED = stored_rows(adhesion=example.MODEL, formula=FORMULA, svr=svr(), long=LONG)
ERROR_TEXTS = {code: text for text, code in ERRORS.items()}
ERROR_FORMULAS = {ERRORS["#DIV/0!"]: "=1/0", ERRORS["#N/A"]: "=NA()"}
ODD_CELLS = (None, "n/a", "2.4", " ", 0.0, -1.0, *ERROR_FORMULAS)


class Trial:
    """A workbook of native formulas, with what the add-in gives for each. It is also their host."""

    models = ModelLibrary("", STORED)

    def __init__(self, path):
        self.path, self.book = path, xlsxwriter.Workbook(path)
        self.sheet = self.book.add_worksheet("S")
        self.next_row, self.values, self.vectors, self.expected, self.classic = 0, {}, {}, {}, set()

    def reserve(self, height):
        self.next_row += height
        return self.next_row - height

    def put(self, cells):
        rows = cells if is_range(cells) else [[cells]]
        top = self.reserve(len(rows))
        for (r, row), c in itertools.product(enumerate(rows, top), range(len(rows[0]))):
            if type(row[c]) is int:
                self.sheet.write_formula(r, c, ERROR_FORMULAS[row[c]])
            else:
                self.sheet.write(r, c, row[c])
        text = Box(top, 0, top + len(rows) - 1, len(rows[0]) - 1).address()
        self.values[text] = cells
        return text

    def value(self, argument):
        return self.values[argument]

    def vector(self, name, values):
        if values not in self.vectors:
            self.vectors[values] = Box.parse(self.put(column(*values))).absolute()
        return self.vectors[values]

    def helper(self, formula):
        self.sheet.write_formula(row := self.reserve(1), 0, formula)
        return absolute(row, 0)

    def add(self, name, *arguments, texts=None, whole=False):
        function = FUNCTIONS[name]
        rows = call_udf(name, *arguments, *[(WORKBOOK_TAG, "", STORED)] * function.takes_model)
        texts = texts or [self.put(argument) for argument in arguments]
        top = self.reserve(len(rows))
        if whole:
            formula = function.native(texts, self)
            self.sheet.write_array_formula(top, 0, top + len(rows) - 1, len(rows[0]) - 1, formula)
        for r, c in itertools.product(range(len(rows)), range(len(rows[0]))):
            self.expected[top + r, c] = (ERROR_TEXTS.get(rows[r][c], rows[r][c]), name, arguments)
            if not whole:
                formula = function.native(texts, self, (r, c) if len(rows) * len(rows[0]) > 1 else None)
                entered = "{=" + formula + "}" if function.needs_array_entry else formula
                self.sheet.write_formula(top + r, c, entered)
                self.classic.add((top + r, c))

    def check(self, libreoffice, ironcalc=True):
        self.book.close()
        libreoffice.recalculate(self.path, target := self.path.with_name("recalculated.xlsx"))
        sheet = openpyxl.load_workbook(target, data_only=True).active
        found = [("LibreOffice", at, sheet[address(*at)].value) for at in self.expected]
        if ironcalc:
            engine = Calculation(self.path)
            found += [("ironcalc", at, engine.value("S", *at)) for at in self.classic]
        wrong = [
            (engine, got, *self.expected[at])
            for engine, at, got in found
            if not same(got, self.expected[at][0])
        ]
        assert self.expected
        assert not wrong, f"{len(wrong)} of {len(found)} differ:\n" + "\n".join(map(str, wrong[:12]))


def same(got, wanted):
    if isinstance(wanted, float):
        return type(got) in (int, float) and math.isclose(got, wanted, rel_tol=1e-9, abs_tol=1e-11)
    return (got or "") == wanted


@pytest.fixture
def trial(tmp_path):
    return Trial(tmp_path / "trial.xlsx")


def literal(value):
    return f'"{value}"' if isinstance(value, str) else str(value).upper()


ROW_CALLS = [
    *((name, function.example) for name, function in FUNCTIONS.items() if hasattr(function, "rule")),
    ("MARSHALL_STABILITY", (" Base Course", 3.5, 2.4, 2.677, 2.542, "LB")),
    ("MARSHALL_FLOW", ("base", 3.5, 2.4, 2.677, 2.542, "0.25mm")),
    ("MEP_AWC_MS", (*FUNCTIONS["MEP_AWC_MS"].example, True)),
    ("MEP_ABC_MF", (*FUNCTIONS["MEP_ABC_MF"].example, True)),
    ("MIX_CORRECTION", (None, 530.0)),
]
MODEL_CALLS = [("adhesion", "SB4", "Wet ", 1.0), ("formula", 5.0, 4.0), ("svr", 5.0, 4.0)]


def spoiled(arguments, first=0):
    yield arguments
    for place, cell in itertools.product(range(first, len(arguments)), ODD_CELLS):
        yield (*arguments[:place], cell, *arguments[place + 1 :])


def test_every_example_as_cells_and_as_literals(trial, libreoffice):
    for name, function in FUNCTIONS.items():
        trial.add(name, *function.example)
        texts = [trial.put(cell) if is_range(cell) else literal(cell) for cell in function.example]
        trial.add(name, *function.example, texts=texts)
    assert not [item for item in trial.expected.values() if item[0] in ERRORS]
    trial.check(libreoffice)


def test_a_blank_a_word_or_an_error_in_each_argument(trial, libreoffice):
    for name, example_call in ROW_CALLS:
        for arguments in spoiled(example_call):
            trial.add(name, *arguments)
            if name in ("MIX_VA", "MIX_CORRECTION"):
                trial.add("MIX_STATUS", name, *arguments)
    for course, *inputs in spoiled(FUNCTIONS["MARSHALL_FLOW"].example, first=3):
        trial.add("MIX_STATUS", course, *inputs, texts=[literal(course), *map(trial.put, inputs)])
    for name, model_call in itertools.product(("MIX_PREDICT", "MIX_INTERVAL", "MIX_STATUS"), MODEL_CALLS):
        for arguments in spoiled(model_call, first=1):
            trial.add(name, *arguments)
    trial.check(libreoffice)


def test_ranges_cell_by_cell_and_as_one_array(trial, libreoffice):
    shuffle = random.Random(0)

    def varied(cell):
        near = [cell * shuffle.uniform(0.997, 1.003) if isinstance(cell, float) else cell for _ in range(8)]
        # In an array LibreOffice takes TRUE for 1, and does not keep the kinds of error apart.
        odd = (None, "n/a", -1.0, ERRORS["#N/A"]) if whole else ODD_CELLS
        return column(*(shuffle.choice(odd) if shuffle.random() < 0.06 else item for item in near))

    for whole in (False, True):
        for name, arguments in ROW_CALLS:
            trial.add(name, *map(varied, arguments), whole=whole)
        for name in ("MIX_PREDICT", "MIX_INTERVAL", "MIX_STATUS"):
            for model, *inputs in MODEL_CALLS[: 2 if whole else 3]:
                trial.add(name, model, *map(varied, inputs), whole=whole)
            trial.add(name, "formula", ((5.0, 4.0), (4.2, None), (4.5, 3.0), (9.0, 3.0)), whole=whole)
            trial.add(name, "formula", column(5.0, 4.0), whole=whole)
        trial.add("MIX_STATUS", column("wearing", "base", None), 4.0, 2.37, 2.66, 2.5, whole=whole)
        trial.add("MIX_VA", column(2.3, 2.4), ((2.35, 2.5, None),), whole=whole)
        trial.add("MIX_INPUTS", "formula", whole=whole)
    trial.check(libreoffice)


def test_nested_calls_and_expressions(trial, libreoffice):
    pb, gmb, gsb, gmm = map(trial.put, (4.0, 2.37, 2.66, 2.5))
    va = FUNCTIONS["MIX_VA"].native([gmb, gmm], trial)
    vma = FUNCTIONS["MIX_VMA"].native([pb, gmb, gsb], trial)
    vfa = FUNCTIONS["MIX_VFA"].native([va, vma], trial)
    voids = (5.2, 100 - 2.37 * 96 / 2.66)
    values = (96.0, 4.0, 2.37, 2.66, 2.5, *voids, 100 * (1 - voids[0] / voids[1]))
    for name in ("MEP_AWC_MS", "MEP_ABC_MF"):
        trial.add(name, *values, texts=[f"100-{pb}", pb, gmb, gsb, gmm, va, vma, vfa])
    trial.add("MIX_PREDICT", "svr", 5.0, 5.2, texts=['"svr"', f"{pb}+1", va])
    trial.add("MIX_VA", "2.37", 2.5, texts=[f'{gmb}&""', gmm])
    trial.add("MIX_CORRECTION", None, 530.0, texts=["", "500+30"])
    trial.add("MIX_VA", column(2.3, 2.4), 2.5, texts=["{2.3;2.4}", gmm])
    trial.check(libreoffice)


def test_a_formula_too_long_for_one_cell_uses_helpers(trial, libreoffice):
    for arguments in spoiled(("long", 5.0, 4.0), first=2):
        trial.add("MIX_PREDICT", *arguments)
    trial.check(libreoffice)


def test_functions_of_whole_ranges(trial, libreoffice):
    measured, predicted = (
        column(10.0, 12.0, None, 14.0, 15.0, 9.0),
        column(11.0, 11.0, 13.0, 14.5, 15.5, "n/a"),
    )
    trial.add("MIX_STATS", measured, predicted)
    for name in STATISTICS:
        trial.add("MIX_STATS", column(None, None), column(1.0, 2.0), name)
    trial.add("MIX_STATS", column(1.0, ERRORS["#DIV/0!"]), column(1.0, 2.0), "MAE")
    for arguments in spoiled(FUNCTIONS["MIX_PWL"].example, first=1):
        trial.add("MIX_PWL", *arguments)
    for cell in (*ODD_CELLS, " 7,9*", "<2", "-0.5", "-", "P200"):
        trial.add("MIX_PWL", column(5.0, 3.74, cell, 3.25), None, 5.0)
        trial.add("MIX_STATS", column(5.0, 3.74, cell), column(5.0, 4.0, 3.0), "MAE")
    pb, va = FUNCTIONS["MIX_OPTIMUM"].example
    stability, gmb = column(10.0, 12.0, 13.0, 12.5, 11.0), column(2.3, 2.33, 2.35, 2.345, 2.33)
    for voids in (None, 4.5, 9.0, "four"):
        trial.add("MIX_OPTIMUM", pb, va, stability, gmb, "mean-of-three", "point-to-point", voids)
    for cell in (None, "n/a", ERRORS["#DIV/0!"]):
        trial.add("MIX_OPTIMUM", pb, (*va[:-1], (cell,)))
    trial.check(libreoffice)


def test_a_formula_made_for_one_model_gives_no_number_for_another(trial, libreoffice):
    name = trial.put("formula")
    trial.add("MIX_PREDICT", "formula", 5.0, 4.0, texts=[name, "5", "4"])
    trial.book.close()
    libreoffice.recalculate(trial.path, target := trial.path.with_name("edited.xlsx"), {f"S!{name}": "svr"})
    assert openpyxl.load_workbook(target, data_only=True).active["A2"].value == "#N/A"


@pytest.mark.parametrize(
    ("name", "texts", "message"),
    [
        ("MIX_VA", ["A1"], r"MIX_VA\(Gmb, Gmm\)"),
        ("MIX_VA", ["A1:A3", "B1:B4"], "differ in size"),
        ("MIX_PREDICT", ['"absent"', "A1"], 'no model "absent"'),
        ("MIX_PREDICT", ['"formula"', "A1"], "takes 2 inputs"),
        ("MIX_PREDICT", ['"svr"', "A1:A3", "B1:B3"], "one row at a time"),
        ("MIX_PREDICT", [r'"\\server\share\m.json"', "A1"], "network path"),
        ("MIX_STATS", ["A1:A3", "B1:B3", '"kappa"'], "not a statistic"),
        ("MIX_OPTIMUM", ["A1:E1", "A2:E2"], "one column"),
    ],
)
def test_a_call_without_a_native_form_says_why(trial, name, texts, message):
    with pytest.raises(NotConvertible, match=message):
        FUNCTIONS[name].native(texts, trial)


def test_a_level_such_as_12_5_matches_under_a_decimal_comma(trial, libreoffice, monkeypatch):
    profile = tempfile.TemporaryDirectory(ignore_cleanup_errors=True)
    Path(profile.name, "user").mkdir()
    Path(profile.name, "user", "registrymodifications.xcu").write_text(
        '<oor:items xmlns:oor="http://openoffice.org/2001/registry">'
        '<item oor:path="/org.openoffice.Setup/L10N">'
        '<prop oor:name="ooSetupSystemLocale" oor:op="fuse"><value>id-ID</value></prop></item></oor:items>'
    )
    sieve = TrainedInput("Size", levels=("12.5", "19"))
    model = replace(FORMULA, inputs=(sieve,), body=3 + indicator(is_level("Size", "12.5")))
    rule = reading(model.predictor, ["Size"]).rule
    trial.sheet.write_formula(row := trial.reserve(1), 0, '=1.5&""')
    trial.expected[row, 0] = ("1,5", "the locale", ())
    for level, expected in ((12.5, 4.0), ("12.5", 4.0), (19.0, 3.0), (12.6, "#N/A")):
        formula = rule.value.native([trial.put(level)], trial, None)
        trial.sheet.write_formula(row := trial.reserve(1), 0, formula)
        trial.expected[row, 0] = (expected, "MIX_PREDICT", level)
    with monkeypatch.context() as patched:
        patched.setattr(tempfile, "TemporaryDirectory", lambda **_: profile)
        abroad = type(libreoffice)().__enter__()
    with ExitStack() as stack:
        stack.push(abroad)
        trial.check(abroad, ironcalc=False)
