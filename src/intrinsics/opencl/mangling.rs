//! Turns a call in LLVM IR into a [`Request`]: the builtin's name, and what its mangling says of each operand.
//!
//! Only the corner of the Itanium scheme that builtins use is read. A general demangler gives text, not types.

use std::borrow::Cow;

use super::{ImageType, Kind, MatrixType, Operand, Request};
use crate::flow::Builder;
use crate::intrinsics::Call;
use crate::ir::{Sign, Space, Type};

/// Far above the `PU3AS4VU7_AtomicDv2_i` of the deepest builtin.
const MAX_NESTING: usize = 16;

pub fn request<'a>(b: &mut Builder, call: &Call<'a>) -> Option<Request<'a>> {
    let mut mangled = Mangled { rest: call.name.strip_prefix("_Z").unwrap_or(""), seen: Vec::new() };
    let symbol = if mangled.rest.is_empty() { call.name } else { mangled.name()? };
    let (name, modifiers, arguments) = match (symbol, call.arguments) {
        // clspv passes the opcode first.
        ("spirv.op", [opcode, rest @ ..]) => {
            let opcode = spirv::Op::from_u32(b.constant_of(*opcode.lanes.first()?)? as u32)?;
            (Cow::Owned(format!("{opcode:?}")), "", rest)
        }
        _ => split_name(symbol).map(|(name, modifiers)| (Cow::Borrowed(name), modifiers, call.arguments))?,
    };
    super::find(&name)?;
    let mut parameters: Vec<_> = std::iter::from_fn(|| mangled.parameter(0)).collect();
    if mangled.rest.is_empty() && call.results.is_empty() && arguments.len() == parameters.len() + 1 {
        // The address of a returned struct is not mangled.
        parameters.insert(0, Parameter::default());
    }
    parameters.resize(arguments.len(), Parameter::default());
    let operands = arguments.iter().zip(parameters).map(|(argument, parameter)| Operand {
        lanes: argument.lanes.clone(),
        is_float: argument.is_float,
        space: argument.space.or(parameter.space),
        kind: parameter.kind(b),
    });
    let request = Request::new(name, operands.collect(), call.results);
    Some(Request { returns_float: call.returns_float, modifiers: modifiers.to_owned(), ..request })
}

/// Drops the `__spirv_` prefix, and splits off a suffix such as `_Ruchar_sat`.
fn split_name(symbol: &str) -> Option<(&str, &str)> {
    let Some(name) = symbol.strip_prefix("__spirv_ocl_").or_else(|| symbol.strip_prefix("__spirv_")) else {
        return (!symbol.starts_with(char::is_uppercase)).then_some((symbol, ""));
    };
    let suffix = if name.starts_with(char::is_uppercase) { name.find(['_', '.']) } else { name.find("_R") };
    Some(name.split_at(suffix.unwrap_or(name.len())))
}

/// `shape` holds the integer parameters of `spirv.CooperativeMatrixKHR`.
pub fn matrix(b: &mut Builder, element_bytes: u64, shape: &[u64]) -> Option<Kind> {
    let &[scope, rows, columns, ..] = shape else { return None };
    let [rows, columns] = [rows, columns].map(|count| b.constant(Type::I32, count));
    Some(Kind::Matrix(MatrixType { element_bytes, scope, rows, columns }))
}

/// The size of the type that OpenCL C calls `name`.
pub fn scalar_bytes(name: &str) -> Option<u64> {
    match name.strip_prefix('u').unwrap_or(name) {
        "char" => Some(1),
        "short" | "half" => Some(2),
        "int" | "float" => Some(4),
        "long" | "double" => Some(8),
        _ => None,
    }
}

/// A parameter's type. For a pointer, all but `is_pointer` describes what it points to.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
struct Parameter<'a> {
    is_pointer: bool,
    bytes: Option<u64>,
    sign: Option<Sign>,
    space: Option<Space>,
    class: &'a str,
}

impl Parameter<'_> {
    fn kind(self, b: &mut Builder) -> Kind {
        let plain = if self.is_pointer {
            Kind::Pointer { bytes: self.bytes, sign: self.sign }
        } else {
            self.sign.map_or(Kind::Other, Kind::Integer)
        };
        class_kind(b, self.class).unwrap_or(plain)
    }
}

fn class_kind(b: &mut Builder, class: &str) -> Option<Kind> {
    if let Some(image) = class.strip_prefix("ocl_image") {
        let dim = ["1d", "2d", "3d"].iter().position(|dim| image.starts_with(dim))? as u32;
        return Some(Kind::Image(ImageType {
            dim,
            arrayed: image.contains("array"),
            multisampled: image.contains("msaa"),
        }));
    }
    if matches!(class, "ocl_sampler" | "__spirv_Sampler") {
        return Some(Kind::Sampler);
    }
    let (family, parameters) = class.strip_prefix("__spirv_")?.split_once("__")?;
    let (element, numbers) = parameters.split_once('_')?;
    let numbers: Vec<u64> = numbers.split('_').map_while(|number| number.parse().ok()).collect();
    match (family, &numbers[..]) {
        ("Image" | "SampledImage", &[dim, _, arrayed, multisampled, ..]) => {
            Some(Kind::Image(ImageType { dim: dim as u32, arrayed: arrayed != 0, multisampled: multisampled != 0 }))
        }
        ("CooperativeMatrixKHR", shape) => matrix(b, scalar_bytes(element)?, shape),
        _ => None,
    }
}

struct Mangled<'a> {
    rest: &'a str,
    /// The types that `S_`, `S0_` and so on refer back to.
    seen: Vec<Parameter<'a>>,
}

impl<'a> Mangled<'a> {
    fn eat(&mut self, prefix: &str) -> bool {
        self.rest.strip_prefix(prefix).map(|rest| self.rest = rest).is_some()
    }

    fn number(&mut self) -> Option<usize> {
        let (digits, rest) = self.rest.split_at(self.rest.find(|c: char| !c.is_ascii_digit())?);
        let number = digits.parse().ok()?;
        self.rest = rest;
        Some(number)
    }

    fn name(&mut self) -> Option<&'a str> {
        let length = self.number()?;
        let (name, rest) = self.rest.split_at_checked(length)?;
        self.rest = rest;
        Some(name)
    }

    fn parameter(&mut self, depth: usize) -> Option<Parameter<'a>> {
        if depth > MAX_NESTING {
            return None;
        }
        if let Some(scalar) = self.scalar() {
            return Some(scalar);
        }
        let parameter = if self.eat("S") {
            let (index, rest) = self.rest.split_once('_')?;
            self.rest = rest;
            let index = if index.is_empty() { 0 } else { usize::from_str_radix(index, 36).ok()?.checked_add(1)? };
            return self.seen.get(index).copied();
        } else if self.eat("P") || self.eat("R") {
            let pointee = self.parameter(depth + 1)?;
            Parameter { is_pointer: true, bytes: pointee.bytes.filter(|_| !pointee.is_pointer), ..pointee }
        } else if self.eat("Dv") {
            let lanes = self.number()?.checked_next_power_of_two()? as u64;
            let element = self.eat("_").then(|| self.parameter(depth + 1))??;
            Parameter { bytes: element.bytes.and_then(|bytes| bytes.checked_mul(lanes)), ..element }
        } else if self.eat("U7_Atomic") {
            self.parameter(depth + 1)?
        } else if self.rest.starts_with(['U', 'r', 'V', 'K']) {
            let space = self.qualifiers()?;
            Parameter { space, ..self.parameter(depth + 1)? }
        } else {
            Parameter { class: self.name()?, ..Parameter::default() }
        };
        self.seen.push(parameter);
        Some(parameter)
    }

    /// Reads a run of qualifiers, and gives the address space among them.
    fn qualifiers(&mut self) -> Option<Option<Space>> {
        let space = if self.eat("U") { self.name()? } else { "" };
        self.rest = self.rest.trim_start_matches(['r', 'V', 'K']);
        Some(match space {
            "AS1" | "CLglobal" => Some(Space::Global),
            "AS3" | "CLlocal" => Some(Space::Shared),
            _ => None,
        })
    }

    fn scalar(&mut self) -> Option<Parameter<'a>> {
        const SIGNED: Option<Sign> = Some(Sign::Signed);
        const UNSIGNED: Option<Sign> = Some(Sign::Unsigned);
        const SCALARS: &[(&[&str], u64, Option<Sign>)] = &[
            (&["c", "a"], 1, SIGNED),
            (&["h", "b"], 1, UNSIGNED),
            (&["s"], 2, SIGNED),
            (&["t"], 2, UNSIGNED),
            (&["i"], 4, SIGNED),
            (&["j"], 4, UNSIGNED),
            (&["l", "x"], 8, SIGNED),
            (&["m", "y"], 8, UNSIGNED),
            (&["Dh", "DF16_", "DF16b"], 2, None),
            (&["f"], 4, None),
            (&["d"], 8, None),
            (&["v"], 1, None),
        ];
        let &(_, bytes, sign) = SCALARS.iter().find(|(codes, ..)| codes.iter().any(|code| self.eat(code)))?;
        Some(Parameter { bytes: Some(bytes), sign, ..Parameter::default() })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parameters(text: &str) -> Vec<Parameter<'_>> {
        let mut mangled = Mangled { rest: text, seen: Vec::new() };
        std::iter::from_fn(|| mangled.parameter(0)).collect()
    }

    #[test]
    fn substitutions_refer_to_earlier_types() {
        let exchange = parameters("PU3AS4VU7_AtomiclPU3AS4ll12memory_orderS4_");
        assert_eq!(
            exchange.iter().map(|it| it.class).collect::<Vec<_>>(),
            ["", "", "", "memory_order", "memory_order"]
        );
        let copy = parameters("PU3AS3Dv3_tPU3AS1KS_m9ocl_event");
        assert_eq!((copy[1].bytes, copy[1].sign, copy[1].space), (Some(8), Some(Sign::Unsigned), Some(Space::Global)));
    }

    #[test]
    fn only_prefixed_names_are_instructions() {
        assert_eq!(split_name("__spirv_ConvertFToU_Ruchar_sat"), Some(("ConvertFToU", "_Ruchar_sat")));
        assert_eq!(split_name("__spirv_ocl_vloadn_Rfloat3"), Some(("vloadn", "_Rfloat3")));
        assert_eq!(split_name("Select"), None);
    }
}
