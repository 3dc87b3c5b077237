#!/usr/bin/env python3
"""Time other libraries on the workloads of `go run ./bench`.

    bench/peers/time_peers.py [--peer NAME] [--device cuda] [WORKLOAD ...]

Prints one JSON line per workload and peer: the best of several runs, in
seconds. A peer that is not installed is reported and skipped. The peers expert,
scipy and sklearn need only numpy, scipy, numba and scikit-learn.
"""

import argparse
import json
import sys
import time
import warnings
from collections.abc import Callable
from typing import TypeAlias

from expert import expert
from libraries import diffrax_ode, resdag, reservoirpy, scipy_ode, sklearn, svetlanna
from workloads import GPU_WORKLOADS, WORKLOADS, Work, Workload

Peer: TypeAlias = Callable[[Workload, str], Work | None]

PEERS: dict[str, Peer] = {
    "reservoirpy": reservoirpy,
    "reservoirpy-jax": lambda w, device: reservoirpy(w, device, jax=True),
    "resdag": resdag,
    "expert": expert,
    "scipy": scipy_ode,
    "diffrax": diffrax_ode,
    "svetlanna": svetlanna,
    "sklearn": sklearn,
}


def best_time(work: Work, budget: float = 4.0, least: int = 2) -> float:
    """Best of up to 8 runs; the first also pays for compilation and caches."""
    times: list[float] = []
    while len(times) < least or (len(times) < 8 and sum(times[least - 1:]) < budget):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("workloads", nargs="*", default=list(WORKLOADS))
    parser.add_argument("--peer", action="append", choices=PEERS)
    parser.add_argument("--device", default="cpu", choices=["cpu", "cuda"])
    args = parser.parse_args()
    warnings.simplefilter("ignore")
    for name in args.workloads:
        for peer in args.peer or PEERS:
            try:
                work = PEERS[peer]((WORKLOADS | GPU_WORKLOADS)[name], args.device)
            except ImportError as error:
                print(f"{name}: {peer} skipped: {error}", file=sys.stderr)
                continue
            if work:
                print(json.dumps({"workload": name, "peer": peer, "seconds": round(best_time(work), 5)}), flush=True)


if __name__ == "__main__":
    main()
