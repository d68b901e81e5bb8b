// The quirks of host compilers and their run-time libraries, as far as generated source has to meet them.
// tests/codegen/compilers_test.cpp shows two of the miscompilations.
#pragma once

#include <stdint.h>

//: c_library
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

//: simd_is_a_hint
#ifdef __clang__
#pragma clang diagnostic ignored "-Wpass-failed"  // `omp simd` is a hint
#endif

//: noipa
#ifdef __clang__
#pragma clang diagnostic ignored "-Wunknown-attributes"  // noipa is for g++
#endif

//: ieee_arithmetic
#if defined(__clang__) && (defined(__x86_64__) || defined(__FAST_MATH__))
#pragma float_control(precise, on)  // like the next pragma, this undoes -ffast-math
#elif defined(__GCC_IEC_559) && __GCC_IEC_559 == 0
#pragma GCC optimize("no-fast-math", "no-math-errno", "no-trapping-math")
#endif

//: constant_comparisons
#pragma GCC diagnostic ignored "-Wtype-limits"
#pragma GCC diagnostic ignored "-Wtautological-compare"

//: fixed_arrays
#pragma GCC diagnostic ignored "-Warray-bounds"  // g++ cannot follow masks and tile bounds

//: vector_types
#pragma GCC diagnostic ignored "-Wpsabi"  // no vector crosses this file's interface
#if __GNUC__ >= 12
#pragma GCC optimize("ira-region=all")  // or an epilogue's invariants make the microkernel spill
#endif

#ifndef WEFT_ISO

//: keep_branch !@iso
static inline void keep_branch() { asm(""); }  // g++ 12 would make the branch a masked gather, with a wrong mask

#else

//: keep_branch @iso
static inline void keep_branch() { [[maybe_unused]] volatile bool taken = true; }  // g++ 12 would mask it wrongly

#endif

//: indirect
// A call through this is never inlined, and g++ 12 cannot wrongly conclude that it has no effect.
template <class Function> static Function* indirect(Function* function) {
  Function* volatile unknown = function;
  return unknown;
}

//: nanoseconds
#ifdef _OPENMP
#include <omp.h>
static int64_t nanoseconds() { return int64_t(omp_get_wtime() * 1e9); }
#else
#include <time.h>
static int64_t nanoseconds() { return int64_t(double(clock()) * (1e9 / CLOCKS_PER_SEC)); }
#endif

//: max_threads
#ifdef _OPENMP
#include <omp.h>
static int64_t max_threads() { return omp_get_max_threads(); }
#else
static int64_t max_threads() { return 1; }
#endif

#ifndef WEFT_ISO

//: guard_forks !@iso
#if defined(_OPENMP) && defined(__linux__) && !defined(__clang__)
// A fork copies no threads, and g++'s OpenMP would wait for them. So the child of a threaded process uses none.
#include <omp.h>
extern "C" int pthread_atfork(void (*)(), void (*)(), void (*)()) noexcept;
extern "C" [[gnu::weak]] char __libc_single_threaded;
static bool had_threads() { return !&__libc_single_threaded || !__libc_single_threaded; }
static void after_fork() { omp_set_max_active_levels(had_threads() ? 0 : omp_get_max_active_levels()); }
[[gnu::constructor]] static void guard_forks() { pthread_atfork(nullptr, nullptr, after_fork); }
#endif

#else

//: guard_forks @iso
#if defined(_OPENMP) && __GLIBC_MINOR__ >= 32 && !defined(__clang__)
// A fork copies no threads, and g++'s OpenMP would wait for them. So the child of a threaded process uses none.
#include <omp.h>
#include <pthread.h>
#include <sys/single_threaded.h>
static void after_fork() { omp_set_max_active_levels(__libc_single_threaded ? omp_get_max_active_levels() : 0); }
[[maybe_unused]] static const int fork_guard = pthread_atfork(nullptr, nullptr, after_fork);
#endif

#endif
