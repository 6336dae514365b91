//! States a site's terms as conditions, sizes and aliases over the kernel's parameters and the host's own values.
//!
//! Claim: each launch of the site satisfies them. Each is true wherever the guard holds, and what cannot be stated is
//! left out.

use std::sync::Arc;

use indexmap::{IndexMap, IndexSet};
use itertools::Itertools;

use super::pointers::Placement;
use super::site::LaunchSite;
use super::tidy::essential;
use super::{HostLaunch, HostPath, model_value};
use crate::ir::{Axis, LaunchWords, Parameter, ParameterId, ParameterKind, Space, Type, mask};
use crate::launch::{Alias, AssumedLaunch};
use crate::model::Kernel;
use crate::question::{Expr, Operator, Vocabulary, spell_condition, spell_number};
use crate::solve::FactBase;
use crate::term::{Bounds, Interval, Role, Roles, SymbolName, Term, TermKind};

struct FactWriter<'a> {
    model: &'a Kernel,
    kernel: &'a Kernel,
    known: FactBase,
    /// The terms that a parameter stands for: symbols, narrowed symbols, and tests of pointers for null.
    names: IndexMap<Term, ParameterId>,
    roots: Vec<Term>,
    extra_parameters: Vec<Parameter>,
    inputs: Vec<ParameterId>,
    nameless: Vec<ParameterId>,
    assumed: AssumedLaunch,
    implied: Vec<Expr>,
}

pub fn state(site: LaunchSite, model: &Arc<Kernel>, kernel: &Kernel) -> HostLaunch {
    let mut writer = FactWriter {
        model,
        kernel,
        known: FactBase::of(&site.guard),
        names: IndexMap::new(),
        roots: site.placements.iter().map(|it| it.root.clone()).collect(),
        extra_parameters: Vec::new(),
        inputs: Vec::new(),
        nameless: Vec::new(),
        implied: Vec::new(),
        assumed: AssumedLaunch { may_alias: site.has_lost_pointer, ..AssumedLaunch::default() },
    };
    writer.name_arguments(&site);
    writer.state_geometry(&site);
    writer.state_arguments(&site);
    writer.state_memory(&site);
    writer.state_guard(&site.guard);
    let site = LaunchSite { has_lost_pointer: writer.assumed.may_alias, ..site };
    let FactWriter { extra_parameters, inputs, nameless, assumed, implied, names, .. } = writer;
    HostLaunch {
        function: model.interface.name.clone(),
        location: site.location.clone(),
        extra_parameters,
        inputs,
        nameless,
        assumed,
        implied,
        path: HostPath::new(model.clone(), site, names.into_iter().collect()),
    }
}

impl<'a> FactWriter<'a> {
    fn arguments<'s>(
        &self,
        site: &'s LaunchSite,
    ) -> impl Iterator<Item = (ParameterId, &'a Parameter, &'s Term)> + use<'a, 's> {
        let interface = &self.kernel.interface;
        itertools::izip!(interface.parameter_ids(), &interface.parameters, &site.words[LaunchWords::PARAMETERS..])
    }

    /// An input that is passed as it is needs no parameter of its own, unless the host has another name for it.
    fn name_arguments(&mut self, site: &LaunchSite) {
        for (id, parameter, word) in self.arguments(site) {
            let is_passed = matches!(parameter.kind, ParameterKind::Integer(_)) && self.is_leaf(word);
            let is_own = self.host_name(word).is_none_or(|name| name == parameter.name);
            if is_passed && is_own && !self.names.contains_key(word) {
                self.names.insert(word.clone(), id);
                self.state_range(id, word.range(), parameter.kind);
                self.inputs.extend(word.mentions(Role::Havoc).then_some(id));
            }
        }
        // The kernel's own name for a narrowed number, or for a choice among nameless ones, keeps that out of all other facts.
        for (id, parameter, word) in self.arguments(site) {
            let is_cumbersome = match word.kind() {
                TermKind::Wrap(_) => word.operands()[0].symbol().is_some(),
                TermKind::If => self.has_nameless_part(word),
                _ => false,
            };
            if is_cumbersome && matches!(parameter.kind, ParameterKind::Integer(_)) && !self.names.contains_key(word) {
                self.equate(Expr::Parameter(id), word);
                self.names.insert(word.clone(), id);
            }
        }
        // A stride that the host converts with an element's size is easier to speak of than the two numbers behind it.
        for (id, _, word) in self.arguments(site) {
            let quotient = if let TermKind::Wrap(_) = word.kind() { &word.operands()[0] } else { word };
            let is_passed = |symbol: &Term| site.words.iter().any(|other| other != word && other.contains(symbol));
            if let (TermKind::Div, [_, divisor]) = (quotient.kind(), quotient.operands())
                && divisor.symbols(Roles::ALL).iter().exactly_one().is_ok_and(|symbol| !is_passed(symbol))
            {
                self.inputs.push(id);
            }
        }
        for Placement { parameter, root, .. } in site.placements.iter().filter(|it| it.offset.constant() == Some(0)) {
            self.names.entry(root.is_zero()).or_insert(*parameter);
        }
    }

    fn state_geometry(&mut self, site: &LaunchSite) {
        let sizes = [(LaunchWords::BLOCK, Expr::BlockSize as fn(Axis) -> Expr), (LaunchWords::GRID, Expr::GridSize)];
        for ((first, size), axis) in sizes.into_iter().cartesian_product(Axis::ALL) {
            self.equate(size(axis), &site.words[first + axis as usize]);
        }
    }

    fn state_arguments(&mut self, site: &LaunchSite) {
        for (id, parameter, word) in self.arguments(site) {
            let placement = site.placements.iter().find(|it| it.parameter == id);
            let value = match (parameter.kind, placement) {
                (ParameterKind::Buffer(_), Some(it)) => it.root.is_zero().and(&it.offset.is_zero()),
                (ParameterKind::Buffer(_), None) => word.is_zero(),
                (ParameterKind::Float(bits), _) => {
                    self.assumed.arguments.extend(word.constant().map(|value| (id, value as u64 & mask(bits))));
                    continue;
                }
                _ => word.clone(),
            };
            let value = self.known.simplify(&value, &mut Default::default());
            if self.names.get(&value) != Some(&id) && (value.constant().is_some() || !self.is_about_pointers(&value)) {
                self.equate(Expr::Parameter(id), &value);
            }
        }
    }

    fn state_memory(&mut self, site: &LaunchSite) {
        let interface = &self.kernel.interface;
        let is_dynamic = |id: &_| interface.buffer(*id).space == Space::Shared && interface.buffer(*id).size.is_none();
        for buffer in interface.buffer_ids().filter(is_dynamic) {
            let bytes = spell_number(&site.words[LaunchWords::SHARED_BYTES], self);
            self.assumed.sizes.extend(bytes.map(|bytes| (buffer, bytes)));
        }
        for own @ Placement { buffer, root, offset, .. } in &site.placements {
            let allocation = site.allocations.iter().filter(|(address, _)| address == root).exactly_one().ok();
            // Bounds count from the pointer, which must not lie before its allocation.
            let left = allocation.filter(|_| self.known.is_non_negative(offset)).map(|(_, bytes)| bytes - offset);
            let left = left.map(|left| if self.known.is_non_negative(&left) { left } else { left.maximum(&0.into()) });
            let left = left.and_then(|left| spell_number(&left, self));
            self.assumed.sizes.extend(left.map(|bytes| (*buffer, bytes)));
            let first = site.placements.iter().find(|it| it.root == *root).unwrap_or(own);
            match (first.buffer != *buffer).then(|| spell_number(&(offset - &first.offset), self)) {
                Some(Some(offset)) => {
                    self.assumed.aliases.push(Alias { buffer: *buffer, target: first.buffer, offset })
                }
                Some(None) => self.assumed.may_alias = true,
                None => {}
            }
        }
    }

    /// Of the host's tests, those that say something of what has a name by now, directly or through other inputs.
    fn state_guard(&mut self, guard: &Term) {
        let mut open = guard.conjuncts().iter().collect_vec();
        let mut stated = IndexMap::new();
        while let Some(position) = open.iter().position(|test| self.is_telling(test)) {
            let test = open.remove(position);
            stated.extend(spell_condition(test, self).map(|condition| (test.clone(), condition)));
        }
        let essential = essential(stated.keys().cloned().collect());
        for (test, condition) in stated {
            self.implied.extend((!essential.contains(&test)).then(|| condition.clone()));
            self.assume(condition);
        }
    }

    fn is_telling(&self, test: &Term) -> bool {
        let symbols = self.leaves(test);
        let is_named = |symbol: &Term| self.names.contains_key(symbol) || self.names.contains_key(&symbol.is_zero());
        let is_input = |symbol: &Term| self.host_name(symbol).is_some() && symbol.operands().is_empty();
        symbols.iter().any(is_named) && symbols.iter().all(|symbol| is_named(symbol) || is_input(symbol))
    }

    /// A symbol, or a choice that says no more than one: by a test of what has no name, it may take any value from outside.
    /// So it is with each option that a host reads from its command line.
    fn is_leaf(&self, term: &Term) -> bool {
        if term.kind() != TermKind::If {
            return term.symbol().is_some();
        }
        let parts = reachable(term, |part| if part.kind() == TermKind::If { &part.operands()[1..] } else { &[] });
        let (choices, arms): (Vec<_>, Vec<_>) = parts.into_iter().partition(|it| it.kind() == TermKind::If);
        let tests = || choices.iter().map(|choice| &choice.operands()[0]);
        let is_free = |arm: &Term| {
            let value = if let TermKind::Wrap(_) = arm.kind() { &arm.operands()[0] } else { arm };
            value.role() == Some(Role::Havoc) && !self.is_pointer(value) && !tests().any(|test| test.contains(value))
        };
        arms.into_iter().any(is_free) && tests().any(|test| self.has_nameless_part(test))
    }

    fn leaves(&self, term: &Term) -> Vec<Term> {
        let parts =
            reachable(term, |it| if it.kind() == TermKind::If && self.is_leaf(it) { &[] } else { it.operands() });
        parts.into_iter().filter(|part| self.is_leaf(part)).cloned().collect()
    }

    fn has_nameless_part(&self, term: &Term) -> bool {
        term.symbols(Role::Havoc).iter().any(|it| self.host_name(it).is_none() && !self.is_pointer(it))
    }

    fn is_about_pointers(&self, term: &Term) -> bool {
        !self.names.contains_key(term) && term.symbols(Roles::ALL).iter().any(|symbol| self.is_pointer(symbol))
    }

    fn is_pointer(&self, symbol: &Term) -> bool {
        symbol.name().and_then(model_value).is_some_and(|value| self.model.type_of(value) == Type::Pointer)
            || matches!(symbol.name(), Some(SymbolName::Base(_)))
            || self.roots.contains(symbol)
    }

    fn equate(&mut self, left: Expr, term: &Term) {
        let right = spell_number(term, self);
        right.into_iter().for_each(|right| self.assume(Expr::equal(left.clone(), right)));
    }

    fn assume(&mut self, condition: Expr) {
        self.assumed.conditions.extend(Some(condition).filter(|it| *it != Expr::Truth(true)));
    }

    fn host_name(&self, symbol: &Term) -> Option<&'a str> {
        self.model.values[model_value(symbol.name()?)?.index()].origin.as_deref()
    }

    /// A name that the kernel or the launch uses for something else gets `host.` before it.
    fn add_parameter(&mut self, symbol: &Term) -> Option<ParameterId> {
        let range = symbol.range();
        let bits = [32, 64].into_iter().find(|bits| Interval::signed(*bits).covers(range))?;
        let own =
            self.host_name(symbol).unwrap_or(if symbol.role() == Some(Role::Counter) { "iteration" } else { "value" });
        let interface = &self.kernel.interface;
        let taken = interface.parameters.iter().chain(&self.extra_parameters).map(|it| &it.name);
        let taken = taken.chain(interface.buffers.iter().map(|it| &it.name)).collect_vec();
        let qualified = format!("host.{own}");
        let mut names =
            [own.to_owned(), qualified.clone()].into_iter().chain((2..).map(|it| format!("{qualified}.{it}")));
        let is_of_launch = |name: &str| name.starts_with("grid.") || name.starts_with("block.");
        let name = names.find(|name| !taken.contains(&name) && !is_of_launch(name))?;
        let id = ParameterId::new(interface.parameters.len() + self.extra_parameters.len());
        self.extra_parameters.push(Parameter {
            name,
            position: None,
            kind: ParameterKind::Integer(bits),
            is_unsigned: false,
        });
        if self.host_name(symbol).is_some() {
            self.inputs.push(id)
        } else {
            self.nameless.push(id)
        }
        self.state_range(id, range, ParameterKind::Integer(bits));
        Some(id)
    }

    /// A symbol carries its range, so the guard does not repeat it.
    fn state_range(&mut self, id: ParameterId, range: Interval, kind: ParameterKind) {
        if matches!(kind, ParameterKind::Integer(bits) if range != Interval::signed(bits)) {
            self.assume(Expr::binary(Operator::LessEqual, range.low, Expr::Parameter(id)));
            self.assume(Expr::binary(Operator::LessEqual, Expr::Parameter(id), range.high));
        }
    }
}

impl Vocabulary for FactWriter<'_> {
    fn name(&mut self, term: &Term) -> Option<Expr> {
        if !self.names.contains_key(term) && self.is_leaf(term) && !self.is_pointer(term) {
            let id = self.add_parameter(term)?;
            self.names.insert(term.clone(), id);
        }
        self.names.get(term).copied().map(Expr::Parameter)
    }

    fn is_non_negative(&self, term: &Term) -> bool {
        self.known.is_non_negative(term)
    }
}

/// The term, and each that `next` leads to from it.
fn reachable<'t>(term: &'t Term, next: impl Fn(&'t Term) -> &'t [Term]) -> IndexSet<&'t Term> {
    let mut found = IndexSet::from([term]);
    let mut done = 0;
    while let Some(part) = found.get_index(done).copied() {
        found.extend(next(part));
        done += 1;
    }
    found
}
