//! Mutated statements get an error or a plan, and never a panic. `RADDLE_FUZZ_CASES` sets how many are tried.

use raddle::Session;

use super::Project;

const SCRAPS: &[&str] = &[
    "(",
    ")",
    "{",
    "}",
    "[",
    "]",
    "\"",
    "`",
    "\\",
    "//",
    "\n",
    ";",
    ",",
    ":",
    "?",
    ".",
    "..",
    "é",
    "\u{1f600}",
    "\0",
    "\t",
    "=>",
    "-",
    "<<",
    "/ 0",
    "0",
    "0x",
    "1e999",
    "4294967296",
    "18446744073709551616",
    "999999999999999999999999999999999999999999",
];

fn seeds() -> Vec<&'static str> {
    let help = include_str!("../../queries/help.txt").lines().filter_map(|line| line.strip_prefix("    "));
    let library = include_str!("../../queries/std.rad").lines().map(|line| line.trim_start_matches("///     "));
    help.chain(library).filter(|line| !line.is_empty() && !line.starts_with("//")).collect()
}

fn mutate(random: &mut fastrand::Rng, seeds: &[&str]) -> String {
    let mut text = random.choice(seeds).unwrap().to_string();
    for _ in 0..random.usize(0..4) {
        let donor = random.choice(seeds).unwrap();
        let start = text.floor_char_boundary(random.usize(..=text.len()));
        let end = text.floor_char_boundary(start + random.usize(..8) * random.usize(..2));
        let word = random.choice(donor.split_inclusive(' ').collect::<Vec<_>>()).unwrap();
        let scrap = random.choice(SCRAPS).unwrap();
        text.replace_range(start..end, [scrap, word, word, donor, ""][random.usize(..5)]);
    }
    text
}

#[test]
fn mutated_statements_never_panic() {
    let cases = std::env::var("RADDLE_FUZZ_CASES").map_or(3000, |count| count.parse().unwrap());
    let seeds = seeds();
    let mut random = fastrand::Rng::with_seed(1);
    let mut session = Session::new();
    session.open("examples/models/reduce.rad").unwrap();
    for _ in 0..cases {
        // The first statement fails, so the rest is parsed, checked and planned, but never asked.
        let text = format!("let sentinel = nonesuch();{}", mutate(&mut random, &seeds));
        let result =
            std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| session.run(&text).unwrap_err().to_string()));
        assert!(result.is_ok_and(|message| message.contains("nonesuch")), "{text:?}");
    }
}

#[test]
fn every_mistake_can_be_drawn() {
    let seeds = seeds();
    let mut random = fastrand::Rng::with_seed(2);
    let text: String = (0..1000).map(|_| mutate(&mut random, &seeds).replace('{', "") + "\n").collect();
    let run = Project::new().feed("run -", format!("open \"reduce.rad\"\n{text}"));
    assert!(run.exits(2).errors.matches('×').count() > 300 && !run.errors.contains("has a bug"));
}

#[test]
fn statements_past_the_limits_are_refused() {
    let project = Project::new();
    let doubling: String = (1..40).map(|n| format!("def f{n}(x) = f{}(x) + f{}(x)\n", n - 1, n - 1)).collect();
    for (text, message) in [
        (format!("assume {}n{} > 0", "(".repeat(200_000), ")".repeat(200_000)), "×"),
        (format!("assume {}n > 0", "-".repeat(100_000)), "at most 4000 parts"),
        (format!("assume n{} > 0", " + n".repeat(100_000)), "at most 4000 parts"),
        (format!("{}check{}", "kernel * {\n".repeat(100), "\n}".repeat(100)), "nest at most"),
        (format!("def f0(x) = x\n{doubling}"), "expands to more than"),
        (format!("{}kernels{}", "for n in 0,1,2,3,4,5,6,7,8,9 {\n".repeat(12), "\n}".repeat(12)), "steps"),
    ] {
        project.feed("run -", format!("open \"shift.rad\"\n{text}")).is_refused(message);
    }
}
