//! Reduces a question to its gist: the words that carry its meaning, and the names and numbers in it.

use itertools::Itertools;

use super::vocabulary::{SETTINGS, VERBS, hinted_at, phrase_at, spellings};
use crate::text::phrase::nearest;

/// After one of these, or after a verb of access, a word is likely to be a name.
const MARKERS: &str = "are array buffer can check could does for from in into is of on to";
/// Small words that buffers are called by too.
const PARTICLES: &str = "a from in to";
/// These never follow a particle, so one before them is a name.
const PREDICATES: &str = "accessed always be ever fully have modified need only written";
const OPERATORS: [&str; 4] = ["*", "+", "/", "%"];
const LINE_WORDS: [&str; 2] = ["line", "lines"];
const SPACES: [&str; 4] = ["shared", "global", "constant", "private"];
const IDS: [&str; 4] = ["threadIdx.", "blockIdx.", "blockDim.", "gridDim."];
/// Of the tokens that are both a word and a name, so many are tried either way.
const MOST_DOUBTS: usize = 4;

/// What the kernels in question call things.
#[derive(Default)]
pub struct KnownNames {
    pub kernels: Vec<String>,
    pub buffers: Vec<String>,
    /// The buffers that are parameters.
    pub pointers: Vec<String>,
    /// The scalar ones.
    pub parameters: Vec<String>,
    pub locals: Vec<String>,
    /// What "the output" is.
    pub output: Option<String>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum NameKind {
    Kernel,
    Buffer,
    Scalar,
}

#[derive(Clone, Default)]
pub struct Gist {
    /// With a word in capitals for each of the fields below that the question fills, but for its kernel.
    pub words: Vec<&'static str>,
    pub kernel: Option<String>,
    /// Each a parameter or a part of the launch, and its value.
    pub settings: Vec<(String, String)>,
    pub buffer: Option<String>,
    pub index: Option<String>,
    /// An expression over parameters and local variables.
    pub scalar: Option<String>,
    pub lines: Vec<String>,
    pub thread: Vec<String>,
    pub block: Vec<String>,
    pub number: Option<String>,
    pub strangers: Vec<String>,
}

impl KnownNames {
    /// What a token names, and how the kernel spells that.
    fn find<'a>(&'a self, token: &'a str) -> Option<(NameKind, &'a str)> {
        let lists = [
            (NameKind::Buffer, &self.buffers),
            (NameKind::Scalar, &self.parameters),
            (NameKind::Kernel, &self.kernels),
            (NameKind::Scalar, &self.locals),
        ];
        let names = || lists.iter().flat_map(|(kind, names)| names.iter().map(|name| (*kind, &**name)));
        let is_word = phrase_at(&[token]).is_some();
        let is_output = ["output", "outputs"].contains(&&*token.to_lowercase());
        names()
            .find(|(_, name)| *name == token)
            .or_else(|| names().find(|(_, name)| name.eq_ignore_ascii_case(token) && (!is_word || name.len() > 2)))
            .or(self.output.as_deref().filter(|_| is_output).map(|name| (NameKind::Buffer, name)))
            .or(IDS.iter().any(|ids| token.starts_with(ids)).then_some((NameKind::Scalar, token)))
    }
}

/// Words, numbers, operators, and names with their subscripts.
fn tokens(text: &str) -> Vec<&str> {
    let mut tokens = Vec::new();
    let mut start = 0;
    let mut depth = 0_usize;
    let mut is_quoted = false;
    for (at, c) in text.char_indices() {
        is_quoted ^= c == '`';
        depth = if c == ']' { depth.saturating_sub(1) } else { depth + usize::from(c == '[') };
        if depth == 0 && !is_quoted && (c.is_whitespace() || "?!,-()'’=*+/%".contains(c)) {
            let end = at + c.len_utf8();
            // Between two words, as in `read/write` and `race-free`, a slash or a hyphen is no operator.
            let is_spaced = start == at && !text[..at].ends_with(')');
            let is_subtraction = c == '-' && text[end..].starts_with(|next: char| next.is_ascii_digit());
            let is_grouping = c == '(' && text[end..].split(')').next().is_some_and(|inner| inner.contains(['+', '-']));
            let is_kept = "=*+%".contains(c) || "/-".contains(c) && is_spaced || is_subtraction || is_grouping;
            tokens.extend([&text[start..at]].into_iter().chain(is_kept.then(|| &text[at..end])));
            start = end;
        }
    }
    tokens.push(&text[start..]);
    let tokens = tokens.into_iter().map(|token| token.trim_end_matches('.')).filter(|token| !token.is_empty());
    tokens.dedup_by(|a, b| (*a, *b) == ("=", "=")).collect()
}

fn is_number(token: &str) -> bool {
    token.starts_with(|c: char| c.is_ascii_digit())
}

fn is_among(token: &str, words: &str) -> bool {
    words.split(' ').any(|word| word.eq_ignore_ascii_case(token))
}

fn follows_marker(tokens: &[&str], index: usize) -> bool {
    tokens[..index].last().is_some_and(|token| {
        is_among(token, MARKERS) || matches!(phrase_at(&[token]), Some((_, Some(word))) if VERBS.contains(&word))
    })
}

/// Of a token that is both a word and a name. `data` is a name in `races on data`, but not in `data races`.
fn is_likely_name(tokens: &[&str], index: usize, kind: NameKind) -> bool {
    let token = tokens[index];
    let next = tokens.get(index + 1);
    let is_operand = tokens[index.saturating_sub(1)..].iter().take(3).any(|near| OPERATORS.contains(near));
    let is_quiet = || tokens.iter().any(|other| other.contains(char::is_lowercase));
    match phrase_at(&tokens[index..]) {
        _ if kind == NameKind::Scalar => is_operand || is_object(tokens, index) && tokens[index - 1] == "of",
        Some((2.., _) | (_, Some("output"))) => false,
        Some((_, Some("code"))) => true,
        _ if token == "A" && index > 0 && is_quiet() => true,
        _ if is_among(token, PARTICLES) => index > 0 && next.is_none_or(|next| is_among(next, PREDICATES)),
        _ => follows_marker(tokens, index) || tokens[..index].last() == Some(&"the") && kind == NameKind::Buffer,
    }
}

/// The longest phrase at the start that sets something: how many tokens it has, what it sets, and the value.
fn setting_at(tokens: &[&str], names: &KnownNames) -> Option<(usize, String, String)> {
    let matched = |(what, phrase): (&str, &str)| {
        let parts = phrase.split('-').collect_vec();
        let mut name = what;
        let mut sizes = Vec::new();
        let mut length = parts.len();
        for (index, (part, token)) in parts.iter().zip(tokens.get(..length)?).enumerate() {
            match *part {
                "PARAMETER" => name = names.parameters.iter().find(|name| name == token)?,
                "N" if what == "PARAMETER" => sizes.push(Some(*token).filter(|it| is_number(it))?),
                "N" if is_number(token) && index + 1 == parts.len() => {
                    let numbers = tokens[index..].iter().take_while(|it| is_number(it));
                    length = index + numbers.clone().count();
                    sizes.extend(numbers.flat_map(|it| it.split('x')));
                }
                "N" if is_number(token) => sizes.extend(token.split('x')),
                _ => part.eq_ignore_ascii_case(token).then_some(())?,
            }
        }
        let value = if let [only] = sizes[..] { only.to_owned() } else { format!("({})", sizes.join(", ")) };
        // "16x16 blocks" gives their shape, and "can 2 threads ..." asks about a pair.
        let name = if sizes.len() > 1 && phrase == "N-blocks" { "block" } else { name };
        (tokens[0] != "2").then(|| (length, name.to_owned(), value))
    };
    let phrases = SETTINGS.iter().flat_map(|(what, phrases)| phrases.split_whitespace().map(|phrase| (*what, phrase)));
    phrases.filter_map(matched).max_by_key(|(length, ..)| *length)
}

impl Gist {
    /// The likeliest first. They differ in which tokens they take for names, since a buffer may be called `in`.
    pub fn readings(question: &str, names: &KnownNames) -> Vec<Self> {
        let tokens = tokens(question);
        let doubts = (0..tokens.len()).filter(|index| phrase_at(&tokens[*index..]).is_some());
        let doubts = doubts.filter_map(|index| Some((index, names.find(tokens[index])?.0))).collect_vec();
        // A particle that may be a name would turn up as one in every question.
        let may_flip = |(index, _): &&(usize, NameKind)| !is_among(tokens[*index], PARTICLES);
        let flips = doubts.iter().filter(may_flip).take(MOST_DOUBTS).powerset();
        let reading = |flipped: Vec<_>| {
            let is_name =
                |doubt: &&(usize, NameKind)| flipped.contains(doubt) != is_likely_name(&tokens, doubt.0, doubt.1);
            Self::of(&tokens, names, &doubts.iter().filter(is_name).map(|(index, _)| *index).collect_vec())
        };
        flips.map(reading).collect()
    }

    /// With slips of the pen put right, and each hint at a topic taken for that topic.
    pub fn loosely(question: &str, names: &KnownNames) -> Self {
        let meant = || spellings().filter(|(_, word)| word.is_some()).map(|(phrase, _)| phrase);
        let corrected = tokens(question).into_iter().map(|token| match phrase_at(&[token]) {
            None if names.find(token).is_none() && !LINE_WORDS.contains(&&*token.to_lowercase()) => {
                let respelt = || nearest(&token.to_lowercase(), meant()).filter(|_| token.len() > 3);
                hinted_at(token).or_else(respelt).unwrap_or(token)
            }
            _ => token,
        });
        Self::readings(&corrected.format(" ").to_string(), names).swap_remove(0)
    }

    /// `named` are the places of the tokens that are names although they are words too.
    fn of(tokens: &[&str], names: &KnownNames, named: &[usize]) -> Self {
        let mut gist = Self::default();
        let mut at = 0;
        while at < tokens.len() {
            at += gist.read(tokens, at, names, named);
        }
        let lines = [None, Some("LINE"), Some("LINES")].get(gist.lines.len()).copied().unwrap_or(Some("MORE LINES"));
        let slots = [
            lines,
            gist.buffer.as_ref().map(|_| if gist.index.is_some() { "ELEMENT" } else { "BUFFER" }),
            gist.scalar.as_ref().map(|it| if names.parameters.contains(it) { "PARAMETER" } else { "SCALAR" }),
            gist.thread.first().map(|_| "THREAD"),
            gist.block.first().map(|_| "BLOCK"),
            gist.number.as_ref().map(|_| "NUMBER"),
            gist.settings.first().map(|_| "SETTING"),
        ];
        // Of several names only the first is kept, so no query may use it.
        let is_alone = |slot: &&str| match *slot {
            "BUFFER" | "ELEMENT" => !gist.words.contains(&"BUFFERS"),
            "PARAMETER" | "SCALAR" => !gist.words.contains(&"SCALARS"),
            _ => true,
        };
        let slots = slots.into_iter().flatten().filter(is_alone).collect_vec();
        gist.words = gist.words.into_iter().unique().chain(slots).collect();
        gist
    }

    /// Takes in what begins at one token, and says how many tokens that has.
    fn read(&mut self, tokens: &[&str], at: usize, names: &KnownNames, named: &[usize]) -> usize {
        let rest = &tokens[at..];
        let token = rest[0];
        let lower = token.to_lowercase();
        let numbers = rest[1..].iter().take_while(|it| is_number(it)).map(|it| (*it).to_owned()).collect_vec();
        let skipped = usize::from(lower == "when");
        if let Some((length, name, value)) = setting_at(&rest[skipped..], names) {
            self.settings.push((name, value));
            return skipped + length;
        }
        if LINE_WORDS.contains(&&*lower) && !numbers.is_empty() {
            self.lines.extend(numbers.iter().cloned());
            return 1 + numbers.len();
        }
        let ids = [("thread", &mut self.thread), ("block", &mut self.block)];
        if let Some((_, ids)) =
            ids.into_iter().find(|(word, ids)| *word == lower && ids.is_empty() && !numbers.is_empty())
        {
            *ids = numbers;
            return 1 + ids.len();
        }
        if let Some((length, word)) = phrase_at(rest).filter(|_| !named.contains(&at)) {
            self.words.extend(word);
            return length;
        }
        let (name, subscripts) = token.split_once('[').unwrap_or((token, ""));
        match names.find(name) {
            Some((NameKind::Kernel, name)) if self.kernel.is_none() => self.kernel = Some(name.to_owned()),
            Some((NameKind::Scalar, _)) if self.scalar.is_none() => {
                self.scalar = Some(expression_at(rest).join(" "));
                return expression_at(rest).len();
            }
            Some((NameKind::Buffer, name)) if self.may_name(name) && rest.get(1) == Some(&"+") && rest.len() > 2 => {
                let offset = expression_at(&rest[2..]);
                self.name(name, &format!("{}]", offset.join(" ")));
                return 2 + offset.len();
            }
            Some((NameKind::Buffer, name)) if self.may_name(name) => self.name(name, subscripts),
            Some((NameKind::Scalar, _)) => self.words.push("SCALARS"),
            Some((NameKind::Buffer, _)) => self.words.push("BUFFERS"),
            None if let Some(line) = lower.strip_prefix('l').filter(|it| it.parse::<u32>().is_ok()) => {
                self.lines.push(line.to_owned())
            }
            None if is_number(token) && !self.lines.is_empty() => self.lines.push(lower),
            // Two bare numbers can only be lines.
            None if is_number(token) => match self.number.take() {
                Some(first) => self.lines.extend([first, lower]),
                None => self.number = Some(lower),
            },
            None if is_among(token, "local smem lds") => self.buffer = self.buffer.take().or(Some("shared".to_owned())),
            None if SPACES.contains(&&*lower) => self.buffer = self.buffer.take().or(Some(lower)),
            // The query will say that the kernel has no such buffer, and which it has.
            None if self.buffer.is_none() && (token.contains(['[', '`']) || is_object(tokens, at)) => {
                self.name(name, subscripts);
            }
            _ => self.strangers.push(token.to_owned()),
        }
        1
    }

    /// A buffer may follow its space, as in `the shared array tile`, or itself.
    fn may_name(&self, name: &str) -> bool {
        self.buffer.as_deref().is_none_or(|other| SPACES.contains(&other) || other == name && self.index.is_none())
    }

    /// `tile`, `tile[3]` or `tile[3][17]`. The subscripts lack their first bracket.
    fn name(&mut self, name: &str, subscripts: &str) {
        self.index = subscripts.strip_suffix(']').map(|inner| match inner.split("][").collect_vec()[..] {
            [only] => only.to_owned(),
            ref several => format!("flat({name}, {})", several.join(", ")),
        });
        self.buffer = Some(name.to_owned());
    }
}

/// The operand at the start, and each further operator and operand.
fn expression_at<'t>(tokens: &'t [&'t str]) -> &'t [&'t str] {
    let goes_on = |pair: &&[&str]| OPERATORS.contains(&pair[0]) && pair[1].starts_with(char::is_alphanumeric);
    &tokens[..1 + 2 * tokens[1..].chunks_exact(2).take_while(goes_on).count()]
}

/// As the last word of `any races on tiel` is.
fn is_object(tokens: &[&str], index: usize) -> bool {
    index + 1 == tokens.len() && tokens[..index].last().is_some_and(|token| is_among(token, "from in into of on to"))
}
