//! What a kernel declares of its launch: the sizes of its blocks and warps.

use spirv::{Decoration, ExecutionMode};

use super::{Result, Translator};
use crate::flow::Builder;
use crate::front::spirv::instruction::Id;
use crate::intrinsics::opencl::Geometry;
use crate::ir::{Axis, Builtin, Comparison, Op, Sign, Value};

impl Translator<'_> {
    pub(super) fn declare_launch(&mut self, b: &mut Builder) -> Result<()> {
        let module = self.module;
        let kernel = self.kernel;
        if let Some(&[lanes]) = module.mode(kernel, ExecutionMode::SubgroupSize) {
            if !lanes.is_power_of_two() || lanes > 64 {
                return Err(format!("subgroups of {lanes} threads").into());
            }
            b.interface().launch.warp_size = lanes;
        }
        let constant = module.workgroup_size.map(|id| &module.globals[&id]);
        let ids = constant.map(|it| &it.operands[..]).or(module.mode(kernel, ExecutionMode::LocalSizeId));
        match (ids, module.mode(kernel, ExecutionMode::LocalSize)) {
            (Some(&[x, y, z]), _) => self.specialize_block(b, [x, y, z])?,
            (None, Some(&[x, y, z])) => self.geometry = Geometry([x, y, z].map(Some)),
            (None, None) => {}
            _ => return Err("a block size that is not three numbers".into()),
        }
        if let [Some(x), Some(y), Some(z)] = self.geometry.0 {
            b.interface().launch.block = Some([x, y, z]);
        }
        Ok(())
    }

    /// A specialization constant that is a size of the block stands for that size from then on.
    fn specialize_block(&mut self, b: &mut Builder, ids: [Id; 3]) -> Result<()> {
        for (id, axis) in ids.into_iter().zip(Axis::ALL) {
            if let Some(number) = self.module.number(id, Decoration::SpecId) {
                self.specializations.entry(number).or_insert_with(|| b.builtin(Builtin::BlockSize(axis)));
            }
        }
        let sizes = ids.iter().map(|&id| self.scalar(b, id)).collect::<Result<Vec<_>>>()?;
        self.geometry = Geometry([0, 1, 2].map(|axis| b.constant_of(sizes[axis]).map(|size| size as u32)));
        if self.geometry.0.contains(&None) {
            for (size, axis) in sizes.into_iter().zip(Axis::ALL) {
                // To read y or z would make the launch free along it, where 1 is what it has by default.
                let is_default = axis != Axis::X && b.constant_of(size) == Some(1);
                let own = Op::Builtin(Builtin::BlockSize(axis));
                if !is_default && b.computation(size).is_none_or(|(op, _)| *op != own) {
                    let actual = b.builtin(Builtin::BlockSize(axis));
                    assume_equal(b, actual, size);
                }
            }
        }
        Ok(())
    }
}

pub fn assume_equal(b: &mut Builder, x: Value, y: Value) {
    let y = b.convert(y, Sign::Unsigned, b.type_of(x));
    let equal = b.compare(Comparison::Equal, x, y);
    b.assume(equal);
}
