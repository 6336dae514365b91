//! `safe_if` is the condition that the author had in mind: it proves the kernel, and real launches meet it.

use super::Project;

const HEADS: &str = "\
kernel heads(x: global i32[], width: i32, head_stride: i32, token_stride: i32) {
  if tid.x < width { x[i64(bid.x) * i64(token_stride) + i64(bid.y) * i64(head_stride) + i64(tid.x)] = 0 }
}
";

#[test]
fn two_strides_may_nest_in_either_order() {
    let project = Project::new();
    let check = "check heads.rad --only race";
    let report = project.write("heads.rad", HEADS).run(&format!("{check} --format json")).exits(1).json();
    let safe = format!("{check} --assume '{}'", report["kernels"][0]["safe_if"].as_str().unwrap());
    project.run(&safe).exits(0);
    for strides in ["--arg head_stride=96 --arg token_stride=1152", "--arg head_stride=49152 --arg token_stride=96"] {
        project.run(&format!("{safe} --block 128 --grid 512,12 --arg width=96 {strides}")).exits(0);
    }
}

#[test]
fn a_flattened_grid_is_bounded_for_the_largest_blocks_too() {
    let project = Project::new();
    project.write(
        "flat.rad",
        "kernel flat(x: global i32[], n: i32) {
      let i = (bid.x + bid.y * grid.x) * block.x + tid.x
      if i < n { x[i] = 0 }
    }",
    );
    for block in [512, 1024] {
        let check = format!("check flat.rad --only race --block {block}");
        let report = project.run(&format!("{check} --format json")).exits(1).json();
        let condition = report["kernels"][0]["safe_if"].as_str().unwrap();
        project.run(&format!("{check} --assume '{condition}' --grid 1000,1000")).exits(0);
    }
}
