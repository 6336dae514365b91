"""Finds and runs the `raddle` command, which does all the proving."""

from __future__ import annotations

import functools
import json
import os
import shutil
import subprocess
from importlib import metadata
from pathlib import Path
from typing import Any, Sequence

from ._errors import RaddleError

# All proved, something refuted, and something unknown. Any other status comes with no report.
_REPORTING_STATUSES = (0, 1, 3)
# In a file this is a mistake. It is said only once every statement has been accepted.
_ONLY_SETTINGS = "there is no query to run"


def run(script: str, flags: Sequence[str] = (), directory: Path | None = None) -> str:
    """The report on a script in the query language, whose paths are relative to `directory`."""
    command = [os.environ.get("RADDLE_BINARY") or _installed(), "run", "-", *flags]
    plain = {name: value for name, value in os.environ.items() if name not in ("CLICOLOR_FORCE", "COLUMNS")}
    try:
        done = subprocess.run(command, input=script, capture_output=True, encoding="utf-8", cwd=directory, env=plain)
    except OSError as error:
        raise RaddleError(f"cannot run {command[0]}: {error}") from error
    if done.stderr.rstrip().endswith(_ONLY_SETTINGS):
        return ""
    if done.returncode not in _REPORTING_STATUSES:
        raise RaddleError(done.stderr.rstrip() or f"{command[0]} ended with status {done.returncode}")
    return done.stdout


def ask(script: str, flags: Sequence[str] = (), directory: Path | None = None) -> list[dict[str, Any]]:
    """The entries of the JSON report on a script: one for each query and kernel."""
    report = run(script, ["--format=json", *flags], directory)
    return list(json.loads(report)["queries"]) if report else []


def quoted(text: str | os.PathLike[str]) -> str:
    """A string literal of the query language."""
    escaped = os.fspath(text).replace("\\", "\\\\").replace('"', '\\"').replace("\n", " ")
    return f'"{escaped}"'


@functools.lru_cache(maxsize=None)
def _installed() -> str:
    """The wheel's own binary comes first, since its environment need not be on the path."""
    recorded = [file for wheel in metadata.distributions(name="raddle") for file in wheel.files or ()]
    places = [str(file.locate()) for file in recorded if file.name == "raddle"]
    # `pip install --target` moves the scripts after it has recorded them.
    places.append(str(Path(__file__).parent.parent / "bin" / "raddle"))
    for place in [*places, "raddle"]:
        if found := shutil.which(place):
            return str(Path(found).absolute())
    raise RaddleError("the `raddle` command was not found: install the wheel again, or set RADDLE_BINARY to its path")
