"""What the summary says about the predictions: how well they did, and which models made them."""

from collections.abc import Iterator, Sequence

from mixsheet.logs.workings import headed
from mixsheet.scoring.accuracy import model_name
from mixsheet.scoring.forecasts import Forecast, SegmentModel
from mixsheet.scoring.results import Results
from mixsheet.scoring.scored import Scored
from mixsheet.sheets.layout import Value
from mixsheet.sheets.summary import Parity, Section
from mixsheet.wording import capitalised

_PUBLISHED_NOTE = (
    "The published equations (Awan et al., Buildings 2022, 12(3), 314) were fitted to other laboratories' "
    "results. `mixsheet train` fits a formula to your own."
)


def accuracy_section(results: Results) -> Iterator[Section]:
    parts = [part for item in results.accuracies for part in item.by_part()]
    if parts:
        rows: list[list[Value]] = [
            [
                headed(item.name, item.unit),
                int(item.tested.sum()),
                *item.errors,
                round(item.bias, 2) + 0.0,  # Never -0.00.
                100 * item.coverage,
            ]
            for item in parts
            if item.tested.any()
        ]
        yield Section(
            "Predicted against measured",
            [item.verdict() for item in parts],
            (
                "Result",
                "Rows",
                "RMSE of the predictions",
                "RMSE of the lab's mean",
                "Bias",
                "% in the interval",
            ),
            rows,
            [
                "RMSE is the typical error. A bias above 0 means that the predictions are too high. "
                "A prediction never passes or fails a specification: only measurements do."
            ],
            decimals=2,
            brief=True,
            charts=_parities(results),
            digest=(),
            new_page=True,
        )


def _parities(results: Results) -> list[Parity]:
    return [
        Parity(
            capitalised(item.name),
            item.unit,
            item.measured[item.tested],
            item.predicted[item.tested],
        )
        for item in results.accuracies
        if item.tested.any()
    ]


def models_section(logs: Sequence[Scored]) -> Iterator[Section]:
    every = ((forecast, part) for scored in logs for forecast in scored.forecasts for part in forecast.parts)
    parts = list(
        {(forecast.name, *part.segment.scope.values()): (forecast, part) for forecast, part in every}.values()
    )
    if not parts:
        return
    subjects: dict[str, list[str]] = {}
    for forecast, part in parts:
        for note in part.notes:
            subjects.setdefault(note, []).append(headed(forecast.name, part.segment.label))
    notes = [f"For {' and '.join(names)}: {note[0].lower()}{note[1:]}" for note, names in subjects.items()]
    if any(part.trials for _, part in parts):
        notes.append(
            "The errors and charts are a fair test: each row is predicted by a model that was fitted without "
            "its mix (grouped cross-validation)."
        )
    if any(part.model is None for _, part in parts):
        notes.append(_PUBLISHED_NOTE)
    if logs[0].settings.extrapolate:
        notes.append(
            "As you asked, rows outside a model's range have a prediction too. It may be very wrong."
        )
    rows: list[list[Value]] = [
        [_subject(forecast, part), trial.method, trial.rows, trial.rmse, "chosen" if trial.chosen else ""]
        for forecast, part in parts
        for trial in part.trials
    ]
    lines = [_model_line(forecast, part) for forecast, part in parts]
    yield Section(
        "Models",
        lines,
        ("Result", "Method", "Rows", "RMSE", ""),
        rows,
        notes,
        spans=(1, 3, 1, 1, 1),
        decimals=2,
        digest=(),
    )


def _subject(forecast: Forecast, part: SegmentModel) -> str:
    return ", ".join(
        filter(None, (headed(forecast.name, forecast.unit if forecast.quantity else ""), part.segment.label))
    )


def _model_line(forecast: Forecast, part: SegmentModel) -> str:
    course = f" for the {part.segment.course} course" if part.model is None else ""
    text = forecast.interval_text(part)
    interval = f"90 % interval {text}" if text else "no interval"
    return f"Predicted {_subject(forecast, part)}: the {model_name(part)}{course}, {interval}."
