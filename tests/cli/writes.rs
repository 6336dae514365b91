//! Claims about what a launch writes: their answers, their reports and their errors.

use super::Project;

const KERNELS: &str = "\
kernel transpose(out: global f32[], input: global f32[], rows: i32, cols: i32) {
  shared tile: f32[72]
  let x = bid.x * 8 + tid.x
  let y = bid.y * 8 + tid.y
  if x < cols && y < rows { tile[tid.y * 9 + tid.x] = input[y * cols + x] }
  barrier block
  let r = bid.y * 8 + tid.x
  let c = bid.x * 8 + tid.y
  if r < rows && c < cols { out[c * rows + r] = tile[tid.x * 9 + tid.y] }
}
kernel scan(out: global i32[], input: global i32[]) {
  shared tile: i32[16]
  tile[tid.x] = input[bid.x * 16 + tid.x]
  for s = 1; s < 16; s = s * 2 {
    barrier block
    let before = if tid.x >= s { tile[tid.x - s] } else { 0 }
    barrier block
    tile[tid.x] = tile[tid.x] + before
  }
  out[bid.x * 16 + tid.x] = tile[tid.x]
}
kernel strided(out: global i32[], input: global i32[], n: i32) {
  for i = bid.x * block.x + tid.x; i < n; i += grid.x * block.x {
    if input[i] == 0 { break }
    out[i] = out[i] ^ input[i]
  }
}
kernel twice(out: global i32[], input: global i32[], n: i32) {
  let i = bid.x * block.x + tid.x
  if i < n { out[i] = 1 }
  if i < n && input[i] > 0 { out[i] = 2 }
}
kernel racy(out: global i32[]) {
  out[0] = 7
}
kernel lanes(out: global i32[], input: global i32[]) {
  var v = input[bid.x * 32 + tid.x]
  for d = 16; d > 0; d = d >> 1 { v = v + shuffle(v, lane ^ d, lanes = -1) }
  if tid.x == 0 { out[bid.x] = v }
}
kernel padded(out: global i32[], input: global i32[], h: i32, w: i32) {
  let i = bid.x * 64 + tid.x
  if i < h * w { out[(i / w + 1) * (w + 2) + i % w + 1] = input[i] }
}
kernel routed(out: global i32[]) {
  shared slot: i32[64]
  for i = tid.x; i < 64; i += block.x { slot[i] = 63 - i }
  barrier block
  if tid.x < 64 { out[slot[tid.x]] = 1 }
}
";

const TRANSPOSE: &str = "kernel transpose\nlaunch block = (8, 8)\n\
    assume 1 <= rows && rows <= 4096 && 1 <= cols && cols <= 4096 && grid.x <= 512 && grid.y <= 512";
const STRIDED: &str = "kernel strided\nassume 0 <= n && n <= 1000000 && grid.x <= 1000";
const TWICE: &str = "kernel twice\nlaunch block = 64\nassume 1 <= n && n <= 1000000 && grid.x == (n + 63) / 64";

fn script(text: &str) -> (Project, String) {
    let project = Project::new();
    project.write("kernels.rad", KERNELS);
    (project, format!("open \"kernels.rad\"\n{text}\n"))
}

#[track_caller]
fn expect(prelude: &str, table: &[(&str, &str)]) {
    let (project, text) = script(&table.iter().fold(prelude.to_owned(), |text, (query, _)| format!("{text}\n{query}")));
    let answers = project.answers(&text);
    let got: Vec<_> = table.iter().zip(&answers).map(|((query, _), answer)| (*query, answer.as_str())).collect();
    assert_eq!(got, table);
}

#[track_caller]
fn reports(text: &str, status: i32, words: &str) {
    let (project, text) = script(text);
    let run = project.write("asks.rad", text).run("run asks.rad");
    if status == 2 {
        run.exits(status).complains(words)
    } else {
        run.exits(status).says(words)
    };
}

#[test]
fn a_transpose_is_right_once_its_grid_covers_the_matrix() {
    let moved = "prove all r in 0..rows, c in 0..cols: final out[c * rows + r] == input[r * cols + c]";
    let each = "prove a: store in out: a.value == input[a.index % rows * cols + a.index / rows]";
    expect(TRANSPOSE, &[(each, "proved"), (moved, "refuted"), ("prove written(out, rows * cols)", "refuted")]);
    expect(
        &format!("{TRANSPOSE}\nassume 8 * grid.x >= cols && 8 * grid.y >= rows"),
        &[
            (moved, "proved"),
            ("prove written_once(out, rows * cols)", "proved"),
            ("prove all i in 0..rows * cols: final out[i] == input[i]", "refuted"),
            ("prove final out[rows * cols] == out[rows * cols]", "proved"),
            ("prove final out[0] == 1.5", "refuted"),
        ],
    );
}

#[test]
fn scans_and_reductions_are_sums() {
    expect(
        "kernel scan\nlaunch block = 16\nassume grid.x <= 65535",
        &[
            ("prove all i in 0..16 * grid.x: final out[i] == int32(sum j in i / 16 * 16..i + 1: input[j])", "proved"),
            ("prove all i in 0..16 * grid.x: final out[i] == int32(sum j in i / 16 * 16..i: input[j])", "refuted"),
            ("prove a: store in out: a.value == int32(sum j in 0..a.tid.x + 1: input[16 * a.bid.x + j])", "proved"),
        ],
    );
    let total = "prove all b in 0..grid.x: final out[b] == (sum i in 0..32: input[32 * b + i])";
    let small = "assume all i in 0..32 * grid.x: 0 <= input[i] && input[i] < 100";
    expect("kernel lanes\nlaunch block = 32", &[(total, "refuted")]);
    expect(&format!("kernel lanes\nlaunch block = 32\n{small}"), &[(total, "proved")]);
}

#[test]
fn a_loop_that_may_stop_early_need_not_write() {
    let updated = "prove all i in 0..n: final out[i] == (out[i] ^ input[i])";
    expect(
        STRIDED,
        &[("prove all i in 0..n: input[i] != 0 => some a: store where a.index == i", "refuted"), (updated, "refuted")],
    );
    expect(
        &format!("{STRIDED}\nassume all i in 0..n: input[i] > 0"),
        &[("prove written(out, n)", "proved"), (updated, "proved")],
    );
}

#[test]
fn the_last_store_counts() {
    expect(
        TWICE,
        &[
            ("prove all i in 0..n: final out[i] == (input[i] > 0 ? 2 : 1)", "proved"),
            ("prove all i in 0..n: final out[i] == 1", "refuted"),
            ("prove written_once(out, n)", "refuted"),
            ("prove all i in 0..n: input[i] <= 0 => one a: store in out where a.index == i", "proved"),
        ],
    );
}

#[test]
fn a_stride_that_is_a_sum_is_inverted() {
    expect(
        "kernel padded\nlaunch block = 64\nassume 1 <= h && h <= 1000 && 1 <= w && w <= 1000 && grid.x == (h * w + 63) / 64",
        &[
            ("prove all y in 0..h, x in 0..w: final out[(y + 1) * (w + 2) + x + 1] == input[y * w + x]", "proved"),
            ("prove all x in 0..w + 2: final out[x] == 0", "refuted"),
        ],
    );
}

#[test]
fn an_address_from_another_thread_is_followed() {
    expect(
        "kernel routed\nlaunch grid = 1",
        &[("check race", "proved"), ("prove a: store in out: a.index == 63 - a.tid.x", "proved")],
    );
}

#[test]
fn final_memory_needs_freedom_from_races() {
    reports("kernel racy\nprove final out[0] == 7", 3, "free of races");
}

#[test]
fn a_refutation_names_the_element_and_both_values() {
    reports(
        &format!("{TWICE}\narg n = 1\nassume input[0] == 5\nprove all i in 0..n: final out[i] == 1"),
        1,
        "for i = 0, out[0] ends as 2, where the claim expects 1",
    );
    reports(
        &format!("{TWICE}\narg n = 1\nassume out[1] == 9\nprove final out[1] < 3"),
        1,
        "out[1] is never written, and stays 9, where the claim expects a value < 3",
    );
}

#[test]
fn an_empty_range_earns_a_warning() {
    reports(&format!("{TWICE}\nprove all i in n..1: final out[i] == 0"), 0, "no launch has a value of `i`");
}

#[test]
fn the_stores_that_feed_a_load_leave_out_what_is_overwritten() {
    let scan = "kernel scan\nlaunch block = 16\nassume grid.x <= 65535";
    reports(&format!("{scan}\nwhich stores feed line 20?"), 0, "can only come from the store at line 18\n");
    reports(&format!("{scan}\nwhich stores feed line 16?"), 0, "the store at line 13 or the store at line 18\n");
    reports(&format!("{scan}\nwhich stores feed line 13?"), 0, "what the launch began with");
}

#[test]
fn nestings_that_are_not_offered_are_errors() {
    for (query, words) in [
        ("prove !(some a: store in out)", "do not nest"),
        ("prove some a: store in out where final out[0] == 1", "do not nest"),
        ("prove some a: store in out where some b: load in input", "inside another"),
        ("prove a: store in out: final out[0] == 1", "binds no event"),
        ("assume (sum i in 0..4: input[i]) == 1", "only a query"),
        ("prove final out[0] == sum i in 0..4: input[i] > 0", "in brackets"),
    ] {
        reports(&format!("{TWICE}\n{query}"), 2, words);
    }
    reports(&format!("{TRANSPOSE}\nprove final out[0] + 1 == 0"), 2, "no arithmetic on floats");
}
