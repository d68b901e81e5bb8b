// One walk in program order. A write stays in place unless a tensor that lives in the same buffer is read later.
#include "passes/analysis/in_place.h"

#include "ir/dialects/loops.h"
#include "ir/dialects/shapes.h"
#include "ir/dialects/structured.h"
#include "ir/support.h"

namespace weft {
namespace {

enum class When : uint8_t { Before, Never, During, Later };

// When a use happens as seen from a write, where the used tensor is defined in the region `scope`.
When timeOf(Op* user, Op* write, const Region* scope) {
  while (true) {
    Op* reader = user->ancestorIn(scope);
    Op* writer = write->ancestorIn(scope);
    if (!writer) return When::Never;
    if (reader != writer) return reader->isBefore(writer) ? When::Before : When::Later;
    if (writer == write) return user == write ? When::During : When::Later;
    // A loop around the write reads the tensor again on its next trip.
    if (!writer->has(kBranches)) return user == writer ? When::Before : When::Later;
    if (user == writer) return When::Before;
    scope = *std::ranges::find_if(writer->regions(), [&](const Region* region) { return write->ancestorIn(region); });
    if (!user->ancestorIn(scope)) return When::Never;
  }
}

bool isReshapeOrSlice(const Op* op) {
  return op && op->has(kView) && op->operand(0).type().isTensor() && op->type().isTensor();
}

}  // namespace

InPlaceAnalysis::InPlaceAnalysis(Function function) {
  for (Value argument : function.body().arguments())
    placeFresh(argument, !!function.argumentAttr(argument.position(), kState));
  visit(function.body());
}

void InPlaceAnalysis::place(Value tensor, Place where) {
  places_[tensor] = where;
  where.buffer->aliases.push_back(tensor);
}

void InPlaceAnalysis::placeFresh(Value tensor, bool isWritable) {
  if (tensor.type().isTensor()) place(tensor, {&buffers_.emplace_back(Buffer{isWritable}), tensor});
}

bool InPlaceAnalysis::isDone(const Op* insert) const {
  const Op* extract = originOf(insert->operand(0)).definingOp();
  return extractsSlice(extract) && originOf(extract->operand(0)) == originOf(insert->operand(1)) &&
         Slice::of(extract) == Slice::of(insert);
}

bool InPlaceAnalysis::isHarmless(const Use& use, const Use& destination) const {
  Op* user = use.user();
  if (user->has(kGivesExtent)) return true;
  // An insert_slice keeps only what lies outside its slice, and the write stays inside.
  if (insertsSlice(user) && use.position() == 1 && user != destination.user()) {
    for (const Op* view = originOf(destination.value()).definingOp(); isReshapeOrSlice(view);
         view = originOf(view->operand(0)).definingOp()) {
      if (view->has(kSlices) && originOf(view->operand(0)) == originOf(use.value()) &&
          Slice::of(view) == Slice::of(user))
        return true;
    }
  }
  return false;
}

void InPlaceAnalysis::write(const Use& destination, Value result) {
  Op* op = destination.user();
  const Place target = places_.at(destination.value());
  const auto structured = Structured::match(op);
  const auto readsAlongside = [&](const Use& use) {
    // An insertion becomes a `memref.copy`, whose operands may overlap.
    return &use == &destination || insertsSlice(op) ||
           (structured && structured->touchesOnce(destination.position()) && originOf(use.value()) == target.origin &&
            (use.position() < structured->numInputs()) &&
            structured->maps()[use.position()] == structured->maps()[destination.position()]);
  };
  bool isSafe = target.buffer->isWritable;
  std::erase_if(target.buffer->aliases, [&](Value alias) {
    bool isOver = true;
    isSafe = isSafe && alias.allUses([&](const Use& use) {
      const When when = timeOf(use.user(), op, alias.region());
      isOver = isOver && when == When::Before;
      return when <= When::Never || (when == When::During && readsAlongside(use)) || isHarmless(use, destination);
    });
    return isSafe && isOver;
  });
  if (!isSafe) copied_.insert(&destination);
  isSafe ? place(result, target) : placeFresh(result);
}

void InPlaceAnalysis::visitLoop(Op* loop) {
  const Values carried = Loop(loop).carried();
  auto keepsMemory =
      mapped(loop->results(), [&](Value result) { return !loop->has(kSequential) || keepsExtents(result); });
  const Ints sources = rotationOf(Loop(loop));
  const bool rotates = allOf(iota(count(sources)), [&](int64_t at) { return sources[at] < 0 || keepsMemory[at]; });
  for (int at = 0; at < count(sources) && rotates; ++at) {
    if (sources[at] < 0) continue;
    rotating_.insert(loop->result(at));
    keepsMemory[at] = false;
  }
  for (int at = 0; at < count(carried); ++at) {
    if (carried[at].type().isTensor())
      keepsMemory[at] ? write(*destinationOf(carried[at]), carried[at]) : placeFresh(carried[at]);
  }
  visit(loop->body());
  for (int at = 0; at < count(carried); ++at) {
    if (carried[at].type().isTensor())
      keepsMemory[at] ? place(loop->result(at), places_.at(carried[at])) : placeFresh(loop->result(at));
  }
}

void InPlaceAnalysis::visitIf(Op* op) {
  for (const Region* region : op->regions()) visit(*region);
  for (Value result : op->results()) {
    if (!result.type().isTensor()) continue;
    const Value first = op->body(0).back()->operand(result.position());
    const bool isOnePlace = originOf(first) == originOf(op->body(1).back()->operand(result.position()));
    isOnePlace ? place(result, places_.at(first)) : placeFresh(result);
  }
}

void InPlaceAnalysis::visit(const Region& region) {
  for (Op* op : region) visit(op);
}

void InPlaceAnalysis::visit(Op* op) {
  if (op->has(kBranches)) return visitIf(op);
  if (op->has(kSequential) || op->has(kSharesOuts)) return visitLoop(op);
  for (const Region* region : op->regions()) visit(*region);
  if (insertsSlice(op) && isDone(op)) {
    place(op->result(), places_.at(op->operand(1)));
  } else if (op->has(kStructured) || op->def().updated >= 0) {
    for (Value result : op->results()) write(*destinationOf(result), result);
  } else if (isReshapeOrSlice(op)) {
    const Place source = places_.at(op->operand(0));
    place(op->result(),
          {source.buffer,
           op->has(kCast) && op->type().element() == op->operand(0).type().element() ? source.origin : op->result()});
  } else {
    for (Value result : op->results()) placeFresh(result, !op->has(kConstant) || op->attr("value").isSplat());
  }
}

}  // namespace weft
