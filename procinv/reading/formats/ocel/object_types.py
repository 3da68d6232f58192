"""Which type of object makes the cases."""

from collections.abc import Mapping

from procinv.core.errors import ProcinvError
from procinv.core.wording import legible
from procinv.reading.reading import Reading
from procinv.reading.table.headings import find

_MOST_LISTED = 30


def chosen_type(counts: Mapping[str, int], reading: Reading) -> str:
    """`counts` has the number of objects of each type that events refer to."""
    if not counts:
        raise ProcinvError(
            f"{reading.source} is an object-centric log (OCEL), but has no events that refer to "
            "its objects. Check the export's filters."
        )
    wanted = reading.chosen("object_type")
    if len(found := find(wanted or "", counts)) == 1:
        return found[0]
    largest = sorted(counts, key=lambda name: (-counts[name], name))[:_MOST_LISTED]
    listed = ", ".join(f"'{legible(name)}' ({counts[name]:,})" for name in largest)
    cause = f"has no objects of the type '{wanted}'" if wanted else "has no single case"
    raise ProcinvError(
        f"{reading.source} is an object-centric log (OCEL), and {cause}. With --object-type TYPE, "
        f"each object of that type is a case. Its object types, with their counts: {listed}."
    )


def refuse_object_type(reading: Reading) -> None:
    if reading.given("object_type"):
        raise ProcinvError(
            f"--object-type is for object-centric logs (OCEL), and {reading.source} lists no "
            "objects of that type. Leave it out, or name the column of case ids with --case."
        )
