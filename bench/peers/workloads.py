"""The workloads, which have the names and sizes of those in the Go bench.

All are float64, on the standardised Lorenz system, with a random sparse matrix.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, TypeAlias

import numpy as np
from numpy.typing import NDArray

if TYPE_CHECKING:
    from scipy.sparse import csr_matrix

Array: TypeAlias = NDArray[np.float64]
Sparse: TypeAlias = "csr_matrix"
Work: TypeAlias = Callable[[], object]

WASHOUT, RADIUS, LEAK, RIDGE = 200, 0.9, 0.3, 1e-6
TINY_RIDGE = 1e-15  # too small for a Gram matrix


@dataclass(frozen=True)
class Workload:
    kind: str
    units: int
    degree: int  # recurrent connections per unit
    steps: int
    batch: int = 1


WORKLOADS = {
    "build-2000": Workload("build", 2000, 10, 0),
    "fit-100": Workload("fit", 100, 10, 2000),
    "fit-500-dense": Workload("fit", 500, 500, 5000),
    "fit-1000": Workload("fit", 1000, 100, 5000),
    "fit-4000": Workload("fit", 4000, 10, 20000),
    "fit-2000-qr": Workload("qr", 2000, 10, 20000),
    "fit-300-long": Workload("fit", 300, 10, 500000),
    "forecast-100": Workload("forecast", 100, 10, 10000),
    "forecast-1000": Workload("forecast", 1000, 100, 10000),
    "forecast-4000": Workload("forecast", 4000, 10, 10000),
    "batch-500": Workload("run", 500, 10, 200, batch=256),
    "sweep-300": Workload("sweep", 300, 10, 3000),
    "plasticity-500": Workload("plasticity", 500, 10, 5000),
    "ode-300": Workload("ode", 300, 6, 1000),
    "optical-5": Workload("optical", 5, 0, 300, batch=20),
    "optical-64": Workload("optical", 64, 0, 1000),
    "lasso-300": Workload("lasso", 300, 10, 5000),
    "svr-100": Workload("svr", 100, 10, 5000),
}
GPU_WORKLOADS = {
    "fit-16000": Workload("fit", 16000, 10, 50000),
    "batch-4000": Workload("run", 4000, 10, 200, batch=256),
}
SWEEP_RADII = np.linspace(0.3, 1.2, 8)
SWEEP_RIDGES = np.logspace(-9, -2, 8)
SWEEP_HORIZON = 300


def lorenz(steps: int, dt: float = 0.02) -> Array:
    """Standardised Lorenz-63; long series repeat a 30,000-step orbit."""
    def slope(v: Array) -> Array:
        return np.array([10 * (v[1] - v[0]), v[0] * (28 - v[2]) - v[1], v[0] * v[1] - 8 / 3 * v[2]])

    v, rows = np.ones(3), []
    for _ in range(min(steps, 30000) + 500):
        a = slope(v)
        b = slope(v + dt / 2 * a)
        c = slope(v + dt / 2 * b)
        v = v + dt / 6 * (a + 2 * b + 2 * c + slope(v + dt * c))
        rows.append(v)
    series = np.array(rows[500:])
    return np.resize((series - series.mean(0)) / series.std(0), (steps, 3))


def random_weights(w: Workload) -> tuple[Sparse, Array, Array]:
    from scipy import sparse
    from scipy.sparse.linalg import eigs

    rng = np.random.default_rng(1)
    recurrent = sparse.random(w.units, w.units, w.degree / w.units, "csr", random_state=rng,
                              data_rvs=lambda n: rng.uniform(-1, 1, n))
    top = eigs(recurrent, k=6, ncv=60, tol=1e-6, return_eigenvectors=False)
    recurrent *= RADIUS / abs(top).max()
    return recurrent, rng.uniform(-0.5, 0.5, (w.units, 3)), rng.uniform(-0.5, 0.5, w.units)
