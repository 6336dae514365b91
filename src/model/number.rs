//! Numbers the sites and the branches of a tree, once, when it is made.

use itertools::Itertools;
use rustc_hash::FxHashSet;

use super::{Body, Branch, Loop, SiteInfo, Statement, walk, walk_instructions};
use crate::ir::{Access, Action, Instruction, Location, Site, SiteKind, SiteRole};

/// Sites are in program order, then the late ones in program order, and then one for misuses at each location in order.
/// Gives the table of them.
pub(super) fn number(body: &mut Body) -> Vec<SiteInfo> {
    let mut numbering = Numbering::default();
    numbering.body(body);
    numbering.takes_late = true;
    numbering.body(body);
    let mut locations = FxHashSet::default();
    walk_instructions(body, &mut |instruction| _ = locations.insert(&instruction.location));
    walk(body, &mut |statement| {
        if let Statement::If { location, .. } = statement {
            locations.insert(location);
        }
    });
    let misuse = |location: &Location| SiteInfo { location: location.clone(), kind: SiteKind::Misuse };
    numbering.sites.extend(locations.into_iter().sorted().map(misuse));
    numbering.sites
}

#[derive(Default)]
struct Numbering {
    sites: Vec<SiteInfo>,
    branches: usize,
    takes_late: bool,
}

impl Numbering {
    fn body(&mut self, body: &mut Body) {
        for statement in body {
            match statement {
                Statement::Do(instruction) => self.instruction(instruction),
                Statement::If { id, then, otherwise, .. } => {
                    if !self.takes_late {
                        *id = Branch::new(self.branches);
                        self.branches += 1;
                    }
                    self.body(then);
                    self.body(otherwise);
                }
                Statement::Block { body, .. } | Statement::Loop(Loop { body, .. }) => self.body(body),
                Statement::Break(..) | Statement::Continue(..) | Statement::Return => {}
            }
        }
    }

    fn instruction(&mut self, instruction: &mut Instruction) {
        for event in events(&instruction.action).into_iter().filter(|event| event.is_late == self.takes_late) {
            instruction.sites.set(event.role, Site::new(self.sites.len()));
            self.sites.push(SiteInfo { kind: event.kind, location: instruction.location.clone() });
        }
        if let Action::Each { body, .. } = &mut instruction.action {
            body.iter_mut().for_each(|inner| self.instruction(inner));
        }
    }
}

struct UnnumberedSite {
    role: SiteRole,
    kind: SiteKind,
    is_late: bool,
}

fn events(action: &Action) -> Vec<UnnumberedSite> {
    let of_access = |role, access: &Access, writes| UnnumberedSite {
        role,
        kind: SiteKind::of_access(access, writes),
        is_late: access.is_late,
    };
    let mut events = Vec::new();
    for (access, writes) in action.accesses() {
        let is_source = !writes && matches!(action, Action::Transfer(_));
        events.push(of_access(if is_source { SiteRole::Source } else { SiteRole::Main }, access, writes));
    }
    events.extend(action.object_access().map(|it| of_access(SiteRole::Mbarrier, &it.access, it.direction.writes())));
    match action {
        Action::Barrier(_) => {
            events.push(UnnumberedSite { role: SiteRole::Main, kind: SiteKind::Barrier, is_late: false })
        }
        Action::Assert(_) => {
            events.push(UnnumberedSite { role: SiteRole::Main, kind: SiteKind::Assert, is_late: false })
        }
        _ => {}
    }
    events
}
