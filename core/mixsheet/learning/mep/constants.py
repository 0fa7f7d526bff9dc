"""Levenberg-Marquardt on the constants inside the terms, with the weights solved exactly at each step."""

import math

from mixsheet.expressions.bounds import (
    ABS,
    COS,
    DIV,
    EXP,
    LOG,
    MUL,
    SIN,
    SQRT,
    SQUARE,
    SUB,
    TAN,
)
from mixsheet.learning.compiling import inlined, inner
from mixsheet.learning.mep.compiled import NO, ZERO, Floats, Records, unliteral
from mixsheet.learning.mep.genes import GeneTable, evaluate
from mixsheet.learning.mep.kernels import compute, copy
from mixsheet.learning.mep.least_squares import Workspace, fill_gram, fit_weights, solve
from mixsheet.learning.mep.operations import (
    BLEND,
    CAP,
    FLIP,
    FLOOR,
    GROW,
    HAS_CONSTANT,
    INPUT,
    INVERSE,
    POWER,
    SCALE,
    TAKES_TWO,
)

_STEPS, _CONVERGED = 6, 1e-3
_LOG, _SIN, _COS = map(unliteral, (LOG, SIN, COS))


@inner
def refine(
    table: GeneTable, genes: Records, work: Workspace, error: float, linear: int, goal: float
) -> float:
    """After `fit_weights`, lower the error. Gives up, with infinity, once the goal looks out of reach."""
    damping, moved, unknowns = 1e-3, True, linear
    saved, owners = work.slopes_gram, work.owners
    for _ in range(_STEPS):
        if moved:
            unknowns = linearise(table, genes, work, linear)
            promised = solve(work.gram, work.factor, work.solution, linear, unknowns)
            if promised > goal:
                return math.inf
            if promised > error * (1 - _CONVERGED):
                break
            for j in range(unknowns + 1):
                copy(saved[j], work.gram[j], unknowns + 1)
            for j in range(linear, unknowns):
                work.constants[j] = genes[owners[j]].constant
                # Damp by what the weights cannot do in the constant's place.
                work.scratch[j] = saved[j, j]
                for i in range(linear):
                    work.scratch[j] -= work.factor[j, i] ** 2
        for j in range(unknowns + 1):
            copy(work.gram[j], saved[j], unknowns + 1)
        for j in range(linear, unknowns):
            work.gram[j, j] += damping * work.scratch[j]
        solve(work.gram, work.factor, work.solution, linear if moved else 0, unknowns)
        for j in range(linear, unknowns):
            genes[owners[j]].constant = work.constants[j] + work.solution[j]
        usable = evaluate(table, genes, work.values, adapt=NO)
        trial = fit_weights(table, genes, work, ZERO)[0] if usable else math.inf
        moved = trial < error
        error, damping = (trial, damping / 10) if moved else (error, max(30 * damping, 0.03))
    if not moved and error < goal:
        for j in range(linear, unknowns):
            genes[owners[j]].constant = work.constants[j]
        evaluate(table, genes, work.values, adapt=NO)
        fit_weights(table, genes, work, ZERO)
    return error


@inner
def linearise(table: GeneTable, genes: Records, work: Workspace, linear: int) -> int:
    """Add the formula's slope against each constant to the design. Returns the number of unknowns."""
    values, adjoints, design, rows = work.values, work.adjoints, work.design, len(table.target)
    # Here `link` marks the genes that depend on a constant.
    for i in range(len(genes)):
        gene = genes[i]
        gene.link = gene.op != INPUT and (
            HAS_CONSTANT[gene.op] or genes[gene.left].link + genes[gene.right].link > 0
        )
        if gene.link:
            weight = gene.weight if gene.is_term else 0.0
            for row in range(rows):
                adjoints[i, row] = weight * table.weights[row]
    unknowns = linear
    for i in range(len(genes) - 1, -1, -1):
        gene = genes[i]
        if not gene.link:
            continue
        slope, adjoint = design[unknowns], adjoints[i]
        value, a, b = values[gene.row], values[genes[gene.left].row], values[genes[gene.right].row]
        if genes[gene.left].link:
            scale, factor = _left_slope(gene.op, slope, value, a, b, gene.constant, work.ones)
            _add_product(adjoints[gene.left], adjoint, scale, factor)
        if TAKES_TWO[gene.op] and genes[gene.right].link:
            scale, factor = _right_slope(gene.op, slope, value, a, b, gene.constant, work.ones)
            _add_product(adjoints[gene.right], adjoint, scale, factor)
        if HAS_CONSTANT[gene.op]:
            _multiply(slope, adjoint, _constant_slope(gene.op, design[unknowns + 1], value, a, b, work.ones))
            work.owners[unknowns] = i
            unknowns += 1
    copy(design[unknowns], table.target, rows)
    fill_gram(work.gram, design, linear, unknowns + 1)
    return unknowns


@inner
def _add_product(total: Floats, adjoint: Floats, scale: float, factor: Floats) -> None:
    """A root's slope at zero is infinite, but an argument that is zero there stays zero: leave it out."""
    for i in range(len(total)):
        slope = scale * factor[i]
        product = adjoint[i] * slope
        total[i] += product if abs(slope) < math.inf else 0.0


@inner
def _multiply(out: Floats, a: Floats, b: Floats) -> Floats:
    for i in range(len(out)):
        out[i] = a[i] * b[i]
    return out


@inner
def _ratio(out: Floats, scale: float, a: Floats, b: Floats) -> Floats:
    for i in range(len(out)):
        out[i] = scale * a[i] / b[i]
    return out


@inlined
def _left_slope(
    op: int, spare: Floats, value: Floats, a: Floats, b: Floats, c: float, ones: Floats
) -> tuple[float, Floats]:
    """The slope against the left argument, as a number times a column. A new column is put in `spare`."""
    if op in (MUL, SQUARE):
        return 1.0 if op == MUL else 2.0, b
    if op in (EXP, GROW):
        return 1.0 if op == EXP else c, value
    if op in (POWER, SQRT, INVERSE, ABS, DIV, LOG):
        scale = c if op == POWER else 0.5 if op == SQRT else -1.0 if op == INVERSE else 1.0
        top, bottom = (ones, b) if op in (DIV, LOG) else (value, a)
        return 1.0, _ratio(spare, scale, top, bottom)
    if op in (SIN, COS):
        compute(_COS if op == SIN else _SIN, spare, a, a, len(spare))
        return 1.0 if op == SIN else -1.0, spare
    if op in (CAP, FLOOR, TAN):
        for i in range(len(spare)):
            spare[i] = 1 + value[i] * value[i] if op == TAN else value[i] == a[i]
        return 1.0, spare
    return c if op == SCALE else -1.0 if op == FLIP else 1.0, ones


@inlined
def _right_slope(
    op: int, spare: Floats, value: Floats, a: Floats, b: Floats, c: float, ones: Floats
) -> tuple[float, Floats]:
    if op == DIV:
        return 1.0, _ratio(spare, -1.0, value, b)
    return c if op == BLEND else -1.0 if op == SUB else 1.0, a if op == MUL else ones


@inlined
def _constant_slope(op: int, spare: Floats, value: Floats, a: Floats, b: Floats, ones: Floats) -> Floats:
    if op == GROW:
        _multiply(spare, value, a)
    elif op == POWER:
        compute(_LOG, spare, a, a, len(spare))
        for i in range(len(spare)):
            product = value[i] * spare[i]
            spare[i] = product if a[i] != 0 else 0.0
    elif op in (CAP, FLOOR):
        for i in range(len(spare)):
            spare[i] = value[i] != a[i]
    else:
        return b if op in (BLEND, SCALE) else ones
    return spare
