//! `launch from host`: reads the host's half of a file once, and gives each kernel the launches that it finds there.

use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

use itertools::Itertools;

use super::configured::{Assumptions, ConfiguredKernel};
use super::load::compile_cancellation;
use super::{Error, Options, Session};
use crate::budget::{Cancellation, Stage, contain, timed};
use crate::front::{self, ArgumentField, Compile, HostFunction, HostModule, Provenance};
use crate::host::{self, HostLaunch};
use crate::ir::{Axis, ParameterKind};
use crate::launch::Alias;
use crate::model::{self, Kernel};
use crate::question::{Expr, Operator, print};
use crate::text::ReadError;

/// One compilation of a source file, whose host code is read when it is first wanted.
pub struct HostSource {
    path: PathBuf,
    bytes: Vec<u8>,
    compile: Compile,
    kernels: Vec<(String, Vec<ArgumentField>)>,
    program: OnceLock<Result<HostProgram, ReadError>>,
}

struct HostProgram {
    module: HostModule,
    provenance: Provenance,
    /// One for each of the module's functions.
    models: Vec<OnceLock<Result<Kernel, String>>>,
}

impl std::fmt::Debug for HostSource {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.path.fmt(f)
    }
}

impl HostSource {
    pub fn new(path: PathBuf, bytes: Vec<u8>, compile: Compile, kernels: Vec<(String, Vec<ArgumentField>)>) -> Self {
        Self { path, bytes, compile, kernels, program: OnceLock::new() }
    }

    /// Whether the file's text seems to launch the kernel. Compiling it to make sure would take too long.
    pub fn seems_to_launch(&self, kernel: &str) -> bool {
        let text = String::from_utf8_lossy(&self.bytes);
        let name = kernel.split('<').next().unwrap_or(kernel).rsplit("::").next().unwrap_or(kernel);
        text.matches(name).count() > 1
            && ["<<<", "<< <", "LaunchKernel", "LaunchCooperativeKernel", "launch_func"]
                .iter()
                .any(|it| text.contains(it))
    }

    /// Compiles it, unless that has been done. Only an entry point that the user has named wrongly is an error.
    fn prepare(&self, session: &Session) -> Result<(), ReadError> {
        let cancellation = &compile_cancellation(session, &self.compile);
        let read = || front::read_host(&self.path, &self.bytes, &self.compile, &self.kernels, cancellation);
        let program = self.program.get_or_init(|| {
            let (module, provenance) = timed(Stage::Read, read)?;
            Ok(HostProgram { models: module.functions.iter().map(|_| OnceLock::new()).collect(), module, provenance })
        });
        program
            .as_ref()
            .map(drop)
            .or_else(|error| if self.compile.entries.is_empty() { Ok(()) } else { Err(error.clone()) })
    }

    /// The launches that the host makes of the kernel: none if that knows its launch already. It fails with the reason
    /// for which the kernel must be checked for every launch.
    fn launches(&self, kernel: &Kernel) -> Result<(&HostProgram, Vec<HostLaunch>), String> {
        let program = self.program.get().ok_or("the host's code was not read")?.as_ref().map_err(|error| {
            let cause = error.to_string();
            let cause = cause.lines().find(|line| line.contains("error:")).or(cause.lines().next()).unwrap_or_default();
            format!("the host's code could not be read ({})", cause.trim())
        })?;
        let name = &program.module.name_of(&kernel.interface);
        if let Some(reason) = program.module.lost.get(name) {
            return Err((*reason).to_owned());
        }
        if program.module.inline.contains(name) {
            return Ok((program, Vec::new()));
        }
        let mut launches = Vec::new();
        for (function, model) in program.module.functions.iter().zip(&program.models) {
            if function.kernels.contains(name) {
                let model = model.get_or_init(|| lower(function)).as_ref()?;
                launches.extend(host::launches(model, kernel, name, program.module.addresses.get(name).copied())?);
            }
        }
        if launches.is_empty() { Err("the file never launches it".to_owned()) } else { Ok((program, launches)) }
    }
}

fn lower(function: &HostFunction) -> Result<Kernel, String> {
    let graph = (function.translate)().map_err(|error| format!("`{}` could not be read ({error})", function.name))?;
    Ok(model::lower(graph))
}

/// For each selected kernel, those that take its place.
pub fn expand_selection(session: &Session) -> Result<Vec<Vec<ConfiguredKernel>>, Error> {
    let sources =
        session.selection().filter_map(|kernel| kernel.loaded.host.as_ref()).unique_by(|it| Arc::as_ptr(it).addr());
    Error::gather(session.pool.map(sources.collect(), |source| Ok(source.prepare(session)?)))?;
    let Options { timeout, interrupt, .. } = &*session.options;
    Ok(session
        .pool
        .map(session.selection().collect(), |kernel| from_host(kernel, &Cancellation::new(*timeout, interrupt))))
}

/// The kernel once for each different launch that its file makes, or as it is with a warning.
fn from_host(kernel: &ConfiguredKernel, cancellation: &Cancellation) -> Vec<ConfiguredKernel> {
    if kernel.assumptions().host.is_some() || kernel.loaded.failure.is_some() {
        return vec![kernel.clone()];
    }
    let source = kernel.loaded.host.as_deref().ok_or_else(|| "its file has no host code that raddle reads".to_owned());
    let found = source.and_then(|source| {
        contain(|| cancellation.watch(|| source.launches(&kernel.loaded.model)))?
            .map_err(|stopped| stopped.to_string())?
    });
    match found {
        Ok((_, launches)) if launches.is_empty() => vec![kernel.clone()],
        Ok((program, launches)) => {
            let mut groups = Vec::<Vec<HostLaunch>>::new();
            for launch in launches {
                match groups.iter_mut().find(|group| group[0].has_facts_of(&launch)) {
                    Some(group) => group.push(launch),
                    None => groups.push(vec![launch]),
                }
            }
            groups.into_iter().map(|launches| launched(kernel, program, launches)).collect()
        }
        Err(cause) => {
            let warning = format!("it is checked for every launch, since {cause}");
            let mut kernel = kernel.with(|assumptions| assumptions.warnings.push(warning));
            kernel.loaded.host = None;
            vec![kernel]
        }
    }
}

/// `alike` have the same facts. What the user has stated before goes with them.
fn launched(kernel: &ConfiguredKernel, program: &HostProgram, mut alike: Vec<HostLaunch>) -> ConfiguredKernel {
    let places = alike.iter().map(|it| format!("{}, from {}", it.location, it.function)).unique().join(" and at ");
    let launch = Arc::new(alike.swap_remove(0));
    let mut model = Kernel::clone(&kernel.loaded.model);
    model.interface.parameters.extend(launch.extra_parameters.iter().cloned());
    let conditions =
        launch.assumed.conditions.iter().filter(|it| !is_plain(it, &model) && !launch.implied.contains(it));
    let (limits, conditions): (Vec<_>, Vec<_>) = conditions.partition(|it| is_limit_of_type(it));
    let no_overflow = (!limits.is_empty()).then(|| "the host's numbers fit their types".to_owned());
    let facts = conditions.into_iter().map(|it| print(it, &model.interface)).collect_vec();
    let start = program.module.starts_at_main.then(|| "the host starts at main".to_owned());
    let said = itertools::chain!(
        [format!("launched at {places}")],
        start,
        facts,
        no_overflow,
        program.provenance.assumptions.clone()
    );
    kernel.with_model(model).with(|Assumptions { launch: own, assumed, host, .. }| {
        own.conditions.splice(0..0, launch.assumed.conditions.iter().cloned());
        let sizes = launch.assumed.sizes.iter().filter(|(id, _)| own.sizes.iter().all(|(stated, _)| stated != id));
        own.sizes.extend(sizes.cloned().collect_vec());
        own.arguments.splice(0..0, launch.assumed.arguments.iter().copied());
        for alias in &launch.assumed.aliases {
            // The user may have placed either buffer already, so the two are joined at the ends of their chains.
            let from = own.followed(alias.buffer);
            let to = own.followed(alias.target);
            if (from.target, to.target) == (alias.buffer, alias.target) {
                own.aliases.push(alias.clone());
            } else if from.target != to.target {
                let start = Expr::binary(Operator::Add, to.offset, alias.offset.clone());
                let offset = Expr::binary(Operator::Sub, start, from.offset);
                own.aliases.push(Alias { buffer: from.target, target: to.target, offset });
            }
        }
        own.may_alias |= launch.assumed.may_alias;
        own.is_from_host = true;
        assumed.splice(0..0, said);
        *host = Some(launch.clone());
    })
}

/// That a y or z size is 1, or that a pointer is not null, goes without saying.
fn is_plain(condition: &Expr, model: &Kernel) -> bool {
    let Expr::Binary(Operator::Equal, left, right) = condition else { return false };
    match (&**left, &**right) {
        (Expr::BlockSize(axis) | Expr::GridSize(axis), Expr::Integer(1)) => *axis != Axis::X,
        (Expr::Parameter(id), Expr::Integer(0)) => {
            matches!(model.interface.parameter(*id).kind, ParameterKind::Buffer(_))
        }
        _ => false,
    }
}

/// Whether it compares something with the end of a 32-bit or 64-bit type, or nearly that.
fn is_limit_of_type(condition: &Expr) -> bool {
    let is_near_end = |value: &i128| [31, 63].iter().any(|bits| value.abs().abs_diff(1 << bits) < 1 << 12);
    matches!(condition, Expr::Binary(Operator::LessEqual, ..))
        && condition.contains(&|part| matches!(part, Expr::Integer(value) if is_near_end(value)))
}
