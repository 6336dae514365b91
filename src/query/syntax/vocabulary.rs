//! Reduces a question to its gist: the words that carry its meaning, and the names and numbers in it.

use itertools::Itertools;

use crate::text::phrase::nearest;

/// Each word of the patterns, and the words and phrases that mean it. A phrase has `-` for its spaces.
const SYNONYMS: &[(&str, &str)] = &[
    ("access", "accesses accessed accessing touch touches touched use uses used using memory-access memory-accesses"),
    ("add", "adding put insert place-a forget forgot forgotten"),
    ("aligned", "align alignment misaligned unaligned misalignment"),
    ("assert", "asserts assertion assertions trap traps"),
    ("assumed", "assume assumes assuming assumption assumptions"),
    ("bank", "banks"),
    (
        "barrier",
        "barriers sync syncs syncthreads __syncthreads synchronisation synchronization synchronise synchronize",
    ),
    (
        "bounds",
        "out-of-bounds out-of-range oob in-bounds in-range past-the-end overrun overruns buffer-overflow buffer-overflows",
    ),
    ("bug", "bugs problem problems error errors wrong issue issues faults broken"),
    ("check", "verify test"),
    ("coalesced", "coalesce coalesces coalescing uncoalesced contiguous"),
    ("collide", "collides collision collisions overlap overlaps clash alias"),
    ("deadlock", "deadlocks deadlocked hang hangs stuck wait-forever wait-for-ever"),
    ("delete", "deleted deleting remove removed removing drop dropped omit skip get-rid-of do-without take-out"),
    ("diverge", "miss missed misses skipped diverges divergent divergence diverging"),
    (
        "element",
        "elements address addresses location locations index indices indexes cell cells slot place entry entries offset value values",
    ),
    ("every", "all each whole entire fully completely everything always"),
    ("fail", "fails failing fire fires hold holds trigger"),
    ("feed", "feeds feeding come-from comes-from visible"),
    ("fix", "avoid prevent"),
    ("free", "no without"),
    ("kernels", ""),
    ("largest", "max maximum highest biggest greatest"),
    ("launched", "launches launch-sites"),
    ("load", "loads loaded loading"),
    ("missing", "lacking lack lacks"),
    ("need", "needs needed necessary require required requires must have-to has-to"),
    ("needless", "redundant unnecessary unneeded useless superfluous"),
    ("once", "exactly-once just-once only-once"),
    ("overflow", "overflows overflowing wrap wraps wrap-around"),
    ("parameters", "params arguments args"),
    (
        "race",
        "races racy racing data-race data-races race-condition race-conditions conflict conflicts conflicting hazard hazards",
    ),
    ("reach", "reaches reached hit hits arrive"),
    ("read", "reads reading"),
    ("readonly", "read-only only-read never-written unmodified"),
    ("run", "runs launch execute executes"),
    ("safe", "safely safety ok okay correct fine valid right thread-safe"),
    ("same", "identical"),
    ("shuffle", "shuffles shfl mask masks"),
    ("size", "large big much many bytes long ways way"),
    ("smallest", "min minimum lowest least"),
    ("store", "stores stored storing"),
    ("stride", "strides"),
    ("thread", "threads who lane lanes work-item work-items"),
    ("time", ""),
    ("twice", "more-than-once multiple-times"),
    ("two", "2-threads multiple several different more-than-one"),
    ("uninit", "uninitialised uninitialized unwritten garbage"),
    ("when", "condition conditions precondition preconditions what-inputs which-inputs what-sizes which-sizes"),
    ("where", ""),
    ("why", ""),
    (
        "write",
        "writes written writing wrote modify modifies modified change changes changed update updates initialised initialized",
    ),
];

/// They change no question's meaning.
const SMALL_WORDS: &str = "a about actually am an and another any anyone anything anywhere are array at be been being between \
    buffer by can code contain could did do does each-other ever for from function get gets give go goes got happen happens has \
    have here how i if in inside integer into is isn it its just kernel list make me memory might my of on one or our please \
    possible possibly program properly really s see should show some something stay stays still tell that the there these this \
    those to under us was we what whether which will with within would you";

/// After one of these, a word that is not known is surely a name.
const MARKERS: &str =
    "access accesses array buffer can does for from in into is of on read reads store to touch touches write writes";

const LINE_WORDS: [&str; 2] = ["line", "lines"];
const SPACES: [&str; 4] = ["shared", "global", "constant", "private"];

#[derive(Clone, Default)]
pub struct Gist {
    /// With `BUFFER`, `ELEMENT`, `LINE`, `LINES` or `NUMBER` for what the other fields hold.
    pub words: Vec<&'static str>,
    pub buffer: Option<String>,
    /// No name is in it that could as well be a word which is not understood.
    pub is_buffer_marked: bool,
    pub index: Option<String>,
    pub lines: Vec<String>,
    pub number: Option<String>,
    pub strangers: Vec<String>,
}

/// Words, numbers, ranges, and names with their subscripts.
fn tokens(text: &str) -> Vec<&str> {
    let mut depth = 0_usize;
    let mut is_quoted = false;
    let ends_token = |c: char| {
        is_quoted ^= c == '`';
        depth = if c == ']' { depth.saturating_sub(1) } else { depth + usize::from(c == '[') };
        depth == 0 && !is_quoted && (c.is_whitespace() || "?!,-()'’".contains(c))
    };
    text.split(ends_token).map(|token| token.trim_end_matches('.')).filter(|token| !token.is_empty()).collect()
}

fn spellings() -> impl Iterator<Item = (&'static str, Option<&'static str>)> {
    let meant =
        SYNONYMS.iter().flat_map(|(word, others)| others.split_whitespace().chain([*word]).map(|it| (it, Some(*word))));
    meant.chain(SMALL_WORDS.split_whitespace().map(|word| (word, None)))
}

/// The longest phrase at the start: how many tokens it has, and its word unless it is a small one.
fn phrase_at(tokens: &[&str]) -> Option<(usize, Option<&'static str>)> {
    let length = |phrase: &str| {
        let parts = phrase.split('-').collect_vec();
        let is_there = tokens.len() >= parts.len() && parts.iter().zip(tokens).all(|(a, b)| a.eq_ignore_ascii_case(b));
        is_there.then_some(parts.len())
    };
    spellings().filter_map(|(phrase, word)| Some((length(phrase)?, word))).max_by_key(|(length, _)| *length)
}

impl Gist {
    /// First with each word as the language has it. Then with one of them as a name, since a buffer may be called `in`.
    pub fn readings(question: &str) -> impl Iterator<Item = Self> {
        let tokens = tokens(question);
        let is_shouted = !question.contains(char::is_lowercase);
        let is_capital =
            |token: &&str| !is_shouted && token.len() == 1 && *token != "I" && token.contains(char::is_uppercase);
        let is_object = |index: &usize| {
            ["in", "of", "to", "from", "on", "into"].contains(&tokens[index - 1])
                && ["in", "a"].contains(&tokens[*index])
        };
        let sure = tokens.iter().skip(1).position(is_capital).map(|index| index + 1);
        let sure = sure.or(tokens.len().checked_sub(1).filter(|last| *last > 0).filter(is_object));
        let doubtful = (1..tokens.len())
            .filter(|index| sure.is_none() && ["in", "a", "values", "index", "mask"].contains(&tokens[*index]));
        let names = [sure].into_iter().chain(doubtful.map(Some)).collect_vec();
        names.into_iter().map(move |name| Self::of(&tokens, name))
    }

    /// With slips of the pen put right.
    pub fn loosely(question: &str) -> Self {
        let corrected = tokens(question).into_iter().map(|token| match phrase_at(&[token]) {
            None if token.len() > 3 && !LINE_WORDS.contains(&&*token.to_lowercase()) => {
                nearest(&token.to_lowercase(), spellings().filter(|it| it.1.is_some()).map(|it| it.0)).unwrap_or(token)
            }
            _ => token,
        });
        Self::of(&corrected.collect_vec(), None)
    }

    fn of(tokens: &[&str], name: Option<usize>) -> Self {
        let mut gist = Self { is_buffer_marked: true, ..Self::default() };
        let mut at = 0;
        let mut has_lines = false;
        while let Some(&token) = tokens.get(at) {
            let lower = token.to_lowercase();
            let phrase = phrase_at(&tokens[at..]).filter(|_| name != Some(at));
            match phrase {
                Some((_, word)) => gist.words.extend(word.filter(|word| !gist.words.contains(word))),
                None if LINE_WORDS.contains(&&*lower) => has_lines = true,
                None if token.starts_with(|c: char| c.is_ascii_digit()) && has_lines => gist.lines.push(lower),
                None if token.starts_with(|c: char| c.is_ascii_digit()) && gist.number.is_none() => {
                    gist.number = Some(lower)
                }
                None if gist.buffer.is_some()
                    || !token.starts_with(|c: char| c.is_alphabetic() || "_$`".contains(c)) =>
                {
                    gist.strangers.push(token.to_owned());
                }
                None if let Some(space) = SPACES.iter().find(|space| **space == lower) => {
                    gist.buffer = Some((*space).to_owned())
                }
                None => {
                    let is_after_marker =
                        at > 0 && MARKERS.split(' ').any(|marker| marker.eq_ignore_ascii_case(tokens[at - 1]));
                    gist.name(token);
                    gist.is_buffer_marked = is_after_marker || gist.index.is_some();
                }
            }
            at += phrase.map_or(1, |(length, _)| length);
        }
        let lines = [None, Some("LINE"), Some("LINES")].get(gist.lines.len()).copied().unwrap_or(Some("MORE LINES"));
        let place = gist.buffer.as_ref().map(|_| if gist.index.is_some() { "ELEMENT" } else { "BUFFER" });
        gist.words.extend([lines, place, gist.number.as_ref().map(|_| "NUMBER")].into_iter().flatten());
        gist
    }

    /// `tile`, `tile[3]` or `tile[3][17]`.
    fn name(&mut self, token: &str) {
        let (name, subscripts) = token.split_once('[').unwrap_or((token, ""));
        self.index = subscripts.strip_suffix(']').map(|inner| match inner.split("][").collect_vec()[..] {
            [only] => only.to_owned(),
            ref several => format!("flat({name}, {})", several.join(", ")),
        });
        self.buffer = Some(name.to_owned());
    }
}
