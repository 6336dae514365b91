//! What is different in a function of the host: its inputs, its calls and its launches. See [`HostLog`].
//!
//! Claim: each launch that a run of the function makes is stored to a log by some run of the graph.
//!
//! Why: a function that can reach a launch is inlined, or the graph is `Unsupported` there. Any other call may return
//! anything, and the pointers that it is given escape, so nothing is known of what they point to. A function that is
//! called through a pointer has its address taken, and so is an entry point by itself.

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Lanes, Outcome, Stop, Translator, lane_types, mistyped};
use crate::flow::{BlockId, Variable};
use crate::front::demangle;
use crate::front::llvm::host::{ArgumentField, CallGraph};
use crate::front::llvm::syntax::{Body, Call, Callee, Instruction, Node, Operand, Operation};
use crate::front::runtime::{ALLOCATE, RuntimeCall};
use crate::intrinsics;
use crate::ir::*;

/// A function that launches nothing is followed only if its text is no longer, and the graph is still small.
const MOST_INLINED_BYTES: usize = 30_000;
const MOST_SIZE: usize = 100_000;
/// How many launches can be configured at once, each within the arguments of the one before.
const MOST_PENDING: usize = 4;

/// The grid, the block and the bytes of shared memory, each in 64 bits.
type Configuration = [Value; LaunchWords::PARAMETERS];

#[derive(Default)]
pub struct HostState<'m> {
    logs: FxHashMap<HostLog<'m>, Value>,
    /// The runtime's stack of configurations, with its top first.
    pending: Vec<Vec<Variable>>,
    /// For a pointer to memory that the entry point is given, the source's name for it and the type there.
    objects: FxHashMap<Value, (String, &'m Node)>,
}

impl<'m> Translator<'m> {
    pub(super) fn host(&self) -> Option<&'m CallGraph> {
        self.kernel.host.as_deref()
    }

    pub(super) fn host_parameters(&mut self, body: &'m Body) -> Outcome<Vec<Lanes>> {
        let types = [Type::I64; LaunchWords::PARAMETERS];
        self.on_host.pending = (0..MOST_PENDING).map(|_| self.builder.variables(&types)).collect();
        self.on_host.pending.clone().iter().for_each(|configuration| self.clear(configuration));
        let variables = self.debug.parameters(self.header, body);
        let parameters = self.header.parameters.iter().zip(variables).enumerate().map(|(index, (syntax, variable))| {
            let name =
                variable.and_then(|it| it.text("name")).map_or_else(|| format!("argument{index}"), str::to_owned);
            let lanes = self.inputs(&name, &lane_types(&syntax.ty)?);
            let ty = variable.and_then(|it| self.debug.type_of(it));
            let object = if syntax.attributes.has("byval") { ty } else { ty.and_then(|it| self.debug.target_type(it)) };
            self.on_host.objects.extend(lanes.first().copied().zip(object.map(|ty| (name, ty))));
            Ok(lanes)
        });
        parameters.collect()
    }

    pub(super) fn inputs(&mut self, name: &str, types: &[Type]) -> Lanes {
        let input = |ty: &Type| {
            let value = self.builder.compute(Op::Any, &[], *ty);
            self.builder.info(value).origin = Some(name.into());
            value
        };
        types.iter().map(input).collect()
    }

    /// What an entry point returns may be a kernel's address.
    pub(super) fn return_to_outside(&mut self, results: &[Value]) {
        if self.host().is_some() {
            self.escape(HostLog::Unfollowed, results);
        }
    }

    /// Gives a loaded value the name of the field or the variable that it comes from. A number in a variable that only
    /// this file sets is no input.
    pub(super) fn as_input(&mut self, pointer: &'m Operand, lanes: Lanes) -> Outcome<Lanes> {
        let (Some(_), &[loaded]) = (self.host(), &lanes[..]) else { return Ok(lanes) };
        let (mut base, mut offset) = (self.scalar(pointer)?, 0_u64);
        while let Some((Op::Offset, &[inner, bytes])) = self.builder.computation(base)
            && let Some(bytes) = self.builder.constant_of(bytes)
        {
            (base, offset) = (inner, offset.wrapping_add(bytes));
        }
        let symbol = self.globals.iter().find(|(_, address)| **address == base).map(|(symbol, _)| *symbol);
        let global = symbol.and_then(|symbol| self.module.global(symbol).ok()?);
        let is_private = global.is_some_and(|it| it.attributes.has("internal") && !it.attributes.has("constant"));
        if let (true, ty @ Type::Int(_)) = (is_private, self.builder.type_of(loaded)) {
            return Ok(vec![self.builder.unknown("a static variable of the host", ty)]);
        }
        let variable = || {
            let variable = self.debug.global_variable(global?)?;
            Some((variable.text("name")?.to_owned(), self.debug.type_of(variable)?))
        };
        let Some((name, ty)) = self.on_host.objects.get(&base).cloned().or_else(variable) else { return Ok(lanes) };
        if let Some((path, ty)) = self.debug.field_in(ty, offset.wrapping_mul(8)) {
            let is_element = path.is_empty() && self.on_host.objects.contains_key(&base);
            let name = name + if is_element { ".0" } else { &path };
            self.builder.info(loaded).origin = Some(name.as_str().into());
            self.on_host.objects.extend(self.debug.target_type(ty).map(|target| (loaded, (name, target))));
        }
        Ok(lanes)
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

    /// Every launch calls the runtime, either to configure it or to make it.
    fn may_launch(&self, call: &Call) -> bool {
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
        let (thrown, returned) = (self.builder.block(), self.builder.block());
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
        let (matched, next) = (self.builder.block(), self.builder.block());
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
                let is_output = |value: &Value| !asks_of_kernel || self.is_in_slot(*value);
                let outputs: Vec<_> = lanes.iter().copied().filter(is_output).collect();
                self.escape(HostLog::Outputs, &outputs);
                let name = self.source_name(at).map_or_else(|| demangle(call.name), str::to_owned);
                return Ok(self.inputs(&name, call.results));
            }
        }
        Ok(call.results.iter().map(|ty| self.builder.constant(*ty, 0)).collect())
    }

    fn is_in_slot(&self, pointer: Value) -> bool {
        matches!(self.builder.computation(pointer), Some((Op::Buffer(_) | Op::Offset, _)))
    }

    fn log(&mut self, log: HostLog<'m>) -> Value {
        *self.on_host.logs.entry(log).or_insert_with(|| {
            let buffer = self.builder.add_buffer(Buffer::new(log.buffer_name(), Space::Global));
            self.builder.at_entry(|builder| builder.buffer(buffer))
        })
    }

    fn escape(&mut self, log: HostLog<'m>, values: &[Value]) {
        let pointers: Values = values.iter().copied().filter(|it| self.builder.type_of(*it) == Type::Pointer).collect();
        for pointer in pointers {
            let log = self.log(log);
            self.builder.store(log, pointer);
        }
    }

    /// It succeeds, so a run that asks for more than there can be goes no further.
    fn allocate_on_device(&mut self, bytes: Value) -> Value {
        let pointer = self.inputs("allocation", &[Type::Pointer])[0];
        let address = self.builder.convert(pointer, Sign::Unsigned, Type::I64);
        let exists = self.builder.compare_constant(Comparison::NotEqual, address, 0);
        let fits = self.builder.compare_constant(Comparison::GreaterEqual(Sign::Signed), bytes, 0);
        let succeeds = self.builder.binary(BinaryOp::And, exists, fits);
        let (next, end) = (self.builder.block(), self.builder.block());
        self.builder.branch(succeeds, next, end);
        self.builder.switch_to(next);
        let log = self.log(HostLog::Allocations);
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
        let accepted = self.builder.block();
        let is_accepted = self.is_accepted(&configuration);
        self.builder.branch(is_accepted, accepted, after);
        self.builder.switch_to(accepted);
        for stub in stubs {
            let (symbol, Some(fields)) = &calls.stubs[stub] else { continue };
            self.if_kernel_is(kernel, stub, after, |this| {
                this.log_launch(symbol, &configuration, fields, arguments);
                Ok(())
            })?;
        }
        self.builder.jump(after);
        self.builder.switch_to(after);
        Ok(())
    }

    /// That the device does not refuse the launch.
    fn is_accepted(&mut self, configuration: &Configuration) -> Value {
        const MOST: [u64; 6] = [i32::MAX as u64, 65535, 65535, 1024, 1024, 1024];
        let builder = &mut self.builder;
        let [.., x, y, z, bytes] = *configuration;
        let area = builder.binary(BinaryOp::Mul, x, y);
        let threads = builder.binary(BinaryOp::Mul, area, z);
        let mut all = builder.compare_constant(Comparison::GreaterEqual(Sign::Signed), bytes, 0);
        for (size, most) in configuration.iter().copied().zip(MOST).chain([(threads, 1024)]) {
            for (how, bound) in
                [(Comparison::GreaterEqual(Sign::Signed), 1), (Comparison::LessEqual(Sign::Signed), most)]
            {
                let holds = builder.compare_constant(how, size, bound);
                all = builder.binary(BinaryOp::And, all, holds);
            }
        }
        all
    }

    fn log_launch(
        &mut self,
        symbol: &'m str,
        configuration: &Configuration,
        fields: &[ArgumentField],
        arguments: Value,
    ) {
        let log = self.log(HostLog::Launches(symbol));
        let builder = &mut self.builder;
        let passed = fields.iter().map(|field| {
            let slot = builder.offset_constant(arguments, 8 * field.argument as u64);
            let argument = builder.load(slot, Type::Pointer);
            let address = builder.offset_constant(argument, field.offset);
            let stored = if let Type::Int(bits) = field.ty { Type::Int(bits.next_multiple_of(8)) } else { field.ty };
            let value = builder.load(address, stored);
            let value = builder.convert(value, Sign::Unsigned, field.ty);
            builder.convert(value, if field.ty == Type::BOOL { Sign::Unsigned } else { Sign::Signed }, Type::I64)
        });
        let words: Vec<_> = configuration.iter().copied().chain(passed).collect();
        for (index, word) in words.into_iter().enumerate() {
            let address = builder.offset_constant(log, 8 * index as u64);
            builder.store(address, word);
        }
    }
}

fn lanes_of(arguments: &[intrinsics::Argument]) -> Lanes {
    arguments.iter().flat_map(|argument| argument.lanes.iter().copied()).collect()
}
