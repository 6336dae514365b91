"""The closing summary. It reads the JSON report, which is what pytest-xdist's workers send back."""

from __future__ import annotations

from collections import Counter
from typing import Any, Iterable, Iterator, Mapping, Sequence

from ._results import VERDICTS, Verdict, worst

Entry = Mapping[str, Any]


def summarise(entries: Sequence[Entry], warnings: Iterable[str]) -> Iterator[str]:
    yield from (f"warning: {warning}" for warning in warnings)
    if not entries:
        yield "no Triton kernel was launched, so nothing was checked"
        return
    kernels: dict[tuple[str, str], list[Entry]] = {}
    launches: dict[str, list[Entry]] = {}
    for entry in entries:
        kernels.setdefault((entry["name"], entry["file"]), []).append(entry)
        launches.setdefault(entry["launch"]["id"], []).append(entry)
    for (name, _), own in sorted(kernels.items()):
        yield f"{_verdict(own):8} {name} ({counted(len({it['launch']['id'] for it in own}), 'launch', 'es')})"
        yield from (f"           {line}" for line in dict.fromkeys(_remarks(own)))
    yield f"{counted(len(kernels), 'kernel')}: {_tally(kernels.values())}"
    yield f"{counted(len(launches), 'distinct launch', 'es')}: {_tally(launches.values())}"


def counted(count: int, noun: str, ending: str = "s") -> str:
    return f"{count} {noun}{ending * (count != 1)}"


def _verdict(entries: Iterable[Entry]) -> Verdict | None:
    return worst(check["verdict"] for entry in entries for check in entry["checks"])


def _tally(groups: Iterable[Sequence[Entry]]) -> str:
    counts = Counter(map(_verdict, groups))
    return ", ".join(f"{counts[verdict]} {verdict}" for verdict in VERDICTS)


def _remarks(entries: Sequence[Entry]) -> Iterator[str]:
    for entry in entries:
        reasons: dict[str, list[str]] = {}
        for check in entry["checks"]:
            if check["verdict"] == "refuted":
                yield f"{check['property']} refuted" + (f" in {entry['test']}" if "test" in entry else "")
            elif check["verdict"] == "unknown":
                reasons.setdefault(check["reason"].splitlines()[0], []).append(check["property"])
            yield from check.get("allowed", ())
        yield from (f"{', '.join(properties)} unknown: {reason}" for reason, properties in reasons.items())
        yield from (f"warning: {warning}" for warning in entry.get("warnings", ()))
    notes = [entry["headroom"] for entry in entries if "headroom" in entry]
    yield from (f"note: {note['message']}" for note in notes[:1])
