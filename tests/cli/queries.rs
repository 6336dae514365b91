//! The query language, through `raddle run`.

use super::Project;

const REDUCE: &str = "open \"reduce.rad\"\nlaunch block = 256\nassume grid.x <= 65535 && n >= 0 && n <= 1000000\n";

/// Each query with its answer.
#[track_caller]
fn expect(prelude: &str, table: &[(&str, &str)]) {
    let text: String = table.iter().map(|(query, _)| format!("{query}\n")).collect();
    let answers = Project::new().answers(&format!("{prelude}\n{text}"));
    let got: Vec<_> = table.iter().zip(&answers).map(|((query, _), answer)| (*query, answer.as_str())).collect();
    assert_eq!(got, table);
}

#[test]
fn searches_and_claims() {
    expect(
        REDUCE,
        &[
            ("find a: store in tile, b: load in tile where collide(a, b)", "found"),
            ("find a, b: store where a.thread != b.thread && overlap(a, b)", "none"),
            ("never a: write, b: access where race(a, b)", "proved"),
            ("never a: load in shared where a.index > a.tid.x", "refuted"),
            ("exists a: load in input where a.index == n - 1", "proved"),
            ("exists a: store in out where a.tid.x == 1", "refuted"),
            ("prove a: store in out where a.bid.x < 8: a.index == a.bid.x && a.tid.x == 0", "proved"),
            ("prove a: store in tile at line 8: a.loops[0] == 7 => a.tid.x == 0", "proved"),
            ("prove a: store at line 5, b: load at line 12 where same_block(a, b): ordered(a, b)", "proved"),
            ("prove a: access: a.buffer == tile => a.space == \"shared\"", "proved"),
            ("max a.offset for a: load in input", "exact 3999996"),
            ("min a.index - a.tid.x for a: load in tile", "exact 0"),
            ("max a.offset for a: store in input", "none"),
            ("check", "proved"),
        ],
    );
}

#[test]
fn everyday_questions() {
    expect(
        REDUCE,
        &[
            ("can two threads store to the same address?", "none"),
            ("can two threads access the same address in tile?", "found"),
            ("can line 5 and line 8 collide?", "found"),
            ("can line 5 and line 12 collide?", "none"),
            ("who writes tile[200]?", "found"),
            ("who reads out[0]?", "none"),
            ("how large must tile be?", "exact 1024"),
            ("can I delete the barrier at line 6?", "no"),
            ("can I delete the barrier at line 9?", "no"),
            ("can I delete the barrier at line 11?", "yes"),
            ("how many ways do banks conflict?", "exact 1"),
            ("when is it safe?", "always"),
            ("prove a: access: aligned(a, 4)", "proved"),
            ("prove a, b: load in input: coalesced(a, b)", "proved"),
            ("max stride(a, b) for a, b: load in input where next_lane(a, b)", "exact 4"),
        ],
    );
}

#[test]
fn the_ways_of_a_bank_conflict_follow_the_stride() {
    let project = Project::new();
    project.write("banks.rad", "kernel k(stride: i32) {\n  shared tile: i32[4096]\n  tile[tid.x * stride] = 0\n}\n");
    let query =
        "open \"banks.rad\"; launch block = 64; for stride in 0, 1, 2, 8, 32, 33 { how many ways do banks conflict? }";
    assert_eq!(project.answers(query), ["exact 1", "exact 1", "exact 2", "exact 8", "exact 32", "exact 1"]);
}

#[test]
fn found_sizes_and_conditions_can_be_assumed() {
    let project = Project::new();
    let size = project.ask(&format!("{REDUCE}how large must out be?"))[0]["expression"].as_str().unwrap().to_owned();
    assert_eq!(
        project.answers(&format!("{REDUCE}size out = {size}; check bounds; size out = {size} - 1; check bounds")),
        ["proved", "refuted"]
    );
    let condition = project.ask("open \"reduce.rad\"; when is it safe?")[0]["safe_if"].as_str().unwrap().to_owned();
    assert_eq!(
        project.answers(&format!("open \"reduce.rad\"; check; assume {condition}; check")),
        ["refuted", "proved"]
    );
}

#[test]
fn a_trace_is_in_order() {
    let trace =
        &Project::new().ask("open \"reduce.rad\"; launch block = 2, grid = 2; arg n = 4; trace thread 1 of block 1")[0];
    let events = trace["witnesses"][0]["accesses"].as_array().unwrap();
    let steps: Vec<_> = events.iter().map(|it| (it["kind"].as_str().unwrap(), it["offset"].as_i64())).collect();
    assert_eq!(
        steps,
        [("load", Some(12)), ("store", Some(4)), ("barrier", None), ("barrier", None), ("barrier", None)]
    );
}

#[test]
fn settings_end_with_their_block() {
    let project = Project::new();
    let text = "open \"pair.rad\"\nkernel s* {\n launch grid = 1\n arg step = 1\n check race\n}\ncheck race";
    assert_eq!(project.answers(text), ["proved", "proved", "refuted"]);
    assert_eq!(project.answers("open \"reduce.rad\"; for block in 256, 512 { check bounds }"), ["proved", "refuted"]);
    let constant =
        "open \"shift.rad\"; launch block = 4, grid = 1; for k in 3, 4 { exists a: store where a.index == k }";
    assert_eq!(project.answers(constant), ["proved", "refuted"]);
}

#[test]
fn definitions_are_imported_relative_to_their_file() {
    let project = Project::new();
    project.write("lib/own.rad", "let width = 256\ndef own(a) = a.index == width * a.bid.x + a.tid.x\n");
    project.write("lib/all.rad", "import \"own.rad\"\nproperty tidy = never a: load in input where !own(a)\n");
    let text = format!("{REDUCE}import \"lib/all.rad\"\ncheck tidy\nlaunch block = 128\ncheck tidy");
    assert_eq!(project.answers(&text), ["proved", "refuted"]);
    project.write("loop.rad", "import \"loop.rad\"").run("run loop.rad").is_refused("imports itself");
}

#[test]
fn assumptions_reach_fields_and_quoted_names() {
    let project = Project::new();
    project
        .write("odd.rad", "kernel k(`in`: global i32[], `dims.step`: i32) {\n  `in`[tid.x * `dims.step`] = tid.x\n}\n");
    let text = "open \"odd.rad\"; launch block = 8, grid = 1; assume dims.step == 2; max a.index for a: store in `in`";
    assert_eq!(project.answers(text), ["exact 14"]);
}

#[test]
fn an_allowed_race_is_listed_and_excuses_no_other() {
    let project = Project::new();
    project.write(
        "two.rad",
        "kernel k(flag: global i32[], out: global i32[], step: i32) {\n  flag[0] = 1\n  out[tid.x * step] = tid.x\n}\n",
    );
    let run = |rest: &str| {
        let allow = "allow race between line 2 and line 2 because \"all write 1\"";
        project.feed("run -", format!("open \"two.rad\"; launch grid = 1\n{allow}\n{rest}; check race"))
    };
    run("arg step = 1").exits(0).says("because \"all write 1\"");
    run("arg step = 0").exits(1).says("race on out[0]");
    run("launch block = 1").exits(0).says("matches no race");
}

#[test]
fn empty_claims_warn() {
    let project = Project::new();
    project
        .feed("run -", format!("{REDUCE}never a: store in input where a.index > 0"))
        .exits(0)
        .says("`a` matches no event");
    project
        .feed("run -", format!("{REDUCE}prove a: load where a.tid.x > 300: false"))
        .says("no events satisfy the `where`");
}

#[test]
fn only_claims_decide_the_exit_status() {
    let project = Project::new();
    project
        .feed("run -", "open \"shift.rad\"; find a: store, b: load where race(a, b)")
        .exits(0)
        .says("no barrier orders");
    let named = "open \"shift.rad\"; test \"in place\": never a: store, b: load where race(a, b); check divergence";
    project.feed("run -", named).exits(1).says("test in place").says("2 assertions: 1 proved, 1 refuted");
}

#[test]
fn every_mistake_is_shown_in_order_before_anything_runs() {
    let text = "open \"reduce.rad\"\ncheck\nfnd a: load\nassume (n > 1\nfind a: load where a.ofset > 0\nprove a: store in tlie: true\n";
    let run = Project::new().feed("run -", text);
    let messages = ["did you mean `find`?", "`)`", "did you mean `offset`?", "did you mean `tile`?"];
    assert!(messages.map(|message| run.is_refused(message).errors.find(message)).is_sorted());
    run.complains("5 │ find a: load where a.ofset > 0");
}

#[test]
fn what_matches_nothing_is_an_error() {
    let project = Project::new();
    for (statement, message) in [
        ("never a: load at line 99", "no load at line 99"),
        ("kernel scan* { check }", "no kernel called `scan*`"),
        ("can I delete the barrier at line 5?", "the lines with one are 6, 9, 11"),
        ("allow race between line 1 and line 5 because \"x\"", "no access at line 1"),
        ("allow race between line 5 and line 5 because \"\"", "needs a reason"),
        ("assume n < 0; check", "assum"),
        ("trace thread 300", "assum"),
        ("kernel reduce { launch grid = 1 }", "asks nothing"),
        ("for blok in 1, 2 { check }", "did you mean `block`?"),
        ("find a: load where a.index", "expected a condition"),
        ("find a: load where a.thread < 3", "is a thread"),
        ("find a, a: load", "bound twice"),
        ("def f(x) = f(x)", "no function called `f`"),
        ("find a: load where overlap(a)", "takes 2 arguments"),
        ("open \"absent.ll\"; check", "there is no file absent.ll"),
    ] {
        project.feed("run -", format!("{REDUCE}{statement}")).is_refused(message);
    }
    project.feed("run -", REDUCE).is_refused("no query to run");
    project.feed("run -", "check").is_refused("no kernel is open");
}

#[test]
fn the_examples_in_the_library_run() {
    let library = [include_str!("../../queries/std.rad"), include_str!("../../queries/optional.rad")].concat();
    let examples = library.lines().filter_map(|line| line.strip_prefix("///     "));
    let (facts, examples): (Vec<_>, Vec<_>) = examples.partition(|example| example.starts_with("assume"));
    let answers = Project::new().answers(&format!("{REDUCE}{}\n{}", examples.join("\n"), facts.join("\n")));
    assert_eq!(answers.len(), examples.len());
    assert_eq!(examples.iter().zip(&answers).find(|(_, answer)| *answer == "unknown"), None);
}
