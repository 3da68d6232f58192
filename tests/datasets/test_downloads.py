import hashlib
import io
import json
import threading
import zipfile
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from click.testing import CliRunner

from procinv.core.errors import ProcinvError
from procinv_cli.main import main
from procinv_datasets import catalogue
from procinv_datasets.catalogue import DataFile, Dataset
from procinv_datasets.downloads import fetch

LOG = b"case,activity\n1,Pay\n" * 10_000
CHECKSUM = f"sha256:{hashlib.sha256(LOG).hexdigest()}"
PUBLIC = catalogue.catalogue()


def zipped(members):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, text in members.items():
            archive.writestr(name, text)
    return buffer.getvalue()


def damaged_zip():
    whole = zipped({"toy.csv": LOG})
    return whole[:37] + b"\xff" * 20 + whole[57:]


PAGES = {
    "/log": LOG,
    "/cut": LOG,
    "/empty": b"",
    "/portal": b"\n<!DOCTYPE html><p>Sign in",
    "/damaged.zip": damaged_zip(),
    "/set.zip": zipped(
        {"a/train.tsv": "t", "a/rest/x.txt": "x", "a/rest/deep/y.txt": "y", "z": ""}
    ),
}


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.requests.append(self.path)
        if self.path not in PAGES:
            return self.send_error(404)
        self.send_response(200)
        self.send_header("Content-Length", str(len(PAGES[self.path])))
        self.end_headers()
        self.wfile.write(LOG[:100] if self.path == "/cut" else PAGES[self.path])

    def log_message(self, *args):
        pass


@pytest.fixture
def server():
    with HTTPServer(("127.0.0.1", 0), Handler) as running:
        running.requests = []
        running.url = f"http://127.0.0.1:{running.server_port}"
        threading.Thread(target=running.serve_forever, args=(0.01,), daemon=True).start()
        yield running
        running.shutdown()


@pytest.fixture
def offer(monkeypatch, tmp_path):
    """Replaces the catalogue by one data set, 'toy', of the given files."""
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setenv("PROCINV_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("PROCINV_DATA", str(tmp_path / "local"))
    (tmp_path / "local" / "logs").mkdir(parents=True)

    def replace(*files):
        toy = Dataset("toy", "log", "A toy", "a source", "a citation", "free", files)
        monkeypatch.setattr(catalogue, "catalogue", lambda: {"toy": toy})

    return replace


def test_a_download_is_checked_reported_and_kept(server, offer):
    offer(DataFile("toy.csv", f"{server.url}/log", CHECKSUM))
    reports = []
    found = fetch("toy", progress=lambda *report: reports.append(report))
    assert found.paths[0].read_bytes() == LOG
    assert list(found.paths[0].parent.iterdir()) == [found.paths[0]]
    assert reports[0][1] < len(LOG)
    assert reports[-1] == ("downloading toy.csv", len(LOG), len(LOG))
    assert fetch("toy") == found
    assert server.requests == ["/log"]


def test_files_and_folders_come_out_of_one_download_of_their_archive(server, offer):
    url = f"{server.url}/set.zip"
    offer(
        DataFile("set/train.tsv", url, member="a/train.tsv"), DataFile("more", url, member="rest")
    )
    train, more = fetch("toy").paths
    assert train.read_text() == "t"
    assert (more / "deep" / "y.txt").read_text() == "y"
    assert server.requests == ["/set.zip"]


@pytest.mark.parametrize(
    ("page", "details", "cause"),
    [
        ("/log", {"checksum": "md5:" + "0" * 32}, "checksum"),
        ("/cut", {}, "broke off"),
        ("/gone", {}, "404"),
        ("/empty", {}, "empty"),
        ("/portal", {}, "web page"),
        ("/damaged.zip", {"member": "toy.csv"}, "not a zip archive"),
        ("/log", {"member": "toy.csv"}, "not a zip archive"),
        ("/set.zip", {"member": "toy.csv"}, "holds 'toy.csv'"),
    ],
)
def test_a_failed_download_leaves_nothing_and_says_what_to_put_where(
    server, offer, tmp_path, page, details, cause
):
    offer(
        DataFile("first.csv", f"{server.url}/log"),
        DataFile("toy.csv", server.url + page, **details),
    )
    with pytest.raises(ProcinvError, match=cause) as failure:
        fetch("toy")
    assert "'toy.csv'" in str(failure.value)
    assert str(tmp_path / "local") in str(failure.value)
    assert not list((tmp_path / "cache").rglob("*.csv"))
    assert catalogue.locate(catalogue.dataset_named("toy")) is None


def test_a_local_sample_serves_until_the_original_is_asked_for(server, offer, tmp_path):
    offer(DataFile("toy.csv", f"{server.url}/log", copies={"part.csv": "sample"}))
    part = tmp_path / "local" / "logs" / "part.csv.gz"
    part.touch()
    assert fetch("toy") == catalogue.LocalData((part,), "sample")
    assert server.requests == []
    assert fetch("toy", original=True).origin == "original"
    assert catalogue.require("toy").paths[0].read_bytes() == LOG


def test_the_commands_fetch_and_list(server, offer):
    offer(DataFile("toy.csv", f"{server.url}/log"))
    run = CliRunner().invoke
    assert "procinv datasets fetch toy" in run(main, ["datasets", "list"]).stdout
    fetched = json.loads(run(main, ["datasets", "fetch", "toy", "--json"]).stdout)
    assert (fetched["available"], fetched["data"], fetched["terms"]) == (True, "original", "free")
    assert json.loads(run(main, ["datasets", "list", "--json"]).stdout) == {"datasets": [fetched]}
    unknown = run(main, ["datasets", "fetch", "tyo"])
    assert unknown.exit_code == 2
    assert "toy" in unknown.stderr


def test_the_catalogue_credits_every_data_set():
    assert {"sst2", "agnews", "har", "bpic2018", "bpic2019", "glove", "sepsis"} <= set(PUBLIC)
    assert all(item.source and item.citation and item.terms for item in PUBLIC.values())


@pytest.mark.real_data
def test_the_public_files_are_recognised(real_data, monkeypatch, tmp_path):
    monkeypatch.setenv("PROCINV_CACHE", str(tmp_path))
    found = [catalogue.locate(dataset) for dataset in PUBLIC.values()]
    known = {path.name.split(".")[0] for local in found if local for path in local.paths}
    # The exports and the logs with known changes are test inputs, and no published data sets.
    files = (path for kind in ("logs", "text", "sensor") for path in (real_data / kind).iterdir())
    assert known >= {path.name.split(".")[0] for path in files}
