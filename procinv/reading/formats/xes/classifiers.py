"""Which of a log's classifiers names the activity."""

import re
from collections.abc import Collection, Iterable, Mapping

_KEY = re.compile(r"'([^']+)'|(\S+)")
_NO_ACTIVITY = re.compile(r"(org|lifecycle|time):.*|concept:name|resource", re.IGNORECASE)
_OF_ACTIVITIES = re.compile(r"activit|event name|task", re.IGNORECASE)


def activity_keys(
    classifiers: Iterable[Mapping[str, str]], keys: Collection[str]
) -> tuple[str, ...]:
    """Those of the first classifier that says what was done; of one named so, if there is one.

    `classifiers` has the XML attributes of each, and `keys` those that the events have.
    """
    for classifier in sorted(
        classifiers, key=lambda attributes: not _OF_ACTIVITIES.search(attributes.get("name", ""))
    ):
        own = [
            key
            for key in _split(classifier.get("keys", ""), keys)
            if not _NO_ACTIVITY.fullmatch(key)
        ]
        if own and classifier.get("scope", "event") == "event" and all(key in keys for key in own):
            return tuple(own)
    return ()


def _split(listed: str, keys: Collection[str]) -> list[str]:
    """A key with a space belongs in single quotes, but older writers leave them out."""
    words, found = [quoted or plain for quoted, plain in _KEY.findall(listed)], []
    while words:
        size = next((n for n in range(len(words), 1, -1) if " ".join(words[:n]) in keys), 1)
        found.append(" ".join(words[:size]))
        del words[:size]
    return found
