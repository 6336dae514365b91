//! Compares `launch from host` with the truth: random hosts are run natively, and each launch that one makes must be
//! among those that raddle allows.

#[allow(dead_code, reason = "this runner reads no directory")]
mod common;

use std::fmt::Write;
use std::fs;
use std::path::Path;
use std::process::{Command, Output};

use fastrand::Rng;
use itertools::Itertools;
use serde_json::Value;

const HOSTS_PER_FILE: usize = 12;
const LAUNCHES_PER_HOST: usize = 4;

/// Natively, a launch that the device would accept is printed, and an abort ends the call.
const PRELUDE: &str = r#"
struct Shape { int size[3]; long stride; };
static int ceil_div(int a, int b) { return (a + b - 1) / b; }
static void halve(int* x) { *x /= 2; }
static const int blocks[] = {32, 64, 96, 1024};
int probe(int);
void reset();
int global;
#ifdef __CUDACC__
#include <cstdio>
#include <cstdlib>
#define KERNEL(k) __global__ void k(int* out, int p, Shape s) { out[p + s.size[1] + s.stride] = 1; }
#define LAUNCH(k, gx, gy, bx, p, s) k<<<dim3(gx, gy), bx>>>(out, p, s)
#define ADD_NODE(k, gx, gy, bx, p, s) { \
  int number = p; void* arguments[] = {&out, &number, &s}; cudaGraphNode_t node; cudaKernelNodeParams how = {}; \
  how.func = (void*)k, how.gridDim = dim3(gx, gy), how.blockDim = bx, how.kernelParams = arguments; \
  cudaGraphAddKernelNode(&node, 0, 0, 0, &how); }
static long pitch_of(size_t row) { void* rows; size_t pitch; cudaMallocPitch(&rows, &pitch, row, 4); return pitch; }
#else
#include <cstdio>
#include <cstdlib>
void reset() { global = 9; }
static long pitch_of(size_t row) { return (row + 511) / 512 * 512; }
static void abort_host() { throw 0; }
#define abort abort_host
int probe(int x) { return x * 7 % 11; }
static void record(const char* k, int gx, int gy, int bx, int p, Shape s) {
  if (gx >= 1 && gy >= 1 && gy <= 65535 && bx >= 1 && bx <= 1024)
    printf("%s grid.x == %d && grid.y == %d && block.x == %d && p == %d && s.size[1] == %d && s.stride == %ld\n",
           k, gx, gy, bx, p, s.size[1], s.stride);
}
#define KERNEL(k)
#define LAUNCH(k, gx, gy, bx, p, s) record(#k, gx, gy, bx, p, s)
#define ADD_NODE LAUNCH
#endif
"#;

struct HostWriter {
    rng: Rng,
    kernel: String,
    loops: usize,
}

impl HostWriter {
    fn pick(&mut self, choices: &[&'static str]) -> &'static str {
        self.rng.choice(choices).unwrap()
    }

    fn variable(&mut self) -> &'static str {
        self.pick(&["a", "b", "c", "s.size[1]", "t->size[2]", "local[a & 1]", "global"])
    }

    /// Each stays far from an overflow, however often it is assigned.
    fn value(&mut self, depth: u8) -> String {
        if depth == 0 {
            return if self.rng.u8(..4) == 0 { self.pick(&["1", "2", "7", "32", "100"]) } else { self.variable() }
                .into();
        }
        let (x, y) = (self.value(depth - 1), self.value(depth / 2));
        match self.rng.u8(..12) {
            0 => format!("({x} + {y})"),
            1 => format!("({x} - {y})"),
            2 => format!("({x} % 50 * ({y} % 20))"),
            3 => format!("ceil_div({x}, {})", self.pick(&["4", "32", "100"])),
            4 => format!("({x} < {y} ? {x} : {y})"),
            5 => format!("{}[{x} & 3]", self.pick(&["blocks", "local"])),
            6 => format!("(int)((unsigned){x} % 77u)"),
            7 => format!("({x} >> 2)"),
            8 => format!("({x} / ({y} % 5 + 6))"),
            9 => format!("probe({x})"),
            10 => "(rand() % 50)".to_owned(),
            _ => x,
        }
    }

    fn test(&mut self) -> String {
        format!("{} {} {}", self.value(1), self.pick(&["<", ">=", "==", "!=", "% 4 =="]), self.value(0))
    }

    fn statements(&mut self, depth: u8) -> String {
        (0..self.rng.u8(1..4)).map(|_| self.statement(depth)).join("\n")
    }

    fn statement(&mut self, depth: u8) -> String {
        match self.rng.u8(..if depth == 0 { 9 } else { 13 }) {
            0 | 1 => format!("{} = {} % 5000;", self.variable(), self.value(2)),
            2 => format!("if ({}) {};", self.test(), self.pick(&["return", "abort()"])),
            3 => format!("halve(&{});", self.variable()),
            4 => format!("for (c = 32; c < {} && c < 1024;) c *= 2;", self.pick(&["a", "b"])),
            5 => format!("s.stride = (long){} * s.size[1];", self.value(1)),
            6 => self.launch(),
            7 if self.rng.bool() => "reset();".to_owned(),
            7 => format!("sscanf(\"37\", \"%d\", &{});", self.variable()),
            8 => format!("s.stride = pitch_of((unsigned){} % 3000u);", self.value(1)),
            9 | 10 => format!(
                "if ({}) {{\n{}\n}} else {{\n{}\n}}",
                self.test(),
                self.statements(depth - 1),
                self.statement(0)
            ),
            11 => {
                self.loops += 1;
                let (i, count) = (format!("i{}", self.loops), self.pick(&["3", "a % 6", "200"]));
                format!("for (int {i} = 0; {i} < {count}; {i}++) {{\nb = (b + {i}) % 3000;\n{}\n}}", self.statements(0))
            }
            _ => format!(
                "switch ({}) {{ case 1: {} case 2: {} break; default: {} }}",
                self.value(1),
                self.statement(0),
                self.launch(),
                self.statement(0)
            ),
        }
    }

    fn launch(&mut self) -> String {
        let rows = if self.rng.bool() { "1".to_owned() } else { self.value(1) };
        let how = self.pick(&["LAUNCH", "LAUNCH", "LAUNCH", "ADD_NODE"]);
        format!(
            "{how}({0}, {1}, {rows}, {2}, {3}, s);",
            self.kernel.clone(),
            self.value(2),
            self.value(1),
            self.value(2)
        )
    }
}

fn program(rng: &mut Rng) -> String {
    let mut text = PRELUDE.to_owned();
    let mut calls = String::new();
    for index in 0..HOSTS_PER_FILE {
        let mut writer = HostWriter { rng: rng.fork(), kernel: format!("k{index}"), loops: 0 };
        let body = format!("{}\n{}", writer.statements(2), writer.launch());
        let head = format!("void host{index}(int* out, int a, int b, int c, Shape* t)");
        writeln!(
            text,
            "KERNEL(k{index})\n{head} {{\nShape s = {{{{1, a, 3}}, 4}};\nint local[] = {{8, 1, 40, 5}};\n{body}\n}}"
        )
        .unwrap();
        for _ in 0..12 {
            let [a, b, c, size] = [(); 4].map(|()| if rng.bool() { rng.i32(-3..9) } else { rng.i32(0..700) });
            let call = format!("Shape t = {{{{0, 0, {size}}}, 0}}; host{index}(0, {a}, {b}, {c}, &t);");
            writeln!(calls, "try {{ {call} }} catch (int) {{}}").unwrap();
        }
    }
    format!("{text}#ifndef __CUDACC__\nint main() {{\n{calls}}}\n#endif\n")
}

fn run(command: &mut Command, directory: &Path) -> Output {
    command.current_dir(directory).env("RADDLE_CACHE_DIR", directory).output().unwrap()
}

/// How many launches were compared, and for how many of them raddle replayed a host that makes them.
fn compare(seed: u64) -> (usize, usize) {
    let directory = tempfile::tempdir().unwrap();
    let rng = &mut Rng::with_seed(seed);
    let text = program(rng);
    fs::write(directory.path().join("app.cu"), &text).unwrap();
    let mut native = Command::new(common::newest("clang").unwrap());
    let built = run(native.args(["-x", "c++", "-w", "-ftrapv", "app.cu", "-lstdc++", "-o", "app"]), directory.path());
    assert!(built.status.success(), "{}", String::from_utf8_lossy(&built.stderr));
    let ran = run(&mut Command::new(directory.path().join("app")), directory.path());
    assert!(ran.status.success(), "seed {seed}: the host failed natively");

    let printed = String::from_utf8(ran.stdout).unwrap();
    let by_kernel = printed.lines().unique().filter_map(|line| line.split_once(' ')).into_group_map();
    let chosen = by_kernel.into_iter().sorted().flat_map(|(kernel, launches)| {
        let launches = rng.choose_multiple(launches, LAUNCHES_PER_HOST).into_iter();
        launches.map(move |launch| format!("kernel {kernel} {{ assume {launch}; exists a: store }}\n")).collect_vec()
    });
    let queries = chosen.collect_vec();
    fs::write(directory.path().join("app.rad"), format!("open \"app.cu\"\nlaunch from host\n{}", queries.concat()))
        .unwrap();
    let output = run(Command::new(common::RADDLE).args(["run", "app.rad", "--format=json"]), directory.path());
    let errors = String::from_utf8_lossy(&output.stderr);
    assert!(output.status.code() != Some(2), "seed {seed}: a real launch is not allowed\n{errors}\n{text}");
    let report: Value = serde_json::from_slice(&output.stdout).unwrap();
    let answers = report["queries"].as_array().unwrap();
    let widened = answers.iter().find(|answer| answer["warnings"].to_string().contains("every launch"));
    assert!(widened.is_none(), "seed {seed}: {}\n{text}", widened.unwrap()["warnings"]);
    let by_line = answers.iter().into_group_map_by(|answer| answer["line"].as_u64());
    for sites in by_line.values() {
        assert!(sites.iter().any(|it| it["answer"] != "refuted"), "seed {seed}: `{}` is ruled out\n{text}", sites[0]);
    }
    (queries.len(), by_line.values().filter(|sites| sites.iter().any(|it| it["answer"] == "proved")).count())
}

fn stated_aliases_join_the_hosts() {
    let directory = tempfile::tempdir().unwrap();
    let source = "__global__ void k(int* out, int* in, int* x, int* y) { out[threadIdx.x] = in[threadIdx.x + 1]; }\n\
                  void f(int* p, int* x, int* y) { if (p) k<<<1, 32>>>(p, p, x, y); }\n";
    fs::write(directory.path().join("app.cu"), source).unwrap();
    for alias in ["y = x", "in = x"] {
        let queries = format!("open \"app.cu\"; alias {alias}; launch from host; check race");
        fs::write(directory.path().join("app.rad"), queries).unwrap();
        let output = run(Command::new(common::RADDLE).args(["run", "app.rad"]), directory.path());
        assert_eq!(output.status.code(), Some(1), "with `{alias}`: {output:?}");
    }
}

const TENSOR: &str = "\
struct Tensor { long count[3]; size_t stride[3]; float* data; };

__global__ void clear(float* out, long nx, long ny, long total, long sx, long sy, long sz) {
  long i = (long)blockIdx.x * blockDim.x + threadIdx.x;
  if (i < total) out[i % nx * sx + i / nx % ny * sy + i / (nx * ny) * sz] = 0;
}

void cleared(Tensor* t) {
  long total = t->count[0] * t->count[1] * t->count[2];
  clear<<<(total + 255) / 256, 256>>>(t->data, t->count[0], t->count[1], total, t->stride[0] / 4, t->stride[1] / 4,
                                      t->stride[2] / 4);
}
";

const LOOKUP: &str = "\
__global__ void look_up(float* out, const float* rows, const int* ids) {
  out[blockIdx.x * 96 + threadIdx.x] = rows[(long)ids[blockIdx.x] * 96 + threadIdx.x];
}

int main() {
  float *out, *rows;
  int* ids;
  cudaMalloc(&out, 500 * 96 * 4), cudaMalloc(&rows, 7000 * 96 * 4), cudaMalloc(&ids, 500 * 4);
  look_up<<<500, 96>>>(out, rows, ids);
}
";

const PIXELS: &str = "
__global__ void paint(char* image, long width, long height, long pitch) {
  long x = 4 * (blockIdx.x * 16l + threadIdx.x), y = blockIdx.y * 16l + threadIdx.y;
  if (x >= width || y >= height) return;
  volatile char* pixel = image + y * pitch + x;
  pixel[0] = 1, pixel[1] = 2, pixel[2] = 3, pixel[3] = 4;
}
void painted(char* image, int width, int height, int pitch) {
  paint<<<dim3((width + 63) / 64, (height + 15) / 16), dim3(16, 16)>>>(image, width, height, pitch);
}
";

/// The exit status and the condition of a check from the host.
fn checked(source: &str, property: &str, assumptions: &[&str]) -> (Option<i32>, String) {
    let (status, kernel) = report(source, property, assumptions);
    (status, kernel["safe_if"].as_str().unwrap_or_default().to_owned())
}

/// The exit status, and the first kernel's part of the report.
fn report(source: &str, property: &str, assumptions: &[&str]) -> (Option<i32>, Value) {
    let directory = tempfile::tempdir().unwrap();
    fs::write(directory.path().join("app.cu"), source).unwrap();
    let mut command = Command::new(common::RADDLE);
    command.args(["check", "app.cu", "--from-host", "--format", "json", "--only", property]);
    let output = run(command.args(assumptions.iter().flat_map(|it| ["--assume", it])), directory.path());
    let report: Value = serde_json::from_slice(&output.stdout).unwrap_or_else(|_| panic!("{output:?}"));
    (output.status.code(), report["kernels"][0].clone())
}

fn conditions_say_what_the_host_leaves_unchecked() {
    let (status, condition) = checked(TENSOR, "race", &[]);
    assert_eq!(status, Some(1));
    let dense = "t->count[0] == 4096 && t->count[1] == 512 && t->count[2] == 32 \
        && t->stride[0] == 4 && t->stride[1] == 4 * 4096 && t->stride[2] == 4 * 4096 * 512";
    assert_eq!(checked(TENSOR, "race", &[&condition]).0, Some(0), "{condition}");
    assert_eq!(checked(TENSOR, "race", &[&condition, dense]).0, Some(0), "{condition}");
    let (_, condition) = checked(PIXELS, "race", &[]);
    let packed = "width == 1024 && height == 768 && pitch == 1024";
    assert_eq!(checked(PIXELS, "race", &[&condition, packed]).0, Some(0), "{condition}");
    let shaped = "__global__ void fill(int* out) { out[blockIdx.x * blockDim.x + threadIdx.x] = 0; }\n\
                  dim3 blocks;\nvoid filled(int* out, dim3 threads) { fill<<<blocks, threads>>>(out); }\n";
    assert_eq!(checked(shaped, "race", &[]).1, "threads.y == 1 && threads.z == 1 && blocks.y == 1 && blocks.z == 1");
    assert_eq!(checked(LOOKUP, "bounds", &[]).1, "all i in 0..500: ids[i] >= 0 && ids[i] < 7000");
}

fn conditions_name_what_the_caller_can_choose() {
    let tiled = "__global__ void blur(int width, int height) {
                   if (blockIdx.x * 8 + threadIdx.x < width && blockIdx.y * 8 + threadIdx.y < height) __syncthreads();
                 }
                 void blurred(int w, int h) { blur<<<dim3((w + 7) / 8, (h + 7) / 8), dim3(8, 8)>>>(w, h); }";
    assert_eq!(checked(tiled, "divergence", &[]).1, "w % 8 == 0 && h % 8 == 0");
    let staged =
        "__global__ void stage(int rows) { __shared__ volatile int tile[64]; tile[threadIdx.x * rows] = 0; }\n";
    let looked_up = format!("{staged} void staged(int* table, int which) {{ stage<<<1, table[which]>>>(1); }}");
    assert_eq!(checked(&looked_up, "bounds", &[]).1, "block.x <= 64");
    let clamped = format!("{staged} void staged(int threads) {{ stage<<<1, min(threads, 32)>>>(max(2, 1)); }}");
    assert_eq!(checked(&clamped, "bounds", &[]).0, Some(0));
    let narrow = "__global__ void mark(int* out, unsigned n) {
                    unsigned i = (blockIdx.y * gridDim.x + blockIdx.x) * blockDim.x + threadIdx.x;
                    if (i < n) out[i] = i;
                  }
                  void marked(int* out, unsigned n, int x, int y) { mark<<<dim3(x, y), 128>>>(out, n); }";
    let (status, condition) = checked(narrow, "race", &[]);
    assert_eq!(status, Some(1));
    assert_eq!(checked(narrow, "race", &[&condition, "x == 4096 && y == 64"]).0, Some(0), "{condition}");
}

fn options_from_the_command_line_take_the_kernels_names() {
    let source = "#include <cstdlib>
                  __global__ void fill(int* out, int n) { int i = blockIdx.x * 64 + threadIdx.x; if (i < n) out[i] = 0; }
                  int main(int argc, char** argv) {
                    int count = 1000, *out;
                    if (argc > 2 && argv[1][1] == 'n') count = atoi(argv[2]);
                    cudaMalloc(&out, count * sizeof(int));
                    fill<<<(count + 63) / 64, 64>>>(out, count);
                  }";
    let (status, kernel) = report(source, "bounds", &[]);
    assert_eq!(status, Some(0));
    assert!(kernel["assumptions"].as_array().unwrap().contains(&"grid.x == (n + 63) / 64".into()), "{kernel}");
}

/// No condition removes the race on the flag, but the witness of the other has a cause worth naming.
fn a_fault_with_no_condition_names_what_its_launch_breaks() {
    let source = "__global__ void paint(int* image, int* flag, int width, int pitch) {
                    if (threadIdx.x < width) image[blockIdx.x * pitch + threadIdx.x] = 1;
                    if (threadIdx.x == 0) *flag = blockIdx.x;
                  }
                  void painted(int* image, int* flag, int width, int pitch) { paint<<<8, 256>>>(image, flag, width, pitch); }";
    let (_, kernel) = report(source, "race", &[]);
    assert!(kernel["safe_if"].is_null());
    let notes = kernel["checks"][0]["witnesses"][0]["notes"].to_string();
    assert!(notes.contains("the host does not check that pitch >= 256"), "{notes}");
}

fn a_database_gives_the_host_its_macros() {
    let directory = tempfile::tempdir().unwrap();
    let source = "__global__ void fill() { __shared__ volatile int tile[64]; tile[threadIdx.x] = 0; }\n\
                  void filled() { fill<<<1, THREADS>>>(); }\n";
    fs::write(directory.path().join("app.cu"), source).unwrap();
    for (threads, status) in [(64, 0), (65, 1)] {
        let command = format!("nvcc -DTHREADS={threads} -c app.cu -o app.o");
        let database = serde_json::json!([{"directory": directory.path(), "file": "app.cu", "command": command}]);
        fs::write(directory.path().join("compile_commands.json"), database.to_string()).unwrap();
        let mut check = Command::new(common::RADDLE);
        let output = run(check.args(["check", "compile_commands.json", "--from-host"]), directory.path());
        assert_eq!(output.status.code(), Some(status), "{output:?}");
    }
}

fn main() {
    let variable = |name, default| std::env::var(name).map_or(default, |value| value.parse().unwrap());
    let (first, count) = (variable("RADDLE_TEST_SEED", 0), 2 * variable("RADDLE_TEST_SCALE", 1));
    let test = move || {
        let (compared, replayed) = (first..first + count).map(compare).fold((0, 0), |a, b| (a.0 + b.0, a.1 + b.1));
        println!("{compared} launches, of which {replayed} were replayed");
        assert!(compared >= 20 * count as usize && 3 * replayed >= 2 * compared);
        Ok(())
    };
    let tests: [(&str, fn()); 6] = [
        ("conditions_say_what_the_host_leaves_unchecked", conditions_say_what_the_host_leaves_unchecked),
        ("conditions_name_what_the_caller_can_choose", conditions_name_what_the_caller_can_choose),
        ("options_from_the_command_line_take_the_kernels_names", options_from_the_command_line_take_the_kernels_names),
        (
            "a_fault_with_no_condition_names_what_its_launch_breaks",
            a_fault_with_no_condition_names_what_its_launch_breaks,
        ),
        ("a_database_gives_the_host_its_macros", a_database_gives_the_host_its_macros),
        ("stated_aliases_join_the_hosts", stated_aliases_join_the_hosts),
    ];
    let passing = |(name, test): (&str, fn())| {
        common::trial(name.into(), "app.cu", move || {
            test();
            Ok(())
        })
    };
    let random = common::trial("each_real_launch_is_allowed".into(), "app.cu", test);
    common::run(tests.map(passing).into_iter().chain([random]).collect())
}
