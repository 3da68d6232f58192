"""A program that follows a release's manual keeps working.

What its stored workspaces predict is held in `tests/formats`.
"""

import ast
import re
from pathlib import Path

import pytest

import procinv
import released_surface

PINNED = {
    fact for it in Path(__file__).parent.glob("*.txt") for fact in it.read_text().splitlines()
}


@pytest.mark.parametrize("part", released_surface.PARTS)
def test_nothing_that_was_released_is_gone(part):
    pinned = {fact for fact in PINNED if fact.startswith(f"{part.__name__}: ")}
    assert pinned
    assert sorted(pinned - released_surface.facts(part)) == []


def keywords(step):
    found = (re.fullmatch(rf"keywords: keyword {step} (\w+)=(.*)", fact) for fact in PINNED)
    return {it[1]: ast.literal_eval(it[2]) for it in found if it}


def test_each_function_takes_its_released_keywords(tmp_path):
    log = released_surface.STORED / "log.csv"
    reading, preparing, training = map(keywords, ("read", "prepare", "train"))
    training |= {"method": "erm", "settings": {"steps": 1}}

    assert procinv.read_log(log, **reading).case_count == 60
    data = procinv.prepare(log, dir=tmp_path, **reading, **preparing)
    run = procinv.train(data, report=False, **training)
    assert len(run.predict(log, **reading)) == run.evaluate(log, **reading).cases == 60
    assert run.monitor(log, **reading).new_activities == []
    assert procinv.analyze(log, dir=tmp_path, **reading | preparing | training).name == "erm-2"
