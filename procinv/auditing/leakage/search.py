"""Every kind of evidence of hindsight, weighed for all attributes of a log at once."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from procinv.auditing.clusters import sample_cases
from procinv.auditing.leakage import thresholds
from procinv.auditing.leakage.absence import Absence
from procinv.auditing.leakage.dates import judge_date
from procinv.auditing.leakage.derived import Leak, judge_blanks, judge_families
from procinv.auditing.leakage.earlier import TwoExports
from procinv.auditing.leakage.echoes import Echoes
from procinv.auditing.leakage.formulas import Formulas
from procinv.auditing.leakage.histories import Field, Histories
from procinv.auditing.leakage.names import judge_name
from procinv.auditing.leakage.states import judge_phase, judge_status
from procinv.auditing.leakage.suspicion import InAdvance, Suspicion
from procinv.auditing.leakage.tracking import Future
from procinv.core.examples import Examples
from procinv.core.log import Attribute, EventLog

__all__ = ["Suspicion", "find_hindsight"]


def find_hindsight(examples: Examples, earlier: EventLog | None = None) -> dict[str, Suspicion]:
    """By name, the attributes that were or may have been written after the fact.

    `earlier` is an older export of the same process.
    """
    if examples.kind != "log" or not examples.log.attributes:
        return {}
    histories = Histories(examples.take(np.sort(sample_cases(examples))))
    if _is_cut(histories):
        # Its open cases were cut short, but their fields still hold what was written later.
        histories = Histories(histories.examples.take(np.flatnonzero(~histories.open)))
    is_enough = histories.log.case_count >= thresholds.FEWEST_CASES
    found = _Search(histories).suspicions() if is_enough else {}
    if earlier is not None:
        found = _with_earlier(found, examples, earlier)
    return {name: suspicion.asked_of(name) for name, suspicion in found.items()}


def _is_cut(histories: Histories) -> bool:
    """Whether later events were dropped, as when open cases have the time of a step to come."""
    log = histories.log
    if log.schema.cut or log.times is None:
        return log.schema.cut
    for attribute in log.attributes:
        if attribute.level == "case" and attribute.kind == "date":
            dates = log.values(attribute).dt.tz_localize(None).to_numpy()[histories.open]
            beyond = len(np.unique(dates[dates > np.fmax.reduce(log.times)]))
            if beyond < thresholds.FEWEST_OF_A_KIND:
                continue
            if any(
                map(
                    _is_leak, (judge_date(histories, attribute), Future(histories).judge(attribute))
                )
            ):
                return True
    return False


@dataclass(frozen=True, eq=False)
class _Search:
    """The evidence that one export holds."""

    histories: Histories

    def suspicions(self) -> dict[str, Suspicion]:
        fields = {field.name: field for field in self.histories.fields}
        signs = {
            attribute.name: self._judge(attribute, fields.get(attribute.name))
            for attribute in self.histories.log.attributes
        }
        found = {name: sign for name, sign in signs.items() if isinstance(sign, Suspicion)}
        in_doubt = [it for it in fields.values() if not isinstance(signs[it.name], InAdvance)]
        leaks = self._follow_leaks(found, in_doubt)
        for field in in_doubt:
            sign = found.get(field.name)
            if sign is None or not (sign.hindsight.certain or sign.hindsight.steps):
                limit = self._formulas.judge_limit(field, leaks)
                if strongest := _strongest([limit, sign, judge_name(field)]):
                    found[field.name] = strongest
        return found

    def _judge(self, attribute: Attribute, field: Field | None) -> Suspicion | InAdvance | None:
        """By the attribute alone."""
        histories = self.histories
        of_the_future = [judge_date(histories, attribute), self._future.judge(attribute)]
        if field is None:
            return _strongest(of_the_future)
        absent = self._absence.judge(field)
        of_the_events = [*self._echoes.judge(field), *filter(None, [self._phases[field]])]
        if isinstance(absent, InAdvance):
            strongest = _strongest([*of_the_future, *of_the_events])
            return strongest if _is_leak(strongest) else absent
        if changing := [it for it in of_the_events if _is_leak(it) and not it.hindsight.read_after]:
            return changing[0]  # a step may be the first to write it, but is not the last
        steps = absent.hindsight.read_after if absent else ()
        if steps and any(map(_is_leak, of_the_future)) and self._future.outlasts(field, steps):
            absent = None
        date, tracking = of_the_future
        phases = [it for it, sign in self._phases.items() if _is_leak(sign)]
        status = judge_status(histories, field, phases)
        return _strongest([date, absent, *of_the_events, status, tracking])

    def _follow_leaks(self, found: dict[str, Suspicion], fields: list[Field]) -> list[Leak]:
        """Adds the fields that go with a leak, and those that go with these in turn."""
        histories, leaks = self.histories, dict[str, Leak]()
        while new := [it for it in fields if it.name not in leaks and _is_leak(found.get(it.name))]:
            fresh = [Leak(field, found[field.name].hindsight) for field in new]
            are_first = not leaks
            leaks |= {leak.field.name: leak for leak in fresh}
            others = [field for field in fields if field.name not in leaks]
            found |= self._formulas.computed_from(fresh, others, with_partners=are_first)
            for field in others:
                if sign := judge_blanks(histories, field, fresh):
                    found[field.name] = sign
            for name, sign in judge_families(histories.fields, leaks).items():
                # Later members wait for a repeat, whatever they seemed to wait for alone.
                if sign.hindsight.at_repeat or not _is_leak(found.get(name)):
                    found[name] = sign
        return list(leaks.values())

    @cached_property
    def _phases(self) -> dict[Field, Suspicion | None]:
        return {field: judge_phase(self.histories, field) for field in self.histories.fields}

    @cached_property
    def _future(self) -> Future:
        return Future(self.histories)

    @cached_property
    def _absence(self) -> Absence:
        return Absence(self.histories)

    @cached_property
    def _echoes(self) -> Echoes:
        return Echoes(self.histories)

    @cached_property
    def _formulas(self) -> Formulas:
        return Formulas(self.histories)


def _with_earlier(
    found: dict[str, Suspicion], examples: Examples, earlier: EventLog
) -> dict[str, Suspicion]:
    exports, weighed = TwoExports(Histories(examples), earlier), {}
    for attribute in examples.log.attributes:
        sign = found.get(attribute.name)
        if sign and exports.clears(attribute, sign.hindsight):
            sign = None
        signs = [sign] if sign and sign.hindsight.at_repeat and _is_leak(sign) else []
        changed = exports.judge(attribute, sign.hindsight.steps if sign else ())
        if strongest := _strongest([*signs, changed, sign]):
            weighed[attribute.name] = strongest
    return weighed


def _strongest(signs: list[Suspicion | None]) -> Suspicion | None:
    """The first that is certain, or else the first; one that names a step comes before the rest."""
    found = [sign for sign in signs if sign is not None]
    if not found:
        return None
    best = max(found, key=lambda sign: (sign.hindsight.certain, bool(sign.hindsight.steps)))
    scored = next((sign.statistics for sign in found if sign.statistics), best.statistics)
    return replace(best, statistics=scored)


def _is_leak(sign: Suspicion | None) -> bool:
    return sign is not None and sign.hindsight.certain
