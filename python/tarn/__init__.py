"""Forecast, classify and watch time series with reservoir computers.

Each function runs a verb of the tarn command. Keyword arguments are its flags:
level=[80, 95] is --level 80,95, and set={"leak_rate": 0.3} is --set leak_rate=0.3.
Data is a data frame, a series, an array with a row for each time, or a file's path.
An array gives an array back, and anything else a data frame.
"""

import json
import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

from ._command import TarnError, UsageError, run
from ._tables import Array, Data, Table

__all__ = ["Model", "TarnError", "UsageError", "backtest", "detect", "fit", "forecast", "load", "sweep"]


@contextmanager
def _folder() -> Iterator[Path]:
    with TemporaryDirectory(prefix="tarn-") as name:
        yield Path(name)


def _run_on(verb: str, data: Data, folder: Path, options: Mapping[str, object]) -> tuple[Table, bytes]:
    """Runs a verb on data. A model, and future drivers, become files beside it."""
    table, flags = Table(data, folder / "data"), dict(options)
    if flags.get("time") != "none":
        flags.setdefault("timezone", table.zone())
    if flags.get("future") is not None:
        flags["future"] = Table(flags["future"], folder / "future").path
    if isinstance(model := flags.get("model"), Model):
        flags["model"] = model.save(folder / "model.tarn")
    return table, run(verb, table.path, **flags)


def _rows(verb: str, data: Data, options: Mapping[str, object], as_array: bool = False) -> "pd.DataFrame | Array":
    with _folder() as folder:
        if as_array or not isinstance(data, (str, os.PathLike, pd.DataFrame, pd.Series)):
            _run_on(verb, data, folder, {**options, "out": folder / "result.npy"})
            return np.load(folder / "result.npy")
        table, csv = _run_on(verb, data, folder, options)
        return table.result(csv)


def _model(verb: str, data: Data, options: Mapping[str, object]) -> "Model":
    with _folder() as folder:
        _run_on(verb, data, folder, {**options, "out": folder / "fitted.tarn"})
        return Model((folder / "fitted.tarn").read_bytes())


def _report(verb: str, data: Data, options: Mapping[str, object]) -> pd.DataFrame:
    with _folder() as folder:
        table, csv = _run_on(verb, data, folder, options)
        return table.result(csv)


def forecast(data: Data, horizon: int, **options: object) -> "pd.DataFrame | Array":
    """Continues each series by horizon rows. Without a factory or a spec, a model is tuned."""
    return _rows("forecast", data, {"horizon": horizon, **options})


def fit(data: Data, **options: object) -> "Model":
    """Fits a forecaster, a regression of targets=[...], or a classifier by label=... and id=...."""
    return _model("fit", data, options)


def detect(data: Data, **options: object) -> "pd.DataFrame | Array":
    """Gives each row a score and an anomaly of 0 or 1, from the earlier rows alone."""
    return _rows("detect", data, options)


def backtest(data: Data, horizon: int, **options: object) -> pd.DataFrame:
    """Scores forecasts from past origins, beside two baselines."""
    return _report("backtest", data, {"horizon": horizon, **options})


def sweep(data: Data, param: Mapping[str, object], study: "os.PathLike[str] | str", **options: object) -> pd.DataFrame:
    """Searches settings, each over a list or a range such as "0.1:1", and returns the trials, best first.

    The folder study keeps them, so the same call resumes a sweep that was stopped.
    """
    return _report("sweep", data, {"param": param, "study": study, **options})


def load(path: "os.PathLike[str] | str") -> "Model":
    """Reads a model file."""
    run("inspect", Path(path))  # so that a bad file is refused now
    return Model(Path(path).read_bytes())


@dataclass(frozen=True)
class Model:
    """A fitted model. It holds the bytes of its file, so it can be pickled. A notebook shows its diagram."""

    file: bytes = field(repr=False)

    def forecast(self, history: Data, horizon: int, **options: object) -> "pd.DataFrame | Array":
        """Continues each series of history."""
        return forecast(history, horizon, model=self, **options)

    def predict(self, data: Data, **options: object) -> "pd.DataFrame | Array":
        """Estimates each row before seeing it, or labels each sequence."""
        return _rows("predict", data, {"model": self, **options})

    def states(self, data: Data, node: str = "reservoir", **options: object) -> Array:
        """Returns a node's output at each row. A forecaster's row t is its state after reading row t - 1."""
        return _rows("predict", data, {"model": self, "tap": node, **options}, as_array=True)

    def update(self, data: Data, **options: object) -> "Model":
        """Returns the same choices, fitted to data."""
        return _model("update", data, {"model": self, **options})

    def save(self, path: "os.PathLike[str] | str") -> Path:
        """Writes the model file whole, or else leaves what was at path unchanged."""
        path = Path(path)
        with TemporaryDirectory(dir=path.parent) as beside:
            (draft := Path(beside) / path.name).write_bytes(self.file)
            return draft.replace(path)

    def inspect(self) -> dict[str, object]:
        """Returns the nodes, settings, columns and reports."""
        with _folder() as folder:
            return dict(json.loads(run("inspect", self.save(folder / "model.tarn"), json=True)))

    def diagram(self, **options: object) -> str:
        """Returns the graph as SVG."""
        with _folder() as folder:
            run("graph", model=self.save(folder / "model.tarn"), out=folder / "graph.svg", quiet=True, **options)
            return (folder / "graph.svg").read_text(encoding="utf-8")

    def _repr_svg_(self) -> str:
        return self.diagram()
