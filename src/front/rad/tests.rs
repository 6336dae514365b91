//! Models are printed as they are read, and each mistake in one is shown at its place.

use std::path::Path;

use super::read;
use crate::front::Compile;
use crate::ir::words;
use crate::model;

const EVERYTHING: &str = include_str!("../../../tests/files/model/everything.rad");

fn lowered(text: &str) -> Result<String, String> {
    let entries = crate::front::read(Path::new("k.rad"), text.as_bytes(), &Compile::default(), &Default::default());
    let graphs = entries.and_then(|entries| entries.iter().map(|entry| (entry.translate)()).collect());
    let graphs: Vec<_> = graphs.map_err(|error| error.to_string())?;
    Ok(graphs.into_iter().map(|graph| model::print(&model::lower(graph))).collect())
}

fn in_kernel(body: &str) -> Result<String, String> {
    lowered(&format!("kernel k(a: global i32[], n: i32, wide: i64) {{\n{body}\n}}\n"))
}

/// The statements of the model of `body`, on one line and without their places.
fn statements(body: &str) -> String {
    let model = in_kernel(body).unwrap();
    let lines: Vec<_> = model.lines().map(|line| line.split("  @").next().unwrap().trim()).collect();
    lines[1..lines.len() - 1].join(" ")
}

#[test]
fn every_construct_is_printed_as_it_is_read() {
    let model = lowered(EVERYTHING).unwrap();
    assert_eq!(model, include_str!("everything.printed"));
    let straight_part = |model: &str| model.lines().take_while(|line| !line.contains("each ")).collect::<String>();
    assert_eq!(straight_part(&lowered(&model).unwrap()), straight_part(&model));
}

#[test]
fn a_bare_number_takes_the_type_beside_it() {
    assert_eq!(statements("store(a, (1 << 40) + wide)"), "store(a, 0x10000000000 + wide)");
    assert_eq!(statements("store(a, 5000000000, 1u8, -1.5)"), "store(a, 0x12a05f200i64, 1i8, 0xbfc00000)");
}

#[test]
fn a_letter_after_an_operator_is_a_name_unless_an_operand_follows() {
    assert_eq!(statements("let s = n\nif n<s {a[0] = n/s}"), "if n < n { a[0] = n / n }");
    assert_eq!(statements("a[0] = n /u n >>s 1"), "a[0] = (n /u n) >> 1");
}

#[test]
fn a_load_runs_only_where_its_side_is_chosen() {
    assert_eq!(
        statements("if n > 0 && a[n] == 1 { return }; a[0] = 1"),
        "if n > 0 { if a[n] == 1 { return } } a[0] = 1"
    );
    assert_eq!(statements("a[0] = n > 0 ? a[n] : 1"), "let %1 = if n > 0 { a[n] } else { 1 } a[0] = %1");
}

#[test]
fn branches_that_only_compute_become_selects() {
    assert_eq!(
        statements("a[0] = if n > 0 { if n > 9 { 9 } else { n } } else { 0 }"),
        "a[0] = n > 0 ? (n > 9 ? 9 : n) : 0"
    );
}

#[test]
fn the_breaks_of_a_loop_share_one_exit() {
    let model =
        statements("var x = 0\nloop { x += 1; if a[x] == 0 { break }; x += 2; if a[x] == 1 { break } }\na[0] = x");
    assert!(model.starts_with("let x = loop ") && !model.contains("'1"), "{model}");
}

#[test]
fn pasted_text_is_read_and_a_file_of_queries_is_not() {
    assert_eq!(statements("let\u{a0}größe = n\na[größe] = 0"), "a[n] = 0");
    assert_eq!(lowered("open \"k.ll\"").unwrap_err(), "k.rad:1: expected `kernel`, but found `open`");
}

#[test]
fn the_steps_of_a_loop_read_the_old_values() {
    let model = statements("for x = 0, y = 1; x < n; x = y, y += x { a[x] = y }");
    assert_eq!(model, "for x = 0, y = 1; x < n; x = y, y = y + x { a[x] = y }");
}

#[test]
fn a_field_of_a_slot_is_forwarded_though_another_is_indexed() {
    let model = statements("private s: i32[4]\ns[0] = n\ns[1] = 7\na[s[0]] = s[tid.x]");
    assert_eq!(model, "private s: i32[4] s[0] = n s[1] = 7 a[n] = s[tid.x]");
}

#[test]
fn mistakes_are_named_with_their_line() {
    let cases = [
        ("a[0] = m", "`m` is not defined here"),
        ("a[0] = tid.w", "`tid.w` is no builtin"),
        ("a[0] = wide", "expected i32, but this is i64"),
        ("if n { return }", "expected i1, but this is i32"),
        ("a[0] = a[1] * 0.5", "operators work on integers"),
        ("a[0] = 5000000000", "this number does not fit in 32 bits"),
        ("a[0] = (n + 1", "expected `)`, but found `}`"),
        ("n = 1", "`n` cannot be changed"),
        ("n[0] = 1", "`n` is not a buffer"),
        ("break", "this is in no loop"),
        ("loop { continue 'outer }", "nothing around this is labelled `'outer`"),
        ("let x = if n > 0 { 1 }", "expected 1 value here, but found 0"),
        ("barrier blocks", "`barrier` needs a scope"),
        ("barrier block.shard", "`barrier` takes no `.shard` here"),
        ("store(a, 1, musk = true)", "`store` takes no `musk`"),
        ("atomic.add(a, 1, 2)", "this operation cannot be applied to (ptr, i32, i32)"),
        ("a[0] = popcnt(n)", "`popcnt` is no function"),
        ("each i < 4 { if i > 0 { a[i] = 0 } }", "`each` holds no control flow"),
        ("shared n: i32[4]", "`n` is declared twice"),
        ("if n > 0 { shared s: i32[4] }", "a declaration belongs at the top level"),
        ("launch block = 0", "no launch has a `block` of 0"),
        ("let s = 1; a[0] = n/s -1", "`/s` is no operator here"),
    ];
    for (body, expected) in cases {
        let error = in_kernel(body).unwrap_err();
        assert!(error.starts_with("k.rad:") && error.contains(expected), "{body}: {error}");
    }
    assert!(in_kernel("\n\na[0] = m").unwrap_err().starts_with("k.rad:4:"));
}

#[test]
fn a_reserved_word_is_a_name_only_in_backticks() {
    for word in words::RESERVED {
        assert!(in_kernel(&format!("let {word} = 1")).is_err(), "{word}");
        assert_eq!(
            statements(&format!("let `{word}` = a[1]; a[0] = `{word}`")),
            format!("let `{word}` = a[1] a[0] = `{word}`")
        );
    }
}

#[test]
fn the_examples_in_the_manual_are_read() {
    let examples: Vec<_> = include_str!("../../../docs/model.md").split("```rad\n").skip(1).collect();
    assert!(!examples.is_empty());
    for example in examples.into_iter().filter_map(|rest| rest.split("```").next()) {
        lowered(&lowered(example).unwrap()).unwrap();
    }
}

#[test]
fn deep_nesting_is_an_error() {
    let deep = [format!("{}1{}", "(".repeat(100_000), ")".repeat(100_000)), "1 + ".repeat(100_000) + "1"];
    let worker = std::thread::Builder::new().stack_size(256 << 20);
    let errors = worker.spawn(|| deep.map(|value| in_kernel(&format!("a[0] = {value}")).unwrap_err()));
    assert!(errors.unwrap().join().unwrap().iter().all(|error| error.contains("nested too deeply")));
}

#[test]
fn damaged_models_are_refused_or_lowered() {
    let odd = "0 -1 i1 i65 f0 ptr { } ( '1 %1 break continue 0xffffffffffffffff 1e999 ` null true tile";
    crate::front::fuzz::run("model", odd, read);
}
