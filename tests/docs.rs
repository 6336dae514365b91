//! Follows the manual's links, runs the commands that it shows, and compares their output. `RADDLE_BLESS=1` rewrites the
//! pages instead.
//!
//! In a `console` block, each line that begins with `$ ` goes to a shell. In a `repl` block, what follows a prompt
//! goes to one REPL that lasts for the page. Both run in a directory that holds a copy of `examples`.

mod common;

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use itertools::Itertools;
use libtest_mimic::{Failed, Trial};
use pulldown_cmark::{Event, Options, Parser, Tag};

/// The REPL's reply to this input separates its replies to the others.
const SEPARATOR: &str = "help ----";

enum Part {
    Prose(String),
    Shell { shown: String, command: String },
    Repl { shown: String, input: String },
}

fn main() {
    let trials = pages().filter_map(|path| {
        let text = fs::read_to_string(&path).unwrap();
        let parts = parse(&text);
        let shows_output = parts.iter().any(|part| !matches!(part, Part::Prose(_)));
        shows_output
            .then(|| common::trial(path.display().to_string(), &text.clone(), move || compare(&path, &text, &parts)))
    });
    let of_all = [
        Trial::test("every query file of the examples is shown", examples_are_shown),
        Trial::test("every link leads somewhere", links_lead_somewhere),
    ];
    common::run(trials.chain(of_all).collect())
}

fn pages() -> impl Iterator<Item = PathBuf> {
    let files = ["docs", "examples"].into_iter().flat_map(|it| common::files_under(Path::new(it)));
    files.filter(|path| path.extension().is_some_and(|it| it == "md")).chain([PathBuf::from("README.md")])
}

/// Leaves out the output that the page shows.
fn parse(page: &str) -> Vec<Part> {
    let mut parts = Vec::new();
    let mut language = "";
    for line in page.lines() {
        let shown = format!("{line}\n");
        let prompted = line.split_once("> ").filter(|(prompt, _)| !prompt.is_empty() && !prompt.contains(' '));
        match (line.strip_prefix("```"), language) {
            (Some(fence), _) => {
                language = fence;
                parts.push(Part::Prose(shown));
            }
            (None, "console") => {
                parts.extend(line.strip_prefix("$ ").map(|it| Part::Shell { shown, command: it.into() }))
            }
            (None, "repl") => parts.extend(prompted.map(|(_, input)| Part::Repl { shown, input: input.into() })),
            _ => parts.push(Part::Prose(shown)),
        }
    }
    parts
}

fn compare(path: &Path, page: &str, parts: &[Part]) -> Result<(), Failed> {
    let actual = perform(parts)?;
    if actual == page {
        return Ok(());
    }
    if env::var_os("RADDLE_BLESS").is_some() {
        return Ok(fs::write(path, actual)?);
    }
    let same = page.lines().zip(actual.lines()).take_while(|(a, b)| a == b).count();
    let from = |text: &str| text.lines().skip(same).take(8).collect::<Vec<_>>().join("\n");
    let line = same + 1;
    let shows = from(page);
    let prints = from(&actual);
    Err(format!("from line {line} the page shows\n{shows}\n\nbut raddle prints\n{prints}\n\nRADDLE_BLESS=1 updates it")
        .into())
}

/// The page with today's output.
fn perform(parts: &[Part]) -> Result<String, Failed> {
    let directory = tempfile::tempdir()?;
    for file in common::files_under(Path::new("examples")) {
        let copy = directory.path().join(&file);
        fs::create_dir_all(copy.parent().unwrap())?;
        fs::copy(file, copy)?;
    }
    let inputs = parts.iter().filter_map(|part| if let Part::Repl { input, .. } = part { Some(input) } else { None });
    fs::write(directory.path().join(".typed"), inputs.map(|it| format!("{it}\n{SEPARATOR}\n")).collect::<String>())?;
    let separator = shell(&format!("echo '{SEPARATOR}' | raddle"), directory.path())?;
    let replies = shell("raddle < .typed", directory.path())?;
    let mut replies = replies.split(&separator);
    let mut page = String::new();
    for part in parts {
        page += &match part {
            Part::Prose(line) => line.clone(),
            Part::Shell { shown, command } => shown.clone() + &shell(command, directory.path())?,
            Part::Repl { shown, .. } => shown.clone() + replies.next().ok_or("the REPL ended early")?,
        };
    }
    Ok(page)
}

fn shell(command: &str, directory: &Path) -> Result<String, Failed> {
    let outer = env::var_os("PATH").unwrap_or_default();
    let path = env::join_paths(
        [Path::new(common::RADDLE).parent().unwrap().into()].into_iter().chain(env::split_paths(&outer)),
    )?;
    let mut shell = Command::new("sh");
    shell.args(["-c", &format!("exec 2>&1; {command}")]).current_dir(directory).env("PATH", path).env("NO_COLOR", "1");
    shell.env("RADDLE_CACHE_DIR", env!("CARGO_TARGET_TMPDIR")).env_remove("COLUMNS");
    Ok(String::from_utf8(shell.output()?.stdout)?)
}

fn examples_are_shown() -> Result<(), Failed> {
    let files = common::files_under(Path::new("examples"));
    let text: String = pages().flat_map(fs::read_to_string).collect();
    let has_queries = |path: &&PathBuf| {
        path.extension().is_some_and(|it| it == "rad")
            && fs::read_to_string(path).is_ok_and(|it| it.contains("open \""))
    };
    let is_run = |path: &&PathBuf| text.contains(&format!("$ raddle run {}", path.display()));
    files
        .iter()
        .filter(has_queries)
        .find(|path| !is_run(path))
        .map_or(Ok(()), |path| Err(format!("no page shows `raddle run {}`", path.display()).into()))
}

fn links_lead_somewhere() -> Result<(), Failed> {
    let mut broken = Vec::new();
    for page in pages() {
        for event in Parser::new_ext(&fs::read_to_string(&page)?, Options::ENABLE_TABLES) {
            let Event::Start(Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. }) = event else { continue };
            let (file, anchor) = dest_url.split_once('#').unwrap_or((&dest_url, ""));
            let target = if file.is_empty() { page.clone() } else { page.with_file_name(file) };
            if !(file.contains("://") || target.exists() && (anchor.is_empty() || has_heading(&target, anchor))) {
                broken.push(format!("{}: {dest_url}", page.display()));
            }
        }
    }
    if broken.is_empty() { Ok(()) } else { Err(broken.iter().join("\n").into()) }
}

/// GitHub's anchor for a heading is its words in lower case, joined by hyphens.
fn has_heading(page: &Path, anchor: &str) -> bool {
    let text = fs::read_to_string(page).unwrap_or_default();
    let mut headings =
        text.lines().filter_map(|line| line.strip_prefix('#')?.trim_start_matches('#').strip_prefix(' '));
    let is_dropped = |c: char| !c.is_alphanumeric() && !"-_ ".contains(c);
    headings.any(|heading| heading.to_lowercase().replace(is_dropped, "").replace(' ', "-") == anchor)
}
