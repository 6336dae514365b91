//! The launches and inputs in question, as terms: sizes, parameters, and one thread's ids.

use crate::ir::{BufferId, Builtin, Interface, Scope};
use crate::term::{Interval, Role, Term};

#[derive(Clone)]
pub struct Launch {
    pub block: [Term; 3],
    pub grid: [Term; 3],
    pub cluster: [Term; 3],
    pub tid: [Term; 3],
    pub bid: [Term; 3],
    pub warp_size: i128,
    /// Read as signed, but a truth value as 0 or 1. For a pointer it is 1 if that is null, and otherwise 0.
    pub parameters: Vec<Term>,
    /// For each buffer, the size in bytes that the input or the user gives.
    pub sizes: Vec<Option<Term>>,
    /// What holds of the sizes and the parameters.
    pub facts: Term,
    pub may_alias: bool,
    /// A block barrier does not wait for threads that have ended.
    pub allows_exits: bool,
    /// Some thread of each of these launches breaks a promise of the kernel, so that no run counts.
    pub breaks_promise: bool,
}

impl Launch {
    /// The ids of a thread in a launch of these sizes.
    pub fn ids(role: Role, sizes: &[Term; 3]) -> [Term; 3] {
        std::array::from_fn(|axis| Term::variable(role, axis as u64, Interval::new(0, sizes[axis].range().high - 1)))
    }

    /// What holds of a thread's ids.
    pub fn id_facts(&self) -> Term {
        let ids = self.tid.iter().zip(&self.block).chain(self.bid.iter().zip(&self.grid));
        Term::all(ids.map(|(id, size)| id.below(size)))
    }

    /// What holds in every thread, everywhere.
    pub fn premises(&self) -> Term {
        self.facts.and(&self.id_facts())
    }

    pub fn builtin(&self, builtin: Builtin) -> Term {
        match builtin {
            Builtin::ThreadId(axis) => self.tid[axis as usize].clone(),
            Builtin::BlockId(axis) => self.bid[axis as usize].clone(),
            Builtin::BlockSize(axis) => self.block[axis as usize].clone(),
            Builtin::GridSize(axis) => self.grid[axis as usize].clone(),
            Builtin::ClusterSize(axis) => self.cluster[axis as usize].clone(),
            Builtin::Lane => self.flat_id().modulo(&self.warp_size.into()),
            Builtin::Warp => self.flat_id().div(&self.warp_size.into()),
            Builtin::WarpSize => self.warp_size.into(),
            Builtin::Threads => self.threads_per_block(),
            Builtin::Dimensions => (1..3).fold(1.into(), |fewer: Term, axis| {
                let is_flat = self.block[axis].equals(&1.into()).and(&self.grid[axis].equals(&1.into()));
                is_flat.select(&fewer, &(axis as i128 + 1).into())
            }),
        }
    }

    /// Whether barriers of this scope go on without the threads that have ended.
    pub fn excuses_exits(&self, scope: Scope) -> bool {
        scope == Scope::Warp || scope == Scope::Block && self.allows_exits
    }

    /// The condition under which the host passes null for the buffer.
    pub fn is_null(&self, interface: &Interface, buffer: BufferId) -> Term {
        let flag = interface.nullable_parameter(buffer).map(|id| &self.parameters[id.index()]);
        flag.map_or(Term::truth(false), |flag| (flag - 1).non_negative())
    }

    /// Whether the buffer may share bytes with a parameter.
    pub fn aliases(&self, interface: &Interface, buffer: BufferId) -> bool {
        self.may_alias && interface.may_overlap(buffer)
    }

    pub fn flat_id(&self) -> Term {
        flatten(&self.tid, &self.block)
    }

    /// The ids of the thread with this flat id.
    pub fn thread_at(&self, flat: &Term) -> [Term; 3] {
        let [x, y, z] = &self.block;
        match (y.is_true(), z.is_true()) {
            (true, true) => [flat.clone(), 0.into(), 0.into()],
            (false, true) => [flat.modulo(x), flat.div(x), 0.into()],
            _ => [flat.modulo(x), flat.div(x).modulo(y), flat.div(&(x * y))],
        }
    }

    pub fn threads_per_block(&self) -> Term {
        &self.block[0] * &self.block[1] * &self.block[2]
    }

    pub fn blocks(&self) -> Term {
        &self.grid[0] * &self.grid[1] * &self.grid[2]
    }

    /// The block's place in its cluster.
    pub fn rank(&self) -> Term {
        flatten(&std::array::from_fn(|axis| self.bid[axis].modulo(&self.cluster[axis])), &self.cluster)
    }

    /// Terms that are equal in two threads exactly when those are in one group of this scope.
    pub fn group(&self, scope: Scope) -> Vec<Term> {
        match scope {
            Scope::Thread => [&self.bid[..], &self.tid[..]].concat(),
            Scope::Warp => [&self.bid[..], &[self.builtin(Builtin::Warp)]].concat(),
            Scope::Block => self.bid.to_vec(),
            Scope::Cluster => self.bid.iter().zip(&self.cluster).map(|(id, size)| id.div(size)).collect(),
            Scope::Device => Vec::new(),
        }
    }

    /// Whether the mask has this lane's bit.
    pub fn has_lane(&self, mask: &Term, lane: &Term) -> Term {
        bit(&mask.wrap(self.warp_size.clamp(1, 64) as u32), lane)
    }
}

fn flatten(ids: &[Term; 3], sizes: &[Term; 3]) -> Term {
    (&ids[2] * &sizes[1] + &ids[1]) * &sizes[0] + &ids[0]
}

/// Whether bit `index` of `value` is set.
pub fn bit(value: &Term, index: &Term) -> Term {
    let Some(mask) = value.constant() else { return !value.div(&index.pow2()).modulo(&2.into()).is_zero() };
    // A constant mask is a few runs of bits, and a run is a pair of comparisons.
    let edges = (1..66).filter(|edge| (mask >> edge) & 1 != (mask >> (edge - 1)) & 1);
    edges.fold(Term::truth(mask & 1 == 1), |below, edge| {
        (index - edge).non_negative().select(&Term::truth((mask >> edge) & 1 == 1), &below)
    })
}
