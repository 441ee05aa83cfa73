"""Measure the package's speed: ``uv run scripts/benchmark.py``. All of it takes some minutes."""

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
import time
import timeit
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import cache, partial
from multiprocessing import get_context
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy import stats

import apc
from apc.core.layout import _polynomials as polynomial_cache

WINDOW: dict[str, Any] = {"outcome": "strength", "ages": (20, 84), "periods": (1975, 2014)}
CHAINS, SEEDS = 3, range(1, 10)
ERRORS = ("robust", "classical")  # the default, and the papers' model
SHAPE: dict[str, Any] = {"normal_through": 5, "normal_scale": 1, "laplace_scale": 0.02}
# The ESS per CPU second of R's bamp, for RW2 on the testis table. It was measured once, on another
# machine and without convergence checks, and this script does not rerun it.
BAMP = 3800


def median_time(task: Callable[[], object], repeats: int = 41) -> float:
    return float(np.median(timeit.repeat(task, number=1, repeat=repeats)))


def timed[T](
    task: Callable[[], T], clock: Callable[[], float] = time.perf_counter
) -> tuple[T, float]:
    start = clock()
    return task(), clock() - start


def peak_megabytes() -> float:
    """The most memory that this process has held."""
    if sys.platform == "win32":
        import psutil

        return psutil.Process().memory_info().peak_wset / 2**20
    import resource

    unit = 1 if sys.platform == "darwin" else 1024  # macOS counts bytes, and Linux kilobytes
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit / 2**20


def respondents() -> pd.DataFrame:
    rows = apc.datasets.gss().dropna(subset=["age", "strength"])
    return rows[rows["age"].between(20, 84) & rows["year"].between(1975, 2014)]


def table_of(rows: pd.DataFrame, **options: Any) -> apc.LexisTable:
    return apc.LexisTable.from_individuals(rows, **WINDOW, **options)


def classical_fit() -> None:
    from statsmodels.api import OLS

    rows = respondents()
    tenfold = pd.concat([rows] * 10)
    cells = list(zip(rows["age"] // 5 * 5, rows["year"] // 5 * 5, strict=True))
    design = apc.design.linearised(table_of(rows)).drop(columns="period").loc[cells].to_numpy()
    outcome = rows["strength"].to_numpy(float)
    ols = median_time(lambda: OLS(outcome, design).fit().bse)
    print(f"Table and fit, {len(rows):,} respondents")
    print(f"  statsmodels OLS, design given: {1000 * ols:.0f} ms")
    against_statsmodels(table_of, rows, tenfold, ols)


def against_statsmodels(
    build: Callable[[pd.DataFrame], apc.LexisTable],
    rows: pd.DataFrame,
    tenfold: pd.DataFrame,
    theirs: float,
    repeats: int = 41,
) -> None:
    def task(people: pd.DataFrame, errors: str) -> object:
        return apc.fit(build(people), errors=errors).theta

    for errors in ERRORS:
        ours, larger = (median_time(partial(task, x, errors), repeats) for x in (rows, tenfold))
        print(
            f"  {errors} errors: {1000 * ours:.1f} ms; statsmodels takes {theirs / ours:.1f} times "
            f"as long, and ten times the respondents {larger / ours:.1f} times"
        )


def adjusted_fit() -> None:
    from statsmodels.api import OLS

    covariates = ["female", "race", "degree"]
    rows = respondents().dropna(subset=covariates)
    build = partial(table_of, covariates=covariates)
    table = build(rows)
    columns = apc.regressors(table).join(pd.get_dummies(rows[covariates], drop_first=True))
    design, outcome = columns.to_numpy(float), rows["strength"].to_numpy(float)
    ols = median_time(lambda: OLS(outcome, design).fit().bse, 11)
    gap = np.abs(OLS(outcome, design).fit().params[1:3] - apc.fit(table).theta["estimate"]).max()
    print(f"Table and fit with {', '.join(covariates)} held fixed, {len(rows):,} respondents")
    print(f"  statsmodels OLS, design given: {1000 * ols:.0f} ms; its theta differs by {gap:.0e}")
    against_statsmodels(build, rows, pd.concat([rows] * 10), ols, 11)


def single_years(errors: str) -> None:
    rng = np.random.default_rng(1)
    age, period, cohort = (rng.normal(size=size) for size in (100, 100, 199))
    truth = apc.known_effects(age, period, cohort, ages=(0, 99), periods=(1920, 2019), width=1)
    frame, slope = truth.table.to_frame(), truth.slopes["period"]

    def task() -> pd.DataFrame:
        fit = apc.fit(apc.LexisTable.from_rates(frame), errors=errors)
        return fit.effects(period=slope).to_frame()

    found, seconds = timed(task)
    error = (found["estimate"] - truth.to_frame()["estimate"]).abs().max()
    print(
        f"100 ages by 100 years, {errors} errors: {seconds:.2f} s, {peak_megabytes():.0f} MB peak, "
        f"largest error {error:.0e}"
    )


def smooth_fit() -> None:
    """In CPU time, since R is timed so too, in a process of its own."""
    file = apc.datasets.path("testis_cancer")
    rows = pd.read_csv(file).query("15 <= age <= 64")

    def task(errors: str) -> object:
        polynomial_cache.cache_clear()  # as for a table that has not been seen before
        table = apc.LexisTable.from_counts(rows, "age", "year", "cases", "person_years")
        return apc.fit(table, smooth=True, errors=errors).theta

    print(f"Smooth curves for testis cancer, {len(rows):,} cells, from data frame to theta")
    for errors in ERRORS:
        seconds = timeit.repeat(partial(task, errors), timer=time.process_time, number=1, repeat=21)
        print(f"  {errors} errors: {1000 * np.median(seconds):.0f} ms", flush=True)
    if shutil.which("Rscript"):
        subprocess.run(["Rscript", Path(__file__).with_suffix(".R"), file], check=True)
    else:
        print("  R is not on the path, so mgcv and Epi were not timed.")


def largest_table(seed: int = 1) -> apc.LexisTable:
    """Deaths at 110 ages in 270 years, the size of the longest national series."""
    rng = np.random.default_rng(1)
    truth = apc.known_effects(
        lambda age: 0.07 * age + 4 * np.exp(-age / 2),  # with the mortality of infants
        lambda year: -0.005 * year + rng.normal(0, 0.05, len(year)),  # and of bad years
        lambda born: 0.1 * np.sin(born / 12),
        intercept=-5,
        ages=(0, 109),
        periods=(1750, 2019),
        width=1,
    )
    return apc.simulate_counts(truth, 3e4, seed=seed)


def report_cost(name: str, task: Callable[[], object]) -> None:
    """A result is printed too, since some of its work waits until then."""
    seconds = timed(lambda: repr(task()), time.process_time)[1]
    print(f"{name}: {seconds:.1f} CPU s, {peak_megabytes():.0f} MB peak", flush=True)


def on_the_largest_table(method: str) -> None:
    tables = [largest_table(seed) for seed in range(2 if method == "compare" else 1)]
    report_cost(f"{method}, 110 ages by 270 years", partial(getattr(apc, method), *tables))


def yearly_interaction() -> None:
    rows = pd.read_csv(apc.datasets.path("testis_cancer")).query("15 <= age <= 64")
    table = apc.LexisTable.from_counts(rows, "age", "year", "cases", "person_years")
    report_cost(f"interaction, {len(table.cells):,} cells", partial(apc.interaction, table))


def many_categories() -> None:
    people = respondents().sample(1_000_000, replace=True, random_state=1)
    people["region"] = pd.Categorical(np.random.default_rng(1).integers(200, size=len(people)))
    report_cost(
        "A million respondents in 200 regions",
        lambda: apc.fit(table_of(people, covariates="region")),
    )


def book_tables() -> None:
    small = "breast_cancer", "prostate_cancer", "testis_cancer", "party_strength"
    for name in (*small, "liver_cancer", "danish_mortality"):
        table = getattr(apc.datasets, name)()
        times = (1000 * median_time(partial(apc.fit, table, errors=each)) for each in ERRORS)
        print("fit of {}: {:.1f} ms, or {:.1f} with classical errors".format(name, *times))


def large_smooth_fits(errors: str) -> None:
    people = respondents().sample(1_000_000, replace=True, random_state=1)
    tasks: dict[str, Callable[..., object]] = {
        "110 ages by 270 years": partial(apc.fit, largest_table()),
        "a million respondents": lambda **options: apc.fit(table_of(people, width=None), **options),
    }
    for name, task in tasks.items():
        seconds = timed(partial(task, smooth=True, errors=errors), time.process_time)[1]
        print(f"Smooth curves for {name}, {errors} errors: {seconds:.2f} CPU s")


def projection() -> None:
    table = apc.datasets.liver_cancer(ages=(30, 80))
    past, cells = table.select(periods=(table.periods[0], 1997)), table.to_frame()
    exposure = cells[["age", "period", "exposure"]]
    seconds = median_time(lambda: apc.forecast(past, 10, exposure=exposure).totals(), 5)
    print(f"Liver cancer in Osaka, from table to total cases ten years ahead: {seconds:.2f} s")


def century() -> apc.LexisTable:
    truth = apc.known_effects(
        lambda age: 0.06 * age,
        lambda year: -0.01 * year + 0.05 * np.sin(year / 5),
        lambda born: 0.1 * np.sin(born / 12),
        intercept=-6,
        ages=(0, 99),
        periods=(1950, 2019),
        width=1,
    )
    return apc.simulate_counts(truth, 1e5, seed=1)


def large_projection() -> None:
    table = century()
    seconds = timed(lambda: apc.forecast(table, 50).to_frame())[1]
    print(f"100 ages by 70 years, 50 years ahead: {seconds:.2f} s, {peak_megabytes():.0f} MB peak")


def plain_model(table: apc.LexisTable) -> Any:
    """The identified model as a reader would write it in PyMC, with the priors of `SHAPE`."""
    import pymc as pm

    design, cells = apc.design.linearised(table), table.cells
    curves = design.filter(like="^")
    low = np.array([int(name.split("^")[1]) <= 5 for name in curves])
    with pm.Model() as model:
        mean = pm.Normal("intercept", 0, 10)
        mean += design[["age", "cohort"]].to_numpy() @ pm.Normal("theta", 0, 0.2, shape=2)
        mean += curves.to_numpy()[:, low] @ pm.Normal("low", 0, 1, shape=int(low.sum()))
        mean += curves.to_numpy()[:, ~low] @ pm.Laplace("high", 0, 0.02, shape=int((~low).sum()))
        sigma = pm.Uniform("sigma", 0, 10)
        squares = cells.within.sum() + cells.weight @ (cells.response - mean) ** 2
        pm.Potential("rows", -cells.weight.sum() * pm.math.log(sigma) - squares / (2 * sigma**2))
    return model


def survey_model(route: str) -> None:
    """The same posterior of the GSS table, through the package or through PyMC and nutpie alone."""
    import nutpie

    table = table_of(respondents())
    shapes: dict[str, Any] = dict.fromkeys(("age", "period", "cohort"), apc.bayes.Shape(**SHAPE))
    compiled = cache(lambda: nutpie.compile_pymc_model(plain_model(table)))

    def least_ess(seed: int) -> float:
        """Of one fit. Either route's time includes the checks."""
        if route == "apc":
            post = apc.bayes.sample(table, **shapes, errors="classical", seed=seed, chains=CHAINS)
            return post.diagnostics["ess_bulk"].min()
        idata = nutpie.sample(compiled(), seed=seed, chains=CHAINS, progress_bar=False)
        return apc.bayes.diagnostics(idata)["ess_bulk"].min()

    first, *repeats = (timed(partial(least_ess, seed), time.process_time) for seed in [0, *SEEDS])
    print(f"The GSS table with classical errors, by {route}. Smallest bulk ESS per CPU second:")
    for what, (ess, seconds) in (("first fit", first), ("repeat", np.median(repeats, axis=0))):
        print(f"  {what}: {ess / seconds:,.0f} ({ess:,.0f} in {seconds:.2f} s)")


def slope_priors() -> None:
    post = apc.bayes.sample(table_of(respondents()), seed=1, chains=CHAINS)
    bounded, wide = stats.uniform(0.004, 0.006), stats.norm(0, 1)
    for priors in ({"age": bounded}, {"age": bounded, "period": wide, "cohort": wide}):
        change = median_time(partial(post.with_slope_priors, **priors, seed=1))
        print(f"Changing the priors on {len(priors)} of the slopes: {1000 * change:.1f} ms")


def random_walk(errors: str, state: str) -> None:
    table = apc.datasets.testis_cancer()
    rw2, importing = timed(lambda: apc.bayes.rw2, time.process_time)
    from arviz_stats.base import array_stats

    def fit(seed: int) -> tuple[float, float, int]:
        post, seconds = timed(lambda: rw2(table, errors=errors, seed=seed), time.process_time)
        shape = post.idata.posterior["theta1"].shape
        ess = array_stats.ess(np.exp(post.fitted_draws.to_numpy().T).reshape(-1, *shape)).min()
        return ess, seconds, int(post.idata.sample_stats["diverging"].sum())

    print(
        f"RW2 on the testis table, {errors} errors, {state} cache; importing apc.bayes and PyMC "
        f"takes {importing:.2f} s. Smallest bulk ESS of the fitted rates per CPU second:"
    )
    runs: dict[str, Any] = {"first fit in the process, with compiling": fit(1)}
    runs["repeat"] = np.median([fit(seed) for seed in SEEDS], axis=0)
    for what, (ess, seconds, divergences) in runs.items():
        print(
            f"  {what}: {ess / seconds:,.0f} in {seconds:.2f} s, {divergences:.0f} diverged; "
            f"{ess / seconds / BAMP:.2f} times the recorded speed of bamp"
        )


def empty_cache() -> None:
    with tempfile.TemporaryDirectory() as folder:
        os.environ["PYTENSOR_FLAGS"] = f"base_compiledir={folder}"  # read when it is first imported
        random_walk("robust", "empty")


def new_shapes() -> None:
    """Each table's first fit against its second, once the process has fitted another."""
    testis = apc.datasets.testis_cancer()
    apc.bayes.rw2(testis, seed=1)
    times = []
    for last in testis.periods[-4:-1]:
        task = partial(apc.bayes.rw2, testis.select(periods=(testis.periods[0], last)), seed=1)
        times.append([timed(task, time.process_time)[1] for _ in range(2)])
    new, repeat = np.median(times, axis=0)
    print(f"RW2 on a new shape of table: {new:.2f} CPU s, {new / repeat:.2f} times a repeat fit")


def large_walk() -> None:
    seconds = timed(lambda: apc.bayes.rw2(century(), seed=1), time.process_time)[1]
    print(f"RW2 on 100 ages by 70 years: {seconds:.0f} CPU s, {peak_megabytes():.0f} MB peak")


SECTIONS: dict[str, list[Callable[[], None]]] = {
    "fits": [
        classical_fit,
        adjusted_fit,
        *(partial(single_years, errors) for errors in ERRORS),
        book_tables,
        *(partial(on_the_largest_table, x) for x in ("fit", "hierarchical", "nakamura", "compare")),
        yearly_interaction,
        many_categories,
    ],
    "smooth": [smooth_fit, *(partial(large_smooth_fits, errors) for errors in ERRORS)],
    "projections": [projection, large_projection],
    "walks": [
        new_shapes,  # first, so that it leaves the cache warm
        *(partial(random_walk, errors, "warm") for errors in ERRORS),
        empty_cache,
    ],
    "survey": [*(partial(survey_model, route) for route in ("apc", "plain PyMC")), slope_priors],
    "large-walk": [large_walk],
}

if __name__ == "__main__":
    os.environ["APC_QUIET"] = "1"
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=SECTIONS, help="run one section, and not all")
    only = parser.parse_args().only
    for section in [only] if only else SECTIONS:
        # A process for each, so that none inherits another's memory or compiled models.
        for benchmark in SECTIONS[section]:
            with ProcessPoolExecutor(1, get_context("spawn")) as process:
                process.submit(benchmark).result()
