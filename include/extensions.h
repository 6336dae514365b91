// What nvcc has and clang does not, whichever headers stand for the runtime.
#pragma once

// A hint to the cache changes nothing that is checked. Clang has a few of these, for the built-in types.
#define __RADDLE_HINTED_LOAD(name) template <class T> __RADDLE_INLINE T name(const T *from) { return *from; }
#define __RADDLE_HINTED_STORE(name) \
  template <class T, class Value> __RADDLE_INLINE void name(T *to, Value value) { *to = value; }
__RADDLE_HINTED_LOAD(__ldca) __RADDLE_HINTED_LOAD(__ldcg) __RADDLE_HINTED_LOAD(__ldcs) __RADDLE_HINTED_LOAD(__ldcv)
__RADDLE_HINTED_LOAD(__ldlu)
__RADDLE_HINTED_STORE(__stcg) __RADDLE_HINTED_STORE(__stcs) __RADDLE_HINTED_STORE(__stwb) __RADDLE_HINTED_STORE(__stwt)

template <class A, class B> static inline __host__ auto min(A a, B b) -> decltype(a < b ? a + b : 0) { return b < a ? b : a; }
template <class A, class B> static inline __host__ auto max(A a, B b) -> decltype(a < b ? a + b : 0) { return a < b ? b : a; }
