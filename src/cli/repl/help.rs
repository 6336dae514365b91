//! `help`. Statements are described in `queries/help.txt`, and definitions by their own comments.

use itertools::Itertools;

use super::{Error, Session};
use crate::query::syntax::WORDINGS;
use crate::query::{FIELDS, PRIMITIVES, comment_above};
use crate::report::escape;
use crate::text::phrase::nearest;

/// An overview, and then sections that each begin with `# ` and the words that they explain.
const TEXT: &str = include_str!("../../../queries/help.txt");

fn sections() -> impl Iterator<Item = (&'static str, &'static str)> {
    TEXT.split("\n# ").skip(1).filter_map(|section| section.split_once('\n'))
}

pub fn topics(session: &Session) -> Vec<String> {
    let words = sections().flat_map(|(words, _)| words.split(' ')).chain(["fields", "library", "questions"]);
    let builtins = FIELDS.iter().map(|it| it.name).chain(PRIMITIVES.iter().map(|it| it.name));
    words.chain(builtins).chain(session.definitions().map(|(name, _)| name)).map(str::to_owned).collect()
}

pub fn about(topic: &str, session: &Session) -> Result<String, Error> {
    let fields = FIELDS.iter().filter(|it| topic == "fields" || topic == it.name);
    let fields = fields.map(|it| format!("a.{:14}{}", it.name, it.help)).join("\n");
    let primitives = PRIMITIVES.iter().filter(|it| topic == "library" || topic == it.name);
    let primitives = primitives.map(|it| format!("{}{}", it.name, it.help)).join("\n");
    let summary = |(name, statement)| format!("{name:16}{}", comment_above(statement).first().unwrap_or(&""));
    let library = session.definitions().filter(|_| topic == "library").map(summary).join("\n");
    let questions = WORDINGS.iter().filter(|_| topic == "questions").map(|it| it.example).join("\n");
    let overview = TEXT.split("\n# ").next().filter(|_| topic.is_empty());
    let statements = sections().filter(|(words, _)| words.split(' ').contains(&topic)).map(|(_, text)| text);
    let definitions = session.definitions().filter(|(name, _)| *name == topic);
    let definitions = definitions.map(|(_, it)| comment_above(it).into_iter().chain([it.raw()]).join("\n"));
    let parts = overview.into_iter().chain(statements).map(str::to_owned).chain(definitions);
    let text = parts
        .chain([library, primitives, fields, questions])
        .filter(|part| !part.is_empty())
        .map(|it| it.trim_end().to_owned())
        .join("\n\n");
    if text.is_empty() {
        let topics = topics(session);
        let guess = nearest(topic, topics.iter().map(String::as_str)).map(|near| format!("; did you mean `{near}`?"));
        return Err(Error::about("help", format!("nothing is called `{topic}`{}", guess.unwrap_or_default())));
    }
    Ok(escape::lines(&text).lines().map(|line| format!("  {line}").trim_end().to_owned() + "\n").collect())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::query::syntax::STARTERS;

    #[test]
    fn each_statement_has_a_section() {
        for word in STARTERS {
            assert!(sections().any(|(words, _)| words.split(' ').contains(word)), "{word}");
        }
    }
}
