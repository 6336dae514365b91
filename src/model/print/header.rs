//! Writes a kernel's interface, and locations.

use itertools::Itertools;

use super::Printer;
use super::names::{identifier, quote};
use crate::ir::*;

/// Longer lists of parameters get a line for each.
const MAX_LINE: usize = 100;

impl Printer<'_> {
    pub(super) fn header(&mut self) {
        let interface = &self.kernel.interface;
        let parameters = (0..interface.parameters.len()).map(|position| self.parameter(position)).collect_vec();
        let list = match parameters.join(", ") {
            short if short.len() <= MAX_LINE => short,
            _ => format!("\n  {},\n", parameters.join(",\n  ")),
        };
        self.text = format!("kernel {}({list}) {{{}\n", identifier(&interface.name), locate(&interface.location, true));
        if interface.symbol != interface.name {
            self.line(&format!("symbol {}", quote(&interface.symbol, '"')), None);
        }
        for setting in launch(&interface.launch) {
            self.line(&format!("launch {setting}"), None);
        }
        for assumption in &interface.assumptions {
            self.line(&format!("assuming {}", quote(assumption, '"')), None);
        }
        for (index, buffer) in interface.buffers.iter().enumerate() {
            if self.names.declared_by[index].is_none() {
                self.line(
                    &format!("{} {}: {}", buffer.space.name(), self.names.buffers[index], shape(buffer, false)),
                    None,
                );
            }
        }
    }

    fn parameter(&self, position: usize) -> String {
        let parameter = &self.kernel.interface.parameters[position];
        let kind = match parameter.kind {
            ParameterKind::Integer(bits) if parameter.is_unsigned => format!("u{bits}"),
            ParameterKind::Integer(bits) => format!("i{bits}"),
            ParameterKind::Float(bits) => format!("f{bits}"),
            ParameterKind::Buffer(id) if self.names.declared_by[id.index()] == Some(position) => {
                let buffer = self.kernel.interface.buffer(id);
                format!("{} {}", buffer.space.name(), shape(buffer, true))
            }
            ParameterKind::Buffer(id) => format!("&{}", self.names.buffers[id.index()]),
        };
        let place = match &parameter.position {
            None => " implicit".into(),
            Some(usual) if *usual == format!("arg{position}") => String::new(),
            Some(other) => format!(" at {}", quote(other, '"')),
        };
        format!("{}: {kind}{place}", self.names.parameters[position])
    }

    /// The kernel's own file is left out.
    pub(super) fn location(&self, location: &Location) -> String {
        locate(location, location.file != self.kernel.interface.location.file)
    }
}

fn locate(location: &Location, with_file: bool) -> String {
    let file = &location.file;
    let is_plain = file.starts_with(|first: char| !first.is_ascii_digit())
        && file.chars().all(|it| it.is_ascii_alphanumeric() || "_-./".contains(it));
    let file = match (with_file, is_plain) {
        (false, _) => String::new(),
        (true, true) => format!("{file}:"),
        (true, false) => quote(file, '"') + ":",
    };
    let column = if location.column == 0 { String::new() } else { format!(":{}", location.column) };
    format!("  @{file}{}{column}", location.line)
}

fn launch(launch: &DeclaredLaunch) -> Vec<String> {
    let sizes = [("block", launch.block), ("grid", launch.grid), ("cluster", launch.cluster)];
    let warp_size = Some(launch.warp_size).filter(|&size| size != DeclaredLaunch::default().warp_size);
    let limits = [("min_threads", launch.min_threads), ("max_threads", launch.max_threads), ("warp_size", warp_size)];
    let sizes = sizes.into_iter().filter_map(|(name, size)| Some(format!("{name} = ({})", size?.iter().join(", "))));
    let limits = limits.into_iter().filter_map(|(name, limit)| Some(format!("{name} = {}", limit?)));
    let switches = [launch.programs.then_some("programs"), launch.nvidia.then_some("nvidia")];
    sizes.chain(limits).chain(switches.into_iter().flatten().map(str::to_owned)).collect()
}

fn shape(buffer: &Buffer, is_parameter: bool) -> String {
    let stride = buffer.element_bytes();
    let element = match buffer.element {
        None => "bytes".into(),
        Some(element) => format!("{}{}", initial(element.kind), u128::from(stride) * 8),
    };
    let mut words = vec![match buffer.size {
        None => format!("{element}[]"),
        Some(size) if size % stride == 0 => format!("{element}[{}]", size / stride),
        Some(size) => format!("{element}[] bytes {size}"),
    }];
    let usual = if buffer.is_guessed { 1 } else { words::default_alignment(buffer, is_parameter) };
    let is_composite = stride <= 8 && buffer.element.is_some_and(|element| element.kind == ElementKind::Composite);
    words.extend(is_composite.then(|| "composite".into()));
    words.extend(buffer.is_guessed.then(|| "guessed".into()));
    words.extend((buffer.alignment != usual).then(|| format!("align {}", buffer.alignment)));
    words.extend(buffer.restrict.then(|| "restrict".into()));
    words.extend(buffer.zeroed.then(|| "zeroed".into()));
    words.extend((buffer.address_bits != 64).then(|| format!("address_bits {}", buffer.address_bits)));
    words.extend(buffer.aliases.iter().map(|alias| format!("alias {}", quote(alias, '"'))));
    words.extend(buffer.contents.as_deref().map(|bytes| contents(bytes, stride)));
    words.join(" ")
}

fn initial(kind: ElementKind) -> char {
    match kind {
        ElementKind::Integer(Sign::Signed) | ElementKind::Composite => 'i',
        ElementKind::Integer(Sign::Unsigned) => 'u',
        ElementKind::Float => 'f',
    }
}

fn contents(bytes: &[u8], stride: u64) -> String {
    if stride > 8 || !bytes.len().is_multiple_of(stride as usize) {
        return format!("hex \"{:02x}\"", bytes.iter().format(""));
    }
    let number = |element: &[u8]| element.iter().rev().fold(0, |bits, &byte| bits << 8 | u64::from(byte));
    format!("= [{}]", bytes.chunks(stride as usize).map(number).join(", "))
}
