"""The package's own rules."""

import ast
import re
import subprocess
import sys
import tomllib
from importlib import import_module
from importlib.metadata import packages_distributions
from pathlib import Path

import pytest

import apc

PACKAGE = Path(apc.__file__).parent


def test_the_helpers_names_load_none_of_the_slow_libraries():
    slow = {"numba", "pymc", "matplotlib.pyplot", "scipy.optimize", "scipy.stats"}
    names = [
        x
        for x in apc.__all__
        if not getattr(getattr(apc, x), "__module__", "").startswith("apc.applied")
    ]
    names.remove("priors")  # which are scipy.stats' distributions
    code = f"import sys; from apc import {', '.join(names)}; print({slow} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


def test_the_helper_runs_without_the_applied_tools():
    code = """
import sys, apc
table = apc.datasets.breast_cancer()
apc.plot.effects(apc.intrinsic(table), apc.lasso_pca(table))
apc.bounds(table, apc.slope_range("period", -0.01, 0)).plot()
print("apc.applied" in sys.modules, apc.net_drift.__module__ in sys.modules)
"""
    assert subprocess.check_output([sys.executable, "-c", code], text=True).split() == [
        "False",
        "True",
    ]


@pytest.mark.parametrize("module", ["apc", "apc.plot"])
def test_completion_and_type_checkers_see_the_names_that_load_on_first_use(module):
    module = import_module(module)
    names = {*module.__all__, *(["bayes", "plot"] if module is apc else [])}
    assert names <= set(dir(module))
    stub = ast.parse(Path(module.__file__).with_suffix(".pyi").read_text("utf-8"))
    # Only a name that is imported "as" itself is public to a type checker.
    assert names == {name.asname for line in stub.body for name in line.names}


def test_any_name_can_be_the_first_that_is_used():
    """A cycle of imports can work from one end and fail from the other."""
    code = """
import sys, apc
for name in {getattr(getattr(apc, x), "__module__", x): x for x in apc.__all__}.values():
    for module in [each for each in sys.modules if each.partition(".")[0] == "apc"]:
        del sys.modules[module]
    getattr(__import__("apc"), name)
"""
    subprocess.run([sys.executable, "-c", code], check=True)


# Top to bottom. A module may import from its own place and from those below it.
ORDER = [
    *("applied", "teaching", "plot", "bayes", "priors", "assumptions", "design", "core"),
    *("datasets", "tables", "errors", "console", "threads"),
]


def imported(node, inside=""):
    """Each name from the package that is imported at any depth, with the function that does so."""
    for child in ast.iter_child_nodes(node):
        if isinstance(child, ast.ImportFrom):
            assert child.level == 0, "Imports are absolute."
            yield from ((f"{child.module}.{name.name}", inside) for name in child.names)
        elif isinstance(child, ast.Import):
            yield from ((name.name, inside) for name in child.names)
        else:
            yield from imported(child, child.name if isinstance(child, ast.FunctionDef) else inside)


# A result's method may load what it hands the result to, when it is called.
ON_CALL = {("plot", "apc.plot"), ("forecast", "apc.applied.forecasting.forecast.from_walks")}


def upward_imports(place, source):
    return [
        name
        for name, function in imported(ast.parse(source))
        if name.partition(".")[0] == "apc"
        and name.partition(".")[2].partition(".")[0] not in ORDER[ORDER.index(place) :]
        and (function, name) not in ON_CALL
    ]


def test_imports_run_down_the_folders():
    # These two hand on the names of the applied tools.
    fronts = {PACKAGE / "__init__.py", PACKAGE / "plot" / "applied.py"}
    for file in set(PACKAGE.rglob("*.py")) - fronts:
        place = file.relative_to(PACKAGE).parts[0].removesuffix(".py")
        assert upward_imports(place, file.read_text("utf-8")) == [], file


def test_the_check_sees_an_import_inside_a_function():
    assert upward_imports("core", "def f():\n from apc import bayes") == ["apc.bayes"]
    assert upward_imports("core", "def plot():\n from apc import plot") == []


@pytest.fixture(scope="module")
def providers():
    return packages_distributions()


@pytest.mark.parametrize("folder", ["apc", "book/_ext", "coursework", "scripts"])
def test_every_library_that_is_imported_is_declared(folder, providers):
    root = PACKAGE.parent
    settings = tomllib.loads((root / "pyproject.toml").read_text("utf-8"))
    groups = [settings["project"]["dependencies"]]
    groups += settings["dependency-groups"].values() if folder != "apc" else []
    declared = {re.match(r"[\w-]+", line)[0] for group in groups for line in group}
    modules = {
        name.partition(".")[0]
        for file in (root / folder).rglob("*.py")
        for name, _ in imported(ast.parse(file.read_text("utf-8")))
    }
    undeclared = {
        module
        for module in modules & providers.keys() - {"apc", "booktools", "coursework"}
        if not declared & {name.lower().replace("_", "-") for name in providers[module]}
    }
    assert undeclared == set()


def test_the_tests_mirror_the_folders():
    folders = {file.parent.name for file in PACKAGE.glob("*/__init__.py")}
    assert folders <= {folder.name for folder in Path(__file__).parent.iterdir()}


@pytest.mark.parametrize("module", ["apc", "apc.bayes", "apc.plot"])
def test_every_public_entry_point_has_an_example(module):
    module = import_module(module)
    entries = {name: getattr(module, name) for name in module.__all__}
    lacking = [
        name
        for name, entry in entries.items()
        if callable(entry) and not name.endswith("Error") and ">>>" not in (entry.__doc__ or "")
    ]
    assert lacking == []
