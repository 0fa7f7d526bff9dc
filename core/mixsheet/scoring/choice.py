"""From the user's `--model` options to a model for each target and each part of the log."""

import os
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from mixsheet.errors import Answer, InputError, Question
from mixsheet.learning.intervals import FEWEST_GROUPS
from mixsheet.logs.log import Log, missing_question
from mixsheet.logs.measurements import Measurements
from mixsheet.logs.segments import Courses, Segment, by_size
from mixsheet.marshall.published import INPUTS, RANGES, TARGET_UNITS, Target
from mixsheet.models.model import Model, load_model
from mixsheet.models.predictor import SIZE, size_name
from mixsheet.models.published import published_predictor
from mixsheet.scoring.auto import FEWEST_ROWS, fit_to_log
from mixsheet.scoring.forecasts import Forecast, SegmentModel, new_forecast, saved_part
from mixsheet.training.model_inputs import bind
from mixsheet.wording import suggestion
from mixsheet.xlsx.limits import MOST_LIVE_ROWS

AUTO, PUBLISHED, VERBATIM, NONE = NAMES = ("auto", "published", "published-verbatim", "none")
ModelOption = str | os.PathLike[str] | Model
_MEASURED_INPUTS = ("Pb", "Gmb", "Gsb", "Gmm")


@dataclass(frozen=True)
class Models:
    """The trained models, and the name of the method for whichever of stability and flow they leave."""

    trained: tuple[Model, ...]
    rest: str

    @property
    def input_names(self) -> list[str]:
        return [item.name for model in self.trained for item in model.inputs + model.fixed]

    @property
    def are_scoped(self) -> bool:
        return any(model.scope for model in self.trained)

    @property
    def quantities(self) -> set[str]:
        own = {item.quantity for m in self.trained for item in m.inputs + m.fixed if item.quantity}
        return (
            own | {m.quantity for m in self.trained if m.quantity} | set(INPUTS if self.rest != NONE else ())
        )


def choose_models(options: Sequence[ModelOption]) -> Models:
    names = {option for option in options if isinstance(option, str) and option in NAMES}
    if len(names) > 1:
        raise InputError(
            f"--model {' and --model '.join(sorted(names))} would fill the same columns. Keep one."
        )
    trained = tuple(
        _trained(option) for option in options if not (isinstance(option, str) and option in NAMES)
    )
    for one, other in combinations(trained, 2):
        scopes = one.scope, other.scope
        are_apart = any(scopes[1].get(key, value) != value for key, value in scopes[0].items())
        if _target(one) == _target(other) and not are_apart:
            raise InputError(f"Two of the models predict {_target(one)}. Score with each in turn.")
    return Models(trained, names.pop() if names else NONE if trained else AUTO)


def _target(model: Model) -> str:
    return model.quantity or model.target


def _trained(option: ModelOption) -> Model:
    if isinstance(option, Model):
        return option
    if isinstance(option, str) and "." not in option:
        raise InputError(
            f'There is no model "{option}".{suggestion(option, NAMES)} '
            f"Give {', '.join(NAMES)} or a model file."
        )
    return load_model(option)


def plan_forecasts(
    models: Models,
    log: Log,
    found: Measurements,
    courses: Courses,
    sets: np.ndarray,
    has_other_work: bool,
) -> list[Forecast]:
    """Choose each target's models. Having none is an error, unless `auto` has other results.

    `sets` gives each row's set, or -1 where no model may use its results.
    """
    sized = by_size(courses, found) if models.rest == AUTO or models.are_scoped else courses
    forecasts = [
        _from_trained([model for model in models.trained if _target(model) == target], sized, log, found)
        for target in dict.fromkeys(map(_target, models.trained))
    ]
    targets = [target for target in TARGET_UNITS if all(model.quantity != target for model in models.trained)]
    if models.rest == NONE:
        return forecasts
    courses = sized if models.rest == AUTO else courses
    lacking = next((key for key in _MEASURED_INPUTS if key not in found.known), None)

    def parts_of(target: Target) -> list[SegmentModel | None]:
        return [
            _part(target, segment, models.rest, log, found, sets, lacking) for segment in courses.segments
        ]

    # Live columns must be added in one order. Long logs have none, and their fits gain from a second core.
    is_long = len(log.table) > MOST_LIVE_ROWS and not found.workings.live
    with ThreadPoolExecutor(2) as pool:
        each = list(pool.map(parts_of, targets) if is_long else map(parts_of, targets))
    for target, parts in zip(targets, each, strict=True):
        forecast = new_forecast(target, target, list(filter(None, parts)), log, found)
        forecast.otherwise = f"missing: {lacking}" if lacking else courses.unknown
        forecasts.append(forecast)
    is_lenient = models.rest == AUTO and (has_other_work or any(map(found.has, targets)))
    if targets and not any(forecast.parts for forecast in forecasts if forecast.quantity in targets):
        remedy = _remedy(log, lacking)
        if not is_lenient:
            raise InputError(
                f"{log.table.name}: {remedy} To score without predictions, add --model none.",
                _questions(log, lacking),
            )
        found.notes.append(
            f"Nothing was predicted. A model of the lab's own needs {FEWEST_ROWS} results "
            f"from {FEWEST_GROUPS} different mixes, and {remedy}"
        )
    return forecasts


def _from_trained(models: list[Model], courses: Courses, log: Log, found: Measurements) -> Forecast:
    """The models of one target. One that `auto` saved speaks only for its own course and specimen size."""
    parts = [saved_part(model, courses.segments, log, found) for model in models]
    scopes = " or ".join(model.predictor.scope_text for model in models)
    if len({part.segment.label for part in parts}) < len(parts):
        raise InputError(
            f"{log.table.name} does not say which rows are {scopes}. "
            "Add --course, or give only one of these models."
        )
    forecast = new_forecast(models[0].target, models[0].quantity, parts, log, found)
    forecast.otherwise = f"outside range: the model is for {scopes} only"
    return forecast


def _part(
    target: Target,
    segment: Segment,
    method: str,
    log: Log,
    found: Measurements,
    sets: np.ndarray,
    lacking: str | None,
) -> SegmentModel | None:
    if method == AUTO and (fitted := fit_to_log(target, segment, log, found, sets)):
        return fitted
    if segment.course is None or lacking:
        return None
    predictor = published_predictor(segment.course, target, verbatim=method == VERBATIM)
    part = SegmentModel(predictor, segment, bind(predictor, log, found))
    if method == AUTO and found.has(target):
        part.notes.append(
            f"There are too few results for a model of the lab's own, which needs {FEWEST_ROWS} "
            f"from {FEWEST_GROUPS} different mixes."
        )
    return _for_specimen_size(part, found)


def _for_specimen_size(part: SegmentModel, found: Measurements) -> SegmentModel:
    if (size := found.six_inch()) is not None:
        part.bindings[SIZE] = size_name(size)
        part.predictor = part.predictor.knowing(part.bindings)
    return part


def _questions(log: Log, lacking: str | None) -> list[Question]:
    if lacking:
        return [missing_question(log.table, lacking, f"the published equations need {lacking}.")]
    answers = tuple(Answer("--set", f"course={course}", f"{course} course") for course in reversed(RANGES))
    text = "the published equations need the course. Which is it?"
    return [] if "course" in log.fields else [Question(log.table.name, text, answers)]


def _remedy(log: Log, lacking: str | None) -> str:
    if lacking:
        return (
            f"the published equations need {lacking}, which the log does not give. Name its column with "
            f"--column {lacking}=HEADING, or give one value for all rows with --set {lacking}=VALUE."
        )
    stated = log.fields.get("course")
    if stated and stated.column and any(stated.column.texts):
        return (
            f"the published equations are for wearing and base courses. Column {stated.column} names "
            "neither. If it is no course, add --column course=none, with --course wearing or --course base."
        )
    return "the published equations need the course. Add --course wearing or --course base."
