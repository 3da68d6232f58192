"""Whether one column says all that another does."""

import numpy as np
import pandas as pd

from procinv.core.log import Ints


def one_to_one(first: Ints, second: Ints) -> bool:
    """Whether two columns differ only in what they call their values."""
    return determines(first, second) and determines(second, first)


def determines(keys: Ints, values: Ints) -> bool:
    keys = pd.factorize(keys)[0]
    value_of_key = np.zeros(len(keys), dtype=np.int64)
    value_of_key[keys] = values
    return bool((value_of_key[keys] == values).all())
