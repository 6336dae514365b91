#!/usr/bin/env python3
"""Where `raddle check` spends its time, by stage and by solver tier.

    benches/stages.py                              the sample files of the tests
    benches/stages.py build/*.ptx -- --block 256   your own files, with flags for `raddle check`

Stages are timed by the clock, so use an idle machine. `read` includes the compiler that a source file needs.
"""

import shlex
import statistics
import sys
import textwrap
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from measure import ROOT, RefusedError, Run, check, parser, print_table

SAMPLES = ROOT / "tests/files"
# Source files are left out, since their time is the compiler's.
IR = {".ll", ".mlir", ".ptx", ".rad", ".spvasm", ".ttgir", ".ttir", ".wgsl"}


def main() -> None:
    arguments = sys.argv[1:]
    end = arguments.index("--") if "--" in arguments else len(arguments)
    options = parser(__doc__)
    options.add_argument("files", nargs="*", type=Path)
    options.add_argument("--slowest", type=int, default=5, metavar="N", help="how many runs to list [default: 5]")
    args = options.parse_args(arguments[:end])

    runs = []
    for file, flags in [(file, []) for file in args.files] or samples():
        try:
            run = check(args.raddle, file, flags + arguments[end + 1 :], args.runs)
            runs.append((textwrap.shorten(shlex.join([file.name, *flags]), 70, placeholder=" ..."), run))
        except RefusedError as error:
            # Some samples are there to be refused.
            if args.files:
                print(f"left out {file}: {error}", file=sys.stderr)
    if not runs:
        sys.exit("raddle refused every file")
    print_stages([run for _, run in runs])
    print()
    print_slowest(sorted(runs, key=lambda named: -named[1].wall_ms)[: args.slowest])


def samples() -> Iterator[tuple[Path, list[str]]]:
    """Each sample file, once for each of its `flags:` comments."""
    for file in sorted(file for file in SAMPLES.rglob("*") if file.suffix in IR):
        comments = (line.lstrip("/;# \t") for line in file.read_text(errors="replace").splitlines())
        cases = [shlex.split(it.removeprefix("flags:")) for it in comments if it.startswith("flags:")]
        yield from ((file, flags) for flags in cases or [[]])


def print_stages(runs: list[Run]) -> None:
    total = sum(run.wall_ms for run in runs)
    rows, rest = [], total
    for name in runs[0].stages:
        stages = [run.stages[name] for run in runs]
        ms, reached = sum(it.ms for it in stages), sum(it.calls > 0 for it in stages)
        rows.append([name, str(reached), str(sum(it.calls for it in stages)), f"{ms:.1f}", f"{ms / total:.0%}"])
        rest -= ms
    rows.append(["start-up, pairing and the rest", str(len(runs)), "", f"{rest:.1f}", f"{rest / total:.0%}"])
    print_table(["Stage", "Runs", "Calls", "ms", "Share"], rows)

    verdicts = sum((run.verdicts for run in runs), Counter[str]())
    print(f"\n{len(runs)} runs:", ", ".join(f"{count} {verdict}" for verdict, count in sorted(verdicts.items())))
    median, peak = statistics.median(run.wall_ms for run in runs), max(run.peak_mb for run in runs)
    print(f"median {median:.1f} ms, at most {peak:.0f} MB")


def print_slowest(runs: list[tuple[str, Run]]) -> None:
    def row(name: str, run: Run) -> list[str]:
        longest, stage = max(run.stages.items(), key=lambda named: named[1].ms)
        return [name, f"{run.wall_ms:.1f}", f"{run.peak_mb:.0f}", f"{longest}, {stage.ms / run.wall_ms:.0%}"]

    print_table(["Slowest", "ms", "MB", "Longest stage"], (row(*named) for named in runs))


if __name__ == "__main__":
    main()
