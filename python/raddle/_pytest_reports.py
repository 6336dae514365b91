"""Gathers the tests' reports into the summary and the JSON file. Under pytest-xdist, this is the controller's half."""

from __future__ import annotations

import json
from typing import Any

import pytest

from ._summary import counted, summarise


class Reports:
    def __init__(self, config: pytest.Config) -> None:
        self._config = config
        self._kernels: list[dict[str, Any]] = []
        self._omissions: list[str] = []
        self._not_run = 0

    def pytest_sessionstart(self) -> None:
        """Finds out before the tests run whether the file can be written, and leaves no stale report in it."""
        try:
            self._write()
        except OSError as error:
            raise pytest.UsageError(f"--raddle-json: {error}") from error

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if found := getattr(report, "raddle", None):
            self._kernels += found["kernels"]
            self._not_run += found["is_not_run"]
            self._omissions += [f"launches of {report.nodeid} may be missing: {why}" for why in found["omissions"]]

    @pytest.hookimpl(tryfirst=True)
    def pytest_report_teststatus(self, report: pytest.TestReport) -> tuple[str, str, str] | None:
        is_not_run = getattr(report, "raddle", {}).get("is_not_run")
        return ("checked but not run", "c", "CHECKED, NOT RUN") if is_not_run else None

    def pytest_sessionfinish(self) -> None:
        self._kernels.sort(key=lambda kernel: kernel["test"])
        self._write()

    def pytest_terminal_summary(self, terminalreporter: Any) -> None:
        terminalreporter.section("raddle")
        for line in summarise(self._kernels, sorted(self._omissions)):
            terminalreporter.line(line)
        if self._not_run:
            tests = counted(self._not_run, "test")
            terminalreporter.line(f"{tests} checked but not run: without a GPU, assertions on results mean nothing")

    def _write(self) -> None:
        if self._config.option.raddle_json and not hasattr(self._config, "workerinput"):
            file = self._config.invocation_params.dir / self._config.option.raddle_json
            file.parent.mkdir(parents=True, exist_ok=True)
            report = {"version": 1, "kernels": self._kernels, "warnings": sorted(self._omissions)}
            file.write_text(json.dumps(report, indent=2) + "\n", encoding="utf-8")
