// Array ops, and scalar ops on tensors, become structured ops on signless tensors. Broadcasting, transposing and
// kept axes are all in the indexing maps, so that fusion can remove the copies.
#include "ir/dialects/array.h"
#include "ir/dialects/weft.h"
#include "passes/array/checks.h"
#include "passes/builtin_passes.h"

namespace weft {
namespace {

/// The loops of a structured op that is being built, and which of them each axis of an operand runs along.
class LoopNest {
 public:
  LoopNest(Rewriter& rewriter, int numLoops) : rewriter_(rewriter), extents_(numLoops), isParallel_(numLoops, true) {}

  /// -1 stands for an axis of extent 1 that no loop runs along.
  void read(Value input, const Ints& loops) {
    for (int axis = 0; axis < count(loops); ++axis) {
      if (loops[axis] < 0) continue;
      std::optional<Index>& extent = extents_[loops[axis]];
      if (!extent || input.type().shape()[axis] != dynamic) extent = extentOf(rewriter_, input, axis);
    }
    inputs_.push_back(input);
    maps_.push_back(AffineMap::projection(count(extents_), loops));
  }

  /// Aligns the first `rank` axes of the input with the end of `shape`, whose axes are the first loops.
  static Ints stretched(Value input, int rank, const Shape& shape) {
    return mapped(iota(rank), [&](int64_t axis) {
      const int64_t loop = count(shape) - rank + axis;
      return input.type().shape()[axis] == 1 && shape[loop] != 1 ? -1 : loop;
    });
  }

  /// The loops that the result lacks are reductions, which start from `initial`.
  Value build(const Ints& loops, Type element, Value initial, ScalarBody body, std::string_view namedOp = {}) {
    for (int loop = 0; loop < count(extents_); ++loop) isParallel_[loop] = contains(loops, loop);
    Value output = allocate(
        rewriter_, mapped(loops, [&](int64_t loop) { return loop < 0 ? Index(1) : extents_[loop].value_or(1); }),
        element);
    if (initial) output = buildNamed(rewriter_, "linalg.fill", {initial}, output)->result();
    maps_.push_back(AffineMap::projection(count(extents_), loops));
    Op* op = namedOp.empty() ? buildGeneric(rewriter_, inputs_, {output}, maps_, isParallel_, body)
                             : buildNamed(rewriter_, namedOp, inputs_, output);
    checkExtents(rewriter_, op);
    return op->result();
  }

 private:
  Rewriter& rewriter_;
  std::vector<std::optional<Index>> extents_;
  std::vector<bool> isParallel_;
  Values inputs_;
  AffineMaps maps_;
};

Value checked(Rewriter& rewriter, Value value) {
  if (Op* op = value.definingOp()) checkExtents(rewriter, op);
  return value;
}

Value mapElements(Rewriter& rewriter, const Values& operands, Type element, FunctionRef<Value(const Values&)> compute) {
  if (allOf(operands, [](Value operand) { return operand.type().isScalar(); })) return compute(operands);
  const Shape shape = broadcastShape(typesOf(operands));
  LoopNest nest(rewriter, count(shape));
  for (Value operand : operands) nest.read(operand, LoopNest::stretched(operand, operand.type().rank(), shape));
  return nest.build(iota(count(shape)), element, {},
                    [&](const Values& elements) { return Values{compute(subrange(elements, 0, count(operands)))}; });
}

Value lowerElementwise(Op* op, const Values& operands, Rewriter& rewriter) {
  return mapElements(rewriter, operands, signless(op->type().element()),
                     [&](const Values& scalars) { return buildScalarForm(rewriter, op, scalars); });
}

Value lowerScalarOpOnTensors(Op* op, const Values& operands, Rewriter& rewriter) {
  const Type element = signless(op->type().element());
  return mapElements(rewriter, operands, element, [&](const Values& scalars) {
    return rewriter.make(op->name(), scalars, element, op->attrs().entries());
  });
}

Value rearrange(Rewriter& rewriter, Value source, const Ints& loops, int rank) {
  LoopNest nest(rewriter, rank);
  nest.read(source, loops);
  return nest.build(iota(rank), source.type().element(), {},
                    [](const Values& elements) { return Values{elements[0]}; });
}

Value lowerTranspose(Op* op, const Values& operands, Rewriter& rewriter) {
  const int rank = operands[0].type().rank();
  const Ints permutation = permutationOf(op->attrs(), rank);
  return rearrange(rewriter, operands[0],
                   mapped(iota(rank), [&](int64_t axis) -> int64_t { return indexOf(permutation, axis); }), rank);
}

// Where two shapes differ only in extents of 1: the axis of `to` for each axis of `from`.
std::optional<Ints> matchAxes(const Shape& from, const Shape& to) {
  Ints axes;
  int next = 0;
  const auto skipOnes = [&] {
    while (next < count(to) && to[next] == 1) ++next;
  };
  for (int64_t extent : from) {
    skipOnes();
    if (extent != 1 && (next == count(to) || to[next] != extent)) return std::nullopt;
    axes.push_back(extent == 1 ? -1 : next++);
  }
  skipOnes();
  return next == count(to) ? std::optional(axes) : std::nullopt;
}

Value lowerReshape(Op* op, const Values& operands, Rewriter& rewriter) {
  const Value source = operands[0];
  const Shape shape = inferredType(op).shape();
  if (const auto axes = matchAxes(source.type().shape(), shape))
    return rearrange(rewriter, source, *axes, count(shape));

  const Value flat = collapseShape(rewriter, source, {iota(source.type().rank())});
  const Index total = extentOf(rewriter, flat, 0);
  const int64_t known = product(mapped(shape, [](int64_t extent) { return extent == dynamic ? 1 : extent; }));
  const bool isOpen = contains(shape, dynamic);
  checkEqual(rewriter, total, isOpen ? total.floorDiv(known) * known : known,
             str("cannot reshape {} to {}: it has {{}} elements, not {{}}", describe(source), op->type()));
  if (shape.empty())
    return collapseShape(rewriter, castTo(rewriter, flat, Type::tensor({1}, flat.type().element())), {});
  return expandShape(rewriter, flat, {iota(count(shape))},
                     mapped(shape, [&](int64_t extent) { return extent == dynamic ? total.floorDiv(known) : extent; }));
}

Value lowerConcatenation(Op* op, const Values& operands, Rewriter& rewriter) {
  const int axis = normalizeAxis(op->attr("axis").scalar().asInt(), operands[0].type().rank());
  return checked(rewriter, rewriter.make("tensor.concat", operands, signless(inferredType(op)),
                                         {{"dim", rewriter.integerAttr(axis)}}));
}

Value lowerMatmul(Op* op, const Values& operands, Rewriter& rewriter) {
  const auto [left, right] = std::pair(operands[0], operands[1]);
  const auto [hasRows, hasColumns] = std::pair(left.type().rank() > 1, right.type().rank() > 1);
  const Shape shape = inferredType(op).shape();
  const int k = count(shape);
  const Shape batches = subrange(shape, 0, k - (hasRows ? 1 : 0) - (hasColumns ? 1 : 0));
  const auto batchLoops = [&](Value factor) {
    return LoopNest::stretched(factor, std::max(0, factor.type().rank() - 2), batches);
  };
  LoopNest nest(rewriter, k + 1);
  nest.read(left, batchLoops(left) + (hasRows ? Ints{count(batches), k} : Ints{k}));
  nest.read(right, batchLoops(right) + (hasColumns ? Ints{k, k - 1} : Ints{k}));

  const std::map<Ints, std::string_view> namedOps = {
      {{1, 1}, "linalg.dot"}, {{2, 1}, "linalg.matvec"}, {{2, 2}, "linalg.matmul"}, {{3, 3}, "linalg.batch_matmul"}};
  const auto named = namedOps.find({left.type().rank(), right.type().rank()});
  const bool isNamed = named != namedOps.end() && batchLoops(left) == batchLoops(right);
  const Type element = left.type().element();
  const auto addProduct = [&](const Values& x) {
    const Types types(2, element);
    return Values{buildElementwise(rewriter, "array.add",
                                   {x[2], buildElementwise(rewriter, "array.mul", {x[0], x[1]}, types)}, types)};
  };
  return nest.build(iota(k), element, rewriter.constant(element, 0), addProduct, isNamed ? named->second : "");
}

// The loops that index the result of a reduction.
Ints keptLoops(const Op* op, bool keepsAll) {
  const int rank = op->operand(0).type().rank();
  const Ints axes = reducedAxes(op->attrs(), rank);
  Ints loops = mapped(iota(rank), [&](int64_t axis) { return contains(axes, axis) ? -1 : axis; });
  if (!keepsAll) std::erase(loops, -1);
  return loops;
}

// `combine` is add, mul, min or max.
Value reduce(Rewriter& rewriter, const Op* op, Value source, std::string_view combine, const Ints& kept) {
  const Combiner& combiner =
      *findCombiner(scalarOpFor(op->context(), str("array.{}", combine), op->operand(0).type().element()));
  for (int64_t axis : combine == "min" || combine == "max" ? reducedAxes(op->attrs(), source.type().rank()) : Ints()) {
    const Value extent = extentOf(rewriter, source, static_cast<int>(axis)).materialize(rewriter);
    buildCheck(rewriter, compare(rewriter, "sgt", extent, rewriter.index(0)),
               str("'{}' needs an element to pick, but axis {} of {} is empty", op->name(), axis, describe(source)),
               {});
  }
  LoopNest nest(rewriter, source.type().rank());
  nest.read(source, iota(source.type().rank()));
  const Type element = source.type().element();
  return nest.build(kept, element, combiner.neutralValue(rewriter, element), [&](const Values& x) {
    return Values{rewriter.make(combiner.name, {x[1], x[0]})};
  });
}

Value lowerReduction(Op* op, const Values& operands, Rewriter& rewriter) {
  const std::string_view kind = op->name().substr(op->name().find('_') + 1);
  const Value total = reduce(rewriter, op, operands[0],
                             kind == "prod"                   ? "mul"
                             : kind == "min" || kind == "max" ? kind
                                                              : "add",
                             keptLoops(op, keepsDims(op->attrs())));
  if (kind != "mean") return total;
  Index terms = 1;
  for (int64_t axis : reducedAxes(op->attrs(), operands[0].type().rank()))
    terms = terms * extentOf(rewriter, operands[0], static_cast<int>(axis));
  const Type element = total.type().element();
  const Value divisor = convertNumber(rewriter, terms.materialize(rewriter), rewriter.indexType(), element);
  return mapElements(rewriter, {total, divisor}, element,
                     [&](const Values& x) { return rewriter.make("arith.divf", x); });
}

// The extreme first, and then the least position that holds it: two plain reductions, which both vectorize.
Value lowerArgExtreme(Op* op, const Values& operands, Rewriter& rewriter) {
  const Value source = operands[0];
  const int rank = source.type().rank();
  const int64_t axis = reducedAxes(op->attrs(), rank)[0];
  const Value extreme = reduce(rewriter, op, source, op->name().substr(op->name().size() - 3), keptLoops(op, true));
  extreme.named(op->is("array.argmin") ? "least" : "greatest");
  const int64_t extent = source.type().shape()[axis];
  const Type position = rewriter.type(extent != dynamic && extent <= INT32_MAX ? DType::I32 : DType::I64);
  const Value nowhere = findCombiner("arith.minsi")->neutralValue(rewriter, position);
  LoopNest nest(rewriter, rank);
  nest.read(source, iota(rank));
  nest.read(extreme, keptLoops(op, true));
  const Value first = nest.build(keptLoops(op, keepsDims(op->attrs())), position, nowhere, [&](const Values& x) {
    const bool isFloat = x[0].type().isFloat();
    Value matches = compare(rewriter, isFloat ? "oeq" : "eq", x[0], x[1]);
    if (isFloat) matches = rewriter.make("arith.ori", {matches, rewriter.make("math.isnan", {x[0]})});
    const Value here = rewriter.make("arith.index_cast", {loopIndex(rewriter, axis)}, position);
    return Values{rewriter.make("arith.minsi", {x[2], rewriter.make("arith.select", {matches, here, nowhere})})};
  });
  const Type wide = rewriter.type(DType::I64);
  if (position == wide) return first;
  return mapElements(rewriter, {first.named("position")}, wide,
                     [&](const Values& x) { return rewriter.make("arith.extsi", x, wide); });
}

Value lowerConstant(Op* op, const Values& /*operands*/, Rewriter& rewriter) {
  const Attr value = op->attr("value");
  const Type type = signless(op->type());
  return rewriter.constant(value.isSplat() ? Attr::splat(type, value.scalar().fitted(type.dtype()))
                                           : Attr::dense(type, value.text()));
}

using Lowering = Value (*)(Op*, const Values&, Rewriter&);

Pattern patternFor(const std::string& name, Lowering lower) {
  return {"lower " + name, name, [lower](Op* op, Rewriter& rewriter) {
            const Value result = lower(op, rewriter.converted(op->operands()), rewriter);
            if (result.definingOp() && !result.isNamed()) result.namedAfter(op->result());
            const Type written = signless(op->type());
            return rewriter.replace(
                op, result.type() == written ? result : checked(rewriter, castTo(rewriter, result, written)));
          }};
}

Lowering loweringFor(const OpDef& def) {
  constexpr std::pair<std::string_view, Lowering> kByPrefix[] = {
      {"array.transpose", lowerTranspose}, {"array.reshape", lowerReshape},   {"array.concat", lowerConcatenation},
      {"array.matmul", lowerMatmul},       {"array.reduce_", lowerReduction}, {"array.argm", lowerArgExtreme},
      {"arith.constant", lowerConstant}};
  for (const auto& [prefix, lowering] : kByPrefix) {
    if (def.name.starts_with(prefix)) return lowering;
  }
  return def.scalar                                                             ? lowerScalarOpOnTensors
         : (def.traits & kRefinesShapes) != 0 && def.name.starts_with("array.") ? lowerElementwise
                                                                                : nullptr;
}

}  // namespace

void lowerArray(Op* module, const PassOptions& /*options*/) {
  Conversion conversion;
  conversion.forbid("array").convertTypes(signless);
  conversion.allowIf("arith.constant", [](Op* op) { return op->type() == signless(op->type()); });
  Patterns patterns;
  for (const OpDef* def : module->context().registeredOps()) {
    if (const Lowering lowering = loweringFor(*def)) patterns.push_back(patternFor(def->name, lowering));
    if (def->scalar) conversion.allowIf(def->name, [](Op* op) { return !op->type().isTensor(); });
  }
  conversion.applyPartially(module, patterns);
}

}  // namespace weft
