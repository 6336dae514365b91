//! The rough reading of C++. The kernels under `tests/files/source` test recovery with a real clang.

use super::lexer::tokens_around;
use super::survey::{Side, Survey};
use super::syntax::{Kind, Syntax};

/// The innermost construct around the word `BAD`.
fn innermost(text: &str) -> (Kind, String) {
    let offset = text.find("BAD").unwrap();
    let syntax = Syntax::new(tokens_around(text.as_bytes(), offset)).unwrap();
    let at = syntax.tokens.iter().position(|token| token.range.start == offset).unwrap();
    let construct = syntax.context(at).constructs.pop().unwrap();
    (construct.kind, syntax.spelling(construct.tokens).trim().to_owned())
}

#[test]
fn the_smallest_construct_is_found() {
    let cases = [
        ("void f() { a(); if (x) BAD(\"};\"); else b(); }", Kind::Statement, "BAD(\"};\");"),
        ("void f() { int v[] = {1, BAD}; }", Kind::Initialiser, "{1, BAD}"),
        ("void f() { while (BAD) { a(); } }", Kind::Condition, "BAD"),
        ("void f() { switch (x) { case ns::BAD: a(); } }", Kind::Statement, "case ns::BAD:"),
        ("void f() { k<A<1>><<<1, BAD>>>(p); }", Kind::LaunchConfiguration, "1, BAD"),
        ("void f() { run([&] { a(); BAD; }); }", Kind::Statement, "BAD;"),
        ("namespace n { int a; void f(BAD) { a(); } int b; }", Kind::Declaration, "void f(BAD) { a(); }"),
        ("template <class T = int> struct S { public: BAD m; S() : a{1} {} };", Kind::DataMember, "BAD m;"),
        ("#if A\nvoid f(int) {\n#else\nvoid f() { BAD;\n#endif\n}", Kind::Statement, "BAD;"),
        ("void f() { /* } */ R\"x(})x\"; '}'; 1'000; BAD; }", Kind::Statement, "BAD;"),
    ];
    for (text, kind, spelling) in cases {
        assert_eq!(innermost(text), (kind, spelling.to_owned()), "{text}");
    }
}

#[test]
fn macros_and_templates_are_seen_through() {
    let text = "#ifndef GUARD\n#define GUARD\n#define KERNEL __global__\n#define GO launch<1>()\n#if TILE > 1\n#endif\n\
        template <int N> KERNEL void k();\ntemplate <int N> void launch() { k<N><<<1, 1>>>(); }\n\
        template <class T> T twice(T);\n#endif";
    let survey = Survey::of_texts(vec![("k.cu".into(), text.into())]);
    assert_eq!(["k", "launch", "GO", "twice"].map(|name| survey.instantiates(name)), [true, true, true, false]);
    assert_eq!(survey.open_macros().collect::<Vec<_>>(), ["TILE"]);
    let side = |head: &str| survey.side(&tokens_around(head.as_bytes(), 0));
    assert!(
        [side("KERNEL void k()"), side("__host__ __device__ f()"), side("f()")]
            == [Side::Device, Side::Both, Side::Host]
    );
}
