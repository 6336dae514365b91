//! The words of the patterns, and all the ways to say each. A phrase has `-` for its spaces.

use itertools::Itertools;

/// Each word of the patterns, and the words and phrases that mean it. Regular endings need not be listed.
const SYNONYMS: &[(&str, &str)] = &[
    (
        "access",
        "access-pattern addressed dereference indexed inputs-and-outputs memory-operations touch traffic use used \
        using",
    ),
    ("add", "forget forgot forgotten insert more place-a put"),
    ("after", "following"),
    ("aligned", "alignment misaligned misaligned-address misalignment unaligned"),
    ("assert", "assertion trap"),
    ("assumed", "assumption"),
    ("atomic", "atomicadd atomically"),
    ("bank", "pad padding"),
    (
        "barrier",
        "__syncthreads debug_barrier sync synchronisation synchronise synchronization synchronize syncthreads \
        workgroupbarrier",
    ),
    ("before", "prior"),
    ("block", "cta thread-block threadblock work-group workgroup"),
    (
        "blocksize",
        "block-dimensions block-dims block-shape block-size blockdim blockdim.x grid grid-dimensions grid-size \
        griddim launch-config launch-configuration launch-parameters launch-size local-size many-threads \
        threads-per-block work-group-size workgroup-size",
    ),
    (
        "bounds",
        "beyond beyond-the-end boundary buffer-overflow crash guarded illegal in-bounds in-range inside-the-array \
        inside-the-buffer invalid masked off-by-one off-the-end oob out-of-bound out-of-range outside \
        outside-the-bounds-of overflow-the-array overflow-the-buffer overread overrun past past-its-end \
        past-the-end segfault stay-inside stay-within underflow within-its-buffer within-range within-the-array \
        within-the-bounds-of within-the-buffer",
    ),
    (
        "bug",
        "bad break broken buggy error faults issue mistakes problem ub undefined-behavior undefined-behaviour unsafe \
        wrong",
    ),
    ("check", "analyse analyze audit confirm detect ensure look-for make-sure prove test verify what-if"),
    (
        "coalesced",
        "adjacent-addresses adjacent-elements consecutive contiguous contiguously non-coalesced not-coalesced sectors \
        strided transactions uncoalesced",
    ),
    (
        "code",
        "branch cast control-flow edge float2 float4 guard inner int2 int4 iteration loop matrices matrix outer \
        reduction tile vector vectorised vectorized",
    ),
    ("collide", "alias clash collision overlap overlapping"),
    ("deadlock", "freeze hang hang-forever lock-up stuck stuck-waiting wait-for-ever wait-forever"),
    ("delete", "do-without drop dropped eliminate get-rid-of go-away i-skip leave-out omit remove take-out we-skip"),
    ("diverge", "divergence divergent miss missed misses only-part-of only-some skip skipped uniform uniformly"),
    ("divisible", "multiple-of not-a-multiple-of power-of-2 power-of-two"),
    (
        "element",
        "address cell data entries entry index indexes indexing indices location offset place position \
        result slot spot value word",
    ),
    ("every", "all always arbitrary both completely each entire everything full fully whole"),
    ("fail", "failure fire hold pass trigger trip true violated"),
    (
        "feed",
        "come-from data-from depend depend-on fed flow origin producer provide source supplies supply value-from visible \
        what-stores-does which-stores-can which-stores-does which-writes-can which-writes-does",
    ),
    ("fix", "avoid prevent"),
    ("footprints", "array-sizes buffer-sizes sizes-of-the-buffers"),
    ("free", "no nothing"),
    (
        "gaps",
        "are-not-written cover coverage holes left-unwritten miss-any-element never-get-written not-get-written \
        that-are-never-written",
    ),
    ("kernels", "which-kernel"),
    ("largest", "biggest far furthest greatest high highest last-index max maximum upper-bound worst"),
    ("launched", "called launch-site launches"),
    ("load", "fetch"),
    ("missing", "lack"),
    ("need", "allocate allocation essential expect has-to have-to keep must necessary require requirement"),
    ("needless", "extra redundant superfluous too-many unnecessary unneeded useless wasted"),
    ("once", "exactly-once exactly-one just-once just-one only-once only-one single unique"),
    (
        "onethread",
        "a-different-element a-distinct-element a-unique-element at-most-one-thread disjoint its-own-element \
        its-own-part just-one-thread only-one-thread single-thread single-writer unique-per-thread unique-writer",
    ),
    ("ordinal", "first last second third"),
    ("output", ""),
    (
        "overflow",
        "64-bit exceed-int_max fit-in-32-bits fit-in-an-int fit-in-int fit-in-int32 int-big-enough int-enough \
        int-large-enough size_t wrap wrap-around wraparound",
    ),
    ("overwrite", "clobber overwritten step-on stomp-on"),
    ("parameters", "args argument arrays buffers inputs params pointers signature"),
    (
        "race",
        "conflict data-race enough-barriers enough-sync enough-synchronisation enough-synchronization hazard \
        interfere ordered ordered-before race-condition racecheck racy raw synchronised synchronized thread-safe \
        thread-safety unsynchronised unsynchronized war waw",
    ),
    ("range", "extent footprint part portion the-bounds-of"),
    ("reach", "arrive hit"),
    ("read", "reader"),
    (
        "readonly",
        "const left-alone left-unchanged left-untouched never-changed never-modified never-written not-modified \
        not-written-to only-ever-read only-load only-load-from only-read read-only unchanged unmodified",
    ),
    ("run", "execute launch"),
    ("safe", "correct correctly correctness fine handle legal ok okay right safely safety valid work"),
    ("same", "identical"),
    ("sameblock", "inside-a-block intra-block one-block same-block within-a-block within-the-block"),
    ("samewarp", "inside-a-warp intra-warp one-warp same-warp within-a-warp"),
    (
        "shuffle",
        "__ballot_sync __shfl_down_sync __shfl_sync __shfl_up_sync __shfl_xor_sync __syncwarp active ballot inactive \
        mask masks shfl shfl_down_sync shfl_sync sync-mask",
    ),
    (
        "size",
        "amount big byte capacity degree enough floats how-bad huge ints large length long many much usage way what-size",
    ),
    ("smallest", "first-index least low lower-bound lowest min minimum negative"),
    ("store", "all-stores all-the-stores every-store"),
    ("stride", "strides"),
    ("thread", "lane who whom work-item"),
    ("time", "at-once concurrent concurrently simultaneously"),
    ("twice", "duplicate more-than-once multiple-times"),
    ("two", "2-threads adjacent different distinct more-than-one multiple neighboring neighbouring other several"),
    (
        "uninit",
        "garbage initialisation initialization never-initialised never-initialized never-set no-one-wrote \
        nobody-wrote not-initialised not-initialized nothing-wrote that-was-never-written uninitialised uninitialized \
        unwritten",
    ),
    ("warp", "subgroup wavefront"),
    (
        "when",
        "assume-about caller-guarantee caller-have-to-guarantee cases circumstances condition constraints for-what \
        for-which have-to-assume need-to-assume precondition requirements-on restrictions under-what-assumptions \
        under-which-assumptions what-inputs what-sizes which-inputs which-sizes",
    ),
    ("where", "all-places every-line every-place"),
    ("why", "protect"),
    ("without", ""),
    (
        "write",
        "all-the-writes all-writes assign assignment change computes every-write fill get-a-value initialise \
        initialize modified modify populate produces responsible-for set update writer written wrote",
    ),
];

/// They change no question's meaning.
const SMALL_WORDS: &str = "\
    & 32-bit 32-bits a about across actually against also am an an-input and another another-s any any-way anyone \
    anything anywhere are aren-t arithmetic array at at-least-once available back be been being between buffer by \
    calculation calculations call calls can cause causes chance computation computed contain could currently defined \
    device-side did do does doesn-t done during dynamic each-other either end-up even ever exactly explain extern file \
    find for from function get gets give go goes got happen happens has have here how i if in in-order infer inside \
    int int32 integer inter into is is-it-true isn-t it its its-own itself just kernel kind-of line lines list look \
    make making match math maybe me mem memory might my now occur of on one operation operations or our overview \
    per-block please point possible possibly potential potentially print program properly really report risk s see \
    selected serialised serialized should show signed some something somewhere statement static stay stays still \
    suffer suggest summarise summarize summary sure take take-part takes tell that the their them then there these \
    they this those to too total types under us want was we well what whats whether which while will with within would \
    you your";

/// These are not understood, but say which question is the nearest.
const HINTS: &[(&str, &str)] = &[
    ("bank", "broadcast swizzle"),
    ("coalesced", "bandwidth efficient"),
    ("deadlock", "terminate terminates finish"),
    ("race", "deterministic nondeterministic reproducible flaky"),
    ("when", "square"),
];

/// What `...` in a pattern stands for: words that only make a question narrower than its query, or say that it is one.
pub const GENERAL: &str = "VERB bug check code element every free ordinal run safe thread two where why without";
pub const VERBS: [&str; 5] = ["access", "load", "read", "store", "write"];

/// A question that fits no pattern may have one of these left over. None of them turns a question into another.
pub const SPARE: [&str; 8] = ["check", "code", "element", "need", "reach", "run", "thread", "why"];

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

/// Without the ending of a plural, a tense or a participle.
fn stem(word: &str) -> &str {
    let mut stems = ["ing", "ed", "es", "s", "e"].into_iter().filter_map(|ending| word.strip_suffix(ending));
    stems.find(|stem| stem.len() > 2 && !word.ends_with("ss")).unwrap_or(word)
}

/// The longest phrase at the start: how many tokens it has, and its word unless it is a small one. A phrase that is listed
/// as it stands wins over one in another form.
pub fn phrase_at(tokens: &[&str]) -> Option<(usize, Option<&'static str>)> {
    let tokens = tokens.iter().map(|token| token.to_lowercase()).collect_vec();
    let fit = |phrase: &str| {
        let mut rest = tokens.iter();
        let mut is_exact = true;
        for part in phrase.split('-') {
            is_exact &= part == rest.next().filter(|token| stem(token) == stem(part))?;
        }
        Some((tokens.len() - rest.len(), is_exact))
    };
    let ((length, _), word) =
        spellings().filter_map(|(phrase, word)| Some((fit(phrase)?, word))).max_by_key(|it| it.0)?;
    Some((length, word))
}

pub fn hinted_at(token: &str) -> Option<&'static str> {
    HINTS.iter().find(|(_, hints)| hints.split(' ').any(|hint| hint.eq_ignore_ascii_case(token))).map(|it| it.0)
}
