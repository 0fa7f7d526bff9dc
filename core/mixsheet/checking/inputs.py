"""What was typed in the input cells: limits that were changed, and inputs that are formulas."""

import re
from collections.abc import Iterator, Mapping

from mixsheet.checking.findings import CheckReport, Finding, shown, stretches
from mixsheet.checking.record import OriginalSheet, Record
from mixsheet.checking.saved import SavedSheet, same
from mixsheet.templates.marks import LIMIT_MARK
from mixsheet.wording import listed
from mixsheet.xlsx.addresses import Place, address

_RANDOM = re.compile(r"\bRAND(?:BETWEEN|ARRAY|\.NV|BETWEEN\.NV)?\(", re.IGNORECASE)
_LISTED = 5
_WITH_STARTING_FIGURES = ("Contract", "Pay")


def _limits(original: OriginalSheet) -> list[Place]:
    return [place for role, box in original.inputs if role in ("limit", "override") for place in box.cells()]


def are_terms_agreed(record: Record, earlier: Mapping[str, SavedSheet]) -> bool | None:
    """Return whether a QC workbook had a job mix when it was made or sent. None for any other template."""
    if not (target := record.target(f"{LIMIT_MARK}mix_mix")):
        return None
    sheet = earlier.get(target[0]) or record.sheets[target[0]]
    return any(place in sheet.values for place in target[1].cells())


def check_limits(
    original: OriginalSheet,
    saved: SavedSheet,
    earlier: SavedSheet | None,
    report: CheckReport,
    terms_agreed: bool | None,
) -> None:
    """Compare with the earlier copy or, without one, with the template as it was made.

    Whoever fills a sheet of limits that was left wholly open is trusted, and the report says so. A QC
    workbook's terms are open or agreed as a whole, and its starting figures are there to be changed.
    """
    before = earlier.values if earlier else original.values
    limits = _limits(original)
    # Once the laboratory has typed its terms on a sheet, whatever it left blank there is agreed too.
    settled = any(not same(original.values.get(place), before.get(place)) for place in limits)
    agreed = {
        place
        for role, box in original.inputs
        if earlier and role == "limit" and (settled or any(earlier.filled(box)))
        for place in box.cells()
    }
    trusted = []
    for place in limits:
        was, now = before.get(place), saved.values.get(place)
        if same(was, now) and not _follows_other_cells(saved, earlier, place):
            continue
        if terms_agreed is None:
            is_open = was is None and place not in agreed and original.roles[place] == "limit"
        else:
            is_open = not terms_agreed and (was is None or saved.name in _WITH_STARTING_FIGURES)
        if is_open and place not in saved.formulas:
            trusted.append(place)
        else:
            report.findings.append(
                Finding("limit changed", saved.name, address(*place), shown(was), saved.content(place))
            )
    if trusted:
        cells = listed([box.address() for box in stretches(trusted)], ", ", _LISTED)
        report.notes.append(
            f"{saved.name}: limits or targets were typed after mixsheet made the workbook ({cells}). If you "
            "did not type them, compare them with the contract."
        )


def _follows_other_cells(saved: SavedSheet, earlier: SavedSheet | None, place: Place) -> bool:
    """Whether a limit has become a formula, which may be right today and move tomorrow."""
    now, was = saved.formulas.get(place), earlier.formulas.get(place) if earlier else None
    return bool(now and not (was and was.meaning.same_as(now.meaning)))


def check_computed_inputs(original: OriginalSheet, saved: SavedSheet, report: CheckReport) -> None:
    typed = {place: f for place, f in saved.formulas.items() if original.roles.get(place) == "measurement"}
    random = {place for place, formula in typed.items() if _RANDOM.search(formula.text)}
    report.findings += _random_inputs(saved, random)
    if linked := [place for place, formula in typed.items() if place not in random and formula.references]:
        cells = listed([box.address() for box in stretches(linked)], ", ", _LISTED)
        report.notes.append(f"{saved.name}: some inputs are computed from other cells, not typed ({cells}).")


def _random_inputs(saved: SavedSheet, places: set[Place]) -> Iterator[Finding]:
    for box in stretches(places):
        yield Finding("random input", saved.name, box.address(), "", saved.content(box[:2]))
