"""The docstrings' examples run, and the API reference is what the docstrings say."""

import doctest
import re
from dataclasses import replace
from importlib import import_module
from pathlib import Path

import pytest

import make_api
import make_flags
from procinv.runs import training

ROOT = Path(__file__).parents[2]
WITH_EXAMPLES = sorted(
    ".".join(file.relative_to(package.parent).with_suffix("").parts).removesuffix(".__init__")
    for package in (ROOT / "procinv", ROOT / "cli/procinv_cli", ROOT / "datasets/procinv_datasets")
    for file in package.rglob("*.py")
    if ">>> " in file.read_text(encoding="utf-8")
)
PUBLIC = make_api.public_objects()


@pytest.mark.parametrize("module", WITH_EXAMPLES)
def test_the_examples_run(module, tmp_path, monkeypatch):
    """In an empty folder, with training cut short."""
    train_run = training.train_run

    def brief(prepared, options, *arguments, **keywords):
        options = replace(options, settings=options.settings | {"steps": 20})
        return train_run(prepared, options, *arguments, **keywords)

    monkeypatch.setattr(training, "train_run", brief)
    monkeypatch.delenv("PROCINV_DIR", raising=False)
    monkeypatch.chdir(tmp_path)
    flags = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE
    result = doctest.testmod(import_module(module), optionflags=flags, verbose=False)
    assert result.attempted
    assert not result.failed


@pytest.mark.parametrize("name", PUBLIC)
def test_a_public_name_has_its_parameters_and_an_example(name):
    item = PUBLIC[name]
    owner = make_api.sections(PUBLIC[name.partition(".")[0]])
    described = make_api.sections(item)
    headings = re.findall(r"^\S[^:\n]*", described.get("Parameters", ""), re.MULTILINE)
    named = set(re.findall(r"\w+", " ".join(headings)))
    assert {it.name for it in make_api.parameters(item)} - named == set()
    assert ">>> " in described.get("Examples", "") + owner.get("Examples", "")


@pytest.mark.parametrize("maker", [make_api, make_flags], ids=["api", "flags"])
def test_a_generated_page_is_current(maker):
    stored = maker.PAGE.read_text(encoding="utf-8")
    assert stored == maker.page(), f"Run: python docs/{maker.__name__}.py"
