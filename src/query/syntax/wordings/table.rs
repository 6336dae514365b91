//! The everyday questions, each as a pattern over the words of `vocabulary` and the formal query that it stands for.

pub struct Wording {
    /// One way to ask it. `BUFFER`, `SCALAR` and `LINE` stand for names and a number.
    pub example: &'static str,
    /// `a/b` is either word, `a?` may be absent, and `...` is any of the general words. `VERB` and `GROUP` are classes of
    /// words, and the other words in capitals are the parts of a gist.
    pub(super) pattern: &'static str,
    /// `{in}` and `{at}` are selectors, which are empty if their slots are. So is `{verb}`, for which `{class}`
    /// has `access`. Queries are joined by `; `, and one with `{each}` stands for one
    /// about each pointer parameter.
    pub(super) formal: &'static str,
}

const fn row(example: &'static str, pattern: &'static str, formal: &'static str) -> Wording {
    Wording { example, pattern, formal }
}

/// The first that matches wins.
pub const WORDINGS: &[Wording] = &[
    row("run all checks", "check every run?", "check all"),
    row("are there any races?", "race size? parameters/BUFFERS/SCALAR? ...", "check race"),
    row(
        "can lines LINE and LINE race?",
        "race LINES BUFFER/ELEMENT? ...",
        "find a: access {in} at line {first}, b: access {in} at line {second} where race(a, b)",
    ),
    row(
        "are there races on BUFFER?",
        "race BUFFER/ELEMENT? LINE? parameters? ...",
        "never a: access {in} {at}, b: access {in} where race(a, b)",
    ),
    row(
        "are there races between blocks?",
        "race GROUP BUFFER? LINE? ...",
        "never a: access {in} {at}, b: access {in} where race(a, b) {group}",
    ),
    row(
        "can lines LINE and LINE collide?",
        "collide/same LINES BUFFER? time? ...",
        "find a: access {in} at line {first}, b: access {in} at line {second} where collide(a, b)",
    ),
    row(
        "can BUFFER be read and written at the same time?",
        "load/read store/write same? time BUFFER? ...",
        "never a: write {in}, b: read {in} where race(a, b)",
    ),
    row(
        "can two threads write to the same element of BUFFER?",
        "same/collide GROUP? two? thread? element? time? check? free? VERB/reach/overwrite? BUFFER? LINE?",
        "find a: {class} {in} {at}, b: {class} {in} {at} where a.thread != b.thread {group} && overlap(a, b)",
    ),
    row(
        "is an element of BUFFER written by several threads?",
        "two thread/GROUP write/store element BUFFER? LINE? thread? check?",
        "find a: write {in} {at}, b: write {in} {at} where a.thread != b.thread {group} && overlap(a, b)",
    ),
    row(
        "is each element of BUFFER written by only one thread?",
        "onethread write/store? element? BUFFER? LINE? every? thread? check?",
        "never a: write {in} {at}, b: write {in} {at} where a.thread != b.thread && overlap(a, b)",
    ),
    row(
        "can a thread overwrite what another writes to BUFFER?",
        "overwrite thread/GROUP two? element? write/store? BUFFER?",
        "find a: write {in}, b: write {in} where a.thread != b.thread {group} && overlap(a, b)",
    ),
    row(
        "can a thread overwrite BUFFER while another reads it?",
        "overwrite load/read BUFFER? ...",
        "never a: write {in}, b: read {in} where race(a, b)",
    ),
    row(
        "can a thread read what another writes to BUFFER?",
        "thread load/read store/write two? same? element? BUFFER?",
        "find a: write {in}, b: read {in} where a.thread != b.thread && overlap(a, b)",
    ),
    row(
        "is an element of BUFFER written twice?",
        "twice write/store BUFFER? element? same? thread? check?",
        "find a: write {in}, b: write {in} where overlap(a, b) && !(a.thread == b.thread && same_instance(a, b))",
    ),
    row(
        "where is a barrier missing?",
        "barrier missing/add missing/add/need? need? race? fix? before/after? BUFFER/ELEMENT? LINE/LINES? ...",
        "where is a barrier missing",
    ),
    row(
        "can I delete the barrier at line LINE?",
        "delete/needless LINE/NUMBER barrier? race? safe/bug? check?",
        "can I delete the barrier at line {first}",
    ),
    row(
        "is it safe without the barrier at line LINE?",
        "without barrier LINE/NUMBER race? ...",
        "can I delete the barrier at line {first}",
    ),
    row(
        "do I need the barrier at line LINE?",
        "barrier need/why LINE/NUMBER need/why? safe? check?",
        "do I need the barrier at line {first}",
    ),
    row("is line LINE needed?", "need LINE why?", "do I need the barrier at line {first}"),
    row("which barriers can I delete?", "barrier delete/needless/without race? ...", "which barriers can I delete"),
    row("are all the barriers needed?", "barrier need every/ordinal/code code?", "which barriers can I delete"),
    row(
        "do I need a barrier?",
        "barrier need where? race? fix? thread? LINES? before? VERB? BUFFER?",
        "where is a barrier missing",
    ),
    row("how do I fix the race?", "race fix barrier? where? BUFFER? LINE?", "where is a barrier missing"),
    row("should there be a barrier after line LINE?", "barrier after/before LINE need?", "where is a barrier missing"),
    row("are the barriers correct?", "barrier safe/check/bug LINE? SCALAR? ...", "check race, divergence"),
    row("where are the barriers?", "barrier where? every? size? access?", "find it: barrier"),
    row(
        "which stores reach line LINE?",
        "reach store/write LINE load/read? BUFFER?",
        "which stores feed line {first} {in}",
    ),
    row("can a barrier diverge?", "diverge barrier? reach/launched? block/sameblock? ...", "check divergence"),
    row("do all threads reach each barrier?", "barrier reach/run same? block/sameblock? ...", "check divergence"),
    row(
        "do all threads reach the barrier at line LINE?",
        "reach LINE barrier? block/sameblock? ...",
        "never a: barrier {at} where a.missed",
    ),
    row(
        "can the barrier at line LINE be missed?",
        "diverge LINE barrier? reach/launched? block/sameblock? ...",
        "never a: barrier {at} where a.missed",
    ),
    row("can it deadlock?", "deadlock barrier? GROUP? LINE? ...", "check deadlock"),
    row("can it go out of bounds?", "bounds block? SCALAR/PARAMETER/SCALARS? parameters/BUFFERS? ...", "check bounds"),
    row(
        "can line LINE go out of bounds?",
        "bounds BUFFER/ELEMENT? LINE? SCALAR/PARAMETER? block? parameters? ...",
        "prove a: {class} {in} {at}: in_bounds(a)",
    ),
    row("can BUFFER overflow?", "overflow BUFFER VERB? check?", "prove a: {class} {in}: in_bounds(a)"),
    row("can an assertion fail?", "assert fail? reach? ...", "check assert"),
    row("can the assertion at line LINE fail?", "assert LINE fail? reach? ...", "never a: assert {at} where a.fails"),
    row(
        "can an index overflow?",
        "overflow SCALAR/PARAMETER/SCALARS? BUFFER/ELEMENT? need? size? ...",
        "check overflow",
    ),
    row(
        "can line LINE overflow?",
        "overflow LINE SCALAR/PARAMETER? BUFFER/ELEMENT? size? when? ...",
        "never a: misuse {at} where a.undefined || a.wrapped",
    ),
    row("are the accesses aligned?", "aligned size? PARAMETER? need/when? ...", "check alignment"),
    row(
        "is line LINE aligned?",
        "aligned BUFFER/ELEMENT? LINE? need? ...",
        "prove a: {class} {in} {at}: a.address % a.alignment == 0",
    ),
    row(
        "is BUFFER aligned to 16 bytes?",
        "aligned NUMBER size BUFFER/ELEMENT? LINE? ...",
        "prove a: {class} {in} {at}: aligned(a, {number})",
    ),
    row("are the shuffles safe?", "shuffle warp? LINE? ...", "check lanes"),
    row(
        "does line LINE use an uninitialised value?",
        "uninit LINE BUFFER/ELEMENT? ...",
        "never a: misuse {at} where a.unwritten",
    ),
    row("is uninitialised memory read?", "uninit BUFFER/ELEMENT? parameters? ...", "check uninit"),
    row("is BUFFER read before it is written?", "before store/write BUFFER/ELEMENT? LINE? ...", "check uninit"),
    row(
        "is every element of BUFFER written exactly once?",
        "write/store once BUFFER every? element? thread? check?",
        "prove written_once({buffer}, elements({buffer}))",
    ),
    row(
        "is every element of BUFFER written?",
        "write/store every BUFFER element? thread? check?",
        "prove written({buffer}, elements({buffer}))",
    ),
    row(
        "are there gaps in BUFFER?",
        "gaps BUFFER write/store? every? element/range? thread? check? when?",
        "prove written({buffer}, elements({buffer}))",
    ),
    row("is BUFFER read only?", "readonly BUFFER check?", "never a: write {in} where true"),
    row(
        "who writes BUFFER[0]?",
        "ELEMENT VERB thread? block? element? where? LINE?",
        "find it: {class} {in} {at} where touches(it, {index})",
    ),
    row(
        "which stores feed line LINE?",
        "feed LINE BUFFER/ELEMENT? store/write? load/read? element? where? thread?",
        "which stores feed line {first} {in}",
    ),
    row(
        "who wrote what line LINE reads?",
        "thread/element store/write load/read LINE BUFFER? element?",
        "which stores feed line {first} {in}",
    ),
    row(
        "are the accesses coalesced?",
        "coalesced size? warp/samewarp? ...",
        "prove a, b: {class} in global: coalesced(a, b)",
    ),
    row(
        "is line LINE coalesced?",
        "coalesced BUFFER/ELEMENT? LINE? size? warp/samewarp? ...",
        "prove a, b: {class} {in} {at}: coalesced(a, b)",
    ),
    row(
        "what is the stride of line LINE?",
        "stride BUFFER/ELEMENT? LINE? largest? when? ...",
        "max stride(a, b) for a, b: {class} {in} {at} where next_lane(a, b)",
    ),
    row(
        "are there bank conflicts in BUFFER?",
        "bank when? race? same? reach? size? largest? need? fix? BUFFER/ELEMENT? LINE? warp/samewarp? ...",
        "how many ways do banks conflict {in} {at}",
    ),
    row(
        "how large must BUFFER be?",
        "size/range BUFFER need? element? VERB? smallest? block? safe? fail? run?",
        "how large must {buffer} be",
    ),
    row("what must I allocate for BUFFER?", "need/run BUFFER element? smallest? safe?", "how large must {buffer} be"),
    row(
        "are 512 bytes enough for BUFFER?",
        "NUMBER size BUFFER need? element? block? safe?",
        "how large must {buffer} be",
    ),
    row("what are the buffer sizes?", "footprints need? every? smallest? safe?", "how large must {each} be"),
    row(
        "how large must each buffer be?",
        "size need parameters/every parameters/every? element?",
        "how large must {each} be",
    ),
    row(
        "what is the largest index into BUFFER?",
        "largest BUFFER/LINE LINE? element? VERB?",
        "max a.index for a: {class} {in} {at}",
    ),
    row(
        "what is the smallest index into BUFFER?",
        "smallest BUFFER/LINE LINE? element? VERB?",
        "min a.index for a: {class} {in} {at}",
    ),
    row(
        "what is the range of indices at line LINE?",
        "range LINE BUFFER? element? VERB?",
        "min a.index for a: {class} {in} {at}; max a.index for a: {class} {in} {at}",
    ),
    row(
        "what are the smallest and largest indices into BUFFER?",
        "smallest largest BUFFER/LINE LINE? element? VERB?",
        "min a.index for a: {class} {in} {at}; max a.index for a: {class} {in} {at}",
    ),
    row("how large can SCALAR get?", "largest/size SCALAR element? LINE?", "max {scalar} for a: access {at}"),
    row("what is the smallest value of SCALAR?", "smallest SCALAR element? LINE?", "min {scalar} for a: access {at}"),
    row(
        "what is the range of SCALAR?",
        "range/element SCALAR element? LINE?",
        "min {scalar} for a: access {at}; max {scalar} for a: access {at}",
    ),
    row(
        "when is it safe?",
        "when race/bounds? need? size? PARAMETER/SCALARS/parameters/blocksize? ...",
        "when is it safe",
    ),
    row(
        "which block sizes are safe?",
        "blocksize/size/launched safe/need/access largest/smallest? size? run? every? code? PARAMETER?",
        "when is it safe",
    ),
    row(
        "what values are safe?",
        "safe element/largest/smallest/parameters PARAMETER/SCALARS? size? element?",
        "when is it safe",
    ),
    row("what does it need to be safe?", "need safe fail? run?", "when is it safe"),
    row(
        "must the block size be a power of two?",
        "divisible NUMBER? PARAMETER/SCALARS? blocksize/size? code? need? when? safe? bug?",
        "when is it safe",
    ),
    row("is it safe?", "safe/check/bug BUFFER/ELEMENT? LINE? PARAMETER? ...", "check"),
    row("what atomics are there?", "atomic access? BUFFER? LINE? every? where? size?", "accesses atomic {in} {at}"),
    row(
        "what does it write to BUFFER?",
        "VERB VERB? VERB? BUFFER? LINE? every? element? where? thread? parameters?",
        "accesses {verb} {in} {at}",
    ),
    row("which buffers are read only?", "readonly parameters", "accesses write"),
    row("which buffers are outputs?", "output parameters?", "accesses write in global"),
    row("what happens at line LINE?", "LINE", "accesses {at}"),
    row("what does thread 0 do?", "THREAD BLOCK? VERB? VERB? element? run?", "trace thread {thread} of block {block}"),
    row(
        "what does thread 0 write to BUFFER?",
        "THREAD BLOCK? VERB BUFFER/LINE LINE? element?",
        "find it: {class} {in} {at} where it.tid == {thread} && it.bid == {block}",
    ),
    row("what does block 0 write?", "BLOCK VERB? BUFFER? element?", "find it: {class} {in} where it.bid == {block}"),
    row("which kernels are there?", "kernels every? size?", "kernels"),
    row("what are its parameters?", "parameters BUFFER? every? size?", "parameters"),
    row("what is assumed?", "assumed every? blocksize/run/PARAMETER/SCALARS/parameters/BUFFER?", "assumptions"),
    row("can I launch it with 256 threads?", "run SETTING", "check"),
    row("what is the launch?", "blocksize/run", "assumptions"),
    row("where is it launched?", "launched where? every?", "launches"),
];
