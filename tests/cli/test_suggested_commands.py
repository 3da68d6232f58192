"""Every command that a report or a warning suggests runs when pasted, and keeps other options."""

import html
import re
import shlex
import shutil
from dataclasses import replace

import pytest

import procinv
from command_line import call
from made_up_runs import changed, costing, doubtful, finding, leak
from procinv.core.messages import MESSAGES
from procinv.core.verdicts import Audit
from procinv.reporting.report import build_report
from procinv.runs.options import options_like
from procinv.runs.record import Masks, RecentFit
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


def report_with_every_fix(run):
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
        relies_on=(ODD, "paid"),
        reliance={},
        masks=Masks(True, 0.0, {"steady": -9.0}),
        since_change=RecentFit(since, "A step ended.", 0.02),
    )
    return build_report(run.name, record, str(run.path.parents[1]))


def test_each_command_of_a_report_runs_and_changes_only_what_it_names(trained, tmp_path):
    page = report_with_every_fix(trained).to_html()
    commands = set(map(html.unescape, re.findall("<code>(.*?)</code>", page)))
    changes = []
    for place, command in enumerate(sorted(commands)):
        workspace = shutil.copytree(trained.path.parents[1], tmp_path / str(place))
        program, *words, where = shlex.split(command)
        assert (program, words[-1], where) == ("procinv", "--dir", str(trained.path.parents[1]))
        call(*words, workspace, *["--no-report"] * (words[0] == "train"))
        if words[0] == "train":
            before, after = trained.record.options, procinv.load_run(dir=workspace).record.options
        else:
            before, after = trained.record.preparation, procinv.prepare(None, dir=workspace).options
        changes.append({k: v for k, v in vars(after).items() if v != getattr(before, k)})
    assert sorted(changes, key=repr) == sorted(
        [
            {},
            {"method": "easp-audit", "refit": True, "learner": "blend"},
            {"since": trained.record.data.first_time[:8] + "05"},
            {"keep": ("known", "turned")},
            {"known_in_time": ("known", "flag")},
            {"known_in_time": ("known", "paid")},
            {"known_after": {"late": "P", "flag": "C"}},
        ],
        key=repr,
    )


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


def test_no_message_names_a_flag():
    """Its fix does, in the user's own language: a shell's, or Python's."""
    assert [kind for kind, text in MESSAGES.items() if re.search(r"\s--\w", text)] == []


def export(folder):
    """Its dates, its number and its last step each earn a warning with a fix."""
    rows = [
        f"{case},{step},2024-01-{1 + case // 4 + day:02} {8 + case % 4 + hour:02}:00,"
        f"0{1 + case % 9}/0{1 + case % 7}/2024,{'n.a.b' if case % 20 == 1 else case % 13}"
        for case in range(60)
        for step, day, hour in [
            ("Open", 0, 0),
            ("Solve", 0, 1 + case % 3),
            ("Close", 5, 1 + case % 3),
        ]
    ]
    (folder / "my log.csv").write_text("\n".join(["case,activity,time,promised,amount", *rows]))
    return folder / "my log.csv"


def test_each_command_of_a_warning_runs_keeps_the_options_and_ends_that_warning(tmp_path):
    typed = ["prepare", export(tmp_path), "--test-share", "0.3", "--dir", tmp_path / "my work"]
    lines = call(*typed).stderr.splitlines()
    fixes = {line.strip(): lines[at - 1] for at, line in enumerate(lines) if "  procinv " in line}
    assert len(fixes) >= 2
    for command, warning in fixes.items():
        assert warning not in call(*shlex.split(command)[1:]).stderr
        assert procinv.prepare(dir=tmp_path / "my work").options.test_share == 0.3


def test_a_reading_option_is_not_suggested_to_a_command_that_reads_no_file(tmp_path):
    call("prepare", export(tmp_path), "--dir", tmp_path)
    lines = call("prepare", "--test-share", "0.3", "--dir", tmp_path).stderr.splitlines()
    (fix,) = (line.strip() for line in lines if "--date-format" in line)
    assert fix.startswith("add --date-format")
