//! Damaged and deeply nested input is read or refused, and never causes a panic.

use crate::front::fuzz;

const ODD_WORDS: &str = "0 -1 4294967295 99999999999999999999999 i1 i7 i65 i128 i8388608 half bfloat ptr void undef \
    poison null zeroinitializer label metadata ( ) [ ] { } < > \" ! % @ # , = * ; ... \u{e9} %0 !0 \
    addrspace(7) addrspace(8)";

#[test]
fn mutants_are_read_or_refused() {
    fuzz::run("llvm", ODD_WORDS, super::read);
}

#[test]
fn nesting_is_refused_at_any_depth() {
    let shapes = [
        ("dereferenceable(", "]"),
        ("<{ i8 ", "}>"),
        ("ptr bitcast (", " to ptr)"),
        ("metadata !{", "}"),
        ("[1 x ", "]"),
    ];
    for ((open, close), depth) in itertools::iproduct!(shapes, [45, 95, 10_000]) {
        let nest = format!("{}?{}", open.repeat(depth), close.repeat(depth));
        let text = format!(
            "define ptx_kernel void @k() {{\n  call void @k(i8 {nest}, {nest})\n  call void @k({nest})\n  ret void\n}}"
        );
        assert!(!fuzz::lowers(&text, super::read));
    }
}
