//! Regions, branches, loops and calls.

use rustc_hash::FxHashMap;

use super::carry::Carrier;
use super::{Address, Arm, Item, Lowered, Lowering, MAX_DEPTH, Use, nothing};
use crate::flow::{BlockId, Builder, reverse_postorder};
use crate::front::mlir::syntax::{Block, Definition, Operation, Region, Type};
use crate::ir::{self, BinaryOp, Comparison, Sign, Value};

/// `for (i = start; i < end; i += step)`
#[derive(Clone, Copy)]
pub struct Counted {
    pub start: Value,
    pub end: Value,
    pub step: Value,
    pub sign: Sign,
}

impl Counted {
    /// With an `i32` counter.
    pub fn constant(b: &mut Builder, start: u64, end: u64) -> Self {
        let [start, end, step] = [start, end, 1].map(|it| b.constant(ir::Type::I32, it));
        Self { start, end, step, sign: Sign::Unsigned }
    }
}

/// The blocks of a region that has branches.
struct Targets<'o> {
    blocks: &'o [Block],
    by_label: FxHashMap<&'o str, usize>,
    /// Of the blocks that some branch has led to.
    reached: FxHashMap<usize, (BlockId, Vec<Carrier<'o>>)>,
}

impl Lowering<'_> {
    /// Lowers a region in place, and gives what it yields.
    pub fn region(&mut self, region: &Region, arguments: Vec<Item>) -> Lowered {
        let Some(entry) = region.blocks.first() else { return nothing() };
        (self.depth < MAX_DEPTH).then(|| self.bind(&entry.arguments, arguments))??;
        self.depth += 1;
        let yielded = self.blocks(&region.blocks);
        self.depth -= 1;
        yielded
    }

    fn blocks(&mut self, blocks: &[Block]) -> Lowered {
        let by_label =
            blocks.iter().enumerate().filter_map(|(at, block)| Some((block.label.as_deref()?, at))).collect();
        let mut targets = Targets { blocks, by_label, reached: FxHashMap::default() };
        let first_inside = self.b.value_count();
        let mut arms = Vec::new();
        for at in targets.order()? {
            let block = &blocks[at];
            if at > 0 {
                let (start, carriers) = targets.reached.get(&at)?;
                self.b.switch_to(*start);
                let arguments = self.carried(carriers);
                self.bind(&block.arguments, arguments)?;
            }
            let last = block.operations.last().filter(|it| it.ends_region() || leaves_block(it));
            let body = &block.operations[..block.operations.len() - usize::from(last.is_some())];
            body.iter().for_each(|operation| self.operation(operation));
            last.inspect(|last| self.locate(last));
            match last {
                Some(last) if leaves_block(last) => self.leave(&self.call_of(last), &mut targets)?,
                _ => arms.push(self.arm(self.items(block.yielded()))),
            }
        }
        self.merge(&arms, first_inside)
    }

    fn leave(&mut self, call: &Use<'_>, targets: &mut Targets<'_>) -> Option<()> {
        match call.mnemonic() {
            _ if call.is_guessed => return None,
            _ if call.is_return() => match self.returns.len().checked_sub(1) {
                Some(innermost) => {
                    let arm = self.arm(call.operands.clone());
                    self.returns[innermost].push(arm);
                }
                None => self.b.end_thread(),
            },
            "unreachable" | "Unreachable" => {
                self.b.unreachable();
            }
            "br" | "Branch" => self.go_to(call.successors.first()?, &call.operands, targets)?,
            "cond_br" | "BranchConditional" => {
                let [if_true, if_false] = &call.successors[..] else { return None };
                self.go_to_if(call.scalar(0)?, if_true, call.group(1), targets)?;
                self.go_to(if_false, call.group(2), targets)?;
            }
            "switch" | "Switch" => {
                let cases =
                    call.any_attribute(&["case_values", "literals"]).map_or(Some(Vec::new()), |it| it.integers())?;
                let (default, labels) = call.successors.split_first().filter(|(_, rest)| rest.len() == cases.len())?;
                let mut operands = call.group(2);
                for (case, label) in cases.into_iter().zip(labels) {
                    let passed = operands.split_off(..targets.blocks[targets.find(label)?].arguments.len())?;
                    let chosen = self.b.compare_constant(Comparison::Equal, call.scalar(0)?, case as u64);
                    self.go_to_if(chosen, label, passed, targets)?;
                }
                self.go_to(default, call.group(1), targets)?;
            }
            _ => return None,
        }
        Some(())
    }

    fn go_to_if(&mut self, condition: Value, label: &str, items: &[Item], targets: &mut Targets<'_>) -> Option<()> {
        let taken = self.b.block();
        let otherwise = self.b.block();
        self.b.branch(condition, taken, otherwise);
        self.b.switch_to(taken);
        self.go_to(label, items, targets)?;
        self.b.switch_to(otherwise);
        Some(())
    }

    fn go_to(&mut self, label: &str, items: &[Item], targets: &mut Targets<'_>) -> Option<()> {
        let at = targets.find(label)?;
        let (start, carriers) = targets.reached.entry(at).or_insert_with(|| {
            let arguments = targets.blocks[at].arguments.iter().zip(items);
            (self.b.block(), arguments.map(|(argument, item)| self.carrier(argument, item, false)).collect())
        });
        self.carry(carriers, items)?;
        self.b.jump(*start);
        Some(())
    }

    /// Runs the side of the first condition that holds, or else the one after the last.
    pub fn branches(&mut self, conditions: &[Value], mut side: impl FnMut(&mut Self, usize) -> Lowered) -> Lowered {
        let first_inside = self.b.value_count();
        let mut arms = Vec::<Arm>::new();
        for (index, &condition) in conditions.iter().enumerate() {
            let taken = self.b.block();
            let otherwise = self.b.block();
            self.b.branch(condition, taken, otherwise);
            self.b.switch_to(taken);
            let items = side(self, index)?;
            arms.push(self.arm(items));
            self.b.switch_to(otherwise);
        }
        let items = side(self, conditions.len())?;
        arms.push(self.arm(items));
        self.merge(&arms, first_inside)
    }

    /// A loop over `variables`. `test` gives whether to go on, and the values for `body` or else for after the loop.
    pub fn repeat(
        &mut self,
        variables: &[Definition],
        initial: &[Item],
        test: impl FnOnce(&mut Self, Vec<Item>) -> Option<(Value, Vec<Item>)>,
        body: impl FnOnce(&mut Self, Vec<Item>) -> Lowered,
    ) -> Lowered {
        let carriers: Vec<_> = variables.iter().zip(initial).map(|(it, item)| self.carrier(it, item, true)).collect();
        let head = self.b.block();
        let inside = self.b.block();
        let after = self.b.block();
        self.carry(&carriers, initial)?;
        self.b.jump(head);
        self.b.switch_to(head);
        let current = self.carried(&carriers);
        let (goes_on, passed) = test(self, current)?;
        self.b.branch(goes_on, inside, after);
        self.b.switch_to(inside);
        let next = body(self, passed.clone())?;
        self.carry(&carriers, &next)?;
        self.b.jump(head);
        self.b.switch_to(after);
        Some(passed)
    }

    /// The first of `variables` is the counter, which `body` is given apart.
    pub fn count(
        &mut self,
        range: Counted,
        variables: &[Definition],
        initial: &[Item],
        body: impl FnOnce(&mut Self, Item, Vec<Item>) -> Lowered,
    ) -> Lowered {
        let ty = Type::Integer(self.b.type_of(range.start).bits());
        let initial = [&[Item::new(ty.clone(), range.start)], initial].concat();
        let test = |this: &mut Self, items: Vec<Item>| {
            Some((this.b.compare(Comparison::Less(range.sign), items.first()?.scalar()?, range.end), items))
        };
        let results = self.repeat(variables, &initial, test, |this, mut items| {
            let counter = items.remove(0);
            let value = counter.scalar()?;
            let mut next = body(this, counter, items)?;
            next.insert(0, Item::new(ty, this.b.binary(BinaryOp::Add, value, range.step)));
            Some(next)
        })?;
        Some(results[1..].to_vec())
    }

    /// Lowers the body of a function in place of a call.
    pub fn inline(&mut self, function: &Operation, call: &Use<'_>) -> Lowered {
        let mut arguments = call.operands.clone();
        let attributes = function.attribute("arg_attrs").map_or(&[][..], |all| all.items());
        for (argument, attributes) in arguments.iter_mut().zip(attributes) {
            let Some(pointee) = attributes.field("llvm.byval") else { continue };
            let contents = self.load(&Address::new(&[argument.scalar()?]), pointee.ty()?)?;
            let slot = self.b.stack_slot("argument", contents.ty.size()?);
            self.store(&Address::new(&[slot]), &contents)?;
            *argument = Item::new(argument.ty.clone(), slot);
        }
        if let Err(limit) = self.b.enter_call(function.symbol()?) {
            self.b.unsupported(&limit);
            return Some(self.unknown_results(call));
        }
        self.demand.include(function);
        let outer = std::mem::take(&mut self.items);
        let first_inside = self.b.value_count();
        self.returns.push(Vec::new());
        let fell_through = function.regions.first().and_then(|body| self.region(body, arguments));
        let mut arms = self.returns.pop().unwrap_or_default();
        if function.blocks().any(|block| !block.operations.last().is_some_and(leaves_block)) {
            arms.push(self.arm(Vec::new()));
        }
        self.items = outer;
        self.b.leave_call();
        // A body in which no path returns has ended the thread.
        let results = fell_through.and_then(|_| self.merge(&arms, first_inside));
        if results.is_none() {
            self.give_up(function);
        }
        results.map(|results| if arms.is_empty() { self.unknown_results(call) } else { results })
    }
}

fn leaves_block(operation: &Operation) -> bool {
    operation.is_return()
        || !operation.successors.is_empty()
        || operation.mnemonic().eq_ignore_ascii_case("unreachable")
}

impl Targets<'_> {
    /// Nothing may branch to the entry.
    fn find(&self, label: &str) -> Option<usize> {
        self.by_label.get(label).copied().filter(|&at| at > 0)
    }

    /// The blocks that can be reached, in reverse postorder: definitions come before their uses.
    fn order(&self) -> Option<Vec<usize>> {
        let successors = |block: &Block| {
            let labels = block.operations.last().into_iter().flat_map(|last| &last.successors);
            labels.map(|label| self.find(label)).collect::<Option<Vec<_>>>()
        };
        let successors = self.blocks.iter().map(successors).collect::<Option<Vec<_>>>()?;
        Some(reverse_postorder(self.blocks.len(), |at| successors[at].iter().copied()))
    }
}
