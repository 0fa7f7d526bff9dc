"""A DataFrame or a dict as the columns that a model reads, and what else it tells of its rows."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mixsheet.errors import InputError
from mixsheet.expressions.numeric import Floats, Texts, evaluate
from mixsheet.expressions.tree import label, var
from mixsheet.marshall.correction import SIZE_SIGNS, is_six_inch
from mixsheet.marshall.headings import read_heading, stated_unit
from mixsheet.marshall.published import published_course
from mixsheet.marshall.quantities import QUANTITIES
from mixsheet.marshall.units import convert
from mixsheet.models.predictor import COURSE, SIZE, Input, Predictor, size_name
from mixsheet.wording import fold, name_key

Columns = dict[str, NDArray[Any]]


def read_rows(predictor: Predictor, data: Any) -> Columns:
    """Return the predictor's inputs, and each of its conditions that the data states."""
    if not hasattr(data, "keys"):
        raise InputError("Give the inputs as a DataFrame, or as a dict from each input's name to its values.")
    headings = list(data.keys())
    names = {name_key(item.name) for item in (*predictor.inputs, *predictor.fixed)}
    spare = [heading for heading in headings if name_key(str(heading)) not in names]
    columns = {
        item.name: _input(item, data, _matches(item.name, headings) or spare) for item in predictor.inputs
    }
    for item in predictor.fixed:
        columns |= _fixed(item, data, headings)
    columns |= _scope(predictor, data, headings)
    if any(c.ndim > 1 for c in columns.values()) or len({len(c) for c in columns.values()} - {1}) > 1:
        raise InputError("Each input must be one value or one column, and the columns of equal length.")
    # A model without inputs still answers once for each row.
    return columns or {"": np.zeros(max((np.size(data[key]) for key in headings), default=1))}


def as_numbers(values: Any) -> Floats:
    """Return the values as floats, with NaN for whatever is no number."""
    array = np.atleast_1d(values)
    if array.dtype.kind not in "fiub":
        array = np.vectorize(_number, otypes=[float])(array)
    return array.astype(float)


def _input(item: Input, data: Any, headings: Sequence[Any]) -> NDArray[Any]:
    """Return an input from the column of its name or, in the input's unit, from that of its quantity."""
    named = _matches(item.name, headings)
    if len(found := named or _holding(item.quantity, headings)) != 1:
        problem = "has more than one column" if found else "has no column"
        raise InputError(f'The data {problem} "{item.name}", which the model needs. Give it exactly one.')
    cells = data[found[0]]
    if item.levels:
        return _texts(cells)
    if item.fill is not None:
        _refuse_unread(item, cells)
    return as_numbers(cells) if named else _in_unit(found[0], cells, item.unit)


def _refuse_unread(item: Input, cells: Any) -> None:
    """A blank in this input stands for a typical value, which must not replace "160 C" or "4,8"."""
    for text in _texts(cells)[np.isnan(as_numbers(cells))]:
        if any(map(str.isdigit, text)):
            raise InputError(f'"{item.name}" holds "{text}". Give a plain number, or leave it blank.')


def _fixed(item: Input, data: Any, headings: Sequence[Any]) -> Columns:
    if not (found := _matches(item.name, headings) or _holding(item.quantity, headings)[:1]):
        return {}
    return {item.name: _input(item, data, found), item.entry_name: (_texts(data[found[0]]) != "") * 1.0}


def _scope(predictor: Predictor, data: Any, headings: Sequence[Any]) -> Columns:
    told: Columns = {}
    if "course" in predictor.scope and (found := _holding("course", headings)):
        names = _texts(data[found[0]]).tolist()
        courses = {name: published_course(name) or fold(name) for name in set(names)}
        told[COURSE] = np.array([courses[name] for name in names], object)
    if "specimens" in predictor.scope:
        signs = {
            key: _in_unit(name, data[name]) for key in SIZE_SIGNS for name in _holding(key, headings)[:1]
        }
        if signs:
            told[SIZE] = evaluate(size_name(is_six_inch({key: var(key) for key in signs})), signs)
    return told


def _holding(quantity: str | None, headings: Sequence[Any]) -> list[Any]:
    return [h for h in headings if quantity and read_heading(str(h)).key == quantity]


def _in_unit(heading: Any, cells: Any, unit: str | None = None) -> Floats:
    """Return a quantity in `unit`. Under a heading without a unit, the first plausible reading is taken."""
    meaning, values = read_heading(str(heading)), as_numbers(cells)
    quantity = QUANTITIES[meaning.key or ""]
    low, high = quantity.plausible or (-np.inf, np.inf)

    def is_plausible(source: str) -> bool:
        standard = convert(values, quantity.kind, source)
        return bool(((standard >= low) & (standard <= high)).any())

    stated = stated_unit(str(heading), quantity.kind)
    source = stated or next(filter(is_plausible, quantity.units), quantity.unit)
    return convert(values, quantity.kind, source, unit)


def _matches(name: str, headings: Sequence[Any]) -> list[Any]:
    return [h for h in headings if h == name] or [h for h in headings if name_key(str(h)) == name_key(name)]


def _texts(values: Any) -> Texts:
    cells = (
        values.to_numpy(object, na_value=None) if hasattr(values, "to_numpy") else np.array(values, object)
    )
    return evaluate(label("cell"), {"cell": np.atleast_1d(cells)})


def _number(cell: Any) -> float:
    try:
        return float(cell)
    except (TypeError, ValueError):
        return np.nan
