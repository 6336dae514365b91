//! Facts about memory and the optional properties: their files, their errors and their reports.

use super::Project;

const SCATTER: &str = "\
kernel scatter(out: global f32[], place: global i32[], n: i32) {
  let i = bid.x * block.x + tid.x
  if i < n { out[place[i]] = 1.0 }
}
";

const ROWS: &str = "\
kernel rows(x: global i32[], cols: i32) {
  let first = bid.x *nsw cols
  x[i64(first) + i64(tid.x)] = 0
}
";

fn raw(values: impl IntoIterator<Item = i32>) -> Vec<u8> {
    values.into_iter().flat_map(i32::to_le_bytes).collect()
}

fn npy(descr: &str, shape: &str, data: &[u8]) -> Vec<u8> {
    let header = format!("{:<117}\n", format!("{{'descr': '{descr}', 'fortran_order': False, 'shape': ({shape}), }}"));
    [b"\x93NUMPY\x01\x00\x76\x00", header.as_bytes(), data].concat()
}

fn project() -> Project {
    let project = Project::new();
    project.write("scatter.rad", SCATTER).write("rows.rad", ROWS);
    project
}

fn with_table(name: &str, contents: Vec<u8>, length: usize) -> super::Run {
    let flags = format!("--block 4 --arg n={length} --only race --no-safe-if --contents place={name}");
    project().write(name, contents).run(&format!("check scatter.rad {flags}"))
}

#[test]
fn contents_decide_a_scatter() {
    with_table("a.bin", raw([3, 0, 2, 1]), 4).exits(0);
    with_table("a.npy", npy("<i4", "2, 2", &raw([3, 0, 2, 1])), 4).exits(0);
    with_table("a.npy", npy(">i4", "3,", &raw([7, 0, 7].map(i32::swap_bytes))), 3).exits(1).says("race on out[7]");
}

#[test]
fn one_repeat_is_found_in_a_long_table() {
    const LENGTH: i32 = 100_003;
    let mut places: Vec<_> = (0..LENGTH).map(|index| index * 7919 % LENGTH).collect();
    with_table("a.bin", raw(places.clone()), places.len()).exits(0);
    places[90_000] = places[17];
    let run = with_table("a.bin", raw(places.clone()), places.len());
    run.exits(1).says(&format!("race on out[{}]", places[17])).says("place[90000]");
}

#[test]
fn a_bad_table_is_refused_with_its_cause() {
    with_table("a.npy", npy("<i4", "4,", &raw([1, 2, 3])), 4).is_refused("too short");
    with_table("a.npy", npy("<i8", "2,", &raw([1, 0, 2, 0])), 2).is_refused("holds int64");
    with_table("a.npy", npy("<f4", "1,", &raw([0])), 1).is_refused("holds float32");
    with_table("a.npy", b"\x93NUMPY\x01\x00\x05\x00{{{{{".into(), 1).is_refused("malformed");
    with_table("a.bin", vec![0; 7], 1).is_refused("7 bytes");
    with_table("a.csv", b"1,2,3,4\n".into(), 2).is_refused("is a .csv file");
    let project = project();
    project.write("a.bin", raw([0, 1]));
    project.run("check scatter.rad --contents place=a.bin --size place=16").is_refused("`place`");
    project.run("check scatter.rad --contents place=gone.bin").is_refused("cannot be read");
}

#[test]
fn a_bad_fact_is_refused() {
    let check = |flags: &str| project().run(&format!("check scatter.rad {flags}"));
    check("--assume 'out[0] > 0'").is_refused("float");
    check("--size place=16 --assume 'place[4] == 0'").is_refused("outside");
    check("--assume 'distinct(place, 3) && all i in 0..3: place[i] >= 0 && place[i] < 2'").is_refused("contradict");
    check("--assume 'zeroed(place) && place[5] == 1'").is_refused("contradict");
    check("--alias out=n").is_refused("`n`");
}

#[test]
fn advice_names_the_fact_that_is_missing() {
    let report = project().run("check scatter.rad --only race --format json").json();
    let race = &report["kernels"][0]["checks"][0];
    assert_eq!(race["safe_if"], "distinct(place, n)");
    assert_eq!(race["witnesses"][0]["excluded_by"], "distinct(place, n)");
    let cells = race["witnesses"][0]["memory"].as_array().unwrap();
    assert_eq!((cells.len(), &cells[0]["value"]), (2, &cells[1]["value"]));
    project().run("init scatter.rad -o -").says("assume distinct(place, n)");
}

#[test]
fn an_overflow_has_its_cause_its_least_sizes_and_its_condition() {
    let report = project().run("check rows.rad --block 32 --assume 'cols >= 0' --only overflow --format json").json();
    let overflow = &report["kernels"][0]["checks"][0];
    let witness = &overflow["witnesses"][0];
    let event = &witness["accesses"][0];
    assert_eq!((event["cause"]["line"].as_u64(), event["line"].as_u64()), (Some(2), Some(3)));
    assert_eq!(witness["grid"][0].as_u64().max(witness["args"]["cols"].as_u64()), Some(46342));
    let condition = overflow["safe_if"].as_str().unwrap();
    let flags = format!("--block 32 --grid 40000 --arg cols=40000 --only overflow --assume '{condition}'");
    project().run(&format!("check rows.rad {flags}")).exits(0);
}

#[test]
fn the_optional_properties_run_only_when_asked_for() {
    let flags = "--block 1 --assume 'cols >= 1' --no-safe-if";
    project().run(&format!("check rows.rad {flags}")).exits(0).says("not run: overflow, alignment, lanes, uninit");
    project().run(&format!("check rows.rad {flags} --all")).exits(1).says("signed overflow");
    let sarif = project().run(&format!("check rows.rad {flags} --all --format sarif")).json();
    assert_eq!(sarif["runs"][0]["results"][0]["ruleId"], "overflow");
    let own = "open \"rows.rad\"; property overflow = never a: load; check overflow";
    assert_eq!(project().answers(own), ["proved"]);
}

#[test]
fn an_answer_says_if_it_leaves_out_runs_that_overflow() {
    let ask = |limits: &str| {
        let text = format!("open \"rows.rad\"; assume cols >= 0{limits}; never a: store where a.offset < 0");
        project().ask(&text).remove(0)
    };
    let (open, bounded) = (ask(""), ask(" && cols <= 1024 && grid.x <= 1024"));
    assert!(open["answer"] == "proved" && open["needs_no_overflow"] == true);
    assert!(bounded["answer"] == "proved" && bounded["needs_no_overflow"].is_null());
}
