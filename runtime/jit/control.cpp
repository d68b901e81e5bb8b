// Loops and branches in a function that `jit` builds.
#include "ir/dialects/array.h"
#include "ir/dialects/array/nd.h"
#include "ir/dialects/shapes.h"
#include "runtime/jit/trace.h"

namespace weft {
namespace {

nd::Exprs wrapped(nd::Scope& scope, const Values& values) {
  return mapped(values, [&](Value value) { return scope.wrap(value); });
}

Tensors added(Trace& trace, const nd::Exprs& exprs) {
  return mapped(exprs, [&](nd::Expr expr) { return trace.add(expr.value()); });
}

// What the builder of a primitive that `jit` has would know. A composite tells it by an expansion, which stays unused.
Indices extentsGivenBy(nd::Scope& scope, const Op* op) {
  if (op->def().expand) return nd::expand(scope, op->state()).extents();
  const nd::Exprs operands = wrapped(scope, op->operands());
  if (op->is("array.concat")) return nd::concat(operands, op->intAttr("axis")).extents();
  Indices extents = nd::jointExtents(operands);
  if (op->is("array.iota")) extents = Indices(op->type().rank());
  for (int axis = 0, next = 0; axis < count(extents); ++axis) {
    const int64_t written = op->type().shape()[axis];
    if (written != dynamic || op->is("array.iota"))
      extents[axis] = written == dynamic ? Index(op->operand(next++)) : written;
  }
  return extents;
}

// The results of a body, with their extents in terms of those from before the loop, as far as they follow from them.
nd::Exprs withKnownExtents(nd::Scope& scope, const Values& results) {
  Builder& builder = scope.builder();
  const auto learn = [&](Op* op) {
    builder.insertBefore(op);
    if (isArrayOp(op) && !op->type().isStatic()) scope.wrap(op->result(), extentsGivenBy(scope, op));
    if (op->has(kGivesExtent))
      op->result().replaceUsesWith(
          scope.wrap(op->operand(0)).extent(op->operand(1).constantInt().value()).materialize(builder));
  };
  for (Op* op : builder.insertionRegion()) builder.excursion([&] { learn(op); });
  return wrapped(scope, results);
}

Tensor counterFor(Trace& trace, const Index& step) {
  return trace.add(
      trace.builder.make("arith.index_cast", {step.materialize(trace.builder)}, trace.builder.type(DType::I64)));
}

}  // namespace

Tensors loopList(const Operand& trips, const std::vector<Operand>& inits,
                 const std::function<Tensors(Tensor, const Tensors&)>& body) {
  Trace& trace = Trace::of(std::vector{trips} + inits);
  nd::Scope scope(trace.builder);
  const nd::Exprs starts = mapped(inits, [&](const Operand& init) { return scope.wrap(trace.valueOf(init)); });
  nd::Exprs results;
  trace.atLine([&] {
    const Index number = nd::toIndex(scope.wrap(trace.valueOf(trips)));
    results = nd::loop(scope, number, starts, [&](const Index& step, const nd::Exprs& carried) {
      return wrapped(scope, trace.inRegion([&] {
        const Tensor first = counterFor(trace, step);
        return body(first, added(trace, carried));
      }));
    });
  });
  return added(trace, results);
}

Tensors condList(const Operand& condition, const std::function<Tensors()>& then,
                 const std::function<Tensors()>& otherwise) {
  Trace& trace = Trace::of({condition});
  nd::Scope scope(trace.builder);
  nd::Exprs results;
  trace.atLine([&] {
    results = nd::branch(
        scope.wrap(trace.valueOf(condition)), [&] { return wrapped(scope, trace.inRegion(then)); },
        [&] { return wrapped(scope, trace.inRegion(otherwise)); });
  });
  return added(trace, results);
}

Tensors whileList(const std::vector<Operand>& inits, const std::function<Tensor(const Tensors&)>& test,
                  const std::function<Tensors(const Tensors&)>& body) {
  Trace& trace = Trace::of(inits);
  nd::Scope scope(trace.builder);
  const nd::Exprs starts = mapped(inits, [&](const Operand& init) { return scope.wrap(trace.valueOf(init)); });
  const Value holds = trace.inRegion([&] { return Tensors{test(added(trace, starts))}; })[0];
  nd::Exprs results;
  trace.atLine([&] {
    results =
        nd::repeat(scope, INT64_MAX, scope.wrap(holds), starts, [&](const Index& /*step*/, const nd::Exprs& carried) {
          return withKnownExtents(scope, trace.inRegion([&] {
            const Tensors next = body(added(trace, carried));
            if (next.size() != inits.size())
              fail("a loop carries {}, but its body gives {}", counted(count(inits), "value"), next.size());
            return Tensors{test(next)} + next;
          }));
        });
  });
  return added(trace, results);
}

Tensors mapList(const Operand& number, const std::function<Tensors(Tensor)>& body) {
  Trace& trace = Trace::of({number});
  nd::Scope scope(trace.builder);
  nd::Exprs results;
  trace.atLine([&] {
    results = nd::repeat(
        scope, nd::toIndex(scope.wrap(trace.valueOf(number))), {}, {}, [&](const Index& step, const nd::Exprs&) {
          return withKnownExtents(scope, trace.inRegion([&] { return body(counterFor(trace, step)); }));
        });
  });
  return added(trace, results);
}

}  // namespace weft
