"""The Verification sheet: the agency's results beside the contractor's, with which they are never pooled."""

from mixsheet.expressions.tree import Expr, var
from mixsheet.marshall.acceptance import AGENCY, standard_deviation
from mixsheet.marshall.quality import deviation_formula
from mixsheet.marshall.verification import (
    Group,
    agrees,
    f_probability_formula,
    f_ratio,
    paired_t,
    t_probability_formula,
    t_test,
)
from mixsheet.sheets import theme
from mixsheet.sheets.layout import Box, ConditionalFormat, Formula, Style, address
from mixsheet.templates.formulas import first_that_holds
from mixsheet.templates.qc.frame import Frame, result_style
from mixsheet.templates.qc.ledger import SMALL, WORDS, Ledger, rule
from mixsheet.templates.qc.results import OF_LOTS, VERIFIED
from mixsheet.templates.qc.statistics import column_of, members_of
from mixsheet.templates.qc.views import LABEL, PLACES, head, picked, put

_PAIRS = 30
_RIGHT = len(VERIFIED)
_PARTS = ("count", "mean", "deviation")
_CONTRACTOR, _AGENCY = (Group(*(var(f"{side}_{part}") for part in _PARTS)) for side in "ca")
_AGREE, _DIFFER = "agree", "differ"


class Verification:
    """A column for each result, and a row for each figure."""

    def __init__(self, frame: Frame) -> None:
        self._frame = frame
        self._sheet = frame.template.sheet("Verification", [31, *[11] * _RIGHT])
        flow = self._flow = theme.Flow(self._sheet, _RIGHT)
        self._rows: dict[str, int] = {}
        flow.title("Verification")
        flow.note(
            "For the mix and the dates that are chosen on Charts. Void and doubtful tests are left out."
        )
        flow.field("Mix", picked(frame.mixes, "mix", "qc_shown_mix"), span=2)
        self._write_independent()
        self._write_split()

    def _at(self, row: str, key: str) -> str:
        return address(self._rows[row], 1 + VERIFIED.index(key))

    def _line(self, row: str, label: str, formulas: dict[str, str], style: Style | None = None) -> None:
        at = self._rows[row] = self._flow.row
        put(self._sheet, at, 0, 0, label, LABEL)
        for column, key in enumerate(VERIFIED, 1):
            look = style or theme.number(OF_LOTS[key].decimals + 1)
            put(self._sheet, at, column, column, Formula(formulas[key]), look)
        self._flow.skip()

    def _head(self, title: str, note: str) -> None:
        self._flow.section(title)
        self._flow.note(note)
        head(self._flow, [(None, 1), *((self._frame.contract.heading(key), 1) for key in VERIFIED)], 28)

    def _rule(self, expression: Expr, key: str) -> str:
        cells = {name: self._at(name, key) for name in expression.variables if name in self._rows}
        return rule(expression, **cells, alpha=self._frame.contract.alpha)

    def _ledger(self, key: str) -> Ledger:
        return members_of(self._frame, OF_LOTS[key].kind).ledger

    def _write_side(self, side: str, name: str) -> None:
        counts, means, deviations = {}, {}, {}
        top = self._flow.row
        self._rows |= {f"{side}_{part}": row for row, part in enumerate(_PARTS, top)}
        for key in VERIFIED:
            ledger = self._ledger(key)
            shown, values = ledger.whole("shown"), ledger.whole(column_of(key))
            # An agency test that names no original has a claim of its role alone.
            column, test = (ledger.whole(f"{OF_LOTS[key].kind}_lot"), ">0")
            column, test = (column, test) if side == "c" else (ledger.whole("claim"), f"={AGENCY}")
            chosen = f'{shown},">0",{column},"{test}",{values},">0"'
            count, mean = self._at(f"{side}_count", key), self._at(f"{side}_mean", key)
            squares = f"SUMPRODUCT(({shown}>0)*({column}{test}),{values},{values})"
            spread = rule(
                standard_deviation(*map(var, ("squares", "mean", "count"))),
                squares=squares,
                mean=mean,
                count=count,
            )
            counts[key] = f"COUNTIFS({chosen})"
            means[key] = f'IF({count}=0,"",SUMIFS({values},{chosen})/{count})'
            deviations[key] = f'IF({count}<2,"",{spread})'
        self._line(f"{side}_count", f"{name}: tests", counts, theme.number(0))
        self._line(f"{side}_mean", f"{name}: mean", means)
        self._line(f"{side}_deviation", f"{name}: standard deviation", deviations)

    def _figures(self, row: str, label: str, formulas: dict[str, str], decimals: int = 3) -> None:
        self._line(
            row, label, {key: f'IFERROR({text},"")' for key, text in formulas.items()}, theme.number(decimals)
        )

    def _write_independent(self) -> None:
        self._head(
            "Independent samples: the F test, then the t test",
            "The agency's own samples are compared with the contractor's. \"Differ\" means that "
            "the contractor's results are not verified.",
        )
        self._write_side("c", "Contractor")
        self._write_side("a", "Agency")
        at = self._at
        ratios = {
            key: f'IF(COUNT({at("c_deviation", key)},{at("a_deviation", key)})<2,"",{ratio})'
            for key in VERIFIED
            for ratio in [self._rule(f_ratio(_CONTRACTOR, _AGENCY), key)]
        }
        self._figures("f", "F", ratios)
        chances = {
            key: f_probability_formula(
                (at("c_count", key), at("a_count", key)), (at("c_deviation", key), at("a_deviation", key))
            )
            for key in VERIFIED
        }
        self._figures("f_chance", "Probability of F", chances, 4)
        t, freedom = t_test(_CONTRACTOR, _AGENCY, agrees(var("f_chance"), var("alpha")))
        for row, label, part in (("t", "t", t), ("freedom", "Degrees of freedom", freedom)):
            formulas = {key: f'IF({at("f_chance", key)}="","",{self._rule(part, key)})' for key in VERIFIED}
            self._figures(row, label, formulas, 3 if row == "t" else 1)
        chances = {key: t_probability_formula(at("t", key), at("freedom", key)) for key in VERIFIED}
        self._figures("t_chance", "Probability of t", chances, 4)
        for row, label in (("f_chance", "The variances"), ("t_chance", "The means")):
            self._verdicts(f"{row}_words", label, row, {key: [] for key in VERIFIED})

    def _verdicts(self, row: str, label: str, chance: str, first: dict[str, list[tuple[str, str]]]) -> None:
        formulas = {}
        for key in VERIFIED:
            same = self._rule(agrees(var(chance), var("alpha")), key)
            branches = [*first[key], (f'{self._at(chance, key)}=""', '"not tested"'), (same, f'"{_AGREE}"')]
            formulas[key] = first_that_holds(branches, f'"{_DIFFER}"')
        box = Box(self._flow.row, 1, self._flow.row, _RIGHT)
        self._line(row, label, formulas, WORDS.but(bold=True, align="right"))
        for word, look in ((_AGREE, theme.PASS), (_DIFFER, theme.FAIL)):
            self._sheet.conditional_formats.append(
                ConditionalFormat(box, f'{address(*box[:2])}="{word}"', look)
            )

    def _write_split(self) -> None:
        flow, at, contract = self._flow, self._at, self._frame.contract
        self._head(
            "Split samples: the paired t test",
            f"Agency minus contractor, in the latest {_PAIRS} split samples and cores, as listed below. "
            "This compares the two laboratories, not the asphalt.",
        )
        listed = flow.row + 10
        gaps = {
            key: Box(listed, column, listed + _PAIRS - 1, column).address()
            for column, key in enumerate(VERIFIED, 1)
        }
        self._line("c_count", "Pairs", {key: f"COUNT({gaps[key]})" for key in VERIFIED}, theme.number(0))
        means = {key: f'IF({at("c_count", key)}=0,"",AVERAGE({gaps[key]}))' for key in VERIFIED}
        self._line("c_mean", "Mean difference", means)
        spreads = {key: f'IF({at("c_count", key)}<2,"",{deviation_formula(gaps[key])})' for key in VERIFIED}
        self._line("c_deviation", "Standard deviation", spreads)
        self._figures("t", "t", {key: self._rule(paired_t(_CONTRACTOR), key) for key in VERIFIED})
        chances = {key: t_probability_formula(at("t", key), f"({at('c_count', key)}-1)") for key in VERIFIED}
        self._figures("t_chance", "Probability of t", chances, 4)
        constant = {
            key: [(f'{at("c_deviation", key)}&""="0"', f'IF({at("c_mean", key)}=0,"{_AGREE}","{_DIFFER}")')]
            for key in VERIFIED
        }
        self._verdicts("bias", "The laboratories", "t_chance", constant)
        far = {
            key: f'IF(ISNUMBER({most}),COUNTIF({gaps[key]},">"&{most})+COUNTIF({gaps[key]},"<"&-{most}),"")'
            for key, most in contract.allowed.items()
        }
        self._line("far", "Pairs beyond the allowed difference", far, theme.number(0))
        self._sheet.page.breaks.append(flow.row)
        flow.section("Differences: agency minus contractor")
        head(flow, [("Split of", 1), *((contract.heading(key), 1) for key in VERIFIED)], 28)
        assert flow.row == listed
        self._write_pairs()

    def _write_pairs(self) -> None:
        frame, sheet, flow = self._frame, self._sheet, self._flow
        columns = {}
        for ledger in (frame.samples, frame.cores):
            shown, role = ledger.whole("shown"), ledger.whole("role")
            splits = f"({role}={AGENCY})*({ledger.whole('claim')}>10)*{shown}"
            count = frame.working(
                f"split_{ledger.unit}s",
                f"Split {ledger.unit}s",
                f'COUNTIFS({role},{AGENCY},{ledger.whole("claim")},">10",{shown},">0")',
            )
            place = f"IF(ROW()-1>{count},0,MOD(SUMPRODUCT(LARGE({splits},ROW()-1)),{PLACES}))"
            columns[ledger.unit] = frame.template.lists(
                [f"split {ledger.unit}"], [[Formula(place)]] * _PAIRS
            )[0]
        for number in range(1, _PAIRS + 1):
            places = {unit: f"INDEX({cells},{number})" for unit, cells in columns.items()}
            names = []
            for ledger in (frame.samples, frame.cores):
                place = places[ledger.unit]
                label = f'{ledger.at("lot", place)}&" {ledger.unit} "&{ledger.at("of", place)}&"  "'
                names.append(f'IF({place}=0,"",{label})')
            put(sheet, flow.row, 0, 0, Formula("&".join(names)), LABEL.but(text_wrap=False))
            for column, key in enumerate(VERIFIED, 1):
                ledger = self._ledger(key)
                place = places[ledger.unit]
                both = [
                    ledger.at(column_of(key), row) for row in (place, f"INT({ledger.at('claim', place)}/10)")
                ]
                gap = f'IF({place}=0,"",IF(COUNT({",".join(both)})=2,ROUND({"-".join(both)},9),""))'
                sheet.put(flow.row, column, Formula(gap), result_style(key).but(font_size=SMALL))
            flow.skip()
