//! What keeps a long text report quick to read: assumptions said once, the table at the end, and lines that fit.

use super::check::OPAQUE;
use super::{Project, Run};

/// The lines that begin so, with single spaces.
fn lines_with(run: &Run, start: &str) -> Vec<String> {
    let lines = run.out.lines().map(|line| line.split_whitespace().collect::<Vec<_>>().join(" "));
    lines.filter(|line| line.starts_with(start)).collect()
}

#[test]
fn a_query_file_says_what_it_assumes_once_and_again_when_that_changes() {
    let project = Project::new();
    let queries = "open \"reduce.rad\"; launch block = 8\ncheck race\ntrace thread 0\ncheck divergence\n\
                   kernel reduce { assume n > 3; check race; check assert }\ncheck race\n";
    let said = lines_with(project.write("q.rad", queries).run("run q.rad").exits(0), "assuming");
    assert_eq!(said.iter().map(|line| line.contains("n > 3")).collect::<Vec<_>>(), [false, true, false]);
    let two_files = project.write("r.rad", queries).run("run q.rad r.rad");
    assert_eq!(lines_with(&two_files, "assuming").len(), 6);
    let each = project.run("run q.rad --format json").json();
    assert!(each["queries"].as_array().unwrap().iter().all(|query| query["assumptions"][0] == "block = 8"));
}

#[test]
fn kernels_that_take_turns_keep_their_own_assumptions() {
    let queries = "open \"pair.rad\"; launch block = 8, grid = 1; arg n = 3; arg step = 1\ncheck race\ncheck assert\n";
    let said = lines_with(Project::new().feed("run -", queries).exits(0), "assuming");
    assert!(matches!(&said[..], [fill, smear] if fill.contains("n = 3") && smear.contains("step = 1")), "{said:?}");
}

#[test]
fn a_project_ends_with_all_that_is_not_proved() {
    let project = Project::new();
    project.write("opaque.ll", OPAQUE).write("broken.rad", "kernel k( {");
    let run = project.run("check pair.rad opaque.ll broken.rad --only race,bounds --keep-going");
    run.exits(1).says("3 kernels: 1 proved, 1 refuted, 1 unknown\nrefuted:");
    assert_eq!(lines_with(&run, "refuted:"), ["refuted: smear (pair.rad) race"]);
    let [unknown] = &lines_with(&run, "unknown:")[..] else { panic!("{run:#?}") };
    assert!(unknown.starts_with("unknown: opaque (opaque.ll) race") && unknown.contains("mystery"), "{unknown}");
    let [sizes, broken] = &lines_with(&run, "not checked:")[..] else { panic!("{run:#?}") };
    assert!(sizes.contains("fill, smear") && sizes.ends_with("bounds, of buffers that have no size"), "{sizes}");
    assert!(broken.starts_with("not checked: broken.rad broken.rad:1:"), "{broken}");
    assert_eq!(lines_with(&project.run("check shift.rad"), "refuted:"), [""; 0]);
}

#[test]
fn a_query_file_ends_with_the_claims_that_fail() {
    let queries = "open \"shift.rad\"\ncheck assert\ntest \"never first\": never a: store where a.index == 0\n";
    let run = Project::new().write("q.rad", queries).run("run q.rad");
    assert_eq!(lines_with(run.exits(1), "refuted: shift"), ["refuted: shift (q.rad:3) never first"]);
}

#[test]
fn narrow_output_is_broken_between_words() {
    let project = Project::new();
    let mut command = project.command("check shift.rad reduce.rad");
    command.env("COLUMNS", "50");
    let (narrow, wide) = (Run::of(command, ""), project.run("check shift.rad reduce.rad"));
    let fits = |run: &Run| run.out.lines().all(|line| line.chars().count() <= 50 || line.contains(" │ "));
    assert!(fits(&narrow) && !fits(&wide), "{}", narrow.out);
    assert!(narrow.out.split_whitespace().eq(wide.out.split_whitespace()));
}
