//! The intrinsics that LLVM has for every target. Start at [`lower`].

mod floats;
mod integers;
mod memory;
pub mod words;

pub(super) use floats::is_class;
pub(super) use integers::{funnel, operation};

use super::Call;
use crate::flow::Builder;
use crate::intrinsics::Lowered;
use crate::intrinsics::intrinsic::{Family, Row, clock, fail, identity, pure, unknown};
use crate::intrinsics::table::row;
use crate::ir::{Scope, Spaces, Value};

const ARITHMETIC: Family = Family { prefix: "llvm.", tables: &[floats::ROWS, integers::ROWS] };
const OTHERS: Family = Family { prefix: "llvm.", tables: &[memory::ROWS, ROWS] };

const ROWS: &[Row] = &[
    row("assume", "an assumption", |b, call| {
        b.assume(call.scalar(0)?);
        Some(Vec::new())
    }),
    row("trap ubsantrap debugtrap", "a failed assertion", fail),
    row(
        "expect expect.with.probability ssa.copy arithmetic.fence annotation ptr.annotation launder.invariant.group \
         strip.invariant.group threadlocal.address",
        "its operand",
        identity,
    ),
    row("is.constant allow.runtime.check allow.ubsan.check objectsize", "unknown: the optimiser decides", unknown),
    row("readcyclecounter readsteadycounter", "any value, new at each call", clock),
    row(
        "lifetime.* invariant.* dbg.* donothing sideeffect fake.use var.annotation codeview.annotation pseudoprobe \
         prefetch stacksave stackrestore experimental.noalias.scope.decl experimental.convergence.* get.rounding \
         set.rounding get.fpenv set.fpenv get.fpmode set.fpmode frameaddress returnaddress",
        "no effect",
        unknown,
    ),
    row("cuda.syncthreads", "a block barrier", |b, _| {
        b.barrier(Scope::Block, Spaces::ALL);
        Some(Vec::new())
    }),
];

pub fn lower(builder: &mut Builder, call: &Call<'_>) -> Lowered {
    // Arithmetic works lane by lane, which is wrong for other float formats and for integers of several lanes.
    let is_wide = |word: &str| word.rsplit_once('i').and_then(|it| it.1.parse::<u32>().ok()).is_some_and(|it| it > 64);
    let is_exotic = |word: &str| is_wide(word) || ["bf16", "f80", "f128"].iter().any(|format| word.ends_with(format));
    if call.name.split('.').any(is_exotic) && ARITHMETIC.knows(call.name) {
        let has_metadata = call.arguments.iter().any(|argument| argument.lanes.is_empty());
        return if has_metadata { unknown(builder, call) } else { pure(builder, call) };
    }
    ARITHMETIC.lower(builder, call).or_else(|| OTHERS.lower(builder, call))
}

pub fn supported() -> Vec<(String, String)> {
    ARITHMETIC.supported().chain(OTHERS.supported()).collect()
}

/// The results of empty inline assembly: each is the input that is tied to it, or else unknown.
pub fn tied_outputs(builder: &mut Builder, constraints: &str, call: &Call<'_>) -> Vec<Value> {
    let is_argument = |constraint: &&str| !constraint.starts_with(['=', '~']) || constraint.contains('*');
    let inputs = constraints.split(',').filter(is_argument).zip(call.arguments);
    let mut tied: Vec<_> = inputs.filter_map(|(tie, it)| Some((tie.parse::<usize>().ok()?, &it.lanes))).collect();
    tied.sort_by_key(|&(output, _)| output);
    let lanes: Vec<_> = tied.into_iter().flat_map(|(_, lanes)| lanes).copied().collect();
    if builder.have_types(&lanes, call.results) {
        return lanes;
    }
    builder.unknowns("inline assembly", call.results)
}
