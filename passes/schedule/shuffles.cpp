// Chooses the lanes of scans, and the side of the square blocks in which an operand is transposed.
#include "passes/analysis/shuffles.h"

#include "passes/analysis/body.h"
#include "passes/schedule/choose_schedule.h"
#include "passes/schedule/cost_model.h"

namespace weft {
namespace {

// Each doubling of the lanes costs a scan one more shuffle. It takes no more lanes than a short vector has bytes, since
// shuffles of bytes across a long vector are slow.
int64_t lanesOfScan(const Target& target, const Structured& op) {
  const int64_t lanes = std::min(lanesFor(target, op.op()), target.shortVectorBytes);
  const int64_t length = op.staticExtents().back();
  return length == dynamic || length >= 2 * lanes ? lanes : 0;
}

// A block has sides of a whole vector where one instruction interleaves two of them.
int64_t sideOfBlock(const Target& target, const Structured& op, const Transpose& transpose) {
  const int64_t bytes = byteSize(op.op()->operand(transpose.input).type().dtype());
  const int64_t shortest = std::min(mostTrips(op, transpose.rows), mostTrips(op, transpose.columns));
  const int64_t wide = target.vectorBytes / bytes;
  const int64_t side =
      target.has(kWidePermutes) && bytes >= 4 && shortest >= wide ? wide : target.shortVectorBytes / bytes;
  return shortest >= side && mostTrips(op, iota(op.numLoops())) >= kSmallArray ? side : 0;
}

}  // namespace

void scheduleShuffles(Op* module, const Target& target) {
  for (Op* raw : module->collect()) {
    const auto op = Structured::match(raw);
    if (!op || raw->attr(kVectors)) continue;
    const auto transpose = raw->attr(kUnrollAndJam) ? std::nullopt : Transpose::of(*op);
    const int64_t lanes = combinerOfScan(*op) ? lanesOfScan(target, *op)
                          : transpose         ? sideOfBlock(target, *op, *transpose)
                                              : 0;
    if (lanes > 0) setSchedule(raw, VectorSchedule{.lanes = lanes});
  }
}

}  // namespace weft
