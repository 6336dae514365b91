//! Pure instructions and constant expressions, element by element.

use super::bits::Bits;
use super::{Lanes, Outcome, Stop, Translator, lane_types, mistyped, split, wide};
use crate::front::llvm::syntax::{Computation, Conversion, Expression, Operand};
use crate::front::llvm::types::{Kind, Referent, Shape};
use crate::ir::{BinaryOp, Comparison, Flags, FloatOp, Op, Sign, Type, Value};

impl<'m> Translator<'m> {
    pub(super) fn compute(&mut self, computation: &'m Computation) -> Outcome<Lanes> {
        match computation {
            Computation::Binary(op, flags, operands) => {
                self.elementwise(operands, |this, it| Ok(this.binary(*op, *flags, it[0], it[1])))
            }
            Computation::Compare(how, operands) => self.elementwise(operands, |this, it| {
                Ok(vec![wide::compare(&mut this.builder, *how, it[0], it[1]).ok_or_else(mistyped)?])
            }),
            Computation::Float(op, operands) => {
                let ty = operands[0].ty.scalar();
                let results = if let FloatOp::Compare(_) = op { vec![Type::BOOL] } else { lane_types(ty)? };
                self.elementwise(operands, |this, it| Ok(this.float(*op, [ty, ty], &it.concat(), &results)))
            }
            Computation::Cast(conversion, flags, operand, to) => self.cast(*conversion, *flags, operand, to),
            Computation::Select(operands) if operands[0].ty.count() > 1 => {
                self.elementwise(operands, |this, it| this.select(it[0], it[1], it[2]))
            }
            Computation::Select(operands) => {
                let lanes = self.operands(operands)?;
                self.select(&lanes[0], &lanes[1], &lanes[2])
            }
            Computation::Freeze(operand) => self.freeze(operand),
            Computation::ElementPointer { pointee, base, indices } => self.element_pointer(pointee, base, indices),
            Computation::ExtractElement([vector, index]) => self.extract_element(vector, index),
            Computation::InsertElement(operands) => self.insert_element(operands),
            Computation::Shuffle(operands) => self.shuffle(operands),
            Computation::ExtractValue(whole, path) => Ok(self.operand(whole)?[member_lanes(&whole.ty, path)?].to_vec()),
            Computation::InsertValue([whole, part], path) => {
                let mut lanes = self.operand(whole)?;
                let part = self.operand(part)?;
                let place = member_lanes(&whole.ty, path).ok().filter(|place| place.len() == part.len());
                lanes[place.ok_or_else(mistyped)?].copy_from_slice(&part);
                Ok(lanes)
            }
        }
    }

    /// Applies `each` to the operands' elements in turn. A scalar among vectors stands for all elements.
    fn elementwise(
        &mut self,
        operands: impl IntoIterator<Item = &'m Operand> + Clone,
        mut each: impl FnMut(&mut Self, &[&[Value]]) -> Outcome<Lanes>,
    ) -> Outcome<Lanes> {
        let lanes = self.operands(operands.clone())?;
        let counts: Vec<_> = operands.into_iter().map(|operand| operand.ty.count() as usize).collect();
        let count = counts.iter().copied().max().unwrap_or(1);
        if lanes.iter().any(Vec::is_empty) || counts.iter().any(|&own| own != count && own != 1) {
            return Err(mistyped());
        }
        let mut results = Lanes::new();
        for index in 0..count {
            let elements = lanes.iter().zip(&counts).map(|(lanes, &own)| {
                let width = lanes.len() / own;
                &lanes[index % own * width..][..width]
            });
            results.extend(each(self, &elements.collect::<Vec<_>>())?);
        }
        Ok(results)
    }

    fn binary(&mut self, op: BinaryOp, flags: Flags, a: &[Value], b: &[Value]) -> Lanes {
        if let (&[a], &[b]) = (a, b) {
            return vec![self.builder.compute(Op::Binary(op, flags), &[a, b], self.builder.type_of(a))];
        }
        wide::binary(&mut self.builder, op, a, b).unwrap_or_else(|| {
            let types: Vec<_> = a.iter().map(|&limb| self.builder.type_of(limb)).collect();
            self.builder.opaque(&format!("wide {op:?}"), &[a, b].concat(), &types)
        })
    }

    /// `formats` are the types of the operands and of the result.
    fn float(&mut self, op: FloatOp, formats: [&Shape; 2], operands: &[Value], results: &[Type]) -> Lanes {
        let is_modelled = |ty: &Shape| ty.lanes == 1 && !matches!(ty.kind, Kind::Float { is_ieee: false, .. });
        match (op, formats.map(|ty| (is_modelled(ty), ty.bits())), operands, results) {
            (_, [(true, _), (true, _)], _, &[result]) => vec![self.builder.compute(Op::Float(op), operands, result)],
            // A `bfloat` is the upper half of a `float`.
            (FloatOp::Resize, [(false, 16), (true, 32)], &[narrow], _) => {
                let wide = self.builder.convert(narrow, Sign::Unsigned, Type::I32);
                vec![self.builder.binary_constant(BinaryOp::ShiftLeft, wide, 16)]
            }
            (_, [(_, from), (_, to)], ..) => {
                self.builder.opaque(&format!("{op:?} of {from} to {to} bits"), operands, results)
            }
        }
    }

    fn cast(&mut self, conversion: Conversion, flags: Flags, operand: &'m Operand, to: &Shape) -> Outcome<Lanes> {
        let from = &*operand.ty;
        let types = lane_types(to.scalar())?;
        let is_resource = |ty: &Shape| ty.pointer().is_some_and(|pointer| pointer.referent == Referent::Resource);
        if is_resource(from) || is_resource(to) {
            return self.cast_resource(operand, to);
        }
        match conversion {
            Conversion::Bits if from.pointer().is_some() && to.pointer().is_some() => self.operand(operand),
            Conversion::Bits if from.bits() == to.bits() => {
                Ok(Bits::new(&split(from)?, &self.operand(operand)?).cut(&mut self.builder, &split(to)?))
            }
            Conversion::Float(op) if from.count() == to.count() => {
                self.elementwise([operand], |this, it| Ok(this.float(op, [from.scalar(), to.scalar()], it[0], &types)))
            }
            Conversion::Resize(sign) if from.count() == to.count() => self.elementwise([operand], |this, it| {
                // A narrow pointer passes through an integer of its own width.
                let narrow = from.pointer().or(to.pointer()).map(|pointer| pointer.bits).filter(|&bits| bits < 64);
                let limbs = match narrow {
                    Some(bits) => vec![this.builder.convert(it[0][0], sign, Type::Int(bits))],
                    None => it[0].to_vec(),
                };
                Ok(this.resize(&limbs, sign, flags, &types))
            }),
            _ => Err(mistyped()),
        }
    }

    fn cast_resource(&mut self, operand: &'m Operand, to: &Shape) -> Outcome<Lanes> {
        let from = &*operand.ty;
        let mut lanes = self.operand(operand)?;
        match (from.bits(), to.bits(), from.count()) {
            (128, 128, 1) => Ok(Bits::new(&split(from)?, &lanes).cut(&mut self.builder, &split(to)?)),
            (128, 160, 1) if from.pointer().is_some() && to.pointer().is_some() => {
                lanes.push(self.builder.constant(Type::I32, 0));
                Ok(lanes)
            }
            _ => Err(Stop::Unsupported("this cast to or from a buffer resource".into())),
        }
    }

    fn resize(&mut self, limbs: &[Value], sign: Sign, flags: Flags, types: &[Type]) -> Lanes {
        let (&[value], &[to]) = (limbs, types) else { return wide::window(&mut self.builder, limbs, sign, 0, types) };
        vec![self.builder.convert_promising(value, sign, flags, to)]
    }

    fn select(&mut self, condition: &[Value], if_true: &[Value], if_false: &[Value]) -> Outcome<Lanes> {
        let (&[condition], true) = (condition, if_true.len() == if_false.len()) else { return Err(mistyped()) };
        Ok(match self.builder.constant_of(condition) {
            Some(0) => if_false.to_vec(),
            Some(_) => if_true.to_vec(),
            None => if_true.iter().zip(if_false).map(|(&a, &b)| self.builder.select(condition, a, b)).collect(),
        })
    }

    fn freeze(&mut self, operand: &'m Operand) -> Outcome<Lanes> {
        let is_poison = matches!(operand.value, Expression::Unknown);
        let mut lanes = self.operand(operand)?;
        for lane in &mut lanes {
            let (op, operands) = if is_poison { (Op::Any, None) } else { (Op::Freeze, Some(*lane)) };
            *lane = self.builder.compute(op, operands.as_slice(), self.builder.type_of(*lane));
        }
        Ok(lanes)
    }

    /// `inbounds` is left out on purpose: whether it holds is what the bounds check asks.
    fn element_pointer(&mut self, pointee: &Shape, base: &'m Operand, indices: &'m [Operand]) -> Outcome<Lanes> {
        let index_bits = base.ty.pointer().ok_or_else(mistyped)?.index_bits;
        self.elementwise([base].into_iter().chain(indices), |this, elements| {
            let mut lanes = elements[0].to_vec();
            let mut ty = pointee;
            let mut constant = 0_u64;
            for (depth, limbs) in elements[1..].iter().enumerate() {
                let width = this.builder.type_of(limbs[0]).bits().min(index_bits);
                let index = this.builder.convert(limbs[0], Sign::Signed, Type::Int(width));
                let index = this.builder.convert(index, Sign::Signed, Type::I64);
                let known = this.builder.constant_of(index);
                match &ty.kind {
                    _ if depth == 0 => {}
                    Kind::Array(_, element) | Kind::Vector(_, element) => ty = element,
                    _ => {
                        let (field, offset, _) = known.and_then(|index| ty.member(index)).ok_or_else(mistyped)?;
                        (ty, constant) = (field, constant.wrapping_add(offset));
                        continue;
                    }
                }
                match known {
                    Some(index) => constant = constant.wrapping_add(index.wrapping_mul(ty.stride())),
                    None => this.advance(&mut lanes, index, ty.stride())?,
                }
            }
            if constant != 0 {
                let bytes = this.builder.constant(Type::I64, constant);
                this.advance(&mut lanes, bytes, 1)?;
            }
            Ok(lanes)
        })
    }

    /// Moves a pointer, or the offset that goes with a buffer resource.
    fn advance(&mut self, pointer: &mut [Value], index: Value, stride: u64) -> Outcome<()> {
        match pointer {
            [address] => *address = self.builder.offset(*address, index, stride),
            [_, _, _, _, offset] => {
                let index = self.builder.convert(index, Sign::Signed, Type::I32);
                let bytes = self.builder.binary_constant(BinaryOp::Mul, index, stride);
                *offset = self.builder.binary(BinaryOp::Add, *offset, bytes);
            }
            _ => return Err(Stop::Unsupported("an offset from a buffer resource".into())),
        }
        Ok(())
    }

    /// The lanes of each element.
    fn elements(&mut self, vector: &'m Operand) -> Outcome<Vec<Lanes>> {
        let Kind::Vector(_, element) = &vector.ty.kind else { return Err(mistyped()) };
        Ok(self.operand(vector)?.chunks(element.lanes as usize).map(<[Value]>::to_vec).collect())
    }

    fn is_position(&mut self, index: Value, position: usize) -> Value {
        let fits = position as u64 <= crate::ir::mask(self.builder.type_of(index).bits());
        match self.builder.constant_of(index) {
            None if fits => self.builder.compare_constant(Comparison::Equal, index, position as u64),
            known => self.builder.constant(Type::BOOL, (known == Some(position as u64)).into()),
        }
    }

    /// An index past the end gives poison, which any element may stand for.
    fn extract_element(&mut self, vector: &'m Operand, index: &'m Operand) -> Outcome<Lanes> {
        let mut elements = self.elements(vector)?;
        let index = self.scalar(index)?;
        if let Some(element) = self.builder.constant_of(index).and_then(|index| elements.get(index as usize)) {
            return Ok(element.clone());
        }
        let last = elements.pop().ok_or_else(mistyped)?;
        elements.iter().enumerate().try_rfold(last, |others, (position, element)| {
            let is_chosen = self.is_position(index, position);
            self.select(&[is_chosen], element, &others)
        })
    }

    fn insert_element(&mut self, [vector, new, index]: &'m [Operand; 3]) -> Outcome<Lanes> {
        let mut elements = self.elements(vector)?;
        let new = self.operand(new)?;
        let index = self.scalar(index)?;
        let known = self.builder.constant_of(index);
        for (position, element) in elements.iter_mut().enumerate() {
            if known.is_none_or(|known| known == position as u64) {
                let is_chosen = self.is_position(index, position);
                *element = self.select(&[is_chosen], &new, element)?;
            }
        }
        Ok(elements.concat())
    }

    fn shuffle(&mut self, [first, second, mask]: &'m [Operand; 3]) -> Outcome<Lanes> {
        let elements = [self.elements(first)?, self.elements(second)?].concat();
        let types = lane_types(first.ty.scalar())?;
        let mut lanes = Lanes::new();
        for index in self.operand(mask)? {
            match self.builder.constant_of(index).and_then(|index| elements.get(index as usize)) {
                Some(element) => lanes.extend(element),
                None => lanes.extend(types.iter().map(|&ty| self.builder.unknown("poison", ty))),
            }
        }
        Ok(lanes)
    }
}

/// Which of an aggregate's lanes belong to the member at `path`.
fn member_lanes(whole: &Shape, path: &[u64]) -> Outcome<std::ops::Range<usize>> {
    let (ty, first) = path.iter().try_fold((whole, 0), |(ty, first), &index| {
        ty.member(index).map(|(member, _, lane)| (&**member, first + lane as usize)).ok_or_else(mistyped)
    })?;
    Ok(first..first + ty.lanes as usize)
}
