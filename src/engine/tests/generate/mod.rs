//! Writes random models. They follow the rules of GPU programming, apart from a slip now and then.

mod expressions;
mod loops;
mod movers;
mod protocols;
mod statements;

use fastrand::Rng;

pub use self::movers::mover;
use super::facts::FACTS;
use super::trial::{Case, Topic};

/// `data` is never written, so that any expression can index it without a race.
const HEAD: &str = "kernel test(
  out: global i32[], other: global i32[], data: global i32[], count: global i32[], n: i32, m: i32, optional: global i32[],
) {
  shared object: i64[1]
  shared tile: i32[1024]
  shared spare: i32[1024]
  private own: i32[4]
  private pointers: i64[2]
  constant table: i32[4] = [2, 0, 3, 1]
  let gid = bid.x * block.x + tid.x
";

#[derive(Clone)]
struct Variable {
    name: String,
    /// All threads of a block are meant to agree on it.
    is_uniform: bool,
    is_mutable: bool,
}

struct Writer {
    rng: Rng,
    text: String,
    variables: Vec<Variable>,
    names: usize,
    /// How many more statements to write.
    budget: usize,
    depth: usize,
    /// The labels of the enclosing loops that a jump may name, each with whether it may hold barriers.
    loops: Vec<(String, bool)>,
    /// All threads of a block are meant to get here together.
    is_converged: bool,
    /// Out of 100.
    slips: u8,
    has_cluster: bool,
}

pub fn case(seed: u64) -> Case {
    let mut rng = Rng::with_seed(seed);
    let settings = settings(&mut rng);
    let budget = rng.usize(3..9);
    let slips = rng.choice([20, 50, 70, 90]).unwrap();
    let text = HEAD.into();
    let variables = Vec::new();
    let loops = Vec::new();
    let has_cluster = !settings.contains("grid = 1") && rng.u8(..4) == 0;
    let mut writer =
        Writer { rng, text, variables, names: 0, budget, depth: 1, loops, is_converged: true, slips, has_cluster };
    if has_cluster {
        writer.line("launch cluster = 2");
    }
    if writer.one_in(16) {
        writer.line("size other = 64 * n");
    }
    while writer.budget > 0 {
        writer.statement();
    }
    writer.probe_variables(0);
    Case { model: writer.text + "}", settings, seed, claims: 1, is_favoured: false, topic: Topic::Faults }
}

fn settings(rng: &mut Rng) -> String {
    let groups: [&[&str]; 7] = [
        &["", "", "launch block = 4", "launch block = 8", "launch block = 3", "launch max_block = 8"],
        &["", "launch grid = 1", "launch grid = 2"],
        &["launch warp = 2", "launch warp = 4", ""],
        &["", "", "assume n >= 0 && n <= 16", "arg n = 4", "assume n > 0 && m > 0 && m < 100", "arg n = 7, m = 2"],
        &["", "", "", "", "", "", "size out = 4 * block.x * grid.x", "size other = 256"],
        &[
            "",
            "",
            "",
            "",
            "",
            "",
            "",
            "",
            "",
            "",
            "allow same value",
            "allow same value",
            "allow aliasing",
            "alias other = out + 8",
            "alias data = out",
        ],
        &["", "", "", "allow exits"],
    ];
    let mut chosen: Vec<_> = groups.into_iter().map(|group| group[rng.usize(..group.len())].to_owned()).collect();
    let has_aliases = chosen.iter().any(|setting| setting.contains("alias"));
    let fact = FACTS.get(rng.usize(..3 * FACTS.len())).filter(|_| !has_aliases);
    chosen.extend(fact.map(|fact| format!("assume {}", fact.text)));
    chosen.retain(|setting| !setting.is_empty());
    chosen.join("; ")
}

impl Writer {
    fn pick(&mut self, choices: &[&'static str]) -> &'static str {
        choices[self.rng.usize(..choices.len())]
    }

    fn one_in(&mut self, count: u8) -> bool {
        self.rng.u8(..count) == 0
    }

    fn slips(&mut self) -> bool {
        self.rng.u8(..100) < self.slips
    }

    fn line(&mut self, text: impl AsRef<str>) {
        self.text += &format!("{}{}\n", "  ".repeat(self.depth), text.as_ref());
    }

    fn name(&mut self) -> String {
        self.names += 1;
        format!("v{}", self.names)
    }

    fn declare(&mut self, value: &str, is_uniform: bool, is_mutable: bool) -> String {
        let name = self.name();
        self.line(format!("{} {name} = {value}", if is_mutable { "var" } else { "let" }));
        self.variables.push(Variable { name: name.clone(), is_uniform, is_mutable });
        name
    }

    /// Lets the variables from this index on reach an address, where a claim can be about them.
    fn probe_variables(&mut self, first: usize) {
        for variable in self.variables.clone().into_iter().skip(first) {
            if self.rng.bool() {
                let name = self.name();
                self.line(format!("let {name} = data[{}]", variable.name));
            }
        }
    }

    /// Writes what `inside` writes one level deeper, and forgets its names.
    fn nested(&mut self, is_uniform: bool, inside: impl FnOnce(&mut Self)) {
        let known = self.variables.len();
        let was_converged = self.is_converged;
        self.is_converged &= is_uniform;
        self.depth += 1;
        inside(self);
        self.depth -= 1;
        self.is_converged = was_converged;
        self.variables.truncate(known);
    }

    fn statements(&mut self) {
        let known = self.variables.len();
        (0..self.rng.u8(1..4)).for_each(|_| self.statement());
        self.probe_variables(known);
    }
}
