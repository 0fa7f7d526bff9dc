"""`mixsheet share`: a copy of a workbook that needs no add-in, and holds nothing that was not meant to go."""

import io
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from mixsheet.errors import InputError
from mixsheet.files import atomic_write, check_output
from mixsheet.functions.library import ModelLibrary
from mixsheet.sharing import (
    attachments,
    charts,
    comments,
    hidden,
    identity,
    links,
    settings,
    shapes,
    sheets,
    trained,
)
from mixsheet.sharing.breakage import Breakage, drop_names
from mixsheet.sharing.conversion import Conversion, add_in_links
from mixsheet.sharing.draft import Draft
from mixsheet.sharing.kinds import Decisions, Undecided
from mixsheet.sharing.leftovers import Leftovers, unlink_unused
from mixsheet.sharing.looks import Looks
from mixsheet.sharing.ours import Ours
from mixsheet.sharing.remnants import remove_remnants
from mixsheet.sharing.seen import Seen
from mixsheet.sharing.summaries import drop_summaries
from mixsheet.sharing.sweep import SUFFIXES, sweep
from mixsheet.sharing.unseen_cells import CellFinder
from mixsheet.sharing.view import SheetView
from mixsheet.sheets.additions import CALCULATOR_SHEET
from mixsheet.wording import listed
from mixsheet.xlsx.addresses import address, column_letters, quote_sheet
from mixsheet.xlsx.package import Package

__all__ = ["Shared", "Undecided", "share"]

_OPAQUE = ("macros", "embedded-objects", "custom-xml")


@dataclass(frozen=True)
class Shared:
    """What was done. `kept` and `removed` say, for each kind, where it was."""

    output: Path
    converted: int
    kept: dict[str, list[str]]
    removed: dict[str, list[str]]
    notes: list[str]

    def __str__(self) -> str:
        lines = [f"Formulas that no longer need the add-in: {self.converted:,}."] if self.converted else []
        for verb, kinds in (("Removed", self.removed), ("Kept", self.kept)):
            lines += [f"{verb} {kind}: {listed(places)}." for kind, places in kinds.items()]
        return "\n".join(
            [*lines, *self.notes, f"Wrote {self.output}, without author names and folder names."]
        )


def share(
    source: Path | str,
    output: Path | str | None = None,
    keep: Iterable[str] = (),
    remove: Iterable[str] = (),
    *,
    force: bool = False,
    model_folder: Path | str | None = None,
) -> Shared:
    """Write the copy to send, by default beside `source`.

    Args:
        keep: Kinds from `sharing.kinds.KINDS`, as is `remove`.
        model_folder: Where a call's model file is looked for, if not beside `source`.

    Raises:
        Undecided: If the workbook holds a kind that is in neither list.
        InputError: If a call cannot be converted, or a removal would break something. Nothing is written.
    """
    source, decisions = Path(source), Decisions(keep, remove)
    suffix = ".xlsm" if source.suffix.lower() == ".xlsm" and "macros" not in decisions.remove else ".xlsx"
    output = source.with_name(f"{source.stem}.shared{suffix}") if output is None else Path(output)
    if output.suffix.lower() not in SUFFIXES:
        raise InputError(f"{output}: the name must end in {' or '.join(SUFFIXES)}.")
    check_output(output, inputs=[source], force=force)
    draft = Draft(Package(source))
    folder = source.absolute().parent if model_folder is None else model_folder
    conversion = Conversion(draft, ModelLibrary(str(folder), list(trained.stored_rows(draft).values())))
    notes = _find(draft, decisions, Ours(draft), conversion)
    _convert(draft, conversion, decisions)
    if "macros" in decisions.among(decisions.keep) and output.suffix.lower() != ".xlsm":
        raise InputError(
            f"{output}: an .xlsx file cannot hold macros. End the name in .xlsm, or --remove macros."
        )
    for sheet, column in conversion.host.helper_sheets.items():
        notes.append(
            f"Long formulas use extra cells on {quote_sheet(sheet)}, from column {column_letters(column)}."
        )
    if conversion.unconfirmed:
        cells = listed([address(*spot[1:], spot.sheet) for spot in conversion.unconfirmed], ", ")
        notes.append(f"These cells were not calculated again, and keep their saved values: {cells}.")
    if shortened := _write(draft, conversion, output, "external-links" in decisions.keep):
        notes.append(f"Folder names were removed from cells, which now show: {listed(shortened)}.")
    if opaque := [kind for kind in _OPAQUE if kind in decisions.among(decisions.keep)]:
        notes.append(
            f"mixsheet cannot check inside {', '.join(opaque)}. Names and folders may be left there."
        )
    converted = conversion.cells + conversion.others
    return Shared(
        output, converted, decisions.among(decisions.keep), decisions.among(decisions.remove), notes
    )


def _find(draft: Draft, decisions: Decisions, ours: Ours, conversion: Conversion) -> list[str]:
    """Find what is hidden, and return notes on what goes without a choice.

    Larger things come first, since what lies inside something that goes needs no choice.
    """
    identity.strip_parts(draft)
    identity.strip_details(draft)
    training = trained.find_training_data(draft, decisions)
    accounted = trained.find_models(draft, decisions) | training | attachments.find_macros(draft, decisions)
    hidden.find_sheets(draft, decisions, ours, accounted)
    looks = Looks(draft.package)
    finder = CellFinder(draft, looks, ours, conversion.evaluator)
    views = [SheetView(draft, sheet, looks) for sheet in draft.sheets]
    for view in views:
        hidden.find_lines(draft, decisions, ours, view)
        if view.sheet not in accounted - training:
            finder.find(decisions, view)
        hidden.find_scenarios(draft, decisions, view.sheet)
        comments.find_comments(draft, decisions, view.sheet)
        remove_remnants(draft, view.sheet)
        shapes.find_shapes(draft, decisions, view, looks)
    notes = drop_summaries(draft, training | {CALCULATOR_SHEET})
    attachments.find_pivots(draft, decisions)
    attachments.find_objects(draft, decisions)
    shapes.find_unreadable_text(draft, decisions, looks)
    links.find_links(draft, decisions, add_in_links(draft))
    charts.find_orphans(draft, decisions)
    attachments.find_other_data(draft, decisions)
    return notes + _find_texts(
        draft, decisions, ours, [view for view in views if view.sheet not in draft.gone]
    )


def _find_texts(draft: Draft, decisions: Decisions, ours: Ours, views: list[SheetView]) -> list[str]:
    """Judge each text outside the cells by whether it says more than the cells that stay."""
    seen = Seen(draft)
    for view in views:
        settings.find_rules(draft, decisions, seen, ours, view.sheet)
        settings.clear_filters(draft, seen, view)
    settings.find_names(draft, decisions, seen)
    settings.find_headers(draft, decisions, seen)
    settings.find_web_links(draft, decisions, seen)
    leftovers = Leftovers(draft, decisions, seen)
    leftovers.clean()
    if not decisions.open:
        Breakage(draft).check(ours)
    if "hidden-names" not in decisions.keep:
        settings.drop_unused_names(draft, seen)
    notes = [f"Defined names also removed: {listed(names, ', ')}."] if (names := drop_names(draft)) else []
    return [*notes, "Descriptions that no sheet shows were removed."] if leftovers.dropped else notes


def _convert(draft: Draft, conversion: Conversion, decisions: Decisions) -> None:
    """Convert the add-in's calls, even while choices are open, so that one message lists all."""
    source, problem = draft.package.path, None
    try:
        conversion.run()
    except InputError as error:
        problem = error
    if users := list(conversion.host.vector_users):
        cells = listed(users, ", ")
        if decisions.removes("training-data", f"the support vectors of the SVR called in {cells}"):
            raise InputError(
                f"{source}: {cells} cannot be converted without an SVR's support vectors, which are training "
                "data. Nothing was written. Use a MEP formula (mixsheet train --method mep), or "
                "--keep training-data."
            )
    if decisions.open:
        raise Undecided(str(source), decisions.open, str(problem or ""))
    if problem:
        raise InputError(f"{source}: {problem} Nothing was written.") from problem


def _write(draft: Draft, conversion: Conversion, output: Path, keeps_cloud: bool) -> list[str]:
    charts.refresh(draft)
    comments.strip_authors(draft)
    unlink_unused(draft)
    sheets.write_sheets(draft)
    sheets.renumber_sheets(draft)
    conversion.host.add_vector_sheet()
    draft.edit.write(unswept := io.BytesIO())
    with atomic_write(output) as stream:
        copy = Package(draft.package.path, unswept.getvalue())
        return sweep(copy, output.suffix.lower(), stream, keeps_cloud)
