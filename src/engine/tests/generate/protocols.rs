//! Random uses of what threads agree on beyond a block's barrier: flags, barrier objects, clusters and promises.

use super::Writer;

impl Writer {
    pub(super) fn protocol(&mut self) {
        match self.rng.u8(..13) {
            0 => self.optional_pointer(),
            1 => self.message(),
            2 => self.barrier_object(),
            3 => self.named_barriers(),
            4 if self.has_cluster => self.neighbour(),
            4 | 5 => self.collective_with_exits(),
            6 => self.collective_at_two_sites(),
            7 => self.rebased_pointer(),
            8 | 9 => self.masked_shuffles(),
            10 => self.vector_load(),
            11 => self.indirect_store(),
            _ => self.promise(),
        }
    }

    fn optional_pointer(&mut self) {
        let test = self.pick(&["optional == null", "i64(optional) == 0"]);
        let element = self.element();
        self.line(format!("if {test} {{ {element} = tid.x }} else {{ optional[gid] = 1 }}"));
    }

    /// One thread publishes a value, and others read it if they see the flag.
    fn message(&mut self) {
        let scope = if self.slips() { self.pick(&["block", "warp"]) } else { "device" };
        let mut half = |ordering: &str| match self.rng.u8(..5) {
            0 => (String::new(), "relaxed".to_owned()),
            1 | 2 => (format!("fence {scope}.{ordering}; "), "relaxed".to_owned()),
            _ => (String::new(), ordering.to_owned()),
        };
        let (before, release) = half("release");
        let (after, acquire) = half("acquire");
        self.line(format!("if gid == 0 {{ count[-1] = n; {before}store.{scope}.{release}(&count[-2], 77) }}"));
        self.line(format!("if load.{scope}.{acquire}.i32(&count[-2]) == 77 {{ {after}out[gid] = count[-1] }}"));
    }

    fn barrier_object(&mut self) {
        let arrivals = if self.slips() { "1" } else { "block.x" };
        let phase = self.name();
        self.line(format!("if tid.x == 0 {{ signal.init(object, {arrivals}) }}"));
        self.barrier("block");
        self.line("tile[tid.x] = tid.x");
        self.line(format!("let {phase} = signal.arrive.i64(object, 1)"));
        if !self.slips() {
            self.line(format!("while !signal.test(object, {phase}) {{}}"));
        }
        self.declare("tile[0]", false, false);
        self.barrier("block");
    }

    /// Two split barriers, whose halves may cross.
    fn named_barriers(&mut self) {
        let mut steps = [
            "tile[tid.x] = tid.x",
            "barrier block.arrive(id = 1)",
            "spare[tid.x] = tid.x",
            "barrier block.arrive(id = 2)",
            "barrier block.wait(id = 1)",
            "out[gid] = tile[0]",
            "barrier block.wait(id = 2)",
            "other[gid] = spare[0]",
            self.pick(&["barrier block", "barrier block(id = 3)", "barrier block(id = 3, count = 2)"]),
        ];
        if self.slips() {
            let at = self.rng.usize(1..steps.len());
            steps.swap(at - 1, at);
        }
        steps.into_iter().for_each(|step| self.line(step));
    }

    fn neighbour(&mut self) {
        let rank = self.pick(&["0", "(bid.x + 1) % cluster.x"]);
        self.line("tile[tid.x] = gid");
        self.barrier("cluster");
        if self.rng.bool() {
            self.declare(&format!("load.i32(in_block(&tile[tid.x], {rank}))"), false, false);
        } else {
            let ticket = self.declare(&format!("atomic.add(in_block(&spare[1023], {rank}), 1)"), false, false);
            self.line(format!("other[{ticket} & 15] = gid"));
        }
        self.barrier("cluster");
    }

    fn collective_with_exits(&mut self) {
        let value = self.value(1, false);
        let i = self.name();
        let leaves = self.condition(1, false);
        let carried = self.declare(&value, false, true);
        let call = match self.rng.u8(..4) {
            0 => format!("first({carried})"),
            1 => format!("shuffle({carried}, 0)"),
            2 => "ballot.i32(true)".to_owned(),
            _ => format!("reduce.max({carried})"),
        };
        let step = format!("{carried} = {call}");
        let (before, on_exit) = if self.rng.bool() { (&*step, "") } else { ("", &*step) };
        let count = self.pick(&["2", "n"]);
        self.line(format!("for {i} = 0; {i} < {count}; {i} += 1 {{"));
        self.line(format!("  {before}\n  if {leaves} || {i} > lane {{\n{on_exit}\nbreak }}"));
        self.line("}");
        self.declare(&format!("data[{carried}]"), false, false);
    }

    /// With a mask, lanes meet wherever each of them makes the call.
    fn collective_at_two_sites(&mut self) {
        let operation = self.pick(&["reduce.max", "reduce.add"]);
        let test = self.condition(1, false);
        let [a, b] = [self.small(), self.small()].map(|it| format!("{operation}({it} + (lane & 1), lanes = -1)"));
        let result = self.declare("0 * n", false, true);
        self.line(format!("if {test} {{ {result} = {a} }} else {{ {result} = {b} }}"));
        self.declare(&format!("data[{result}]"), false, false);
    }

    /// Some lanes pass a value along under a mask, and some of them use what arrives.
    fn masked_shuffles(&mut self) {
        let takes_part = self.pick(&["true", "lane < 2", "lane < 3", "tid.x < n", "(lane & 1) == 0"]);
        let ballot = format!("ballot.i32({takes_part}, lanes = -1)");
        let fixed = self.pick(&[
            "-1",
            "3",
            "7",
            "5",
            "(1 << (n & 3)) - 1",
            "-1 >>u (32 - min(block.x, 4))",
            "ballot.i32(true)",
        ]);
        let mask = if self.rng.bool() { ballot } else { format!("0 * n + ({fixed})") };
        let mask = self.declare(&mask, false, false);
        let carried = self.declare("tid.x", false, true);
        self.line(format!("if {takes_part} {{"));
        for _ in 0..self.rng.u8(1..3) {
            let source = self.pick(&["0", "lane ^ 1", "lane + 1", "lane + 2", "lane / 2"]);
            let keeps = self.pick(&["true", "lane == 0", "lane < 2", "tid.x + 1 < block.x"]);
            let other = self.name();
            self.line(format!("  let {other} = shuffle({carried}, {source}, lanes = {mask})"));
            self.line(format!("  {carried} = {keeps} ? {carried} + {other} : {carried}"));
        }
        let writes = self.pick(&["true", "lane == 0"]);
        self.line(format!("  if {writes} {{ out[gid] = {carried} }}\n}}"));
    }

    fn vector_load(&mut self) {
        let buffer = self.pick(&["data", "data", "other"]);
        let index = self.value(1, false);
        let scale = if self.slips() { self.pick(&["1", "3", "n"]) } else { self.pick(&["2", "4"]) };
        self.declare(&format!("load.i32(&{buffer}[{scale} * {index}], align = 8)"), false, false);
    }

    /// What the facts about `data` are for.
    fn indirect_store(&mut self) {
        let index = self.pick(&["gid", "tid.x", "gid + 1", "2 * gid", "data[gid]"]);
        let limit = self.pick(&["4", "6", "8", "9"]);
        let store = match self.rng.bool() {
            true => format!("other[data[{index}]] = gid"),
            false => format!("if data[{index}] < data[{index} + 1] {{ other[data[{index}]] = gid }}"),
        };
        self.line(format!("if gid < {limit} {{ {store} }}"));
    }

    /// It starts in one buffer, and the distance to another takes it there.
    fn rebased_pointer(&mut self) {
        let choice = self.pick(&["1", "(tid.x & 1)", "(n & 1)"]);
        let value = self.value(1, false);
        self.line(format!("store(&out[gid] + (i64(other) - i64(out)) * i64(0 + {choice}), 0 + {value})"));
    }

    fn promise(&mut self) {
        let promise = self.pick(&["n > 0", "tid.x < 4", "gid < n", "tid.x != m", "data[gid] < 4", "block.x == 4"]);
        self.line(format!("assume {promise}"));
    }
}
