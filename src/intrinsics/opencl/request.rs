//! One use of a builtin, with the type facts that scalars alone do not carry, and helpers for the rows.

use std::borrow::Cow;

use crate::flow::Builder;
use crate::intrinsics::Lowered;
use crate::ir::*;

pub struct Request<'a> {
    /// As a row spells it.
    pub name: Cow<'a, str>,
    /// Literal operands, such as scopes and masks, are `i32` constants.
    pub operands: Vec<Operand>,
    pub results: &'a [Type],
    pub returns_float: bool,
    pub result: Kind,
    pub flags: Flags,
    /// What a name's suffixes or SPIR-V's decorations add to a conversion: `_sat`, `_rte` and so on.
    pub modifiers: String,
}

#[derive(Clone, Debug, Default)]
pub struct Operand {
    /// A pointer to a texel is the image and then the five coordinates.
    pub lanes: Vec<Value>,
    pub is_float: bool,
    pub space: Option<Space>,
    pub kind: Kind,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Kind {
    #[default]
    Other,
    Integer(Sign),
    /// To elements of this size.
    Pointer {
        bytes: Option<u64>,
        sign: Option<Sign>,
    },
    Image(ImageType),
    Sampler,
    Matrix(MatrixType),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct ImageType {
    /// The `Dim` operand of `OpTypeImage`.
    pub dim: u32,
    pub arrayed: bool,
    pub multisampled: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct MatrixType {
    pub element_bytes: u64,
    /// As SPIR-V numbers it.
    pub scope: u64,
    pub rows: Value,
    pub columns: Value,
}

impl Operand {
    pub fn scalar(&self) -> Option<Value> {
        if let [value] = self.lanes[..] { Some(value) } else { None }
    }

    /// A scalar stands for every lane.
    pub(super) fn lane(&self, index: usize) -> Option<Value> {
        self.scalar().or(self.lanes.get(index).copied())
    }

    pub(super) fn sign(&self) -> Option<Sign> {
        match self.kind {
            Kind::Integer(sign) => Some(sign),
            Kind::Pointer { sign, .. } => sign,
            _ => None,
        }
    }

    pub(super) fn pointee_bytes(&self) -> Option<u64> {
        if let Kind::Pointer { bytes, .. } = self.kind { bytes } else { None }
    }
}

impl<'a> Request<'a> {
    /// Takes the name of a SPIR-V instruction, of a `GLSL.std.450` one or of an `OpenCL.std` one.
    pub fn new(name: impl Into<Cow<'a, str>>, operands: Vec<Operand>, results: &'a [Type]) -> Self {
        let result = Kind::Other;
        let flags = Flags::NONE;
        let modifiers = String::new();
        Self { name: name.into(), operands, results, returns_float: false, result, flags, modifiers }
    }

    pub(super) fn is_instruction(&self) -> bool {
        self.name.starts_with(char::is_uppercase)
    }

    pub(super) fn scalar(&self, index: usize) -> Option<Value> {
        self.operands.get(index)?.scalar()
    }

    /// All operands, if they are exactly `N` scalars.
    pub(super) fn scalars<const N: usize>(&self) -> Option<[Value; N]> {
        self.operands.iter().map(Operand::scalar).collect::<Option<Vec<_>>>()?.try_into().ok()
    }

    pub(super) fn lanes(&self) -> Vec<Value> {
        self.operands.iter().flat_map(|operand| operand.lanes.iter().copied()).collect()
    }

    /// The sign that the name states, as in `u_min` and `AtomicSMax`.
    pub(super) fn named_sign(&self) -> Option<Sign> {
        let bytes = self.name.as_bytes();
        let stands_alone = |at: usize| bytes.get(at + 1).is_none_or(u8::is_ascii_uppercase);
        bytes.iter().enumerate().find_map(|(at, letter)| match letter {
            b's' if at == 0 && bytes.get(1) == Some(&b'_') => Some(Sign::Signed),
            b'u' if at == 0 && bytes.get(1) == Some(&b'_') => Some(Sign::Unsigned),
            b'I' if at == 0 && stands_alone(at) && self.name.ends_with("INTEL") => Some(Sign::Signed),
            b'S' if stands_alone(at) => Some(Sign::Signed),
            b'U' if stands_alone(at) => Some(Sign::Unsigned),
            _ => None,
        })
    }

    /// The sign that the name states, or else that of the first operand.
    pub(super) fn sign(&self) -> Option<Sign> {
        self.named_sign().or_else(|| self.operands.first()?.sign())
    }

    /// A program's own function may share a builtin's name. One that is given a pointer is never taken as pure.
    pub(super) fn is_pure(&self, b: &Builder) -> bool {
        !self.results.is_empty() && self.lanes().iter().all(|&lane| b.type_of(lane) != Type::Pointer)
    }

    /// Computes each result from the same lane of exactly `N` operands, which may be pointers.
    pub(super) fn zip<const N: usize>(
        &self,
        b: &mut Builder,
        mut compute: impl FnMut(&mut Builder, [Value; N], Type) -> Option<Value>,
    ) -> Lowered {
        if self.results.is_empty() {
            return None;
        }
        let lane = |index| self.operands.iter().map(|operand| operand.lane(index)).collect::<Option<Vec<_>>>();
        self.results.iter().enumerate().map(|(index, &ty)| compute(b, lane(index)?.try_into().ok()?, ty)).collect()
    }

    /// Computes each result from the same lane of exactly `N` numbers.
    pub(super) fn map<const N: usize>(
        &self,
        b: &mut Builder,
        mut compute: impl FnMut(&mut Builder, [Value; N], Type) -> Value,
    ) -> Lowered {
        self.is_pure(b).then(|| self.zip(b, |b, lanes, ty| Some(compute(b, lanes, ty))))?
    }

    /// Like [`Self::map`], for an operation that needs the operands' sign.
    pub(super) fn map_signed<const N: usize>(
        &self,
        b: &mut Builder,
        mut compute: impl FnMut(&mut Builder, [Value; N], Sign) -> Value,
    ) -> Lowered {
        let sign = self.sign()?;
        self.map(b, |b, lanes, _| compute(b, lanes, sign))
    }

    /// Each result is its own unmodelled function of all the operands.
    pub(super) fn opaque(&self, b: &mut Builder) -> Lowered {
        let lanes = self.lanes();
        // Overloads that differ only in how they read their operands are different functions.
        let marks = self.operands.iter().map(|operand| match operand.kind {
            Kind::Integer(Sign::Unsigned) => 'u',
            _ if operand.is_float => 'f',
            _ => 's',
        });
        let marks: String = marks.collect();
        let name = if self.operands.iter().all(|it| it.is_float) {
            self.name.to_string()
        } else {
            format!("{}.{marks}", self.name)
        };
        (self.is_pure(b) && !lanes.is_empty()).then(|| b.opaque(&name, &lanes, self.results))
    }

    pub(super) fn unknown(&self, b: &mut Builder) -> Lowered {
        Some(b.unknowns(&self.name, self.results))
    }

    /// Gives unsigned `values` the types of the results.
    pub(super) fn fit(&self, b: &mut Builder, values: &[Value]) -> Lowered {
        let fit = |(&value, &ty)| b.convert(value, Sign::Unsigned, ty);
        Some(values.get(..self.results.len())?.iter().zip(self.results).map(fit).collect())
    }

    /// OpenCL's truth is 1 for a scalar, and all ones in a vector.
    pub(super) fn truth(&self, b: &mut Builder, holds: Value, ty: Type) -> Value {
        b.convert(holds, if self.results.len() > 1 { Sign::Signed } else { Sign::Unsigned }, ty)
    }
}

pub(super) fn is_set(b: &mut Builder, value: Value) -> Value {
    if b.type_of(value) == Type::BOOL { value } else { b.compare_constant(Comparison::NotEqual, value, 0) }
}

pub(super) fn has_bits(b: &mut Builder, value: Value, bits: u64) -> Value {
    let masked = b.binary_constant(BinaryOp::And, value, bits);
    is_set(b, masked)
}

pub(super) fn to_i32(b: &mut Builder, value: Value) -> Value {
    b.convert(value, Sign::Unsigned, Type::I32)
}

/// Emits one version of an operation for a condition that it needs as a constant, or both if it is not one yet.
///
/// Unoptimised code passes flags and scopes through stack slots, so they become constants only later.
pub(super) fn either(
    b: &mut Builder,
    condition: Value,
    results: &[Type],
    emit: &mut dyn FnMut(&mut Builder, bool) -> Lowered,
) -> Lowered {
    if let Some(bits) = b.constant_of(condition) {
        return emit(b, bits != 0);
    }
    let variables = b.variables(results);
    let then = b.block();
    let otherwise = b.block();
    let after = b.block();
    b.branch(condition, then, otherwise);
    let mut fits = true;
    for (block, holds) in [(then, true), (otherwise, false)] {
        b.switch_to(block);
        let values = emit(b, holds);
        fits &= values.is_some();
        b.set_all(&variables, values.into_iter().flatten());
        b.jump(after);
    }
    b.switch_to(after);
    fits.then(|| b.get_all(&variables))
}

/// A setting that operands choose: that of the first case whose condition holds, or else `otherwise`.
pub(super) struct Choice<T> {
    pub cases: Vec<(Value, T)>,
    pub otherwise: T,
}

impl<T: Copy> Choice<T> {
    pub fn fixed(setting: T) -> Self {
        Self { cases: Vec::new(), otherwise: setting }
    }

    pub fn by_code(b: &mut Builder, value: Value, codes: &[(u64, T)], otherwise: T) -> Self {
        let case = |&(code, setting)| (b.compare_constant(Comparison::Equal, value, code), setting);
        Self { cases: codes.iter().map(case).collect(), otherwise }
    }

    pub fn emit(&self, b: &mut Builder, results: &[Type], emit: &mut dyn FnMut(&mut Builder, T) -> Lowered) -> Lowered {
        let Some((&(condition, setting), rest)) = self.cases.split_first() else { return emit(b, self.otherwise) };
        either(b, condition, results, &mut |b, holds| {
            if holds { emit(b, setting) } else { Self { cases: rest.to_vec(), ..*self }.emit(b, results, emit) }
        })
    }
}
