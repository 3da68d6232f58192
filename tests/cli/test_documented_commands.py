"""The README and the docs are held to the program."""

import re
import shlex
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from command_line import call, document
from procinv.core.point_in_time import log_as_of
from procinv.runs import training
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
    monkeypatch.delenv("COLUMNS", raising=False)  # xdist's workers have it, and lines would wrap
    monkeypatch.chdir(tmp_path)


def write_stand_ins():
    """Small simulated logs, under the names and in the year of the real ones."""
    log = simulate_purchasing(cases=120)
    log = replace(log, times=log.times - np.timedelta64(6 * 365, "D"))
    write_xes(log_as_of(log, np.datetime64("2018-09-01")), "log.xes")
    write_xes(log_as_of(log, np.datetime64("2018-09-08")), "next-week.xes")
    write_xes(log, "prepaid.xes.gz")
    write_xes(replace(log, times=log.times - np.timedelta64(3 * 365, "D")), "sepsis.xes.gz")


def lines_not_printed(path):
    """Runs a page's commands, and returns what it shows below them that they do not print."""
    printed = " ".join(word for words in commands_in(path) for word in call(*words).stdout.split())
    blocks = code_blocks((ROOT / path).read_text(encoding="utf-8"), "console")
    lines = [line for block in blocks if block[0] == "$" for line in block.splitlines()]
    return [line for line in lines if line[:1] != "$" and " ".join(line.split()) not in printed]


@pytest.mark.parametrize(
    ("path", "written"),
    [
        ("README.md", "procinv-out/runs/easp-prefix7/report.html"),
        ("docs/guides/first-analysis.md", "procinv-out/brief.html"),
        ("docs/guides/trust.md", "sepsis.html"),
        ("docs/guides/paper.md", "procinv-out/compare/comparison.png"),
    ],
)
def test_the_commands_of_a_page_work(path, written):
    write_stand_ins()
    for words in commands_in(path):
        if words[0] == "compare":
            words += ["--workers", "1", "--set", "rounds=3"]
        if words[0] not in ("demo", "reproduce"):  # they have slower tests of their own
            call(*words)
    assert Path(written).stat().st_size


@pytest.mark.real_data
def test_the_guide_to_trust_shows_what_it_prints(real_data):
    shutil.copy(real_data / "logs/sepsis.xes.gz", ".")
    assert lines_not_printed("docs/guides/trust.md") == []


def test_the_guide_to_python_shows_what_it_prints(capsys):
    page = (ROOT / "docs/guides/python.md").read_text(encoding="utf-8")
    exec("\n".join(code_blocks(page, "python")), {})
    assert capsys.readouterr().out == "".join(code_blocks(page, "text"))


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


def incidents():
    """A made-up desk, with the headings and spellings of the UCI incident log."""
    random, rows = np.random.default_rng(0), []
    for number, start in enumerate(pd.date_range("2016-03-21 09:00", "2016-05-16", freq="7h")):
        days = np.cumsum([0, random.exponential(0.5), random.exponential(4), 5])
        priority = "3 - Moderate" if number % 4 else "1 - Critical"
        for state, day in zip(["New", "Active", "Resolved", "Closed"], days, strict=True):
            time, met = (start + pd.Timedelta(days=day)).round("min"), state != "Closed" or day < 9
            rows.append((f"INC{number:07}", state, met, time, priority, f"Group {number % 3}"))
    headings = "number incident_state made_sla sys_updated_at priority assignment_group"
    return pd.DataFrame(rows, columns=headings.split())


def test_the_commands_of_a_service_desks_week_work():
    rows = incidents()
    for name, until in (("incident_event_log.csv", "2017-01-01"), ("export.csv", "2016-05-16")):
        exported = rows[rows.sys_updated_at <= until]
        exported.to_csv(name, index=False, date_format="%d/%m/%Y %H:%M")
    commands = commands_in("docs/guides/service-desk.md")
    _, worklist, backlog, _, by_cron = (document(*words) for words in commands)

    times = rows.pivot(index="number", columns="incident_state", values="sys_updated_at")
    running = times[(times.New <= "2016-05-02") & (times.Resolved > "2016-05-02")]
    assert {case["case"] for case in worklist["cases"]} == set(running.index)
    assert {case["deadline"] for case in worklist["cases"]} == {"priority=1*:4h", "3d"}
    first_week, _ = by_cron["track_record"]
    assert backlog["open"] == first_week["open"] == len(running)
    assert first_week["done"] == (running.Resolved <= "2016-05-09").sum()
    assert "Group 1" in Path("brief.html").read_text(encoding="utf-8")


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
    assert lines_not_printed("docs/guides/explore.md") == []
