// Folds, removes dead ops, simplifies indices, shapes and control flow, and gathers the constants of each function
// at its start.
#include "passes/cleanup/canonicalize.h"

#include "ir/dialects/vector.h"
#include "ir/dialects/weft.h"
#include "ir/match.h"
#include "passes/cleanup/passes.h"
#include "passes/transform/carried.h"

namespace weft {
namespace {

using namespace matchers;

// The ranked tensor that the value is a cast of, or null.
Value sourceOfCast(Value value) {
  Value source;
  return is("tensor.cast", any(source))(value) && source.type().isTensor() ? source : Value();
}

Outcome composeAffine(Op* op, Rewriter& rewriter) {
  const auto [map, operands] = Index::toMap(pruneExtremes(Index::resultsOf(op), op->is("affine.max") ? -1 : 1));
  if (map.numResults() == 1 && !op->is("affine.apply")) {
    return rewriter.replace(op, rewriter.make("affine.apply", operands, {}, {{"map", Attr::of(op->context(), map)}}));
  }
  // Only the order of the operands may differ otherwise, and that need not settle.
  const bool isSame =
      std::ranges::is_permutation(operands, op->operands()) && map.numResults() == op->attr("map").map().numResults();
  if (isSame) return rewriter.skip("the map is as simple as it gets");
  return rewriter.update(op, [&, &map = map, &operands = operands] {
    op->setOperands(operands);
    op->setAttr("map", Attr::of(op->context(), map));
  });
}

Outcome resolveDim(Op* op, Rewriter& rewriter) {
  Value array = op->operand(0);
  const int64_t axis = op->operand(1).constantInt().value_or(-1);
  const Use* init = array.definingOp() ? nullptr : destinationOf(array);
  if (init && init->user()->has(kSequential) && axis >= 0 && axis < array.type().rank() &&
      keepsExtents(init->user()->result(array.position() - 1))) {
    return rewriter.replace(op, extentOf(rewriter, init->value(), static_cast<int>(axis)).materialize(rewriter));
  }
  if (axis < 0 || axis >= array.type().rank() || !isExtentKnownEarlier(array, static_cast<int>(axis))) {
    return rewriter.skip("the extent is decided here");
  }
  return rewriter.replace(op, extentOf(rewriter, array, static_cast<int>(axis)).materialize(rewriter));
}

// cast(cast(x)) is cast(x), where the type in between promises nothing more.
Outcome mergeCasts(Op* op, Rewriter& rewriter) {
  const Op* inner = op->operand(0).definedBy("tensor.cast");
  if (!inner || !inner->type().isTensor()) return rewriter.skip("the operand is not a cast");
  const Type source = inner->operand(0).type();
  if (!source.isTensor() || !compatible(source, op->type())) return rewriter.skip("the types cannot be equal");
  const bool addsNothing = allOf(iota(source.rank()), [&](int64_t axis) {
    return contains(Ints{dynamic, source.shape()[axis], op->type().shape()[axis]}, inner->type().shape()[axis]);
  });
  return addsNothing ? rewriter.replace(op, castTo(rewriter, inner->operand(0), op->type()))
                     : rewriter.skip("the inner cast knows more");
}

// At the first and the last point of loops with these extents, which is where the verifier looks.
bool staysWithin(const AffineExpr& index, const Shape& extents, int64_t limit) {
  if (contains(extents, dynamic)) return false;
  const Ints last = mapped(extents, [](int64_t extent) { return extent - 1; });
  return allOf(std::vector{Ints(extents.size(), 0), last}, [&](const Ints& corner) {
    const int64_t reached = index.evaluate(corner.data(), nullptr);
    return reached >= 0 && reached < limit;
  });
}

// The body of a structured op indexes its inputs, so it need not see them through casts that forget extents.
Outcome bypassCasts(const Structured& op, Rewriter& rewriter) {
  const Shape extents = op.staticExtents();
  for (int input = 0; input < op.numInputs(); ++input) {
    const Value source = sourceOfCast(op.op()->operand(input));
    if (!source) continue;
    const Ints dims = op.maps()[input].dims();
    const bool keepsExtents = allOf(iota(count(dims)), [&](int64_t axis) {
      const int64_t extent = source.type().shape()[axis];
      if (extent == op.op()->operand(input).type().shape()[axis]) return true;
      if (extent == dynamic) return false;
      return dims[axis] >= 0 ? extent == extents[dims[axis]]
                             : staysWithin(op.maps()[input].results[axis], extents, extent);
    });
    if (keepsExtents) return rewriter.update(op.op(), [&] { op.op()->setOperand(input, source); });
  }
  return Outcome::Skipped;
}

Outcome sliceThroughCast(Op* op, Rewriter& rewriter) {
  const Value source = sourceOfCast(op->operand(0));
  if (!source) return rewriter.skip("the array is not a cast");
  const Shape& shape = source.type().shape();
  const Slice slice = Slice::of(op);
  const bool isWithin = allOf(iota(count(shape)), [&](int64_t axis) {
    const int64_t first = slice.offsets[axis].extent();
    const int64_t size = slice.sizes[axis].extent();
    return shape[axis] != dynamic && slice.strides[axis] == 1 && first >= 0 && size > 0 && size <= shape[axis] - first;
  });
  if (!isWithin) return rewriter.skip("the slice is not known to lie within the array");
  return rewriter.update(op, [&] { op->setOperand(0, source); });
}

Outcome loadThroughCast(Op* op, Rewriter& rewriter) {
  const Value source = sourceOfCast(op->operand(0));
  return source ? rewriter.update(op, [&] { op->setOperand(0, source); }) : rewriter.skip("the array is not a cast");
}

// A few multiplications are far quicker than a call of pow, and stay within its error.
Outcome multiplyOutPower(Op* op, Rewriter& rewriter) {
  const Attr constant = op->operand(1).constant();
  const double exponent = constant.isSplat() ? constant.scalar().toDouble(constant.type().dtype()) : 0;
  if (!contains(std::array{1.0, 2.0, 3.0, 4.0}, exponent)) return rewriter.skip("the exponent is not 1, 2, 3 or 4");
  const std::string_view multiply = op->type().element().isFloat() ? "arith.mulf" : "arith.muli";
  Value power = op->operand(0);
  for (int factors = 1; factors < exponent; ++factors) power = rewriter.make(multiply, {power, op->operand(0)});
  return rewriter.replace(op, power);
}

// An index that went through an integer of 64 bits is itself again.
Outcome undoIndexCast(Op* op, Rewriter& rewriter) {
  Value x;
  const bool undoes = match(op, is(op->name(), is(op->name(), any(x)))) && x.type() == op->type() &&
                      op->operand(0).type().dtype() == DType::I64;
  return undoes ? rewriter.replace(op, x) : rewriter.skip("it does not undo a cast");
}

/// A signed comparison, with whether it holds where the left side is less, equal and greater.
struct Comparison {
  std::string_view name;
  std::array<bool, 3> holds;
};

constexpr Comparison kComparisons[] = {{"eq", {false, true, false}},  {"ne", {true, false, true}},
                                       {"slt", {true, false, false}}, {"sle", {true, true, false}},
                                       {"sgt", {false, false, true}}, {"sge", {false, true, true}}};

Outcome decideByRange(Op* op, Rewriter& rewriter) {
  const Comparison* comparison = findNamed(kComparisons, scalarOpOf(op)->name);
  if (!comparison || !op->operand(0).type().isIndex()) return rewriter.skip("it is no signed comparison of indices");
  if (!op->result().allUses([](const Use& use) { return !use.user()->attr(kPremise); }))
    return rewriter.skip("the ranges rest on it");
  if (!allOf(op->operands(), [](Value side) { return Facts::of(side).fits(63); }))
    return rewriter.skip("a side may have wrapped");
  const Facts gap = Facts::of(Index(op->operand(0)) - op->operand(1));
  const bool skipsConstant = op->operand(1).constantInt() &&
                             !isMultipleOf(op->operand(1), std::max<int64_t>(Facts::of(op->operand(0)).multiple, 1));
  const std::array mayBe = {gap.least < 0, gap.least <= 0 && gap.most >= 0 && !skipsConstant, gap.most > 0};
  const auto mayGive = [&](bool answer) {
    return anyOf(iota(3), [&](int64_t at) { return mayBe[at] && comparison->holds[at] == answer; });
  };
  if (mayGive(true) && mayGive(false)) return rewriter.skip("the ranges allow both answers");
  return rewriter.replace(op, rewriter.constant(op->type(), mayGive(true) ? 1 : 0));
}

Outcome removePassingCheck(Op* op, Rewriter& rewriter) {
  return op->operand(0).constantInt() == 1 ? rewriter.erase(op) : rewriter.skip("the condition may be false");
}

// Two checks that would report the same, such as those of an index's two bounds, take one branch.
Outcome mergeChecks(Op* op, Rewriter& rewriter) {
  Op* first = op->previous();
  while (first && first->def().scalar) first = first->previous();
  if (!first || !first->is("weft.check") || first->attrs() != op->attrs() || first->operands(1) != op->operands(1))
    return rewriter.skip("no check with the same report stands right before it");
  const Value both = rewriter.make("arith.andi", {first->operand(0), op->operand(0)});
  rewriter.update(op, [&] { op->uses()[0].set(both); });
  return rewriter.erase(first);
}

Outcome removeSelfCopy(Op* op, Rewriter& rewriter) {
  return op->operand(0) == op->operand(1) ? rewriter.erase(op) : rewriter.skip("the source is not the target");
}

// A mask whose length has become known may cover all lanes, or none.
Outcome unmask(Op* op, Rewriter& rewriter) {
  const Access access(op);
  const Op* mask = access.mask().definedBy("vector.create_mask");
  const Index valid = mask ? Index(mask->operand(0)) : 1;
  const Value data = access.isStore() ? access.data() : access.rest();
  const int64_t lanes = data.type().shape()[0];
  if (!mask || !valid.constant() || (valid.extent() > 0 && valid.extent() < lanes))
    return rewriter.skip("some lanes may be off and others on");
  const Indices indices = access.indices();
  if (op->numResults() == 1)
    return rewriter.replace(op, loadLanes(rewriter, op->operand(0), indices, lanes, valid, data));
  storeLanes(rewriter, data, op->operand(0), indices, valid);
  return rewriter.erase(op);
}

Outcome inlineDecidedIf(Op* op, Rewriter& rewriter) {
  const auto condition = op->operand(0).constantInt();
  if (!condition) return rewriter.skip("the condition is not constant");
  return rewriter.replace(op, rewriter.inlineRegion(op->body(*condition != 0 ? 0 : 1), {}));
}

// How many trips a dimension makes: 0, 1, or 2 for more or unknown.
int classifyTrips(Loop loop, int dim) {
  const auto [lower, upper] = std::pair(loop.lower(dim).constantInt(), loop.upper(dim).constantInt());
  if (loop.lower(dim) == loop.upper(dim) || (lower && upper && *upper <= *lower)) return 0;
  const auto step = loop.step(dim).constantInt();
  return lower && upper && step && checkedAdd(*lower, *step).value_or(INT64_MAX) >= *upper ? 1 : 2;
}

Outcome removeShortLoop(Op* op, Rewriter& rewriter) {
  const Loop loop(op);
  const auto trips = mapped(iota(loop.rank()), [&](int64_t dim) { return classifyTrips(loop, static_cast<int>(dim)); });
  if (contains(trips, 0)) return rewriter.replace(op, loop.inits());
  if (contains(trips, 2) || mayExit(loop) || (isConcurrentLoop(op) && op->numResults() > 0))
    return rewriter.skip("the loop may run more than once");
  // The first loop within inherits the comment of one that goes.
  for (Op* inner = op->attr(kNote) ? loop.body().front() : nullptr; inner; inner = inner->next()) {
    if (!inner->has(kLoop)) continue;
    if (!inner->attr(kNote)) inner->setAttr(kNote, op->attr(kNote));
    break;
  }
  return rewriter.replace(op, rewriter.inlineRegion(loop.body(), op->operands(0, loop.rank()) + loop.inits()));
}

Outcome removeUnusedResults(Op* op, Rewriter& rewriter) {
  std::vector<bool> keep;
  for (int at = 0; at < op->numResults(); ++at) {
    if (op->has(kLoop)) {
      const Value carried = op->body().argument(at + 1);
      const Value init = Loop(op).initOf(carried);
      if (contains(Values{carried, init}, op->body().back()->operand(at))) {
        rewriter.replaceUses(carried, init);
        rewriter.replaceUses(op->result(at), init);
      }
    }
    keep.push_back(op->result(at).isUsed() || (op->has(kLoop) && op->body().argument(at + 1).isUsed()));
  }
  if (!contains(keep, false)) return rewriter.skip("every result is used");
  dropResults(rewriter, op, keep);
  return Outcome::Applied;
}

void gatherConstants(Function function) {
  std::unordered_map<const void*, Op*> first;
  Op* position = function.body().front();
  const auto gather = [&](Op* op) {
    const auto [entry, isNew] = first.try_emplace(op->attr("value").identity(), op);
    if (op == position) position = position->next();
    if (isNew) return op->moveBefore(position);
    op->result().replaceUsesWith(entry->second->result());
    op->erase();
  };
  function.op()->walk([&](Op* op) {
    if (op->has(kConstant) && !op->parentOp()->has(kForeign)) gather(op);
  });
}

}  // namespace

Patterns canonicalPatterns() {
  return {
      {"compose-affine", "affine.apply", composeAffine},
      {"compose-affine", "affine.min", composeAffine},
      {"compose-affine", "affine.max", composeAffine},
      {"resolve-dim", "tensor.dim", resolveDim},
      {"resolve-dim", "memref.dim", resolveDim},
      {"merge-casts", "tensor.cast", mergeCasts},
      structuredPattern("bypass-casts", bypassCasts),
      {"slice-through-cast", "tensor.extract_slice", sliceThroughCast},
      {"load-through-cast", "tensor.extract", loadThroughCast},
      {"multiply-out-power", "math.powf", multiplyOutPower},
      {"multiply-out-power", "math.fpowi", multiplyOutPower},
      {"multiply-out-power", "math.ipowi", multiplyOutPower},
      {"undo-index-cast", "arith.index_cast", undoIndexCast},
      {"decide-by-range", "arith.cmpi", decideByRange},
      {"remove-passing-check", "weft.check", removePassingCheck},
      {"merge-checks", "weft.check", mergeChecks},
      {"remove-self-copy", "memref.copy", removeSelfCopy},
      {"unmask", "vector.maskedload", unmask},
      {"unmask", "vector.maskedstore", unmask},
      {"inline-decided-if", "scf.if", inlineDecidedIf},
      {"remove-short-loop", "scf.for", removeShortLoop},
      {"remove-short-loop", "scf.parallel", removeShortLoop},
      {"remove-unused-results", "scf.for", removeUnusedResults},
      {"remove-unused-results", "scf.if", removeUnusedResults},
  };
}

void canonicalize(Op* module, const PassOptions& /*options*/) {
  applyGreedily(module, canonicalPatterns());
  for (Function function : functionsIn(module)) gatherConstants(function);
}

}  // namespace weft
