//! Random kernels that move data: through shared and private memory, in loops, under guards and over what they stored.
//!
//! Most are free of races, since a claim about final memory is proved of no other.

use fastrand::Rng;

use super::{HEAD, Writer};
use crate::engine::tests::trial::{Case, Topic};

pub fn mover(seed: u64) -> Case {
    let mut rng = Rng::with_seed(seed);
    let groups: [&[&str]; 3] = [
        &[
            "launch block = 4, warp = 4",
            "launch block = 8, warp = 4",
            "launch block = 4, warp = 2",
            "launch max_block = 8",
        ],
        &["launch grid = 1", "launch grid = 2", "assume grid.x <= 4"],
        &["assume n >= 0 && n <= 16 && m >= 1 && m <= 4", "arg n = 6, m = 2", "assume n >= 1 && n <= 9 && m == 3"],
    ];
    let settings = groups.map(|group| group[rng.usize(..group.len())]).join("; ");
    let text = HEAD.into();
    let variables = Vec::new();
    let loops = Vec::new();
    let mut writer = Writer {
        rng,
        text,
        variables,
        names: 0,
        budget: 0,
        depth: 1,
        loops,
        is_converged: true,
        slips: 8,
        has_cluster: false,
    };
    writer.line("var x = data[gid]");
    (0..writer.rng.u8(0..4)).for_each(|_| writer.movement());
    (0..writer.rng.u8(1..3)).for_each(|_| writer.output());
    Case { model: writer.text + "}", settings, seed, claims: 2, is_favoured: false, topic: Topic::Writes }
}

impl Writer {
    fn guard(&mut self) -> &'static str {
        self.pick(&[
            "true",
            "true",
            "true",
            "gid < n",
            "tid.x < 2",
            "(tid.x & 1) == 0",
            "tid.x != m",
            "bid.x == 0",
            "(x & 1) == 0",
            "n > 3",
        ])
    }

    /// One that no other thread of the block has.
    fn own_slot(&mut self) -> &'static str {
        self.pick(&[
            "tid.x",
            "tid.x",
            "block.x - 1 - tid.x",
            "2 * tid.x",
            "tid.x + 1",
            "tid.x ^ 1",
            "tid.x / 2 + tid.x % 2 * 4",
            "tid.x + tid.x / 2",
        ])
    }

    fn any_slot(&mut self) -> &'static str {
        if self.rng.bool() {
            self.own_slot()
        } else {
            self.pick(&["0", "1", "tid.x / 2", "(tid.x + 1) % block.x", "m"])
        }
    }

    fn datum(&mut self) -> &'static str {
        self.pick(&["x", "x", "x", "x + 1", "gid", "7", "data[n - gid]", "x + data[tid.x]"])
    }

    fn sync(&mut self) {
        if !self.slips() {
            self.line("barrier block");
        }
    }

    fn movement(&mut self) {
        let i = self.name();
        let guard = self.guard();
        let slot = self.own_slot();
        let datum = self.datum();
        let source = self.any_slot();
        match self.rng.u8(..12) {
            0..3 => {
                self.line(format!("if {guard} {{ tile[{slot}] = {datum} }}"));
                self.sync();
                self.line(format!("x = tile[{source}]"));
                self.sync();
            }
            3 if self.depth < 3 => {
                let count = self.pick(&["2", "m", "n"]);
                self.line(format!("for {i} = 0; {i} < {count}; {i} += 1 {{"));
                self.nested(true, |writer| {
                    let step = writer.pick(&["x = data[gid + $]", "x = x + $", "if $ == 1 { x = 5 }"]);
                    writer.line(step.replace('$', &i));
                    writer.movement();
                });
                self.line("}");
            }
            3 | 4 => {
                let limit = self.pick(&["n", "8", "block.x"]);
                self.line(format!("for {i} = tid.x; {i} < {limit}; {i} += block.x {{ tile[{i}] = data[{i} + m] }}"));
                self.sync();
                self.line(format!("x = tile[{source}]"));
                self.sync();
            }
            5 => {
                self.line(format!("tile[tid.x] = {datum}\nbarrier block\nfor {i} = 2; {i} > 0; {i} = {i} >> 1 {{"));
                self.line(format!("if tid.x < {i} {{ tile[tid.x] = tile[tid.x] + tile[tid.x + {i}] }}"));
                self.sync();
                self.line(format!("}}\nx = tile[{source}]\nbarrier block"));
            }
            6 => {
                let lane = self.pick(&["0", "lane ^ 1", "lane + 1"]);
                self.line(format!("x = x + shuffle(x, {lane}, lanes = -1)"));
            }
            7 => {
                let [to, from] = [(); 2].map(|()| self.pick(&["0", "1", "tid.x & 3", "m & 3"]));
                let count = self.pick(&["0", "4", "min(m, 4)"]);
                self.line(format!("for {i} = 0; {i} < {count}; {i} += 1 {{ own[{i}] = x + {i} }}"));
                self.line(format!("if {guard} {{ own[{to}] = {datum} }}\nx = own[{from}]"));
            }
            8 => {
                let other = self.own_slot();
                self.line(format!("tile[{slot}] = {datum}\nbarrier block\nif {guard} {{ tile[{other}] = 9 }}"));
                self.sync();
                self.line(format!("x = tile[{source}]\nbarrier block"));
            }
            9 => {
                let update = self.pick(&[
                    "atomic.add(&tile[tid.x], 2)",
                    "store(&tile[tid.x] + i64(1), i8(3))",
                    "tile[tid.x] = 1",
                ]);
                self.line(format!("tile[tid.x] = {datum}\nif {guard} {{ {update} }}\nx = tile[tid.x]\nbarrier block"));
            }
            10 => {
                self.line(format!("spare[{slot}] = 4\nbarrier block\nfor {i} = 0; {i} < m; {i} += 1 {{"));
                self.line(format!(
                    "x = spare[{i} % 2 * 16 + tid.x]\nspare[({i} + 1) % 2 * 16 + {slot}] = data[gid + {i}]"
                ));
                self.sync();
                self.line("}");
            }
            _ => self.line(format!("if {guard} {{ other[gid] = {datum} }}\nx = other[gid]")),
        }
    }

    fn output(&mut self) {
        let i = self.name();
        let guard = self.guard();
        let datum = self.datum();
        let leaves = self
            .pick(&[
                "",
                "",
                "",
                "if $ == 5 { break }\n",
                "if $ == 2 { continue }\n",
                "if (data[$] & 3) == 3 { return }\n",
            ])
            .replace('$', &i);
        let stored = self.pick(&["x", "data[$]", "out[$] + 1", "$"]).replace('$', &i);
        let text = match self.rng.u8(..10) {
            0..3 => format!("if {guard} {{ out[gid] = {datum} }}"),
            3 => format!("if {guard} {{ out[gid] = {datum} }} else {{ out[gid] = 3 }}"),
            4 => format!("if gid < n {{ out[n - 1 - gid] = {datum} }}"),
            5 | 6 => format!("for {i} = gid; {i} < n; {i} += grid.x * block.x {{\n{leaves}out[{i}] = {stored} }}"),
            7 => format!("for {i} = gid * m; {i} != gid * m + m; {i} += 1 {{\n{leaves}out[{i}] = {stored} }}"),
            8 => format!("for {i} = 0; {i} < m; {i} += 1 {{\n{leaves}out[gid] = x + {i} }}"),
            _ => format!("if gid >= n {{ return }}\nout[gid / m + gid % m * 8] = {datum}"),
        };
        self.line(text);
    }
}
