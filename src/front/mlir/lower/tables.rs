//! Hands operations to the tables under `intrinsics`, which all front ends share.

use super::{Item, Lowered, Lowering, Use};
use crate::flow::Builder;
use crate::front::mlir::syntax::Type;
use crate::intrinsics::opencl::{self, Kind, Operand, Request};
use crate::intrinsics::{self, Argument, Call};
use crate::ir::{self, Sign, Value};

impl Lowering<'_> {
    /// Calls the function that LLVM IR knows by this name.
    pub fn intrinsic(&mut self, name: &str, operands: &[Item], results: &[Type]) -> Lowered {
        self.through(name, operands, results, intrinsics::lower)
    }

    pub fn through(
        &mut self,
        name: &str,
        operands: &[Item],
        results: &[Type],
        table: impl FnOnce(&mut Builder, &Call<'_>) -> Option<Vec<Value>>,
    ) -> Lowered {
        let argument = |item: &Item| {
            Some(Argument {
                lanes: item.scalars(&mut self.b)?,
                is_float: item.ty.is_float(),
                space: item.ty.space(),
                alignment: None,
            })
        };
        let arguments = operands.iter().map(argument).collect::<Option<Vec<_>>>()?;
        let returns_float = results.first().is_some_and(Type::is_float);
        let values =
            table(&mut self.b, &Call { name, arguments: &arguments, results: &flat(results)?, returns_float })?;
        self.regroup(&values, results)
    }

    /// Applies the SPIR-V instruction of this name.
    pub fn instruction(&mut self, name: &str, operands: &[Item], results: &[Type]) -> Lowered {
        let operand = |item: &Item| {
            let is_float = item.ty.is_float();
            let space = item.ty.space();
            let kind = kind(&item.ty);
            Some(Operand { lanes: item.scalars(&mut self.b)?, is_float, space, kind })
        };
        let operands = operands.iter().map(operand).collect::<Option<_>>()?;
        let types = flat(results)?;
        let mut request = Request::new(name, operands, &types);
        results.first().inspect(|result| (request.returns_float, request.result) = (result.is_float(), kind(result)));
        let values = opencl::apply(&mut self.b, &request)?;
        self.regroup(&values, results)
    }

    /// Reads the bits of an item as another type.
    pub fn bitcast(&mut self, item: &Item, to: &Type) -> Option<Item> {
        if item.ty.shape() == to.shape()
            && item.ty.element().scalar().is_some_and(|it| Some(it) == to.element().scalar())
        {
            return Item::of_tensor(&mut self.b, to, item.tensor()?);
        }
        self.instruction("Bitcast", std::slice::from_ref(item), std::slice::from_ref(to))?.pop()
    }

    fn regroup(&mut self, mut values: &[Value], types: &[Type]) -> Lowered {
        types.iter().map(|ty| Item::of_scalars(&self.b, ty, values.split_off(..ty.scalars()?.len())?)).collect()
    }

    pub fn integer(&mut self, bits: u32, value: i64) -> Item {
        Item::new(Type::Integer(bits), self.b.constant(ir::Type::Int(bits), value as u64))
    }
}

impl Use<'_> {
    pub fn result_types(&self) -> Option<Vec<Type>> {
        self.results.iter().map(|result| result.ty.clone()).collect()
    }
}

fn flat(types: &[Type]) -> Option<Vec<ir::Type>> {
    Some(types.iter().map(Type::scalars).collect::<Option<Vec<_>>>()?.concat())
}

fn kind(ty: &Type) -> Kind {
    match ty.element() {
        Type::Integer(_) => Kind::Integer(Sign::Unsigned),
        Type::Pointer(_) => Kind::Pointer { bytes: ty.pointee().and_then(Type::size), sign: None },
        _ => Kind::Other,
    }
}
