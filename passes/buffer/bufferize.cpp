// Tensors become memrefs. Tensor arguments are never written, unless they are states. Any other array that a function
// returns is an allocation of its own at its top, which the emitter places in the caller's memory.
#include "ir/dialects/array.h"
#include "passes/analysis/in_place.h"
#include "passes/buffer/memrefs.h"
#include "passes/buffer/passes.h"
#include "passes/destinations/passes.h"
#include "passes/transform/carried.h"
#include "passes/transform/symbols.h"

namespace weft {
namespace {

constexpr std::string_view kConversionCast = "builtin.unrealized_conversion_cast";

bool isTensor(Value value) { return value.type().isTensor(); }

// The `tensor.empty` that the value is an update of, with the same extents, or null.
Value emptyBehind(Value tensor) {
  while (tensor.definingOp() && !tensor.definingOp()->has(kSequential) && destinationOf(tensor))
    tensor = destinationOf(tensor)->value();
  return isUninitialized(tensor) && tensor.hasOneUse() ? tensor : Value();
}

// A tiled loop's `ins` and memref `outs` are only other names for values from outside.
void keepOnlyCarried(Op* op) {
  const Loop loop(op);
  const Values carried = loop.carried();
  const Values operands = op->operands(0, 3 * loop.rank()) + loop.inits();
  for (Value argument : subrange(op->body().arguments(), loop.rank())) {
    if (!contains(carried, argument)) argument.replaceUsesWith(loop.initOf(argument));
  }
  op->body().setArguments(loop.variables() + carried);
  op->setOperands(operands);
  op->setAttr("num_ins", Attr::integer(op->context(), 0));
}

// Among arrays that change places, the one in whose memory a result ends up; -1 where the number of trips is not known.
int startOfResult(Loop loop, int position) {
  const auto trips = loop.hasRanges() && !mayExit(loop) ? loop.range().trips().constant() : std::nullopt;
  if (!trips) return -1;
  // The distance between the bounds may have wrapped.
  const auto [lower, upper] = std::pair(loop.range().lower.constant(), loop.range().upper.constant());
  if (lower && upper && (*upper > *lower) != (*trips > 0)) return -1;
  const Ints cycle = cycleOf(rotationOf(loop), position);
  return static_cast<int>(cycle[std::max<int64_t>(*trips, 0) % count(cycle)]);
}

/// Builds each op's memref form in front of it. The tensor ops stay until the end, since the analysis refers to them.
class Bufferizer {
 public:
  Bufferizer(Function function, SymbolNamer& names, bool isCalled)
      : function_(function),
        names_(names),
        isCalled_(isCalled),
        analysis_(function),
        rewriter_(function.body().front()) {}

  void run() {
    for (Op* op : function_.op()->collect("scf.if")) reserveResults(op);
    for (Value argument : function_.body().arguments()) {
      if (!isTensor(argument)) continue;
      if (!function_.argumentAttr(argument.position(), kState))
        function_.setArgumentAttr(argument.position(), kReadOnly, Attr::unit(rewriter_.context()));
      retypeLater(argument);
    }
    convert(function_.body());
    for (Op* op : obsolete_) op->setOperands({});
    for (const auto& [use, memref] : operands_) use->set(memref);
    for (Op* placeholder : placeholders_) {
      const Value value = placeholder->operand(0);
      value.setType(placeholder->type());
      rewriter_.replace(placeholder, value);
    }
    dropCarriedTensors();
    for (Op* op : obsolete_) op->erase();
    function_.updateType();
  }

 private:
  // A branch's result whose extents are known beforehand gets its memory there, and does not need the heap. If it is
  // the only one, each arm computes it in that memory.
  void reserveResults(Op* branch) {
    for (Value result : branch->results()) {
      if (!isTensor(result) || analysis_.originOf(result) != result) continue;
      const Ints axes = iota(result.type().rank());
      if (!allOf(axes, [&](int axis) {
            return result.type().shape()[axis] != dynamic || isExtentKnownEarlier(result, axis);
          }))
        continue;
      Builder builder(branch);
      reserved_[result] = allocate(builder, extentsOf(builder, result), result.type().element());
      for (const Region* arm : branch->numResults() == 1 ? branch->regions() : std::span<Region*>()) {
        if (const Value start = emptyBehind(arm->back()->operand(0)); start && start.region() == arm)
          reserved_[start] = reserved_[result];
      }
    }
  }

  // An inner loop starts from what the outer one carries, and gives what it yields, so the yields let go first.
  void dropCarriedTensors() {
    if (carriers_.empty()) return;
    rewriter_.insertAtStart(function_.body());
    const Value nothing =
        obsolete_.emplace_back(rewriter_.create("tensor.empty", {}, {Type::tensor({}, rewriter_.indexType())}))
            ->result();
    for (const Op* op : carriers_) {
      for (const Region* region : op->regions()) {
        for (Use& use : region->back()->uses()) use.set(isTensor(use.value()) ? nothing : use.value());
      }
    }
    for (auto op = carriers_.rbegin(); op != carriers_.rend(); ++op) {
      dropResults(rewriter_, *op, mapped((*op)->results(), [](Value result) { return !isTensor(result); }));
    }
  }

  // For a value whose op stays, and whose type changes at the end.
  Value retypeLater(Value tensor) {
    rewriter_.excursion([&] {
      tensor.definingOp() ? rewriter_.insertAfter(tensor.definingOp()) : rewriter_.insertAtStart(*tensor.region());
      memrefs_.map(tensor,
                   placeholders_.emplace_back(rewriter_.create(kConversionCast, {tensor}, {memrefFor(tensor.type())}))
                       ->result()
                       .namedAfter(tensor));
    });
    return memrefs_(tensor);
  }

  // Memory is named after the last tensor that lives in it.
  void define(Value tensor, Value memref) {
    if (tensor.isNamed() && wholeAllocation(memref)) wholeAllocation(memref).namedAfter(tensor);
    memrefs_.map(tensor, reshaped(rewriter_, memref, tensor.type()));
  }

  Value destination(const Use& use, bool isRead = true) {
    const Value memref = memrefs_(use.value());
    if (!analysis_.needsCopy(use)) return memref;
    return isRead && !isUninitialized(underlying(use.value())) ? copyOf(rewriter_, memref)
                                                               : allocateLike(rewriter_, memref);
  }

  Value contiguous(Value memref) { return memref.type().hasLayout() ? copyOf(rewriter_, memref) : memref; }

  Value constantFor(const Op* op) {
    const Attr value = op->attr("value");
    const Type type = memrefFor(op->type());
    if (value.isSplat()) {
      const Value memref = rewriter_.create("memref.alloc", {}, {type})->result();
      buildNamed(rewriter_, "linalg.fill", {rewriter_.constant(Attr::number(type.element(), value.scalar()))}, memref);
      return memref;
    }
    const std::string name = names_.claim(function_.op()->parentOp(), std::string(op->result().nameOr("constant")));
    Builder(function_.op())
        .create("memref.global", {}, {},
                {{"sym_name", rewriter_.stringAttr(name)},
                 {"sym_visibility", rewriter_.stringAttr("private")},
                 {"constant", Attr::unit(op->context())},
                 {"type", Attr::of(type)},
                 {"initial_value", value}});
    return rewriter_.make("memref.get_global", {}, type, {{"name", Attr::symbol(op->context(), name)}});
  }

  Value insert(const Op* op) {
    if (analysis_.isDone(op)) return memrefs_(op->operand(1));
    const Value target = destination(op->uses()[1]);
    rewriter_.create("memref.copy",
                     {memrefs_(op->operand(0)), extractSlice(rewriter_, target, Slice::of(op), keptAxes(op))});
    return target;
  }

  Value reinterpret(const Op* op) {
    requireSignCast(op);
    const Value source = memrefs_(op->operand(0));
    return rewriter_.make(kConversionCast, {source}, source.type().withElement(op->type().element()));
  }

  // What stands for the only result of an op on tensors.
  Value convertPlain(const Op* op) {
    const Values operands = memrefs_(op->operands());
    if (op->has(kConstant)) return constantFor(op);
    if (op->has(kCast)) return op->type().element() == op->operand(0).type().element() ? operands[0] : reinterpret(op);
    if (reserved_.contains(op->result())) return memrefs_(reserved_.at(op->result()));
    if (op->has(kAllocates)) return rewriter_.make("memref.alloc", operands, memrefFor(op->type()));
    if (op->has(kGivesExtent)) return rewriter_.make("memref.dim", operands);
    if (isScalarLoad(op)) return rewriter_.make("memref.load", operands);
    if (insertsSlice(op)) return insert(op);
    if (extractsSlice(op)) return viewOfSlice(rewriter_, operands[0], op);
    if (op->has(kReshapes) && expands(op))
      return expandShape(rewriter_, operands[0], groupsOf(op), expandedExtents(op));
    require(!op->has(kForeign), op, "is not an op that weft knows or imports");
    require(op->has(kReshapes), op, "on tensors cannot be bufferized; lower it first");
    return collapseShape(rewriter_,
                         isCollapsible(operands[0].type(), groupsOf(op)) ? operands[0] : contiguous(operands[0]),
                         groupsOf(op));
  }

  void convertStructured(const Structured& op) {
    Values operands = memrefs_(op.inputs());
    for (const Use& use : op.op()->uses().last(op.op()->numResults()))
      operands.push_back(destination(use, op.reads(use.position())));
    for (Value result : op.op()->results()) define(result, operands[op.numInputs() + result.position()]);
    // The body may read tensors too, so it moves to the new op and is converted there.
    OpState state = op.op()->state();
    state.operands = operands;
    state.resultTypes = {};
    state.regions = {Region::create(rewriter_.context())};
    Region& body = rewriter_.create(state)->body();
    for (Value argument : op.body().arguments())
      argument.replaceUsesWith(body.addArgument(argument.type()).namedAfter(argument));
    for (Op* inner : op.body()) inner->moveTo(body);
    convert(body);
  }

  // Copying a whole tensor back is no longer one processor's share of it.
  void serializeSharers(Op* loop, Value origin) {
    for (Op* op = loop; op; op = op->parentOp()) {
      if (!op->has(kSharesOuts)) continue;
      if (anyOf(Loop(op).carried(), [&](Value carried) { return analysis_.originOf(carried) == origin; }))
        makeSerial(Loop(op));
    }
  }

  void convertLoop(Op* loop) {
    const Values carried = Loop(loop).carried();
    Values starts(carried.size());
    for (int at = 0; at < count(carried); ++at) {
      Use& init = *destinationOf(carried[at]);
      if (!isTensor(carried[at])) continue;
      if (analysis_.changesShape(loop->result(at))) {
        operands_.emplace_back(&init, copyOf(rewriter_, memrefs_(init.value())));
        retypeLater(carried[at]);
        owned_.push_back(retypeLater(loop->result(at)));
      } else if (analysis_.rotates(loop->result(at))) {
        const Value start = memrefs_(init.value());
        starts[at] = isUninitialized(init.value()) ? allocateLike(rewriter_, start) : copyOf(rewriter_, start);
        operands_.emplace_back(&init, starts[at].namedAfter(carried[at]));
        retypeLater(carried[at]);
        retypeLater(loop->result(at));
      } else {
        define(loop->result(at), destination(init));
        memrefs_.map(carried[at], memrefs_(loop->result(at)));
      }
    }
    // A result that is known to be one of the buffers can be the caller's memory from the start.
    for (int at = 0; at < count(starts); ++at) {
      if (const int start = starts[at] ? startOfResult(Loop(loop), at) : -1; start >= 0)
        define(loop->result(at), starts[start]);
    }
    convert(loop->body());
  }

  // All new values are secured before any carried memory is overwritten or freed.
  void finishTrip(Op* yield) {
    Op* loop = yield->parentOp();
    const Values carried = Loop(loop).carried();
    std::vector<std::pair<Value, Value>> copies;
    for (Use& use : yield->uses()) {
      const bool rotates = analysis_.rotates(loop->result(use.position()));
      const Value target = carried[rotates ? rotationOf(Loop(loop))[use.position()] : use.position()];
      if (!isTensor(target)) continue;
      if (rotates) operands_.emplace_back(&use, memrefs_(target));
      if (analysis_.changesShape(loop->result(use.position()))) {
        operands_.emplace_back(&use, copyOf(rewriter_, memrefs_(use.value())));
        owned_.push_back(memrefs_(target));
      } else if (analysis_.originOf(use.value()) != analysis_.originOf(target)) {
        const bool isAtRisk =
            anyOf(carried, [&](Value other) { return isTensor(other) && analysis_.shareMemory(other, use.value()); });
        copies.emplace_back(isAtRisk ? copyOf(rewriter_, memrefs_(use.value())) : memrefs_(use.value()),
                            memrefs_(target));
        serializeSharers(loop, analysis_.originOf(target));
      }
    }
    for (const auto& [source, target] : copies) rewriter_.create("memref.copy", {source, target});
  }

  void convertIf(Op* op) {
    for (Value result : op->results()) {
      if (!isTensor(result)) continue;
      if (analysis_.originOf(result) != result) {
        define(result, memrefs_(analysis_.originOf(result)));
      } else if (reserved_.contains(result)) {
        define(result, memrefs_(reserved_.at(result)));
      } else {
        owned_.push_back(retypeLater(result));
      }
    }
    for (Region* region : op->regions()) convert(*region);
  }

  void finishBranch(Op* yield) {
    for (Use& use : yield->uses()) {
      const Value result = yield->parentOp()->result(use.position());
      if (!isTensor(result) || analysis_.originOf(result) != result) continue;
      if (reserved_.contains(result)) rewriter_.create("memref.copy", {memrefs_(use.value()), memrefs_(result)});
      if (!reserved_.contains(result)) operands_.emplace_back(&use, copyOf(rewriter_, memrefs_(use.value())));
    }
  }

  // The caller may have too little room for a result whose extents depend on data, so that is copied behind this op.
  void reportExtents(const Op* last) {
    Indices extents;
    for (const Use& use : last->uses()) {
      for (const int64_t axis : function_.axesFromData(use.position())) {
        require(axis < use.value().type().rank(), function_.op(), "has no axis {} in its result", axis);
        extents.push_back(extentOf(rewriter_, memrefs_(use.value()), static_cast<int>(axis)));
      }
    }
    if (!extents.empty()) rewriter_.create("weft.report_extents", materialize(rewriter_, extents));
  }

  void finishFunction(Op* last) {
    const Values states = function_.states();
    const Ints feeding = mapped(states, [this](Value state) -> int64_t { return function_.resultFeeding(state); });
    reportExtents(last);
    Values taken;
    for (Use& use : last->uses()) {
      if (contains(feeding, use.position())) continue;
      if (!isTensor(use.value()) && (!use.value().type().isMemRef() || isCalled_)) continue;
      Value memref = memrefs_(use.value());
      const Value whole = wholeAllocation(memref);
      const bool isOwn =
          whole && whole.region() == last->parent() && !contains(taken, whole) && !memref.type().hasLayout();
      if (!isOwn || !function_.axesFromData(use.position()).empty()) memref = copyOf(rewriter_, memref);
      taken.push_back(wholeAllocation(memref).namedAfter(use.value()));
      operands_.emplace_back(&use, memref);
    }
    updateStates(last, states);
  }

  // All new values are secured before any state is overwritten.
  void updateStates(Op* last, const Values& states) {
    std::vector<std::pair<Value, Value>> copies;
    for (Value state : states) {
      Use& use = last->uses()[function_.resultFeeding(state)];
      if (!isTensor(state)) continue;
      require(state.type().isStatic() && state.type() == use.value().type(), last,
              "feeds a state of another shape; run --carry-state");
      const auto [source, target] = std::pair(memrefs_(use.value()), memrefs_(state));
      operands_.emplace_back(&use, target);
      Value whole = source;
      while (whole != target && whole.definingOp() && whole.definingOp()->has(kCast))
        whole = whole.definingOp()->operand(0);
      if (whole != target)
        copies.emplace_back(contains(states, underlying(source)) ? copyOf(rewriter_, source) : source, target);
    }
    for (const auto& [source, target] : copies) rewriter_.create("memref.copy", {source, target});
  }

  void convertCall(Op* call) {
    for (Use& use : call->uses()) {
      if (isTensor(use.value())) operands_.emplace_back(&use, contiguous(memrefs_(use.value())));
    }
    for (Value result : call->results()) {
      if (isTensor(result)) owned_.push_back(retypeLater(result));
    }
  }

  void convert(Op* op) {
    rewriter_.insertBefore(op);
    rewriter_.setLocation(op->location());
    for (Type type : typesOf(op->operands()) + typesOf(op->results())) {
      require(type.kind() != TypeKind::UnrankedTensor, op, "needs a tensor whose rank is known, not {}", type);
    }
    if (isReturn(op)) return finishFunction(op);
    if (!anyOf(op->operands() + op->results(), isTensor)) {
      for (Region* region : op->regions()) convert(*region);
      return;
    }
    if (isCall(op)) return convertCall(op);
    if (op->has(kTerminator)) return op->parentOp()->has(kLoop) ? finishTrip(op) : finishBranch(op);
    if (op->has(kLoop) || op->has(kBranches)) {
      carriers_.push_back(op);
      return op->has(kLoop) ? convertLoop(op) : convertIf(op);
    }
    obsolete_.push_back(op);
    if (op->has(kStructured)) return convertStructured(Structured(op));
    const Value result = convertPlain(op);
    isTensor(op->result()) ? define(op->result(), result)
                           : op->result().replaceUsesWith(result.constant() ? result : result.namedAfter(op->result()));
  }

  void convert(Region& region) {
    const size_t outer = owned_.size();
    for (Op* op : region) {
      if (!op->has(kCast) || !isTensor(op->operand(0)) || memrefs_(op->operand(0)) != op->result()) convert(op);
    }
    for (; owned_.size() > outer; owned_.pop_back()) Builder(region.back()).create("memref.dealloc", {owned_.back()});
  }

  Function function_;
  SymbolNamer& names_;
  bool isCalled_;
  InPlaceAnalysis analysis_;
  Rewriter rewriter_;
  Mapping memrefs_;
  ValueMap<Value>
      reserved_;  // the tensor that holds a branch's result, for that and for the `tensor.empty` of each arm
  Values owned_;  // heap memory that the region being converted frees at its end
  Ops obsolete_;
  Ops carriers_;
  Ops placeholders_;
  std::vector<std::pair<Use*, Value>> operands_;
};

void convertDeclaration(Op* op) {
  const Type type = Function(op).type();
  const auto convert = [](Type part) { return part.isTensor() ? memrefFor(part) : part; };
  op->setAttr("function_type",
              Attr::of(Type::function(op->context(), mapped(type.inputs(), convert), mapped(type.results(), convert))));
}

}  // namespace

void bufferize(Op* module, const PassOptions& options) {
  lowerConcat(module, options);
  const std::set<std::string> called = calledNames(module);
  for (Op* op : module->collect()) {
    if (Function::match(op) && op->body().empty()) convertDeclaration(op);
    if (op->has(kSharesOuts) && Loop(op).rank() > 0 && anyOf(op->operands(), isTensor)) keepOnlyCarried(op);
    if (!op->has(kForeign) || !op->enclosing("func.func")) continue;
    for (const Region* region : op->regions())
      require(!anyOf(region->arguments(), isTensor), op, "is not an op that weft knows or imports");
  }
  SymbolNamer names;
  for (Function function : functionsIn(module)) Bufferizer(function, names, called.contains(function.name())).run();
}

}  // namespace weft
