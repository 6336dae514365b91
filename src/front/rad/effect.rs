//! Translates the calls that touch memory or meet other threads.

use itertools::Itertools;

use super::Parsed;
use super::call::Request;
use super::syntax::{Expression, Kind, Magnitude, Number};
use super::translate::Translator;
use crate::ir::words::{self, meaning_of};
use crate::ir::*;
use crate::text::Fault;

/// An action and the types of its results.
pub type Emitted = (Action, Vec<Type>);
type Effect = for<'a> fn(&mut Translator<'a>, &mut Request<'a>) -> Parsed<Emitted>;

pub const EFFECTS: &[(&str, Effect)] = &[
    ("load", load),
    ("store", store),
    ("atomic", atomic),
    ("copy", copy),
    ("commit", |_, request| Ok((Action::Commit(queue(request)), Vec::new()))),
    ("wait", wait),
    ("barrier", barrier),
    ("fence", fence),
    ("signal", signal),
    ("shuffle", collective),
    ("first", collective),
    ("ballot", collective),
    ("reduce", collective),
    ("scan", collective),
    ("scan_before", collective),
    ("unsupported", |_, request| Ok((Action::Unsupported(request.text()?.into()), request.types()))),
];

pub fn named(name: &str) -> Option<Effect> {
    meaning_of(EFFECTS, name)
}

fn scope(request: &mut Request<'_>) -> Option<Scope> {
    request.word(|word| Scope::ALL.into_iter().find(|scope| scope.name() == word))
}

fn ordering(request: &mut Request<'_>) -> Option<Ordering> {
    request.word(|word| meaning_of(words::ORDERINGS, word))
}

fn queue(request: &mut Request<'_>) -> Queue {
    request.word(|word| meaning_of(words::QUEUES, word)).unwrap_or(Queue::Copy)
}

fn spaces(request: &mut Request<'_>) -> Spaces {
    let named = Spaces { shared: request.has("shared"), global: request.has("global"), image: request.has("image") };
    if named != Spaces::NONE || request.has("none") { named } else { Spaces::ALL }
}

fn combine(request: &mut Request<'_>) -> Option<Combine> {
    match request.word(|word| meaning_of(words::BINARY, word)) {
        Some(op) => Some(Combine::Integer(words::with_sign(op, request.sign()))),
        None => request.word(|word| meaning_of(words::FLOAT, word)).map(Combine::Float),
    }
}

impl<'a> Translator<'a> {
    /// An option's value, which may have any type unless one is given.
    fn option(&mut self, request: &mut Request<'a>, name: &str, ty: Option<Type>) -> Parsed<Option<Value>> {
        let given = request.option(name);
        given.map(|value| if let Some(ty) = ty { self.typed(value, ty) } else { self.value(value, None) }).transpose()
    }

    fn access(&mut self, request: &mut Request<'a>) -> Parsed<Access> {
        let pointer = self.typed(request.operand()?, Type::Pointer)?;
        let atomic = match (scope(request), ordering(request)) {
            (None, None) if request.name != "atomic" => None,
            (scope, ordering) => Some(Atomicity {
                scope: scope.unwrap_or(Scope::Device),
                ordering: ordering.unwrap_or(Ordering::Relaxed),
            }),
        };
        Ok(Access {
            pointer,
            texel: request.option("texel").map(|texel| self.texel(texel)).transpose()?,
            mask: self.option(request, "mask", Some(Type::BOOL))?,
            alignment: self.option(request, "align", Some(Type::I32))?,
            atomic,
            made_by: request.word(|word| meaning_of(words::MADE_BY, word)).unwrap_or(Scope::Thread),
            is_late: request.has("late"),
        })
    }

    fn texel(&mut self, coordinates: &'a Expression) -> Parsed<Texel> {
        let mut texel: Texel = [self.builder.constant(Type::I32, 0); _];
        let given = self.values(coordinates, &[])?;
        if given.len() > texel.len() {
            return Err(Fault::new(coordinates.at, format!("a texel has at most {} coordinates", texel.len())));
        }
        for (coordinate, value) in texel.iter_mut().zip(given) {
            *coordinate = self.expect(coordinates.at, value, Type::I32)?;
        }
        Ok(texel)
    }

    fn span(&mut self, span: &'a Expression) -> Parsed<CopySide> {
        let mut request = match &*span.kind {
            Kind::Call(call) if call.name == "span" => Request::new(span.at, call),
            _ => return Err(Fault::new(span.at, "expected `span(pointer, bytes)`")),
        };
        let span =
            CopySide { access: self.access(&mut request)?, length: self.wide_integer(request.operand()?, Type::I64)? };
        request.finish().map(|()| span)
    }
}

fn load<'a>(translator: &mut Translator<'a>, request: &mut Request<'a>) -> Parsed<Emitted> {
    match request.types() {
        types if types.is_empty() => Err(request.fault("needs a type, as in `load.i32`")),
        types => Ok((Action::Load(translator.access(request)?), types)),
    }
}

fn store<'a>(translator: &mut Translator<'a>, request: &mut Request<'a>) -> Parsed<Emitted> {
    let access = translator.access(request)?;
    let operands = std::iter::once(request.operand()?).chain(request.rest());
    Ok((Action::Store(access, operands.map(|it| translator.value(it, None)).try_collect()?), Vec::new()))
}

fn atomic<'a>(translator: &mut Translator<'a>, request: &mut Request<'a>) -> Parsed<Emitted> {
    let update = request.word(|word| meaning_of(words::UPDATES, word)).or_else(|| match combine(request)? {
        Combine::Integer(op) => Some(Update::Integer(op)),
        Combine::Float(op) => Some(Update::Float(op)),
    });
    let update = update.ok_or_else(|| request.fault("needs an operation, as in `atomic.add`"))?;
    let access = translator.access(request)?;
    let named = request.result_type();
    let operands = translator.alike(&request.rest(), named)?;
    let ty = named.or(operands.first().map(|&first| translator.builder.type_of(first))).unwrap_or(Type::I32);
    Ok((Action::Update(access, update, operands), vec![ty]))
}

fn copy<'a>(translator: &mut Translator<'a>, request: &mut Request<'a>) -> Parsed<Emitted> {
    let [to, from] = ["to", "from"].map(|side| request.option(side).map(|span| translator.span(span)).transpose());
    let fill = translator.option(request, "fill", Some(Type::I8))?;
    let swizzle = match ["swizzle", "column", "used"].map(|name| translator.option(request, name, Some(Type::I32))) {
        [Ok(None), Ok(None), Ok(None)] => None,
        [width, column, used] => {
            let part =
                |it: Option<Value>| it.ok_or_else(|| request.fault("takes `swizzle`, `column` and `used` together"));
            Some(Swizzle { width: part(width?)?, column: part(column?)?, used: part(used?)? })
        }
    };
    let completion = if request.has("async") {
        Completion::Group(queue(request))
    } else if let Some(token) = translator.option(request, "token", None)? {
        Completion::Token(token)
    } else {
        translator.option(request, "signal", Some(Type::Pointer))?.map_or(Completion::Now, Completion::Mbarrier)
    };
    Ok((
        Action::Transfer(Box::new(Transfer {
            to: to?,
            from: from?,
            fill,
            completion,
            is_proxied: request.has("proxy"),
            swizzle,
        })),
        Vec::new(),
    ))
}

fn wait<'a>(translator: &mut Translator<'a>, request: &mut Request<'a>) -> Parsed<Emitted> {
    if let Some(token) = translator.option(request, "token", None)? {
        return Ok((Action::Wait(Wait::Token(token)), Vec::new()));
    } else if request.has("proxy") {
        return Ok((Action::Wait(Wait::Proxy), Vec::new()));
    }
    let keep = match *request.operand()?.kind {
        Kind::Number(Number { value: Magnitude::Integer(keep), .. }) => u32::try_from(keep).ok(),
        _ => None,
    };
    let keep = keep.ok_or_else(|| request.fault("takes the number of groups that may stay open"))?;
    Ok((Action::Wait(Wait::Groups { queue: queue(request), keep, reads_only: request.has("reads") }), Vec::new()))
}

fn required_scope(request: &mut Request<'_>) -> Parsed<Scope> {
    let known = || format!("the scopes are {}", Scope::ALL.map(Scope::name).join(", "));
    scope(request).ok_or_else(|| request.fault("needs a scope").with_help(known()))
}

fn barrier<'a>(translator: &mut Translator<'a>, request: &mut Request<'a>) -> Parsed<Emitted> {
    let members = if let Some(mask) = translator.option(request, "lanes", None)? {
        Members::Lanes(mask)
    } else if let Some(id) = translator.option(request, "id", Some(Type::I32))? {
        Members::Named { id, count: translator.option(request, "count", Some(Type::I32))? }
    } else {
        Members::All
    };
    let part = request.word(|word| meaning_of(words::PARTS, word)).unwrap_or(Part::Whole);
    Ok((Action::Barrier(Barrier { scope: required_scope(request)?, spaces: spaces(request), members, part }), vec![]))
}

fn fence(_: &mut Translator<'_>, request: &mut Request<'_>) -> Parsed<Emitted> {
    let scope = required_scope(request)?;
    let ordering = ordering(request).unwrap_or(Ordering::AcquireRelease);
    Ok((Action::Fence(Atomicity { scope, ordering }, spaces(request)), Vec::new()))
}

fn signal<'a>(translator: &mut Translator<'a>, request: &mut Request<'a>) -> Parsed<Emitted> {
    let address = translator.typed(request.operand()?, Type::Pointer)?;
    let mut types = request.types();
    let signal = if request.has("arrive_after_copies") {
        MbarrierOp::ArriveAfterCopies { queue: queue(request), counted: request.has("counted") }
    } else if request.has("invalidate") {
        MbarrierOp::Invalidate
    } else if request.has("test") {
        types = if types.is_empty() { vec![Type::BOOL] } else { types };
        MbarrierOp::Test { parity: translator.value(request.operand()?, None)? }
    } else {
        let count = translator.typed(request.operand()?, Type::I32)?;
        let releases = !request.has("relaxed");
        let [arrive, drop] = [false, true].map(|drops| MbarrierOp::Arrive { count, releases, drops });
        let init = MbarrierOp::Init { count, is_fenced: request.has("fenced") };
        let known = [
            ("init", init),
            ("expect", MbarrierOp::Expect { bytes: count }),
            ("arrive", arrive),
            ("arrive_drop", drop),
        ];
        let signal = request.word(|word| meaning_of(&known, word));
        signal.ok_or_else(|| request.fault("needs an operation, as in `signal.arrive`"))?
    };
    Ok((Action::Mbarrier(address, signal), types))
}

fn collective<'a>(translator: &mut Translator<'a>, request: &mut Request<'a>) -> Parsed<Emitted> {
    let operand = translator.value(request.operand()?, None)?;
    let mut ty = translator.builder.type_of(operand);
    let kind = match (request.name, combine(request)) {
        ("shuffle", None) => CollectiveKind::Shuffle(translator.typed(request.operand()?, Type::I32)?),
        ("first", None) => CollectiveKind::First,
        ("ballot", None) => {
            ty = request.result_type().unwrap_or(Type::I32);
            CollectiveKind::Ballot
        }
        ("reduce", Some(combine)) => CollectiveKind::Reduce(combine),
        ("scan", Some(combine)) => CollectiveKind::Scan(combine),
        ("scan_before", Some(combine)) => {
            CollectiveKind::ScanBefore(combine, translator.typed(request.operand()?, ty)?)
        }
        (_, Some(_)) => return Err(request.fault("takes no operation")),
        (name, None) => return Err(request.fault(&format!("needs an operation, as in `{name}.add`"))),
    };
    let scope = scope(request).unwrap_or(Scope::Warp);
    let lanes = translator.option(request, "lanes", None)?;
    Ok((Action::Collective(Collective { kind, scope, operand, lanes }), vec![ty]))
}
