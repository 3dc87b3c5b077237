"""Times a fit of 1,000 units through the tarn wheel beside reservoirpy, with all transfers."""

import json
import timeit
from collections.abc import Callable
from functools import partial

import numpy as np
import tarn
from numpy.typing import NDArray
from reservoirpy.datasets import lorenz
from reservoirpy.nodes import Reservoir, Ridge


def with_tarn(series: NDArray[np.float64], connections: int, intervals: bool = False) -> None:
    settings = {"reservoir_size": 1000, "topology.connections": connections, "readout_alpha": 1e-6}
    tarn.fit(series, factory="classic_esn", set=settings, washout=100, no_intervals=not intervals, quiet=True)


def with_reservoirpy(series: NDArray[np.float64], connections: int) -> None:
    model = Reservoir(1000, sr=0.9, rc_connectivity=connections / 1000, seed=1) >> Ridge(ridge=1e-6)
    model.fit(series[:-1], series[1:], warmup=100)


for rows, connections in ((5_000, 100), (5_000, 10), (50_000, 10)):
    series = lorenz(rows) / 20
    fits: list[Callable[..., None]] = [with_tarn, partial(with_tarn, intervals=True), with_reservoirpy]
    ours, with_intervals, theirs = (min(timeit.repeat(partial(fit, series, connections), number=1, repeat=3)) for fit in fits)
    print(json.dumps({"rows": rows, "connections": connections, "tarn": ours, "with intervals": with_intervals, "reservoirpy": theirs, "ratio": theirs / ours}))
