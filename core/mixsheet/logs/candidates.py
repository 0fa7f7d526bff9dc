"""Which columns of a table could hold each quantity, by their headings and the user's choices."""

from mixsheet.logs.field import could_be
from mixsheet.logs.loads import CORRECTED, RAW, file_loads
from mixsheet.marshall.headings import BINDER_OR_VOIDS, read_heading
from mixsheet.marshall.quantities import HEIGHT_READINGS, QUANTITIES
from mixsheet.tables.choices import Choices
from mixsheet.tables.column import Column
from mixsheet.tables.table import Table
from mixsheet.wording import fold

PB, BY_AGGREGATE = "Pb", "Pb_by_aggregate"
_BASES = {"mix": PB, "mixture": PB, "aggregate": BY_AGGREGATE, "agg": BY_AGGREGATE}
# A doubt about one of these stops the job, unless the caller names the quantities that it needs.
ESSENTIAL = frozenset(
    {PB, BY_AGGREGATE, CORRECTED, RAW, "Ps", "Gmb", "Gmm", "Gsb", "Gse", "Gb", "Va", "VMA", "VFA", "flow"}
    | {"mass_air", "mass_ssd", "mass_water", "volume", "height", *HEIGHT_READINGS, "diameter"}
    | {"dial_reading", "ring_factor", "correction_ratio", "course"}
)

Candidates = dict[str, list[Column]]


def is_none(heading: str) -> bool:
    return fold(heading) == "none"


def chosen_basis(choices: Choices) -> str | None:
    """Return the binder's quantity if --unit Pb names a basis instead of a unit."""
    return _BASES.get(fold(choices.units.get(PB, "")).removeprefix("% of "))


def find_candidates(table: Table, choices: Choices, unused: list[str]) -> Candidates:
    chosen = {key: table.column(name) for key, name in choices.columns.items() if not is_none(name)}
    found: Candidates = {}
    for column in table.columns:
        if column not in chosen.values() and (key := _key(column, unused)):
            found.setdefault(key, []).append(column)
    for key, columns in found.items():
        found[key] = [c for c in columns if not c.meaning.is_weak and c.kind != "empty"] or columns
    for key in choices.columns:
        found.pop(key, None)
    for key, column in chosen.items():
        if key in QUANTITIES:
            # --column picks a column; it does not overrule what the heading says of the binder's basis.
            headed = column.meaning.key or column.meaning.resembles
            found[BY_AGGREGATE if (key, headed) == (PB, BY_AGGREGATE) else key] = [column]
    _settle_pa(found, choices, unused)
    file_loads(found, choices)
    _settle_heights(found)
    basis = chosen_basis(choices)
    other = PB if basis == BY_AGGREGATE else BY_AGGREGATE
    if basis and other in found and basis not in found:
        found[basis] = found.pop(other)
    return found


def _key(column: Column, unused: list[str]) -> str | None:
    key = column.meaning.key
    if near := column.meaning.resembles:
        if near in ESSENTIAL and column.kind == "number":
            unused.append(
                f"column {column} was not read. If it is {near}, add --column {near}={column.letter}."
            )
        return None
    if key not in QUANTITIES:
        return key
    quantity = QUANTITIES[key]
    if not quantity.is_numeric:
        # "Data" is a date only in Portuguese.
        return None if key == "date" and column.kind == "text" else key
    # A bare "Binder" or "Aggregate" may as well give a grade or a type.
    is_bare = column.meaning.meanings in ({"binder"}, {"aggregate"}, {"content"}, {"water"}, {"air"}, {"dry"})
    if column.kind in ("text", "date") and (is_bare or column.unreadable.sum() == len(column.rows)):
        if not is_bare:
            unused.append(f"column {column} holds no numbers, so it was not read as {key}.")
        return None
    if is_bare and not could_be(quantity, column):
        unused.append(f"column {column} was not read: its values cannot be {quantity.label}.")
        return None
    described = read_heading(column.note).meanings
    if key == PB and "mix" not in column.meaning.meanings | described and {"aggregate", "mass"} <= described:
        return BY_AGGREGATE
    return key


def _settle_pa(found: Candidates, choices: Choices, unused: list[str]) -> None:
    columns = found.pop(BINDER_OR_VOIDS, [])
    has_binder = any(key in found or key in choices.columns for key in (PB, BY_AGGREGATE))
    has_voids = "Va" in found or "Va" in choices.columns
    if columns and has_binder != has_voids:
        found["Va" if has_binder else PB] = columns
    else:
        unused += [
            f"column {column} could be binder or air voids. Add --column Pb={column.letter} or "
            f"--column Va={column.letter}."
            for column in columns
        ]


def _settle_heights(found: Candidates) -> None:
    """One heading merged over several readings gives each of them a column."""
    columns = found.get("height", [])
    adjacent = [column.index - place for place, column in enumerate(columns)]
    is_one_heading = len({column.heading for column in columns}) == len(set(adjacent)) == 1
    if is_one_heading and 1 < len(columns) <= len(HEIGHT_READINGS) and HEIGHT_READINGS[0] not in found:
        found.update(zip(HEIGHT_READINGS, ([column] for column in found.pop("height")), strict=False))
