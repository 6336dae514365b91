//! Atomic accesses. The three generations of names differ only in where the ordering and the scope come from.

use super::request::{Choice, is_set};
use super::synchronisation::Dialect;
use super::{Request, Row};
use crate::flow::Builder;
use crate::intrinsics::Lowered;
use crate::intrinsics::table::row;
use crate::ir::*;

pub const ROWS: &[Row] = &[
    row("atomic_init", "plain store", |b, r| {
        let [pointer, value] = r.scalars()?;
        b.store(pointer, value);
        Some(Vec::new())
    }),
    row("atomic_load atomic_load_explicit AtomicLoad", "atomic load", |b, r| {
        atomically(b, r, 0, |b, access, _| Some(b.emit(Action::Load(access), r.results).to_vec()))
    }),
    row("atomic_store atomic_store_explicit AtomicStore", "atomic store", |b, r| {
        atomically(b, r, 1, |b, access, values| store(b, access, values[0]))
    }),
    row("atomic_flag_clear* AtomicFlagClear", "atomic store of 0", |b, r| {
        atomically(b, r, 0, |b, access, _| {
            let zero = b.constant(Type::I32, 0);
            store(b, access, zero)
        })
    }),
    row("atomic_flag_test_and_set* AtomicFlagTestAndSet", "atomic exchange for 1", |b, r| {
        atomically(b, r, 0, |b, access, _| {
            let one = b.constant(Type::I32, 1);
            let old = update(b, access, Update::Exchange, &[one]);
            let was_set = is_set(b, old);
            r.fit(b, &[was_set])
        })
    }),
    row("atomic_xchg atom_xchg atomic_exchange* AtomicExchange", "atomic exchange", |b, r| {
        atomically(b, r, 1, |b, access, values| Some(vec![update(b, access, Update::Exchange, values)]))
    }),
    row("atomic_cmpxchg atom_cmpxchg", "atomic compare and exchange", |b, r| {
        atomically(b, r, 2, |b, access, values| Some(vec![update(b, access, Update::CompareExchange, values)]))
    }),
    row("AtomicCompareExchange AtomicCompareExchangeWeak", "atomic compare and exchange", |b, r| {
        atomically(b, r, 2, |b, access, it| Some(vec![update(b, access, Update::CompareExchange, &[it[1], it[0]])]))
    }),
    row("atomic_compare_exchange_*", "atomic compare and exchange; writes `*expected` if it fails", compare_in_place),
    row("atomic_inc atom_inc AtomicIIncrement", "atomic add of 1", |b, r| step(b, r, BinaryOp::Add)),
    row("atomic_dec atom_dec AtomicIDecrement", "atomic subtraction of 1", |b, r| step(b, r, BinaryOp::Sub)),
    row("atomic_add atom_add atomic_fetch_add* AtomicIAdd AtomicFAddEXT", "atomic add", |b, r| {
        combine(b, r, Some(BinaryOp::Add), Some(FloatOp::Add))
    }),
    row("atomic_sub atom_sub atomic_fetch_sub* AtomicISub", "atomic subtraction", |b, r| {
        combine(b, r, Some(BinaryOp::Sub), Some(FloatOp::Sub))
    }),
    row("atomic_min atom_min atomic_fetch_min* AtomicSMin AtomicUMin AtomicFMinEXT", "atomic minimum", |b, r| {
        combine(b, r, r.sign().map(BinaryOp::Min), Some(FloatOp::Min))
    }),
    row("atomic_max atom_max atomic_fetch_max* AtomicSMax AtomicUMax AtomicFMaxEXT", "atomic maximum", |b, r| {
        combine(b, r, r.sign().map(BinaryOp::Max), Some(FloatOp::Max))
    }),
    row("atomic_and atom_and atomic_fetch_and* AtomicAnd", "atomic and", |b, r| {
        combine(b, r, Some(BinaryOp::And), None)
    }),
    row("atomic_or atom_or atomic_fetch_or* AtomicOr", "atomic or", |b, r| combine(b, r, Some(BinaryOp::Or), None)),
    row("atomic_xor atom_xor atomic_fetch_xor* AtomicXor", "atomic xor", |b, r| {
        combine(b, r, Some(BinaryOp::Xor), None)
    }),
];

/// Hands `emit` the access and the `count` operands that hold data.
fn atomically(
    b: &mut Builder,
    r: &Request<'_>,
    count: usize,
    mut emit: impl FnMut(&mut Builder, Access, &[Value]) -> Lowered,
) -> Lowered {
    let (target, rest) = r.operands.split_first()?;
    let (&pointer, texel) = target.lanes.split_first()?;
    let rest = rest.iter().map(|operand| operand.scalar()).collect::<Option<Vec<_>>>()?;
    let (values, scope, ordering, semantics) = if r.is_instruction() {
        let (&[scope, semantics, ..], values) = rest.split_at(rest.len().checked_sub(count)?) else { return None };
        (values, Dialect::Spirv.scope(b, scope), Dialect::Spirv.ordering(b, semantics), semantics)
    } else {
        let (values, explicit) = rest.split_at_checked(count)?;
        let (scope, ordering) = opencl_settings(b, &r.name, explicit);
        (values, scope, ordering, b.constant(Type::I32, 0))
    };
    scope.emit(b, r.results, &mut |b, scope| {
        let mut perform = |b: &mut Builder, ordering| {
            let access = Access { texel: texel.try_into().ok(), ..Access::atomic(pointer, scope, ordering) };
            let access = super::images::written(b, access);
            emit(b, access, values)
        };
        ordering.emit(b, r.results, &mut |b, ordering| match ordering {
            Ordering::Relaxed => perform(b, ordering),
            _ => Dialect::Spirv.with_spaces(b, semantics, r.results, &mut |b, spaces| {
                within_spaces(b, Atomicity { scope, ordering }, spaces, &mut perform)
            }),
        })
    })
}

/// An atomic of the model orders all memory, which is what older producers mean where they name no space.
fn within_spaces(
    b: &mut Builder,
    Atomicity { scope, ordering }: Atomicity,
    spaces: Spaces,
    perform: &mut dyn FnMut(&mut Builder, Ordering) -> Lowered,
) -> Lowered {
    if spaces == Spaces::NONE || spaces.shared && spaces.global {
        return perform(b, ordering);
    }
    b.interface().take_for_granted("an atomic that orders only some spaces does so as a fence beside it would");
    let fence = |ordering| Action::Fence(Atomicity { scope, ordering }, spaces);
    ordering.releases().then(|| b.effect(fence(Ordering::Release)));
    let results = perform(b, Ordering::Relaxed);
    ordering.acquires().then(|| b.effect(fence(Ordering::Acquire)));
    results
}

/// `explicit` is `[order, [order on failure,] [scope]]`.
fn opencl_settings(b: &mut Builder, name: &str, explicit: &[Value]) -> (Choice<Scope>, Choice<Ordering>) {
    let is_c11 = ["fetch", "load", "store", "exchange", "flag"].iter().any(|word| name.contains(word));
    let implied = Choice::fixed(if is_c11 { Ordering::AcquireRelease } else { Ordering::Relaxed });
    let scope = explicit.get(if name.contains("compare") { 2 } else { 1 });
    (
        scope.map_or(Choice::fixed(Scope::Device), |&code| Dialect::OpenCl.scope(b, code)),
        explicit.first().map_or(implied, |&code| Dialect::OpenCl.ordering(b, code)),
    )
}

fn store(b: &mut Builder, access: Access, value: Value) -> Lowered {
    b.effect(Action::Store(access, [value].into_iter().collect()));
    Some(Vec::new())
}

fn update(b: &mut Builder, access: Access, how: Update, values: &[Value]) -> Value {
    let ty = b.type_of(values[0]);
    b.emit(Action::Update(access, how, values.into()), &[ty])[0]
}

fn combine(b: &mut Builder, r: &Request<'_>, integer: Option<BinaryOp>, float: Option<FloatOp>) -> Lowered {
    let how = if r.returns_float { float.map(Update::Float) } else { integer.map(Update::Integer) };
    atomically(b, r, 1, |b, access, values| Some(vec![update(b, access, how.unwrap_or(Update::Other), values)]))
}

fn step(b: &mut Builder, r: &Request<'_>, op: BinaryOp) -> Lowered {
    let one = b.constant(*r.results.first()?, 1);
    atomically(b, r, 0, |b, access, _| Some(vec![update(b, access, Update::Integer(op), &[one])]))
}

/// The weak form may fail although the values are equal.
fn compare_in_place(b: &mut Builder, r: &Request<'_>) -> Lowered {
    atomically(b, r, 2, |b, access, values| {
        let place = values[0];
        let new = values[1];
        let ty = b.type_of(new);
        let is_weak = r.name.contains("weak");
        let expected = b.load(place, ty);
        let tries = is_weak.then(|| b.compute(Op::Any, &[], Type::BOOL));
        let written = tries.map_or(new, |tries| b.select(tries, new, expected));
        let old = update(b, access, Update::CompareExchange, &[expected, written]);
        let equal = b.compare(Comparison::Equal, old, expected);
        let exchanged = tries.map_or(equal, |tries| b.binary(BinaryOp::And, equal, tries));
        let failed = b.not(exchanged);
        b.when(failed, |b| b.store(place, old));
        r.fit(b, &[exchanged])
    })
}
