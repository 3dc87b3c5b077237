"""Tarn's objectives in scikit-learn, and the value that a solution reaches."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import TypeAlias

import numpy as np

from workloads import Array

# The arrays of a Tarn predictor: weights and intercept, and for SVR the support vectors.
Solution: TypeAlias = dict[str, Array]
Fit: TypeAlias = Callable[[float], Solution]  # at a tolerance

EPSILON = 0.01
TOLERANCES = [1e-4, 1e-6, 1e-8, 1e-10, 1e-12]  # scikit-learn's default first


@dataclass
class Problem:
    """What `go run ./bench export` writes: x, y, the penalty and any others tried, and Tarn's solution."""

    variant: str
    solution: Solution

    def __post_init__(self) -> None:
        self.kind, self.x, self.y = self.variant.split("-")[0], self.solution["x"], self.solution["y"]
        self.alpha, self.tried = float(self.solution["alphas"][0]), self.solution["alphas"][1:]
        self.l1_ratio = 1.0 if self.kind == "lasso" else 0.5

    def objective(self, solution: Solution) -> float:
        from scipy.special import log_softmax
        from sklearn.metrics.pairwise import rbf_kernel

        w, b = solution["weights"], solution["intercept"].ravel()
        if self.kind == "svr":
            def expand(rows: Array) -> Array:
                return np.vstack([rbf_kernel(rows[top:top + 500], solution["support"], self.solution["gamma"].item()) @ w.T
                                  for top in range(0, len(rows), 500)])
            losses = np.maximum(abs(self.y - expand(self.x) - b) - EPSILON, 0)
            return float(losses.sum() + self.alpha * (w.T * expand(solution["support"])).sum() / 2)
        scores = self.x @ w.T + b
        if self.kind == "logistic":
            scores = np.pad(scores, ((0, 0), (int(len(w) == 1), 0)))
            seen = self.y[:, self.y.any(0)] if len(w) not in (1, self.y.shape[1]) else self.y
            return float(-(seen * log_softmax(scores, 1)).sum() + self.alpha * (w * w).sum() / 2)
        squares = ((self.y - scores) ** 2).sum()
        if self.kind == "ridge":
            return float(squares + self.alpha * (w * w).sum())
        penalty = self.l1_ratio * abs(w).sum() + (1 - self.l1_ratio) * (w * w).sum() / 2
        return float(squares / 2 / len(scores) + self.alpha * penalty)


def peers_of(p: Problem) -> Iterator[tuple[str, Fit, list[float]]]:
    """Yield each peer's name, its fit, and the tolerances to try."""
    from sklearn import linear_model as models
    from sklearn.model_selection import KFold
    from sklearn.svm import SVR

    def linear(make: Callable[..., models.Ridge], y: Array, tolerance: float) -> Solution:
        tighter = {"tol": tolerance, "max_iter": 20_000} if tolerance < TOLERANCES[0] else {}
        model = make(**tighter).fit(p.x, y)
        return {"weights": model.coef_, "intercept": model.intercept_}

    def svr(tolerance: float) -> Solution:
        fits = [SVR(C=1 / p.alpha, epsilon=EPSILON, gamma=p.solution["gamma"].item(), tol=tolerance * y.std(),
                    cache_size=256).fit(p.x, y) for y in p.y.T]
        beta = np.zeros(p.y.T.shape)
        for row, fit in zip(beta, fits):
            row[fit.support_] = fit.dual_coef_
        used = beta.any(0)
        return {"weights": beta[:, used], "support": p.x[used], "intercept": np.array([f.intercept_ for f in fits])}

    if p.variant in ("ridge-cv", "ridge-gcv"):  # with the penalties that Tarn tried
        folds = KFold(5) if p.variant == "ridge-cv" else None
        yield "RidgeCV", partial(linear, partial(models.RidgeCV, p.tried, cv=folds), p.y), TOLERANCES[:1]
    elif p.kind == "ridge":
        for solver in ["svd"] if p.variant == "ridge-svd" else ["cholesky", "svd", "lsqr", "sparse_cg"]:
            tolerances = TOLERANCES[:1] if solver in ("cholesky", "svd") else TOLERANCES
            yield f"Ridge {solver}", partial(linear, partial(models.Ridge, p.alpha, solver=solver), p.y), tolerances
    elif p.kind in ("lasso", "elastic_net"):
        net = partial(models.ElasticNet, p.alpha, l1_ratio=p.l1_ratio, precompute=len(p.x) > p.x.shape[1])
        yield "ElasticNet", partial(linear, net, p.y), TOLERANCES
    elif p.kind == "logistic":
        for solver in ("lbfgs", "newton-cholesky"):
            logistic = partial(models.LogisticRegression, C=1 / p.alpha, solver=solver)
            if solver == "lbfgs" or p.solution["weights"].size < 2000:  # the Hessian holds every pair of weights
                yield f"LogisticRegression {solver}", partial(linear, logistic, p.y.argmax(1)), TOLERANCES
    elif p.kind == "svr":
        yield "SVR", svr, [1e-3]
