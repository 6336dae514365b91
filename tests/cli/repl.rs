//! The REPL with piped input.

use super::{PAIR, Project};

#[test]
fn it_prints_no_prompts_and_carries_on_after_an_error() {
    let input = "launch block = 256\nassume m > 0\nassume (n > 0\nassume n > 0 &&\n  n < 9\nassumptions\nquit\ncheck\n";
    let run = Project::new().feed("repl reduce.rad", input);
    run.exits(2).complains("no parameter called `m`").complains("`)`").says("  block = 256\n  n > 0\n  n < 9\n");
    assert!(!run.out.contains("reduce>") && !run.out.contains("race"), "{}", run.out);
}

#[test]
fn a_failed_input_changes_nothing() {
    let run = Project::new()
        .feed("", "open \"shift.rad\"\nassume n > 5\nlaunch grid = 7; assume n < 5\nopen \"absent\"\nassumptions\n");
    run.says("  n > 5\n");
    assert!(!run.out.contains("grid = 7") && !run.out.contains("n < 5"), "{}", run.out);
}

#[test]
fn undo_takes_back_the_last_setting() {
    let run =
        Project::new().feed("repl shift.rad", "launch block = 1, grid = 1\ncheck race\nundo\ncheck race\nundo\nundo\n");
    run.says("race  proved")
        .says("undone: launch block = 1, grid = 1")
        .says("race  refuted")
        .complains("nothing to undo");
}

#[test]
fn a_saved_session_runs_from_anywhere_without_its_flags() {
    let project = Project::new();
    project.write("ci/.keep", "");
    let input = "arg step = 0\nundo\narg step = 1\nchekc\ndef own(a) = a.index == a.tid.x\nprove a: store: own(a)\ncheck\nsave \"ci/q.rad\"\n";
    project.feed("repl pair.rad --kernel smear --grid 1 --block 8,1 --only race", input).says("saved");
    let expected = "open \"../pair.rad\" kernel \"smear\"\nlaunch block = (8, 1)\nlaunch grid = 1\narg step = 1\n\
                    def own(a) = a.index == a.tid.x\nprove a: store: own(a)\ncheck race\n";
    assert_eq!(project.read("ci/q.rad"), expected);
    project.run("run ci/q.rad").exits(0).says("2 assertions: 2 proved");
}

#[test]
fn an_index_counts_declared_elements() {
    let kernel = "define ptx_kernel void @_Z4fillP6float4Pv(ptr %typed, ptr %untyped) {
        %t = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
        %x = getelementptr [4 x float], ptr %typed, i32 %t
        store float 0.0, ptr %x
        store i16 0, ptr %untyped
        ret void
    }
    declare i32 @llvm.nvvm.read.ptx.sreg.tid.x()";
    let queries = "parameters\nprove a: store in typed: a.index == a.tid.x\n";
    let run = Project::new().write("k.ll", kernel).feed("repl k.ll", queries);
    run.exits(0).says("16-byte elements\n").says("2-byte elements (guessed").says("proved");
}

#[test]
fn it_lists_what_is_open() {
    let run = Project::new()
        .write("k.rad", PAIR)
        .feed("repl k.rad", "kernel fill\nkernels\nparameters\nmodel\naccesses in out\n");
    run.exits(0).says("* fill(out, n)\n    smear(out, step)").says("n (arg1): i32").says("kernel fill(").says("store");
}

#[test]
fn help_covers_statements_definitions_and_fields() {
    let project = Project::new();
    let run = project.feed("", "help\nhelp prove\nhelp overlap\nhelp fields\n/// Twice as much.\ndef twice(x) = 2 * x\nhelp twice\nhelp overlpa\n");
    run.says("Ask in words")
        .says("a claim holds")
        .says("share a byte")
        .says("a.lane")
        .says("Twice as much.\n  def twice");
    run.complains("did you mean `overlap`?");
    project.feed("", "help questions").says("are there any races?");
}

#[test]
fn answers_to_plain_words_name_what_was_measured() {
    let input = "launch block = 256, grid = 4\nwhat is the max index of out?\nhow much shared memory does it use?\n";
    Project::new().feed("repl reduce.rad", input).says("the greatest a.index is 3").says("it declares 1024 bytes");
}
