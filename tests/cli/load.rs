//! The machine's load changes nothing but the time that a run takes.

use std::process::Stdio;
use std::thread::sleep;
use std::time::Duration;

use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;

use super::Project;

/// These get as far as Z3 and the search for a condition.
const CHECK: &str = "check shift.rad reduce.rad pair.rad swizzle.rad --timeout 0 --format json";
const SWIZZLE: &str = "\
kernel swizzle(out: global i32[], n: i32) {
  out[(tid.x * tid.x + n * tid.x) % block.x] = tid.x
  out[block.x + ((tid.x * 7) ^ (tid.x >> 3))] = 1
}
";
const PAUSES: usize = 24;

#[test]
fn pausing_the_process_at_random_changes_no_byte_of_the_report() {
    let project = Project::new();
    project.write("swizzle.rad", SWIZZLE);
    let calm = project.run(&format!("{CHECK} -j 1"));
    assert!(calm.out.contains("safe_if"), "{calm:#?}");

    let rng = &mut fastrand::Rng::with_seed(1);
    let mut child = project.command(CHECK).stdout(Stdio::piped()).spawn().unwrap();
    let id = Pid::from_raw(child.id() as i32);
    for _ in 0..PAUSES {
        sleep(Duration::from_millis(rng.u64(..8)));
        if child.try_wait().unwrap().is_some() {
            break;
        }
        kill(id, Signal::SIGSTOP).unwrap();
        sleep(Duration::from_millis(rng.u64(..400)));
        kill(id, Signal::SIGCONT).unwrap();
    }
    assert_eq!(String::from_utf8(child.wait_with_output().unwrap().stdout).unwrap(), calm.out);
}
