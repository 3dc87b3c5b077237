"""Continue a table with a Tarn model file, using only NumPy.

    python forecast.py model.tarn history.csv 100

It follows model-file.md, and stops at anything that it does not implement.
"""

import csv
import json
import sys
from typing import Any, NoReturn

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]

# The records and weights that are implemented here, or do not change a forecast.
RECORDS = {"schema", "history", "report", "intervals", "ranges", "training"}
ROLES = {
    "standardize": {"mean", "deviation"},
    "destandardize": {"mean", "deviation"},
    "esn_layer": {"recurrent", "input", "bias", "gain", "offset", "recurrent_gain"},
    "readout": {"weights", "intercept", "target_min", "target_max", "level_min", "level_max"},
}


def refuse(what: str) -> NoReturn:
    sys.exit(f"forecast.py does not implement {what}")


def load_array(file: Any, name: str) -> Array:
    if name in file:
        return np.asarray(file[name], dtype=np.float64)
    data, indices, indptr, shape = (file[f"{name}/{part}"] for part in ("data", "indices", "indptr", "shape"))
    dense = np.zeros(shape)
    dense[np.repeat(np.arange(shape[0]), np.diff(indptr)), indices] = data
    return dense


def step(settings: dict[str, Any], w: dict[str, Array], state: Array, x: Array) -> Array:
    """Return a node's output row for the input row x, and update its state."""
    match settings:
        case {"type": "concatenate" | "noise"}:
            return x
        case {"type": "standardize"} if w:
            return (x - w["mean"]) / w["deviation"]
        case {"type": "destandardize"} if w:
            return w["mean"] + w["deviation"] * x
        case {"type": "power", "exponent": int(p), "sign_preserving": None | False}:
            return x**p
        case {"type": "selective_power", "exponent": int(p), "sign_preserving": None | False, "index": int(index)}:
            return np.where(np.arange(len(x)) % 2 == index % 2, x**p, x)
        case {"type": "esn_layer", "activation": "tanh", "leak_rate": leak, "leak_rates": None}:
            drive = w.get("recurrent_gain", 1.0) * (w["recurrent"] @ state) + w["input"] @ x + w["bias"]
            state[:] = (1 - leak) * state + leak * np.tanh(w.get("gain", 1.0) * drive + w.get("offset", 0.0))
            return state
        case {"type": "readout", "objective": {"type": "ridge"}} if w:
            return w["weights"] @ x + w["intercept"]
    refuse(f"the node {settings}" + ("" if w else " without weights"))


def check(manifest: dict[str, Any]) -> None:
    graph, records = manifest["graph"], manifest.get("records", {})
    inputs = [node["name"] for node in graph["nodes"] if not node["inputs"]]
    if manifest["version"] != 1:
        refuse(f"format {manifest['version']}")
    if graph["feeds"] != [{"from": graph["outputs"][0], "to": inputs[0]}] or len(inputs + graph["outputs"]) != 2:
        refuse("models other than a forecaster with one input and one output")
    if unknown := set(records) - RECORDS | set(records.get("history", {})) - {"rows", "scale", "floor"}:
        refuse(f"the records {sorted(unknown)}")
    for node in graph["nodes"]:
        if unknown := set(node["weights"]) - ROLES.get(node["settings"]["type"], set()):
            refuse(f"the weights {sorted(unknown)} of {node['name']}")


def read_history(path: str, schema: dict[str, Any]) -> Array:
    """Return the model's columns of one series, whose rows are in order and evenly spaced."""
    with open(path, newline="", encoding="utf-8-sig") as text:
        rows = list(csv.DictReader(text))
    if len({row.get(schema.get("id", "")) for row in rows}) > 1:
        refuse("several series in one table")
    history = np.array([[float(row[name] or "nan") for name in schema.get("columns", row)] for row in rows])
    if not np.isfinite(history).all():
        refuse("gaps")
    return history


def main(model_path: str, history_path: str, horizon: str) -> None:
    file = np.load(model_path)
    manifest = json.loads(file["manifest.json"])
    check(manifest)
    records, nodes, [feed] = manifest.get("records", {}), manifest["graph"]["nodes"], manifest["graph"]["feeds"]
    weights = [{role: load_array(file, name) for role, name in node["weights"].items()} for node in nodes]
    states = [np.zeros(node["state_size"]) for node in nodes]

    def estimate_next(row: Array) -> Array:
        rows = {feed["to"]: row}
        for node, w, state in zip(nodes, weights, states):
            if node["inputs"]:
                x = np.concatenate([rows[name] for name in node["inputs"]])
                rows[node["name"]] = step(node["settings"], w, state, x)
        return rows[feed["from"]]

    history = read_history(history_path, records.get("schema", {}))
    mean, deviation = np.zeros(1), np.ones(1)
    if records.get("history", {}).get("scale") == "each":
        mean, deviation = history.mean(axis=0), history.std(axis=0)
    else:
        for column, known in zip(history[-100:].T, records.get("ranges", [])):
            if column.min() < known["least"] or column.max() > known["most"]:
                refuse("a history outside the range that the model was fitted to")
    *earlier, row = (history - mean) / np.where(deviation > 0, deviation, 1)
    for observed in earlier:
        estimate_next(observed)
    for _ in range(int(horizon)):
        row = estimate_next(row)
        print(*(mean + deviation * row), sep=",")


if __name__ == "__main__":
    main(*sys.argv[1:])
