//! The tree of a kernel.
//!
//! Scoping is lexical: a value is visible in the rest of the body that defines it. Values leave a
//! `Block` only through `Break`, so nothing defined in a loop is read after it.

use crate::ir::{
    Action, Instruction, Interface, Label, Location, Op, Site, SiteKind, Type, Value, ValueInfo, Values, index_type,
};

index_type! {
    /// Names an `If`. Unique in its kernel.
    Branch
}

#[derive(Clone, Debug, PartialEq)]
pub struct Kernel {
    pub interface: Interface,
    pub values: Vec<ValueInfo>,
    /// The thread ends when it runs off the end.
    pub body: Body,
    /// Indexed by [`Site`].
    pub sites: Vec<SiteInfo>,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct SiteInfo {
    pub location: Location,
    pub kind: SiteKind,
}

pub type Body = Vec<Statement>;

#[derive(Clone, Debug, PartialEq)]
pub enum Statement {
    Do(Instruction),
    /// A side that runs off its end goes on after the `If`.
    If {
        id: Branch,
        condition: Value,
        then: Body,
        otherwise: Body,
        location: Location,
    },
    /// A `Break` to it defines `results`. The body may run off its end only if there are none.
    Block {
        label: Label,
        results: Values,
        body: Body,
    },
    Loop(Loop),
    /// Leaves the enclosing `Block` with this label.
    Break(Label, Values),
    /// Starts the next iteration of the enclosing `Loop` with this label.
    Continue(Label, Values),
    Return,
}

/// Its body never runs off its end. It is left by a `Break` or `Continue` to an outer label, or by `Return`.
#[derive(Clone, Debug, PartialEq)]
pub struct Loop {
    pub label: Label,
    pub parameters: Values,
    pub initial: Values,
    pub body: Body,
    pub location: Location,
}

impl Kernel {
    pub fn empty(interface: Interface) -> Self {
        Self { interface, values: Vec::new(), body: Vec::new(), sites: Vec::new() }
    }

    pub fn type_of(&self, value: Value) -> Type {
        self.values[value.index()].ty
    }

    pub fn site(&self, site: Site) -> &SiteInfo {
        &self.sites[site.index()]
    }

    /// Of a misuse at the location of an instruction or a branch.
    pub fn misuse_site(&self, at: &Location) -> Site {
        Site::new(self.sites.partition_point(|site| site.kind != SiteKind::Misuse || site.location < *at))
    }

    /// The first instruction that passes the test.
    pub fn find_instruction(&self, test: impl Fn(&Instruction) -> bool) -> Option<&Instruction> {
        let mut found = None;
        walk_instructions(&self.body, &mut |instruction| found = found.or(Some(instruction).filter(|it| test(it))));
        found
    }

    /// The line of an `Assume(false)` that no thread can get round.
    pub fn assumes_false(&self) -> Option<u32> {
        let mut zeros = Vec::new();
        for statement in &self.body {
            let mut may_end = false;
            walk(std::slice::from_ref(statement), &mut |inner| may_end |= matches!(inner, Statement::Return));
            match statement {
                _ if may_end => break,
                Statement::Do(instruction) => match instruction.action {
                    Action::Compute(Op::Constant(0), _) => zeros.push(instruction.results[0]),
                    Action::Assume(condition) if zeros.contains(&condition) => return Some(instruction.location.line),
                    _ => {}
                },
                _ => {}
            }
        }
        None
    }
}

/// Visits every statement in program order, each before those inside it.
pub fn walk<'a>(body: &'a [Statement], visit: &mut impl FnMut(&'a Statement)) {
    for statement in body {
        visit(statement);
        match statement {
            Statement::If { then, otherwise, .. } => {
                walk(then, visit);
                walk(otherwise, visit);
            }
            Statement::Block { body, .. } | Statement::Loop(Loop { body, .. }) => walk(body, visit),
            _ => {}
        }
    }
}

/// Visits every instruction in program order, those inside an `Each` after it.
pub fn walk_instructions<'a>(body: &'a [Statement], visit: &mut impl FnMut(&'a Instruction)) {
    fn descend<'a>(instruction: &'a Instruction, visit: &mut impl FnMut(&'a Instruction)) {
        visit(instruction);
        if let Action::Each { body, .. } = &instruction.action {
            body.iter().for_each(|inner| descend(inner, visit));
        }
    }
    walk(body, &mut |statement| {
        if let Statement::Do(instruction) = statement {
            descend(instruction, visit);
        }
    });
}

/// Lets `edit` change each list of statements, before those that it then has inside it.
pub fn edit_bodies(body: &mut Body, edit: &mut impl FnMut(&mut Body)) {
    edit(body);
    for statement in body {
        match statement {
            Statement::If { then, otherwise, .. } => {
                edit_bodies(then, edit);
                edit_bodies(otherwise, edit);
            }
            Statement::Block { body, .. } | Statement::Loop(Loop { body, .. }) => edit_bodies(body, edit),
            _ => {}
        }
    }
}
