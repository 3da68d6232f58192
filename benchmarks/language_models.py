"""The next activity under the protocol of raseidi/llm-peft-ppm, beside its language models.

PROCINV_DATA=FOLDER python benchmarks/language_models.py
"""

from dataclasses import replace

import numpy as np

import harness
import procinv
from procinv.core.examples import Examples
from procinv.core.log import EventLog, Flags
from procinv.core.options.preparing import PrepareOptions
from procinv.core.options.training import TrainOptions
from procinv.preparation.build import prepare_examples
from procinv.preparation.prepared import Prepared
from procinv.runs.training import train_run
from public_logs import log_path

PROTOCOL = {
    "BPIC 2012": ("2012-02", 32.28, 83.58, 81.62),
    "BPIC 2020 prepaid": ("2019-01", 114.26, 80.52, 85.17),
    "BPIC 2020 payments": ("2018-12", 28.86, 81.23, 84.29),
}
"""The last month, the limit in days, and the accuracy of the best RNN and language model."""


def kept_cases(log: EventLog, last_month: str, longest_days: float) -> tuple[EventLog, Flags]:
    """The cases that the protocol keeps, and which of them it tests."""
    in_period = log.end_times.astype("datetime64[M]") <= np.datetime64(last_month)
    log = log.take(np.flatnonzero((log.lengths >= 3) & in_period))
    limit = np.timedelta64(round(longest_days * 86_400), "s")
    short = log.end_times - log.start_times <= limit
    early = log.end_times.max() - log.start_times >= limit
    log = log.take(np.flatnonzero(short & early))
    return log, log.end_times >= np.sort(log.start_times)[int(0.8 * log.case_count)]


def prepared_for(name: str) -> Prepared:
    log = procinv.read_log(log_path(harness.LOGS[name]), lifecycle="ignore", reader="stream")
    bare = log.without([attribute.name for attribute in log.attributes])
    log, tested = kept_cases(bare, *PROTOCOL[name][:2])
    examples = replace(Examples.from_log(log), held_out=tested)
    return prepare_examples(examples, PrepareOptions(open_cases="none"))


def work(name: str) -> harness.Result:
    scores = train_run(prepared_for(name), TrainOptions()).record.evaluation
    return {"events": scores.examples, "ours": scores.accuracy, "n-gram": scores.baselines.ngram}


def main() -> None:
    jobs = [(name,) for name in PROTOCOL]
    results = harness.run_jobs(work, jobs, harness.parser(__doc__).parse_args())
    rows = [
        [
            name,
            f"{result['events']:,}",
            *(f"{published:.2f}" for published in PROTOCOL[name][2:]),
            *(f"{100 * result[who]:.2f}" for who in ("n-gram", "ours")),
        ]
        for (name,), result in results.items()
    ]
    heading = ["Log", "Test events", "Best RNN", "Best language model", "n-gram", "procinv"]
    harness.publish("language-models", heading, rows)


if __name__ == "__main__":
    main()
