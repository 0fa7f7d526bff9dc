"""How often the 90 % interval holds on held-out groups, and how many of their rows get a prediction.

    python benchmarks/intervals.py [--methods ridge svr tuned-svr mep] [--repeats 2] [--seconds 1]

Each of five folds is predicted by a model whose fit, interval and domain come from the other four.
"""

import argparse
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from datasets import DATA, FLOW, STABILITY
from mixsheet.learning.folds import group_codes, grouped_folds
from mixsheet.logs.log import recognise
from mixsheet.models.samples import Samples
from mixsheet.tables.read import read_table
from mixsheet.training.assembly import assemble
from mixsheet.training.contest import cross_validate
from mixsheet.training.inputs import select
from mixsheet.training.methods import FITTERS, QUICK_FITTERS, Candidate, FitOptions
from mixsheet.training.scale import on_logarithms, prefers_logarithms


def load(file: str, target: str, group: str | None = None) -> Samples:
    table = read_table(DATA / file)
    grouping = table.column(group) if group else None
    return select(recognise(table, needed=()), table.column(target), group=grouping).samples


def data_sets() -> Iterator[tuple[str, Samples]]:
    for lab in ("lab168", "rap101"):
        yield f"{lab} stability", load(f"marshall/{lab}.csv", STABILITY, "mix")
        yield f"{lab} flow", load(f"marshall/{lab}.csv", FLOW, "mix")
    yield "plastic, by recipe", load("marshall/plastic_stability.csv", STABILITY)
    yield "plastic, by article (other labs)", load("marshall/plastic_stability.csv", STABILITY, "article")
    yield "concrete_strength", load("regression/concrete_strength.csv", "strength_MPa")
    yacht = load("regression/yacht.csv", "resistance")
    yield "yacht, by hull", replace(yacht, groups=group_codes(yacht.matrix[:, :5]))
    yield "asphalt_fatigue, by recipe", load("regression/asphalt_fatigue.csv", "cycles")


def held_out(samples: Samples, method: str, seed: int, seconds: float) -> Iterator[np.ndarray]:
    """For each fold, two rows of flags: covered by the interval, and inside the domain."""
    folds = grouped_folds(samples.groups, seed=1000 + seed)
    options = FitOptions(None, seed, seconds, None, lambda stage, fraction: None)
    for fold in range(folds.max() + 1):
        seen, new = samples.take(folds != fold), samples.take(folds == fold)
        logarithmic = prefers_logarithms(seen, seed)
        fitted = on_logarithms(seen) if logarithmic else seen
        name = method.removeprefix("tuned-")
        fitter = QUICK_FITTERS.get(method) or FITTERS[name]
        outcome = cross_validate(fitted, ["mean"], options, name, {name: Candidate(fitted, fitter)})
        predictions = outcome.held_out[name], outcome.held_out["mean"]
        model = assemble(
            seen, name, outcome.fits[name].body, *predictions, logarithmic=logarithmic, seed=seed
        )
        low, high = model.interval(new.columns, extrapolate=True)
        yield np.array(
            [(low <= new.measured) & (new.measured <= high), np.isfinite(model.predict(new.columns))]
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--methods", nargs="+", default=["ridge", "svr", "mep"])
    parser.add_argument("--repeats", type=int, default=2)
    parser.add_argument("--seconds", type=float, default=1, help="the time limit of each training")
    arguments = parser.parse_args()
    print("| Data | Rows | Groups | Method | Predicted (%) | Covered, of those (%) | Covered, of all (%) |")
    print("|---|---|---|---|---|---|---|")
    for name, samples in data_sets():
        for method in arguments.methods:
            runs = (held_out(samples, method, seed, arguments.seconds) for seed in range(arguments.repeats))
            covered, inside = np.hstack([flags for run in runs for flags in run])
            shares = " | ".join(f"{100 * flags.mean():.1f}" for flags in (inside, covered[inside], covered))
            print(f"| {name} | {len(samples)} | {samples.group_count} | {method} | {shares} |", flush=True)


if __name__ == "__main__":
    main()
