"""Checks launches in the background, each distinct one once."""

from __future__ import annotations

import os
import tempfile
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from typing import Any, Iterable, NamedTuple, Sequence

from . import _binary
from ._errors import RaddleError, RefutedError
from ._headroom import Headroom, find_headroom
from ._launch import AllowedRace, Launch
from ._outcome import Outcome, unchecked_entry
from ._results import Displayed, Verdict, worst
from ._summary import summarise

#: In seconds, for each launch. One that is still open by then seldom closes later, and its test is waiting.
DEFAULT_TIMEOUT = 5


class LaunchReport(Displayed, Sequence[Outcome]):
    """The outcome of each launch."""

    def __init__(self, outcomes: Iterable[Outcome], warnings: Sequence[str] = ()) -> None:
        self._outcomes = list(outcomes)
        self.warnings = tuple(warnings)

    def __len__(self) -> int:
        return len(self._outcomes)

    def __getitem__(self, index: int) -> Outcome:  # type: ignore[override]
        return self._outcomes[index]

    def __repr__(self) -> str:
        return f"<raddle.LaunchReport {[(it.launch.kernel.name, it.verdict) for it in self]}>"

    def __str__(self) -> str:
        summary = "\n".join(summarise(self.to_json()["kernels"], self.warnings))
        return f"{self.explain('refuted')}\n\n{summary}".lstrip()

    @property
    def verdict(self) -> Verdict | None:
        """The worst verdict, or `None` if nothing was launched."""
        return worst(outcome.verdict for outcome in self)

    def explain(self, verdict: Verdict) -> str:
        """The first launch of each kernel that has this verdict for some set of properties."""
        alike: dict[tuple[str, ...], list[Outcome]] = {}
        for outcome in (it for it in self if it.verdict == verdict):
            failing = (name for name, check in outcome.checks.items() if check.verdict == verdict)
            alike.setdefault((outcome.launch.kernel.name, *failing), []).append(outcome)
        return "\n\n".join(
            str(first) + (f"\n  and so for {len(rest)} more of its launches" if rest else "")
            for first, *rest in alike.values()
        )

    def raise_if_refuted(self) -> None:
        __tracebackhide__ = True
        if self.verdict == "refuted":
            raise RefutedError(self.explain("refuted"))

    def to_json(self) -> dict[str, Any]:
        """In the layout of `raddle check --format json`."""
        return {"version": 1, "kernels": [outcome.to_json() for outcome in self], "warnings": list(self.warnings)}


class _Finding(NamedTuple):
    entry: dict[str, Any]
    headroom: Headroom | None


class Checker:
    """Runs one `raddle` process for each launch, `jobs` at a time."""

    def __init__(self, timeout: float | None = None, jobs: int | None = None) -> None:
        self._flags = ["--no-safe-if", "--jobs=1", f"--timeout={DEFAULT_TIMEOUT if timeout is None else timeout}"]
        self._pool = ThreadPoolExecutor(jobs or cores(), thread_name_prefix="raddle")
        self._findings: dict[tuple[str, tuple[AllowedRace, ...]], Future[_Finding]] = {}
        # For each kernel, the finding on its first launch, which has the headroom.
        self._first: dict[tuple[str, str], Future[_Finding]] = {}

    def start(self, launch: Launch, allow: Sequence[AllowedRace] = ()) -> Future[_Finding]:
        """Begins to check a launch, unless an equal one has been begun."""
        allow = tuple(race for race in allow if not launch.obstacle and race.buffers(launch))
        key, kernel = (launch.digest(), allow), (launch.kernel.file, launch.kernel.name)
        if key not in self._findings:
            self._findings[key] = self._pool.submit(self._find, launch, allow, is_first=kernel not in self._first)
        self._first.setdefault(kernel, self._findings[key])
        return self._findings[key]

    def check(self, launches: Iterable[Launch], allow: Sequence[AllowedRace] = ()) -> LaunchReport:
        findings = [(launch, self.start(launch, allow)) for launch in launches]
        return LaunchReport(
            Outcome(launch, own.result().entry, self._first[launch.kernel.file, launch.kernel.name].result().headroom)
            for launch, own in findings
        )

    def close(self) -> None:
        self._pool.shutdown(cancel_futures=True)

    def _find(self, launch: Launch, allow: Sequence[AllowedRace], *, is_first: bool) -> _Finding:
        entry = self._run(launch, allow)
        if not is_first:
            return _Finding(entry, None)
        if any((check["property"], check["verdict"]) == ("overflow", "unknown") for check in entry["checks"]):
            return _Finding(entry, Headroom("unknown", "whether offsets wrap is unknown even at the tested size"))
        return _Finding(entry, find_headroom(launch))

    def _run(self, launch: Launch, allow: Sequence[AllowedRace]) -> dict[str, Any]:
        if launch.obstacle:
            return unchecked_entry(launch.obstacle)
        # Further faults take long to find. They matter where the first may rest on contents that are not known.
        may_doubt = any(buffer.contents is None and buffer.remark for buffer in launch.buffers)
        flags = self._flags if may_doubt else [*self._flags, "--max-faults=1"]
        with tempfile.TemporaryDirectory(prefix="raddle-") as folder:
            script = launch.save(Path(folder, "launch.rad"), allow).read_text(encoding="utf-8")
            try:
                (entry,) = _binary.ask(script, flags, Path(folder))
            except RaddleError as error:
                return unchecked_entry(str(error).strip())
        return entry


def cores() -> int:
    """Those that this process may use, which in a container can be far fewer than the machine has."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
