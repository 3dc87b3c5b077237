"""Times aeon's MiniRocket classifier on one core, beside `bench accuracy oscillators-ucr`.

Usage: python minirocket.py FOLDER, where FOLDER/ucr has the files that the bench reads.
"""

import csv
import gzip
import json
import statistics
import sys
import time
from pathlib import Path

import numpy as np
from aeon.transformations.collection.convolution_based import MiniRocket
from numpy.typing import NDArray
from sklearn.linear_model import RidgeClassifierCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from threadpoolctl import threadpool_limits


def read(path: Path) -> tuple[NDArray[np.float64], NDArray[np.str_]]:
    """Returns the sequences, as cases by channels by steps, and their labels."""
    values: dict[str, list[float]] = {}
    labels: dict[str, str] = {}
    with gzip.open(path, "rt") as file:
        for row in csv.DictReader(file):
            values.setdefault(row["id"], []).append(float(row["x1"]))
            labels[row["id"]] = row["label"]
    return np.array(list(values.values()))[:, None, :], np.array(list(labels.values()))


def main(folder: Path) -> None:
    for name in ("ACSF1", "ArrowHead", "GunPoint", "ItalyPowerDemand"):
        (train, known), (test, truth) = (read(folder / "ucr" / f"{name}_{part}.csv.gz") for part in ("train", "test"))
        MiniRocket().fit_transform(train[:2])  # so that compiling is not timed
        seconds, accuracies = [], []
        for seed in range(1, 6):
            start = time.perf_counter()
            ridge = RidgeClassifierCV(alphas=np.logspace(-3, 3, 10))
            model = make_pipeline(MiniRocket(random_state=seed, n_jobs=1), StandardScaler(with_mean=False), ridge)
            labels = model.fit(train, known).predict(test)
            seconds.append(time.perf_counter() - start)
            accuracies.append(100 * float(np.mean(labels == truth)))
        print(json.dumps({"set": name, "seconds": statistics.median(seconds), "accuracy": statistics.mean(accuracies)}), flush=True)


if __name__ == "__main__":
    with threadpool_limits(1):
        main(Path(sys.argv[1]))
