// Puts the arena in memory that the caller provides. The arena's size becomes a function of the extents and the number
// of threads, by which the caller sizes that memory, and the call finds how many threads have room.
#include "ir/dialects/weft.h"
#include "ir/limits.h"
#include "passes/legalize/blocks.h"
#include "passes/legalize/passes.h"
#include "passes/transform/loop_ops.h"
#include "passes/transform/symbols.h"
#include "target/target.h"

namespace weft {
namespace {

// A bound on the size above this one comes from an extent that has none.
constexpr int64_t kLargestStatedBytes = int64_t{1} << 40;

void refuseOtherMemory(Function function) {
  const Values results = mapped(function.returned(), underlying);
  function.op()->parentOp()->walk([&](Op* op) {
    Op* owner = op->enclosing("func.func");
    if (owner && owner != function.op() && Function(owner).isPublic()) return;
    const bool isPlanned = op->is("weft.arena") ? op->parent() == &function.body()
                                                : op->numResults() == 1 && contains(results, op->result());
    if (op->has(kAllocates) && op->has(kMayFail) && !isPlanned)
      fail(op->location(),
           "this needs memory whose size is not known when the call starts, so no workspace can hold it");
    if (op->is("memref.global") && !op->attr("constant"))
      fail(op->location(), "a kernel with a workspace has no data of its own; make this a state or an argument");
  });
}

class WorkspacePlanner {
 public:
  explicit WorkspacePlanner(Function function)
      : function_(function), parameters_(sizeParametersOf(function)), builder_(function.op()) {
    const Ops arenas = function.op()->collect("weft.arena");
    arena_ = arenas.empty() ? nullptr : arenas[0];
  }

  void run() {
    require(!arena_ || !arena_->operand(0).definedBy("func.call"), function_.op(),
            "needs --use-workspace before --outline=sizes");
    const Function size = buildSize("_bytes");
    stateBound();
    function_.op()->setAttr(kWorkspace,
                            Attr::symbol(builder_.context(), buildQuery(buildSizeForAnyState(size)).name()));
    const Value workspace = addBlock(function_, "workspace", dynamic);
    if (!arena_) return;
    builder_.insertAtStart(function_.body());
    const Value room = builder_.make("memref.dim", {workspace, builder_.index(0)});
    fitThreads(size, room);
    builder_.insertBefore(arena_);
    const Value bytes = withSlack(arena_->operand(0));
    buildCheck(builder_, compare(builder_, "sle", bytes, room), "the workspace is too small", {}, kChecksMemory);
    const Value start = builder_.make("weft.until_aligned", {workspace, builder_.index(0)});
    Rewriter(arena_).replace(arena_,
                             builder_.make("memref.view", {workspace, start, arena_->operand(0)}, arena_->type()));
  }

 private:
  Value withSlack(Value bytes) { return builder_.make("weft.add_sizes", {bytes, builder_.index(kCacheLine - 1)}); }

  Facts factsOf(const SizeParameter& parameter) const {
    return parameter.axis < 0 ? Facts::of(parameter.argument) : Facts::ofExtent(parameter.argument, parameter.axis);
  }

  // It takes the given parameters, and then the number of threads.
  Function createFunction(std::string_view suffix, const std::vector<SizeParameter>& parameters) {
    builder_.insertBefore(function_.op());
    const Function made = Function::create(
        builder_, names_.claim(function_.op()->parentOp(), function_.name() + std::string(suffix)), {});
    made.op()->setAttr("sym_visibility", builder_.stringAttr("private"));
    for (const auto& [argument, axis] : parameters) {
      axis < 0 ? made.body().addArgument(argument.type()).namedAfter(argument)
               : made.body().addArgument(builder_.indexType()).named(nameOfExtent(argument.nameOr("arg"), axis));
    }
    made.body().addArgument(builder_.indexType()).named("threads");
    builder_.insertAtEnd(made.body());
    return made;
  }

  Function finish(Function made, Value result) {
    builder_.create("func.return", {result});
    made.updateType();
    return made;
  }

  // The arithmetic behind the arena's size, which `plan-memory` has moved to the start of the function.
  Function buildSize(std::string_view suffix) {
    const Function size = createFunction(suffix, parameters_);
    if (!arena_) return finish(size, builder_.index(0));
    ValueSet needed = {arena_->operand(0)};
    for (const Op* op = arena_->previous(); op; op = op->previous()) {
      for (Value operand : op->numResults() == 1 && needed.contains(op->result()) ? op->operands() : Values())
        needed.insert(operand);
    }
    Mapping values;
    for (int at = 0; at < count(parameters_); ++at) {
      if (parameters_[at].axis < 0) values.map(parameters_[at].argument, size.body().argument(at));
    }
    for (const Op* op = function_.body().front(); op != arena_; op = op->next()) {
      if (op->numResults() != 1 || !needed.contains(op->result())) continue;
      op->is("weft.num_threads") ? values.map(op->result(), size.body().arguments().back())
      : op->has(kGivesExtent)    ? values.map(op->result(), size.body().argument(parameterFor(op)))
                                 : void(builder_.clone(op, values));
    }
    return finish(size, withSlack(values(arena_->operand(0))));
  }

  int parameterFor(const Op* dim) const {
    const auto found = std::ranges::find_if(parameters_, [&](const SizeParameter& parameter) {
      return parameter.argument == dim->operand(0) && parameter.axis == dim->operand(1).constantInt();
    });
    require(found != parameters_.end(), dim, "needs a constant axis, since the size of the workspace depends on it");
    return static_cast<int>(found - parameters_.begin());
  }

  // The same, with the parameters' ranges declared.
  Function buildSizeWithRanges(std::string_view suffix) {
    const Function copy = buildSize(suffix);
    for (int at = 0; at < count(parameters_); ++at) {
      if (const Facts facts = factsOf(parameters_[at]); facts.least >= 0 && copy.body().argument(at).type().isIndex())
        copy.setArgumentAttr(at, kAxes, facts.asAxes(builder_.context()));
    }
    return copy;
  }

  // The size need not grow with every extent, so its bound comes from range analysis, not from the greatest extents.
  void stateBound() {
    const Function copy = buildSizeWithRanges("_bound");
    copy.setArgumentAttr(count(parameters_), kAxes, Facts{1, 1}.asAxes(builder_.context()));
    const int64_t most = Facts::ofResult(copy.body()).most;
    if (most <= kLargestStatedBytes) function_.op()->setAttr(kWorkspaceBytes, builder_.integerAttr(most));
    copy.op()->erase();
  }

  Value call(Function size, const Values& arguments) {
    const NamedAttrs callee = {{"callee", Attr::symbol(builder_.context(), size.name())}};
    return builder_.create("func.call", arguments, {builder_.indexType()}, callee)->result().named("bytes_needed");
  }

  // The size for any content of the state, as a function of the other parameters.
  Function buildSizeForAnyState(Function size) {
    Ints states = iota(count(parameters_));
    std::erase_if(states, [&](int at) { return !contains(function_.states(), parameters_[at].argument); });
    if (states.empty()) return size;
    const Function bound = buildSizeWithRanges("_most_bytes");
    const Values varying = mapped(states, [&](int at) { return bound.body().argument(at); });
    if (!boundOver(bound, varying))
      fail(function_.op()->location(), "the workspace would depend on a state that has no bound");
    applyGreedily(bound.op(), {});
    for (Value argument : varying) bound.eraseArgument(argument.position());
    return bound;
  }

  // What the caller asks.
  Function buildQuery(Function size) {
    const Values states = function_.states();
    std::vector<SizeParameter> given = parameters_;
    std::erase_if(given, [&](const SizeParameter& parameter) { return contains(states, parameter.argument); });
    const Function query = createFunction("_workspace", given);
    const Values arguments = query.body().arguments();
    Value signs = (Index(arguments.back()) - 1).materialize(builder_);
    for (int at = 0; at < count(given); ++at)
      signs = given[at].axis < 0 ? signs : builder_.make("arith.ori", {signs, arguments[at]});
    buildCheck(builder_, compareIndices(builder_, "sge", signs, 0), "an extent is negative, or there is no thread", {},
               kPremise);
    const Value bytes = call(size, arguments);
    buildCheck(builder_, compareIndices(builder_, "sle", bytes, limits::kElements), "no memory is that large", {},
               kChecksMemory);
    return finish(query, bytes);
  }

  // Counts the threads down until they have room, or one is left.
  void fitThreads(Function size, Value room) {
    if (!size.body().arguments().back().isUsed()) return;
    const Ops queries = function_.op()->collect("weft.num_threads");
    const Values sizes = mapped(parameters_, [&](const SizeParameter& parameter) {
      return parameter.axis < 0 ? parameter.argument
                                : builder_.make("memref.dim", {parameter.argument, builder_.index(parameter.axis)});
    });
    const Value most = builder_.make("weft.num_threads", {});
    const Loop search =
        buildFor(builder_, {1, most}, "tries", {most, call(size, sizes + Values{most})},
                 [&](const Values&, const Values& carried) {
                   builder_.create("weft.exit_unless", {compare(builder_, "sgt", carried[1].named("too_much"), room)});
                   const Value fewer = (Index(carried[0].named("threads")) - 1).materialize(builder_);
                   return Values{fewer, call(size, sizes + Values{fewer})};
                 });
    search.op()->setAttr(kNote, builder_.stringAttr("as many threads as the workspace has room for"));
    for (Op* query : queries) Rewriter(query).replace(query, search.op()->result());
  }

  Function function_;
  std::vector<SizeParameter> parameters_;
  Builder builder_;
  SymbolNamer names_;
  Op* arena_;
};

}  // namespace

void useWorkspace(Op* module, const PassOptions& /*options*/) {
  for (Function function : functionsIn(module)) {
    if (!function.isPublic() || function.op()->attr(kWorkspace)) continue;
    refuseOtherMemory(function);
    WorkspacePlanner(function).run();
  }
  // Even a parallel region of one thread allocates.
  for (Op* loop : module->collect("scf.parallel")) {
    if (loop->attr(kThreads)) loop->setAttr(kTripPerThread, Attr::unit(module->context()));
  }
}

}  // namespace weft
