//! Names as the kernel's source has them: ids such as `threadIdx.x`, local variables, and the shapes of arrays.
//!
//! Where a query binds one event, they are those of its thread.

use std::sync::LazyLock;

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::{Expression, KernelContext, Name, NameScope, QueryError, Typed, Value, expect_arguments};
use crate::ir::{self, Action, Axis, BinaryOp, Buffer, BufferId, Builtin, Cast, Op, Sign, sign_extend};
use crate::model::{Kernel, walk_instructions};
use crate::question::{Expr, Field, Operator};

#[derive(Clone, Copy)]
enum Ids {
    Thread,
    Block,
    Global,
    BlockSize,
    GridSize,
    GlobalSize,
}

/// Each is a triple, or a function of the axis.
const IDS: &[(&str, Ids)] = &[
    ("threadIdx tid gl_LocalInvocationID local_invocation_id SV_GroupThreadID get_local_id", Ids::Thread),
    ("blockIdx bid ctaid gl_WorkGroupID workgroup_id SV_GroupID get_group_id program_id tl.program_id", Ids::Block),
    ("gl_GlobalInvocationID global_invocation_id SV_DispatchThreadID get_global_id", Ids::Global),
    ("get_local_size", Ids::BlockSize),
    ("get_num_groups num_programs tl.num_programs", Ids::GridSize),
    ("get_global_size", Ids::GlobalSize),
];

/// Of a local variable's definition.
const DEEPEST: usize = 12;

impl Ids {
    fn named(name: &Name) -> Option<Self> {
        static BY_NAME: LazyLock<FxHashMap<&str, Ids>> =
            LazyLock::new(|| IDS.iter().flat_map(|&(names, ids)| names.split(' ').map(move |it| (it, ids))).collect());
        BY_NAME.get(&*name.text).copied().filter(|_| !name.is_quoted)
    }

    fn along(self, axis: Axis) -> Expr {
        match self {
            Self::Thread => Expr::Field(0, Field::ThreadId(axis)),
            Self::Block => Expr::Field(0, Field::BlockId(axis)),
            Self::BlockSize => Expr::BlockSize(axis),
            Self::GridSize => Expr::GridSize(axis),
            Self::GlobalSize => Expr::binary(Operator::Mul, Expr::GridSize(axis), Expr::BlockSize(axis)),
            Self::Global => {
                let first = Expr::binary(Operator::Mul, Self::Block.along(axis), Expr::BlockSize(axis));
                Expr::binary(Operator::Add, first, Self::Thread.along(axis))
            }
        }
    }
}

struct LocalReader<'k> {
    kernel: &'k Kernel,
    definitions: FxHashMap<ir::Value, (&'k Op, &'k [ir::Value])>,
}

impl LocalReader<'_> {
    /// As a number of its width with this sign.
    fn number(&self, value: ir::Value, sign: Sign, depth: usize) -> Option<Expr> {
        let bits = Some(self.kernel.type_of(value).bits()).filter(|bits| [8, 16, 32, 64].contains(bits))?;
        let (op, operands) = *self.definitions.get(&value).filter(|_| depth < DEEPEST)?;
        let operand = |index: usize, sign| self.number(operands[index], sign, depth + 1);
        let both = |how, sign| Some(Expr::binary(how, operand(0, sign)?, operand(1, sign)?));
        let wrapped = |whole: Expr| Expr::binary(Operator::Wrap, whole, i128::from(bits));
        let signed = match op {
            Op::Constant(constant) => i128::from(sign_extend(*constant, bits)).into(),
            Op::Parameter(id) => Expr::Parameter(*id),
            Op::Builtin(builtin) => return id(*builtin),
            Op::Cast(Cast::Extend(Sign::Unsigned), _) => return operand(0, Sign::Unsigned),
            Op::Cast(Cast::Extend(Sign::Signed), _) | Op::Freeze => operand(0, Sign::Signed)?,
            Op::Cast(Cast::Truncate, _) => wrapped(operand(0, Sign::Signed)?),
            Op::Binary(how, flags) => match how {
                BinaryOp::Div(sign) => wrapped(both(Operator::Div, *sign)?),
                BinaryOp::Rem(sign) => wrapped(both(Operator::Rem, *sign)?),
                BinaryOp::ShiftRight(sign) => wrapped(both(Operator::ShiftRight, *sign)?),
                BinaryOp::And => both(Operator::BitAnd, Sign::Signed)?,
                BinaryOp::Or if !flags.exact => both(Operator::BitOr, Sign::Signed)?,
                BinaryOp::Xor => both(Operator::BitXor, Sign::Signed)?,
                BinaryOp::Add | BinaryOp::Or => wrapped(both(Operator::Add, Sign::Signed)?),
                BinaryOp::Sub => wrapped(both(Operator::Sub, Sign::Signed)?),
                BinaryOp::Mul => wrapped(both(Operator::Mul, Sign::Signed)?),
                BinaryOp::ShiftLeft => wrapped(both(Operator::ShiftLeft, Sign::Signed)?),
                BinaryOp::MulHigh(_) | BinaryOp::Min(_) | BinaryOp::Max(_) => return None,
            },
            _ => return None,
        };
        let beyond = Expr::binary(Operator::Add, signed.clone(), 1_i128 << bits);
        Some(if sign == Sign::Signed { signed } else { Expr::choose(Expr::less(signed.clone(), 0), beyond, signed) })
    }
}

fn id(builtin: Builtin) -> Option<Expr> {
    Some(match builtin {
        Builtin::ThreadId(axis) => Ids::Thread.along(axis),
        Builtin::BlockId(axis) => Ids::Block.along(axis),
        Builtin::BlockSize(axis) => Expr::BlockSize(axis),
        Builtin::GridSize(axis) => Expr::GridSize(axis),
        Builtin::Lane => Expr::Field(0, Field::Lane),
        Builtin::Warp => Expr::Field(0, Field::Warp),
        Builtin::WarpSize => Expr::WarpSize,
        Builtin::ClusterSize(_) | Builtin::Threads | Builtin::Dimensions => return None,
    })
}

/// What the values of one name are.
enum Local {
    Absent,
    /// All are this function of the ids and the launch.
    Fixed(Expr),
    Varying,
}

fn local(kernel: &Kernel, name: &str) -> Local {
    let mut definitions = FxHashMap::default();
    walk_instructions(&kernel.body, &mut |instruction| {
        if let Action::Compute(op, operands) = &instruction.action {
            definitions.insert(instruction.results[0], (op, &operands[..]));
        }
    });
    let reader = LocalReader { kernel, definitions };
    let named = (0..kernel.values.len()).filter(|index| kernel.values[*index].name.as_deref() == Some(name));
    match named.map(|index| reader.number(ir::Value::new(index), Sign::Signed, 0)).all_equal_value() {
        Ok(Some(number)) => Local::Fixed(number),
        Err(None) => Local::Absent,
        _ => Local::Varying,
    }
}

impl NameScope<'_> {
    fn expect_one_thread(&self, name: &Name) -> Typed<()> {
        let error = QueryError::new(&name.span, format!("`{}` belongs to a thread", name.text));
        match self.binders.len() {
            1 => Ok(()),
            0 => Err(error.with_help("use it in a query that binds one event, as in `find a: store where ...`")),
            _ => Err(error.with_help("with several events, say whose it is: `a.tid.x`, `b.bid.x`")),
        }
    }

    /// Of a name that is no parameter or buffer.
    pub(super) fn of_thread(&self, name: &Name) -> Typed<Option<Value>> {
        let Some(subject) = self.subject else { return Ok(None) };
        let value = match (local(subject.model, &name.text), Ids::named(name)) {
            (Local::Fixed(number), _) if !number.contains(&|part| matches!(part, Expr::Field(..))) => {
                return Ok(Some(Value::Integer(number)));
            }
            (Local::Fixed(number), _) => Value::Integer(number),
            (Local::Varying, _) => {
                let message = format!("`{}` is no fixed function of the ids and the parameters", name.text);
                return Err(QueryError::new(&name.span, message)
                    .with_help("`a.loops[0]` counts the iterations of the outermost loop"));
            }
            (Local::Absent, _) if self.binders.len() != 1 && ["tid", "bid", "lane", "warp"].contains(&&*name.text) => {
                return Ok(None);
            }
            (Local::Absent, Some(ids)) => Value::Tuple(Axis::ALL.map(|axis| ids.along(axis)).to_vec()),
            (Local::Absent, None) if ["lane", "warp"].contains(&&*name.text) => {
                return self.field(Value::Event(0), name).map(Some);
            }
            (Local::Absent, None) => return Ok(None),
        };
        self.spend(value.nodes(), &name.span)?;
        self.expect_one_thread(name).map(|()| Some(value))
    }

    /// `get_local_id(0)` and its kin.
    pub(super) fn source_call(&self, name: &Name, arguments: &[Expression]) -> Option<Typed<Value>> {
        let along = |ids: Ids| {
            expect_arguments(name, 1, arguments)?;
            if matches!(ids, Ids::Thread | Ids::Block | Ids::Global) && self.subject.is_some() {
                self.expect_one_thread(name)?;
            }
            let axis = usize::try_from(self.constant(&arguments[0])?).ok().and_then(|index| Axis::ALL.get(index));
            Ok(Value::Integer(
                ids.along(*axis.ok_or_else(|| QueryError::new(&arguments[0].span, "the axes are 0, 1 and 2"))?),
            ))
        };
        Ids::named(name).map(along)
    }

    fn buffer_of(&self, argument: &Expression) -> Typed<Option<&Buffer>> {
        match (self.value(argument)?, self.subject) {
            (Value::Buffer(Expr::Integer(index)), Some(subject)) => {
                Ok(Some(subject.model.interface.buffer(BufferId::new(index as usize))))
            }
            (Value::Any, _) => Ok(None),
            (other, _) => Err(other.is_not("a buffer's name", &argument.span)),
        }
    }

    pub(super) fn elements(&self, argument: &Expression) -> Typed<Value> {
        let Some(buffer) = self.buffer_of(argument)? else { return Ok(Value::Any) };
        let error = || {
            QueryError::new(&argument.span, format!("the kernel does not say how many elements `{}` has", buffer.name))
                .with_help(format!(
                    "give its bytes with `size {0} = ...`, or the number, as in `prove written({0}, n)`",
                    buffer.name
                ))
        };
        let given = self.subject.and_then(|KernelContext { model, sizes, .. }| {
            sizes.iter().rfind(|(id, _)| std::ptr::eq(model.interface.buffer(*id), buffer))
        });
        let bytes = given.map(|(_, bytes)| bytes.clone()).or(buffer.size.map(|bytes| i128::from(bytes).into()));
        Ok(Value::Integer(Expr::binary(Operator::Div, bytes.ok_or_else(error)?, i128::from(buffer.element_bytes()))))
    }

    /// The index of `buffer[i][j]`, from `buffer, i, j`.
    pub(super) fn flat(&self, name: &Name, arguments: &[Expression]) -> Typed<Value> {
        let [array, first, rest @ ..] = arguments else {
            return expect_arguments(name, 3, arguments).map(|()| Value::Any);
        };
        let Some(buffer) = self.buffer_of(array)? else { return Ok(Value::Any) };
        if buffer.rows.len() != rest.len() {
            let message = format!("`{}` is not known to have {} dimensions", buffer.name, 1 + rest.len());
            return Err(
                QueryError::new(&array.span, message).with_help("give one index, which counts all its elements")
            );
        }
        let inward = |outer, (index, length): (&Expression, &u64)| {
            Ok(Expr::binary(
                Operator::Add,
                Expr::binary(Operator::Mul, outer, i128::from(*length)),
                self.integer(index)?,
            ))
        };
        rest.iter().zip(&buffer.rows).try_fold(self.integer(first)?, inward).map(Value::Integer)
    }
}
