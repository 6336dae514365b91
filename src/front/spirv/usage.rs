//! How the code uses each variable, which decides whether it needs memory at all.

use rustc_hash::{FxHashMap, FxHashSet};
use spirv::Op;

use super::instruction::{Id, Instruction};
use super::module::Module;

/// Longer chains of access chains are not followed to their variable.
const MAX_STEPS: usize = 16;

/// A literal may be taken for an id, which costs a variable nothing but a stack slot.
#[derive(Default)]
pub struct Usage {
    /// The ids that are used otherwise than as the address of a load or a store.
    pub escaping: FxHashSet<Id>,
    /// The variables that only ever hold one constant, and are indexed by what is no constant. Shaders have no other
    /// way to look something up in a table.
    pub tables: FxHashMap<Id, Id>,
}

impl Usage {
    pub fn of(module: &Module) -> Self {
        let code = || module.globals.values().chain(module.code());
        let is_chain = |it: &Instruction| it.is(Op::AccessChain) || it.is(Op::InBoundsAccessChain);
        let bases: FxHashMap<_, _> = code().filter(|it| is_chain(it)).map(|it| (it.result, it.word(0))).collect();
        let root =
            |id| std::iter::successors(Some(id), |id| bases.get(id).copied()).take(MAX_STEPS).last().unwrap_or(id);
        let (mut usage, mut indexed, mut changing) = (Self::default(), FxHashSet::default(), FxHashSet::default());
        for it in code() {
            let (first, mut contents) = (it.word(0), None);
            let others = match it.op {
                Ok(Op::Load) => &[],
                Ok(Op::Store) => {
                    contents = Some((first, it.word(1)));
                    it.operands.get(1..2).unwrap_or_default()
                }
                Ok(Op::Variable) => {
                    contents = it.operands.get(1).map(|&initializer| (it.result, initializer));
                    it.rest(1)
                }
                _ if is_chain(it) => {
                    usage.escaping.insert(first);
                    indexed.extend(it.rest(1).iter().any(|&id| module.integer(id).is_none()).then(|| root(first)));
                    // The variable at the end of a chain that is too long to follow would be missed.
                    changing.extend(bases.contains_key(&root(it.result)).then(|| root(first)));
                    it.rest(1)
                }
                Ok(op)
                    if op.is_type()
                        || op == Op::Constant
                        || op == Op::ExtInst && module.globals.contains_key(&it.result) =>
                {
                    &[]
                }
                _ => it.rest(0),
            };
            usage.escaping.extend(others);
            changing.extend(others.iter().map(|&id| root(id)));
            if let Some((pointer, value)) = contents
                && (bases.contains_key(&pointer) || *usage.tables.entry(pointer).or_insert(value) != value)
            {
                changing.insert(root(pointer));
            }
        }
        usage
            .tables
            .retain(|id, value| indexed.contains(id) && !changing.contains(id) && module.globals.contains_key(value));
        usage
    }
}
