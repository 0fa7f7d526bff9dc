"""Putting the QC workbook together."""

import math
from collections.abc import Sequence

from mixsheet.errors import InputError
from mixsheet.marshall.gradation import STANDARD_SIEVES
from mixsheet.models.predictor import Predictor
from mixsheet.sheets.layout import Book, Content
from mixsheet.templates.common import Template
from mixsheet.templates.qc.charts import write_charts
from mixsheet.templates.qc.cores import write_cores
from mixsheet.templates.qc.entries import KIND, VERSION, Entries
from mixsheet.templates.qc.frame import Frame, Room
from mixsheet.templates.qc.in_force import write_in_force
from mixsheet.templates.qc.job_mixes import write_job_mixes
from mixsheet.templates.qc.lot_sheet import LotSheet
from mixsheet.templates.qc.lots import write_lots
from mixsheet.templates.qc.own_limits import write_limits
from mixsheet.templates.qc.pay import Pay
from mixsheet.templates.qc.period import ask_brought_forward, write_period
from mixsheet.templates.qc.predictions import (
    ask_model_inputs,
    further_inputs,
    prediction_columns,
    write_predictions,
)
from mixsheet.templates.qc.samples import write_samples
from mixsheet.templates.qc.specimens import ask_specimens, write_specimens
from mixsheet.templates.qc.verification import Verification

_MOST_TERMS = 990  # Rows of Job mixes or Limits: a rank ends in three digits for the row.
_ORDER = (
    *("Instructions", "Contract", "Job mixes", "Gradings", "Limits", "In force", "Pay"),
    *("Lots", "Samples", "Specimens", "Cores", "Lot sheet", "Period report", "Verification", "Charts"),
)
_PURPOSE = (
    "Judges each lot against its job mix and specification, works out its pay, and prints the pages "
    "to sign. The engineer completes steps 1 to 4 and keeps a copy. The tests are then typed in any order."
)
_STEPS = (
    (
        "Contract",
        "Choose the units and the sieves, and say how many tests a lot needs and how they are judged.",
    ),
    (
        "Job mixes",
        "Give each mix its specification, binder target and Gsb, and its sieves on Gradings. A revision "
        "is a new row with its date.",
    ),
    ("Limits", "Type the limits on cores, and any other limits of the contract. Check them on In force."),
    ("Pay", "Choose a pay schedule, or type the contract's."),
    ("Lots", "Name each lot, with its mix, first day and tonnes."),
    (
        "The tests",
        "Type each sample on Samples, its specimens on Specimens, and each core on Cores. The lot and "
        "the sample's number connect them.",
    ),
    ("Decide", "Read each verdict on Lots and type the decision. Print the Lot sheet and the Period report."),
    ("Watch", "Choose a mix on Charts. Verification compares its results with the agency's."),
)
_NOTES = (
    'A lot is "pending" until its required tests are there. It is "not checked" while one of its rows is '
    "mistyped or doubtful, and the verdict names that row.",
    "Never type over a result. A retest or referee test is a new row with its own number, its status, "
    "the number of the test that it repeats, and the reason. It replaces only what was tested again.",
    'The agency\'s tests have the status "agency". They never count in a verdict or in pay.',
    "To print only the rows in use, first untick (Blanks) in the filter of the Lot column.",
    "Do not insert or delete rows. When a sheet is full, move the open lots to a new workbook: "
    "mixsheet template qc --from THIS.xlsx.",
)


def room_for(specimens: int, entries: Entries, *, spare: bool = True) -> Room:
    """Return the rows that go with so many specimens, and at least those that `entries` fill."""
    tests = max(20, math.ceil(specimens * 0.34))
    usual = Room(max(12, specimens // 500), 40, max(12, math.ceil(specimens / 12)), tests, specimens, tests)
    filled = {unit: len(entries.rows[unit]) for unit in Room._fields}
    filled["mix"] = max(filled["mix"], len(entries.rows["target"]))
    if max(filled["mix"], filled["limit"]) > _MOST_TERMS * 0.8:
        raise InputError("There are too many job mixes or limits for one workbook. Remove those not in use.")
    if not spare:
        return Room(*(max(2, count) for count in filled.values()))
    return Room(
        *(
            count if used <= count else used + used // 4
            for count, used in zip(usual, filled.values(), strict=True)
        )
    )


def build(entries: Entries, room: Room, predictors: Sequence[Predictor] = ()) -> Book:
    """Return the workbook with `entries` typed in."""
    template = Template(KIND, entries.values(), VERSION)
    frame = Frame(
        template,
        entries.specifications,
        STANDARD_SIEVES,
        room,
        further_inputs(predictors),
        prediction_columns(predictors),
    )
    earlier, pay = ask_brought_forward(frame.contract), Pay(frame)
    write_limits(frame)
    write_job_mixes(frame)
    write_in_force(frame)
    ask_specimens(frame)
    ask_model_inputs(frame, predictors)
    template.tests += [
        write_lots(frame, pay),
        write_samples(frame, pay.second_sieve),
        write_specimens(frame, pay.basis),
        write_cores(frame),
    ]
    write_predictions(frame, predictors)
    frame.write_faults(pay.faults)
    LotSheet(frame, pay)
    write_period(frame, earlier)
    write_charts(frame)
    Verification(frame)
    template.book.sheets.sort(
        key=lambda sheet: _ORDER.index(sheet.name) if sheet.name in _ORDER else len(_ORDER)
    )
    holds: list[tuple[str, Content]] = [
        ("Model", _models(predictors)),
        (
            "Room",
            f"{room.lot:,} lots, {room.sample:,} samples, {room.specimen:,} specimens, "
            f"{room.core:,} cores and {room.mix} job mixes or revisions",
        ),
    ]
    return template.finish("Acceptance of asphalt lots", _PURPOSE, _STEPS, holds, _NOTES)


def _models(predictors: Sequence[Predictor]) -> str:
    if not predictors:
        return "None. Every result is a measurement."
    names = "; ".join(f"{model.name}, for {model.target}" for model in predictors)
    return f"{names}. A prediction is no test result: never copy one into an input. No verdict reads it."
