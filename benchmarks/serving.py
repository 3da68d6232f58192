"""How fast `serve` answers on loopback, and whether clients at once get the answers of `predict`.

    PROCINV_DATA=FOLDER python benchmarks/serving.py [LOG]

The run is trained with default settings, and its folder is copied away from its workspace.
"""

import json
import re
import shutil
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
from public_logs import log_path

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from request_bodies import request_cases

CLIENTS = 8
REQUESTS = 500


@contextmanager
def served(folder):
    """The port of a `procinv serve` process."""
    start = "from procinv_cli.main import main; main()"
    command = [sys.executable, "-c", start, "serve", "--run", folder, "--port", "0"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
        try:
            yield int(re.search(r"127\.0\.0\.1:(\d+)", server.stderr.readline())[1])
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
    exact = all(served[key] == predicted[key] for key in ("case", "position", "prediction"))
    return exact and abs(served["probability"] - predicted["probability"]) < 1e-5


def measure(port, bodies, expected, clients):
    started = time.perf_counter()
    with ThreadPoolExecutor(clients) as pool:
        results = list(pool.map(lambda seed: client(port, bodies, expected, seed), range(clients)))
    milliseconds, failed, wrong = np.concatenate(results).T
    rate = len(milliseconds) / (time.perf_counter() - started)
    median, slow = np.percentile(milliseconds, [50, 95])
    print(
        f"{clients} x {REQUESTS} requests: median {median:.1f} ms, 95th percentile {slow:.1f} ms, "
        f"{rate:.0f} a second, {failed.sum():.0f} errors, {wrong.sum():.0f} wrong answers",
        flush=True,
    )


def main(name="helpdesk"):
    path = log_path(name)
    log = procinv.read_log(path, reader="stream")
    cases = np.random.default_rng(0).choice(log.case_count, 500, replace=False)
    running = log.take(cases, np.random.default_rng(0).integers(1, log.lengths[cases] + 1))
    bodies = [json.dumps({"cases": [case]}).encode() for case in request_cases(running)]
    with TemporaryDirectory() as folder:
        run = procinv.train(procinv.prepare(log, dir=Path(folder, "workspace")), report=False)
        expected = run.predict(running).to_dict("records")
        copy = shutil.copytree(run.path, Path(folder, "copy"))
        shutil.rmtree(Path(folder, "workspace"))
        print(f"{name}: {len(log.attributes)} attributes in each request")
        with served(copy) as port:
            for clients in (1, CLIENTS):
                measure(port, bodies, expected, clients)


if __name__ == "__main__":
    main(*sys.argv[1:])
