//! Colours a line as it is typed. The line need not parse.

use super::{COMMANDS, Style, Tone};
use crate::query::syntax::{CLASSES, STARTERS};

const JOINERS: [&str; 7] = ["where", "in", "at", "for", "because", "line", "site"];

pub fn highlight(line: &str, style: Style) -> String {
    let mut painted = String::new();
    let mut rest = line;
    while let Some(first) = rest.chars().next() {
        let until = |ends: &dyn Fn(char) -> bool| {
            rest.char_indices().skip(1).find(|it| ends(it.1)).map_or(rest.len(), |it| it.0)
        };
        let word = until(&|c| !c.is_alphanumeric() && !"_.".contains(c));
        let (tone, length) = match first {
            '/' if rest.starts_with("//") => (Tone::Faint, until(&|c| c == '\n')),
            '"' | '`' => {
                (if first == '"' { Tone::Good } else { Tone::Plain }, rest.len().min(until(&|c| c == first) + 1))
            }
            '0'..='9' => (Tone::Literal, word),
            _ if first.is_alphabetic() || first == '_' => {
                (tone_of(&rest[..word], rest.len() == line.trim_start().len()), word)
            }
            _ => (Tone::Plain, first.len_utf8()),
        };
        painted += &style.paint(tone, &rest[..length]);
        rest = &rest[length..];
    }
    painted
}

fn tone_of(word: &str, is_first: bool) -> Tone {
    let starts = is_first && (STARTERS.contains(&word) || COMMANDS.contains(&word));
    let is_keyword = starts || JOINERS.contains(&word) || CLASSES.iter().any(|(class, _)| *class == word);
    if is_keyword { Tone::Keyword } else { Tone::Plain }
}
