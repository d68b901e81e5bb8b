// Structured ops on memrefs become loops around their scalar bodies.
#include "passes/analysis/aliasing.h"
#include "passes/analysis/body.h"
#include "passes/loops/merge_rows.h"
#include "passes/loops/passes.h"
#include "passes/schedule/schedule.h"
#include "passes/transform/loop_ops.h"
#include "passes/transform/named_ops.h"

namespace weft {
namespace {

enum class Style : uint8_t {
  Serial,     ///< every loop is an `scf.for`
  Parallel,   ///< parallel loops are `scf.parallel`
  Scheduled,  ///< also follows `weft.interchange`, and innermost reductions are `scf.parallel` too
};

class LoopBuilder {
 public:
  LoopBuilder(Rewriter& rewriter, const Structured& op, Style style)
      : rewriter_(rewriter),
        op_(op),
        style_(mayOverlap(op) ? Style::Serial : style),
        extents_(op.extents(rewriter)),
        point_(extents_.size()),
        order_(iota(op.numLoops())) {
    if (style_ != Style::Scheduled) return;
    if (op.op()->attr(kInterchange)) {
      require(std::ranges::is_permutation(op.op()->intsAttr(kInterchange), order_), op.op(),
              "needs '{}' to list each of its loops once", kInterchange);
      order_ = op.op()->intsAttr(kInterchange);
    }
    std::erase_if(order_, [&](int64_t loop) { return extents_[loop] == 1; });
  }

  Outcome run() {
    if (op_.overwrites()) zeroEmptySum();
    const bool endsInReduction = !order_.empty() && !op_.isParallel()[order_.back()];
    const auto accumulates = [&](int64_t at) {
      return op_.accumulationOf(static_cast<int>(at)) && op_.maps()[op_.numInputs() + at] == op_.outputMap();
    };
    const bool staysInVariables =
        (op_.isOrdered() ? op_.numOutputs() == 1 : allOf(iota(op_.numOutputs()), accumulates)) &&
        leavesOutputsAlone(op_) && !op_.overwrites() && op_.outputMap().isProjection() &&
        allOf(op_.reductionLoops(), [&](int64_t loop) { return !op_.outputMap().usesDim(static_cast<int>(loop)); });
    reduces_ = style_ == Style::Scheduled && endsInReduction && staysInVariables;
    if (reduces_)
      std::stable_partition(order_.begin(), order_.end(), [&](int64_t loop) { return op_.isParallel()[loop]; });
    fill_ = reduces_ ? fillBefore(op_) : nullptr;
    if (style_ == Style::Scheduled && staysInVariables && !op_.isElementwise() && op_.op()->attr(kUnrollAndJam))
      jammed_ = std::clamp<int64_t>(op_.op()->intAttr(kUnrollAndJam), 1, kMostUnrolledTrips);
    // Short last loops are unrolled, which leaves the one in front of them to the vectors.
    if (style_ == Style::Scheduled) unrolled_ = unrolledLoops(op_);
    std::erase_if(order_, [&](int64_t loop) { return contains(unrolled_, loop); });
    build(0);
    if (outermost_) outermost_->setAttr(kNote, note());
    if (fill_) rewriter_.erase(fill_);
    return rewriter_.erase(op_.op());
  }

 private:
  // A fill has no note of its own, since most become the start of a sum.
  Attr note() const {
    if (op_.op()->attr(kNote) || !op_.fillValue()) return op_.op()->attr(kNote);
    const Value target = underlying(op_.output());
    return rewriter_.stringAttr(str("the initial value of {}", target.nameOr("a temporary")));
  }

  Values addressOf(int operand) {
    return Values{op_.op()->operand(operand)} + materialize(rewriter_, Index::apply(op_.maps()[operand], point_));
  }

  // The scalar form of an overwriting op acts on the first step of the sum, which an empty sum lacks.
  void zeroEmptySum() {
    const Index depth = extents_[op_.reductionLoops()[0]];
    if (depth.constant().value_or(0) > 0) return;
    guard(rewriter_, compareIndices(rewriter_, "eq", depth, 0), [&] {
      Op* fill =
          buildNamed(rewriter_, "linalg.fill", {rewriter_.constant(op_.output().type().element(), 0)}, op_.output());
      rewriter_.insertBefore(fill);
      LoopBuilder(rewriter_, Structured(fill), style_).run();
    });
  }

  // Copies the body, and gives what it yields. Any `totals` stand for the elements of the outputs.
  Values evaluate(const Values& totals = {}) {
    Mapping values;
    for (const Use& use : op_.op()->uses()) {
      const Value argument = op_.body().argument(use.position());
      const int output = use.position() - op_.numInputs();
      if (!argument.isUsed()) continue;
      Value element = output >= 0 && !totals.empty()  ? totals[output]
                      : use.value().type().isScalar() ? use.value()
                                                      : rewriter_.make("memref.load", addressOf(use.position()));
      if (output >= 0 && op_.overwrites()) {
        const Value isFirst = compareIndices(rewriter_, "eq", point_[op_.reductionLoops()[0]], 0);
        element = rewriter_.make("arith.select", {isFirst, rewriter_.constant(element.type(), 0), element});
      }
      values.map(argument, element);
    }
    cloneBodyAt(
        rewriter_, op_, [this](int loop) { return point_[loop]; }, values);
    return values(op_.body().back()->operands());
  }

  // What one step would combine with each total.
  Values evaluateTerms(const Values& totals) {
    const Values updated = evaluate(totals);
    return mapped(iota(count(totals)), [&](int64_t at) {
      Op* update = updated[at].definingOp();
      const Value term = update->operand(update->operand(0) == totals[at] ? 1 : 0);
      rewriter_.erase(update);
      return term;
    });
  }

  void enter(const Ints& loops, const Values& variables) {
    Op* loop = variables[0].region()->parentOp();
    if (!outermost_) outermost_ = loop;
    if (isConcurrentLoop(loop)) loop->setAttr(kSerial, op_.op()->attr(kSerial));
    for (int at = 0; at < count(loops); ++at) point_[loops[at]] = variables[at].named(loopName(loops[at]));
  }

  Ranges rangesOf(const Ints& loops) const {
    return mapped(loops, [&](int64_t loop) { return Range{0, extents_[loop]}; });
  }

  // The totals are those of all outputs: at one point, or at each of several positions along the loop `across`.
  void buildReduction(const Ints& loops, int64_t across = -1, const Indices& positions = {0}) {
    const int numOutputs = op_.numOutputs();
    const auto atEachPosition = [&](const Values& totals, FunctionRef<Values(const Values&)> build) {
      Values results;
      for (int at = 0; at < count(positions); ++at) {
        if (across >= 0) point_[across] = positions[at];
        append(results, build(totals.empty() ? totals : subrange(totals, at * numOutputs, numOutputs)));
      }
      return results;
    };
    const Values inits = atEachPosition({}, [&](const Values&) {
      return mapped(iota(numOutputs), [&](int output) {
        return fill_ ? fill_->operand(0) : rewriter_.make("memref.load", addressOf(op_.numInputs() + output));
      });
    });
    Values totals;
    if (op_.isOrdered()) {
      totals = buildInOrder(loops, inits, [&](const Values& carried) {
        return atEachPosition(carried, [&](const Values& own) { return evaluate(own); });
      });
    } else {
      const auto reducers = mapped(iota(count(inits)), [&](int at) {
        return buildReducer(rewriter_, *op_.accumulationOf(at % numOutputs)->first, inits[at].type());
      });
      const auto terms = [&](const Values& variables, const Values&) {
        enter(loops, variables);
        return atEachPosition(inits, [&](const Values& own) { return evaluateTerms(own); });
      };
      totals = buildParallel(rewriter_, rangesOf(loops), inits, reducers, terms).op()->results();
    }
    atEachPosition(totals, [&](const Values& own) {
      for (int output = 0; output < numOutputs; ++output)
        rewriter_.create("memref.store", Values{own[output]} + addressOf(op_.numInputs() + output));
      return own;
    });
  }

  Values buildInOrder(const Ints& loops, const Values& totals, FunctionRef<Values(const Values&)> step) {
    if (loops.empty()) return step(totals);
    const auto body = [&](const Values& variable, const Values& carried) {
      enter({loops[0]}, variable);
      for (Value total : carried) total.named(carried.size() == 1 ? "total" : str("total{}", total.position() - 1));
      return buildInOrder(subrange(loops, 1), carried, step);
    };
    return buildFor(rewriter_, rangesOf(loops)[0], "", totals, body).op()->results();
  }

  // Positions past the end repeat the last one, which stores the same result again.
  void buildJammed(int position) {
    const int64_t across = order_[position];
    const Index extent = extents_[across];
    const auto body = [&](const Values& variables, const Values&) {
      enter({across}, variables);
      buildReduction(subrange(order_, position + 1), across, mapped(iota(jammed_), [&](int64_t at) {
                       const Index wanted = Index(variables[0]) + at;
                       return at == 0 || isMultipleOf(extent, jammed_)
                                  ? wanted
                                  : minOf(rewriter_, {wanted, extent - 1}, str("{}_{}", loopName(across), at));
                     }));
      return Values();
    };
    buildParallel(rewriter_, {{0, extent, jammed_}}, {}, {}, body);
  }

  // The steps that are left over run one at a time.
  void buildJammedSteps(int position) {
    stepLoop_ = order_[position];
    const Index end = endOfWholeTiles(rewriter_, {0, extents_[stepLoop_], jammed_}, "whole");
    for (const Range& range : {Range{0, end, jammed_}, Range{end, extents_[stepLoop_]}}) {
      numSteps_ = range.step.extent();
      forEach(rewriter_, range, "", [&](Value variable) {
        enter({stepLoop_}, {variable});
        build(position + 1);
      });
    }
  }

  // The jammed loop is the last parallel one in front of an innermost reduction, or else the last reduction.
  bool isJammed(int position) const {
    const auto isOfResults = [&](int64_t loop) -> bool { return op_.isParallel()[loop]; };
    if (jammed_ == 1) return false;
    if (reduces_) return isParallel(order_[position]) && !isOfResults(order_[position + 1]);
    return !isOfResults(order_[position]) && allOf(subrange(order_, position + 1), isOfResults);
  }

  Values evaluateSteps() {
    Values totals = evaluate();
    if (numSteps_ == 1) return totals;
    const Index first = point_[stepLoop_];
    for (int64_t step = 1; step < numSteps_; ++step) {
      point_[stepLoop_] = first + step;
      totals = evaluate(totals);
    }
    return totals;
  }

  void buildBody() {
    std::vector<Values> stores;
    const int64_t numPoints = product(mapped(unrolled_, [&](int64_t loop) { return extents_[loop].extent(); }));
    for (int64_t number = 0; number < numPoints; ++number) {
      int64_t stride = numPoints;
      for (int64_t loop : unrolled_) {
        stride /= extents_[loop].extent();
        point_[loop] = number / stride % extents_[loop].extent();
      }
      const Values results = evaluateSteps();
      for (int at = 0; at < count(results); ++at)
        stores.push_back(Values{results[at]} + addressOf(op_.numInputs() + at));
    }
    for (const Values& operands : stores) rewriter_.create("memref.store", operands);
  }

  // Iterations that share an output element cannot run at once, whatever their iterator says.
  bool isParallel(int64_t loop) const {
    const auto isOwnAxis = [&](const AffineMap& map) { return contains(map.dims(), loop); };
    return style_ != Style::Serial && op_.isParallel()[loop] && allOf(subrange(op_.maps(), op_.numInputs()), isOwnAxis);
  }

  void build(int position) {
    if (position == count(order_)) return buildBody();
    if (reduces_ && !op_.isParallel()[order_[position]]) return buildReduction(subrange(order_, position));
    if (isJammed(position)) return reduces_ ? buildJammed(position) : buildJammedSteps(position);
    Ints loops = {order_[position]};
    while (isParallel(loops[0]) && position + count(loops) < count(order_) &&
           isParallel(order_[position + count(loops)]) && !isJammed(position + count(loops))) {
      loops.push_back(order_[position + count(loops)]);
    }
    const auto body = [&](const Values& variables, const Values&) {
      enter(loops, variables);
      build(position + count(loops));
      return Values();
    };
    isParallel(loops[0]) ? buildParallel(rewriter_, rangesOf(loops), {}, {}, body)
                         : buildFor(rewriter_, rangesOf(loops)[0], "", {}, body);
  }

  Rewriter& rewriter_;
  const Structured& op_;
  Style style_;
  Indices extents_;
  Indices point_;
  Ints order_;
  bool reduces_ = false;
  int64_t jammed_ = 1;
  /// The reduction loop that is jammed into the loops behind it, and how many of its steps the body now takes.
  int64_t stepLoop_ = -1;
  int64_t numSteps_ = 1;
  Ints unrolled_;
  Op* fill_ = nullptr;
  Op* outermost_ = nullptr;
};

Pattern toLoops(Style style) {
  return structuredPattern("to-loops", [style](const Structured& op, Rewriter& rewriter) {
    if (op.isOnTensors()) return rewriter.skip("it is on tensors; run --bufferize first");
    if (!op.overwrites() || !mayOverlap(op)) return LoopBuilder(rewriter, op, style).run();
    // An output that is also read as an input is zero from the start, not only from each element's first step.
    Op* sum = expandOverwrite(rewriter, op);
    for (Op* part : {sum->previous(), sum}) {
      rewriter.insertBefore(part);
      LoopBuilder(rewriter, Structured(part), style).run();
    }
    return Outcome::Applied;
  });
}

// Last to first, so that a reduction sees the fill in front of it.
void convertAll(Op* module, Style style) { applyOnce(module, {toLoops(style)}, Order::Backward); }

}  // namespace

Pattern loopLoweringPattern(bool usesParallelLoops) {
  return toLoops(usesParallelLoops ? Style::Parallel : Style::Serial);
}

void convertToLoops(Op* module, const PassOptions& /*options*/) { convertAll(module, Style::Serial); }

void convertToParallelLoops(Op* module, const PassOptions& options) {
  if (options.flag("scheduled")) applyOnce(module, {structuredPattern("merge-short-rows", mergeShortRows)});
  convertAll(module, options.flag("scheduled") ? Style::Scheduled : Style::Parallel);
}

}  // namespace weft
