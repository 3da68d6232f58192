"""An attribute can be steady for one forecast and spurious for another."""

from dataclasses import replace

import numpy as np
import pytest

from branching_logs import is_worked_out, prepared_of, with_columns
from procinv.auditing.stored import audit_prepared
from procinv.core.errors import ProcinvError
from procinv.learning.targets.next_time import NextTime
from procinv.learning.targets.outcome import Outcome
from procinv.learning.targets.remaining_time import RemainingTime
from procinv.learning.targets.suffix import Suffix
from small_logs import log_of

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")

CASES = 4000
PLACE = np.arange(CASES) / CASES


@pytest.fixture(scope="module")
def prepared():
    """Cases take about a tenth of the log's span, so the export cuts many of the latest short."""
    random = np.random.default_rng(0)
    web, large, late = random.random((3, CASES)) < 0.5
    luck = random.random((2, CASES))
    first = np.where(web == (luck[0] < 0.85), "X", "Y")
    rejected = luck[1] < np.where(late == (PLACE < 0.5), 0.7, 0.3)
    log = log_of(
        ("A" + first + "C" + np.where(rejected, "R", "P") + "E").tolist(), starts=np.arange(CASES)
    )
    pace = np.where(web == (PLACE < 0.8), 1.6, 1 / 1.6) * np.where(large, 1.6, 1 / 1.6)
    hours = random.gamma(2, 40, (CASES, 5)) * pace[:, None] * (np.arange(5) > 0)
    times = log.start_times[:, None] + hours.cumsum(axis=1) * np.timedelta64(3600, "s")
    log = with_columns(replace(log, times=times.ravel()), web=web, large=large, late=late)
    lengths = (times <= log.start_times[-1]).sum(axis=1)
    return prepared_of(log.take(np.arange(CASES), lengths), end_activity=("E",))


@pytest.mark.parametrize(
    ("target", "spurious", "uninformative"),
    [
        (None, ["late"], ["large"]),
        (Suffix(), ["late"], ["large"]),
        (RemainingTime(), ["web"], ["late"]),
        (NextTime(), ["web"], ["late"]),
        (Outcome("rejected", "R*"), ["late"], ["web", "large"]),
    ],
)
def test_each_forecast_has_its_own_verdicts(prepared, target, spurious, uninformative):
    audit = audit_prepared(prepared, target=target)
    assert (audit.spurious, audit.named("uninformative")) == (spurious, uninformative)


def test_a_duration_is_put_in_words(prepared):
    finding = audit_prepared(prepared, target=RemainingTime()).attributes[0]
    assert finding.evidence.outcome.endswith(" days to go")
    assert " days remained " in finding.reason


def test_outcomes_of_one_name_are_stored_apart_by_their_pattern(prepared, tmp_path):
    stored = replace(prepared, workspace=tmp_path)
    targets = Outcome("a/b", "R"), Outcome("a/b", "R"), Outcome("a/b", "X"), None
    assert [is_worked_out(stored, target=target) for target in targets] == [True, False, True, True]


def test_an_outcome_that_matches_nothing_is_refused(prepared):
    with pytest.raises(ProcinvError, match="matches no activity"):
        audit_prepared(prepared, target=Outcome("lost", "Z*"))
