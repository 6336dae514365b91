//! Questions as people put them: finds the pattern of `table` that one matches, or the nearest.
//!
//! A question is reduced to the words that carry its meaning, its lines, and the name of a buffer. It matches a pattern
//! if it has each word that the pattern needs and none that the pattern does not know, so nothing in it is ignored.

mod table;
mod vocabulary;

use std::cmp::Reverse;

use itertools::Itertools;

pub use self::table::WORDINGS;
use self::table::Wording;
use self::vocabulary::Gist;

/// Of the words that a pattern needs, so many must be there before it is offered in a question's place.
const LEAST_LIKENESS: usize = 1;
/// Of the nearest few, one that is ready to type is offered before one with a blank in it.
const MOST_OFFERS: usize = 3;

impl Wording {
    /// How many of the question's words it accounts for, and how many that it needs are absent.
    fn fit(&self, gist: &Gist) -> (usize, usize) {
        let mut left = gist.words.iter().copied().collect_vec();
        let mut lacking = 0;
        for term in self.pattern.split(' ') {
            let choices = term.trim_end_matches('?').split('/').collect_vec();
            match left.iter().position(|word| choices.contains(word)) {
                Some(index) => drop(left.remove(index)),
                None => lacking += usize::from(!term.ends_with('?')),
            }
        }
        (gist.words.len() - left.len(), lacking)
    }

    fn matches(&self, gist: &Gist) -> bool {
        let takes_any_name = self.pattern.split(' ').any(|term| term == "BUFFER");
        self.fit(gist) == (gist.words.len(), 0)
            && gist.strangers.is_empty()
            && (takes_any_name || gist.is_buffer_marked)
    }
}

fn filled(template: &str, gist: &Gist) -> String {
    let line = |index: usize| gist.lines.get(index).cloned().unwrap_or_default();
    let class = ["store", "load", "write", "read"].into_iter().find(|verb| gist.words.contains(verb));
    let triple = format!("({})", gist.numbers.iter().map(String::as_str).pad_using(3, |_| "0").join(", "));
    let slots = [
        ("{in}", gist.buffer.as_ref().map(|name| format!("in {name}")).unwrap_or_default()),
        ("{at}", gist.lines.first().map(|line| format!("at line {line}")).unwrap_or_default()),
        ("{buffer}", gist.buffer.clone().unwrap_or_default()),
        ("{class}", class.unwrap_or("access").to_owned()),
        ("{first}", line(0)),
        ("{second}", line(1)),
        ("{number}", if let [only] = &gist.numbers[..] { only.clone() } else { triple.clone() }),
        ("{triple}", triple),
        ("{index}", gist.index.clone().unwrap_or_default()),
    ];
    let text = slots.iter().fold(template.to_owned(), |text, (slot, value)| text.replace(slot, value));
    text.split_whitespace().join(" ").replace(" ,", ",").replace(" :", ":")
}

/// The formal query that a question stands for.
pub fn understand(question: &str) -> Option<String> {
    Gist::readings(question).find_map(|gist| Some(filled(WORDINGS.iter().find(|it| it.matches(&gist))?.formal, &gist)))
}

/// The whole question that is most like this one, with its names and lines where it has them.
pub fn nearest_question(question: &str) -> Option<String> {
    let gist = Gist::loosely(question);
    let is_telling = |word: &&str| word.chars().all(char::is_lowercase);
    let topic = Gist { words: gist.words.iter().copied().filter(is_telling).collect(), ..Gist::default() };
    let likeness = |wording: &&Wording| {
        let (shared, lacking) = wording.fit(&gist);
        let needed = wording.pattern.split(' ').filter(|term| !term.ends_with('?')).count();
        let has_line = gist.lines.is_empty() || wording.example.contains("LINE");
        (has_line, 2 * (needed - lacking) as isize + shared as isize - 2 * lacking as isize)
    };
    let is_near = |wording: &&Wording| {
        let needed = wording.pattern.split(' ').filter(|term| !term.ends_with('?')).count();
        needed - wording.fit(&topic).1 >= LEAST_LIKENESS
    };
    let near = WORDINGS.iter().filter(is_near).sorted_by_key(|wording| Reverse(likeness(wording)));
    let buffer = gist.buffer.as_deref().filter(|_| gist.is_buffer_marked);
    let asked = near.take(MOST_OFFERS).map(|wording| {
        let text = gist.lines.iter().fold(wording.example.to_owned(), |text, line| text.replacen("LINE", line, 1));
        let without_buffer = text.strip_suffix(" BUFFER?").and_then(|it| Some(format!("{}?", it.rsplit_once(' ')?.0)));
        match buffer {
            Some(name) => text.replace("BUFFER", name),
            None => without_buffer.filter(|it| understand(it).is_some()).unwrap_or(text),
        }
    });
    asked.find_or_first(|text| !text.contains("LINE") && !text.contains("BUFFER"))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::query::syntax::{Source, parse};

    #[test]
    fn each_example_stands_for_its_own_query() {
        for wording in WORDINGS {
            let question = wording.example.replacen("LINE", "3", 1).replace("LINE", "4").replace("BUFFER", "tile");
            let gist = Gist::readings(&question).find(|gist| wording.matches(gist)).expect(&question);
            assert_eq!(understand(&question), Some(filled(wording.formal, &gist)), "{question}");
            assert!(parse(&Source::new("typed", &*question)).1.is_empty(), "{question}");
        }
    }

    #[test]
    fn other_wordings_mean_the_same() {
        for (question, formal) in [
            ("Is this kernel race-free", "check race"),
            ("DOES IT HAVE DATA RACES?", "check race"),
            ("is A read-only?", "never a: write in A where true"),
            ("stores to in", "accesses store in in"),
            ("which thread reads t[i + 1][2]", "find it: read in t where touches(it, flat(t, i + 1, 2))"),
            ("is the __syncthreads() on line 15 necessary?", "do I need the barrier at line 15"),
            ("how much shared memory does it need?", "how large must shared be"),
            ("could line 3 race with line 9", "find a: access at line 3, b: access at line 9 where race(a, b)"),
            ("can the kernel hang?", "check deadlock"),
            ("find races", "check race"),
            ("isn't there a race on data?", "never a: access in data, b: access in data where race(a, b)"),
            (
                "do different blocks write the same place?",
                "find a: write, b: write where !same_block(a, b) && overlap(a, b)",
            ),
            ("is the second barrier needed?", "which barriers can I delete"),
            ("where are the barriers?", "find it: barrier"),
            ("does the kernel modify out?", "accesses write in out"),
            ("what does thread (3, 4) write?", "trace thread (3, 4, 0)"),
            ("is tile initialized before it is read?", "check uninit"),
        ] {
            assert_eq!(understand(question).as_deref(), Some(formal), "{question}");
        }
    }

    #[test]
    fn a_word_that_may_change_the_meaning_is_not_dropped() {
        for question in
            ["can two threads not write to the same element?", "are there any harmless races?", "races between kernels"]
        {
            assert_eq!(understand(question), None, "{question}");
        }
        assert_eq!(nearest_question("any raices at all").as_deref(), Some("are there any races?"));
        let ready = nearest_question("can two threads not write to the same element?");
        assert_eq!(ready.as_deref(), Some("can two threads write to the same element?"));
    }
}
