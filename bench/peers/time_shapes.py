#!/usr/bin/env python3
"""Time reservoirpy, scikit-learn, SciPy and NumPy on the shapes that Tarn has just timed.

    go run ./bench shapes PATTERN | bench/peers/time_shapes.py [--bench COMMAND] [--peer PATTERN]

Prints a JSON line for each shape and peer. `ratio` is the peer's time over
Tarn's. The solvers get Tarn's own rows, and `excess` is how far the peer's
objective is above Tarn's, as a share. An iterative peer is timed at its default
tolerance and then, if that falls short, at the first that matches. On few cores
the peers can be faster with OPENBLAS_NUM_THREADS=1, so try both.
"""

import argparse
import io
import json
import re
import shlex
import subprocess
import sys
import warnings
from collections.abc import Iterator

import numpy as np

from objectives import Fit, Problem, peers_of
from parts import work_of
from time_peers import best_time

MATCH, PATIENCE = 1e-9, 2.0  # the excess that counts as none; seconds after which no tighter fit is tried
Figures = dict[str, str | float]


def solver_figures(problem: Problem, peer: str, fit: Fit, tolerances: list[float]) -> Iterator[Figures]:
    ours = problem.objective(problem.solution)
    for tolerance in tolerances:
        solutions = []
        seconds = best_time(lambda: solutions.append(fit(tolerance)), budget=0.5, least=1)
        excess = problem.objective(solutions[0]) / ours - 1
        last = excess < MATCH or seconds > PATIENCE or tolerance == tolerances[-1]
        if len(problem.tried):  # each has chosen its own penalty, so the objectives differ
            yield {"peer": peer, "seconds": seconds}
        elif last or tolerance == tolerances[0]:
            yield {"peer": peer, "seconds": seconds, "tolerance": tolerance, "objective": ours * (1 + excess),
                   "excess": float(f"{excess:.2g}")}
        if last:
            return


def figures(shape: str, bench: str, wanted: str) -> Iterator[Figures]:
    job, size = shape.rsplit("/", 1)
    if job.startswith("solver/"):
        archive = subprocess.run([*shlex.split(bench), "export", shape], capture_output=True, check=True).stdout
        problem = Problem(job.removeprefix("solver/"), dict(np.load(io.BytesIO(archive))))
        for peer, fit, tolerances in peers_of(problem):
            if re.search(wanted, peer):
                yield from solver_figures(problem, peer, fit, tolerances)
        return
    for peer, work in work_of(job, size).items():
        if re.search(wanted, peer):
            yield {"peer": peer, "seconds": best_time(work, budget=0.5, least=1)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--bench", default="go run ./bench", help="the command that exports a solver's rows")
    parser.add_argument("--peer", default="", help="time only the peers whose names match")
    args = parser.parse_args()
    warnings.simplefilter("ignore")
    for ours in [json.loads(line) for line in sys.stdin]:  # all of them first, so that Tarn has left the cores
        if "shape" not in ours or "refused" in ours:
            continue
        for found in figures(ours["shape"], args.bench, args.peer):
            seconds = float(found["seconds"])
            print(json.dumps({"shape": ours["shape"], "tarn": ours["seconds"], **found,
                              "seconds": float(f"{seconds:.3g}"), "ratio": round(seconds / ours["seconds"], 2)}), flush=True)


if __name__ == "__main__":
    main()
