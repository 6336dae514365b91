//! States a site's terms as conditions, sizes and aliases over the kernel's parameters and the host's own values.
//!
//! Claim: each launch of the site satisfies them. Each is true wherever the guard holds, and what cannot be stated is
//! left out.

use std::sync::Arc;

use indexmap::IndexMap;
use itertools::Itertools;

use super::pointers::Placement;
use super::site::LaunchSite;
use super::tidy::essential;
use super::{HostLaunch, HostPath, model_value};
use crate::ir::{Axis, LaunchWords, Parameter, ParameterId, ParameterKind, Space, Type, mask};
use crate::launch::{Alias, AssumedLaunch};
use crate::model::Kernel;
use crate::question::{Expr, Operator};
use crate::solve::FactBase;
use crate::term::{BitOp, Bounds, Interval, Quantity, Role, Roles, SymbolName, Term, TermKind};

/// Of one fact, written out as a tree.
const MOST_NODES: usize = 400;

struct FactWriter<'a> {
    model: &'a Kernel,
    kernel: &'a Kernel,
    known: FactBase,
    /// The terms that a parameter stands for: symbols, and tests of pointers for null.
    names: IndexMap<Term, ParameterId>,
    roots: Vec<Term>,
    extra_parameters: Vec<Parameter>,
    inputs: Vec<ParameterId>,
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
        implied: Vec::new(),
        assumed: AssumedLaunch { may_alias: site.has_lost_pointer, ..AssumedLaunch::default() },
    };
    writer.name_arguments(&site);
    writer.state_geometry(&site);
    writer.state_arguments(&site);
    writer.state_memory(&site);
    writer.state_guard(&site.guard);
    let FactWriter { extra_parameters, inputs, assumed, implied, names, .. } = writer;
    HostLaunch {
        function: model.interface.name.clone(),
        location: site.location.clone(),
        extra_parameters,
        inputs,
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
        let passed = self
            .arguments(site)
            .filter(|(_, it, word)| matches!(it.kind, ParameterKind::Integer(_)) && word.symbol().is_some());
        for (id, parameter, word) in passed {
            if self.host_name(word).is_none_or(|name| name == parameter.name) && !self.names.contains_key(word) {
                self.names.insert(word.clone(), id);
                self.state_range(id, word.range(), parameter.kind);
                self.inputs.extend((word.role() == Some(Role::Havoc)).then_some(id));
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
            let bytes = self.number(&site.words[LaunchWords::SHARED_BYTES]);
            self.assumed.sizes.extend(bytes.map(|bytes| (buffer, bytes)));
        }
        for own @ Placement { buffer, root, offset, .. } in &site.placements {
            let allocation = site.allocations.iter().filter(|(address, _)| address == root).exactly_one().ok();
            // Bounds count from the pointer, which must not lie before its allocation.
            let left = allocation.filter(|_| self.known.is_non_negative(offset)).map(|(_, bytes)| bytes - offset);
            let left = left.map(|left| if self.known.is_non_negative(&left) { left } else { left.maximum(&0.into()) });
            let left = left.and_then(|left| self.number(&left));
            self.assumed.sizes.extend(left.map(|bytes| (*buffer, bytes)));
            let first = site.placements.iter().find(|it| it.root == *root).unwrap_or(own);
            match (first.buffer != *buffer).then(|| self.number(&(offset - &first.offset))) {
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
            stated.extend(self.truth(test).map(|condition| (test.clone(), condition)));
        }
        let essential = essential(stated.keys().cloned().collect());
        for (test, condition) in stated {
            self.implied.extend((!essential.contains(&test)).then(|| condition.clone()));
            self.assume(condition);
        }
    }

    fn is_telling(&self, test: &Term) -> bool {
        let symbols = test.symbols(Roles::ALL);
        let is_named = |symbol: &Term| self.names.contains_key(symbol) || self.names.contains_key(&symbol.is_zero());
        let is_input = |symbol: &Term| self.host_name(symbol).is_some() && symbol.operands().is_empty();
        symbols.iter().any(is_named) && symbols.iter().all(|symbol| is_named(symbol) || is_input(symbol))
    }

    fn is_about_pointers(&self, term: &Term) -> bool {
        !self.names.contains_key(term) && term.symbols(Roles::ALL).iter().any(|symbol| self.is_pointer(symbol))
    }

    fn is_pointer(&self, symbol: &Term) -> bool {
        match symbol.name() {
            Some(SymbolName::Havoc(Quantity::Value(value))) if self.model.type_of(value) == Type::Pointer => true,
            name => matches!(name, Some(SymbolName::Base(_))) || self.roots.contains(symbol),
        }
    }

    fn equate(&mut self, left: Expr, term: &Term) {
        let right = self.number(term);
        right.into_iter().for_each(|right| self.assume(Expr::equal(left.clone(), right)));
    }

    fn assume(&mut self, condition: Expr) {
        self.assumed.conditions.extend(Some(condition).filter(|it| *it != Expr::Truth(true)));
    }

    fn host_name(&self, symbol: &Term) -> Option<&'a str> {
        self.model.values[model_value(symbol.name()?)?.index()].origin.as_deref()
    }

    /// A name that the kernel uses for something else gets `host.` before it.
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
        let name = names.find(|name| !taken.contains(&name))?;
        let id = ParameterId::new(interface.parameters.len() + self.extra_parameters.len());
        self.extra_parameters.push(Parameter {
            name,
            position: None,
            kind: ParameterKind::Integer(bits),
            is_unsigned: false,
        });
        self.inputs.extend(self.host_name(symbol).map(|_| id));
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

    fn truth(&mut self, term: &Term) -> Option<Expr> {
        let mut room = MOST_NODES;
        self.test(term, &mut room)
    }

    fn number(&mut self, term: &Term) -> Option<Expr> {
        let mut room = MOST_NODES;
        self.value(term, &mut room)
    }

    fn test(&mut self, term: &Term, room: &mut usize) -> Option<Expr> {
        *room = room.checked_sub(1)?;
        let mut compare = |this: &mut Self, operator, sum: &Term| {
            let (added, subtracted) = sides(sum);
            Some(Expr::binary(operator, this.value(&subtracted, room)?, this.value(&added, room)?))
        };
        match (term.kind(), term.operands()) {
            _ if term.constant().is_some() => Some(Expr::Truth(term.is_true())),
            (TermKind::Zero, [sum]) if sum.symbol().is_none() => compare(self, Operator::Equal, sum),
            (TermKind::Zero, [symbol]) if !self.is_pointer(symbol) => Some(Expr::equal(self.value(symbol, room)?, 0)),
            (TermKind::Zero, _) => Some(Expr::equal(Expr::Parameter(*self.names.get(term)?), 1)),
            (TermKind::NonNegative, [sum]) => compare(self, Operator::LessEqual, sum),
            (TermKind::Not, [inner]) => Some(self.test(inner, room)?.negated()),
            (TermKind::All, parts) => {
                parts.iter().map(|it| self.test(it, room)).collect::<Option<Vec<_>>>().map(Expr::all)
            }
            _ => Some(Expr::equal(self.value(term, room)?, 1)),
        }
    }

    fn value(&mut self, term: &Term, room: &mut usize) -> Option<Expr> {
        use Operator::*;
        *room = room.checked_sub(1)?;
        if let Some(id) = self.names.get(term) {
            return Some(Expr::Parameter(*id));
        }
        let is_natural = |this: &Self, term: &Term| this.known.is_non_negative(term);
        Some(match (term.kind(), term.operands()) {
            (TermKind::Symbol(_), _) if self.is_pointer(term) => return None,
            (TermKind::Symbol(_), _) => {
                let id = self.add_parameter(term)?;
                self.names.insert(term.clone(), id);
                Expr::Parameter(id)
            }
            (TermKind::Sum(_), _) => self.sum(term, room)?,
            (TermKind::Product, factors) => {
                let factors = factors.iter().map(|it| self.value(it, room)).collect::<Option<Vec<_>>>()?;
                factors.into_iter().reduce(|a, b| Expr::binary(Mul, a, b))?
            }
            (kind @ (TermKind::Div | TermKind::Mod), [dividend, divisor]) => {
                let divisor =
                    if is_natural(self, &(divisor - 1)) { divisor.clone() } else { divisor.maximum(&1.into()) };
                let (a, d) = (self.value(dividend, room)?, self.value(&divisor, room)?);
                let rest = Expr::binary(Rem, a.clone(), d.clone());
                // Terms round down, and expressions toward 0.
                match (kind == TermKind::Div, is_natural(self, dividend)) {
                    (true, true) => Expr::binary(Div, a, d),
                    (false, true) => rest,
                    (is_quotient, false) => {
                        *room = room.checked_sub(2 * rest.nodes())?;
                        let rest = Expr::binary(Rem, Expr::binary(Add, rest, d.clone()), d.clone());
                        if is_quotient { Expr::binary(Div, Expr::binary(Sub, a, rest), d) } else { rest }
                    }
                }
            }
            (TermKind::Wrap(bits), [inner]) => {
                let half = 1 << (bits - 1);
                self.value(&((inner + half).modulo(&(2 * half).into()) - half), room)?
            }
            (TermKind::Pow2, [exponent]) => Expr::binary(ShiftLeft, 1, self.value(exponent, room)?),
            (TermKind::Bits(op), [a, b]) if [a, b].iter().all(|it| Interval::signed(64).covers(it.range())) => {
                let operator = match op {
                    BitOp::And => BitAnd,
                    BitOp::Or => BitOr,
                    BitOp::Xor => BitXor,
                };
                Expr::binary(operator, self.value(a, room)?, self.value(b, room)?)
            }
            (TermKind::Min, [a, b]) => {
                let (a, b) = (self.value(a, room)?, self.value(b, room)?);
                *room = room.checked_sub(a.nodes() + b.nodes())?;
                Expr::choose(Expr::less(b.clone(), a.clone()), b, a)
            }
            (TermKind::If, [test, a, b]) => {
                Expr::choose(self.test(test, room)?, self.value(a, room)?, self.value(b, room)?)
            }
            (TermKind::NonNegative | TermKind::Zero | TermKind::Not | TermKind::All, _) => {
                Expr::choose(self.test(term, room)?, 1.into(), 0.into())
            }
            _ => return None,
        })
    }

    fn sum(&mut self, term: &Term, room: &mut usize) -> Option<Expr> {
        let one = Term::from(1);
        let parts = term.monomials().chain([(&one, term.constant_term())]).filter(|(_, scale)| *scale != 0);
        let mut sum = None;
        for (part, scale) in parts.sorted_by_key(|(_, scale)| *scale < 0) {
            let times = if sum.is_some() { scale.abs() } else { scale };
            let product = match times {
                _ if *part == one => times.into(),
                1 => self.value(part, room)?,
                _ => Expr::binary(Operator::Mul, times, self.value(part, room)?),
            };
            let operator = if scale < 0 { Operator::Sub } else { Operator::Add };
            sum = Some(sum.map_or(product.clone(), |sum| Expr::binary(operator, sum, product)));
        }
        sum.or(Some(0.into()))
    }
}

/// What is added in a sum, and what is subtracted.
fn sides(sum: &Term) -> (Term, Term) {
    let added = Term::sum(sum.constant_term().max(0), sum.monomials().filter(|(_, scale)| *scale > 0));
    let subtracted = &added - sum;
    (added, subtracted)
}
