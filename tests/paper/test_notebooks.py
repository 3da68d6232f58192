import os
from pathlib import Path

import nbformat
import pytest
from jupyter_client.manager import AsyncKernelManager
from jupyter_core.utils import run_sync
from nbclient import NotebookClient

NOTEBOOKS = sorted((Path(__file__).parents[2] / "notebooks").glob("*.ipynb"))
AFRESH = """
%reset -f
%cd -q {folder}
from unittest import mock
from procinv_datasets import simulator
from procinv_datasets.paper import sources

mock.patch.stopall()
simulate = simulator.simulate_purchasing
mock.patch.object(simulator, "simulate_purchasing", lambda cases: simulate(300)).start()
mock.patch.object(sources, "_STAND_IN_CASES", 100).start()
"""
QUICKLY = """
WORKERS = 1
SETTINGS = {"steps": 2, "width": 4, "hidden": 4}
"""


@pytest.fixture(scope="module")
def kernel(tmp_path_factory):
    """One for all notebooks, since its imports take longer than most of them."""
    without_data = {"PROCINV_DATA": "", "PROCINV_CACHE": str(tmp_path_factory.mktemp("cache"))}
    manager = AsyncKernelManager()
    run_sync(manager.start_kernel)(env=os.environ | without_data)
    yield manager
    run_sync(manager.shutdown_kernel)(now=True)


@pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)
def test_a_notebook_runs_without_data(path, tmp_path, kernel):
    notebook = nbformat.read(path, as_version=4)
    (parameters,) = (
        cell for cell in notebook.cells if "parameters" in cell.metadata.get("tags", ())
    )
    parameters.source = AFRESH.format(folder=tmp_path) + parameters.source + QUICKLY
    client = NotebookClient(notebook, km=kernel, timeout=300)
    try:
        client.execute()
    finally:
        client.kc.stop_channels()
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", ())]
    assert any("text/html" in output.get("data", ()) for output in outputs)
    assert not [output.text for output in outputs if output.get("name") == "stderr"]
