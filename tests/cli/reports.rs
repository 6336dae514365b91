//! What CI systems and other solvers read: SARIF, JUnit and proofs.

use serde_json::{Value, json};

use super::Project;
use super::check::OPAQUE;

fn results(project: &Project, arguments: &str) -> Vec<Value> {
    let log = project.run(&format!("{arguments} --format sarif")).json();
    assert_eq!(log["version"], "2.1.0");
    log["runs"][0]["results"].as_array().unwrap().clone()
}

#[test]
fn sarif_has_both_places_of_a_race_and_a_fingerprint_that_survives_edits() {
    let project = Project::new();
    let kernel = "kernel k(p: global i32[]) {\n  p[tid.x] = 1\n  let x = p[tid.x + 1]\n}\n";
    let check = |text: &str, block| {
        results(project.write("a b.rad", text), &format!("check 'a b.rad' --grid 1 --block {block}"))
    };
    let [before] = &check(kernel, 2)[..] else { panic!("there is one race") };
    let place = |it: &Value| {
        json!([it["physicalLocation"]["artifactLocation"]["uri"], it["physicalLocation"]["region"]["startLine"]])
    };
    assert_eq!(
        [place(&before["locations"][0]), place(&before["relatedLocations"][0])],
        [json!(["a%20b.rad", 2]), json!(["a%20b.rad", 3])]
    );
    assert_eq!([&before["ruleId"], &before["level"]], ["race", "error"]);
    let after = &check(&format!("// moved down\n\n{kernel}"), 64)[0];
    assert_eq!(after["partialFingerprints"], before["partialFingerprints"]);
    // Code hosts keep fingerprints, so a new release must give the same one.
    assert_eq!(before["partialFingerprints"]["raddle/v1"], "9a664678cbd1c9d3:1");
    let renamed = &check(&kernel.replace("kernel k", "kernel other"), 2)[0];
    assert_ne!(renamed["partialFingerprints"], before["partialFingerprints"]);
}

#[test]
fn sarif_has_the_line_hash_that_github_computes() {
    let project = Project::new();
    let hash = |text: &str| {
        let found = results(project.write("k.rad", text), "check k.rad --block 2 --grid 1");
        found[0]["partialFingerprints"]["primaryLocationLineHash"].as_str().unwrap().to_owned()
    };
    let kernel = "kernel k(p: global i32[]) {\n  p[0] = tid.x\n}\n";
    let window = "p[0]=tid.x\n}\n".encode_utf16().chain([u16::MAX]).chain(std::iter::repeat(0)).take(100);
    let expected = window.fold(0_u64, |hash, unit| hash.wrapping_mul(37).wrapping_add(unit.into()));
    assert_eq!(hash(kernel), format!("{expected:x}:1"));
    assert_eq!(hash(&format!("// moved\r\n{}", kernel.replace("  ", "\t").replace('\n', "\r\n"))), hash(kernel));
    assert_ne!(hash(&kernel.replace("p[0]", "p[1]")), hash(kernel));
    let piped = project.feed("check - --block 2 --grid 1 --format sarif", kernel).json();
    let fingerprints = &piped["runs"][0]["results"][0]["partialFingerprints"];
    assert_eq!(fingerprints["primaryLocationLineHash"].as_str().unwrap(), fingerprints["raddle/v1"]);
}

#[test]
fn sarif_puts_a_claim_without_a_witness_on_its_own_line() {
    let project = Project::new();
    project.write("q.rad", "open \"shift.rad\"\nfind a: load\nexists a: load where a.index < 0\n");
    let [result] = &results(&project, "run q.rad")[..] else { panic!("only the claim is a result") };
    assert_eq!(
        result["locations"][0]["physicalLocation"],
        json!({"artifactLocation": {"uri": "q.rad"}, "region": {"startLine": 3}})
    );
}

#[test]
fn unknown_is_an_error_unless_it_is_allowed() {
    let project = Project::new();
    project.write("opaque.ll", OPAQUE);
    let check = "check opaque.ll --only race";
    assert_eq!(results(&project, check)[0]["level"], "error");
    assert_eq!(results(&project, &format!("{check} --allow-unknown"))[0]["level"], "warning");
    project.run(&format!("{check} --format junit")).exits(3).says("errors=\"1\"").says("<error message=");
    project
        .run(&format!("{check} --format junit --allow-unknown"))
        .exits(0)
        .says("skipped=\"1\"")
        .says("<skipped message=");
}

#[test]
fn junit_has_a_case_for_each_property_and_assertion() {
    let project = Project::new();
    let run = project.run("check pair.rad --format junit");
    run.exits(1)
        .says("<testsuites name=\"raddle\" tests=\"8\" failures=\"1\" errors=\"0\" skipped=\"2\">")
        .says("<failure message=\"race on out[");
    let queries = "open \"shift.rad\"; test \"a < b\": prove a: load: a.index > 0; find a: load";
    project
        .feed("run - --format junit", queries)
        .says("tests=\"1\"")
        .says("<testcase classname=\"shift\" name=\"a &lt; b\">");
}

#[test]
fn a_proof_holds_its_model_and_an_index_of_its_obligations() {
    let project = Project::new();
    project.run("check reduce.rad --block 256 --proof proof").exits(0);
    let index: Value = serde_json::from_str(&project.read("proof/index.json")).unwrap();
    let proof = &index["proofs"][0];
    assert_eq!(proof["proved"], json!(["race", "divergence", "bounds", "assert"]));
    project.run(&format!("check proof/{} --block 256", proof["model"].as_str().unwrap())).exits(0);
    let obligations = proof["obligations"].as_array().unwrap();
    assert!(obligations.iter().any(|obligation| obligation["property"] == "race"));
    for obligation in obligations {
        let solver = z3::Solver::new();
        solver.from_string(project.read(&format!("proof/{}", obligation["file"].as_str().unwrap())));
        assert_eq!(solver.check(), z3::SatResult::Unsat, "{obligation}");
    }
}

#[test]
fn a_candidate_names_the_lines_of_its_loops() {
    let project = Project::new();
    project.write(
        "late.rad",
        "kernel late(out: global i32[]) {
      for i = 0; i < 8; i += 1 {
        if i == 7 && unknown.i32(\"a sensor\") == 0 { out[0] = tid.x }
      }
    }",
    );
    project.run("check late.rad --block 2 --grid 1 --only race").exits(3).says("the loop at line 2 is in iteration 7");
}
