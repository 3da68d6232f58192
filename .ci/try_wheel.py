"""Uses an installed procinv that has no extras. The argument is the checkout it was built from."""

import importlib.util
import json
import shutil
import subprocess
import sys
from pathlib import Path

PROGRAM = Path(sys.executable).with_name("procinv")
RELEASED = Path(sys.argv[1]) / "tests" / "formats" / "1"


def procinv(*arguments: object, status: int = 0) -> str:
    done = subprocess.run([PROGRAM, *map(str, arguments)], capture_output=True, text=True)
    assert done.returncode == status, done.stdout + done.stderr
    return done.stderr if status else done.stdout


for shadowed in ("cli", "datasets"):
    assert importlib.util.find_spec(shadowed) is None, f"the wheel installs '{shadowed}'"

procinv("demo", "--dir", "demo")
assert json.loads(procinv("report", "--dir", "demo", "--json"))["spurious"] == ["channel"]

procinv("prepare", next(Path("demo").rglob("*.xes*")))
procinv("train", "--method", "easp", "--prefix", 7, "--set", "steps=60")
assert "channel" in procinv("report")

# A run's folder from another install, copied alone, predicts what it predicted there.
shutil.copytree(RELEASED / "log" / "runs" / "easp", "copied")
predicted, expected = (
    [line.split(",")[:3] for line in table.splitlines()]
    for table in (
        procinv("predict", RELEASED / "log.csv", "--run", "copied", "--every-prefix"),
        (RELEASED / "log-easp.csv").read_text(),
    )
)
assert predicted == expected
assert "server" in procinv("serve", "--run", "copied", status=2)
print("The wheel works.")
