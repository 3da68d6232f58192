from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from procinv.core.errors import ProcinvError
from procinv.core.examples import Examples
from procinv.core.names import attributes_matching
from procinv.core.options.preparing import PrepareOptions
from procinv.preparation.build import labelled, prepare_examples
from small_logs import examples_of, log_of


def prepare(examples, **options):
    return prepare_examples(examples, PrepareOptions(**options))


def visible(examples, name):
    attribute = next(item for item in examples.log.attributes if item.name == name)
    return [None if pd.isna(value) else value for value in examples.log.visible(attribute)]


def test_the_environment_and_ignored_attributes_are_no_inputs():
    values = {"year": [2023.0, 2024.0, np.nan], "note": list("abc"), "kept": list("xyz")}
    prepared = prepare(
        examples_of(["AB"] * 3, case_values=values), environment="case:Year", ignore=("note",)
    )
    assert list(prepared.examples.environments) == ["2023", "2024", "(missing)"]
    assert [item.name for item in prepared.examples.log.attributes] == ["kept"]
    assert prepared.options.environment == "year"


def test_an_event_attribute_gives_its_first_value_as_the_environment():
    examples = examples_of(["AB"] * 2, event_values={"team": [None, "x", "y", "x"]})
    assert list(prepare(examples, environment="team").examples.environments) == ["x", "y"]


def test_cases_without_a_group_stand_alone():
    examples = examples_of(["AB"] * 4, case_values={"order": ["o", None, "o", None]})
    assert prepare(examples, group="order").examples.groups.tolist() == [0, 1, 0, 2]


def test_a_value_is_hidden_until_its_activity_in_training_and_later():
    examples = examples_of(
        ["ABC", "AC"], case_values={"price": [1.0, 2.0]}, event_values={"who": list("vwxyz")}
    )
    prepared = prepare(examples, known_after={"price": "B", "who": "C"})
    for result in (
        prepared.examples,
        labelled(examples, prepared.options, prepared.summary.endings),
    ):
        assert visible(result, "price") == [None, 1, 1, None, None]
        assert visible(result, "who") == [None, None, "x", None, "z"]
    assert visible(examples, "price") == [1, 1, 1, 2, 2]


def test_known_after_never_shows_a_value_before_it_is_recorded():
    log = log_of(["ABC"] * 2, case_values={"price": [1.0, 2.0]})
    examples = Examples.from_log(replace(log, known_from={"price": np.array([2, 0])}))
    prepared = prepare(examples, known_after={"price": "B"})
    assert visible(prepared.examples, "price") == [None, None, 1, None, 2, 2]


def test_end_activities_are_the_users_rule_for_open_cases():
    prepared = prepare(examples_of(["AB", "AC", "ABA", "AD"]), end_activity=("B", "C"))
    assert prepared.examples.open_cases.tolist() == [False, False, True, True]
    assert prepared.summary.open_cases == 2


@pytest.mark.parametrize(
    ("rule", "expected"),
    [
        ({"case:Status": "open"}, [True, False, False, False]),
        ({"status": ("Open", "Waiting")}, [True, False, True, False]),
        ({"status": ""}, [False, False, False, True]),
        ({"done": False}, [False, True, False, False]),
        ({"level": "2"}, [False, False, True, False]),
        ({"done": "false", "level": "2"}, [False, True, True, False]),
    ],
)
def test_a_latest_value_marks_open_cases_and_is_no_input(rule, expected):
    examples = examples_of(
        ["AB"] * 4,
        case_values={
            "status": ["Open", "Closed", "Waiting", None],
            "done": [True, False] + [True] * 2,
        },
        event_values={"level": [2, 1, 1, 1, 2, np.nan, np.nan, np.nan]},
    )
    prepared = prepare(examples, open_when=rule)
    for result in (
        prepared.examples,
        labelled(examples, prepared.options, prepared.summary.endings),
    ):
        assert result.open_cases.tolist() == expected
        assert len(result.log.attributes) == 3 - len(rule)


def test_a_value_that_no_case_has_gets_a_warning_with_those_there_are():
    examples = examples_of(["AB"] * 3, case_values={"status": ["New", "Done", "Done"]})
    told = prepare(examples, open_when={"status": "Open"}).summary.warnings[0]
    assert "No case has 'Open'" in told
    assert "'Done' and 'New'" in told


def test_wildcards_name_many_attributes_and_an_exact_name_wins():
    names = ["Task", "Task_1", "Task_2", "Cost [EUR]", "Cost E", "Paid?", "Paid1"]
    assert attributes_matching(["case:Task_*", "Task_2"], names) == ("Task_1", "Task_2")
    assert attributes_matching(["Cost [EUR]", "Paid?"], names) == ("Cost [EUR]", "Paid?")
    with pytest.raises(ProcinvError, match=r"Unknown attribute 'Task_\*'"):
        attributes_matching(["Task_*"], ["Task"])


def test_the_narrower_rule_says_when_an_attribute_is_known():
    values = {name: list("xyz") for name in ("a1", "a2", "b1", "b2")}
    examples = examples_of(["ABC"] * 3, case_values=values)
    options = prepare(examples, known_after={"a2": "C", "a?": "B"}, ignore=("b*",)).options
    assert options.known_after == {"a1": "B", "a2": "C"}
    assert options.ignore == ("b1", "b2")


def test_an_activity_stands_for_the_transitions_that_perform_it():
    log = log_of(["AB", "AC", "CA"])
    names = ["Open+complete", "Pay+complete", "Pay+withdraw"]
    log = replace(
        log,
        activities=log.activities.rename_categories(names),
        schema=replace(log.schema, lifecycle_joined=True),
    )
    prepared = prepare(Examples.from_log(log), end_activity=("P*",))
    assert prepared.examples.open_cases.tolist() == [False, True, True]


def test_a_small_flat_log_is_told_so_and_pointed_to_the_demo():
    told = " ".join(prepare(examples_of(["AB"] * 6, case_values={"a": ["x"] * 6})).summary.warnings)
    assert "too few cases" in told
    assert "no varying case attribute" in told
    assert "`procinv demo`" in told


def test_an_ordinary_log_gets_no_warning():
    examples = examples_of(["AB"] * 200, case_values={"a": ["x", "y"] * 100})
    assert prepare(examples).summary.warnings == ()


def test_a_case_is_done_at_its_milestone_and_keeps_its_true_end_for_labels():
    met = [*"yyn", *"yyyy", *"yy", "y"]
    examples = examples_of(["ARC", "ARAR", "AX", "A"], event_values={"met": met})
    examples = prepare(examples, until=("R",), end_activity=("C", "X")).examples
    assert examples.log.lengths.tolist() == [2, 2, 2, 1]
    assert examples.labels.tolist()[:4] == ["R", "[end]", "R", "[end]"]
    assert examples.known_ended.tolist() == [True, True, True, False]
    whole = examples.take(np.array([1, 0])).as_read
    assert whole.log.latest("met").tolist() == ["y", "n"]
    assert whole.known_open.tolist() == [True, False]
    cut = examples.take(np.array([0]), np.array([1])).as_read
    assert (cut.log.latest("met").tolist(), cut.open_cases.tolist()) == (["y"], [True])
