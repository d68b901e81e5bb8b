// The attributes that `choose-schedule` writes and later passes apply. Users may edit them; the verifier checks them.
#pragma once

#include "ir/dialects/loops.h"
#include "ir/dialects/weft_attrs.h"
#include "ir/index.h"
#include "ir/support.h"
#include "target/target.h"

namespace weft {

/// The distribution names of the default pipeline: OpenMP's threads in up to two dimensions, and SPMD callers.
inline constexpr const char* kThreadName = "thread";
inline constexpr const char* kTeamName = "team";
inline constexpr const char* kCallerName = "proc";

/// On a structured op, an insert_slice or an `scf.parallel`.
struct TileSchedule {
  /// For each loop; 0 leaves it whole.
  Ints sizes;
  Strings distribution = {};
  /// Where not 0, the size is a limit: a structured op's loop is cut evenly, at multiples of this.
  Ints multiples = {};
  /// Loops whose run-time extents divide the last size, so that a tile's work stays the same.
  Ints dividedBy = {};
  /// Where not 0, a tile of a structured op is worked through in inner tiles of this size along its last tiled loop.
  int64_t innerTile = 0;
  /// Whether a thread gets neighbouring tiles of a structured op, in place of every so many.
  bool isInBlocks = false;

  static std::optional<TileSchedule> of(const Op* op);
  void writeOn(Op* op) const;
  /// What the loop's tiles start at multiples of if it is cut evenly, and else 0.
  int64_t multipleOf(int64_t loop) const;
  /// For each of the loops with these trip counts that is cut evenly, its number of tiles.
  Indices countsFor(Builder& builder, const Indices& trips, const Strings& loopNames) const;
  /// For each of them, the size of a tile or its limit.
  Indices sizesFor(Builder& builder, const Indices& trips, const Strings& loopNames) const;
};

/// On a contraction.
struct RegisterSchedule {
  int64_t rows = 1;
  int64_t vectors = 1;
  int64_t lanes = 1;
  /// The length of a block of the reduction; 0 leaves it whole.
  int64_t depth = 0;
  /// Whether the operand with the columns, and the one with the rows, is first copied into the order it is read in.
  bool packsColumns = false;
  bool packsRows = false;
  /// Whether what comes next is asked for early: the next rows where the columns are packed, and else the next
  /// columns. All rows then go through one panel of those before the next.
  bool prefetches = false;
  int64_t unroll = 1;
  /// Where not 0, the columns are not packed if there turn out to be no more rows than this.
  int64_t fewRows = 0;
  /// Whether a tile that reaches the end of the loop over rows goes on in the next trip of the loop around that, as
  /// in the next line of an image.
  bool wrapsRows = false;
  /// Whether the steps of a sum of products are `weft.add_product`, which the host compiler takes as they are.
  bool pinsSums = false;
  /// Whether a tile asks for its part of the output, and of what its epilogue adds to that, before it starts its sum.
  bool prefetchesResults = false;
  /// Whether a strip asks for the rows of the next one, where the columns come in panels and stay in cache.
  bool prefetchesRows = false;

  /// The schedule for columns that are read in place from memory.
  RegisterSchedule streamed() const;
  static std::optional<RegisterSchedule> of(const Op* op);
  void writeOn(Op* op) const;
};

/// On an innermost `scf.parallel`.
struct VectorSchedule {
  /// 0 leaves the choice to the host compiler, through `omp simd`.
  int64_t lanes = 0;
  int64_t accumulators = 1;
  /// How many terms of a float sum are added up before they join the total; 0 for all.
  int64_t block = 0;
  bool streams = false;
  /// How many bytes ahead of its accesses the loop asks for memory; 0 for not at all.
  int64_t prefetch = 0;
  /// Whether a division by a number that stays goes through its reciprocal, with the same result.
  bool invertsDivisors = false;
  /// Where not 0, an `omp simd` loop stops at a multiple of this, and then takes as many trips up to its end.
  int64_t overlap = 0;
  /// Where not 0, how many trips of an `omp simd` loop the host compiler is to take at once.
  int64_t simdLength = 0;

  static std::optional<VectorSchedule> of(const Op* op);
  void writeOn(Op* op) const;
};

/// From how many rows on threads should share those of a product, and each pack all columns. Two threads that share
/// the columns pack nothing twice, but one of them may be a panel short.
Index fewestRowsToShare(const Index& columns, int64_t panel);
/// Whether the loop has an op whose vector form is a math function.
bool callsLibrary(Op* loop);
/// Whether the op divides an f32 by a number that the program has computed for all trips of the loop, as a row's sum.
bool dividesByRowValue(Loop loop, const Op* op);
/// "i", "j", "k", ...
std::string loopName(int64_t loop);

}  // namespace weft
