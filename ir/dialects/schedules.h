// The schedules that `choose-schedule` writes on ops and later passes apply. Each is a struct in C++, and a dictionary
// in IR text that users may edit. `fields()` is the one list by which it is read, written and verified.
#pragma once

#include <variant>

#include "ir/dialects/weft_attrs.h"
#include "ir/limits.h"
#include "ir/support.h"

namespace weft {

struct ScheduleField {
  std::string_view name;
  std::variant<bool*, int64_t*, Ints*, Strings*> member;
  /// The range of its numbers. An integer that is left out is `least`.
  int64_t least = 0;
  int64_t most = limits::kElements;
};

using ScheduleFields = std::vector<ScheduleField>;

void readFields(Attr dictionary, const ScheduleFields& fields);
Attr writeFields(Context& context, const ScheduleFields& fields);

/// On a structured op, an insert_slice or an `scf.parallel`.
struct TileSchedule {
  static constexpr std::string_view kAttr = kTiles;

  /// For each loop; 0 leaves it whole.
  Ints sizes = {};
  Strings distribution = {};
  /// Where not 0, the size is a limit: a structured op's loop is cut evenly, at multiples of this.
  Ints multiples = {};
  /// Loops whose run-time extents divide the last size, so that a tile's work stays the same.
  Ints dividedBy = {};
  /// Where not 0, a tile of a structured op is worked through in inner tiles of this size along its last tiled loop.
  int64_t innerTile = 0;
  /// Whether a thread gets neighbouring tiles of a structured op, in place of every so many.
  bool isInBlocks = false;
  /// Whether the last size shrinks at run time, aiming at an even number of like tiles wherever one is not enough.
  bool isBalanced = false;

  ScheduleFields fields();
};

/// On a contraction: its microkernel. In the terms of BLIS, MR is `rows`, NR is `vectors * lanes` and KC is `depth`.
struct RegisterSchedule {
  static constexpr std::string_view kAttr = kRegisters;

  int64_t rows = 1;
  int64_t vectors = 1;
  int64_t lanes = 1;
  /// The length of a block of the reduction; 0 leaves it whole.
  int64_t depth = 0;
  int64_t unroll = 1;
  /// Whether the operand with the columns is first packed into panels. Narrow weights are decoded on the way.
  bool packsColumns = false;
  /// Where not 0, a call with no more rows than this takes another microkernel, which packs nothing. For prepacked
  /// columns, that has one row of `fewVectors`.
  int64_t fewRows = 0;
  int64_t fewVectors = 0;
  /// For columns that are read in place or come packed: all rows go through one panel while the next is prefetched.
  bool prefetches = false;
  /// Whether a register tile that reaches the end of a line of an image goes on in the next line.
  bool wrapsRows = false;
  /// Whether the steps of a sum of products are `weft.add_product`, which the host compiler takes as they are.
  bool pinsSums = false;

  ScheduleFields fields();
};

/// On an innermost `scf.parallel`. A scan and a transposing op have `lanes` alone.
struct VectorSchedule {
  static constexpr std::string_view kAttr = kVectors;

  /// 0 leaves the choice to the host compiler, through `omp simd`.
  int64_t lanes = 0;
  int64_t accumulators = 1;
  /// How many terms of a float sum are added up before they join the total; 0 for all.
  int64_t block = 0;
  /// Whether its stores are non-temporal.
  bool streams = false;
  /// The prefetch distance in bytes; 0 for none.
  int64_t prefetch = 0;

  ScheduleFields fields();
};

template <class Schedule>
std::optional<Schedule> scheduleOf(const Op* op) {
  if (!op->attr(Schedule::kAttr)) return std::nullopt;
  Schedule schedule;
  readFields(op->attr(Schedule::kAttr), schedule.fields());
  return schedule;
}

template <class Schedule>
void setSchedule(Op* op, Schedule schedule) {
  op->setAttr(Schedule::kAttr, writeFields(op->context(), schedule.fields()));
}

}  // namespace weft
