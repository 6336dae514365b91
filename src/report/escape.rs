//! Keeps text from the input from meaning anything to a terminal, a shell, XML or a file system.

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};

/// Control codes, and the marks that reverse the direction of text.
fn is_unsafe(c: char) -> bool {
    c.is_control() || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{fffe}' | '\u{ffff}')
}

/// On one line.
pub fn line(text: &str) -> String {
    text.replace(is_unsafe, "\u{fffd}")
}

/// With its line ends.
pub fn lines(text: &str) -> String {
    text.replace(|c| c != '\n' && is_unsafe(c), "\u{fffd}")
}

/// For an element's content or an attribute's value.
pub fn xml(text: &str) -> String {
    lines(text).replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;").replace('"', "&quot;")
}

/// `serde_json` escapes only the control codes of ASCII.
pub fn json(text: &str) -> String {
    let mut escaped = String::new();
    for c in text.chars() {
        if c != '\n' && is_unsafe(c) {
            escaped += &format!("\\u{:04x}", u32::from(c));
        } else {
            escaped.push(c);
        }
    }
    escaped
}

/// One argument of a POSIX shell.
pub fn shell(word: &str) -> String {
    let is_plain = word.chars().all(|c| c.is_alphanumeric() || "_-+=.,/".contains(c));
    if is_plain { word.to_owned() } else { format!("'{}'", word.replace('\'', "'\\''")) }
}

/// Part of a file's name.
pub fn file_name(name: &str) -> String {
    name.chars().map(|c| if c.is_ascii_alphanumeric() { c } else { '_' }).take(60).collect()
}

/// The path of a URI.
pub fn uri(path: &str) -> String {
    const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~').remove(b'/');
    utf8_percent_encode(path, ESCAPED).to_string()
}
