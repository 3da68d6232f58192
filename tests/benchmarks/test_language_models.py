import pytest

import procinv
from language_models import PROTOCOL, kept_cases


@pytest.mark.real_data
def test_the_split_of_bpic_2012_has_the_sizes_that_skpm_documents(real_data):
    log = procinv.read_log(real_data / "logs/bpic2012.xes.gz", lifecycle="ignore", reader="stream")
    log, tested = kept_cases(log, *PROTOCOL["BPIC 2012"][:2])
    assert (log.lengths[~tested].sum(), log.lengths[tested].sum()) == (117_546, 55_952)
