//! Hostile input: the sample files damaged at random, and shapes that are built to be slow or deep.

use super::read;
use crate::flow::Step;
use crate::front::fuzz::{lowers, run};
use crate::ir::Action;

const ODD_WORDS: &str = "0 1 -1 ? 4294967296 9223372036854775807 -9223372036854775808 i0 i1 i7 i128 f8E5M2 index \
    %t %0 %t#9 ^bb0 ^head @kernels @thread #map !llvm.ptr !llvm.ptr<7> vector<i1> vector<1x1xindex> vector<[4]xf32> \
    vector<4294967296x4294967296xi8> tensor<1xi32> tensor<64x!tt.ptr<i1>> memref<*xf32> memref<0xvector<3xi1>> \
    { } ( ) < > [ ] \" : -> = return scf.yield gpu.launch arith.select tt.addptr vector.extract llvm.load";

#[test]
fn damaged_mlir_never_panics() {
    run("mlir", ODD_WORDS, read);
}

#[test]
fn damaged_triton_never_panics() {
    run("triton", ODD_WORDS, read);
}

#[test]
fn deep_nesting_is_refused() {
    for opening in ["module {", "(", "dense<", "[", "scf.execute_region {", "vector<4x", "loc(\"a\"("] {
        let text = format!("module {{ test.op {}", opening.repeat(50_000));
        assert!(read("deep", text).is_err_and(|error| error.to_string().contains("nesting")), "{opening}");
    }
}

#[test]
fn nesting_up_to_the_limit_is_read() {
    let open = "scf.if %c {\n".repeat(95);
    let close = "}\n".repeat(95);
    assert!(lowers(&format!("gpu.func @deep(%c: i1) kernel {{\n{open}gpu.barrier\n{close}gpu.return\n}}"), read));
}

#[test]
fn aliases_that_double_stay_small() {
    let aliases: String = (1..64).map(|n| format!("!t{n} = !llvm.struct<(!t{0}, !t{0})>\n", n - 1)).collect();
    assert!(lowers(&format!("!t0 = i32\n{aliases}gpu.func @wide(%x: !t63) kernel {{\ngpu.return\n}}"), read));
}

/// Each step reads the one before it twice, so sampling it naively takes 2^steps operations.
#[test]
fn a_long_chain_of_tensors_takes_linear_space() {
    const STEPS: usize = 2000;
    let chain: String = (0..STEPS).map(|n| format!("%{} = arith.addi %{n}, %{n} : tensor<64xi1>\n", n + 1)).collect();
    let text = format!(
        "tt.func @chain(%p: !tt.ptr<i1>) {{
            %ps = tt.splat %p : !tt.ptr<i1> -> tensor<64x!tt.ptr<i1>>
            %0 = tt.load %ps : tensor<64x!tt.ptr<i1>>
            {chain}
            tt.assert %{STEPS}, \"odd\" : tensor<64xi1>
            tt.return
        }}"
    );
    let graph = (read("chain", text).unwrap()[0].translate)().unwrap();
    let mut steps = graph.blocks.iter().flat_map(|block| &block.steps);
    assert!(!steps.any(|it| matches!(it, Step::Do(it) if matches!(it.action, Action::Unsupported(_)))));
    assert!(graph.values.len() < 4 * STEPS, "{} values", graph.values.len());
}
