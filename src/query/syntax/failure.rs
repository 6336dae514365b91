//! Turns pest's account of a failed parse into a message that says what was expected.

use itertools::Itertools;
use pest::Parser;
use pest::error::{Error, ErrorVariant, InputLocation};

use super::{CLASSES, Grammar, KnownNames, QueryError, Reader, Rule, STARTERS, Span, split, wordings};
use crate::text::parse::offset_of;
use crate::text::phrase::nearest;

/// What the grammar allows at some place.
#[derive(Default)]
pub struct Expected {
    pub keywords: Vec<String>,
    pub name: bool,
    pub value: bool,
}

/// What can follow the start of a statement.
pub fn expected_after(text: &str) -> Expected {
    let statement = split::last_statement(text);
    if statement.trim().is_empty() {
        return Expected { keywords: STARTERS.iter().map(|&word| word.to_owned()).collect(), ..Expected::default() };
    }
    // No statement can go on with this character, so the parse fails there unless it fails before.
    match Grammar::parse(Rule::statement, &format!("{statement}\0")) {
        Err(Error {
            variant: ErrorVariant::ParsingError { positives, .. }, location: InputLocation::Pos(at), ..
        }) if at >= statement.trim_end().len() => {
            let allows = |phrase: &str| positives.iter().any(|&rule| phrases(rule) == [phrase]);
            let keywords = positives.iter().flat_map(|&rule| words(rule)).collect();
            Expected { keywords, name: allows("a name"), value: allows("a value") }
        }
        _ => Expected::default(),
    }
}

pub(super) fn explain(reader: &Reader, text: &str, error: &Error<Rule>) -> QueryError {
    let at = offset_of(error);
    let span = reader.place(at..at);
    let ErrorVariant::ParsingError { positives, .. } = &error.variant else {
        return QueryError::new(&span, "this nests too deeply");
    };
    let rest = text[at..].trim_start();
    let word = rest.split(|c: char| !c.is_alphanumeric() && c != '_').next().unwrap_or_default();
    let found = match rest.chars().next() {
        None => "the statement ends".to_owned(),
        Some(first) if word.is_empty() => format!("found `{first}`"),
        Some(_) => format!("found `{word}`"),
    };
    let starts_statement = positives.contains(&Rule::import) || positives.contains(&Rule::IMPORT);
    let (expected, words) = if starts_statement {
        ("a statement".to_owned(), STARTERS.iter().map(|&word| word.to_owned()).collect())
    } else {
        (alternatives(positives), positives.iter().flat_map(|&rule| words(rule)).collect_vec())
    };
    let error = QueryError::new(&span, format!("expected {expected}, but {found}"));
    match nearest(word, words.iter().map(String::as_str)).filter(|near| *near != word) {
        Some(near) => error.with_help(format!("did you mean `{near}`?")),
        None if rest.starts_with('#') || rest.starts_with("/*") => error.with_help("comments begin with `//`"),
        None if starts_statement => error.with_help("`help` lists the questions and the statements"),
        None if rest.starts_with('=') && positives.contains(&Rule::infix) => error.with_help("compare with `==`"),
        None if ["and", "or"].contains(&word) => error.with_help("join conditions with `&&` or `||`"),
        None => error,
    }
}

/// For text that reads as a question, the grammar's account of it is of no use.
pub fn with_nearest_question(error: QueryError, question: &Span, names: &KnownNames) -> QueryError {
    const ASKING: [&str; 6] = ["can", "how", "when", "where", "which", "who"];
    let text = question.text();
    let words = text.split_whitespace().collect_vec();
    let is_formal = words.first().is_some_and(|first| STARTERS.contains(first) && !ASKING.contains(first));
    let is_prose = words.len() > 1 && !is_formal || text.ends_with('?');
    let unclear = QueryError::new(question, "this question is not understood");
    match wordings::nearest_question(&text, names) {
        Some(nearest) if is_prose => {
            unclear.with_help(format!("the nearest is `{nearest}`; see also `help`, and `help questions`"))
        }
        None if is_prose && (text.ends_with('?') || words.len() > 2) => {
            unclear.with_help("see `help`, and `help questions`")
        }
        Some(nearest) if error.help.is_none() && ["check", "find", "for", "prove"].contains(&words[0]) => {
            error.with_help(format!("the nearest question is `{nearest}`; see also `help`"))
        }
        _ => error,
    }
}

fn alternatives(rules: &[Rule]) -> String {
    // After a name, a bracket could follow too, but that is hardly ever what was meant.
    let follows_operand = rules.contains(&Rule::infix);
    let likely = |rule: &&Rule| !(follows_operand && matches!(rule, Rule::bracket | Rule::arguments | Rule::subscript));
    let mut phrases = rules.iter().filter(likely).flat_map(|&rule| phrases(rule)).unique().collect_vec();
    let last = phrases.pop().unwrap_or_else(|| "something else".to_owned());
    if phrases.is_empty() { last } else { format!("{} or {last}", phrases.join(", ")) }
}

fn phrases(rule: Rule) -> Vec<String> {
    let phrase = match rule {
        Rule::EOI => "the end of the statement",
        Rule::name | Rule::path | Rule::binder | Rule::search | Rule::assignment => "a name",
        Rule::expression
        | Rule::stepping
        | Rule::prefix
        | Rule::float
        | Rule::integer
        | Rule::group
        | Rule::reference => "a value",
        Rule::infix => "an operator",
        Rule::string => "text in double quotes",
        Rule::pattern => "a kernel's name",
        Rule::count | Rule::last | Rule::column => "a number",
        Rule::brace => "`{`",
        Rule::bracket | Rule::arguments => "`(`",
        Rule::subscript => "`[`",
        Rule::close => "`)`",
        Rule::close_square => "`]`",
        Rule::colon => "`:`",
        Rule::comma => "`,`",
        Rule::dots => "`..`",
        Rule::equals => "`=`",
        _ => return words(rule).iter().map(|word| format!("`{word}`")).collect(),
    };
    vec![phrase.to_owned()]
}

/// The keywords with which a rule begins.
fn words(rule: Rule) -> Vec<String> {
    let name = format!("{rule:?}");
    let words: &[&str] = match rule {
        Rule::class => &CLASSES.map(|(name, _)| name),
        Rule::within => &["in"],
        Rule::place => &["line", "site"],
        Rule::of_block => &["of"],
        Rule::I => &["I"],

        Rule::define | Rule::include | Rule::find | Rule::never | Rule::exists | Rule::prove | Rule::check => &[&name],
        _ if rule != Rule::EOI && name == name.to_uppercase() => &[&name.to_lowercase()],
        _ => &[],
    };
    words.iter().map(|&word| word.to_owned()).collect()
}
