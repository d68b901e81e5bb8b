#include "codegen/snippets.h"

namespace weft {
namespace {

// clang-format off
constexpr Snippet kSnippets[] = {
    {"kBadExtents", "constexpr int kBadExtents = 1;"},
    {"kNoMemory", "constexpr int kNoMemory = 2;"},
    {"kBadIndex", "constexpr int kBadIndex = 3;"},
    {"kNoTarget", "constexpr int kNoTarget = 4;"},
    {"last_error", "thread_local char last_error[256];"},
    {"fail", R"(template <class... Numbers> int fail(int code, const char* format, Numbers... numbers) {
  __builtin_snprintf(last_error, sizeof last_error, format, static_cast<long long>(numbers)..., 0);
  return code;
})"},
    {"minus_zero", "[[gnu::used]] float minus_zero = -0.0f;  // adding it changes no number, which the compiler cannot know"},
    {"rounded", "template <class T> T rounded(T product) { return product + minus_zero; }  // fuses with no other addition"},
    {"unseen", "template <class T> T unseen(T bound) { return bound + minus_zero; }  // g++ blends a bound that it sees"},
    {"min", "template <class T> T min(T a, T b) { return b < a ? b : a; }"},
    {"max", "template <class T> T max(T a, T b) { return a < b ? b : a; }"},
    {"minimum", R"(// The two orders differ for NaN and for zeros, where joining their bits gives NaN and -0.
template <class T> T minimum(T a, T b) {
  auto bits = [](T x) {
    if constexpr (sizeof(T) == 4) return __builtin_bit_cast(int32_t, x);
    else if constexpr (sizeof(T) == 8) return __builtin_bit_cast(int64_t, x);
    else return decltype(x < x)(x);
  };
  return __builtin_bit_cast(T, bits(min(a, b)) | bits(min(b, a)));
})"},
    {"maximum", R"(// The addition passes NaN on, and puts 0 above -0.
template <class T> T maximum(T a, T b) {
#ifdef __AVX512DQ__
  if constexpr (sizeof(T) == 64) {
    if constexpr (sizeof(a[0]) == 4) {
      const auto both_are_numbers = __builtin_ia32_cmpps512_mask(a, b, 7, -1, 4);
      return __builtin_ia32_rangeps512_mask(a, b, 5, T{} + __builtin_nanf(""), both_are_numbers, 4);
    }
  }
#endif
  return max(a, b) + (max(b, -b) > 0 ? -T{} : b);
})"},
    {"positive_part", "template <class T> T positive_part(T a) { return a <= 0 ? T{} : a; }  // passes NaN on"},
    {"min_number", "template <class T> T min_number(T a, T b) { return a != a ? b : min(a, b); }  // skips NaN"},
    {"max_number", "template <class T> T max_number(T a, T b) { return a != a ? b : max(a, b); }  // skips NaN"},
    {"is_nan", "template <class T> auto is_nan(T a) { return a != a; }"},
    {"magnitude", "template <class T> T magnitude(T a) { return max(a, -a) + T{}; }  // the addition turns -0 into 0"},
    {"wrap_add", "template <class T> T wrap_add(T a, T b) { return T(uint64_t(a) + uint64_t(b)); }"},
    {"wrap_sub", "template <class T> T wrap_sub(T a, T b) { return T(uint64_t(a) - uint64_t(b)); }"},
    {"wrap_mul", "template <class T> T wrap_mul(T a, T b) { return T(uint64_t(a) * uint64_t(b)); }"},
    {"dot_pairs", R"(// Two products at once: the 16-bit halves of `pair` times the bytes of `weights`.
template <class T> T dot_pairs(int64_t pair, int64_t weights, int64_t sum) {
  return T(uint64_t(sum) + int16_t(pair) * int8_t(weights) + int16_t(pair >> 16) * int8_t(weights >> 8));
})"},
    {"Lanes", "template <class T, int kBytes> struct Lanes { typedef T Type __attribute__((vector_size(kBytes))); };"},
    {"dot_halves", R"(// Two products at once, of the 16-bit halves.
template <class T> T dot_halves(int64_t left, int64_t right, int64_t sum) {
  return T(uint64_t(sum) + int16_t(left) * int16_t(right) + int16_t(left >> 16) * int16_t(right >> 16));
})"},
    {"dot_halves_in_lanes", R"(template <class V> [[gnu::always_inline]] inline V dot_halves_in_lanes(V left, V right, V sums) {
#ifdef __SSE2__
  if constexpr (sizeof(sums[0]) == 4 && sizeof(V) >= 16) {
    using Halves = typename Lanes<short, sizeof(V)>::Type;
    using Words = typename Lanes<unsigned, sizeof(V)>::Type;
    [[maybe_unused]] const auto add = [&](V products) { return V(Words(sums) + Words(products)); };
    if constexpr (sizeof(V) == 16) return add(__builtin_ia32_pmaddwd128(Halves(left), Halves(right)));
#ifdef __AVX2__
    if constexpr (sizeof(V) == 32) return add(__builtin_ia32_pmaddwd256(Halves(left), Halves(right)));
#endif
#if defined(__AVX512BW__) && defined(__clang__)
    if constexpr (sizeof(V) == 64) return add(__builtin_ia32_pmaddwd512(Halves(left), Halves(right)));
#elif defined(__AVX512VNNI__) && !defined(__clang__)
    if constexpr (sizeof(V) == 64) return __builtin_ia32_vpdpwssd_v16si(sums, left, right);
#elif defined(__AVX512BW__)
    if constexpr (sizeof(V) == 64) return add(__builtin_ia32_pmaddwd512_mask(Halves(left), Halves(right), V{}, -1));
#endif
  }
#endif
  for (unsigned lane = 0; lane < sizeof(V) / sizeof(sums[0]); ++lane)
    sums[lane] = dot_halves<int64_t>(left[lane], right[lane], sums[lane]);
  return sums;
})"},
    {"dot_pairs_in_lanes", R"(template <class V, class W> [[gnu::always_inline]] inline V dot_pairs_in_lanes(V pairs, W weights, V sums) {
  if constexpr (sizeof(pairs[0]) == 4 && sizeof(weights[0]) == 2) {
    using Halves = typename Lanes<short, sizeof(V)>::Type;
    V wide = V(__builtin_convertvector(typename Lanes<signed char, sizeof(W)>::Type(weights), Halves));
#if defined(__AVX2__) && !defined(__clang__)  // g++ widens in two parts unless it is told
    using Bytes [[maybe_unused]] = typename Lanes<char, sizeof(W)>::Type;
    if constexpr (sizeof(V) == 32) wide = V(__builtin_ia32_pmovsxbw256(Bytes(weights)));
#ifdef __AVX512BW__
    if constexpr (sizeof(V) == 64) wide = V(__builtin_ia32_pmovsxbw512_mask(Bytes(weights), Halves{}, -1));
#endif
#endif
    return dot_halves_in_lanes(pairs, wide, sums);
  }
  for (unsigned lane = 0; lane < sizeof(V) / sizeof(sums[0]); ++lane)
    sums[lane] = dot_pairs<int64_t>(pairs[lane], weights[lane], sums[lane]);
  return sums;
})"},
    {"add_product", R"(// In a sum that is spelled out, g++ would move the sums about, and keep what it loaded until it has to spill.
template <class V> [[gnu::always_inline]] inline V add_product(V sum, V a, V b) {
#if defined(__FMA__) && !defined(__clang__)
  if constexpr (sizeof(V) == 32) {
    if constexpr (sizeof(a[0]) == 4) asm("vfmadd231ps {%1, %2, %0|%0, %2, %1}" : "+x"(sum) : "xm"(a), "x"(b) : "memory");
    if constexpr (sizeof(a[0]) == 8) asm("vfmadd231pd {%1, %2, %0|%0, %2, %1}" : "+x"(sum) : "xm"(a), "x"(b) : "memory");
    return sum;
  }
#endif
  return sum + a * b;
})"},
    {"div_invariant", R"(// a / b for a `b` whose reciprocal a loop computes once. One correction of the product rounds it as the division
// would, as long as nothing leaves the normal numbers.
template <class V> [[gnu::always_inline]] inline V div_invariant(V a, V b) {
#ifdef __AVX512F__
  if constexpr (sizeof(V) == 64 && sizeof(a[0]) == 4) {
    typedef uint32_t Bits __attribute__((vector_size(64)));
    typedef int Words __attribute__((vector_size(64)));
    const auto exponent = [](V x) { return Bits(x) + Bits(x) - (63U << 24); };  // plus 64, in the highest byte
    const Bits limit = exponent(b) - (32U << 24) < 64U << 24 ? Bits{} + (128U << 24) : Bits{};
    const V inverse = 1.0f / b;
    const V guess = a * inverse;
    const V rest = __builtin_ia32_vfmaddps512_mask(guess, -b, a, -1, 4);
    if (__builtin_expect(__builtin_ia32_ucmpd512_mask(Words(exponent(a)), Words(limit), 5, -1) == 0, 1))
      return __builtin_ia32_vfmaddps512_mask(rest, inverse, guess, -1, 4);
  }
#endif
  return a / b;
})"},
    {"wrap_abs", "template <class T> T wrap_abs(T a) { return a < 0 ? wrap_sub<T>(0, a) : a; }"},
    {"int_div", R"(// Dividing by 0 gives 0, and the one quotient that overflows wraps.
template <class T> T int_div(T a, T b) { return b == 0 || (T(-1) < T(1) && b == T(-1)) ? wrap_mul(a, b) : T(a / b); })"},
    {"int_rem", R"(template <class T> T int_rem(T a, T b) {
  if (sizeof(T) == 8 && a > 0 && a < b) return a;  // as most indices are, and a long division is slow
  return b == 0 || (T(-1) < T(1) && b == T(-1)) ? T(0) : T(a % b);
})"},
    {"floor_div", "int64_t floor_div(int64_t a, int64_t b) { return int_div(a, b) - (int_rem(a, b) != 0 && (a < 0) != (b < 0)); }"},
    {"ceil_div", "int64_t ceil_div(int64_t a, int64_t b) { return int_div(a, b) + (int_rem(a, b) != 0 && (a < 0) == (b < 0)); }"},
    {"floor_mod", "int64_t floor_mod(int64_t a, int64_t b) { return int_rem(a, b) + (int_rem(a, b) != 0 && (a < 0) != (b < 0) ? b : 0); }"},
    {"div_down", "int64_t div_down(int64_t a, int64_t positive) { return a / positive - (a % positive < 0); }"},
    {"div_up", "int64_t div_up(int64_t a, int64_t positive) { return a / positive + (a % positive > 0); }"},
    {"modulo", "int64_t modulo(int64_t a, int64_t positive) { return a % positive + (a % positive < 0 ? positive : 0); }"},
    {"unsigned_ceil_div", "uint64_t unsigned_ceil_div(uint64_t a, uint64_t b) { return a == 0 || b == 0 ? 0 : (a - 1) / b + 1; }"},
    {"int_pow", R"(template <class T> T int_pow(T base, T exponent) {
  if (exponent < 0) return base == 1 || base == -1 ? (exponent % 2 != 0 ? base : T(1)) : T(0);
  T result = 1;
  for (; exponent != 0; exponent /= 2, base = wrap_mul(base, base)) {
    if (exponent % 2 != 0) result = wrap_mul(result, base);
  }
  return result;
})"},
    {"float_pow", R"(// A large exponent loses its parity as a double, so the sign is settled apart.
double float_pow(double base, int64_t exponent) {
  const double size = __builtin_pow(__builtin_fabs(base), double(exponent));
  return exponent % 2 != 0 ? __builtin_copysign(size, base) : size;
})"},
    {"to_signed", R"(// Truncates and saturates; NaN gives 0. With minus_zero in a bound, g++ takes min and max.
template <class T, class Float> T to_signed(Float x) {
  constexpr T highest = T(INT64_MAX >> (64 - 8 * sizeof(T)));
  constexpr Float limit = -Float(-highest - 1);
  if constexpr (sizeof(T) < sizeof(Float))
    return T(int32_t(min(max(x == x ? x : 0, minus_zero - limit), limit - 1 + minus_zero)));
  return x >= limit ? highest : x > -limit ? T(x) : x < 0 ? T(-highest - 1) : T(0);
})"},
    {"to_unsigned", R"(// Truncates and saturates to the unsigned range; NaN gives 0. With minus_zero in a bound, g++ takes min and max.
template <class T, class Float> T to_unsigned(Float x) {
  constexpr Float limit = 2 * Float(uint64_t(1) << (8 * sizeof(T) - 1));
  if constexpr (sizeof(T) <= 2) return T(int32_t(min(max<Float>(minus_zero, x), limit - 1 + minus_zero)));
  return x >= limit ? T(-1) : x > 0 ? T(uint64_t(x)) : T(0);
})"},
    {"kTooLarge", "constexpr int64_t kTooLarge = int64_t(1) << 62;  // sizes stop here, where no allocation succeeds"},
    {"add_sizes", "int64_t add_sizes(int64_t a, int64_t b) { return a < 0 || b < 0 || a > kTooLarge - b ? kTooLarge : a + b; }"},
    {"mul_sizes", R"(int64_t mul_sizes(int64_t a, int64_t b) {
  return a < 0 || b < 0 || __builtin_mul_overflow(a, b, &a) ? kTooLarge : min(a, kTooLarge);
})"},
    {"Arena", R"(// A call's temporaries. A block of up to 256 MB is kept between calls, so that they touch no fresh pages.
class Arena {
 public:
  explicit Arena(int64_t bytes) : block_(__atomic_exchange_n(&spare_, nullptr, __ATOMIC_ACQ_REL)) {
    if (block_ && *block_ >= bytes && bytes >= 0 && (*block_ <= 16 << 20 || *block_ / 4 <= bytes)) return;
    __builtin_free(block_);
    block_ = bytes < 0 ? nullptr : static_cast<int64_t*>(__builtin_malloc(uint64_t(bytes) + 8 + 4096));
    if (block_) *block_ = bytes;
  }
  Arena(const Arena&) = delete;
  ~Arena() {
    __builtin_free(block_ && *block_ > 256 << 20 ? block_ : __atomic_exchange_n(&spare_, block_, __ATOMIC_ACQ_REL));
  }
  // Large arrays tend to start where a page does, and a load waits for stores to the same place in another page.
  int8_t* data() const {
    return block_ ? reinterpret_cast<int8_t*>(block_ + 1) + (1536 - uintptr_t(block_ + 1)) % 4096 : nullptr;
  }

 private:
  [[gnu::destructor, gnu::used]] static void unload() { __builtin_free(spare_); }
  static inline int64_t* spare_ = nullptr;
  int64_t* block_;  // starts with its size
};)"},
    {"Heap", R"(// Memory whose size or lifetime is not known on entry. What is left at the end of the call is freed then.
class Heap {
 public:
  Heap() = default;
  Heap(const Heap&) = delete;
  ~Heap() {
    while (newest_) release(newest_ + 1);
  }
  template <class T> T* allocate(int64_t bytes) {
    auto* block = static_cast<Block*>(__builtin_malloc(uint64_t(bytes) + sizeof(Block)));
    if (!block) return nullptr;
    block->older = newest_;
    newest_ = block;
    return reinterpret_cast<T*>(block + 1);
  }
  void release(const void* data) {
    Block** link = &newest_;
    while (*link && *link + 1 != data) link = &(*link)->older;
    Block* const block = *link;
    if (block) *link = block->older;
    __builtin_free(block);
  }

 private:
  struct alignas(16) Block { Block* older; };
  Block* newest_ = nullptr;
};)"},
    {"run_share", R"(// In a copy of the closure, what it captured can stay in registers.
template <class Share>
[[gnu::noinline, gnu::noipa, gnu::flatten]] void run_share(Share share, int64_t thread) { share(thread); })"},
    {"on_threads", R"(template <class Share> void on_threads(int64_t count, Share share) {
  if (count == 1) return run_share(share, 0);  // even a region of one thread would take a system call
  #pragma omp parallel for
  for (int64_t thread = 0; thread < count; ++thread) run_share(share, thread);
})"},
    {"splat", R"(template <class V, class T> V splat(T value) {
  auto element = V{}[0];
  element = value;
  return element - V{};
})"},
    {"load", R"(template <class V> V load(const void* from) {
  V lanes;
  __builtin_memcpy(&lanes, from, sizeof lanes);
  return lanes;
})"},
    {"store", "template <class V> void store(void* to, V lanes) { __builtin_memcpy(to, &lanes, sizeof lanes); }"},
    {"low_half", "template <class Half, class V> Half low_half(V lanes) { return load<Half>(&lanes); }"},
    {"high_half", "template <class Half, class V> Half high_half(V lanes) { return load<Half>(reinterpret_cast<Half*>(&lanes) + 1); }"},
    {"first_lanes", R"(template <class Mask> Mask first_lanes(int64_t count) {
  Mask mask{};
  for (int lane = 0; lane < int(sizeof mask / sizeof mask[0]); ++lane) mask[lane] = lane < count ? -1 : 0;
  return mask;
})"},
    {"load_some", R"(template <int count, class V, class T> V load_some(const T* from, V rest) {
  __builtin_memcpy(&rest, from, count * sizeof(T));
  return rest;
})"},
    {"store_some", "template <int count, class V, class T> void store_some(T* to, V v) { __builtin_memcpy(to, &v, count * sizeof(T)); }"},
    {"load_few", R"(template <class V, class T> [[gnu::noinline, gnu::cold, gnu::pure]] V load_few(const T* from, int64_t count, V rest) {
  __builtin_memcpy(&rest, from, uint64_t(count) * sizeof(T));
  return rest;
})"},
    {"load_first", R"(// Loads the lanes below `count`, and takes the others from `rest`.
template <class V, class T> [[gnu::always_inline]] inline V load_first(const T* from, int64_t count, V rest) {
  constexpr int64_t lanes = sizeof(V) / sizeof(T);
#ifdef __AVX512F__
  if constexpr (sizeof(V) == 64 && sizeof(T) >= 4) {
    typedef float Words __attribute__((vector_size(64)));
    const unsigned mask = (1U << (max<int64_t>(0, min(count, lanes)) * (16 / lanes))) - 1;
    return V(__builtin_ia32_loadups512_mask(reinterpret_cast<const float*>(from), Words(rest), mask));
  }
#elif defined(__AVX2__)
  if constexpr (sizeof(V) == 32 && sizeof(T) >= 4) {
    typedef float Words __attribute__((vector_size(32)));
    typedef int Mask __attribute__((vector_size(32)));
    const Mask mask = Mask{0, 1, 2, 3, 4, 5, 6, 7} < int(max<int64_t>(0, min(count, lanes)) * (8 / lanes));
    return V(mask ? __builtin_ia32_maskloadps256(reinterpret_cast<const Words*>(from), mask) : Words(rest));
  }
#endif
  return count >= lanes ? load<V>(from) : count > 0 ? load_few(from, count, rest) : rest;
})"},
    {"store_few", R"(template <class V, class T> [[gnu::noinline, gnu::cold]] void store_few(T* to, int64_t count, V values) {
  if (count > 0) __builtin_memcpy(to, &values, uint64_t(count) * sizeof(T));
})"},
    {"store_first", R"(// Stores the lanes below `count`.
template <class V, class T> [[gnu::always_inline]] inline void store_first(T* to, int64_t count, V values) {
  constexpr int64_t lanes = sizeof(V) / sizeof(T);
#ifdef __AVX512F__
  if constexpr (sizeof(V) == 64 && sizeof(T) >= 4) {
    typedef float Words __attribute__((vector_size(64)));
    const unsigned mask = (1U << (max<int64_t>(0, min(count, lanes)) * (16 / lanes))) - 1;
    return __builtin_ia32_storeups512_mask(reinterpret_cast<float*>(to), Words(values), mask);
  }
#elif defined(__AVX2__)
  if constexpr (sizeof(V) == 32 && sizeof(T) >= 4) {  // AMD's masked store is slow, so whole vectors avoid it
    typedef float Words __attribute__((vector_size(32)));
    typedef int Mask __attribute__((vector_size(32)));
    const Mask mask = Mask{0, 1, 2, 3, 4, 5, 6, 7} < int(max<int64_t>(0, count) * (8 / lanes));
    if (count < lanes) return __builtin_ia32_maskstoreps256(reinterpret_cast<Words*>(to), mask, Words(values));
  }
#endif
  count >= lanes ? store(to, values) : store_few(to, count, values);
})"},
    {"nanoseconds", R"(extern "C" int read_clock(int, int64_t*) asm("clock_gettime");
int64_t nanoseconds() {
  int64_t time[2];
  read_clock(1, time);  // CLOCK_MONOTONIC
  return time[0] * 1000000000 + time[1];
})"},
    {"until_aligned", "template <class T> int64_t until_aligned(const T* at) { return int64_t(-uintptr_t(at) % 64 / sizeof(T)); }"},
    {"stream", R"(// Stores past the caches, where the processor and the address allow it.
template <class V> [[gnu::always_inline]] inline void stream(void* to, V values) {
#ifdef __AVX__
  if (sizeof(V) >= 32 && uintptr_t(to) % 32 == 0) {
    typedef float Piece __attribute__((vector_size(32), may_alias));
    #pragma GCC unroll 2
    for (unsigned at = 0; at != sizeof(V) / 32; ++at) {
      const Piece piece = load<Piece>(reinterpret_cast<char*>(&values) + 32 * at);
      asm("vmovntps {%1, %0|%0, %1}" : "=m"(static_cast<Piece*>(to)[at]) : "x"(piece));
    }
    return;
  }
#endif
  store(to, values);
})"},
    {"prefetch", R"(void prefetch(const void* from, uintptr_t bytes_ahead) {
  __builtin_prefetch(reinterpret_cast<const void*>(uintptr_t(from) + bytes_ahead));
})"},
    {"prefetch_far", R"(template <class T> void prefetch_far(const T* from, int64_t index) {  // into L2
  __builtin_prefetch(reinterpret_cast<const void*>(uintptr_t(from) + uintptr_t(index) * sizeof(T)), 0, 2);
})"},
    {"finish_streams", R"(void finish_streams() {
#ifdef __AVX__
  asm volatile("sfence" ::: "memory");
#endif
})"},
    {"opaque", R"(// g++ uses the processor's min and max only with a bound that it cannot see.
float opaque(float bound) {
  asm("" : "+r"(bound));
  return bound;
})"},
    {"at_least", "template <class V> V at_least(V a, V bound) { return max(a, splat<V>(opaque(bound[0]))); }"},
    {"at_most", "template <class V> V at_most(V a, V bound) { return min(a, splat<V>(opaque(bound[0]))); }"},
    {"polynomial_exp", R"(// exp(x) = 2^n * exp(r), where r = x - n * ln 2 is small enough for a polynomial.
template <class V> [[gnu::always_inline]] inline V polynomial_exp(V x) {
  typedef uint32_t Bits __attribute__((vector_size(sizeof(V))));
  const V shifted = x * 1.442695f + 12582912.0f;  // 1.5 * 2^23 leaves n in the low bits
  const V n = shifted - 12582912.0f;
  const V r = x - n * 0.693145751953125f - n * 1.4286068e-06f;
  V y = 1.0f + r * (0.9999997f + r * (0.4999915f + r * (0.16667637f + r * (0.041897975f + r * 0.008290307f))));
#ifdef __AVX2__
  if constexpr (sizeof(V) == 32) {  // up to a magnitude of 86, n can be added to the exponent
    const Bits margin = Bits(V{} + 86.0f) - (Bits(x) & 0x7FFFFFFF);  // negative for NaN too
    const bool is_normal = __builtin_ia32_movmskps256(V(margin)) == 0;
    if (__builtin_expect(is_normal, 1)) return V(Bits(y) + (Bits(shifted) << 23));
  }
#endif
  y = x <= -104.0f ? V{} : x >= 89.0f ? V{} + __builtin_inff() : y;  // underflow is slow, and masked inputs are common
#ifdef __AVX512F__
  if constexpr (sizeof(V) == 64) return __builtin_ia32_scalefps512_mask(y, n, y, 0xFFFF, 4);
#endif
  // 2^n as two factors reaches both the subnormal numbers and infinity.
  const Bits both = (Bits(shifted) & Bits(x > -104.0f) & Bits(x < 89.0f)) + 254;
  return y * V(both >> 1 << 23) * V((both - (both >> 1)) << 23);
})"},
    {"polynomial_tanh", R"(// top / (top + gap^2) never passes 1, and the rounding of both polynomials fades as it gets near.
template <class V> [[gnu::always_inline]] inline V polynomial_tanh(V x) {
  typedef uint32_t Bits __attribute__((vector_size(sizeof(V))));
  const Bits sign = Bits(x) & 0x80000000;
  const V a = min(V(Bits(x) ^ sign), splat<V>(opaque(9.1f)));
  const V bend = 0.156123176f + a * (0.143303737f + a * (0.0198276807f + a * (0.00442073261f + a * 0.000428861094f)));
  const V top = a + a * a * bend;
  const V gap = 1.0f + a * (-0.421938658f + a * (0.0712443069f + a * (-0.00567402737f + a * 0.000178397881f)));
  return V(Bits(top / (top + gap * gap)) | sign);
})"},
};
// clang-format on

}  // namespace

std::span<const Snippet> snippets() { return kSnippets; }

}  // namespace weft
