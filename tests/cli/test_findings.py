import textwrap

import click
import pytest

from made_up_runs import (
    DATA,
    easp_record,
    report_of,
    report_on,
    wide_findings,
)
from procinv.core.verdicts import Audit
from procinv.learning.evaluation.scores import RunningScore
from procinv.reporting.audit_report import build_audit_report
from procinv_cli import findings, terminal

WIDE = Audit("all", wide_findings(), notes=("The periods are fifths of the cases.",))
RUNNING = RunningScore(0.72, 0.86, {"approval_flag_t": 0.1})


@pytest.fixture
def shown(capsys, monkeypatch):
    def printed(show, *arguments, width=100, **options):
        monkeypatch.setenv("COLUMNS", str(width))
        with click.Context(click.Command("report")):
            show(*arguments, **options)
        return capsys.readouterr().out

    return printed


def height(text, width):
    return sum(len(textwrap.wrap(line, width)) or 1 for line in text.splitlines())


@pytest.mark.parametrize("width", [80, 120])
def test_169_attributes_take_at_most_60_lines_and_start_with_the_costliest(shown, width):
    report = report_on(*WIDE.attributes, running=RUNNING)
    masks = {item.name: -n / 7 for n, item in enumerate(WIDE.attributes)}
    for text in (
        shown(findings.show_report, report, width=width),
        shown(findings.show_report, report_of(easp_record(masks), WIDE), width=width),
        shown(findings.show_audit, build_audit_report(WIDE, DATA), width=width),
        shown(findings.show_in_short, report, 0, width=width),
    ):
        assert 45 < height(text, width) <= 60
        reasons = [line for line in text.splitlines() if "at stake" in line]
        assert reasons[0].startswith("Task_* (15 columns): leak; 20.0 points of accuracy at stake")


def test_all_gives_every_attribute(shown):
    text = shown(findings.show_audit, build_audit_report(WIDE, DATA), in_full=True)
    assert all(f"\n{item.name}: " in text for item in WIDE.attributes)


def test_right_to_left_names_are_isolated_on_a_screen_but_not_in_what_gets_copied(
    capsys, monkeypatch
):
    sentence = "After 'בדיקה', with דרגה = בסיסי, 71%."
    terminal.say(sentence)
    assert capsys.readouterr().out == f"{sentence}\n"
    monkeypatch.setattr("sys.stdout.isatty", lambda: True)
    terminal.say(sentence)
    terminal.command_line("procinv train --keep דרגה")
    said, command = capsys.readouterr().out.splitlines()
    assert said == "After '\u2068בדיקה\u2069', with \u2068דרגה\u2069 = \u2068בסיסי\u2069, 71%."
    assert "procinv train --keep דרגה" in command
