"""Smoke tests in the other hosts: a slider cuts the tree, and Python answers."""

from importlib.util import find_spec

import pytest

import samples
import treeviz as tv
from explorer_page import ExplorerPage
from notebook_hosts import KERNEL_IS_IDLE, serve, serve_jupyter, write_notebook

pytestmark = [pytest.mark.browser, pytest.mark.hosts]

DATA = [1, 2, 3, 4], list("abcd")
CELL = f"import treeviz as tv\ntv.explore(tv.grow(*{DATA}))"
MARIMO_APP = f"""import marimo
app = marimo.App()

@app.cell
def _():
    import treeviz as tv
    tv.explore(tv.grow(*{DATA}))
    return
"""


def need(package):
    if not find_spec(package):
        samples.lacking(f'{package} is not installed. It comes with pip install ".[hosts]".')


def visit(page, address, path):
    """Open a page that can reach its own server and nothing else."""
    page.route(lambda url: not url.startswith(address), lambda route: route.abort())
    page.goto(address + path, timeout=120_000)


def use(page):
    explorer = ExplorerPage(page)
    explorer.says("Best split of each feature")
    explorer.slide("max_leaf_nodes", 2)
    explorer.shows(tv.grow(*DATA).cut(max_leaf_nodes=2))
    explorer.turn_to("Row")
    explorer.enter("Row index", "0")
    explorer.says("Row 0 of the data: actually a")


def test_notebook_7(page, tmp_path):
    need("notebook")
    write_notebook(tmp_path / "trees.ipynb", CELL)
    with serve_jupyter(tmp_path, "notebook") as (address, token):
        visit(page, address, f"/notebooks/trees.ipynb?token={token}")
        page.wait_for_function(KERNEL_IS_IDLE, timeout=120_000)
        page.evaluate("void jupyterapp.commands.execute('notebook:run-all-cells')")
        use(page)


def test_voila(page, tmp_path):
    need("voila")
    write_notebook(tmp_path / "trees.ipynb", CELL)
    options = "--no-browser", "--Voila.ip=127.0.0.1", "--port={port}", "--token={token}"
    with serve(tmp_path, "voila", "trees.ipynb", *options) as (address, token):
        visit(page, address, f"/?token={token}")
        use(page)


def test_marimo(page, tmp_path):
    need("marimo")
    (tmp_path / "trees.py").write_text(MARIMO_APP)
    options = "--headless", "--host=127.0.0.1", "--port={port}", "--token-password={token}"
    with serve(tmp_path, "marimo", "run", "trees.py", *options) as (address, token):
        visit(page, address, f"/?access_token={token}")
        use(page)
