"""The numbers that the paper prints. Its figures print none."""

from dataclasses import dataclass

from procinv_datasets.paper.experiments import BENCHMARKS, METHODS, Cell

SIZES = {
    "sst2": (67_350, 873, 2),
    "agnews": (120_000, 7600, 4),
    "har": (7352, 2947, 6),
    "bpic2018": (306_615, 63_692, 14),
    "bpic2019": (56_736, 26_499, 12),
}
"""Table 1: training sequences, test sequences and classes."""

# Tables 3, 4, 7 and 8, in the order of METHODS: training mean and deviation, then the test's.
_TRAIN_AND_TEST = {
    "sst2": [
        (85.6, 0.1, 9.6, 0.3),
        (62.8, 1.8, 60.2, 2.1),
        (62.4, 1.1, 57.5, 2.5),
        (63.2, 0.2, 61.2, 1.1),
        (63.4, 0.1, 62.7, 1.1),
    ],
    "agnews": [
        (92.3, 0.1, 63.4, 0.5),
        (87.8, 0.2, 76.9, 0.3),
        (88.2, 0.4, 75.0, 1.2),
        (80.9, 0.1, 80.8, 0.2),
        (84.0, 0.1, 83.8, 0.3),
    ],
    "har": [
        (98.1, 0.3, 73.2, 2.2),
        (97.6, 1.4, 86.9, 1.0),
        (97.9, 1.2, 78.9, 1.9),
        (94.2, 1.0, 87.5, 1.6),
        (94.3, 0.4, 89.3, 0.8),
    ],
    "unpredictive": [
        (85.4, 0.3, 9.6, 0.0),
        (52.1, 0.5, 42.8, 2.0),
        (52.8, 0.4, 40.3, 1.7),
        (51.1, 1.1, 52.4, 2.3),
        (50.0, 0.1, 54.5, 0.0),
    ],
    "weak": [
        (70.3, 0.3, 31.4, 0.3),
        (61.5, 0.5, 61.0, 1.2),
        (62.1, 0.4, 58.1, 1.5),
        (63.1, 0.2, 61.0, 1.1),
        (63.4, 0.1, 62.7, 1.1),
    ],
}
# Tables 5 and 6, in the order of BENCHMARKS. They differ on unchanged EASP for BPIC 2018.
_BY_VARIANT = {
    "whole": (61.2, 80.8, 87.5, 88.4, 92.0),
    "no masks": (9.6, 60.5, 72.9, 76.1, 71.5),
    "no absolute value": (52.1, 24.9, 18.2, 19.8, 35.1),
    "no scaling": (9.6, 53.6, 74.7, 84.0, 72.1),
    "all": (9.6, 55.9, 74.6, 82.0, 76.0),
    "attributes": (9.6, 9.9, 17.5, 19.8, 39.6),
    "sequence": (61.2, 80.8, 87.5, 86.5, 92.0),
    "none": (52.1, 24.9, 18.2, 19.8, 35.1),
}
# Table 9, in the order of METHODS.
_BY_ENVIRONMENTS = {
    2: (9.6, 60.5, 58.1, 61.2, 62.7),
    4: (9.7, 60.4, 56.1, 61.0, 61.6),
    6: (9.2, 61.0, 57.3, 61.0, 62.4),
    8: (9.4, 60.0, 58.6, 61.1, 62.2),
}


@dataclass(frozen=True, kw_only=True)
class Published:
    """As fractions; None where the paper prints no number."""

    paper_train_accuracy: float | None = None
    paper_train_std: float | None = None
    paper_test_accuracy: float | None = None
    paper_test_std: float | None = None


def published(experiment: str, cell: Cell) -> Published:
    method = METHODS.index(cell.method)
    if experiment in _TRAIN_AND_TEST:
        train, train_std, test, test_std = map(_fraction, _TRAIN_AND_TEST[experiment][method])
        return Published(
            paper_train_accuracy=train,
            paper_train_std=train_std,
            paper_test_accuracy=test,
            paper_test_std=test_std,
        )
    if cell.variant:
        percent = _BY_VARIANT[cell.variant][BENCHMARKS.index(cell.benchmark)]
    elif experiment == "environments":
        percent = _BY_ENVIRONMENTS[len(cell.conditions_in_force.agreements)][method]
    else:
        return Published()
    return Published(paper_test_accuracy=_fraction(percent))


def _fraction(percent: float) -> float:
    return round(percent / 100, 3)
