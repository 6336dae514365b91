//! The commands.

use std::io::Write;
use std::path::PathBuf;
use std::process::ExitCode;

use clap::Parser;
use miette::IntoDiagnostic;

use crate::{front, model};

#[derive(Parser)]
enum Command {
    /// Print the model of each kernel
    Lower {
        file: PathBuf,
        #[arg(long)]
        kernel: Option<String>,
        #[arg(short = 'D')]
        defines: Vec<String>,
        #[arg(short = 'I')]
        includes: Vec<PathBuf>,
    },
}

/// Runs the command line.
pub fn main() -> ExitCode {
    let worker = std::thread::Builder::new().stack_size(256 << 20).spawn(|| lower(Command::parse()));
    match worker.map(std::thread::JoinHandle::join) {
        Ok(Ok(Ok(()))) => ExitCode::SUCCESS,
        Ok(Ok(Err(error))) => {
            eprintln!("{error:?}");
            ExitCode::from(2)
        }
        _ => ExitCode::from(101),
    }
}

fn lower(Command::Lower { file, kernel, defines, includes }: Command) -> miette::Result<()> {
    let bytes = std::fs::read(&file).into_diagnostic()?;
    let entries = front::read(&file, &bytes, &front::Compile { defines, includes, ..Default::default() })?;
    for entry in entries.iter().filter(|it| kernel.as_ref().is_none_or(|name| [&it.name, &it.symbol].contains(&name))) {
        let _ = writeln!(std::io::stdout(), "{}", model::print(&model::lower((entry.translate)()?)));
    }
    Ok(())
}
