//! What an expression stands for. Its variant is its type.

use super::{QueryError, Span, Typed};
use crate::ir::{FloatOp, sign_extend};
use crate::question::{Expr, Field, Table};

#[derive(Clone, Debug)]
pub enum Value {
    Integer(Expr),
    Truth(Expr),
    /// The binder with this index.
    Event(usize),
    /// The thread of that binder.
    Thread(usize),
    /// Up to three integers: `x`, `y` and `z`.
    Tuple(Vec<Expr>),
    /// Fields of that binder that are picked by a number below the count.
    List(usize, fn(usize) -> Field, usize),
    Buffer(Expr),
    Null,
    Space(Expr),
    Scope(Expr),
    Text(String),
    Float(f64),
    /// A float of this width that is no constant, as its bits.
    Bits(Expr, u32),
    /// A parameter of a definition that is being checked. It passes for every type.
    Any,
}

impl Value {
    pub fn element(table: Table, element: Expr) -> Self {
        if table.holds_floats { Self::Bits(element, table.bits()) } else { Self::Integer(element) }
    }

    /// Beside a float of this width: a float's bits, or an integer that stands for those.
    pub fn bits(self, width: u32, span: &Span) -> Typed<Expr> {
        match self {
            Self::Bits(bits, own) if own == width => Ok(bits),
            Self::Float(value) if let Some(bits) = FloatOp::encode(value, width) => {
                Ok(Expr::Integer(sign_extend(bits, width).into()))
            }
            Self::Bits(..) | Self::Float(_) => Err(self.is_not(&format!("a float of {width} bits"), span)),
            _ => self.integer(span),
        }
    }

    pub fn float_width(&self) -> Option<u32> {
        if let Self::Bits(_, width) = self { Some(*width) } else { None }
    }

    pub fn integer(self, span: &Span) -> Typed<Expr> {
        match self {
            Self::Integer(value) => Ok(value),
            Self::Any => Ok(Expr::Integer(1)),
            Self::Float(_) | Self::Bits(..) => Err(self
                .is_not("an integer", span)
                .with_help("queries have no arithmetic on floats, and compare them only as bits, with `==` and `!=`")),
            Self::Buffer(_) => {
                Err(self.is_not("an integer", span).with_help(format!("its first element is `{}[0]`", span.text())))
            }
            Self::Tuple(_) => Err(self.is_not("an integer", span).with_help("pick a part with `.x`, `.y` or `.z`")),
            _ => Err(self.is_not("an integer", span)),
        }
    }

    pub fn truth(self, span: &Span) -> Typed<Expr> {
        match self {
            Self::Truth(value) => Ok(value),
            Self::Any => Ok(Expr::Truth(true)),
            Self::Integer(_) => Err(self.is_not("a condition", span).with_help("compare it, as in `... != 0`")),
            _ => Err(self.is_not("a condition", span)),
        }
    }

    pub fn event(self, span: &Span) -> Typed<usize> {
        match self {
            Self::Event(binder) => Ok(binder),
            Self::Any => Ok(0),
            _ => Err(self.is_not("an event", span)),
        }
    }

    pub fn is_not(&self, wanted: &str, span: &Span) -> QueryError {
        QueryError::new(span, format!("expected {wanted}, but `{}` is {}", span.text(), self.kind()))
    }

    pub fn kind(&self) -> &'static str {
        match self {
            Self::Integer(_) => "an integer",
            Self::Truth(_) => "a condition",
            Self::Event(_) => "an event",
            Self::Thread(_) => "a thread",
            Self::Tuple(_) => "a tuple",
            Self::List(..) => "a list",
            Self::Buffer(_) => "a buffer",
            Self::Null => "a null pointer",
            Self::Space(_) => "a space",
            Self::Scope(_) => "a scope",
            Self::Text(_) => "text",
            Self::Float(_) | Self::Bits(..) => "a float",
            Self::Any => "a value",
        }
    }

    pub fn nodes(&self) -> usize {
        match self {
            Self::Integer(value) | Self::Truth(value) | Self::Bits(value, _) => Expr::nodes(value),
            Self::Tuple(parts) => parts.iter().map(Expr::nodes).sum(),
            _ => 0,
        }
    }
}
