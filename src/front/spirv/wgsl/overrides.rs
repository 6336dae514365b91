//! Keeps WGSL's `override` constants open, as specialization constants.
//!
//! naga writes SPIR-V only once they have values. So [`Overrides::extract`] writes their definitions itself and leaves
//! a marker literal at each use, and [`Overrides::restore`] links naga's output to those definitions.

use naga::valid::ModuleInfo;
use naga::{BinaryOperator, Expression, Handle, Literal, Scalar, ScalarKind, Span, Statement, UnaryOperator};
use rustc_hash::FxHashMap;
use spirv::{Decoration, ExecutionMode, Op};

use crate::front::spirv::instruction::{Id, Instruction, Listing, pack_string};

/// Our ids start here, far above naga's. An array's length is marked by the id itself, which no real length reaches.
const FIRST_ID: Id = 0x3e5e_0000;
/// Other uses are marked by a double with this upper word, since naga would fold an integer index.
const MARKER: u32 = 0x7e5e_ed00;

#[derive(Default)]
pub struct Overrides {
    instructions: Vec<Instruction>,
    types: FxHashMap<Scalar, Id>,
    /// For each entry point in turn, the ids of its sizes.
    block_sizes: Vec<Option<[Id; 3]>>,
}

impl Overrides {
    pub fn extract(module: &mut naga::Module, info: &ModuleInfo) -> Self {
        let mut this = Self::default();
        if module.overrides.is_empty() {
            return this;
        }
        let named = this.declare(module);
        let values = this.evaluate(module, info, &named);
        let value = |handle: Handle<Expression>| values[handle.index()].0;
        for entry in &module.entry_points {
            let sizes = entry.workgroup_size_overrides.map(|sizes| {
                let fixed = |axis: usize| [entry.workgroup_size[axis]];
                [0, 1, 2].map(|it| sizes[it].map_or_else(|| this.define(Op::Constant, Scalar::U32, &fixed(it)), value))
            });
            this.block_sizes.push(sizes);
        }

        let marker =
            |id: Id| Expression::Literal(Literal::F64(f64::from_bits(u64::from(MARKER) << 32 | u64::from(id))));
        for (handle, expression) in module.global_expressions.iter_mut() {
            use Expression::{Compose, Constant, Splat, ZeroValue};
            if !matches!(
                expression,
                Expression::Literal(_) | Constant(_) | ZeroValue(_) | Compose { .. } | Splat { .. }
            ) {
                *expression = marker(value(handle));
            }
        }
        let mut ids = Vec::new();
        for (handle, it) in module.overrides.iter_mut() {
            let id = named[handle.index()].or(it.init.map(value)).unwrap_or(FIRST_ID);
            it.init = Some(module.global_expressions.append(Expression::Literal(Literal::U32(id)), Span::UNDEFINED));
            ids.push(id);
        }
        let functions = module.functions.iter_mut().map(|(_, function)| function);
        for function in functions.chain(module.entry_points.iter_mut().map(|entry| &mut entry.function)) {
            for (_, expression) in function.expressions.iter_mut() {
                if let Expression::Override(handle) = *expression {
                    *expression = marker(ids[handle.index()]);
                }
            }
            initialise_by_stores(function);
        }
        this
    }

    pub fn restore(mut self, listing: &mut Listing) {
        if self.instructions.is_empty() {
            return;
        }
        let types: FxHashMap<Id, Id> = self.instructions.iter().map(|it| (it.result, it.ty)).collect();
        let mut lengths = FxHashMap::default();
        let mut block_sizes = self.block_sizes.into_iter();
        for instruction in &mut listing.instructions {
            match (&instruction.op, &instruction.operands[..]) {
                (Ok(Op::Constant), &[id, MARKER]) => {
                    let ty = types.get(&id).copied().unwrap_or(0);
                    let copy = [Op::CopyObject as u32, id];
                    *instruction = Instruction::new(Op::SpecConstantOp, ty, instruction.result, &copy);
                }
                (Ok(Op::Constant), &[id]) if id == FIRST_ID || id > FIRST_ID && types.contains_key(&id) => {
                    lengths.insert(instruction.result, id);
                }
                (Ok(Op::TypeArray), &[_, length]) => instruction.operands[1] = *lengths.get(&length).unwrap_or(&length),
                (Ok(Op::EntryPoint), &[_, function, ..]) => {
                    self.instructions.extend(block_sizes.next().flatten().map(|[x, y, z]| {
                        Instruction::new(
                            Op::ExecutionModeId,
                            0,
                            0,
                            &[function, ExecutionMode::LocalSizeId as u32, x, y, z],
                        )
                    }));
                }
                _ => {}
            }
        }
        listing.instructions.append(&mut self.instructions);
    }

    /// Those without a name only stand for an expression, such as the length of an array.
    fn declare(&mut self, module: &naga::Module) -> Vec<Option<Id>> {
        let declare = |(handle, it): (Handle<naga::Override>, &naga::Override)| {
            let name = it.name.as_ref()?;
            let id = self.define(Op::SpecConstant, module.types[it.ty].inner.scalar()?, &[0]);
            let name: Vec<_> = std::iter::once(id).chain(pack_string(name)).collect();
            let number = [id, Decoration::SpecId as u32, handle.index() as u32];
            self.instructions.push(Instruction::new(Op::Name, 0, 0, &name));
            self.instructions.push(Instruction::new(Op::Decorate, 0, 0, &number));
            Some(id)
        };
        module.overrides.iter().map(declare).collect()
    }

    /// The id and type of each constant expression. `FIRST_ID`, which is never defined, stands for one that is not
    /// translated, so that the kernels which use it are unknown.
    fn evaluate(&mut self, module: &naga::Module, info: &ModuleInfo, named: &[Option<Id>]) -> Vec<(Id, Scalar)> {
        let mut values: Vec<(Id, Scalar)> = Vec::new();
        for (handle, expression) in module.global_expressions.iter() {
            let known = |handle: Handle<Expression>| values.get(handle.index()).copied();
            let mut translate = || {
                let &naga::TypeInner::Scalar(ty) = info[handle].inner_with(&module.types) else { return None };
                let mut apply =
                    |op: Op, operands: &[Id]| self.define(Op::SpecConstantOp, ty, &[&[op as u32], operands].concat());
                let id = match *expression {
                    Expression::Override(it) => named[it.index()]?,
                    Expression::Constant(it) => known(module.constants[it].init)?.0,
                    Expression::Unary { op, expr } => apply(unary(op, ty.kind), &[known(expr)?.0]),
                    Expression::Binary { op, left, right } => {
                        let (left, operands) = known(left)?;
                        apply(binary(op, operands.kind)?, &[left, known(right)?.0])
                    }
                    Expression::Select { condition, accept, reject } => {
                        apply(Op::Select, &[known(condition)?.0, known(accept)?.0, known(reject)?.0])
                    }
                    Expression::Math { fun, arg, arg1: Some(other), .. } => {
                        let x = known(arg)?.0;
                        let y = known(other)?.0;
                        let orders = [(naga::MathFunction::Min, [x, y]), (naga::MathFunction::Max, [y, x])];
                        let (_, order) = orders.into_iter().find(|&(it, _)| it == fun)?;
                        let test = [binary(BinaryOperator::Less, ty.kind)? as u32, order[0], order[1]];
                        let first = self.define(Op::SpecConstantOp, Scalar::BOOL, &test);
                        self.define(Op::SpecConstantOp, ty, &[Op::Select as u32, first, x, y])
                    }
                    Expression::As { expr, .. } => {
                        let (operand, from) = known(expr)?;
                        apply(conversion(from.kind, ty.kind)?, &[operand])
                    }
                    Expression::Bitcast { expr, .. } => apply(Op::Bitcast, &[known(expr)?.0]),
                    Expression::ZeroValue(_) => self.define(Op::ConstantNull, ty, &[]),
                    Expression::Literal(literal) => self.define(Op::Constant, ty, &[literal_bits(literal)?]),
                    _ => return None,
                };
                Some((id, ty))
            };
            values.push(translate().unwrap_or((FIRST_ID, Scalar::U32)));
        }
        values
    }

    fn define(&mut self, op: Op, scalar: Scalar, operands: &[u32]) -> Id {
        let ty = self.types.get(&scalar).copied().unwrap_or_else(|| {
            let op = match scalar.kind {
                ScalarKind::Bool => Op::TypeBool,
                ScalarKind::Float => Op::TypeFloat,
                _ => Op::TypeInt,
            };
            self.push(op, 0, &[u32::from(scalar.width) * 8])
        });
        self.types.insert(scalar, ty);
        self.push(op, ty, operands)
    }

    fn push(&mut self, op: Op, ty: Id, operands: &[u32]) -> Id {
        let id = FIRST_ID + 1 + self.instructions.len() as Id;
        self.instructions.push(Instruction::new(op, ty, id, operands));
        id
    }
}

/// naga takes a variable's initial value to be a constant, which one that is computed from a marker is not.
fn initialise_by_stores(function: &mut naga::Function) {
    // A variable that no expression names needs no initial value.
    let mut initial: Vec<_> = function.local_variables.iter_mut().map(|(_, variable)| variable.init.take()).collect();
    let mut variables: FxHashMap<_, Vec<_>> = FxHashMap::default();
    for (pointer, expression) in function.expressions.iter() {
        if let &Expression::LocalVariable(variable) = expression
            && let Some(value) = initial[variable.index()].take()
        {
            function.local_variables[variable].init = Some(value);
            variables.entry(value).or_default().push((variable, pointer));
        }
    }
    let mut pending = vec![&mut function.body];
    while let Some(block) = pending.pop() {
        for (statement, span) in std::mem::take(block).span_into_iter() {
            let computed = if let Statement::Emit(range) = &statement { Some(range.clone()) } else { None };
            block.push(statement, span);
            for value in computed.into_iter().flatten() {
                for (variable, pointer) in variables.remove(&value).unwrap_or_default() {
                    function.local_variables[variable].init = None;
                    block.push(Statement::Store { pointer, value }, span);
                }
            }
        }
        // A variable in a loop is always initialised by a store.
        for statement in block.iter_mut() {
            match statement {
                Statement::Block(inner) => pending.push(inner),
                Statement::If { accept, reject, .. } => pending.extend([accept, reject]),
                Statement::Switch { cases, .. } => pending.extend(cases.iter_mut().map(|case| &mut case.body)),
                _ => {}
            }
        }
    }
}

fn literal_bits(literal: Literal) -> Option<u32> {
    match literal {
        Literal::U32(bits) => Some(bits),
        Literal::I32(bits) => Some(bits as u32),
        Literal::F32(value) => Some(value.to_bits()),
        Literal::F16(value) => Some(value.to_bits().into()),
        Literal::Bool(holds) => Some(holds.into()),
        _ => None,
    }
}

fn unary(op: UnaryOperator, kind: ScalarKind) -> Op {
    match op {
        UnaryOperator::Negate if kind == ScalarKind::Float => Op::FNegate,
        UnaryOperator::Negate => Op::SNegate,
        UnaryOperator::LogicalNot | UnaryOperator::BitwiseNot => Op::Not,
    }
}

fn binary(op: BinaryOperator, kind: ScalarKind) -> Option<Op> {
    use BinaryOperator::*;
    let [unsigned, signed, float] = match op {
        Add => [Op::IAdd, Op::IAdd, Op::FAdd],
        Subtract => [Op::ISub, Op::ISub, Op::FSub],
        Multiply => [Op::IMul, Op::IMul, Op::FMul],
        Divide => [Op::UDiv, Op::SDiv, Op::FDiv],
        Modulo => [Op::UMod, Op::SRem, Op::FRem],
        Equal => [Op::IEqual, Op::IEqual, Op::FOrdEqual],
        NotEqual => [Op::INotEqual, Op::INotEqual, Op::FOrdNotEqual],
        Less => [Op::ULessThan, Op::SLessThan, Op::FOrdLessThan],
        LessEqual => [Op::ULessThanEqual, Op::SLessThanEqual, Op::FOrdLessThanEqual],
        Greater => [Op::UGreaterThan, Op::SGreaterThan, Op::FOrdGreaterThan],
        GreaterEqual => [Op::UGreaterThanEqual, Op::SGreaterThanEqual, Op::FOrdGreaterThanEqual],
        And | LogicalAnd => [Op::BitwiseAnd; 3],
        InclusiveOr | LogicalOr => [Op::BitwiseOr; 3],
        ExclusiveOr => [Op::BitwiseXor; 3],
        ShiftLeft => [Op::ShiftLeftLogical; 3],
        ShiftRight => [Op::ShiftRightLogical, Op::ShiftRightArithmetic, Op::Nop],
    };
    match kind {
        ScalarKind::Uint | ScalarKind::Bool => Some(unsigned),
        ScalarKind::Sint => Some(signed),
        ScalarKind::Float => Some(float),
        ScalarKind::AbstractInt | ScalarKind::AbstractFloat => None,
    }
}

fn conversion(from: ScalarKind, to: ScalarKind) -> Option<Op> {
    use ScalarKind::{Bool, Float, Sint, Uint};
    match (from, to) {
        (Uint | Bool, Uint | Sint) => Some(Op::UConvert),
        (Sint, Uint | Sint) => Some(Op::SConvert),
        (Uint | Bool, Float) => Some(Op::ConvertUToF),
        (Sint, Float) => Some(Op::ConvertSToF),
        (Float, Uint) => Some(Op::ConvertFToU),
        (Float, Sint) => Some(Op::ConvertFToS),
        (Float, Float) => Some(Op::FConvert),
        _ => None,
    }
}
