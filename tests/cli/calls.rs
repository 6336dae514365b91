//! The chain of calls that leads to a fault in a helper, and selecting by the line of a call.

use serde_json::{Value, json};

use super::Project;

const LAUNCH: &str = "--block 4 --grid 1 --only race --no-safe-if";

/// Of `k.cu`: `put` is at line 1 and `outer` at line 2. The kernel calls `put` harmlessly at line 4, `outer` at line 5,
/// and a helper from `util.h` at line 6. The optimiser has inlined `put` into `outer`.
const HELPERS: &str = r#"target triple = "nvptx64-nvidia-cuda"
declare i32 @llvm.nvvm.read.ptx.sreg.tid.x()
define void @put(ptr %s, i32 %i) !dbg !10 {
  %at = getelementptr i32, ptr %s, i32 %i, !dbg !20
  store i32 %i, ptr %at, !dbg !20
  ret void, !dbg !20
}
define void @outer(ptr %s, i32 %i) !dbg !11 {
  store i32 %i, ptr %s, !dbg !21
  ret void, !dbg !22
}
define ptx_kernel void @k(ptr %a, ptr %b, ptr %c) !dbg !12 {
  %t = call i32 @llvm.nvvm.read.ptx.sreg.tid.x(), !dbg !23
  call void @put(ptr %a, i32 %t), !dbg !23
  call void @outer(ptr %b, i32 %t), !dbg !24
  store i32 %t, ptr %c, !dbg !26
  ret void, !dbg !25
}
!0 = distinct !DICompileUnit(file: !1)
!1 = !DIFile(filename: "k.cu", directory: "")
!2 = !DIFile(filename: "util.h", directory: "")
!3 = !DIFile(filename: "/usr/include/library.h", directory: "")
!10 = distinct !DISubprogram(name: "put", file: !1, line: 1, unit: !0)
!11 = distinct !DISubprogram(name: "outer", file: !1, line: 2, unit: !0)
!12 = distinct !DISubprogram(name: "k", file: !1, line: 3, unit: !0)
!13 = distinct !DISubprogram(name: "mark", file: !2, line: 3, unit: !0)
!14 = distinct !DISubprogram(name: "assign", file: !3, line: 9, unit: !0)
!20 = !DILocation(line: 1, column: 9, scope: !10)
!21 = !DILocation(line: 1, column: 9, scope: !10, inlinedAt: !22)
!22 = !DILocation(line: 2, column: 7, scope: !11)
!23 = !DILocation(line: 4, column: 3, scope: !12)
!24 = !DILocation(line: 5, column: 3, scope: !12)
!25 = !DILocation(line: 6, column: 3, scope: !12)
!26 = !DILocation(line: 9, column: 1, scope: !14, inlinedAt: !27)
!27 = !DILocation(line: 4, column: 5, scope: !13, inlinedAt: !25)
"#;

fn lines(stack: &Value) -> Vec<u64> {
    stack.as_array().unwrap().iter().map(|frame| frame["line"].as_u64().unwrap()).collect()
}

/// Of the first event of the first fault.
fn stack_of(name: &str, text: &str) -> Value {
    let report = Project::new().write(name, text).run(&format!("check {name} {LAUNCH} --format json")).exits(1).json();
    report["kernels"][0]["checks"][0]["witnesses"][0]["accesses"][0]["stack"].clone()
}

#[test]
fn a_fault_in_a_helper_shows_the_calls_in_each_format() {
    let project = Project::new();
    let check = |format| project.write("k.ll", HELPERS).run(&format!("check k.ll {LAUNCH} --format {format}"));
    let chain = "are in put at k.cu:1, called from outer at k.cu:2, called from k.cu:5";
    let text = check("text");
    text.says(chain).says("are in mark at util.h:4, called from k.cu:6");
    assert!(!text.out.contains("k.cu:4") && !text.out.contains("library.h"), "{}", text.out);
    check("junit").says(chain);
    let witnesses = check("json").json()["kernels"][0]["checks"][0]["witnesses"].as_array().unwrap().clone();
    let event = &witnesses.iter().find(|it| it["buffer"] == "b").unwrap()["accesses"][0];
    assert_eq!((&event["line"], lines(&event["stack"])), (&json!(1), vec![1, 2, 5]));
    assert_eq!(event["stack"][1], json!({"file": "k.cu", "line": 2, "column": 7, "function": "outer"}));
    let results = check("sarif").json()["runs"][0]["results"].as_array().unwrap().clone();
    let result = results.iter().find(|it| it["message"]["text"].as_str().unwrap().contains(chain)).unwrap();
    let line = |location: &Value| location["physicalLocation"]["region"]["startLine"].as_u64().unwrap();
    let frames = result["stacks"][0]["frames"].as_array().unwrap();
    assert_eq!(frames.iter().map(|frame| line(&frame["location"])).collect::<Vec<_>>(), [1, 2, 5]);
    assert_eq!(result["relatedLocations"].as_array().unwrap().iter().map(line).collect::<Vec<_>>(), [1, 2, 5]);
}

#[test]
fn a_line_selects_the_accesses_of_the_helpers_that_it_calls() {
    let project = Project::new();
    project.write("k.ll", HELPERS);
    let buffers = |place: &str| {
        let listed = project.ask(&format!("open \"k.ll\"; accesses at {place}"))[0]["accesses"].clone();
        listed.as_array().unwrap().iter().map(|it| it["buffer"].as_str().unwrap()).collect::<String>()
    };
    let places = ["line 1", "line 2", "line 4", "line 5 column 3", "line 4..6", "line 4 of \"util.h\""];
    assert_eq!(places.map(buffers), ["ab", "b", "a", "b", "abc", "c"]);
    let ask = |line| format!("find a: store at line {line}, b: store at line {line} where race(a, b)");
    assert_eq!(project.answers(&format!("open \"k.ll\"; launch grid = 1\n{}\n{}", ask(4), ask(5))), ["none", "found"]);
    project.feed("run -", "open \"k.ll\"; accesses at line 3").is_refused("the lines with one are 1, 2, 4, 5, 6");
    project.run("accesses k.ll").says("1 from 5");
}

#[test]
fn each_call_of_a_helper_has_its_own_overflow() {
    let kernel = r#"target triple = "nvptx64-nvidia-cuda"
define void @put(ptr %p, i32 %i) {
  %next = add nsw i32 %i, 1
  %at = getelementptr i8, ptr %p, i32 %next
  store i8 0, ptr %at
  ret void
}
define ptx_kernel void @k(ptr %p, i32 %n) {
  %small = and i32 %n, 7
  call void @put(ptr %p, i32 %small)
  call void @put(ptr %p, i32 %n)
  ret void
}"#;
    let run = Project::new().write("k.ll", kernel).run("check k.ll --block 1 --grid 1 --only overflow --no-safe-if");
    run.exits(1).says("the cause is in put at k.ll:3, called from k.ll:11").says("k.ll:5, called from k.ll:11");
    assert!(!run.out.contains("k.ll:10"), "{}", run.out);
}

#[test]
fn ptx_has_both_calls_and_inlined_code() {
    let kernel = ".version 8.0\n.target sm_80\n.address_size 64\n.file 1 \"k.cu\"
.func outer(.param .b64 s) { .reg .b64 %rd1; .reg .b32 %r1;
  .loc 1 2 7\n ld.param.u64 %rd1, [s]; mov.u32 %r1, %tid.x;
  .loc 1 1 9, function_name $L__name, inlined_at 1 2 7\n st.global.u32 [%rd1], %r1; ret; }
.visible .entry k(.param .u64 p) { .reg .b64 %rd<3>;
  .loc 1 5 3\n ld.param.u64 %rd1, [p]; cvta.to.global.u64 %rd2, %rd1;
  { .param .b64 s; st.param.b64 [s], %rd2; call.uni outer, (s); } ret; }\n";
    let stack = stack_of("k.ptx", kernel);
    assert_eq!((lines(&stack), &stack[1]["function"]), (vec![1, 2, 5], &json!("outer")));
}

#[test]
fn mlir_has_both_calls_and_call_sites() {
    let kernel = r#"gpu.module @m {
  func.func @outer(%s: memref<4xindex>, %v: index) {
    %zero = arith.constant 0 : index
    memref.store %v, %s[%zero] : memref<4xindex> loc(callsite("k.py":1:9 at "k.py":2:7))
    return
  }
  gpu.func @k(%out: memref<4xindex>) kernel {
    %t = gpu.thread_id x
    func.call @outer(%out, %t) : (memref<4xindex>, index) -> () loc("k.py":5:3)
    gpu.return
  } loc("k.py":3:1)
}"#;
    assert_eq!(lines(&stack_of("k.mlir", kernel)), [1, 2, 5]);
}

#[test]
fn a_shader_has_its_calls() {
    let shader = "@group(0) @binding(0) var<storage, read_write> out: array<u32>;
fn put(v: u32) { out[0] = v; }
@compute @workgroup_size(4) fn main(@builtin(local_invocation_index) t: u32) {
  put(t);
}";
    assert_eq!(lines(&stack_of("k.wgsl", shader)), [2, 4]);
}
