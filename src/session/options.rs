//! What a session adds to every `open`, and how much effort its queries get.

use std::fmt;
use std::time::Duration;

use itertools::Itertools;

use super::Error;
use crate::budget::{Interrupt, Statistics};
use crate::front::Compile;
use crate::query::QueryError;
use crate::query::syntax::{Constraint, Expression, Name, Source, Span, parse_expression};

/// Told how many compilations are done, and how many there are.
pub type Progress = Box<dyn Fn(usize, usize) + Send + Sync>;

/// Start from the default, which has no time limit, and set what you need.
///
/// ```
/// use raddle::{Options, Session, Setting, Verdict};
///
/// let mut options = Options::default();
/// options.settings = [Setting::of_flag("--block", "1")?, Setting::of_flag("--grid", "1")?].concat();
/// let interrupt = options.interrupt.clone();
///
/// let mut session = Session::with_options(options);
/// session.open("examples/models/shift.rad")?;
/// assert_eq!(session.run("check race")?[0].verdict(), Some(Verdict::Proved));
///
/// interrupt.raise();
/// assert_eq!(session.run("check race")?[0].checks()[0].reason(), Some("interrupted"));
/// # Ok::<(), raddle::Error>(())
/// ```
#[non_exhaustive]
pub struct Options {
    /// Picks kernels by name, as `--kernel` does.
    pub pattern: Option<String>,
    /// How source files are compiled.
    pub compile: Compile,
    /// They hold for every kernel that is opened.
    pub settings: Vec<Setting>,
    /// The properties that a bare `check` checks. Empty stands for all but the optional ones.
    pub only: Vec<String>,
    /// A bare `check` checks the optional properties too, unless `only` names some.
    pub checks_all: bool,
    /// For one query about one kernel.
    pub timeout: Option<Duration>,
    /// Raise a clone of it to stop the work.
    pub interrupt: Interrupt,
    /// Told how reading gets on.
    pub progress: Option<Progress>,
    /// By default there is one for each core.
    pub threads: Option<usize>,
    /// Gathers where the time goes.
    pub statistics: Option<Statistics>,
    /// The most faults that are reported for one property.
    pub most_faults: usize,
    /// Whether `check` looks for a condition under which a refuted property holds.
    pub seeks_conditions: bool,
    /// Whether outcomes keep their proofs, as SMT-LIB.
    pub keeps_proofs: bool,
}

/// One `launch`, `arg`, `size`, `assume`, `contents`, `alias` or `allow`. It displays as that statement.
#[derive(Clone)]
pub struct Setting(pub(crate) Constraint);

impl Default for Options {
    fn default() -> Self {
        Self {
            pattern: None,
            compile: Compile::default(),
            settings: Vec::new(),
            only: Vec::new(),
            checks_all: false,
            timeout: None,
            interrupt: Interrupt::default(),
            progress: None,
            threads: None,
            statistics: None,
            most_faults: 4,
            seeks_conditions: true,
            keeps_proofs: false,
        }
    }
}

impl Options {
    pub(super) fn only_names(&self) -> Vec<Name> {
        self.only.iter().map(|property| name(value("--only", property.trim()))).collect()
    }
}

impl Setting {
    /// The settings that a flag of the command line stands for. A switch such as `--may-alias` has an empty `text`.
    pub fn of_flag(flag: &str, text: &str) -> Result<Vec<Self>, Error> {
        let constraints = match flag {
            "--block" | "--grid" | "--cluster" | "--warp" | "--max-block" => vec![launch(flag, text)?],
            "--arg" => vec![assignment(flag, text, Constraint::Argument)?],
            "--size" => vec![assignment(flag, text, Constraint::Size)?],
            "--alias" => vec![assignment(flag, text, Constraint::Alias)?],
            "--tensor-map" => vec![assignment(flag, text, |map, bytes| {
                Constraint::Argument(
                    Name { text: format!("{}{}", map.text, crate::ir::Parameter::BOX), is_quoted: true, ..map },
                    bytes,
                )
            })?],
            "--contents" => {
                let (buffer, file) = sides(flag, text)?;
                vec![Constraint::Contents(
                    name(buffer),
                    Name { text: file.raw().to_owned(), is_quoted: true, span: file },
                )]
            }
            "--assume" => {
                parse_expression(&value(flag, text))?.conjuncts().into_iter().map(Constraint::Assume).collect()
            }
            "--allow-same-value" => vec![Constraint::AllowSameValue],
            "--from-host" => vec![Constraint::FromHost],
            "--may-alias" => vec![Constraint::AllowAliasing],
            "--allow-exits" => vec![Constraint::AllowExits],
            _ => return Err(Error::about(flag, "no setting has this flag")),
        };
        Ok(constraints.into_iter().map(Self).collect())
    }

    /// The `--grid` that gives this many threads along each axis, with blocks of this size.
    pub fn grid_of(global_size: &str, block: &str) -> Result<Vec<Self>, Error> {
        let number = |text: &str| text.parse::<u64>().ok().filter(|&size| size > 0);
        let blocks = parts(global_size).zip_longest(parts(block)).map(|pair| {
            let (all, each) = pair.or("1", "1");
            number(all).zip(number(each)).filter(|(all, each)| all.is_multiple_of(*each)).map(|(all, each)| all / each)
        });
        let blocks: Option<Vec<_>> = blocks.collect();
        let error = || Error::about("--global-size", format!("{global_size} is no whole number of blocks of {block}"));
        Self::of_flag("--grid", &blocks.ok_or_else(error)?.iter().join(","))
    }
}

impl fmt::Display for Setting {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

fn value(flag: &str, text: &str) -> Span {
    Span::whole(&Source::new(flag, text))
}

fn name(span: Span) -> Name {
    Name { text: span.raw().trim().trim_matches('`').to_owned(), is_quoted: false, span }
}

/// GPUVerify writes `[16,16]`.
fn parts(sizes: &str) -> impl Iterator<Item = &str> {
    sizes.trim_matches(['[', ']', '(', ')', ' ']).split(',').map(str::trim)
}

fn launch(flag: &str, sizes: &str) -> Result<Constraint, QueryError> {
    let text = parts(sizes).join(", ");
    let sizes = value(flag, &if text.contains(',') { format!("({text})") } else { text });
    let sizes =
        parse_expression(&sizes).map_err(|error| error.with_help("give a number, or up to three as in 16,16"))?;
    Ok(Constraint::Launch(name(value(flag, &flag.trim_start_matches('-').replace('-', "_"))), sizes))
}

fn assignment(flag: &str, text: &str, make: fn(Name, Expression) -> Constraint) -> Result<Constraint, QueryError> {
    let (left, right) = sides(flag, text)?;
    Ok(make(name(left), parse_expression(&right)?))
}

/// Of the first `=`.
fn sides(flag: &str, text: &str) -> Result<(Span, Span), QueryError> {
    let whole = value(flag, text);
    let equals = text.find('=').ok_or_else(|| QueryError::new(&whole, "expected NAME=VALUE"))?;
    Ok((Span::new(&whole.source, 0..equals), Span::new(&whole.source, equals + 1..text.len())))
}
