#!/usr/bin/env python3
"""How the CPU time and the peak memory of `raddle check` grow with the launch, the kernel and the file.

Every kernel here is correct, so a row counts only if all four properties are proved at both sizes.
"""

import array
import sys
import tempfile
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path

from measure import ROOT, RefusedError, check, parser, print_table

BLOCK = 256
REDUCE = (ROOT / "examples/models/reduce.rad").read_text()

# The text of a model, and the flags to check it with.
Input = tuple[str, list[str]]


def reduction(threads: int) -> Input:
    return REDUCE, ["--grid", str(threads // BLOCK), "--size", "input=4*n", "--size", "out=4*grid.x", "--assume=n>=0"]


def grid_stride(threads: int) -> Input:
    body = ["for i = bid.x * block.x + tid.x; i < n; i = i +nsw grid.x * block.x { out[i] = out[i] + input[i] }"]
    return kernel(body), ["--grid", str(threads // BLOCK), "--size", "input=4*n", "--size", "out=4*n", "--assume=n>=0"]


def unrolled(accesses: int) -> Input:
    """Each thread updates a run of elements, as after a compiler has unrolled a loop."""
    count = accesses // 2
    updates = (f"out[first + {k}] = out[first + {k}] + 1" for k in range(count))
    return kernel([f"let first = i64(bid.x * block.x + tid.x) * {count}", *updates]), []


def guarded(accesses: int) -> Input:
    """Each thread updates a column, row by row. No two rows share a guard, and their distance is symbolic."""
    updates = (f"if i + {k} < end {{ out[{k} * width + i] = out[{k} * width + i] + 1 }}" for k in range(accesses // 2))
    start = ["let i = i64(bid.x * block.x + tid.x)", "let width = i64(grid.x * block.x)", "let end = i64(n)"]
    return kernel([*start, *updates]), []


def phases(barriers: int) -> Input:
    """Two tiles take turns, and each step reads at another distance. Every barrier is needed."""
    names = ["even", "odd"]
    steps = (
        f"{names[k % 2]}[tid.x] = {names[1 - k % 2]}[(tid.x + {1 + k % (BLOCK - 1)}) % {BLOCK}]; barrier block"
        for k in range(barriers)
    )
    return kernel([*(f"shared {name}: i32[{BLOCK}]" for name in names), *steps]), []


def many_kernels(count: int) -> Input:
    # Each has a size of its own, so that none can reuse the work on another.
    copies = (REDUCE.replace("reduce", f"reduce{k}").replace(f"[{BLOCK}]", f"[{BLOCK + k}]") for k in range(count))
    return "".join(copies), []


def table(length: int) -> Input:
    """A scatter through a permutation, which is given as the contents of its table."""
    path = ROOT / f"target/permutation-{length}.bin"
    path.write_bytes(array.array("i", (k * 7919 % length for k in range(length))).tobytes())
    body = ["let i = bid.x * block.x + tid.x", "if i < n { out[input[i]] = i }"]
    return kernel(body), ["--arg", f"n={length}", "--contents", f"input={path}", "--size", "out=4*n"]


def kernel(body: Iterable[str]) -> str:
    return "\n".join(["kernel bench(input: global i32[], out: global i32[], n: i32) {", *body, "}\n"])


@dataclass(frozen=True)
class Series:
    name: str
    make: Callable[[int], Input]
    sizes: tuple[int, int]
    goal: float


SERIES = [
    Series("threads, a reduction", reduction, (BLOCK, 2**30), 1.5),
    Series("threads, a grid-stride loop", grid_stride, (BLOCK, 2**30), 1.5),
    Series("accesses, unrolled", unrolled, (200, 2000), 15),
    Series("accesses, each with its guard", guarded, (200, 2000), 15),
    Series("barrier phases", phases, (200, 2000), 15),
    Series("elements of a given table", table, (100_000, 1_000_000), 15),
    Series("kernels", many_kernels, (200, 2000), 15),
]


def main() -> None:
    options = parser(__doc__)
    options.add_argument("word", nargs="?", default="", help="only the rows with this in their name")
    options.add_argument("--keep", type=Path, metavar="DIR", help="leave the models here, to profile them")
    args = options.parse_args()
    chosen = [series for series in SERIES if args.word in series.name]
    if not chosen:
        options.error(f"no row has `{args.word}` in its name")
    with tempfile.TemporaryDirectory() as scratch:
        directory = args.keep or Path(scratch)
        directory.mkdir(parents=True, exist_ok=True)
        try:
            rows = [row(series, args.raddle, args.runs, directory) for series in chosen]
        except RefusedError as error:
            sys.exit(str(error))
    print_table(["What grows", "Size", "CPU ms", "Ratio", "Peak MB", "Ratio", "Goal", "Met"], rows)


def row(series: Series, raddle: Path, runs: int, directory: Path) -> list[str]:
    measured = []
    for size in series.sizes:
        text, flags = series.make(size)
        file = directory / f"{series.make.__name__}-{size}.rad"
        file.write_text(text)
        measured.append(check(raddle, file, ["--block", str(BLOCK), *flags], runs))
    small, large = measured
    time, memory = large.cpu_ms / small.cpu_ms, large.peak_mb / small.peak_mb
    is_proved = set(small.verdicts + large.verdicts) == {"proved"}
    return [
        series.name,
        " to ".join(f"{size:,}" for size in series.sizes),
        f"{small.cpu_ms:.1f} to {large.cpu_ms:.1f}",
        f"{time:.1f}",
        f"{small.peak_mb:.0f} to {large.peak_mb:.0f}",
        f"{memory:.1f}",
        f"{series.goal:g}",
        "not proved" if not is_proved else "yes" if max(time, memory) <= series.goal else "no",
    ]


if __name__ == "__main__":
    main()
