//! One kernel together with what is assumed of it, and the engine that answers for the two.

use std::sync::{Arc, LazyLock, Mutex, OnceLock, PoisonError};

use rustc_hash::FxHashMap;

use super::{LoadedKernel, Scalar};
use crate::budget::Pool;
use crate::engine::Engine;
use crate::host::HostLaunch;
use crate::ir::{Axis, BufferId, Interface, ParameterKind};
use crate::launch::{Alias, AssumedLaunch, NoLaunch};
use crate::query::Library;
use crate::query::syntax::{self, Source, Span, StatementKind};
use crate::query::typing::{KernelContext, NameScope};
use crate::question::{Binder, Expr, Field, Question, print};
use crate::summary::Lemma;
use crate::text::phrase::{counted, triple};

/// Clones share one engine, so a second query reuses what the first worked out.
#[derive(Clone)]
pub struct ConfiguredKernel {
    pub loaded: LoadedKernel,
    assumptions: Arc<Assumptions>,
    pool: Pool,
    engine: Arc<OnceLock<Result<Engine, NoLaunch>>>,
}

/// What the user has said about a kernel.
#[derive(Clone, Default)]
pub struct Assumptions {
    pub launch: AssumedLaunch,
    /// The place in the host's code that the launches come from.
    pub host: Option<Arc<HostLaunch>>,
    /// The launch's conditions as they were written.
    pub assumed: Vec<String>,
    /// Where the launch's contents came from.
    pub files: Vec<(BufferId, String)>,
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
                let is = |value| Expr::equal(Expr::Field(event, field), Expr::Integer(value as i128));
                Expr::any(values.into_iter().map(is))
            };
            let sites = sites.iter().map(|it| one_of(Field::Site, it.iter().map(|it| it.index()).collect()));
            let buffers = buffers.iter().map(|it| one_of(Field::Buffer, it.iter().map(|it| it.index()).collect()));
            Expr::all(sites.chain(buffers).chain(space.map(|space| one_of(Field::Space, vec![space as usize]))))
        };
        let [a, b] = &self.pair;
        Expr::any([Expr::all([is(0, a), is(1, b)]), Expr::all([is(0, b), is(1, a)])])
    }
}

impl ConfiguredKernel {
    pub fn new(loaded: LoadedKernel, pool: &Pool) -> Self {
        Self { loaded, assumptions: Arc::default(), pool: pool.clone(), engine: Arc::default() }
    }

    pub fn assumptions(&self) -> &Assumptions {
        &self.assumptions
    }

    /// Equal for clones alone.
    pub fn identity(&self) -> usize {
        Arc::as_ptr(&self.engine).addr()
    }

    pub fn interface(&self) -> &Interface {
        &self.loaded.model.interface
    }

    pub fn with(&self, change: impl FnOnce(&mut Assumptions)) -> Self {
        let mut assumptions = self.assumptions().clone();
        change(&mut assumptions);
        Self { assumptions: Arc::new(assumptions), engine: Arc::default(), ..self.clone() }
    }

    /// Another model, with the same buffers and sites, and at least the same parameters.
    pub fn with_model(&self, model: crate::model::Kernel) -> Self {
        let loaded = LoadedKernel { model: Arc::new(model), ..self.loaded.clone() };
        Self { loaded, engine: Arc::default(), ..self.clone() }
    }

    pub fn assuming(&self, condition: Expr) -> Self {
        self.with(|assumptions| assumptions.launch.conditions.push(condition))
    }

    pub fn context(&self) -> KernelContext<'_> {
        let Assumptions { launch, allows_same_value, .. } = self.assumptions();
        KernelContext { model: &self.loaded.model, sizes: &launch.sizes, allows_same_value: *allows_same_value }
    }

    pub fn engine(&self) -> Result<&Engine, &NoLaunch> {
        let start = || {
            let lemmas = Lemma::ALL.map(|lemma| (lemma, self.standard(lemma.property())));
            let engine =
                Engine::new(self.loaded.model.clone(), self.assumptions.launch.clone(), lemmas, self.pool.clone())?;
            Ok(engine.launched_by(self.assumptions.host.clone()))
        };
        self.engine.get_or_init(start).as_ref()
    }

    /// The question whose witnesses break a property of the standard library.
    ///
    /// Those name nothing of a kernel, so a file of many kernels need not type them again for each.
    pub fn standard(&self, name: &str) -> Question {
        static TYPED: LazyLock<Mutex<FxHashMap<(&str, bool), Question>>> = LazyLock::new(Mutex::default);
        let property = Library::standard().property(name).expect("the standard library has this property");
        let typed = || {
            let question = NameScope::new(&property.scope, Some(self.context())).question(&property.body);
            question.unwrap_or_else(|error| panic!("the standard library is well typed: {}", error.message))
        };
        let mut known = TYPED.lock().unwrap_or_else(PoisonError::into_inner);
        known.entry((&property.name, self.assumptions.allows_same_value)).or_insert_with(typed).clone()
    }

    /// The question whose witnesses are two accesses with a bank conflict.
    pub fn bank_conflict(&self) -> Question {
        let source = Source::new("banks", "property banks = never a, b: access where bank_conflict(a, b)");
        let StatementKind::Property(_, search) = syntax::parse(&source).0.remove(0).kind else { unreachable!() };
        NameScope::new(Library::standard(), Some(self.context()))
            .question(&search)
            .expect("the standard library is well typed")
    }

    /// What the user has assumed, in the words of the query language.
    pub fn stated(&self) -> Vec<String> {
        let setting = &self.assumptions.launch;
        let interface = self.interface();
        let shape = |name, size: Option<[u32; 3]>| Some(format!("{name} = {}", triple(size?, 1)));
        let launch = [
            shape("block", setting.block),
            shape("grid", setting.grid),
            shape("cluster", setting.cluster),
            setting.max_block.map(|most| format!("max_block = {most}")),
            setting.warp_size.map(|size| format!("warp = {size}")),
        ];
        let arguments = setting.arguments.iter().map(|&(id, bits)| {
            let parameter = interface.parameter(id);
            match parameter.kind {
                ParameterKind::Buffer(_) => format!("{} = null", parameter.name),
                kind => format!("{} = {}", parameter.name, Scalar::of(kind, bits)),
            }
        });
        let sizes = setting
            .sizes
            .iter()
            .map(|(id, bytes)| format!("{} has {} bytes", interface.buffer(*id).name, print(bytes, interface)));
        let name = |buffer: BufferId| &interface.buffer(buffer).name;
        let contents = setting.contents.iter().zip(&self.assumptions.files).map(|(contents, (buffer, file))| {
            format!("{} holds the {} of {file}", name(*buffer), counted(contents.length() as usize, "element"))
        });
        let aliases = setting.aliases.iter().map(|Alias { buffer, target, offset }| match offset {
            Expr::Integer(0) => format!("{} is {}", name(*buffer), name(*target)),
            _ => format!("{} starts at byte {} of {}", name(*buffer), print(offset, interface), name(*target)),
        });
        let switches = [
            setting.may_alias.then(|| "pointer parameters may overlap".to_owned()),
            setting.allows_exits.then(|| "barriers do not wait for threads that have ended".to_owned()),
            self.assumptions.allows_same_value.then(|| "writes of one value to one place are no race".to_owned()),
        ];
        let launch = launch.into_iter().flatten();
        launch
            .chain(arguments)
            .chain(self.assumptions.assumed.clone())
            .chain(sizes)
            .chain(contents)
            .chain(aliases)
            .chain(switches.into_iter().flatten())
            .collect()
    }
}

/// That a thread or block with these ids exists, where `size` is the size of a block or of the grid.
pub fn reaches(ids: [u32; 3], size: fn(Axis) -> Expr) -> Expr {
    let along = |(axis, id): (Axis, u32)| Expr::less(Expr::Integer(id.into()), size(axis));
    Expr::all(Axis::ALL.into_iter().zip(ids).filter(|&(_, id)| id > 0).map(along))
}
