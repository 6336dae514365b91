"""Which tensors a kernel reads and writes, and whose contents steer its accesses, from the uses of values in its IR.

A tensor steers an access if its contents go into the address or the mask, or decide whether the access is reached.
Every answer errs toward more. No verdict is reached here: this only says which contents to capture and which to doubt.
"""

from __future__ import annotations

import re
from dataclasses import dataclass, field
from typing import Iterable, Tuple

Place = Tuple[str, int, int]

#: Stands for the tensor behind a pointer that was made from an integer, which may be any.
ANY = "*"

_VALUE = re.compile(r"%[\w.$-]+(?:#\d+)?")
_BINDING = re.compile(r"(%[\w.$-]+) = (%[\w.$#-]+)")
_DECLARATION = re.compile(r"(%[\w.$-]+): (!tt\.(?:ptr|tensordesc))?")
_OPERATION = re.compile(r'(?:(%[^="]*) = )?"?([\w.]+)"?(.*)')
_STRING = re.compile(r'"(?:\\.|[^"\\])*"')
_LOCATION = re.compile(r'#loc\d*|"((?:\\.|[^"\\])*)":(\d+):(\d+)')

# For each access: whether it reads, whether it writes, and which operands are data and not part of the address.
_ACCESSES = {
    "tt.load": (True, False, slice(2, 3)),
    "tt.store": (False, True, slice(1, 2)),
    "tt.atomic_rmw": (True, True, slice(1, 2)),
    "tt.atomic_cas": (True, True, slice(1, 3)),
    "tt.descriptor_load": (True, False, slice(0, 0)),
    "tt.descriptor_gather": (True, False, slice(0, 0)),
    "tt.descriptor_store": (False, True, slice(-1, None)),
    "tt.descriptor_scatter": (False, True, slice(-1, None)),
    "tt.descriptor_reduce": (True, True, slice(-1, None)),
    "tt.assert": (False, False, slice(0, 0)),
}
# These take pointers and touch no memory. Any other operation that takes one may read and write through it.
_POINTER_ARITHMETIC = re.compile(
    r"(arith|scf|cf|ub)\..*|ttg\.convert_layout|tt\.(addptr|advance|bitcast|broadcast|cat|expand_dims|gather|int_to_ptr"
    r"|join|make_tensor_descriptor|make_tensor_ptr|print|ptr_to_int|reshape|splat|split|trans|unsplat)"
)


@dataclass(frozen=True)
class Access:
    places: frozenset[Place]
    tensors: frozenset[str]
    steering: frozenset[str]
    reads: bool
    writes: bool


@dataclass(eq=False)
class _Value:
    #: What it is computed from, which it may point into.
    operands: list[_Value] = field(default_factory=list)
    #: What else it depends on: the address that it was loaded from, or a condition.
    causes: list[_Value] = field(default_factory=list)
    points_into: str | None = None
    loaded_from: frozenset[str] = frozenset()


@dataclass
class _Region:
    """`control` decides whether the region runs, and how often. Each value that it yields goes to one of `carried`."""

    control: _Value
    results: dict[str, _Value]
    carried: list[_Value]


@dataclass
class _Site:
    location: str
    pointers: list[_Value]
    address: list[_Value]
    result: _Value
    reads: bool
    writes: bool


def accesses(ir: str) -> list[Access]:
    """The accesses and assertions of the kernel, in the order of its text."""
    reader = _Reader()
    for line in ir[ir.index("tt.func public") :].splitlines():
        reader.read(line.strip())
        if not reader.regions:
            break
    tensors = [_tensors(site.pointers) for site in reader.sites]
    for site, own in zip(reader.sites, tensors):
        if site.reads:
            site.result.loaded_from = own
            # It may read what the kernel stored.
            site.result.causes += [it.result for it, other in zip(reader.sites, tensors) if it.writes and own & other]
    aliases = dict(re.findall(r"^(#loc\d*) = (.*)", ir, re.M))
    return [
        Access(_places(site.location, aliases), own, _steering(site.address), site.reads, site.writes)
        for site, own in zip(reader.sites, tensors)
    ]


class _Reader:
    """MLIR prints an operation on one line. A region runs from a `{` that ends a line to a `}` that starts one."""

    def __init__(self) -> None:
        self.regions: list[_Region] = []
        self.sites: list[_Site] = []
        self._values: dict[str, _Value] = {}
        # The blocks of a function with early returns pass values by branches, which are not told apart.
        self._branched = _Value()

    def read(self, line: str) -> None:
        if line.startswith("tt.func"):
            for name, is_pointer in _DECLARATION.findall(line):
                self._values[name] = _Value(points_into=name[1:] if is_pointer else None)
            self.regions.append(_Region(_Value(), {}, []))
        elif line.startswith("^"):
            region = self.regions[-1]
            sources = [self._branched] if len(self.regions) == 1 else [region.control, *region.carried]
            self._values.update((name, _Value(sources)) for name, _ in _DECLARATION.findall(line))
        elif line.startswith("}"):
            if not line.endswith("{"):
                self._values.update(self.regions.pop().results)
        elif operation := _OPERATION.fullmatch(line):
            self._operation(operation[2], _result_names(operation[1] or ""), operation[3])

    def _operation(self, name: str, results: list[str], rest: str) -> None:
        text, region = _STRING.sub("", rest), self.regions[-1]
        if text.endswith("{"):
            return self._enter(name, results, text)
        operands = self._used(text)
        result = _Value(operands, points_into=ANY if name == "tt.int_to_ptr" else None)
        takes_pointer = "!tt.ptr" in text or "!tt.tensordesc" in text
        if name in _ACCESSES:
            reads, writes, data = _ACCESSES[name]
            result = _Value(causes=[*operands, region.control])
            address = [it for at, it in enumerate(operands) if at not in range(len(operands))[data]]
            pointers = operands[:1] if reads or writes else []
            self.sites.append(_Site(rest, pointers, [*address, region.control], result, reads, writes))
        elif "pure = false" in text or (takes_pointer and not _POINTER_ARITHMETIC.fullmatch(name)):
            self.sites.append(_Site(rest, operands, [result, region.control], result, reads=True, writes=True))
        elif name.startswith("cf."):
            self._branched.operands += operands
            region.control = _Value(causes=[region.control, *operands[: name == "cf.cond_br"]])
        elif name == "scf.yield" and len(operands) == len(region.carried):
            for carried, operand in zip(region.carried, operands):
                carried.operands.append(operand)
        elif name.endswith((".yield", ".return", ".condition")):
            region.control.causes += operands[: name == "scf.condition"]
            for carried in region.carried:
                carried.operands += operands
        self._values.update(dict.fromkeys(results, result))

    def _enter(self, name: str, results: list[str], text: str) -> None:
        bindings = _BINDING.findall(text)
        operands = self._used(text.partition("iter_args")[0].partition(" = ")[2] if name == "scf.for" else text)
        control = _Value(causes=[self.regions[-1].control])
        if name in ("scf.for", "scf.if"):
            control.causes += operands
            carried = [_Value(causes=[control]) for _ in results]
            for value, (_, initial) in zip(carried, bindings[1:]):
                value.operands += self._used(initial)
            self._values.update(zip((argument for argument, _ in bindings), [control, *carried]))
        else:
            # A reduction or a `while`, whose values are not told apart.
            merged = _Value(self._used(_BINDING.sub(r"\2", text)), [control])
            carried = [merged] * max(len(results), 1)
            self._values.update((argument, merged) for argument, _ in bindings)
        self.regions.append(_Region(control, dict(zip(results, carried)), carried))

    def _used(self, text: str) -> list[_Value]:
        # A value that is used before the line that defines it comes by a branch.
        return [self._values.get(name, self._branched) for name in _VALUE.findall(text)]


def _result_names(text: str) -> list[str]:
    """`%pair:2` defines `%pair#0` and `%pair#1`."""
    groups = re.findall(r"(%[\w.$-]+)(?::(\d+))?", text)
    return [f"{name}#{index}" if count else name for name, count in groups for index in range(int(count or 1))]


def _reach(start: Iterable[_Value], *, through_causes: bool) -> set[_Value]:
    reached, pending = set(), list(start)
    while pending:
        if (value := pending.pop()) not in reached:
            reached.add(value)
            pending += value.operands + value.causes if through_causes else value.operands
    return reached


def _tensors(pointers: Iterable[_Value]) -> frozenset[str]:
    return frozenset(it.points_into for it in _reach(pointers, through_causes=False) if it.points_into)


def _steering(address: Iterable[_Value]) -> frozenset[str]:
    return frozenset(name for value in _reach(address, through_causes=True) for name in value.loaded_from)


def _places(location: str, aliases: dict[str, str]) -> frozenset[Place]:
    """Where an operation is in the source, and each call that it was inlined at."""
    places: set[Place] = set()
    for part in _LOCATION.finditer(location):
        places |= {(part[1], int(part[2]), int(part[3]))} if part[2] else _places(aliases.get(part[0], ""), aliases)
    return frozenset(places)
