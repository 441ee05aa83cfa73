"""Running the sampler, and refusing what did not converge."""

import os
from collections.abc import Callable
from concurrent.futures import Future, wait
from dataclasses import dataclass
from threading import Lock, Thread
from typing import Any

import numpy as np
import nutpie
import pandas as pd
import pymc as pm
import xarray as xr
from nutpie.compiled_pyfunc import from_pyfunc

from apc.bayes.compiled import Compiled, Reusable
from apc.bayes.convergence import diagnostics, faults_of
from apc.bayes.pilot import LogDensity, best_approximation
from apc.errors import ConvergenceError
from apc.threads import one_thread

# Each chain's draws, its tuning steps, and the share of proposals that it is tuned to accept. A
# higher share means shorter steps, which are slower but diverge less.
_ATTEMPTS = [(1000, 200, 0.8), (2000, 500, 0.975), (5000, 1000, 0.997)]
# These only restate `age_polynomial`, `age_scale` and their fellows, which are checked instead.
RESTATED = ("low_terms", "high_terms", "waves", "scale_powers")

_COMPILED: dict[Any, Compiled] = {}  # by `Reusable.form`
_IN_USE = Lock()  # a compiled model holds the data of one fit at a time

type Checked = tuple[xr.DataTree, pd.DataFrame]  # draws, and their diagnostics


@dataclass(frozen=True)
class Settings:
    """How to sample. Unless `draws` or `tune` is given, a failed run is repeated with more care."""

    chains: int = 4
    draws: int | None = None
    tune: int | None = None
    quiet: bool | None = None

    def __post_init__(self) -> None:
        if self.chains < 2:
            raise ValueError("At least two chains are needed to check convergence.")
        if self.draws is not None and self.draws < 4:
            raise ValueError(f"{self.draws} draws are too few to check convergence.")

    @property
    def talks(self) -> bool:
        return not (os.environ.get("APC_QUIET") if self.quiet is None else self.quiet)

    @property
    def attempts(self) -> list[tuple[int, int, float]]:
        if self.draws is None and self.tune is None:
            return _ATTEMPTS
        return [(self.draws or 1000, self.tune or 1000, 0.9)]  # with some care, as it is the last


def run(
    model: pm.Model,
    *,
    seed: int | None = None,
    chains: int = 4,
    draws: int | None = None,
    tune: int | None = None,
    quiet: bool | None = None,
) -> xr.DataTree:
    """Sample any PyMC model with nutpie, under the same checks as `apc.bayes.sample`.

    Returns
    -------
    xarray.DataTree
        The draws, as ``pm.sample`` gives them.

    Raises
    ------
    ConvergenceError
        If any R-hat is above 1.01, any effective sample size below 400, or any draw divergent.

    Examples
    --------
    >>> import pymc as pm
    >>> with pm.Model() as model:
    ...     _ = pm.Normal("x", 3, 1)
    >>> round(float(apc.bayes.run(model, seed=1).posterior["x"].mean()))
    3
    """
    settings = Settings(chains, draws, tune, quiet)
    compiled = _compile(lambda: nutpie.compile_pymc_model(model), settings)

    def attempt(tune: int, **options: Any) -> xr.DataTree:
        return _nuts(compiled, tune=2 * tune, **options)  # with no pilot, there is more to learn

    return _until_converged(attempt, settings, seed)[0]


@one_thread()  # also, rounding depends on the threads, and would change a seed's draws
def draw(model: pm.Model, settings: Settings, seed: int | None) -> Checked:
    """Draws of a model's variables x, which have passed the convergence checks.

    1. Compile the log posterior and its gradient, unless a model of this form has been compiled.
    2. Find coordinates z, with x = centre + root @ z, in which it is nearly standard normal.
    3. Let nutpie draw z with the No-U-Turn sampler, and turn each z back into the variables.
    """
    form = model.form if isinstance(model, Reusable) else None
    compiled = _COMPILED.get(form) or _compile(lambda: Compiled(model), settings)
    if form:
        _COMPILED[form] = compiled
    with _IN_USE:
        starts = compiled.load(model)
        n = len(starts[0])
        log_density_of_x = compiled.log_density(centre=np.zeros(n), root=np.eye(n))
        centre, root = best_approximation(log_density_of_x, starts)
        target = _for_nutpie(compiled.log_density(centre, root), n)

        def attempt(**options: Any) -> xr.DataTree:
            # The chains call Python, so on more cores they would only wait for each other.
            idata = _nuts(target, cores=1, **options)
            x = centre + idata["posterior"]["z"].to_numpy() @ root.T
            idata["posterior"] = compiled.variables_at(x, model)
            return idata

        return _until_converged(attempt, settings, seed)


def _for_nutpie(log_density: LogDensity, n: int) -> Any:
    """A density of n numbers z as a model for nutpie, whose chains start near zero and record z."""
    return from_pyfunc(
        n,
        make_logp_fn=lambda: log_density,
        make_expand_fn=lambda *seeds: lambda z: {"z": z},
        expanded_dtypes=[np.dtype(float)],
        expanded_shapes=[(n,)],
        expanded_names=["z"],
        make_initial_point_fn=lambda seed: np.random.default_rng(seed).uniform(-1, 1, n),
    )


def _compile[T](task: Callable[[], T], settings: Settings) -> T:
    """Run a compiler in a thread, because it can hold up Ctrl-C, or swallow it."""
    if settings.talks:
        print("Compiling the PyMC model. This takes some seconds.", flush=True)
    result: Future[T] = Future()

    def work() -> None:
        try:
            result.set_result(task())
        except BaseException as error:
            result.set_exception(error)

    Thread(target=work, daemon=True).start()
    while not result.done():
        wait([result], timeout=0.1)  # Windows cannot interrupt an endless wait
    return result.result()


def _nuts(target: Any, **options: Any) -> xr.DataTree:
    """One run of nutpie. A blocking call would take Ctrl-C as a request for the draws so far."""
    sampler = nutpie.sample(target, save_warmup=False, blocking=False, **options)
    try:
        return sampler.wait()
    except KeyboardInterrupt:
        sampler.cancel()
        raise


def _until_converged(
    attempt: Callable[..., xr.DataTree], settings: Settings, seed: int | None
) -> Checked:
    """Sample for longer and with more care each time, until the draws pass the checks."""
    rng = np.random.default_rng(seed)
    for draws, tune, acceptance in settings.attempts:
        idata = attempt(
            draws=draws,
            tune=tune,
            chains=settings.chains,
            seed=int(rng.integers(2**62)),
            target_accept=acceptance,
            progress_bar=settings.talks,
        )
        found = diagnostics(idata, RESTATED)
        if not (faults := faults_of(idata, found)):
            return idata, found
    raise ConvergenceError(
        f"The sampler did not converge in {settings.chains} chains of {draws:,} draws: "
        f"{'; '.join(faults)}. Try more draws and tuning, or priors that agree better with the "
        "data. The draws are in this error's .idata.",
        idata,
    )
