//! Random relays between blocks: locks, flags, chains, tickets and barriers over the grid, each correct but for a slip
//! now and then.

use fastrand::Rng;

use super::schedules::Slips;
use super::trial::{Case, Topic};

struct RelayWriter(Slips);

impl RelayWriter {
    fn choose(&mut self, choices: &[&str]) -> String {
        self.0.choose(choices)
    }

    fn meeting(&mut self) -> String {
        self.choose(&["barrier block", "", "barrier block.shared", "barrier warp"])
    }

    fn leader(&mut self) -> String {
        self.choose(&["tid.x == 0", "tid.x == 1", "tid.x < 2", "tid.x == 0 && bid.x != 1", "tid.x == n"])
    }

    /// An atomic's scope and ordering, and the fence that goes with it.
    fn half(&mut self, ordering: &str) -> (String, String) {
        let scope = self.choose(&["device", "block"]);
        let ordering = self.choose(&[ordering, "relaxed"]);
        match self.0.rng.bool() || ordering == "relaxed" {
            true => (format!("{scope}.{ordering}"), String::new()),
            false => ("device.relaxed".to_owned(), format!("fence {scope}.{ordering}")),
        }
    }

    fn wait(&mut self, place: &str, until: &str) -> String {
        let (manner, fence) = self.half("acquire");
        let read = match self.0.rng.bool() {
            true => format!("load.i32.{manner}(&flag[{place}])"),
            false => format!("atomic.add.i32.{manner}(&flag[{place}], {})", self.choose(&["0", "1"])),
        };
        format!("while !({read} {until}) {{}}\n{fence}")
    }

    fn raise(&mut self, place: &str, value: &str) -> String {
        let (manner, fence) = self.half("release");
        let write = if self.0.rng.bool() { "store" } else { "atomic.exchange.i32" };
        format!("{fence}\n{write}.{manner}(&flag[{place}], {value})")
    }

    /// The whole block waits for its leader, works, and has the leader give the signal.
    fn in_turn(&mut self, wait: &str, work: &str, signal: &str) -> String {
        let [waiter, giver] = [self.leader(), self.leader()];
        let [start, end] = [self.meeting(), self.meeting()];
        let late = self.choose(&["", work]);
        format!("if {waiter} {{\n{wait}\n}}\n{start}\n{work}\n{end}\nif {giver} {{\n{signal}\n}}\n{late}")
    }

    fn lock(&mut self) -> String {
        let [taken, bin, given] =
            [(); 3].map(|()| self.choose(&["(bid.x + k) & 1", "0", "bid.x & 1", "(bid.x + k + 1) & 1"]));
        let (manner, fence) = self.half("acquire");
        let attempt = match self.0.rng.bool() {
            true => format!("atomic.cas.i32.{manner}(&flag[{taken}], {})", self.choose(&["0, 1", "0, 0", "1, 2"])),
            false => format!("atomic.exchange.i32.{manner}(&flag[{taken}], {})", self.choose(&["1", "0"])),
        };
        let work = format!("data[{bin}] = k");
        let give_back = self.raise(&given, "0");
        let held = self.choose(&[&format!("{fence}\n{work}\n{give_back}"), &format!("{fence}\n{give_back}\n{work}")]);
        let stray = self.choose(&["", &give_back]);
        let section = match self.0.rng.bool() {
            true => format!("while {attempt} != 0 {{}}\n{held}"),
            false => format!("if {attempt} == {} {{\n{held}\n}}", self.choose(&["0", "1"])),
        };
        format!("for k = 0; k < n; k += 1 {{\n{section}\n{stray}\n}}")
    }

    fn turnstile(&mut self) -> String {
        let until = self.choose(&["== bid.x", ">= bid.x - 1", "== (bid.x & 1)", "!= 0"]);
        let next = self.choose(&["bid.x + 1", "bid.x + 2", "1", "(bid.x + 1) & 1", "bid.x"]);
        let wait = self.wait("0", &until);
        let raise = self.raise("0", &next);
        self.in_turn(&wait, "data[tid.x] = bid.x", &raise)
    }

    fn chain(&mut self) -> String {
        let [before, own] = [["bid.x - 1", "0"], ["bid.x", "bid.x / 2"]].map(|places| self.choose(&places));
        let wait = self.wait(&before, "== 1");
        let raise = self.raise(&own, "1");
        let waits = self.choose(&["bid.x > 0", "bid.x > 1", "bid.x == 1"]);
        // What a neighbour has stored must not be taken for what this thread loaded before.
        let work = self.choose(&["data[tid.x] = bid.x", "tile[data[tid.x] & 1] = 0\ndata[tid.x] = bid.x"]);
        self.in_turn(&format!("if {waits} {{\n{wait}\n}}"), &work, &raise)
    }

    fn draw(&mut self) -> String {
        let (manner, fence) = self.half("release");
        let step = self.choose(&["1", "2", "bid.x"]);
        format!("{fence}\nlet ticket = atomic.add.i32.{manner}(&flag[0], {step})")
    }

    fn last_block(&mut self) -> String {
        let leader = self.leader();
        let draw = self.draw();
        let last = self.choose(&["grid.x - 1", "grid.x - 2", "1"]);
        let [start, end] = [self.meeting(), self.choose(&["barrier block", "barrier block.shared"])];
        let fence = self.choose(&["fence device.acquire", "fence block.acquire", ""]);
        format!(
            "data[bid.x * 2 + tid.x] = 1\n{start}\nif {leader} {{\n{draw}\n{fence}\ntile[0] = ticket\n}}\n{end}\n\
             if tile[0] == {last} {{\nfor b = 0; b < grid.x; b += 1 {{\nlet part = data[b * 2 + tid.x]\n}}\n}}"
        )
    }

    fn grid_barrier(&mut self, round: &str) -> String {
        let target =
            self.choose(&["grid.x * (ROUND)", "grid.x", "grid.x * (ROUND) - 1", "ROUND"]).replace("ROUND", round);
        let leader = self.leader();
        let draw = self.draw();
        let wait = self.wait("0", &format!(">= {target}"));
        format!("{}\nif {leader} {{\n{draw}\n{wait}\n}}\n{}", self.meeting(), self.meeting())
    }

    fn phases(&mut self) -> String {
        let write = "data[bid.x * 2 + tid.x] = 1";
        let read = "let other = data[(grid.x - 1 - bid.x) * 2 + tid.x]";
        let rounds = if self.0.rng.bool() { ["1", "2"] } else { ["2 * k + 1", "2 * k + 2"] };
        let [first, second] = rounds.map(|round| self.grid_barrier(round));
        let body = format!("{write}\n{first}\n{read}\n{}", self.choose(&[&second, ""]));
        if rounds[0] == "1" { format!("{body}\n{write}") } else { format!("for k = 0; k < n; k += 1 {{\n{body}\n}}") }
    }
}

pub fn relay(seed: u64) -> Case {
    let mut writer = RelayWriter(Slips::new(Rng::with_seed(seed)));
    let kinds =
        [RelayWriter::lock, RelayWriter::turnstile, RelayWriter::chain, RelayWriter::last_block, RelayWriter::phases];
    let body = kinds[seed as usize % kinds.len()](&mut writer);
    let model = format!(
        "kernel relay(flag: global i32[], data: global i32[], n: i32, m: i32) {{\nshared tile: i32[2]\n{body}\n}}"
    );
    let start = writer.choose(&["; assume zeroed(flag)", ""]);
    let settings =
        format!("launch block = 2, warp = 1, grid = {}; assume n >= 0 && n <= 100{start}", writer.0.rng.u8(2..5));
    Case { model, settings, seed, claims: 0, is_favoured: false, topic: Topic::Relay }
}
