// GPUVerify's annotations, for OpenCL C, CUDA and HIP. src/intrinsics/hints gives the `__raddle_` functions their meaning.
#pragma once

#ifdef __OPENCL_C_VERSION__
#define __RADDLE_EXTERN
#define __RADDLE_HELPER static inline __attribute__((overloadable, nodebug))
#else
#define __RADDLE_EXTERN extern "C" __attribute__((device))
#define __RADDLE_HELPER static inline __attribute__((device, nodebug))
// Without debug information of their own, these functions are reported at the line that calls them.
#define __RADDLE_INLINE inline __attribute__((device, nodebug))
#define __RADDLE_ANYWHERE inline __attribute__((host, device, nodebug))
#endif

__RADDLE_EXTERN void __raddle_requires(bool);
__RADDLE_EXTERN void __raddle_assume(bool);
__RADDLE_EXTERN void __raddle_assert(bool);
__RADDLE_EXTERN unsigned long __raddle_unknown(void);

// Facts. The C library has an `__assert` of its own, so that one is an overload and no macro.
#define __requires(...) __raddle_requires(__VA_ARGS__)
#define __global_requires(...) __raddle_requires(__VA_ARGS__)
#define __assume(...) __raddle_assume(__VA_ARGS__)
// Clang drops a promise that makes a call, and reading `threadIdx.x` is one.
#define __builtin_assume(...) ({ bool __raddle_holds = (bool)(__VA_ARGS__); __builtin_assume(__raddle_holds); })
#define __global_assert(...) __raddle_assert(__VA_ARGS__)
__RADDLE_HELPER void __assert(bool holds) { __raddle_assert(holds); }

// Hints are erased, since raddle finds its own invariants. They stand in loop conditions, so each is an expression.
#define __invariant(...) 1
#define __global_invariant(...) 1
#define __candidate_invariant(...) 1
#define __candidate_global_invariant(...) 1
#define __function_wide_invariant(...) 1
#define __function_wide_candidate_invariant(...) 1
#define __ensures(...) 1
#define __global_ensures(...) 1
#define __reads_from(...) 1
#define __writes_to(...) 1
#define __read_permission(...) 1
#define __write_permission(...) 1
#define __array_snapshot(...) 1
#define __barrier_invariant(...) 1
#define __barrier_invariant_binary(...) 1
#define __barrier_invariant_1(...) 1
#define __barrier_invariant_2(...) 1
#define __barrier_invariant_3(...) 1
#define __barrier_invariant_4(...) 1
#define __barrier_invariant_5(...) 1
#define __barrier_invariant_6(...) 1
#define __barrier_invariant_7(...) 1
#define __barrier_invariant_8(...) 1
#define __barrier_invariant_9(...) 1
#define __barrier_invariant_10(...) 1
#define __barrier_invariant_11(...) 1
#define __barrier_invariant_12(...) 1
#define __barrier_invariant_13(...) 1
#define __barrier_invariant_14(...) 1
#define __barrier_invariant_15(...) 1
#define __barrier_invariant_16(...) 1
#define __barrier_invariant_17(...) 1
#define __barrier_invariant_18(...) 1
#define __barrier_invariant_19(...) 1
#define __barrier_invariant_20(...) 1
#define __barrier_invariant_binary_1(...) 1
#define __barrier_invariant_binary_2(...) 1
#define __barrier_invariant_binary_3(...) 1
#define __barrier_invariant_binary_4(...) 1

// What facts are made of.
#define __implies(premise, ...) (!(premise) || (__VA_ARGS__))
#define __ite(condition, if_true, if_false) ((condition) ? (if_true) : (if_false))
#define __is_pow2(x) (((x) & ((x) - 1)) == 0)
#define __mod_pow2(x, power) ((x) & ((power) - 1))
__RADDLE_HELPER bool __enabled(void) { return true; }
__RADDLE_HELPER bool __dominator_enabled(void) { return true; }

#define __RADDLE_ADD(name, T)                                  \
  __RADDLE_HELPER T __add_noovfl_##name(T a, T b) {            \
    T sum;                                                     \
    __raddle_assume(!__builtin_add_overflow(a, b, &sum));      \
    return sum;                                                \
  }
__RADDLE_ADD(char, char) __RADDLE_ADD(unsigned_char, unsigned char)
__RADDLE_ADD(short, short) __RADDLE_ADD(unsigned_short, unsigned short)
__RADDLE_ADD(int, int) __RADDLE_ADD(unsigned_int, unsigned int)
__RADDLE_ADD(long, long) __RADDLE_ADD(unsigned_long, unsigned long)

// Terms about a second thread or the verifier's own state are unknown, so neither a proof nor a fault rests on them.
#define __RADDLE_UNKNOWN(result, name, operand) \
  __RADDLE_HELPER result name(operand) { return (result)__raddle_unknown(); }
#define __RADDLE_ABOUT_THREADS(T)        \
  __RADDLE_UNKNOWN(T, __other_##T, T x)  \
  __RADDLE_UNKNOWN(bool, __uniform_##T, T x) __RADDLE_UNKNOWN(bool, __distinct_##T, T x)
#define __RADDLE_ABOUT_ACCESSES(pointer)                                                                    \
  __RADDLE_UNKNOWN(bool, __read, pointer) __RADDLE_UNKNOWN(bool, __write, pointer)                          \
  __RADDLE_UNKNOWN(bool, __no_read, pointer) __RADDLE_UNKNOWN(bool, __no_write, pointer)                    \
  __RADDLE_UNKNOWN(long, __read_offset_bytes, pointer) __RADDLE_UNKNOWN(long, __write_offset_bytes, pointer) \
  __RADDLE_UNKNOWN(long, __ptr_offset_bytes, pointer)

__RADDLE_ABOUT_THREADS(int)
__RADDLE_ABOUT_THREADS(bool)
__RADDLE_ABOUT_THREADS(float)
__RADDLE_UNKNOWN(bool, __exclusive, bool x)
#ifdef __OPENCL_C_VERSION__
__RADDLE_UNKNOWN(bool, __all, bool x)
__RADDLE_ABOUT_ACCESSES(const volatile __global void *p)
__RADDLE_ABOUT_ACCESSES(const volatile __local void *p)
__RADDLE_ABOUT_ACCESSES(const volatile __constant void *p)
#else
__RADDLE_ABOUT_ACCESSES(const volatile void *p)
#endif
#define __same_group ((bool)__raddle_unknown())
#define __read_implies(pointer, ...) __implies(__read(pointer), __VA_ARGS__)
#define __write_implies(pointer, ...) __implies(__write(pointer), __VA_ARGS__)
#define __add_noovfl(...) ((bool)__raddle_unknown())
#define __requires_fresh_array(...) __raddle_assume(__raddle_unknown())
