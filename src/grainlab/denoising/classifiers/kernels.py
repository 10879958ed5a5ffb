"""Compiled steps of the self-organising maps, which all begin by finding the winning neuron.

The kernels keep weights as (features, neurons), so that neurons lie side by side in memory.
"""

from typing import Any, NamedTuple

import numba
import numpy as np
from llvmlite import ir
from numba.core import cgutils
from numba.extending import intrinsic

_LANES = 8
MOST_NEURONS = 1 << 24

_kernel = numba.njit(cache=True, nogil=True, error_model="numpy", fastmath={"contract"})
_step = numba.njit(inline="always")
_instructions: Any = intrinsic  # Callers leave out the first argument, which its type ignores.


class Rules(NamedTuple):
    """The constants of TASOM's equations 5 to 11."""

    alpha: float
    beta: float
    alpha_s: float
    beta_s: float
    s_f: float
    s_g: float
    reach: float
    uniform: bool


@_instructions
def _winner(_: Any, weights: Any, x: Any, metric: Any) -> Any:
    """Equation 2: the column w of `_in_lanes` weights with the least Σ metric · (x − w)².

    Numba does not vectorise an argmin, so this spells it out for eight neurons at a time.
    Distances order as their bit patterns do. With the neuron's index in the lowest bits, one
    integer minimum finds the winner, and distances within 4e-9 of each other tie.
    """

    def generate(context: Any, build: Any, signature: Any, arguments: Any) -> Any:
        weights, x, metric = (
            context.make_array(kind)(context, build, argument)
            for kind, argument in zip(signature.args, arguments, strict=True)
        )
        integer = ir.IntType(64)
        reals, keys = ir.VectorType(ir.DoubleType(), _LANES), ir.VectorType(integer, _LANES)

        def spread(value: Any) -> Any:
            blank = ir.VectorType(value.type, _LANES)(None)
            first = build.insert_element(blank, value, integer(0))
            return build.shuffle_vector(first, blank, ir.VectorType(ir.IntType(32), _LANES)(None))

        features, neurons = cgutils.unpack_tuple(build, weights.shape)
        least = cgutils.alloca_once_value(build, spread(integer(2**63 - 1)))
        with cgutils.for_range_slice(build, integer(0), neurons, integer(_LANES)) as (first, _):
            total = cgutils.alloca_once_value(build, reals(None))
            with cgutils.for_range(build, features) as loop:
                k = loop.index
                at = build.gep(weights.data, [build.add(build.mul(k, neurons), first)])
                lanes = build.load(build.bitcast(at, reals.as_pointer()), align=8)
                gap = build.fsub(lanes, spread(build.load(build.gep(x.data, [k]))))
                scaled = build.fmul(gap, spread(build.load(build.gep(metric.data, [k]))))
                term = build.fmul(scaled, gap, flags=["contract"])
                build.store(build.fadd(build.load(total), term, flags=["contract"]), total)
            bits = build.bitcast(build.load(total), keys)
            index = build.add(spread(first), keys(list(range(_LANES))))
            key = build.or_(build.and_(bits, spread(integer(2**63 - MOST_NEURONS))), index)
            best = build.load(least)
            build.store(build.select(build.icmp_signed("<", key, best), key, best), least)
        minimum = cgutils.get_or_insert_function(
            build.module, ir.FunctionType(integer, [keys]), f"llvm.vector.reduce.smin.v{_LANES}i64"
        )
        return build.and_(build.call(minimum, [build.load(least)]), integer(MOST_NEURONS - 1))

    return numba.int64(weights, x, metric), generate


def _in_lanes(weights: np.ndarray) -> np.ndarray:
    """Transpose (neurons, features) and fill the last lanes with neurons that cannot win."""
    neurons, features = weights.shape
    lanes = np.full((features, neurons + -neurons % _LANES), np.inf)
    lanes[:, :neurons] = weights.T
    return lanes


def _table(X: np.ndarray) -> np.ndarray:
    return np.require(X, np.float64, ["C", "W"])


def nearest(weights: np.ndarray, X: np.ndarray) -> np.ndarray:
    """The index of the row of `weights` nearest to each row of `X`, by Euclidean distance."""
    winners = np.empty(len(X), dtype=np.int64)
    _nearest(_in_lanes(weights), _table(X), np.ones(X.shape[1]), winners)
    return winners


@_kernel
def _nearest(lanes: np.ndarray, X: np.ndarray, metric: np.ndarray, winners: np.ndarray) -> None:
    for t in range(len(X)):
        winners[t] = _winner(lanes, X[t], metric)


def som_steps(
    weights: np.ndarray, X: np.ndarray, rates: np.ndarray, neighbours: np.ndarray, repeats: int = 1
) -> None:
    """Show a SOM the rows of `X` in order, `repeats` times, moving `weights` in place.

    Row t moves its winner i at ``rates[t]``, and each j with ``neighbours[i, j]`` at half of that.
    """
    lanes, count = _in_lanes(weights), len(weights)
    shares = np.where(np.eye(count, dtype=bool), 1.0, 0.5 * neighbours)
    # Lists of one length, filled up with neurons that stay still, spare a mispredicted branch.
    moved = np.argsort(-shares, axis=1, kind="stable")[:, : np.count_nonzero(shares, axis=1).max()]
    shares, metric = np.take_along_axis(shares, moved, axis=1), np.ones(X.shape[1])
    _som_steps(lanes, _table(X), rates, metric, moved.astype(np.uint32), shares, repeats)
    weights[:] = lanes[:, :count].T


@_kernel
def _som_steps(
    lanes: np.ndarray,
    X: np.ndarray,
    rates: np.ndarray,
    metric: np.ndarray,
    moved: np.ndarray,
    shares: np.ndarray,
    repeats: int,
) -> None:
    for _ in range(repeats):
        for t in range(len(X)):
            i = numba.uint64(_winner(lanes, X[t], metric))
            for place in range(moved.shape[1]):
                j, rate = moved[i, place], rates[t] * shares[i, place]
                for k in range(len(lanes)):
                    lanes[k, j] += rate * (X[t, k] - lanes[k, j])


def tasom_steps(
    weights: np.ndarray,
    rates: np.ndarray,
    radii: np.ndarray,
    wins: np.ndarray,
    moments: np.ndarray,
    X: np.ndarray,
    columns: int,
    rules: Rules,
) -> None:
    """Run steps 2 to 7 of section 4 on the rows of `X`, updating the other arrays in place.

    The neurons fill a lattice row by row, `columns` to a row; a chain is one row. `moments`
    holds E and E2 of equations 9 and 10.
    """
    lanes, metric = _in_lanes(weights), np.empty(X.shape[1])
    _tasom_steps(lanes, rates, radii, wins, moments, _table(X), metric, columns, rules)
    weights[:] = lanes[:, : len(weights)].T


@_step
def _set_metric(metric: np.ndarray, moments: np.ndarray, uniform: bool) -> None:
    """Equations 8 and 11, as 1 / s². The floor keeps a constant feature from dividing by zero."""
    total = 0.0
    for k in range(len(metric)):
        metric[k] = max(moments[1, k] - moments[0, k] ** 2, 1e-15 * moments[1, k] + 1e-100)
        total += metric[k]
    for k in range(len(metric)):
        metric[k] = 1 / (total if uniform else metric[k])


@_step
def _neighbour_gap(lanes: np.ndarray, i: int, j: int, metric: np.ndarray) -> float:
    """Equation 3 between two neurons."""
    total = 0.0
    for k in range(len(metric)):
        total += metric[k] * (lanes[k, i] - lanes[k, j]) ** 2
    return np.sqrt(total)


@_kernel
def _tasom_steps(
    lanes: np.ndarray,
    rates: np.ndarray,
    radii: np.ndarray,
    wins: np.ndarray,
    moments: np.ndarray,
    X: np.ndarray,
    metric: np.ndarray,
    columns: int,
    rules: Rules,
) -> None:
    rows = len(rates) // columns
    widest = rules.reach * (rows + columns - 2)
    for t in range(len(X)):
        _set_metric(metric, moments, rules.uniform)
        i = _winner(lanes, X[t], metric)
        wins[i] += 1
        row = i // columns if rows > 1 else 0
        column = i - row * columns

        # Equations 1 and 5, with g(z) = widest · z / (1 + z).
        gaps, count = 0.0, 0
        for side in (-1, 1):
            if 0 <= column + side < columns:
                gaps, count = gaps + _neighbour_gap(lanes, i, i + side, metric), count + 1
            if 0 <= row + side < rows:
                gaps, count = gaps + _neighbour_gap(lanes, i, i + side * columns, metric), count + 1
        radii[i] += rules.beta * (widest * gaps / (count * rules.s_g + gaps) - radii[i])

        # Equation 4 by city-block distance; then equation 7, with f(z) = z / (1 + z), and 6.
        radius = int(radii[i])
        for r in range(max(row - radius, 0), min(row + radius + 1, rows)):
            span = radius - abs(r - row)
            for c in range(max(column - span, 0), min(column + span + 1, columns)):
                j = numba.uint64(r * columns + c)
                total = 0.0
                for k in range(len(metric)):
                    total += metric[k] * (X[t, k] - lanes[k, j]) ** 2
                distance = np.sqrt(total)
                rate = rates[j] + rules.alpha * (distance / (rules.s_f + distance) - rates[j])
                rates[j] = rate
                for k in range(len(metric)):
                    lanes[k, j] += rate * (X[t, k] - lanes[k, j])

        # Equations 9 and 10.
        for k in range(len(metric)):
            moments[1, k] += rules.alpha_s * (X[t, k] ** 2 - moments[1, k])
            moments[0, k] += rules.beta_s * (X[t, k] - moments[0, k])
