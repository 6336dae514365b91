//! The everyday questions, each as a pattern over the words of `vocabulary` and the formal query that it stands for.

pub struct Wording {
    /// One way to ask it. `BUFFER` and `LINE` stand for a name and a number.
    pub example: &'static str,
    /// `a/b` is either word, and `a?` may be absent. The slots are `BUFFER`, `ELEMENT`, `LINE`, `LINES` and `NUMBER`.
    pub(super) pattern: &'static str,
    /// `{in}` and `{at}` are selectors, which are empty if their slots are. `{class}` comes from the verb.
    pub(super) formal: &'static str,
}

const fn row(example: &'static str, pattern: &'static str, formal: &'static str) -> Wording {
    Wording { example, pattern, formal }
}

/// The first that matches wins.
pub const WORDINGS: &[Wording] = &[
    row("run all checks", "check every run?", "check all"),
    row("is it safe?", "safe/check/bug safe/check/bug? every? free? run?", "check"),
    row("when is it safe?", "when safe/check/race free? run? need?", "when is it safe"),
    row("which block sizes are safe?", "blocksize safe/need run?", "when is it safe"),
    row("are there any races?", "race free? check? safe? two? thread? access? where? size?", "check race"),
    row(
        "can lines LINE and LINE race?",
        "race LINES BUFFER? two? thread? access/load/store/read/write? access/load/store/read/write?",
        "find a: access {in} at line {first}, b: access {in} at line {second} where race(a, b)",
    ),
    row(
        "are there races on BUFFER?",
        "race BUFFER? LINE? free? check? safe? two? thread? access/load/store/read/write?",
        "never a: access {in} {at}, b: access {in} where race(a, b)",
    ),
    row(
        "are there races between blocks?",
        "race block BUFFER? two? thread? check? access/load/store/read/write?",
        "never a: access {in}, b: access {in} where race(a, b) && !same_block(a, b)",
    ),
    row(
        "are there races between warps?",
        "race warp BUFFER? two? thread? check? access/load/store/read/write?",
        "never a: access {in}, b: access {in} where race(a, b) && !same_warp(a, b)",
    ),
    row(
        "are there races within a block?",
        "race sameblock BUFFER? two? thread? check? access/load/store/read/write?",
        "never a: access {in}, b: access {in} where race(a, b) && same_block(a, b)",
    ),
    row(
        "are there races within a warp?",
        "race samewarp BUFFER? two? thread? check? access/load/store/read/write?",
        "never a: access {in}, b: access {in} where race(a, b) && same_warp(a, b)",
    ),
    row(
        "can lines LINE and LINE collide?",
        "collide/same LINES BUFFER? two? thread? element? access/load/store/read/write? access/load/store/read/write?",
        "find a: access {in} at line {first}, b: access {in} at line {second} where collide(a, b)",
    ),
    row(
        "can two threads write to the same element of BUFFER?",
        "same/collide two? thread? element? time? access/load/store/read/write? BUFFER? LINE?",
        "find a: {class} {in} {at}, b: {class} {in} {at} where a.thread != b.thread && overlap(a, b)",
    ),
    row(
        "can two blocks write to the same element of BUFFER?",
        "same/collide block two? thread? element? time? access/load/store/read/write? BUFFER? LINE?",
        "find a: {class} {in} {at}, b: {class} {in} {at} where !same_block(a, b) && overlap(a, b)",
    ),
    row(
        "can two warps write to the same element of BUFFER?",
        "same/collide warp two? thread? element? time? access/load/store/read/write? BUFFER? LINE?",
        "find a: {class} {in} {at}, b: {class} {in} {at} where !same_warp(a, b) && overlap(a, b)",
    ),
    row(
        "can threads of one block write to the same element of BUFFER?",
        "same/collide sameblock two? thread? element? time? access/load/store/read/write? BUFFER? LINE?",
        "find a: {class} {in} {at}, b: {class} {in} {at} where a.thread != b.thread && same_block(a, b) && overlap(a, b)",
    ),
    row(
        "can threads of one warp write to the same element of BUFFER?",
        "same/collide samewarp two? thread? element? time? access/load/store/read/write? BUFFER? LINE?",
        "find a: {class} {in} {at}, b: {class} {in} {at} where a.thread != b.thread && same_warp(a, b) && overlap(a, b)",
    ),
    row(
        "can a thread overwrite what another writes to BUFFER?",
        "overwrite thread two? element? write/store? BUFFER?",
        "find a: write {in}, b: write {in} where a.thread != b.thread && overlap(a, b)",
    ),
    row(
        "can a thread read what another writes to BUFFER?",
        "thread load/read store/write two? same? element? BUFFER?",
        "find a: write {in}, b: read {in} where a.thread != b.thread && overlap(a, b)",
    ),
    row(
        "is an element of BUFFER written twice?",
        "twice write/store BUFFER? element? same? thread?",
        "find a: write {in}, b: write {in} where overlap(a, b) && !(a.thread == b.thread && same_instance(a, b))",
    ),
    row(
        "where is a barrier missing?",
        "barrier missing/add where? missing/add/need? race? fix? thread?",
        "where is a barrier missing",
    ),
    row("which barriers can I delete?", "barrier delete/needless ordinal? every? safe?", "which barriers can I delete"),
    row("are all the barriers needed?", "barrier need every/ordinal", "which barriers can I delete"),
    row("do I need a barrier?", "barrier need where? race? fix? thread?", "where is a barrier missing"),
    row("how do I fix the race?", "race fix barrier? where?", "where is a barrier missing"),
    row("where are the barriers?", "barrier where? every? size? access?", "find it: barrier"),
    row(
        "can I delete the barrier at line LINE?",
        "barrier delete/needless LINE safe?",
        "can I delete the barrier at line {first}",
    ),
    row("do I need the barrier at line LINE?", "barrier need LINE why?", "do I need the barrier at line {first}"),
    row("can a barrier diverge?", "diverge barrier? thread? free? check?", "check divergence"),
    row("do all threads reach each barrier?", "barrier reach every? thread? same? block?", "check divergence"),
    row(
        "do all threads reach the barrier at line LINE?",
        "barrier reach LINE every? thread?",
        "never a: barrier {at} where a.missed",
    ),
    row(
        "can the barrier at line LINE be missed?",
        "barrier diverge LINE thread?",
        "never a: barrier {at} where a.missed",
    ),
    row("can it deadlock?", "deadlock free? check? thread? barrier?", "check deadlock"),
    row("can it go out of bounds?", "bounds every? thread? element? free? check? access? safe?", "check bounds"),
    row(
        "can line LINE go out of bounds?",
        "bounds BUFFER? LINE? every? thread? element? check? access/load/store/read/write?",
        "prove a: {class} {in} {at}: in_bounds(a)",
    ),
    row("can BUFFER overflow?", "overflow BUFFER access/write/store?", "prove a: {class} {in}: in_bounds(a)"),
    row("can an assertion fail?", "assert fail? every? check?", "check assert"),
    row("can an index overflow?", "overflow element? free? check?", "check overflow"),
    row("can line LINE overflow?", "overflow LINE element?", "never a: misuse {at} where a.undefined || a.wrapped"),
    row("are the accesses aligned?", "aligned every? check? access? element?", "check alignment"),
    row(
        "is line LINE aligned?",
        "aligned BUFFER? LINE? every? element? access/load/store/read/write?",
        "prove a: {class} {in} {at}: a.address % a.alignment == 0",
    ),
    row("are the shuffles safe?", "shuffle safe? check? bug? every? thread? warp?", "check lanes"),
    row(
        "is uninitialised memory read?",
        "uninit access/load/read? element? check? free? thread? BUFFER?",
        "check uninit",
    ),
    row(
        "is BUFFER read before it is written?",
        "before store/write access/load/read every? element? thread? BUFFER?",
        "check uninit",
    ),
    row(
        "does line LINE use an uninitialised value?",
        "uninit LINE access/load/read? element?",
        "never a: misuse {at} where a.unwritten",
    ),
    row(
        "is every element of BUFFER written exactly once?",
        "write/store once BUFFER every? element? thread?",
        "prove written_once({buffer}, elements({buffer}))",
    ),
    row(
        "is every element of BUFFER written?",
        "write/store every BUFFER element?",
        "prove written({buffer}, elements({buffer}))",
    ),
    row("is BUFFER read only?", "readonly BUFFER", "never a: write {in} where true"),
    row(
        "who writes BUFFER[0]?",
        "ELEMENT access/load/store/read/write thread? element? LINE?",
        "find it: {class} {in} {at} where touches(it, {index})",
    ),
    row(
        "which stores feed line LINE?",
        "feed LINE BUFFER? store/write? load/read? element? where? thread?",
        "which stores feed line {first} {in}",
    ),
    row(
        "who wrote what line LINE reads?",
        "thread store/write load/read LINE BUFFER? element?",
        "which stores feed line {first} {in}",
    ),
    row(
        "is line LINE coalesced?",
        "coalesced BUFFER/LINE BUFFER? LINE? every? access/load/store/read/write?",
        "prove a, b: {class} {in} {at}: coalesced(a, b)",
    ),
    row(
        "are the accesses coalesced?",
        "coalesced every? access/load/store/read/write?",
        "prove a, b: {class} in global: coalesced(a, b)",
    ),
    row(
        "what is the stride of line LINE?",
        "stride BUFFER/LINE BUFFER? LINE? thread? largest? access/load/store/read/write?",
        "max stride(a, b) for a, b: {class} {in} {at} where next_lane(a, b)",
    ),
    row(
        "are there bank conflicts in BUFFER?",
        "bank race? size? free? check? access/load/store/read/write? BUFFER? LINE?",
        "how many ways do banks conflict {in} {at}",
    ),
    row(
        "how large must BUFFER be?",
        "size/range BUFFER need? element? access/load/store/read/write? smallest?",
        "how large must {buffer} be",
    ),
    row(
        "what is the largest index into BUFFER?",
        "largest element BUFFER LINE? access/load/store/read/write?",
        "max a.index for a: {class} {in} {at}",
    ),
    row(
        "what is the smallest index into BUFFER?",
        "smallest element BUFFER LINE? access/load/store/read/write?",
        "min a.index for a: {class} {in} {at}",
    ),
    row("what atomics are there?", "atomic access? BUFFER? LINE? every? where? size?", "accesses atomic {in} {at}"),
    row("what does it access?", "access BUFFER? LINE? every? element? where? thread?", "accesses {in} {at}"),
    row(
        "what does it read and write?",
        "load/read store/write BUFFER? LINE? every? element? where?",
        "accesses {in} {at}",
    ),
    row(
        "what does it write to BUFFER?",
        "load/store/read/write access? BUFFER? LINE? every? element? where? thread?",
        "accesses {class} {in} {at}",
    ),
    row("what happens at line LINE?", "LINE", "accesses {at}"),
    row("what does thread 0 do?", "thread NUMBER access/load/store/read/write? run?", "trace thread {number}"),
    row(
        "what does block 0 write?",
        "block NUMBER access/load/store/read/write? BUFFER?",
        "find it: {class} {in} where it.bid == {triple}",
    ),
    row("which kernels are there?", "kernels every? size?", "kernels"),
    row("what are its parameters?", "parameters every? size? access?", "parameters"),
    row("what is assumed?", "assumed every?", "assumptions"),
    row("what is the launch?", "blocksize/run", "assumptions"),
    row("where is it launched?", "launched where? every?", "launches"),
];
