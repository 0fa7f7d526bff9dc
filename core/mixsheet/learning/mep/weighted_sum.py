"""The default search: MEP that scores a chromosome by the best short weighted sum of its genes.

Each island keeps its best formula of every length, judged by cross-validation on the training rows.
"""

import math
from typing import NamedTuple

import numpy as np
from numba.extending import register_jitable

from mixsheet.learning.compiling import entry_point, inner
from mixsheet.learning.mep.breeding import Breeder, add_spares, inherit, merge_terms
from mixsheet.learning.mep.compiled import NO, YES, ZERO, Floats, Records, Stream, tournament, uniform
from mixsheet.learning.mep.constants import linearise, refine
from mixsheet.learning.mep.genes import GeneTable, compact, evaluate, term_length
from mixsheet.learning.mep.least_squares import (
    LEAST_ERROR,
    Workspace,
    cross_validate,
    fit_weights,
    recruit,
    solve,
    weakest_term,
)
from mixsheet.learning.mep.operations import HAS_CONSTANT, INPUT, IS_FUNCTION

# `fit` and `error` are the shares of variance left on the training rows and in cross-validation.
MEMBER = np.dtype(
    [("genes", np.int64), ("length", np.int64), ("fit", np.float64), ("error", np.float64)], align=True
)
SHORTEST = 5
# The chances that a child recruits a term, brackets some, and gives one up unasked.
_RECRUIT, _MERGE, _EXTRA_CUT = 0.18, 0.1, 0.3
_NODE_COST, _CONSTANT_COST, _REACH_COST = 0.75, 0.7, 5.0
# How far a formula may leave the target's range between the rows, as a share of that range.
_ROOM = 0.1


class Problem(NamedTuple):
    """`evidence` is the effective number of rows; `lowest` and `highest` bound the standardised target."""

    table: GeneTable
    breeder: Breeder
    max_length: int
    evidence: float
    lowest: float
    highest: float
    crossover_probability: float
    tournament_size: int


class Island(NamedTuple):
    stream: Stream
    genes: Records
    scores: Floats
    members: Records


def score_of_the_mean(problem: Problem) -> float:
    """The score to beat: a lone constant's error with one row left out, and its penalty."""
    evidence = max(problem.evidence, 2.0)
    return 2 * math.log(evidence / (evidence - 1)) + (_NODE_COST + _CONSTANT_COST) / _freedom(evidence, 1)


@entry_point
def evolve(problem: Problem, island: Island, work: Workspace, start: int, stop: int) -> None:
    """Take an island from one generation to another."""
    table, breeder, stream, child = problem.table, problem.breeder, island.stream, work.child
    for _ in range((stop - start) * len(island.scores)):
        count = ZERO
        if uniform(stream) < problem.crossover_probability:
            slot = tournament(stream, island.scores, problem.tournament_size)
            count = inherit(
                breeder, stream, island.genes[slot][: island.members[slot].genes], child, count, edits=NO
            )
            for i in range(count):
                child[i].is_term = 0
        slot = tournament(stream, island.scores, problem.tournament_size)
        parent, draw = island.genes[slot][: island.members[slot].genes], uniform(stream)
        recruits = draw < _RECRUIT or len(parent) == 0
        merges = not recruits and draw < _RECRUIT + _MERGE
        count = inherit(breeder, stream, parent, child, count, not (recruits or merges))
        if recruits:
            count = add_spares(breeder, stream, child, count)
        else:
            count = compact(child[: merge_terms(breeder, stream, child, count) if merges else count])
        if not evaluate(table, child[:count], work.values, adapt=YES):
            continue
        _compete(problem, island, work, child[:count], recruits)


@inner
def _compete(problem: Problem, island: Island, work: Workspace, genes: Records, recruits: bool) -> None:
    """Trim and tune a child, and let it take the place for its length if it is the better."""
    table, stream = problem.table, island.stream
    fit, linear = _choose_terms(problem, stream, genes, work, recruits)
    kept = compact(genes)
    if not 0 < kept <= island.genes.shape[1]:
        return
    genes = genes[:kept]
    # A recruit may be a sum, which is now split into its terms.
    if recruits:
        fit, linear = fit_weights(table, genes, work, ZERO)
    length = _length(genes)
    if length > problem.max_length:
        return
    slot = int(
        (length - SHORTEST + uniform(stream)) * len(island.scores) / (problem.max_length - SHORTEST + 1)
    )
    goal = math.exp(island.scores[slot] - _penalty(problem, genes))
    if _is_known(island.members, fit, length):
        return
    fit = refine(table, genes, work, fit, linear, goal)
    if not fit < goal or _is_known(island.members, fit, length) or _strays(problem, genes, work.values):
        return
    unknowns = linearise(table, genes, work, linear)
    unfinished = fit - solve(work.gram, work.factor, work.solution, linear, unknowns)
    error = max(fit, cross_validate(table, work, unknowns) + unfinished)
    score = math.log(error) + _penalty(problem, genes)
    if score < island.scores[slot]:
        island.scores[slot] = score
        member = island.members[slot]
        member.genes, member.length, member.fit, member.error = len(genes), length, fit, error
        for i in range(len(genes)):
            island.genes[slot, i] = genes[i]


@inner
def _choose_terms(
    problem: Problem, stream: Stream, genes: Records, work: Workspace, recruits: bool
) -> tuple[float, int]:
    """Recruit a term, if asked; then drop terms until the formula is short enough and none is idle.

    Returns what `fit_weights` does.
    """
    extra_cut, unchanged = uniform(stream) < _EXTRA_CUT, ZERO
    while True:
        fit, linear = fit_weights(problem.table, genes, work, unchanged)
        if recruits:
            unchanged, recruits = recruit(problem.table, genes, work, linear, problem.max_length), False
            continue
        if linear == 1:
            return fit, linear
        weakest, loss = weakest_term(genes, work, linear)
        if _length(genes) <= problem.max_length and loss > 1e-5 * fit + LEAST_ERROR:
            if not extra_cut or linear == 2:
                return fit, linear
            extra_cut = False
        genes[weakest].is_term, unchanged = 0, weakest


@inner
def _penalty(problem: Problem, genes: Records) -> float:
    """What a formula pays, in log error, for its nodes, constants and nesting, and how far it can stray."""
    constants, nesting, reach = 1, 0, 0.0
    for i in range(len(genes)):
        gene = genes[i]
        # Here `link` counts the functions nested in a gene.
        inside = 0 if gene.op == INPUT else max(genes[gene.left].link, genes[gene.right].link)
        gene.link = inside + IS_FUNCTION[gene.op]
        nesting += IS_FUNCTION[gene.op] * inside * inside
        constants += gene.is_term + HAS_CONSTANT[gene.op]
        if gene.is_term:
            reach += abs(gene.weight) * (gene.high - gene.low)
    if constants >= problem.table.fold_edges[-1]:
        return math.inf
    cost = _NODE_COST * (_length(genes) + nesting) + _CONSTANT_COST * constants
    cost += _REACH_COST * math.log1p(reach / (4 * (problem.highest - problem.lowest)))
    return cost / _freedom(problem.evidence, constants)


@register_jitable(_nrt=False)
def _freedom(evidence: float, constants: int) -> float:
    """The evidence left once the constants are fitted, discounted as small samples need."""
    return max(evidence - 1.5 * constants - 2, evidence / (1 + constants))


@inner
def _strays(problem: Problem, genes: Records, values: Floats) -> bool:
    """Whether, at the points between the rows, the formula goes well beyond anything measured."""
    room = _ROOM * (problem.highest - problem.lowest)
    for row in range(problem.table.fold_edges[-1], len(problem.table.target)):
        predicted = 0.0
        for i in range(len(genes)):
            if genes[i].is_term:
                predicted += genes[i].weight * (values[genes[i].row, row] - genes[i].mean)
        if not problem.lowest - room <= predicted <= problem.highest + room:
            return True
    return False


@inner
def _length(genes: Records) -> int:
    length = 1
    for i in range(len(genes)):
        length += genes[i].is_term * term_length(genes[i])
    return length


@inner
def _is_known(members: Records, fit: float, length: int) -> bool:
    """Whether the island holds what is very likely the same formula, in no more nodes."""
    known = False
    for i in range(len(members)):
        known |= (abs(members[i].fit - fit) < 1e-6 * fit) & (members[i].length <= length)
    return known
