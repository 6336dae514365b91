//! Builds composites and takes them apart. A composite is just its scalars in order, so none of this emits code.

use std::ops::Range;

use super::types::{Scalar, Shape, Ty};
use super::{Result, Translator};
use crate::flow::Builder;
use crate::front::spirv::instruction::{Id, Instruction};
use crate::ir::{Op, Type, Value};

const NO_PART: &str = "a part that the composite does not have";

impl Translator<'_> {
    pub(super) fn construct(&mut self, b: &mut Builder, ty: &Ty, parts: &[Id]) -> Result<Vec<Value>> {
        if is_tile(ty) {
            return unknown_tile(b, ty);
        }
        let expected = ty.scalars()?.len();
        let mut lanes = Vec::new();
        for &part in parts {
            lanes.extend_from_slice(&self.value(b, part)?.lanes);
            if lanes.len() > expected {
                break;
            }
        }
        if lanes.len() == expected { Ok(lanes) } else { Err("a composite with the wrong number of parts".into()) }
    }

    pub(super) fn replicate(&mut self, b: &mut Builder, ty: &Ty, part: Id) -> Result<Vec<Value>> {
        let count = ty.scalars().map(|_| ty.count().unwrap_or(1))?;
        self.construct(b, ty, &vec![part; count as usize])
    }

    pub(super) fn extract(&mut self, b: &mut Builder, it: &Instruction, ty: &Ty) -> Result<Vec<Value>> {
        let whole = self.value(b, it.word(0))?;
        match lanes_of(&whole.ty, it.rest(1))? {
            Part::Lanes(range) => Ok(whole.lanes.get(range).ok_or(NO_PART)?.to_vec()),
            Part::InTile(_) => unknown_tile(b, ty),
        }
    }

    pub(super) fn insert(&mut self, b: &mut Builder, it: &Instruction) -> Result<Vec<Value>> {
        let part = self.value(b, it.word(0))?;
        let whole = self.value(b, it.word(1))?;
        let (range, new) = match lanes_of(&whole.ty, it.rest(2))? {
            Part::Lanes(range) => (range, part.lanes),
            Part::InTile(lane) => (lane..lane + 1, [b.unknown("a cooperative matrix", Type::I64)].into()),
        };
        let mut lanes = whole.lanes.to_vec();
        lanes.get_mut(range).filter(|old| old.len() == new.len()).ok_or(NO_PART)?.copy_from_slice(&new);
        Ok(lanes)
    }

    pub(super) fn shuffle(&mut self, b: &mut Builder, it: &Instruction) -> Result<Vec<Value>> {
        let both = [self.value(b, it.word(0))?.lanes, self.value(b, it.word(1))?.lanes].concat();
        let ty = b.type_of(*both.first().ok_or(NO_PART)?);
        let pick = |&index: &u32| match index {
            u32::MAX => Ok(b.compute(Op::Any, &[], ty)),
            _ => Ok(*both.get(index as usize).ok_or(NO_PART)?),
        };
        it.rest(2).iter().map(pick).collect()
    }

    pub(super) fn transpose(&mut self, b: &mut Builder, it: &Instruction) -> Result<Vec<Value>> {
        let matrix = self.value(b, it.word(0))?;
        let rows = matrix.ty.part(0).and_then(|column| column.count()).ok_or(NO_PART)?;
        let rows = matrix.lanes.len().min(rows as usize);
        Ok((0..rows).flat_map(|row| matrix.lanes.iter().skip(row).step_by(rows).copied()).collect())
    }
}

enum Part {
    Lanes(Range<usize>),
    /// Inside the cooperative matrix that this lane stands for.
    InTile(usize),
}

fn lanes_of(mut ty: &Ty, path: &[u32]) -> Result<Part> {
    let mut start = 0;
    for &index in path {
        if is_tile(ty) {
            return Ok(Part::InTile(start));
        }
        let part = ty.part(index.into()).filter(|_| Some(index.into()) < ty.count()).ok_or(NO_PART)?;
        start += match &ty.shape {
            Shape::Struct(members) => members[..index as usize].iter().map(|it| it.ty.lane_count()).sum(),
            _ => index as usize * part.lane_count(),
        };
        ty = part;
    }
    Ok(Part::Lanes(start..start + ty.lane_count()))
}

pub fn is_tile(ty: &Ty) -> bool {
    matches!(ty.as_scalar(), Some(Scalar::Tile(_)))
}

fn unknown_tile(b: &mut Builder, ty: &Ty) -> Result<Vec<Value>> {
    Ok(b.unknowns("a cooperative matrix", &ty.value_types()?))
}
