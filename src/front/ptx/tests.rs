//! What instructions compute, which parameters are pointers, and that no input causes a panic.

use super::{lower_inline, read};
use crate::flow::{self, Builder};
use crate::front::fuzz;
use crate::intrinsics::{Argument, Call};
use crate::ir::*;

const HEADER: &str = ".version 8.0\n.target sm_90\n.address_size 64\n";

/// Assembly that leaves a result in `$0`, given 0x80000005 in `$1` and 3 in `$2`.
const RESULTS: &[(&str, u32)] = &[
    ("mad.lo.s32 $0, $1, $2, -1;", 0x8000_000e),
    ("mul.hi.s32 $0, $1, $2;", 0xffff_fffe),
    ("mul.hi.u32 $0, $1, $2;", 1),
    (".reg .b64 w; mad.wide.s32 w, $1, $2, 1; mov.b64 {_, $0}, w;", 0xffff_fffe),
    ("sub.sat.s32 $0, $1, 100;", 0x8000_0000),
    ("add.cc.u32 $0, $1, $1; addc.u32 $0, $2, 0;", 4),
    ("sub.cc.u32 $0, $2, $1; subc.u32 $0, $2, 0;", 2),
    ("mad.lo.cc.u32 $0, $1, 1, $1; madc.hi.u32 $0, $1, 4, 10;", 13),
    ("rem.s32 $0, -7, $2;", -1_i32 as u32),
    ("min.relu.s32 $0, $1, $2;", 0),
    ("abs.s32 $0, $1;", 0x7fff_fffb),
    ("cnot.b32 $0, $2;", 0),
    ("shr.s32 $0, $1, $2;", 0xf000_0000),
    ("shr.s32 $0, $1, 40;", u32::MAX),
    ("shl.b32 $0, $1, 32;", 0),
    ("shf.l.wrap.b32 $0, $1, $2, 33;", 7),
    ("shf.r.clamp.b32 $0, $1, $2, 40;", 3),
    ("bfe.u32 $0, $1, 2, 30;", 0x2000_0001),
    ("bfe.s32 $0, $1, 0, $2;", -3_i32 as u32),
    ("bfe.s32 $0, $1, 30, 8;", -2_i32 as u32),
    ("bfe.s32 $0, $1, 2, 0;", 0),
    ("bfi.b32 $0, $2, $1, 1, 3;", 0x8000_0007),
    ("lop3.b32 $0, $1, $2, 0x10, (0xf0 & 0xcc) | 0xaa;", 0x11),
    ("lop3.b32 $0, $1, $2, 0, 0x01;", 0x7fff_fff8),
    ("prmt.b32 $0, $1, $2, 0xb340;", 0xff80_0305),
    ("bfind.s32 $0, $1;", 30),
    ("bmsk.clamp.b32 $0, $2, 2;", 0x18),
    ("szext.wrap.s32 $0, $1, $2;", -3_i32 as u32),
    ("dp4a.s32.u32 $0, $1, 0x01000002, 0;", -118_i32 as u32),
    ("mul24.lo.u32 $0, $1, $2;", 15),
    ("cvt.s8.s32 $0, 0x180;", -128_i32 as u32),
    ("cvt.sat.u8.s32 $0, $1;", 0),
    ("cvt.sat.s16.u32 $0, $1;", 0x7fff),
    ("cvt.rmi.s32.f32 $0, -1.5;", -2_i32 as u32),
    ("cvt.rn.f32.u32 $0, $2;", 0x4040_0000),
    ("cvt.sat.f32.f32 $0, 0f40400000;", 0x3f80_0000),
    ("set.lt.u32.s32 $0, $1, $2;", u32::MAX),
    ("set.lo.f32.u32 $0, $2, $1;", 0x3f80_0000),
    ("set.neu.u32.f32 $0, 0f7FC00000, 0f7FC00000;", u32::MAX),
    ("slct.u32.s32 $0, 1, 2, $1;", 2),
    (
        ".reg .pred p, q; setp.gt.or.s32 p|q, $1, $2, 0; selp.b32 $0, 1, 2, q; @!p add.s32 $0, $0, 10; @p mov.b32 $0, 0;",
        11,
    ),
    (".reg .v2 .b16 v; mov.b32 v, $1; mov.b32 $0, {v.y, v.x};", 0x0005_8000),
    (".reg .b32 t<2>; mov.b32 t1, 1; { .reg .b32 t1; mov.b32 t1, 2; } add.s32 $0, t1, 010 + (1 << 4);", 25),
];

#[test]
fn instructions_compute_what_the_manual_says() {
    for &(assembly, expected) in RESULTS {
        let mut builder = Builder::new(Interface::default());
        let lanes = [0x8000_0005, 3].map(|bits| vec![builder.constant(Type::I32, bits)]);
        let arguments = lanes.map(|lanes| Argument { lanes, ..Argument::default() });
        let call = Call { name: "", arguments: &arguments, results: &[Type::I32], returns_float: false };
        let result = lower_inline(&mut builder, assembly, "=r,r,r", &call).expect(assembly)[0];
        let is_expected = builder.compare_constant(Comparison::Equal, result, expected.into());
        // The builder follows constants through wrapping arithmetic, and the passes through registers and branches.
        let is_known = builder.constant_of(is_expected) == Some(1);
        builder.assume(is_expected);
        let is_folded = flow::canonicalise(builder.finish()).blocks.iter().all(|block| block.steps.is_empty());
        assert!(is_known || is_folded, "{assembly}");
    }
}

/// The parameters of a kernel, with `*` after each pointer. `a` and `b` hold the first two words of `x`, or `x` and `y`.
fn parameters(symbol: &str, declared: &str, body: &str) -> String {
    let second = if declared.contains(" y") { "y" } else { "x+8" };
    let text = format!(
        "{HEADER}.entry {symbol}({declared}) {{ .reg .b64 a, b, c; .reg .pred p; .local .b8 stack[16];
        ld.param.u64 a, [x]; ld.param.u64 b, [{second}]; {body} }}"
    );
    let graph = (read("test.ptx", text).unwrap()[0].translate)().unwrap();
    let show = |it: &Parameter| it.name.clone() + if matches!(it.kind, ParameterKind::Buffer(_)) { "*" } else { "" };
    graph.interface.parameters.iter().map(show).collect::<Vec<_>>().join(" ")
}

#[test]
fn the_base_of_an_address_is_a_pointer() {
    let cases = [
        ("mad.lo.u64 c, a, 4, b; st.u8 [c], 0;", "x y*"),
        ("cvta.to.global.u64 b, b; add.u64 c, a, b; st.u8 [c], 0;", "x y*"),
        ("st.u8 [b], 0; add.u64 c, a, b; st.u8 [c], 0;", "x y*"),
        ("add.u64 c, a, b; st.u8 [c], 0;", "x* y"),
        ("add.u64 c, b, a; st.u8 [c], 0;", "x y"),
        ("sub.u64 c, b, a; st.u8 [c], 0;", "x y*"),
        ("st.u64 [a], b;", "x* y"),
        ("setp.eq.u32 p, %tid.x, 0; selp.b64 c, a, b, p; st.u8 [c], 0;", "x* y*"),
        ("again: st.u8 [a], 0; add.u64 a, a, 1; setp.lt.u64 p, a, b; @p bra again;", "x* y"),
        ("mov.u64 c, b; st.u8 [c], 0; mov.u64 c, a; st.u64 [b], c;", "x y*"),
        (
            "st.local.u64 [stack], b; mov.u64 c, stack; add.u64 c, c, a; st.u8 [c+8], 0; ld.u64 c, [stack]; st.u8 [c], 0;",
            "x y*",
        ),
    ];
    for (body, expected) in cases {
        assert_eq!(parameters("k", ".param .u64 x, .param .u64 y", body), expected, "{body}");
    }
}

#[test]
fn a_mangled_name_settles_what_the_code_does_not() {
    let body = "add.u64 c, a, b; st.u8 [c], 0;";
    assert_eq!(parameters("_Z1kmPKc", ".param .u64 x, .param .u64 y", body), "x y*");
    assert_eq!(parameters("_Z1kIiEvP4pairIT_lEl", ".param .u64 x, .param .u64 y", ""), "x* y");
}

#[test]
fn a_struct_has_the_fields_that_are_read() {
    let declared = ".param .align 8 .b8 x[32]";
    assert_eq!(parameters("k", declared, "st.u64 [b], a;"), "x.at0 x.at8*");
    let halves = "mov.b64 c, x; ld.param.u32 c, [c+4]; st.u64 [b], c;";
    assert_eq!(parameters("k", declared, halves), "x.at0 x.at4 x.at8*");
    let indexed = "mov.b64 c, x; mad.lo.u64 c, a, 8, c; ld.param.u64 c, [c+16]; st.u64 [c], b;";
    assert_eq!(parameters("k", declared, indexed), "x.at0 x.at8 x.at16* x.at24*");
}

#[test]
fn each_module_of_a_dump_is_read() {
    let module = |name| format!("\nFatbin ptx code:\n====\narch = sm_90\n\n{HEADER}.entry {name}() {{ ret; }}\n");
    let text = module("first") + &module("second") + "\0";
    assert!(super::recognises(&text));
    assert_eq!(read("dump", text).unwrap().iter().map(|it| it.name.as_str()).collect::<Vec<_>>(), ["first", "second"]);
    assert!(!super::recognises(&format!("const char *code = R\"(\n{HEADER})\";")));
}

#[test]
fn mutants_are_read_or_refused() {
    let odd_words = "0 -1 64 4294967296 99999999999999999999999 0f3F800000 1.5 _ %r1 %rd1 %p1 !%p1 %tid.x %tid {%r1,%r2} \
        {_,_,_} %r1|%p1 [%r1] [0] .b8 .b128 .pred .f16x2 .v4 .reg .param .shared .texref mov.b128 mov.v8.b8 mov.pred \
        ld.v4.b128 cvt.u8.f64 mul.wide.u64 shl.pred add.sat.s64 bfind.u8 prmt.b64 atom.cas.b128 shfl.up.pred call ret \
        ( ) [ ] { } < > @ : ; /* \" \u{e9}";
    fuzz::run("ptx", odd_words, read);
}

/// Mutants seldom keep an instruction well formed while they make nonsense of its types and operands.
#[test]
fn any_opcode_takes_any_operands() {
    let split = |list: &'static str| list.split_whitespace().collect::<Vec<_>>();
    let words = split(
        "sync warp red popc and cas add lo hi wide cc sat lt up any all l clamp b async bulk ca arrive init try_wait \
        load store a row m8n8 m16n16k16 x4 trans 2d a2d v2 v8 global L2::cache_hint bulk_group",
    );
    let types = split("pred b8 s16 u32 s32 b32 u64 b128 f16 f32 f64 bf16x2 texref");
    let operands =
        split("p h r r r d q v v.z _ !p 0 4 -1 1.5 s s+4 s[r] [r] [d+8] [s] [p] [d,{r,r}] {r,h} {_,_,_} r|p k");
    let stems = super::instructions::stems();
    let mut rng = fastrand::Rng::with_seed(0);
    for _ in 0..std::env::var("RADDLE_MUTANTS").map_or(20, |count| count.parse().unwrap()) {
        let mut pick = |from: &[&str], counts: std::ops::RangeInclusive<usize>, separator| {
            (0..rng.usize(counts)).map(|_| from[rng.usize(..from.len())]).collect::<Vec<_>>().join(separator)
        };
        let instructions = (0..200).map(|_| {
            let opcode = [pick(&stems, 1..=1, ""), pick(&words, 0..=3, "."), pick(&types, 1..=2, ".")].join(".");
            let guard = pick(&["", "@p"], 1..=1, "");
            let operands = pick(&operands, 1..=5, ",");
            format!("{guard} {} {operands};\n", opcode.replace("..", "."))
        });
        let text = format!(
            "{HEADER}.entry k() {{ .reg .pred p; .reg .b16 h; .reg .b32 r; .reg .b64 d; .reg .b128 q; .reg .v4 .b8 v;
            .shared .b32 s[4];\n{}}}",
            instructions.collect::<String>()
        );
        assert!(fuzz::lowers(&text, read), "{text}");
    }
}

#[test]
fn depth_is_bounded() {
    let kernel = |body: String| fuzz::lowers(&format!("{HEADER}.entry k() {{ .reg .b32 r; {body} }}"), read);
    assert!(!kernel("{".repeat(10_000) + &"}".repeat(10_000)));
    assert!(kernel(format!("mov.b32 r, {}1;", "-".repeat(10_000))));
    assert!(!kernel(format!("mov.b32 r, {}1;", "(".repeat(100_000))));
}
