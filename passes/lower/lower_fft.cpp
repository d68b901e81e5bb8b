// Stockham's FFT, on blocks of rows with one in each lane. A real row of even length is transformed as a complex one of
// half that. A length with a large prime factor takes Bluestein's algorithm.
#include "passes/lower/lower_fft.h"

#include <bit>

#include "ir/dialects/array.h"
#include "ir/dialects/copies.h"
#include "ir/dialects/weft_attrs.h"
#include "ir/ranges.h"
#include "passes/analysis/extents.h"
#include "passes/lower/butterflies.h"
#include "passes/lower/row_blocks.h"
#include "passes/transform/loop_ops.h"

namespace weft {
namespace {

using nd::Expr;

// The points of a larger butterfly spill from the registers, so that of a larger prime is a loop. Its work grows with
// the square of the prime, and beyond the second of these takes longer than the two transforms of Bluestein's
// algorithm.
constexpr int64_t kLargestRadix = 10;
constexpr int64_t kLargestPrimeRadix = 256;

Ints primeFactorsOf(int64_t number) {
  Ints primes;
  for (int64_t prime = 2; number > 1; ++prime) {
    for (; number % prime == 0; number /= prime) primes.push_back(prime);
  }
  return primes;
}

// As few as can be, and about equally large, with the largest last.
Ints radicesOf(int64_t length) {
  if (length == 1) return {};
  const Ints primes = primeFactorsOf(length);
  for (size_t numStages = 1; true; ++numStages) {
    Ints radices(numStages, 1);
    for (auto prime = primes.rbegin(); prime != primes.rend(); ++prime) *std::ranges::min_element(radices) *= *prime;
    std::ranges::sort(radices);
    if (allOf(radices, [&](int64_t radix) { return radix <= kLargestRadix || contains(primes, radix); }))
      return radices;
  }
}

bool isSmooth(int64_t length) {
  return allOf(primeFactorsOf(length), [](int64_t prime) { return prime <= kLargestPrimeRadix; });
}

// [j, part] = that part of the root of unity with `stepsAt(j)`.
Expr rootsOf(Expr like, int64_t length, int64_t period, FunctionRef<int64_t(int64_t)> stepsAt) {
  std::vector<double> numbers;
  for (int64_t at = 0; at < 2 * length; ++at) numbers.push_back(rootOfUnity(stepsAt(at / 2), period)[at % 2]);
  return like.scope().table({length, 2}, like.element(), numbers).named("twiddles");
}

/// The stages of one transform. An array of points has a row for each real part, then one for its imaginary part, and a
/// column for each lane.
class Stages {
 public:
  Stages(Expr twiddles, int64_t lanes, int64_t sign)
      : builder_(twiddles.builder()),
        math_(builder_, sign),
        twiddles_(twiddles.value()),
        period_(twiddles.extent(0).extent()),
        lanes_(lanes) {}

  Value transform(Value points) {
    const int64_t length = points.type().shape()[0] / 2;
    int64_t done = 1;
    for (const int64_t radix : radicesOf(length)) {
      const int64_t rest = length / done / radix;
      points =
          radix > kLargestRadix ? buildStageOfSums(points, radix, rest, done) : buildStage(points, radix, rest, done);
      done *= radix;
    }
    return points;
  }

  // Z is the transform of the real samples, taken in pairs. Z[k] and the conjugate of Z[-k] give the transforms of the
  // even and of the odd samples, which a last butterfly joins.
  Value untangle(Value points, int64_t numResults) {
    const int64_t half = period_ / 2;
    const Value results = allocatePoints(numResults, "spectrum");
    forEachPoint(numResults, "k", "the transform of the real rows", [&](const Index& k) {
      const Complex twiddle = load(twiddles_, k);
      forEachLane(1, [&](const Index&, const Index& lane) {
        const Complex ahead = load(points, k.mod(half), lane);
        const auto [sum, difference] = math_.sumAndDifference(ahead, load(points, (period_ - k).mod(half), lane));
        const Complex odd = math_.product(twiddle, {sum.imaginary, builder_.make("arith.negf", {difference.real})});
        store(math_.scaled(math_.sumAndDifference({sum.real, difference.imaginary}, odd)[0], 0.5), results, k, lane);
      });
    });
    return results;
  }

 private:
  Value allocatePoints(int64_t length, std::string_view name) const {
    return allocate(builder_, {2 * length, lanes_}, twiddles_.type().element(), "memref.alloc").named(name);
  }

  // Without a lane, from a table with a row for each point.
  Complex load(Value array, const Index& point, const std::optional<Index>& lane = {}) const {
    const auto part = [&](int64_t which) {
      const Values at = materialize(builder_, lane ? Indices{point * 2 + which, *lane} : Indices{point, which});
      return builder_.make(array.type().isTensor() ? "tensor.extract" : "memref.load", Values{array} + at)
          .named(str("{}_{}", lane ? "x" : "w", which == 0 ? "re" : "im"));
    };
    return {part(0), part(1)};
  }

  void store(const Complex& number, Value array, const Index& point, const Index& lane) const {
    builder_.create("memref.store", Values{number.real, array} + materialize(builder_, {point * 2, lane}));
    builder_.create("memref.store", Values{number.imaginary, array} + materialize(builder_, {point * 2 + 1, lane}));
  }

  void forEachPoint(int64_t length, std::string_view name, std::string_view note,
                    FunctionRef<void(const Index&)> body) const {
    const auto trip = [&](const Values& variables, const Values&) {
      body(variables[0].named(name));
      return Values();
    };
    buildParallel(builder_, {{0, length}}, {}, {}, trip)
        .op()
        ->setAttr(kNote, note.empty() ? Attr() : builder_.stringAttr(note));
  }

  // With a single lane, the vectors run along the transforms that earlier stages have split off.
  void forEachLane(int64_t numTransforms, FunctionRef<void(const Index&, const Index&)> body) const {
    const auto trip = [&](const Values& variables, const Values&) {
      body(variables[0].named("q"), lanes_ > 1 ? Index(variables[1].named("lane")) : 0);
      return Values();
    };
    buildParallel(builder_, subrange(Ranges{{0, numTransforms}, {0, lanes_}}, 0, lanes_ > 1 ? 2 : 1), {}, {}, trip);
  }

  // Turns `done` interleaved transforms of `radix * rest` points into `radix` times as many of `rest` points.
  Value buildStage(Value points, int64_t radix, int64_t rest, int64_t done) {
    const Value next = allocatePoints(radix * rest * done, "points");
    forEachPoint(rest, "p", str("butterflies of radix {}", radix), [&](const Index& p) {
      const Complexes twiddles = mapped(iota(rest > 1 ? radix - 1 : 0), [&](int64_t k) {
        return load(twiddles_, p * ((k + 1) * period_ / (radix * rest)));
      });
      forEachLane(done, [&](const Index& q, const Index& lane) {
        const Complexes results = math_.transform(
            mapped(iota(radix), [&](int64_t j) { return load(points, q + (p + j * rest) * done, lane); }));
        for (int64_t k = 0; k < radix; ++k)
          store(k == 0 || rest == 1 ? results[k] : math_.product(results[k], twiddles[k - 1]), next,
                q + (p * radix + k) * done, lane);
      });
    });
    return next;
  }

  // The same with each butterfly as a loop that adds one point to all results. A result's twiddle factor joins the
  // factors of its terms.
  Value buildStageOfSums(Value points, int64_t radix, int64_t rest, int64_t done) {
    const Value next = allocatePoints(radix * rest * done, "points");
    forEachPoint(rest, "p", str("butterflies of radix {}", radix), [&](const Index& p) {
      const auto addPoint = [&](const Index& j) {
        forEachPoint(radix, "k", "", [&](const Index& k) {
          const Complex factor = load(twiddles_, ((p + j * rest) * k).mod(radix * rest) * (period_ / (radix * rest)));
          forEachLane(done, [&](const Index& q, const Index& lane) {
            const Index result = q + (p * radix + k) * done;
            const Complex term = math_.product(load(points, q + (p + j * rest) * done, lane), factor);
            store(j == 0 ? term : math_.sumAndDifference(load(next, result, lane), term)[0], next, result, lane);
          });
        });
      };
      addPoint(0);
      forEach(builder_, {1, radix}, "j", [&](Value j) {
        addPoint(j);
      })->setAttr(kSerial, Attr::unit(builder_.context()));
    });
    return next;
  }

  Builder& builder_;
  ButterflyBuilder math_;
  Value twiddles_;
  int64_t period_;
  int64_t lanes_;
};

// The arrays from here on are rows x length x parts, where a real one has a single part. A real row must have an even
// length, since its samples pass through the stages in pairs, as complex points. `sign` is that of the exponent.
Expr byStages(Expr x, int64_t sign, int64_t numResults) {
  const int64_t length = x.extent(1).extent();
  const bool isReal = x.extent(2) == 1;
  // A point has two parts, so a block has half as many rows. Longer rows go one at a time, to stay in L2.
  const bool isCached = length * x.extent(2).extent() <= kCachedBytes / kRowsInBlock;
  const int64_t lanes = isCached ? std::clamp<int64_t>(mostOf(x.extent(0)), 1, kRowsInBlock / 2) : 1;
  const Expr twiddles = rootsOf(x, length, length, [&](int64_t j) { return sign * j; });
  const auto work = [&](Expr columns) {
    Stages stages(twiddles, lanes, sign);
    const Value points = stages.transform(columns.value());
    const Value results = asTensor(x.builder(), isReal ? stages.untangle(points, numResults) : points);
    return slice(columns.scope().wrap(results), 0, {.stop = 2 * numResults});
  };
  const Expr rows = reshape(x, Indices{x.extent(0), x.extent(2) * length});
  const std::string note = str("a Fourier transform of {} points", length);
  return reshape(mapRowBlocks(rows, lanes, 2 * numResults, x.element(), note, work),
                 Indices{x.extent(0), numResults, 2});
}

// (a + bi)(c + di) = (a, b) c + (b, a) (-1, 1) d
Expr multiplied(Expr x, Expr factors) {
  if (x.extent(-1) == 1) return x * factors;
  const Expr straight = x * slice(factors, -1, {0, 1});
  const Expr imaginary = slice(factors, -1, {1, 2});
  const Expr crossing = imaginary * x.scope().table({2}, x.element(), {-1, 1});
  AffineMap swap = AffineMap::identity(x.rank());
  swap.results.back() = 1 - swap.results.back();
  return straight + reindex(x, swap, x.extents()) * crossing;
}

// With jk = (j^2 + k^2 - (k - j)^2) / 2 the transform is a convolution with a chirp, which may be padded to any length.
Expr byConvolution(Expr x, int64_t sign, int64_t numResults) {
  const int64_t length = x.extent(1).extent();
  const auto padded = static_cast<int64_t>(std::bit_ceil(static_cast<uint64_t>(2 * length - 1)));
  const Expr chirp = rootsOf(x, length, 2 * length, [&](int64_t j) { return sign * j * j; });
  const Expr filter = rootsOf(x, padded, 2 * length, [&](int64_t j) {
    const int64_t distance = std::min(j, padded - j);
    return -sign * distance * distance;
  });
  const Expr spectrum =
      byStages(pad(multiplied(x, chirp), {0, 0, 0}, {0, padded - length, 0}, "constant"), sign, padded);
  const Expr response = byStages(alignAt(filter, 1, 3), sign, padded) / static_cast<double>(padded);
  const Expr convolved = byStages(multiplied(spectrum, response), -sign, numResults);
  return multiplied(convolved, slice(chirp, 0, {.stop = numResults}));
}

}  // namespace

Value lowerFft(Builder& builder, const Op* op) {
  nd::Scope scope(builder);
  const Expr x = widened(scope.wrap(op->operand(0)));
  const bool isInverse = isSet(op->attrs(), "inverse");
  const int64_t length = x.extent(-2).extent();
  const int64_t numResults = isSet(op->attrs(), "onesided") ? length / 2 + 1 : length;
  const Indices lines = subrange(x.extents(), 0, x.rank() - 2);
  Expr rows = reshape(x, Indices{productOf(lines), length, x.extent(-1)});
  if (x.extent(-1) == 1 && length % 2 == 1) rows = pad(rows, {0, 0, 0}, {0, 0, 1}, "constant");
  const Expr sums = (isSmooth(length) ? byStages : byConvolution)(rows, isInverse ? 1 : -1, numResults);
  const Expr scaled = isInverse ? sums / static_cast<double>(length) : sums;
  return reshape(cast(scaled, op->type().element()), lines + Indices{numResults, 2}).value();
}

}  // namespace weft
