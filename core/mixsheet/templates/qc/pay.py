"""The Pay sheet, with a schedule to type or to choose, and each lot's pay under it."""

from mixsheet.expressions.tree import var
from mixsheet.marshall.acceptance import lot_pay, mean_deviation, shortfall
from mixsheet.marshall.pay import BY_DEVIATION, BY_PWL, LOWEST, SCHEDULES, WEIGHTS
from mixsheet.marshall.quality import LEAST_FOR_PWL
from mixsheet.sheets import theme
from mixsheet.sheets.entries import choice_entry, number_entry
from mixsheet.sheets.layout import Box, ConditionalFormat, Range
from mixsheet.templates.formulas import first_that_holds
from mixsheet.templates.qc.contract import Form
from mixsheet.templates.qc.frame import Frame
from mixsheet.templates.qc.ledger import NUMBER, count_of_own, fill_down, has_text, named, rule
from mixsheet.templates.qc.results import FINES, OF_LOTS, PAID, SIEVES, UNBOUNDED
from mixsheet.templates.qc.statistics import count_of, spans
from mixsheet.wording import capitalised

NO_PAY, OWN = "none", "own"
OWN_STEPS = 24
_BASES = (BY_PWL, BY_DEVIATION)
_STEP_HEADINGS = (
    "Result (blank for all)",
    "Basis",
    "Tests (blank for any)",
    "PWL from, or deviation up to",
    "Pay (%)",
    "Slope",
)


class Pay(Form):
    """Attributes name cells that hold what is in force, whichever schedule is chosen."""

    def __init__(self, frame: Frame) -> None:
        template = frame.template
        super().__init__(template, theme.Flow(template.sheet("Pay", [28, 15, 15, 15, 12, 12]), 5))
        self._frame = frame
        self.flow.title("Pay")
        names = (NO_PAY, OWN, *SCHEDULES)
        self.schedule = self.choice(
            "schedule", "Schedule", names, f'Choose "{OWN}" to type the contract\'s below.', NO_PAY
        )
        self.cap = self.number("pay_cap", "Highest pay (%)", (50, 150))
        self.reject = self.number(
            "pay_reject", "Rejected under (%)", (10, 100), "A lot that earns less fails."
        )
        self._write_own_terms()
        self._write_steps()

    def _in_force(self, key: str, own: str, shipped: list[str | float | None]) -> str:
        branches = [(f'{self.schedule}="{OWN}"', f'IF({own}="","",{own})')]
        for name, value in zip(SCHEDULES, shipped, strict=True):
            if value is not None:
                branches.append(
                    (f'{self.schedule}="{name}"', f'"{value}"' if isinstance(value, str) else str(value))
                )
        return self._frame.working(f"paid_{key}", f"Pay: {key}", first_that_holds(branches))

    def _write_own_terms(self) -> None:
        flow, frame, schedules = self.flow, self._frame, SCHEDULES.values()
        flow.section("Own schedule")
        note = "The weighted sum of the results' pay, or the lowest of them."
        own = self.choice("combined_by", "Combine the pay by", (WEIGHTS, LOWEST), note)
        self.combined_by = self._in_force("by", own, [s.combined_by for s in schedules])
        own = self.number("second_sieve", "Second sieve (mm)", (0.01, 100), "If two sieves are paid.")
        size = self._in_force("sieve", own, [s.second_sieve for s in schedules])
        place = f'IF({size}="",0,IFERROR(MATCH({size},{frame.contract.sieve_list},0),0))'
        self.second_sieve = frame.working("second_place", "Place of the second sieve", place)
        flow.skip()
        flow.table(["Result", "Basis (blank if not paid)", "Weight (%)"], [], [])
        self.basis, self.weight = {}, {}
        for key in PAID:
            row, word = flow.row, OF_LOTS[key].word
            flow.field(capitalised(word), None)
            basis = self.cell(f"basis_{key}", row, 1, choice_entry(_BASES))
            weight = self.cell(f"weight_{key}", row, 2, number_entry(0, 100))
            self.check_choice(basis, f"the basis of {word}", (*_BASES, ""))
            self.check_number(weight, f"the weight of {word}", 0, 100)
            terms = [s.results.get(key, (None, None)) for s in schedules]
            self.basis[key] = self._in_force(f"basis_{key}", basis, [term[0] for term in terms])
            self.weight[key] = self._in_force(f"weight_{key}", weight, [term[1] for term in terms])
        weights = "+".join(f'IF({self.basis[key]}="",0,N({self.weight[key]}))' for key in PAID)
        paid = f'{self.schedule}<>"{NO_PAY}"'
        self.faults += [
            (
                f'AND({paid},OR({self.combined_by}="",{"&".join(self.basis.values())}=""))',
                '"Pay must say which results are paid, and how they combine"',
            ),
            (
                f'AND({self.combined_by}="{WEIGHTS}",ROUND({weights},6)<>100)',
                '"the weights on Pay must add up to 100"',
            ),
            (
                f'AND({self.basis["second_sieve"]}<>"",{self.second_sieve}=0)',
                '"the second sieve on Pay is not among those on Contract"',
            ),
        ]

    def _write_steps(self) -> None:
        """Write the own rows, the shipped ones below them, and the hidden columns that look both up."""
        flow, sheet, template = self.flow, self.flow.sheet, self.template
        flow.skip()
        flow.note(
            "A result earns Pay + Slope × its PWL or deviation. A row with no figure in the fourth column is "
            "for all other values. Deviation is the mean distance from the target. For stability and cores, "
            "it is how far the mean is under its minimum. A PWL needs three tests: with fewer, the deviation "
            "rows are used."
        )
        flow.table(_STEP_HEADINGS, [], [])
        top, words = flow.row, [OF_LOTS[key].word for key in PAID]
        entries = (
            *(choice_entry(words), choice_entry(_BASES), number_entry(1, 100, 0)),
            *(number_entry(0, 10_000), number_entry(-100, 150), number_entry(-1000, 1000)),
        )
        keys = ("result", "basis", "tests", "bound", "pay", "slope")
        for column, (key, entry) in enumerate(zip(keys, entries, strict=True)):
            box = Box(top, column, top + OWN_STEPS - 1, column)
            template.inputs(f"step_{key}", sheet, box, entry, role="limit")
        flow.skip(OWN_STEPS)
        owners = [OWN] * OWN_STEPS
        sheet.page.breaks.append(flow.row)
        for name, schedule in SCHEDULES.items():
            shares = [
                f"{OF_LOTS[key].word} {weight:g} %" for key, (_, weight) in schedule.results.items() if weight
            ]
            second = f" The second sieve is {schedule.second_sieve} mm." if schedule.second_sieve else ""
            flow.section(name)
            flow.note(schedule.source + (f" Weights: {', '.join(shares)}.{second}" if shares else ""))
            flow.table(_STEP_HEADINGS, [], [])
            owners += [""] * (flow.row - top - len(owners)) + [name] * len(schedule.steps)
            for step in schedule.steps:
                sheet.put_row(flow.row, 0, [step.result and OF_LOTS[step.result].word, *step[1:]], theme.TEXT)
                flow.skip()
        self._write_look_up(top, owners, words)

    def _write_look_up(self, top: int, owners: list[str], words: list[str]) -> None:
        sheet, bottom = self.flow.sheet, top + len(owners) - 1
        result, basis, tests, bound, pay, slope, owner, reach = (
            f"${letter}{top + 1}" for letter in "ABCDEFGH"
        )
        sheet.put_column(top, 6, owners)
        typed, known = f"{result}:{slope}", ",".join(f'{result}<>"{word}"' for word in (*words, ""))
        in_force = f"AND({owner}={self.schedule},COUNTA({typed})>0)"
        # A factor of 1.05, or 105% as a percentage, is not a pay in percent.
        fraction = f"AND(N({pay})>0,N({pay})<2,ABS(N({slope}))<0.05)"
        unusable = (
            f'OR(AND({known}),AND({basis}<>"{BY_PWL}",{basis}<>"{BY_DEVIATION}"),{pay}="",{fraction},'
            f'{has_text(f"{tests}:{slope}")},AND({basis}="{BY_PWL}",N({bound})>0,OR(N({bound})<=1,N({bound})>100)))'
        )
        # Of the rows that a measure reaches, the most particular holds, and of those the nearest.
        particular = f'IF({result}="",0,2)+IF({tests}="",0,1)'
        nearness = f'COUNTIF(qc_step_reach,"<"&{reach})'
        formulas = {
            "reach": f'IF({bound}="",-99999,IF({basis}="{BY_PWL}",1,-1)*N({bound}))',
            "rank": f"IF({in_force},(({particular})*100+{nearness})*100+ROW()-{top},0)",
            "fault": f"IF({in_force},IF({unusable},1,0),0)",
            "sign": f'IF({basis}="{BY_PWL}",1,-1)',
        }
        self.steps = {}
        for column, (key, formula) in enumerate(formulas.items(), 7):
            cells = fill_down(sheet, Box(top, column, bottom, column), formula)
            self.steps[key] = named(self.template, f"step_{key}", cells)
        for column, key in enumerate(("result", "basis", "tests", "bound", "pay", "slope")):
            cells = Range(
                sheet.name, Box(top - 1 if key in ("pay", "slope") else top, column, bottom, column)
            )
            self.steps[key] = named(self.template, f"step_{key}", cells)
        sheet.hidden_columns |= {6, 7, 8, 9, 10}
        own = Box(top, 0, top + OWN_STEPS - 1, 5)
        sheet.conditional_formats.append(ConditionalFormat(own, f"$J{top + 1}=1", theme.FAIL))
        faulty = f"MATCH(1,{self.steps['fault']},0)"
        words_of = (
            f'"Pay row "&({faulty}+{top})&" needs a basis, and its PWL and pay as numbers such as 90 and 105"'
        )
        is_unused = f'AND({self.schedule}<>"{OWN}",COUNTA({own.absolute(sheet.name)})>0)'
        self.faults += [
            (f"ISNUMBER({faulty})", words_of),
            (is_unused, f'"a schedule is typed on Pay; choose ""{OWN}"" at the top, or clear its rows"'),
        ]

    def write_lots(self) -> str:
        """Write each result's measure and pay on Lots. Returns the cell of the lot's pay, complete or not."""
        frame, lots = self._frame, self._frame.lots
        self._write_second_sieve()
        for key in PAID:
            by_pwl = f'AND({self.basis[key]}="{BY_PWL}",{count_of(frame, key)}>={LEAST_FOR_PWL})'
            measured = f'IF({by_pwl},{lots[f"pwl_{key}"]},IFERROR({self._deviation(key)},""))'
            measure = lots.work(
                f"measure_{key}", f'IF(OR({self.basis[key]}="",{lots[key]}=""),"",{measured})'
            )
            # Where no row holds, the heading above them is read, and gives an error.
            pay, slope = (
                f"INDEX({self.steps[part]},1+{self._step(key, measure)})" for part in ("pay", "slope")
            )
            lots.work(f"pay_{key}", f'IF({measure}="","",IFERROR(MAX(0,{pay}+{slope}*{measure}),""))')
        pays = [lots[f"pay_{key}"] for key in PAID]
        expected = "+".join(f'IF({basis}="",0,1)' for basis in self.basis.values())
        cells = {
            "weighted": "({})/100".format(
                "+".join(f"N({lots[f'pay_{k}']})*N({self.weight[k]})" for k in PAID)
            ),
            "lowest": f"MIN({','.join(pays)})",
            "by_lowest": f'{self.combined_by}="{LOWEST}"',
            "cap": f'IF({self.cap}="",{UNBOUNDED},{self.cap})',
        }
        complete = f"COUNT({','.join(pays)})=MAX(1,{expected})"
        return lots.work("earned", f'IF({complete},{rule(lot_pay(*map(var, cells)), **cells)},"")')

    def _write_second_sieve(self) -> None:
        mixes, targets = self._frame.mixes, self._frame.targets
        place = f"MAX(1,{self.second_sieve})"
        for bound in ("least", "most"):
            ends = ",".join(mixes[f"{bound}_{key}"] for key in SIEVES)
            mixes.work(f"{bound}_second_sieve", f"CHOOSE({place},{ends})")
        for key, at in (("second_sieve", place), ("fines", str(len(SIEVES)))):
            target = f"INDEX({targets.whole(SIEVES[0], FINES)},{NUMBER},{at})"
            mixes.work(f"target_{key}", f'IF(ISNUMBER({target}),{target},"")')

    def _deviation(self, key: str) -> str:
        frame, mean, mix = self._frame, self._frame.lots[key], self._frame.lots["job"]
        column = {
            "Pb": "Pb",
            "Va": "design_voids",
            "fines": "target_fines",
            "second_sieve": "target_second_sieve",
        }
        if key not in column:
            least = frame.bounds(key, mix)[0]
            return f'IF({least}<0,"",{rule(shortfall(var("least"), var("mean")), least=least, mean=mean)})'
        target, (links, values) = frame.mixes.at(column[key], mix), spans(frame, key)
        over = f'{values},">"&{target}'
        cells = {"target": target, "mean": mean, "count": count_of(frame, key)}
        cells |= {"sum": f"SUMIFS({values},{links},{NUMBER},{over})", "over": count_of_own(links, over)}
        return f'IF(ISNUMBER({target}),{rule(mean_deviation(*map(var, cells)), **cells)},"")'

    def _step(self, key: str, measure: str) -> str:
        """Return formula text for the place of the schedule's row that holds for a result, or 0."""
        steps, count = self.steps, count_of(self._frame, key)
        # Excel takes no IF inside SUMPRODUCT, so the basis is a sign: 1 for PWL and -1 for deviation.
        sign = f'(2*({self.basis[key]}="{BY_PWL}")*({count}>={LEAST_FOR_PWL})-1)'
        holds = (
            f'(({steps["result"]}="")+({steps["result"]}="{OF_LOTS[key].word}"))'
            f'*(({steps["tests"]}="")+({steps["tests"]}={count}))'
            f"*({steps['sign']}={sign})*({steps['reach']}<=ROUND({sign}*{measure},9))"
        )
        return f"MOD(SUMPRODUCT(MAX({holds}*{steps['rank']})),100)"
