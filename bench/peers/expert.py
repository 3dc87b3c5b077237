"""The workloads with no library: compiled loops and BLAS, as a specialist would write them."""

from collections.abc import Callable
from typing import TypeAlias, TypeVar, cast

import numpy as np
from numpy.typing import NDArray

from workloads import LEAK, RIDGE, TINY_RIDGE, WASHOUT, Array, Sparse, Work, Workload, lorenz, random_weights

Indices: TypeAlias = NDArray[np.uint32]
Weights: TypeAlias = tuple[Array, Indices, Indices, Array, Array, Array]
Fit: TypeAlias = Callable[[Array], Array]
Forecast: TypeAlias = Callable[[Array, Array, int], Array]
Solve: TypeAlias = Callable[[Array, Array], Array]
Run: TypeAlias = Callable[[Array, Array], object]
Loops: TypeAlias = tuple[Fit, Forecast, Run]
Function = TypeVar("Function")


def compiled(jit: Callable[..., object], **options: int) -> Callable[[Function], Function]:
    """Make a compiler's decorator keep the function's type."""
    def decorate(function: Function) -> Function:
        return cast(Function, jit(function, **options))

    return decorate


def expert(w: Workload, device: str) -> Work | None:
    """Prepare a workload in JAX on a GPU, and in Numba otherwise."""
    if w.kind not in ("fit", "qr", "forecast", "run") or (w.kind == "qr" and device == "cuda"):
        return None
    recurrent, w_in, bias = random_weights(w)
    series = lorenz(WASHOUT + max(w.steps, 3000) + 1)
    if device == "cuda":
        fit, forecast, run = jax_loops(recurrent, w_in, bias)
    else:
        fit, forecast, run = numba_loops(recurrent, w_in, bias, solve_by_qr if w.kind == "qr" else solve_by_cholesky)
    if w.kind in ("fit", "qr"):
        return lambda: fit(series[:WASHOUT + w.steps + 1])
    readout = fit(series[:WASHOUT + 3001])
    if w.kind == "forecast":
        return lambda: forecast(series[:WASHOUT], readout, w.steps)
    batch = np.stack([series[i:i + w.steps] for i in range(w.batch)], axis=1)
    return lambda: run(batch, readout)


def solve_by_cholesky(states: Array, targets: Array) -> Array:
    from scipy.linalg import blas, cho_factor, cho_solve

    gram = blas.dsyrk(1.0, states.T)
    gram[np.diag_indices(len(gram))] += RIDGE
    factor = cho_factor(gram, overwrite_a=True, check_finite=False)
    return np.asarray(cho_solve(factor, states.T @ targets, check_finite=False))


def solve_by_qr(states: Array, targets: Array) -> Array:
    """Factor [X Y] above the penalty's rows, with LAPACK's recursive blocked QR."""
    from scipy.linalg import lapack, solve_triangular

    n, p = states.shape
    system = np.zeros((n + p, p + targets.shape[1]), order="F")
    features = system[:n, :p]
    for start in range(0, n, 250):  # one large transposition would miss the cache
        features[start:start + 250] = states[start:start + 250]
    system[:n, p:] = targets
    system[n + np.arange(p), np.arange(p)] = np.sqrt(TINY_RIDGE)
    r = lapack.dgeqrt(96, system, overwrite_a=True)[0]
    return np.asarray(solve_triangular(r[:p, :p], r[:p, p:], check_finite=False))


def numba_loops(recurrent: Sparse, w_in: Array, bias: Array, solve: Solve) -> Loops:
    import numba

    units = len(bias)
    dense = recurrent.toarray() if recurrent.nnz > units * units / 4 else np.empty((0, 0))
    weights = (dense, recurrent.indptr.astype(np.uint32), recurrent.indices.astype(np.uint32),
               recurrent.data, w_in, bias)

    @compiled(numba.njit, fastmath=True)
    def step(weights: Weights, x: Array, u: Array, out: Array) -> None:
        dense, starts, columns, values, w_in, bias = weights
        if dense.size:
            np.dot(dense, x, out)
        for i in range(len(x)):
            drive = bias[i] + w_in[i, 0] * u[0] + w_in[i, 1] * u[1] + w_in[i, 2] * u[2]
            if dense.size:
                drive += out[i]
            else:
                for k in range(starts[i], starts[i + 1]):
                    drive += values[k] * x[columns[k]]
            out[i] = drive
        for i in range(len(x)):
            out[i] = (1 - LEAK) * x[i] + LEAK * (1 - 2 / (1 + np.exp(2 * out[i])))

    @compiled(numba.njit)
    def drive(weights: Weights, inputs: Array) -> Array:
        states = np.zeros((len(inputs) + 1, len(weights[5])))
        for t in range(len(inputs)):
            step(weights, states[t], inputs[t], states[t + 1])
        return states[1:]

    @compiled(numba.njit)
    def close_loop(weights: Weights, x: Array, readout: Array, steps: int) -> Array:
        rows, spare = np.empty((steps, 3)), np.empty_like(x)
        for t in range(steps):
            np.dot(readout, x, rows[t])
            step(weights, x, rows[t], spare)
            x, spare = spare, x
        return rows

    def fit(series: Array) -> Array:
        states = drive(weights, series[:-1])[WASHOUT:]
        return np.ascontiguousarray(solve(states, series[WASHOUT + 1:]).T)

    def forecast(warmup: Array, readout: Array, steps: int) -> Array:
        return close_loop(weights, drive(weights, warmup)[-1].copy(), readout, steps)

    def run(batch: Array, readout: Array) -> object:
        x, rows = np.zeros((units, batch.shape[1])), []
        for u in batch:
            x = (1 - LEAK) * x + LEAK * np.tanh(recurrent @ x + w_in @ u.T + bias[:, None])
            rows.append(readout @ x)
        return rows

    return fit, forecast, run


def jax_loops(recurrent: Sparse, w_in: Array, bias: Array) -> Loops:
    import jax
    jax.config.update("jax_enable_x64", True)
    import jax.numpy as jnp

    units, widest = len(bias), np.diff(recurrent.indptr).max()
    columns, values = np.zeros((units, widest), np.int32), np.zeros((units, widest))
    for i in range(units):
        row = slice(*recurrent.indptr[i:i + 2])
        columns[i, :row.stop - row.start], values[i, :row.stop - row.start] = recurrent.indices[row], recurrent.data[row]

    def step(x: Array, u: Array) -> Array:
        return (1 - LEAK) * x + LEAK * jnp.tanh((values * x[columns]).sum(1) + (w_in * u).sum(1) + bias)

    def drive(inputs: Array) -> Array:
        return jax.lax.scan(lambda x, u: (step(x, u),) * 2, jnp.zeros(units), inputs, unroll=8)[1]

    @compiled(jax.jit)
    def fit(series: Array) -> Array:
        states = drive(series[:-1])[WASHOUT:]
        factor = jax.scipy.linalg.cho_factor(states.T @ states + RIDGE * jnp.eye(units))
        return jax.scipy.linalg.cho_solve(factor, states.T @ series[WASHOUT + 1:]).T

    @compiled(jax.jit, static_argnums=2)
    def forecast(warmup: Array, readout: Array, steps: int) -> Array:
        def advance(x: Array, _: None) -> tuple[Array, Array]:
            y = (readout * x).sum(1)
            return step(x, y), y
        return jax.lax.scan(advance, drive(warmup)[-1], length=steps, unroll=8)[1]

    @compiled(jax.jit)
    def run(batch: Array, readout: Array) -> object:
        return jax.vmap(lambda inputs: drive(inputs) @ readout.T, 1)(batch)

    def fetched(loop: Callable[..., object]) -> Callable[..., Array]:
        return lambda *args: np.asarray(loop(*args))

    return fetched(fit), fetched(forecast), fetched(run)
