// Splits an elementwise op that clamps or tests its indices, as a pad does, into an interior where every test holds and
// a loop over the border. The interior's gathers become plain inputs, so its rows merge and vectorize like any others.
#include "passes/analysis/aliasing.h"
#include "passes/analysis/body.h"
#include "passes/analysis/interior.h"
#include "passes/cleanup/canonicalize.h"
#include "passes/schedule/schedule.h"
#include "passes/transform/input_editor.h"
#include "passes/transform/loop_ops.h"
#include "passes/vector/passes.h"

namespace weft {
namespace {

class Splitter {
 public:
  Splitter(Rewriter& rewriter, const Structured& op, int axis, Interior interior)
      : rewriter_(rewriter),
        op_(op),
        loops_(op.outputMap().dims()),
        axis_(axis),
        interior_(std::move(interior)),
        extents_(extentsOf(rewriter, op.output())),
        point_(loops_.size()) {}

  /// Returns the op for the interior.
  Op* run() {
    const Index extent = extents_[axis_];
    first_ = minOf(rewriter_, {maxOf(rewriter_, interior_.lowers), extent}, "inside");
    length_ = maxOf(rewriter_, {0, minOf(rewriter_, interior_.uppers + Indices{extent}) - first_}, "num_inside");
    // A branch that guards a gather is taken in the interior, which is empty where it is not.
    for (const Op* inner : op_.body()) {
      if (!inner->has(kBranches) || op_.op()->defines(inner->operand(0))) continue;
      interior_.tests.push_back(inner->operand(0));
      length_ = rewriter_.make("arith.select", {inner->operand(0), length_.materialize(rewriter_), rewriter_.index(0)})
                    .named("num_inside");
    }
    forEachIndex(0, axis_, [&] {
      guard(rewriter_, compareIndices(rewriter_, "sgt", length_, 0), [&] { buildInterior(); });
      buildBorder();
    });
    Op* outermost = built_->parentOp()->parent() == op_.op()->parent() ? built_ : built_->parentOp()->parentOp();
    outermost->setAttr(kNote, op_.op()->attr(kNote));
    return built_;
  }

 private:
  void forEachIndex(int from, int to, FunctionRef<void()> body) {
    Ints axes = subrange(iota(to), from);
    std::erase_if(axes, [&](int64_t axis) { return extents_[axis] == 1; });
    if (axes.empty()) return body();
    buildParallel(rewriter_,
                  mapped(axes,
                         [&](int64_t axis) {
                           return Range{0, extents_[axis]};
                         }),
                  {}, {}, [&](const Values& variables, const Values&) {
                    for (int at = 0; at < count(axes); ++at)
                      point_[loops_[axes[at]]] = variables[at].named(loopName(axes[at]));
                    body();
                    return Values();
                  });
  }

  // At the border a test or a guard fails. So where the result is a number unless all tests hold, only a guard can make
  // it anything else.
  Value evaluateBorder() {
    Values guards = interior_.tests;
    std::erase_if(guards, [&](Value test) { return op_.op()->defines(test); });
    const Op* choice = op_.yieldedBy("arith.select");
    const bool isPad =
        choice && !op_.op()->defines(choice->operand(2)) && guards.size() <= 1 && interior_.testsClamps() &&
        allOf(interior_.tests, [&](Value test) { return contains(guards + conjunctsOf(choice->operand(0)), test); });
    if (!isPad) return evaluate(point_, false);
    if (guards.empty()) return choice->operand(2);
    return rewriter_.make("arith.select", {guards[0], choice->operand(2), evaluate(point_, false, guards[0])});
  }

  Value evaluate(const Indices& point, bool isInterior, Value failing = {}) {
    Mapping values;
    const Value yes = rewriter_.constant(rewriter_.type(DType::Bool), 1);
    for (Value test : isInterior ? interior_.tests : Values()) values.map(test, yes);
    if (failing) values.map(failing, rewriter_.constant(failing.type(), 0));
    for (int operand = 0; operand < op_.op()->numOperands(); ++operand) {
      const Value array = op_.op()->operand(operand);
      if (!op_.body().argument(operand).isUsed()) continue;
      values.map(
          op_.body().argument(operand),
          array.type().isScalar()
              ? array
              : rewriter_.make("memref.load",
                               Values{array} + materialize(rewriter_, Index::apply(op_.maps()[operand], point))));
    }
    for (const Op* inner : op_.body()) {
      const Value result = inner->numResults() == 1 ? inner->result() : Value();
      if (indexedLoop(inner) >= 0) {
        values.map(result, point[indexedLoop(inner)].materialize(rewriter_));
      } else if (isInterior && result && interior_.same(result) != result) {
        values.map(result, values(interior_.same(result)));
      } else if (!inner->has(kTerminator) && (!result || values(result) == result)) {
        rewriter_.clone(inner, values);
      }
    }
    return values(op_.yielded());
  }

  void buildInterior() {
    Slice slice = Slice::whole(extents_);
    for (int axis = 0; axis <= axis_; ++axis) {
      slice.offsets[axis] = axis == axis_ ? first_ : point_[loops_[axis]];
      slice.sizes[axis] = axis == axis_ ? length_ : 1;
    }
    const int rank = count(extents_) - axis_;
    built_ = buildGeneric(rewriter_, {},
                          {extractSlice(rewriter_, op_.output(), slice, subrange(iota(count(extents_)), axis_))},
                          {AffineMap::identity(rank)}, std::vector(rank, true), [&](const Values&) {
                            Indices point = point_;
                            for (int loop = 0; loop < rank; ++loop)
                              point[loops_[axis_ + loop]] = slice.offsets[axis_ + loop] + loopIndex(rewriter_, loop);
                            return Values{evaluate(point, true)};
                          });
  }

  void buildBorder() {
    forEach(rewriter_, {0, extents_[axis_] - length_}, "edge", [&](Value edge) {
      const Value isBefore = compare(rewriter_, "slt", edge, first_.materialize(rewriter_));
      point_[loops_[axis_]] = rewriter_.make("arith.select", {isBefore, edge, (length_ + edge).materialize(rewriter_)})
                                  .named(loopName(axis_));
      forEachIndex(axis_ + 1, count(extents_), [&] {
        const Value element = evaluateBorder();
        rewriter_.create("memref.store",
                         Values{element, op_.output()} + materialize(rewriter_, Index::apply(op_.outputMap(), point_)));
      });
    });
  }

  Rewriter& rewriter_;
  const Structured& op_;
  Ints loops_;
  int axis_;
  Interior interior_;
  Indices extents_;
  Indices point_;
  Index first_;
  Index length_;
  Op* built_ = nullptr;
};

bool readsOnlyOtherMemory(const Structured& op) {
  return allOf(op.op()->collect(), [&](const Op* inner) {
    return isScalarLoad(inner) ? !mayAlias(Access(inner).array(), op.output()) : inner->def().effect <= Effect::Pinned;
  });
}

Outcome splitOp(const Structured& op, Rewriter& rewriter, std::unordered_set<const Op*>& interiors) {
  if (op.isOnTensors() || !op.isElementwise() || gathersOf(op).empty() || mayOverlap(op) || !readsOnlyOtherMemory(op))
    return Outcome::Skipped;
  for (int axis = op.numLoops() - 1; axis >= 0; --axis) {
    Interior interior = Interior::of(op, static_cast<int>(op.outputMap().dims()[axis]));
    if (interior.isWhole()) continue;
    interiors.insert(Splitter(rewriter, op, axis, std::move(interior)).run());
    return rewriter.erase(op.op());
  }
  return rewriter.skip("it tests none of its indices");
}

// What no loop of the op moves is computed in front of it.
Outcome hoistFixedOps(const Structured& op, Rewriter& rewriter) {
  if (op.isOnTensors() || gathersOf(op).empty()) return Outcome::Skipped;
  Outcome outcome = Outcome::Skipped;
  for (Op* inner : op.body()) {
    const bool isFixed = inner->effect() == Effect::None && inner->regions().empty() && !inner->has(kTerminator) &&
                         indexedLoop(inner) < 0 &&
                         !anyOf(inner->operands(), [&](Value operand) { return op.op()->defines(operand); });
    if (isFixed) outcome = rewriter.update(op.op(), [&] { rewriter.adopt(inner); });
  }
  return outcome;
}

// A row that is all padding, or none, is a fill or a copy. Host compilers do not see that by themselves.
Outcome unswitch(const Structured& op, Rewriter& rewriter, const std::unordered_set<const Op*>& interiors) {
  const Op* choice = op.yieldedBy("arith.select");
  if (!interiors.contains(op.op()) || !choice || !op.op()->defines(choice->result()) ||
      op.op()->defines(choice->operand(0)))
    return Outcome::Skipped;
  const auto buildWith = [&](int64_t holds) {
    Mapping values;
    values.map(choice->operand(0), rewriter.constant(choice->operand(0).type(), holds));
    rewriter.clone(op.op(), values);
    return Values();
  };
  buildIf(
      rewriter, choice->operand(0), [&] { return buildWith(1); }, [&] { return buildWith(0); });
  return rewriter.erase(op.op());
}

// Only the interiors are known to have elements, without which a slice could lie outside its array.
Outcome readAsInput(Op* load, Rewriter& rewriter, const std::unordered_set<const Op*>& interiors) {
  const auto op = Structured::match(load->parentOp());
  if (!interiors.contains(load->parentOp()) || op->op()->defines(load->operand(0)) || !readsOnlyOtherMemory(*op))
    return Outcome::Skipped;
  const Evolution evolution(*op);
  const auto indices =
      mapped(Access(load).indexOperands(), [&](Value index) { return Interior().linearOf(evolution, index); });
  if (!allOf(indices, [](const auto& index) { return index.has_value(); }))
    return rewriter.skip("an index is not a shifted loop");
  rewriter.insertBefore(op->op());
  const Indices extents = op->extents(rewriter);
  Slice slice = Slice::whole(Indices(indices.size(), 1));
  Ints kept;
  Ints loops;
  for (int axis = 0; axis < count(indices); ++axis) {
    slice.offsets[axis] = indices[axis]->offset;
    if (indices[axis]->unitStrideLoop() < 0) continue;
    slice.sizes[axis] = extents[indices[axis]->unitStrideLoop()];
    kept.push_back(axis);
    loops.push_back(indices[axis]->unitStrideLoop());
  }
  InputEditor inputs(*op);
  const Value element =
      inputs.add(extractSlice(rewriter, load->operand(0), slice, kept), AffineMap::projection(op->numLoops(), loops));
  rewriter.update(op->op(), [&] { inputs.commit(rewriter); });
  return rewriter.replace(load, element);
}

}  // namespace

void splitInteriors(Op* module, const PassOptions& /*options*/) {
  std::unordered_set<const Op*> interiors;
  applyOnce(module, {structuredPattern("split-interior", [&](const Structured& op, Rewriter& rewriter) {
              return splitOp(op, rewriter, interiors);
            })});
  if (interiors.empty()) return;
  applyGreedily(module,
                canonicalPatterns() + Patterns{structuredPattern("hoist-fixed-ops", hoistFixedOps),
                                               {"read-as-input", "memref.load", [&](Op* load, Rewriter& rewriter) {
                                                  return readAsInput(load, rewriter, interiors);
                                                }}});
  applyOnce(module, {structuredPattern("unswitch", [&](const Structured& op, Rewriter& rewriter) {
              return unswitch(op, rewriter, interiors);
            })});
  applyGreedily(module, {});
}

}  // namespace weft
