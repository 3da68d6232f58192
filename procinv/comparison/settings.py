"""One list of settings, shared out among several methods."""

from collections.abc import Mapping, Sequence
from dataclasses import fields

from procinv.core.errors import unknown_name
from procinv.core.options.training import SettingValue
from procinv.learning.methods.base import method_named


def settings_by_method(
    given: Mapping[str, SettingValue], methods: Sequence[str]
) -> dict[str, dict[str, SettingValue]]:
    """Each method gets the settings that it has. One that none has is refused."""
    offered = {
        name: [item.name for item in fields(method_named(name).settings_type)] for name in methods
    }
    known = dict.fromkeys(setting for settings in offered.values() for setting in settings)
    for key in given:
        if key not in known:
            raise unknown_name("setting", key, known)
    return {name: {key: given[key] for key in given if key in offered[name]} for name in methods}
