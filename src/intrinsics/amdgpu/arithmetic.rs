//! Pure instructions of one lane. Those that can take part in an address are exact.

use crate::flow::Builder;
use crate::intrinsics::intrinsic::{Row, like, pure};
use crate::intrinsics::llvm::{funnel, is_class};
use crate::intrinsics::table::row;
use crate::intrinsics::{Call, Lowered};
use crate::ir::BinaryOp::*;
use crate::ir::Sign::{Signed, Unsigned};
use crate::ir::*;

pub const ROWS: &[Row] = &[
    row("mul.u24 mulhi.u24", "a product of 24-bit operands", |b, call| multiply(b, call, Unsigned)),
    row("mul.i24 mulhi.i24", "the same with signs", |b, call| multiply(b, call, Signed)),
    row("ubfe", "a bit field", |b, call| call.map(|it| field(b, it, Unsigned))),
    row("sbfe", "a signed bit field", |b, call| call.map(|it| field(b, it, Signed))),
    row("alignbit alignbyte", "shifts two joined words", |b, call| {
        call.map(|[high, low, amount]| {
            let bits = b.binary_constant(Mul, amount, if call.name == "alignbyte" { 8 } else { 1 });
            funnel(b, [high, low, bits], false)
        })
    }),
    row("perm", "picks bytes", permute),
    row("class", "tests the class of a float", is_class),
    row("sqrt exp2 rsq rcp log", "square root, power of 2, their reciprocals and logarithm", |b, call| {
        let renamed = [("rsq", "rsqrt"), ("rcp", "native_recip"), ("log", "log2")];
        like(b, call, renamed.iter().find(|it| it.0 == call.name).map_or(call.name, |it| it.1), 1)
    }),
    row(
        "add.max* add.min* ashr.pk.* bitop3 cos cube* cvt.* div.* dot4.* fdiv.fast fdot2* fma.legacy fmad.ftz fmed3 \
         fmul.legacy fract frexp.* ldexp lerp log.clamp mqsad.* msad.* perm.pk16.* pk.add.* prng.* qsad.* rcp.legacy \
         rsq.* s.bitreplicate s.quadmask s.wqm sad.* sat.* sdot* sffbh sin sudot* tanh trig.preop udot*",
        "a function of the operands",
        pure,
    ),
];

fn multiply(b: &mut Builder, call: &Call<'_>, sign: Sign) -> Lowered {
    let ty = call.result()?;
    let is_high = call.has_word("mulhi");
    let [x, y] = call.scalars()?.map(|factor| {
        let narrow = b.convert(factor, sign, Type::Int(24));
        b.convert(narrow, sign, ty)
    });
    Some(vec![b.binary(if is_high { MulHigh(sign) } else { Mul }, x, y)])
}

fn field(b: &mut Builder, [value, start, count]: [Value; 3], sign: Sign) -> Value {
    let last = u64::from(b.type_of(value).bits() - 1);
    let [start, count] = [start, count].map(|it| b.binary_constant(And, it, last));
    let start = b.convert(start, Unsigned, b.type_of(value));
    let shifted = b.binary(ShiftRight(sign), value, start);
    b.extend_low_bits(shifted, count, sign)
}

/// A selector below 8 picks a byte of both operands, 12 gives 0, and a larger one gives 0xff.
fn permute(b: &mut Builder, call: &Call<'_>) -> Lowered {
    let [high, low, _] = call.scalars()?;
    let selectors = call.immediate(b, 2).map(|selectors| (selectors as u32).to_le_bytes());
    let Some(selectors) = selectors.filter(|all| all.iter().all(|it| !(8..12).contains(it))) else {
        return pure(b, call);
    };
    let bytes = selectors.map(|selector| match selector {
        0..8 => {
            let word = if selector < 4 { low } else { high };
            let shifted = b.binary_constant(ShiftRight(Unsigned), word, 8 * u64::from(selector % 4));
            b.convert(shifted, Unsigned, Type::I8)
        }
        _ => b.constant(Type::I8, if selector == 12 { 0 } else { 0xff }),
    });
    Some(vec![b.pack(&bytes, Type::I32)])
}
