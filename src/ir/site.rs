//! Names for the places of a kernel. `model::lower` gives them out, so instructions in a flow graph have none.

use super::{Access, index_type};

index_type! {
    /// A place where a kernel does something that a question can be about. Users name sites by these numbers.
    Site
}

index_type! {
    /// Names a block or loop. Unique in its kernel.
    Label
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum SiteKind {
    Load,
    Store,
    Atomic,
    Barrier,
    Assert,
    /// Any place of the source, as one where a thread may use something flawed.
    Misuse,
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
        ["load", "store", "atomic", "barrier", "assert", "misuse"][self as usize]
    }
}

/// The sites of one instruction.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Sites([Option<Site>; 3]);

/// Which of an instruction's events a site is. A copy can have all three.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum SiteRole {
    /// A load, store, update, barrier or assertion, or the write of a copy.
    Main,
    /// The read of a copy.
    Source,
    /// The access to a barrier object.
    Mbarrier,
}

impl std::ops::Index<SiteRole> for Sites {
    type Output = Site;

    fn index(&self, role: SiteRole) -> &Site {
        self.0[role as usize].as_ref().expect("each event of a model's instruction has a site")
    }
}

impl Sites {
    pub fn set(&mut self, role: SiteRole, site: Site) {
        self.0[role as usize] = Some(site);
    }

    pub fn contains(&self, site: Site) -> bool {
        self.0.contains(&Some(site))
    }
}
