//! What a run says of what it did not show, and the files that it must leave alone.

use crate::Project;

#[test]
fn strict_fails_on_a_buffer_with_no_size() {
    let project = Project::new();
    project.run("check pair.rad --kernel fill").exits(0);
    project.run("check pair.rad --kernel fill --strict").exits(3);
    project.run("check pair.rad --kernel fill --strict --size out=4*n").exits(0);
    project.run("check pair.rad --kernel smear --strict").exits(1);
}

#[test]
fn strict_fails_on_a_warning() {
    let project = Project::new();
    let vacuous = "check pair.rad --kernel fill --only race --assume 'n < 0'";
    project.run(vacuous).exits(0).says("vacuous");
    project.run(&format!("{vacuous} --strict")).exits(3);
}

#[test]
fn bounds_with_no_size_is_not_shown_as_a_proof() {
    let project = Project::new();
    let check = "check pair.rad --kernel fill --only bounds";
    project.run(check).exits(0).says("bounds  not checked");
    project.run(&format!("{check} --format junit")).says("<skipped");
    project.run(&format!("{check} --format sarif")).says("not checked");
    assert_eq!(project.run(&format!("{check} --format json")).json()["kernels"][0]["checks"][0]["verdict"], "proved");
}

#[test]
fn a_statement_that_misses_a_kernel_with_some_of_its_names_warns() {
    let project = Project::new();
    let claim = "open \"pair.rad\"; prove a: store in out: a.index < n";
    project.feed("run -", claim).exits(0).says("warning").says("smear");
    project.feed("run - --strict", claim).exits(3);
    project.feed("run - --strict", "open \"pair.rad\"; kernel fill { prove a: store in out: a.index < n }").exits(0);
}

#[test]
fn a_bare_never_may_match_nothing() {
    Project::new().feed("run - --strict", "open \"reduce.rad\"; never a: write in input").exits(0);
}

#[test]
fn an_early_return_names_the_flag_that_allows_it() {
    let project = Project::new();
    project.write("early.rad", "kernel k(o: global i32[], n: i32) { if tid.x >= n { return }; barrier block }");
    project.run("check early.rad --only divergence").exits(1).says("--allow-exits");
    project.feed("run -", "open \"early.rad\"; allow exits; check divergence").exits(0);
}

#[test]
fn a_witness_names_a_null_pointer_and_an_asynchronous_access() {
    let project = Project::new();
    let model = "kernel k(o: global i32[], p: global i32[]) {
      shared t: i32[1]
      if p == null { copy.async(to = span(t, 4), from = span(o, 4)); o[1] = t[0] }
    }";
    let run = project.write("k.rad", model).run("check k.rad --block 1 --grid 1 --only race --format json");
    let witness = &run.exits(1).json()["kernels"][0]["checks"][0]["witnesses"][0];
    assert_eq!(witness["null"], serde_json::json!(["p"]));
    let events = witness["accesses"].as_array().unwrap();
    assert_eq!(events.iter().filter(|event| event["asynchronous"] == true).count(), 1);
}

#[test]
fn a_barrier_that_an_assertion_needs_cannot_go() {
    let project = Project::new();
    let model = "kernel k() {
      shared count: i32[1] zeroed
      let before = atomic.add(count, 1)
      barrier block
      assert atomic.add(count, 0) == block.x
    }";
    let question = "open \"k.rad\"; launch block = 4, grid = 1; can I delete the barrier at line 4?";
    assert_ne!(project.write("k.rad", model).answers(question), ["yes"]);
}

#[test]
fn a_stored_value_may_overflow() {
    let project = Project::new();
    project.write("k.rad", "kernel k(o: global i32[], n: i32) { o[tid.x] = n +nsw 1 }");
    let answers = project.answers(
        "open \"k.rad\"; launch block = 1, grid = 1
         prove a: store where n >= 0: a.value > 0
         prove a: store where n >= 0 && n < 100: a.value > 0",
    );
    assert_ne!(answers[0], "proved");
    assert_eq!(answers[1], "proved");
}

#[test]
fn no_command_writes_over_its_input() {
    let project = Project::new();
    let before = project.read("shift.rad");
    project.feed("repl", "open \"shift.rad\"\nsave \"./shift.rad\"\n").exits(2);
    project.run("draw shift.rad data --block 8 --grid 1 --arg n=6 --svg shift.rad").exits(2);
    assert_eq!(project.read("shift.rad"), before);
}

#[test]
fn run_takes_what_init_writes() {
    let project = Project::new();
    let names = ["check", "`kernel`", "`a b`", "`k<1, 2>`", "`k<float *>`", "`2nd`"];
    let kernel = |name| format!("kernel {name}(`in`: global i32[], `size`: i32) {{ `in`[tid.x * `size`] = tid.x }}\n");
    project.write("odd names.rad", names.map(kernel).concat());
    project.run("init 'odd names.rad' --block 8 --grid 1 --output checks.rad").exits(0);
    let queries = project.run("run checks.rad --format json").exits(0).json()["queries"].clone();
    assert_eq!(queries.as_array().unwrap().len(), names.len());
}

const FILL: &str = "kernel fill(out: global i32[], n: i32) { out[tid.x] = n }";

fn script(statements: &str) -> super::Run {
    let project = Project::new();
    project.write("fill.rad", FILL).write("checks.rad", statements).run("run checks.rad")
}

#[test]
fn a_query_after_the_block_that_opened_its_kernel_is_an_error() {
    script("for k in 1 { open \"fill.rad\"; check race }\nprove a: store: a.index < 0").is_refused("no kernel is open");
}

#[test]
fn a_loop_sets_what_it_names_or_is_an_error() {
    script("for block in 256 { open \"fill.rad\"; check }").is_refused("would be lost");
    script("open \"fill.rad\"\nfor block.y in 2, 4 { prove block.y > 0 }").is_refused("cannot set `block.y`");
}

#[test]
fn a_constant_that_hides_a_parameter_earns_a_warning() {
    script("open \"fill.rad\"\nlet n = 4\ncheck bounds").says("`let n` hides the parameter");
}

#[test]
fn a_malformed_model_is_not_passed_over_as_a_query_file() {
    let project = Project::new();
    project.write("all/good.rad", FILL).write("all/bad.rad", format!("let N = 4\n{FILL}"));
    project.run("check all --block 1").is_refused("bad.rad");
}

#[test]
fn a_barrier_that_still_waits_is_not_shown_as_passed() {
    let project = Project::new();
    let body = "if tid.x == 0 { barrier block } else { if unknown.i32(\"x\") == 0 { out[1] = 1 } }";
    project.write("stalls.rad", format!("kernel k(out: global i32[]) {{ {body} }}"));
    project.write("passes.rad", "kernel k() { barrier block }");
    for (file, answer) in [("stalls", "unknown"), ("passes", "found")] {
        let query = format!("open \"{file}.rad\"; launch block = 2, grid = 1; find a: barrier where !a.missed");
        assert_eq!(project.answers(&query), [answer]);
    }
}

#[test]
fn a_run_that_lost_an_event_refutes_no_claim() {
    let project = Project::new();
    let load = "load.f32(&picture[0], texel = (unknown.i32(\"x\"), 0, 0))";
    project.write("k.rad", format!("kernel k(picture: image f32[], out: global f32[]) {{ out[tid.x] = {load} }}"));
    let claim = "prove all i in 0..2: some a: load in picture where a.tid.x * a.tid.x * a.tid.x == i";
    assert_ne!(project.answers(&format!("open \"k.rad\"; launch block = 2, grid = 1; {claim}")), ["refuted"]);
}
