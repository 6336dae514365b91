//! One kernel together with what is assumed of it, and the engine that answers for the two.

use std::sync::{Arc, OnceLock};

use super::library::Library;
use super::load::Kernel;
use super::syntax::{self, Source, Span, StatementKind};
use super::typing::{self, Scope};
use crate::engine::{Binder, Engine, Expr, Field, Lemmas, Question, Setting, SettingError};
use crate::ir::{Axis, Interface, ParameterKind};
use crate::text::phrase::triple;

/// Clones share one engine, so a second query reuses what the first worked out.
#[derive(Clone)]
pub struct Subject {
    pub kernel: Kernel,
    terms: Arc<Terms>,
    engine: Arc<OnceLock<Result<Engine, SettingError>>>,
}

/// What the user has said about a kernel.
#[derive(Clone, Default)]
pub struct Terms {
    pub setting: Setting,
    /// The setting's assumptions as they were written.
    pub assumed: Vec<String>,
    pub allows_same_value: bool,
    pub allowances: Vec<Allowance>,
    /// The settings that missed this kernel, though they seem to be meant for it.
    pub warnings: Vec<String>,
    /// What to point at if no launch is left.
    pub last_stated: Option<Span>,
}

/// A race that `check` lets pass.
#[derive(Clone)]
pub struct Allowance {
    pub text: String,
    pub pair: [Binder; 2],
}

impl Allowance {
    /// That the two binders of the race property are this pair, in either order.
    pub fn covers(&self) -> Expr {
        let is = |event: usize, Binder { sites, buffers, space, .. }: &Binder| {
            let one_of = |field, values: Vec<usize>| {
                let is = |value| typing::equal(Expr::Field(event, field), Expr::Integer(value as i128));
                typing::any(values.into_iter().map(is))
            };
            let sites = sites.iter().map(|it| one_of(Field::Site, it.iter().map(|it| it.index()).collect()));
            let buffers = buffers.iter().map(|it| one_of(Field::Buffer, it.iter().map(|it| it.index()).collect()));
            typing::all(sites.chain(buffers).chain(space.map(|space| one_of(Field::Space, vec![space as usize]))))
        };
        let [a, b] = &self.pair;
        typing::any([typing::all([is(0, a), is(1, b)]), typing::all([is(0, b), is(1, a)])])
    }
}

impl Subject {
    pub fn new(kernel: Kernel, terms: Terms) -> Self {
        Self { kernel, terms: Arc::new(terms), engine: Arc::default() }
    }

    pub fn terms(&self) -> &Terms {
        &self.terms
    }

    /// Equal for clones alone.
    pub fn identity(&self) -> usize {
        Arc::as_ptr(&self.engine).addr()
    }

    pub fn interface(&self) -> &Interface {
        &self.kernel.model.interface
    }

    pub fn with(&self, change: impl FnOnce(&mut Terms)) -> Self {
        let mut terms = self.terms().clone();
        change(&mut terms);
        Self::new(self.kernel.clone(), terms)
    }

    pub fn assuming(&self, condition: Expr) -> Self {
        self.with(|terms| terms.setting.assumptions.push(condition))
    }

    pub fn engine(&self) -> Result<&Engine, &SettingError> {
        let start = || {
            let lemmas = Lemmas { race: self.standard("race"), divergence: self.standard("divergence") };
            Engine::new(self.kernel.model.clone(), self.terms.setting.clone(), lemmas)
        };
        self.engine.get_or_init(start).as_ref()
    }

    /// The question whose witnesses break a property of the standard library.
    pub fn standard(&self, name: &str) -> Question {
        let property = Library::standard().property(name).expect("the standard library has this property");
        let question = Scope::new(&property.scope, Some(self)).question(&property.body);
        question.unwrap_or_else(|mistake| panic!("the standard library is well typed: {}", mistake.message))
    }

    /// The question whose witnesses are two accesses with a bank conflict.
    pub fn bank_conflict(&self) -> Question {
        let source = Source::new("banks", "property banks = never a, b: access where bank_conflict(a, b)");
        let StatementKind::Property(_, search) = syntax::parse(&source).0.remove(0).kind else { unreachable!() };
        Scope::new(Library::standard(), Some(self)).question(&search).expect("the standard library is well typed")
    }

    /// What the user has assumed, in the words of the query language.
    pub fn stated(&self) -> Vec<String> {
        let (setting, interface) = (&self.terms.setting, self.interface());
        let shape = |name, size: Option<[u32; 3]>| Some(format!("{name} = {}", triple(size?, 1)));
        let launch = [
            shape("block", setting.block),
            shape("grid", setting.grid),
            setting.max_block.map(|most| format!("max_block = {most}")),
            setting.warp_size.map(|size| format!("warp = {size}")),
        ];
        let arguments = setting.arguments.iter().map(|&(id, bits)| {
            let parameter = interface.parameter(id);
            match parameter.kind {
                ParameterKind::Buffer(_) => format!("{} = null", parameter.name),
                kind => format!("{} = {}", parameter.name, super::Number::of(kind, bits)),
            }
        });
        let sizes = setting
            .sizes
            .iter()
            .map(|(id, bytes)| format!("{} has {} bytes", interface.buffer(*id).name, typing::print(bytes, interface)));
        let switches = [
            setting.may_alias.then(|| "pointer parameters may overlap".to_owned()),
            setting.allows_exits.then(|| "barriers do not wait for threads that have ended".to_owned()),
            self.terms.allows_same_value.then(|| "writes of one value to one place are no race".to_owned()),
        ];
        let launch = launch.into_iter().flatten();
        launch
            .chain(arguments)
            .chain(self.terms.assumed.clone())
            .chain(sizes)
            .chain(switches.into_iter().flatten())
            .collect()
    }
}

/// That a thread or block with these ids exists, where `size` is the size of a block or of the grid.
pub fn reaches(ids: [u32; 3], size: fn(Axis) -> Expr) -> Expr {
    let along = |(axis, id): (Axis, u32)| typing::less(Expr::Integer(id.into()), size(axis));
    typing::all(Axis::ALL.into_iter().zip(ids).filter(|&(_, id)| id > 0).map(along))
}
