"""Time 400 series from one file to drifts and projections: ``uv run scripts/benchmark_many.py``.

The series are simulated. Each is one of the book's liver series in 1978–2007, by single years, with
new Poisson counts about the recorded ones. A number on the command line replaces 400.
"""

import sys
import tempfile
import time
from collections.abc import Callable
from itertools import cycle, islice
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from benchmark import peak_megabytes

import apc

YEARS_AHEAD = 10


def write_series(path: Path, count: int) -> None:
    rows, rng = pd.read_csv(apc.datasets.path("liver_cancer")), np.random.default_rng(1)
    real = [part for _, part in rows.query("year >= 1978").groupby(["registry", "sex"])]
    series = [
        part.assign(registry=f"registry {number}", cases=rng.poisson(part["cases"]))
        for number, part in enumerate(islice(cycle(real), count))
    ]
    pd.concat(series).to_csv(path, index=False)


def projected(fit: apc.Fit) -> pd.DataFrame:
    return apc.forecast(fit, YEARS_AHEAD).standardised("who", past=True)


def main(count: int = 400) -> None:
    times: dict[str, float] = {}

    def step(name: str, task: Callable[..., Any], *args: Any, **options: Any) -> Any:
        start = time.process_time()
        result = task(*args, **options)
        times[name] = times.get(name, 0.0) + time.process_time() - start
        return result

    with tempfile.TemporaryDirectory() as folder:
        write_series(path := Path(folder) / "registries.csv", count)
        tables = step("reading", apc.read_tables, path, ["registry", "sex"], ages=(30, 84))
    fits = step("fits", apc.for_each, tables, apc.fit)
    results = [
        step("drifts", apc.for_each, fits, apc.net_drift),
        step("drifts", apc.for_each, fits, apc.local_drifts),
        step("projections", apc.for_each, fits, projected),
    ]
    for each in results:
        step("gathering", apc.gather, each)
    failed = {key for each in results for key in each.failed}
    print(f"{count} series, of which {len(failed)} failed; {peak_megabytes():.0f} MB at most")
    for name, seconds in (times | {"in all": sum(times.values())}).items():
        print(f"  {name}: {seconds:.1f} CPU seconds")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
