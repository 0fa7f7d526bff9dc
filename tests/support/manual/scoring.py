"""Synthetic logs for the pages on scoring and reading."""

import datetime as dt

import numpy as np
import xlsxwriter

HEADINGS = ["Date", "Contractor", "Mix", "Bitumen %", "Gmm", "Specimen", "Gmb", "Stability (kN)", "Flow (mm)"]


def write_register(path):
    """Three contractors, one of whose mixes loses binder and stability."""
    rng = np.random.default_rng(7)
    with xlsxwriter.Workbook(path, {"default_date_format": "yyyy-mm-dd"}) as book:
        for month in range(3, 11):
            sheet = book.add_worksheet(f"{dt.date(2026, month, 1):%b}")
            sheet.write_row(0, 0, ["Synthetic register", None, "Gsb =", 2.655])
            sheet.write_row(2, 0, HEADINGS)
            sheet.set_column(0, 8, 12)
            for number in range(9):
                contractor = ("North", "South", "East")[number % 3]
                drift = (contractor == "South") * (month > 6)
                binder = round(5.0 - 0.3 * drift + rng.normal(0, 0.05), 2)
                gmm = round(100 / ((100 - binder) / 2.7 + binder / 1.03), 3)
                sheet.write_row(
                    3 + 3 * number,
                    0,
                    [dt.date(2026, month, 2 + 3 * number), contractor, "AC 14", binder, gmm],
                )
                for place, letter in enumerate("ABC"):
                    gmb, load, flow = rng.normal([2.394, 11.6 - 3.2 * drift, 3], [0.005, 0.6, 0.15])
                    results = [f"{9 * month + number}{letter}", round(gmb, 3), round(load, 2), round(flow, 1)]
                    sheet.write_row(3 + 3 * number + place, 5, results)


def write_form(path):
    """A daily form, with values above the table or written once, mean rows, and loads without a unit."""
    rows = [
        ["Marshall test (synthetic)"],
        ["Gsb:", 2.655],
        ["Sample", "Bitumen %", "Rice", "Bulk density", "Stability", "Flow (mm)"],
        ["1A", 5.0, 2.498, 2.394, 1185, 3.1],
        ["1B", None, None, 2.399, 1228, 2.9],
        ["1C", None, None, 2.392, 1157, 3.0],
        ["Average", None, None, 2.395, 1190, 3.0],
        ["2A", 4.7, 2.509, 2.391, 776, 3.2],
        ["2B", None, None, 2.396, 840, 3.1],
        ["2C", None, None, 2.392, 787, 3.0],
        ["Average", None, None, 2.393, 801, 3.1],
    ]
    _write(path, rows, 2)


def write_week(path):
    loads = [11.6, 12.0, 11.3, 7.6, 8.2, 7.7]
    rows = [[f"S{n // 3 + 1}", load, 3 + n % 2 / 10] for n, load in enumerate(loads)]
    _write(path, [["Synthetic results"], ["Set", "Stability (kN)", "Flow (mm)"], *rows], 1)
    path.with_name("contract.csv").write_text("Quantity,Min,Unit,Applies to\nstability,8,kN,set\n")


def _write(path, rows, header_row):
    with xlsxwriter.Workbook(path) as book:
        sheet, plain = book.add_worksheet("Log"), book.add_format({"align": "center"})
        heading = book.add_format({"bold": True, "bg_color": "#E2EFDA", "align": "center", "text_wrap": True})
        sheet.set_column(0, len(rows[-1]) - 1, 13)
        sheet.set_row(header_row, 30)
        for number, row in enumerate(rows):
            style = None if number < header_row else heading if number == header_row else plain
            sheet.write_row(number, 0, row, style)


FILES = {"register.xlsx": write_register, "daily-form.xlsx": write_form, "this-week.xlsx": write_week}
