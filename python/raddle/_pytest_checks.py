"""Checks the launches of each test, and decides its outcome. Under pytest-xdist, this is the workers' half."""

from __future__ import annotations

import contextlib
from typing import Any, Callable

import pytest

from . import _binary
from ._capture import Launches, recording
from ._checker import Checker, LaunchReport, cores
from ._errors import RaddleError
from ._faults import shortened
from ._gpus import DEFAULT_GPU
from ._launch import AllowedRace, Launch
from ._summary import counted


class Checks:
    def __init__(self, config: pytest.Config) -> None:
        # A binary that cannot run is one error, and not an unknown for each launch.
        _binary.ask("")
        self._config = config
        self._checker: Checker | None = None
        self._launches = Launches()
        self._allow: list[AllowedRace] = []
        self._cleanup = contextlib.ExitStack()
        config.add_cleanup(self._cleanup.close)
        options = config.known_args_namespace
        capturing = recording(options.raddle_gpu or DEFAULT_GPU, options.raddle_inductor, self._on_launch)
        self._host = self._cleanup.enter_context(capturing).host

    def _on_launch(self, launch: Launch) -> None:
        self._launches.add(launch)
        if self._checker:
            self._checker.start(launch, self._allow)

    def pytest_sessionstart(self) -> None:
        workers = getattr(self._config, "workerinput", {}).get("workercount", 1)
        self._checker = Checker(self._config.option.raddle_timeout, max(cores() // workers, 1))
        self._cleanup.callback(self._checker.close)

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_setup(self, item: pytest.Item) -> None:
        self._host.start_afresh()
        self._allow = []
        try:
            self._allow = [AllowedRace(*it.args, **it.kwargs) for it in item.iter_markers("raddle_allow_race")]
        except (RaddleError, TypeError) as error:
            raise pytest.fail.Exception(f"raddle_allow_race: {error}", pytrace=False) from None

    def pytest_runtest_makereport(self, item: pytest.Item, call: pytest.CallInfo[None]) -> pytest.TestReport | None:
        """Runs after unittest's failures are known, and before `xfail` is applied."""
        if self._checker is None or (call.when == "setup" and call.excinfo is None):
            return None
        launches, self._launches = self._launches, Launches()
        checked = self._checker.check(launches, self._allow)
        if directory := self._config.option.raddle_save:
            launches.save(self._config.invocation_params.dir / directory, self._allow)
        stop = self._stop(call)
        is_excused = call.excinfo is None or stop is not None
        is_unreal = self._host.has_skipped_kernel or self._host.has_used_missing_result
        is_not_run = False
        if faults := self._faults(checked):
            if not is_excused and call.excinfo:
                faults += f"\n\nThe test also raised {call.excinfo.exconly()}"
            call.excinfo = _raised(lambda: pytest.fail(faults, pytrace=False))
        elif is_unreal and is_excused and call.when != "teardown":
            reason = f"checked, but not run: no GPU ran its {counted(len(checked), 'launch', 'es')}"
            call.excinfo = _raised(lambda: _skip(reason + (f"; {stop}" if stop else "")))
            is_not_run = True
        report = pytest.TestReport.from_item_and_call(item, call)
        entries = [{**entry, "test": item.nodeid} for entry in checked.to_json()["kernels"]]
        omissions = [] if call.when == "teardown" else [stop] if stop else self._host.omissions()
        # Pytest-xdist sends a report's attributes to the controller.
        vars(report)["raddle"] = {"kernels": entries, "is_not_run": is_not_run, "omissions": omissions}
        return report

    def _faults(self, checked: LaunchReport) -> str:
        unknown = checked.explain("unknown") if self._config.option.raddle_strict else ""
        return "\n\n".join(filter(None, [checked.explain("refuted"), unknown]))

    def _stop(self, call: pytest.CallInfo[None]) -> str | None:
        """Where the test ended, if that may be only because kernels did not run."""
        error = call.excinfo
        if call.when == "teardown" or error is None or not self._host.has_used_missing_result:
            return None
        if error.errisinstance((pytest.skip.Exception, pytest.xfail.Exception)):
            return None
        own = [entry for entry in error.traceback if _is_program(entry)] or list(error.traceback)
        place = f"{shortened(str(own[-1].path))}:{own[-1].lineno + 1}"
        return f"it stopped with {error.typename} at {place}, after it used a result that no kernel computed"


def _is_program(entry: Any) -> bool:
    package = entry.frame.f_globals.get("__name__", "").partition(".")[0]
    return package not in (__package__, "torch", "numpy", "unittest", "_pytest")


def _skip(reason: str) -> None:
    raise pytest.skip.Exception(reason, _use_item_location=True)


def _raised(action: Callable[[], None]) -> pytest.ExceptionInfo[BaseException] | None:
    return pytest.CallInfo.from_call(action, "call").excinfo
