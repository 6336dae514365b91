//! Traces each pointer that a launch passes to its root: an allocation, or a pointer that the host was given or loaded.
//!
//! Pointers with one root overlap as their offsets say. Those with different roots are taken not to overlap, as the
//! pointer parameters of a kernel are by default, unless the host may have made one a copy of the other.

use itertools::Itertools;

use super::copies::PointerCopies;
use super::model_value;
use super::site::LaunchSite;
use crate::ir::{Action, BufferId, LaunchWords, Op, ParameterId, ParameterKind, Type};
use crate::model::Kernel;
use crate::term::{Role, Roles, Term, TermKind, visit_all};

/// Of the choices between pointers at one site.
const MOST_SPLITS: usize = 6;

#[derive(Clone)]
pub struct Placement {
    pub parameter: ParameterId,
    pub buffer: BufferId,
    pub root: Term,
    /// In bytes.
    pub offset: Term,
}

/// The site, split until each of its pointers has one root.
pub fn cases(site: LaunchSite, model: &Kernel, kernel: &Kernel, copies: &PointerCopies) -> Vec<LaunchSite> {
    let pointers = kernel.interface.parameter_ids().filter_map(|id| match kernel.interface.parameter(id).kind {
        ParameterKind::Buffer(buffer) if id.index() + LaunchWords::PARAMETERS < site.words.len() => Some((id, buffer)),
        _ => None,
    });
    Tracer { model, copies, pointers: pointers.collect() }.split(site, MOST_SPLITS)
}

struct Tracer<'a> {
    model: &'a Kernel,
    copies: &'a PointerCopies<'a>,
    pointers: Vec<(ParameterId, BufferId)>,
}

impl Tracer<'_> {
    fn split(&self, mut site: LaunchSite, splits: usize) -> Vec<LaunchSite> {
        let address = |id: ParameterId| unwrapped(&site.words[LaunchWords::PARAMETERS + id.index()]);
        let addresses = self.pointers.iter().map(|(id, _)| address(*id)).collect_vec();
        if let Some(test) = addresses.iter().find_map(|address| self.choice_in(address)).filter(|_| splits > 0) {
            let case = |truth: bool| {
                let decided = site.mapped(&mut |term| term.replace(&test, &Term::truth(truth)));
                decided.given(&if truth { test.clone() } else { !&test })
            };
            return [true, false].into_iter().filter_map(case).flat_map(|it| self.split(it, splits - 1)).collect();
        }
        let placed = self.pointers.iter().zip(&addresses).filter(|(_, address)| address.constant().is_none());
        let placements = placed.map(|(&(parameter, buffer), address)| {
            let roots = address.symbols(Roles::ALL).into_iter().filter(|it| self.is_root(it, it == address));
            let root = roots.exactly_one().ok()?;
            let offset = Some(address - &root).filter(|offset| !offset.contains(&root))?;
            Some(Placement { parameter, buffer, root, offset })
        });
        let placements = placements.collect_vec();
        site.has_lost_pointer = placements.iter().any(Option::is_none);
        site.placements = placements.into_iter().flatten().collect();
        let roots = site.placements.iter().map(|it| &it.root).unique().collect_vec();
        site.has_lost_pointer |= roots.iter().tuple_combinations().any(|(a, b)| self.may_coincide(a, b, &site.guard));

        // Buffers that overlap are not null, so a root that several share is null in a case of its own.
        let shared = site.placements.iter().map(|it| it.root.clone()).duplicates();
        let nulls = shared.filter_map(|root| {
            let null = site.given(&root.is_zero())?.mapped(&mut |term| term.replace(&root, &0.into()));
            Some(self.split(null, splits))
        });
        let mut cases = nulls.flatten().collect_vec();
        cases.insert(0, site);
        cases
    }

    /// The host may also have compared the two.
    fn may_coincide(&self, a: &Term, b: &Term, guard: &Term) -> bool {
        let value = |root: &Term| model_value(root.name()?);
        value(a).zip(value(b)).is_some_and(|(a, b)| self.copies.may_coincide(a, b))
            || guard
                .conjuncts()
                .iter()
                .any(|test| test.kind() == TermKind::Zero && test.contains(a) && test.contains(b))
    }

    /// An integer counts as a pointer only if it is passed as one just as it is.
    fn is_root(&self, symbol: &Term, is_whole: bool) -> bool {
        let Some(value) = symbol.name().and_then(model_value) else { return symbol.role() == Some(Role::Base) };
        let definition = self.model.find_instruction(|it| it.results.contains(&value));
        definition.is_some_and(|it| matches!(it.action, Action::Compute(Op::Any | Op::Unset, _)))
            && (is_whole || self.model.type_of(value) == Type::Pointer)
    }

    /// A condition that decides which root an address has.
    fn choice_in(&self, address: &Term) -> Option<Term> {
        let has_root =
            |term: &Term| term.symbols(Roles::of(&[Role::Havoc, Role::Base])).iter().any(|it| self.is_root(it, false));
        let mut choice = None;
        visit_all([address], Roles::ALL, |part| {
            if matches!(part.kind(), TermKind::If | TermKind::Product) && has_root(part) {
                choice = part.operands().iter().find(|it| it.is_condition()).cloned().or(choice.take());
            }
        });
        choice
    }
}

/// An address stays within its allocation, so it does not wrap.
fn unwrapped(address: &Term) -> Term {
    if address.kind() == TermKind::Wrap(64) { address.operands()[0].clone() } else { address.clone() }
}
