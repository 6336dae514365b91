//! Reads and writes operands. A register may be wider than the type that an instruction names.

use smallvec::{SmallVec, smallvec};

use super::names::Binding;
use super::registers::Register;
use super::syntax::{Kind, Operand, Scalar};
use super::translator::Translator;
use crate::intrinsics::nvptx::{memory, registers};
use crate::ir::*;

/// Where each lane of a result goes. `None` is the sink, `_`.
pub type Targets = SmallVec<[Option<Register>; 2]>;

impl<'a> Translator<'a, '_> {
    /// One value of the type `scalar`.
    pub fn read(&mut self, operand: &'a Operand, scalar: Scalar) -> Option<Value> {
        match self.read_lanes(operand, scalar)?[..] {
            [value] => Some(self.builder.convert(value, scalar.extension(), scalar.ty())),
            _ => None,
        }
    }

    /// Exactly `N` values of one type.
    pub fn read_each<const N: usize>(&mut self, operands: &'a [Operand], scalar: Scalar) -> Option<[Value; N]> {
        operands.iter().map(|operand| self.read(operand, scalar)).collect::<Option<Vec<_>>>()?.try_into().ok()
    }

    /// Exactly `count` lanes of the type `scalar`.
    pub fn read_vector(&mut self, operand: &'a Operand, (scalar, count): (Scalar, usize)) -> Option<Values> {
        let lanes = self.read_lanes(operand, scalar).filter(|lanes| lanes.len() == count)?;
        Some(lanes.into_iter().map(|lane| self.builder.convert(lane, scalar.extension(), scalar.ty())).collect())
    }

    /// The lanes of all the operands in order.
    pub fn read_all(&mut self, operands: &'a [Operand], literal: Scalar) -> Option<Values> {
        let mut values = Values::new();
        for operand in operands {
            values.extend(self.read_lanes(operand, literal)?);
        }
        Some(values)
    }

    /// Registers keep their own types, and literals get the type `literal`. `[address]` gives a pointer.
    pub fn read_lanes(&mut self, operand: &'a Operand, literal: Scalar) -> Option<Values> {
        let value = match operand {
            Operand::Name(name) => return self.read_name(name, literal),
            Operand::List(items) => return self.read_all(items, literal),
            Operand::Address(_) => self.address(operand)?,
            Operand::Not(name) => {
                let predicate = *self.read_name(name, Scalar::PREDICATE)?.first()?;
                self.builder.not(predicate)
            }
            Operand::Sum(name, number) => {
                let base = *self.read_name(name, literal)?.first()?;
                self.builder.binary_constant(BinaryOp::Add, base, *number)
            }
            Operand::Element(..) => {
                let pointer = self.address(operand)?;
                self.address_as(pointer, literal)
            }
            Operand::Integer(_) | Operand::Float(..) => {
                self.builder.constant(literal.ty(), literal_bits(operand, literal)?)
            }
            Operand::Other => return None,
        };
        Some(smallvec![value])
    }

    fn read_name(&mut self, name: &'a str, wanted: Scalar) -> Option<Values> {
        let value = match self.binding(name) {
            Some(Binding::Registers(lanes)) => {
                return Some(lanes.into_iter().map(|lane| self.registers.get(self.builder, lane)).collect());
            }
            Some(Binding::Memory(buffer, _)) => {
                if wanted.bits <= 32 {
                    self.builder.interface().buffers[buffer.index()].address_bits = 32;
                }
                let pointer = self.builder.buffer(buffer);
                self.address_as(pointer, wanted)
            }
            None => self.predefined(name, wanted)?,
        };
        Some(smallvec![value])
    }

    fn address_as(&mut self, pointer: Value, wanted: Scalar) -> Value {
        self.builder.convert(pointer, Sign::Unsigned, wanted.ty())
    }

    /// A name that is no register or variable of the program.
    fn predefined(&mut self, name: &'a str, wanted: Scalar) -> Option<Value> {
        let special = if name == "WARP_SZ" { Some("warpsize") } else { name.strip_prefix('%') };
        if let Some(value) = special.and_then(|special| registers::read(self.builder, special, wanted.ty())) {
            if self.builder.type_of(value) == Type::Pointer {
                return Some(self.address_as(value, wanted));
            }
            let target = self.builder.spelling().value.as_ref().filter(|target| *target != name);
            let origin = target.map_or_else(|| name.to_owned(), |target| format!("{target} = {name}"));
            self.builder.info(value).origin = Some(origin.into());
            return Some(value);
        }
        match self.module.map(|module| module.function(name)) {
            Some(Some((number, _))) => Some(self.function_address(number, wanted.ty())),
            // Another piece of assembly, or the module around it, may have declared it.
            None => Some(self.builder.unknown(name, wanted.ty())),
            Some(None) => self.missing(name),
        }
    }

    pub fn missing<T>(&mut self, name: &'a str) -> Option<T> {
        self.undeclared.get_or_insert(name);
        None
    }

    /// Resolves a name that may pick one lane of a vector register.
    fn binding(&mut self, name: &'a str) -> Option<Binding> {
        let Some((vector, component)) = name.split_once('.') else { return self.resolve(name) };
        let lane = ["x", "y", "z", "w", "r", "g", "b", "a"].iter().position(|it| *it == component)? % 4;
        match self.resolve(vector)? {
            Binding::Registers(lanes) => Some(Binding::Registers(smallvec![*lanes.get(lane)?])),
            Binding::Memory(..) => None,
        }
    }

    /// The pointer that `[base + offset]` or `array[index]` stands for.
    pub fn address(&mut self, operand: &'a Operand) -> Option<Value> {
        let (name, offset) = match operand {
            Operand::Address(parts) => match parts.as_slice() {
                [Operand::Name(name)] => (name, 0),
                [Operand::Sum(name, offset)] => (name, *offset),
                [Operand::Integer(address)] => return Some(self.builder.constant(Type::Pointer, *address)),
                [element @ Operand::Element(..)] => return self.address(element),
                _ => return None,
            },
            Operand::Element(name, index) => {
                let Binding::Memory(buffer, stride) = self.resolve(name)? else { return None };
                let array = self.builder.buffer(buffer);
                let index = *self.read_lanes(index, Scalar::U64)?.first()?;
                return Some(self.builder.offset(array, index, stride));
            }
            _ => return None,
        };
        let base = match self.binding(name) {
            Some(Binding::Memory(buffer, _)) => self.builder.buffer(buffer),
            _ => *self.read_name(name, Scalar::U64)?.first()?,
        };
        // The sum wraps at the register's width.
        if self.builder.type_of(base) == Type::I32 {
            let address = self.builder.binary_constant(BinaryOp::Add, base, offset);
            return Some(memory::pointer(self.builder, address));
        }
        let base = memory::pointer(self.builder, base);
        Some(self.builder.offset_constant(base, offset))
    }

    pub fn targets(&mut self, operand: &'a Operand) -> Option<Targets> {
        let mut targets = Targets::new();
        for item in operand.items() {
            let name = item.name()?;
            match self.binding(name) {
                Some(Binding::Registers(lanes)) => targets.extend(lanes.into_iter().map(Some)),
                None if name == "_" || self.module.is_none() && !name.contains('.') => targets.push(None),
                None => return self.missing(name),
                Some(Binding::Memory(..)) => return None,
            }
        }
        Some(targets)
    }

    /// The types of the registers. A sink gets `otherwise`.
    pub fn types_of(&self, targets: &Targets, otherwise: Type) -> Vec<Type> {
        targets.iter().map(|target| target.map_or(otherwise, |it| self.registers.type_of(it))).collect()
    }

    pub fn write(&mut self, operand: &'a Operand, value: Value) -> Option<()> {
        self.write_lanes(operand, &[value], Sign::Unsigned)
    }

    /// One value for each lane. `extension` fills the registers that are wider.
    pub fn write_lanes(&mut self, operand: &'a Operand, values: &[Value], extension: Sign) -> Option<()> {
        let targets = self.targets(operand).filter(|targets| targets.len() == values.len())?;
        for (target, &value) in targets.into_iter().zip(values) {
            target.into_iter().for_each(|register| self.assign(register, value, extension));
        }
        Some(())
    }

    pub fn assign(&mut self, register: Register, value: Value, extension: Sign) {
        let mut value = self.builder.convert(value, extension, self.registers.type_of(register));
        if let Some(guard) = self.guard {
            let old = self.registers.get(self.builder, register);
            value = self.builder.select(guard, value, old);
        }
        self.registers.set(register, value);
    }

    /// Joins or splits `lanes`, which make up one value of type `whole`, into `count` equal parts.
    pub fn regroup(&mut self, lanes: &[Value], whole: Scalar, count: usize) -> Option<Vec<Value>> {
        let part_bits = |parts: usize| whole.bits.checked_div(parts as u32).filter(|bits| (8..=64).contains(bits));
        let from = part_bits(lanes.len())?;
        let to = part_bits(count)?;
        let lanes: Vec<_> = lanes.iter().map(|&it| self.builder.convert(it, Sign::Unsigned, Type::Int(from))).collect();
        Some(if from < to {
            lanes.chunks((to / from) as usize).map(|parts| self.builder.pack(parts, Type::Int(to))).collect()
        } else {
            lanes.into_iter().flat_map(|lane| self.builder.unpack(lane, to)).collect()
        })
    }
}

fn literal_bits(literal: &Operand, wanted: Scalar) -> Option<u64> {
    match *literal {
        Operand::Integer(value) if wanted.bits == 1 => Some((value != 0).into()),
        Operand::Integer(value) => Some(value),
        Operand::Float(bits, width) if width == wanted.bits => Some(bits),
        Operand::Float(bits, width) if wanted.kind != Kind::Packed => {
            FloatOp::encode(FloatOp::decode(bits, width)?, wanted.bits)
        }
        _ => None,
    }
}
