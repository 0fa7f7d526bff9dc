"""A table of job mixes: each mix's gravities, course and limits, from the date on which they took effect."""

import re
from dataclasses import dataclass, replace
from functools import cache, cached_property, partial
from pathlib import Path

import numpy as np

from mixsheet.errors import InputError, asking
from mixsheet.expressions.tree import level_key
from mixsheet.logs.field import Field
from mixsheet.logs.limit_text import LOW, SIDE, side_of, typed_bounds, unread_limits
from mixsheet.logs.log import Log, missing_question, recognise
from mixsheet.logs.sets import label_codes
from mixsheet.logs.specifications import (
    NO_LIMIT,
    add_bounds,
    bounds_in,
    checked,
    limit_unit,
    limited_quantity,
    load_specification,
    may_hold_limits,
    read_limits,
)
from mixsheet.marshall.headings import is_measured, read_heading
from mixsheet.marshall.quantities import OF_THE_SET, QUANTITIES
from mixsheet.marshall.specifications import Limit, Specification
from mixsheet.marshall.units import convert
from mixsheet.tables.choices import Choices
from mixsheet.tables.chosen_columns import IGNORE, role_of
from mixsheet.tables.column import Column
from mixsheet.wording import fold

GRAVITIES = ("Gsb", "Gmm", "Gse", "Gb")
_DESIGN = re.compile(r"\b(jmf|job.mix|design|target|approved)\b", re.IGNORECASE)
_TOLERANCE = re.compile(r"tol|±|\+/?-|limit|range", re.IGNORECASE)
_LIMIT_WORD = re.compile(r"\b(limits?|spec\w*|require\w*)\b", re.IGNORECASE)
# A sieve, a revision or an identifier.
_NO_RESULT = re.compile(
    r"^\W*(#|no\.? ?|p ?)?\d|\b(pass\w*|sieve|rev\w*|version|no|id|code|year)\b", re.IGNORECASE
)
_END = re.compile(r"\b(until|till|to|end\w*|expir\w*|withdrawn|superseded)\b")
_ALWAYS, _NEVER = np.datetime64("0001-01-01"), np.datetime64("9999-12-31")


@dataclass(frozen=True)
class JobMixes:
    """One entry for each row of the table. A specification is None where the row names no limits.

    `owners` holds the contractor and the plant, where the table has them. A blank one stands for any.
    """

    name: str
    mixes: list[str]
    starts: np.ndarray
    ends: np.ndarray
    owners: dict[str, list[str]]
    gravities: dict[str, np.ndarray]
    courses: list[str] | None
    specifications: list[Specification | None]

    @property
    def are_dated(self) -> bool:
        return bool(((self.starts > _ALWAYS) | (self.ends < _NEVER)).any())

    @cached_property
    def _by_name(self) -> dict[str, list[int]]:
        """The places of each mix's rows, earliest first."""
        revisions: dict[str, list[int]] = {}
        for place in np.argsort(self.starts, kind="stable").tolist():
            revisions.setdefault(level_key(self.mixes[place]), []).append(place)
        return revisions

    def _revisions(self, labels: dict[str, str]) -> list[int]:
        """Return the rows for this mix from this contractor and plant; none if they are of several."""
        places = self._by_name.get(level_key(labels["mix"]), [])
        for key, names in self.owners.items():
            if own := fold(labels.get(key, "")):
                places = [place for place in places if fold(names[place]) in (own, "")]
                places = [place for place in places if names[place]] or places
            elif len({fold(names[place]) for place in places}) > 1:
                return []
        return places

    def match(self, log: Log) -> np.ndarray:
        """Return each log row's job mix: the latest of its name that was in force on its date, or -1."""
        if "mix" not in log.fields:
            raise asking(
                missing_question(log.table, "mix", f"it has no mix column to look up in {self.name}.")
            )
        labels = {key: log.fields[key].values for key in ("mix", *self.owners) if key in log.fields}
        which = label_codes(log, labels)
        is_dated = self.are_dated and "date" in log.fields
        days = log.fields["date"].values if is_dated else np.full(len(which), "NaT", "datetime64[D]")
        order, matches = np.argsort(which, kind="stable"), np.full(len(which), -1)
        for rows in np.split(order, np.cumsum(np.bincount(which))[:-1]):
            if revisions := self._revisions({key: values[rows[0]] for key, values in labels.items()}):
                latest = np.searchsorted(self.starts[revisions], days[rows], "right") - 1
                # A row without a date can be matched only to a mix that was never revised.
                latest[np.isnat(days[rows])] = 0 if len(revisions) == 1 else -1
                matches[rows] = np.append(revisions, -1)[latest]
        return np.where(days > self.ends[matches], -1, matches)


def read_job_mixes(path: Path, choices: Choices, default: Specification | None) -> JobMixes:
    """Read the table. `default` is for mixes that name no specification; own limits win."""
    choices = Choices(dates=choices.dates, roles=choices.roles)
    table = read_limits(path, choices, "mix")
    columns = [c for c in table.columns if role_of(c, choices) != IGNORE]
    bounds = {column: bound for column in columns if (bound := _bound(column, choices))}
    others = [_as_design_value(column) for column in columns if column not in bounds]
    fields = recognise(replace(table, columns=others), needed={"mix", "course", *GRAVITIES}).fields
    names = fields["mix"].column if "mix" in fields else None
    if names is None:
        raise InputError(f'{table.name} is not a job-mix table: it needs a column headed "Mix".')
    named = next((c for c in others if re.fullmatch(r"spec(ification)?", fold(c.heading))), None)
    if unread := [column for column in others if column is not named and _may_be_limit(column)]:
        raise unread_limits(unread)
    load = cache(partial(load_specification, choices=choices))  # Many rows may name one file.
    specifications = []
    for i in range(len(table)):
        base = load(named.texts[i], path.parent) if named and named.texts[i] else default
        if base:
            size, voids = (
                fields[key].standard[i] if key in fields else None for key in ("NMAS", "design_voids")
            )
            base = base.for_mix(size, voids)
        specifications.append(_with_own_limits(base, bounds, i, path))
    starts, ends = _period(others, names)
    owners = {key: list(item.values) for key, item in fields.items() if key in ("contractor", "plant")}
    _check_names(names, starts, owners)
    return JobMixes(
        table.name,
        names.texts,
        starts,
        ends,
        owners,
        {key: _gravities(fields[key]) for key in GRAVITIES if key in fields},
        list(fields["course"].values) if "course" in fields else None,
        specifications,
    )


def _as_design_value(column: Column) -> Column:
    """Take "Design Gmm" for Gmm. In a log it is no measurement, but here it is wanted."""
    meaning = read_heading(_DESIGN.sub("", column.heading.replace("_", " ")))
    return replace(column, meaning=meaning) if meaning.key in GRAVITIES else column


def _gravities(item: Field) -> np.ndarray:
    assert item.column and item.quantity.plausible
    low, high = item.quantity.plausible
    for i, (text, value) in enumerate(zip(item.column.texts, item.standard, strict=True)):
        if text and not NO_LIMIT.fullmatch(text) and not low <= value <= high:
            raise InputError(f'{item.column.where(i)}: "{text}" cannot be {item.key}. Correct or clear it.')
    return item.standard


def _may_be_limit(column: Column) -> bool:
    """Whether a column's numbers are not known to describe the mix, as a design value or a sieve does."""
    heading = column.heading.replace("_", " ")
    describes = (
        column.meaning.key in OF_THE_SET or column.meaning.key == "specimen_id" or column.kind == "date"
    )
    describes |= bool(
        (_DESIGN.search(heading) and not _TOLERANCE.search(heading)) or _NO_RESULT.search(heading)
    )
    return not describes and may_hold_limits(column)


def _bound(column: Column, choices: Choices) -> tuple[str, str | None] | None:
    """The quantity and the side of a heading such as "Va min". "Max density" is Gmm, and no limit."""
    side, heading = side_of(column, choices), SIDE.sub("", column.heading.replace("_", " "))
    if column.meaning.key in ("Gmm", "NMAS") and not role_of(column, choices):
        return None
    meaning = read_heading(heading)
    key = quantity.key if (quantity := limited_quantity(heading)) else meaning.resembles
    # "Core density min" is no limit on Gmb, but "Flow max allowed" is one on flow.
    is_other = not quantity and "other" in read_heading(_LIMIT_WORD.sub("", heading)).meanings
    if side and (is_other or not is_measured(key)):
        raise InputError(f'{column.place}: its quantity is unknown. Use a heading such as "Va min".')
    return (str(key), side) if side or (is_measured(key) and any(map(typed_bounds, column.texts))) else None


def _with_own_limits(
    base: Specification | None, bounds: dict[Column, tuple[str, str | None]], i: int, path: Path
) -> Specification | None:
    limits = list(base.limits) if base else []
    own: dict[str, Column] = {}
    typed: dict[str, dict[str, tuple[float, Column]]] = {}
    for column, (key, heading_side) in bounds.items():
        quantity = QUANTITIES[key]
        unit = limit_unit(quantity, "", column.heading, column.place)
        found = bounds_in(column, i, heading_side, quantity, unit)
        add_bounds(
            typed.setdefault(key, {}), column, {s: convert(v, quantity.kind, unit) for s, v in found.items()}
        )
        for side, value in found.items():
            own[key] = column
            if all(limit.quantity != key for limit in limits):
                limits.append(Limit(key, unit=unit, applies_to="specimen"))
            for place, limit in enumerate(limits):
                if limit.quantity == key:
                    bound = round(convert(value, quantity.kind, unit, limit.unit), 9)
                    limit = replace(limit, low=bound) if side == LOW else replace(limit, high=bound)
                    limits[place] = limit if unit == limit.unit else replace(limit, same_unit=None)
    if not own:
        return base
    for limit in limits:
        if limit.quantity in own:
            checked(limit, own[limit.quantity].where(i))
    if base is None:
        return Specification(path.stem, f"Limits in {path.name}", path.name, tuple(limits))
    lacks = tuple(key for key in base.lacks if key not in own)
    return replace(
        base, title=f"{base.title}, with limits from {path.name}", limits=tuple(limits), lacks=lacks
    )


def _period(columns: list[Column], names: Column) -> tuple[np.ndarray, np.ndarray]:
    """Return each row's first and last day."""
    dated = [c for c in columns if c.kind == "date" or re.search(r"\b(date|from|since)\b", fold(c.heading))]
    ending = [column for column in dated if _END.search(fold(column.heading))]
    dated = [column for column in dated if column not in ending]
    if len(dated) > 1:
        dated = [c for c in dated if re.search(r"effective|from|since|start", fold(c.heading))]
        if len(dated) != 1:
            raise InputError(
                f'{names.grid.name} has several columns of dates. Name one of them "Effective date".'
            )
    starts, ends = np.full(len(names.rows), _ALWAYS), np.full(len(names.rows), _NEVER)
    for column in dated:
        starts = np.fmax(starts, _days(column))
    for column in ending:
        ends = np.fmin(ends, _days(column))
    return starts, ends


def _days(column: Column) -> np.ndarray:
    for i in np.flatnonzero(np.isnat(column.dates)).tolist():
        if (text := column.texts[i]) and not NO_LIMIT.fullmatch(text):
            raise InputError(f'{column.where(i)}: "{text}" is not a date. Write it like 2026-03-31.')
    return column.dates


def _check_names(names: Column, starts: np.ndarray, owners: dict[str, list[str]]) -> None:
    seen, spellings = set(), dict[str, str]()
    for i, name in enumerate(names.texts):
        other = spellings.setdefault(re.sub(r"[-_\s]", "", fold(name)), name)
        if level_key(other) != level_key(name):
            raise InputError(
                f'{names.where(i)}: "{name}" is nearly "{other}". If they are one mix, spell them '
                "the same. If they are two, give them clearly different names."
            )
        revision = (level_key(name), starts[i], *(fold(own[i]) for own in owners.values()))
        if not name or revision in seen:
            raise InputError(
                f"{names.where(i)}: each row needs a mix's name, and each revision its own effective date."
            )
        seen.add(revision)
