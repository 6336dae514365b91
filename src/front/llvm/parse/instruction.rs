//! Instructions and constant expressions: what each opcode means, and which operands it takes.

use super::{Pair, Parsed, Parser, Parts, Rule, name};
use crate::front::llvm::scan::unquote;
use crate::front::llvm::syntax::*;
use crate::front::llvm::types::{Kind, Referent, Type};
use crate::intrinsics::llvm::words::{COMPARISONS, ORDERINGS, UPDATES};
use crate::ir::Sign::{Signed, Unsigned};
use crate::ir::{BinaryOp, Flags, FloatCompare, FloatOp, Update};

const BINARY: &[(&str, BinaryOp)] = &[
    ("add", BinaryOp::Add),
    ("sub", BinaryOp::Sub),
    ("mul", BinaryOp::Mul),
    ("udiv", BinaryOp::Div(Unsigned)),
    ("sdiv", BinaryOp::Div(Signed)),
    ("urem", BinaryOp::Rem(Unsigned)),
    ("srem", BinaryOp::Rem(Signed)),
    ("and", BinaryOp::And),
    ("or", BinaryOp::Or),
    ("xor", BinaryOp::Xor),
    ("shl", BinaryOp::ShiftLeft),
    ("lshr", BinaryOp::ShiftRight(Unsigned)),
    ("ashr", BinaryOp::ShiftRight(Signed)),
];

const FLOAT: &[(&str, FloatOp)] = &[
    ("fadd", FloatOp::Add),
    ("fsub", FloatOp::Sub),
    ("fmul", FloatOp::Mul),
    ("fdiv", FloatOp::Div),
    ("frem", FloatOp::Rem),
    ("fneg", FloatOp::Negate),
];

const CASTS: &[(&str, Conversion)] = &[
    ("trunc", Conversion::Resize(Unsigned)),
    ("zext", Conversion::Resize(Unsigned)),
    ("sext", Conversion::Resize(Signed)),
    ("ptrtoint", Conversion::Resize(Unsigned)),
    ("ptrtoaddr", Conversion::Resize(Unsigned)),
    ("inttoptr", Conversion::Resize(Unsigned)),
    ("bitcast", Conversion::Bits),
    ("addrspacecast", Conversion::Bits),
    ("fptrunc", Conversion::Float(FloatOp::Resize)),
    ("fpext", Conversion::Float(FloatOp::Resize)),
    ("fptoui", Conversion::Float(FloatOp::ToInteger(Unsigned))),
    ("fptosi", Conversion::Float(FloatOp::ToInteger(Signed))),
    ("uitofp", Conversion::Float(FloatOp::FromInteger(Unsigned))),
    ("sitofp", Conversion::Float(FloatOp::FromInteger(Signed))),
];

fn row<T: Copy>(table: &[(&str, T)], name: &str) -> Option<T> {
    table.iter().find(|row| row.0 == name).map(|row| row.1)
}

/// An opcode and its operands, before it is known whether they fit.
struct Form<'a> {
    opcode: &'a str,
    attributes: Attributes,
    /// The one type that stands without a value.
    ty: Option<Type>,
    operands: Vec<Operand>,
    indices: Vec<u64>,
}

impl Form<'_> {
    fn acquires_only_on_failure(&self) -> bool {
        let mut orderings = self.attributes.words.iter().filter_map(|(word, _)| row(ORDERINGS, word));
        orderings.next().is_some_and(|success| !success.acquires()) && orderings.any(|failure| failure.acquires())
    }

    fn take<const N: usize>(&mut self) -> Option<[Operand; N]> {
        std::mem::take(&mut self.operands).try_into().ok()
    }

    fn keyword<T: Copy>(&self, table: &[(&str, T)]) -> Option<T> {
        self.attributes.words.iter().find_map(|(word, _)| row(table, word))
    }

    fn atomic(&self) -> Option<Atomic> {
        let scope = self.attributes.get("syncscope").unwrap_or_default().to_owned();
        Some(Atomic { scope, ordering: self.keyword(ORDERINGS)? })
    }

    fn flags(&self) -> Flags {
        let has = |word| self.attributes.has(word);
        Flags { nsw: has("nsw"), nuw: has("nuw") || has("nneg"), exact: has("exact") || has("disjoint") }
    }

    fn computation(&mut self) -> Option<Computation> {
        if let Some(op) = row(BINARY, self.opcode) {
            return Some(Computation::Binary(op, self.flags(), self.take()?));
        }
        if let Some(conversion) = row(CASTS, self.opcode) {
            let [operand] = self.take()?;
            return Some(Computation::Cast(conversion, self.flags(), operand, self.ty.take()?));
        }
        Some(match (self.opcode, row(FLOAT, self.opcode)) {
            (_, Some(FloatOp::Negate)) => Computation::Float(FloatOp::Negate, self.take::<1>()?.into()),
            (_, Some(op)) => Computation::Float(op, self.take::<2>()?.into()),
            ("icmp", _) => Computation::Compare(self.keyword(&COMPARISONS)?, self.take()?),
            ("fcmp", _) => {
                let outcomes = FloatCompare::named(&self.attributes.words.last()?.0)?;
                Computation::Float(FloatOp::Compare(outcomes), self.take::<2>()?.into())
            }
            ("select", _) => Computation::Select(self.take()?),
            ("freeze", _) => self.take().map(|[operand]| Computation::Freeze(operand))?,
            ("getelementptr", _) => {
                let mut operands = std::mem::take(&mut self.operands).into_iter();
                let base = operands.next()?;
                Computation::ElementPointer { pointee: self.ty.take()?, base, indices: operands.collect() }
            }
            ("extractelement", _) => Computation::ExtractElement(self.take()?),
            ("insertelement", _) => Computation::InsertElement(self.take()?),
            ("shufflevector", _) => Computation::Shuffle(self.take()?),
            ("extractvalue", _) => self.take().map(|[whole]| Computation::ExtractValue(whole, self.indices.clone()))?,
            ("insertvalue", _) => Computation::InsertValue(self.take()?, self.indices.clone()),
            _ => return None,
        })
    }

    fn operation(&mut self) -> Option<Operation> {
        Some(match self.opcode {
            "alloca" => Operation::Allocate(self.ty.take()?, self.operands.pop()),
            "load" => {
                let [pointer] = self.take()?;
                Operation::Load(self.ty.take()?, pointer, self.atomic())
            }
            "store" => Operation::Store(self.take()?, self.atomic()),
            "atomicrmw" => {
                let update = self.keyword(UPDATES).unwrap_or(Update::Other);
                Operation::Update(update, self.take::<2>()?.into(), self.atomic()?)
            }
            "cmpxchg" if self.acquires_only_on_failure() => {
                Operation::Unsupported { opcode: "cmpxchg that acquires only on failure".into(), is_terminator: false }
            }
            "cmpxchg" => Operation::Update(Update::CompareExchange, self.take::<3>()?.into(), self.atomic()?),
            "fence" => Operation::Fence(self.atomic()?),
            "ret" => Operation::Return(self.operands.pop()),
            "unreachable" => Operation::Unreachable,
            "br" if self.operands.len() == 1 => Operation::Jump(label(self.operands.pop()?)?),
            "br" => {
                let [on, if_true, if_false] = self.take()?;
                let truth = Operand { ty: on.ty.clone(), value: Expression::Bits(1) };
                Operation::Switch { on, cases: vec![(truth, label(if_true)?)], default: label(if_false)? }
            }
            "switch" => {
                let mut operands = std::mem::take(&mut self.operands).into_iter();
                let on = operands.next()?;
                let default = label(operands.next()?)?;
                let mut cases = Vec::new();
                while let Some(value) = operands.next() {
                    cases.push((value, label(operands.next()?)?));
                }
                Operation::Switch { on, cases, default }
            }
            _ => Operation::Compute(self.computation()?),
        })
    }
}

fn label(operand: Operand) -> Option<String> {
    if let Expression::Local(name) = operand.value { Some(name) } else { None }
}

impl Parser<'_> {
    pub(super) fn instruction(&self, pair: Pair<'_>) -> Parsed<Instruction> {
        let offset = self.range.start + pair.as_span().start();
        let mut outer = self.parts(pair.into_inner())?;
        let result = outer.first(Rule::local).map(|local| name(&local));
        let mut rest = outer.rest.into_iter().filter(|pair| !matches!(pair.as_rule(), Rule::local | Rule::bundles));
        let main = self.required(rest.next())?;
        let opcode = main.as_str().split_whitespace().next().unwrap_or_default();
        if main.as_rule() == Rule::foreign {
            let is_terminator = opcode != "va_arg" && !opcode.ends_with("pad");
            let operation = Operation::Unsupported { opcode: opcode.to_owned(), is_terminator };
            return Ok(Instruction { offset, result, operation, attributes: outer.attributes });
        }
        if let Some(surplus) = rest.next() {
            return Err(self.fault(&surplus, "the instruction should end before this"));
        }
        let mut parts = self.parts(main.clone().into_inner())?;
        parts.attributes.words.append(&mut outer.attributes.words);
        let (operation, words) = match main.as_rule() {
            Rule::call => (Operation::Call(self.call(&parts)?), parts.attributes.words),
            Rule::invoke => {
                parts.rest.retain(|pair| pair.as_rule() != Rule::bundles);
                let labels = parts.rest.split_off(parts.rest.len() - 2);
                (Operation::Invoke(self.call(&parts)?, [name(&labels[0]), name(&labels[1])]), parts.attributes.words)
            }
            Rule::phi => (self.phi(parts.rest)?, Vec::new()),
            _ => {
                let unknown = || self.fault(&main, format!("`{opcode}` is no instruction, or has the wrong operands"));
                let mut form = self.form(parts, opcode)?;
                (form.operation().ok_or_else(unknown)?, form.attributes.words)
            }
        };
        Ok(Instruction { offset, result, operation, attributes: Attributes { words, ..outer.attributes } })
    }

    pub(super) fn expression(&self, pair: Pair<'_>) -> Parsed<Computation> {
        let mut parts = self.parts(pair.clone().into_inner())?;
        let words: Vec<_> = parts.all(Rule::word).map(|word| word.as_str()).collect();
        let (opcode, flags) = self.required(words.split_first())?;
        parts.attributes.words.extend(flags.iter().map(|&flag| (flag.to_owned(), String::new())));
        self.form(parts, opcode)?.computation().ok_or_else(|| self.fault(&pair, "this constant has the wrong operands"))
    }

    fn form<'a>(&self, parts: Parts<'_>, opcode: &'a str) -> Parsed<Form<'a>> {
        let mut form = Form { opcode, attributes: parts.attributes, ty: None, operands: vec![], indices: vec![] };
        for pair in parts.rest {
            match pair.as_rule() {
                Rule::word | Rule::pair_opcode => {}

                Rule::ty => form.ty = Some(self.ty(pair)?),
                Rule::integer => form.indices.push(self.required(pair.as_str().parse().ok())?),
                Rule::operand => match self.typed(pair)? {
                    (ty, _, Some(value)) => form.operands.push(Operand { ty, value }),
                    (ty, _, None) => form.ty = Some(ty),
                },
                _ => {
                    let ty = self.required(form.operands.last())?.ty.clone();
                    form.operands.push(Operand { value: self.value(pair, &ty)?, ty });
                }
            }
        }
        Ok(form)
    }

    fn phi(&self, parts: Vec<Pair<'_>>) -> Parsed<Operation> {
        let mut parts = parts.into_iter();
        let ty = self.ty(self.required(parts.next())?)?;
        let mut incoming = Vec::new();
        while let (Some(value), Some(label)) = (parts.next(), parts.next()) {
            incoming.push((Operand { value: self.value(value, &ty)?, ty: ty.clone() }, name(&label)));
        }
        Ok(Operation::Phi(ty, incoming))
    }

    fn call(&self, parts: &Parts<'_>) -> Parsed<Call> {
        let [ty, callee, arguments] = self.required(<&[_; 3]>::try_from(&parts.rest[..]).ok())?.clone();
        let ty = self.ty(ty)?;
        let result = if let Kind::Function { result } = &ty.kind { result.clone() } else { ty };
        let callee = if callee.as_rule() == Rule::assembly {
            let mut strings = callee.into_inner().rev().map(|string| unquote(string.as_str()));
            Callee::Assembly { constraints: self.required(strings.next())?, template: self.required(strings.next())? }
        } else {
            let ty = self.module.pointer_type(0, Referent::Handle);
            Callee::Pointer(Operand { value: self.value(callee, &ty)?, ty })
        };
        let arguments = arguments.into_inner().map(|argument| self.aligned_operand(argument));
        let (arguments, alignments) = arguments.collect::<Parsed<_>>()?;
        Ok(Call { result, callee, arguments, alignments })
    }
}
