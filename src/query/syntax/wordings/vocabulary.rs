//! The words of the patterns, and all the ways to say each. A phrase has `-` for its spaces.

/// Each word of the patterns, and the words and phrases that mean it.
const SYNONYMS: &[(&str, &str)] = &[
    (
        "access",
        "accesses accessed accessing touch touches touched use uses used using indexed access-pattern access-patterns \
        addressed traffic",
    ),
    ("add", "adding put insert place-a forget forgot forgotten"),
    ("after", "following"),
    ("aligned", "align alignment misaligned unaligned misalignment misaligned-address"),
    ("assert", "asserts assertion assertions trap traps"),
    ("assumed", "assume assumes assuming assumption assumptions"),
    ("atomic", "atomics atomically atomicadd"),
    ("bank", "banks"),
    (
        "barrier",
        "barriers sync syncs syncthreads __syncthreads synchronisation synchronization synchronise synchronize \
        debug_barrier workgroupbarrier",
    ),
    ("before", "prior"),
    ("block", "blocks thread-block thread-blocks threadblock workgroup workgroups work-group work-groups cta ctas"),
    (
        "blocksize",
        "block-size block-sizes block-dimensions block-dims block-shape block-shapes blockdim blockdim.x griddim grid \
        grid-size grid-sizes grid-dimensions launch-configuration launch-configurations launch-config launch-configs \
        launch-size launch-parameters threads-per-block work-group-size workgroup-size local-size many-threads",
    ),
    (
        "bounds",
        "out-of-bounds out-of-bound out-of-range oob in-bounds in-range within-range past-the-end overrun overruns overread \
        buffer-overflow buffer-overflows overflow-the-buffer beyond-the-end off-the-end outside underflow segfault \
        segfaults crash illegal invalid within-the-buffer within-the-array within-its-buffer inside-the-buffer \
        stay-inside stays-inside stay-within stays-within off-by-one guarded past past-its-end beyond inside-the-array boundary masked overflow-the-array outside-the-bounds-of within-the-bounds-of",
    ),
    (
        "bug",
        "bugs buggy breaks undefined-behavior undefined-behaviour problem problems error errors wrong issue issues faults broken break mistakes unsafe",
    ),
    (
        "check",
        "verify test checks checked analyse analyze detect look-for prove confirm ensure what-if audit make-sure",
    ),
    (
        "coalesced",
        "coalesce coalesces coalescing uncoalesced non-coalesced not-coalesced contiguous consecutive strided",
    ),
    (
        "code",
        "loop loops inner outer cast iteration iterations reduction tile tiles edge guard vector vectorized vectorised float2 float4 \
        int2 int4 control-flow branch branches matrix matrices",
    ),
    ("collide", "collides collision collisions overlap overlaps overlapping clash alias"),
    (
        "deadlock",
        "deadlocks deadlocked hang hangs hang-forever stuck stuck-waiting wait-forever wait-for-ever lock-up freeze",
    ),
    (
        "delete",
        "deleted deleting remove removed removing drop dropped omit get-rid-of do-without take-out eliminate eliminated",
    ),
    ("diverge", "miss missed misses skip skips skipped diverges divergent divergence diverging uniform uniformly"),
    ("divisible", "multiple-of multiples-of not-a-multiple-of power-of-two power-of-2"),
    (
        "element",
        "elements address addresses location locations index indices indexes cell cells slot slots place entry entries \
        offset offsets value values indexing result results word words data position spot",
    ),
    ("every", "all each both arbitrary whole entire fully completely everything always"),
    ("fail", "fails failing failure failures fire fires hold holds trigger triggered trip pass violated"),
    ("feed", "feeds feeding come-from comes-from visible"),
    ("fix", "avoid prevent"),
    ("footprints", "buffer-sizes array-sizes sizes-of-the-buffers"),
    ("free", "no nothing without"),
    ("gaps", "holes left-unwritten never-get-written never-gets-written not-get-written cover covers covered"),
    ("kernels", "which-kernel"),
    ("largest", "max maximum highest biggest greatest far furthest"),
    ("launched", "launches launch-sites launch-site called"),
    ("load", "loads loaded loading"),
    ("missing", "lacking lack lacks"),
    (
        "need",
        "needs needed necessary require required requires requirement requirements must have-to has-to essential \
        expect expects allocate allocated allocation",
    ),
    ("needless", "redundant unnecessary unneeded useless superfluous extra too-many wasted"),
    ("once", "exactly-once just-once only-once exactly-one only-one just-one single unique"),
    ("ordinal", "first second third last"),
    ("output", "outputs"),
    ("overflow", "overflows overflowing wrap wraps wrap-around wraparound 64-bit size_t exceed-int_max"),
    ("overwrite", "overwrites overwritten clobber clobbers step-on stomp-on"),
    ("parameters", "parameter params argument arguments args buffers arrays inputs signature"),
    (
        "race",
        "races racy racing data-race data-races race-condition race-conditions conflict conflicts conflicting hazard \
        hazards thread-safe thread-safety racecheck synchronised synchronized unsynchronised unsynchronized interfere raw war waw",
    ),
    ("range", "ranges the-bounds-of part portion extent footprint"),
    ("reach", "reaches reached hit hits arrive arrives"),
    ("read", "reads reading reader readers"),
    ("readonly", "read-only only-read never-written unmodified"),
    ("run", "runs launch execute executes executed"),
    ("safe", "safely safety ok okay correct correctly correctness fine valid right work works legal handle handles"),
    ("same", "identical"),
    ("sameblock", "same-block one-block within-a-block within-the-block inside-a-block intra-block"),
    ("samewarp", "same-warp one-warp within-a-warp inside-a-warp intra-warp"),
    (
        "shuffle",
        "shuffles shfl mask masks shfl_sync __shfl_sync shfl_down_sync __shfl_down_sync __shfl_xor_sync inactive",
    ),
    ("size", "sizes enough large big much many byte bytes long length ways way floats ints usage degree bad"),
    ("smallest", "min minimum lowest least negative"),
    ("store", "stores stored storing"),
    ("stride", "strides"),
    ("thread", "threads who lane lanes work-item work-items"),
    ("time", "simultaneously concurrently concurrent at-once"),
    ("twice", "more-than-once multiple-times"),
    ("two", "2-threads multiple several different more-than-one distinct other neighbouring neighboring adjacent"),
    (
        "uninit",
        "uninitialised uninitialized unwritten garbage never-set never-initialised never-initialized nobody-wrote nothing-wrote no-one-wrote not-initialised \
        not-initialized initialisation initialization",
    ),
    ("warp", "warps subgroup subgroups wavefront wavefronts"),
    (
        "when",
        "condition conditions precondition preconditions constraints what-inputs which-inputs what-sizes which-sizes",
    ),
    ("where", ""),
    ("why", ""),
    (
        "write",
        "writes written writing wrote writer writers modify modifies modified change changes changed update updates \
        updated initialised initialized initialise initialize initialises initializes fill fills filled computes responsible-for produces",
    ),
];

/// They change no question's meaning.
const SMALL_WORDS: &str = "a about across actually am an an-input any-way and another any anyone anything anywhere are array at be \
    been being between buffer by call calls can cause causes contain could did do does each-other ever file for from function \
    get gets give go goes got happen happens has have here how i if in inside integer inter into is it its just kernel list \
    make making me memory might my occur of on one or our please possible possibly program properly really report s see \
    should show some something stay stays still while take takes tell that the there these this those to under us was we what \
    whats whether which will with within would you your & 32-bit 32-bits another-s aren-t arithmetic available calculation \
    calculations chance computation computed currently defined doesn-t done dynamic either end-up exactly explain find int \
    int32 isn-t its-own kind-of lines math maybe now operation operations point potential potentially print risk selected \
    signed somewhere summary their types well extern also even take-part statement suffer sure they them then too want";

/// These are not understood, but say which question is the nearest.
const HINTS: &[(&str, &str)] = &[
    ("bank", "pad padding broadcast swizzle"),
    ("coalesced", "transactions bandwidth efficient"),
    ("deadlock", "terminate terminates finish"),
    ("race", "deterministic nondeterministic reproducible flaky"),
    ("when", "square"),
];

/// What `...` in a pattern stands for: words that only make a question narrower than its query, or say that it is one.
pub const GENERAL: &str = "VERB bug check code element every free ordinal run safe thread two where why";
pub const VERBS: [&str; 5] = ["access", "load", "read", "store", "write"];

/// The words that confine a question to two threads' groups, and the condition of each.
pub const GROUPS: [(&str, &str); 4] = [
    ("block", "!same_block(a, b)"),
    ("warp", "!same_warp(a, b)"),
    ("sameblock", "same_block(a, b)"),
    ("samewarp", "same_warp(a, b)"),
];

/// Phrases that confine a question to some launches, by what they set. `N` is a number or a shape such as `16x16`.
pub const SETTINGS: &[(&str, &str)] = &[
    ("PARAMETER", "PARAMETER-=-N PARAMETER-is-N PARAMETER-equals-N"),
    (
        "block",
        "N-threads-per-block N-threads N-block block-size-N block-size-of-N block-size-=-N block-size-is-N block-=-N \
        with-block-N and-block-N block-is-N block-dim-N \
        blocks-of-N-threads blocks-of-N block-of-N-threads block-of-N blockdim-=-N blockdim.x-=-N blockdim.x-is-N",
    ),
    ("grid", "N-blocks N-grid grid-N grid-size-N grid-size-of-N grid-of-N-blocks grid-of-N grid-=-N griddim.x-=-N"),
];

/// Each phrase, with the word that it means unless it is a small one.
pub fn spellings() -> impl Iterator<Item = (&'static str, Option<&'static str>)> {
    let meant =
        SYNONYMS.iter().flat_map(|(word, others)| others.split_whitespace().chain([*word]).map(|it| (it, Some(*word))));
    meant.chain(SMALL_WORDS.split_whitespace().map(|word| (word, None)))
}

/// The longest phrase at the start: how many tokens it has, and its word unless it is a small one.
pub fn phrase_at(tokens: &[&str]) -> Option<(usize, Option<&'static str>)> {
    let length = |phrase: &str| {
        let mut rest = tokens.iter();
        let is_there = phrase.split('-').all(|part| rest.next().is_some_and(|token| token.eq_ignore_ascii_case(part)));
        is_there.then(|| tokens.len() - rest.len())
    };
    spellings().filter_map(|(phrase, word)| Some((length(phrase)?, word))).max_by_key(|(length, _)| *length)
}

pub fn hinted_at(token: &str) -> Option<&'static str> {
    HINTS.iter().find(|(_, hints)| hints.split(' ').any(|hint| hint.eq_ignore_ascii_case(token))).map(|it| it.0)
}
