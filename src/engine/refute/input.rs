//! Turns a solution into the input of a run.

use itertools::Itertools;

use crate::engine::Engine;
use crate::ir::{Buffer, BufferId, FloatOp, Parameter, ParameterKind, Space, mask};
use crate::launch::{Completed, Geometry, TableContents};
use crate::replay::{Fill, Preset, RunInput};
use crate::solve::Assignment;
use crate::summary::{self, MemoryAccess};
use crate::term::{Interval, Role, SymbolName, Term};

/// `None` if the solution is no launch of the engine's.
pub fn run_input(engine: &Engine, Completed { solution, tables }: &Completed) -> Option<RunInput> {
    (solution.value(&engine.launch.facts) != 0).then(|| input_at(engine, solution, tables.clone()))
}

/// It is right in what all of the engine's launches agree on, and means nothing in the rest.
pub fn fixed_input(engine: &Engine) -> RunInput {
    let given = engine.kernel.interface.buffer_ids().filter_map(|buffer| engine.launch.given(buffer));
    input_at(engine, &Assignment::default(), given.cloned().map(TableContents::Given).collect())
}

fn input_at(engine: &Engine, solution: &Assignment, tables: Vec<TableContents>) -> RunInput {
    let launch = engine.launch();
    let interface = &engine.kernel.interface;
    let sizes = |sizes: &[Term; 3]| sizes.each_ref().map(|size| solution.value(size) as u32);
    let argument = |(parameter, term): (&Parameter, &Term)| match parameter.kind {
        ParameterKind::Integer(bits) | ParameterKind::Float(bits) => solution.value(term) as u64 & mask(bits),
        ParameterKind::Buffer(_) => solution.value(term) as u64,
    };
    let presets = solution.entries().filter_map(|(symbol, point, bits)| {
        let SymbolName::InitialContents { buffer, bytes } = symbol.name else { return None };
        Some(Preset { buffer, offset: point[0] as i64, bytes: bytes.into(), bits: bits as u64 })
    });
    let Geometry { block, grid, cluster, warp_size } = &launch.geometry;
    RunInput {
        geometry: Geometry { block: sizes(block), grid: sizes(grid), cluster: sizes(cluster), warp_size: *warp_size },
        arguments: interface.parameters.iter().zip(&launch.parameters).map(argument).collect(),
        bases: interface.buffer_ids().map(|buffer| base(engine, solution, buffer)).collect(),
        sizes: launch.sizes.iter().map(|size| Some(solution.value(size.as_ref()?))).collect(),
        extents: interface.buffer_ids().map(|buffer| solution.value(&summary::extent(buffer)) as u64).collect(),
        overlapping: Vec::new(),
        roots: launch.overlaps.roots.clone(),
        tables,
        presets: presets.collect(),
        fill: Fill::Zero,
        choices: Vec::new(),
        allows_exits: launch.allows_exits,
    }
}

/// Buffers lie far apart, each as misaligned as the solution has it.
fn base(engine: &Engine, solution: &Assignment, buffer: BufferId) -> u64 {
    let interface = &engine.kernel.interface;
    let (root, distance) = engine.launch.placement(buffer);
    if root != buffer {
        return base(engine, solution, root).wrapping_add(solution.value(&distance) as u64);
    }
    if solution.value(&engine.launch.is_null(interface, buffer)) != 0 {
        return 0;
    }
    let symbolic = summary::base(interface, buffer);
    let spacing = (symbolic.range().high as u64 / (interface.buffers.len() as u64 + 2)).next_power_of_two() / 2;
    let low_bits =
        if solution.mentions(&symbolic) { solution.value(&symbolic) as u64 % Buffer::MAX_ALIGNMENT } else { 0 };
    (buffer.index() as u64 + 1) * spacing.max(Buffer::MAX_ALIGNMENT) + low_bits
}

/// Where the accesses are to different buffers, those lie where the solution puts them.
pub fn overlap_buffers(engine: &Engine, accesses: &[&MemoryAccess], solution: &Assignment, input: &mut RunInput) {
    let interface = &engine.kernel.interface;
    let buffers = accesses.iter().filter_map(|access| access.buffer).map(|it| engine.launch.overlaps.root(it)).unique();
    let aliasing = buffers.clone().filter(|buffer| engine.launch.overlaps.is_free(interface, *buffer)).collect_vec();
    // Two variables never overlap.
    let are_aliased = aliasing.len() > 1 && aliasing.iter().filter(|it| !interface.is_parameter(**it)).count() < 2;
    // A pointer that is made of the kernel's own addresses finds its way unaided.
    let mut wild = accesses.iter().filter(|access| access.buffer.is_none()).peekable();
    let needs_target = wild.peek().is_some() && !wild.any(|access| access.offset.mentions(Role::Base));
    let is_target = |id: &BufferId| interface.buffer(*id).space == Space::Global && !interface.buffer(*id).restrict;
    input.overlapping = match (are_aliased, needs_target) {
        (true, _) => aliasing,
        (false, true) => buffers.filter(is_target).take(1).collect(),
        (false, false) => Vec::new(),
    };
    // The facts of two tables say nothing of the bytes that they share.
    if input.tables.iter().filter(|contents| input.overlapping.contains(&contents.table().buffer)).count() > 1 {
        input.overlapping.clear();
    }
    for buffer in interface.buffer_ids() {
        let (root, distance) = engine.launch.placement(buffer);
        if input.overlapping.contains(&root) {
            let address =
                (solution.value(&summary::base(interface, root)) as u64).max(interface.buffer(root).alignment);
            input.bases[buffer.index()] = address.wrapping_add(solution.value(&distance) as u64);
        }
    }
}

/// Of the tables, keeps just the cells that these terms read, in their order. The rest are in the tables anyway.
pub fn keep_telling_cells(terms: &[Term], solution: &Assignment, input: &mut RunInput) {
    let cells = terms.iter().flat_map(|term| term.symbols(Role::InitialContents)).filter_map(|cell| {
        let SymbolName::InitialContents { buffer, bytes } = cell.name()? else { return None };
        let offset = solution.value(&cell.operands()[0]) as i64;
        Some(Preset { buffer, offset, bytes: bytes.into(), bits: solution.value(&cell) as u64 })
    });
    let is_in_table = |preset: &Preset| input.tables.iter().any(|it| it.table().buffer == preset.buffer);
    let cells = cells.filter(|cell| is_in_table(cell) || input.presets.contains(cell));
    input.presets = cells.chain(input.presets.iter().copied().filter(|it| !is_in_table(it))).unique().collect();
}

/// A parameter that the formula leaves free is 0 at first, which may keep a run from getting anywhere. It becomes 1.
pub fn vary_free_arguments(engine: &Engine, formula: &Term, input: &mut RunInput) {
    let launch = engine.launch();
    for (index, symbol) in launch.parameters.iter().enumerate() {
        let is_pointer = matches!(engine.kernel.interface.parameters[index].kind, ParameterKind::Buffer(_));
        let is_free = symbol.constant().is_none() && !formula.contains(symbol) && !launch.constrains(symbol);
        if is_free && !is_pointer && symbol.range().contains(1) {
            input.arguments[index] = 1;
        }
    }
    set_free_floats(engine, input);
}

/// Floats are opaque in formulas, so a solution says nothing of them. Those that are not assumed become 1.
pub fn set_free_floats(engine: &Engine, input: &mut RunInput) {
    for (index, parameter) in engine.kernel.interface.parameters.iter().enumerate() {
        let symbol = &engine.launch.parameters[index];
        if let ParameterKind::Float(bits) = parameter.kind
            && symbol.range() == Interval::signed(bits)
            && !engine.launch.facts.contains(symbol)
        {
            input.arguments[index] = FloatOp::encode(1.0, bits).unwrap_or(0);
        }
    }
}
