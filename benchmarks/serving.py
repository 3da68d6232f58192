"""How fast `serve` answers on loopback, and whether clients at once get the answers of `predict`.

    python benchmarks/serving.py [LOG]

Two runs are trained with default settings: one for the next activity, one with every forecast.
Last, the server refuses the largest bad requests, while /health is asked. That part needs Linux.
"""

import json
import re
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from http.client import HTTPConnection
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

import procinv
from procinv.core.registry import TARGETS
from procinv.serving.messages import MOST_BYTES
from procinv_datasets.planting import telling_activity
from public_logs import log_path

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from request_bodies import request_cases

CLIENTS = 8
REQUESTS = 500
# The start of a body, the item that fills it, and its end.
REFUSED = {
    "empty cases": ('{"cases":[', "{}", "]}"),
    "numbers as cases": ('{"cases":[', "0", "]}"),
    "empty events": ('{"cases":[{"id":1,"events":[', "{}", "]}]}"),
    "too many events": ('{"cases":[{"id":1,"events":[', '{"activity":1}', "]}]}"),
    "lists as a value": (
        '{"cases":[{"id":1,"events":[{"activity":1,"attributes":{"a":[',
        "[]",
        "]}}]}]}",
    ),
    "NaN as cases": ('{"cases":[', "NaN", "]}"),
}


@contextmanager
def served(folder):
    """The port and the id of a `procinv serve` process."""
    start = "from procinv_cli.main import main; main()"
    command = [sys.executable, "-c", start, "serve", "--run", folder, "--port", "0"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
        try:
            yield int(re.search(r"127\.0\.0\.1:(\d+)", server.stderr.readline())[1]), server.pid
        finally:
            server.terminate()


def client(port, bodies, expected, seed):
    """For each request: its milliseconds, whether it failed, and whether its answer was wrong."""
    results = []
    with closing(HTTPConnection("127.0.0.1", port, timeout=60)) as connection:
        for case in np.random.default_rng(seed).integers(len(bodies), size=REQUESTS):
            started = time.perf_counter()
            connection.request(
                "POST", "/predict", bodies[case], {"Content-Type": "application/json"}
            )
            response = connection.getresponse()
            answer = json.load(response)
            milliseconds = 1000 * (time.perf_counter() - started)
            failed = response.status != 200
            wrong = not failed and not same(answer["predictions"][0], expected[case])
            results.append((milliseconds, failed, wrong))
    return results


def same(served, predicted):
    return all(
        abs(value - predicted[key]) < 1e-3 if isinstance(value, float) else value == predicted[key]
        for key, value in served.items()
    )


def measure(name, port, bodies, expected, clients=1):
    started = time.perf_counter()
    with ThreadPoolExecutor(clients) as pool:
        results = list(pool.map(lambda seed: client(port, bodies, expected, seed), range(clients)))
    milliseconds, failed, wrong = np.concatenate(results).T
    rate = len(milliseconds) / (time.perf_counter() - started)
    median, slow = np.percentile(milliseconds, [50, 95])
    print(
        f"{name}, {clients} x {REQUESTS} requests: median {median:.1f} ms, "
        f"95th percentile {slow:.1f} ms, "
        f"{rate:.0f} a second, {failed.sum():.0f} errors, {wrong.sum():.0f} wrong answers",
        flush=True,
    )


def largest(start, item, end):
    count = (MOST_BYTES - len(start + end)) // (len(item) + 1)
    return (start + ",".join([item] * count) + end).encode()


def status_of(port, method, path, body=None):
    with closing(HTTPConnection("127.0.0.1", port, timeout=60)) as connection:
        connection.request(method, path, body, {"Content-Type": "application/json"})
        return connection.getresponse().status


def megabytes(pid, key):
    return int(re.search(rf"{key}:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())[1]) / 1000


def strain(port, pid, name, body, before):
    waits = []
    with ThreadPoolExecutor(1) as pool:
        refusal = pool.submit(status_of, port, "POST", "/predict", body)
        while not (waits and refusal.done()):
            started = time.perf_counter()
            status_of(port, "GET", "/health")
            waits.append(time.perf_counter() - started)
            time.sleep(0.01)
    print(
        f"{name}: status {refusal.result()}, slowest /health {max(waits):.2f} s, "
        f"peak so far {megabytes(pid, 'VmHWM') - before:.0f} MB more",
        flush=True,
    )


def main(name="helpdesk"):
    path = log_path(name)
    log = procinv.read_log(path, reader="stream")
    cases = np.random.default_rng(0).choice(log.case_count, 500, replace=False)
    running = log.take(cases, np.random.default_rng(0).integers(1, log.lengths[cases] + 1))
    whole, brief = (
        [
            json.dumps({"cases": [case], "suffix": suffix}).encode()
            for case in request_cases(running)
        ]
        for suffix in (True, False)
    )
    print(f"{name}: {len(log.attributes)} attributes in each request")
    with TemporaryDirectory() as folder:
        data = procinv.prepare(log, dir=folder)
        run = procinv.train(data, report=False)
        expected = run.predict(running).to_dict("records")
        with served(run.path) as (port, pid):
            for clients in (1, CLIENTS):
                measure("next activity", port, whole, expected, clients)
            before = megabytes(pid, "VmRSS")
            for fault, parts in REFUSED.items():
                strain(port, pid, fault, largest(*parts), before)

        outcome = {"telling": telling_activity(log)}
        run = procinv.train(data, report=False, target=list(TARGETS), outcome=outcome)
        expected = run.predict(running).to_dict("records")
        with served(run.path) as (port, _):
            measure("every forecast but the suffix", port, brief, expected)
            measure("every forecast", port, whole, expected)


if __name__ == "__main__":
    main(*sys.argv[1:])
