"""`mixsheet check`: what was altered in a template that has come back."""

from collections.abc import Collection, Mapping
from pathlib import Path

from mixsheet.checking import appearance, history, inputs, structure
from mixsheet.checking.findings import OF_LAYOUT, CheckReport, Finding
from mixsheet.checking.naming import Namer
from mixsheet.checking.record import Record, Returned
from mixsheet.checking.repeats import repeated_results
from mixsheet.checking.saved import SavedSheet
from mixsheet.checking.verdicts import compare_verdicts
from mixsheet.errors import InputError
from mixsheet.files import check_output, check_workbook_name, is_same_file
from mixsheet.templates.seal import SEAL_SHEET
from mixsheet.xlsx.calculate import Calculation
from mixsheet.xlsx.cells import counts_from_1904


def check(
    returned: Path | str,
    against: Path | str | None = None,
    output: Path | str | None = None,
    *,
    force: bool = False,
) -> CheckReport:
    """Compare a returned template with its own record, and with an earlier copy if one is given.

    Args:
        output: A workbook to write the report to as well.

    Raises:
        InputError: For a file that is not one of mixsheet's templates.
    """
    if output:
        check_workbook_name(Path(output))
        check_output(Path(output), inputs=[Path(file) for file in (returned, against) if file], force=force)
    book = Returned(Path(returned))
    earlier = None if against is None else _earlier_copy(Path(against), book)
    report = _compare(book, earlier)
    if output:
        from mixsheet.checking.report_book import report_book
        from mixsheet.jobs.template import write_book

        write_book(report_book(report, book.path.name, earlier.path.name if earlier else None), Path(output))
    return report


def _compare(book: Returned, earlier: Returned | None) -> CheckReport:
    report = CheckReport(is_compared=earlier is not None)
    record = _trusted_record(book, earlier, report)
    if record is None:
        return report
    moved = structure.moved_sheets(record, book)
    report.findings += [*moved.values(), *structure.changed_names(record, book, moved)]
    filled = [original for original in record.sheets.values() if original.inputs]
    typed = {one.name: sheet for one in filled if earlier and (sheet := earlier.inputs(one))}
    _check_cells(record, book, typed, moved, report)
    _check_results(record, book, typed, moved, report)
    calculation = _check_appearance(record, book, earlier, moved, report)
    if moved and book.record and book.record.digest != record.digest:
        # Another size or release differs in hundreds of its own cells, and "other template" says it all.
        report.findings = [finding for finding in report.findings if finding.kind not in OF_LAYOUT]
    report.findings = Namer(record, book).findings(report.findings)
    if earlier:
        compare_verdicts(record, book, calculation, earlier, report)
    if added := [name for name in book.package.sheets if name not in (*record.sheets, SEAL_SHEET)]:
        report.notes.append(f"These sheets were added, and are not checked: {', '.join(added)}.")
    if earlier is None:
        report.notes.append(
            "This file alone cannot show changed results or changed terms. Before you accept a lot, add "
            "--against with the copy that you sent or last accepted."
        )
    return report


def _not_a_template(book: Returned) -> InputError:
    return InputError(
        f"{book.path} was not made by `mixsheet template`, or all its marks are gone. If it should be one, "
        "add --against with the copy that you sent."
    )


def _earlier_copy(path: Path, book: Returned) -> Returned:
    earlier = Returned(path)
    if is_same_file(path, book.path):
        raise InputError(f"--against {path} is the returned file itself. Give the copy that you sent.")
    if earlier.record is None:
        raise InputError(f"--against {path} is not an intact mixsheet template. Give the copy that you sent.")
    if moved := structure.moved_sheets(earlier.record, earlier):
        raise InputError(
            f"--against {path}: its sheet {next(iter(moved))} is missing, or has had rows or columns "
            "inserted or deleted. Give a copy that passes `mixsheet check`."
        )
    return earlier


def _trusted_record(book: Returned, earlier: Returned | None, report: CheckReport) -> Record | None:
    """The earlier copy's record if there is one. None where there is nothing to compare with."""
    if not (earlier or book.is_template):
        raise _not_a_template(book)
    record = earlier.record if earlier else book.record
    if book.record is None:
        now = "missing or edited" + ("" if earlier else "; nothing else can be checked without --against")
        report.findings.append(
            Finding("record altered", SEAL_SHEET, "", "mixsheet's record of the template", now)
        )
    elif record and record.digest != book.record.digest:
        was, now = (f"template {one.digest[:8]}" for one in (record, book.record))
        report.findings.append(
            Finding("other template", SEAL_SHEET, "", was, f"{now}: not the one that was sent")
        )
    return record


def _check_cells(
    record: Record,
    book: Returned,
    earlier: Mapping[str, SavedSheet],
    moved: Collection[str],
    report: CheckReport,
) -> None:
    agreed = inputs.are_terms_agreed(record, earlier)
    for name, original in record.sheets.items():
        if name not in moved and (saved := book.sheet(name)):
            report.findings += structure.changed_cells(original, saved, moved)
            if original.inputs:
                inputs.check_limits(original, saved, earlier.get(name), report, agreed)
                inputs.check_computed_inputs(original, saved, report)


def _check_results(
    record: Record,
    book: Returned,
    earlier: Mapping[str, SavedSheet],
    moved: Collection[str],
    report: CheckReport,
) -> None:
    for name, original in record.sheets.items():
        if not (original.inputs and (saved := book.sheet(name))):
            continue
        if name in moved and structure.has_moved_columns(record, book, name):
            continue
        tables = [tests for tests in record.tests if tests.sheet == name]
        logs = [tests for tests in tables if not tests.rows_per_set]
        # A log's rows are known by what they hold, wherever they have moved.
        if (before := earlier.get(name)) and (logs or name not in moved):
            report.findings += history.changed_entries(original, tables, before, saved)
            for log in logs:
                report.notes += history.added_readings(log, before, saved)
        for tests in logs if name in moved else tables:
            report.findings += repeated_results(tests, saved)


def _check_appearance(
    record: Record, book: Returned, earlier: Returned | None, moved: Collection[str], report: CheckReport
) -> Calculation | None:
    """Returns the workbook calculated afresh, if it can be."""
    sheets = [
        (original, saved)
        for name, original in record.sheets.items()
        if name not in moved and (saved := book.sheet(name))
    ]
    if counts_from_1904(book.package) != (earlier is not None and counts_from_1904(earlier.package)):
        now = "the other date system, which moves every date by four years"
        report.findings.append(Finding("shown value is wrong", "", "dates", "", now))
    ours = {code for original in record.sheets.values() for code in original.formats}
    formats = appearance.disguising_styles(book.package, ours)
    report.findings += appearance.disguising_rules(book.package, ours)
    for original, saved in sheets:
        report.findings += appearance.hidden_parts(original, saved, saved.name in book.hidden_sheets, formats)
    has_results = any(saved.has_results for _, saved in sheets)
    if not has_results:
        report.notes.append("The formulas were saved without values. Open the workbook to calculate them.")
    if moved:
        return None
    try:
        calculation = Calculation(book.package)
    except InputError as error:
        if has_results and not report.findings:
            raise
        report.notes.append(str(error))
        return None
    for original, saved in sheets:
        # Nobody reads the hidden workings, and a wrong one matters only by what it makes visible.
        if has_results and not original.hidden:
            report.findings += appearance.wrong_values(original, saved, calculation)
    return calculation
