"""Every command that a report or a warning suggests runs when pasted, and keeps other options."""

import ast
import html
import re
import shlex
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import procinv
from command_line import call, document
from made_up_runs import changed, costing, doubtful, finding, leak
from procinv.core.messages import MESSAGES
from procinv.core.verdicts import Audit
from procinv.core.wording import with_keywords
from procinv.reporting.report import build_report
from procinv.runs.options import options_like
from procinv.runs.record import Masks, RecentFit
from procinv.workspace.data import load_prepared
from small_logs import log_of

ODD = "it's $(odd); really"
NAMES = (ODD, "paid", "flag", "steady", "turned", "known", "late")
OPTIONS = {"prefix": 3, "seed": 2, "keep": ("known",), "settings": {"steps": 2, "width": 4}}


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    log = log_of(
        ["ACP", "AP"] * 20,
        starts=[24 * day for day in range(40)],
        case_values={
            name: [f"v{n % (at + 3)}" for n in range(40)] for at, name in enumerate(NAMES)
        },
    )
    workspace = tmp_path_factory.mktemp("my work")
    preparing = {"test_share": 0.3, "known_after": {"late": "P"}, "known_in_time": ["known"]}
    data = procinv.prepare(log, dir=workspace, **preparing)
    return procinv.train(data, method="erm", target=["next-time"], name="first run", **OPTIONS)


def report_with_every_fix(run, relies_on=(ODD, "paid")):
    """The run's own options, under findings that call for each kind of advice."""
    findings = (
        costing(ODD, "spurious", 0.1),
        leak("paid"),
        replace(doubtful("flag"), hindsight=replace(doubtful("flag").hindsight, steps=("C",))),
        finding("steady", "stable"),
        costing("turned", "spurious", 0.1),
    )
    findings = [replace(f, evidence=replace(f.evidence, held_out_gain=0.05)) for f in findings]
    since = str(run.record.data.first_time[:8] + "05")
    record = changed(
        run.record,
        audit=Audit("all", tuple(findings)),
        relies_on=relies_on,
        reliance={},
        masks=Masks(True, 0.0, {"steady": -9.0}),
        since_change=RecentFit(since, "A step ended.", 0.02),
    )
    return build_report(run.name, record, str(run.path.parents[1]))


KINDS_WITH_A_FIX = [kind for kind, text in MESSAGES.items() if text.endswith(":")]
AUDITED = {"method": "easp-audit", "refit": True, "learner": "blend"}
VOUCHED = {"known_in_time": ("known", "flag")}
ADVICE = {
    "still-reads": AUDITED,
    "suppressed-steady": AUDITED,
    "process-changed": {"since": "2024-01-05"},
    "would-have-helped": {"keep": ("known", "turned")},
    "then-train": {},
    "open-question": VOUCHED,
    "ask-about": VOUCHED,
    "ask-about-unread": VOUCHED,
    "if-known-in-time": {"known_in_time": ("known", "paid")},
    "if-filled-in": {"known_after": {"late": "P", "flag": "C"}},
}
"""By kind: the options that its command changes."""


def orders(count=60, **columns):
    """Three steps a case. Each of `columns` is a function of the case's number."""
    case, step = np.divmod(np.arange(3 * count), 3)
    hours = 6 * case + step * (1 + case % 5)
    times = pd.Timestamp("2024-01-13") + pd.to_timedelta(hours, "h")
    events = {"case": case, "activity": np.array(["Open", "Solve", "Close"])[step], "time": times}
    return pd.DataFrame(events | {name: list(map(of, case)) for name, of in columns.items()})


def closed_by_a_timer():
    events = orders()
    solved = events.time.shift() + pd.Timedelta(days=5)
    return events.assign(time=events.time.where(events.activity != "Close", solved))


def changes():
    """A change log, whose cases were created a day before their first change."""
    events = orders(created=lambda case: pd.Timestamp("2024-01-12") + pd.Timedelta(hours=6 * case))
    states = events.rename(columns={"activity": "new value"}).assign(field="status")
    teams = states.assign(field="team", **{"new value": "north"})[::3]
    return pd.concat([states, teams]).sort_values(["case", "time"])


def with_uneven_numbers():
    random = np.random.default_rng(0)
    numbers = random.choice(80, 1500, p=random.dirichlet(np.full(80, 0.6)))
    return orders(1500, a=numbers.__getitem__)


def with_two_activities():
    events = orders()
    return events.assign(task=events.activity.map({"Open": "a", "Solve": "b", "Close": "c"}))


CHANGE_LOG = ["--field", "field", "--value", "new value", "--activity", "status"]
EXPORTS = {
    "rival-column": (
        lambda: with_two_activities().set_axis(["case", "state", "time", "x"], axis=1),
        [],
    ),
    "unused-times": (lambda: orders().drop(columns="time").assign(x=45_000 + np.arange(180)), []),
    "dates-of-cases": (
        lambda: orders(end_date=lambda case: f"2024-03-{1 + case % 28:02}").drop(columns="time"),
        [],
    ),
    "out-of-order": (lambda: orders()[::-1], ["--keep-order"]),
    "codes": (with_uneven_numbers, []),
    "mixed-kinds": (lambda: orders(amount=lambda case: case if case % 5 else "unknown yet"), []),
    "decimal-mark": (lambda: orders(amount=lambda case: f"{1 + case % 7},{100 + case}"), []),
    "dotted-dates": (lambda: orders(due=lambda case: f"0{1 + case % 9}.0{1 + case % 7}.2024"), []),
    "ambiguous-dates": (
        lambda: orders(due=lambda case: f"0{1 + case % 9}/0{1 + case % 7}/2024"),
        [],
    ),
    "like-a-change-log": (lambda: changes().eval("activity = field"), []),
    "created-unused": (changes, CHANGE_LOG),
    "role-differs": (with_two_activities, []),
    "fixed-delay": (closed_by_a_timer, []),
    "likely-environment": (lambda: orders(department=lambda case: "ab"[case % 2]), []),
}
"""By kind: a made-up export that earns it, and the flags to read it with."""


@pytest.mark.parametrize("kind", KINDS_WITH_A_FIX)
def test_each_suggested_command_runs_and_keeps_the_other_options(kind, request, tmp_path):
    if kind in ADVICE:
        follow_advice(kind, request.getfixturevalue("trained"), tmp_path)
    else:
        follow_warning(kind, tmp_path)


def follow_advice(kind, trained, folder):
    report = report_with_every_fix(trained, (ODD, "paid", *["flag"] * (kind == "ask-about")))
    topics, advisor = report.table.topics(), report.advisor
    shown = [*advisor.steps(report.table), *(n for t in topics for n in advisor.overruling(t))]
    shown += [doubt for topic in topics for doubt in topic.lead.doubts]
    command = next(each.fix.shell() for each in shown if each.kind == kind)
    assert command in map(html.unescape, re.findall("<code>(.*?)</code>", report.to_html()))
    program, *words, where = shlex.split(command)
    assert (program, words[-1], where) == ("procinv", "--dir", str(trained.path.parents[1]))
    workspace = shutil.copytree(where, folder / "copy")
    call(*words, workspace, *["--no-report"] * (words[0] == "train"))
    if words[0] == "train":
        before, after = trained.record.options, procinv.load_run(dir=workspace).record.options
    else:
        before, after = trained.record.preparation, load_prepared(workspace).options
    assert {k: v for k, v in vars(after).items() if v != getattr(before, k)} == ADVICE[kind]


def follow_warning(kind, folder):
    def suggested(*words):
        found, ending = document(*words), MESSAGES[kind].rpartition("}")[2]
        texts = (
            text.partition(f"{ending} procinv ") for text in found["notes"] + found["warnings"]
        )
        return [shlex.split(command) for _, _, command in texts if command]

    (events, flags), log, workspace = EXPORTS[kind], folder / "my log.csv", folder / "my work"
    events().to_csv(log, index=False)
    if kind == "role-differs":
        call("prepare", log, "--activity", "task", "--dir", workspace)
    typed = ["prepare", log, *flags, "--test-share", "0.3", "--seed", "2", "--dir", workspace]
    if kind == "likely-environment":
        call(*typed)
        typed = ["audit", "--dir", workspace]
    command = suggested(*typed)[0]
    assert command not in suggested(*command)
    assert kind != "likely-environment" or not suggested(*typed)
    options = load_prepared(workspace).options
    assert (options.test_share, options.seed) == (0.3, 2)
    assert {*flags} - {"--keep-order"} <= {*command}


def test_a_text_that_a_fix_follows_ends_in_a_colon():
    """That is how the test above learns of a new kind."""
    files = Path(procinv.__file__).parent.rglob("*.py")
    texts = (text for text in map(Path.read_bytes, files) if b"notice(" in text)
    nodes = (node for text in texts for node in ast.walk(ast.parse(text)))
    calls = (n for n in nodes if isinstance(n, ast.Call) and getattr(n.func, "id", "") == "notice")
    fixed = {getattr(call.args[0], "value", None) for call in calls if call.args[1:]} - {None}
    assert set() < fixed <= {*KINDS_WITH_A_FIX}


def test_a_python_user_gets_a_call_that_runs(trained):
    report = report_with_every_fix(trained)
    (step,) = (step for step in report.answer.steps if step.kind == "would-have-helped")
    run = eval(step.python.replace("train(", "train(report=False, "))
    assert run.record.options == replace(trained.record.options, keep=("known", "turned"))
    assert html.escape(html.escape(step.python, quote=False))[:20] in report._repr_html_()


def test_like_carries_over_only_what_the_new_method_can_take(trained):
    chosen = replace(trained.record.options, learner="boosting", drop=("a", "b"))
    assert options_like(chosen, {"method": "easp-audit"}).learner == "boosting"
    assert options_like(chosen, {"method": "easp"}).learner is None
    assert options_like(chosen, {"keep": ["a"]}).drop == ("b",)
    easp = replace(trained.record.options, method="easp", settings={"trust_events": True})
    assert options_like(easp, {"method": "erm"}).settings == {}


def test_no_message_names_a_flag_to_a_python_user():
    texts = {
        kind: re.sub("`procinv .*?`", "", with_keywords(text)) for kind, text in MESSAGES.items()
    }
    assert [kind for kind, text in texts.items() if re.search(r"\s--\w", text)] == []


def test_a_reading_option_is_not_suggested_to_a_command_that_reads_no_file(tmp_path):
    EXPORTS["ambiguous-dates"][0]().to_csv(tmp_path / "log.csv", index=False)
    call("prepare", tmp_path / "log.csv", "--dir", tmp_path)
    lines = call("prepare", "--test-share", "0.3", "--dir", tmp_path).stderr.splitlines()
    (fix,) = (line.strip() for line in lines if "--date-format" in line)
    assert fix.startswith("add --date-format")
