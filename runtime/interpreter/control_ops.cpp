// What loops, branches, calls, structured ops and processors mean.
#include "ir/dialects/loops.h"
#include "ir/dialects/structured.h"
#include "ir/dialects/weft.h"
#include "runtime/interpreter/rows.h"

namespace weft {
namespace {

Datum indexDatum(int64_t index) { return Element{Scalar::ofInt(index)}; }

struct Bounds {
  int64_t lower;
  int64_t step;
  int64_t trips;
};

Bounds boundsOf(const Op* op, int64_t lower, int64_t upper, int64_t step) {
  require(step > 0, op, "needs a positive step, not {}", step);
  const uint64_t trips =
      upper <= lower
          ? 0
          : (static_cast<uint64_t>(upper) - static_cast<uint64_t>(lower) - 1) / static_cast<uint64_t>(step) + 1;
  return {lower, step, static_cast<int64_t>(std::min<uint64_t>(trips, INT64_MAX))};
}

std::vector<Bounds> boundsOf(Machine& machine, Loop loop) {
  return mapped(loop.variables(), [&](Value variable) {
    const int dim = variable.position();
    return boundsOf(loop.op(), machine.integer(loop.lower(dim)), machine.integer(loop.upper(dim)),
                    machine.integer(loop.step(dim)));
  });
}

// Visits every point. Those that differ in a dimension that `isParallel` marks count as concurrent.
void iterate(Machine& machine, const std::vector<Bounds>& bounds, const std::vector<bool>& isParallel,
             FunctionRef<void(const Data&)> visit) {
  const auto tripsOf = [&](bool parallel) {
    return mapped(iota(count(bounds)),
                  [&](int64_t dim) { return isParallel[dim] == parallel ? bounds[dim].trips : 1; });
  };
  const Shape serial = tripsOf(false);
  if (contains(serial, 0)) return;
  machine.memory().clock().enterLoop();
  Data point(bounds.size());
  forEachIndex(tripsOf(true), [&](const Ints& outer) {
    machine.memory().clock().nextIteration();
    forEachIndex(serial, [&](const Ints& inner) {
      for (size_t dim = 0; dim < bounds.size(); ++dim)
        point[dim] =
            indexDatum(wrappingAdd(bounds[dim].lower, wrappingMultiply(outer[dim] + inner[dim], bounds[dim].step)));
      visit(point);
    });
  });
  machine.memory().clock().leaveLoop();
}

void runSerially(Machine& machine, Op* op, Bounds bounds) {
  Data carried = machine.get(op->operands(op->numOperands() - op->numResults()));
  for (int64_t trip = 0; trip < bounds.trips; ++trip) {
    Data next = machine.run(op->body(),
                            Data{indexDatum(wrappingAdd(bounds.lower, wrappingMultiply(trip, bounds.step)))} + carried);
    if (std::exchange(machine.isExiting, false)) break;
    carried = std::move(next);
  }
  machine.set(op->results(), carried);
}

void runFor(Machine& machine, Op* op) { runSerially(machine, op, boundsOf(machine, Loop(op))[0]); }

void runAffineFor(Machine& machine, Op* op) {
  const AffineMap& lower = op->attr("lowerBoundMap").map();
  const AffineMap& upper = op->attr("upperBoundMap").map();
  const int64_t from = std::ranges::max(lower.evaluate(machine.integers(op->operands(0, lower.numInputs()))));
  const int64_t to =
      std::ranges::min(upper.evaluate(machine.integers(op->operands(lower.numInputs(), upper.numInputs()))));
  runSerially(machine, op, boundsOf(op, from, to, op->intAttr("step")));
}

void runParallel(Machine& machine, Op* op) {
  const Loop loop(op);
  Data totals = machine.get(loop.inits());
  iterate(machine, boundsOf(machine, loop), std::vector(loop.rank(), true), [&](const Data& point) {
    const Data terms = machine.run(op->body(), point);
    for (int at = 0; at < count(totals); ++at)
      totals[at] = machine.run(op->body().back()->body(at), {totals[at], terms[at]})[0];
  });
  machine.set(op->results(), totals);
}

void runTiledLoop(Machine& machine, Op* op) {
  const Loop loop(op);
  const Values carried = loop.carried();
  Data operands = machine.get(op->operands(3 * loop.rank()));
  const auto isParallel =
      mapped(loop.variables(), [&](Value variable) { return loop.isParallel(variable.position()); });
  const auto slotOf = [&](int result) -> Datum& { return operands[carried[result].position() - loop.rank()]; };
  iterate(machine, boundsOf(machine, loop), isParallel, [&](const Data& point) {
    const Data yielded = machine.run(op->body(), point + operands);
    for (int at = 0; at < count(yielded); ++at) slotOf(at) = yielded[at];
  });
  for (Value result : op->results()) machine[result] = slotOf(result.position());
}

void runOnProcessors(Machine& machine, Op* op) {
  const Strings names = op->attr("names").texts();
  const Ints counts = machine.integers(op->operands(0, count(names)));
  Data carried = machine.get(op->operands(count(names)));
  const auto bounds = mapped(counts, [](int64_t number) { return Bounds{0, 1, number}; });
  iterate(machine, bounds, std::vector(names.size(), !op->attr(kSerial)), [&](const Data& ids) {
    for (int at = 0; at < count(names); ++at)
      machine.processors.push_back({names[at], ids[at].element.value.asInt(), counts[at]});
    carried = machine.run(op->body(), carried);
    machine.processors.resize(machine.processors.size() - names.size());
  });
  machine.set(op->results(), carried);
}

void runQuery(Machine& machine, Op* op) {
  Machine::Processor found{"", 0, 1};
  for (const Machine::Processor& processor : machine.processors) {
    if (processor.name == op->attr("name").text()) found = processor;
  }
  machine.giveIndex(op, op->is("weft.proc_id") ? found.id : found.count);
}

void runCheck(Machine& machine, Op* op) {
  if (machine.integer(op->operand(0)) != 0) return;
  const Strings numbers =
      mapped(machine.integers(op->operands(1)), [](int64_t number) { return std::to_string(number); });
  fail("{}", fillMessage(op->attr("message").text(), numbers));
}

// More than one, and odd, so that a checked run sees races and ragged shares.
constexpr int64_t kInterpretedThreads = 3;
// The interpreter has no addresses, and a program must be right for any.
constexpr int64_t kInterpretedSkew = 3;

constexpr Meaning kMeanings[] = {
    {"scf.for", runFor},
    {"affine.for", runAffineFor},
    {"scf.parallel", runParallel},
    {"linalg.tiled_loop", runTiledLoop},
    {"weft.on_processors", runOnProcessors},
    {"weft.proc_id", runQuery},
    {"weft.num_procs", runQuery},
    {"weft.check", runCheck},
    {"weft.exit_unless", [](Machine& machine, Op* op) { machine.isExiting = machine.integer(op->operand(0)) == 0; }},
    {"weft.until_aligned", [](Machine& machine, Op* op) { machine.giveIndex(op, kInterpretedSkew); }},
    {"weft.clock", [](Machine& machine, Op* op) { machine.giveIndex(op, 0); }},
    {"weft.prefetch", [](Machine& /*machine*/, Op* /*op*/) {}},
    {"weft.num_threads", [](Machine& machine, Op* op) { machine.giveIndex(op, kInterpretedThreads); }},
    {"linalg.index",
     [](Machine& machine, Op* op) { machine.giveIndex(op, (*machine.loopIndices.back())[op->intAttr("dim")]); }},
    {"scf.if",
     [](Machine& machine, Op* op) {
       machine.set(op->results(), machine.run(op->body(machine.integer(op->operand(0)) != 0 ? 0 : 1), {}));
     }},
    {"func.call",
     [](Machine& machine, Op* op) { machine.set(op->results(), machine.call(op, machine.get(op->operands()))); }},
};

Shape extentsOf(Machine& machine, const Structured& op) {
  Shape extents(op.numLoops(), dynamic);
  for (const Use& use : op.op()->uses()) {
    const Ints loops = op.maps()[use.position()].dims();
    for (int axis = 0; axis < count(loops); ++axis) {
      if (loops[axis] < 0) continue;
      const int64_t extent = machine.view(use.value()).shape[axis];
      if (extents[loops[axis]] != dynamic) requireSameExtent(op.op(), extents[loops[axis]], extent);
      extents[loops[axis]] = extent;
    }
  }
  return extents;
}

}  // namespace

std::span<const Meaning> controlMeanings() { return kMeanings; }

void runStructured(Machine& machine, Op* raw) {
  const Structured op(raw);
  Memory& memory = machine.memory();
  const Shape extents = extentsOf(machine, op);
  const int numInputs = op.numInputs();
  Data operands = machine.get(raw->operands());
  for (int at = numInputs; at < count(operands); ++at) {
    if (op.isOnTensors()) operands[at] = memory.copyOf(raw, *operands[at].view);
    if (op.overwrites())
      forEachIndex(operands[at].view->shape,
                   [&](const Ints& index) { memory.store(raw, *operands[at].view, index, {}); });
  }
  if (!memory.isChecked() && suitsRows(op)) {
    runByRows(machine, op, extents, operands);
    return machine.set(raw->results(), subrange(operands, numInputs));
  }
  Data elements(operands.size());
  forEachIndex(extents, [&](const Ints& point) {
    for (int at = 0; at < count(operands); ++at) {
      if (op.body().argument(at).isUsed())
        elements[at] =
            operands[at].view ? memory.load(raw, *operands[at].view, op.maps()[at].evaluate(point)) : operands[at];
    }
    machine.loopIndices.push_back(&point);
    const Data results = machine.run(op.body(), elements);
    machine.loopIndices.pop_back();
    for (int at = 0; at < count(results); ++at)
      memory.store(raw, *operands[numInputs + at].view, op.maps()[numInputs + at].evaluate(point), results[at].element);
  });
  machine.set(raw->results(), subrange(operands, numInputs));
}

}  // namespace weft
