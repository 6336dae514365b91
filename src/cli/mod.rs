//! The commands, thin over `query` and `report`. Start at [`main`].

mod arguments;
mod flags;
mod init;
mod inputs;
mod output;
mod repl;
mod script;
mod signals;
mod supported;

use std::io::stdout;
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Duration;

use arguments::{Cli, Command, Common, Draw, Effort, Reporting};
use clap::CommandFactory;
use itertools::Itertools;

use crate::query::syntax::{Source, string_literal};
use crate::query::{self, Control, Error, Outcome, Plan, Session, Skipped, Verdict};
use crate::report::{Layout, Manner, Report, Style, escape};
use crate::{engine, model, time};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Status {
    Proved = 0,
    Refuted = 1,
    BadInput = 2,
    Unknown = 3,
}

/// Runs the command line.
pub fn main() -> ExitCode {
    let cli = Cli::of_process();
    if cli.version {
        output::print(&format!("raddle {} ({})\n", env!("CARGO_PKG_VERSION"), engine::solver_version()));
        return ExitCode::SUCCESS;
    }
    // A panic costs one kernel its verdict. This leaves enough to report it by.
    std::panic::set_hook(Box::new(|panic| output::note(&format!("raddle has a bug: it {panic}"))));
    signals::listen();
    let command = cli.command.unwrap_or_else(Command::bare);
    query::start_threads(command.effort().and_then(|effort| effort.jobs).map(usize::from));
    let profiles = command.effort().is_some_and(|effort| effort.profile);
    let status = query::with_deep_stack(|| execute(command));
    signals::obey();
    let status = status.unwrap_or_else(|error| {
        output::error(&error);
        Status::BadInput
    });
    for (stage, calls, time) in time::profile().filter(|_| profiles) {
        output::note(&format!("{stage:16}{calls:8} calls{:12.3} ms", time.as_secs_f64() * 1e3));
    }
    ExitCode::from(status as u8)
}

fn execute(command: Command) -> Result<Status, Error> {
    match command {
        Command::Check { files, common, reporting } => {
            let plan = plan_one(&files, "check", &common, &reporting)?;
            answer(plan, Layout::Kernels, &common.effort, &reporting)
        }
        Command::Accesses { file, common, json } => {
            let reporting = json.into();
            answer(plan_one(&[file], "accesses", &common, &reporting)?, Layout::Kernels, &common.effort, &reporting)
        }
        Command::Draw { file, draw, common } => {
            let reporting = Reporting::default();
            let plan = plan_one(&[file], &draw_statement(&draw), &common, &reporting)?;
            answer(plan, Layout::Kernels, &common.effort, &reporting)
        }
        Command::Run { files, common, reporting } => {
            answer(plan_files(&files, &common, &reporting)?, Layout::Queries, &common.effort, &reporting)
        }
        Command::Lower { file, common } => lower(file, &common),
        Command::Repl { file, common } => repl::run(file, flags::options(&common)?, common.effort.control()),
        Command::Init { file, output, common } => {
            init::run(&file, output, flags::options(&common)?, &common.effort.control())
        }
        Command::Supported => {
            output::print(&supported::page());
            Ok(Status::Proved)
        }
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "raddle", &mut script);
            output::print(&String::from_utf8_lossy(&script));
            Ok(Status::Proved)
        }
    }
}

/// Plans one statement for every kernel of the files. The session ends here, so each kernel is freed once answered.
fn plan_one(files: &[PathBuf], statement: &str, common: &Common, reporting: &Reporting) -> Result<Plan, Error> {
    let mut session = Session::with_options(flags::options(common)?);
    let (inputs, mut skipped) = inputs::kernel_files(files, &session.options().compile, &reporting.exclude)?;
    let mut plan = Plan::default();
    if !inputs.is_empty() {
        plan = session.plan_around_failures(&inputs, &Source::new("command", statement))?;
    }
    skipped.append(&mut plan.skipped);
    admit(Plan { skipped, ..plan }, reporting)
}

/// Each file starts from a session of its own.
fn plan_files(files: &[PathBuf], common: &Common, reporting: &Reporting) -> Result<Plan, Error> {
    let session = Session::with_options(flags::options(common)?);
    let sources = inputs::query_files(files, &reporting.exclude)?;
    let mut all = Plan::default();
    for source in &sources {
        match session.clone().plan_around_failures(&[], source) {
            Ok(Plan { steps, skipped }) => {
                all.steps.extend(steps);
                all.skipped.extend(skipped);
            }
            Err(error) => all.skipped.push(Skipped { file: source.name.as_str().into(), kernel: None, error }),
        }
    }
    if all.steps.is_empty() && all.skipped.is_empty() {
        return Err(Error::about(files.iter().map(|file| file.display()).join(", "), "there is no query to run"));
    }
    admit(all, reporting)
}

/// Without `--keep-going`, nothing is checked unless everything can be.
fn admit(plan: Plan, reporting: &Reporting) -> Result<Plan, Error> {
    if reporting.keep_going || plan.skipped.is_empty() {
        return Ok(plan);
    }
    let hint = (!plan.steps.is_empty()).then(|| Error::about("nothing was checked", "--keep-going checks the rest"));
    let errors = plan.skipped.into_iter().map(|skipped| skipped.error).chain(hint);
    Error::gather(errors.map(Err::<(), _>)).map(|_| Plan::default())
}

fn draw_statement(Draw { buffer, by_bank, of_block, svg }: &Draw) -> String {
    let parts = [
        by_bank.then(|| "by bank".to_owned()),
        of_block.as_ref().map(|ids| format!("of block ({ids})")),
        svg.as_ref().map(|file| format!("to {}", string_literal(&file.to_string_lossy()))),
    ];
    format!("draw {} {}", query::quote(buffer), parts.iter().flatten().join(" "))
}

fn answer(plan: Plan, layout: Layout, effort: &Effort, reporting: &Reporting) -> Result<Status, Error> {
    let Plan { mut steps, skipped } = plan;
    signals::obey();
    skipped.iter().map(|skipped| &skipped.error).unique_by(ToString::to_string).for_each(output::error);
    if let Some((shard, shards)) = reporting.shard {
        query::keep_shard(&mut steps, shard, shards);
    }
    let allows_unknown = reporting.allow_unknown;
    let mut report =
        Report::new(Manner { format: reporting.format, layout, style: Style::of(&stdout()), allows_unknown });
    let control = Control { keeps_proofs: reporting.proof.is_some(), ..effort.control() };
    let outcomes = output::ask(steps, &control, |outcome| output::print(&report.entry(outcome)))?;
    output::print(&report.finish(&outcomes, &skipped));
    if let Some(directory) = &reporting.proof {
        output::write_proofs(directory, &outcomes)?;
    }
    // The one query of such a command is all that it is for, so it has failed if that has no answer.
    let is_unanswered = layout == Layout::Kernels && outcomes.iter().any(Outcome::is_unanswered);
    let verdict = outcomes.iter().filter_map(Outcome::verdict).chain(is_unanswered.then_some(Verdict::Unknown)).max();
    if !skipped.is_empty() && verdict != Some(Verdict::Refuted) {
        return Ok(Status::BadInput);
    }
    let verdict = verdict.filter(|&verdict| verdict != Verdict::Unknown || !allows_unknown);
    let has_gaps = reporting.strict && outcomes.iter().any(Outcome::has_gaps);
    Ok(verdict.max(has_gaps.then_some(Verdict::Unknown)).map_or(Status::Proved, Status::from))
}

fn lower(file: PathBuf, common: &Common) -> Result<Status, Error> {
    let options = flags::options(common)?;
    let (inputs, skipped) = inputs::kernel_files(&[file], &options.compile, &[])?;
    Skipped::refuse(skipped)?;
    let query::Loaded { kernels, skipped } = query::load(&inputs, options.pattern.as_deref(), &options)?;
    Skipped::refuse(skipped)?;
    for warning in kernels.iter().flat_map(|kernel| &kernel.provenance.warnings).unique() {
        output::note(&format!("warning: {warning}"));
    }
    let (lost, lowered): (Vec<_>, Vec<_>) = kernels.iter().partition(|kernel| kernel.failure.is_some());
    output::print(&escape::lines(&lowered.iter().map(|kernel| model::print(&kernel.model)).join("\n")));
    for kernel in &lost {
        output::note(&format!("{} has no model: {}", kernel.model.interface.name, kernel.failure.iter().join("")));
    }
    Ok(if lost.is_empty() { Status::Proved } else { Status::Unknown })
}

impl Effort {
    fn timeout(&self) -> Option<Duration> {
        Some(self.timeout).filter(|timeout| !timeout.is_zero())
    }

    fn control(&self) -> Control {
        let most_faults = self.max_faults.into();
        let (timeout, interrupted) = (self.timeout(), signals::interrupted());
        Control { timeout, interrupted, most_faults, seeks_conditions: !self.no_safe_if, keeps_proofs: false }
    }
}

impl From<Verdict> for Status {
    fn from(verdict: Verdict) -> Self {
        match verdict {
            Verdict::Proved => Self::Proved,
            Verdict::Unknown => Self::Unknown,
            Verdict::Refuted => Self::Refuted,
        }
    }
}
