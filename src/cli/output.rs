//! Everything that the commands write: reports to standard output, errors and progress to standard error, and files.

use std::fs;
use std::io::{ErrorKind, IsTerminal, Write, stderr, stdout};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use indicatif::{ProgressBar, ProgressStyle};
use rustc_hash::FxHashMap;

use super::Status;
use crate::front;
use crate::report::{self, Style, escape};
use crate::session::Reply;
use crate::text::replace_file;
use crate::{Error, Outcome, Plan, Progress};

/// A reader that has gone away is no error, but a full disk is.
pub fn print(text: &str) {
    let mut stream = stdout().lock();
    match stream.write_all(text.as_bytes()).and_then(|()| stream.flush()) {
        Err(cause) if cause.kind() != ErrorKind::BrokenPipe => {
            note(&format!("the report cannot be written: {cause}"));
            std::process::exit(Status::BadInput as i32);
        }
        _ => {}
    }
}

pub fn note(text: &str) {
    let _ = writeln!(stderr(), "{}", escape::lines(text));
}

pub fn error(error: &Error) {
    let style = Style::of(&stderr());
    for diagnostic in error.diagnostics() {
        let _ = stderr().write_all(report::wrap(&style.error(diagnostic), report::width_of(&stderr())).as_bytes());
    }
}

/// A bar for a terminal, which appears only if there are several files to compile.
pub fn compile_progress() -> Option<Progress> {
    let bar = Mutex::new(None);
    let advance = move |done: usize, total: usize| {
        let mut bar = bar.lock().unwrap_or_else(PoisonError::into_inner);
        if done < total {
            bar.get_or_insert_with(|| progress_bar("reading", total)).set_position(done as u64);
        } else if let Some(bar) = bar.take() {
            bar.finish_and_clear();
        }
    };
    stderr().is_terminal().then(|| Box::new(advance) as _)
}

fn progress_bar(activity: &'static str, total: usize) -> ProgressBar {
    let style = ProgressStyle::with_template("{bar:30} {pos}/{len} {elapsed} {msg}").expect("the template is valid");
    ProgressBar::new(total as u64).with_style(style).with_message(activity)
}

/// Runs it with a progress bar on a terminal. Each outcome goes to `show` in its turn, once its picture is written.
pub fn run(plan: Plan, mut show: impl FnMut(&Outcome) + Send) -> Result<Vec<Outcome>, Error> {
    let has_bar = plan.len() > 1 && stderr().is_terminal();
    let bar = if has_bar { progress_bar("checking", plan.len()) } else { ProgressBar::hidden() };
    bar.tick();
    let mut pictures = FxHashMap::default();
    let mut written = Vec::new();
    let outcomes = plan.run(|outcome| {
        if written.push_mut(write_picture(outcome, &mut pictures)).is_ok() {
            bar.suspend(|| show(outcome));
        }
        bar.inc(1);
    });
    bar.finish_and_clear();
    Error::gather(written).map(|_| outcomes)
}

/// Later pictures for one file go to `NAME.2.svg` and so on, which `counts` keeps track of.
fn write_picture(outcome: &mut Outcome, counts: &mut FxHashMap<PathBuf, usize>) -> Result<(), Error> {
    let Reply::Picture(picture) = &mut outcome.reply else { return Ok(()) };
    let Some(mut file) = picture.file.clone() else { return Ok(()) };
    let count = counts.entry(file.clone()).and_modify(|count| *count += 1).or_insert(1);
    if *count > 1 {
        file.set_extension(format!("{count}.svg"));
    }
    write(&file, &report::svg(picture))?;
    picture.file = Some(file);
    Ok(())
}

pub fn write_proofs(directory: &Path, outcomes: &[Outcome]) -> Result<(), Error> {
    for (path, contents) in report::proof_files(outcomes) {
        let path = directory.join(path);
        fs::create_dir_all(path.with_file_name("")).map_err(|cause| unwritable(directory, &cause))?;
        replace_file(&path, contents.as_bytes()).map_err(|cause| unwritable(&path, &cause))?;
    }
    Ok(())
}

/// A slip in a file's name must not cost the user a kernel, even one that this run has not read.
pub fn write(path: &Path, contents: &str) -> Result<(), Error> {
    if front::holds_kernels(path) {
        return Err(Error::about(path.display(), "it cannot be written: it holds kernels, which would be lost"));
    }
    replace_file(path, contents.as_bytes()).map_err(|cause| unwritable(path, &cause))
}

fn unwritable(path: &Path, cause: &std::io::Error) -> Error {
    Error::about(path.display(), format!("it cannot be written: {cause}"))
}
