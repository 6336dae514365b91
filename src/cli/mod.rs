//! The commands, thin over the library's public interface. Start at [`main`].

mod arguments;
mod flags;
mod init;
mod output;
mod repl;
mod script;
mod signals;
mod supported;

use std::io::stdout;
use std::path::PathBuf;
use std::process::ExitCode;

use arguments::{Cli, Command, Common, Draw, Reporting};
use clap::CommandFactory;
use itertools::Itertools;

use crate::budget::Pool;
use crate::query::syntax::string_literal;
use crate::question::quote;
use crate::report::{escape, width_of};
use crate::{
    Error, Layout, Options, Outcome, Plan, Report, ReportOptions, Session, Skipped, Source, Statistics, Style, Verdict,
    kernel_files, query_files, solver_version,
};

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
        output::print(&format!("raddle {} ({})\n", env!("CARGO_PKG_VERSION"), solver_version()));
        return ExitCode::SUCCESS;
    }
    // A panic costs one kernel its verdict. This leaves enough to report it by.
    std::panic::set_hook(Box::new(|panic| output::note(&format!("raddle has a bug: it {panic}"))));
    signals::listen();
    let command = cli.command.unwrap_or_else(Command::bare);
    let statistics = command.effort().is_some_and(|effort| effort.profile).then(Statistics::default);
    // Parsing a statement and printing a model recurse too.
    let status = Pool::new(None, None).run(|| execute(command, statistics.clone()));
    signals::obey();
    let status = status.unwrap_or_else(|error| {
        output::error(&error);
        Status::BadInput
    });
    statistics.inspect(|statistics| output::note(statistics.to_string().trim_end()));
    ExitCode::from(status as u8)
}

fn execute(command: Command, statistics: Option<Statistics>) -> Result<Status, Error> {
    let session = |common: &Common, reporting: &Reporting| {
        let options = flags::options(common, statistics.clone())?;
        Ok::<_, Error>(Session::with_options(Options { keeps_proofs: reporting.proof.is_some(), ..options }))
    };
    let ask_each = |files: &[PathBuf], statement: &str, common: &Common, reporting: &Reporting| {
        answer(plan_one(session(common, reporting)?, files, statement, reporting)?, Layout::Kernels, reporting)
    };
    let plainly = Reporting::default();
    match command {
        Command::Check { files, common, reporting } => ask_each(&files, "check", &common, &reporting),
        Command::Accesses { file, common, json } => ask_each(&[file], "accesses", &common, &json.into()),
        Command::Draw { file, draw, common } => ask_each(&[file], &draw_statement(&draw), &common, &plainly),
        Command::Run { files, common, reporting } => {
            answer(plan_files(&session(&common, &reporting)?, &files, &reporting)?, Layout::Queries, &reporting)
        }
        Command::Lower { file, common } => lower(&session(&common, &plainly)?, file),
        Command::Repl { file, common } => repl::run(session(&common, &plainly)?, file),
        Command::Init { file, output, mut common } => {
            common.effort.all = true;
            init::run(session(&common, &plainly)?, &file, output)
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
fn plan_one(mut session: Session, files: &[PathBuf], statement: &str, reporting: &Reporting) -> Result<Plan, Error> {
    let mut plan = Plan::empty(&session);
    let inputs;
    (inputs, plan.skipped) = kernel_files(files, &session.options().compile, &reporting.exclude)?;
    if !inputs.is_empty() {
        plan.append(session.plan_around_failures(&inputs, &Source::new("command", statement))?);
    }
    Ok(plan)
}

/// Each file starts from a copy of the session.
fn plan_files(session: &Session, files: &[PathBuf], reporting: &Reporting) -> Result<Plan, Error> {
    let mut all = Plan::empty(session);
    for source in query_files(files, &reporting.exclude)? {
        match session.clone().plan_around_failures(&[], &source) {
            Ok(plan) => all.append(plan),
            Err(error) => all.skipped.push(Skipped { file: source.name.as_str().into(), kernel: None, error }),
        }
    }
    if all.is_empty() && all.skipped.is_empty() {
        return Err(Error::about(files.iter().map(|file| file.display()).join(", "), "there is no query to run"));
    }
    Ok(all)
}

/// Without `--keep-going`, nothing is checked unless everything can be.
fn admit(plan: &Plan, reporting: &Reporting) -> Result<(), Error> {
    if reporting.keep_going || plan.skipped.is_empty() {
        return Ok(());
    }
    let hint = (!plan.is_empty()).then(|| Error::about("nothing was checked", "--keep-going checks the rest"));
    let errors = plan.skipped.iter().map(|skipped| skipped.error.clone()).chain(hint);
    Error::refuse(errors)
}

fn draw_statement(Draw { buffer, by_bank, of_block, svg }: &Draw) -> String {
    let parts = [
        by_bank.then(|| "by bank".to_owned()),
        of_block.as_ref().map(|ids| format!("of block ({ids})")),
        svg.as_ref().map(|file| format!("to {}", string_literal(&file.to_string_lossy()))),
    ];
    format!("draw {} {}", quote(buffer), parts.iter().flatten().join(" "))
}

fn answer(mut plan: Plan, layout: Layout, reporting: &Reporting) -> Result<Status, Error> {
    admit(&plan, reporting)?;
    let skipped = std::mem::take(&mut plan.skipped);
    signals::obey();
    skipped.iter().map(|skipped| &skipped.error).unique_by(ToString::to_string).for_each(output::error);
    if let Some((shard, shards)) = reporting.shard {
        plan.keep_shard(shard, shards);
    }
    let allows_unknown = reporting.allow_unknown;
    let mut report =
        Report::new(ReportOptions { format: reporting.format, layout, style: Style::of(&stdout()), allows_unknown })
            .with_width(width_of(&stdout()));
    let outcomes = output::run(plan, |outcome| output::print(&report.entry(outcome)))?;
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

fn lower(session: &Session, file: PathBuf) -> Result<Status, Error> {
    let (inputs, skipped) = kernel_files(&[file], &session.options().compile, &[])?;
    Skipped::refuse(skipped)?;
    let kernels = session.read(&inputs)?;
    for warning in kernels.iter().flat_map(|kernel| kernel.warnings()).unique() {
        output::note(&format!("warning: {warning}"));
    }
    let models = kernels.iter().map(|it| it.model().map_err(|cause| format!("{} has no model: {cause}", it.name())));
    let (models, lost): (Vec<_>, Vec<_>) = models.partition_result();
    output::print(&escape::lines(&models.join("\n")));
    lost.iter().for_each(|line| output::note(line));
    Ok(if lost.is_empty() { Status::Proved } else { Status::Unknown })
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
