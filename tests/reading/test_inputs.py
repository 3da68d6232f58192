"""Files as users' tools save them, against the answers in each folder's expected.json."""

import json
from pathlib import Path

import pytest
from click.testing import CliRunner

import procinv
from procinv_cli.main import main

INPUTS = Path(__file__).parents[1] / "inputs"
EXPECTED = [
    entry | {"folder": folder}
    for folder in (INPUTS, INPUTS / "exports", INPUTS / "histories")
    for entry in json.loads((folder / "expected.json").read_text(encoding="utf-8"))
]
RUNS = [
    pytest.param(entry, reader, id=f"{entry['file']}-{reader}-{len(entry['args'])}")
    for entry in EXPECTED
    for reader in (("pm4py", "stream") if entry["file"].startswith("xes") else ("auto",))
]


def inspect(*arguments):
    return CliRunner().invoke(main, ["inspect", *map(str, arguments)])


@pytest.mark.parametrize(("entry", "reader"), RUNS)
def test_input_is_read_or_refused_as_expected(entry, reader):
    result = inspect(
        entry["folder"] / entry["file"], *entry["args"], "--reader", reader, "--json", "--cases"
    )
    if "refuse" in entry:
        assert (result.exit_code, result.stdout) == (2, "")
        assert any(words in result.stderr.lower() for words in entry["refuse"])
        return
    if (
        any(words in result.stderr.lower() for words in entry.get("or_say", ()))
        and result.exit_code
    ):
        return
    found = {trace["id"]: trace for trace in json.loads(result.stdout)["traces"]}
    assert {case: trace["activities"] for case, trace in found.items()} == entry["traces"]
    for case, timestamps in entry.get("timestamps", {}).items():
        assert found[case]["timestamps"] == timestamps
    for case, attributes in entry.get("attributes", {}).items():
        assert attributes.items() <= found[case]["attributes"].items()


def test_inspect_counts_and_describes():
    found = json.loads(inspect(INPUTS / "csv_disco_export.csv", "--json").stdout)
    assert (found["cases"], found["events"], found["variants"]) == (2, 7, 2)
    assert found["activities"] == ["Assign", "Close", "Resolve", "Wait"]
    assert found["first_time"] == "2024-03-04T09:00:00Z"
    assert "traces" not in found
    seats = {"name": "Seats", "level": "case", "kind": "number", "distinct": 2, "range": [4, 25]}
    assert (
        seats.items()
        <= next(item for item in found["attributes"] if item["name"] == "Seats").items()
    )


def test_inspect_shows_every_guess_and_writes_nothing(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shown = inspect(INPUTS / "csv_semicolon_decimal_comma.csv", "--cases").stdout
    for guess in ("utf-8", "semicolon", "'Case ID'", "day first", "decimal comma", "UTC"):
        assert guess in shown
    assert "89.9 to 1,234.5" in shown
    assert "R-2: Rechnung erfassen > Stornieren" in shown
    assert not list(tmp_path.iterdir())


def test_inspect_shows_markup_as_text(tmp_path):
    (tmp_path / "log.csv").write_text("case,activity,[red]x\n1,[/bold],\x1b[2J\n")
    shown = inspect(tmp_path / "log.csv").stdout
    assert "[/bold]" in shown
    assert "[red]x" in shown
    assert "\x1b" not in shown


def test_inspect_shows_the_labels_of_texts(tmp_path):
    (tmp_path / "texts.csv").write_text("text,label\ngood,pos\nbad,neg\nfine,pos\n")
    found = json.loads(
        inspect(tmp_path / "texts.csv", "--kind", "text", "--json", "--cases").stdout
    )
    assert found["label_counts"] == {"pos": 2, "neg": 1}
    assert (found["traces"][1]["text"], found["traces"][1]["label"]) == ("bad", "neg")
    assert "66.7%" in inspect(tmp_path / "texts.csv", "--kind", "text", "--cases").stdout


def test_options_are_flags_in_a_terminal_and_keywords_in_python(tmp_path):
    sound, doubtful = INPUTS / "csv_semicolon_decimal_comma.csv", tmp_path / "log.csv"
    doubtful.write_text("case,activity,date\n1,A,01/02/2024\n1,B,03/04/2024\n")
    in_python = " ".join(procinv.read_log(sound).notes)
    with pytest.raises(procinv.ProcinvError, match="--date-format %d/%m/%Y") as refusal:
        procinv.read_log(doubtful)
    assert "`separator`" in in_python
    assert "--" not in in_python
    assert "`date_format='%d/%m/%Y'`" in refusal.value.__notes__[0]
    assert "--separator" in inspect(sound).stdout
    assert "--separator" in " ".join(json.loads(inspect(sound, "--json").stdout)["notes"])
    assert "--date-format %d/%m/%Y" in inspect(doubtful).stderr
