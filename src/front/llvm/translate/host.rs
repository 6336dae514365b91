//! What is different in a function of the host: its inputs, its calls and its launches. See [`HostLog`].
//!
//! Claim: each launch that a run of the function makes is stored to a log by some run of the graph.
//!
//! Why: a function that can reach a launch is inlined, or the graph is `Unsupported` there. Any other call may return
//! anything, and the pointers that it is given escape, so nothing is known of what they point to. A function that is
//! called through a pointer has its address taken, and so is an entry point by itself.

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Lanes, Outcome, Stop, Translator, mistyped};
use crate::flow::{BlockId, Configuration, Variable};
use crate::front::demangle;
use crate::front::llvm::host::{ArgumentField, CallGraph};
use crate::front::llvm::syntax::{Body, Call, Callee, Instruction, Node, Operand, Operation};
use crate::front::runtime::{ALLOCATE, INQUIRY, PITCH, RuntimeCall, UNDECLARED};
use crate::intrinsics;
use crate::ir::*;

/// A function that launches nothing is followed only if its text is no longer, and the graph is still small.
const MOST_INLINED_BYTES: usize = 30_000;
const MOST_SIZE: usize = 100_000;
/// How many launches can be configured at once, each within the arguments of the one before.
const MOST_PENDING: usize = 4;

#[derive(Default)]
pub struct HostState<'m> {
    /// The runtime's stack of configurations, with its top first.
    pending: Vec<Vec<Variable>>,
    /// For a pointer to memory that the entry point is given, the source's name for it and the type there.
    pub objects: FxHashMap<Value, (String, &'m Node)>,
}

impl<'m> Translator<'m> {
    pub(super) fn host(&self) -> Option<&'m CallGraph> {
        self.kernel.host.as_deref()
    }

    pub(super) fn start_host(&mut self) -> Outcome<Vec<Lanes>> {
        let types = [Type::I64; LaunchWords::PARAMETERS];
        self.on_host.pending = (0..MOST_PENDING).map(|_| self.builder.variables(&types)).collect();
        self.on_host.pending.clone().iter().for_each(|configuration| self.clear(configuration));
        self.host_parameters()
    }

    /// What an entry point returns may be a kernel's address.
    pub(super) fn return_to_outside(&mut self, results: &[Value]) {
        if self.host().is_some() {
            self.escape(HostLog::Unfollowed, results);
        }
    }

    /// Whether the function can come from this block to a launch, or to a return that may lead to one.
    pub(super) fn may_launch_from(&self, body: &'m Body, label: &'m str) -> bool {
        let mut seen = FxHashSet::from_iter([label]);
        let mut pending = vec![label];
        while let Some(label) = pending.pop() {
            for Instruction { operation, .. } in &body.blocks[body.labels[label]].instructions {
                let may_launch = match operation {
                    Operation::Call(call) | Operation::Invoke(call, _) => self.may_launch(call),
                    Operation::Return(_) => !self.callers.is_empty(),
                    _ => false,
                };
                if may_launch {
                    return true;
                }
                pending.extend(operation.successors().into_iter().filter(|next| seen.insert(next)));
            }
        }
        false
    }

    /// Every launch calls the runtime, either to configure it or to make it, or else hands its kernel to other code.
    fn may_launch(&self, call: &Call) -> bool {
        let is_kernel = |symbol: &str| self.host().is_some_and(|calls| calls.stub(symbol).is_some());
        if call.arguments.iter().any(|it| it.symbol().is_some_and(is_kernel)) {
            return true;
        }
        let Callee::Pointer(callee) = &call.callee else { return false };
        callee.symbol().is_some_and(|symbol| {
            RuntimeCall::of(symbol).is_some_and(|it| it.launches() || it == RuntimeCall::PushConfiguration)
                || self.host().is_some_and(|calls| calls.launchers.contains(symbol))
        })
    }

    /// The callee may have written through its pointers before it throws.
    pub(super) fn may_throw(&mut self, call: &'m Call, handler: BlockId) -> Outcome<()> {
        let arguments = self.operands(&call.arguments)?.concat();
        let throws = self.inputs("exception", &[Type::BOOL])[0];
        let thrown = self.builder.block();
        let returned = self.builder.block();
        self.builder.branch(throws, thrown, returned);
        self.builder.switch_to(thrown);
        self.escape(HostLog::Unfollowed, &arguments);
        self.builder.jump(handler);
        self.builder.switch_to(returned);
        Ok(())
    }

    pub(super) fn call_on_host(
        &mut self,
        at: &'m Instruction,
        callee: &'m Callee,
        call: &intrinsics::Call<'_>,
    ) -> Outcome<Lanes> {
        let Callee::Pointer(callee) = callee else { return Ok(self.pass_over("assembly", call)) };
        let Some(symbol) = self.direct_callee(callee)? else { return self.call_through_pointer(callee, call) };
        let Some(body) = self.module.outline.functions.get(symbol).and_then(|it| it.body.as_ref()) else {
            return self.call_outside(at, &intrinsics::Call { name: symbol, ..*call });
        };
        let is_small =
            body.range.len() <= MOST_INLINED_BYTES && self.size() <= MOST_SIZE && !self.callers.contains(&symbol);
        let header = self.module.header(symbol)?.ok_or_else(mistyped)?;
        let is_inquiry = |calls: &CallGraph| calls.keeps_to_itself(self.module, symbol);
        if header.attributes.has(INQUIRY) && self.host().is_some_and(is_inquiry) {
            let slots: Vec<_> = lanes_of(call.arguments).into_iter().filter(|it| self.is_in_slot(*it)).collect();
            self.escape(HostLog::Outputs, &slots);
            return Ok(self.builder.unknowns(&format!("the result of `{}`", demangle(symbol)), call.results));
        }
        match self.host().is_some_and(|calls| calls.launchers.contains(symbol)) {
            // Another file may replace it.
            false if header.attributes.has("weak") => {
                self.call_outside(at, &intrinsics::Call { name: symbol, ..*call })
            }
            false if !is_small || self.callers.len() > 8 || !self.fits(header, call) => {
                Ok(self.pass_over(&demangle(symbol), call))
            }
            _ => self.inline(header, call),
        }
    }

    /// A function that has a body, which is not followed. No witness may rest on what it does.
    fn pass_over(&mut self, name: &str, call: &intrinsics::Call<'_>) -> Lanes {
        self.escape(HostLog::Unfollowed, &lanes_of(call.arguments));
        self.builder.unknowns(&format!("the result of `{name}`"), call.results)
    }

    fn call_through_pointer(&mut self, callee: &'m Operand, call: &intrinsics::Call<'_>) -> Outcome<Lanes> {
        let pointer = self.scalar(callee)?;
        let after = self.builder.block();
        for stub in self.stubs_by_address() {
            let header = self.module.header(stub)?.ok_or_else(mistyped)?;
            if header.parameters.len() == call.arguments.len() && self.fits(header, call) {
                self.if_kernel_is(pointer, stub, after, |this| this.inline(header, call).map(drop))?;
            }
        }
        self.escape(HostLog::Unfollowed, &lanes_of(call.arguments));
        self.builder.jump(after);
        self.builder.switch_to(after);
        Ok(self.builder.unknowns("the result of an indirect call", call.results))
    }

    fn stubs_by_address(&self) -> Vec<&'m String> {
        self.host().map(|calls| calls.stubs_by_address(&self.header.name)).unwrap_or_default()
    }

    /// Emits code for the case that the pointer is this kernel's, which then goes on at `after`.
    fn if_kernel_is(
        &mut self,
        pointer: Value,
        stub: &'m str,
        after: BlockId,
        emit: impl FnOnce(&mut Self) -> Outcome<()>,
    ) -> Outcome<()> {
        let address = self.global(stub)?;
        let is_kernel = self.builder.compare(Comparison::Equal, pointer, address);
        let matched = self.builder.block();
        let next = self.builder.block();
        self.builder.branch(is_kernel, matched, next);
        self.builder.switch_to(matched);
        emit(self)?;
        self.builder.jump(after);
        self.builder.switch_to(next);
        Ok(())
    }

    fn call_outside(&mut self, at: &'m Instruction, call: &intrinsics::Call<'_>) -> Outcome<Lanes> {
        let lanes = lanes_of(call.arguments);
        if call.name.starts_with("llvm.") {
            let lowered = intrinsics::lower(&mut self.builder, call);
            return Ok(lowered.unwrap_or_else(|| self.pass_over(call.name, call)));
        }
        let unlike = || Stop::Unsupported(format!("this call to `{}`", call.name));
        match (RuntimeCall::of(call.name), &lanes[..]) {
            _ if call.name.contains("setjmp") => return Err(unlike()),
            _ if call.name == UNDECLARED => {
                self.escape(HostLog::Undeclared, &lanes);
                return Ok(self.builder.unknowns("a name that is not declared", call.results));
            }
            (_, &[bytes]) if call.name == ALLOCATE => return Ok(vec![self.allocate_on_device(bytes)]),
            (Some(RuntimeCall::PushConfiguration), [sizes @ .., bytes, _]) => {
                let configuration = self.configuration(sizes, *bytes).ok_or_else(unlike)?;
                self.push_configuration(configuration);
            }
            (Some(RuntimeCall::PopConfiguration), &[grid, block, bytes, _]) => {
                self.pop_configuration(grid, block, bytes)
            }
            (Some(RuntimeCall::Launch), [kernel, sizes @ .., arguments, bytes, _]) => {
                let configuration = self.configuration(sizes, *bytes).ok_or_else(unlike)?;
                self.launch(*kernel, configuration, *arguments)?;
            }
            (Some(RuntimeCall::LaunchWithConfiguration), &[from, kernel, arguments]) => {
                let configuration = std::array::from_fn(|word| {
                    let address = self.builder.offset_constant(from, 4 * word as u64);
                    let ty = if word == LaunchWords::SHARED_BYTES { Type::I64 } else { Type::I32 };
                    let value = self.builder.load(address, ty);
                    self.builder.convert(value, Sign::Signed, Type::I64)
                });
                self.launch(kernel, configuration, arguments)?;
            }
            (runtime, _) => {
                // The runtime's other functions launch nothing, so a kernel's address does not escape through them.
                let asks_of_kernel = runtime.is_some() && ["Func", "Occupancy"].iter().any(|it| call.name.contains(it));
                let results = if call.name.contains("PotentialBlockSize") {
                    2
                } else {
                    usize::from(!call.name.contains("FuncSet"))
                };
                let is_output =
                    |(at, value): &(usize, Value)| !asks_of_kernel || *at < results || self.is_in_slot(*value);
                let outputs: Vec<_> =
                    lanes.iter().copied().enumerate().filter(is_output).map(|(_, value)| value).collect();
                self.escape(HostLog::Outputs, &outputs);
                let name = self.source_name(at).or((call.name == PITCH).then_some("pitch"));
                let name = name.map_or_else(|| demangle(call.name), str::to_owned);
                return Ok(self.results_from_outside(&name, call.results));
            }
        }
        Ok(call.results.iter().map(|ty| self.builder.constant(*ty, 0)).collect())
    }

    fn is_in_slot(&self, pointer: Value) -> bool {
        match self.builder.computation(pointer) {
            Some((Op::Select, &[_, a, b])) => self.is_in_slot(a) || self.is_in_slot(b),
            computation => matches!(computation, Some((Op::Buffer(_) | Op::Offset, _))),
        }
    }

    fn escape(&mut self, log: HostLog<'m>, values: &[Value]) {
        let may_be_address = |it: &Value| [Type::Pointer, Type::I64].contains(&self.builder.type_of(*it));
        let pointers: Values = values.iter().copied().filter(may_be_address).collect();
        for pointer in pointers {
            let log = self.builder.log(log);
            self.builder.store(log, pointer);
        }
    }

    /// It succeeds, so a run that asks for more than there can be goes no further.
    fn allocate_on_device(&mut self, bytes: Value) -> Value {
        let pointer = self.builder.fresh_pointer("allocation");
        let fits = self.builder.compare_constant(Comparison::GreaterEqual(Sign::Signed), bytes, 0);
        self.builder.go_on_if(fits);
        let log = self.builder.log(HostLog::Allocations);
        let address = self.builder.convert(pointer, Sign::Unsigned, Type::I64);
        self.builder.effect(Action::Store(Access::plain(log), [bytes, address].into_iter().collect()));
        pointer
    }

    /// `sizes` are the integers in which the ABI passes two `dim3`.
    fn configuration(&mut self, sizes: &[Value], bytes: Value) -> Option<Configuration> {
        let mut words = Vec::new();
        for half in sizes.chunks(Some(sizes.len() / 2).filter(|it| *it > 0)?) {
            half.iter().all(|it| [Type::I32, Type::I64].contains(&self.builder.type_of(*it))).then_some(())?;
            words.extend(half.iter().flat_map(|it| self.builder.unpack(*it, 32)).take(3).collect::<Vec<_>>());
        }
        let words = words.into_iter().chain([bytes]).map(|it| self.builder.convert(it, Sign::Signed, Type::I64));
        words.collect::<Vec<_>>().try_into().ok()
    }

    fn push_configuration(&mut self, configuration: Configuration) {
        let pending = self.on_host.pending.clone();
        for pair in pending.windows(2).rev() {
            let values = self.builder.get_all(&pair[0]);
            self.builder.set_all(&pair[1], values);
        }
        self.builder.set_all(&pending[0], configuration);
    }

    fn pop_configuration(&mut self, grid: Value, block: Value, bytes: Value) {
        let pending = self.on_host.pending.clone();
        let top = self.builder.get_all(&pending[0]);
        for (word, to) in [grid, block].into_iter().flat_map(|to| [to; 3]).enumerate() {
            let address = self.builder.offset_constant(to, 4 * (word % 3) as u64);
            let size = self.builder.convert(top[word], Sign::Signed, Type::I32);
            self.builder.store(address, size);
        }
        self.builder.store(bytes, top[LaunchWords::SHARED_BYTES]);
        for pair in pending.windows(2) {
            let values = self.builder.get_all(&pair[1]);
            self.builder.set_all(&pair[0], values);
        }
        self.clear(&pending[MOST_PENDING - 1]);
    }

    /// A stub that is called without `<<<...>>>` finds no configuration, and so launches nothing.
    fn clear(&mut self, configuration: &[Variable]) {
        let zero = self.builder.constant(Type::I64, 0);
        self.builder.set_all(configuration, std::iter::repeat(zero));
    }

    fn launch(&mut self, kernel: Value, configuration: Configuration, arguments: Value) -> Outcome<()> {
        let Some(calls) = self.host() else { return Ok(()) };
        let is_in_stub = self.callers.last().is_some_and(|caller| calls.stubs.contains_key(*caller));
        self.builder.locate(if is_in_stub { self.frame.call_site() } else { self.frame.location() }.clone());
        let known = self.builder.constant_of(kernel);
        let named = calls.stubs.keys().filter(|stub| known.is_some() && self.module.function_address(stub) == known);
        let stubs = if known.is_some() { named.collect() } else { self.stubs_by_address() };
        let after = self.builder.block();
        self.builder.skip_refused_launch(&configuration, after);
        for stub in stubs {
            let (symbol, Some(fields)) = &calls.stubs[stub] else { continue };
            self.if_kernel_is(kernel, stub, after, |this| {
                let passed = this.passed(fields, arguments);
                this.builder.log_launch(HostLog::Launches(symbol), &configuration, passed);
                Ok(())
            })?;
        }
        self.builder.jump(after);
        self.builder.switch_to(after);
        Ok(())
    }

    /// `arguments` is the array of their addresses.
    fn passed(&mut self, fields: &[ArgumentField], arguments: Value) -> Vec<Value> {
        let builder = &mut self.builder;
        let passed = fields.iter().map(|field| {
            let slot = builder.offset_constant(arguments, 8 * field.argument as u64);
            let argument = builder.load(slot, Type::Pointer);
            let address = builder.offset_constant(argument, field.offset);
            let stored = if let Type::Int(bits) = field.ty { Type::Int(bits.next_multiple_of(8)) } else { field.ty };
            let value = builder.load(address, stored);
            builder.convert(value, Sign::Unsigned, field.ty)
        });
        passed.collect()
    }
}

fn lanes_of(arguments: &[intrinsics::Argument]) -> Lanes {
    arguments.iter().flat_map(|argument| argument.lanes.iter().copied()).collect()
}
