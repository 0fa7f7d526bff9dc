"""The page that is signed for one lot: each result beside its limit."""

from mixsheet.marshall.acceptance import ORIGINAL, REFEREE, RETEST
from mixsheet.marshall.pay import BY_DEVIATION, BY_PWL, WEIGHTS
from mixsheet.marshall.quality import LEAST_FOR_PWL
from mixsheet.sheets import theme
from mixsheet.sheets.entries import TEXT_ENTRY, Entry, number_entry
from mixsheet.sheets.layout import Box, ConditionalFormat, Content, Formula, Style, Validation, address
from mixsheet.templates.formulas import all_that_hold
from mixsheet.templates.qc.frame import Frame, result_style
from mixsheet.templates.qc.job_mixes import specification_fact
from mixsheet.templates.qc.ledger import MESSAGE, WORDS, Ledger, colour_outcomes, label_key
from mixsheet.templates.qc.lots import PAID_TONNES, TONNES
from mixsheet.templates.qc.pay import Pay
from mixsheet.templates.qc.results import (
    FINES,
    KINDS,
    OF_CORES,
    OF_LOTS,
    OF_SAMPLES,
    PAID,
    SIEVES,
    UNBOUNDED,
    WITH_PWL,
    WITH_SINGLE_LIMITS,
)
from mixsheet.templates.qc.statistics import column_of, count_column
from mixsheet.templates.qc.views import LABEL, NOTE, head, list_rows, parties, picked, put, signatures, view
from mixsheet.wording import capitalised

_TESTS = 7  # Side by side on a page.
_FIRST, _MEAN = 3, 3 + _TESTS  # The columns of the first test, and of the lot's mean.
_RIGHT = _MEAN + 1
_ROW = 13.0


class LotSheet:
    def __init__(self, frame: Frame, pay: Pay) -> None:
        self._frame, self._pay = frame, pay
        self._sheet = frame.template.sheet("Lot sheet", [17.5, 5.7, 5.7, *[7] * _TESTS, 6, 5.7], pages=1)
        self._flow = theme.Flow(self._sheet, _RIGHT)
        self._write_choice()
        self._write_facts()
        self._write_tests(frame.samples, (*OF_SAMPLES, *SIEVES))
        self._write_tests(frame.cores, OF_CORES)
        self._write_pay()
        self._write_decision()
        signatures(self._flow)
        self._sheet.heights = dict.fromkeys(range(self._flow.row), _ROW) | self._sheet.heights

    def _write_choice(self) -> None:
        frame, sheet, lots = self._frame, self._sheet, self._frame.lots
        sheet.merge(Box(0, 0, 0, 2), "Lot sheet", theme.TITLE)
        sheet.heights[0] = 22
        put(sheet, 0, 3, 3, "Lot", LABEL)
        listed = Validation(Box(0, 0, 0, 0), "list", source=lots.whole("lot"))
        name = view(frame, "lot", sheet, Box(0, 4, 0, 5), Entry(TEXT_ENTRY.style, listed))
        put(sheet, 0, 7, 7, "Page", LABEL)
        page = view(frame, "lot_page", sheet, Box(0, 8, 0, 8), number_entry(1, 99, 0))
        found = f"IFERROR(MATCH({label_key(name)},{lots.whole('key')},0),0)"
        first = f'IF({lots.at("key", "1")}="",0,1)'
        self._lot = frame.working("page_lot", "The lot that is shown", f'IF({name}="",{first},{found})')
        self._mix = frame.working(
            "page_mix", "Its job mix", f"IF({self._lot}=0,0,{lots.at('job', self._lot)})"
        )
        self._skipped = frame.working("page_skip", "Tests on earlier pages", f"{_TESTS}*(MAX(1,N({page}))-1)")
        rows = ",".join(lots.at(members.count, self._lot) for members in (frame.lot_samples, frame.lot_cores))
        pages = f"MAX(1,ROUNDUP(MAX({rows})/{_TESTS},0))"
        words = f'IF({self._lot}=0,"","page "&MAX(1,N({page}))&" of "&{pages})'
        put(sheet, 0, 9, _RIGHT, Formula(words), Style(align="right", valign="vcenter", bold=True))
        self._flow.skip()

    def _of_lot(self, key: str) -> Formula:
        return picked(self._frame.lots, key, self._lot)

    def _if_judged(self, formula: str) -> Formula:
        return Formula(f'IF({self._mix}=0,"",{formula})')

    def _line(self, *fields: tuple[str, Content, int, Style], height: float = _ROW) -> None:
        """Write labels and their values, each value up to the column that it names."""
        row, column = self._flow.row, 0
        for label, content, last, style in fields:
            put(self._sheet, row, column, column + bool(column), label, LABEL)
            put(self._sheet, row, column + 1 + bool(column), last, content, style.but(align="left", indent=0))
            column = last + 1
        self._sheet.heights[row] = height
        self._flow.skip()

    def _write_facts(self) -> None:
        frame, mixes, mix, lot = self._frame, self._frame.mixes, self._mix, self._lot
        self._line(("Project", parties(frame), _RIGHT, WORDS))
        tonnes = Formula(f'IF({lot}=0,"",{frame.lots.at("laid", lot)})')
        for left, right in (
            (("Lot", self._of_lot("lot")), ("First day laid", self._of_lot("date"), theme.DATE)),
            (("Mix", self._of_lot("mix")), ("Job mix dated", picked(mixes, "from", mix), theme.DATE)),
            (("Location", self._of_lot("location")), ("Tonnes", tonnes, TONNES)),
        ):
            self._line((*left, 6, WORDS), (*right[:2], _RIGHT, right[2]))
        self._line(("Specification", picked(mixes, "specification", mix), _RIGHT, WORDS))
        counts = []
        for kind, words in KINDS.items():
            count, needed = (frame.lots.at(f"{kind}_{part}", lot) for part in ("count", "needed"))
            counts.append(f'"{words} "&{count}&" ("&{needed}&")"')
        self._line(("Tests done (needed)", self._if_judged('&", "&'.join(counts)), _RIGHT, WORDS))

    def _write_tests(self, ledger: Ledger, keys: tuple[str, ...]) -> None:
        frame, sheet, flow = self._frame, self._sheet, self._flow
        places = list_rows(frame, ledger, "lot_number", f"MAX({self._lot},0.5)", _TESTS, self._skipped)
        sheet.heights[flow.row] = 5
        flow.skip()
        labels: list[tuple[Content, int]] = [(picked(ledger, "label", place), 1) for place in places]
        head(
            flow,
            [(ledger.unit.capitalize(), 1), ("Min", 1), ("Max", 1), *labels, ("Mean", 1), ("PWL", 1)],
            _ROW,
        )
        statuses = [
            f'IF({ledger.at("role", place)}=0,"?",INDEX({frame.statuses},{ledger.at("role", place)}))'
            for place in places
        ]
        self._row(
            "Status", [], [f'IF({p}=0,"",{s})' for p, s in zip(places, statuses, strict=True)], theme.CENTRED
        )
        if ledger is frame.samples:
            self._row(
                "Gmm used", [], [picked(ledger, "Gmm", place).text for place in places], theme.number(3)
            )
        top = flow.row
        for key in keys:
            self._write_result(ledger, key, places)
        self._tint(Box(top, _FIRST, flow.row - 1, _MEAN))
        self._row(
            "Used for the lot", [], [self._standing(ledger, keys, place) for place in places], theme.CENTRED
        )

    def _row(self, label: Content, limits: list[str], values: list[str], style: Style) -> None:
        cells = [*(limits or ["", ""]), *values, "", ""][:_RIGHT]
        put(self._sheet, self._flow.row, 0, 0, label, LABEL.but(text_wrap=False))
        for column, formula in enumerate(cells, 1):
            look = style.but(bg_color=LABEL.bg_color) if column < _FIRST else style.but(bold=column == _MEAN)
            look = theme.number(1) if column == _RIGHT else look
            put(self._sheet, self._flow.row, column, column, Formula(formula) if formula else None, look)
        self._flow.skip()

    def _write_result(self, ledger: Ledger, key: str, places: list[str]) -> None:
        frame = self._frame
        values = [picked(ledger, column_of(key), place).text for place in places]
        of_lot = "fines" if key == FINES else key
        values.append(self._of_lot(of_lot).text if of_lot in OF_LOTS else "")
        values.append(self._of_lot(f"pwl_{of_lot}").text if key in (*WITH_PWL, FINES) else "")
        limits = [self._if_judged(limit).text for limit in frame.shown_limits(key, self._mix)]
        self._row(frame.contract.heading(key), limits, values, result_style(key))

    def _tint(self, box: Box) -> None:
        cell, low, high = address(box.top, box.left), f"$B{box.top + 1}", f"$C{box.top + 1}"
        tests = [
            f"AND(ISNUMBER({end}),ROUND({cell},9){sign}{end})" for sign, end in (("<", low), (">", high))
        ]
        look = theme.WARNING.but(bold=True, italic=True)
        self._sheet.conditional_formats.append(
            ConditionalFormat(box, f"IF(ISNUMBER({cell}),OR({','.join(tests)}))", look)
        )

    def _standing(self, ledger: Ledger, keys: tuple[str, ...], place: str) -> str:
        """Return formula text for how a test stands, in a word. Its own sheet has the reason."""
        kinds = dict.fromkeys(OF_LOTS[key].kind for key in keys if key in OF_LOTS)
        links = [ledger.at(f"{kind}_lot", place) for kind in kinds]
        repeats = "+".join(ledger.at(key, place) for key in ("retest", "referee"))
        repeats = f"{ledger.at('role', place)}={ORIGINAL},{repeats}"
        aside = '"no"'
        if ledger is self._frame.samples:
            role, rices = ledger.at("role", place), f"INDEX({ledger.whole('rice', 'second_rice')},{place},0)"
            is_used = f"IFERROR(AVERAGE({rices})={ledger.at('Gmm', place)},FALSE)"
            no_set = f"{ledger.at(self._frame.sets.count, place)}=0"
            aside = f'IF(AND({role}>={RETEST},{role}<={REFEREE},{no_set},{is_used}),"Gmm",{aside})'
        sound = f'IF({"+".join(links)}=0,{aside},IF(AND({repeats}>0,{"*".join(links)}=0),"in part","yes"))'
        state = f"1+MOD({ledger.at('flag', place)},10)"
        return f'IF({place}=0,"",CHOOSE({state},{sound},"pending","fail","in doubt"))'

    def _write_pay(self) -> None:
        frame, flow, sheet, pay = self._frame, self._flow, self._sheet, self._pay
        sheet.heights[flow.row] = 5
        flow.skip()
        headings = ("Basis", "PWL or deviation", "Pay (%)", "Weight (%)")
        title = Formula(f'"Pay schedule: "&{pay.schedule}')
        head(flow, [(title, 3), *zip(headings, (2, 3, 2, 2), strict=True)], _ROW)
        for key in PAID:
            count = frame.lots.at(count_column(key), self._lot)
            basis = (
                f'IF(AND({pay.basis[key]}="{BY_PWL}",{count}>={LEAST_FOR_PWL}),"{BY_PWL}","{BY_DEVIATION}")'
            )
            weight = f'IF(AND({pay.basis[key]}<>"",{pay.combined_by}="{WEIGHTS}"),{pay.weight[key]},"")'
            word: Content = capitalised(OF_LOTS[key].word)
            if key == "second_sieve":
                size = f"INDEX({frame.contract.sieve_list},{pay.second_sieve})"
                word = Formula(f'"{word}"&IF({pay.second_sieve}=0,"",", "&{size}&" mm")')
            put(sheet, flow.row, 0, 2, word, LABEL)
            put(sheet, flow.row, 3, 4, self._if_judged(f'IF({pay.basis[key]}="","",{basis})'), theme.CENTRED)
            put(sheet, flow.row, 5, 7, self._of_lot(f"measure_{key}"), theme.number(2))
            put(sheet, flow.row, 8, 9, self._of_lot(f"pay_{key}"), theme.number(2))
            put(sheet, flow.row, 10, _RIGHT, Formula(weight), theme.NUMBER)
            flow.skip()

    def _write_decision(self) -> None:
        frame, flow, sheet, mix = self._frame, self._flow, self._sheet, self._mix
        sheet.heights[flow.row] = 5
        flow.skip()
        colour_outcomes(sheet, Box(flow.row, 1, flow.row, _RIGHT))
        self._line(("Verdict", self._of_lot("verdict"), _RIGHT, MESSAGE.but(bold=True)), height=3 * _ROW)
        self._line(
            ("Pay by schedule (%)", self._of_lot("pay"), 2, theme.number(2)),
            ("Pay decided (%)", self._of_lot("agreed"), 6, theme.number(2)),
            ("Tonnes to pay", self._of_lot("paid"), _RIGHT, PAID_TONNES),
        )
        self._line(
            ("Engineer's decision", self._of_lot("decision"), 2, WORDS.but(bold=True)),
            ("Reason", self._of_lot("note"), _RIGHT, MESSAGE),
            height=2 * _ROW,
        )
        singles = []
        for key in WITH_SINGLE_LIMITS:
            for end, word in zip(frame.single_bounds(key, mix), ("min", "max"), strict=True):
                singles.append((f"ABS({end})<{UNBOUNDED}", f'"{OF_LOTS[key].word} {word} "&ROUND({end},2)'))
        design = specification_fact(frame, "design", frame.mixes.at("spec", mix))
        listed = frame.working(
            "page_singles", "Its limits on single results", self._if_judged(all_that_hold(singles)).text
        )
        footnote = (
            f'"A shaded result is outside Min or Max. Some limits apply only to the mean."'
            f'&" Compaction is in % of "&{frame.contract.reference}&"."'
            f'&IF({listed}="",""," Limits on single results: "&{listed}&".")'
            f'&IF({design}="",""," Checked in the mix design, not here: "&{design}&".")'
        )
        put(sheet, flow.row, 0, _RIGHT, self._if_judged(footnote), NOTE)
        sheet.heights[flow.row] = 3 * _ROW
        flow.skip()
