//! Types, and values with their types.

use super::{Pair, Parsed, Parser, Rule, name, number};
use crate::front::llvm::scan::{MAX_NESTING, unescape, unquote};
use crate::front::llvm::syntax::*;
use crate::front::llvm::types::{Kind, Referent, Type, structure};

/// LLVM's own limit.
const MAX_INTEGER_BITS: u32 = 1 << 23;
/// No address space is this large, and below it offsets in bits cannot overflow.
const MAX_TYPE_BYTES: u64 = 1 << 56;

impl Parser<'_> {
    pub(super) fn ty(&self, pair: Pair<'_>) -> Parsed<Type> {
        let too_large = || self.fault(&pair, "this type is recursive, or past the limits on size and nesting");
        if self.depth > MAX_NESTING {
            return Err(too_large());
        }
        let inner = Self { depth: self.depth + 1, ..self.clone() };
        let mut parts = pair.clone().into_inner();
        let base = self.required(parts.next())?;
        // What a pointer points to has no bearing on its layout, and may well be the type being defined.
        let ty = match parts.clone().next_back() {
            None => inner.base_type(base)?,
            Some(last) if last.as_rule() == Rule::signature => {
                let result = match parts.rev().nth(1) {
                    Some(suffix) => self.pointer_type(&suffix, Referent::Memory),
                    None => inner.base_type(base)?,
                };
                self.module.layout.make(Kind::Function { result })
            }
            Some(last) => {
                let referent = match parts.rev().nth(1).map(|suffix| suffix.as_rule()) {
                    Some(Rule::signature) => Referent::Handle,
                    None if base.as_rule() == Rule::local => Referent::named(&name(&base)),
                    _ => Referent::Memory,
                };
                self.pointer_type(&last, referent)
            }
        };
        if ty.depth > MAX_NESTING || ty.size > MAX_TYPE_BYTES { Err(too_large()) } else { Ok(ty) }
    }

    /// What an operand points to, if its type has one `*`.
    pub(super) fn pointee(&self, operand: Pair<'_>) -> Option<Type> {
        let parts: Vec<_> = operand.into_inner().find(|pair| pair.as_rule() == Rule::ty)?.into_inner().collect();
        let [base, suffix] = &parts[..] else { return None };
        suffix.as_str().trim_end().ends_with('*').then(|| self.base_type(base.clone()).ok())?
    }

    fn pointer_type(&self, suffix: &Pair<'_>, referent: Referent) -> Type {
        let space = suffix.clone().into_inner().next().and_then(|space| space.as_str().parse().ok());
        self.module.pointer_type(space.unwrap_or(0), referent)
    }

    fn base_type(&self, pair: Pair<'_>) -> Parsed<Type> {
        let rule = pair.as_rule();
        let mut inner = pair.clone().into_inner();
        let kind = match rule {
            Rule::local => {
                let undefined = || self.fault(&pair, format!("the type `{}` is never defined", pair.as_str()));
                let definition = self.module.outline.types.get(&name(&pair)).ok_or_else(undefined)?;
                return definition.get(|range| Self { range, ..self.clone() }.type_definition()).cloned();
            }
            Rule::structure | Rule::packed => {
                return Ok(structure(inner.map(|field| self.ty(field)).collect::<Parsed<_>>()?, rule == Rule::packed));
            }
            Rule::target_type => {
                let name = unquote(self.required(inner.next())?.as_str());
                let referent = match inner.next().filter(|_| name == "spirv.CooperativeMatrixKHR") {
                    Some(element) => {
                        let shape = [(); 3].map(|()| inner.next().and_then(|it| it.as_str().parse().ok()).unwrap_or(0));
                        Referent::Matrix { element_bytes: self.ty(element)?.size, shape }
                    }
                    None => Referent::named(&name),
                };
                return Ok(self.module.pointer_type(0, referent));
            }
            Rule::array | Rule::vector => {
                let count = self.required(inner.next().and_then(|count| count.as_str().parse().ok()))?;
                let element = self.ty(self.required(inner.next())?)?;
                match element.kind {
                    _ if rule == Rule::array => Kind::Array(count, element),
                    Kind::Integer(_) | Kind::Float { .. } | Kind::Pointer(_) if count > 0 => {
                        Kind::Vector(count, element)
                    }
                    _ => return Err(self.fault(&pair, "a vector holds one or more integers, floats or pointers")),
                }
            }
            _ => self.simple_type(&pair)?,
        };
        Ok(self.module.layout.make(kind))
    }

    fn simple_type(&self, pair: &Pair<'_>) -> Parsed<Kind> {
        let float = |bits, is_ieee| Kind::Float { bits, is_ieee };
        Ok(match pair.as_str() {
            "ptr" => Kind::Pointer(self.module.layout.pointer(0, Referent::Memory)),
            "half" => float(16, true),
            "float" => float(32, true),
            "double" => float(64, true),
            "bfloat" => float(16, false),
            "x86_fp80" => float(80, false),
            "fp128" | "ppc_fp128" => float(128, false),
            integer if integer.starts_with(['i', 'b']) => {
                let bits = integer[1..].parse().ok().filter(|bits| (1..=MAX_INTEGER_BITS).contains(bits));
                Kind::Integer(bits.ok_or_else(|| self.fault(pair, "no integer has this width"))?)
            }
            _ => Kind::Empty,
        })
    }

    /// An operand that need not have a value.
    pub(super) fn typed(&self, pair: Pair<'_>) -> Parsed<(Type, Attributes, Option<Expression>)> {
        let parts = self.parts(pair.into_inner())?;
        let mut rest = parts.rest.into_iter();
        let first = self.required(rest.next())?;
        if first.as_rule() != Rule::ty {
            let metadata = Expression::Metadata(Box::new(self.metadata(first)?));
            return Ok((self.module.layout.make(Kind::Empty), parts.attributes, Some(metadata)));
        }
        let ty = self.ty(first)?;
        let value = rest.next().map(|value| self.value(value, &ty)).transpose()?;
        Ok((ty, parts.attributes, value))
    }

    pub(super) fn operand(&self, pair: Pair<'_>) -> Parsed<Operand> {
        self.aligned_operand(pair).map(|(operand, _)| operand)
    }

    /// With its `align`.
    pub(super) fn aligned_operand(&self, pair: Pair<'_>) -> Parsed<(Operand, Option<u64>)> {
        let missing = self.fault(&pair, "a value must follow this type");
        let (ty, attributes, value) = self.typed(pair)?;
        Ok((Operand { ty, value: value.ok_or(missing)? }, attributes.alignment()))
    }

    pub(super) fn value(&self, pair: Pair<'_>, ty: &Type) -> Parsed<Expression> {
        Ok(match (pair.as_rule(), pair.as_str()) {
            (Rule::local, _) => Expression::Local(name(&pair)),
            (Rule::global, _) => Expression::Global(name(&pair)),
            (Rule::number, text) => {
                let bits = number::bits(text, &ty.kind).ok_or_else(|| self.fault(&pair, "this is no such number"))?;
                bits.map_or(Expression::Unknown, Expression::Bits)
            }
            (Rule::literal, "true") => Expression::Bits(1),
            (Rule::literal, "false") => Expression::Bits(0),
            (Rule::literal, "undef") => Expression::Undefined,
            (Rule::literal, "poison") | (Rule::code_address, _) => Expression::Unknown,
            (Rule::literal, _) => Expression::Zero,
            (Rule::characters, text) => Expression::Bytes(unescape(&text[1..])),
            (Rule::aggregate, _) => {
                Expression::Aggregate(pair.into_inner().map(|item| self.operand(item)).collect::<Parsed<_>>()?)
            }
            (Rule::splat, _) => Expression::Splat(Box::new(self.operand(self.required(pair.into_inner().next())?)?)),
            _ => Expression::Computed(Box::new(self.expression(pair)?)),
        })
    }
}
