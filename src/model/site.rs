//! Numbers the places where a kernel does something that a question can be about.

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
}

impl Kernel {
    /// In program order. A copy has two: its read, then its write.
    pub fn sites(&self) -> Vec<SiteInfo<'_>> {
        let mut sites = Vec::new();
        walk_instructions(&self.body, &mut |instruction| {
            let mut add = |kind| sites.push(SiteInfo { kind, instruction });
            match &instruction.action {
                Action::Barrier(_) => add(SiteKind::Barrier),
                Action::Assert(_) => add(SiteKind::Assert),
                action => {
                    action.accesses().into_iter().for_each(|(access, writes)| add(SiteKind::of_access(access, writes)))
                }
            }
        });
        sites
    }
}
