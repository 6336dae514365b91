//! The `llvm` dialect's memory, aggregates and intrinsics. Its arithmetic is in `integer` and `float`.

use std::ops::Range;

use super::{Row, constant, look_up, unknown};
use crate::front::assembly::{self, Assembler};
use crate::front::mlir::lower::layout::space;
use crate::front::mlir::lower::{Address, Item, Lowered, Lowering, Use, nothing, one};
use crate::front::mlir::syntax::{Attribute, DYNAMIC, Type};
use crate::intrinsics::llvm::words;
use crate::intrinsics::table::row;
use crate::ir::{Action, Atomicity, Comparison, Space, Spaces, Update};

pub const ROWS: &[Row] = &[
    row("llvm.load", "a load", |cx, call| {
        let address = address(cx, call, 0, "ordering")?;
        one(cx.load(&address, call.result_type()?)?)
    }),
    row("llvm.store", "a store", |cx, call| {
        let address = address(cx, call, 1, "ordering")?;
        let value = &call.operands[0];
        cx.store(&address, value).and_then(|()| nothing())
    }),
    row("llvm.atomicrmw", "an atomic update", |cx, call| {
        let name = call.attribute("bin_op")?.case(&UPDATES).unwrap_or_default();
        let update = look_up(words::UPDATES, name.trim_start_matches('_')).unwrap_or(Update::Other);
        let address = address(cx, call, 0, "ordering")?;
        one(cx.update(&address, update, call.operands.get(1)?)?)
    }),
    row("llvm.cmpxchg", "an atomic exchange, if the value is as expected", compare_exchange),
    row("llvm.fence", "a fence", |cx, call| {
        // AMD's fences can name the one space that they order.
        let only = |space| call.attribute("llvm.mmra").is_some_and(|tag| tag.mentions(space));
        let spaces = match (only("local"), only("global")) {
            (shared, global) if shared != global => Spaces { shared, global, image: global },
            _ => Spaces::ALL,
        };
        let fence = atomicity(call, "ordering")??;
        if cx.site.is_for_amd() {
            crate::intrinsics::amdgpu::before_fence(&mut cx.b, fence, spaces);
        }
        cx.b.effect(Action::Fence(fence, spaces));
        nothing()
    }),
    row("llvm.getelementptr", "the address of a member", |cx, call| {
        let pointer = call.operands.first()?;
        let mut dynamic = call.operands[1..].iter();
        let index = |entry| match entry {
            DYNAMIC | DYNAMIC_MEMBER => dynamic.next().cloned(),
            _ => Some(cx.integer(64, entry)),
        };
        let indices = call.integers("rawConstantIndices")?.into_iter().map(index).collect::<Option<Vec<_>>>()?;
        one(member(cx, pointer, call.ty("elem_type")?, &indices)?.0)
    }),
    row("llvm.alloca", "a stack slot", |cx, call| {
        let element = call.ty("elem_type")?;
        let count = cx.b.constant_of(call.scalar(0)?);
        let size = count.and_then(|count| count.checked_mul(element.size()?));
        let slot = cx.buffer(call.result_name(), Space::Private, Some(element), size);
        one(Item::new(call.result_type()?.clone(), cx.start_of(slot)))
    }),
    row("llvm.mlir.addressof", "a buffer that the module declares", global),
    row("llvm.addrspacecast", "the same address", |cx, call| {
        let mut scalars = call.operands.first()?.scalars(&mut cx.b)?;
        let to = call.result_type()?;
        // A buffer resource becomes a pointer to its start.
        if let Some(&offset) = to.scalars()?.get(scalars.len()) {
            scalars.push(cx.b.constant(offset, 0));
        }
        one(Item::of_scalars(&cx.b, to, &scalars)?)
    }),
    row("llvm.extractvalue spirv.CompositeExtract", "a member of an aggregate", |cx, call| {
        let whole = call.operands.first()?;
        let (ty, range) = part(call, &whole.ty)?;
        let scalars = whole.scalars(&mut cx.b)?;
        one(Item::of_scalars(&cx.b, &ty, scalars.get(range)?)?)
    }),
    row("llvm.insertvalue", "an aggregate with one member replaced", |cx, call| insert(cx, call, 1, 0)),
    row("spirv.CompositeInsert", "the same", |cx, call| insert(cx, call, 0, 1)),
    row("llvm.intr.dbg.* llvm.intr.lifetime.* llvm.intr.invariant.*", "no effect", unknown),
    row("llvm.intr.* llvm.call_intrinsic", "LLVM's intrinsic of that name", intrinsic),
    row("llvm.inline_asm", "inline assembly, as in LLVM IR", assembly),
];

/// In the generic form of a list of members, stands for the next operand.
const DYNAMIC_MEMBER: i64 = i32::MIN as i64;

/// In the order of their numbers.
const ORDERINGS: [&str; 8] = ["not_atomic", "unordered", "monotonic", "", "acquire", "release", "acq_rel", "seq_cst"];
const UPDATES: [&str; 17] = [
    "xchg",
    "add",
    "sub",
    "and",
    "nand",
    "or",
    "xor",
    "max",
    "min",
    "umax",
    "umin",
    "fadd",
    "fsub",
    "fmax",
    "fmin",
    "uinc_wrap",
    "udec_wrap",
];

/// `Some(None)` for a plain access.
fn atomicity(call: &Use<'_>, name: &str) -> Option<Option<Atomicity>> {
    let ordering = match call.attribute(name).map_or(Some(ORDERINGS[0]), |it| it.case(&ORDERINGS))? {
        "not_atomic" => return Some(None),
        ordering => look_up(words::ORDERINGS, ordering)?,
    };
    Some(Some(Atomicity { scope: words::scope(call.word("syncscope").unwrap_or_default())?, ordering }))
}

fn address(cx: &mut Lowering<'_>, call: &Use<'_>, position: usize, ordering: &str) -> Option<Address> {
    let address = Address::new(&call.operands.get(position)?.scalars(&mut cx.b)?).atomic(atomicity(call, ordering)?);
    Some(Address { alignment: call.integer("alignment").map(|bytes| bytes as u64), ..address })
}

fn compare_exchange(cx: &mut Lowering<'_>, call: &Use<'_>) -> Lowered {
    let address = address(cx, call, 0, "success_ordering")?;
    let operands = [call.scalar(1)?, call.scalar(2)?];
    let ty = &call.operands[1].ty;
    if call.has("weak") {
        cx.b.interface().take_for_granted(Update::WEAK_IS_STRONG);
    }
    let old = address.update(&mut cx.b, Update::CompareExchange, &operands, ty.scalar()?);
    let exchanged = cx.b.compare(Comparison::Equal, old, operands[0]);
    one(Item::of_scalars(&cx.b, &Type::structure([ty.clone(), Type::BOOL]), &[old, exchanged])?)
}

/// Steps over whole values of `pointee` by the first index, and into one by the others. Gives the type reached too.
pub fn member(cx: &mut Lowering<'_>, pointer: &Item, pointee: &Type, indices: &[Item]) -> Option<(Item, Type)> {
    let mut pointer = pointer.clone();
    let mut ty = pointee.clone();
    for (depth, index) in indices.iter().enumerate() {
        let constant = index.scalar().and_then(|index| cx.b.constant_of(index));
        let is_field = depth > 0 && matches!(ty, Type::Struct(_));
        let (inner, bytes) = match depth {
            0 => (ty.clone(), if constant == Some(0) { 0 } else { ty.size()? }),
            _ => ty.member(if is_field { constant? } else { 0 })?,
        };
        let steps = if is_field { cx.integer(64, 1) } else { index.clone() };
        pointer = match steps.scalar().filter(|_| pointer.ty.shaped().is_none()) {
            Some(steps) => {
                let moved = Address::new(&pointer.scalars(&mut cx.b)?).advanced(&mut cx.b, steps, bytes);
                Item::of_scalars(&cx.b, &pointer.ty, &moved.scalars)?
            }
            None => {
                cx.map(&[pointer.clone(), steps], pointer.ty.element(), move |b, it| b.offset(it[0], it[1], bytes))?
            }
        };
        ty = inner;
    }
    Some((pointer, ty))
}

fn global(cx: &mut Lowering<'_>, call: &Use<'_>) -> Lowered {
    let name = call.word("global_name")?;
    let declaration = cx.symbol(name).filter(|it| it.is("llvm.mlir.global"))?;
    let value = declaration.attribute("value");
    let space = declaration.attribute("addr_space").and_then(space);
    let text = match value {
        Some(Attribute::Word(text)) => Some(text.len()),
        Some(Attribute::Bytes(bytes)) => Some(bytes.len()),
        _ => None,
    };
    let implied = text.map(|length| Type::array(length as u64, Type::Integer(8)));
    let ty = declaration.ty("global_type").or(implied.as_ref())?;
    let is_own = |linkage| declaration.has(linkage) || declaration.word("linkage") == Some(linkage);
    let is_defined =
        value.is_some() || declaration.entry(0).is_some() || ["internal", "private"].into_iter().any(is_own);
    let size = ty.size().filter(|&size| size > 0);
    let start = if space == Some(Space::Shared) && (size.is_none() || !is_defined) {
        let buffer = cx.dynamic_shared(name);
        cx.start_of(buffer)
    } else {
        let is_replaceable =
            ["externally_initialized", "weak", "linkonce", "common", "extern_weak"].into_iter().any(is_own);
        let is_fixed = declaration.has("constant") && !is_replaceable;
        cx.global(name, space, ty, size, || constant::contents(value.filter(|_| is_fixed)?, ty, size?))
    };
    one(Item::new(call.result_type()?.clone(), start))
}

/// The type of the member that an operation names, and which of the aggregate's scalars are its own.
fn part(call: &Use<'_>, whole: &Type) -> Option<(Type, Range<usize>)> {
    let mut ty = whole.clone();
    let mut start = 0;
    let width = |ty: &Type| ty.scalars().map(|scalars| scalars.len());
    for index in call.any_attribute(&["position", "indices"])?.integers()? {
        let index = usize::from(u16::try_from(index).ok()?);
        let (inner, skipped) = match &ty {
            Type::Struct(it) => {
                let before = it.fields.get(..index)?.iter().map(|(field, _)| width(field));
                (it.fields.get(index)?.0.clone(), before.sum::<Option<_>>()?)
            }
            Type::Array(it) => (it.element.clone(), index * width(&it.element)?),
            _ => ty.without_leading(1).and_then(|inner| Some((inner.clone(), index * width(&inner)?)))?,
        };
        (ty, start) = (inner, start + skipped);
    }
    width(&ty).map(|width| (ty, start..start + width))
}

fn insert(cx: &mut Lowering<'_>, call: &Use<'_>, member: usize, whole: usize) -> Lowered {
    let member = call.operands.get(member)?.scalars(&mut cx.b)?;
    let whole = call.operands.get(whole)?;
    let mut scalars = whole.scalars(&mut cx.b)?;
    let (_, range) = part(call, &whole.ty)?;
    scalars.get_mut(range).filter(|place| place.len() == member.len())?.copy_from_slice(&member);
    one(Item::of_scalars(&cx.b, &whole.ty, &scalars)?)
}

fn intrinsic(cx: &mut Lowering<'_>, call: &Use<'_>) -> Lowered {
    let mut operands = call.operands.clone();
    let results = call.result_types()?;
    let mut name = call.word("intrin").map_or_else(|| call.name.replacen(".intr.", ".", 1), str::to_owned);
    let mut types = results.iter().chain(operands.iter().map(|operand| &operand.ty));
    if types.any(|ty| ty.is_float() && !ty.is_ieee()) {
        // The tables tell other float formats by the name.
        name += ".bf16";
    }
    match call.mnemonic() {
        "intr.masked.load" | "intr.masked.gather" if operands.len() == 2 => {
            operands.push(Item::unknown(&mut cx.b, results.first()?, "a lane that is masked off"));
        }
        "intr.memcpy.inline" | "intr.memset.inline" => operands.push(cx.integer(64, call.integer("len")?)),
        _ => {}
    }
    cx.intrinsic(&name, &operands, &results)
}

fn assembly(cx: &mut Lowering<'_>, call: &Use<'_>) -> Lowered {
    let template = call.word("asm_string")?;
    let constraints = call.word("constraints")?;
    let assembler = if cx.site.is_for_amd() { Assembler::Amdgpu } else { Assembler::Ptx };
    cx.through("", &call.operands, &call.result_types()?, |b, lanes| {
        Some(assembly::lower(b, Some(assembler), template, constraints, lanes))
    })
}
