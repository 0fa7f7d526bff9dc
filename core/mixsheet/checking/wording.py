"""A report in words, for a terminal or a message box."""

from itertools import takewhile

from mixsheet.checking.findings import OF_VERDICTS, CheckReport, Finding
from mixsheet.wording import counted

_WIDTH, _CONTEXT = 100, 25
NOT_COMPARED = "The results were not compared with an earlier copy."


def tally(report: CheckReport) -> str:
    return counted(len(report.findings), "finding") if report.findings else "no findings"


def report_text(report: CheckReport, name: str) -> str:
    blocks = [
        *(
            f"Verdict changed: {change.lot}\n    was  {change.was}\n    is   {change.now}"
            for change in report.changes
        ),
        *map(_finding_text, report.findings),
        *(f"Note: {note}" for note in report.notes),
        f"{name}: {tally(report)}." + ("" if report.is_compared else f" {NOT_COMPARED}"),
    ]
    return "\n".join("".join(c if c.isprintable() or c == "\n" else "?" for c in block) for block in blocks)


def where(finding: Finding) -> str:
    """Return the sheet and the cells."""
    return " ".join("!".join(filter(None, (finding.sheet, finding.cells))).split())


def excerpts(finding: Finding) -> tuple[str, str]:
    """Return what was and what is. Two long formulas are shown from just before they part."""
    was, now = finding.was, finding.now
    if finding.kind in ("limit changed", *OF_VERDICTS):
        return was, now
    shared = sum(1 for _ in takewhile(bool, map(str.__eq__, was, now)))
    start = shared - _CONTEXT if shared > _WIDTH - _CONTEXT else 0
    return _excerpt(was, start), _excerpt(now, start)


def _finding_text(finding: Finding) -> str:
    about = f" ({finding.about})" if finding.about else ""
    title = f"{where(finding)}: {finding.kind}{about}"
    if finding.kind in OF_VERDICTS:
        return title  # Both verdicts stand above.
    was, now = excerpts(finding)
    return f"{title}\n    was  {was}\n    is   {now}" if was else f"{title}\n    is   {now}"


def _excerpt(text: str, start: int) -> str:
    excerpt = text[start : start + _WIDTH].replace("\n", " ")
    return ("..." if start else "") + excerpt + ("..." if len(text) > start + _WIDTH else "")
