#!/usr/bin/env python3
"""Compiles random OpenCL kernels to several forms, and compares raddle's verdicts on each with a run in Oclgrind.

No address or branch depends on an input that is left open, so one run is the whole truth about a launch. Every access
is volatile, so that no optimiser removes a fault.
"""

import argparse
import json
import random
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

BLOCK, GRID, N, ELEMENTS = 8, 2, 5, 64
KERNELS_PER_FILE = 20
ARGUMENTS = ["--arg", f"arg2={N}", "--size", f"arg0={4 * ELEMENTS}", "--size", f"arg1={4 * ELEMENTS}"]
LAUNCH = ["--block", str(BLOCK), "--grid", str(GRID)]

# Without a device library, the GPU targets need the builtins spelt out.
PRELUDE = """
#if defined(__NVPTX__)
#define TID __nvvm_read_ptx_sreg_tid_x()
#define BID __nvvm_read_ptx_sreg_ctaid_x()
#define SIZE __nvvm_read_ptx_sreg_ntid_x()
#define SYNC() __syncthreads()
#elif defined(__AMDGCN__)
#define TID __builtin_amdgcn_workitem_id_x()
#define BID __builtin_amdgcn_workgroup_id_x()
#define SIZE __builtin_amdgcn_workgroup_size_x()
#define FENCE(order) __builtin_amdgcn_fence(order, "workgroup")
#define SYNC() (FENCE(__ATOMIC_RELEASE), __builtin_amdgcn_s_barrier(), FENCE(__ATOMIC_ACQUIRE))
#else
#define TID get_local_id(0)
#define BID get_group_id(0)
#define SIZE get_local_size(0)
#define SYNC() barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE)
#endif

// In PTX the host may overwrite constant memory, so a table's contents would be left open.
#if defined(__NVPTX__)
#define TABLE(i) (0x52271603u >> 4 * (i) & 7u)
#else
constant uint table[8] = {3, 0, 6, 1, 7, 2, 2, 5};
#define TABLE(i) table[i]
#endif
"""

LLVM = ["-S", "-emit-llvm"]
NVPTX = ["--target=nvptx64-nvidia-nvcl", "-march=sm_80", "-Xclang", "-target-feature", "-Xclang", "+ptx80"]
AMDGCN = ["--target=amdgcn-amd-amdhsa", "-mcpu=gfx90a", "-nogpulib"]
FORMS = {
    "spir-O0.ll": ["--target=spir", "-O0", *LLVM],
    "spir64-O2.ll": ["--target=spir64", "-O2", *LLVM],
    "nvptx-O1.ll": [*NVPTX, "-O1", *LLVM],
    "amdgcn-O3.ll": [*AMDGCN, "-O3", *LLVM],
    "O0.ptx": [*NVPTX, "-O0", "-S"],
    "O3.ptx": [*NVPTX, "-O3", "-S"],
    "O0.spv": ["--target=spirv64", "-O0", "-fintegrated-objemitter", "-c"],
}

SYMPTOMS = {"divergence": "divergence detected", "bounds": "Invalid ", "race": "data race"}


class Writer:
    """Writes one kernel that follows the rules, apart from a slip now and then."""

    def __init__(self, seed: int) -> None:
        self.random = random.Random(seed)
        self.slip_rate = self.random.choice([0.05, 0.2, 0.4])
        self.names = 0
        self.uniform = ["n", "size", "bid"]
        self.varying = ["tid", "tid", "gid"]

    def slips(self) -> bool:
        return self.random.random() < self.slip_rate

    def value(self, depth: int, uniform: bool) -> str:
        """A `uint` whose computation is defined for all inputs."""
        choose = self.random.choice
        if depth == 0:
            return choose([*self.uniform, *([] if uniform else self.varying), "1u", "2u", "3u", "250u"])
        a, b, small = self.value(depth - 1, uniform), self.value(depth // 2, uniform), choose("12347")
        return choose(
            [
                f"({a} {choose('++-*&|^')} {b})",
                f"({a} {choose('++-*&|^')} {b})",
                f"({a} {choose(['/', '%', '<<', '>>', '*'])} {small}u)",
                f"(uint)((int){a} {choose(['/', '%', '>>'])} {small})",
                f"(uint)({choose(['char', 'uchar', 'short'])})({a} - {b})",
                f"(uint)((ulong){a} * {b} >> {small})",
                f"(uint)((short){a} * {small} + (char){b})",
                f"({a} % ({b} % 7u + 1u))",
                f"({self.condition(depth - 1, uniform)} ? {a} : {b})",
                f"TABLE({a} & 7u)",
            ]
        )

    def condition(self, depth: int, uniform: bool) -> str:
        cast, test = self.random.choice(["", "(int)"]), self.random.choice(["<", "<", ">=", "==", "!="])
        return f"({cast}{self.value(depth, uniform)} {test} {cast}{self.value(0, uniform)})"

    def element(self) -> str:
        buffer, own = self.random.choice([("out", "gid"), ("other", "gid"), ("tile", "tid")])
        if not self.slips():
            return f"{buffer}[{own}]"
        value = self.value(self.random.randrange(3), self.random.random() < 0.5)
        index = self.random.choice([value, f"{own} + {value}", f"{own} ^ {value}", f"{own} * 2u + {value}"])
        return f"{buffer}[({index}) % {ELEMENTS + 4 * (buffer != 'tile' and self.slips())}u]"

    def body(self, depth: int, converged: bool) -> str:
        outer = self.uniform[:], self.varying[:]
        text = "".join(self.statement(depth, converged) for _ in range(self.random.randint(1, 2 + depth)))
        self.uniform, self.varying = outer
        return text

    def barrier(self, converged: bool) -> str:
        return "SYNC();\n" if converged != self.slips() else ""

    def statement(self, depth: int, converged: bool) -> str:
        self.names += 1
        name, kind = f"v{self.names}", self.random.randrange(0 if depth else 4, 11)
        meant_uniform = self.random.random() < 0.6
        uniform, inside = meant_uniform and not self.slips(), converged and meant_uniform
        if kind < 2:
            return self.loop(name, depth, uniform, inside)
        if kind < 4:
            return f"if {self.condition(1, uniform)} {{\n{self.body(depth - 1, inside)}}}\n"
        if kind < 6:
            return f"{self.element()} {self.random.choice(['=', '+='])} {self.value(1, False)};\n"
        if kind == 6:
            text = f"uint {name} = {self.value(2, uniform)};\n"
            (self.uniform if uniform else self.varying).append(name)
            return text
        if kind == 7:
            slot, index = self.value(1, False), self.value(1, False)
            return f"own[{slot} & 3u] = tid;\ntile[own[{index} & 3u]] = 1;\n"
        if kind == 8 and self.slips():
            return f"if {self.condition(1, uniform)} return;\n"
        if converged or self.slips():
            read = f"out[gid] = tile[{self.value(1, False)} % 8u];\n"
            return f"tile[tid] = gid;\n{self.barrier(converged)}{read}{self.barrier(converged)}"
        return f"*({self.condition(1, False)} ? out + gid : other + gid) = 1;\n"

    def loop(self, i: str, depth: int, uniform: bool, converged: bool) -> str:
        first, limit = f"{self.value(1, uniform)} % 4u", f"({self.value(1, uniform)} % 9u)"
        head = self.random.choice(
            [
                f"uint {i} = {first}; {i} < {limit}; {i} += {self.random.choice(['1', '1', '3', 'size'])}",
                f"int {i} = {limit}; {i} >= 0; {i} -= 2",
                f"uint {i} = {limit}; {i} > 0; {i} >>= 1",
                f"uint {i} = 1; {i} <= {limit}; {i} *= 2",
                f"uchar {i} = 253; {i} != {first}; {i}++",
            ]
        )
        (self.uniform if uniform else self.varying).append(f"(uint){i}")
        leave = f"if {self.condition(1, uniform)} break;\n" if self.random.random() < 0.3 else ""
        body = self.body(depth - 1, converged)
        (self.uniform if uniform else self.varying).pop()
        return f"for ({head}) {{\n{body}{leave}}}\n"


def kernel(seed: int) -> str:
    return f"""
kernel void k{seed}(volatile global uint *out, volatile global uint *other, uint n) {{
volatile local uint tile[{ELEMENTS}];
uint tid = TID, bid = BID, size = SIZE, gid = bid * size + tid, own[4] = {{tid, tid, tid, tid}};
other[gid] = out[gid];
{Writer(seed).body(2, True)}}}
"""


def run(*command: str | Path, statuses: range = range(1)) -> subprocess.CompletedProcess[str]:
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    if result.returncode not in statuses:
        sys.exit(f"{' '.join(map(str, command))} failed:\n{result.stderr}")
    return result


def truth(seed: int, folder: Path) -> dict[str, bool]:
    """Whether each property is broken. After one fault, a run says nothing of the later properties."""
    source, launch = folder / "one.cl", folder / "one.sim"
    source.write_text(PRELUDE + kernel(seed))
    buffer = f"<size={4 * ELEMENTS} uint fill=0>\n"
    launch.write_text(f"{source}\nk{seed}\n{BLOCK * GRID} 1 1\n{BLOCK} 1 1\n{buffer}{buffer}<size=4 uint> {N}\n")
    options = ["--data-races", "--uniform-writes", "--num-threads", "1", "--max-errors", "100000"]
    log = run("oclgrind-kernel", *options, "--build-options", "-cl-opt-disable -w", launch).stderr
    faults = {}
    for name, symptom in SYMPTOMS.items():
        faults[name] = symptom in log
        if faults[name]:
            break
    return faults


def verdicts(raddle: Path, file: Path, launch: list[str]) -> Iterator[tuple[int, str, str]]:
    options = ["--format=json", "--no-safe-if", "--max-faults=1", "--timeout=20", f"--only={','.join(SYMPTOMS)}"]
    report = run(raddle, "check", file, *options, *ARGUMENTS, *launch, statuses=range(4))
    if not report.stdout:
        sys.exit(report.stderr)
    for entry in json.loads(report.stdout)["kernels"]:
        for check in entry["checks"]:
            yield int(entry["name"].removeprefix("k")), check["property"], check["verdict"]


def compare(seeds: range, raddle: Path, clang: str, folder: Path) -> Iterator[str]:
    """Says of each verdict whether it is `wrong`, and otherwise what it is."""
    truths = {seed: truth(seed, folder) for seed in seeds}
    source = folder / "kernels.cl"
    source.write_text(PRELUDE + "".join(map(kernel, seeds)))
    for form, flags in FORMS.items():
        run(clang, "-cl-std=CL1.2", "-w", *flags, source, "-o", folder / form)
    # A proof for every block size covers the one that was run, but a fault may need another.
    trials = [(form, LAUNCH) for form in FORMS] + [(source.name, ["--grid", str(GRID)])]
    for form, launch in trials:
        for seed, name, verdict in verdicts(raddle, folder / form, launch):
            is_broken = truths[seed].get(name)
            if is_broken is None or (launch != LAUNCH and not is_broken):
                continue
            is_wrong = verdict == ("proved" if is_broken else "refuted")
            if is_wrong or verdict == "unknown":
                print(f"kernel {seed} as {form}: {name} is {verdict}{', wrongly' * is_wrong}", flush=True)
            yield "wrong" if is_wrong else verdict


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--raddle", type=Path, default=Path("target/release/raddle"))
    parser.add_argument("--clang", default="clang-22")
    parser.add_argument("--kernels", type=int, default=KERNELS_PER_FILE)
    parser.add_argument("--seed", type=int, default=0, help="that of the first kernel")
    parser.add_argument("--show", action="store_true", help="print the first kernel, and stop")
    options = parser.parse_args()
    if options.show:
        print(PRELUDE + kernel(options.seed))
        return
    seeds, tally = range(options.seed, options.seed + options.kernels), Counter[str]()
    with tempfile.TemporaryDirectory() as folder:
        for start in range(0, len(seeds), KERNELS_PER_FILE):
            tally.update(compare(seeds[start : start + KERNELS_PER_FILE], options.raddle, options.clang, Path(folder)))
    counts = ", ".join(f"{tally[word]} {word}" for word in ("proved", "refuted", "unknown", "wrong"))
    print(f"{len(seeds)} kernels in {len(FORMS) + 1} forms: {counts}")
    sys.exit(tally["wrong"] > 0 or tally["proved"] + tally["refuted"] <= tally["unknown"])


if __name__ == "__main__":
    main()
