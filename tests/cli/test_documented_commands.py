"""The README and the docs are held to the program."""

import re
import shlex
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from command_line import call, document
from procinv.runs import training
from procinv_datasets.planting import plant
from procinv_datasets.simulator import simulate_purchasing
from procinv_datasets.xes import write_xes

ROOT = Path(__file__).parents[2]
REFERENCE = (ROOT / "docs/commands.md").read_text(encoding="utf-8")


def code_blocks(page, *languages):
    blocks = re.findall(r"^```(\w*)\n(.*?)^```", page, re.MULTILINE | re.DOTALL)
    return [code for language, code in blocks if language in languages]


def commands_in(path):
    shell = "\n".join(
        code_blocks((ROOT / path).read_text(encoding="utf-8"), "console", "sh", "bash", "")
    )
    lines = re.findall(
        r"(?:^(?:\$ )?|&& )(?:\S*/)?procinv ([^&|\n]+)", shell.replace("\\\n", ""), re.MULTILINE
    )
    commands = [shlex.split(line, comments=True) for line in lines]
    return [words for words in commands if words[:2] != ["datasets", "fetch"]]  # it needs a network


@pytest.fixture(autouse=True)
def brief_training_in_an_empty_folder(tmp_path, monkeypatch):
    train_run = training.train_run

    def brief(prepared, options, **more):
        return train_run(prepared, replace(options, settings={"steps": 20}), **more)

    monkeypatch.setattr(training, "train_run", brief)
    monkeypatch.delenv("PROCINV_DIR", raising=False)
    monkeypatch.chdir(tmp_path)


def write_stand_in(path):
    """A simulated log with the one attribute of Sepsis that the walk-through names."""
    write_xes(plant(simulate_purchasing(cases=120), "Diagnose", behaviour="steady"), path)


def test_the_commands_of_the_readme_work():
    write_stand_in("log.xes")
    commands = commands_in("README.md")
    assert {"demo", "prepare", "train", "report"} <= {words[0] for words in commands}
    for words in commands:
        call(*words)


def test_the_commands_of_the_walk_through_work():
    write_stand_in("sepsis.xes.gz")
    for words in commands_in("docs/walkthrough.md"):
        call(*words)
    assert "which attributes" in Path("sepsis.html").read_text(encoding="utf-8")


@pytest.mark.real_data
def test_the_walk_through_tells_the_story_of_sepsis(real_data):
    shutil.copy(real_data / "logs/sepsis.xes.gz", ".")
    shown = "".join(call(*words).stdout for words in commands_in("docs/walkthrough.md"))
    assert "1,050 cases, 15,214 events, 16 activities" in shown
    assert "reads it only from 'Admission NC' on" in shown
    assert document("audit")["spurious"] == []
    assert document("audit", "--dir", "planted")["spurious"] == ["triage_flag"]


def test_the_python_example_works(capsys):
    write_stand_in("log.xes")
    (example,) = code_blocks(REFERENCE, "python")
    exec(example, {})
    assert "prediction" in capsys.readouterr().out


def test_demo_finds_what_was_planted_and_the_reference_names_its_keys():
    found = document("demo")
    verdicts = {row["name"]: row["verdict"] for row in found["attributes"]}
    right = {"causal": "stable", "noise": "uninformative"}
    assert verdicts == {name: right.get(kind, kind) for name, kind in found["planted"].items()}
    pages = ("report", "page", "explore_page", "changes_page", "worklist_page")
    shown = {key: Path(found[key]).read_text(encoding="utf-8") for key in pages}
    assert "category = services" in shown["page"]
    assert "Key in invoice" in shown["changes_page"]
    row = found["attributes"][0]
    parts = [found, found["answer"], found["evaluation"], found["data"], row, row["evidence"]]
    assert {key for part in parts for key in part} <= set(re.findall(r"`(\w+)`", REFERENCE))


def test_the_commands_that_need_no_workspace_work():
    log = simulate_purchasing(cases=120)
    for name in ("prepaid.xes.gz", "requests.xes.gz"):
        write_xes(replace(log, times=log.times - np.timedelta64(6 * 365, "D")), name)
    for words in commands_in("docs/guides/explore.md") + commands_in("docs/changes.md"):
        call(*words)
        assert "<svg" in Path(words[-1]).read_text(encoding="utf-8")


@pytest.mark.real_data
def test_the_guide_to_explore_shows_what_it_prints(real_data):
    shutil.copy(real_data / "logs/bpic2020_prepaid.xes.gz", "prepaid.xes.gz")
    (words,) = commands_in("docs/guides/explore.md")
    (shown,) = code_blocks((ROOT / "docs/guides/explore.md").read_text(encoding="utf-8"), "console")
    printed = " ".join(call(*words).stdout.split())
    assert [line for line in shown.splitlines()[1:] if " ".join(line.split()) not in printed] == []
