"""Estimators for scikit-learn's pipelines and searches."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.utils.validation import check_is_fitted

from . import fit
from ._tables import Array

# The rows are in time order, and every number is data.
PLAIN = {"time": "none", "na": "none", "quiet": True}


def columns(values: ArrayLike, prefix: str) -> pd.DataFrame:
    matrix = np.asarray(values, dtype=np.float64)
    return pd.DataFrame(matrix.reshape(len(matrix), -1)).add_prefix(prefix)


class _Estimator(BaseEstimator):
    def __init__(
        self,
        factory: str | None = None,
        settings: Mapping[str, object] | None = None,
        effort: str | None = None,
        seed: int | None = None,
    ) -> None:
        """Uses a factory with its settings or, without one, tunes a model at that effort."""
        self.factory, self.settings, self.effort, self.seed = factory, settings, effort, seed

    def _fit(self, frame: pd.DataFrame, **roles: object) -> None:
        self.model_ = fit(frame, factory=self.factory, set=self.settings, effort=self.effort, seed=self.seed, **PLAIN, **roles)


class Regressor(RegressorMixin, _Estimator):
    """Estimates y from X and its past. Rows are time, so split them with TimeSeriesSplit, unshuffled."""

    def fit(self, X: ArrayLike, y: ArrayLike) -> "Regressor":
        inputs, targets = columns(X, "x"), columns(y, "y")
        if len(inputs) != len(targets):
            raise ValueError(f"X has {len(inputs)} rows and y has {len(targets)}")
        self._fit(inputs.join(targets), columns=inputs.columns, targets=targets.columns)
        self.n_features_in_, self.target_shape_ = inputs.shape[1], np.shape(y)[1:]
        return self

    def predict(self, X: ArrayLike) -> Array:
        check_is_fitted(self)
        if (inputs := columns(X, "x")).shape[1] != self.n_features_in_:
            raise ValueError(f"X has {inputs.shape[1]} columns, and the model was fitted to {self.n_features_in_}")
        estimates = pd.DataFrame(self.model_.predict(inputs, **PLAIN)).iloc[:, 1:]
        return estimates.to_numpy().reshape(-1, *self.target_shape_)


class Classifier(ClassifierMixin, _Estimator):
    """Labels whole sequences. Each X[i] is a series, or has rows of channels; their lengths may differ."""

    def fit(self, X: Sequence[ArrayLike], y: ArrayLike) -> "Classifier":
        self.classes_, codes = np.unique(y, return_inverse=True)
        if len(X) != len(codes):
            raise ValueError(f"X has {len(X)} sequences and y has {len(codes)}")
        frame = stack(X)
        self._fit(frame.assign(label=codes[frame["id"]]), id="id", label="label", columns=frame.columns[1:])
        return self

    def predict_proba(self, X: Sequence[ArrayLike]) -> Array:
        check_is_fitted(self)
        labelled = pd.DataFrame(self.model_.predict(stack(X), **PLAIN))
        return labelled[[str(code) for code in range(len(self.classes_))]].to_numpy()

    def predict(self, X: Sequence[ArrayLike]) -> ArrayLike:
        probabilities = self.predict_proba(X)
        if np.isnan(probabilities).any():
            raise ValueError("some sequence has a channel without any value, or lies far outside those that were fitted")
        return self.classes_[probabilities.argmax(axis=1)]


def stack(sequences: Sequence[ArrayLike]) -> pd.DataFrame:
    """Returns one long table, with the number of each row's sequence as its id."""
    parts = [np.asarray(part, dtype=np.float64) for part in (sequences.to_numpy() if isinstance(sequences, pd.DataFrame) else sequences)]
    frame = columns(np.concatenate(parts), "x")
    frame.insert(0, "id", np.repeat(np.arange(len(parts)), [len(part) for part in parts]))
    return frame
