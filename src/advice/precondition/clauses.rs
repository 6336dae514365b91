//! The simple conditions of which a proposal is made, and how much each asks of the user.

use itertools::Itertools;

use super::overflow::overflow_bounds;
use super::tables::{is_broken_by, table_clauses};
use crate::engine::Engine;
use crate::host::HostLaunch;
use crate::ir::{Axis, Flaws, ParameterId, ParameterKind, Space, sign_extend};
use crate::model::Kernel;
use crate::question::{Expr, Operator};
use crate::replay::RunInput;
use crate::summary::{Summary, SummaryEvent};
use crate::term::{Role, Roles, SymbolName, Term, visit_all};

/// Most clauses on a parameter hold of a positive multiple of this.
const ROUND: i128 = 256;
/// A smaller stride is that of a vector or a struct.
const LEAST_TILE: i128 = 8;
const MOST_TILE_SIZES: usize = 6;
/// Pairs of parameters are compared only among the first few.
const MOST_COMPARED: usize = 6;

pub struct Clause {
    pub condition: Expr,
    /// `None` for one with an `all`.
    pub term: Option<Term>,
    pub cost: u32,
}

pub fn is_round(value: &Expr) -> Expr {
    divides(ROUND, value).and(at_least(value, ROUND))
}

fn divides(divisor: impl Into<Expr>, value: &Expr) -> Expr {
    equals(&apply(Operator::Rem, value, divisor), 0)
}

fn is_power_of_two(value: &Expr) -> Expr {
    equals(&apply(Operator::BitAnd, value, apply(Operator::Sub, value, 1)), 0)
}

fn equals(value: &Expr, other: i128) -> Expr {
    apply(Operator::Equal, value, other)
}

fn at_least(value: &Expr, least: impl Into<Expr>) -> Expr {
    at_most(&least.into(), value.clone())
}

fn at_most(value: &Expr, most: impl Into<Expr>) -> Expr {
    apply(Operator::LessEqual, value, most)
}

fn threads(axis: Axis) -> Expr {
    apply(Operator::Mul, &Expr::GridSize(axis), Expr::BlockSize(axis))
}

fn apply(operator: Operator, a: &Expr, b: impl Into<Expr>) -> Expr {
    Expr::binary(operator, a.clone(), b.into())
}

/// `is_read` tells which ids the kernel's writes depend on. A size of 1 is no answer for those.
fn on_launch(tile_sizes: &[i128], is_read: impl Fn(SymbolName) -> bool) -> Vec<(Expr, u32)> {
    let block = Expr::BlockSize(Axis::X);
    let mut all = vec![(is_power_of_two(&block), 14), (divides(32, &block), 13)];
    for axis in Axis::ALL {
        let block = Expr::BlockSize(axis);
        let grid = Expr::GridSize(axis);
        for power in 1..=10 {
            all.extend([(at_most(&block, 1 << power), 22 - power), (equals(&block, 1 << power), 54 - power)]);
        }
        all.extend(tile_sizes.iter().map(|size| (equals(&block, *size), 34 - size.ilog2())));
        all.extend([(at_most(&grid, 65535), 11), (at_most(&grid, 1024), 16)]);
        let is_x = axis == Axis::X;
        all.extend((!is_read(SymbolName::BlockId(axis))).then(|| (equals(&grid, 1), if is_x { 40 } else { 22 })));
        all.extend((!is_x && !is_read(SymbolName::ThreadId(axis))).then(|| (equals(&block, 1), 22)));
    }
    all
}

fn on_parameter(parameter: &Expr, axes: &[Axis]) -> Vec<(Expr, u32)> {
    let mut all = vec![(at_least(parameter, 0), 5), (at_least(parameter, 1), 7), (is_power_of_two(parameter), 21)];
    let ceilings = [(30, 9), (24, 11), (20, 12), (15, 13), (10, 17)];
    all.extend(ceilings.map(|(power, cost)| (at_most(parameter, 1 << power), cost)));
    all.extend((1..=8).map(|power| (divides(1 << power, parameter), 15 + power)));
    all.push((equals(parameter, 0), 38));
    for &axis in axes {
        all.extend([
            (divides(Expr::BlockSize(axis), parameter), 19),
            (at_least(parameter, Expr::BlockSize(axis)), 14),
            (at_least(parameter, threads(axis)), 18),
            (at_most(parameter, Expr::BlockSize(axis)), 20),
            (at_most(parameter, threads(axis)), 20),
        ]);
    }
    all
}

/// A kernel that works on tiles needs the same of both axes, and one clause for both is found sooner than two.
fn on_plane(parameters: &[Expr], tile_sizes: &[i128]) -> Vec<(Expr, u32)> {
    let both = |clause: &dyn Fn(Axis) -> Expr| clause(Axis::X).and(clause(Axis::Y));
    let mut all = vec![(both(&|axis| at_most(&Expr::GridSize(axis), 65535)), 12)];
    for size in tile_sizes.iter().filter(|size| *size * *size <= 1024) {
        all.push((both(&|axis| equals(&Expr::BlockSize(axis), *size)), 20));
    }
    for extents in parameters.iter().tuple_windows().flat_map(|(a, b)| [[a, b], [b, a]]) {
        all.extend([
            (both(&|axis| divides(Expr::BlockSize(axis), extents[axis as usize])), 27),
            (both(&|axis| at_least(extents[axis as usize], threads(axis))), 24),
        ]);
    }
    all
}

impl Clause {
    /// `None` if the assumptions decide it already, or the user cannot bring it about.
    fn new(engine: &Engine, condition: Expr, cost: u32) -> Option<Self> {
        let (condition, cost) = match engine.host().filter(|_| !condition.is_quantified()) {
            Some(host) => (in_terms_of_caller(host, &condition)?, cost + u32::from(condition.contains(&is_of_launch))),
            None => (condition, cost),
        };
        let term = (!condition.is_quantified()).then(|| engine.launch().evaluate(&condition));
        term.as_ref().is_none_or(|term| term.constant().is_none()).then_some(Self { condition, term, cost })
    }

    pub fn holds_at(&self, engine: &Engine, input: &RunInput) -> bool {
        match &self.term {
            Some(term) => term.evaluate(&|symbol, operands| value_in_run(engine, input, symbol, operands)) != Some(0),
            None => !is_broken_by(engine, &self.condition, input),
        }
    }
}

pub fn is_of_launch(expr: &Expr) -> bool {
    matches!(expr, Expr::BlockSize(_) | Expr::GridSize(_))
}

/// Whoever calls the host chooses its inputs, and the launch follows from them. A bound on a size that the host computes
/// would only say that the inputs are small.
fn in_terms_of_caller(host: &HostLaunch, condition: &Expr) -> Option<Expr> {
    let is_computed = |size: &Expr| is_of_launch(size) && host.in_own_terms(size).nodes() > 1;
    let is_nameless = |part: &Expr| matches!(part, Expr::Parameter(id) if host.nameless.contains(id));
    let own = match condition.contains(&is_of_launch) {
        true => Some(host.in_own_terms(condition)).filter(|own| host.can_bring_about(own))?,
        false => condition.clone(),
    };
    (!condition.contains(&is_computed) && !own.contains(&is_nameless)).then_some(own)
}

pub fn holds_at(engine: &Engine, condition: &Expr, input: &RunInput) -> bool {
    engine.launch().evaluate(condition).evaluate(&|symbol, at| value_in_run(engine, input, symbol, at)) != Some(0)
}

pub fn value_in_run(engine: &Engine, input: &RunInput, symbol: &Term, operands: &[i128]) -> i128 {
    let kernel = engine.kernel();
    match symbol.name() {
        Some(SymbolName::BlockSize(axis)) => input.geometry.block[axis as usize].into(),
        Some(SymbolName::GridSize(axis)) => input.geometry.grid[axis as usize].into(),
        Some(SymbolName::Parameter(id)) => input.argument(kernel, id),
        Some(SymbolName::InitialContents { buffer, bytes }) => {
            let bits = input.initial_bits(&kernel.interface, buffer, operands[0] as i64, bytes.into());
            sign_extend(bits, 8 * u32::from(bytes)).into()
        }
        _ => symbol.range().low,
    }
}

/// The bounds that keep arithmetic from overflowing, one by one and together. Sizes are taken to be positive.
fn against_overflow(engine: &Engine, flaws: Flaws, parameters: &[Expr]) -> Vec<(Expr, u32)> {
    let bounds = overflow_bounds(engine, flaws, parameters);
    let together = |all: Vec<Expr>, cost| (all.len() > 1).then(|| (Expr::all(all), cost));
    let is_open = |it: &Expr| engine.launch().evaluate(it).constant().is_none();
    let positive = parameters.iter().map(|parameter| at_least(parameter, 1)).filter(is_open).collect();
    let joint = [together(positive, 15), together(bounds.clone(), 4 * bounds.len() as u32 + 3)];
    bounds.into_iter().map(|bound| (bound, 4)).chain(joint.into_iter().flatten()).collect()
}

/// Those that do not depend on a witness, cheapest first.
pub fn usual(engine: &Engine, summary: &Summary, parameters: &[Expr], flaws: Flaws) -> Vec<Clause> {
    let tile_sizes = &tile_sizes(engine.kernel(), summary);
    let geometry = &engine.launch().geometry;
    let is_spanned = |axis: &Axis| {
        *axis == Axis::X || [&geometry.block, &geometry.grid].iter().any(|sizes| sizes[*axis as usize].range().high > 1)
    };
    let axes = Axis::ALL.into_iter().filter(is_spanned).collect_vec();
    let compared = &parameters[..parameters.len().min(MOST_COMPARED)];
    let writes = summary.events.iter().filter_map(SummaryEvent::access).filter(|it| it.direction.writes());
    let ids =
        writes.flat_map(|it| it.offset.symbols(Roles::of(&[Role::BlockId, Role::ThreadId]))).unique().collect_vec();
    let mut all = on_launch(tile_sizes, |id| ids.iter().any(|it| it.name() == Some(id)));
    all.extend(parameters.iter().flat_map(|parameter| on_parameter(parameter, &axes)));
    all.extend(compared.iter().permutations(2).map(|pair| (at_least(pair[0], pair[1].clone()), 10)));
    if axes.contains(&Axis::Y) {
        all.extend(on_plane(compared, tile_sizes));
    }
    if flaws.meets(Flaws::ARITHMETIC) {
        all.extend(against_overflow(engine, flaws, parameters));
    }
    all.extend(table_clauses(engine, summary, parameters).into_iter().map(|it| (it.condition, it.cost)));
    let interface = &engine.kernel().interface;
    let pointers = interface.buffer_ids().filter_map(|buffer| interface.nullable_parameter(buffer));
    all.extend(pointers.map(|pointer| (equals(&Expr::Parameter(pointer), 0), 8)));
    let all = all.into_iter().filter_map(|(condition, cost)| Clause::new(engine, condition, cost));
    all.sorted_by_key(|clause| clause.cost).collect()
}

/// Witnesses are small, so the value just below one is often the limit.
pub fn short_of(engine: &Engine, input: &RunInput) -> Vec<Clause> {
    let arguments = integers(engine.kernel()).map(|id| (Expr::Parameter(id), input.argument(engine.kernel(), id)));
    let block = (Expr::BlockSize(Axis::X), input.geometry.block[0].into());
    let grid = (Expr::GridSize(Axis::X), input.geometry.grid[0].into());
    let large = arguments.chain([block, grid]).filter(|(_, value)| (LEAST_TILE + 1..1 << 20).contains(value));
    large.filter_map(|(variable, value)| Clause::new(engine, at_most(&variable, value - 1), 26)).collect()
}

fn integers(Kernel { interface, .. }: &Kernel) -> impl Iterator<Item = ParameterId> {
    interface.parameter_ids().filter(|id| matches!(interface.parameter(*id).kind, ParameterKind::Integer(_)))
}

/// The integers on which an address, a guard or a size depends. Of a launch by the host, they are its inputs.
pub fn parameters_in_use(engine: &Engine, summary: &Summary) -> Vec<Expr> {
    if let Some(host) = engine.host() {
        return host.chosen().collect();
    }
    let guards = summary.events.iter().map(|event| &event.guard);
    let offsets = summary.events.iter().filter_map(SummaryEvent::access).map(|access| &access.offset);
    let mut used = Vec::new();
    visit_all(guards.chain(offsets).chain(summary.sizes.iter().flatten()), Role::Parameter.into(), |term| {
        used.extend(term.name())
    });
    integers(engine.kernel()).filter(|id| used.contains(&SymbolName::Parameter(*id))).map(Expr::Parameter).collect()
}

/// The sizes of block that the kernel may have been written for: the strides of its ids, and its shared arrays.
fn tile_sizes(kernel: &Kernel, summary: &Summary) -> Vec<i128> {
    let ids = Roles::of(&[Role::BlockId, Role::ThreadId]);
    let has_id = |monomial: &Term| monomial.factors().iter().any(|it| it.symbol().is_some() && it.mentions(ids));
    let mut sizes = Vec::new();
    for access in summary.events.iter().filter_map(SummaryEvent::access) {
        let Some(buffer) = access.buffer.map(|id| kernel.interface.buffer(id)) else { continue };
        let element = i128::from(buffer.element_bytes());
        // The offset counts bytes, and the sums within it count elements.
        visit_all([&access.offset], ids, |sum| {
            let unit = if *sum == access.offset { element } else { 1 };
            sizes.extend(
                sum.monomials().filter(|(monomial, _)| has_id(monomial)).map(|(_, stride)| stride.abs() / unit),
            );
        });
        sizes.extend(buffer.size.filter(|_| buffer.space == Space::Shared).map(|size| i128::from(size) / element));
    }
    sizes.into_iter().filter(|size| (LEAST_TILE..=1024).contains(size)).unique().take(MOST_TILE_SIZES).collect()
}
