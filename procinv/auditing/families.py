"""Numbered columns, such as one for each repeat of a step."""

import re
from collections import Counter
from collections.abc import Iterable

from procinv.auditing import thresholds

_LAST_NUMBER = re.compile(r"(.*\D)\d+(\D*)", re.DOTALL)


def families(names: Iterable[str]) -> dict[str, str]:
    """For each name that differs from several others only in a number, the wildcard for them.

    >>> families(["Task_0", "Task_1", "Task_14", "level2"])
    {'Task_0': 'Task_*', 'Task_1': 'Task_*', 'Task_14': 'Task_*'}
    """
    matches = filter(None, map(_LAST_NUMBER.fullmatch, names))
    patterns = {match[0]: f"{match[1]}*{match[2]}" for match in matches}
    sizes = Counter(patterns.values())
    return {
        name: family
        for name, family in patterns.items()
        if sizes[family] >= thresholds.FEWEST_IN_FAMILY
    }
