//! Random pipelines: the roles of a ring, each correct but for a slip now and then. Whatever goes wrong in a run, under
//! any delay, must not be proved impossible.

use fastrand::Rng;

use super::schedules::Slips;
use super::trial::{Case, Topic};

struct RingWriter {
    slips: Slips,
    stages: u32,
}

impl RingWriter {
    fn choose(&mut self, choices: &[&str]) -> String {
        self.slips.choose(choices).replace("STAGES", &self.stages.to_string())
    }

    /// Runs the body once for each item, with its `stage` and the parity of its `lap`.
    fn role(&mut self, shape: u8, body: &str) -> String {
        let limit = self.choose(&["n", "n - 1", "n + 1", "n & -2"]);
        let stages = self.stages;
        let place = self.choose(&[
            "let stage = item %u STAGES\nlet lap = item /u STAGES & 1",
            "let stage = (item & 7) %u STAGES\nlet lap = (item & 7) /u STAGES & 1",
            "let stage = item %u STAGES\nlet lap = item & 1",
        ]);
        let restart = self.choose(&["", "item = 0"]);
        match shape {
            0 => format!("var item = 0\nwhile item < ({limit}) {{\n{place}\n{body}\nitem = item + 1\n}}"),
            1 => format!(
                "var item = 0\nvar stage = 0\nvar lap = 0\nvar left = {limit}\nwhile left > 0 {{\n{body}\nstage = stage + 1\n\
                 if stage == {stages} {{\nstage = 0\nlap = lap ^ 1\n}}\nleft = left - 1\nitem = item + 1\n}}"
            ),
            _ => format!(
                "var item = 0\nvar tile = 0\nwhile tile < m {{\n{restart}\nvar k = 0\nwhile k < ({limit}) {{\n{place}\n{body}\n\
                 k = k + 1\nitem = item + 1\n}}\ntile = tile + 1\n}}"
            ),
        }
    }

    /// The count of `full`, and what a producer does with a free stage.
    fn filling(&mut self) -> (u32, String) {
        let own = "&slots[stage * 4 + tid.x * 2]";
        let copy = format!("copy.async(to = span({own}, 8), from = span(data, 8))");
        let arrive = self.choose(&[
            "let a = signal.arrive.i64(&full[stage], 1)",
            "let a = signal.arrive.relaxed.i64(&full[stage], 1)",
        ]);
        match self.slips.rng.u8(..5) {
            0 => {
                (2, self.choose(&[&format!("store({own}, item)\n{arrive}"), &format!("{arrive}\nstore({own}, item)")]))
            }
            1 => (
                2,
                format!(
                    "{copy}\n{}",
                    self.choose(&[
                        "signal.arrive_after_copies.counted(&full[stage])",
                        &arrive,
                        "signal.arrive_after_copies(&full[stage])"
                    ])
                ),
            ),
            2 => (
                2,
                format!(
                    "{copy}\n{}\n{arrive}",
                    self.choose(&[
                        "commit()\nwait(0)",
                        "commit()\nwait(1)",
                        "signal.arrive_after_copies(&full[stage])"
                    ])
                ),
            ),
            3 => {
                let meeting = self.choose(&["barrier warp(lanes = 3)", "barrier warp.none", ""]);
                (1, format!("store({own}, item)\n{meeting}\nif tid.x == 0 {{\n{arrive}\n}}"))
            }
            _ => {
                let expect = self.choose(&["signal.expect(&full[stage], 8)", "signal.expect(&full[stage], 16)", ""]);
                let copy = format!("copy.proxy(to = span({own}, 8), from = span(data, 8), signal = &full[stage])");
                (
                    2,
                    self.choose(&[
                        &format!("{expect}\n{arrive}\n{copy}"),
                        &format!("{copy}\n{expect}\n{arrive}"),
                        &format!("{arrive}\n{expect}\n{copy}"),
                    ]),
                )
            }
        }
    }

    fn by_objects(&mut self, consumers: u32) -> [String; 3] {
        let (count, fill) = self.filling();
        let free = self.choose(&[
            "while !signal.test(&empty[stage], lap ^ 1) {}",
            "if item >= STAGES {\nwhile !signal.test(&empty[stage], lap ^ 1) {}\n}",
            "if item > STAGES {\nwhile !signal.test(&empty[stage], lap ^ 1) {}\n}",
            "while !signal.test(&empty[stage], lap) {}",
            "if item < 9 {\nwhile !signal.test(&empty[stage], lap ^ 1) {}\n}",
        ]);
        let wait = self.choose(&[
            "while !signal.test(&full[stage], lap) {}",
            "while !signal.test(&full[stage], lap ^ 1) {}",
            "if tid.x != 3 {\nwhile !signal.test(&full[stage], lap) {}\n}",
        ]);
        let release = "let r = signal.arrive.i64(&empty[stage], 1)";
        let read = match self.slips.rng.u8(..3) {
            0 => format!(
                "{}\ncopy.proxy.async.bulk(to = span(&out[tid.x * 4], 16), from = span(&slots[stage * 4], 16))\ncommit.bulk()\n{}",
                self.choose(&["wait.proxy()", ""]),
                self.choose(&["wait.bulk(0)", "wait.bulk(1)"])
            ),
            _ => "out[tid.x * 4] = slots[stage * 4 + (tid.x & 1) * 2]".to_owned(),
        };
        let consume = self.choose(&[
            &format!("{read}\n{release}"),
            &format!("{release}\n{read}"),
            &format!("{read}\nif tid.x < 4 {{\n{release}\n}}"),
        ]);
        let [count, consumers] = [count, consumers].map(|it| self.choose(&[&it.to_string(), "1", "2", "3"]));
        let meeting = self.choose(&["barrier block", "barrier block.none"]);
        let start = format!(
            "if tid.x < 4 {{\nsignal.init(&full[tid.x], {count})\nsignal.init(&empty[tid.x], {consumers})\n}}\n{meeting}"
        );
        [start, format!("{free}\n{fill}"), format!("{wait}\n{consume}")]
    }

    fn by_names(&mut self, threads: u32) -> [String; 3] {
        let mut barrier = |part: &str, first: u32| {
            let count = self.choose(&[&threads.to_string(), "4", "2"]);
            format!("barrier block{part}(id = {first} + {}, count = {count})", self.choose(&["stage", "0"]))
        };
        let [free, filled, wait, release] =
            [("", 5), (".arrive", 1), ("", 1), (".arrive", 5)].map(|(part, first)| barrier(part, first));
        let first_lap = self.choose(&["item >= STAGES", "true", "item > STAGES"]);
        let read = "out[tid.x * 4] = slots[stage * 4 + (tid.x & 1) * 2]";
        let consume = self.choose(&[&format!("{read}\n{release}"), &format!("{release}\n{read}")]);
        [
            String::new(),
            format!("if {first_lap} {{\n{free}\n}}\nslots[stage * 4 + tid.x * 2] = item\n{filled}"),
            format!("{wait}\n{consume}"),
        ]
    }
}

pub fn ring(seed: u64) -> Case {
    let mut rng = Rng::with_seed(seed);
    let threads = rng.choice([4, 6]).unwrap();
    let shape = rng.u8(..3);
    let mut writer = RingWriter { stages: rng.u32(1..=4), slips: Slips::new(rng) };
    let [start, produce, consume] =
        if writer.slips.rng.u8(..4) == 0 { writer.by_names(threads) } else { writer.by_objects(threads - 2) };
    let [producer, consumer] = [produce, consume].map(|body| writer.role(shape, &body));
    let model = format!(
        "kernel ring(out: global i32[], data: global i32[], n: i32, m: i32) {{\nshared full: i64[4]\nshared empty: i64[4]\n\
         shared slots: i32[16]\n{start}\nif tid.x < 2 {{\n{producer}\n}} else {{\n{consumer}\n}}\n}}"
    );
    let settings =
        format!("launch block = {threads}, warp = 2, grid = 1; assume n >= 0 && n <= 1000 && m >= 0 && m <= 3");
    Case { model, settings, seed, claims: 0, is_favoured: false, topic: Topic::Pipeline }
}
