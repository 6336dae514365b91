"""Runs `raddle check` and measures it. The benchmarks beside this file share it."""

import argparse
import json
import os
import re
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
BAD_INPUT = 2
PROFILE_LINE = re.compile(r"^(\S.*?) +(\d+) calls +([\d.]+) ms ", re.MULTILINE)


@dataclass(frozen=True)
class Stage:
    calls: int
    ms: float


@dataclass(frozen=True)
class Run:
    wall_ms: float
    cpu_ms: float
    peak_mb: float
    stages: dict[str, Stage]
    verdicts: Counter[str]


class RefusedError(Exception):
    """raddle took the input or the flags to be wrong, and checked nothing."""


def parser(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--raddle", type=program, default=str(ROOT / "target/release/raddle"), help="the binary")
    parser.add_argument("--runs", type=positive, default=5, help="the median of this many runs counts [default: 5]")
    return parser


def program(text: str) -> Path:
    if not Path(text).is_file():
        raise argparse.ArgumentTypeError(f"there is no {text}; `cargo build --release` makes the usual one")
    return Path(text).absolute()


def positive(text: str) -> int:
    if int(text) < 1:
        raise argparse.ArgumentTypeError("it must be at least 1")
    return int(text)


def check(raddle: Path, file: Path, flags: Sequence[str], runs: int) -> Run:
    """The run with the median CPU time. Each uses one core, so that its stages add up."""
    command = [str(raddle), "check", str(file), "--jobs", "1", "--profile", "--format", "json", *flags]
    return sorted((run_once(command) for _ in range(runs)), key=lambda run: run.cpu_ms)[runs // 2]


def run_once(command: list[str]) -> Run:
    with tempfile.TemporaryFile() as report, tempfile.TemporaryFile() as log:
        start = time.perf_counter()
        child = subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=report, stderr=log)
        # Only wait4 gives the peak memory of one child.
        _, status, usage = os.wait4(child.pid, 0)
        wall = time.perf_counter() - start
        child.returncode = os.waitstatus_to_exitcode(status)
        log.seek(0)
        messages = log.read().decode(errors="replace")
        if child.returncode == BAD_INPUT:
            raise RefusedError(PROFILE_LINE.sub("", messages).strip())
        if child.returncode not in range(4):
            sys.exit(f"exit status {child.returncode}: {' '.join(command)}\n{messages}")
        report.seek(0)
        kernels = json.load(report)["kernels"]
    return Run(
        wall_ms=wall * 1e3,
        cpu_ms=(usage.ru_utime + usage.ru_stime) * 1e3,
        peak_mb=usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e6,
        stages={name: Stage(int(calls), float(ms)) for name, calls, ms in PROFILE_LINE.findall(messages)},
        verdicts=Counter(check["verdict"] for kernel in kernels for check in kernel["checks"]),
    )


def print_table(titles: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    """As Markdown, with the first column to the left and the others to the right."""
    lines = [titles, *rows]
    widths = [max(3, *map(len, column)) for column in zip(*lines, strict=True)]
    lines.insert(1, ["-" * widths[0], *("-" * (width - 1) + ":" for width in widths[1:])])
    for first, *others in lines:
        print("|", " | ".join([first.ljust(widths[0]), *map(str.rjust, others, widths[1:])]), "|")
