"""The peers' ways to do the models, nodes and scores of `go run ./bench shapes`."""

import pickle
import re

import numpy as np

from workloads import LEAK, RADIUS, Array, Work, lorenz


def uniform(rows: int, columns: int) -> Array:
    return np.random.default_rng(1).uniform(0.1, 1, (rows, columns))


def model_work(job: str, layout: str) -> dict[str, Work]:
    """Prepare a job of a layout, such as 1x37-units-10-links-3-channels-1x20-rows."""
    from reservoirpy import nodes

    count, units, links, channels, sequences, rows = map(int, re.findall(r"\d+", layout))
    series = lorenz(max(rows + 1, 1000))
    series = series if channels == 3 else series @ uniform(3, channels)
    table, following = series[:rows], series[1:rows + 1]
    layer = {"units": units, "sr": RADIUS, "rc_connectivity": links / units, "input_connectivity": 1.0,
             "input_scaling": 0.5 / np.sqrt(channels), "seed": 1}
    if job == "build":
        return {"reservoirpy": lambda: [nodes.Reservoir(lr=LEAK, **layer).initialize(table) for _ in range(count)]}
    if job == "calibrate/plasticity":
        plastic = nodes.IPReservoir(sigma=0.2, learning_rate=1e-5, **layer)
        plastic.initialize(table)
        return {"reservoirpy": lambda: plastic.fit([table] * sequences)}

    readout = {"online/rls": nodes.RLS(), "online/lms": nodes.LMS()}.get(job, nodes.Ridge(ridge=1e-6))
    reservoirs = [nodes.Reservoir(lr=LEAK, **layer) for _ in range(count)]
    model = (nodes.Input() >> reservoirs if count > 1 else reservoirs[0]) >> readout

    def forecast() -> None:
        for _ in range(sequences):
            value = model.run(table)[-1]
            for _ in range(rows):
                value = model(value)

    def learn() -> None:
        for _ in range(sequences):
            model.partial_fit(table[:-1], following[:-1])

    work: Work | None = {
        "fit": lambda: model.fit([table] * sequences, [following] * sequences),
        "run": lambda: model.run([table] * sequences),
        "forecast": forecast,
        "step": lambda: [model(row) for row in table for _ in range(sequences)],
        "request": lambda: [model.run(row[None]) for row in table for _ in range(sequences)],
        "save": lambda: pickle.dumps(model),
        "online/rls": learn,
        "online/lms": learn,
    }.get(job)
    if work is None:
        return {}
    if work is learn or job == "fit":
        model.initialize(table, following)
    else:
        model.fit(series[:999], series[1:1000])
    return {"reservoirpy": work}


def node_work(name: str, size: str) -> dict[str, Work]:
    """Prepare a node that is a single call in some library, at our default settings."""
    from scipy.signal import lfilter
    from scipy.special import softmax
    from sklearn.decomposition import PCA
    from sklearn.linear_model import Ridge
    from sklearn.preprocessing import PolynomialFeatures

    sizes = {"1-channels": (20000, 1), "500-channels": (1000, 500), "2000000-rows": (2_000_000, 1)}
    if size not in sizes:
        return {}
    x = uniform(*sizes[size])
    order, counts = np.random.default_rng(1).permutation(x.shape[1]), np.arange(1, len(x) + 1)[:, None]
    fitted = PCA(min(x.shape[1], 20)).fit(x), Ridge().fit(x, x), PolynomialFeatures(include_bias=False).fit(x)
    calls: dict[str, dict[str, Work]] = {
        "extended_square": {"numpy": lambda: np.hstack([x, x * x])},
        "median": {"numpy": lambda: np.median([x, x, x], axis=0)},
        "pca": {"sklearn": lambda: fitted[0].transform(x)},
        "polynomial": {"sklearn": lambda: fitted[2].transform(x)},
        "pool_max": {"numpy": lambda: np.maximum.accumulate(x)},
        "pool_mean": {"numpy": lambda: np.cumsum(x, axis=0) / counts},
        "readout": {"sklearn": lambda: fitted[1].predict(x)},
        "select": {"numpy": lambda: x[:, order]},
        "smooth": {"scipy": lambda: lfilter([0.1], [1, -0.9], x, axis=0)},
        "softmax": {"scipy": lambda: softmax(x, axis=1)},
    }
    return calls.get(name, {})


def ngrc_work(size: str) -> dict[str, Work]:
    from reservoirpy import nodes

    x = uniform(*{"37-units": (20000, 1), "601-units": (2000, 12)}[size])
    return {"reservoirpy": lambda: (nodes.NVAR(delay=2, order=2) >> nodes.Ridge(ridge=1e-6)).fit(x[:-1], x[1:]).run(x)}


def score_work(name: str, size: str) -> dict[str, Work]:
    from reservoirpy import observables

    truth = uniform(*map(int, size.split("x")))
    estimate = 1.01 * truth
    if name == "accuracy":
        return {"numpy": lambda: np.mean(truth.argmax(axis=1) == estimate.argmax(axis=1))}
    if name == "saturation":
        return {"numpy": lambda: np.mean(np.abs(truth) > 0.9)}
    theirs = {"r2": "rsquare"}.get(name, name)
    return {"reservoirpy": lambda: getattr(observables, theirs)(truth, estimate)} if hasattr(observables, theirs) else {}


def work_of(job: str, size: str) -> dict[str, Work]:
    """Prepare a shape for each peer that has it."""
    family, _, name = job.partition("/")
    if family == "node":
        return node_work(name, size)
    if family == "score":
        return score_work(name, size)
    if job == "factory/ngrc":
        return ngrc_work(size)
    if job == "build/sparse":
        return model_work("build", f"1x{size}-10-links-1-channels-1x1-rows")
    return model_work(job, size) if "-links-" in size else {}
