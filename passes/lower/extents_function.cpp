// For a public function with a `?` in a result, adds a function that computes those extents from the scalar
// arguments and the extents of the others. It is a copy of the function, cut down to what the extents depend on.
// For an extent that depends on the contents of an array it gives an upper bound, or -1.

#include "ir/dialects/weft.h"
#include "ir/ranges.h"
#include "passes/cleanup/canonicalize.h"
#include "passes/lower/passes.h"
#include "passes/transform/carried.h"
#include "passes/transform/symbols.h"

namespace weft {
namespace {

bool carries(Op* op) { return (op->has(kSequential) && Loop(op).hasRanges()) || op->has(kBranches); }

// The op whose result or carried argument the value is, and the position of that result.
std::pair<Op*, int> carrierOf(Value value) {
  if (Op* op = value.definingOp()) return {op, value.position()};
  return {value.region()->parentOp(), value.position() - 1};
}

// The extent of a carried array becomes a carried index.
Outcome carryExtent(Op* dim, Rewriter& rewriter) {
  const auto [op, position] = carrierOf(dim->operand(0));
  const auto known = dim->operand(1).constantInt();
  if (!carries(op) || !known) return rewriter.skip("the array is not carried");
  const auto axis = static_cast<int>(*known);
  const auto extentAt = [&](Op* user, Value array) {
    rewriter.insertBefore(user);
    return rewriter.make(dim->name(), {array, rewriter.index(axis)});
  };
  const bool isLoop = op->has(kLoop);
  const Values inits = isLoop ? Values{extentAt(op, Loop(op).inits()[position])} : Values();
  for (const Region* region : op->regions()) {
    Op* yield = region->back();
    yield->setOperands(yield->operands() + Values{extentAt(yield, yield->operand(position))});
  }
  Op* grown = addResults(rewriter, op, {rewriter.indexType()}, inits);
  grown->setAttr(str("extent {} {}", position, axis), rewriter.integerAttr(grown->numResults() - 1));
  return Outcome::Applied;
}

Outcome readCarriedExtent(Op* dim, Rewriter& rewriter) {
  const auto [op, position] = carrierOf(dim->operand(0));
  const std::string key = str("extent {} {}", position, dim->operand(1).constantInt().value_or(-1));
  if (!op->attr(key) && carryExtent(dim, rewriter) == Outcome::Skipped) return Outcome::Skipped;
  const Op* carrier = carrierOf(dim->operand(0)).first;
  const auto at = static_cast<int>(carrier->intAttr(key));
  return rewriter.replace(dim, dim->operand(0).definingOp() ? carrier->result(at) : carrier->body().argument(at + 1));
}

// What a value is computed from, or nothing where that takes the contents of an array.
std::optional<Values> sourcesOf(Value value) {
  const auto [op, position] = carrierOf(value);
  if (value.type().isArray()) return std::nullopt;
  if (op->has(kIsolated)) return Values();
  if (op->has(kSequential) && mayExit(Loop(op))) return std::nullopt;
  if (!carries(op))
    return op->regions().empty() && op->def().effect <= Effect::Pinned ? std::optional(op->operands()) : std::nullopt;
  Values sources = op->operands(0, op->has(kLoop) ? 3 : 1);
  if (position < 0) return sources;
  for (const Region* region : op->regions()) sources.push_back(region->back()->operand(position));
  if (op->has(kLoop)) append(sources, {op->operand(3 + position), op->result(position)});
  return sources;
}

// Adds the values and all that they depend on, unless that includes contents.
bool markNeeded(Values pending, ValueSet& needed) {
  ValueSet found;
  while (!pending.empty()) {
    const Value value = pending.back();
    pending.pop_back();
    if (needed.contains(value) || !found.insert(value).second) continue;
    const auto sources = sourcesOf(value);
    if (!sources) return false;
    append(pending, *sources);
  }
  needed.merge(found);
  return true;
}

// Copies the ops that give needed values, and the checks that need no others.
void copyNeeded(Builder& builder, const Region& region, const ValueSet& needed, Mapping& mapping) {
  for (Op* op : region) {
    Values results = op->results();
    std::erase_if(results, [&](Value result) { return !needed.contains(result); });
    const bool isCheck = op->def().effect == Effect::Checks && region.parentOp()->has(kIsolated) &&
                         allOf(op->operands(), [&](Value operand) { return needed.contains(operand); });
    if (results.empty() && !isCheck) continue;
    if (!carries(op)) {
      builder.clone(op, mapping);
      continue;
    }
    const auto pick = [&](const Values& all, int first) {
      return mapped(results, [&](Value result) { return all[first + result.position()]; });
    };
    const bool isLoop = op->has(kLoop);
    const auto regions = mapped(op->regions(), [&](const Region* inner) {
      const Values arguments = isLoop ? Values{inner->argument(0)} + pick(inner->arguments(), 1) : Values();
      return builder.region(typesOf(arguments), "scf.yield", [&](const Values& copies) {
        mapping.map(arguments, copies);
        copyNeeded(builder, *inner, needed, mapping);
        return mapping(pick(inner->back()->operands(), 0));
      });
    });
    const Values operands = isLoop ? op->operands(0, 3) + pick(op->operands(), 3) : op->operands();
    mapping.map(results, builder.create(op->name(), mapping(operands), typesOf(results), {}, regions)->results());
  }
}

// A copy of the function that takes extents in place of arrays, and returns the `?`s of its results.
Function copyOnExtents(Function function, const std::string& name) {
  Builder builder(function.op());
  builder.insertAfter(function.op());
  const Function copy = Function::create(builder, name, {});
  builder.insertAtEnd(copy.body());
  Mapping mapping;
  for (Value argument : function.body().arguments()) {
    const Type type = argument.type();
    Values sizes;
    for (int axis = 0; axis < type.rank(); ++axis) {
      if (type.shape()[axis] == dynamic) sizes.push_back(copy.body().addArgument(builder.indexType()));
    }
    if (!type.isArray()) {
      mapping.map(argument, copy.body().addArgument(type).namedAfter(argument));
      continue;
    }
    const Type plain = type.isTensor() ? type : Type::memref(type.shape(), type.element());
    mapping.map(argument,
                castTo(builder, builder.make(type.isTensor() ? "tensor.empty" : "memref.alloc", sizes, plain), type));
  }
  Values extents;
  for (Value result : builder.cloneBody(function.body(), mapping)) {
    for (int axis = 0; axis < result.type().rank(); ++axis) {
      if (result.type().shape()[axis] == dynamic)
        extents.push_back(extentOf(builder, result, axis).materialize(builder));
    }
  }
  builder.create("func.return", extents);
  return copy;
}

// Puts a bound in place of each returned extent that depends on data, and marks that axis of the owner's result.
void boundExtentsFromData(Function owner, Function copy, ValueSet& needed) {
  Op* last = copy.body().back();
  ValueSet derivable;
  const auto isDerivable = [&](Value value) {
    return value.region() == &copy.body() && markNeeded({value}, derivable);
  };
  Use* extent = last->uses().data();
  for (int result = 0; result < count(owner.returned()); ++result) {
    const Shape& shape = owner.returned()[result].type().shape();
    Ints fromData;
    for (int axis = 0; axis < count(shape); ++axis) {
      if (shape[axis] != dynamic) continue;
      if (!isDerivable(extent->value())) {
        Builder builder(last);
        extent->set(boundAbove(extent->value(), isDerivable).value_or(-1).materialize(builder));
        fromData.push_back(axis);
      }
      markNeeded({extent++->value()}, needed);
    }
    if (!fromData.empty()) owner.setResultAttr(result, kFromData, Attr::integers(last->context(), fromData));
  }
}

void addFor(Function function, SymbolNamer& names) {
  const Function copy = copyOnExtents(function, names.claim(function.op()->parentOp(), function.name() + "_extents"));
  Patterns patterns = canonicalPatterns();
  // Carried extents are found again by their position, which must not move.
  std::erase_if(patterns, [](const Pattern& pattern) { return pattern.name == "remove-unused-results"; });
  append(patterns,
         {{"carry-extent", "tensor.dim", readCarriedExtent}, {"carry-extent", "memref.dim", readCarriedExtent}});
  applyGreedily(copy.op(), patterns);

  ValueSet needed;
  boundExtentsFromData(function, copy, needed);
  for (const Op* op : copy.body()) {
    if (op->def().effect == Effect::Checks) markNeeded(op->operands(), needed);
  }
  Builder builder(copy.op());
  const Function extents = Function::create(builder, copy.name(), typesOf(copy.body().arguments()));
  Mapping mapping;
  mapping.map(copy.body().arguments(), extents.body().arguments());
  builder.insertAtEnd(extents.body());
  copyNeeded(builder, copy.body(), needed, mapping);
  builder.create("func.return", mapping(copy.returned()));
  copy.op()->erase();
  extents.updateType();
  extents.op()->setAttr("sym_visibility", builder.stringAttr("private"));
  function.op()->setAttr(kExtents, Attr::symbol(builder.context(), extents.name()));
}

}  // namespace

void addExtentsFunction(Op* module, const PassOptions& /*options*/) {
  SymbolNamer names;
  for (Function function : functionsIn(module)) {
    const bool hasOpenExtent = anyOf(function.type().results(), [](Type type) { return !type.isStatic(); });
    if (function.isPublic() && hasOpenExtent && !function.op()->attr(kExtents) && function.hasReturn())
      addFor(function, names);
  }
}

}  // namespace weft
