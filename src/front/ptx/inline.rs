//! Inline assembly, as LLVM IR and MLIR hold it: a template, and constraints that give its operands their registers.

use super::names::{Binding, Scope};
use super::syntax::{Body, Scalar};
use super::translator::Translator;
use crate::flow::Builder;
use crate::intrinsics::Call;
use crate::ir::*;

/// What one constraint asks for.
#[derive(Clone, Copy)]
enum Constraint {
    Output(Scalar),
    /// An output that starts with the next argument.
    Updated(Scalar),
    Input(Scalar),
    /// A number that becomes part of the text.
    Literal,
    /// The first value of this output.
    Tied(usize),
}

/// Emits the meaning of inline assembly and gives its results. `Err` names what is not understood.
///
/// Assembly without branches, whose guards are only on arithmetic, loads and stores, becomes straight-line code.
pub fn lower_inline(
    builder: &mut Builder,
    template: &str,
    constraints: &str,
    call: &Call<'_>,
) -> Result<Vec<Value>, String> {
    lower(builder, template, constraints, call).ok_or_else(|| {
        let start: Vec<_> = template.split_whitespace().take(3).collect();
        format!("inline assembly `{}`", start.join(" "))
    })
}

fn lower(builder: &mut Builder, template: &str, constraints: &str, call: &Call<'_>) -> Option<Vec<Value>> {
    let listed = constraints.split(',').map(str::trim).filter(|it| !it.is_empty() && !it.starts_with('~'));
    let constraints: Vec<_> = listed.map(Constraint::parse).collect::<Option<_>>()?;
    let mut arguments = call.arguments.iter().map(|argument| &argument.lanes[..]);
    let mut spellings = Vec::new();
    let mut inputs = Vec::new();
    for (number, constraint) in constraints.iter().enumerate() {
        let argument = if matches!(constraint, Constraint::Output(_)) { None } else { Some(arguments.next()?) };
        let register = if let Constraint::Tied(output) = *constraint { output } else { number };
        inputs.extend(argument.map(|lanes| (register, lanes)));
        spellings.push(match (constraint, argument) {
            (Constraint::Literal, Some(&[value])) if let Some(bits) = builder.constant_of(value) => {
                let width = builder.type_of(value).bits();
                if width == 1 { bits.to_string() } else { sign_extend(bits, width).to_string() }
            }
            _ => format!("%${register}"),
        });
    }
    let body = Body::parse(&(substitute(template, &spellings)? + "\n;"), 0, 1).ok()?;

    let mut translator = Translator::new(builder, None);
    let mut scope = Scope::default();
    let mut registers = Vec::new();
    for (constraint, spelling) in constraints.iter().zip(&spellings) {
        let (scalar, count) = constraint.scalar().in_lanes(1);
        let lanes: Vec<_> = (0..count).map(|_| translator.registers.add(scalar.ty(), false)).collect();
        scope.bound.entry(spelling).or_insert(Binding::Registers(lanes[..].into()));
        registers.push(lanes);
    }
    for (number, lanes) in inputs {
        let register = registers.get(number)?;
        for (&lane, parts) in register.iter().zip(lanes.chunks(lanes.len().div_ceil(register.len()).max(1))) {
            let value = translator.builder.pack(parts, translator.registers.type_of(lane));
            translator.registers.set(lane, value);
        }
    }
    translator.run(&body, scope, None);

    let outputs = constraints.iter().zip(registers).filter(|(it, _)| it.is_output()).flat_map(|(_, lanes)| lanes);
    let outputs: Vec<_> = outputs.map(|lane| translator.registers.get(translator.builder, lane)).collect();
    distribute(builder, &outputs, call.results)
}

impl Constraint {
    fn parse(text: &str) -> Option<Self> {
        let register = |letter: &str| match letter.trim_start_matches('&') {
            "b" => Some(Scalar::PREDICATE),
            "c" | "h" => Some(Scalar::unsigned(16)),
            "r" | "f" => Some(Scalar::U32),
            "l" | "N" | "d" => Some(Scalar::U64),
            "q" => Some(Scalar::unsigned(128)),
            _ => None,
        };
        match text.split_at_checked(1)? {
            ("=", letter) => register(letter).map(Self::Output),
            ("+", letter) => register(letter).map(Self::Updated),
            ("n" | "i", "") => Some(Self::Literal),
            _ => register(text).map(Self::Input).or_else(|| text.parse().ok().map(Self::Tied)),
        }
    }

    fn is_output(self) -> bool {
        matches!(self, Self::Output(_) | Self::Updated(_))
    }

    /// A literal that is not yet a constant, as in unoptimised code, is passed in a register.
    fn scalar(self) -> Scalar {
        match self {
            Self::Output(scalar) | Self::Updated(scalar) | Self::Input(scalar) => scalar,
            Self::Literal | Self::Tied(_) => Scalar::U32,
        }
    }
}

/// Replaces `$0` and `${0:modifier}` by the operand's spelling, and undoes LLVM's escapes.
fn substitute(template: &str, spellings: &[String]) -> Option<String> {
    let mut text = String::new();
    let mut rest = template;
    while let Some((before, after)) = rest.split_once('$') {
        let (key, after) = match after.strip_prefix('{') {
            Some(braced) => braced.split_once('}')?,
            None => after.split_at_checked(after.bytes().take_while(u8::is_ascii_digit).count().max(1))?,
        };
        let replacement = match key {
            "$" => "$",
            "(" => "{",
            "|" => "|",
            ")" => "}",
            // Each piece of assembly has labels of its own anyway.
            ":uid" => "0",
            _ => spellings.get(key.split(':').next()?.parse::<usize>().ok()?)?,
        };
        text.extend([before, replacement]);
        rest = after;
    }
    Some(text + rest)
}

/// Gives each result its output, or its part of one where an output is a short vector.
fn distribute(builder: &mut Builder, outputs: &[Value], types: &[Type]) -> Option<Vec<Value>> {
    let mut results = Vec::new();
    for &output in outputs {
        let ty = *types.get(results.len())?;
        let is_split = types.len() > outputs.len() && ty.bits() < builder.type_of(output).bits();
        results.extend(if is_split { builder.unpack(output, ty.bits().max(8)) } else { vec![output] });
    }
    let converted = results.iter().zip(types).map(|(&value, &ty)| builder.convert(value, Sign::Unsigned, ty));
    (results.len() == types.len()).then(|| converted.collect())
}
