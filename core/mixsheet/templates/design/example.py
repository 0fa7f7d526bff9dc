"""A filled design. Every number in it is invented."""

import datetime as dt
from typing import Any

from mixsheet.marshall.gradation import STANDARD_SIEVES
from mixsheet.marshall.specifications import presets
from mixsheet.sheets.layout import Book
from mixsheet.templates.design import build_design
from mixsheet.templates.design.aggregates import USED
from mixsheet.templates.design.setup import BY_MIX, FOUR_INCH, RAW

_COLUMNS = ("height", "mass_air", "mass_ssd", "mass_water", "load", "flow")
# fmt: off
_SETS = {
    "1": (3.5, [
        (64.9, 1191.4, 1195.9, 681.0, 11.9, 2.4),
        (65.2, 1193.0, 1197.1, 680.4, 11.4, 2.3),
        (64.7, 1190.2, 1194.6, 681.3, 12.3, 2.5),
    ]),
    "2": (4.0, [
        (63.9, 1197.8, 1201.0, 690.2, 12.9, 2.7),
        (64.1, 1199.1, 1202.6, 690.3, 13.2, 2.6),
        (63.8, 1196.5, 1199.4, 690.0, 12.6, 2.8),
    ]),
    "3": (4.5, [
        (63.4, 1203.9, 1206.0, 698.9, 13.9, 3.0),
        (63.6, 1205.2, 1207.4, 698.8, 13.5, 3.1),
        (63.3, 1202.7, 1204.5, 698.3, 14.1, 2.9),
        (63.5, 1198.0, 1202.9, 688.1, 9.8, 3.9),
    ]),
    "4": (5.0, [
        (63.2, 1210.3, 1211.6, 704.6, 13.6, 3.4),
        (63.1, 1209.0, 1210.2, 704.4, 13.9, 3.3),
        (63.4, 1211.8, 1213.3, 705.0, 13.3, 3.5),
    ]),
    "5": (5.5, [
        (63.6, 1216.1, 1216.9, 706.3, 12.3, 3.9),
        (63.5, 1215.0, 1215.7, 706.2, 12.6, 3.8),
        (63.8, 1217.4, 1218.3, 706.6, 11.9, 4.1),
    ]),
    "control": (4.7, [
        (63.3, 1206.4, 1208.1, 701.5, 13.8, 3.1),
        (63.4, 1207.0, 1208.8, 701.3, 13.6, 3.2),
        (63.2, 1205.6, 1207.2, 701.2, 14.0, 3.1),
    ]),
    "soaked": (4.7, [
        (63.4, 1206.9, 1208.6, 701.4, 12.1, 3.5),
        (63.3, 1206.1, 1207.9, 701.2, 11.8, 3.4),
        (63.5, 1207.5, 1209.2, 701.4, 12.2, 3.6),
    ]),
}
_PASSING = {
    25: (100, 100, 100, 100), 19: (86, 100, 100, 100), 12.5: (24, 96, 100, 100), 9.5: (5, 66, 100, 100),
    4.75: (1, 9, 96, 100), 2.36: (None, 2, 68, 100), 1.18: (None, None, 47, 100), 0.6: (None, None, 33, 100),
    0.3: (None, None, 21, 99), 0.15: (None, None, 12, 95), 0.075: (None, None, 7, 84),
}
# fmt: on


def example_values() -> dict[str, Any]:
    values: dict[str, Any] = {
        "laboratory": "SYNTHETIC EXAMPLE",
        "project": "Synthetic example: every number is invented",
        "report_number": "EX-1",
        "date": dt.date(2025, 3, 14),
        "mix": "Asphalt concrete, 19 mm",
        "binder_grade": "60/70 penetration",
        "remarks": "Synthetic data, to show how the workbook is used. It describes no real mix.",
        "basis": BY_MIX,
        "force_unit": "kN",
        "flow_unit": "mm",
        "loads": RAW,
        "specimen": FOUR_INCH,
        "Gb": 1.03,
        "blows": 75,
        "mixing_temperature": "155 to 160",
        "compaction_temperature": "143 to 148",
        "names": ["20 mm stone", "10 mm stone", "Crushed sand", "Filler"],
        "shares": [22, 26, 50, 2],
        "shares_are": USED,
        "gravities": [2.672, 2.661, 2.634, 2.7],
        "passing": [_PASSING.get(sieve, ()) for sieve in STANDARD_SIEVES],
        "batch_mass": 1150,
        "course": "wearing",
        "set_2_Gmm": 2.511,
        "set_4_Gmm": 2.473,
        "set_3_left_out": [None, None, None, "damaged"],
    }
    for name, (binder, specimens) in _SETS.items():
        values[f"set_{name}_binder"] = binder
        values[f"set_{name}_id"] = [f"{name[0].upper()}{letter}" for letter in "abcd"[: len(specimens)]]
        values |= {
            f"set_{name}_{key}": cells
            for key, cells in zip(_COLUMNS, zip(*specimens, strict=True), strict=True)
        }
    return values


def example_book() -> Book:
    return build_design(presets()["thai-binder-19"], values=example_values(), synthetic=True).book
