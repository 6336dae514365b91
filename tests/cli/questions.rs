//! Questions in the user's own words, the source's names, and the place for a missing barrier.

use super::Project;

const KERNEL: &str = "kernel reverse(data: global i32[], n: i32) {
  shared tile: i32[64]
  let i = bid.x * 64 + tid.x
  if tid.x < 64 {
    tile[tid.x] = data[i]
  }
  data[i] = tile[63 - tid.x]
}
";

fn typed(question: &str) -> super::Run {
    let project = Project::new();
    project.write("k.rad", KERNEL).feed("repl", format!("open \"k.rad\"\nlaunch block = 64, grid = 2\n{question}\n"))
}

#[test]
fn a_question_in_words_shows_its_query_and_its_answer() {
    typed("Are there any data races?").says("= check race").says("race on tile");
    typed("is every element of tile written").says("= prove written(tile, elements(tile))").says("proved");
    typed("is data read-only?").says("refuted");
    typed("can lines 5 and 7 race?").says("found");
    let stores = typed("stores to tile");
    assert!(!stores.says("= accesses store in tile").says("tile[tid.x]").out.contains("63 - tid.x"));
    typed("check races").says("race on tile");
    typed("what does block 1 write?").says("found");
    typed("size data = 512\nis every element of data written?").says("proved");
    typed("size data = 516\nis every element of data written?").says("refuted");
}

#[test]
fn each_barrier_is_tried_alone() {
    let asked = |barriers: &str| {
        let project = Project::new();
        let kernel = KERNEL.replace("  data[i] = tile", &format!("{barriers}  data[i] = tile"));
        project
            .write("k.rad", &kernel)
            .feed("repl", "open \"k.rad\"\nlaunch block = 64\nare all the barriers needed?\n")
    };
    asked("barrier block\n").says("no barrier that it can do without");
    asked("barrier block\nbarrier block\n").says("any one of the barriers at lines 7, 8 can go");
    asked("").says("no barrier that it can do without");
}

#[test]
fn what_is_not_understood_gets_the_nearest_question() {
    typed("could the barrier on line 9 conceivably be removed")
        .exits(2)
        .complains("barrier at line 9?")
        .complains("`help`");
}

#[test]
fn with_one_binder_a_name_is_that_of_its_thread() {
    typed("prove a: store in data: a.index == i && i == blockIdx.x * 64 + get_local_id(0)").exits(0).says("proved");
    typed("prove a: store in data: a.index == threadIdx.x").says("refuted");
    typed("find a, b: store where threadIdx.x == 1").exits(2).complains("belongs to a thread");
}

#[test]
fn a_range_leaves_out_its_end() {
    typed("for n in 1..8 step 3 { assumptions }").says("n = 1").says("n = 4").says("n = 7");
    typed("for n in 4..4 { check }").exits(2).complains("leaves out its end");
    typed("for n in 0..4 step 0 { check }").exits(2).complains("must be positive");
}

#[test]
fn a_missing_barrier_is_placed_where_the_kernel_is_then_proved() {
    typed("where is a barrier missing?").says("a barrier after line 5");
    typed("allow race between line 5 and line 7 because \"a test\"\nwhere is a barrier missing?")
        .says("none is missing");
}

#[test]
fn a_question_can_name_a_kernel_and_a_launch_for_itself_alone() {
    let project = Project::new();
    project.write("k.rad", format!("{KERNEL}kernel fill(out: global i32[], n: i32) {{ out[tid.x % n] = tid.x }}"));
    let typed = |questions: &str| project.feed("repl", format!("open \"k.rad\"\nlaunch grid = 1\n{questions}\n"));
    typed("any races in fill with 8 threads when n = 8?")
        .exits(0)
        .says("= kernel fill { for block in 8 { for n in 8 { check race } } }");
    typed("any races in fill with 9 threads when n = 8?").exits(1).says("race on out[0]");
    typed("is fill safe with 1 thread").exits(2).complains("not understood");
    typed("is fill safe with 4 threads if n is 4\nkernels").says("* reverse").says("* fill");
    typed("does fill write to the output?").says("accesses write in out");
    typed("launch block 256").exits(2).complains("expected");
}

#[test]
fn a_proof_of_bounds_names_the_buffers_with_no_size() {
    typed("can data go out of bounds?").says("not checked, for want of a size: data");
    assert!(!typed("can tile go out of bounds?").says("proved").out.contains("want of a size"));
}
