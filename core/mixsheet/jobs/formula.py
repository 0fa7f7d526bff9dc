"""A model's formula as text to paste elsewhere."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path

from mixsheet.errors import InputError
from mixsheet.expressions.excel import number_literal
from mixsheet.expressions.readable import to_latex, to_readable
from mixsheet.expressions.split import SplitFormula
from mixsheet.expressions.tree import Expr, var, vectors
from mixsheet.files import check_output, check_workbook_name
from mixsheet.functions.arguments import is_reference, shape
from mixsheet.functions.calculation import as_typed
from mixsheet.functions.named import functions_of, stems
from mixsheet.functions.own_cells import Reading, names_meant, reading
from mixsheet.functions.python_form import intercept_and_term, python_source
from mixsheet.marshall.quantities import QUANTITIES
from mixsheet.models.model import SUPPORT_VECTOR_WARNING, Model
from mixsheet.sheets import theme
from mixsheet.sheets.calculator import labelled
from mixsheet.sheets.layout import Book, Formula, Sheet
from mixsheet.sheets.vectors import VECTOR_SHEET
from mixsheet.training.findings import MAY_HAVE_POLES, verdict
from mixsheet.xlsx.addresses import MAX_COLUMNS, Box, Place, address, quote_sheet

# Without cells of the user's: inputs in row 2, steps in row 3, support vectors from row 6.
_INPUT_ROW, _STEP_ROW, _VECTOR_ROW = 1, 2, 5
# The words of --cell that name no input: where the prediction goes, and where a long formula's steps begin.
RESULT, _STEPS = "result", "steps"
_ENDS = ("Low end of the 90 % interval", "High end of the 90 % interval")
_PER_CELL = ("excel", "lambda")


@dataclass(frozen=True)
class FormulaText:
    """`notes` say what the formula's inputs are and how far to trust it."""

    text: str
    notes: tuple[str, ...]


def cells_named(options: Iterable[str]) -> dict[str, str]:
    """Return the cell for each word.

    >>> cells_named(["Pb=c14", "Gsb = Setup!$B$2"])
    {'Pb': 'c14', 'Gsb': 'Setup!$B$2'}
    """
    found: dict[str, str] = {}
    for option in options:
        word, _, cell = (part.strip() for part in option.rpartition("="))
        if not word or word in found:
            raise InputError(f"--cell {option}: give each input once, with its cell, as in --cell Pb=C14.")
        found[word] = cell
    return found


def formula(model: Model, form: str | None = None, cells: Mapping[str, str] | None = None) -> FormulaText:
    """Write the model as "text", "latex", "python", "excel" or "lambda". The last three guard the domain.

    Args:
        form: By default "text", or "excel" if there are `cells`.
        cells: The cell of each input, or of what an input is worked out from. See `own_cells`.
    """
    _require_formula(model)
    form, given = form or ("excel" if cells else "text"), dict(cells or {})
    if given and form not in _PER_CELL:
        raise InputError(f"--cell is for --as excel and --as lambda, not for --as {form}.")
    if form in _PER_CELL:
        return _Spreadsheet(model, given).written(form)
    writers: dict[str, Callable[[Model], str]] = {"text": _text, "latex": _latex, "python": python_source}
    legend = model.symbols.legend if form == "latex" and not vectors(model.predictor.value) else {}
    notes = [*_notes(model, {}), *(f"  {symbol} = {meaning}" for symbol, meaning in legend.items())]
    return FormulaText(writers[form](model), tuple(notes))


def write_formulas(model: Model, cells: Mapping[str, str], output: Path, force: bool = False) -> FormulaText:
    """Write a workbook with the formulas in the cells where they belong, and return what to do with it.

    Excel translates copied cells, where pasted text needs English names, commas and decimal points.

    Args:
        cells: As for `formula`. `RESULT` names the first cell of the formulas' row.
    """
    from mixsheet.jobs.template import write_book

    _require_formula(model)
    check_workbook_name(output)
    check_output(output, force=force)
    if vectors(model.predictor.value):
        raise InputError(
            "This model is an SVR, whose formula needs a sheet of its own. To add it to your log, use "
            "`mixsheet score` with --model. For a formula to copy, train again with --method set to MEP."
        )
    if other := next((cell for cell in cells.values() if "!" in cell), None):
        raise InputError(f"{other}: all the cells must be on the formulas' own sheet. Give no sheet name.")
    given = dict(cells)
    first = given.pop(RESULT, None)
    book, written = _Spreadsheet(model, given).book(first)
    write_book(book, output)
    return written


def _require_formula(model: Model) -> None:
    if model.method == "mean":
        raise InputError(verdict(model))


def _place(word: str, cell: str) -> Place:
    if not (is_reference(cell) and shape(cell) == (1, 1)):
        raise InputError(f'The cell for {word} is "{cell}". Please give one cell, such as C14 or $C$14.')
    return Box.parse(cell.rpartition("!")[2])[:2]


def _notes(model: Model, sources: Mapping[str, str]) -> list[str]:
    """Return the model's domain and error. `sources` say where each input or condition comes from."""

    def line(name: str, unit: str, domain: str, otherwise: str = "") -> str:
        source = sources.get(name, otherwise)
        return f"  {labelled(name, unit)}: {domain}" + (f" ({source})" if source else "")

    notes = [
        f"{model.target} by the {model.predictor.name}, which holds only for:",
        *(f"  {value}" for value in model.scope.values()),
        *(line(item.name, item.unit, item.domain_text) for item in model.inputs),
        *(line(item.name, item.unit, item.domain_text, "not checked here") for item in model.fixed),
        verdict(model),
    ]
    if interval := model.predictor.interval_text(model.spoken_unit):
        notes.append(f"The 90 % prediction interval is {interval}.")
    if model.settings.get("proven_finite") is False:
        notes.append(MAY_HAVE_POLES)
    return [*notes, SUPPORT_VECTOR_WARNING] if vectors(model.predictor.value) else notes


def _text(model: Model) -> str:
    if not vectors(model.predictor.value):
        return model.formula
    return f"{model.target} = {_with_sum(model, to_readable, '{} + Σ over the table of ({})')}"


def _latex(model: Model) -> str:
    if not vectors(model.predictor.value):
        return to_latex(model.symbols.expression)
    return _with_sum(model, to_latex, r"{} + \sum \left({}\right)")


def _with_sum(model: Model, printed: Callable[[Expr], str], pattern: str) -> str:
    inner = var("SVR")
    total = pattern.format(*map(printed, intercept_and_term(model)))
    return printed(model.in_target_unit(inner)).replace(printed(inner), total) + _table(model)


def _table(model: Model) -> str:
    """The support vectors, if any, separated by tabs."""
    columns = vectors(model.predictor.value)
    headings = "\t".join(" ".join(name.split()) for name in columns)
    rows = ("\t".join(map(number_literal, row)) for row in zip(*columns.values(), strict=True))
    return "\n".join(["", "", headings, *rows]) if columns else ""


class _Spreadsheet:
    """The forms that read cells: the user's own, or else one for each input along row 2."""

    def __init__(self, model: Model, given: dict[str, str]) -> None:
        owners: dict[tuple[str, Place], str] = {}
        for word, cell in given.items():
            if (owner := owners.setdefault((cell.rpartition("!")[0], _place(word, cell)), word)) != word:
                raise InputError(f"{cell} is given for both {owner} and {word}. Give each its own cell.")
        self._model, steps = model, given.pop(_STEPS, None)
        self._is_own = bool(given)
        names = names_meant(model.predictor, given, model.naming.applied(_all_inputs(model)).legend)
        usual = {item.name: address(_INPUT_ROW, at) for at, item in enumerate(model.inputs)}
        self._cells = dict(zip(names, given.values(), strict=True)) or usual
        self._reading: Reading = reading(model.predictor, list(self._cells), model.spread)
        self._next_step = self._first_step(steps)
        self._steps: dict[str, str] = {}  # The cell of each step, by its formula.

    def _first_step(self, chosen: str | None) -> Place:
        if chosen:
            return _place(_STEPS, chosen)
        places = [_place(*item) for item in self._cells.items()]
        return (places[0][0], max(column for _, column in places) + 2) if self._is_own else (_STEP_ROW, 0)

    def _vector_ranges(self, on_own_sheet: bool) -> dict[str, str]:
        top, sheet = (1, VECTOR_SHEET) if on_own_sheet else (_VECTOR_ROW, None)
        columns = enumerate(vectors(self._model.predictor.value).items())
        return {
            name: Box(top, at, top + len(values) - 1, at).absolute(sheet) for at, (name, values) in columns
        }

    def written(self, form: str) -> FormulaText:
        text, notes = self._lambdas() if form == "lambda" else self._formulas()
        if vectors(self._model.predictor.value):
            is_apart = self._is_own or form == "lambda"
            place = f"A1 of a new sheet named {quote_sheet(VECTOR_SHEET)}" if is_apart else f"A{_VECTOR_ROW}"
            notes.insert(0, f"First paste the table with its headings at {place}.")
        sources = {} if form == "lambda" and not self._is_own else self._sources()
        return FormulaText(
            text + _table(self._model), (*_notes(self._model, sources), *self._others(), *notes)
        )

    def book(self, first: str | None) -> tuple[Book, FormulaText]:
        """Return a workbook whose results, and then any steps, lie side by side from the cell `first`."""
        results, (row, left) = self._results(), _place(RESULT, first) if first else self._next_step
        self._next_step = row, left + len(results)
        formulas = [self._formula(expression) for expression in results.values()]
        box, sheet = Box(row, left, row, self._next_step[1] - 1), Sheet("Formulas")
        if box.right >= MAX_COLUMNS:
            raise InputError(f"There is no room to the right of {first}. Choose another cell for the result.")
        for name, cell in self._cells.items():
            if box.holds(*(place := _place(name, cell))):
                raise InputError(
                    f"The formulas need {box.address()}, but {cell} is an input. Choose free cells."
                )
            sheet.put(*place, None, theme.INPUT)
        for column, text in enumerate((*formulas, *self._steps), left):
            sheet.put(row, column, Formula(text), theme.WRAPPED if column == left + 1 else theme.number(2))
        sheet.widths[left + 1], sheet.heights[row] = 48, 48
        advice = f"Copy {box.address()} from {{}}, and paste it at {address(row, left)} in your own sheet."
        places = (f"{address(row, column)}: {label}." for column, label in enumerate(results, left))
        notes = (*places, *_notes(self._model, self._sources()), *self._others())
        flow = theme.Flow(about := Sheet("Notes", widths={0: 110}), 0)
        for line in (advice.format(f"the sheet {sheet.name}"), *notes):
            flow.paragraph(line.strip())
        return Book([sheet, about]), FormulaText(advice.format("the new workbook"), notes)

    def _sources(self) -> dict[str, str]:
        found = {name: f"in {cell}" for name, cell in self._cells.items()}
        for name, origins in self._reading.derived.items():
            found[name] = f"worked out from {', '.join(self._cells[origin] for origin in origins)}"
        return found | dict.fromkeys(self._reading.unchecked, "not in the formula, and NOT checked")

    def _others(self) -> list[str]:
        """Return a note on each cell that holds no input of the model."""
        own = {item.name for item in (*self._model.inputs, *self._model.predictor.conditions)}
        read = self._reading.rule.outcome.status.variables
        return [
            f"{cell} holds {labelled(name, QUANTITIES[name].unit)}."
            if name in read
            else f"{cell} is not needed."
            for name, cell in self._cells.items()
            if name not in own
        ]

    def _results(self) -> dict[str, Expr]:
        outcome = self._reading.rule.outcome
        ends = self._model.predictor.interval(outcome.value) or ()
        return {"Prediction": outcome.value, "Status": outcome.status, **dict(zip(_ENDS, ends, strict=False))}

    def _formulas(self) -> tuple[str, list[str]]:
        blocks = []
        for label, expression in self._results().items():
            known, text = len(self._steps), self._formula(expression)
            steps = [f"In {cell}: ={step}" for step, cell in list(self._steps.items())[known:]]
            blocks.append([label, *steps, f"={text}"])
        prediction, others = blocks[0], [line for block in blocks[1:] for line in block]
        notes = ["If a step's cell is in use, choose free ones: --cell steps=AA2."] if self._steps else []
        if self._is_own:
            return "\n".join([*prediction, *others]), notes
        notes.append("With --cell, the formulas read your own cells, and need only the formula's inputs.")
        return "\n".join(prediction[1:]), [*notes, "", *others]

    def _formula(self, expression: Expr) -> str:
        """Return a formula. If it is too long for one cell, its steps are added to `_steps`."""

        def step(text: str) -> str:
            if text not in self._steps:
                row, column = self._next_step
                if column >= MAX_COLUMNS:
                    raise InputError("There is no room for the formula's steps. Add --cell steps=AA2.")
                self._steps[text], self._next_step = address(row, column), (row, column + 1)
            return self._steps[text]

        references = self._cells | {as_typed(name): cell for name, cell in self._cells.items()}
        references |= self._vector_ranges(self._is_own)
        return SplitFormula(expression, max([12, *map(len, references.values())])).written(references, step)

    def _lambdas(self) -> tuple[str, list[str]]:
        predictor, ranges = self._model.predictor, self._vector_ranges(True)
        functions = functions_of(
            predictor, self._reading.rule, stems([predictor])[0], lambda name, _: ranges[name]
        )
        notes = ["In Excel 365 or 2024, give each formula the name above it: Formulas > Name Manager > New."]
        if self._is_own:
            arguments = ",".join(self._cells.values())
            notes += [f"  ={function.name}({arguments})" for function in functions if function.help]
        else:
            notes += [f"  ={function.signature}" for function in functions if function.help]
        notes.append("`mixsheet template functions --model` writes a workbook that has them already.")
        return "\n".join(line for function in functions for line in (function.name, function.typed)), notes


def _all_inputs(model: Model) -> Expr:
    """Return an expression that holds each numeric input, so that the legend has each one's symbol."""
    return Expr("add", tuple(var(item.name) for item in model.inputs if not item.levels))
