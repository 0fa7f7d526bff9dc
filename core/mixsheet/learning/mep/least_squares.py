"""The weights of a chromosome's terms, which terms to have, and their cross-validated error.

All work on one design matrix: the intercept, the standardised terms, the slopes against inner constants
(if any), and the target. Only the upper triangle of its Gram matrix is used.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from mixsheet.learning.compiling import inner
from mixsheet.learning.mep.compiled import ONE, ZERO, Floats, Record, Records
from mixsheet.learning.mep.genes import GeneTable, term_length
from mixsheet.learning.mep.kernels import copy, dot

# A column with less than this share of its own is taken to repeat the others.
_REDUNDANT = 1e-9
_LEAST_NEW_SHARE = 1e-6
LEAST_ERROR = 1e-14


class Workspace(NamedTuple):
    child: Records
    values: Floats
    adjoints: Floats
    ones: Floats
    design: Floats
    owners: NDArray[np.int64]
    gram: Floats
    factor: Floats
    solution: Floats
    scratch: Floats
    constants: Floats
    slopes_gram: Floats


@inner
def fill_gram(gram: Floats, design: Floats, first: int, columns: int) -> None:
    for j in range(first, columns):
        for i in range(j + 1):
            gram[i, j] = dot(design[i], design[j])


@inner
def solve(gram: Floats, factor: Floats, solution: Floats, first: int, unknowns: int) -> float:
    """Regress the column after the unknowns on them, by Cholesky; return the residual sum of squares.

    The factor's rows before `first` are taken to be up to date.
    """
    for j in range(first, unknowns + 1):
        row = factor[j]
        for i in range(j):
            row[i] = gram[i, j]
        rest = gram[j, j] - _forward(factor, row, j)
        row[j] = 1 / math.sqrt(rest) if rest > _REDUNDANT * gram[j, j] else 0.0
    for j in range(unknowns - 1, -1, -1):
        total = factor[unknowns, j]
        for i in range(j + 1, unknowns):
            total -= factor[i, j] * solution[i]
        solution[j] = total * factor[j, j]
    return max(rest, LEAST_ERROR)


@inner
def _forward(factor: Floats, row: Floats, count: int) -> float:
    """Forward substitution in place; returns the squared norm. The factor's diagonal holds reciprocals."""
    norm = 0.0
    for i in range(count):
        total = row[i]
        for k in range(i):
            total -= factor[i, k] * row[k]
        row[i] = total = total * factor[i, i]
        norm += total * total
    return norm


@inner
def _standardise(out: Floats, values: Floats, gene: Record, weights: Floats) -> None:
    mean, scale = gene.mean, 1 / gene.spread
    for i in range(len(out)):
        out[i] = (values[i] - mean) * scale * weights[i]


@inner
def fit_weights(table: GeneTable, genes: Records, work: Workspace, unchanged: int) -> tuple[float, int]:
    """Weigh the terms. Returns the share of variance left, and the number of columns before the target.

    The first `unchanged` genes are as they were at the last call, and their columns are kept.
    """
    design, columns, first = work.design, ONE, min(unchanged, ONE)
    for i in range(len(genes)):
        if genes[i].is_term:
            if i < unchanged:
                first += 1
            else:
                _standardise(design[columns], work.values[genes[i].row], genes[i], table.weights)
            work.owners[columns] = i
            columns += 1
    copy(design[columns], table.target, len(table.target))
    fill_gram(work.gram, design, first, columns + 1)
    error = solve(work.gram, work.factor, work.solution, first, columns)
    for j in range(1, columns):
        gene = genes[work.owners[j]]
        gene.weight = work.solution[j] / gene.spread
    return error, columns


@inner
def recruit(table: GeneTable, genes: Records, work: Workspace, columns: int, max_length: int) -> int:
    """After `fit_weights`, make a term of the gene that explains most of the rest for its length.

    Returns how many genes come before it.
    """
    candidate, overlap = work.design[columns + 1], work.scratch
    best, best_merit = len(genes), 0.0
    for i in range(len(genes)):
        gene = genes[i]
        if gene.is_term or not gene.size or term_length(gene) >= max_length:
            continue
        _standardise(candidate, work.values[gene.row], gene, table.weights)
        overlap[0] = 0.0
        for j in range(1, columns + 1):
            overlap[j] = dot(candidate, work.design[j])
        explained = overlap[columns]
        for j in range(1, columns):
            explained -= overlap[j] * work.solution[j]
        new_share = 1 - _forward(work.factor, overlap, columns)
        merit = explained * explained / (new_share * term_length(gene))
        if new_share > _LEAST_NEW_SHARE and merit > best_merit:
            best, best_merit = i, merit
    if best < len(genes):
        genes[best].is_term = 1
    return best


@inner
def weakest_term(genes: Records, work: Workspace, columns: int) -> tuple[int, float]:
    """After `fit_weights`, the term whose loss adds least error for each node saved, and that error."""
    weakest, least = -1, math.inf
    for j in range(1, columns):
        for i in range(columns):
            work.scratch[i] = i == j
        inflation = _forward(work.factor, work.scratch, columns)
        distinct = 0 < inflation < 1 / _LEAST_NEW_SHARE
        loss = work.solution[j] ** 2 / inflation / term_length(genes[work.owners[j]]) if distinct else 0.0
        if not loss > least:
            weakest, least = work.owners[j], loss
    return weakest, least


@inner
def cross_validate(table: GeneTable, work: Workspace, unknowns: int) -> float:
    """The error on each fold of the design refitted without it. For inner constants this is first order."""
    design, others, solution = work.design, work.slopes_gram, work.solution
    total = 0.0
    for fold in range(len(table.fold_edges) - 1):
        start, stop = table.fold_edges[fold], table.fold_edges[fold + 1]
        for j in range(unknowns + 1):
            column = design[j][start:stop]
            for i in range(j + 1):
                others[i, j] = work.gram[i, j] - dot(design[i][start:stop], column)
            others[j, j] += _REDUNDANT * work.gram[j, j]
        solve(others, work.factor, solution, ZERO, unknowns)
        misses = work.adjoints[0][start:stop]
        copy(misses, design[unknowns][start:], stop - start)
        for j in range(unknowns):
            column, weight = design[j][start:stop], solution[j]
            for row in range(len(misses)):
                misses[row] -= weight * column[row]
        total += dot(misses, misses)
    return total
