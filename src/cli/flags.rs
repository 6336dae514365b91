//! Turns flags into the settings of the query language, so that both mean the same and fail alike.

use itertools::Itertools;

use super::arguments::{Common, Subjects};
use super::{output, signals};
use crate::front::{Compile, take_architectures};
use crate::query::syntax::{Constraint, Expression, Name, Source, Span, parse_expression};
use crate::query::{Error, Mistake, Options};

pub fn options(Common { subjects, effort }: &Common) -> Result<Options, Error> {
    let only = effort.only.iter().map(|property| name(value("--only", property.trim()))).collect();
    let mut arguments = subjects.compiler_arguments.clone();
    let compile = Compile {
        architectures: take_architectures(&mut arguments).into_iter().unique().collect(),
        defines: subjects.defines.clone(),
        includes: subjects.includes.clone(),
        arguments,
        compiler: subjects.compiler.clone(),
        build: None,
        skips_cache: subjects.no_cache,
    };
    Ok(Options {
        pattern: subjects.kernel.clone(),
        compile,
        constraints: constraints(subjects)?,
        only,
        timeout: effort.timeout(),
        interrupted: signals::interrupted(),
        progress: output::compile_progress(),
    })
}

fn constraints(subjects: &Subjects) -> Result<Vec<Constraint>, Error> {
    let Subjects { block, max_block, grid, global_size, warp, .. } = subjects;
    let from_global = global_size.as_ref().zip(block.as_ref()).map(|(all, block)| grid_of(all, block)).transpose()?;
    let parts = [("block", block), ("max_block", max_block), ("grid", grid), ("grid", &from_global), ("warp", warp)];
    let launches = parts.into_iter().filter_map(|(part, sizes)| Some(launch(part, sizes.as_ref()?).map(|it| vec![it])));
    let arguments = subjects.arg.iter().map(|text| assignment("--arg", text, Constraint::Argument));
    let sizes = subjects.size.iter().map(|text| assignment("--size", text, Constraint::Size));
    let assumptions = subjects.assume.iter().map(|text| {
        Ok(parse_expression(&value("--assume", text))?.conjuncts().into_iter().map(Constraint::Assume).collect())
    });
    let all = launches.chain(arguments).chain(assumptions).chain(sizes);
    let mut constraints = Error::gather(all.map(|result| result.map_err(Error::from)))?.concat();
    constraints.extend(subjects.allow_same_value.then_some(Constraint::AllowSameValue));
    constraints.extend(subjects.may_alias.then_some(Constraint::AllowAliasing));
    constraints.extend(subjects.allow_exits.then_some(Constraint::AllowExits));
    Ok(constraints)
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

fn launch(part: &str, sizes: &str) -> Result<Constraint, Mistake> {
    let (flag, text) = (format!("--{}", part.replace('_', "-")), parts(sizes).join(", "));
    let sizes = value(&flag, &if text.contains(',') { format!("({text})") } else { text });
    let sizes =
        parse_expression(&sizes).map_err(|mistake| mistake.with_help("give a number, or up to three as in 16,16"))?;
    Ok(Constraint::Launch(name(value(&flag, part)), sizes))
}

fn grid_of(global: &str, block: &str) -> Result<String, Error> {
    let number = |text: &str| text.parse::<u64>().ok().filter(|&size| size > 0);
    let blocks = parts(global).zip_longest(parts(block)).map(|pair| {
        let (all, each) = pair.or("1", "1");
        number(all).zip(number(each)).filter(|(all, each)| all.is_multiple_of(*each)).map(|(all, each)| all / each)
    });
    let blocks: Option<Vec<_>> = blocks.collect();
    let error = || Error::about("--global-size", format!("{global} is no whole number of blocks of {block}"));
    Ok(blocks.ok_or_else(error)?.iter().join(","))
}

fn assignment(flag: &str, text: &str, make: fn(Name, Expression) -> Constraint) -> Result<Vec<Constraint>, Mistake> {
    let whole = value(flag, text);
    let equals = text.find('=').ok_or_else(|| Mistake::new(&whole, "expected NAME=VALUE"))?;
    let value = parse_expression(&Span::new(&whole.source, equals + 1..text.len()))?;
    Ok(vec![make(name(Span::new(&whole.source, 0..equals)), value)])
}
