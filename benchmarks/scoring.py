"""`mixsheet score` against pandas, as whole processes, on synthetic logs of 12 columns."""

import argparse
import datetime as dt
import multiprocessing
import tempfile
from pathlib import Path

from processes import timed

# The least that a script could do: three columns of values, with the user's formats and sheets lost.
PEER = """
import sys, pandas as pd
log = pd.read_excel(sys.argv[1], engine="calamine")
log["Va"] = 100 * (1 - log["Gmb"] / log["Gmm"])
log["VMA"] = 100 - log["Gmb"] * (100 - log["Pb (%)"]) / log["Gsb"]
log["VFA"] = 100 * (log["VMA"] - log["Va"]) / log["VMA"]
log.to_excel(sys.argv[2], index=False, engine="xlsxwriter")
"""
THROUGH_PYTHON = "import sys, mixsheet; mixsheet.score(sys.argv[1], course='wearing')"


def write_log(path, rows):
    import numpy as np
    import xlsxwriter

    rng, row = np.random.default_rng(rows), np.arange(rows)
    pb = rng.normal(4.7, 0.4, rows // 3 + 1).round(2)[row // 3]
    gsb = rng.normal(2.66, 0.012, rows // 3 + 1).round(3)[row // 3]
    gmm = (100 / ((100 - pb) / (gsb + 0.03) + pb / 1.03)).round(3)
    va = rng.normal(4.6, 0.6, rows) - 1.2 * (pb - 4.7)
    columns = {
        "Date": [
            dt.date(2016, 1, 1) + dt.timedelta(days=day) for day in (row // 3 * 10_000 // rows).tolist()
        ],
        "Specimen": row + 1,
        "Plant": np.array(["North", "South", "East"])[row // 3 % 3],
        "Pb (%)": pb,
        "Gmb": (gmm * (1 - va / 100)).round(3),
        "Gmm": gmm,
        "Gsb": gsb,
        "P200 (%)": rng.normal(5, 0.6, rows // 3 + 1).round(1)[row // 3],
        "Mixing temperature": rng.integers(150, 166, rows // 3 + 1)[row // 3],
        "Stability (kN)": (12 - 2 * (pb - 4.6) ** 2 - 0.8 * (va - 4) + rng.normal(0, 0.6, rows)).round(2),
        "Flow (mm)": (3 + 0.7 * (pb - 4.7) + rng.normal(0, 0.2, rows)).round(2),
        "Remarks": np.where(row % 50 == 0, "retest", "none"),
    }
    with xlsxwriter.Workbook(path, {"default_date_format": "yyyy-mm-dd"}) as book:
        sheet = book.add_worksheet()
        for place, (heading, values) in enumerate(columns.items()):
            sheet.write_column(0, place, [heading, *np.asarray(values).tolist()])


def report(folder, rows):
    log, out = folder / f"log{rows}.xlsx", folder / "out.xlsx"
    if not log.exists():
        # In a process of its own, since a child's peak memory starts at its parent's.
        with multiprocessing.Pool(1) as pool:
            pool.apply(write_log, (log, rows))
    repeats = 5 if rows <= 5000 else 3 if rows <= 100_000 else 1
    score = ("-m", "mixsheet", "score", log, "-o", out, "--force", "--course", "wearing")
    runs = {
        "pandas, calamine and XlsxWriter": ("-c", PEER, log, out),
        "`score`": score,
        "`score --model published`": (*score, "--model", "published"),
        "`score --spec ms2-heavy`": (*score, "--spec", "ms2-heavy", "--role", "Remarks=ignore"),
        "`mixsheet.score()`, no file written": ("-c", THROUGH_PYTHON, log),
    }
    peer = None
    for name, arguments in runs.items():
        seconds, memory = timed(*arguments, repeats=repeats)
        peer = peer or seconds
        print(f"| {rows:,} | {name} | {seconds:.2f} | {peer / seconds:.1f} | {memory:,.0f} |", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, nargs="+", default=[200, 5000, 100_000, 1_000_000])
    parser.add_argument("--keep", type=Path, help="a folder in which to keep the logs between runs")
    options = parser.parse_args()
    print("| Rows | Run | Seconds | Times as fast as pandas | Peak MB |\n|---:|---|---:|---:|---:|")
    for name, arguments in (
        ("`import pandas, sympy`", ("-c", "import pandas, sympy")),
        ("`--help`", ("-m", "mixsheet", "--help")),
    ):
        seconds, memory = timed(*arguments, repeats=5)
        print(f"| | {name} | {seconds:.2f} | | {memory:,.0f} |", flush=True)
    with tempfile.TemporaryDirectory() as folder:
        for rows in options.rows:
            report(options.keep or Path(folder), rows)


if __name__ == "__main__":
    main()
