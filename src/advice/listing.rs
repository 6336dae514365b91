//! Lists a kernel's accesses, each with its address and its guard as formulas.

use itertools::Itertools;

use super::formula::{FormulaWriter, Precedence, builtin};
use crate::engine::Engine;
use crate::ir::{Action, Builtin, Location, Op, SiteKind, Space};
use crate::model::{Kernel, walk_instructions};
use crate::question::Binder;
use crate::summary::{LoopPolicy, MemoryAccess, Precision, SummaryEvent};
use crate::term::{Quantity, Role, Roles, SymbolName, Term, TermKind, visit_all};

/// A comparison with a number as large as this only says that something does not overflow.
const OVERFLOW: i128 = (1 << 31) - (1 << 20);

#[derive(Clone, Debug)]
pub struct ListedAccess {
    pub site: usize,
    pub kind: SiteKind,
    pub location: Location,
    pub buffer: Option<(String, Space)>,
    /// `out[256*bid.x + tid.x]`
    pub address: String,
    /// In bytes.
    pub size: String,
    /// `true` if it always runs.
    pub guard: String,
    /// Each id in the address, with how the input read it.
    pub ids: Vec<(String, Vec<String>)>,
    /// What the other symbols in the address and guard stand for: `k0: the iteration of the loop at line 8`.
    pub legend: Vec<String>,
}

pub fn list_accesses(engine: &Engine, binder: &Binder) -> Vec<ListedAccess> {
    let kernel = engine.kernel();
    let summary = engine.summary(Precision { loops: LoopPolicy::ROLLED, ..Precision::USUAL });
    let reads = builtin_reads(kernel);
    let mut writer = FormulaWriter::new(kernel, &summary);
    let mut listed = Vec::new();
    for (event, access) in summary.events.iter().filter_map(|event| Some((event, event.access()?))) {
        // Every access is written, so that a symbol has the same name whichever are selected.
        let entry = describe(kernel, &mut writer, &reads, event, access);
        if binder.selects_site(event.site) && binder.selects_buffer(access.buffer, &kernel.interface) {
            listed.push(entry);
        }
    }
    listed
}

fn describe(
    kernel: &Kernel,
    writer: &mut FormulaWriter,
    reads: &[(Builtin, String)],
    event: &SummaryEvent,
    access: &MemoryAccess,
) -> ListedAccess {
    let texel = access.footprint.texel();
    let address = match (texel, access.buffer) {
        (Some(texel), Some(image)) => {
            let used = texel.iter().rposition(|coordinate| !coordinate.is_false()).unwrap_or(0);
            let coordinates = texel[..=used].iter().map(|it| writer.write(it, Precedence::Choice)).join(", ");
            format!("{}[{coordinates}]", kernel.interface.buffer(image).name)
        }
        (_, Some(buffer)) => writer.element(buffer, &access.offset),
        _ => format!("*({})", writer.write(&access.offset, Precedence::Choice)),
    };
    let size = access.footprint.size();
    let guard = Term::all(event.guard.conjuncts().iter().filter(|test| is_telling(test)).cloned());
    let in_address = symbols([&access.offset].into_iter().chain(texel.into_iter().flatten()));
    let ids = in_address
        .iter()
        .filter(|it| matches!(it.role(), Role::ThreadId | Role::BlockId))
        .filter_map(|it| builtin(*it));
    let site = kernel.site(event.site);
    ListedAccess {
        site: event.site.index(),
        kind: site.kind,
        location: site.location.clone(),
        buffer: access.buffer.map(|id| kernel.interface.buffer(id)).map(|buffer| (buffer.name.clone(), buffer.space)),
        address,
        size: writer.write(&size, Precedence::Choice),
        guard: if guard.is_true() { "true".into() } else { writer.write(&guard, Precedence::Choice) },
        ids: ids.sorted().dedup().map(|id| (id.to_string(), reads_of(id, reads))).collect(),
        legend: writer.legend(&[in_address, symbols([&guard, &size])].concat()),
    }
}

fn symbols<'t>(terms: impl IntoIterator<Item = &'t Term>) -> Vec<SymbolName> {
    terms.into_iter().flat_map(|term| term.symbols(Roles::ALL)).filter_map(|symbol| symbol.name()).collect()
}

/// Each read of a builtin, as the input spells it.
fn builtin_reads(kernel: &Kernel) -> Vec<(Builtin, String)> {
    let mut reads = Vec::new();
    walk_instructions(&kernel.body, &mut |instruction| {
        if let Action::Compute(Op::Builtin(builtin), _) = instruction.action
            && let Some(origin) = &kernel.values[instruction.results[0].index()].origin
        {
            reads.push((builtin, origin.to_string()));
        }
    });
    reads
}

/// A thread id that is never read itself comes from the lane or the warp.
fn reads_of(id: Builtin, reads: &[(Builtin, String)]) -> Vec<String> {
    let is_derived = matches!(id, Builtin::ThreadId(_)) && reads.iter().all(|(builtin, _)| *builtin != id);
    let is_source = |builtin: Builtin| builtin == id || is_derived && matches!(builtin, Builtin::Lane | Builtin::Warp);
    reads.iter().filter(|(builtin, _)| is_source(*builtin)).map(|(_, origin)| origin.clone()).unique().collect()
}

/// Leaves out what the prover knows of overflow and of earlier iterations.
fn is_telling(test: &Term) -> bool {
    let mut is_plain = true;
    visit_all([test], Roles::ALL, |term| {
        let is_about_overflow = term.kind() == TermKind::NonNegative
            && term.operands()[0].constant_term().abs() >= OVERFLOW / term.operands()[0].content().max(1);
        let is_internal = matches!(term.name(), Some(SymbolName::Havoc(Quantity::Fresh(_) | Quantity::UnknownAddress)));
        is_plain &= !is_about_overflow && !is_internal;
    });
    let is_past_first = |it: &Term| {
        it.kind() == TermKind::Not
            && it.operands()[0].kind() == TermKind::Zero
            && it.operands()[0].operands()[0].role() == Some(Role::Counter)
    };
    is_plain && !(test.kind() == TermKind::Not && test.operands()[0].operands().iter().any(is_past_first))
}
