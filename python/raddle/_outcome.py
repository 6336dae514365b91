"""What raddle's report means for a captured launch.

The prover lets a buffer without captured contents hold anything. A proof then holds all the more, but a fault may need
contents that the program never has. Such a fault counts as unknown.
"""

from __future__ import annotations

from typing import Any, Iterator, Mapping

from ._faults import describe
from ._headroom import Headroom
from ._launch import ANYWHERE, WIDEST_ACCESS, Launch
from ._results import Check, Displayed, Verdict, Witness, worst


class Outcome(Displayed):
    """The verdicts on one launch. `checks` has them by property."""

    def __init__(self, launch: Launch, entry: Mapping[str, Any], headroom: Headroom | None) -> None:
        self.launch = launch
        self._checks = [_judge(launch, check) for check in entry["checks"]]
        self.checks = {check["property"]: Check.from_json(check) for check in self._checks}
        self.verdict: Verdict = worst(check.verdict for check in self.checks.values()) or "unknown"
        self.assumptions = tuple(_assumptions(launch, entry["assumptions"]))
        # An allowance covers all of a test's launches, so it is no news that it matches no race in one of them.
        warnings = [warning for warning in entry.get("warnings", ()) if ANYWHERE not in warning]
        self.warnings: tuple[str, ...] = (*warnings, *([launch.doubt] if launch.doubt else []))
        has_wrapped = "overflow" in self.checks and self.checks["overflow"].verdict == "refuted"
        #: The size from which the kernel's offsets would wrap, unless they do already.
        self.headroom = None if has_wrapped else headroom

    def __repr__(self) -> str:
        return f"<raddle.Outcome {self.launch.kernel.name}: {self.verdict}>"

    def __str__(self) -> str:
        return describe(self.launch, self.checks.values(), self.assumptions)

    def to_json(self) -> dict[str, Any]:
        """As an entry of `kernels` in the report of `raddle check`."""
        kernel = self.launch.kernel
        optional = {"warnings": list(self.warnings), "headroom": self.headroom and self.headroom.to_json()}
        return {
            "name": kernel.name,
            "symbol": kernel.name,
            "file": kernel.file,
            "launch": {
                "id": self.launch.digest()[:8],
                "caller": self.launch.caller,
                "constants": dict(self.launch.constants),
            },
            "assumptions": list(self.assumptions),
            "checks": self._checks,
            **{name: value for name, value in optional.items() if value},
        }


def unchecked_entry(reason: str) -> dict[str, Any]:
    """Stands for the report on a launch that the prover did not get to."""
    return {"assumptions": [], "checks": [_unknown({"property": "all"}, f"the launch could not be checked: {reason}")]}


def _assumptions(launch: Launch, stated: list[str]) -> Iterator[str]:
    starts = [
        f"{it.name} starts {it.misalignment} past a multiple of {WIDEST_ACCESS}"
        for it in launch.buffers
        if it.misalignment
    ]
    # The launch's own `alignment` property does not use the prover's assumption about where pointers start.
    yield from (assumption for assumption in stated if not (starts and assumption.startswith("for alignment")))
    yield from starts
    yield from (f"{it.name} has its contents {it.remark}" for it in launch.buffers if it.contents and it.remark)


def _judge(launch: Launch, check: dict[str, Any]) -> dict[str, Any]:
    if "allowed" in check:
        check = {**check, "allowed": [statement.replace(f" {ANYWHERE}", "") for statement in check["allowed"]]}
    if check["verdict"] == "proved" and check["property"] == "bounds":
        if sizeless := check.get("unchecked"):
            return _unknown(check, f"no size is known for {', '.join(sizeless)}")
        if check.get("unchecked_pointers"):
            return _unknown(check, "the kernel uses pointers that are not among its arguments")
    if check["verdict"] != "refuted":
        return check
    doubts = [_doubt(launch, Witness.from_json(witness)) for witness in check["witnesses"]]
    if all(doubts):
        return {**_unknown(check, str(doubts[0])), "candidate": check["witnesses"][0]}
    return {**check, "witnesses": [witness for witness, doubt in zip(check["witnesses"], doubts) if not doubt]}


def _doubt(launch: Launch, witness: Witness) -> str | None:
    """Why the program might never make the run that a witness shows."""
    if launch.doubt:
        return f"there is a fault, but a GPU may get another launch: {launch.doubt}"
    for buffer in (it for it in launch.buffers if it.contents is None and it.remark):
        if any(launch.kernel.is_steered_by(buffer.name, event) for event in witness.accesses):
            return f"a fault rests on the contents of `{buffer.name}`, which are not known: {buffer.remark}"
    return None


def _unknown(check: Mapping[str, Any], reason: str) -> dict[str, Any]:
    return {**check, "verdict": "unknown", "reason": reason, "witnesses": []}
