import pandas as pd
import xlsxwriter

from mixsheet.sheets.render import render
from mixsheet.templates.design.example import example_book, example_values


def write_series(path):
    values = example_values()
    columns = {"id": "Specimen", "binder": "Pb", "mass_air": "Mass in air (g)", "mass_ssd": "Mass SSD (g)"}
    columns |= {"mass_water": "Mass in water (g)", "load": "Stability (kN)", "flow": "Flow (mm)"}
    sets = [pd.DataFrame({name: values[f"set_{n}_{key}"] for key, name in columns.items()}) for n in "12345"]
    pd.concat(sets).query("Specimen != '3d'").assign(Gb=1.03, Gsb=2.65, Gse=2.67).to_csv(path, index=False)


def write_trial(path):
    write_series(path)
    pd.read_csv(path).query("Pb == 4.5").head(3).to_csv(path, index=False)


STOCKPILES = """Sieve (mm),20 mm stone,10 mm stone,Sand,RAP
25,100,100,100,100
19,86,100,100,100
9.5,5,66,100,80
4.75,1,9,96,55
2.36,,2,68,38
0.3,,,21,14
0.075,,,7,6
Gsb,2.672,2.661,2.634,2.62
Binder,,,,4.8
Share,,,,20
"""


def write_results(path):
    """A few results, with a note and a hidden sheet of prices."""
    with xlsxwriter.Workbook(path) as book:
        sheet = book.add_worksheet("Results")
        for row, cells in enumerate([["Gmb", "Gmm", "Va (%)"], [2.375, 2.5, "=MIX_VA(A2,B2)"]]):
            sheet.write_row(row, 0, cells)
        sheet.write_comment("A2", "Retested after the first result failed.")
        prices = book.add_worksheet("Prices")
        prices.write_row(0, 0, ["Binder, a tonne", 640])
        prices.hide()


FILES = {
    "results-to-send.xlsx": write_results,
    "trial.csv": write_trial,
    "earlier.csv": write_series,
    "stockpiles.csv": lambda path: path.write_text(STOCKPILES),
    "design.xlsx": lambda path: path.write_bytes(render(example_book())),
    "series.csv": write_series,
}
