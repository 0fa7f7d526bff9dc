"""The sheet that shows the model itself: its formula or its tuning, and its settings."""

from collections import Counter
from collections.abc import Iterator
from itertools import count
from typing import Any

import numpy as np

from mixsheet.expressions.readable import to_readable
from mixsheet.expressions.tree import Expr, nodes, var, with_equal_parts_shared
from mixsheet.models.model import Model
from mixsheet.models.samples import features_of
from mixsheet.models.training import Alternative
from mixsheet.reports import charts
from mixsheet.reports.context import MODEL, TrainingReport
from mixsheet.reports.page import ALERT, CENTRED, WORDS, ReportPage, Row, Shown
from mixsheet.sheets import theme
from mixsheet.sheets.calculator import labelled
from mixsheet.sheets.layout import Series, Sheet
from mixsheet.training.findings import HAS_NO_POLES, LONGEST_SHOWN

FORMULA = theme.PARAGRAPH.but(
    font_color=theme.NAVY, bg_color=theme.LABEL.bg_color, valign="vcenter", indent=1
)
_KERNELS = {
    "rbf": ("Gaussian", "exp(−|u − x|² / s²)"),
    "exponential": ("exponential", "exp(−|u − x| / s)"),
    "linear": ("linear", "u·x / s²"),
    "poly": ("polynomial", "(1 + u·x / s²)^degree"),
}
_OPERATORS = {"add": "+", "sub": "−", "mul": "×", "div": "÷", "pow": "power", "log": "ln"}
_SETTINGS = {
    "max_length": "Greatest size searched",
    "length_limit": "Greatest size allowed",
    "error": "Error measure",
    "time_limit": "Time limit (s)",
}
_TOLD_ELSEWHERE = ("tuned", "proven_finite", "interrupted")


def model_sheet(report: TrainingReport) -> Sheet:
    page = report.page(MODEL, "The model")
    body = report.model.body
    if isinstance(body, Expr):
        _formula(report, page, body)
        _alternatives(report, page)
    else:
        _hyperparameters(report, page, body)
        if report.training.history:
            _progress(report, page)
    _domain(report, page)
    page.section("Settings", "Without a time limit, the same data, settings and seed give the same model.")
    page.table((), (4, 8), _settings(report.model))
    return page.finish()


def in_steps(expression: Expr) -> tuple[Expr, dict[str, Expr]]:
    """A long formula with a name for each part that it repeats, and those parts in order."""
    if expression.size <= LONGEST_SHOWN:
        return expression, {}
    merged = with_equal_parts_shared(expression)
    uses = Counter(id(arg) for node in nodes(merged) for arg in node.args)
    names = (name for number in count(1) if (name := f"t{number}") not in expression.variables)
    steps: dict[str, Expr] = {}
    done: dict[int, Expr] = {}

    def visit(node: Expr) -> Expr:
        if id(node) not in done and node.args and node.op != "choose":
            done[id(node)] = Expr(node.op, tuple(map(visit, node.args)), node.value)
            if uses[id(node)] > 1:
                name = next(names)
                steps[name], done[id(node)] = done[id(node)], var(name)
        return done.get(id(node), node)

    return visit(merged), steps


def _formula(report: TrainingReport, page: ReportPage, body: Expr) -> None:
    model = report.model
    angles = " Angles are in radians." if any(n.op in ("sin", "cos", "tan") for n in nodes(body)) else ""
    page.section("Formula", f"Inputs are in the units of your data.{angles}")
    expression, legend = model.symbols
    whole, steps = in_steps(expression)
    page.text(f"{model.target} = {to_readable(whole)}", FORMULA.but(bold=True))
    for name, step in steps.items():
        page.text(f"where {name} = {to_readable(step)}", FORMULA)
    for alternative in report.training.front:
        legend = legend | model.naming.applied(alternative.expression).legend
    if legend:
        page.table(("Symbol", "Meaning"), (3, 9), ([symbol, text] for symbol, text in legend.items()))
    for warning in report.proof_warnings:
        page.text(warning, ALERT)
    if model.settings.get("proven_finite"):
        page.text(HAS_NO_POLES)


def _alternatives(report: TrainingReport, page: ReportPage) -> None:
    front = report.training.front
    if len(front) < 2:
        return
    is_tested = front[0].held_out_rmse is not None
    kind = "RMSE on unseen rows" if is_tested else "Training RMSE"
    advice = (
        "The shortest that is about as good as the best was chosen. For a shorter one, train again with "
        "--max-length."
        if is_tested
        else "These errors are on the training rows, so the longer formulas look better than they are."
    )
    page.section("Shorter and longer formulas", f"The best formula found at each size. {advice}")
    errors = np.array([item.held_out_rmse or item.rmse for item in front])
    longest = min(next(item.size for item in front if item.chosen), LONGEST_SHOWN)
    rows: Iterator[Row] = (
        [
            Shown(item.size, CENTRED),
            Shown(float(error), report.error_style),
            Shown("Chosen: the formula above" if item.chosen else _alternative(report.model, item), WORDS),
        ]
        for item, error in zip(front, errors, strict=True)
        if item.size <= longest or item.chosen
    )
    page.table(("Size", kind, "Formula"), (1, 2, 9), rows)
    sizes = np.array([item.size for item in front], float)
    chosen = np.where([item.chosen for item in front], errors, np.nan)
    x, y, marked = report.points.add("Front", (("Size", sizes), (kind, errors), ("Chosen", chosen)))
    series = [
        Series(x, y, "Formulas found", charts.BLUE, line="solid"),
        Series(x, marked, "Chosen", charts.ORANGE, marker="diamond", marker_size=10),
    ]
    axes = (
        charts.axis("Size", sizes),
        charts.axis(f"RMSE of {report.target}", errors[errors <= 3 * errors[0]]),
    )
    page.charts([charts.scatter(f"{kind}, by size of the formula", series, *axes)], across=1, rows=15)


def _alternative(model: Model, item: Alternative) -> str:
    if item.expression.op == "const":
        return "The mean"
    return to_readable(model.naming.applied(model.in_target_unit(item.expression)).expression)


def _hyperparameters(report: TrainingReport, page: ReportPage, arrays: dict[str, Any]) -> None:
    tuned, (kernel, form) = report.model.settings.get("tuned", {}), _KERNELS[arrays["kernel"]]
    page.section(
        "Support vector regression",
        "x is the inputs and u a support vector, each divided by its scale."
        + (" C and ε are in the target's unit." if "C" in tuned else " It was fitted by least squares."),
    )
    page.text(f"{report.target} = b + Σ coefficient × {form}", FORMULA.but(bold=True))
    values = {
        "Kernel function": kernel,
        "Degree": arrays["degree"] if arrays["kernel"] == "poly" else None,
        "Box constraint, C": tuned.get("C"),
        "Epsilon, ε": tuned.get("epsilon"),
        "Noise, as a share of the kernel": tuned.get("noise"),
        "Kernel scale, s": arrays["kernel_scale"],
        "Constant, b": arrays["intercept"],
        "Support vectors": len(arrays["coefficients"]),
    }
    page.table((), (4, 2), ([label, _value(value)] for label, value in values.items() if value is not None))
    held, logged = (dict(arrays.get(key, ())) for key in ("held", "logged"))
    places = (place for place in range(len(arrays["scales"])) if place not in held)
    scales: Iterator[Row] = (
        [f"ln({name} + {logged[place]:g})" if place in logged else name, _value(arrays["scales"][place])]
        for name, place in zip(features_of(report.model.inputs), places, strict=True)
    )
    page.table(("Input", "Scale"), (4, 2), scales)


def _progress(report: TrainingReport, page: ReportPage) -> None:
    history = report.training.history
    page.section(
        "Bayesian optimisation",
        "The RMSE of each set of settings that was tried. The lowest is a little too good, because it was "
        "picked from many. The errors on the other sheets do not have this fault.",
    )
    errors, best = (np.array([trial[key] for trial in history], float) for key in ("rmse", "best_rmse"))
    numbers = np.arange(1, len(history) + 1, dtype=float)
    optimum = np.where(numbers == best.argmin() + 1, best, np.nan)
    columns = (("Evaluation", numbers), ("RMSE", errors), ("Best so far", best), ("Optimum", optimum))
    x, each, lowest, marked = report.points.add("Optimisation", columns)
    series = [
        charts.dots(x, each, charts.COLOURS["Training"], "Candidate"),
        charts.line(x, lowest, charts.BLUE, "Best so far"),
        Series(x, marked, "Optimum", charts.ORANGE, marker="diamond", marker_size=10),
    ]
    shown = errors[errors <= 3 * best.min()]
    title = "Progress" + (f" ({len(errors) - len(shown)} off the chart)" if len(shown) < len(errors) else "")
    axes = charts.axis("Evaluation", numbers), charts.axis(f"RMSE of {report.target}", shown)
    page.charts([charts.scatter(title, series, *axes)], across=1, rows=16)
    rows: Iterator[Row] = (
        [
            Shown(number, CENTRED),
            _KERNELS[trial["kernel"]][0]
            + (f", degree {trial['degree']}" if trial["kernel"] == "poly" else ""),
            *(_value(trial[key]) for key in ("C", "epsilon", "kernel_scale")),
            Shown(trial["rmse"], report.error_style),
            "optimum"
            if number == best.argmin() + 1
            else ""
            if trial["complete"]
            else "dropped early: an estimate",
        ]
        for number, trial in enumerate(history, 1)
    )
    page.table(("No.", "Kernel", "C", "ε", "s", "RMSE", "Remark"), (1, 3, 1, 1, 1, 1, 4), rows)


def _domain(report: TrainingReport, page: ReportPage) -> None:
    model = report.model
    combined = ", and only for mixes like the tested ones" if model.spread else ""
    page.section("Ranges of the inputs", f"The model predicts only inside these ranges{combined}.")
    rows: Iterator[Row] = (
        [
            labelled(item.name, item.unit),
            item.domain_text,
            Shown("yes" if item.name in model.predictor.value.variables else "no", CENTRED),
        ]
        for item in model.inputs + model.fixed
    )
    page.table(("Input", "Range or values", "In the formula"), (4, 6, 2), rows)


def _settings(model: Model) -> Iterator[Row]:
    for key, value in {**model.settings, "seed": model.seed}.items():
        if key == "operators":
            value = ", ".join(_OPERATORS.get(name, name) for name in value)
        # The default search has its own crossover, choice of genes and measure of error.
        is_unused = key in ("crossover", "function_probability", "error") and not model.settings.get("preset")
        if value is not None and key not in _TOLD_ELSEWHERE and not is_unused:
            label = _SETTINGS.get(key, key.replace("_", " ").capitalize())
            yield [label, Shown(value.upper() if key == "error" else value, WORDS)]


def _value(value: float | str) -> Shown:
    return Shown(value, theme.figures(value) if isinstance(value, float) else theme.NUMBER)
