//! Reduces a question to its gist: the words that carry its meaning, and the names and numbers in it.

use itertools::Itertools;

use crate::text::phrase::nearest;

/// Each word of the patterns, and the words and phrases that mean it. A phrase has `-` for its spaces.
const SYNONYMS: &[(&str, &str)] = &[
    (
        "access",
        "accesses accessed accessing touch touches touched use uses used using memory-access memory-accesses indexed access-pattern access-patterns",
    ),
    ("add", "adding put insert place-a forget forgot forgotten"),
    ("aligned", "align alignment misaligned unaligned misalignment"),
    ("assert", "asserts assertion assertions trap traps"),
    ("assumed", "assume assumes assuming assumption assumptions"),
    ("atomic", "atomics atomically atomicadd"),
    ("bank", "banks"),
    (
        "barrier",
        "barriers sync syncs syncthreads __syncthreads synchronisation synchronization synchronise synchronize",
    ),
    ("before", ""),
    ("block", "blocks thread-block thread-blocks workgroup workgroups work-group work-groups cta ctas"),
    ("blocksize", "block-size block-sizes block-dimensions blockdim launch-configuration grid-size threads-per-block"),
    (
        "bounds",
        "out-of-bounds out-of-range oob in-bounds in-range past-the-end overrun overruns buffer-overflow buffer-overflows \
        overflow-the-buffer beyond-the-end off-the-end outside underflow segfault crash",
    ),
    ("bug", "bugs problem problems error errors wrong issue issues faults broken"),
    ("check", "verify test checks checked analyse analyze detect look-for"),
    ("coalesced", "coalesce coalesces coalescing uncoalesced contiguous"),
    ("collide", "collides collision collisions overlap overlaps clash alias"),
    ("deadlock", "deadlocks deadlocked hang hangs stuck wait-forever wait-for-ever"),
    ("delete", "deleted deleting remove removed removing drop dropped omit skip get-rid-of do-without take-out"),
    ("diverge", "miss missed misses skipped diverges divergent divergence diverging"),
    (
        "element",
        "elements address addresses location locations index indices indexes cell cells slot place entry entries offset value values \
        indexing result results word words data position spot",
    ),
    ("every", "all each whole entire fully completely everything always"),
    ("fail", "fails failing fire fires hold holds trigger"),
    ("feed", "feeds feeding come-from comes-from visible"),
    ("fix", "avoid prevent"),
    ("free", "no without"),
    ("kernels", ""),
    ("largest", "max maximum highest biggest greatest"),
    ("launched", "launches launch-sites launch-site called"),
    ("load", "loads loaded loading"),
    ("missing", "lacking lack lacks"),
    ("need", "needs needed necessary require required requires must have-to has-to essential"),
    ("needless", "redundant unnecessary unneeded useless superfluous extra too-many wasted"),
    ("once", "exactly-once just-once only-once exactly-one only-one just-one single"),
    ("ordinal", "first second third last"),
    ("overflow", "overflows overflowing wrap wraps wrap-around"),
    ("overwrite", "overwrites overwritten clobber clobbers step-on"),
    ("parameters", "params arguments args buffers arrays inputs signature"),
    (
        "race",
        "races racy racing data-race data-races race-condition race-conditions conflict conflicts conflicting hazard hazards",
    ),
    ("range", "part portion extent footprint"),
    ("reach", "reaches reached hit hits arrive"),
    ("read", "reads reading"),
    ("readonly", "read-only only-read never-written unmodified"),
    ("run", "runs launch execute executes"),
    ("safe", "safely safety ok okay correct fine valid right thread-safe"),
    ("same", "identical"),
    ("sameblock", "same-block one-block within-a-block"),
    ("samewarp", "same-warp one-warp within-a-warp"),
    ("shuffle", "shuffles shfl mask masks"),
    ("size", "large big much many bytes long ways way"),
    ("smallest", "min minimum lowest least"),
    ("store", "stores stored storing"),
    ("stride", "strides"),
    ("thread", "threads who lane lanes work-item work-items"),
    ("time", "simultaneously concurrently at-once"),
    ("twice", "more-than-once multiple-times"),
    ("two", "2-threads multiple several different more-than-one distinct other"),
    ("uninit", "uninitialised uninitialized unwritten garbage"),
    ("warp", "warps subgroup subgroups wavefront"),
    ("when", "condition conditions precondition preconditions what-inputs which-inputs what-sizes which-sizes"),
    ("where", ""),
    ("why", ""),
    (
        "write",
        "writes written writing wrote modify modifies modified change changes changed update updates initialised initialized initialise initialize initialises initializes fill fills filled",
    ),
];

/// They change no question's meaning.
const SMALL_WORDS: &str = "a about actually am an and another any anyone anything anywhere are array at be been being between \
    buffer by can code contain could did do does each-other ever for from function get gets give go goes got happen happens has \
    have here how i if in inside integer into is it its just kernel list make me memory might my of on one or our please \
    possible possibly program properly really s see should show some something stay stays still tell that the there these this \
    those to under us was we what whether which will with within would you & 32-bit 32-bits another-s aren-t arithmetic \
    computation computed currently doesn-t done either end-up exactly explain find int isn-t its-own kind-of maybe now operation \
    operations point potential potentially print signed somewhere statement sure they them then too want";

/// After one of these, or after a verb of access, a word that is not known is surely a name.
const MARKERS: &str = "array buffer can could does for from in into is of on to";
const VERBS: [&str; 7] = ["access", "load", "overflow", "overwrite", "read", "store", "write"];
/// Words of the language that buffers are often called by.
const COMMON_NAMES: [&str; 12] =
    ["a", "block", "data", "in", "index", "inputs", "mask", "part", "range", "result", "results", "values"];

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
    /// One, or the ids of a thread.
    pub numbers: Vec<String>,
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

/// As `data` is in `is data written?` and `races on data`, but not in `data races` or `the same data`.
fn is_named_outright(tokens: &[&str], index: usize) -> bool {
    let is_alone = phrase_at(&tokens[index..]).is_none_or(|(length, _)| length == 1);
    !["a", "block", "in", "index"].contains(&tokens[index]) && is_marker(tokens[index - 1]) && is_alone
}

fn is_marker(token: &str) -> bool {
    MARKERS.split(' ').any(|marker| marker.eq_ignore_ascii_case(token))
        || phrase_at(&[token]).and_then(|(_, word)| word).is_some_and(|word| VERBS.contains(&word))
}

impl Gist {
    /// The likeliest first. Each has at most one word of the language as a name, since a buffer may be called `in`.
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
        let doubtful = (1..tokens.len()).filter(|index| sure.is_none() && COMMON_NAMES.contains(&tokens[*index]));

        let (likely, unlikely): (Vec<_>, Vec<_>) = doubtful.partition(|index| is_named_outright(&tokens, *index));
        let names = likely.into_iter().map(Some).chain([sure]).chain(unlikely.into_iter().map(Some)).collect_vec();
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
        let follows_numbers =
            |at: usize, count: usize| tokens[at - count..at].iter().all(|it| it.parse::<u32>().is_ok());
        while let Some(&token) = tokens.get(at) {
            let lower = token.to_lowercase();
            let phrase = phrase_at(&tokens[at..]).filter(|_| name != Some(at));
            match phrase {
                Some((_, word)) => gist.words.extend(word.filter(|word| !gist.words.contains(word))),
                None if LINE_WORDS.contains(&&*lower) => has_lines = true,
                None if token.starts_with(|c: char| c.is_ascii_digit()) && has_lines => gist.lines.push(lower),
                None if token.starts_with(|c: char| c.is_ascii_digit()) && follows_numbers(at, gist.numbers.len()) => {
                    gist.numbers.push(lower)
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
                    let is_after_marker = at > 0 && is_marker(tokens[at - 1]);
                    gist.name(token);
                    gist.is_buffer_marked = is_after_marker || gist.index.is_some();
                }
            }
            at += phrase.map_or(1, |(length, _)| length);
        }
        let lines = [None, Some("LINE"), Some("LINES")].get(gist.lines.len()).copied().unwrap_or(Some("MORE LINES"));
        let place = gist.buffer.as_ref().map(|_| if gist.index.is_some() { "ELEMENT" } else { "BUFFER" });
        gist.words.extend([lines, place, gist.numbers.first().map(|_| "NUMBER")].into_iter().flatten());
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
