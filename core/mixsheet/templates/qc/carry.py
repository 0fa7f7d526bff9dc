"""What a new QC workbook takes over: from an earlier one, from a mix design, or from `--spec`."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from mixsheet.errors import InputError
from mixsheet.marshall.gradation import bands
from mixsheet.marshall.specifications import Specification
from mixsheet.marshall.verdict import PASS
from mixsheet.models.predictor import Predictor
from mixsheet.templates.labels import label
from mixsheet.templates.limits import WAIVED
from mixsheet.templates.marks import RESULT_MARK
from mixsheet.templates.qc.catalogue import title_of
from mixsheet.templates.qc.entries import KIND, Entries, Row, noted
from mixsheet.templates.qc.lots import DECISIONS
from mixsheet.templates.qc.period import TOTALS
from mixsheet.templates.qc.predictions import further_inputs, input_heading
from mixsheet.templates.qc.records import Judged, entries_of
from mixsheet.templates.qc.results import RESULTS, SIEVES
from mixsheet.templates.qc.saved_limits import own_specifications
from mixsheet.templates.qc.typed import SavedTemplate
from mixsheet.templates.qc.version1 import own_limits


def carried_on(path: Path, predictors: Sequence[Predictor]) -> Entries:
    """Return the entries that a new workbook starts with."""
    book = SavedTemplate(path)
    if book.kind == "design":
        return _from_design(book)
    if book.kind != KIND:
        raise InputError(
            f"--from {path} is not a QC or design workbook that mixsheet made. Give one of those."
        )
    entries = entries_of(book)
    entries.terms = {key: value for key, value in entries.terms.items() if not key.startswith("view_")}
    _close_lots(entries)
    _match_model_inputs(entries, predictors)
    return entries


def with_specification(entries: Entries, spec: Specification) -> Entries:
    """Return the entries with `spec` on offer, and chosen for each job mix that has none."""
    mixes = [
        mix and {"specification": title_of(spec)} | {k: v for k, v in mix.items() if v is not None}
        for mix in entries.rows["mix"]
    ]
    sieves = spec.bands[0].sieves if spec.bands else ()
    usual = {"sieves": _in_their_rows(list(sieves))} if 0 < len(sieves) <= len(SIEVES) and not mixes else {}
    if any(own.title == spec.title and own.limits != spec.limits for own in entries.specifications):
        raise InputError(
            f'The earlier workbook has other limits under the title "{spec.title}". Rename the file.'
        )
    return replace(
        entries,
        terms=usual | entries.terms,
        rows=entries.rows | {"mix": mixes or [{"specification": title_of(spec)}]},
        specifications=[*(own for own in entries.specifications if own.title != spec.title), spec],
    )


def _in_their_rows(values: list[float | None]) -> list[float | None]:
    """The dust sieve has the last row."""
    return [*[None] * (len(SIEVES) - len(values)), *values]


def _close_lots(entries: Entries) -> None:
    """Take out the lots that are decided and paid, and add them to the totals that are brought forward."""
    lots, terms = entries.rows["lot"], entries.terms
    if not any(lot.get("decision") for lot in lots):
        return
    judged, uses, closed = Judged(entries), Counter(label(lot.get("lot")) for lot in lots), set()
    for at, lot in enumerate(lots):
        name, decision, paid = (
            label(lot.get("lot")),
            label(lot.get("decision")).lower(),
            judged["lot_paid"][at],
        )
        if decision in DECISIONS and isinstance(paid, float) and name and uses[name] == 1:
            closed.add(name)
            for total, more in zip(TOTALS, (1, judged["lot_laid"][at], paid), strict=True):
                key = f"earlier_{decision}_{total}"
                terms[key] = more + (terms[key] if isinstance(terms.get(key), float | int) else 0)
    for unit in ("lot", "sample", "specimen", "core"):
        entries.rows[unit] = [
            row for row in entries.rows[unit] if row and label(row.get("lot")) not in closed
        ]


def _match_model_inputs(entries: Entries, predictors: Sequence[Predictor]) -> None:
    """Keep what was typed for an earlier model in the column of that heading, or else in the note."""
    columns = {input_heading(item): key for key, item in further_inputs(predictors).items()}
    for row in entries.rows["specimen"]:
        typed = {heading: row.pop(key) for key, heading in entries.model_inputs.items() if key in row}
        row |= {columns[heading]: value for heading, value in typed.items() if heading in columns}
        noted(row, *(f"{heading}: {value}" for heading, value in typed.items() if heading not in columns))


def _from_design(book: SavedTemplate) -> Entries:
    """Return a job mix with the design's optimum, blend, specification and band."""

    def result(key: str) -> list[Any]:
        return book.marked(RESULT_MARK + key)

    if book.version == 1:
        raise InputError(
            f"--from {book.path} is a design of the first format, which does not name its results. Type its "
            "binder content, Gsb and blend on the Job mixes and Gradings sheets."
        )
    verdict = str(result("verdict")[0] or "")
    if not isinstance(result("Pb")[0], float) or not verdict.startswith(PASS):
        raise InputError(
            f"--from {book.path}: the design does not pass ({verdict.rstrip('.') or 'no result'}). "
            "Complete or correct it, and save it in a spreadsheet program. To use it as it is, type its job "
            "mix on the Job mixes and Gradings sheets."
        )
    entries = Entries({key: book.value(key) for key in ("project", "contractor", "force_unit", "flow_unit")})
    mix = {key: result(key)[0] for key in ("Pb", "design_voids", "NMAS", "Gb", "Gsb", "band", "tolerances")}
    mix |= {key: book.value(key) for key in ("course", "contractor", "specification")}
    if mix["band"] not in {band.title for band in bands().values()}:
        mix["band"] = WAIVED
    entries.rows["mix"] = [mix | {"mix": book.value("mix") or "Mix 1", "note": f"From {book.path.name}"}]
    limits = [*own_limits(book, entries), *_own_grading(book)]
    entries.rows["limit"] = [row | {"mix": entries.rows["mix"][0]["mix"]} for row in _merged(limits)]
    entries.specifications = own_specifications(book, entries.rows["mix"])
    blend = [pair for pair in zip(result("sieves"), result("passing"), strict=True) if None not in pair]
    if len(blend) > len(SIEVES):
        raise InputError(
            f"--from {book.path} has {len(blend)} sieves, and a QC workbook takes {len(SIEVES)}."
        )
    if blend:
        sizes, passing = map(list, zip(*blend, strict=True))
        entries.terms["sieves"] = _in_their_rows(sizes)
        entries.rows["target"] = [
            dict(zip(SIEVES, _in_their_rows([round(p, 1) for p in passing]), strict=True))
        ]
    return entries


def _own_grading(book: SavedTemplate) -> list[Row]:
    """Return the limits on sieves that were typed in a design, and its tolerances if any was typed."""
    sieves, band = book.marked(f"{RESULT_MARK}sieves"), book.values("own_band")
    rows = [
        {"result": s, "low": low, "high": high}
        for s, low, high in zip(sieves, band[::2], band[1::2], strict=True)
    ]
    if any(book.values("own_tolerances")):
        results = [RESULTS["Pb"].word, *sieves]
        allowed = [
            *book.marked(f"{RESULT_MARK}Pb_tolerance"),
            *book.marked(f"{RESULT_MARK}sieve_tolerances"),
        ]
        rows += [{"result": result, "tolerance": own} for result, own in zip(results, allowed, strict=True)]
    return rows


def _merged(limits: list[Row]) -> list[Row]:
    """Return one row for each result that has a figure."""
    rows: dict[Any, Row] = {}
    for row in limits:
        rows.setdefault(row["result"], {}).update({key: v for key, v in row.items() if v is not None})
    return [row for result, row in rows.items() if result and len(row) > 1]
