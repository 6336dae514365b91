//! A query with its names resolved against one kernel, ready to be asked.

use std::path::PathBuf;

use itertools::Itertools;

use super::Session;
use super::configured::{ConfiguredKernel, reaches};
use crate::ir::{BufferId, Interface, ParameterKind, Site, Space};
use crate::query::QueryError;
use crate::query::syntax::{Expression, Listing, Name, Place, Query, Search, Selectors};
use crate::query::typing::NameScope;
use crate::question::{Binder, Claim, Class, Expr, Question};

pub struct Property {
    pub name: String,
    /// It is not the user's own.
    pub is_standard: bool,
    /// Its witnesses break the property.
    pub question: Question,
}

pub struct Properties {
    pub wanted: Vec<Property>,
    /// The optional ones, where none was named.
    pub not_run: Vec<String>,
}

pub enum Task {
    /// With the most witnesses to show.
    Find(Question, usize),
    Exists(Question),
    /// `never` and `prove`. The claim is empty if one of the `premises` has no witness, which earns its warning.
    Never {
        faults: Question,
        premises: Vec<(Question, String)>,
        is_proof: bool,
    },
    Extreme {
        question: Question,
        objective: Expr,
        greatest: bool,
        text: String,
    },
    Claims(Vec<Claim>),
    /// The loads.
    Feeds(Binder),
    Check(Properties),
    WhenSafe(Properties),
    DeleteBarrier(Vec<Site>),
    NeedBarrier(Vec<Site>),
    NeedlessBarriers,
    MissingBarrier,
    HowLarge(BufferId),
    /// Of a kernel with no one array whose size the launch gives.
    SharedMemory,
    Banks(Binder),
    Trace {
        tid: [u32; 3],
        bid: [u32; 3],
    },
    Draw {
        buffer: BufferId,
        by_bank: bool,
        bid: [u32; 3],
        file: Option<PathBuf>,
    },
    Accesses(Binder),
    Assumptions,
    Model,
    Show(String),
}

impl Task {
    /// Without a kernel the query is checked as far as it can be, and its task fails for want of a model.
    pub fn of(query: &Query, kernel: Option<&ConfiguredKernel>, mut scope: NameScope) -> Result<Self, QueryError> {
        let buffer = |scope: &NameScope, name| Ok::<_, QueryError>(scope.buffer(name)?.unwrap_or(BufferId::new(0)));
        let ids = |scope: &NameScope, ids: Option<&Expression>| ids.map_or(Ok([0; 3]), |ids| scope.triple(ids, 0));
        Ok(match query {
            Query::Find(search, most) => Self::Find(scope.question(search)?, *most),
            Query::Exists(search) => Self::Exists(scope.question(search)?),
            Query::Never(search) => {
                let faults = scope.question(search)?;
                // With no condition, that no event matches is the claim itself.
                let premises = if search.condition.is_some() && !faults.is_about_misuse() {
                    premises(search, &faults)
                } else {
                    Vec::new()
                };
                Self::Never { premises, faults, is_proof: false }
            }
            Query::Prove(search, claim) => {
                let given = scope.question(search)?;
                let condition = Expr::all([given.condition.clone(), scope.truth(claim)?.negated()]);
                let mut premises = premises(search, &given);
                if search.condition.is_some() {
                    premises.push((given.clone(), "no events satisfy the `where`".to_owned()));
                }
                Self::Never { faults: Question { condition, ..given }, premises, is_proof: true }
            }
            Query::Claim(claim) => Self::Claims(scope.claims(claim)?),
            Query::Feeds(selectors) => Self::Feeds(scope.binder(Class::Read, selectors)?),
            Query::Extreme { greatest, objective, text, search } => {
                let question = scope.question(search)?;
                Self::Extreme {
                    question,
                    objective: scope.integer(objective)?,
                    greatest: *greatest,
                    text: text.clone(),
                }
            }
            Query::NeedlessBarriers => Self::NeedlessBarriers,
            Query::MissingBarrier => Self::MissingBarrier,
            Query::DeleteBarrier(place) => Self::DeleteBarrier(barriers_at(place, &scope)?),
            Query::NeedBarrier(place) => Self::NeedBarrier(barriers_at(place, &scope)?),
            Query::HowLarge(name) if name.text == "shared" && scope.buffer(name).is_err() => Self::SharedMemory,
            Query::HowLarge(name) => Self::HowLarge(buffer(&scope, name)?),
            Query::Banks(selectors) => Self::Banks(scope.binder(Class::Access, selectors)?),
            Query::Trace { thread, block } => {
                Self::Trace { tid: ids(&scope, Some(thread))?, bid: ids(&scope, block.as_ref())? }
            }
            Query::Draw { buffer: name, by_bank, block, file } => {
                let buffer = buffer(&scope, name)?;
                if *by_bank && kernel.is_some_and(|it| it.interface().buffer(buffer).space != Space::Shared) {
                    return Err(QueryError::new(&name.span, "only shared memory has banks"));
                }
                let bid = ids(&scope, block.as_ref())?;
                let file = file.as_ref().map(Name::path);
                Self::Draw { buffer, by_bank: *by_bank, bid, file }
            }
            Query::Accesses(class, selectors) => Self::Accesses(scope.binder(*class, selectors)?),
            Query::List(Listing::Assumptions) => Self::Assumptions,
            Query::List(Listing::Launches) => Self::Show(match kernel.filter(|it| it.assumptions().host.is_some()) {
                Some(kernel) => kernel.stated().join("\n"),
                None => "no launch site is known; `launch from host` looks for them".to_owned(),
            }),
            Query::List(Listing::Model) => Self::Model,
            Query::List(Listing::Parameters) => {
                Self::Show(kernel.map(|it| parameters(it.interface())).unwrap_or_default())
            }
            Query::Check(_) | Query::WhenSafe | Query::List(Listing::Kernels) => {
                unreachable!("the planner makes the tasks that span definitions or kernels")
            }
        })
    }

    /// What must be assumed for the threads that it names to exist.
    pub fn precondition(&self) -> Option<Expr> {
        let (tid, bid) = match *self {
            Self::Trace { tid, bid } => (tid, bid),
            Self::Draw { bid, .. } => ([0; 3], bid),
            _ => return None,
        };
        Some(Expr::all([reaches(tid, Expr::BlockSize), reaches(bid, Expr::GridSize)]))
            .filter(|it| *it != Expr::Truth(true))
    }

    /// Those that the user has put.
    pub fn questions(&self) -> Vec<&Question> {
        match self {
            Self::Find(question, _)
            | Self::Exists(question)
            | Self::Never { faults: question, .. }
            | Self::Extreme { question, .. } => vec![question],
            Self::Check(properties) | Self::WhenSafe(properties) => {
                properties.wanted.iter().map(|it| &it.question).collect()
            }
            _ => Vec::new(),
        }
    }

    /// Whether its answer passes or fails a run.
    pub fn is_claim(&self) -> bool {
        matches!(self, Self::Exists(_) | Self::Never { .. } | Self::Claims(_) | Self::Check(_))
    }
}

fn barriers_at(place: &Place, scope: &NameScope) -> Result<Vec<Site>, QueryError> {
    let selectors = Selectors { within: None, place: Some(place.clone()) };
    Ok(scope.binder(Class::Barrier, &selectors)?.sites.unwrap_or_default())
}

fn premises(search: &Search, question: &Question) -> Vec<(Question, String)> {
    let binders = question.binders.iter().zip(&search.binders).unique_by(|(binder, _)| *binder);
    binders
        .map(|(binder, it)| (Question::any_event(binder.clone()), format!("`{}` matches no event", it.name.text)))
        .collect()
}

/// The open kernels, with the selected ones marked.
pub fn kernels(session: &Session) -> Task {
    let line = |(index, kernel): (usize, &ConfiguredKernel)| {
        let Interface { name, parameters, .. } = kernel.interface();
        let mark = if session.selected.binary_search(&index).is_ok() { '*' } else { ' ' };
        let passed = parameters.iter().filter(|it| it.position.is_some()).map(|it| &it.name);
        format!("{mark} {name}({})", passed.format(", "))
    };
    Task::Show(session.kernels.iter().enumerate().map(line).join("\n"))
}

fn parameters(interface: &Interface) -> String {
    let describe = |id: BufferId| {
        let buffer = interface.buffer(id);
        let size = buffer.size.map(|bytes| format!(", {bytes} bytes in all")).unwrap_or_default();
        let guess = if buffer.is_guessed { " (guessed from its accesses)" } else { "" };
        format!("{} buffer of {}-byte elements{guess}{size}", buffer.space.name(), buffer.element_bytes())
    };
    let passed = interface.parameters.iter().map(|parameter| {
        let kind = match parameter.kind {
            ParameterKind::Integer(bits) => format!("i{bits}"),
            ParameterKind::Float(bits) => format!("f{bits}"),
            ParameterKind::Buffer(id) => describe(id),
        };
        let position = parameter.position.as_ref().filter(|position| **position != parameter.name);
        format!("{}{}: {kind}", parameter.name, position.map(|it| format!(" ({it})")).unwrap_or_default())
    });
    let own = interface.buffer_ids().filter(|&id| !interface.is_parameter(id));
    passed.chain(own.map(|id| format!("{}: {}", interface.buffer(id).name, describe(id)))).join("\n")
}
