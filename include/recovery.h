// What stands in for host code that does not compile. src/front/source/recovery says when it is used.
//
// All of the stand-in is `__host__`, so that clang refuses any use of it in device code. None of it ever runs.
#pragma once

// The operators are friends, so that only an operand that is a stand-in finds them: anything converts to one.
#define __RADDLE_STAND_IN_OPERATOR(op)                                                                           \
  friend __raddle_stand_in &operator op(const __raddle_stand_in &a, const __raddle_stand_in &) { return *a; }    \
  template <class T> friend __raddle_stand_in &operator op(const __raddle_stand_in &a, const T &) { return *a; } \
  template <class T> friend __raddle_stand_in &operator op(const T &, const __raddle_stand_in &b) { return *b; }

struct alignas(__RADDLE_STAND_IN_BYTES & -__RADDLE_STAND_IN_BYTES) __raddle_stand_in {
  char __raddle_bytes[__RADDLE_STAND_IN_BYTES];
  __raddle_stand_in() {}
  template <class... T> __raddle_stand_in(T &&...) {}
  template <class T> operator T() const { __builtin_unreachable(); }
  template <class... T> __raddle_stand_in &operator()(T &&...) const { __builtin_unreachable(); }
  template <class T> __raddle_stand_in &operator[](T &&) const { __builtin_unreachable(); }
  __raddle_stand_in *operator->() const { __builtin_unreachable(); }
  __raddle_stand_in &operator*() const { __builtin_unreachable(); }
  bool operator!() const { __builtin_unreachable(); }
  __RADDLE_STAND_IN_OPERATOR(==) __RADDLE_STAND_IN_OPERATOR(!=) __RADDLE_STAND_IN_OPERATOR(<)
  __RADDLE_STAND_IN_OPERATOR(>) __RADDLE_STAND_IN_OPERATOR(<=) __RADDLE_STAND_IN_OPERATOR(>=)
  __RADDLE_STAND_IN_OPERATOR(+) __RADDLE_STAND_IN_OPERATOR(-) __RADDLE_STAND_IN_OPERATOR(*)
  __RADDLE_STAND_IN_OPERATOR(/) __RADDLE_STAND_IN_OPERATOR(%) __RADDLE_STAND_IN_OPERATOR(|)
  __RADDLE_STAND_IN_OPERATOR(&)
  __RADDLE_STAND_IN_MEMBERS
};

// Takes the place of code that is cut out.
__raddle_stand_in __raddle_host_only();

// Holds a `__shared__` object without constructing it.
template <class T> union __raddle_storage {
  T __raddle_object;
  __attribute__((device)) __raddle_storage() {}
  __attribute__((device)) ~__raddle_storage() {}
};
