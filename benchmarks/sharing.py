"""Time `share` on logs full of add-in calls, beside openpyxl merely loading and saving the same file."""

import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import openpyxl
import xlsxwriter

from mixsheet.jobs.share import share

SIZES = (100, 2_000, 20_000)


def write_log(path: Path, rows: int) -> None:
    """Synthetic specimens, with two calls and a running count in each row."""
    with xlsxwriter.Workbook(path) as book:
        sheet = book.add_worksheet("Log")
        for row in range(1, rows + 1):
            sheet.write_row(row - 1, 0, [2.35 + row % 50 / 1000, 2.5, 2.65, 5.0])
            sheet.write_formula(f"E{row}", f"=MIX_VA(A{row},B{row})")
            sheet.write_formula(f"F{row}", f"=MIX_VFA(E{row},MIX_VMA(D{row},A{row},C{row}))")
            sheet.write_formula(f"G{row + 1}", f"=G{row}+IF(E{row}>5,1,0)")
        sheet.write_formula("H1", "=AVERAGE(E:E)")


def seconds(job: Callable[..., object], *arguments: Path) -> float:
    start = time.process_time()
    job(*arguments)
    return time.process_time() - start


def main() -> None:
    print("| Rows | share (CPU s) | openpyxl load and save (CPU s) |\n|---:|---:|---:|")
    with tempfile.TemporaryDirectory() as folder:
        for rows in map(int, sys.argv[1:] or SIZES):
            write_log(path := Path(folder, f"{rows}.xlsx"), rows)
            ours = seconds(share, path)
            peer = seconds(lambda source: openpyxl.load_workbook(source).save(source), path)
            print(f"| {rows:,} | {ours:.2f} | {peer:.2f} |", flush=True)


if __name__ == "__main__":
    main()
