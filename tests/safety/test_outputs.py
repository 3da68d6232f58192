"""No command writes over a file that it reads, stores or learned from."""

import os
import shutil
from pathlib import Path

import click
import pytest

import procinv
from command_line import call, leaf_commands
from procinv.core.errors import ProcinvError
from procinv.workspace import storage

FORMAT_1 = Path(__file__).parents[1] / "formats" / "1"
QUICK = {"method": "erm", "report": False, "settings": {"steps": 2}}
REFUSED = "will not be written over"


def is_output(option):
    """By its type, its name or its help, so that one made without `flags.output` is tried too."""
    named = {"--out", "--output", "--html", "--csv"} & set(option.opts)
    return named or isinstance(option.type, click.Path) or (option.help or "").startswith("Write")


OUTPUTS = {
    f"{command.name} {option.opts[0]}": (command, option.opts[0])
    for command in leaf_commands()
    for option in command.params
    if isinstance(option, click.Option) and is_output(option)
}
every_output = pytest.mark.parametrize(("command", "flag"), OUTPUTS.values(), ids=OUTPUTS)


@pytest.fixture(scope="module")
def template(tmp_path_factory):
    folder = tmp_path_factory.mktemp("template")
    for name, cases in [("log", range(20)), ("test", range(20, 25)), ("newer", range(25, 30))]:
        rows = [
            f"{n},{step},2024-01-{n + 1:02}T0{i}:00" for n in cases for i, step in enumerate("AB")
        ]
        (folder / f"{name}.csv").write_text("\n".join(["case,activity,timestamp", *rows]))
    (folder / "cases.csv").write_text("case,size\n" + "".join(f"{n},{n % 3}\n" for n in range(30)))
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        procinv.prepare("log.csv", dir="ws", case_table="cases.csv", test_log="test.csv")
        procinv.audit(dir="ws")
        procinv.train(dir="ws", name="run", **QUICK)
    return folder


@pytest.fixture
def project(template, tmp_path, monkeypatch):
    """A copy of the template, which is also a project that has moved. We work from elsewhere."""
    (tmp_path / "elsewhere").mkdir()
    monkeypatch.chdir(tmp_path / "elsewhere")
    return shutil.copytree(template, tmp_path / "project")


def ways_to(file):
    folder = Path(f"way-{len(list(Path().iterdir()))}")
    folder.mkdir()
    (folder / "soft.csv").symlink_to(file)
    (folder / "up").symlink_to(file.parent)
    links = [folder / "soft.csv", folder / "up" / file.name]
    return [file, os.path.relpath(file), folder / "absent/../up" / file.name, *links]


def assert_refused(command, flag, file, log, *more):
    takes_log = any(isinstance(param, click.Argument) for param in command.params)
    before = file.read_bytes()
    for way in ways_to(file):
        result = call(command.name, *[log] * takes_log, flag, way, *more, status=2)
        assert REFUSED in " ".join(result.stderr.split()), way
    assert file.read_bytes() == before


def test_the_known_outputs_are_found():
    known = {"monitor --html", "report --csv", "report --html", "predict --out", "plant --out"}
    assert known <= set(OUTPUTS)


@every_output
def test_what_a_command_reads_is_kept(command, flag, project):
    if not any(isinstance(param, click.Argument) for param in command.params):
        return
    newer = project / "newer.csv"
    assert_refused(command, flag, newer, newer)
    assert_refused(command, flag, newer, project)
    assert_refused(command, flag, newer, project / "log.csv", "--case-table", newer)


@every_output
def test_the_sources_and_files_of_a_workspace_are_kept(command, flag, project, template):
    stored = [it for it in template.glob("ws/**/[!.]*") if it.is_file()]
    assert {it.parent.name for it in stored} == {"data", "audit", "run"}
    for file in [template / "log.csv", template / "cases.csv", template / "test.csv", *stored]:
        assert_refused(command, flag, file, project / "newer.csv", "--dir", template / "ws")


@every_output
def test_a_format_1_workspace_knows_its_source_by_name(command, flag, project):
    old = shutil.copytree(FORMAT_1 / "log", project / "old")
    assert_refused(command, flag, project / "log.csv", project / "newer.csv", "--dir", old)


def test_a_source_is_known_after_the_project_has_moved_and_after_an_edit(project):
    call("report", "--dir", project / "ws", "--csv", project / "log.csv", status=2)
    procinv.prepare(project / "newer.csv", dir=project / "ws")
    call("report", "--dir", project / "ws", "--csv", project / "log.csv", status=2)
    (project / "newer.csv").write_text("next month's export")
    call("report", "--dir", project / "ws", "--csv", project / "newer.csv", status=2)


def test_a_run_named_by_its_path_brings_its_sources(project):
    alone = shutil.copytree(project / "ws/runs/run", project / "alone")
    for run in (project / "ws/runs/run", alone):
        for file in (project / "log.csv", run / "run.json"):
            assert "written over" in call("report", "--run", run, "--csv", file, status=2).stderr


def test_any_other_file_is_replaced(project):
    for file in (Path("log.csv"), project / "ws/runs/run/report.html", project / "ws/mine.csv"):
        file.write_text("last week's")
        call("report", "--dir", project / "ws", "--csv", file)
        assert "size" in file.read_text()


@every_output
def test_a_place_that_cannot_be_written_is_refused_before_any_reading(command, flag, project):
    log = ["absent.csv"] * any(isinstance(param, click.Argument) for param in command.params)
    result = call(command.name, *log, flag, project / "log.csv" / "out.csv", status=2)
    assert "Cannot write" in result.stderr


def test_two_outputs_cannot_share_a_file(project):
    result = call("report", "--dir", project / "ws", "--csv", "x", "--html", "./x", status=2)
    assert "Two outputs" in result.stderr


@pytest.mark.parametrize("name", ["compare/comparison.csv", "reproduce/datasets.csv"])
def test_outputs_with_fixed_names_are_guarded(project, name):
    log = project / "ws" / name
    log.parent.mkdir()
    procinv.prepare(shutil.copy(project / "log.csv", log), dir=project / "ws")
    result = call(log.parent.name, "--dir", project / "ws", status=2)
    assert REFUSED in " ".join(result.stderr.split())


def test_a_run_is_not_replaced_with_a_source_in_it(project):
    log = Path(shutil.copy(project / "newer.csv", project / "ws/runs/run"))
    again = {"dir": project / "ws", "name": "run", "overwrite": True}
    with pytest.raises(ProcinvError, match=REFUSED):
        procinv.analyze(log, **again)
    procinv.prepare(log, dir=project / "ws")
    with pytest.raises(ProcinvError, match=REFUSED):
        procinv.train(**again)


def test_another_demo_log_goes_beside_the_first(tmp_path):
    paths = [storage.write_beside(tmp_path / "log.xes", it) for it in (b"one", b"two", b"one")]
    assert [it.name for it in paths] == ["log.xes", "log-2.xes", "log.xes"]
    assert [it.read_bytes() for it in paths] == [b"one", b"two", b"one"]


def test_no_path_is_stored(tmp_path, template):
    procinv.prepare(template / "log.csv", dir=tmp_path)
    assert not any(template.name in it.read_text() for it in tmp_path.rglob("*.json"))
