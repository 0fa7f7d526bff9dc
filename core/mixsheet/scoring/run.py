"""The outcome of scoring: of one file, or of all the files of a run."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from mixsheet.errors import InputError, Question, asking
from mixsheet.scoring.by_set import OUTCOMES, SetResults, by_set
from mixsheet.scoring.describe import describe
from mixsheet.scoring.results import Results
from mixsheet.scoring.scored import Scored
from mixsheet.scoring.trends import Trends, find_trends
from mixsheet.sheets.summary import Summary


@dataclass
class ScoreRun:
    """`messages` say what was written. One file `is_part` of a run of several, which alone seeks trends."""

    logs: Sequence[Scored]
    results: Results
    is_part: bool = False
    messages: list[str] = field(default_factory=list)
    refused: list[InputError] = field(default_factory=list)

    @cached_property
    def sets(self) -> SetResults:
        return by_set(self.results)

    @cached_property
    def trends(self) -> Trends:
        return Trends([], []) if self.is_part else find_trends(self.sets)

    @cached_property
    def summary(self) -> Summary:
        return describe(self.logs, self.sets, self.results, self.trends, list(map(str, self.refused)))

    @property
    def questions(self) -> tuple[Question, ...]:
        """What holds back a verdict, and what stopped a file from being scored."""
        about_files = (question for error in self.refused for question in error.questions)
        return asking(
            *about_files, *(question for scored in self.logs for question in scored.questions)
        ).questions

    def as_dict(self) -> dict[str, Any]:
        outcomes = self.sets.outcomes
        return {
            "rows": len(self.results),
            "sets": {"all": len(outcomes)}
            | {name: int((outcomes == at).sum()) for at, name in enumerate(OUTCOMES)},
            "questions": [question.as_dict() for question in self.questions],
            "trends": [trend.as_dict() for trend in self.trends.found],
            "not_scored": list(map(str, self.refused)),
        }
