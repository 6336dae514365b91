//! Walks the blocks of a function, and inlines the functions that it calls.

use std::rc::Rc;

use rustc_hash::FxHashMap;
use spirv::{FunctionControl, FunctionParameterAttribute, Op};

use super::datum::{Datum, Target};
use super::memory::copy;
use super::operations::is_float;
use super::types::Ty;
use super::{Result, Translator};
use crate::flow::{BlockId, Builder, Spelling, Variable};
use crate::front::demangle;
use crate::front::spirv::instruction::{Id, Instruction, literal};
use crate::front::spirv::module::Function;
use crate::intrinsics::{self, Argument, Call};
use crate::ir::{Action, Comparison, Space, Type, Value};

/// One instruction can make thousands of values, so the limit on inlining alone does not bound a kernel.
const MAX_VALUES: usize = 3_000_000;

/// One inlined call.
struct Frame<'m> {
    function: &'m Function,
    blocks: FxHashMap<Id, BlockId>,
    /// Blocks are translated only after one that leads to them, so definitions come first in whatever order they are.
    /// Each comes with the headers of the loops around the block that led to it.
    pending: Vec<(Id, Vec<Id>)>,
    /// The headers of the loops around the current block.
    loops: Vec<Id>,
    /// Each predecessor sets these, and the block reads them as it starts: so all its phis take their values at once.
    phis: FxHashMap<Id, Rc<[Variable]>>,
    results: Vec<Variable>,
    after: BlockId,
}

impl<'m> Translator<'m> {
    pub(super) fn inline(&mut self, b: &mut Builder, function: &'m Function, arguments: Vec<Datum>) -> Result<Datum> {
        let entry = function.entry.ok_or("a kernel with no body")?;
        if arguments.len() != function.parameters.len() {
            return Err("a call with the wrong number of arguments".into());
        }
        let ty = self.ty(b, function.header.ty)?;
        let results = ty.value_types()?.into_iter().map(|ty| b.variable(ty, None)).collect();
        let (blocks, pending, phis) = Default::default();
        let mut frame = Frame { function, blocks, pending, loops: Vec::new(), phis, results, after: b.block() };
        let own = function.parameters.iter().map(|parameter| parameter.result).zip(arguments).collect();
        let outer = std::mem::replace(&mut self.locals, own);
        let first = frame.block(b, entry);
        b.jump(first);
        let outer_loops = b.loops().len();
        while let Some((label, loops)) = frame.pending.pop() {
            b.switch_to(frame.blocks[&label]);
            // Only a shader must leave each loop through its merge block.
            if self.kernel.is_shader {
                frame.enter(b, label, loops, outer_loops);
            }
            if let Err(gap) = self.block(b, &mut frame, label) {
                b.unsupported(&gap.0);
            }
        }
        b.loops().truncate(outer_loops);
        self.locals = outer;
        b.switch_to(frame.after);
        Ok(Datum::new(ty, frame.results.iter().map(|&result| b.get(result)).collect::<Vec<_>>()))
    }

    fn block(&mut self, b: &mut Builder, frame: &mut Frame<'m>, label: Id) -> Result<()> {
        let code = frame.function.blocks.get(&label).ok_or("a branch to a block that does not exist")?;
        for (position, it) in code.iter().enumerate() {
            b.locate_in_call(self.module.location(it.place));
            b.spell(self.spelling(it));
            if b.value_count() > MAX_VALUES {
                return Err("code past the limit on a kernel's size".into());
            }
            if position + 1 == code.len() {
                return self.exit(b, frame, label, it);
            }
            if let Err(gap) = self.instruction(b, frame, it) {
                let ty = self.ty(b, it.ty).ok();
                let types = ty.as_ref().and_then(|ty| ty.value_types().ok());
                let lanes = b.emit(Action::Unsupported(gap.0.as_ref().into()), types.as_deref().unwrap_or_default());
                self.locals.extend(types.and(ty).map(|ty| (it.result, Datum::new(ty, &lanes[..]))));
            }
        }
        Err("a block with no instructions".into())
    }

    /// Of a load, a store, a copy or an atomic. The ids of a module that was compiled from WGSL are in no file.
    fn spelling(&self, it: &Instruction) -> Spelling {
        use Op::*;
        let (value, pointers) = match it.op {
            _ if self.module.is_wgsl => (0, 0),
            Ok(Store) => (it.word(1), 1),
            Ok(AtomicStore) => (it.word(3), 1),
            Ok(CopyMemory | CopyMemorySized) => (0, 2),
            Ok(
                Load
                | AtomicLoad
                | AtomicExchange
                | AtomicCompareExchange
                | AtomicCompareExchangeWeak
                | AtomicIIncrement
                | AtomicIDecrement
                | AtomicIAdd
                | AtomicISub
                | AtomicSMin
                | AtomicUMin
                | AtomicSMax
                | AtomicUMax
                | AtomicAnd
                | AtomicOr
                | AtomicXor
                | AtomicFAddEXT
                | AtomicFMinEXT
                | AtomicFMaxEXT
                | ImageRead
                | ImageFetch,
            ) => (it.result, 1),
            Ok(ImageWrite) => (it.word(2), 1),
            _ => (0, 0),
        };
        Spelling {
            value: (value != 0).then(|| self.module.spelt(value)),
            pointers: (0..pointers).map(|position| (self.module.spelt(it.word(position)), None)).collect(),
            is_ordered: true,
        }
    }

    fn instruction(&mut self, b: &mut Builder, frame: &mut Frame<'m>, it: &Instruction) -> Result<()> {
        let first_new = b.value_count();
        let datum = match it.op {
            _ if it.ty == 0 => return self.perform(b, it),
            Ok(Op::Variable | Op::UntypedVariableKHR) => self.local_variable(b, it)?,
            Ok(Op::FunctionCall) => self.call(b, it)?,
            Ok(Op::Phi) => {
                let variables = frame.phis.get(&it.result).ok_or("a phi that is not at the start of a block")?;
                Datum::new(self.ty(b, it.ty)?, variables.iter().map(|&it| b.get(it)).collect::<Vec<_>>())
            }
            _ => self.evaluate(b, it)?,
        };
        if let (&[value], Some(name)) = (&*datum.lanes, self.module.name(it.result))
            && value.index() >= first_new
        {
            b.info(value).name.get_or_insert_with(|| name.into());
        }
        self.locals.insert(it.result, datum);
        Ok(())
    }

    fn exit(&mut self, b: &mut Builder, frame: &mut Frame<'m>, label: Id, it: &Instruction) -> Result<()> {
        match it.op.clone()? {
            Op::Branch => {
                let to = self.edge(b, frame, label, it.word(0))?;
                b.jump(to);
            }
            Op::BranchConditional => {
                let condition = self.scalar(b, it.word(0))?;
                let if_false = self.edge(b, frame, label, it.word(2))?;
                let if_true = self.edge(b, frame, label, it.word(1))?;
                b.branch(condition, if_true, if_false);
            }
            Op::Switch => {
                let selector = self.scalar(b, it.word(0))?;
                let words = b.type_of(selector).bits().div_ceil(32) as usize;
                for case in it.rest(2).chunks(words + 1) {
                    let to = self.edge(b, frame, label, *case.get(words).ok_or("a case with no block")?)?;
                    let matches = b.compare_constant(Comparison::Equal, selector, literal(&case[..words]));
                    let next = b.block();
                    b.branch(matches, to, next);
                    b.switch_to(next);
                }
                let default = self.edge(b, frame, label, it.word(1))?;
                b.jump(default);
            }
            Op::Return => b.jump(frame.after),
            Op::ReturnValue => {
                self.set_all(b, &frame.results, it.word(0))?;
                b.jump(frame.after);
            }
            Op::Unreachable => {
                b.unreachable();
            }
            Op::Kill | Op::TerminateInvocation => b.end_thread(),
            _ => return Err(format!("a block that ends with {}", it.name()).into()),
        }
        Ok(())
    }

    /// Sets the phis of the block `to`, and gives that block.
    fn edge(&mut self, b: &mut Builder, frame: &mut Frame<'m>, from: Id, to: Id) -> Result<BlockId> {
        for phi in frame.function.blocks.get(&to).into_iter().flatten().take_while(|it| it.is(Op::Phi)) {
            let types = self.ty(b, phi.ty)?.value_types()?;
            let name = self.module.name(phi.result);
            let declare = || types.iter().map(|&ty| b.variable(ty, name)).collect();
            let variables = Rc::clone(frame.phis.entry(phi.result).or_insert_with(declare));
            let incoming = phi.operands.as_chunks().0.iter().find(|&&[_, block]| block == from);
            self.set_all(b, &variables, incoming.ok_or("a phi with no value for one of its edges")?[0])?;
        }
        Ok(frame.block(b, to))
    }

    fn set_all(&mut self, b: &mut Builder, variables: &[Variable], id: Id) -> Result<()> {
        let lanes = self.value(b, id)?.lanes;
        variables.iter().zip(lanes.iter()).for_each(|(&variable, &lane)| b.set(variable, lane));
        if variables.len() == lanes.len() { Ok(()) } else { Err("a value of the wrong type".into()) }
    }

    fn call(&mut self, b: &mut Builder, it: &Instruction) -> Result<Datum> {
        let id = it.word(0);
        let ty = self.ty(b, it.ty)?;
        let callee = &self.module.functions[&id];
        let mut arguments = it.rest(1).iter().map(|&id| self.value(b, id)).collect::<Result<Vec<_>>>()?;
        let symbol = self.module.linkage(id).map(|(symbol, _)| symbol).or(self.module.name(id).map(str::to_owned));
        let symbol = symbol.unwrap_or_else(|| format!("function {id}"));
        if callee.entry.is_none() {
            let lanes = self.call_import(b, callee, &symbol, &arguments, &ty)?;
            return Ok(Datum::new(ty, lanes));
        }
        for (argument, parameter) in arguments.iter_mut().zip(&callee.parameters) {
            if self.has_attribute(parameter.result, FunctionParameterAttribute::ByVal) {
                *argument = self.private_copy(b, argument)?;
            }
        }
        // The limit on inlining counts values, so each call makes one.
        b.constant(Type::BOOL, 0);
        b.enter_call(&demangle(&symbol))?;
        let returned = self.inline(b, callee, arguments);
        b.leave_call();
        returned
    }

    fn private_copy(&mut self, b: &mut Builder, pointer: &Datum) -> Result<Datum> {
        let ty = self.pointee(b, &pointer.ty)?;
        let slot = self.allocate(b, "argument", Space::Private, &ty);
        let slot = b.buffer(slot);
        let bytes = ty.size.ok_or("an argument with no size")?.value(b);
        copy(b, slot, Some(pointer.scalar()?), bytes);
        Ok(Datum::pointer(Rc::clone(&pointer.ty), slot, Target::Memory))
    }

    /// Translators leave the builtins that they do not know as calls, under their names in LLVM IR.
    fn call_import(
        &mut self,
        b: &mut Builder,
        callee: &Function,
        name: &str,
        data: &[Datum],
        ty: &Ty,
    ) -> Result<Vec<Value>> {
        let operands = data.iter().map(|datum| self.operand(b, datum));
        let arguments: Vec<_> = operands
            .map(|it| Argument { lanes: it.lanes, is_float: it.is_float, space: it.space, alignment: None })
            .collect();
        let results = ty.value_types()?;
        let call = Call { name, arguments: &arguments, results: &results, returns_float: is_float(ty) };
        let is_pure = callee.header.word(0) & FunctionControl::CONST.bits() != 0 && !results.is_empty();
        match intrinsics::lower(b, &call) {
            Some(lanes) => Ok(lanes),
            None if is_pure => Ok(b.unknowns(name, &results)),
            None => Err(demangle(name).into()),
        }
    }
}

impl Frame<'_> {
    /// Tells the builder which loops a block is in, besides the `outer` ones around the call.
    fn enter(&mut self, b: &mut Builder, label: Id, loops: Vec<Id>, outer: usize) {
        self.loops = loops.into_iter().take_while(|header| self.function.merges[header] != label).collect();
        if self.function.merges.contains_key(&label) {
            self.loops.push(label);
            b.name_loop(self.blocks[&label]);
        }
        b.loops().truncate(outer);
        b.loops().extend(self.loops.iter().map(|header| self.blocks[header]));
    }

    fn block(&mut self, b: &mut Builder, label: Id) -> BlockId {
        *self.blocks.entry(label).or_insert_with(|| {
            self.pending.push((label, self.loops.clone()));
            b.block()
        })
    }
}
