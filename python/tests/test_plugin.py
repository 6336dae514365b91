"""`pytest --raddle`, run on `suite.py` as a user would run it."""

import json
import re
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest

SUITE = Path(__file__).with_name("suite.py")
NOT_RUN = "CHECKED, NOT RUN"


def run(*options, directory=None):
    command = [sys.executable, "-m", "pytest", "-p", "no:cacheprovider", SUITE, *options]
    done = subprocess.run(command, capture_output=True, text=True, cwd=directory)
    return SimpleNamespace(status=done.returncode, output=done.stdout + done.stderr)


@pytest.fixture(scope="module", params=["0", "2"], ids=["alone", "xdist"])
def checked(request, tmp_path_factory):
    directory = tmp_path_factory.mktemp("checked")
    options = ["-v", "-n", request.param, "--raddle", "--raddle-json", "report.json", "--raddle-save", "saved"]
    result = run(*options, directory=directory)
    result.kernels = json.loads((directory / "report.json").read_text())["kernels"]
    result.saved = sorted(file.name.split("-")[0] for file in directory.glob("saved/*.rad"))
    return result


def test_each_test_gets_its_outcome(checked):
    outcomes = {}
    for line in checked.output.split("= ERRORS =")[0].splitlines():
        if (name := re.search(r"::test_(\w+)", line)) and (outcome := re.search(rf"{NOT_RUN}|[A-Z]{{5,}}", line)):
            outcomes[name[1]] = outcome[0]
    assert checked.status == 1
    assert outcomes == {
        "no_kernel": "PASSED",
        "assertion_on_a_result": NOT_RUN,
        "assertion_that_holds_by_chance": NOT_RUN,
        "assertion_on_a_shape": "FAILED",
        "fault_after_a_comparison": "FAILED",
        "fault_in_a_fixture": "FAILED",
        "unknown": NOT_RUN,
        "allowed_race": NOT_RUN,
        "same_race_not_allowed": "FAILED",
        "marker_without_a_reason": "ERROR",
        "expected_fault": "XFAIL",
        "unittest": NOT_RUN,
    }


@pytest.mark.parametrize(
    "text",
    [
        "out-of-bounds access to `out` in fill_unmasked",
        "raddle_allow_race: an allowed race needs names and a reason",
        "any program may win",
        "test_assertion_on_a_result may be missing: it stopped with AssertionError",
        "note: offsets into `source` wrap from grid.x = 33554433",
        "4 kernels: 1 proved, 1 unknown, 2 refuted",
        "5 tests checked but not run",
    ],
)
def test_the_output_explains(checked, text):
    assert text in checked.output


def test_reports_and_query_files_are_written(checked):
    own = [it for it in checked.kernels if it["test"].endswith("suite.py::test_fault_after_a_comparison")]
    bounds = {it["name"]: check["verdict"] for it in own for check in it["checks"] if check["property"] == "bounds"}
    assert bounds == {"copy": "proved", "fill_unmasked": "refuted"}
    assert checked.saved == ["copy", "fill_unmasked", "scatter", "stamp", "stamp"]


@pytest.mark.parametrize(("options", "status"), [((), 0), (("--raddle-strict",), 1)])
def test_an_unknown_fails_only_a_strict_run(options, status):
    assert run("--raddle", "-k", "test_unknown", *options).status == status


def test_without_the_flag_nothing_changes():
    result = run("--strict-markers")
    assert (result.status, "12 skipped" in result.output) == (0, True)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--raddle-json=report.json"], "--raddle-json needs --raddle"),
        (["--raddle", "--raddle-timeout=-1"], "invalid seconds value"),
        (["--raddle", f"--raddle-json={SUITE}/report.json"], "--raddle-json: "),
    ],
)
def test_a_wrong_option_is_a_usage_error(options, message):
    result = run(*options)
    assert (result.status, message in result.output) == (pytest.ExitCode.USAGE_ERROR, True)
