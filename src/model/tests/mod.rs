//! Random graphs must do the same after they are tidied, structured, printed and read back.

mod generate;
mod interpret;

use std::path::Path;

use self::interpret::{End, run};
use crate::front::{self, Compile};

#[test]
fn lowering_and_printing_keep_what_a_graph_does() {
    let seeds = std::env::var("RADDLE_MUTANTS").map_or(300, |rounds| rounds.parse().unwrap());
    let mut finished = 0;
    for seed in 0..seeds {
        let graph = generate::graph(seed);
        let text = super::print(&super::lower(graph.clone()));
        let entries = front::read(Path::new("k.rad"), text.as_bytes(), &Compile::default(), &Default::default());
        let read = entries.and_then(|entries| (entries[0].translate)());
        let read = read.unwrap_or_else(|error| panic!("seed {seed}: {error}\n{text}"));
        for thread in 0..6 {
            let (before, end_before) = run(&graph, thread);
            let (after, end_after) = run(&read, thread);
            let is_whole = end_before == End::Returned && end_after == End::Returned;
            let difference = before.iter().zip(&after).enumerate().find(|(_, (a, b))| a != b);
            assert_eq!(difference, None, "seed {seed}, thread {thread}:\n{text}");
            assert!(!is_whole || before.len() == after.len(), "seed {seed}, thread {thread}:\n{text}");
            assert!(end_after != End::Unsupported || text.contains("irreducible"), "seed {seed}:\n{text}");
            finished += u64::from(is_whole && !before.is_empty());
        }
    }
    assert!(finished > seeds, "too few of the graphs ran to their end to show anything");
}
