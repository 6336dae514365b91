//! Gives each instruction that does not branch to the code that knows it, which for most is a row of the tables.

use rspirv::grammar::{LogicalOperand, OperandKind, OperandQuantifier};
use spirv::{Decoration, Op};

use super::composites::is_tile;
use super::datum::Datum;
use super::fields::space_of;
use super::types::{Scalar, Ty};
use super::{Result, Translator};
use crate::flow::Builder;
use crate::front::spirv::grammar;
use crate::front::spirv::instruction::{Id, Instruction};
use crate::intrinsics::opencl::{self, Kind, Operand, Request};
use crate::ir::{self, BinaryOp, Flags, Sign, Type, Value};

impl Translator<'_> {
    /// For an instruction with no result.
    pub(super) fn perform(&mut self, b: &mut Builder, it: &Instruction) -> Result<()> {
        match it.op.clone()? {
            Op::Store => self.accessed(b, it, 2).and_then(|pointer| self.store(b, &pointer, it.word(1))),
            Op::CopyMemory | Op::CopyMemorySized => self.copy_memory(b, it),
            op => self.look_up(b, it, op, None).map(drop),
        }
    }

    pub(super) fn evaluate(&mut self, b: &mut Builder, it: &Instruction) -> Result<Datum> {
        use Op::*;
        let op = it.op.clone()?;
        let ty = self.ty(b, it.ty)?;
        let types = ty.value_types()?;
        let fit = |b: &mut Builder, value| types.iter().map(|&ty| b.convert(value, Sign::Signed, ty)).collect();
        let lanes: Vec<Value> = match op {
            AccessChain
            | InBoundsAccessChain
            | PtrAccessChain
            | InBoundsPtrAccessChain
            | UntypedAccessChainKHR
            | UntypedInBoundsAccessChainKHR
            | UntypedPtrAccessChainKHR
            | UntypedInBoundsPtrAccessChainKHR => return self.access_chain(b, it, op),
            CopyObject => return self.value(b, it.word(0)),
            ImageTexelPointer => return self.look_up(b, it, op, Some(&ty)).map(|lanes| Datum::new(ty, lanes)),
            Load => self.accessed(b, it, 1).and_then(|pointer| self.load(b, &pointer, &ty))?,
            Undef => types.iter().map(|&ty| b.compute(ir::Op::Any, &[], ty)).collect(),
            ArrayLength | UntypedArrayLengthKHR => self.array_length(b, it).map(|it| fit(b, it))?,
            ConvertUToPtr if self.kernel.is_shader => vec![self.device_address(b, it)?],

            PtrDiff => self.pointer_difference(b, it).map(|it| fit(b, it))?,
            RawAccessChainNV => vec![self.raw_access_chain(b, it)?],
            SizeOf => {
                let pointee = self.value(b, it.word(0)).and_then(|pointer| self.pointee(b, &pointer.ty))?;
                let bytes = pointee.size.ok_or("the size of a type that has none")?.value(b);
                fit(b, bytes)
            }
            CompositeConstruct => self.construct(b, &ty, &it.operands)?,
            CompositeConstructReplicateEXT => self.replicate(b, &ty, it.word(0))?,
            CompositeExtract => self.extract(b, it, &ty)?,
            CompositeInsert => self.insert(b, it)?,
            VectorShuffle => self.shuffle(b, it)?,
            Transpose => self.transpose(b, it)?,
            _ => self.look_up(b, it, op, Some(&ty))?,
        };
        if !b.have_types(&lanes, &types) {
            return Err(format!("{} with a result of the wrong type", it.name()).into());
        }
        Ok(Datum::new(ty, lanes))
    }

    fn look_up(&mut self, b: &mut Builder, it: &Instruction, op: Op, ty: Option<&Ty>) -> Result<Vec<Value>> {
        let (name, expected, words) = if op == Op::ExtInst {
            let unknown = || format!("an instruction of `{}`", self.module.string(it.word(0)));
            let extended = self.module.extended(it).ok_or_else(unknown)?;
            (extended.opname.to_owned(), extended.operands, it.rest(2))
        } else {
            (format!("{op:?}"), grammar::signature(op).operands, it.rest(0))
        };
        let (mut operands, has_other_floats) = self.operands(b, expected, words)?;
        let mut results = ty.map_or(Ok(Vec::new()), Ty::value_types)?;
        if op == Op::ImageTexelPointer {
            let pointer = self.value(b, it.word(0))?;
            let image = self.pointee(b, &pointer.ty)?;
            let lanes = self.load(b, &pointer, &image)?;
            *operands.first_mut().ok_or_else(|| it.name())? = self.operand(b, &Datum::new(image, lanes));
            results.extend([Type::I32; 5]);
        }
        if self.module.is_wgsl
            && name.starts_with("Shift")
            && let ([_, counts], [ty, ..]) = (&mut operands[..], &results[..])
        {
            for count in &mut counts.lanes {
                *count = b.binary_constant(BinaryOp::And, *count, (ty.bits() - 1).into());
            }
        }
        let is_arithmetic = !["Cooperative", "Atomic", "Bitcast", "Select"].iter().any(|it| name.starts_with(it))
            && operands.iter().flat_map(|operand| &operand.lanes).all(|&lane| b.type_of(lane) != Type::Pointer);
        let gives_other_floats = ty.is_some_and(|ty| is_tile(ty) || is_other_float(ty));
        if is_arithmetic && (has_other_floats || gives_other_floats) && !name.starts_with("Group") {
            return Ok(b.unknowns(&name, &results));
        }
        let has = |decoration| self.module.has(it.result, decoration);
        let flags = Flags { nsw: has(Decoration::NoSignedWrap), nuw: has(Decoration::NoUnsignedWrap), exact: false };
        let request = Request {
            returns_float: ty.is_some_and(is_float),
            result: ty.map_or(Kind::Other, |ty| self.kind(b, ty)),
            flags,
            modifiers: self.modifiers(it.result),
            ..Request::new(name, operands, &results)
        };
        let spelled = || if op == Op::ExtInst { request.name.to_string() } else { it.name() };
        Ok(opencl::apply(b, &request).ok_or_else(spelled)?)
    }

    /// Also whether one of them is a number in a format that replay cannot compute with.
    fn operands(
        &mut self,
        b: &mut Builder,
        expected: &[LogicalOperand],
        words: &[u32],
    ) -> Result<(Vec<Operand>, bool)> {
        let repeated = expected.last().filter(|last| last.quantifier == OperandQuantifier::ZeroOrMore);
        let mut operands = Vec::new();
        let mut has_other_floats = false;
        for (index, &word) in words.iter().enumerate() {
            // Those past the grammar's are the ids that a mask of image operands calls for.
            let kind = expected.get(index).or(repeated).map_or(OperandKind::IdRef, |operand| operand.kind);
            operands.push(match kind {
                OperandKind::MemoryAccess => break,
                _ if !grammar::is_id(kind) => {
                    Operand { lanes: vec![b.constant(Type::I32, word.into())], ..Operand::default() }
                }
                _ if self.is_no_value(word) => Operand::default(),
                _ => {
                    let datum = self.value(b, word)?;
                    has_other_floats |= is_other_float(&datum.ty);
                    self.operand(b, &datum)
                }
            });
        }
        Ok((operands, has_other_floats))
    }

    /// A few instructions name a function or a type.
    fn is_no_value(&self, id: Id) -> bool {
        self.module.functions.contains_key(&id) || self.module.globals.get(&id).is_some_and(|it| it.ty == 0)
    }

    pub(super) fn operand(&mut self, b: &mut Builder, datum: &Datum) -> Operand {
        let space = if let Some(Scalar::Pointer { class, .. }) = datum.ty.as_scalar() { space_of(class) } else { None };
        Operand { lanes: datum.lanes.to_vec(), is_float: is_float(&datum.ty), space, kind: self.kind(b, &datum.ty) }
    }

    fn kind(&mut self, b: &mut Builder, ty: &Ty) -> Kind {
        match ty.as_scalar() {
            Some(Scalar::Pointer { pointee, .. }) => {
                Kind::Pointer { bytes: self.ty(b, pointee).ok().and_then(|it| it.fixed_size()), sign: None }
            }
            Some(Scalar::Image(image)) => Kind::Image(image),
            Some(Scalar::Tile(matrix)) => Kind::Matrix(matrix),
            _ => Kind::Other,
        }
    }

    /// As OpenCL C would spell them.
    fn modifiers(&self, id: Id) -> String {
        let saturation = if self.module.has(id, Decoration::SaturatedConversion) { "_sat" } else { "" };
        let mode = self.module.number(id, Decoration::FPRoundingMode);
        let rounding = mode.and_then(|mode| ["_rte", "_rtz", "_rtp", "_rtn"].get(mode as usize).copied());
        format!("{saturation}{}", rounding.unwrap_or_default())
    }
}

pub fn is_float(ty: &Ty) -> bool {
    matches!(ty.innermost(), Some(Scalar::Float(_) | Scalar::OtherFloat(_)))
}

fn is_other_float(ty: &Ty) -> bool {
    matches!(ty.innermost(), Some(Scalar::OtherFloat(_)))
}
