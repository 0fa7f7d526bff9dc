"""A new weighted sum from one or two parents."""

from typing import NamedTuple

from mixsheet.learning.compiling import inner
from mixsheet.learning.mep.compiled import ZERO, Record, Records, Stream, below, uniform, unliteral
from mixsheet.learning.mep.operations import BLEND, INPUT, TAKES_TWO
from mixsheet.learning.mep.recipes import NOTHING

# No single edit adds more genes than this.
EDIT_GENES = 8
# The chances of the choices below, tuned on real and synthetic tables.
_REUSE, _RESHAPE, _SWAP, _REPLACE, _UNWRAP, _GROW_SPARE = 0.3, 0.45, 0.15, 0.08, 0.55, 0.6
_SPARES = 5
_INPUT, _BLEND = map(unliteral, (INPUT, BLEND))


class Breeder(NamedTuple):
    recipes: Records
    reshapings: int
    inputs: int
    mutation_probability: float


@inner
def _add(child: Records, count: int, op: int, left: int, right: int) -> int:
    gene = child[count]
    gene.op, gene.left, gene.right = op, left, right if TAKES_TWO[op] else left
    gene.column = gene.size = gene.is_term = 0
    gene.constant = gene.origin = gene.unit = 0.0
    return count + 1


@inner
def _take_step(
    stream: Stream, step: Record, child: Records, count: int, left: int, right: int
) -> tuple[int, int]:
    """Like the edits below, returns the gene that holds the result, and the new number of genes."""
    if step.op == NOTHING:
        return left, count
    _add(child, count, step.op, left, right)
    child[count].constant, child[count].unit = step.low + uniform(stream) * (step.high - step.low), step.unit
    return count, count + 1


@inner
def _reshape(breeder: Breeder, stream: Stream, child: Records, count: int, gene: int) -> tuple[int, int]:
    steps = breeder.recipes[below(stream, breeder.reshapings)]
    for i in range(2):
        gene, count = _take_step(stream, steps[i], child, count, gene, gene)
    return gene, count


@inner
def _operand(breeder: Breeder, stream: Stream, child: Records, count: int) -> tuple[int, int]:
    """An input or an earlier gene, perhaps reshaped."""
    if count and uniform(stream) < _REUSE:
        gene = below(stream, count)
    else:
        gene, count = count, _add(child, count, _INPUT, ZERO, ZERO)
        child[gene].column = below(stream, breeder.inputs)
    if uniform(stream) < _RESHAPE:
        return _reshape(breeder, stream, child, count, gene)
    return gene, count


@inner
def _grow(breeder: Breeder, stream: Stream, child: Records, count: int, gene: int) -> tuple[int, int]:
    if uniform(stream) < _RESHAPE:
        return _reshape(breeder, stream, child, count, gene)
    steps = breeder.recipes[breeder.reshapings + below(stream, len(breeder.recipes) - breeder.reshapings)]
    other, count = _operand(breeder, stream, child, count)
    other, count = _take_step(stream, steps[0], child, count, other, other)
    if uniform(stream) < _SWAP:
        gene, other = other, gene
    return _take_step(stream, steps[1], child, count, gene, other)


@inner
def _edit(breeder: Breeder, stream: Stream, child: Records, count: int, gene: int) -> tuple[int, int]:
    """Replace a gene by something else, by one of its arguments, or by something grown from either."""
    draw, old = uniform(stream), child[gene]
    if draw < _REPLACE * (1 + (old.op == INPUT)):
        return _operand(breeder, stream, child, count)
    if old.op != INPUT and draw < _UNWRAP:
        gene = old.left if uniform(stream) < 0.5 else old.right
        if uniform(stream) < 0.5:
            return gene, count
    return _grow(breeder, stream, child, count, gene)


@inner
def inherit(
    breeder: Breeder, stream: Stream, parent: Records, child: Records, count: int, edits: bool
) -> int:
    """Append a parent's genes. With `edits`, one of them is edited, and each of the others by chance."""
    site = below(stream, len(parent))
    for i in range(len(parent)):
        old = parent[i]
        child[count] = old
        place, gene = count, child[count]
        count += 1
        if old.op != INPUT:
            gene.left, gene.right = parent[old.left].link, parent[old.right].link
        gene.is_term = 0
        has_room = count + len(parent) + 2 * EDIT_GENES < len(child) // 2
        if edits and (i == site or (has_room and uniform(stream) < breeder.mutation_probability)):
            place, count = _edit(breeder, stream, child, count, place)
            child[place].size = 0
        child[place].is_term |= old.is_term
        old.link = place
    return count


@inner
def merge_terms(breeder: Breeder, stream: Stream, child: Records, count: int) -> int:
    """Put some of the terms in one bracket, and grow that."""
    share, bracket, weight = 0.3 + uniform(stream), ZERO - 1, 1.0
    for i in range(count):
        if child[i].is_term and uniform(stream) < share:
            child[i].is_term = 0
            if bracket < 0:
                bracket, weight = i, child[i].weight
            else:
                bracket, count = count, _add(child, count, _BLEND, bracket, i)
                child[bracket].constant = child[i].weight / weight
    if bracket >= 0:
        bracket, count = _grow(breeder, stream, child, count, bracket)
        child[bracket].is_term = 1
    return count


@inner
def add_spares(breeder: Breeder, stream: Stream, child: Records, count: int) -> int:
    """Append random genes, from which a new term may be recruited."""
    for _ in range(_SPARES):
        gene, count = _operand(breeder, stream, child, count)
        if uniform(stream) < _GROW_SPARE:
            count = _grow(breeder, stream, child, count, gene)[1]
    return count
