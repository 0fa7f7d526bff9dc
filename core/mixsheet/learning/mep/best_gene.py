"""The paper's search: steady-state MEP that scores each chromosome by its best gene.

A gene's error is remembered under a hash of its formula, so only new genes are computed. They are computed
in growing blocks of rows, and given up as soon as they cannot be the best or earn the chromosome a place.
What is remembered never changes a score, so the islands on one thread share it.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from mixsheet.learning.compiling import entry_point, inner, summing
from mixsheet.learning.mep.compiled import (
    ZERO,
    Floats,
    Records,
    Stream,
    below,
    random_bits,
    tournament,
    uniform,
)
from mixsheet.learning.mep.kernels import LANES, compute, copy
from mixsheet.learning.mep.operations import INPUT, TAKES_TWO

GENE = np.dtype([(field, np.uint16) for field in ("op", "left", "right", "column")], align=True)
# A remembered error is exact, or if negative, minus the sum at which the gene was given up.
MEMO = np.dtype([("key", np.uint64), ("error", np.float64)], align=True)
Words = NDArray[np.uint64]
MEMO_SLOTS = 2**15
LARGEST_BLOCK = 256
_INFINITY_BITS = int(np.float64(math.inf).view(np.int64))
_MIXERS = tuple(map(np.uint64, (0xD6E8FEB86659FD93, 0xA0761D6478BD642F, 0xE7037ED1A0B428DB)))


class Problem(NamedTuple):
    inputs: Floats
    target: Floats
    weights: Floats
    operators: NDArray[np.int64]
    squared_error: bool
    max_length: int
    uniform_crossover: bool
    crossover_probability: float
    mutation_probability: float
    function_probability: float
    tournament_size: int


class Island(NamedTuple):
    stream: Stream
    # A gene fills one word, and is bred as such.
    words: Words
    scores: Floats


class Workspace(NamedTuple):
    child: Records
    child_words: Words
    keys: Words
    sizes: NDArray[np.int64]
    errors: Floats
    waiting: Words
    needed: NDArray[np.int64]
    order: Words
    memo: Records
    values: Floats
    # The values on the first block are kept from child to child. `held` has the key of each.
    first_values: Floats
    held: Words


@entry_point
def evolve(problem: Problem, island: Island, work: Workspace, start: int, stop: int) -> None:
    """Take an island from one generation to another. Generation 0 is drawn at random."""
    scores = island.scores
    for generation in range(start, stop):
        worst, highest = 0, math.inf
        for turn in range(len(scores)):
            if generation == 0:
                worst = turn
                for site in range(3 * len(work.child)):
                    _redraw(problem, island.stream, work.child, site)
            else:
                # Scores only fall, so one that still equals the last highest is the worst.
                if scores[turn] == highest:
                    worst = turn
                elif scores[worst] != highest:
                    worst = _worst(scores, turn)
                    highest = scores[worst]
                _cross(problem, island, work.child_words)
                _mutate(problem, island.stream, work.child)
            score = _score(problem, work, scores[worst])
            # Equals are let in, so that unused genes keep drifting.
            if score <= scores[worst]:
                scores[worst] = score
                for i in range(len(work.child)):
                    island.words[worst, i] = work.child_words[i]


@inner
def _worst(scores: Floats, preferred: int) -> int:
    worst, highest = preferred, scores[preferred]
    for i in range(len(scores)):
        if scores[i] > highest:
            worst, highest = i, scores[i]
    return worst


@inner
def _cross(problem: Problem, island: Island, child: Words) -> None:
    stream = island.stream
    mother = tournament(stream, island.scores, problem.tournament_size)
    father = tournament(stream, island.scores, problem.tournament_size)
    if uniform(stream) >= problem.crossover_probability:
        father = mother
    cut = 0 if problem.uniform_crossover else below(stream, len(child))
    for start in range(0, len(child), 64):
        coins, part = random_bits(stream), child[start : start + 64]
        hers, his = island.words[mother][start:], island.words[father][start:]
        for i in range(len(part)):
            heads = (
                (coins >> np.uint64(i)) & np.uint64(1)
                if problem.uniform_crossover
                else np.uint64(start + i > cut)
            )
            part[i] = hers[i] ^ ((hers[i] ^ his[i]) & -heads)


@inner
def _mutate(problem: Problem, stream: Stream, child: Records) -> None:
    """Each operator and address mutates with the same chance; the gaps between them are drawn instead."""
    if problem.mutation_probability == 0:
        return
    per_site, site = math.log1p(-problem.mutation_probability), -1.0
    while True:
        site += 1 + np.floor(math.log(1 - uniform(stream)) / per_site)
        if site >= 3 * len(child):
            return
        _redraw(problem, stream, child, int(site))


@inner
def _redraw(problem: Problem, stream: Stream, child: Records, site: int) -> None:
    position, part = site // 3, site % 3
    gene = child[position]
    if part == 1:
        gene.left = below(stream, position)
    elif part == 2:
        gene.right = below(stream, position)
    elif position > 0 and uniform(stream) < problem.function_probability:
        gene.op, gene.column = problem.operators[below(stream, len(problem.operators))], 0
    else:
        gene.op, gene.column = INPUT, below(stream, len(problem.inputs))


@inner
def _score(problem: Problem, work: Workspace, limit: float) -> float:
    """The error of the child's best gene, if that is within the limit; else something higher."""
    memo, keys, errors, waiting = work.memo, work.keys, work.errors, work.waiting
    best = _recall(memo, work, problem.max_length)
    limit, count = min(limit, best), ZERO
    for i in range(len(errors)):
        waiting[np.uint64(count)] = i
        count += (errors[i] <= 0) & (-errors[i] <= limit)
        errors[i] = 0.0
    start, rows = ZERO, LANES
    while count:
        rows = min(rows, len(problem.target) - start)
        _add_block(problem, work, count, start, rows)
        start, rows = start + rows, min(4 * rows, LARGEST_BLOCK)
        finished, kept = start == len(problem.target), ZERO
        for i in waiting[:count]:
            if errors[i] <= limit and not finished:
                waiting[kept] = i
                kept += 1
                continue
            error = max(errors[i], 1e-300) if errors[i] < math.inf else math.inf
            entry = memo[keys[i] & np.uint64(MEMO_SLOTS - 1)]
            entry.key, entry.error = keys[i], error if finished else -error
            best = min(best, error) if finished else best
        count = kept
    return best


@inner
def _recall(memo: Records, work: Workspace, max_length: int) -> float:
    """Look up every gene, and return the lowest error known. Arithmetic stands in for erratic branches."""
    child, keys, sizes, errors = work.child, work.keys, work.sizes, work.errors
    for i in range(len(child)):
        gene = child[i]
        has_left, has_right = np.uint64(gene.op != INPUT), np.uint64(TAKES_TWO[gene.op])
        own = np.uint64(1 + gene.op + (np.int64(gene.column) << 8)) * _MIXERS[0]
        key = own + keys[gene.left] * (_MIXERS[1] * has_left) + keys[gene.right] * (_MIXERS[2] * has_right)
        keys[i] = key ^ (key >> np.uint64(29))
        size = 1 + sizes[gene.left] * np.int64(has_left) + sizes[gene.right] * np.int64(has_right)
        sizes[i] = min(size, max_length + 1)
    for i in range(len(child)):
        entry = memo[keys[i] & np.uint64(MEMO_SLOTS - 1)]
        bits = np.float64(entry.error).view(np.int64) * (entry.key == keys[i])
        errors[i] = np.int64(bits).view(np.float64) if sizes[i] <= max_length else math.inf
    # Less one, and read as unsigned, the bits of positive numbers come before those of all others.
    lowest = np.uint64(_INFINITY_BITS - 1)
    for i in range(len(child)):
        lowest = min(lowest, np.uint64(np.float64(errors[i]).view(np.int64) - 1))
    return np.int64(np.int64(lowest) + 1).view(np.float64)


@inner
def _add_block(problem: Problem, work: Workspace, count: int, start: int, rows: int) -> None:
    """Add to each waiting gene's error its share from one block of rows."""
    child, needed, order = work.child, work.needed, work.order
    values = work.values if start else work.first_values
    for i in work.waiting[:count]:
        needed[i] = 1
    genes = ZERO
    for position in range(np.int64(work.waiting[count - 1]), -1, -1):
        i = np.uint64(position)
        gene, is_needed = child[i], needed[i] & ((start > 0) | (work.held[i] != work.keys[i]))
        needed[gene.left] |= is_needed & (gene.op != INPUT)
        needed[gene.right] |= is_needed & TAKES_TWO[gene.op]
        needed[i], order[np.uint64(genes)] = 0, i
        genes += is_needed
    for i in order[:genes][::-1]:
        gene = child[i]
        if not start:
            work.held[i] = work.keys[i]
        if gene.op == INPUT:
            copy(values[i], problem.inputs[gene.column][start:], rows)
        else:
            compute(int(gene.op + ZERO), values[i], values[gene.left], values[gene.right], rows)
    target, weights = problem.target[start : start + rows], problem.weights[start : start + rows]
    for i in work.waiting[:count]:
        work.errors[i] += _error(values[i], target, weights, problem.squared_error)


@summing
def _error(values: Floats, target: Floats, weights: Floats, squared: bool) -> float:
    total = 0.0
    for i in range(len(target)):
        miss = abs(values[i] - target[i])
        total += weights[i] * (miss * miss if squared else miss)
    return total
