//! Numbers the places where a kernel does something that a question can be about.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::{Kernel, walk_instructions};
use crate::ir::{Access, Action, Instruction, index_type};

index_type! {
    /// An index into [`Kernel::sites`].
    Site
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum SiteKind {
    Load,
    Store,
    Atomic,
    Barrier,
    Assert,
}

impl SiteKind {
    pub fn of_access(access: &Access, writes: bool) -> Self {
        match (access.atomic, writes) {
            (Some(_), _) => Self::Atomic,
            (None, true) => Self::Store,
            (None, false) => Self::Load,
        }
    }

    pub fn name(self) -> &'static str {
        ["load", "store", "atomic", "barrier", "assert"][self as usize]
    }
}

#[derive(Clone, Copy, Debug)]
pub struct SiteInfo<'a> {
    pub kind: SiteKind,
    pub instruction: &'a Instruction,
    /// Its place among the [`Sites`] of the instruction.
    position: usize,
    is_late: bool,
}

/// The sites of one instruction. A copy has up to three: its read, its write, and the update of a barrier object.
#[derive(Clone, Copy, Debug, Default)]
pub struct Sites([Option<Site>; 3]);

impl Sites {
    pub fn first(self) -> Site {
        self.nth(0)
    }

    /// In the order of [`Action::accesses`].
    pub fn nth(self, position: usize) -> Site {
        self.0[position].expect("each event of an instruction has a site")
    }

    /// That of [`Action::object_access`].
    pub fn last(self) -> Site {
        self.nth(self.0.iter().flatten().skip(1).count())
    }
}

/// The sites of each instruction of a kernel, which must stay where it is in memory.
#[derive(Default)]
pub struct Numbering(FxHashMap<*const Instruction, Sites>);

impl Numbering {
    pub fn of(kernel: &Kernel) -> Self {
        let mut numbering = Self::default();
        for (index, site) in kernel.sites().iter().enumerate() {
            numbering.0.entry(site.instruction).or_default().0[site.position] = Some(Site::new(index));
        }
        numbering
    }

    pub fn sites(&self, instruction: &Instruction) -> Sites {
        self.0.get(&std::ptr::from_ref(instruction)).copied().unwrap_or_default()
    }
}

impl Kernel {
    /// In program order, and then the late accesses in program order. Users name sites by these numbers.
    pub fn sites(&self) -> Vec<SiteInfo<'_>> {
        let mut sites = Vec::new();
        walk_instructions(&self.body, &mut |instruction| {
            let kinds = kinds(&instruction.action).into_iter().enumerate();
            sites.extend(kinds.map(|(position, (kind, is_late))| SiteInfo { kind, instruction, position, is_late }));
        });
        sites.sort_by_key(|site| site.is_late);
        sites
    }
}

/// The kind of each of an action's sites, and whether it is late.
fn kinds(action: &Action) -> SmallVec<[(SiteKind, bool); 3]> {
    let describe = |access: &Access, writes| (SiteKind::of_access(access, writes), access.is_late);
    match action {
        Action::Barrier(_) => [(SiteKind::Barrier, false)].into_iter().collect(),
        Action::Assert(_) => [(SiteKind::Assert, false)].into_iter().collect(),
        _ => {
            let data = action.accesses().into_iter().map(|(access, writes)| describe(access, writes));
            data.chain(action.object_access().map(|object| describe(&object.access, object.writes))).collect()
        }
    }
}
