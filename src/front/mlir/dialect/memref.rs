//! The `memref` dialect: allocation, access, and views that only change how indices are read.

use itertools::Itertools;

use super::{Row, constant, look_up, unknown};
use crate::front::mlir::lower::{Address, Item, Lowered, Lowering, Sampler, Use, View, nothing, one, scalars, sweep};
use crate::front::mlir::syntax::{self, AffineTerm, Attribute, DYNAMIC, MemRef};
use crate::intrinsics::table::row;
use crate::ir::BinaryOp::*;
use crate::ir::Sign::{Signed, Unsigned};
use crate::ir::*;

pub const ROWS: &[Row] = &[
    row("memref.load", "a load", |cx, call| {
        let (view, address) = element(cx, &call.operands)?;
        one(cx.load(&address, &view.element)?)
    }),
    row("memref.store", "a store", |cx, call| {
        let (value, place) = call.operands.split_first()?;
        element(cx, place).and_then(|(_, address)| cx.store(&address, value)).and_then(|()| nothing())
    }),
    row("memref.atomic_rmw", "an atomic update at device scope", |cx, call| {
        let (value, place) = call.operands.split_first()?;
        // Versions number all but the first two kinds differently.
        let kind = call.attribute("kind")?.case(&["addf", "addi"]).and_then(|kind| look_up(UPDATES, kind));
        let address = element(cx, place)?.1.atomic(Some(ATOMIC));
        one(cx.update(&address, kind.unwrap_or(Update::Other), value)?)
    }),
    row("memref.generic_atomic_rmw", "an atomic update whose stored value is unknown", |cx, call| {
        let (view, address) = element(cx, &call.operands)?;
        let old = address.atomic(Some(ATOMIC)).update(&mut cx.b, Update::Other, &[], view.element.scalar()?);
        let old = Item::new(view.element, old);
        cx.region(call.regions.first()?, vec![old.clone()]).and_then(|_| one(old))
    }),
    row("memref.copy", "reads one memref and writes another", copy),
    row(
        "memref.alloc memref.alloca gpu.alloc",
        "a buffer: of the block in workgroup space, else of the thread",
        allocate,
    ),
    row("memref.get_global", "a buffer that the module declares", global),
    row("memref.dealloc memref.prefetch", "no effect", unknown),
    row("memref.dim", "a size", |cx, call| {
        let view = View::of(&mut cx.b, call.operands.first()?)?;
        let wanted = call.scalar(1)?;
        let options = view.sizes.len();
        let mut sampler = Sampler::new(&mut cx.b);
        (options > 0).then(|| vec![Item::index(sampler.pick(wanted, options, |_, at| view.sizes[at]))])
    }),
    row("memref.rank", "a constant", |cx, call| {
        one(Item::index(cx.index(call.operands.first()?.ty.memref()?.shape.len() as i64)))
    }),
    row("memref.cast memref.memory_space_cast", "the same view", |cx, call| restyle(cx, call, |_, _, _| Some(()))),
    row("memref.assume_alignment memref.distinct_objects", "the same view", |_, call| {
        Some(call.operands.iter().take(call.results.len()).cloned().collect())
    }),
    row("memref.subview", "a part of a view", |cx, call| restyle(cx, call, |cx, view, to| subview(cx, call, view, to))),
    row("memref.reinterpret_cast", "a view with a new layout", |cx, call| {
        restyle(cx, call, |cx, view, _| {
            let [offsets, sizes, strides] = slice(cx, call)?;
            (view.offset, view.sizes, view.strides) = (*offsets.first()?, sizes, strides);
            Some(())
        })
    }),
    row("memref.view vector.type_cast", "a view with other elements", |cx, call| {
        restyle(cx, call, |cx, view, to| {
            let rest = scalars(&call.operands[1..])?;
            let start = view.address(&mut cx.b, &rest);
            let mut sizes = rest.into_iter().skip(1);
            View::described(&mut cx.b, start, to, |_, _| sizes.next()).map(|other| *view = other)
        })
    }),
    row("memref.transpose", "a view with its dimensions in another order", |cx, call| {
        restyle(cx, call, |_, view, _| {
            let pick = |terms: &Vec<AffineTerm>| match terms[..] {
                [AffineTerm::Input(from)] => Some((*view.sizes.get(from)?, view.strides[from])),
                _ => None,
            };
            (view.sizes, view.strides) = call.map("permutation")?.results.iter().map(pick).collect::<Option<_>>()?;
            Some(())
        })
    }),
    row("memref.collapse_shape", "a view with dimensions merged", |cx, call| {
        restyle(cx, call, |cx, view, _| collapse(cx, call, view))
    }),
    row("memref.expand_shape", "a view with dimensions split", |cx, call| {
        restyle(cx, call, |cx, view, _| expand(cx, call, view))
    }),
    row("memref.extract_strided_metadata", "the base, offset, sizes and strides", |cx, call| {
        let view = View::of(&mut cx.b, call.operands.first()?)?;
        let base = View { offset: cx.index(0), sizes: Vec::new(), strides: Vec::new(), ..view.clone() };
        let numbers = [view.offset].into_iter().chain(view.sizes).chain(view.strides).map(Item::index);
        Some([base.item(&cx.b, call.result_type()?)?].into_iter().chain(numbers).collect())
    }),
    row("memref.extract_aligned_pointer_as_index", "the base as an integer", |cx, call| {
        let [base] = View::of(&mut cx.b, call.operands.first()?)?.base.scalars[..] else { return None };
        one(Item::index(cx.b.convert(base, Unsigned, Type::I64)))
    }),
];

const ATOMIC: Atomicity = Atomicity { scope: Scope::Device, ordering: Ordering::AcquireRelease };

const UPDATES: &[(&str, Update)] = &[
    ("assign", Update::Exchange),
    ("addi", Update::Integer(Add)),
    ("muli", Update::Integer(Mul)),
    ("andi", Update::Integer(And)),
    ("ori", Update::Integer(Or)),
    ("xori", Update::Integer(Xor)),
    ("mins", Update::Integer(Min(Signed))),
    ("minu", Update::Integer(Min(Unsigned))),
    ("maxs", Update::Integer(Max(Signed))),
    ("maxu", Update::Integer(Max(Unsigned))),
    ("addf", Update::Float(FloatOp::Add)),
    ("mulf", Update::Float(FloatOp::Mul)),
    ("minnumf", Update::Float(FloatOp::Min)),
    ("maxnumf", Update::Float(FloatOp::Max)),
];

/// From a memref and then one index for each of its dimensions. Any operands after those are left alone.
pub fn indexed(cx: &mut Lowering<'_>, operands: &[Item]) -> Option<(View, Vec<Value>)> {
    let view = View::of(&mut cx.b, operands.first()?)?;
    let indices = scalars(operands.get(1..=view.sizes.len())?)?;
    Some((view, indices))
}

pub fn element(cx: &mut Lowering<'_>, operands: &[Item]) -> Option<(View, Address)> {
    let (view, indices) = indexed(cx, operands)?;
    let address = view.address(&mut cx.b, &indices);
    Some((view, address))
}

/// A list of constants in which [`DYNAMIC`] stands for the next of `dynamic`.
pub fn mixed(cx: &mut Lowering<'_>, call: &Use<'_>, name: &str, dynamic: &[Item]) -> Option<Vec<Value>> {
    let mut dynamic = dynamic.iter();
    let value = |entry| if entry == DYNAMIC { dynamic.next()?.scalar() } else { Some(cx.index(entry)) };
    call.integers(name)?.into_iter().map(value).collect()
}

fn allocate(cx: &mut Lowering<'_>, call: &Use<'_>) -> Lowered {
    let ty = call.result_type()?;
    let dynamic: Vec<_> = call.operands.iter().filter_map(Item::scalar).collect();
    let space = match ty.space() {
        Some(Space::Shared) => Space::Shared,
        _ if cx.is_on_host => Space::Global,
        None if cx.nest.is_per_block() => Space::Shared,
        _ => Space::Private,
    };
    // One buffer stands for every execution, so no two of them may be in use at once.
    let own = call.results.first()?.name.id;
    let mut is_carried = false;
    cx.site.kernel().walk(&mut |outer| {
        let mut yielded = outer.blocks().flat_map(|block| block.yielded());
        is_carried |= outer.is_among("scf.for scf.while affine.for") && yielded.any(|it| it.id == own);
    });
    if is_carried && !cx.is_on_host {
        cx.b.unsupported("an allocation that a loop carries");
    }
    let buffer = cx.allocate(call.result_name(), space, ty, &dynamic)?;
    let token = Item::opaque(syntax::Type::Opaque("gpu.async.token".into()));
    Some([buffer, token].into_iter().take(call.results.len()).collect())
}

fn global(cx: &mut Lowering<'_>, call: &Use<'_>) -> Lowered {
    let name = call.word("name")?;
    let ty = call.result_type()?;
    let declaration = cx.symbol(name)?;
    let memref = ty.memref()?;
    // An empty one stands for the dynamic shared memory.
    if ty.space() == Some(Space::Shared) && memref.static_bytes() == Some(0) {
        let buffer = cx.dynamic_shared(name);
        let start = Address::new(&[cx.start_of(buffer)]);
        return one(View::described(&mut cx.b, start, memref, |_, _| None)?.item(&cx.b, ty)?);
    }
    let start = cx.global(name, ty.space(), &memref.element, memref.static_bytes(), || {
        let value =
            declaration.attribute("initial_value").filter(|it| it.word().is_none() && declaration.has("constant"))?;
        constant::contents(value, &memref.element, memref.static_bytes()?)
    });
    one(View::described(&mut cx.b, Address::new(&[start]), memref, |_, _| None)?.item(&cx.b, ty)?)
}

/// Changes the view in the first operand into that of the result.
fn restyle(
    cx: &mut Lowering<'_>,
    call: &Use<'_>,
    change: impl FnOnce(&mut Lowering<'_>, &mut View, &MemRef) -> Option<()>,
) -> Lowered {
    let mut view = View::of(&mut cx.b, call.operands.first()?)?;
    let ty = call.result_type()?;
    change(cx, &mut view, ty.memref()?)?;
    one(view.item(&cx.b, ty)?)
}

fn slice(cx: &mut Lowering<'_>, call: &Use<'_>) -> Option<[Vec<Value>; 3]> {
    let mut list = |name, group| mixed(cx, call, name, call.group(group));
    Some([list("static_offsets", 1)?, list("static_sizes", 2)?, list("static_strides", 3)?])
}

fn subview(cx: &mut Lowering<'_>, call: &Use<'_>, view: &mut View, to: &MemRef) -> Option<()> {
    let [offsets, sizes, steps] = slice(cx, call).filter(|it| it.iter().all(|list| list.len() == view.sizes.len()))?;
    view.offset = view.position(&mut cx.b, &offsets);
    let strides = steps.iter().zip(&view.strides).map(|(&step, &stride)| cx.b.binary(Mul, step, stride)).collect_vec();
    // The result may drop dimensions of size 1. Where that leaves a choice, only the stride of such a one differs.
    let stated = call.integers("static_sizes")?;
    let mut kept = Vec::new();
    for dimension in 0..sizes.len() {
        let is_wanted = to.shape.get(kept.len()).is_some_and(|&size| size == Some(1));
        if stated[dimension] != 1 || is_wanted {
            kept.push((sizes[dimension], strides[dimension]));
        }
    }
    (view.sizes, view.strides) = kept.into_iter().unzip();
    Some(())
}

fn groups(call: &Use<'_>) -> Option<Vec<Vec<usize>>> {
    let group = |group: &Attribute| group.integers()?.into_iter().map(|it| usize::try_from(it).ok()).collect();
    call.attribute("reassociation")?.items().iter().map(group).collect()
}

fn collapse(cx: &mut Lowering<'_>, call: &Use<'_>, view: &mut View) -> Option<()> {
    let merge = |group: Vec<usize>| {
        let parts =
            group.iter().map(|&at| Some((*view.sizes.get(at)?, view.strides[at]))).collect::<Option<Vec<_>>>()?;
        // The stride of a dimension of size 1 means nothing.
        parts.into_iter().reduce(|(outer_size, outer_stride), (size, stride)| {
            let stride = if cx.b.constant_of(size) == Some(1) { outer_stride } else { stride };
            (cx.b.binary(Mul, outer_size, size), stride)
        })
    };
    (view.sizes, view.strides) = groups(call)?.into_iter().map(merge).collect::<Option<_>>()?;
    Some(())
}

fn expand(cx: &mut Lowering<'_>, call: &Use<'_>, view: &mut View) -> Option<()> {
    let sizes = mixed(cx, call, "static_output_shape", &call.operands[1..])?;
    let mut strides = vec![cx.index(1); sizes.len()];
    for (group, mut stride) in groups(call)?.into_iter().zip(view.strides.clone()) {
        for &dimension in group.iter().rev() {
            *strides.get_mut(dimension)? = stride;
            stride = cx.b.binary(Mul, stride, sizes[dimension]);
        }
    }
    (view.sizes, view.strides) = (sizes, strides);
    Some(())
}

/// One transfer where both sides are contiguous, and else one for each element.
fn copy(cx: &mut Lowering<'_>, call: &Use<'_>) -> Lowered {
    let [from, to] = call.take::<2>()?.each_ref().map(|it| View::of(&mut cx.b, it));
    let from = from?;
    let to = to?;
    let mut length = cx.b.constant(Type::I64, from.element_bytes);
    let shape = if from.is_dense && to.is_dense {
        length = from.sizes.iter().fold(length, |length, &size| cx.b.binary(Mul, length, size));
        Vec::new()
    } else {
        from.sizes.iter().map(|&size| cx.b.constant_of(size).filter(|&size| size > 0)).collect::<Option<_>>()?
    };
    sweep(&mut cx.b, &shape, |s, index| {
        let [from, to] = [&from, &to].map(|it| Some(CopySide { access: it.address(s.b, index).access(s.b), length }));
        s.b.transfer(to, from, None, Completion::Now);
    });
    nothing()
}
