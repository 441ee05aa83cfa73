"""Run pages, and keep each result until its code, the package or the data change."""

import hashlib
import os
import subprocess
import sysconfig
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from importlib import import_module
from importlib.metadata import distributions
from pathlib import Path
from tempfile import TemporaryDirectory

import nbformat
from nbclient import NotebookClient
from nbclient.exceptions import CellExecutionError
from nbformat import NotebookNode

from booktools import RECORD
from booktools.pages import BookError, Page, code_cells

# Pages run side by side, so each gets one thread for linear algebra.
ONE_THREAD = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
# Numba compiles the models. Told so, PyTensor does not warn that Windows has no C++ compiler.
NO_COMPILER = {"PYTENSOR_FLAGS": f"cxx=,{os.environ.get('PYTENSOR_FLAGS', '')}"}
WORKERS = min(os.cpu_count() or 1, 4)


def run(notebook: NotebookNode, name: str, *kernel_options: str, **environment: str) -> None:
    """Execute a notebook in place, in an empty folder."""
    options = ["--log-level=ERROR", "--HistoryManager.enabled=False", *kernel_options]
    client = NotebookClient(notebook, timeout=900, startup_timeout=300, extra_arguments=options)
    # On a new machine this lists the fonts. A kernel would say so on standard error, and fail.
    import_module("matplotlib.font_manager")
    # Windows may hold on to the folder of a kernel that has just ended.
    with TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        try:
            client.execute(cwd=folder, env=os.environ | ONE_THREAD | NO_COMPILER | environment)
        except CellExecutionError as error:
            raise BookError(f"{name} failed. {error}") from None


def jupyter_book(*arguments: str | Path) -> subprocess.CompletedProcess[str]:
    """Run this environment's jupyter-book command, and return what it printed."""
    program = Path(sysconfig.get_path("scripts")) / "jupyter-book"
    environment = os.environ | {"PYTHONIOENCODING": "utf-8"}
    return subprocess.run(
        [program, *arguments], capture_output=True, encoding="utf-8", env=environment
    )


def side_by_side[T](task: Callable[[T], object], items: Iterable[T]) -> None:
    """Do a task for every item, and report all that fail."""
    with ThreadPoolExecutor(WORKERS) as pool:
        futures = [pool.submit(task, item) for item in items]
    if errors := [str(future.exception()) for future in futures if future.exception()]:
        raise BookError("\n\n".join(errors))


def inputs_digest(root: Path) -> str:
    """Digest what a result depends on besides the page: package, data and libraries."""
    files = [path for folder in ("apc", "data") for path in sorted((root / folder).rglob("*"))]
    in_the_kernel = [Path(__file__).with_name(name) for name in ("__init__.py", "figures.py")]
    digest = hashlib.sha256(b"".join(path.read_bytes() for path in in_the_kernel))
    for path in files:
        if path.is_file() and "__pycache__" not in path.parts and path.suffix != ".md":
            digest.update(path.relative_to(root).as_posix().encode() + path.read_bytes())
    # Not all of sys.path, which some libraries add to when they are imported.
    installed = distributions(path=[sysconfig.get_path("purelib")])
    digest.update(repr(sorted((each.name, each.version) for each in installed)).encode())
    return digest.hexdigest()


def result_path(page: Page) -> Path:
    return page.root / "_build" / "executed" / f"{page.slug}.ipynb"


def result(page: Page) -> NotebookNode:
    """Return the page as it last ran."""
    return nbformat.v4.reads(result_path(page).read_text(encoding="utf-8"))


def is_current(page: Page, inputs: str | None) -> bool:
    """Say whether the kept result is of this code and, if they are given, these inputs."""
    if not result_path(page).exists():
        return False
    kept = result(page)
    before, now = ([cell.source for cell in code_cells(nb)] for nb in (kept, page.notebook()))
    return before == now and inputs in (None, kept.metadata.inputs)


def execute(page: Page, inputs: str) -> None:
    """Run a page and keep the result, with its recorded numbers moved to the metadata."""
    notebook = page.notebook()
    run(notebook, page.name, "--ext=booktools.figures", APC_QUIET="1")
    numbers = {}
    for cell in code_cells(notebook):
        for output in [output for output in cell.outputs if RECORD in output.get("data", {})]:
            cell.outputs.remove(output)
            record = output.data[RECORD]
            if (key := record.pop("key")) in numbers:
                raise BookError(f"{page.name} records {key!r} twice")
            numbers[key] = record
    notebook.metadata.update(inputs=inputs, numbers=numbers)
    target = result_path(page)
    target.parent.mkdir(parents=True, exist_ok=True)
    # Written aside first, since another process may be reading the old result.
    draft = target.with_suffix(f".{os.getpid()}")
    nbformat.write(notebook, draft)
    draft.replace(target)


def refresh(pages: list[Page], report: Callable[[str], object] = print) -> None:
    """Run every page whose result is out of date."""
    inputs = inputs_digest(pages[0].root)

    def announce_and_execute(page: Page) -> None:
        report(f"Executing {page.name}")
        execute(page, inputs)

    stale = [page for page in pages if page.has_code and not is_current(page, inputs)]
    # Pages that sample or come late are slow. Starting there keeps every worker busy to the end.
    stale.sort(key=lambda page: "pm.sample(" in page.text or "apc.bayes." in page.text)
    side_by_side(announce_and_execute, reversed(stale))
