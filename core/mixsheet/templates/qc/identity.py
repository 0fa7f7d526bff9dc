"""What samples and cores share: a lot, a number, a status, and which of a test and its repeats counts."""

from mixsheet.expressions.tree import var
from mixsheet.marshall import acceptance
from mixsheet.marshall.acceptance import AGENCY, ORIGINAL, REFEREE, RETEST, STATUSES, USUAL_DAYS, VOID
from mixsheet.sheets.entries import DATE_ENTRY, TEXT_ENTRY, choice_entry
from mixsheet.templates.qc.frame import NO_LOT, Frame
from mixsheet.templates.qc.ledger import NUMBER, Branches, Ledger, label_key, rule
from mixsheet.templates.seal import Tests
from mixsheet.xlsx.spans import span

_COUNTS = acceptance.counts(*map(var, ("role", "retest_governs", "retested", "refereed")))
_REPEATS = {"retest": RETEST, "referee": REFEREE}


def ask_identity(ledger: Ledger) -> None:
    word = ledger.unit
    ledger.ask("lot", "Lot", 6, TEXT_ENTRY)
    ledger.ask("label", word.capitalize(), 7, TEXT_ENTRY)
    ledger.ask("date", "Date", 10.5, DATE_ENTRY)
    ledger.ask("status", "Status (blank for original)", 8, choice_entry(STATUSES))
    ledger.ask("of", f"Number of the original {word}", 8, TEXT_ENTRY)
    ledger.ask("reason", "Reason", 11, TEXT_ENTRY)
    ledger.ask("chainage", "Chainage", 8.5, TEXT_ENTRY)


def write_identity(frame: Frame, ledger: Ledger) -> None:
    """Write each row's lot and role, and the rows that repeat its original.

    A `claim` is ten times the place of the original that a row is, repeats or splits, plus the row's role.
    A row has the role 0 if its status is unknown, or an earlier row has its number.
    """
    lots = frame.lots
    key = ledger.work("key", f'IF(COUNTA({ledger.typed})=0,"",{label_key(ledger["lot"], ledger["label"])})')
    above = ledger.above("lot_number")
    found = f"IFERROR(MATCH({label_key(ledger['lot'])},{lots.whole('key')},0),{NO_LOT})"
    same = f"AND(EXACT({ledger['lot']},{ledger.above('lot')}),N({above})>0)"
    lot = ledger.work("lot_number", f'IF({key}="",0,IF({same},{above},{found}))')
    ledger.work("job", f"IF({lot}>0,{lots.at('job', lot)},0)")
    status = f"TRIM({ledger['status']})"
    members = frame.lot_cores if ledger is frame.cores else frame.lot_samples
    first, last = lots.at(members.first, lot), lots.at(members.last, lot)
    is_twin = f"IF({lot}>0,{first}-1+MATCH({key},{span(ledger.whole('key'), first, last)},0)<>{NUMBER},TRUE)"
    known = f'IF({status}="",1,IFERROR(MATCH({status},{frame.statuses},0),0))'
    role = ledger.work("role", f"IF({is_twin},0,{known})")
    named = f"IFERROR(MATCH({label_key(ledger['lot'], ledger['of'])},{ledger.whole('key')},0),0)"
    claim = ledger.work(
        "claim", f'10*IF({role}={ORIGINAL},{NUMBER},IF(TRIM({ledger["of"]})="",0,{named}))+{role}'
    )
    for column, repeat in _REPEATS.items():
        match = f"IFERROR(MATCH({claim}-{role}+{repeat},{ledger.whole('claim')},0),0)"
        ledger.work(column, f"IF({lot}>0,IF({lots.at('repeats', lot)}>0,{match},0),0)")


def original_of(ledger: Ledger) -> str:
    """Return formula text for the place of the test that a row names, or 0."""
    return f"INT({ledger['claim']}/10)"


def is_counted(frame: Frame, ledger: Ledger, has: str) -> str:
    """Return the condition that a row has a test of one kind, and that it counts.

    Args:
        has: The condition that the row in the place `{}` has such a test.
    """
    retested, refereed = (f"IF({ledger[key]}>0,{has.format(ledger[key])})" for key in _REPEATS)
    governs = f'{frame.contract.governing}="retest"'
    counts = rule(_COUNTS, role=ledger["role"], retest_governs=governs, retested=retested, refereed=refereed)
    return f"IF({has.format(NUMBER)},{counts})"


def write_counted(frame: Frame, ledger: Ledger, kind: str, has: str) -> str:
    """Write a column with the lot for which a row's test of one kind counts, else 0."""
    lot = ledger["lot_number"]
    return ledger.work(f"{kind}_lot", f"IF({lot}>0,IF({is_counted(frame, ledger, has)},{lot},0),0)")


def identity_faults(frame: Frame, ledger: Ledger) -> Branches:
    """Return what is wrong with a row's labels, whatever its results."""
    word, role, lot, original = ledger.unit, ledger["role"], ledger["lot_number"], original_of(ledger)
    repeats, names_one = f"OR({role}={RETEST},{role}={REFEREE})", f'TRIM({ledger["of"]})<>""'
    is_no_original = f"IF({original}=0,TRUE,{ledger.at('role', original)}<>{ORIGINAL})"
    own = f"IF({role}={RETEST},{ledger['retest']},{ledger['referee']})"
    first = f"MATCH({ledger['key']},{ledger.whole('key')},0)"
    date, laid = ledger["date"], frame.lots.at("date", lot)
    no_reason, repeated_on = f"NOT({frame.gives_reason(ledger['reason'])})", ledger.at("date", original)
    return [
        (f"{lot}<0", '"this lot is not on Lots"'),
        (f'TRIM({ledger["label"]})=""', f'"no {word} number"'),
        (
            f"IF({role}=0,{first}<>{NUMBER})",
            f'"the lot has two rows for this {word}; a retest needs its own number"',
        ),
        (f"{role}=0", '"choose a status from the list"'),
        (f"AND(OR({repeats},{role}={VOID}),{no_reason})", '"give the reason"'),
        (f"AND({role}={ORIGINAL},{names_one})", f'"choose the status, or clear the original {word}"'),
        (
            f"IF(OR({repeats},AND({role}={AGENCY},{names_one})),{is_no_original})",
            f'"type the number of the original {word}, from the same lot"',
        ),
        (f"AND({repeats},{own}<>{NUMBER})", f'"that {word} was repeated twice; mark one repeat as void"'),
        (
            f'AND({role}={RETEST},{frame.contract.governing}="")',
            '"choose on Contract which test counts after a retest"',
        ),
        (f'AND({date}<>"",NOT(ISNUMBER({date})))', '"the date is text; type it like 2025-05-31"'),
        (f"IF(COUNT({date},{laid})=2,INT({date})<INT({laid}))", '"dated before its lot"'),
        (
            f"IF({repeats},IF(COUNT({date},{repeated_on})=2,INT({date})<INT({repeated_on})))",
            f'"dated before the original {word}"',
        ),
        (
            f"IF(COUNT({date},{laid})=2,AND(INT({date})-INT({laid})>{USUAL_DAYS},{no_reason}))",
            f'"dated more than {USUAL_DAYS} days after its lot; correct the date, or give the reason"',
        ),
    ]


def described(ledger: Ledger, parts: list[tuple[str, ...]], guarded: tuple[str, ...]) -> Tests:
    """Return what `check` must know of a ledger: the labels of a row, and its kinds of result."""
    return Tests(
        ledger.sheet.name,
        ledger.typed_box,
        [[ledger.column(key) for key in part] for part in parts],
        set_columns=[ledger.column(key) for key in (("lot",) if ledger.unit == "lot" else ("lot", "label"))],
        row_columns=[ledger.column("name")] if ledger.unit == "specimen" else [],
        guarded_columns=[ledger.column(key) for key in guarded],
    )
