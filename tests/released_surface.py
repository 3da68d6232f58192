"""What a program can see of procinv, as a set of facts, one a line.

To pin a release, save the output of `python tests/released_surface.py` as
`tests/released/VERSION.txt`, less the facts that its manual does not show.
"""

import dataclasses
import inspect
import os
import re
import shutil
from contextlib import chdir
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest import mock

import click
from fastapi.testclient import TestClient

import procinv
from command_line import document, leaf_commands
from procinv.serving.app import create_app
from procinv_datasets import simulator
from procinv_datasets.paper import sources

STORED = Path(__file__).resolve().parent / "formats" / "1"
BRIEF = ("--set", "steps=2")
_KEYED_BY_DATA = ("activity_counts", "label_counts", "planted", "traces[].attributes", "endings")
_RESULTS = {
    "audit": "attributes spurious answer to_dict to_csv",
    "report": "attributes spurious suppressed answer to_dict to_csv to_html",
    "monitor": "accuracy expected_accuracy changed new_activities attributes to_dict to_html",
    "run": "name path",
    "comparison": "table plot save",
}


def arguments():
    functions = {name: getattr(procinv, name) for name in procinv.__all__}
    del functions["ProcinvError"]
    methods = inspect.getmembers(procinv.Run, inspect.isfunction)
    functions |= {f"Run.{name}": method for name, method in methods if name[0] != "_"}
    yield from (f"procinv.{name}" for name in procinv.__all__)
    for name, function in functions.items():
        for place, it in enumerate(inspect.signature(function).parameters.values()):
            if it.kind is it.VAR_KEYWORD:
                yield f"{name}(**)"
                continue
            default = (
                ""
                if it.default is it.empty
                else f"={getattr(it.default, '__name__', it.default)!r}"
            )
            yield f"{name}({it.name})"
            yield from [f"{name}({it.name}{default})"] * bool(default)
            yield from [f"{name}({it.name}) at {place}"] * (it.kind is not it.KEYWORD_ONLY)


def flags():
    for command in leaf_commands():
        for it in command.params:
            listed = re.fullmatch(r"\[(.*\|.*)\]", it.metavar or "")
            choices = getattr(it.type, "choices", listed[1].split("|") if listed else ())
            for flag in it.opts if isinstance(it, click.Option) else ["ARGUMENT"]:
                fact = f"{command.name} {flag}"
                yield f"{fact} is a switch" if getattr(it, "is_flag", False) else fact
                yield from [f"{fact} repeats"] * (it.multiple or it.nargs < 0)
                yield from [f"{fact} is optional"] * (not it.required and flag == "ARGUMENT")
                yield from (f"{fact} {choice}" for choice in choices)


def keys(value, path):
    if isinstance(value, list):
        for item in value:
            yield from keys(item, f"{path}[]")
    elif isinstance(value, dict) and not path.endswith(_KEYED_BY_DATA):
        for key, item in value.items():
            yield f"{path}.{key}"
            yield from keys(item, f"{path}.{key}")


def documents():
    log = shutil.copy(STORED / "log.csv", ".")
    shutil.copytree(STORED / "log", "procinv-out")
    Path("sepsis.xes").touch()
    calls = [
        ("inspect", log, "--cases"),
        ("inspect", STORED / "text.csv", "--kind", "text"),
        ("evaluate",),
        ("evaluate", log),
        ("report", "--run", "easp"),
        ("predict", log, "--run", "easp", "--top", 2, "--explain"),
        ("monitor", log, "--run", "easp"),
        ("prepare", log),
        ("train", "--method", "erm", "--no-report", *BRIEF),
        ("compare", "--methods", "erm", "--seeds", 1, *BRIEF),
        ("plant", log, "--out", "planted.csv"),
        (
            "reproduce",
            "bpic2018",
            "--seeds",
            1,
            "--workers",
            1,
            "--set",
            "steps=1",
            "--set",
            "width=2",
        ),
        ("datasets", "list"),
        ("datasets", "fetch", "sepsis"),
    ]
    for words in calls:
        yield from keys(document(*words), f"{' '.join(words[: 1 + (words[0] == 'datasets')])}")
    # The demo's log, small but still large enough for the audit to have evidence to show.
    simulate, analyze = simulator.simulate_purchasing, procinv.analyze
    with (
        mock.patch.object(simulator, "simulate_purchasing", lambda seed: simulate(400, seed=seed)),
        mock.patch("procinv.api.analyze", partial(analyze, settings={"steps": 2})),
    ):
        yield from keys(document("demo"), "demo")
    yield from keys(document("audit"), "audit")
    yield from keys(document("train", "--method", "easp", *BRIEF), "train")
    yield from keys(document("analyze", log, "--method", "erm", *BRIEF), "analyze")


def results():
    log, quick = STORED / "log.csv", {"settings": {"steps": 2}}
    data = procinv.prepare(procinv.read_log(log))
    run = procinv.train(data, method="erm", **quick)
    found = {
        "audit": procinv.audit(data),
        "report": run.report(),
        "monitor": run.monitor(log),
        "run": run,
        "comparison": procinv.compare(data, methods="erm", seeds=1, **quick),
    }
    for name, result in found.items():
        yield from (f"{name}.{it}" for it in _RESULTS[name].split() if hasattr(result, it))
    scores = run.evaluate()
    values = {"summary": data.summary, "evaluation": scores, "answer": found["report"].answer}
    for name, value in values.items():
        yield from keys(dataclasses.asdict(value), name)
    tables = {
        "audit.attributes": found["audit"].attributes,
        "report.attributes": found["report"].attributes,
        "comparison.table": found["comparison"].table,
    }
    for name, table in tables.items():
        yield from (f"{name}[{column}]" for column in table)
    for place, column in enumerate(run.predict(log, top=2, explain=True)):
        yield f"predict[{column}] at {place}"


def keywords():
    """With their defaults, and the settings of each method."""
    data = procinv.prepare(STORED / "log.csv")
    given = {"read": data.examples.log.schema.options, "prepare": data.options}
    for method in ("erm", "inv-erm", "irm", "easp", "easp-audit"):
        record = procinv.train(data, method=method, report=False, settings={"steps": 1}).record
        given["train"] = record.options
        yield from (f"setting {method} {name}" for name in record.settings)
    for step, options in given.items():
        yield from (f"keyword {step} {it}={value!r}" for it, value in vars(type(options)()).items())


def routes():
    client = TestClient(
        create_app(procinv.load_run("easp", dir=shutil.copytree(STORED / "log", "w")))
    )
    for path, verbs in client.get("/openapi.json").json()["paths"].items():
        for verb, route in verbs.items():
            yield from (f"{verb} {path} {status}" for status in route["responses"])
    yield f"get /docs {client.get('/docs').status_code}"


def facts(part):
    with (
        TemporaryDirectory() as folder,
        chdir(folder),
        mock.patch.dict(os.environ, PROCINV_DIR="", PROCINV_DATA=folder, PROCINV_CACHE=folder),
        mock.patch.object(sources, "_STAND_IN_CASES", 40),
    ):
        return {f"{part.__name__}: {fact}" for fact in part()}


PARTS = (arguments, keywords, results, flags, documents, routes)

if __name__ == "__main__":
    print(*sorted(fact for part in PARTS for fact in facts(part)), sep="\n")
