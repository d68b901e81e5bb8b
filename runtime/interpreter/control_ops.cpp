// What loops, branches, calls and processors mean.
#include "ir/dialects/loops.h"
#include "runtime/interpreter/meanings.h"

namespace weft {
namespace {

struct Bounds {
  int64_t lower;
  int64_t step;
  int64_t trips;

  Element at(int64_t trip) const { return {Scalar::ofInt(wrappingAdd(lower, wrappingMultiply(trip, step)))}; }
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
             FunctionRef<void(const std::vector<Element>&)> visit) {
  const auto tripsOf = [&](bool parallel) {
    return mapped(iota(count(bounds)),
                  [&](int64_t dim) { return isParallel[dim] == parallel ? bounds[dim].trips : 1; });
  };
  const Shape serial = tripsOf(false);
  if (contains(serial, 0)) return;
  machine.memory().clock().enterLoop();
  std::vector<Element> point(bounds.size());
  forEachIndex(tripsOf(true), [&](const Ints& outer) {
    machine.memory().clock().nextIteration();
    forEachIndex(serial, [&](const Ints& inner) {
      for (size_t dim = 0; dim < bounds.size(); ++dim) point[dim] = bounds[dim].at(outer[dim] + inner[dim]);
      visit(point);
    });
  });
  machine.memory().clock().leaveLoop();
}

void enter(Machine& machine, const Op* loop, const std::vector<Element>& point) {
  for (int dim = 0; dim < count(point); ++dim) machine.row(loop->body().argument(dim)).assign(point[dim]);
}

// Between trips, what a loop carries lies in its results.
void runSerially(Machine& machine, Op* op, Bounds bounds) {
  const Block& body = machine.blockOf(op->body());
  for (int at = 0; at < op->numResults(); ++at) {
    const Use& init = op->uses()[op->numOperands() - op->numResults() + at];
    Datum& result = machine[op->result(at)];
    init.value().type().isArray() ? void(result = machine.take(init)) : void(result.row = machine.row(init.value()));
  }
  const auto swapCarried = [&] {
    for (int at = 0; at < op->numResults(); ++at) machine[op->result(at)].swap(machine[op->body().argument(at + 1)]);
  };
  for (int64_t trip = 0; trip < bounds.trips; ++trip) {
    machine.row(op->body().argument(0)).assign(bounds.at(trip));
    swapCarried();
    machine.run(body);
    if (std::exchange(machine.isExiting, false)) return swapCarried();
    for (int at = 0; at < op->numResults(); ++at) machine.collect(body, at, machine[op->result(at)]);
  }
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
  const Block& body = machine.blockOf(op->body());
  Data totals = machine.take(op, 3 * loop.rank());
  iterate(machine, boundsOf(machine, loop), std::vector(loop.rank(), true), [&](const std::vector<Element>& point) {
    enter(machine, op, point);
    machine.run(body);
    for (int at = 0; at < count(totals); ++at)
      totals[at] = machine.run(op->body().back()->body(at), {totals[at], machine[body.yielded[at].first]})[0];
  });
  machine.set(op->results(), std::move(totals));
}

void runTiledLoop(Machine& machine, Op* op) {
  const Loop loop(op);
  const Block& body = machine.blockOf(op->body());
  const Values arguments = subrange(op->body().arguments(), loop.rank());
  const Values carried = loop.carried();
  Data operands = machine.take(op, 3 * loop.rank());
  const auto isParallel =
      mapped(loop.variables(), [&](Value variable) { return loop.isParallel(variable.position()); });
  const auto slotOf = [&](Value argument) -> Datum& { return operands[argument.position() - loop.rank()]; };
  iterate(machine, boundsOf(machine, loop), isParallel, [&](const std::vector<Element>& point) {
    enter(machine, op, point);
    for (Value argument : arguments)
      machine[argument] = contains(carried, argument) ? std::move(slotOf(argument)) : slotOf(argument);
    machine.run(body);
    for (int at = 0; at < count(carried); ++at) machine.collect(body, at, slotOf(carried[at]));
  });
  for (Value result : op->results()) machine[result] = std::move(slotOf(carried[result.position()]));
}

void runOnProcessors(Machine& machine, Op* op) {
  const Strings names = op->attr("names").texts();
  const Ints counts = machine.integers(op->operands(0, count(names)));
  Data carried = machine.take(op, count(names));
  const auto bounds = mapped(counts, [](int64_t number) { return Bounds{0, 1, number}; });
  iterate(machine, bounds, std::vector(names.size(), !op->attr(kSerial)), [&](const std::vector<Element>& ids) {
    for (int at = 0; at < count(names); ++at)
      machine.processors.push_back({names[at], ids[at].value.asInt(), counts[at]});
    carried = machine.run(op->body(), std::move(carried));
    machine.processors.resize(machine.processors.size() - names.size());
  });
  machine.set(op->results(), std::move(carried));
}

void runIf(Machine& machine, Op* op) {
  const Block& branch = machine.blockOf(op->body(machine.integer(op->operand(0)) != 0 ? 0 : 1));
  machine.run(branch);
  for (int at = 0; at < op->numResults(); ++at) machine.collect(branch, at, machine[op->result(at)]);
}

void runQuery(Machine& machine, Op* op) {
  Machine::Processor found{"", 0, 1};
  for (const Machine::Processor& processor : machine.processors) {
    if (processor.name == op->attr("name").text()) found = processor;
  }
  machine.giveIndex(op, op->is("weft.proc_id") ? found.id : found.count);
}

// More than one, and odd, so that a checked run sees races and ragged shares.
constexpr int64_t kInterpretedThreads = 3;
// The interpreter has no addresses, and a program must be right for any.
constexpr int64_t kInterpretedSkew = 3;

void runTakeNext(Machine& machine, Op* op) {
  const Strided& counter = machine.view(op->operand(0));
  const Ints index = machine.integers(op->operands(1));
  counter.buffer->isAtomic = true;
  const int64_t next = machine.memory().load(op, counter, index).value.asInt();
  machine.memory().store(op, counter, index, {Scalar::ofInt(wrappingAdd(next, 1))});
  counter.buffer->isAtomic = false;
  machine.giveIndex(op, next);
}

constexpr Meaning kControlMeanings[] = {
    {"scf.for", runFor},
    {"affine.for", runAffineFor},
    {"scf.parallel", runParallel},
    {"linalg.tiled_loop", runTiledLoop},
    {"weft.on_processors", runOnProcessors},
    {"weft.proc_id", runQuery},
    {"weft.num_procs", runQuery},

    {"weft.exit_unless", [](Machine& machine, Op* op) { machine.isExiting = machine.integer(op->operand(0)) == 0; }},
    {"weft.until_aligned", [](Machine& machine, Op* op) { machine.giveIndex(op, kInterpretedSkew); }},
    {"weft.take_next", runTakeNext},
    {"weft.clock", [](Machine& machine, Op* op) { machine.giveIndex(op, 0); }},
    {"weft.report_extents", [](Machine& /*machine*/, Op* /*op*/) {}},
    {"weft.prefetch", [](Machine& /*machine*/, Op* /*op*/) {}},
    {"weft.num_threads", [](Machine& machine, Op* op) { machine.giveIndex(op, kInterpretedThreads); }},
    {"scf.if", runIf},
    {"func.call", [](Machine& machine, Op* op) { machine.set(op->results(), machine.call(op, machine.take(op))); }},
};

}  // namespace

std::span<const Meaning> controlMeanings() { return kControlMeanings; }

}  // namespace weft
