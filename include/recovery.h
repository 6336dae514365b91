// What stands in for host code that does not compile. src/front/source/recovery says when it is used.
//
// All of the stand-in is `__host__`, so that clang refuses any use of it in device code.
#pragma once

// In the host's half a use of the stand-in yields anything, and may change all that it is given.
#ifdef __RADDLE_HOST_HALF
extern "C" struct __raddle_stand_in *__raddle_undeclared(...);
// An object is refused. The real function might call it, as one does a lambda, and its code would be compiled only then.
template <class T> const volatile void *__raddle_given(T &operand) {
  static_assert(!__is_class(T) || __is_base_of(__raddle_stand_in, T), "an object is given to a name that is not declared");
  return (const volatile void *)__builtin_addressof(operand);
}
#define __RADDLE_USE(...) return *__raddle_undeclared(__VA_ARGS__);
#define __RADDLE_TAKE(...) __raddle_undeclared(__VA_ARGS__);
#define __RADDLE_YIELD(T)          \
  alignas(T) char bytes[sizeof(T)]; \
  __raddle_undeclared(bytes);       \
  return static_cast<T &&>(*(T *)bytes);
#else
#define __RADDLE_USE(...) __builtin_unreachable();
#define __RADDLE_TAKE(...)
#define __RADDLE_YIELD(T) __builtin_unreachable();
#endif

// The operators are friends, so that only an operand that is a stand-in finds them: anything converts to one.
#define __RADDLE_STAND_IN_OPERATOR(op)                                                                        \
  friend __raddle_stand_in &operator op(const __raddle_stand_in &a, const __raddle_stand_in &) { return *a; } \
  template <class T> friend __raddle_stand_in &operator op(const __raddle_stand_in &a, const T &b) { return a(b); } \
  template <class T> friend __raddle_stand_in &operator op(const T &a, const __raddle_stand_in &b) { return b(a); }

struct alignas(__RADDLE_STAND_IN_BYTES & -__RADDLE_STAND_IN_BYTES) __raddle_stand_in {
  char __raddle_bytes[__RADDLE_STAND_IN_BYTES];
  __raddle_stand_in() {}
  template <class... T> __raddle_stand_in(T &&...all) { __RADDLE_TAKE(__raddle_given(all)...) }
  template <class T> operator T() const { __RADDLE_YIELD(T) }
  template <class... T> __raddle_stand_in &operator()(T &&...all) const { __RADDLE_USE(__raddle_given(all)...) }
  template <class T> __raddle_stand_in &operator[](T &&index) const { return (*this)(index); }
  __raddle_stand_in *operator->() const { return &**this; }
  __raddle_stand_in &operator*() const { __RADDLE_USE() }
  bool operator!() const { __RADDLE_YIELD(bool) }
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
