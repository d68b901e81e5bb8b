// A function's control flow, checks and calls.
#include "codegen/function_emitter.h"

#include "codegen/names.h"
#include "ir/dialects/loops.h"
#include "ir/dialects/shapes.h"
#include "ir/dialects/vector.h"
#include "ir/dialects/weft.h"
#include "ir/support.h"

namespace weft {
namespace {

bool mentions(const std::string& code, const std::string& name) {
  bool found = false;
  forEachIdentifier(code, [&](std::string_view word) { found = found || word == name; });
  return found;
}

// `invoice.mlir:2-4`, for the ops that do the loop's work.
std::string linesOf(Op* loop) {
  const SourceFile* file = loop->location().file;
  if (!file || file->isListing()) return "";
  int first = loop->location().line();
  int last = first;
  loop->walk([&](const Op* op) {
    if (op->location().file != file || op->has(kTerminator)) return;
    first = std::min(first, op->location().line());
    last = std::max(last, op->location().line());
  });
  const std::string name = baseName(file->name());
  return first == last ? str("{}:{}", name, first) : str("{}:{}-{}", name, first, last);
}

// Whether the loop only takes up the values that the one around it carries and hands them back, so that both can use
// the same variables.
bool continuesOuterLoop(Loop loop) {
  Op* outer = loop.op()->parentOp();
  return outer->has(kSequential) && Loop(outer).carried() == loop.inits() &&
         Loop(outer).yielded() == loop.op()->results() &&
         allOf(loop.inits(), [](Value init) { return init.hasOneUse() && !init.type().isMemRef(); });
}

class FunctionEmitter {
  using Role = CParameter::Role;

 public:
  FunctionEmitter(FileState& file, Function function, const Linkage& linkage)
      : file_(file),
        function_(function),
        linkage_(linkage),
        values_(file, lines_),
        memory_(file, lines_, values_, linkage.globals) {}

  EmittedFunction run() {
    withLocation(function_.op()->location(), [&] {
      for (const Op* op : function_.op()->collect())
        require(!op->has(kForeign), op, "is not an op that weft knows or imports");
      result_.parameters = bindParameters(file_, memory_, function_, linkage_);
    });
    emitOps(function_.body());
    result_.used = lines_.prune();
    if (result_.used.contains("heap")) {
      result_.body.add("Heap heap;");
      result_.used.insert("Heap");
    }
    result_.body.append(lines_);
    return std::move(result_);
  }

 private:
  void emitOps(const Region& region) {
    for (Op* op : region) {
      std::vector<int> merged;
      for (const Use& use : op->uses()) {
        if (const auto folded = foldedLines_.find(use.value()); folded != foldedLines_.end())
          append(merged, folded->second);
      }
      lines_.setOrigin(op->location(), merged);
      if (op->has(kTerminator) && !isReturn(op)) return;
      const size_t before = lines_.size();
      withLocation(op->location(), [&] { emit(op); });
      if (lines_.size() > before || op->numResults() != 1 || op->has(kConstant) || op->type().isMemRef() ||
          op->type().isIndex())
        continue;
      if (!contains(merged, op->location().lineOfText())) merged.push_back(op->location().lineOfText());
      foldedLines_[op->result()] = merged;
    }
  }

  bool mayReturn(const Op* op) { return op->has(kMayFail) || (isCall(op) && canFail(Function(symbols_.resolve(op)))); }

  // Only a closure can return a status, and its threads cannot share the function's heap.
  void requireFailureAllowed(const Op* op) {
    for (Op* loop = op->enclosing("scf.parallel"); loop; loop = loop->enclosing("scf.parallel")) {
      require(isClosure(loop) ? op->is("weft.check") || isCall(op) : !loop->attr(kThreads) && !loop->attr(kSimd), op,
              "can fail, which it may not within an OpenMP loop; run --plan-memory");
    }
  }

  void emit(Op* op) {
    if (mayReturn(op)) requireFailureAllowed(op);
    if (op->has(kLoop) && !op->has(kSharesOuts) && Loop(op).hasRanges()) return emitLoop(Loop(op));
    if (op->has(kBranches)) return emitIf(op);
    if (op->def().effect == Effect::Checks) return emitCheck(op);
    if (op->has(kExitsLoop)) return lines_.add(str("if ({}) break;", values_.exprOf(op->operand(0)).negated().text));
    if (op->is("weft.report_extents")) return emitReport(op);
    if (isCall(op)) return emitCall(op);
    if (isReturn(op)) return emitReturn(op);
    if (op->attr(kNonTemporal)) hasStreams_ = true;
    require(values_.emit(op) || memory_.emit(op), op, "has no C++ form; a pass has to lower it first");
  }

  void block(const std::string& opening, FunctionRef<void()> body) {
    lines_.add(opening);
    lines_.indented([&] { file_.names.scope(body); });
  }

  // All the new values are computed before any variable changes.
  void assign(const Variables& variables, const Values& values) {
    Strings sources;
    for (Value value : values) append(sources, memory_.flatten(value));
    for (int at = 0; at < count(variables); ++at) {
      const auto isOverwritten = [&](int64_t earlier) {
        return sources[earlier] != variables[earlier].name && mentions(sources[at], variables[earlier].name);
      };
      if (sources[at] == variables[at].name || !anyOf(iota(at), isOverwritten)) continue;
      const std::string next = file_.names.claim("next_" + variables[at].name);
      lines_.declare(next, str("{} const {} = {};", variables[at].type, next, sources[at]));
      sources[at] = next;
    }
    for (int at = 0; at < count(variables); ++at) {
      if (sources[at] != variables[at].name) lines_.add(str("{} = {};", variables[at].name, sources[at]));
    }
  }

  // The variables behind an op's results. `holder` is the result itself, or the argument that carries it.
  void declareResult(Value result, Value holder, const Strings& initial, Variables& all) {
    const Variables variables = memory_.bindVariables(holder, holder.nameOr(result.nameOr("value")));
    if (holder != result) memory_.bindAlike(result, holder);
    for (int at = 0; at < count(variables); ++at) {
      const auto& [type, name] = variables[at];
      const bool mayGoUnused = !result.isUsed() || result.type().isMemRef();
      lines_.declare(name,
                     str("{}{} {}{};", mayGoUnused ? "[[maybe_unused]] " : "", type, name,
                         initial.empty() || initial[at] == type + "{}" ? "{}" : " = " + initial[at]),
                     false);
    }
    append(all, variables);
  }

  bool holdsReturn(Op* loop) {
    return anyOf(loop->collect(), [this](const Op* inner) { return mayReturn(inner); });
  }

  // In ISO C++ a closure saves no time, so only a share that can fail is one.
  bool isClosure(Op* loop) {
    return loop->attr(kThreads) && loop->attr(kTripPerThread) && (!file_.isIso() || holdsReturn(loop));
  }

  std::string pragmaFor(Loop loop, const Expr& upper) {
    Op* op = loop.op();
    if (op->has(kSequential)) return "";
    require(loop.rank() == 1 && op->numResults() == 0, op, "has no C++ form; run --lower-loops");
    if (op->attr(kThreads)) {
      file_.needs.names.insert("guard_forks");
      const bool mayBeAlone = !loop.upper().constant() && loop.lower().constantInt() == 0;
      return mayBeAlone ? str("#pragma omp parallel for if ({})", expand("$0 > 1", {{upper}}).text)
                        : "#pragma omp parallel for";
    }
    if (op->attr(kSimd)) file_.needs.names.insert("simd_is_a_hint");
    return op->attr(kSimd) ? "#pragma omp simd" : "";
  }

  void emitLoop(Loop loop) {
    Op* op = loop.op();
    if (op->attr(kNote) || loopDepth_ == 0) {
      lines_.separate();
      Strings parts = {op->attr(kNote).text(), linesOf(op)};
      if (parts[0].empty() && !parts[1].empty()) parts = {"the loop at " + parts[1]};
      std::erase(parts, "");
      if (!parts.empty() && (op->attr(kNote) || !op->previous() || !op->previous()->has(kLoop) ||
                             op->previous()->location().offset != op->location().offset))
        lines_.comment(join(parts, "; "));
    }
    const Expr lower = values_.stable(loop.lower());
    const Expr upper = values_.stable(loop.upper());
    const Expr step = values_.stable(loop.step());
    const std::string pragma = pragmaFor(loop, upper);
    Variables carried;
    const bool continuesOuter = continuesOuterLoop(loop);
    for (Value result : op->results()) {
      const auto [holder, init] = std::pair(loop.carried()[result.position()], loop.inits()[result.position()]);
      if (!continuesOuter) {
        declareResult(result, holder, memory_.flatten(init), carried);
        continue;
      }
      for (Value value : {holder, result}) memory_.bindAlike(value, init);
      carried.push_back({cppType(init.type()), values_.exprOf(init).text});
    }
    if (!continuesOuter) lines_.joinDeclarations(count(carried));
    const bool isTried = isClosure(op) && holdsReturn(op);
    const std::string status = isTried ? file_.names.claim("failure") : "";
    if (!pragma.empty() && !isClosure(op)) lines_.add(pragma);
    if (pragma.empty() && op->attr(kUnroll))
      lines_.add(str("#pragma GCC unroll {}", std::clamp<int64_t>(op->intAttr(kUnroll), 1, 64)));

    file_.names.scope([&] {
      const Value variable = loop.variable();
      const std::string name = file_.names.claim(variable.nameOr("i"));
      variable.type().isIndex() ? values_.bindIndex(variable, values_.atom(name))
                                : values_.bind(variable, expand("$T($0)", {{{name}}, {}, variable.type()}));
      const std::string advance = step.text == "1" ? "++" + name : str("{} += {}", name, step.text);
      const bool isEndless = mayExit(loop) && !variable.isUsed() && loop.upper().constantInt() == INT64_MAX;
      const std::string parameter = str("{}int64_t {}", variable.isUsed() ? "" : "[[maybe_unused]] ", name);
      lines_.declare(name,
                     isTried         ? str("const int {} = try_on_threads({}, [{}]({}) {{", status, upper.text,
                                   usesOuterStack(op) ? '&' : '=', parameter)
                     : isClosure(op) ? str("on_threads({}, [=]({}) {{", upper.text, parameter)
                     : isEndless     ? "while (true) {"
                                     : str("for (int64_t {0} = {1}; {0} < {2}; {3}) {{", name, lower.text,
                                           upper.atLeast(Precedence::Sum), advance),
                     false);
      ++loopDepth_;
      lines_.indented([&] {
        emitOps(op->body());
        assign(carried, loop.yielded());
        if (op->attr(kThreads)) finishStreams();
        if (isTried) lines_.add("return 0;");
      });
      --loopDepth_;
    });
    lines_.setOrigin(op->location());
    lines_.add(isClosure(op) ? "});" : "}");
    if (isTried) lines_.add(str("if ({0}) return {0};", status));
    if (loopDepth_ == 0) finishStreams();
  }

  // Other threads see non-temporal stores only after a fence.
  void finishStreams() {
    if (std::exchange(hasStreams_, false)) lines_.add("finish_streams();");
  }

  void emitIf(Op* op) {
    const Expr condition = values_.exprOf(op->operand(0));
    Variables results;
    for (Value result : op->results()) declareResult(result, result, {}, results);
    const auto isEmpty = [&](const Region& region) { return op->numResults() == 0 && region.front() == region.back(); };
    if (isEmpty(op->body()) && isEmpty(op->body(1))) return;
    const bool onlyElse = isEmpty(op->body());
    for (const Region* region : op->regions()) {
      const bool isElse = region != &op->body();
      if (isElse ? !onlyElse && isEmpty(*region) : onlyElse) continue;
      block(isElse && !onlyElse ? "} else {" : str("if ({}) {{", (onlyElse ? condition.negated() : condition).text),
            [&] {
              if (op->attr(kKeepBranch)) lines_.add("keep_branch();");
              emitOps(*region);
              assign(results, region->back()->operands());
            });
    }
    lines_.setOrigin(op->location());
    lines_.add("}");
  }

  void emitCheck(Op* op) {
    std::string format = replaceAll(op->attr("message").text(), "%", "%%");
    Strings numbers;
    for (Value number : op->operands(1)) {
      const size_t hole = format.find("{}");
      if (hole == std::string::npos) break;
      format.replace(hole, 2, "%lld");
      numbers.push_back(values_.exprOf(number).text);
    }
    if (!linesOf(op).empty()) format += str(" ({})", replaceAll(linesOf(op), "%", "%%"));
    const std::string_view status = op->attr(kChecksIndex)    ? "kBadIndex"
                                    : op->attr(kChecksMemory) ? "kNoMemory"
                                                              : "kBadExtents";
    file_.failIf(lines_, values_.exprOf(op->operand(0)).negated().text, status, format, numbers);
  }

  void emitReport(const Op* op) {
    const Strings rooms = result_.namesOf(Role::Room);
    require(op->numOperands() == count(rooms), op, "needs an operand for each extent that is marked '{}'", kFromData);
    const Strings extents = mapped(op->operands(), [this](Value extent) { return values_.stable(extent).text; });
    const Strings tests =
        mapped(iota(count(rooms)), [&](int64_t at) { return str("{} > *{}", extents[at], rooms[at]); });
    const std::string lacksRoom = file_.names.claim("lacks_room");
    lines_.separate();
    lines_.declare(lacksRoom, str("const bool {} = {};", lacksRoom, join(tests, " || ")));
    for (int at = 0; at < count(rooms); ++at) lines_.add(str("*{} = {};", rooms[at], extents[at]));
    file_.failIf(lines_, lacksRoom, "kNoRoom", "the results need room for " + join(Strings(rooms.size(), "%lld")),
                 extents);
  }

  bool canFail(Function callee) const { return !callee.isDeclaration() && linkage_.callees.at(callee.name()).canFail; }

  void emitCall(const Op* op) {
    const Function callee(symbols_.resolve(op));
    require(!callee.isDeclaration(), op, "calls @{}, which has no body", callee.name());
    if (op->attr(kNote)) {
      lines_.separate();
      lines_.comment(op->attr(kNote).text());
    }
    Strings arguments;
    for (const Use& use : op->uses())
      append(arguments, memory_.flatten(use.value(), !!callee.argumentAttr(use.position(), kReadOnly)));
    const Callee& called = linkage_.callees.at(callee.name());
    for (auto at = called.dropped.rbegin(); at != called.dropped.rend(); ++at) arguments.erase(arguments.begin() + *at);
    if (!called.type.empty()) {
      const std::string sizes = file_.names.claim("layout");
      lines_.declare(sizes, str("const {} {} = {}({});", called.type, sizes, called.name, join(arguments)));
      for (Value size : op->results())
        values_.bindIndex(size, values_.atom(str("{}.{}", sizes, called.fields[size.position()])));
      return;
    }
    Variables results;
    for (Value result : op->results()) declareResult(result, result, {}, results);
    for (const Variable& result : results) arguments.push_back("&" + result.name);
    const std::string call = str("{}({})", called.name, join(arguments));
    lines_.add(called.canFail ? str("if (const int status = {}) return status;", call) : call + ";");
  }

  void emitReturn(const Op* op) {
    if (function_.op()->attr(kSizes)) {
      require(!linkage_.isExported &&
                  !anyOf(function_.op()->collect(),
                         [](const Op* inner) { return inner->has(kMayFail) || isCall(inner); }) &&
                  allOf(typesOf(op->operands()), [](Type type) { return type.isIndex(); }),
              function_.op(), "needs to be private index arithmetic for '{}'", kSizes);
      Names fields;
      result_.fields = mapped(op->operands(), [&](Value size) { return fields.claim(size.nameOr("size")); });
      return lines_.add(
          str("return {{{}}};", join(mapped(op->operands(), [&](Value size) { return values_.exprOf(size).text; }))));
    }
    const Strings results = result_.namesOf(Role::Result);
    for (const Use& use : op->uses()) {
      if (!use.value().type().isMemRef())
        lines_.add(str("*{} = {};", results[use.position()], values_.storable(use.value()).text));
    }
    if (linkage_.isExported || canFail(function_)) lines_.add("return 0;");
  }

  FileState& file_;
  Function function_;
  const Linkage& linkage_;
  CodeLines lines_;
  ValueEmitter values_;
  MemoryEmitter memory_;
  SymbolTable symbols_;
  EmittedFunction result_;
  /// For a value that is part of its user's expression, the lines of the input that it comes from.
  ValueMap<std::vector<int>> foldedLines_;
  int loopDepth_ = 0;
  bool hasStreams_ = false;
};

}  // namespace

Strings EmittedFunction::namesOf(CParameter::Role role) const {
  Strings names;
  for (const CParameter& parameter : parameters) {
    if (parameter.role == role) names.push_back(parameter.name);
  }
  return names;
}

Ints EmittedFunction::dropUnusedParameters() {
  const auto isUnused = [&](const CParameter& parameter) { return !used.contains(parameter.name); };
  Ints dropped = iota(count(parameters));
  std::erase_if(dropped, [&](int64_t at) { return !isUnused(parameters[at]); });
  std::erase_if(parameters, isUnused);
  return dropped;
}

std::string EmittedFunction::parameterList(bool restricted) const {
  return join(mapped(parameters, [&](const CParameter& parameter) {
    return restricted && !used.contains(parameter.name)
               ? str("{} /*{}*/", parameter.type, parameter.name)
               : str("{} {}{}", parameter.type, restricted && parameter.isRestricted ? "__restrict " : "",
                     parameter.name);
  }));
}

EmittedFunction emitFunction(FileState& file, Function function, const Linkage& linkage) {
  EmittedFunction emitted;
  file.names.scope([&] { emitted = FunctionEmitter(file, function, linkage).run(); });
  file.needs.names.insert(emitted.used.begin(), emitted.used.end());
  return emitted;
}

}  // namespace weft
