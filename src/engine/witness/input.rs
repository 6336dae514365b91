//! Turns a solver's model into the input of a run.

use crate::engine::Engine;
use crate::ir::{Buffer, BufferId, FloatOp, Parameter, ParameterKind, mask};
use crate::replay::{Fill, Input, Preset, Shape};
use crate::solve::Model;
use crate::summary;
use crate::term::{Interval, Term};

impl Engine {
    /// Floats are opaque in formulas, so a model says nothing of them. Those that the setting leaves free become 1.
    pub(super) fn set_free_floats(&self, input: &mut Input) {
        for (index, parameter) in self.kernel.interface.parameters.iter().enumerate() {
            let symbol = &self.launch.parameters[index];
            if let ParameterKind::Float(bits) = parameter.kind
                && symbol.range() == Interval::signed(bits)
                && !self.launch.facts.contains(symbol)
            {
                input.arguments[index] = FloatOp::encode(1.0, bits).unwrap_or(0);
            }
        }
    }

    /// The launch that a model describes. `None` if it is not one of the setting.
    pub(in crate::engine) fn input(&self, model: &Model) -> Option<Input> {
        let (launch, interface) = (&self.launch, &self.kernel.interface);
        (model.value(&launch.facts) != 0).then_some(())?;
        let [block, grid, cluster] = [&launch.block, &launch.grid, &launch.cluster]
            .map(|sizes| sizes.each_ref().map(|size| model.value(size) as u32));
        let argument = |(parameter, term): (&Parameter, &Term)| match parameter.kind {
            ParameterKind::Integer(bits) | ParameterKind::Float(bits) => model.value(term) as u64 & mask(bits),
            ParameterKind::Buffer(_) => model.value(term) as u64,
        };
        let base = |id: BufferId| {
            if model.value(&launch.is_null(interface, id)) != 0 {
                return 0;
            }
            let symbolic = summary::base(interface, id);
            let spacing = (symbolic.range().high as u64 / (interface.buffers.len() as u64 + 2)).next_power_of_two() / 2;
            (id.index() as u64 + 1) * spacing.max(Buffer::MAX_ALIGNMENT)
                + model.value(&symbolic) as u64 % Buffer::MAX_ALIGNMENT * u64::from(model.mentions(&symbolic))
        };
        let presets = model.entries().filter_map(|(symbol, point, bits)| {
            let (buffer, bytes) = summary::loaded_from(symbol)?;
            Some(Preset { buffer, offset: point[0] as i64, bytes, bits: bits as u64 })
        });
        Some(Input {
            shape: Shape { block, grid, cluster, warp_size: launch.warp_size as u32 },
            arguments: interface.parameters.iter().zip(&launch.parameters).map(argument).collect(),
            bases: interface.buffer_ids().map(base).collect(),
            sizes: launch.sizes.iter().map(|size| Some(model.value(size.as_ref()?))).collect(),
            extents: interface.buffer_ids().map(|buffer| model.value(&summary::extent(buffer)) as u64).collect(),
            overlapping: Vec::new(),
            presets: presets.collect(),
            fill: Fill::Zero,
            choices: Vec::new(),
            allows_exits: launch.allows_exits,
        })
    }
}
