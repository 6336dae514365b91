"""Typed views of raddle's JSON report. Fields have the names that the report gives them."""

from __future__ import annotations

import dataclasses
import html
from dataclasses import dataclass, field
from typing import Any, Iterable, Literal, Mapping, TypeVar

Verdict = Literal["proved", "unknown", "refuted"]
VERDICTS: tuple[Verdict, ...] = ("proved", "unknown", "refuted")

_Record = TypeVar("_Record")


@dataclass(frozen=True)
class Cause:
    """The operation at which a flawed value arose, such as the product that wrapped."""

    flaw: str
    message: str
    file: str
    line: int
    column: int | None = None


@dataclass(frozen=True)
class Event:
    """Something that one thread did in a replayed run."""

    kind: str
    tid: tuple[int, int, int]
    bid: tuple[int, int, int]
    file: str
    line: int
    site: int
    column: int | None = None
    loops: tuple[int, ...] = ()
    buffer: str | None = None
    offset: int | None = None
    size: int | None = None
    value: int | None = None
    element: int | None = None
    cause: Cause | None = None

    @classmethod
    def from_json(cls, data: Mapping[str, Any]) -> Event:
        return _read(cls, data, cause=_read(Cause, data["cause"]) if "cause" in data else None)


@dataclass(frozen=True)
class Cell:
    """A place in memory, and what the launch finds there."""

    buffer: str
    offset: int
    value: int
    index: int | None = None


@dataclass(frozen=True)
class Witness:
    """A launch that raddle replayed, and the events that it was after."""

    block: tuple[int, int, int]
    grid: tuple[int, int, int]
    args: Mapping[str, float]
    accesses: tuple[Event, ...]
    buffer: str | None = None
    offset: int | None = None
    memory: tuple[Cell, ...] = ()
    notes: tuple[str, ...] = ()

    @classmethod
    def from_json(cls, data: Mapping[str, Any]) -> Witness:
        memory = [_read(Cell, cell) for cell in data.get("memory", ())]
        return _read(cls, data, accesses=[Event.from_json(event) for event in data["accesses"]], memory=memory)


@dataclass(frozen=True)
class Check:
    """The verdict on one property. An unknown has a `reason`, and a refutation has `witnesses`."""

    property: str
    verdict: Verdict
    reason: str | None = None
    help: str | None = None
    witnesses: tuple[Witness, ...] = ()
    safe_if: str | None = None
    unchecked: tuple[str, ...] = ()
    unchecked_pointers: bool = False
    allowed: tuple[str, ...] = ()

    @classmethod
    def from_json(cls, data: Mapping[str, Any]) -> Check:
        return _read(cls, data, witnesses=[Witness.from_json(it) for it in data["witnesses"]])


@dataclass(frozen=True)
class Answer:
    """The answer to one query about one kernel. `json` is the whole entry of the report."""

    query: str
    kind: str
    kernel: str
    answer: str
    assumptions: tuple[str, ...]
    witnesses: tuple[Witness, ...]
    checks: Mapping[str, Check]
    json: Mapping[str, Any] = field(repr=False)
    name: str | None = None
    message: str | None = None
    reason: str | None = None
    value: int | None = None
    bound: int | None = None
    expression: str | None = None
    safe_if: str | None = None
    text: str | None = None
    warnings: tuple[str, ...] = ()

    @classmethod
    def from_json(cls, data: Mapping[str, Any]) -> Answer:
        # The report gives an integer of more than 64 bits as a string.
        numbers = {name: int(data[name]) for name in ("value", "bound") if name in data}
        checks = {check["property"]: Check.from_json(check) for check in data.get("checks", ())}
        witnesses = [Witness.from_json(it) for it in data["witnesses"]]
        return _read(cls, data, witnesses=witnesses, checks=checks, json=data, **numbers)


class Displayed:
    """Shows an object's text in a notebook, with its lines and columns kept."""

    def _repr_html_(self) -> str:
        return f'<pre style="line-height: 1.2">{html.escape(str(self))}</pre>'

    def _repr_pretty_(self, printer: Any, is_cycle: bool) -> None:
        printer.text(str(self))


def worst(verdicts: Iterable[Verdict]) -> Verdict | None:
    return max(verdicts, key=VERDICTS.index, default=None)


def _read(record: type[_Record], data: Mapping[str, Any], **converted: Any) -> _Record:
    """Leaves out fields that the record lacks, since any release may add some to the report."""
    names = {it.name for it in dataclasses.fields(record)}  # type: ignore[arg-type]
    given = {name: value for name, value in {**data, **converted}.items() if name in names}
    return record(**{name: tuple(value) if isinstance(value, list) else value for name, value in given.items()})
