//! Reads files as people save them: any line ends, with or without a byte-order mark, in UTF-8 or UTF-16.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use super::{ReadError, protect};

const LARGEST_FILE: u64 = 128 << 20;

/// `-` is standard input.
pub fn read_file(path: &Path) -> Result<Vec<u8>, ReadError> {
    protect(path);
    let mut bytes = Vec::new();
    let mut read = |from: &mut dyn Read| from.take(LARGEST_FILE + 1).read_to_end(&mut bytes);
    let read =
        if path == "-" { read(&mut std::io::stdin()) } else { File::open(path).and_then(|mut it| read(&mut it)) };
    let problem = match read {
        Ok(length) if length as u64 <= LARGEST_FILE => return Ok(bytes),
        Ok(_) => format!("it is larger than the limit of {} MiB", LARGEST_FILE >> 20),
        Err(cause) => format!("it cannot be read: {cause}"),
    };
    Err(ReadError::new(&path.to_string_lossy(), problem))
}

/// The first bytes of a file, or fewer. That it cannot be read is left for [`read_file`] to report.
pub fn read_start(path: &Path, length: u64) -> Vec<u8> {
    protect(path);
    let mut bytes = Vec::new();
    let _ = File::open(path).and_then(|file| file.take(length).read_to_end(&mut bytes));
    bytes
}

/// Gives text with `\n` line ends. Bytes that are not UTF-8 become U+FFFD.
pub fn decode(bytes: &[u8]) -> String {
    let text = match bytes {
        [0xef, 0xbb, 0xbf, rest @ ..] => String::from_utf8_lossy(rest).into_owned(),
        [0xff, 0xfe, rest @ ..] => utf16(rest, u16::from_le_bytes),
        [0xfe, 0xff, rest @ ..] => utf16(rest, u16::from_be_bytes),
        [1..=127, 0, 1..=127, 0, ..] => utf16(bytes, u16::from_le_bytes),
        [0, 1..=127, 0, 1..=127, ..] => utf16(bytes, u16::from_be_bytes),
        _ => String::from_utf8_lossy(bytes).into_owned(),
    };
    if text.contains('\r') { text.replace("\r\n", "\n").replace('\r', "\n") } else { text }
}

fn utf16(bytes: &[u8], unit: fn([u8; 2]) -> u16) -> String {
    String::from_utf16_lossy(&bytes.as_chunks().0.iter().map(|&pair| unit(pair)).collect::<Vec<_>>())
}
