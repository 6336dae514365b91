//! How the code uses each variable, which decides whether it needs memory at all.

use rustc_hash::{FxHashMap, FxHashSet};
use spirv::Op;

use super::instruction::{Id, Instruction};
use super::module::Module;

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
        let roots = roots(&bases);
        let root = |id| roots.get(&id).copied().unwrap_or(id);
        let mut usage = Self::default();
        let mut indexed = FxHashSet::default();
        let mut changing = FxHashSet::default();
        for it in code() {
            let first = it.word(0);
            let mut contents = None;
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
                    it.rest(1)
                }
                Ok(op) if op.is_type() || op == Op::Constant => &[],
                // Debug information.
                Ok(Op::ExtInst) if module.globals.contains_key(&it.result) => &[],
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

/// The pointer that each chain of access chains starts from.
fn roots(bases: &FxHashMap<Id, Id>) -> FxHashMap<Id, Id> {
    let mut roots = FxHashMap::default();
    for &start in bases.keys() {
        let mut path = Vec::new();
        let mut id = start;
        while let (Some(&base), false) = (bases.get(&id), roots.contains_key(&id)) {
            // Marked at once, so that a malformed cycle ends.
            roots.insert(id, id);
            path.push(id);
            id = base;
        }
        let root = roots.get(&id).copied().unwrap_or(id);
        roots.extend(path.into_iter().map(|id| (id, root)));
    }
    roots
}
