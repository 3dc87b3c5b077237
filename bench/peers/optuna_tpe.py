#!/usr/bin/env python3
"""Optuna's multivariate TPE, for `go run ./bench samplers`, which starts it.

It reads a search as a line of JSON. For each trial it writes the parameters'
values and reads the loss, so both samplers meet the same problems. It ends each
search with the seconds that Optuna itself took.
"""

import json
import sys
import time
import warnings
from typing import NotRequired, TypedDict

import optuna


class Condition(TypedDict):
    name: str
    values: list[str]


class Dimension(TypedDict):
    name: str
    low: float
    high: float
    log: bool
    whole: bool
    choices: list[str] | None
    conditions: NotRequired[list[Condition]]


class Search(TypedDict):
    space: list[Dimension]
    trials: int
    seed: int


def suggest(trial: optuna.Trial, d: Dimension, earlier: dict[str, str]) -> str:
    """A parameter's value, which is empty while it is inactive."""
    if any(earlier[c["name"]] not in c["values"] for c in d.get("conditions", [])):
        return ""
    if d["choices"]:
        return str(trial.suggest_categorical(d["name"], d["choices"]))
    if d["whole"]:
        return str(trial.suggest_int(d["name"], int(d["low"]), int(d["high"]), log=d["log"]))
    return repr(trial.suggest_float(d["name"], d["low"], d["high"], log=d["log"]))


def run(search: Search) -> float:
    """Runs one search, and returns the processor seconds spent in asking and telling."""
    # With group, each set of parameters that are active together is sampled jointly.
    sampler = optuna.samplers.TPESampler(multivariate=True, group=True, seed=search["seed"])
    study = optuna.create_study(sampler=sampler)
    began = time.process_time()
    for _ in range(search["trials"]):
        trial = study.ask()
        values: dict[str, str] = {}
        for d in search["space"]:
            values[d["name"]] = suggest(trial, d, values)
        print(json.dumps([{"name": name, "value": value} for name, value in values.items()]), flush=True)
        study.tell(trial, float(sys.stdin.readline()))
    return time.process_time() - began


def main() -> None:
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    warnings.simplefilter("ignore", optuna.exceptions.ExperimentalWarning)
    while line := sys.stdin.readline():
        print(run(json.loads(line)), flush=True)


if __name__ == "__main__":
    main()
