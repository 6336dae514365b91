//! `check`, `draw` and `init`, and their flags.

use serde_json::json;

use super::{Project, Run};

/// A call that raddle knows nothing of.
pub const OPAQUE: &str = "\
target triple = \"nvptx64-nvidia-cuda\"
declare void @mystery(ptr)
define ptx_kernel void @opaque(ptr %out) {
  call void @mystery(ptr %out)
  ret void
}
";

#[test]
fn the_exit_status_is_the_worst_verdict() {
    let project = Project::new();
    project.write("opaque.ll", OPAQUE);
    project.run("check pair.rad --kernel fill").exits(0);
    project.run("check pair.rad").exits(1).says("2 kernels: 1 proved, 1 refuted");
    project.run("check opaque.ll").exits(3).says("mystery");
    project.run("check opaque.ll pair.rad").exits(1);
    project.run("check opaque.ll --allow-unknown").exits(0).says("unknown");
    project.run("check opaque.ll pair.rad --allow-unknown").exits(1);
}

#[test]
fn a_race_is_shown_on_its_line_with_flags_that_show_it_again() {
    let project = Project::new();
    let run = project.run("check shift.rad");
    run.exits(1).says("× race on data[").says("5 │     data[i] = data[i + 1]").says("writes data[").says("reads data[");
    let flags = run.out.lines().find_map(|line| line.trim().strip_prefix("seen with ")).unwrap();
    project.run(&format!("check shift.rad --block 64 {flags}")).exits(1).says(flags);
}

#[test]
fn a_witness_in_json_names_two_threads_of_its_launch() {
    let report = Project::new().run("check shift.rad --block 2 --grid 1 --arg n=2 --only race --format json").json();
    let checks = &report["kernels"][0]["checks"];
    assert_eq!((checks.as_array().unwrap().len(), &checks[0]["verdict"]), (1, &json!("refuted")));
    let witness = &checks[0]["witnesses"][0];
    let launch = json!([witness["block"], witness["grid"], witness["args"], witness["buffer"], witness["offset"]]);
    assert_eq!(launch, json!([[2, 1, 1], [1, 1, 1], {"n": 2}, "data", 4]));
    let events: Vec<_> =
        witness["accesses"].as_array().unwrap().iter().map(|it| json!([it["kind"], it["tid"], it["line"]])).collect();
    assert_eq!(events, [json!(["store", [1, 0, 0], 5]), json!(["load", [0, 0, 0], 5])]);
}

#[test]
fn safe_if_can_be_pasted() {
    let project = Project::new();
    let report = project.run("check reduce.rad --format json").exits(1).json();
    let condition = report["kernels"][0]["safe_if"].as_str().unwrap();
    project.run("check reduce.rad").says(&format!("safe with --assume '{condition}'"));
    project.run(&format!("check reduce.rad --assume '{condition}'")).exits(0);
    assert!(!project.run("check reduce.rad --no-safe-if").exits(1).out.contains("safe with"));
}

#[test]
fn safe_if_covers_the_second_dimension() {
    let kernel = "kernel k(h: i32) {\n  if bid.y * block.y + tid.y >= h { return }\n  barrier block\n}\n";
    let run = Project::new().write("k.rad", kernel).run("check k.rad --block 1,16 --format json").json();
    let condition = run["kernels"][0]["safe_if"].as_str().unwrap();
    assert!(condition.contains("h % 16 == 0") || condition.contains("block.y"), "{condition}");
}

#[test]
fn safe_if_finds_the_tile_that_a_kernel_was_written_for() {
    let kernel = "kernel k(p: global i32[]) {\n  shared tile: i32[256]\n  tile[tid.y * 16 + tid.x] = 1\n  \
                  if bid.y == 0 { p[bid.x * 256 + tid.y * 16 + tid.x] = 1 }\n}\n";
    let project = Project::new();
    let run = project.write("k.rad", kernel).run("check k.rad --format json").json();
    let condition = run["kernels"][0]["safe_if"].as_str().unwrap();
    assert!(condition.contains("block.x") && condition.contains("block.y") && condition.contains("16"), "{condition}");
    project.run(&format!("check k.rad --assume '{condition}'")).exits(0);
}

#[test]
fn a_witness_names_the_loop_variables_that_matter() {
    let kernel = "kernel k(p: global i32[]) {\n  var sum = 0\n  for i = 0; i < 4; i += 1 {\n    sum += i\n    p[0] = sum\n  }\n}\n";
    let project = Project::new();
    let run = project.write("k.rad", kernel).run("check k.rad --block 2 --grid 1");
    assert!(!run.says("writes p[0] when i = ").out.contains("sum = "), "{}", run.out);
}

#[test]
fn an_overflow_is_blamed_only_if_no_small_launch_has_the_fault() {
    let kernel = "kernel k(p: global i32[], h: i32) {\n  let x = bid.x * 16 + tid.x\n  let y = bid.y * 16 + tid.y\n  \
                  if x < 100 && y < h { p[y *nsw 100 +nsw x] = 1 }\n}\n";
    let project = Project::new();
    let run = project.write("k.rad", kernel).run("check k.rad --no-safe-if");
    assert!(!run.exits(1).out.contains("overflow is the likely cause"), "{}", run.out);
    project.run("check k.rad --block 16,16 --no-safe-if").exits(0);
    assert!(!run.out.contains("wraps"), "{}", run.out);
    project.run("check k.rad --block 1 --no-safe-if").exits(1).says("the index has wrapped at k.rad:3");
}

#[test]
fn a_file_in_place_of_a_command_gets_a_tip() {
    Project::new().run("shift.rad").is_refused("raddle check shift.rad");
}

#[test]
fn flags_reach_only_the_kernels_that_have_their_names() {
    let project = Project::new();
    project.run("check pair.rad --grid 1 --assume 'n >= 0 && step == 1'").exits(0);
    project.run("check pair.rad --grid 1 --arg step=0").exits(1);
    project.run("check pair.rad --arg stpe=0").is_refused("no parameter called `stpe`");
}

#[test]
fn bounds_need_a_size() {
    let project = Project::new();
    let fill = "check pair.rad --kernel fill --only bounds --assume n>=0";
    project.run(fill).exits(0).says("not checked  for want of a size: out");
    project.run(&format!("{fill} --size out=4*n")).exits(0);
    project.run(&format!("{fill} --size arg0=4*n-1")).exits(1).says("is out of bounds in fill");
}

#[test]
fn gpuverify_spellings_give_the_same_launch() {
    let project = Project::new();
    let expected = project.run("check pair.rad --block 8,2 --grid 4").out;
    for flags in [
        "--blockDim=[8,2] --gridDim=4",
        "--local_size=8,2 --num_groups=[4,1]",
        "--local_size=[8,2] --global_size=[32,2]",
    ] {
        assert_eq!(project.run(&format!("check pair.rad {flags}")).out, expected, "{flags}");
    }
    project.run("check pair.rad --local_size=8 --global_size=20").is_refused("no whole number of blocks");
}

#[test]
fn bad_flags_are_refused_by_name() {
    let project = Project::new();
    for (flags, message) in [
        ("--block 0", "--block"),
        ("--block 1,2,3,4", "only x, y and z"),
        ("--block 16x16", "as in 16,16"),
        ("--block 2048", "1024"),
        ("--size 'data=sizeof(int)'", "4 for a float"),
        ("--grid -1", "-1"),
        ("--warp 24", "power of two"),
        ("--arg n", "NAME=VALUE"),
        ("--arg n=5000000000", "from -2147483648 to 4294967295"),
        ("--arg data=1", "is a buffer"),
        ("--size data=-4", "negative"),
        ("--size dat=4", "did you mean `data`?"),
        ("--assume 'n <= && 1'", "expected a value"),
        ("--assume 'tid.x < 4'", "belongs to an event"),
        ("--assume 'n > 10 && n < 5'", "assum"),
        ("--only races", "did you mean `race`?"),
        ("--kernel shfit", "did you mean `shift`?"),
        ("--shard 3/2", "from 1 to N"),
        ("--timeout soon", "seconds"),
    ] {
        project.run(&format!("check shift.rad {flags}")).is_refused(message);
    }
}

#[test]
fn assuming_false_proves_with_a_warning() {
    let project = Project::new();
    project.write("vacuous.rad", "kernel k(out: global i32[]) {\n  assume false\n  out[0] = tid.x\n}\n");
    project.run("check vacuous.rad").exits(0).says("warning: every path ends at an `assume(false)` at line 2");
    project.write(
        "narrow.rad",
        "kernel k(out: global i32[], n: i32) {\n  if tid.x > 0 {\n    assume tid.x < n\n    out[0] = tid.x\n  }\n}\n",
    );
    project.run("check narrow.rad --arg n=1").exits(0).says("warning: no access can run");
}

#[test]
fn output_is_the_same_at_any_number_of_jobs() {
    let project = Project::new();
    let run = |jobs| project.run(&format!("check pair.rad shift.rad reduce.rad --format json -j {jobs}")).out;
    assert_eq!(run(1), run(4));
}

#[test]
fn shards_cover_each_kernel_once() {
    let project = Project::new();
    let names = |shard| {
        let report =
            project.run(&format!("check pair.rad shift.rad --only divergence --format json --shard {shard}/2")).json();
        report["kernels"].as_array().unwrap().iter().map(|kernel| kernel["name"].clone()).collect::<Vec<_>>()
    };
    assert_eq!((names(1), names(2)), (vec![json!("fill"), json!("shift")], vec![json!("smear")]));
}

#[test]
fn a_kernel_that_runs_out_of_time_leaves_the_others_their_verdicts() {
    let project = Project::new();
    project.write("hard.rad", super::terminal::HARD);
    let report = project.run("check hard.rad pair.rad --only assert --timeout 2 --format json").exits(3).json();
    let verdicts: Vec<_> = (0..3).map(|kernel| &report["kernels"][kernel]["checks"][0]["verdict"]).collect();
    assert_eq!(verdicts, ["unknown", "proved", "proved"]);
}

#[test]
fn pictures_mark_conflicts() {
    let project = Project::new();
    let draw = "draw shift.rad data --block 3 --grid 1 --arg n=3";
    project.run(draw).exits(0).says("line 5 load   · 0!1!2\n").says("line 5 store  0 1!2!·\n");
    project.run(&format!("{draw} --svg data.svg")).exits(0).says("written to data.svg");
    assert_eq!(project.read("data.svg").matches("class=\"conflict middle\"").count(), 4);
    project.run(&format!("{draw} --by-bank")).is_refused("only shared memory has banks");
}

#[test]
fn a_wide_picture_fits_a_screen() {
    let project = Project::new();
    project.run("draw shift.rad data --block 256 --grid 1 --arg n=256 --svg data.svg").exits(0);
    let svg = project.read("data.svg");
    let width: u32 = svg.split('"').nth(3).unwrap().parse().unwrap();
    assert!((1000..1600).contains(&width), "{width}");
    assert!(svg.contains("<title>data[200]: thread 199</title>") && svg.contains("red marks bytes"), "{svg}");
}

#[test]
fn init_writes_a_file_that_passes_and_never_overwrites_one() {
    let project = Project::new();
    project.write("queries/.keep", "");
    project.run("init reduce.rad --grid 4 -o queries/reduce.rad").exits(0);
    let written = project.read("queries/reduce.rad");
    for line in ["open \"../reduce.rad\"", "launch grid = 4", "kernel reduce {", "  assume ", "  // size out = 16"] {
        assert!(written.contains(line), "no `{line}` in\n{written}");
    }
    project.run("run queries").exits(0);
    project.run("init reduce.rad").is_refused("exists already");
}

#[test]
fn colour_follows_the_environment() {
    let project = Project::new();
    let has_colour = |variables: &[&str]| {
        let mut command = project.command("check shift.rad --only divergence");
        command.envs(variables.iter().map(|name| (name, "1")));
        Run::of(command, "").out.contains('\x1b')
    };
    let seen = [has_colour(&[]), has_colour(&["CLICOLOR_FORCE"]), has_colour(&["CLICOLOR_FORCE", "NO_COLOR"])];
    assert_eq!(seen, [false, true, false]);
}

#[test]
fn the_profile_leaves_the_report_alone() {
    let project = Project::new();
    let run = project.run("check shift.rad --profile");
    assert_eq!(run.complains("summary").complains("replay").out, project.run("check shift.rad").out);
}

#[test]
fn the_command_describes_itself() {
    let project = Project::new();
    project.run("--help").exits(0).says("raddle check reduce.cu").says("Exit status");
    project.run("--version").exits(0).says(env!("CARGO_PKG_VERSION")).says("Z3");
    for shell in ["bash", "zsh", "fish"] {
        project.run(&format!("completions {shell}")).exits(0).says("allow-same-value");
    }
}
