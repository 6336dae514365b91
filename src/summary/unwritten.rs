//! The reads of shared and private memory that may find it unwritten. Only those need a shadow, and most kernels have none.

use rustc_hash::FxHashSet;

use super::writers::written_symbol;
use super::{
    Instantiation, Lemma, LemmaSet, Loads, LostProvenance, PartialProof, Precision, Reliance, Traced, Watched, Writers,
    summarise,
};
use crate::ir::{Action, Flaw, Flaws, Op, Site, Space};
use crate::launch::SymbolicLaunch;
use crate::model::{Kernel, Statement, walk};
use crate::solve::Effort;

#[derive(Default)]
pub struct DoubtfulReads {
    pub sites: FxHashSet<Site>,
    /// That no other does.
    pub proof: PartialProof,
}

/// There are none unless the precision watches for such values.
pub fn doubtful_reads(kernel: &Kernel, launch: &SymbolicLaunch, precision: Precision) -> DoubtfulReads {
    if !precision.watched.flaws.contains(Flaw::Unwritten) {
        return DoubtfulReads::default();
    }
    let summary = summarise(kernel, launch, Precision { watched: Watched::usual(Flaws::NONE), ..precision });
    let of = Instantiation::new(kernel, launch, &summary);
    let granted =
        if precision.loads == Loads::Arbitrary { Lemma::Convergence.with_prerequisites() } else { LemmaSet::ALL };
    let mut traced = Traced::default();
    let mut writers = Writers::new(&of, granted, &mut traced);
    let mut sites = FxHashSet::default();
    for (index, event) in summary.events.iter().enumerate() {
        let (Some(access), Some(point)) = (event.access().filter(|it| it.direction.reads()), &event.point) else {
            continue;
        };
        let is_sure = match access.buffer {
            _ if sites.contains(&event.site) => continue,
            None => access.lost == LostProvenance::None,
            Some(buffer) if !kernel.interface.buffer(buffer).starts_unwritten() => true,
            Some(_) if access.rank.is_some() => false,
            Some(buffer) => {
                let at = writers.own_execution(index);
                let is_written =
                    written_symbol(buffer, *point.positions.start(), &at, &access.offset, &access.footprint.size());
                let claim = format!("what is read at {} has been written", kernel.site(event.site).location);
                let cases = writers.cases(&launch.premises().and(&event.guard).and(&!is_written));
                cases.iter().all(|case| writers.proves(&claim, case, Effort::ShortSmt))
            }
        };
        sites.extend((!is_sure).then_some(event.site));
    }
    let mut proof = traced.proof;
    proof.steps.extend(summary.steps);
    proof.reliances.extend(summary.reliances);
    proof.reliances.extend(may_declare_in_loop(kernel).then_some(Reliance::LastingVariables));
    proof.lemmas = proof.lemmas | summary.lemmas;
    DoubtfulReads { sites, proof }
}

/// Compilers move declarations out of loops, so any variable that starts unset may have stood in one.
fn may_declare_in_loop(kernel: &Kernel) -> bool {
    let starts_unset = |op: &Op| match op {
        Op::Buffer(id) => {
            kernel.interface.buffer(*id).space == Space::Private && kernel.interface.buffer(*id).starts_unwritten()
        }
        _ => op.is_unwritten(),
    };
    let mut has_loop = false;
    walk(&kernel.body, &mut |statement| has_loop |= matches!(statement, Statement::Loop(_)));
    has_loop && kernel.find_instruction(|it| matches!(&it.action, Action::Compute(op, _) if starts_unset(op))).is_some()
}
