//! Finds the tests of a barrier object that amount to a wait: when one fails, the thread can only test again.
//!
//! Claim: a thread at such a test has no effect until a test of the same object and parity succeeds, and then gets to
//! `exit`. Of the values that it keeps, only those in `assigned` may have changed.

use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use super::code::Code;
use crate::ir::*;
use crate::model::Kernel;

/// Of the instructions between two tests.
const MOST_STEPS: usize = 400;

pub struct Poll {
    pub exit: usize,
    pub assigned: Vec<Value>,
    /// Of all its tests.
    pub sites: Vec<Site>,
}

struct PollFinder<'a, 'k> {
    kernel: &'k Kernel,
    code: &'a [Code<'k>],
    definitions: FxHashMap<Value, (&'k Op, &'k [Value])>,
}

/// The address and the parity.
fn test_at(code: &Code) -> Option<[Value; 2]> {
    match code {
        Code::Do(Instruction { action: Action::Mbarrier(address, MbarrierOp::Test { parity }), .. }) => {
            Some([*address, *parity])
        }
        _ => None,
    }
}

pub(super) fn polls(kernel: &Kernel, code: &[Code]) -> FxHashMap<usize, Poll> {
    let mut tests = (0..code.len()).filter(|pc| test_at(&code[*pc]).is_some()).peekable();
    if tests.peek().is_none() {
        return FxHashMap::default();
    }
    let definitions = code.iter().filter_map(|step| match step {
        Code::Do(Instruction { action: Action::Compute(op, operands), results, .. }) => {
            Some((results[0], (op, &operands[..])))
        }
        _ => None,
    });
    let finder = PollFinder { kernel, code, definitions: definitions.collect() };
    tests.filter_map(|pc| Some((pc, finder.poll(pc)?))).collect()
}

impl PollFinder<'_, '_> {
    fn poll(&self, first: usize) -> Option<Poll> {
        let mut tests = vec![first];
        let mut assigned = Vec::new();
        let mut exits = FxHashSet::default();
        let mut sites = Vec::new();
        while let Some(&Code::Do(test)) = tests.get(sites.len()).map(|pc| &self.code[*pc]) {
            let pc = tests[sites.len()];
            sites.push(test.sites[SiteRole::Mbarrier]);
            let result = *test.results.first()?;
            assigned.push(result);
            exits.insert(self.after_success(pc, result));
            for next in self.after_failure(pc, result, &mut assigned)? {
                if !tests.contains(&next) {
                    tests.push(next);
                }
            }
        }
        let operands = test_at(&self.code[first])?;
        let is_alike = |pc: &usize| {
            test_at(&self.code[*pc])
                .is_some_and(|own| own.iter().zip(operands).all(|(a, b)| self.is_same(*a, b, &assigned)))
        };
        let exit = exits.iter().copied().next().filter(|_| exits.len() == 1 && tests.iter().all(is_alike))?;
        Some(Poll { exit, assigned, sites })
    }

    /// Both are one function of values that stay as they are.
    fn is_same(&self, a: Value, b: Value, assigned: &[Value]) -> bool {
        let mut seen = FxHashSet::default();
        let mut pending = vec![(a, b)];
        while let Some((a, b)) = pending.pop() {
            match (self.definitions.get(&a), self.definitions.get(&b)) {
                _ if !seen.insert((a, b)) => {}
                (Some((Op::Unknown(_) | Op::Any | Op::Unset | Op::Token, _)), _) => return false,
                (Some((op, own)), Some((other, theirs)))
                    if op == other && self.kernel.type_of(a) == self.kernel.type_of(b) =>
                {
                    pending.extend(own.iter().copied().zip(theirs.iter().copied()));
                }
                _ if a == b && !assigned.contains(&a) => {}
                _ => return false,
            }
        }
        true
    }

    /// Where the result alone settles it.
    fn truth(&self, value: Value, (result, truth): (Value, u64), depth: u32) -> Option<u64> {
        if value == result {
            return Some(truth);
        }
        let (op, operands) = self.definitions.get(&value).filter(|_| depth < 8)?;
        let bits = |value: Value| self.kernel.type_of(value).bits();
        let operand = |it: &Value| Some((self.truth(*it, (result, truth), depth + 1)?, bits(*it)));
        Some(evaluate(op, &operands.iter().map(operand).collect::<Option<SmallVec<[_; 3]>>>()?, bits(value))?.bits)
    }

    /// The first place with an effect, an open test or an assignment.
    fn after_success(&self, test: usize, result: Value) -> usize {
        let mut pc = test + 1;
        loop {
            pc = match self.code[pc] {
                Code::Do(Instruction { action: Action::Compute(..), .. }) => pc + 1,
                Code::Branch { condition, otherwise, .. }
                    if let Some(truth) = self.truth(condition, (result, 1), 0) =>
                {
                    if truth == 0 {
                        otherwise
                    } else {
                        pc + 1
                    }
                }
                Code::Jump { to, receivers: [], .. } if to > pc => to,
                _ => return pc,
            };
        }
    }

    /// The tests that come next. `None` if anything else can.
    fn after_failure(&self, test: usize, result: Value, assigned: &mut Vec<Value>) -> Option<Vec<usize>> {
        let mut tests = Vec::new();
        let mut seen = FxHashSet::default();
        let mut pending = vec![test + 1];
        while let Some(pc) = pending.pop() {
            match self.code[pc] {
                _ if !seen.insert(pc) => {}
                _ if seen.len() > MOST_STEPS => return None,
                ref step if test_at(step).is_some() => tests.push(pc),
                Code::Do(Instruction { action: Action::Compute(..), .. }) => pending.push(pc + 1),
                Code::Branch { condition, otherwise, .. } => match self.truth(condition, (result, 0), 0) {
                    Some(truth) => pending.push(if truth == 0 { otherwise } else { pc + 1 }),
                    None => pending.extend([otherwise, pc + 1]),
                },
                Code::Jump { to, receivers, .. } => {
                    assigned.extend(receivers);
                    pending.push(to);
                }
                Code::Enter { repeat, .. } => {
                    assigned.extend(&repeat.parameters);
                    pending.push(pc + 1);
                }
                Code::Do(_) | Code::Element { .. } | Code::Return => return None,
            }
        }
        Some(tests).filter(|tests| !tests.is_empty())
    }
}
