//! `accesses`: formulas as the source would write them, and the names that the IR has.

use serde_json::{Value, json};

use super::{Project, Run};

fn listed(name: &str, text: &str, flags: &str) -> Vec<Value> {
    let report =
        Project::new().write(name, text).run(&format!("accesses {name} {flags} --format json")).exits(0).json();
    report["kernels"][0]["accesses"].as_array().unwrap().clone()
}

fn column<'a>(accesses: &'a [Value], field: &str) -> Vec<&'a str> {
    accesses.iter().map(|access| access[field].as_str().unwrap_or("")).collect()
}

#[test]
fn each_access_has_its_kind_buffer_and_line() {
    let accesses = listed("shift.rad", include_str!("../../examples/models/shift.rad"), "--block 256");
    let rows: Vec<_> = accesses.iter().map(|it| json!([it["kind"], it["buffer"], it["line"], it["size"]])).collect();
    assert_eq!(rows, [json!(["load", "data", 5, "4"]), json!(["store", "data", 5, "4"])]);
    assert_eq!(column(&accesses, "address"), ["data[i + 1]", "data[i]"]);
    assert_eq!(accesses[0]["legend"], json!(["i = 256*bid.x + tid.x"]));
}

#[test]
fn an_array_keeps_its_dimensions() {
    let text = r#"target triple = "nvptx64-nvidia-cuda"
@tile = addrspace(3) global [4 x [8 x [33 x float]]] undef
define ptx_kernel void @k(i64 %n, i64 %row) {
  %to = getelementptr inbounds [4 x [8 x [33 x float]]], ptr addrspace(3) @tile, i64 0, i64 %n, i64 %row, i64 5
  store float 0.0, ptr addrspace(3) %to
  ret void
}
"#;
    assert_eq!(column(&listed("k.ll", text, ""), "address"), ["tile[n][row][5]"]);
}

#[test]
fn divisions_keep_the_shape_and_the_names_of_the_source() {
    let kernel = "kernel k(p: global i32[], H: i32, N: i32, D: i32) {
      let idx = bid.x * block.x + tid.x
      let d = idx % D
      let n = idx / D % N
      let b = idx / (D * N)
      p[(b * N + n) * H + d] = 0
    }";
    let [store] = &listed("k.rad", kernel, "")[..] else { panic!("there is one access") };
    assert_eq!(store["address"], "p[(b*N + n)*H + d]");
    let legend = ["idx = bid.x*block.x + tid.x", "d = idx % D", "n = idx / D % N", "b = idx / (D*N)"];
    assert_eq!(store["legend"], json!(legend));
}

#[test]
fn a_loop_goes_by_its_own_variable() {
    let kernel = "kernel k(p: global i32[], K: i32) {
      for k0 = tid.x + 1; k0 < K; k0 = k0 + 128 { p[k0] = 0; barrier block }
      for k0 = 0; k0 < 3; k0 = k0 + 1 { p[k0 * K] = 1 }
    }";
    let accesses = listed("k.rad", kernel, "");
    assert_eq!(column(&accesses, "address"), ["p[k0]", "p[k0'2*K]"]);
    assert_eq!(column(&accesses, "guard"), ["k0 < K", "k0'2 < 3"]);
    assert_eq!(accesses[0]["legend"], json!(["k0: in the loop at line 2, first tid.x + 1, then k0 + 128 if k0 < K"]));
}

#[test]
fn an_offset_in_bytes_is_an_index_only_if_it_falls_on_elements() {
    let kernel = "kernel k(p: global i32[], n: i64) {
      for at = 0i64; at < n; at = at + 64 { store(p + at, 0) }
      for odd = 0i64; odd < n; odd = odd + 6 { store(p + odd, 0) }
      store(p + 6i64, 0)
    }";
    assert_eq!(column(&listed("k.rad", kernel, ""), "address"), ["p[at / 4]", "p + odd bytes", "p[1] + 2 bytes"]);
}

#[test]
fn guards_are_the_tests_on_the_way() {
    let kernel = "kernel k(p: global i32[], q: global i32[], n: i32, m: i32) {
      if tid.x >= n || m < 0 { return }
      if tid.x > 3 && tid.x < m { p[0] = 0 } else { p[1] = 0 }
      if m == 7 { if n == 9 { return } }
      store(n > 5 ? &p[2] : &q[3], 0)
    }";
    let accesses = listed("k.rad", kernel, "");
    assert_eq!(column(&accesses, "address"), ["p[0]", "p[1]", "p[2]", "q[3]"]);
    let guards = ["tid.x > 3 && tid.x < m", "(tid.x <= 3 || tid.x >= m)", "(m != 7 || n != 9) && n > 5"];
    assert_eq!(column(&accesses, "guard")[..3], guards.map(|rest| format!("tid.x < n && m >= 0 && {rest}")));
}

#[test]
fn no_line_is_long_however_deep_the_address() {
    let rounds: String = (0..60).map(|at| format!("let h{} = (h{at} ^ 7) % n\n", at + 1)).collect();
    let long = (0..60).map(|at| format!("tid.x / (n + {at})")).collect::<Vec<_>>().join(" + ");
    let kernel =
        format!("kernel k(p: global i32[], n: i32) {{\nlet h0 = tid.x\n{rounds}p[{long}] = 1\n p[h60] = 0\n}}");
    let run = Project::new().write("k.rad", kernel).run("accesses k.rad");
    run.exits(0).says("p[h60]").says("h60 = (h59 ^ 7) % n").says("further definitions are left out");
    assert!(run.out.lines().all(|line| line.chars().count() <= 160), "{}", run.out);
}

const TWO_READS: &str = r#"target triple = "nvptx64-nvidia-cuda"
declare i32 @llvm.nvvm.read.ptx.sreg.tid.x()
declare i32 @llvm.nvvm.read.ptx.sreg.ctaid.x()
declare void @llvm.memcpy.p0.p0.i64(ptr, ptr, i64, i1)
define ptx_kernel void @k(ptr %in, ptr %out, i32 %D) {
entry:
  %first = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %second = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %block = call i32 @llvm.nvvm.read.ptx.sreg.ctaid.x()
  %from = getelementptr i32, ptr %in, i32 %first
  %loaded = load i32, ptr %from
  %start = mul i32 %block, %D
  %idx = add i32 %start, %second
  %row = sdiv i32 %idx, %D
  %whole = mul i32 %row, %D
  %rest = sub i32 %idx, %whole
  %to = getelementptr i32, ptr %out, i32 %rest
  store i32 %loaded, ptr %to
  call void @llvm.memcpy.p0.p0.i64(ptr %to, ptr %from, i64 4, i1 false)
  br label %again
again:
  %i = phi i32 [ %first, %entry ], [ %next, %again ]
  %at = getelementptr i32, ptr %out, i32 %i
  store i32 7, ptr %at
  %next = add i32 %i, 32
  %more = icmp slt i32 %next, %D
  br i1 %more, label %again, label %end
end:
  ret void
}
"#;

#[test]
fn an_access_names_its_value_its_pointer_and_just_the_reads_that_feed_it() {
    let accesses = listed("k.ll", TWO_READS, "");
    assert_eq!(column(&accesses, "value"), ["%loaded", "%loaded", "", "", "7"]);
    assert_eq!(column(&accesses, "pointer"), ["%from", "%to", "%from", "%to", "%at"]);
    let first = json!({"tid.x": ["%first = llvm.nvvm.read.ptx.sreg.tid.x"]});
    assert_eq!([&accesses[0]["ids"], &accesses[4]["ids"]], [&first; 2]);
    let second = json!({
        "tid.x": ["%second = llvm.nvvm.read.ptx.sreg.tid.x"], "bid.x": ["%block = llvm.nvvm.read.ptx.sreg.ctaid.x"],
    });
    assert_eq!(accesses[1]["ids"], second);
    assert_eq!([&accesses[1]["address"], &accesses[4]["address"]], ["out[%idx % D]", "out[%i]"]);
    let project = Project::new();
    project.write("k.ll", TWO_READS).run("accesses k.ll").says("%loaded  %from    %first\n");
    let mut narrow = project.command("accesses k.ll");
    narrow.env("COLUMNS", "70");
    Run::of(narrow, "").says("always\n        value %loaded; pointer %from; ids %first\n");
}

#[test]
fn ptx_counts_elements_and_names_its_registers() {
    let kernel = ".version 8.0\n.target sm_80\n.address_size 64\n.visible .entry k(.param .u64 p) {
      .reg .b32 %r<9>; .reg .b64 %rd<5>; .reg .pred %p1;
      ld.param.u64 %rd1, [p]; cvta.to.global.u64 %rd2, %rd1;
      mov.u32 %r1, %tid.x; mov.u32 %r2, %tid.x;
      shr.s32 %r3, %r1, 31; shr.u32 %r4, %r3, 27; add.s32 %r5, %r1, %r4; shr.s32 %r6, %r5, 5;
      mul.wide.s32 %rd3, %r6, 4; add.s64 %rd4, %rd2, %rd3;
      st.global.u32 [%rd4+8], %r2;
      ret;\n}\n";
    let [store] = &listed("k.ptx", kernel, "")[..] else { panic!("there is one access") };
    assert_eq!([&store["value"], &store["pointer"]], ["%r2", "[%rd4+8]"]);
    assert_eq!(store["ids"], json!({"tid.x": ["%r1 = %tid.x"]}));
    assert!(store["address"].as_str().unwrap().ends_with("[tid.x / 32 + 2]"), "{store}");
}

#[test]
fn mlir_has_no_cases_for_its_rounded_divisions() {
    let kernel = "gpu.module @m { gpu.func @k(%out: memref<100xf32>, %x: f32) kernel {
      %0 = gpu.thread_id x
      %1 = affine.apply affine_map<(d) -> (d floordiv 3 + d mod 5 + d ceildiv 7)>(%0)
      memref.store %x, %out[%1] : memref<100xf32>
      gpu.return } }";
    let [store] = &listed("k.mlir", kernel, "")[..] else { panic!("there is one access") };
    assert_eq!(store["address"], "out[floordiv(tid.x, 3) + mod(tid.x, 5) + ceildiv(tid.x, 7)]");
    assert_eq!([&store["value"], &store["pointer"]], ["%x", "%out"]);
}

#[test]
fn spirv_keeps_the_ids_of_its_text() {
    let kernel = "OpCapability Kernel\nOpCapability Addresses\nOpMemoryModel Physical64 OpenCL
      OpEntryPoint Kernel %k \"k\"
      %void = OpTypeVoid\n%int = OpTypeInt 32 0\n%pointer = OpTypePointer CrossWorkgroup %int
      %type = OpTypeFunction %void %pointer
      %k = OpFunction %void None %type\n%p = OpFunctionParameter %pointer\n%entry = OpLabel
      %77 = OpLoad %int %p\nOpStore %p %77\nOpReturn\nOpFunctionEnd\n";
    let accesses = listed("k.spvasm", kernel, "");
    assert_eq!([column(&accesses, "value"), column(&accesses, "pointer")], [["%77"; 2], ["%p"; 2]]);
}

#[test]
fn machine_ir_shows_every_entry_of_its_argument_info() {
    let project = Project::new();
    project.write("k.mir", include_str!("../files/llvm/machine_function.mir"));
    let report = project.run("accesses k.mir --format json").json();
    let registers = report["kernels"][0]["registers"].as_array().unwrap();
    let names = [
        "privateSegmentBuffer",
        "dispatchPtr",
        "kernargSegmentPtr",
        "workGroupIDX",
        "privateSegmentWaveByteOffset",
        "workItemIDX",
    ];
    assert_eq!(column(registers, "name"), names);
    assert_eq!(registers[5], json!({"function": "sizes", "name": "workItemIDX", "in": "$vgpr0", "meaning": "tid.x"}));
    project.run("accesses k.mir").says("dispatchPtr                   $sgpr4_sgpr5").says("workItemIDX in $vgpr0");
}
