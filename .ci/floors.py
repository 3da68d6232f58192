"""Prints pip constraints that hold each direct dependency, but for torch, at its declared floor."""

import re
import tomllib
from pathlib import Path

project = tomllib.loads((Path(__file__).parents[1] / "pyproject.toml").read_text())["project"]
extras = project["optional-dependencies"]
for requirement in project["dependencies"] + extras["server"] + extras["cluster"] + extras["sql"]:
    name, floor = re.fullmatch(r"([\w-]+)(?:\[\w+\])?(?:>=(.+))?", requirement).groups()
    if floor and name != "torch":
        print(f"{name}=={floor}")
