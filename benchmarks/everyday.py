"""The everyday jobs as whole processes, side by side with another checkout, on synthetic lab registers.

git worktree add ../released a6c4eea
python benchmarks/everyday.py --against ../released [JOB ...]

The registers differ from the logs of scoring.py. They have a title, named sets, weighings, loads in kgf and
empty cells, and another library writes them. Each checkout checks a QC workbook of its own.
"""

import argparse
import datetime as dt
import multiprocessing
import os
import random
import tempfile
from pathlib import Path

from processes import run

HEADINGS = (
    "Date", "Contractor", "Mix", "Set", "Specimen", "Binder (%)", "Mass in air (g)", "Mass in water (g)",
    "SSD mass (g)", "Gmm", "Gsb", "Corrected stability (kgf)", "Flow (mm)", "Tested by",
)  # fmt: skip
MIXES = {"AC 10": (5.4, 2.63), "AC 14": (5.0, 2.66), "AC 20": (4.6, 2.68), "AC 20 PMB": (4.7, 2.65)}
SPEC = ("--spec", "ms2-heavy")
ROOT = Path(__file__).resolve().parents[1]
# Release 0.1.0 had one log, of specimens alone.
FULL_QC = """
import sys
rows = int(sys.argv[1])
try:
    from mixsheet.sheets.render import render
    from mixsheet.templates.qc import example, qc_book
    book = qc_book(rows=rows, entries=example.synthetic(rows))
except ImportError:
    from mixsheet.marshall.specifications import presets
    from mixsheet.workbooks.render import render
    from mixsheet.workbooks.templates.qc import example, qc_book
    values = example.JOB_MIX | example.as_values(example.synthetic_rows(rows))
    book = qc_book(presets()[example.SPECIFICATION], (), rows, values)
open(sys.argv[2], "wb").write(render(book))
"""


def specimens(rows, first_set):
    chance = random.Random(first_set)
    for number in range(first_set, first_set + rows // 3 + 1):
        mix = chance.choice(list(MIXES))
        binder, gsb = round(chance.gauss(MIXES[mix][0], 0.18), 2), MIXES[mix][1]
        gmm = round(100 / ((100 - binder) / (gsb + 0.035) + binder / 1.02) + chance.gauss(0, 0.003), 3)
        voids = chance.gauss(4.1, 0.35) - 2 * (binder - MIXES[mix][0])
        day = dt.date(2015, 3, 2) + dt.timedelta(days=number * 3 // max(9, rows // 3000))
        labels = day, chance.choice(["Alpha", "Bravo", "Charlie"]), mix, f"S{number}"
        for letter in "ABC":
            own, air = voids + chance.gauss(0, 0.15), round(chance.gauss(1200, 6), 1)
            wet = round(air + chance.uniform(1, 4), 1)
            water = round(wet - air / (gmm * (1 - own / 100)), 1)
            load = round(1250 - 70 * (own - 4) - 150 * (binder - 5) + chance.gauss(0, 45))
            flow = round(2.9 + 0.5 * (binder - 5) + chance.gauss(0, 0.15), 1)
            tester = chance.choice(["T1", "T2", None])
            yield *labels, f"S{number}-{letter}", binder, air, water, wet, gmm, gsb, load, flow, tester


def write_register(path, rows, first_set=1):
    import openpyxl

    book = openpyxl.Workbook()
    for line in (["Marshall register (synthetic)"], [], HEADINGS, *list(specimens(rows, first_set))[:rows]):
        book.active.append(line)
    book.save(path)


def write_folder(path, files):
    path.mkdir()
    for number in range(files):
        write_register(path / f"week{number:03}.xlsx", 60, 1 + 20 * number)


def write_wide(path, columns):
    path.write_text("\n".join(",".join(f"{mark}{n}" for n in range(columns)) for mark in ["x", *"12345" * 4]))


def write_long(path, rows):
    path.write_text("Pb,Gmb,Gmm\n" + "5.0,2.35,2.45\n" * rows)


class Jobs:
    """Each job returns the command's arguments, having made what it reads. `own` is a checkout's folder."""

    def __init__(self, folder):
        self._folder = folder

    def _made(self, name, write, size):
        if not (path := self._folder / name).exists():
            # In a process of its own, since a child's peak memory starts at its parent's.
            with multiprocessing.Pool(1) as pool:
                pool.apply(write, (path, size))
        return path

    def _register(self, rows):
        return self._made(f"register{rows}.xlsx", write_register, rows)

    def _score(self, log, own, *options):
        return "score", log, "--course", "wearing", "-o", own / "out.xlsx", "--force", *options

    def score(self, rows, own, _):
        return self._score(self._register(rows), own)

    def spec(self, rows, own, _):
        return self._score(self._register(rows), own, *SPEC)

    def again(self, rows, own, mixsheet):
        mixsheet(self.spec(rows, own, mixsheet))
        return self._score((own / "out.xlsx").replace(own / "scored.xlsx"), own, *SPEC)

    def folder(self, files, own, _):
        return self._score(self._made(f"folder{files}", write_folder, files), own, *SPEC)

    def qc(self, rows, own, _):
        return "template", "qc", *SPEC, "--rows", rows, "-o", own / "qc.xlsx", "--force"

    def check(self, rows, own, mixsheet):
        mixsheet((rows, own / "full.xlsx"), ("-c", FULL_QC))
        return "check", own / "full.xlsx"

    def train(self, rows, own, _):
        outputs = "-o", own / "model.json", "--workbook", own / "report.xlsx", "--force"
        return "train", self._register(rows), "--target", "stability", *outputs

    def wide(self, columns, own, _):
        return self._score(self._made("wide.csv", write_wide, columns), own)

    def long(self, rows, own, _):
        return self._score(self._made("long.csv", write_long, rows), own)


SIZES = {
    "score": (200, 2000, 100_000), "spec": (5000, 50_000), "again": (5000, 50_000), "folder": (36, 360),
    "qc": (2000, 20_000), "check": (2000, 20_000),
    "train": (168, 1680), "compile": (168,), "wide": (16_384,), "long": (1_100_000,),
}  # fmt: skip


def runner(checkout, is_refused):
    environment = os.environ | {"PYTHONPATH": f"{checkout}/core{os.pathsep}{checkout}/addin"}
    environment.pop("PYTHONDONTWRITEBYTECODE", None)

    def mixsheet(arguments, program=("-m", "mixsheet"), **variables):
        statuses = (2,) if is_refused else (0,)
        return run(*program, *arguments, environment=environment | variables, statuses=statuses)

    return mixsheet


def measure(name, size, own, jobs, mixsheet):
    """Return a function that runs the job once. Compiling is a first `train` less a second."""
    arguments = getattr(jobs, "train" if name == "compile" else name)(size, own, mixsheet)

    def compiling():
        with tempfile.TemporaryDirectory() as cache:
            cold, warm = (mixsheet(arguments, NUMBA_CACHE_DIR=cache) for _ in range(2))
        return cold._replace(clock=cold.clock - warm.clock, processor=cold.processor - warm.processor)

    return compiling if name == "compile" else lambda: mixsheet(arguments)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("jobs", nargs="*", default=list(SIZES), help=f"{', '.join(SIZES)}; or spec=5000")
    parser.add_argument("--against", type=Path, help="another checkout of mixsheet")
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--keep", type=Path, help="a folder in which to keep the inputs between runs")
    options = parser.parse_args()
    checkouts = [path.resolve() for path in (options.against, ROOT) if path]
    print("Best seconds by the clock, seconds of processor time, and MB; the other checkout comes first.\n")
    with tempfile.TemporaryDirectory() as scratch:
        jobs = Jobs(options.keep or Path(scratch))
        for name, _, given in (job.partition("=") for job in options.jobs):
            for size in [int(given)] if given else SIZES[name]:
                runs = [
                    measure(
                        name,
                        size,
                        Path(tempfile.mkdtemp(dir=scratch)),
                        jobs,
                        runner(path, name in ("wide", "long")),
                    )
                    for path in checkouts
                ]
                # In turns, so that a slow spell of the machine falls on both.
                turns = [[once() for once in runs] for _ in range(options.repeats)]
                best = [
                    [min(values) for values in zip(*costs, strict=True)] for costs in zip(*turns, strict=True)
                ]
                cells = " | ".join(f"{clock:.2f} | {cpu:.2f} | {memory:.0f}" for clock, cpu, memory in best)
                print(f"| {name} | {size:,} | {cells} | {best[0][0] / best[-1][0]:.1f} |", flush=True)


if __name__ == "__main__":
    main()
