from dataclasses import replace

import msgspec
import numpy as np
import pandas as pd
import pytest

import procinv
from procinv.core.examples import CaseState, Examples
from procinv.core.options.preparing import PrepareOptions
from procinv.preparation.build import labelled, prepare_examples
from procinv.preparation.open_cases import end_of_export, learn_endings, still_open
from procinv.preparation.prepared import Endings, Part
from procinv.workspace.data import load_prepared, save_prepared
from procinv.workspace.migrations import _endings_as_rules
from procinv_datasets.simulator import simulate_purchasing
from small_logs import HOUR, examples_of, log_of

YEAR = 365 * 24 * HOUR


def found_open(log):
    return still_open(log, learn_endings(log))


def cut_off(log, share=0.7):
    moment = np.sort(log.start_times)[int(share * log.case_count)]
    lengths = np.add.reduceat(log.times <= moment, log.offsets[:-1], dtype=np.int64)
    cases = np.flatnonzero(lengths)
    return log.take(cases, lengths[cases]), lengths[cases] < log.lengths[cases]


@pytest.fixture(scope="module")
def complete():
    return simulate_purchasing(cases=1500)


def test_the_cases_cut_off_by_an_export_are_found(complete):
    export, going_on = cut_off(complete)
    found = found_open(export)
    assert going_on.sum() > 20
    assert found[going_on].mean() > 0.9
    assert found[~going_on].mean() < 0.005


def test_complete_cases_keep_their_end(complete):
    assert not found_open(complete).any()


@pytest.mark.parametrize(("strays", "distance"), [(3, YEAR // 12), (80, 5 * YEAR)])
def test_stray_future_dates_do_not_move_the_end_of_the_export(complete, strays, distance):
    export, going_on = cut_off(complete)
    times = export.times.copy()
    times[export.offsets[1 : strays + 1] - 1] = times.max() + distance
    mistyped = replace(export, times=times)
    assert end_of_export(mistyped) == export.times.max()
    assert found_open(mistyped)[going_on].mean() > 0.9


def test_the_last_events_of_a_log_that_thins_out_are_no_strays():
    log = log_of(["AB"] * 500)
    log.times[-24:] += np.cumsum([*[4] * 23, 20]) * np.timedelta64(1, "D")
    assert end_of_export(log) == log.times.max()


def test_one_very_long_wait_does_not_reopen_the_cases_that_ended():
    log = log_of(["ABC"] + ["AB"] * 100)
    log.times[:2] -= 70 * YEAR
    assert not found_open(log).any()


def test_an_activity_that_seldom_ends_a_case_ends_it_only_after_a_long_silence():
    traces = ["ABC", "ABC", "ABC", "AB"] * 10
    log = log_of(traces, starts=[*range(0, 390, 10), 381])
    assert np.flatnonzero(found_open(log)).tolist() == [39]


def test_the_activity_before_the_last_counts_too():
    traces = ["ABC"] * 120 + ["XB"] * 40 + ["AB", "XB"]
    log = log_of(traces, starts=[*range(160), 160, 160])
    assert found_open(log)[-2:].tolist() == [True, False]


def test_what_happened_earlier_decides_whether_an_activity_ends_a_case():
    """Return and Pay come in either order, each after a Note; the later one is the end."""
    traces = ["NRNP", "NPNR"] * 60 + ["NRNP", "NPNR", "NR", "NP"]
    log = log_of(traces, starts=[*range(120), 120, 120, 122, 122])
    assert found_open(log)[-4:].tolist() == [False, False, True, True]


def test_a_wait_longer_than_any_seen_to_end_is_no_sign_of_an_end():
    """In a young log only the quick approvals have come."""
    random = np.random.default_rng(0)
    log = log_of(["AB"] * 400, starts=np.arange(400))
    log.times[1::2] += random.exponential(300, 400).astype(int) * HOUR
    export, going_on = cut_off(log, 0.99)
    assert going_on.mean() > 0.5
    assert found_open(export)[going_on].all()


@pytest.mark.parametrize("rule", [{}, {"end_activity": ("Z",)}])
def test_the_order_of_rows_decides_neither_open_cases_nor_the_split(rule):
    def prepared(ending, cases):
        log = log_of([f"AB{ending}"] * 60 + ["AB"], starts=np.arange(61) // 7)
        log.times[3:-2:4] = log.times[2:-2:4]
        found = prepare_examples(Examples.from_log(log.take(cases)), PrepareOptions(**rule))
        return found.examples.open_cases.tolist(), found.parts.tolist()

    running, parts = prepared("BZ", np.arange(61))
    assert running == [False] * 60 + [True]
    assert prepared("ZB", np.arange(61)[::-1]) == (running[::-1], parts[::-1])


def test_endings_as_format_1_stored_them_still_decide():
    stored = {"after_activity": {"B": 7200.0}, "after_pair": {"B": {"X": 0.0, "Y": None}}}
    document = {"format_version": 2, "summary": {"endings": stored}}
    _endings_as_rules(document)
    endings = msgspec.convert(stored, Endings)
    log = log_of(["AB", "AB", "XB", "YB", "BA"], starts=[0, 9, 10, 0, 0])
    assert still_open(log, endings).tolist() == [False, True, False, True, True]


@pytest.mark.parametrize("as_of", [None, np.datetime64("2030-01-01", "us")])
def test_the_end_of_the_export_outlives_subsets_and_storage(as_of, tmp_path):
    log = log_of(["AB"] * 10)
    log = replace(log, exported_at=as_of, step_starts=log.times - HOUR)
    save_prepared(prepare_examples(Examples.from_log(log), PrepareOptions()), tmp_path)
    training = load_prepared(tmp_path).select(Part.TRAIN).log
    assert end_of_export(training) == (as_of or log.times.max())
    assert (training.step_starts == training.times - HOUR).all()


def test_a_strict_split_ends_the_export_where_it_cuts():
    prepared = prepare_examples(examples_of(["AB"] * 10), PrepareOptions(split="strict"))
    held_out = prepared.select(Part.TEST).log
    assert end_of_export(prepared.select(Part.TRAIN).log) == held_out.times.min()
    assert end_of_export(held_out) == held_out.times.max()


def test_open_cases_get_no_end_example_unless_told_otherwise(complete):
    examples = Examples.from_log(cut_off(complete)[0])
    auto, none = (
        prepare_examples(examples, PrepareOptions(open_cases=it)) for it in ("auto", "none")
    )
    assert auto.summary.open_cases == (~auto.examples.labelled).sum() > 20
    assert f"{auto.summary.open_cases} cases" in auto.summary.notes[-1]
    assert none.examples.labelled.all()


@pytest.mark.parametrize("timed", [True, False])
def test_a_later_file_is_judged_by_what_training_saw(timed):
    prepared = prepare_examples(examples_of(["ABC"] * 50, timed=timed), PrepareOptions())
    later = examples_of(["A", "AB", "ABC", "AZ"], timed=timed)
    result = labelled(later, prepared.options, prepared.summary.endings)
    assert result.open_cases.tolist() == [True, True, False, True]


@pytest.mark.real_data
def test_a_real_log_cut_off_at_a_date(real_data):
    log = procinv.read_log(real_data / "logs" / "helpdesk.xes.gz", reader="stream")
    export, going_on = cut_off(log)
    found = found_open(export)
    assert found[going_on].mean() > 0.95
    assert found[~going_on].mean() < 0.005
    assert found_open(log).mean() < 0.005


def states_of(log, **options):
    examples = prepare_examples(Examples.from_log(log), PrepareOptions(**options)).examples
    return [CaseState(state).name for state in examples.states]


def test_what_is_known_is_kept_apart_from_what_is_guessed():
    log = log_of(
        ["AB"] + ["ABZ", "ABX", "ABXZ"] * 20 + ["AB", "ABZ"], starts=[*range(0, 610, 10), 609, 0]
    )
    states = states_of(replace(log, stated_open=np.arange(63) == 62))
    assert states[:3] == ["STALLED", "KNOWN_ENDED", "GUESSED_ENDED"]
    assert states[-2:] == ["GUESSED_OPEN", "KNOWN_OPEN"]


@pytest.mark.parametrize(
    ("seen", "state"),
    [(["ABZB"] * 2, "GUESSED_ENDED"), (["ABZBZ"] * 2, "GUESSED_OPEN"), ([], "STALLED")],
    ids=["stray", "reopened", "never seen"],
)
def test_an_event_after_the_closing_step_reopens_only_where_cases_are_closed_again(seen, state):
    traces = [*seen, *["ABZ"] * 80, "ABZB"]
    assert states_of(log_of(traces))[-1] == state


STUCK = ["AB"] * 3 + ["ABZ"] * 60 + ["AB", "A", "A"]


def status(running, closed, cancelled):
    return [running] * 3 + [closed] * 60 + [cancelled, running, running]


@pytest.mark.parametrize(
    "column",
    [
        {"Ticket status": status("In Progress", "Done", "Cancelled")},
        {"Zustand": status("in Prüfung", "fertig", "Storniert")},
        {"IsClosed": pd.array(status(False, True, True))},
        {"active": pd.array(status(True, False, False))},
        {"closed_at": pd.to_datetime(status(None, "2024-06-01", "2024-06-01"), utc=True)},
    ],
    ids=lambda column: next(iter(column)),
)
def test_a_status_or_a_blank_closing_date_says_which_cases_are_open(column):
    log = log_of(STUCK, starts=[*range(0, 640, 10), 631, 631], case_values=column)
    assert states_of(log) == status("KNOWN_OPEN", "KNOWN_ENDED", "KNOWN_ENDED")


@pytest.mark.parametrize("words", [("Open", "Closed"), ("En trámite", "Finalizado")])
def test_a_status_knows_which_cases_are_open_at_the_step_where_most_end(words):
    running = [case % 8 == 0 for case in range(80)] + [True] * 6
    column = {"Status": np.where(running, *words)}
    log = log_of(
        ["ABZ"] * 80 + ["A"] * 6, starts=[*range(0, 800, 10), *[795] * 6], case_values=column
    )
    assert found_open(log).tolist() == running


@pytest.mark.parametrize(
    "values",
    [
        {
            "case_values": {
                "Customer status": ["Active", "Closed", "New", "Active", "Gold"] * 13 + ["New"]
            }
        },
        {"case_values": {"State": ["Ohio"] * 64 + ["Utah"] * 2}},
        {"event_values": {"Status": ["Completed"] * 189 + ["Running"]}},
    ],
)
def test_the_status_of_something_else_is_not_the_cases(values):
    starts = [*range(0, 630, 10), 700, 701, 701]
    assert states_of(log_of(STUCK, starts=starts, **values)) == states_of(
        log_of(STUCK, starts=starts)
    )


@pytest.mark.parametrize(("spread", "suggested"), [(3, [{"until": ["R"]}]), (200, [])])
def test_a_last_step_after_a_fixed_delay_suggests_a_milestone(spread, suggested):
    log = log_of(["ARC"] * 100)
    log.times[2::3] += (120 + np.random.default_rng(0).integers(spread, size=100)) * HOUR
    warnings = prepare_examples(Examples.from_log(log), PrepareOptions()).summary.warnings
    assert [each.fix.options for each in warnings if hasattr(each, "fix")] == suggested
