//! Types, of the builtin dialect and of those that have pointers or aggregates.

use std::sync::Arc;

use super::Attribute;
use super::token::{Bracket, Cursor, Token};

/// No real shape comes near. Lowering does work for each dimension.
const MAX_RANK: usize = 32;

#[derive(Clone, Debug, PartialEq)]
pub enum Type {
    Integer(u32),
    Index,
    /// `is_ieee` for the three binary formats of 16, 32 and 64 bits.
    Float {
        bits: u32,
        is_ieee: bool,
    },
    Vector(Arc<Shaped>),
    Tensor(Arc<Shaped>),
    /// A matrix that the lanes of a warp hold together.
    Fragment(Arc<Shaped>),
    /// Triton's description of a tensor in memory, with the shape of the blocks that it moves.
    Descriptor(Arc<Shaped>),
    MemRef(Arc<MemRef>),
    Pointer(Arc<Pointer>),
    Array(Arc<Array>),
    Struct(Arc<Struct>),
    Function(Arc<Function>),
    /// Any other, by name. A tensor or vector without a fixed shape is one, as is a memref without strides.
    Opaque(Arc<str>),
}

#[derive(Debug, PartialEq)]
pub struct Shaped {
    pub shape: Vec<u64>,
    pub element: Type,
}

/// `None` stands for `?`.
#[derive(Debug, PartialEq)]
pub struct MemRef {
    pub shape: Vec<Option<i64>>,
    pub element: Type,
    /// Absent for the row-major layout.
    pub layout: Option<Strided>,
    pub space: Option<Attribute>,
}

#[derive(Debug, PartialEq)]
pub struct Strided {
    pub strides: Vec<Option<i64>>,
    pub offset: Option<i64>,
}

#[derive(Debug, PartialEq)]
pub struct Pointer {
    pub pointee: Option<Type>,
    pub space: Option<Attribute>,
}

#[derive(Debug, PartialEq)]
pub struct Array {
    /// 0 where it is known only at run time.
    pub length: u64,
    pub element: Type,
    pub stride: Option<u64>,
}

#[derive(Debug, PartialEq)]
pub struct Struct {
    /// Each with its offset, if that is given.
    pub fields: Vec<(Type, Option<u64>)>,
    pub is_packed: bool,
}

#[derive(Debug, PartialEq)]
pub struct Function {
    pub inputs: Vec<Type>,
    pub results: Vec<Type>,
}

impl Shaped {
    pub fn count(&self) -> u64 {
        self.shape.iter().fold(1, |count, &size| count.saturating_mul(size))
    }
}

impl Type {
    pub const BOOL: Self = Self::Integer(1);

    pub fn shaped(&self) -> Option<&Shaped> {
        if let Self::Vector(shaped) | Self::Tensor(shaped) = self { Some(shaped) } else { None }
    }

    /// The element of a vector or tensor, and else the type itself.
    pub fn element(&self) -> &Self {
        self.shaped().map_or(self, |shaped| &shaped.element)
    }

    pub fn shape(&self) -> &[u64] {
        self.shaped().map_or(&[], |shaped| &shaped.shape)
    }

    /// A type of the same shape with other elements.
    pub fn with_element(&self, element: Self) -> Self {
        match self {
            Self::Vector(shaped) => Self::vector(&shaped.shape, element),
            Self::Tensor(shaped) => Self::tensor(&shaped.shape, element),
            _ => element,
        }
    }

    pub fn vector(shape: &[u64], element: Self) -> Self {
        Self::Vector(Shaped { shape: shape.to_vec(), element }.into())
    }

    pub fn tensor(shape: &[u64], element: Self) -> Self {
        Self::Tensor(Shaped { shape: shape.to_vec(), element }.into())
    }

    pub fn array(length: u64, element: Self) -> Self {
        Self::Array(Array { length, element, stride: None }.into())
    }

    pub fn structure(fields: impl IntoIterator<Item = Self>) -> Self {
        Self::Struct(
            Struct { fields: fields.into_iter().map(|field| (field, None)).collect(), is_packed: false }.into(),
        )
    }

    pub fn pointer(pointee: Option<Self>, space: Option<Attribute>) -> Self {
        Self::Pointer(Pointer { pointee, space }.into())
    }

    pub fn pointee(&self) -> Option<&Self> {
        if let Self::Pointer(pointer) = self { pointer.pointee.as_ref() } else { None }
    }

    pub fn memref(&self) -> Option<&MemRef> {
        if let Self::MemRef(memref) = self { Some(memref) } else { None }
    }

    pub fn is_ieee(&self) -> bool {
        matches!(self.element(), Self::Float { is_ieee: true, .. })
    }

    pub fn is_float(&self) -> bool {
        matches!(self.element(), Self::Float { .. })
    }
}

impl Cursor<'_> {
    pub(super) fn ty(&mut self) -> Option<Type> {
        if let Some(inputs) = self.group(Bracket::Round) {
            self.expect("->")?;
            // A call may give attributes after each type.
            let inputs = inputs.whole_list(|cursor| cursor.ty().inspect(|_| _ = cursor.group(Bracket::Curly)))?;
            let function = Function { results: self.result_types()?, inputs };
            return Some(Type::Function(function.into()));
        }
        match *self.advance()? {
            Token::Word(word) if let Some(scalar) = scalar(word) => Some(scalar),
            // Inside a type of the `llvm` dialect, its other types have no prefix.
            Token::Word(word @ ("ptr" | "array" | "struct" | "void")) => Some(self.named(&format!("llvm.{word}"))),
            Token::Word(word @ ("vector" | "tensor" | "memref" | "complex" | "tuple")) => Some(self.named(word)),
            Token::Bang(name) if let Some(aliased) = self.aliases.types.get(name) => Some(aliased.clone()),
            Token::Bang(name) => Some(self.named(name)),
            // An operation that takes only one kind of type may leave out its name.
            Token::Group(Bracket::Angle, ref rest) => {
                Some(Cursor { rest, ..*self }.pointer().unwrap_or_else(|| Type::Opaque("".into())))
            }
            _ => None,
        }
    }

    /// One type, or any number in parentheses.
    pub(super) fn result_types(&mut self) -> Option<Vec<Type>> {
        let Some(list) = self.group(Bracket::Round) else { return Some(vec![self.ty()?]) };
        list.whole_list(|cursor| {
            let ty = cursor.ty();
            cursor.group(Bracket::Curly);
            ty
        })
    }

    pub(super) fn named(&mut self, name: &str) -> Type {
        let mut body = self.group(Bracket::Angle).unwrap_or(Cursor { rest: &[], ..*self });
        let known = match name {
            "vector" | "llvm.vec" => body.shaped().map(Type::Vector),
            "tensor" => body.shaped().map(Type::Tensor),
            "gpu.mma_matrix" => body.shaped().map(Type::Fragment),
            "tt.tensordesc" => body.shaped().map(|shaped| match &shaped.element {
                Type::Tensor(block) => Type::Descriptor(block.clone()),
                _ => Type::Descriptor(shaped),
            }),
            "memref" => body.memref(),
            "llvm.ptr" | "spirv.ptr" | "tt.ptr" => body.pointer(),
            "llvm.array" | "spirv.array" | "spirv.rtarray" => body.array(),
            "llvm.struct" | "spirv.struct" => body.structure(),
            "async.value" => body.ty(),
            "complex" => body.ty().map(|element| Type::array(2, element)),
            _ => None,
        };
        known.unwrap_or_else(|| Type::Opaque(name.into()))
    }

    fn dimensions(&mut self) -> Option<Vec<Option<i64>>> {
        let sizes = std::iter::from_fn(|| self.dimension());
        let sizes: Option<Vec<_>> =
            sizes.map(|size| if size == "?" { Some(None) } else { size.parse().ok().map(Some) }).collect();
        sizes.filter(|sizes| sizes.len() <= MAX_RANK)
    }

    fn shaped(&mut self) -> Option<Arc<Shaped>> {
        let shape = self.dimensions()?.into_iter().map(|size| u64::try_from(size?).ok().filter(|&size| size > 0));
        Some(Shaped { shape: shape.collect::<Option<_>>()?, element: self.ty()? }.into())
    }

    fn memref(&mut self) -> Option<Type> {
        let mut memref = MemRef { shape: self.dimensions()?, element: self.ty()?, layout: None, space: None };
        let rank = memref.shape.len();
        while self.eat(",") {
            if self.eat("strided") {
                memref.layout = Some(self.group(Bracket::Angle)?.strided()?);
                continue;
            }
            match self.typed_attribute()? {
                Attribute::Map(map) if map.inputs != rank => return None,
                Attribute::Map(map) if map.is_identity() => {}
                Attribute::Map(map) => {
                    let (strides, offset) = map.as_linear()?;
                    let strides = strides.into_iter().map(Some).collect();
                    memref.layout = Some(Strided { strides, offset: Some(offset) });
                }
                space if names_space(&space) => memref.space = Some(space),
                _ => return None,
            }
        }
        memref.layout.as_ref().is_none_or(|layout| layout.strides.len() == rank).then(|| Type::MemRef(memref.into()))
    }

    fn strided(mut self) -> Option<Strided> {
        let size =
            |cursor: &mut Self| if cursor.eat("?") { Some(None) } else { cursor.attribute()?.integer().map(Some) };
        let strides = self.group(Bracket::Square)?.whole_list(size)?;
        let has_offset = self.eat(",") && self.eat("offset") && self.eat(":");
        Some(Strided { strides, offset: if has_offset { size(&mut self)? } else { Some(0) } })
    }

    fn pointer(&mut self) -> Option<Type> {
        let pointee = self.attempt(Cursor::ty);
        self.eat(",");
        let space = self.attempt(Cursor::attribute);
        self.is_done().then(|| Type::pointer(pointee, space))
    }

    fn array(&mut self) -> Option<Type> {
        let length = self.dimension().map_or(Ok(0), str::parse).ok()?;
        let element = self.ty()?;
        let stride = if self.eat(",") && self.eat("stride") && self.eat("=") { Some(self.size()?) } else { None };
        Some(Type::Array(Array { length, element, stride }.into()))
    }

    fn structure(&mut self) -> Option<Type> {
        if let [Token::String(_) | Token::Word(_), Token::Punctuation(","), rest @ ..] = self.rest {
            self.rest = rest;
        }
        let is_packed = self.eat("packed");
        let field =
            |cursor: &mut Self| Some((cursor.ty()?, cursor.group(Bracket::Square).and_then(|mut it| it.size())));
        Some(Type::Struct(Struct { fields: self.group(Bracket::Round)?.whole_list(field)?, is_packed }.into()))
    }

    fn size(&mut self) -> Option<u64> {
        self.attribute()?.integer()?.try_into().ok()
    }
}

/// A layout of some other dialect looks like a memory space, but must not be taken for one.
fn names_space(attribute: &Attribute) -> bool {
    match attribute {
        Attribute::Record(_, fields) => fields.iter().all(|(_, field)| field.word().is_some()) && !fields.is_empty(),
        other => matches!(other, Attribute::Integer(_) | Attribute::Word(_)),
    }
}

fn scalar(word: &str) -> Option<Type> {
    let float = |bits, is_ieee| Some(Type::Float { bits, is_ieee });
    match word {
        "index" => Some(Type::Index),
        "bf16" => float(16, false),
        "tf32" => float(32, false),
        _ if let Some(format) = word.strip_prefix('f') => {
            let (bits, layout) = format.split_once('E').unwrap_or((format, ""));
            let bits = bits.parse().ok().filter(|&bits| bits > 0)?;
            float(bits, layout.is_empty() && matches!(bits, 16 | 32 | 64))
        }
        _ => {
            let bits = ["i", "si", "ui"].iter().find_map(|prefix| word.strip_prefix(prefix))?;
            bits.parse().ok().filter(|&bits| bits > 0).map(Type::Integer)
        }
    }
}
