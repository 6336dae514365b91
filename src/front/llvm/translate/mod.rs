//! Turns a kernel, and every function that it calls, into one flow graph. Start at [`Kernel::translate`].
//!
//! An LLVM value becomes its [`Lanes`]. Blocks are visited after those that dominate them, so only phis and the
//! results of functions with several returns need variables.

mod bits;
mod call;
mod compute;
mod control;
mod global;
mod host;
mod host_inputs;
mod memory;
mod order;
mod parameter;
mod spelling;
mod wide;

use std::sync::Arc;

use rustc_hash::FxHashMap;

use self::control::Frame;
use self::host::HostState;
use super::debug::Debug;
use super::host::CallGraph;
use super::launch::{self, Annotations};
use super::mir::Registers;
use super::module::{Module, Target};
use super::syntax::{Expression, Header, Operand};
use super::types::{Lane, MAX_LANES, Shape};
use crate::flow::{Builder, Graph};
use crate::front::demangle;
use crate::intrinsics::amdgpu::abi::KernelArgument;
use crate::ir::{BufferId, Interface, Op, Type, Value};
use crate::text::Fault;

/// How many instructions, blocks and scalars a kernel may come to, once its calls are inlined.
const MAX_SIZE: usize = 3_000_000;

pub struct Kernel {
    pub module: Arc<Module>,
    pub annotations: Arc<Annotations>,
    pub symbol: String,
    pub registers: Arc<Registers>,
    /// It is no kernel, but a function of the host.
    pub host: Option<Arc<CallGraph>>,
}

/// The scalars of one value, as [`Shape::split`] orders them.
type Lanes = Vec<Value>;

/// Why an instruction has no translation.
enum Stop {
    /// It is valid, but not modelled. That costs only the kernels that reach it.
    Unsupported(String),
    /// It breaks a rule of the language.
    Invalid(String),
    /// Other text that it needs does.
    Fault(Fault),
}

impl From<Fault> for Stop {
    fn from(fault: Fault) -> Self {
        Self::Fault(fault)
    }
}

type Outcome<T> = Result<T, Stop>;

fn mistyped() -> Stop {
    Stop::Invalid("the types in this instruction do not fit together".into())
}

struct Translator<'m> {
    kernel: &'m Kernel,
    module: &'m Module,
    header: &'m Header,
    debug: Debug<'m>,
    builder: Builder,
    frame: Frame<'m>,
    globals: FxHashMap<&'m str, Value>,
    /// How many globals are being set up, each for the initialiser of the one before.
    global_depth: usize,
    dynamic_shared: Option<BufferId>,
    /// What the host passes, in order.
    arguments: Vec<KernelArgument>,
    /// The instructions, blocks and operand scalars that were visited so far.
    visited: usize,
    /// The functions that are being inlined.
    callers: Vec<&'m str>,
    on_host: HostState<'m>,
}

impl Kernel {
    pub fn of_host(module: Arc<Module>, symbol: String, calls: Arc<CallGraph>) -> Self {
        Self { module, symbol, annotations: Arc::default(), registers: Arc::default(), host: Some(calls) }
    }

    pub fn translate(&self) -> Result<Graph, Fault> {
        let module = &*self.module;
        let missing = || Fault::new(0, format!("`{}` has no definition", self.symbol));
        let header = module.header(&self.symbol)?.ok_or_else(missing)?;
        let body = module.body(header)?.ok_or_else(missing)?;
        let mut debug = Debug::new(module, header);
        let location = debug.function_location(header).unwrap_or_else(|| module.source.location(header.offset));
        let mut translator = Translator {
            kernel: self,
            module,
            header,
            debug,
            builder: Builder::new(Interface {
                name: demangle(&self.symbol),
                symbol: self.symbol.clone(),
                location: location.clone(),
                launch: launch::declared(module, &self.annotations, header)?,
                ..Interface::default()
            }),
            frame: Frame::outside(location),
            globals: FxHashMap::default(),
            global_depth: 0,
            dynamic_shared: None,
            arguments: Vec::new(),
            visited: 0,
            callers: Vec::new(),
            on_host: HostState::default(),
        };
        let conventions = translator.builder.conventions();
        conventions.processor = header.attributes.get("target-cpu").unwrap_or_default().to_owned();
        conventions.is_shader = header.attributes.has("hlsl.shader");
        conventions.is_cuda_or_hip = module.is_cuda_or_hip;
        conventions.meets_by_mask = module.target == Target::Nvptx;
        let arguments = if self.host.is_some() { translator.start_host() } else { translator.parameters(body) };
        let outcome = arguments.and_then(|arguments| translator.function(header, body, arguments));
        let outcome = outcome.inspect(|results| translator.return_to_outside(results));
        translator.settle(outcome.map(drop), header.offset)?;
        Ok(translator.builder.finish())
    }
}

impl<'m> Translator<'m> {
    /// Deals with the outcome of the text at `offset`. False if the thread cannot be followed further.
    fn settle(&mut self, outcome: Outcome<()>, offset: usize) -> Result<bool, Fault> {
        match outcome {
            Ok(()) => Ok(true),
            Err(Stop::Unsupported(what)) => {
                self.builder.unsupported(&what);
                self.builder.end_thread();
                Ok(false)
            }
            Err(Stop::Invalid(message)) => Err(Fault::new(offset, message)),
            Err(Stop::Fault(fault)) => Err(fault),
        }
    }

    fn size(&self) -> usize {
        self.visited + self.builder.value_count()
    }

    fn spend(&mut self, work: usize) -> Outcome<()> {
        self.visited += work;
        if self.size() > MAX_SIZE {
            return Err(Stop::Unsupported(format!("code past the limit of {MAX_SIZE} operations in one kernel")));
        }
        Ok(())
    }

    fn operand(&mut self, operand: &'m Operand) -> Outcome<Lanes> {
        let types = lane_types(&operand.ty)?;
        self.spend(types.len() / 4)?;
        let mut each = |op: Op| types.iter().map(|&ty| self.builder.compute(op.clone(), &[], ty)).collect();
        let lanes: Lanes = match &operand.value {
            _ if types.is_empty() => Lanes::new(),
            Expression::Zero => each(Op::Constant(0)),
            // The lanes that a vector leaves undefined are mostly padding.
            Expression::Undefined => each(if types.len() == 1 { Op::Unset } else { Op::Any }),
            Expression::Unknown | Expression::Metadata(_) => each(Op::Unknown("poison".into())),
            Expression::Local(name) => self.local(name)?,
            Expression::Global(name) => vec![self.global(name)?],
            Expression::Bits(bits) => {
                let limb = |(index, &ty)| self.builder.constant(ty, (bits >> usize::min(64 * index, 127)) as u64);
                types.iter().enumerate().map(limb).collect()
            }
            Expression::Bytes(bytes) => bytes.iter().map(|&it| self.builder.constant(Type::I8, it.into())).collect(),
            Expression::Aggregate(items) => self.operands(items)?.concat(),
            Expression::Splat(item) if item.ty.lanes * operand.ty.count() == operand.ty.lanes => {
                self.operand(item)?.repeat(operand.ty.count() as usize)
            }
            Expression::Splat(_) => return Err(mistyped()),
            Expression::Computed(computation) => self.compute(computation)?,
        };
        if self.builder.have_types(&lanes, &types) { Ok(lanes) } else { Err(mistyped()) }
    }

    fn operands(&mut self, operands: impl IntoIterator<Item = &'m Operand>) -> Outcome<Vec<Lanes>> {
        operands.into_iter().map(|operand| self.operand(operand)).collect()
    }

    fn scalar(&mut self, operand: &'m Operand) -> Outcome<Value> {
        match self.operand(operand)?[..] {
            [value] => Ok(value),
            [] => Err(mistyped()),
            _ => Err(Stop::Unsupported("an address, index or atomic operand of more than 64 bits".into())),
        }
    }
}

fn split(ty: &Shape) -> Outcome<Vec<Lane>> {
    ty.split().ok_or_else(|| Stop::Unsupported(format!("a value of more than {MAX_LANES} scalars")))
}

fn lane_types(ty: &Shape) -> Outcome<Vec<Type>> {
    Ok(split(ty)?.iter().map(|lane| lane.ty).collect())
}
