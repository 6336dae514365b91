//! Questions as people put them: finds the pattern of `table` that one matches, or the nearest.
//!
//! A question is reduced to the words that carry its meaning, and the names and numbers in it. It matches a pattern
//! if it has each word that the pattern needs and none that the pattern does not know, so nothing in it is ignored.
//! Failing that, it may drop one word that only says again what the pattern is about.

mod gist;
mod table;
mod vocabulary;

use std::cmp::Reverse;

use itertools::Itertools;

use self::gist::Gist;
pub use self::gist::KnownNames;
pub use self::table::WORDINGS;
use self::table::Wording;
use self::vocabulary::{GENERAL, GROUPS, SPARE, VERBS};
use crate::question::quote;

/// Of the nearest few, one that is ready to type is offered before one with a blank in it.
const MOST_OFFERS: usize = 3;

/// What a question stands for. It prints as statements of the query language.
#[derive(Clone)]
pub struct Meaning {
    pub kernel: Option<String>,
    /// Each a parameter or a part of the launch, and its value.
    pub settings: Vec<(String, String)>,
    pub queries: Vec<String>,
    /// The usual way to ask it.
    pub wording: String,
}

impl std::fmt::Display for Meaning {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let kernel = self.kernel.iter().map(|name| format!("kernel {name}"));
        let heads = kernel.chain(self.settings.iter().map(|(name, value)| format!("for {name} in {value}")));
        f.write_str(&heads.rfold(self.queries.join("; "), |body, head| format!("{head} {{ {body} }}")))
    }
}

/// How well a question fits a pattern.
struct PatternFit {
    /// The words that the pattern needs and the question has.
    met: usize,
    /// Those that it needs and the question lacks.
    lacking: usize,
    /// The question's words that the pattern does not know.
    surplus: usize,
}

/// Whether one choice of a pattern's term covers the word.
fn covers(choice: &str, word: &str) -> bool {
    match choice {
        "..." => GENERAL.split(' ').any(|general| covers(general, word)),
        "VERB" => VERBS.contains(&word),
        "GROUP" => GROUPS.iter().any(|(group, _)| *group == word),
        _ => choice == word,
    }
}

impl Wording {
    fn fit(&self, words: &[&str]) -> PatternFit {
        let mut left = words.to_vec();
        let mut fit = PatternFit { met: 0, lacking: 0, surplus: 0 };
        for term in self.pattern.split(' ') {
            let is_covered = |word: &&str| term.trim_end_matches('?').split('/').any(|choice| covers(choice, word));
            if term == "..." {
                left.retain(|word| !is_covered(word));
                continue;
            }
            let found = left.iter().position(is_covered).map(|index| left.remove(index));
            if !term.ends_with('?') {
                *if found.is_some() { &mut fit.met } else { &mut fit.lacking } += 1;
            }
        }
        // Any question can be confined to some launches.
        PatternFit { surplus: left.iter().filter(|word| **word != "SETTING").count(), ..fit }
    }

    fn matches(&self, gist: &Gist) -> bool {
        gist.strangers.is_empty() && matches!(self.fit(&gist.words), PatternFit { lacking: 0, surplus: 0, .. })
    }

    /// A pattern that needs a single word says too little to tell that another is spare.
    fn nearly_matches(&self, gist: &Gist) -> bool {
        let without = |spare: &str| gist.words.iter().copied().filter(|word| *word != spare).collect_vec();
        let fits = |words: Vec<&str>| matches!(self.fit(&words), PatternFit { met: 2.., lacking: 0, surplus: 0 });
        gist.strangers.is_empty() && SPARE.into_iter().map(without).any(fits)
    }

    fn meaning(&self, gist: &Gist, names: &KnownNames) -> Meaning {
        // Where a line is needed, a bare number is one.
        let line = |index: usize| gist.lines.get(index).or(gist.number.as_ref()).cloned().unwrap_or_default();
        let verb = VERBS[1..].iter().copied().filter(|verb| gist.words.contains(verb)).exactly_one().ok();
        let group = GROUPS.iter().find(|(word, _)| gist.words.contains(word));
        let triple = |ids: &[String]| format!("({})", ids.iter().map(String::as_str).pad_using(3, |_| "0").join(", "));
        let slots = [
            ("{in}", gist.buffer.as_ref().map(|name| format!("in {name}")).unwrap_or_default()),
            ("{at}", gist.lines.first().map(|line| format!("at line {line}")).unwrap_or_default()),
            ("{buffer}", gist.buffer.clone().unwrap_or_default()),
            ("{verb}", verb.unwrap_or_default().to_owned()),
            ("{class}", verb.unwrap_or("access").to_owned()),
            ("{group}", group.map(|(_, condition)| format!("&& {condition}")).unwrap_or_default()),
            ("{first}", line(0)),
            ("{second}", line(1)),
            ("{thread}", triple(&gist.thread)),
            ("{block}", triple(&gist.block)),
            ("{number}", gist.number.clone().unwrap_or_default()),
            ("{scalar}", gist.scalar.clone().unwrap_or_default()),
            ("{index}", gist.index.clone().unwrap_or_default()),
        ];
        let filled = |query: &str| {
            let text = slots.iter().fold(query.to_owned(), |text, (slot, value)| text.replace(slot, value));
            text.split_whitespace().join(" ").replace(" ,", ",").replace(" :", ":")
        };
        let queries = match self.formal.contains("{each}") {
            true => names.pointers.iter().unique().map(|name| self.formal.replace("{each}", &quote(name))).collect(),
            false => self.formal.split("; ").map(filled).collect(),
        };
        Meaning {
            kernel: gist.kernel.clone(),
            settings: gist.settings.clone(),
            queries,
            wording: self.with_names_of(gist, names),
        }
    }

    /// Its example, with the question's buffer and lines where it has them.
    fn with_names_of(&self, gist: &Gist, names: &KnownNames) -> String {
        let text = gist.lines.iter().fold(self.example.to_owned(), |text, line| text.replacen("LINE", line, 1));
        let buffer = gist.buffer.as_ref().filter(|name| names.buffers.contains(name));
        let blanks = [("BUFFER", buffer), ("SCALAR", gist.scalar.as_ref())];
        let text =
            blanks.into_iter().fold(text, |text, (blank, name)| text.replace(blank, name.map_or(blank, |it| it)));
        let shorter = text.strip_suffix(" BUFFER?").and_then(|it| Some(format!("{}?", it.rsplit_once(' ')?.0)));
        shorter
            .filter(|_| self.pattern.split(' ').any(|term| term.contains("BUFFER") && term.ends_with('?')))
            .unwrap_or(text)
    }
}

pub fn understand(question: &str, names: &KnownNames) -> Option<Meaning> {
    let readings = Gist::readings(question, names);
    let first = |matches: fn(&Wording, &Gist) -> bool| {
        readings.iter().cartesian_product(WORDINGS).find(|(gist, it)| matches(it, gist))
    };
    let (gist, wording) = first(Wording::matches).or_else(|| first(Wording::nearly_matches))?;
    Some(wording.meaning(gist, names)).filter(|meaning| !meaning.queries.is_empty())
}

/// The whole question that is most like this one.
pub fn nearest_question(question: &str, names: &KnownNames) -> Option<String> {
    let gist = Gist::loosely(question, names);
    let words = |is_wanted: fn(&str) -> bool| gist.words.iter().copied().filter(|it| is_wanted(it)).collect_vec();
    let spoken = words(|word| word.chars().all(char::is_lowercase));
    let topics = words(|word| word.chars().all(char::is_lowercase) && !covers("...", word));
    let likeness = |wording: &&Wording| {
        let PatternFit { met, lacking, surplus } = wording.fit(&gist.words);
        let has_line = gist.lines.is_empty() || wording.example.contains("LINE");
        (
            wording.fit(&topics).met > 0,
            2 * met as isize - 2 * lacking as isize - surplus as isize + 2 * isize::from(has_line),
        )
    };
    let near = WORDINGS.iter().filter(|it| it.fit(&spoken).met > 0).sorted_by_key(|it| Reverse(likeness(it)));
    let offers = near.take(MOST_OFFERS).map(|wording| wording.with_names_of(&gist, names));
    offers.find_or_first(|text| !["LINE", "BUFFER", "SCALAR"].iter().any(|blank| text.contains(blank)))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::query::syntax::{Source, StatementKind, parse};

    fn names() -> KnownNames {
        let list = |names: &str| names.split(' ').map(str::to_owned).collect();
        KnownNames {
            kernels: list("scale fill"),
            buffers: list("A a t tile in out data"),
            pointers: list("in out"),
            parameters: list("n K"),
            locals: list("row i"),
            output: Some("out".to_owned()),
        }
    }

    fn formal(question: &str) -> Option<String> {
        understand(question, &names()).map(|meaning| meaning.to_string())
    }

    #[test]
    fn each_example_stands_for_its_own_query() {
        for wording in WORDINGS {
            let question = wording.example.replacen("LINE", "3", 1).replace("LINE", "4");
            let question = question.replace("BUFFER", "out").replace("SCALAR", "row");
            let readings = Gist::readings(&question, &names());
            let meaning =
                wording.meaning(readings.iter().find(|gist| wording.matches(gist)).expect(&question), &names());
            assert_eq!(formal(&question), Some(meaning.to_string()), "{question}");
            let (statements, errors) = parse(&Source::new("typed", meaning.to_string()));
            assert!(errors.is_empty(), "{meaning}");
            assert!(!statements.iter().any(|it| matches!(it.kind, StatementKind::Worded(_))), "{meaning}");
        }
    }

    #[test]
    fn other_wordings_mean_the_same() {
        for (question, meant) in [
            ("Is this kernel race-free", "check race"),
            ("DOES IT HAVE A DATA RACE?", "check race"),
            ("is there a read/write race?", "check race"),
            ("how much shared memory does it need?", "how large must shared be"),
            ("is the __syncthreads() on line 15 necessary?", "do I need the barrier at line 15"),
            ("could line 3 race with line 9", "find a: access at line 3, b: access at line 9 where race(a, b)"),
            ("can the kernel hang?", "check deadlock"),
            ("find races", "check race"),
            ("show all writes to tile", "accesses write in tile"),
            ("where must barriers be inserted?", "where is a barrier missing"),
            ("race between 3 and 9?", "find a: access at line 3, b: access at line 9 where race(a, b)"),
            (
                "do different blocks write the same place?",
                "find a: write, b: write where a.thread != b.thread && !same_block(a, b) && overlap(a, b)",
            ),
            ("is the second barrier needed?", "which barriers can I delete"),
            ("where are the barriers?", "find it: barrier"),
            ("what does thread (3, 4) of block 2 do?", "trace thread (3, 4, 0) of block (2, 0, 0)"),
            ("is tile initialized before it is read?", "check uninit"),
            ("which thread reads t[i + 1][2]", "find it: read in t where touches(it, flat(t, i + 1, 2))"),
            ("can row * K + i overflow?", "check overflow"),
            ("required buffer sizes", "how large must in be; how large must out be"),
            ("is out + i + 1 in bounds", "prove a: access in out: in_bounds(a)"),
            ("how large can row + 1 get", "max row + 1 for a: access"),
            ("why do I need the sync on line 12?", "do I need the barrier at line 12"),
            ("does any thread need the barrier at line 12?", "do I need the barrier at line 12"),
            ("what size should out be", "how large must out be"),
            ("would it still be correct without the barrier at line 31?", "can I delete the barrier at line 31"),
            ("can I get rid of the sync at 15", "can I delete the barrier at line 15"),
            ("how high can the index on line 30 go?", "max a.index for a: access at line 30"),
            (
                "are the writes to out disjoint",
                "never a: write in out, b: write in out where a.thread != b.thread && overlap(a, b)",
            ),
        ] {
            assert_eq!(formal(question).as_deref(), Some(meant), "{question}");
        }
    }

    #[test]
    fn a_word_is_a_name_where_it_stands_as_one() {
        for (question, meant) in [
            ("is there a race?", "check race"),
            ("is a ever written?", "accesses write in a"),
            ("is A read-only?", "never a: write in A where true"),
            ("stores to in", "accesses store in in"),
            ("isn't there a race on data?", "never a: access in data, b: access in data where race(a, b)"),
            ("does it fill all of the output?", "prove written(out, elements(out))"),
            ("any races in fill?", "kernel fill { check race }"),
            ("IS TILE READ ONLY", "never a: write in tile where true"),
        ] {
            assert_eq!(formal(question).as_deref(), Some(meant), "{question}");
        }
    }

    #[test]
    fn a_question_can_name_its_kernel_and_its_launch() {
        for (question, meant) in [
            ("is scale safe with 16x16 blocks?", "kernel scale { for block in (16, 16) { check } }"),
            ("how large must A be when n=100, K is 7", "for n in 100 { for K in 7 { how large must A be } }"),
            ("is it ok with grid (4, 2) and block (8, 8)", "for grid in (4, 2) { for block in (8, 8) { check } }"),
            ("any races with 4 blocks of 32 threads", "for grid in 4 { for block in 32 { check race } }"),
        ] {
            assert_eq!(formal(question).as_deref(), Some(meant), "{question}");
        }
    }

    #[test]
    fn a_word_that_may_change_the_meaning_is_not_dropped() {
        for question in [
            "can two threads not write to the same element?",
            "are there any harmless races?",
            "races between kernels",
            "is it safe if n < 100?",
            "is it safe for K = -1?",
            "how large can row - 1 get?",
            "how large can row * (i + 1) get?",
        ] {
            assert_eq!(formal(question), None, "{question}");
        }
    }

    #[test]
    fn the_nearest_question_is_ready_to_type() {
        for (question, nearest) in [
            ("any raices at all", "are there any races?"),
            ("can two threads not write to the same element?", "can two threads write to the same element?"),
            ("should I swizzle tile?", "are there bank conflicts in tile?"),
        ] {
            assert_eq!(nearest_question(question, &names()).as_deref(), Some(nearest));
        }
    }
}
