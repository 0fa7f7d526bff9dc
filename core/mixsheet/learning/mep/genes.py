"""Chromosomes whose formula is a weighted sum of some of their genes, the terms."""

import math
from typing import NamedTuple

import numpy as np
from numba.extending import register_jitable
from numpy.typing import NDArray

from mixsheet.expressions import bounds
from mixsheet.expressions.bounds import ADD, DIV, EXP, FIXED_POW, MAX, MIN, MUL, SUB, UNPROVEN, Interval
from mixsheet.learning.compiling import inner, summing
from mixsheet.learning.mep.compiled import Floats, Record, Records
from mixsheet.learning.mep.kernels import compute_fitted
from mixsheet.learning.mep.operations import (
    BLEND,
    CAP,
    FLIP,
    FLOOR,
    GROW,
    HAS_CONSTANT,
    INPUT,
    INVERSE,
    NODES,
    POWER,
    SCALE,
    SHIFT,
    TAKES_TWO,
)

for _helper in bounds.HELPERS:
    register_jitable(error_model="numpy", _nrt=False)(_helper)
_interval = inner(bounds.interval)

# `size` is 0 for a gene that may not be used. The constant was last seen at `origin + z*unit`, in terms of
# its arguments' mean and spread, and keeps its z when an edit changes them. A unit of 0 pins it instead.
# `row` is where the workspace has the gene's values. The inputs' come first, and never change.
GENE = np.dtype(
    [(field, np.int64) for field in ("op", "left", "right", "column", "row", "size", "link", "is_term")]
    + [
        (field, np.float64)
        for field in ("constant", "origin", "unit", "weight", "low", "high", "mean", "spread")
    ],
    align=True,
)
# Beyond these a formula is hard to read, wild between the rows, or loses its digits to cancellation.
_PLAIN_POWER, _LARGEST_POWER = 3.0, 8.0
_LARGEST_EXPONENT, _STEEPEST_RISE, _LEAST_VARIATION = 20.0, 10.0, 1e-5


class GeneTable(NamedTuple):
    """The rows by fold, then points between them, which have no weight.

    The squared weights add up to 1. The target is standardised and weighted.
    """

    target: Floats
    weights: Floats
    low: Floats
    high: Floats
    fold_edges: NDArray[np.int64]


@inner
def evaluate(table: GeneTable, genes: Records, values: Floats, adapt: bool) -> bool:
    """Compute each gene that is provably finite and not constant. Return whether all terms are.

    `link` marks the genes that have changed. After an edit, to which the constants `adapt`, those are the
    ones of size 0 and all that use them; the others keep their bounds, mean and spread. Otherwise genes
    whose `link` is 0 keep their values too.
    """
    usable = True
    for i in range(len(genes)):
        gene = genes[i]
        left, right = genes[gene.left], genes[gene.right]
        if adapt:
            gene.row = gene.column if gene.op == INPUT else len(table.low) + i
            gene.link = (gene.size == 0) | ((gene.op != INPUT) & (left.link | right.link))
        elif not gene.link:
            continue
        out = values[gene.row]
        if gene.op == INPUT:
            gene.low, gene.high, gene.size = table.low[gene.column], table.high[gene.column], 1
        elif left.size and right.size:
            if HAS_CONSTANT[gene.op]:
                _place_constant(gene, left, right, adapt)
            if gene.link:
                gene.low, gene.high = _gene_bounds(gene, left, right)
            gene.size = 0
            if gene.low < gene.high:
                compute_fitted(gene.op, out, values[left.row], values[right.row], gene.constant)
                gene.size = NODES[gene.op] + left.size + TAKES_TWO[gene.op] * right.size
        else:
            gene.size = 0
        if gene.link and gene.size:
            gene.mean, gene.spread = _moments(out, table.weights)
            least = 0.0 if gene.op in (INPUT, SHIFT) else _LEAST_VARIATION * abs(gene.mean)
            if not least < gene.spread < math.inf:
                gene.size = 0
        if gene.is_term and not gene.size:
            usable = False
    return usable


@inner
def _place_constant(gene: Record, left: Record, right: Record, adapt: bool) -> None:
    if gene.op == POWER:
        origin, unit = 0.0, 1.0
    elif gene.op == BLEND:
        origin, unit = 0.0, left.spread / right.spread
    elif gene.op in (GROW, SCALE):
        origin, unit = 0.0, 1 / left.spread
    else:
        origin, unit = -left.mean if gene.op == SHIFT else left.mean, left.spread
    if adapt and gene.unit != 0:
        moved = origin + (gene.constant - gene.origin) * (unit / gene.unit)
        gene.link |= moved != gene.constant
        gene.constant = moved
    gene.origin, gene.unit = origin, unit


@inner
def _gene_bounds(gene: Record, left: Record, right: Record) -> Interval:
    op, c = gene.op, gene.constant
    low, high, other_low, other_high = left.low, left.high, right.low, right.high
    if HAS_CONSTANT[op]:
        if not abs(c) < math.inf or (op == POWER and (low < 0 or abs(c) > _LARGEST_POWER)):
            return UNPROVEN
        if op == POWER and abs(c) > _PLAIN_POWER and abs(c * math.log(left.mean)) > _LARGEST_EXPONENT:
            return UNPROVEN
        other_low = other_high = c
    if op == BLEND:
        other_low, other_high = min(c * right.low, c * right.high), max(c * right.low, c * right.high)
    elif op == GROW:
        low, high = min(c * low, c * high), max(c * low, c * high)
    elif op in (FLIP, INVERSE):
        other_low, other_high = low, high
        low = high = c if op == FLIP else 1.0
    if op in (GROW, EXP):
        usual = c * left.mean if op == GROW else left.mean
        if abs(usual) > _LARGEST_EXPONENT or high - usual > _STEEPEST_RISE:
            return UNPROVEN
    return _interval(_RULES[op], low, high, other_low, other_high)


_FUSED = {
    POWER: FIXED_POW,
    SHIFT: ADD,
    FLIP: SUB,
    SCALE: MUL,
    BLEND: ADD,
    GROW: EXP,
    CAP: MIN,
    FLOOR: MAX,
    INVERSE: DIV,
}
_RULES = np.array([_FUSED.get(op, op) for op in range(INPUT)])


@summing
def _moments(values: Floats, weights: Floats) -> tuple[float, float]:
    first, total, squares = values[0], 0.0, 0.0
    for i in range(len(values)):
        offset = (values[i] - first) * weights[i]
        total += offset * weights[i]
        squares += offset * offset
    return first + total, math.sqrt(squares - total * total)


@inner
def term_length(gene: Record) -> int:
    """The nodes of `+ weight*gene`, or of `+ weight/argument`."""
    return gene.size + (1 if gene.op == INVERSE else 3)


@inner
def compact(genes: Records) -> int:
    """Split terms that are sums, drop the genes that no term uses, and return how many are left."""
    for i in range(len(genes)):
        genes[i].link = 0
    for i in range(len(genes) - 1, -1, -1):
        gene = genes[i]
        if gene.is_term and gene.op in (SHIFT, FLIP, SCALE, BLEND):
            gene.is_term = 0
            genes[gene.left].is_term = genes[gene.right].is_term = 1
        gene.link |= gene.is_term
        if gene.link and gene.op != INPUT:
            genes[gene.left].link = genes[gene.right].link = 1
    kept = 0
    # A gene's new place is noted at its old one, which the genes that move up must not overwrite.
    for i in range(len(genes)):
        gene = genes[i]
        if gene.link:
            gene.link = kept + 1
            gene.left = 0 if gene.op == INPUT else genes[gene.left].link - 1
            gene.right = 0 if gene.op == INPUT else genes[gene.right].link - 1
            kept += 1
    for i in range(len(genes)):
        if genes[i].link:
            genes[genes[i].link - 1] = genes[i]
    return kept
