"""The Lots sheet: each lot's job mix, verdict and pay, and the engineer's decision."""

from mixsheet.expressions.tree import var
from mixsheet.marshall.acceptance import AGENCY, LEAST_TONNES, ORIGINAL, PENDING, REFEREE, RETEST, is_rejected
from mixsheet.marshall.pay import BY_PWL
from mixsheet.marshall.quality import LEAST_FOR_PWL
from mixsheet.marshall.verdict import FAIL, NOT_CHECKED, PASS
from mixsheet.sheets import theme
from mixsheet.sheets.entries import DATE_ENTRY, TEXT_ENTRY, Entry, choice_entry, number_entry
from mixsheet.sheets.layout import ConditionalFormat
from mixsheet.templates.formulas import all_that_hold, first_that_holds
from mixsheet.templates.qc.frame import Frame
from mixsheet.templates.qc.identity import described
from mixsheet.templates.qc.ledger import (
    FAILED,
    HELD,
    INCOMPLETE,
    MESSAGE,
    NUMBER,
    TOP,
    Branches,
    Members,
    beyond,
    has_text,
    label_key,
    rule,
    worded,
)
from mixsheet.templates.qc.pay import NO_PAY, Pay
from mixsheet.templates.qc.results import KINDS, OF_LOTS, PAID, RESULTS
from mixsheet.templates.qc.statistics import count_of, write_statistics
from mixsheet.templates.seal import Tests

ACCEPTED, REJECTED = DECISIONS = ("accepted", "rejected")
TONNES = theme.NUMBER.but(num_format="#,##0")
PAID_TONNES = TONNES.but(num_format="#,##0.0")
OUTCOMES = (PASS, FAIL, PENDING, NOT_CHECKED)  # The column "outcome" numbers them from 1.
_AGREED = (2, 150)


def write_lots(frame: Frame, pay: Pay) -> Tests:
    lots = frame.lots
    lots.ask("lot", "Lot", 7, TEXT_ENTRY)
    lots.ask("mix", "Mix", 11, frame.mix_entry())
    lots.ask("date", "First day laid", 10.5, DATE_ENTRY)
    lots.ask("location", "Location", 13, TEXT_ENTRY)
    lots.ask("tonnes", "Tonnes (blank: sum of sublots)", 9, number_entry(0, 1_000_000, 0))
    lots.ask("decision", "Engineer's decision", 10, choice_entry(DECISIONS))
    lots.ask("agreed", "Pay decided (%)", 8, number_entry(*_AGREED, 2))
    lots.ask("note", "Reason, or note", 20, Entry(TEXT_ENTRY.style.but(text_wrap=True, indent=1)))
    _write_job_mix(frame)
    _write_members(frame)
    write_statistics(frame)
    _write_verdict(frame, pay, pay.write_lots())
    _write_payment(frame, pay)
    tally = '&", "&'.join(
        f'COUNTIF({lots.whole("outcome")},{at})&" {word}"' for at, word in enumerate(OUTCOMES, 1)
    )
    frame.finish(lots, f'"A row for each lot. "&{tally}&"."', frozen=1, printed="paid")
    frame.tint_outside(lots, {key: key for key in RESULTS})
    lots.sheet.heights |= dict.fromkeys(range(TOP, TOP + lots.count), 28)
    return described(lots, [], ("decision", "agreed"))


def _write_job_mix(frame: Frame) -> None:
    """Write the revision in force on each lot's first day, and why its tests cannot be judged, if so."""
    lots, mixes, date = frame.lots, frame.mixes, frame.lots["date"]
    key = lots.work("key", f'IF(TRIM({lots["lot"]})="","",{label_key(lots["lot"])})')
    family = f"IFERROR(MATCH({label_key(lots['mix'])},{mixes.whole('key')},0),-9)"
    family = lots.work("family", f'IF({key}="",-9,{family})')
    in_force = f"({mixes.whole('family')}={family})*({mixes.whole('since')}<={date})*{mixes.whole('rank')}"
    mix = lots.work("job", f"IF(AND({family}>0,ISNUMBER({date})),MOD(SUMPRODUCT(MAX({in_force})),1000),0)")
    fault = mixes.at("fault", mix)
    branches = [
        (f"COUNTA({lots.typed})=0", '""'),
        (f'{frame.fault}<>""', frame.fault),
        (f'{key}=""', '"the lot has no name"'),
        (f"SUMIF({lots.whole('key')},{key},{lots.whole('family')})<>{family}", '"two lots have this name"'),
        (f"{family}<0", '"choose a mix that is on Job mixes"'),
        (f"NOT(ISNUMBER({date}))", '"type the lot\'s date, like 2025-05-31"'),
        (f"{mix}=0", '"the lot\'s date is before the first date of its job mix"'),
        (f'{fault}<>""', f'"Job mixes row "&({mix}+{TOP})&": "&{fault}'),
    ]
    lots.work("blocked", first_that_holds(branches))


def _write_members(frame: Frame) -> None:
    lots, samples = frame.lots, frame.lot_samples
    repeats = []
    for members in (samples, frame.lot_cores):
        members.locate()
        lots.work(f"worst_{members.ledger.unit}", members.worst())
        roles = members.span("role")
        repeats.append(f'SUMIFS({roles},{roles},">={RETEST}",{roles},"<={REFEREE}")')
    lots.work("repeats", f'IF({lots["key"]}="",0,{"+".join(repeats)})')
    of_lot = f"{samples.span('lot_number')},{NUMBER},{samples.span('role')},{ORIGINAL}"
    typed, sublots = lots["tonnes"], f"SUMIFS({samples.span('tonnes')},{of_lot})"
    # Tests are counted on the larger tonnage, and a typed one is what is paid.
    lots.work("mass", f'IF({lots["key"]}="",0,MAX(N({typed}),{sublots}))')
    lots.work("laid", f"IF(N({typed})>0,{typed},{lots['mass']})")


def _of_worst(frame: Frame, members: Members, state: int) -> tuple[str, str]:
    unit = members.ledger.unit
    worst = frame.lots[f"worst_{unit}"]
    return members.stands(
        worst, state
    ), f'"{unit} "&{members.ledger.at("label", worst)}&": "&{members.reason(worst)}'


def _is_complete(frame: Frame, kind: str) -> str:
    lots = frame.lots
    is_weighed = f'OR({lots["mass"]}>0,{frame.contract.every[kind]}="")'
    return f"{is_weighed},{lots[f'{kind}_count']}>={lots[f'{kind}_needed']}"


def _gaps(frame: Frame) -> Branches:
    lots, contract = frame.lots, frame.contract
    gaps = [(f"AND({lots['mass']}=0,COUNT({','.join(contract.every.values())})>0)", '"no tonnage"')]
    # The asphalt of a void sample was still laid, but a new sample of it may have its tonnes again.
    samples = frame.lot_samples
    aside = f'{samples.span("role")},">={AGENCY}",{samples.span("claim")},"<10"'
    uncounted = f"SUMIFS({samples.span('tonnes')},{samples.span('lot_number')},{NUMBER},{aside})"
    words = '"type the tonnes on Lots, because a void or agency sample has a sublot"'
    gaps.append((f"IF(N({lots['tonnes']})=0,{uncounted}>0)", words))
    for kind, words in KINDS.items():
        count, needed = lots[f"{kind}_count"], lots[f"{kind}_needed"]
        gaps.append((f"{count}<{needed}", f'{count}&" of "&{needed}&" {words}"'))
    return gaps + [_of_worst(frame, members, INCOMPLETE) for members in (frame.lot_samples, frame.lot_cores)]


def _late_gaps(frame: Frame, pay: Pay) -> Branches:
    """Return what can still be lacking once the required tests are there."""
    lots, contract, mix = frame.lots, frame.contract, frame.lots["job"]
    gaps = [
        (f'AND({lots[key]}="",{frame.is_limited(key, mix)})', f'"no "&{contract.words(key)}')
        for key in RESULTS
    ]
    for key, least in contract.least_pwl.items():
        why = f'IF({count_of(frame, key)}<{LEAST_FOR_PWL},"{LEAST_FOR_PWL} results","a limit")'
        gaps.append(
            (
                f'AND(ISNUMBER({least}),{lots[f"pwl_{key}"]}="")',
                f'"the PWL of {RESULTS[key].word} needs "&{why}',
            )
        )
    return gaps + [
        (
            f'AND({pay.basis[key]}<>"",{lots[f"pay_{key}"]}="")',
            f'"no pay for {OF_LOTS[key].word}: "&{_why_unpaid(frame, pay, key)}',
        )
        for key in PAID
    ]


def _why_unpaid(frame: Frame, pay: Pay, key: str) -> str:
    lots, measure = frame.lots, frame.lots[f"measure_{key}"]
    branches = [
        (f'{lots[key]}=""', '"the lot has no such result"'),
        (
            f'AND({pay.basis[key]}="{BY_PWL}",{count_of(frame, key)}<{LEAST_FOR_PWL})',
            f'"a PWL needs {LEAST_FOR_PWL} results; add tests, or deviation rows on Pay"',
        ),
        (f'{measure}=""', '"it needs a limit or a target"'),
    ]
    return first_that_holds(branches, f'"no row of Pay covers "&ROUND({measure},2)')


def _failures(frame: Frame, pay: Pay, earned: str) -> Branches:
    """A mean or a PWL fails only once its tests are all there: the next result could still change it."""
    lots, contract, mix = frame.lots, frame.contract, frame.lots["job"]
    found = [_of_worst(frame, members, FAILED) for members in (frame.lot_samples, frame.lot_cores)]
    for key, result in RESULTS.items():
        judged = f'AND({frame.level(key, mix)}="lot",{_is_complete(frame, result.kind)})'
        found.append((f"IF({frame.outside(key, lots[key], mix)},{judged})", f'"mean {result.word}"'))
    for key, least in contract.least_pwl.items():
        pwl, complete = lots[f"pwl_{key}"], _is_complete(frame, RESULTS[key].kind)
        found.append(
            (
                f"IF(COUNT({pwl},{least})=2,AND(ROUND({pwl},9)<{least},{complete}))",
                f'"PWL of {RESULTS[key].word}"',
            )
        )
    rejected = rule(is_rejected(var("pay"), var("level")), pay=earned, level=f"N({pay.reject})")
    return [
        *found,
        (f'IF(AND({lots["gaps"]}="",ISNUMBER({earned})),{rejected})', '"pay is under the reject level"'),
    ]


def _write_verdict(frame: Frame, pay: Pay, earned: str) -> None:
    lots, mix, blocked = frame.lots, frame.lots["job"], frame.lots["blocked"]
    skipped = f'OR({mix}=0,{blocked}<>"")'
    missing = lots.work("missing", f'IF({skipped},"",{all_that_hold(_gaps(frame), "; ")})')
    gaps = lots.work(
        "gaps", f'IF(OR({skipped},{missing}<>""),{missing},{first_that_holds(_late_gaps(frame, pay))})'
    )
    failures = lots.work("failures", f'IF({skipped},"",{all_that_hold(_failures(frame, pay, earned), "; ")})')
    links = frame.specimens.whole("sample")
    any_unplaced = frame.working("unplaced", "Whether any specimen has no sample", f"MIN({links})<0")
    unplaced = f"MATCH(-{NUMBER},{links},0)"
    held = [
        (f'{blocked}<>""', blocked),
        (f"OR({has_text(lots['tonnes'])},N({lots['tonnes']})<0)", '"the tonnage is not a number"'),
        (
            f"AND({lots['laid']}>0,{lots['laid']}<{LEAST_TONNES},NOT({frame.gives_reason(lots['note'])}))",
            f'"only "&{lots["laid"]}&" t; correct the tonnes, or give the reason"',
        ),
        (
            f"IF({any_unplaced},ISNUMBER({unplaced}))",
            f'"Specimens row "&({unplaced}+{TOP})&" has a sample that is not on Samples"',
        ),
        *(_of_worst(frame, members, HELD) for members in (frame.lot_samples, frame.lot_cores)),
    ]
    caveat = frame.mixes.at("caveat", mix)
    branches = [
        (f"COUNTA({lots.typed})=0", '""'),
        *worded(NOT_CHECKED, held),
        *worded(FAIL, [(f'{failures}<>""', failures)]),
        *worded(NOT_CHECKED, [(f'{frame.orphan}<>""', frame.orphan)]),
        *worded(PENDING, [(f'{gaps}<>""', gaps)]),
    ]
    passed = f'"{PASS}"&IF({caveat}="","","; {NOT_CHECKED}: "&{caveat})'
    verdict = lots.show("verdict", "Verdict", first_that_holds(branches, passed), MESSAGE, 48)
    starts = [(f'LEFT({verdict},4)="{word[:4]}"', str(at)) for at, word in enumerate(OUTCOMES[:3], 1)]
    outcome = lots.work(
        "outcome", "IFERROR({},4)".format(first_that_holds([(f'{verdict}=""', "0"), *starts], "4"))
    )
    is_final = f'AND(OR({outcome}=1,{outcome}=2),{gaps}="",{frame.orphan}="")'
    lots.show("pay", "Pay by the schedule (%)", f'IF({is_final},{earned},"")', theme.number(2), 9)


def _write_payment(frame: Frame, pay: Pay) -> None:
    """Write the tonnes that are paid for. A lot that did not pass needs a reason and a decided pay."""
    lots = frame.lots
    decision, agreed, factor, outcome = (lots[key] for key in ("decision", "agreed", "pay", "outcome"))
    has_reason = frame.gives_reason(lots["note"])
    usual = f'IF({outcome}<>1,"",IF({pay.schedule}="{NO_PAY}",100,{factor}))'
    branches = [
        (f'{decision}=""', '""'),
        (f'{decision}="{REJECTED}"', "0"),
        (f'{decision}<>"{ACCEPTED}"', '"choose a decision"'),
        (f"OR({has_text(agreed)},{beyond(agreed, _AGREED)})", '"type 95 for 95 %"'),
        (f'AND(OR({outcome}<>1,{agreed}<>""),NOT({has_reason}))', '"give a reason"'),
        (f"{lots['laid']}=0", '"no tonnage"'),
        (f'{agreed}<>""', f"{lots['laid']}*{agreed}/100"),
        (f'{usual}=""', '"type the pay"'),
    ]
    formula = first_that_holds(branches, f"{lots['laid']}*{usual}/100")
    paid = lots.show("paid", "Tonnes to pay", formula, PAID_TONNES.but(text_wrap=True), 10)
    lots.sheet.conditional_formats.append(
        ConditionalFormat(lots.box("paid"), f'AND(ISTEXT({paid}),{paid}<>"")', theme.WARNING)
    )
