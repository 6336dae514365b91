//! Questions as people put them: a table of patterns, each of which stands for a formal query.
//!
//! A question is reduced to the words that carry its meaning, its lines, and the name of a buffer. It matches a pattern
//! if it has each word that the pattern needs and none that the pattern does not know, so nothing in it is ignored.

use itertools::Itertools;

use super::vocabulary::Gist;

pub struct Wording {
    /// One way to ask it. `BUFFER` and `LINE` stand for a name and a number.
    pub example: &'static str,
    /// `a/b` is either word, and `a?` may be absent. The slots are `BUFFER`, `ELEMENT`, `LINE` and `LINES`.
    pattern: &'static str,
    /// `{in}` and `{at}` are selectors, which are empty if their slots are. `{class}` comes from the verb.
    formal: &'static str,
}

const fn row(example: &'static str, pattern: &'static str, formal: &'static str) -> Wording {
    Wording { example, pattern, formal }
}

/// The first that matches wins.
pub const WORDINGS: &[Wording] = &[
    row("is it safe?", "safe/check/bug safe/check/bug? every? free? run?", "check"),
    row("when is it safe?", "when safe/check when? run? need?", "when is it safe"),
    row("are there any races?", "race free? check? safe? two? thread? access?", "check race"),
    row(
        "can lines LINE and LINE race?",
        "race LINES BUFFER? two? thread? access/load/store/read/write? access/load/store/read/write?",
        "find a: access {in} at line {first}, b: access {in} at line {second} where race(a, b)",
    ),
    row(
        "are there races on BUFFER?",
        "race BUFFER? LINE? free? check? safe? two? thread? access/load/store/read/write?",
        "never a: access {in} {at}, b: access {in} where race(a, b)",
    ),
    row(
        "can lines LINE and LINE collide?",
        "collide/same LINES BUFFER? two? thread? element? access/load/store/read/write? access/load/store/read/write?",
        "find a: access {in} at line {first}, b: access {in} at line {second} where collide(a, b)",
    ),
    row(
        "can two threads write to the same element of BUFFER?",
        "same/collide two? thread? element? time? access/load/store/read/write? BUFFER? LINE?",
        "find a: {class} {in} {at}, b: {class} {in} {at} where a.thread != b.thread && overlap(a, b)",
    ),
    row(
        "is an element of BUFFER written twice?",
        "twice write/store BUFFER? element? thread?",
        "find a: write {in}, b: write {in} where overlap(a, b) && !(a.thread == b.thread && same_instance(a, b))",
    ),
    row(
        "where is a barrier missing?",
        "barrier missing/add/where where? missing/add/need? race? fix?",
        "where is a barrier missing",
    ),
    row("do I need a barrier?", "barrier need", "where is a barrier missing"),
    row(
        "can I delete the barrier at line LINE?",
        "barrier delete/needless LINE safe?",
        "can I delete the barrier at line {first}",
    ),
    row("do I need the barrier at line LINE?", "barrier need LINE why?", "do I need the barrier at line {first}"),
    row("can a barrier diverge?", "diverge barrier? thread? free? check?", "check divergence"),
    row("do all threads reach each barrier?", "barrier reach every? thread?", "check divergence"),
    row(
        "do all threads reach the barrier at line LINE?",
        "barrier reach LINE every? thread?",
        "never a: barrier {at} where a.missed",
    ),
    row(
        "can the barrier at line LINE be missed?",
        "barrier diverge LINE thread?",
        "never a: barrier {at} where a.missed",
    ),
    row("can it deadlock?", "deadlock free? check? thread? barrier?", "check deadlock"),
    row("can it go out of bounds?", "bounds every? thread? element? free? check? access?", "check bounds"),
    row(
        "can line LINE go out of bounds?",
        "bounds BUFFER? LINE? every? thread? element? check? access/load/store/read/write?",
        "prove a: {class} {in} {at}: in_bounds(a)",
    ),
    row("can an assertion fail?", "assert fail? every? check?", "check assert"),
    row("can an index overflow?", "overflow element? free? check?", "check overflow"),
    row("can line LINE overflow?", "overflow LINE element?", "never a: misuse {at} where a.undefined || a.wrapped"),
    row("are the accesses aligned?", "aligned every? check? access? element?", "check alignment"),
    row(
        "is line LINE aligned?",
        "aligned BUFFER? LINE? every? element? access/load/store/read/write?",
        "prove a: {class} {in} {at}: a.address % a.alignment == 0",
    ),
    row("are the shuffles safe?", "shuffle safe? check? bug? every? thread?", "check lanes"),
    row(
        "is uninitialised memory read?",
        "uninit access/load/read? element? check? free? thread? BUFFER?",
        "check uninit",
    ),
    row(
        "does line LINE use an uninitialised value?",
        "uninit LINE access/load/read? element?",
        "never a: misuse {at} where a.unwritten",
    ),
    row(
        "is every element of BUFFER written exactly once?",
        "write/store once BUFFER every? element?",
        "prove written_once({buffer}, elements({buffer}))",
    ),
    row(
        "is every element of BUFFER written?",
        "write/store every BUFFER element?",
        "prove written({buffer}, elements({buffer}))",
    ),
    row("is BUFFER read only?", "readonly BUFFER", "never a: write {in} where true"),
    row(
        "who writes BUFFER[0]?",
        "ELEMENT access/load/store/read/write thread? element? LINE?",
        "find it: {class} {in} {at} where touches(it, {index})",
    ),
    row(
        "which stores feed line LINE?",
        "feed LINE BUFFER? store/write? load/read? element? where? thread?",
        "which stores feed line {first} {in}",
    ),
    row(
        "is line LINE coalesced?",
        "coalesced BUFFER/LINE BUFFER? LINE? every? access/load/store/read/write?",
        "prove a, b: {class} {in} {at}: coalesced(a, b)",
    ),
    row(
        "are the accesses coalesced?",
        "coalesced every? access/load/store/read/write?",
        "prove a, b: {class} in global: coalesced(a, b)",
    ),
    row(
        "what is the stride of line LINE?",
        "stride BUFFER/LINE BUFFER? LINE? thread? largest? access/load/store/read/write?",
        "max stride(a, b) for a, b: {class} {in} {at} where next_lane(a, b)",
    ),
    row(
        "are there bank conflicts in BUFFER?",
        "bank race? size? free? check? access/load/store/read/write? BUFFER? LINE?",
        "how many ways do banks conflict {in} {at}",
    ),
    row("how large must BUFFER be?", "size BUFFER need? element? access? smallest?", "how large must {buffer} be"),
    row(
        "what is the largest index into BUFFER?",
        "largest element BUFFER LINE? access/load/store/read/write?",
        "max a.index for a: {class} {in} {at}",
    ),
    row(
        "what is the smallest index into BUFFER?",
        "smallest element BUFFER LINE? access/load/store/read/write?",
        "min a.index for a: {class} {in} {at}",
    ),
    row("what does it access?", "access BUFFER? LINE? every? element? where? thread?", "accesses {in} {at}"),
    row(
        "what does it read and write?",
        "load/read store/write BUFFER? LINE? every? element? where?",
        "accesses {in} {at}",
    ),
    row(
        "what does it write to BUFFER?",
        "load/store/read/write access? BUFFER? LINE? every? element? where? thread?",
        "accesses {class} {in} {at}",
    ),
    row("what happens at line LINE?", "LINE", "accesses {at}"),
    row("what does thread 0 do?", "thread NUMBER access/load/store/read/write? run?", "trace thread {number}"),
    row("which kernels are there?", "kernels every? size?", "kernels"),
    row("what are its parameters?", "parameters every?", "parameters"),
    row("what is assumed?", "assumed every?", "assumptions"),
    row("where is it launched?", "launched where? every?", "launches"),
];

/// Of the words that a pattern needs, so many must be there before it is offered in a question's place.
const LEAST_LIKENESS: usize = 1;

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
    let slots = [
        ("{in}", gist.buffer.as_ref().map(|name| format!("in {name}")).unwrap_or_default()),
        ("{at}", gist.lines.first().map(|line| format!("at line {line}")).unwrap_or_default()),
        ("{buffer}", gist.buffer.clone().unwrap_or_default()),
        ("{class}", class.unwrap_or("access").to_owned()),
        ("{first}", line(0)),
        ("{second}", line(1)),
        ("{number}", gist.number.clone().unwrap_or_default()),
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
    let nearest = WORDINGS.iter().rev().filter(is_near).max_by_key(likeness)?;
    let text = gist.lines.iter().fold(nearest.example.to_owned(), |text, line| text.replacen("LINE", line, 1));
    Some(text.replace("BUFFER", gist.buffer.as_deref().filter(|_| gist.is_buffer_marked).unwrap_or("BUFFER")))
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
        ] {
            assert_eq!(understand(question).as_deref(), Some(formal), "{question}");
        }
    }

    #[test]
    fn a_word_that_may_change_the_meaning_is_not_dropped() {
        for question in
            ["can two threads not write to the same element?", "are there any harmless races?", "races between blocks"]
        {
            assert_eq!(understand(question), None, "{question}");
        }
        assert_eq!(nearest_question("any raices at all").as_deref(), Some("are there any races?"));
    }
}
