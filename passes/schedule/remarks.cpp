#include "passes/schedule/remarks.h"

#include "ir/dialects/weft.h"
#include "passes/analysis/aliasing.h"
#include "passes/schedule/cost_model.h"
#include "passes/schedule/passes.h"

namespace weft {
namespace {

// With `?` extents, an array is large if it grows faster than every argument and result.
bool isLarge(Type type, const Op* function) {
  if (type.isStatic()) return type.numElements() >= 2 * kLargeBytes / byteSize(type.dtype());
  const Values outer = function->body().arguments() + function->body().back()->operands();
  return allOf(outer,
               [&](Value array) { return !array.type().isArray() || array.type().numDynamic() < type.numDynamic(); });
}

// Empty where the value becomes part of another array, or is what the function or a loop gives.
std::string whyStored(Value value) {
  std::set<const Op*> readers;
  for (Values views = {value}; !views.empty(); views.erase(views.begin())) {
    for (const Use* use : views[0].uses()) {
      Op* user = use->user();
      const auto structured = Structured::match(user);
      if (user->has(kTerminator) || user->has(kLoop) || (structured && use->position() >= structured->numInputs()))
        return "";
      const Op* parent = user->parentOp();
      if (structured || Access::match(user)) {
        readers.insert(parent->has(kStructured) ? parent : user);
      } else if (user->numResults() == 1 && user->type().isTensor()) {
        views.push_back(user->result());
      }
    }
  }
  if (readers.size() > 1) return str("{} ops read it, and it is too costly to compute for each", readers.size());
  return readers.empty() ? "" : "each tile of the op that reads it needs too much of it";
}

std::optional<int64_t> mostTripsOf(Op* op) {
  std::optional<int64_t> total = 1;
  for (const Range& range : Loop(op).hasRanges() ? Loop(op).ranges() : Ranges()) {
    const int64_t trips = typicalTripsOrOpen(range);
    total = total && trips != dynamic ? checkedMultiply(*total, trips) : std::nullopt;
  }
  return total;
}

bool runsOnThreads(const Op* op) {
  return op->attr(kTiles) || op->attr(kThreads) || (op->has(kLoop) && isConcurrentLoop(op) && !op->is("scf.parallel"));
}

bool dependsOnData(Value index, const Op* loop) {
  const Op* op = index.definingOp();
  if (!op || !loop->defines(index)) return false;
  return Access::match(op) || anyOf(op->operands(), [&](Value operand) { return dependsOnData(operand, loop); });
}

bool writesWhereDataSays(const Access& store, const Op* loop) {
  Values indices = store.indexOperands();
  for (const Op* view = store.array().definingOp(); view && view->has(kSlices); view = view->operand(0).definingOp())
    append(indices, view->operands(1));
  return anyOf(indices, [&](Value index) { return dependsOnData(index, loop); });
}

// Empty for a loop whose steps are independent, such as one that packs a panel.
std::string whySerial(Op* loop) {
  const Ops ops = loop->collect();
  if (anyOf(ops, [&](const Op* op) { return isScalarStore(op) && writesWhereDataSays(Access(op), loop); }))
    return "where it writes depends on the data, so two steps may write one element";
  const Values carried = Loop(loop).carried();
  const bool isWhole = Loop(loop).lower().constant() && Loop(loop).step().constantInt() == 1;
  if (isWhole && anyOf(carried, [](Value value) { return !value.type().isVector(); }))
    return "each step needs the result of the one before";
  return "";
}

}  // namespace

bool isLong(Op* loop) {
  if (mostTripsOf(loop).value_or(kMostUnrolledTrips) < kMostUnrolledTrips && loop->collect("scf.for").size() < 2)
    return false;
  double work = workOf(loop->body());
  for (Op* outer = loop; outer; outer = outer->parentOp()) {
    if (!outer->has(kLoop)) continue;
    if (!mostTripsOf(outer)) return true;
    work *= static_cast<double>(*mostTripsOf(outer));
  }
  return work >= kLongWork;
}

void remarkOnTemporaries(Op* module) {
  for (Op* op : module->collect()) {
    const Op* function = op->enclosing("func.func");
    if (!op->has(kStructured) || op->attr(kFused) || !function || isWithinParallelLoop(op)) continue;
    for (Value result : op->results()) {
      const std::string reason = isLarge(result.type(), function) ? whyStored(result) : "";
      if (reason.empty()) continue;
      op->context().observer().remark(op->location(),
                                      str("{} is stored whole, as {}, because {}",
                                          result.isNamed() ? describe(result) : "this result", result.type(), reason));
    }
  }
}

void remarkOnSerialLoops(Op* module) {
  std::set<std::pair<const SourceFile*, uint32_t>> reported;
  for (Op* loop : module->collect("scf.for")) {
    const Op* around = loop->enclosing("scf.parallel");
    if (loop->attr(kSerial) || (around && around->attr(kVectors))) continue;
    const auto isNew = [&] { return reported.insert({loop->location().file, loop->location().offset}).second; };
    if (const Attr dependence = loop->attr(kDependence)) {
      Observer& observer = module->context().observer();
      if (!isNew()) continue;
      isLong(loop) ? observer.remark(loop->location(), "this loop stays serial, because " + dependence.text())
                   : observer.decided(loop->location(), "this loop stays serial", dependence.text());
      continue;
    }
    const Ops inner = subrange(loop->collect(), 1);
    const bool isOutermost = !isWithinParallelLoop(loop) && [&] {
      Op* outer = loop->enclosing("scf.for");
      return !outer || !isLong(outer) || anyOf(outer->collect(), runsOnThreads);
    }();
    const bool isSerial = isOutermost && !anyOf(inner, runsOnThreads);
    const bool isScalar =
        !anyOf(inner, [](const Op* op) { return op->has(kLoop) || (op->numResults() == 1 && op->type().isVector()); });
    const std::string reason = (isSerial || isScalar) && isLong(loop) ? whySerial(loop) : "";
    if (reason.empty() || !isNew()) continue;
    const char* loss = !isScalar ? "on one thread" : isSerial ? "on one thread and without vectors" : "without vectors";
    module->context().observer().remark(loop->location(), str("this loop runs {}, because {}", loss, reason));
  }
}

void remarkOnScalarLoop(Op* loop, std::string_view reason) {
  Observer& observer = loop->context().observer();
  isLong(loop) ? observer.remark(loop->location(), str("this loop runs without vectors, because {}", reason))
               : observer.decided(loop->location(), "not vectorized", reason);
}

std::string describe(const TileSchedule& tiles, const Ints& loops, const Shape& extents) {
  Strings sizes;
  Strings whole;
  for (const int64_t loop : loops) {
    whole.push_back(loop < 0 ? "1" : extents[loop] == dynamic ? "?" : std::to_string(extents[loop]));
    const int64_t size = loop < 0 ? 0 : tiles.sizes[loop];
    const bool isDivided = size > 1 && !tiles.dividedBy.empty();
    sizes.push_back(size == 0   ? whole.back()
                    : isDivided ? "n"
                                : str("{}{}", multipleOf(tiles, loop) > 0 ? "up to " : "", size));
  }
  const char* runners = contains(tiles.distribution, kCallerName)   ? "is shared among the callers"
                        : contains(tiles.distribution, kThreadName) ? "runs on threads"
                                                                    : "runs on one thread";
  return str("{}, in tiles of [{}] out of [{}]{}", runners, join(sizes), join(whole),
             contains(sizes, "n") ? ", where n shrinks as the open extents grow" : "");
}

}  // namespace weft
