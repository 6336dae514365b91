//! Reads `kernel << <grid, block >> > (...)`, which Visual Studio's editor makes of a launch. nvcc takes it, and clang does not.
//!
//! Three `<` in a row are no C++ unless `operator` precedes them, so no other code changes its meaning.

use itertools::Itertools;

use super::lexer::{Piece, Token, pieces};

/// Moves the spaces in each chevron to its end, so that all else stays where it is. Says whether there were any.
pub fn close_up(text: &mut [u8]) -> bool {
    let tokens = pieces(text).into_iter().flat_map(|piece| match piece {
        Piece::Token(token) => vec![token],
        Piece::Directive(tokens) => tokens,
    });
    let tokens = tokens.collect_vec();
    let spells = |run: &[Token<'_>], texts: &[&str]| run.iter().map(|token| token.text).eq(texts.iter().copied());
    let mut is_open = false;
    let mut chevrons = Vec::new();
    for run in tokens.windows(4) {
        if run[0].text != "operator" && spells(&run[1..], &["<"; 3]) {
            chevrons.push(run[1].range.start..run[3].range.end);
            is_open = true;
        } else if is_open && spells(run, &[">", ">", ">", "("]) {
            chevrons.push(run[0].range.start..run[2].range.end);
            is_open = false;
        }
    }
    let mut has_changed = false;
    for chevron in chevrons {
        let bytes = &mut text[chevron];
        let angle = bytes[0];
        if bytes.len() > 3 && bytes.iter().all(|byte| [angle, b' ', b'\t'].contains(byte)) {
            bytes.fill(b' ');
            bytes[..3].fill(angle);
            has_changed = true;
        }
    }
    has_changed
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_chevrons_of_launches_change() {
        for (text, closed) in [
            ("k<T> << <g, b >> > (x);", "k<T> <<< g, b >>>  (x);"),
            ("#define GO k<<<f<T>, b> > >()", "#define GO k<<<f<T>, b>>>  ()"),
            ("operator<< <T>(a<b<c<d> > >());", "operator<< <T>(a<b<c<d> > >());"),
            ("f(\"<< <\"); // << <", "f(\"<< <\"); // << <"),
        ] {
            let mut bytes = text.as_bytes().to_vec();
            assert_eq!((close_up(&mut bytes), str::from_utf8(&bytes)), (text != closed, Ok(closed)));
        }
    }
}
