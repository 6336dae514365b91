//! Turns flags into the options of a session.

use itertools::Itertools;

use super::arguments::{Common, Subjects};
use super::{output, signals};
use crate::{Compile, Error, Options, Setting, Statistics};

pub fn options(Common { subjects, effort }: &Common, statistics: Option<Statistics>) -> Result<Options, Error> {
    let compile = Compile {
        defines: subjects.defines.clone(),
        includes: subjects.includes.clone(),
        compiler: subjects.compiler.clone(),
        skips_cache: subjects.no_cache,
        entries: subjects.entry.clone(),
        ..Compile::with_arguments(subjects.compiler_arguments.clone())
    };
    Ok(Options {
        pattern: subjects.kernel.clone(),
        compile,
        settings: settings(subjects)?,
        only: effort.only.clone(),
        checks_all: effort.all,
        timeout: Some(effort.timeout).filter(|timeout| !timeout.is_zero()),
        interrupt: signals::interrupt(),
        progress: output::compile_progress(),
        threads: effort.jobs.map(usize::from),
        statistics,
        most_faults: effort.max_faults.into(),
        seeks_conditions: !effort.no_safe_if,
        keeps_proofs: false,
    })
}

fn settings(subjects: &Subjects) -> Result<Vec<Setting>, Error> {
    let Subjects { block, max_block, grid, global_size, warp, arg, assume, size, contents, alias, .. } = subjects;
    let from_global = global_size.as_ref().zip(block.as_ref()).map(|(all, block)| Setting::grid_of(all, block));
    let of_flags = |flags: &[(&str, &[String])]| {
        flags.iter().flat_map(|(flag, texts)| texts.iter().map(|text| Setting::of_flag(flag, text))).collect_vec()
    };
    let sizes = of_flags(&[
        ("--block", block.as_slice()),
        ("--max-block", max_block.as_slice()),
        ("--grid", grid.as_slice()),
        ("--cluster", subjects.cluster.as_slice()),
    ]);
    let others = of_flags(&[("--warp", warp.as_slice()), ("--arg", arg), ("--assume", assume), ("--size", size)]);
    let memory = of_flags(&[("--contents", contents), ("--alias", alias), ("--tensor-map", &subjects.tensor_map)]);
    let switches = [
        ("--allow-same-value", subjects.allow_same_value),
        ("--may-alias", subjects.may_alias),
        ("--allow-exits", subjects.allow_exits),
    ];
    let switches = switches.into_iter().filter(|(_, is_on)| *is_on).map(|(flag, _)| Setting::of_flag(flag, ""));
    let from_host = subjects.from_host.then(|| Setting::of_flag("--from-host", ""));
    Ok(Error::gather(itertools::chain!(from_host, sizes, from_global, others, memory, switches))?.concat())
}
