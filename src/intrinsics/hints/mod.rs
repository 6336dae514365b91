//! The functions that the headers in `include/` declare and leave without a body: annotations, atomics, images and
//! the few group operations that no vendor's intrinsic spells.

mod atomics;
mod images;

use super::Call;
use crate::flow::Builder;
use crate::intrinsics::Lowered;
use crate::ir::*;

/// Takes the operands and the types of the results. `None` if they are not those of the header's declaration.
type Meaning = fn(&mut Builder, &[Value], &[Type]) -> Lowered;

const PREFIX: &str = "__raddle_";

const FUNCTIONS: &[(&str, Meaning)] = &[
    ("assume", |b, operands, _| effect(b, Action::Assume(*operands.first()?))),
    ("assert", |b, operands, _| effect(b, Action::Assert(*operands.first()?))),
    ("requires", requires),
    ("unknown", |b, _, results| Some(vec![b.unknown("a term that raddle does not model", *results.first()?)])),
    ("sync_grid", |b, _, _| effect(b, Action::Barrier(Barrier::whole(Scope::Device, Spaces::ALL)))),
    ("sync_lanes", sync_lanes),
    ("lane", |b, _, _| Some(vec![b.builtin(Builtin::Lane)])),
    ("warp_size", |b, _, _| Some(vec![b.builtin(Builtin::WarpSize)])),
    ("shuffle", |b, it, results| collect(b, CollectiveKind::Shuffle(*it.get(1)?), Scope::Warp, it[0], results)),
    ("ballot", |b, it, results| collect(b, CollectiveKind::Ballot, Scope::Warp, *it.first()?, results)),
    ("count_block", count_block),
    ("copy_async", copy_async),
    ("commit_copies", |b, _, _| effect(b, Action::Commit(Queue::Copy))),
    ("wait_copies", wait_copies),
    ("fetch", images::fetch),
    ("sample", images::sample),
    ("surface_load", images::surface_load),
    ("surface_store", images::surface_store),
];

pub fn lower(builder: &mut Builder, call: &Call<'_>) -> Lowered {
    let operands = || call.all_lanes();
    match call.name.strip_prefix(PREFIX) {
        Some(name) => FUNCTIONS.iter().find(|row| row.0 == name)?.1(builder, &operands(), call.results),
        None => atomics::lower(builder, call, &operands()).or_else(|| vote(builder, call)),
    }
}

/// What users write, with what it does.
pub fn supported() -> Vec<(String, String)> {
    let rows = [
        ("__requires", "an assumption in a kernel, and an assertion in a function that it calls"),
        ("__assume", "leaves out the executions in which it is false"),
        ("__assert", "an assertion"),
        ("__invariant, __ensures and the other hints", "erased"),
        ("__other_*, __uniform_*, __read, __write and their kin", "unknown"),
        ("atomicAdd and its kin (also with _block or _system)", "a relaxed atomic update"),
        ("any, all", "a vote of the warp, where CUDA code declares one and gives it no body"),
        ("tex*", "reads a texture, which no kernel can write"),
        ("surf*read, surf*write", "reads or writes bytes of a surface"),
        ("grid_group::sync", "a barrier of the whole launch"),
        ("__pipeline_*", "an asynchronous copy, its commit and its wait"),
    ];
    rows.map(|(name, meaning)| (name.to_owned(), meaning.to_owned())).into()
}

fn effect(builder: &mut Builder, action: Action) -> Lowered {
    builder.effect(action);
    Some(Vec::new())
}

/// The host promises a kernel's precondition. That of any other function is for its caller to meet.
fn requires(builder: &mut Builder, operands: &[Value], _: &[Type]) -> Lowered {
    let action = match builder.calls() {
        [] => Action::Assume,
        // Clang moves the body of an OpenCL kernel into a function of its own.
        [body] if body.contains("__clang_ocl_kern_imp_") => Action::Assume,
        _ => Action::Assert,
    };
    effect(builder, action(*operands.first()?))
}

fn sync_lanes(builder: &mut Builder, operands: &[Value], _: &[Type]) -> Lowered {
    let members = Members::Lanes(*operands.first()?);
    effect(builder, Action::Barrier(Barrier { members, ..Barrier::whole(Scope::Warp, Spaces::ALL) }))
}

fn collect(builder: &mut Builder, kind: CollectiveKind, scope: Scope, operand: Value, results: &[Type]) -> Lowered {
    Some(builder.emit(Action::Collective(Collective { kind, scope, operand, lanes: None }), results).into_vec())
}

/// `any` and `all`, the toolkit's oldest names for a warp's votes, which code for it declares by itself.
fn vote(builder: &mut Builder, call: &Call<'_>) -> Lowered {
    let (name, parameter) = call.name.strip_prefix("_Z3")?.split_at_checked(3)?;
    let is_vote = ["any", "all"].contains(&name) && ["b", "i", "j"].contains(&parameter);
    let [operand] = call.scalars().filter(|_| is_vote && builder.conventions().is_cuda_or_hip)?;
    let result = call.result().filter(|ty| *ty != Type::Pointer && !call.returns_float)?;
    // All lanes agree just if none disagrees.
    let how = if name == "any" { Comparison::NotEqual } else { Comparison::Equal };
    let tells = builder.compare_constant(how, operand, 0);
    let lanes = collect(builder, CollectiveKind::Ballot, Scope::Warp, tells, &[Type::I64])?[0];
    let holds = builder.compare_constant(how, lanes, 0);
    Some(vec![builder.convert(holds, Sign::Unsigned, result)])
}

fn count_block(builder: &mut Builder, operands: &[Value], results: &[Type]) -> Lowered {
    let vote = builder.convert(*operands.first()?, Sign::Unsigned, Type::I32);
    collect(builder, CollectiveKind::Reduce(Combine::Integer(BinaryOp::Add)), Scope::Block, vote, results)
}

fn copy_async(builder: &mut Builder, operands: &[Value], _: &[Type]) -> Lowered {
    let &[to, from, bytes, supplied] = operands else { return None };
    let alignment = Some(builder.convert(bytes, Sign::Unsigned, Type::I32));
    let side = |(at, length)| Some(CopySide { access: Access { alignment, ..Access::plain(at) }, length });
    let [to, from] = [(to, bytes), (from, supplied)].map(side);
    let fill = Some(builder.constant(Type::I8, 0));
    let completion = Completion::Group(Queue::Copy);
    builder.transfer(to, from, fill, completion);
    Some(Vec::new())
}

fn wait_copies(builder: &mut Builder, operands: &[Value], _: &[Type]) -> Lowered {
    let keep = builder.constant_of(*operands.first()?)?.try_into().ok()?;
    effect(builder, Action::Wait(Wait::Groups { queue: Queue::Copy, keep, reads_only: false }))
}
