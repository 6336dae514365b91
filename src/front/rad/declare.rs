//! Parses a kernel's interface: its parameters, buffers and launch.

use itertools::Itertools;

use super::Parsed;
use super::syntax::{Header, Name, Parameter, Passes};
use super::token::{self, Pair, Parts, Rule, start};
use crate::ir::words::default_alignment;
use crate::ir::{Buffer, BufferId, ElementKind, ParameterKind, Pointee, Space};
use crate::text::Fault;

const SETTINGS: [&str; 8] =
    ["block", "grid", "cluster", "min_threads", "max_threads", "warp_size", "programs", "nvidia"];

impl Header {
    pub fn parameter(&mut self, pair: Pair<'_>) -> Parsed<()> {
        let mut parts = Parts::of(pair);
        let name = token::name(parts.required())?;
        let kind = parts.required();
        let is_unsigned = kind.as_rule() == Rule::scalar && kind.as_str().starts_with('u');
        let passes = match kind.as_rule() {
            Rule::name => Passes::Buffer(token::name(kind)?),
            Rule::space => {
                Passes::Own(ParameterKind::Buffer(self.buffer(name.clone(), &kind, parts.required(), true)?))
            }
            _ if kind.as_str().starts_with('f') => Passes::Own(ParameterKind::Float(token::width(&kind)?)),
            _ => Passes::Own(ParameterKind::Integer(token::width(&kind)?)),
        };
        let position = match parts.next() {
            None => Some(format!("arg{}", self.parameters.len())),
            Some(place) if place.as_rule() == Rule::string => Some(token::unquote(&place)?),
            Some(_implicit) => None,
        };
        self.parameters.push(Parameter { name, position, passes, is_unsigned });
        Ok(())
    }

    pub fn declaration(&mut self, pair: Pair<'_>) -> Parsed<()> {
        let rule = pair.as_rule();
        let mut parts = Parts::of(pair);
        let first = parts.required();
        match rule {
            Rule::symbol => self.symbol = token::unquote(&first)?,
            Rule::assumption => self.assumptions.push(token::unquote(&first)?),
            Rule::launch => self.launch(&first, parts.map(token::count).try_collect()?)?,
            _ => drop(self.buffer(token::name(parts.required())?, &first, parts.required(), false)?),
        }
        Ok(())
    }

    fn launch(&mut self, setting: &Pair<'_>, numbers: Vec<u32>) -> Parsed<()> {
        let sizes = Some([0, 1, 2].map(|axis| numbers.get(axis).copied().unwrap_or(1)));
        let fault = |message: String| Fault::new(start(setting), message);
        match (setting.as_str(), &numbers[..]) {
            (name, _) if numbers.contains(&0) => return Err(fault(format!("no launch has a `{name}` of 0"))),
            ("block", [_] | [_, _] | [_, _, _]) => self.launch.block = sizes,
            ("grid", [_] | [_, _] | [_, _, _]) => self.launch.grid = sizes,
            ("cluster", [_] | [_, _] | [_, _, _]) => self.launch.cluster = sizes,
            ("min_threads", &[threads]) => self.launch.min_threads = Some(threads),
            ("max_threads", &[threads]) => self.launch.max_threads = Some(threads),
            ("warp_size", &[threads]) => self.launch.warp_size = threads,
            ("programs", []) => self.launch.programs = true,
            ("nvidia", []) => self.launch.nvidia = true,
            (name, _) if SETTINGS.contains(&name) => {
                return Err(fault(format!("`{name}` cannot be set to {} numbers", numbers.len())));
            }
            (name, _) => return Err(fault(format!("a launch has no `{name}`")).suggest(name, SETTINGS)),
        }
        Ok(())
    }

    fn buffer(&mut self, name: Name, space: &Pair<'_>, shape: Pair<'_>, is_parameter: bool) -> Parsed<BufferId> {
        let space = Space::ALL.into_iter().find(|it| it.name() == space.as_str()).unwrap_or(Space::Global);
        let mut buffer = Buffer::new(name.key.source.clone().unwrap_or_default(), space);
        let is_aligned = Parts::of(shape.clone()).any(|part| part.as_rule() == Rule::alignment);
        for part in Parts::of(shape) {
            describe(&mut buffer, part)?;
        }
        if !is_aligned && !buffer.is_guessed {
            buffer.alignment = default_alignment(&buffer, is_parameter);
        }
        if buffer.contents.as_ref().zip(buffer.size).is_some_and(|(contents, size)| contents.len() as u64 > size) {
            return Err(Fault::new(name.at, format!("the contents of `{}` do not fit in it", name.key)));
        }
        self.buffers.push((name, buffer));
        Ok(BufferId::new(self.buffers.len() - 1))
    }
}

fn describe(buffer: &mut Buffer, part: Pair<'_>) -> Parsed<()> {
    let rule = part.as_rule();
    let stride = buffer.element_bytes();
    let fault = |message: &str| Fault::new(start(&part), message);
    let mut inner = Parts::of(part.clone());
    match rule {
        Rule::scalar => {
            let bytes = u64::try_from(token::any_width(&part)?.div_ceil(8)).ok().filter(|&bytes| bytes > 0);
            let bytes = bytes.ok_or_else(|| fault("no element has this size"))?;
            let is_unsigned = part.as_str().starts_with('u');
            let kind =
                if is_unsigned { ElementKind::UNSIGNED } else { ElementKind::signless(part.as_str().starts_with('f')) };
            buffer.element = Pointee::new(bytes, kind, 1).element;
        }
        Rule::length => {
            let factors: Vec<u64> = inner.map(token::count).try_collect()?;
            let size = factors.into_iter().try_fold(stride, u64::checked_mul);
            buffer.size = Some(size.ok_or_else(|| fault("this buffer is too large"))?);
        }
        Rule::byte_size => buffer.size = Some(token::count(inner.required())?),
        Rule::restrict => buffer.restrict = true,
        Rule::zeroed if buffer.space == Space::Shared => buffer.zeroed = true,
        Rule::zeroed => return Err(fault("only shared memory can be `zeroed`")),
        Rule::address_bits => match token::count(inner.required())? {
            bits @ (32 | 64) => buffer.address_bits = bits,
            _ => return Err(fault("addresses have 32 or 64 bits")),
        },
        Rule::alignment => match token::count::<u64>(inner.required())? {
            bytes if bytes.is_power_of_two() => buffer.align_to(bytes),
            _ => return Err(fault("an alignment is a power of two")),
        },
        Rule::composite => buffer.element.iter_mut().for_each(|element| element.kind = ElementKind::Composite),
        Rule::guessed => buffer.is_guessed = true,
        Rule::alias => buffer.aliases.push(token::unquote(&inner.required())?),
        Rule::hex => {
            let digits = token::unquote(&inner.required())?;
            let byte = |pair: &[u8]| u8::from_str_radix(str::from_utf8(pair).ok().filter(|it| it.len() == 2)?, 16).ok();
            let bytes: Option<_> = digits.as_bytes().chunks(2).map(byte).collect();
            buffer.contents = Some(bytes.ok_or_else(|| fault("expected two hexadecimal digits for each byte"))?);
        }
        _ if stride > 8 => return Err(fault("elements of more than 64 bits must be given with `hex`")),
        _ => {
            let contents = buffer.contents.insert(Vec::new());
            for element in inner {
                let bits = token::number(element.clone())?.encode(stride as u32 * 8, start(&element))?;
                contents.extend(&bits.to_le_bytes()[..stride as usize]);
            }
        }
    }
    Ok(())
}
