//! Compiles WGSL to SPIR-V with naga, as the author wrote it: no clamped indices and no bounded loops.

mod overrides;

use std::error::Error;

use itertools::Itertools;
use naga::back::spv;
use naga::front::wgsl::ParseError;
use naga::valid::{Capabilities, ValidationFlags, Validator};
use naga::{ShaderStage, Span};
use overrides::Overrides;

use super::binary;
use super::instruction::Listing;
use crate::text::{Fault, ReadError};

const MAX_REPAIRS: usize = 12;

pub fn is_wgsl(text: &str) -> bool {
    text.contains("@compute") && text.contains("@workgroup_size")
}

pub fn compile(file: &str, text: &str) -> Result<Listing, ReadError> {
    let (text, parsed) = parse(text.to_owned());
    let fault = |span: Option<Span>, why: &str| match span.and_then(Span::to_range) {
        Some(range) => ReadError::at(file, &text, Fault::new(range.start, format!("in WGSL, {why}"))),
        None => ReadError::new(file, format!("in WGSL, {why}")),
    };
    let mut module = parsed.map_err(|error| fault(error.labels().next().map(|(span, _)| span), error.message()))?;
    module.entry_points.retain(|entry| entry.stage == ShaderStage::Compute);
    // A barrier in divergent code is a finding, and two variables may share a binding.
    let checks = ValidationFlags::all() - ValidationFlags::CONTROL_FLOW_UNIFORMITY - ValidationFlags::BINDINGS;
    let info = Validator::new(checks, Capabilities::all())
        .validate(&module)
        .map_err(|error| fault(error.spans().last().map(|&(span, _)| span), &causes(error.as_inner())))?;

    let overrides = Overrides::extract(&mut module, &info);
    let options = spv::Options {
        lang_version: (1, 5),
        flags: spv::WriterFlags::DEBUG,
        debug_info: Some(spv::DebugInfo { source_code: &text, file_name: file, language: spv::SourceLanguage::WGSL }),
        zero_initialize_workgroup_memory: spv::ZeroInitializeWorkgroupMemoryMode::Native,
        force_loop_bounding: false,
        emit_int_div_checks: true,
        ray_query_initialization_tracking: false,
        ..spv::Options::default()
    };
    let words = spv::write_vec(&module, &info, &options, None).map_err(|error| fault(None, &causes(&error)))?;
    let mut listing = binary::decode(file, &words)?;
    overrides.restore(&mut listing);
    Ok(Listing { is_wgsl: true, ..listing })
}

/// Mends the `enable` directives until naga accepts them, and moves no line in doing so.
///
/// Older shaders lack those that naga has come to demand. It has subgroup operations, but refuses their directive.
fn parse(mut text: String) -> (String, Result<naga::Module, ParseError>) {
    let mut repairs = 0..MAX_REPAIRS;
    loop {
        let error = match naga::front::wgsl::parse_str(&text) {
            Ok(module) => return (text, Ok(module)),
            Err(error) => error,
        };
        let extension = error.message().split('`').nth(1).filter(|_| error.message().contains("extension"));
        let place = error.labels().next().and_then(|(span, _)| span.to_range());
        match (repairs.next().and(extension), place) {
            (Some(name @ "subgroups"), Some(place)) if text.get(place.clone()) == Some(name) => {
                text.replace_range(place, "f16");
            }
            (Some(name), _) if name.starts_with("wgpu_") && !text.contains(&format!("enable {name};")) => {
                text.insert_str(0, &format!("enable {name}; "));
            }
            _ => return (text, Err(error)),
        }
    }
}

fn causes(error: &dyn Error) -> String {
    std::iter::successors(Some(error), |&error| error.source()).join(": ")
}
