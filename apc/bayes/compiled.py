"""A PyMC model's log density and gradient, compiled once for all models of its form.

`nutpie.compile_pymc_model` would take some seconds for every table. Here PyTensor derives and
compiles the same two things with the data left open, so a further table costs no compiling.
"""

import warnings
from functools import partial
from typing import Any

import numpy as np
import pymc as pm
import pytensor
import pytensor.tensor as pt
import xarray as xr
from pymc.initial_point import make_initial_point_fn
from pytensor.graph import Constant, graph_replace, rewrite_graph, vectorize_graph
from pytensor.graph.traversal import truncated_graph_inputs

from apc.bayes.pilot import LogDensity

UNCOMPILED = pytensor.compile.mode.Mode("py", "None")  # for what runs only once a fit


class Reusable(pm.Model):
    """A model whose numbers are all ``pm.Data``, so that it is compiled once for all tables."""

    @property
    def form(self) -> tuple[tuple[str, str], ...]:
        """Its variables' names and distributions, which tell the package's models apart."""
        kinds = {rv.name: type(rv.owner.op).__name__ for rv in self.basic_RVs}
        return tuple((name, kinds.get(name, "")) for name in self.named_vars)


def data(name: str, value: Any) -> Any:
    """Numbers for the open model: ``pm.Data`` if it is `Reusable`, and otherwise a constant."""
    value, is_reusable = np.asarray(value), isinstance(pm.modelcontext(None), Reusable)
    return pm.Data(name, value) if is_reusable else pt.constant(value)


class Compiled:
    """A model's log posterior and its gradient, as a fast function of the sampler's position z.

    The vector x holds all the model's free variables end to end, each on PyMC's unbounded scale
    (log σ for σ, say). The sampler moves z, and x = centre + root @ z: see `pilot`.
    """

    def __init__(self, model: pm.Model) -> None:
        self.model = model
        # A variable starts at the centre of its prior, unless the model's data list starts for it.
        self.turn = pytensor.shared(0)
        listed = {rv: model.named_vars.get(f"{rv.name}_starts") for rv in model.free_RVs}
        self.starts = {rv: rows for rv, rows in listed.items() if rows is not None}
        overrides = {rv: rows[self.turn % rows.shape[0]] for rv, rows in self.starts.items()}
        self.initial_point = make_initial_point_fn(model=model, overrides=overrides)

        z, centre, root = pt.vector("z"), pt.vector("centre"), pt.matrix("root")
        x = centre + root @ z
        parts = self._parts_of(x)
        self._compile(graph_replace(model.logp(), parts), z, centre, root)

        # A second function gives every named variable, from all the draws of x at once.
        self.variables, draws = [*model.free_RVs, *model.deterministics], pt.tensor3("draws")
        at_x: Any = rewrite_graph(graph_replace(model.replace_rvs_by_values(self.variables), parts))
        self.at_draws = pytensor.function([draws], vectorize_graph(at_x, {x: draws}), UNCOMPILED)

        start, *_ = self.load(model)
        self.log_density(start, np.eye(len(start)))(0 * start)  # Numba compiles at the first call

    def _parts_of(self, x: Any) -> dict[Any, Any]:
        """Each variable's part of x: the single numbers come first, and then each array."""
        self.numbers = [value for value in self.model.value_vars if value.ndim == 0]
        self.arrays = [value for value in self.model.value_vars if value.ndim > 0]
        self.edges = pytensor.shared(np.zeros(1 + len(self.arrays), int))  # of the arrays, in x
        parts = {value: x[i] for i, value in enumerate(self.numbers)}
        for i, value in enumerate(self.arrays):
            part = x[self.edges[i] : self.edges[i + 1]]
            if value.ndim > 1:  # only an extension has these, so their shapes cannot change
                part = part.reshape(self.initial_point(0)[value.name].shape)
            parts[value] = value.type.filter_variable(part)
        return parts

    def _compile(self, logp: Any, z: Any, centre: Any, root: Any) -> None:
        """Split logp into `fixed`, which is run once a fit, and `function`, run at every step."""
        # PyMC's checks make a parameter out of range impossible. Our own models need none.
        checks = "local_check_parameter_to_ninf_switch"
        if isinstance(self.model, Reusable):
            checks = "local_remove_check_parameter"
        logp = rewrite_graph(logp, include=["canonicalize", "stabilize", checks])

        # Whatever does not depend on z, such as the log of a count, becomes an argument.
        fixed = truncated_graph_inputs([logp], [z, centre, root])
        fixed = [v for v in fixed if v not in (z, centre, root) and not isinstance(v, Constant)]
        self.fixed = pytensor.function([], [_plain(v) for v in fixed], mode=UNCOMPILED)
        arguments = {v: _plain(v).type() for v in fixed}
        replacements = {
            v: pt.as_tensor(argument) if isinstance(v, pt.TensorVariable) else argument
            for v, argument in arguments.items()
        }
        logp = graph_replace(logp, replacements)
        inputs = [centre, root, *arguments.values(), z]
        outputs: Any = [_plain(logp), pytensor.grad(logp, z)]
        with warnings.catch_warnings():
            # With no C++ compiler, PyTensor reports a speed-up that it skipped. Nothing is wrong.
            warnings.filterwarnings("ignore", "Loop fusion failed")
            self.function = pytensor.function(inputs, outputs, "NUMBA")

    def load(self, model: pm.Model) -> list[np.ndarray]:
        """Take the data of a model of the same form. Returns one or more x to start from."""
        for each in model.data_vars:
            self.model[each.name].set_value(each.get_value())
        turns = max((len(rows.get_value()) for rows in self.starts.values()), default=1)
        return [self._start(turn) for turn in range(turns)]

    def _start(self, turn: int) -> np.ndarray:
        self.turn.set_value(turn)
        start = self.initial_point(0)
        parts = [[start[value.name] for value in self.numbers]]
        parts += [start[value.name].ravel() for value in self.arrays]
        self.edges.set_value(np.cumsum([len(part) for part in parts]))
        return np.concatenate(parts)

    def log_density(self, centre: np.ndarray, root: np.ndarray) -> LogDensity:
        """The function from z to the log posterior and its gradient, in these coordinates."""
        # Numba would compile afresh for an array in any other order.
        fixed = [each.copy(order="C") for each in (centre, root, *self.fixed())]
        # The sampler calls Numba's function directly, to spare every step a detour through Python.
        return partial(self.function.vm.jit_fn, *fixed)

    def variables_at(self, x: np.ndarray, model: pm.Model) -> xr.Dataset:
        """The model's variables, from an array of x by chain and draw."""
        found = {}
        for variable, draws in zip(self.variables, self.at_draws(x), strict=True):
            name = variable.name
            unnamed = [f"{name}_dim_{axis}" for axis in range(variable.ndim)]
            found[name] = ("chain", "draw", *model.named_vars_to_dims.get(name, unnamed)), draws
        coords: dict[str, Any] = {"chain": range(x.shape[0]), "draw": range(x.shape[1])}
        coords |= {dim: list(labels) for dim, labels in model.coords.items() if labels is not None}
        return xr.Dataset(found, coords)


def _plain(v: Any) -> Any:
    """An array of no dimensions as a plain number, which Numba takes and returns much faster."""
    return pt.scalar_from_tensor(v) if isinstance(v, pt.TensorVariable) and v.ndim == 0 else v
