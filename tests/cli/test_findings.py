import pytest

from made_up_runs import DATA, forecasting_report, wide_findings
from procinv.core.options.preparing import PrepareOptions
from procinv.core.verdicts import Audit
from procinv.learning.targets.next_activity import NextActivity
from procinv.reporting.advice import Advisor
from procinv.reporting.report import build_audit_report
from procinv_cli import findings, terminal

WIDE = Audit("all", wide_findings())


@pytest.fixture
def shown(capsys, monkeypatch):
    def printed(show, *arguments, **options):
        monkeypatch.setenv("COLUMNS", "140")
        show(*arguments, **options)
        return capsys.readouterr().out

    return printed


def test_169_attributes_make_one_short_table_that_starts_with_the_costliest(shown):
    lines = shown(findings.show_findings, forecasting_report(*WIDE.attributes)).splitlines()
    assert len(lines) < 45
    heading = next(place for place, line in enumerate(lines) if line.startswith("Attribute"))
    assert lines[heading].split()[1:4] == ["next-activity", "remaining-time", "outcome:late"]
    assert " ".join(lines[heading + 2].split()) == ("Task_* (15 columns) leak† leak leak 20.0")


def test_all_gives_every_attribute(shown):
    audit = build_audit_report(WIDE, DATA, Advisor(PrepareOptions()), NextActivity())
    text = shown(findings.show_findings, audit, in_full=True)
    assert all(f"\n{item.name}\n" in text for item in WIDE.attributes)


def test_the_figures_in_use_come_before_those_of_ended_cases(shown):
    record = forecasting_report().record
    brief = shown(findings.show_scores, record, record.evaluation)
    assert brief.index("74.0%") < brief.index("85.0%")
    assert "0.71" not in brief
    full = shown(findings.show_scores, record, record.evaluation, in_full=True)
    assert full.index("0.52") < full.index("0.71")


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
