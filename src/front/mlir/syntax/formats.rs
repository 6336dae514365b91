//! The custom forms of operations, as patterns over their tokens. The first format that matches an operation wins.
//!
//! A format is a list of steps. `N` is the group that an operand belongs to in the generic form (0 if left out),
//! `name` is the attribute that a step sets, and a `*` after a step asks for a list with commas.
//!
//! | Step | Reads |
//! |---|---|
//! | `%N` | an operand |
//! | `#N` | an argument of the first region; they are ordered by `N` |
//! | `$:name`, `+:name`, `@:name` | an attribute, one more item of a list, a symbol |
//! | `^N` | a successor with its operands |
//! | `_`, `result`, `type:name` | a type: ignored, of a result, or as an attribute |
//! | `result:name` | the type of a result, which may leave out this name |
//! | `element` | a memref, whose element is the type of the result |
//! | `function` | a function type, which gives the results |
//! | `flags` | any words, each perhaps with a value, as attributes of those names |
//! | `mixedN:name` | a list of constants and operands |
//! | `affineN:name`, `boundN:name` | an affine map: written over its operands, or applied to them |
//! | `assignmentsN` | `%argument = %operand, ...` |
//! | `signature`, `attributions:name` | typed arguments of the first region; `name` gets their number |
//! | `region`, `region:first` | a region, which goes last or first |
//! | `partition` | a word, and the typed arguments of the next region |
//! | `map:name` | an affine map without its keyword |
//! | `...` | anything without operands |
//! | `( )`, `[ ]` | those brackets |
//! | `{ }`, `{ }*` | what is inside, if it is there; as often as it is there |
//! | `word`, `'word`, `word:name` | that word or punctuation |
//!
//! A dictionary of attributes may stand before any step.

use std::sync::LazyLock;

use crate::intrinsics::table::Names;

/// Names of operations, and their formats.
type Row = (&'static str, &'static [&'static str]);
type Steps = Vec<&'static str>;

/// Most operations list their operands and then their types. These are tried after an operation's own formats.
const COMMON: &[&str] = &[
    "flags %* flags : function",
    "flags ( %* ) : function",
    "flags %* flags : _* -> result*",
    "flags %* flags : _* to result*",
    "flags %* flags : _* into result*",
    "flags %* flags { : result* }",
];

const STRUCTURE: &[Row] = &[
    ("builtin.module", &["{ @:sym_name } region"]),
    ("gpu.module", &["@:sym_name { $:handler } { $:targets } region"]),
    ("spirv.module", &["{ @:sym_name } $:addressing_model $:memory_model { requires $:vce_triple } region"]),
    (
        "func.func tt.func llvm.func",
        &["flags @:sym_name signature { region }", "flags @:sym_name signature flags { region }"],
    ),
    ("spirv.func", &["@:sym_name signature $:function_control { region }"]),
    (
        "gpu.func",
        &["@:sym_name signature { workgroup ( attributions:workgroup_attributions ) } \
           { private ( attributions:private_attributions ) } { kernel:gpu.kernel } region"],
    ),
    ("func.constant", &["@:value : result"]),
    ("func.call tt.call spirv.FunctionCall", &["@:callee ( %* ) : function"]),
    ("llvm.call", &["flags @:callee ( %* ) { vararg ( _ ) } : function"]),
    ("cf.br llvm.br spirv.Branch", &["^"]),
    ("cf.cond_br llvm.cond_br spirv.BranchConditional", &["%0 { weights ( ... ) } { [ ... ] } , ^1 , ^2"]),
    ("cf.switch", &["%0 : _ , [ default : ^1 { , +:case_values : ^2 }* ]"]),
    ("llvm.switch", &["%0 : _ , ^1 [ { { , } +:case_values : ^2 }* ]"]),
    ("spirv.Switch", &["%0 : _ , [ default : ^1 { , +:literals : ^2 }* ]"]),
    ("cf.assert tt.assert", &["% , ..."]),
    (
        "scf.for",
        &[
            "{ unsigned:unsignedCmp } # = % to % step % { iter_args ( assignments ) -> result* } { : type:counter } region",
        ],
    ),
    ("scf.if", &["% { -> result* } region { else region }"]),
    ("scf.while", &["{ ( assignments ) } : function region do region"]),
    ("scf.condition", &["( % ) %* { : _* }"]),
    (
        "scf.execute_region memref.alloca_scope spirv.mlir.loop spirv.mlir.selection scf.forall.in_parallel",
        &["{ control ( ... ) } { -> result* } { no_inline } region"],
    ),
    ("async.execute", &["{ [ %* ] } { ( { { , } % as attributions:values }* ) } { -> result* } region"]),
    ("scf.index_switch", &["% { -> result* } { case +:cases region }* default region:first"]),
    ("scf.parallel", &["( #* ) = ( %0* ) to ( %1* ) step ( %2* ) { init ( %3* ) } { -> result* } region"]),
    ("scf.reduce", &["( %* : _* ) region { , region }*"]),
    (
        "scf.forall",
        &[
            "( #* ) in ( mixed1:staticUpperBound ) { shared_outs ( assignments3 ) -> result* } region",
            "( #* ) = ( mixed0:staticLowerBound ) to ( mixed1:staticUpperBound ) step ( mixed2:staticStep ) \
             { shared_outs ( assignments3 ) -> result* } region",
        ],
    ),
    (
        "gpu.launch_func",
        &["{ async } { [ %0* ] } @:kernel { clusters in ( %7 , %8 , %9 ) } blocks in ( %1 , %2 , %3 ) \
           threads in ( %4 , %5 , %6 ) { : _ } { dynamic_shared_memory_size %10 } { args ( { %11 : _ { , } }* ) }"],
    ),
    (
        "gpu.launch",
        &["{ async } { [ %0* ] } { clusters ( #4* ) in ( #5 = %7 , #5 = %8 , #5 = %9 ) } \
           blocks ( #0* ) in ( #2 = %1 , #2 = %2 , #2 = %3 ) threads ( #1* ) in ( #3 = %4 , #3 = %5 , #3 = %6 ) \
           { dynamic_shared_memory_size %10 } { module ( ... ) } { 'function ( ... ) } \
           { workgroup ( attributions:workgroup_attributions ) } { private ( attributions:private_attributions ) } \
           region"],
    ),
];

const ARITHMETIC: &[Row] = &[
    ("arith.constant spirv.Constant index.constant index.bool.constant", &["$:value { : result } { : result }"]),
    ("arith.cmpi arith.cmpf", &["$:predicate , %* flags : _"]),
    ("index.cmp", &["$:predicate ( %* )"]),
    ("ub.poison", &["{ $:value } : result"]),
    ("affine.apply affine.min affine.max", &["bound:map"]),
    (
        "affine.for",
        &["# = { max } bound0:lowerBoundMap to { min } bound1:upperBoundMap { step $:step } \
           { iter_args ( assignments2 ) -> result* } region"],
    ),
    ("affine.if", &["bound:condition { -> result* } region { else region }"]),
    (
        "affine.parallel",
        &["( #* ) = ( affine0:lowerBoundsMap ) to ( affine1:upperBoundsMap ) { step ( $*:steps ) } \
           { reduce ( +:reductions { , +:reductions }* ) -> result* } region"],
    ),
    ("affine.load affine.vector_load", &["% [ affine1:map ] : _ , result", "% [ affine1:map ] : element"]),
    ("affine.store affine.vector_store", &["% , % [ affine1:map ] : _*"]),
    ("affine.delinearize_index", &["%0 into ( mixed1:static_basis ) : result*"]),
    ("affine.linearize_index", &["{ disjoint } [ %0* ] by ( mixed1:static_basis ) : result"]),
];

const MEMORY: &[Row] = &[
    (
        "memref.global",
        &[
            "flags @:sym_name : type:type { = $:initial_value }",
            "$:sym_visibility flags @:sym_name : type:type { = $:initial_value }",
        ],
    ),
    ("memref.get_global", &["@:name : result"]),
    ("memref.alloc memref.alloca", &["( %0* ) { [ %1* ] } : result"]),
    ("gpu.alloc", &["{ async } { [ %0* ] } { host_shared } ( %1* ) { [ %2* ] } : result"]),
    ("memref.load vector.load", &["% [ %* ] : _ , result", "% [ %* ] : element"]),
    ("memref.store vector.store gpu.subgroup_mma_store_matrix", &["% , % [ %* ] : _*"]),
    ("memref.prefetch", &["% [ %* ] ..."]),
    ("memref.assume_alignment", &["% , ..."]),
    ("memref.atomic_rmw", &["$:kind % , % [ %* ] : function"]),
    ("memref.generic_atomic_rmw", &["% [ %* ] : _ region"]),
    (
        "memref.subview",
        &["%0 [ mixed1:static_offsets ] [ mixed2:static_sizes ] [ mixed3:static_strides ] : _ to result"],
    ),
    (
        "memref.reinterpret_cast",
        &["%0 to offset : [ mixed1:static_offsets ] , sizes : [ mixed2:static_sizes ] , \
           strides : [ mixed3:static_strides ] : _ to result"],
    ),
    ("memref.view", &["% [ % ] [ %* ] : _ to result"]),
    (
        "memref.collapse_shape memref.expand_shape",
        &["% $:reassociation { output_shape [ mixed:static_output_shape ] } : _ into result"],
    ),
    ("memref.transpose", &["% map:permutation : _ to result"]),
    ("vector.maskedload vector.expandload", &["% [ %* ] , %* : _* into result"]),
    ("vector.maskedstore vector.compressstore", &["% [ %* ] , %* : _*"]),
    ("vector.gather vector.scatter", &["% [ %* ] [ % ] , %* : _* { into result }"]),
    ("vector.transfer_read", &["%0 [ %1* ] , %2 { , %3 } : _ , result"]),
    ("vector.transfer_write", &["%0 , %1 [ %2* ] { , %3 } : _*"]),
];

const VECTOR: &[Row] = &[
    ("vector.extract", &["% [ mixed:static_position ] : result from _"]),
    ("vector.insert", &["% , % [ mixed:static_position ] : _ into result"]),
    ("vector.extractelement vector.insertelement llvm.extractelement", &["%* [ { % : _ } ] : _"]),
    ("llvm.insertelement", &["%1 , %0 [ %2 : _ ] : _"]),
    ("vector.shuffle llvm.shufflevector", &["%* [ $*:mask ] : _*"]),
    ("vector.transpose", &["% , [ $*:permutation ] : _ to result"]),
    ("vector.constant_mask", &["[ $*:mask_dim_sizes ] : result"]),
    (
        "vector.reduction vector.multi_reduction",
        &["$:kind , %* flags { [ $*:reduction_dims ] } : _ { to } { into } result"],
    ),
    ("vector.mask", &["%* region : _ { -> result* }"]),
    ("vector.print gpu.printf tt.print", &["{ $:format } { , } { : } %* ..."]),
];

const GPU: &[Row] = &[
    (
        "gpu.thread_id gpu.block_id gpu.block_dim gpu.grid_dim gpu.global_id gpu.cluster_id gpu.cluster_dim \
         gpu.cluster_block_id gpu.cluster_dim_blocks",
        &["$:dimension { upper_bound $:upper_bound }"],
    ),
    ("gpu.lane_id gpu.subgroup_id gpu.num_subgroups gpu.subgroup_size", &["{ upper_bound $:upper_bound } { : _ }"]),
    ("gpu.barrier", &["{ memfence $:address_spaces }"]),
    ("gpu.shuffle", &["$:mode %* : _"]),
    ("gpu.subgroup_broadcast", &["% , $:broadcast_type %* : _"]),
    ("gpu.all_reduce", &["{ $:op } % { uniform:uniform } region : function"]),
    ("gpu.subgroup_reduce", &["$:op % { uniform:uniform } { cluster:cluster_size ( ... ) } : function"]),
    ("gpu.subgroup_mma_load_matrix nvgpu.ldmatrix", &["% [ %* ] : _ -> result"]),
    ("nvgpu.mma.sync nvgpu.mma.sp.sync", &["( %* ) { metadata ( % ) } : function"]),
    ("nvgpu.device_async_copy", &["%2 [ %3* ] , %0 [ %1* ] , $:dstElements { , %4 } : _ to _"]),
    ("nvgpu.mbarrier.create", &["-> result"]),
    ("nvgpu.mbarrier.init", &["%0 [ %2 ] , %1 { , predicate = %3 } : _"]),
    ("nvgpu.mbarrier.arrive", &["% [ % ] : _ -> result"]),
    ("nvgpu.mbarrier.test.wait", &["%0 [ %2 ] , %1 : _*"]),
    ("nvgpu.mbarrier.arrive.expect_tx", &["%0 [ %2 ] , %1 { , predicate = %3 } : _"]),
    ("nvgpu.mbarrier.try_wait.parity", &["%0 [ %3 ] , %1 , %2 : _"]),
    ("nvgpu.tma.prefetch.descriptor", &["% { , predicate = % } : _"]),
    ("nvgpu.tma.async.load", &["%2 [ %3* ] , %1 [ %4 ] to %0 { multicast_mask = %5 } { , predicate = %6 } ..."]),
    ("nvgpu.tma.async.store", &["%0 to %1 [ %2* ] { , predicate = %3 } ..."]),
    ("nvgpu.warpgroup.mma.init.accumulator", &["-> result"]),
    ("nvgpu.warpgroup.mma.store", &["% , % ..."]),
    ("amdgpu.raw_buffer_load", &["%0 [ %1* ] { sgprOffset %2 } : _* -> result"]),
    ("amdgpu.raw_buffer_atomic_cmpswap", &["%0 , %1 -> %2 [ %3* ] { sgprOffset %4 } : result -> _*"]),
    (
        "amdgpu.raw_buffer_store amdgpu.raw_buffer_atomic_fadd amdgpu.raw_buffer_atomic_fmax \
         amdgpu.raw_buffer_atomic_smax amdgpu.raw_buffer_atomic_umin",
        &["%0 -> %1 [ %2* ] { sgprOffset %3 } : _ -> _*"],
    ),
    ("amdgpu.fat_raw_buffer_cast", &["%0 { validBytes ( %1 ) } { cacheSwizzleStride ( %2 ) } flags : _ to result"]),
    ("amdgpu.gather_to_lds", &["%0 [ %1* ] , %2 [ %3* ] : type:transferType , _*"]),
    ("amdgpu.transpose_load", &["% [ %* ] : _ -> result"]),
    ("amdgpu.sched_barrier amdgpu.memory_counter_wait", &["flags ..."]),
];

const LLVM: &[Row] = &[
    ("llvm.mlir.constant", &["( $:value { : _ } ) : result"]),
    ("llvm.mlir.global", &["flags @:sym_name ( { $:value { : _ } } ) flags { : type:global_type } { region }"]),
    ("llvm.mlir.addressof", &["@:global_name : result"]),
    ("llvm.icmp llvm.fcmp", &["$:predicate %* : _"]),
    ("llvm.extractvalue", &["% [ $*:position ] : _"]),
    ("llvm.insertvalue", &["%1 , %0 [ $*:position ] : _"]),
    ("llvm.getelementptr", &["flags % [ mixed:rawConstantIndices ] : function , type:elem_type"]),
    ("llvm.alloca", &["flags % x type:elem_type : function"]),
    (
        "llvm.load llvm.store",
        &["flags %* { atomic { syncscope ( $:syncscope ) } $:ordering } flags : _* { -> result }"],
    ),
    ("llvm.atomicrmw", &["{ volatile } $:bin_op %* { syncscope ( $:syncscope ) } $:ordering : _*"]),
    ("llvm.cmpxchg", &["flags %* { syncscope ( $:syncscope ) } $:success_ordering $:failure_ordering : _*"]),
    ("llvm.fence", &["{ syncscope ( $:syncscope ) } $:ordering"]),
    ("llvm.call_intrinsic", &["$:intrin ( %* ) : function"]),
    ("llvm.inline_asm", &["flags $:asm_string , $:constraints %* : function"]),
    ("llvm.intr.assume", &["% : _", "% [ ... ] : _"]),
    ("llvm.intr.dbg.value llvm.intr.dbg.declare llvm.intr.dbg.label", &["... { % } ..."]),
    ("llvm.intr.lifetime.start llvm.intr.lifetime.end", &["... % : _"]),
    ("nvvm.barrier nvvm.barrier.arrive", &["{ id = %0 } { number_of_threads = %1 } { $:reductionOp %2 -> result }"]),
    ("nvvm.shfl.sync", &["$:kind %* : _ -> result"]),
    ("nvvm.redux.sync nvvm.match.sync", &["$:kind %* : _ -> result"]),
    ("nvvm.vote.sync", &["$:kind %* -> result"]),
    ("nvvm.elect.sync", &["%* -> result"]),
    ("nvvm.memory.barrier", &["$:scope"]),
    ("nvvm.cp.async.shared.global", &["%* , $:size , cache = $:modifier { , % } : _*"]),
    ("nvvm.cp.async.wait.group nvvm.cp.async.bulk.wait_group nvvm.wgmma.wait.group.sync.aligned", &["$:n"]),
    (
        "nvvm.cp.async.bulk.tensor.shared.cluster.global",
        &["%0 , %1 , %3 , box [ %2* ] { im2col [ %4* ] } { multicast_mask = %5 } { l2_cache_hint = %6 } \
           { predicate = %7 } ..."],
    ),
    (
        "nvvm.cp.async.bulk.tensor.global.shared.cta nvvm.cp.async.bulk.tensor.reduce",
        &["%0 , %1 , box [ %2* ] { l2_cache_hint = %3 } { , predicate = %4 } ..."],
    ),
    ("nvvm.cp.async.bulk.tensor.prefetch", &["%0 , box [ %1* ] { im2col [ %2* ] } { l2_cache_hint = %3 } ..."]),
    (
        "nvvm.cp.async.bulk.shared.cluster.global nvvm.cp.async.bulk.shared.cluster.shared.cta",
        &["%0 , %1 , %2 , %3 { multicast_mask = %4 } { l2_cache_hint = %5 } ..."],
    ),
    ("nvvm.cp.async.bulk.global.shared.cta", &["%0 , %1 , %2 { l2_cache_hint = %3 } { byte_mask = %4 } ..."]),
    (
        "nvvm.wgmma.mma_async",
        &["%1 , %2 , %0 , $:shape , D [ ... ] , A [ $:typeA , $:scaleA , $:layoutA ] , \
           B [ $:typeB , $:scaleB , $:layoutB ] : _ -> result"],
    ),
    ("nvvm.tcgen05.commit", &["% { , multicast_mask = % } ..."]),
    ("nvvm.tcgen05.mma", &["%0 , %1 , %2 , %3 , %4 { scale = %5 } { mask = %6 } ..."]),
    ("nvvm.wmma.store", &["%0 , %2 , %1* : _*"]),
    ("nvvm.mma.sync", &["A [ %* ] B [ %* ] C [ %* ] : function"]),
    (
        "nvvm.mbarrier.init nvvm.mbarrier.init.shared nvvm.mbarrier.arrive.expect_tx nvvm.mbarrier.arrive.expect_tx.shared",
        &["%* { , predicate:predicated = % } : _* { -> result }"],
    ),
    (
        "rocdl.s.waitcnt rocdl.waitcnt rocdl.s.wait.dscnt rocdl.s.wait.loadcnt rocdl.s.wait.storecnt rocdl.s.setprio \
         rocdl.s.sleep rocdl.s.nop rocdl.sched.barrier rocdl.sched.group.barrier rocdl.iglp.opt \
         rocdl.s.barrier.signal rocdl.s.barrier.wait",
        &["{ id = } $*:immediates"],
    ),
];

const SPIRV: &[Row] = &[
    (
        "spirv.GlobalVariable",
        &["@:sym_name { initializer ( @:initializer ) } { bind ( $:descriptor_set , $:binding ) } \
           { built_in ( $:built_in ) } : type:type"],
    ),
    ("spirv.SpecConstant", &["@:sym_name { spec_id ( $:spec_id ) } = $:default_value ..."]),
    ("spirv.mlir.addressof", &["@:variable : result"]),
    ("spirv.mlir.referenceof", &["@:spec_const : result"]),
    ("spirv.EntryPoint", &["$:execution_model @:fn ..."]),
    ("spirv.ExecutionMode", &["@:fn $:execution_mode { , $*:values }"]),
    ("spirv.CL.printf", &["% { , } { ( %* ) } %* : _* -> result"]),
    ("spirv.Variable", &["{ init ( % ) } : result"]),
    ("spirv.Load spirv.Store", &["$:storage %* { [ ... ] } : result"]),
    (
        "spirv.AccessChain spirv.PtrAccessChain spirv.InBoundsPtrAccessChain spirv.InBoundsAccessChain",
        &["% [ %* ] : _* { -> result }"],
    ),
    ("spirv.CompositeExtract", &["% [ $*:indices ] : _"]),
    ("spirv.CompositeInsert", &["% , % [ $*:indices ] : _ into result"]),
    ("spirv.VectorExtractDynamic", &["% [ % ] : _*"]),
    ("spirv.VectorInsertDynamic", &["%1 , %0 [ %2 ] : _*"]),
    ("spirv.VectorShuffle", &["[ $*:components ] %* : _* -> result"]),
    (
        "spirv.ControlBarrier spirv.INTEL.ControlBarrierArrive spirv.INTEL.ControlBarrierWait",
        &["$:execution_scope { , } $:memory_scope { , } $:memory_semantics"],
    ),
    ("spirv.MemoryBarrier", &["$:memory_scope , $:memory_semantics"]),
    ("spirv.Atomic* spirv.EXT.Atomic*", &["$:memory_scope $:semantics { $:unequal_semantics } %* : _"]),
    (
        "spirv.Group* spirv.KHR.Group*",
        &["$:execution_scope { $:group_operation } %* { cluster_size ( % ) } { : _* } { -> result }"],
    ),
];

const TRITON: &[Row] = &[
    ("tt.get_program_id tt.get_num_programs", &["$:axis : result"]),
    ("tt.gather", &["% [ % ] : function"]),
    ("tt.atomic_rmw", &["$:atomic_rmw_op , $:sem , $:scope , %* : function"]),
    ("tt.atomic_load tt.atomic_store tt.atomic_cas", &["$:sem , $:scope , %* : _* { -> result }"]),
    ("tt.atomic_poll", &["$:sem , $:scope , %* { timeout % } : _* -> result"]),
    ("tt.make_tensor_ptr tt.advance", &["% { , [ %* ] }* : result"]),
    ("tt.make_tensor_descriptor", &["% { , [ %* ] }* : _ , result:tt.tensordesc"]),
    ("ttng.reinterpret_tensor_descriptor", &["% : _ to result:tt.tensordesc"]),
    (
        "tt.descriptor_load tt.experimental_descriptor_load tt.descriptor_gather",
        &["% [ %* ] flags : result* { -> result }", "% [ %* ] : function"],
    ),
    ("tt.descriptor_store tt.experimental_descriptor_store", &["%0 [ %2* ] , %1 : _*"]),
    ("tt.descriptor_scatter", &["% [ %* ] , % : _*"]),
    ("tt.descriptor_reduce", &["$:kind , %0 [ %2* ] , %1 : _*"]),
    ("tt.elementwise_inline_asm", &["$:asm_string { %* : _* } -> result*"]),
    ("ttg.async_copy_global_to_local", &["%0 , %1 { mask %2 } { other %3 } flags ..."]),
    ("ttg.warp_specialize", &["( %* ) default region { partition num_warps ( ... ) region }* : function"]),
    ("amdg.buffer_atomic_cas amdgpu.buffer_atomic_cas", &["$:sem , $:scope , %2 , %3 , %0 [ %1 ] { stride = %4 } ..."]),
    ("ttng.async_tma_copy_global_to_local ttng.async_tma_gather", &["%0 [ %1* ] %3 , %2 , %4 flags ..."]),
    ("ttng.async_tma_copy_local_to_global ttng.async_tma_scatter", &["%0 [ %1* ] %2 ..."]),
    ("ttng.async_tma_reduce", &["$:kind , %0 [ %1* ] %2 ..."]),
    ("ttng.tensormap_create", &["%0 , %1 , [ %2* ] , [ %3* ] , [ %4* ] , [ %5* ] ..."]),
    (
        "amdg.buffer_load amdgpu.buffer_load",
        &["%0 [ %1 ] { , %3 } { , %4 } { cacheModifier = $:cache } { stride = %2 } ..."],
    ),
    (
        "amdg.buffer_store amdgpu.buffer_store",
        &["%0 , %1 [ %2 ] { , %4 } { cacheModifier = $:cache } { stride = %3 } ..."],
    ),
    (
        "amdg.buffer_atomic_rmw amdgpu.buffer_atomic_rmw",
        &["$:atomic_rmw_op , $:sem , $:scope , %2 , %0 [ %1 ] { , %4 } { stride = %3 } ..."],
    ),
    (
        "amdg.buffer_load_to_local amdgpu.buffer_load_to_local",
        &["%1 [ %2 ] { mask = %3 } { other = %4 } { stride = %5 } { cacheModifier = $:cache } into %0 ..."],
    ),
];

const TABLES: &[&[Row]] = &[STRUCTURE, ARITHMETIC, MEMORY, VECTOR, GPU, LLVM, SPIRV, TRITON];

/// The formats to try, in order.
pub fn of(name: &str) -> impl Iterator<Item = &'static Steps> {
    fn split(formats: &[&'static str]) -> Vec<Steps> {
        formats.iter().map(|format| format.split_whitespace().collect()).collect()
    }
    static FALLBACK: LazyLock<Vec<Steps>> = LazyLock::new(|| split(COMMON));
    static OWN: LazyLock<Names<Vec<Steps>>> = LazyLock::new(|| {
        let rows = TABLES.iter().copied().flatten();
        rows.flat_map(|(names, formats)| names.split_whitespace().map(|name| (name, split(formats)))).collect()
    });
    OWN.get(name).into_iter().flatten().chain(FALLBACK.iter())
}
