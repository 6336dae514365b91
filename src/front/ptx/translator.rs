//! Walks the statements of a function and builds its blocks. `instructions` gives each instruction its meaning.

use rustc_hash::{FxHashMap, FxHashSet};

use super::lines::Lines;
use super::names::{self, Binding, Scope};
use super::registers::{Register, Registers};
use super::syntax::{Body, Declaration, Module, Statement};
use super::{instructions, spelling};
use crate::flow::{BlockId, Builder};
use crate::ir::{Type, Value};
use crate::text::Fault;

pub struct Translator<'a, 'b> {
    pub builder: &'b mut Builder,
    /// `None` in inline assembly.
    pub module: Option<&'a Module>,
    pub registers: Registers,
    pub frame: Frame<'a>,
    /// The variables that outlast a call, by declaration. `None` is the dynamic shared memory.
    pub variables: FxHashMap<Option<*const Declaration>, Binding>,
    /// The flag that `add.cc` sets and `addc` reads.
    pub carry: Register,
    /// The predicate of the current instruction, where that runs without a branch around it.
    pub guard: Option<Value>,
    /// Whether to mark the values that the code calls global addresses, for `survey` to find.
    pub marks_addresses: bool,
    /// The functions whose addresses were taken, by their number.
    pub pointed_to: Vec<usize>,
    /// The statements so far, those of inlined calls included.
    pub statements: usize,
    /// The first name in the current instruction that stands for nothing.
    pub undeclared: Option<&'a str>,
    /// The first mistake in the text of a callee.
    pub failure: Option<Fault>,
}

/// What belongs to one call of a function.
#[derive(Default)]
pub struct Frame<'a> {
    pub body: Option<&'a Body>,
    /// Innermost last. The first holds the parameters.
    pub scopes: Vec<Scope<'a>>,
    pub set_once: FxHashSet<&'a str>,
    /// Where `ret` leads. `None` ends the thread.
    pub return_to: Option<BlockId>,
}

impl<'a, 'b> Translator<'a, 'b> {
    pub fn new(builder: &'b mut Builder, module: Option<&'a Module>) -> Self {
        let mut registers = Registers::default();
        Self {
            builder,
            module,
            carry: registers.add(Type::BOOL, false),
            registers,
            frame: Frame::default(),
            variables: FxHashMap::default(),
            guard: None,
            marks_addresses: false,
            pointed_to: Vec::new(),
            statements: 0,
            undeclared: None,
            failure: None,
        }
    }

    /// Emits `body`, which sees the names in `parameters`. Control falls out of its end.
    pub fn run(&mut self, body: &'a Body, parameters: Scope<'a>, return_to: Option<BlockId>) {
        let frame = Frame { body: Some(body), scopes: vec![parameters], set_once: names::set_once(body), return_to };
        let caller = std::mem::replace(&mut self.frame, frame);
        let targets = branch_targets(body);
        let mut lines = self.module.map(Lines::new);
        self.statements += body.statements.len() + 1;
        self.open(&body.labels[0]);
        for (line, statement) in &body.statements {
            match statement {
                Statement::Open(block) => self.open(&body.labels[*block]),
                Statement::Close => drop(self.frame.scopes.pop()),
                Statement::Declare(declaration) => {
                    self.frame.scopes.last_mut().into_iter().for_each(|scope| scope.declare(declaration));
                }
                // Most labels only serve the debugger.
                Statement::Label(name) if targets.contains(name.as_str()) => {
                    self.label(name).into_iter().for_each(|block| self.fall_into(block));
                }
                Statement::Label(_) => {}
                Statement::Locate(position, inlined_at) => {
                    lines.iter_mut().for_each(|lines| lines.follow(*position, *inlined_at));
                }
                Statement::Instruction(instruction) => {
                    if let Some(lines) = lines.as_ref().filter(|lines| return_to.is_none() || !lines.is_hidden()) {
                        self.builder.locate_in_call(lines.location(*line));
                    }
                    // Inline assembly goes by the names of the call that holds it.
                    if self.module.is_some() {
                        self.builder.spell(spelling::of(instruction));
                    }
                    instructions::emit(self, instruction);
                }
            }
        }
        self.frame = caller;
    }

    fn open(&mut self, labels: &'a [String]) {
        let labels = labels.iter().map(|name| (name.as_str(), self.builder.block())).collect();
        self.frame.scopes.push(Scope { labels, ..Scope::default() });
    }

    pub fn jump(&mut self, to: BlockId) {
        self.registers.save(self.builder);
        self.builder.jump(to);
    }

    /// Goes on in a new block where `condition` is false.
    pub fn jump_if(&mut self, condition: Value, to: BlockId) {
        let next = self.builder.block();
        self.registers.save(self.builder);
        self.builder.branch(condition, to, next);
        self.builder.switch_to(next);
    }

    /// Goes on in a block that others lead to as well.
    pub fn fall_into(&mut self, block: BlockId) {
        self.jump(block);
        self.builder.switch_to(block);
        self.registers.join();
    }

    /// Emits code that runs only where `condition` holds.
    pub fn when<T>(&mut self, condition: Value, emit: impl FnOnce(&mut Self) -> T) -> T {
        let skips = self.builder.not(condition);
        let after = self.builder.block();
        self.jump_if(skips, after);
        let result = emit(self);
        self.fall_into(after);
        result
    }
}

fn branch_targets(body: &Body) -> FxHashSet<&str> {
    let direct = body.instructions().filter(|it| it.stem() == "bra").filter_map(|it| it.operands.first()?.name());
    direct.chain(body.jump_tables.values().flatten().map(String::as_str)).collect()
}
