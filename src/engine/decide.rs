//! Proves or witnesses each obligation of a question, with more and more effort.

use std::sync::Arc;

use itertools::Itertools;

use super::digest::{Digest, USUAL};
use super::obligations::{Obligation, Search};
use super::witness::hunt::{Hunt, Sighting};
use super::{Doubt, Engine, Question, Relation};
use crate::ir::Location;
use crate::solve::{Effort, Outcome, Solver};
use crate::summary::{Loads, Options, Unrolling};
use crate::term::{Role, Term, TermMap};
use crate::time::Limits;

/// After this many obligations have resisted, the rest are only searched for witnesses, and then not at all.
const MOST_STUBBORN: [usize; 2] = [3, 40];
/// With one witness in hand, how many obligations are tried for each further one.
const TRIES_PER_WITNESS: usize = 6;

/// What a proof may take for granted.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Trust {
    pub no_races: bool,
    pub no_divergence: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Depth {
    /// No Z3, and no second summary.
    Shallow,
    /// One summary.
    Plain,
    Thorough,
}

pub enum Decision {
    Found(Vec<Sighting>),
    Proved(Proof),
    Unknown(Doubt),
}

#[derive(Clone, Default)]
pub struct Proof {
    pub needs: Trust,
    /// Unsatisfiable formulas, each with what that shows.
    pub steps: Vec<(String, Term)>,
}

/// What one summary gives.
struct Pass {
    digest: Arc<Digest>,
    found: Vec<Sighting>,
    closed: Vec<Obligation>,
    stubborn: Vec<Obligation>,
    /// Some obligations were not even looked at.
    is_cut_short: bool,
    unconfirmed: Option<(Sighting, Option<String>)>,
}

impl Engine {
    /// A proof that it gives may still need what `trust` grants to be proved.
    pub(super) fn decide(
        &self,
        question: &Question,
        trust: Trust,
        depth: Depth,
        most: usize,
        limits: &Limits,
    ) -> Arc<Decision> {
        let key = (question.clone(), trust, depth);
        let is_enough = |decision: &Arc<Decision>| !matches!(&**decision, Decision::Found(found) if found.len() < most);
        if let Some(decision) = self.decisions.get(&key).filter(is_enough) {
            return decision;
        }
        let decision = Arc::new(
            self.work_out(question, trust, depth, most, limits)
                .unwrap_or_else(|| Decision::Unknown(Doubt::out_of_time())),
        );
        if limits.are_spent() && matches!(*decision, Decision::Unknown(_)) {
            decision
        } else {
            self.decisions.keep(key, decision)
        }
    }

    fn work_out(
        &self,
        question: &Question,
        trust: Trust,
        depth: Depth,
        most: usize,
        limits: &Limits,
    ) -> Option<Decision> {
        let values = question.needs_values();
        let options =
            Options { loads: if trust.no_races { Loads::RaceFree } else { Loads::Arbitrary }, values, ..USUAL };
        let effort = if depth == Depth::Shallow { Effort::Algebra } else { Effort::Brief };
        let pass = |options, limits: &Limits| self.pass(question, options, trust, effort, most, limits);
        let mut first = pass(options, &limits.share(0.8))?;
        if !first.found.is_empty() || first.is_clear() || depth < Depth::Thorough {
            return Some(self.conclude(question, first, trust, limits));
        }

        // The other properties of the kernel need some of the time.
        let limits = &limits.share(0.7);
        let guesses = |obligation: &Obligation| {
            obligation.formula.mentions(Role::Choice) || obligation.formula.mentions(Role::Function)
        };
        if first.stubborn.iter().any(guesses) {
            let hopeful = pass(Options { loads: Loads::Initial, ..options }, &limits.share(0.2));
            if let Some(hopeful) = hopeful.filter(|pass| !pass.found.is_empty()) {
                return Some(Decision::Found(hopeful.found));
            }
        }
        if let Some(sighting) = self.sweep(question, first.unconfirmed.as_ref().map(|(it, _)| it), &limits.share(0.2)) {
            return Some(Decision::Found(vec![sighting]));
        }
        if first.digest.summary.has_loops {
            let unrolled = pass(Options { unrolling: Unrolling::Short, ..options }, &limits.share(0.4));
            if let Some(unrolled) = unrolled.filter(|pass| !pass.found.is_empty() || pass.is_clear()) {
                return Some(self.conclude(question, unrolled, trust, limits));
            }
        }
        if let Some(decision) = self.by_cases(question, &first.stubborn, trust, &limits.share(0.6)) {
            return Some(decision);
        }
        if first.unconfirmed.is_none() {
            first = self.pass(question, options, trust, Effort::Full, most, limits).unwrap_or(first);
        }
        Some(self.conclude(question, first, trust, limits))
    }

    fn pass(
        &self,
        question: &Question,
        options: Options,
        trust: Trust,
        effort: Effort,
        most: usize,
        limits: &Limits,
    ) -> Option<Pass> {
        let digest = self.digest(options, limits)?;
        let mut search = Search::new(self, &digest, question, trust.no_divergence, limits);
        let mut hunt = Hunt::new(self, &digest, question, limits);
        let (mut found, mut closed, mut stubborn) = (Vec::<Sighting>::new(), Vec::new(), Vec::new());
        let (mut proved, mut tries) = (TermMap::default(), 0);
        for obligation in search.by_ref() {
            let places = self.places(obligation.events.iter().map(|(index, _)| digest.summary.events[*index].site));
            let is_reported = found.iter().any(|old| self.places(old.events.iter().map(|event| event.site)) == places);
            tries += usize::from(!found.is_empty());
            if !is_reported && proved.get(&obligation.formula) != Some(&true) {
                let is_worth_it =
                    found.is_empty() && stubborn.len() < MOST_STUBBORN[0] && !proved.contains_key(&obligation.formula);
                match hunt.resolve(&obligation, if is_worth_it { effort } else { Effort::Algebra }) {
                    Ok(sighting) => found.push(sighting),
                    Err(is_proved) => {
                        proved.insert(obligation.formula.clone(), is_proved);
                        if is_proved { &mut closed } else { &mut stubborn }.push(obligation);
                    }
                }
            }
            if found.len() >= most.max(1)
                || tries > TRIES_PER_WITNESS * most
                || stubborn.len() > MOST_STUBBORN[usize::from(found.is_empty())]
            {
                break;
            }
        }
        closed.append(&mut search.closed);
        let (is_cut_short, unconfirmed) = (limits.are_spent(), hunt.unconfirmed);
        drop(search);
        Some(Pass { digest: digest.clone(), found, closed, stubborn, is_cut_short, unconfirmed })
    }

    /// One fault is reported once, in whichever order and however often it was unrolled.
    fn places(&self, sites: impl Iterator<Item = super::Site>) -> Vec<(&Location, crate::model::SiteKind)> {
        sites.map(|site| &self.sites[site.index()]).map(|(kind, location)| (location, *kind)).sorted().collect()
    }

    fn conclude(&self, question: &Question, pass: Pass, trust: Trust, limits: &Limits) -> Decision {
        let summary = &pass.digest.summary;
        if !pass.found.is_empty() {
            return Decision::Found(pass.found);
        }
        let mut steps = summary.lemmas.clone();
        for gap in &summary.gaps {
            let reached = gap.guard.and(&self.launch.premises());
            if !(Solver { limits, effort: Effort::Brief }).solve(&reached).is_impossible() {
                let reason = format!("{} is not understood, and may touch memory or synchronise", gap.name);
                let help = "give raddle its definition, or add an assumption under which no thread gets there";
                return Decision::Unknown(Doubt::new(reason, help).at(&gap.location));
            }
            steps.push((format!("no thread gets to {} at {}", gap.name, gap.location), reached));
        }
        if !pass.is_clear() {
            return Decision::Unknown(self.doubt(question, &pass));
        }
        let site = |(index, _): &(usize, u8)| &self.sites[summary.events[*index].site.index()];
        let claim = |it: &Obligation| {
            it.events.iter().map(site).map(|(kind, at)| format!("the {} at {at}", kind.name())).join(" and ")
        };
        steps.extend(
            pass.closed
                .iter()
                .map(|it| (format!("no witness among the events like {}", claim(it)), it.formula.clone())),
        );
        let is_synchronised =
            !summary.channels.is_empty() || summary.events.iter().any(|event| !event.awaited.is_false());
        let no_divergence =
            summary.leans_on_races || trust.no_divergence && is_synchronised && question.relates(Relation::Ordered);
        Decision::Proved(Proof { needs: Trust { no_races: summary.leans_on_races, no_divergence }, steps })
    }

    fn doubt(&self, question: &Question, pass: &Pass) -> Doubt {
        let Some(obligation) = pass.stubborn.first() else { return Doubt::out_of_time() };
        let events = obligation.events.iter().map(|(index, _)| &pass.digest.summary.events[*index]);
        let location = events.clone().next().map(|event| self.sites[event.site.index()].1.clone());
        let is_stray = events.clone().any(|event| event.touch().is_some_and(|touch| touch.buffer.is_none()));
        let is_loaded = pass.digest.depends_on_memory(&obligation.formula);
        let (reason, help) = match &pass.unconfirmed {
            Some((_, Some(stall))) => (
                format!("a candidate could not be replayed: {stall}"),
                "fix the launch or the arguments, with --block, --grid and --arg",
            ),
            Some(_) if is_stray => {
                ("a pointer of unknown origin may point anywhere".into(), "pass the buffer as a parameter")
            }
            Some(_) if is_loaded => (
                "it depends on values that threads pass through memory, which are not tracked".into(),
                "bound those values in the kernel, with an assumption or a test",
            ),
            Some(_) => (
                "a candidate did not show in replay, and nothing rules it out".into(),
                "fix the launch or the arguments, with --block, --grid and --arg",
            ),
            None => (
                "the solver gave up".into(),
                "narrow the launch or the arguments, with --block, --grid, --arg or --assume",
            ),
        };
        let candidate = pass.unconfirmed.as_ref().map(|(sighting, _)| Box::new(self.witness(sighting, question)));
        Doubt { reason, location, help: Some(help.into()), candidate }
    }
}

impl Pass {
    fn is_clear(&self) -> bool {
        self.stubborn.is_empty() && !self.is_cut_short
    }
}

impl Hunt<'_> {
    /// A witness, or whether the obligation was proved.
    fn resolve(&mut self, obligation: &Obligation, effort: Effort) -> Result<Sighting, bool> {
        if let Some(sighting) = self.glance(obligation, effort) {
            return Ok(sighting);
        }
        if effort < Effort::Brief {
            return Err(false);
        }
        match (Solver { limits: self.limits, effort }).solve(&obligation.formula) {
            Outcome::Impossible => Err(true),
            Outcome::Possible(model) => self.pursue(obligation, Some(model)).ok_or(false),
            Outcome::Undecided => self.pursue(obligation, None).ok_or(false),
        }
    }
}
