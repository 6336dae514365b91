//! Takes a call apart, and translates those that are pure functions.

use itertools::Itertools;

use super::syntax::{Call, Expression, Kind};
use super::translate::Translator;
use super::{Parsed, effect};
use crate::ir::words::{self, meaning_of};
use crate::ir::*;
use crate::text::Fault;

/// A wider access than any target has, but few enough values to allocate.
const MAX_VALUES: usize = 1 << 16;

/// What is left to read of a call. Anything that is still here at the end is a fault.
pub struct Request<'a> {
    pub at: usize,
    pub name: &'a str,
    words: Vec<&'a str>,
    operands: std::slice::Iter<'a, Expression>,
    options: Vec<&'a (String, Expression)>,
}

impl<'a> Request<'a> {
    pub fn new(at: usize, call: &'a Call) -> Self {
        let words = call.words.iter().map(String::as_str).collect();
        Self { at, name: &call.name, words, operands: call.operands.iter(), options: call.options.iter().collect() }
    }

    pub fn fault(&self, problem: &str) -> Fault {
        Fault::new(self.at, format!("`{}` {problem}", self.name))
    }

    /// Takes the first word that means something.
    pub fn word<T>(&mut self, meaning: impl Fn(&str) -> Option<T>) -> Option<T> {
        let (position, found) = self.words.iter().enumerate().find_map(|(at, word)| Some((at, meaning(word)?)))?;
        self.words.remove(position);
        Some(found)
    }

    pub fn has(&mut self, wanted: &str) -> bool {
        self.word(|word| (word == wanted).then_some(())).is_some()
    }

    pub fn sign(&mut self) -> Sign {
        self.word(|word| meaning_of(&[("s", Sign::Signed), ("u", Sign::Unsigned)], word)).unwrap_or(Sign::Signed)
    }

    /// From words such as `i32`, `ptr` and `f32x4`.
    pub fn types(&mut self) -> Vec<Type> {
        let run = |word: &str| {
            let (ty, count) = word.split_once('x').unwrap_or((word, "1"));
            Some(vec![type_named(ty)?; count.parse().ok().filter(|count| (1..=MAX_VALUES).contains(count))?])
        };
        std::iter::from_fn(|| self.word(run)).flatten().collect()
    }

    pub fn result_type(&mut self) -> Option<Type> {
        self.word(type_named)
    }

    pub fn operand(&mut self) -> Parsed<&'a Expression> {
        self.operands.next().ok_or_else(|| self.fault("needs more operands"))
    }

    pub fn rest(&mut self) -> Vec<&'a Expression> {
        self.operands.by_ref().collect()
    }

    pub fn text(&mut self) -> Parsed<&'a str> {
        match self.operands.next().map(|operand| &*operand.kind) {
            Some(Kind::Text(text)) => Ok(text),
            _ => Err(self.fault("starts with a string that names it")),
        }
    }

    pub fn option(&mut self, name: &str) -> Option<&'a Expression> {
        let position = self.options.iter().position(|(given, _)| given == name)?;
        Some(&self.options.remove(position).1)
    }

    pub fn finish(mut self) -> Parsed<()> {
        match (self.operands.next(), self.words.first(), self.options.first()) {
            (_, Some(word), _) => Err(self.fault(&format!("takes no `.{word}` here"))),
            (_, _, Some((name, value))) => Err(Fault { offset: value.at, ..self.fault(&format!("takes no `{name}`")) }),
            (Some(extra), ..) => Err(Fault { offset: extra.at, ..self.fault("takes no more operands") }),
            (None, None, None) => Ok(()),
        }
    }
}

fn type_named(word: &str) -> Option<Type> {
    let bits = word.strip_prefix(['i', 'u', 'f']).and_then(|bits| bits.parse().ok());
    if word == "ptr" { Some(Type::Pointer) } else { bits.filter(|bits| (1..=64).contains(bits)).map(Type::Int) }
}

impl<'a> Translator<'a> {
    pub fn call(&mut self, at: usize, call: &'a Call) -> Parsed<Values> {
        let mut request = Request::new(at, call);
        let (action, results) = match effect::named(&call.name) {
            Some(effect) => effect(self, &mut request)?,
            None => match type_named(&call.name).filter(|_| !call.name.starts_with('f')) {
                Some(ty) => {
                    let converted = self.cast(&mut request, ty)?;
                    return request.finish().map(|()| Values::from_slice(&[converted]));
                }
                None => self.function(&mut request)?,
            },
        };
        request.finish()?;
        self.emit(at, action, &results)
    }

    fn cast(&mut self, request: &mut Request<'a>, to: Type) -> Parsed<Value> {
        let sign = if request.name.starts_with('i') { Sign::Signed } else { Sign::Unsigned };
        let flags = Flags { nsw: request.has("nsw"), nuw: request.has("nuw"), exact: request.has("exact") };
        let value = self.value(request.operand()?, None)?;
        match (self.builder.type_of(value), to) {
            (Type::Int(from), Type::Int(bits)) if from != bits => {
                let cast = if from < bits { Cast::Extend(sign) } else { Cast::Truncate };
                self.compute(request.at, Op::Cast(cast, flags), &[value], to)
            }
            _ => Ok(self.builder.convert(value, sign, to)),
        }
    }

    fn function(&mut self, request: &mut Request<'a>) -> Parsed<effect::Emitted> {
        let op = self.operation(request)?;
        let operands = match op {
            Op::Binary(..) => self.alike(&request.rest(), None)?,
            Op::Float(float) => {
                let operands = (0..arity(float)).map(|_| request.operand()).collect::<Parsed<Vec<_>>>()?;
                self.alike(&operands, None)?
            }
            _ => request.rest().into_iter().map(|operand| self.value(operand, None)).try_collect()?,
        };
        let implied = match op {
            Op::Float(FloatOp::Compare(_)) => Some(Type::BOOL),
            Op::SizeOf(_) => Some(Type::I64),
            _ => operands.first().map(|&first| self.builder.type_of(first)),
        };
        let untyped = request.fault(&format!("needs a type, as in `{}.i32`", request.name));
        Ok((Action::Compute(op, operands), vec![request.result_type().or(implied).ok_or(untyped)?]))
    }

    fn operation(&mut self, request: &mut Request<'a>) -> Parsed<Op> {
        let name = request.name;
        let tabled = meaning_of(words::FUNCTIONS, name).or_else(|| meaning_of(words::FLOAT, name).map(Op::Float));
        Ok(match (name, tabled, meaning_of(words::BINARY, name)) {
            (_, Some(op), _) => op,
            (_, _, Some(op)) => Op::Binary(words::with_sign(op, request.sign()), Flags::NONE),
            ("opaque", ..) => Op::Opaque(request.text()?.into()),
            ("unknown", ..) => Op::Unknown(request.text()?.into()),
            ("fcmp", ..) => match request.word(FloatCompare::named) {
                Some(outcomes) => Op::Float(FloatOp::Compare(outcomes)),
                None => return Err(request.fault("needs a predicate, as in `fcmp.olt`")),
            },
            ("sizeof", ..) => match &*request.operand()?.kind {
                Kind::Name(buffer) => Op::SizeOf(self.buffer(buffer)?),
                _ => return Err(request.fault("takes the name of a buffer")),
            },
            _ => return Err(request.fault("is no function").suggest(name, function_names())),
        })
    }
}

fn arity(op: FloatOp) -> usize {
    use FloatOp::*;
    match op {
        MulAdd => 3,
        Add | Sub | Mul | Div | Rem | Min | Max | Pow | Compare(_) => 2,
        _ => 1,
    }
}

fn function_names() -> impl Iterator<Item = &'static str> {
    itertools::chain!(
        words::FUNCTIONS.iter().map(|row| row.0),
        words::FLOAT.iter().map(|row| row.0),
        words::BINARY.iter().map(|row| row.0),
        effect::EFFECTS.iter().map(|row| row.0),
        ["opaque", "unknown", "fcmp", "sizeof"],
    )
}
