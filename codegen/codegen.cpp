// The file around the functions: its comment, its prelude, and the choice among targets.
#include "codegen/codegen.h"

#include "codegen/globals.h"
#include "codegen/interface.h"
#include "codegen/names.h"
#include "ir/dialects/weft.h"
#include "ir/support.h"

namespace weft {
namespace {

constexpr std::string_view kTurnOnFeatures = R"(#ifdef __clang__
#pragma clang attribute push(__attribute__((target("{0}"))), \
                             apply_to = function)
#else
#pragma GCC push_options
#pragma GCC target("{0}")
#endif
)";

constexpr std::string_view kTurnOffFeatures = R"(#ifdef __clang__
#pragma clang attribute pop
#else
#pragma GCC pop_options
#endif
)";

/// What one target's entry refers to.
struct Reach {
  Globals globals = {};
  /// The entry, and the function for its workspace if it has one.
  std::vector<Function> roots;
  std::vector<Function> callees = {};
  /// The callees that can fail, by themselves or through a call.
  std::set<const Op*> failing = {};
  bool isRecursive = false;
};

using Role = CParameter::Role;
using EmittedFunctions = std::vector<EmittedFunction>;

class FileEmitter {
 public:
  FileEmitter(const std::vector<Variant>& variants, const EmitOptions& options)
      : variants_(variants),
        options_(options),
        symbol_(options.symbol.empty() ? "weft_" + identifierCharacters(variants[0].entry.name()).substr(0, 64)
                                       : options.symbol),
        file_{.target = &variants[0].target, .hasWorkspace = !!variants[0].entry.op()->attr(kWorkspace)},
        prelude_(file_.hasWorkspace),
        globals_(file_, symbol_),
        interface_{symbol_, mapped(variants, [](const Variant& variant) { return variant.entry; })} {
    if (!isUsableSymbol(symbol_)) fail("'{}' cannot be the name of a C function", symbol_);
    for (const char* suffix : {"", "_extents", "_error", "_workspace", "_state_bytes", "_reset"})
      file_.names.claim(symbol_ + suffix);
  }

  GeneratedCode run() {
    const std::vector<Reach> reaches =
        mapped(variants_, [&](const Variant& variant) { return reachOf(variant.entry); });
    CodeLines code;
    const EmittedFunctions roots =
        variants_.size() == 1 ? emitWithCallees(reaches[0], code) : emitVariants(reaches, code);
    interface_.entry = roots[0];
    if (roots.size() > 1) interface_.workspace = roots[1];
    emitExtents(variants_.back().entry, reaches.back());
    used_.insert(file_.needs.names.begin(), file_.needs.names.end());
    interface_.canFail = anyOf(Strings{"kBadExtents", "kBadIndex", "kNoMemory", "kNoTarget", "kNoRoom"},
                               [&](const std::string& status) { return used_.contains(status); });
    interface_.hasMessages = used_.contains("fail");
    defineExports(code);
    return assemble(code);
  }

 private:
  void defineExports(CodeLines& code) const {
    const std::string head = "extern \"C\" int " + symbol_;
    define(code, head, interface_.entry);
    if (interface_.extents) define(code, head + "_extents", *interface_.extents);
    if (interface_.workspace) define(code, head + "_workspace", *interface_.workspace);
    if (const auto bytes = interface_.stateBytes()) {
      code.separate();
      if (*bytes > INT32_MAX)
        code.add(R"(static_assert(sizeof(void*) > 4, "the state does not fit 32-bit addresses");)");
      code.add(str("extern \"C\" int64_t {}_state_bytes() {{ return {}; }}", symbol_, *bytes));
      code.add(str("extern \"C\" void {}_reset(void* state) {{ {}(state, 0, {}); }}", symbol_,
                   file_.spelled("__builtin_memset"), *bytes));
    }
    if (interface_.hasMessages) {
      code.separate();
      code.add(str("extern \"C\" const char* {}_error() {{ return last_error; }}", symbol_));
    }
  }

  GeneratedCode assemble(const CodeLines& code) {
    CodeLines all;
    CodeLines late;
    Weights weights;
    std::string trampolines = interface_.trampolines();
    if (file_.isIso()) {
      all.addVerbatim(str("namespace {} {{\n\n", namespaceOf(symbol_)));
      trampolines.insert(0, str("using namespace {};\n", namespaceOf(symbol_)));
    }
    globals_.define(used_, all, late, weights);
    const std::string helpers = prelude_.require(*file_.target, false, file_.needs);
    const std::string declarations =
        !prelude_.importsMinusZero()
            ? ""
            : withinLibrary(
                  str("// Adding it changes no number, which the compiler cannot know.\n{}\n",
                      weights.add("float minus_zero", symbol_ + "_minus_zero", std::string_view("\0\0\0\x80", 4))));
    GeneratedCode generated{symbol_, banner().str() + file_.spelled(prelude_.head(declarations, helpers)),
                            std::move(weights), interface_.header(options_.signature), std::move(trampolines)};
    generated.hasState = globals_.hasMutable();
    generated.sourceLines.resize(std::ranges::count(generated.source, '\n'));
    all.separate();
    all.append(code);
    all.append(late);
    if (file_.isIso()) all.addVerbatim(str("\n}}  // namespace {}\n", namespaceOf(symbol_)));
    all.render(options_.lineDirectives, generated.source, generated.sourceLines);
    return generated;
  }

  // The function that an attribute of the entry names.
  std::optional<Function> companionOf(Function entry, std::string_view attr) {
    if (!entry.op()->attr(attr)) return std::nullopt;
    Op* function = symbols_.find(entry.op()->parentOp(), entry.op()->attr(attr).text());
    require(Function::match(function) && !function->body().empty(), entry.op(), "needs '{}' to name a function", attr);
    return Function(function);
  }

  Reach reachOf(Function entry) {
    Reach reach{.roots = {entry}};
    if (const auto query = companionOf(entry, kWorkspace)) reach.roots.push_back(*query);
    std::set<const Op*> seen;
    std::vector<Function> functions = reach.roots;
    for (size_t at = 0; at < functions.size(); ++at) {
      for (Op* op : functions[at].op()->collect()) {
        Op* target = op->def().symbol.empty() ? nullptr : symbols_.resolve(op);
        if (!target || !seen.insert(target).second) continue;
        const std::string& name = target->attr("sym_name").text();
        if (isGlobalReference(op)) {
          require(!!target->attr("initial_value"), op,
                  "needs @{} to be defined here, with dense<> elements or as uninitialized", name);
          reach.globals[name] = {globals_.nameOf(target), !!target->attr("constant")};
        }
        if (isCall(op) && !Function(target).isDeclaration()) functions.emplace_back(target);
      }
    }
    std::vector<const Op*> open;
    for (Function root : reach.roots) listCallees(root, open, reach);
    findFailing(reach);
    return reach;
  }

  // Only recursion takes more than one round, since a callee stands behind those that it calls.
  void findFailing(Reach& reach) {
    const auto canFail = [&](const Op* op) {
      return op->has(kMayFail) || (isCall(op) && reach.failing.contains(symbols_.resolve(op)));
    };
    for (bool grows = true; grows;) {
      const size_t before = reach.failing.size();
      for (Function callee : reach.callees) {
        if (anyOf(callee.op()->collect(), canFail)) reach.failing.insert(callee.op());
      }
      grows = reach.isRecursive && reach.failing.size() > before;
    }
  }

  // Each behind those that it calls. `open` holds the functions on the way here.
  void listCallees(Function caller, std::vector<const Op*>& open, Reach& reach) {
    open.push_back(caller.op());
    for (const Op* call : caller.op()->collect()) {
      Op* callee = isCall(call) ? symbols_.resolve(call) : nullptr;
      const bool isListed = anyOf(reach.callees, [&](Function known) { return known.op() == callee; });
      if (!callee || isListed || Function(callee).isDeclaration()) continue;
      if (contains(subrange(open, 1), callee)) {
        reach.isRecursive = true;
        continue;
      }
      listCallees(Function(callee), open, reach);
      reach.callees.emplace_back(callee);
    }
    open.pop_back();
  }

  static void define(CodeLines& code, const std::string& head, const EmittedFunction& function) {
    code.separate();
    code.add(str("{}({}) {{", head, function.parameterList(true)));
    code.indented([&] { code.append(function.body); });
    code.add("}");
  }

  // Defines the callees, which need declaring only where they are recursive. Returns the roots.
  EmittedFunctions emitWithCallees(const Reach& reach, CodeLines& code) {
    Callees callees;
    const Strings heads = mapped(reach.callees, [&](Function callee) {
      const std::string name = file_.names.claim(callee.name());
      const bool isOpaque = !!callee.op()->attr(kNoInline);
      Callee& called = callees[callee.name()] = {isOpaque && file_.isIso() ? str("indirect({})", name) : name};
      called.canFail = reach.failing.contains(callee.op());
      if (callee.op()->attr(kSizes)) called.type = file_.names.claim("Layout");
      if (isOpaque && !file_.isIso()) file_.needs.names.insert("noipa");
      return str("{}static {} {}", isOpaque && !file_.isIso() ? "[[gnu::noinline]] [[gnu::noipa]] " : "",
                 !called.type.empty() ? called.type
                 : called.canFail     ? "int"
                                      : "void",
                 name);
    });
    const EmittedFunctions functions = mapped(reach.callees, [&](Function callee) {
      Callee& called = callees.at(callee.name());
      EmittedFunction function = emitFunction(file_, callee, {{.isExported = false}, reach.globals, callees});
      called.fields = function.fields;
      if (!called.type.empty()) {
        code.separate();
        code.add(str("struct {} {{ int64_t {}; }};", called.type, join(called.fields)));
      }
      if (!reach.isRecursive) called.dropped = function.dropUnusedParameters();
      return function;
    });
    for (int at = 0; at < count(heads) && reach.isRecursive; ++at)
      code.add(str("{}({});", heads[at], functions[at].parameterList(false)));
    for (int at = 0; at < count(heads); ++at) define(code, heads[at], functions[at]);
    Linkage linkage{{.isExported = true}, reach.globals, callees};
    EmittedFunctions roots = {emitFunction(file_, reach.roots[0], linkage)};
    linkage.names = roots[0].namesOf(Role::Size) + Strings{"threads", "bytes"};
    if (reach.roots.size() > 1) roots.push_back(emitFunction(file_, reach.roots[1], linkage));
    return roots;
  }

  // Each target has a namespace with helpers of its own, since a vector may not pass between instruction sets.
  EmittedFunctions emitVariants(const std::vector<Reach>& reaches, CodeLines& code) {
    const Strings spaces =
        mapped(variants_, [&](const Variant& variant) { return file_.names.claim(variant.target.name); });
    const Strings names = {file_.names.claim("run"), file_.names.claim("size_workspace")};
    EmittedFunctions roots;
    for (int at = 0; at < count(variants_); ++at) {
      const Target& target = variants_[at].target;
      const std::string features = join(target.features(), ",");
      CodeLines own;
      file_.target = &target;
      file_.names.scope([&] { roots = emitWithCallees(reaches[at], own); });
      for (int root = 0; root < count(roots); ++root) define(own, "static int " + names[root], roots[root]);
      code.separate();
      if (!features.empty()) code.addVerbatim(str(kTurnOnFeatures, features));
      code.addVerbatim(str("namespace {{\nnamespace {} {{\n", spaces[at]));
      code.addVerbatim(prelude_.require(target, true, file_.needs));
      used_.merge(std::exchange(file_.needs, {}).names);
      code.separate();
      code.append(own);
      code.addVerbatim(
          str("\n}}  // namespace {}\n}}  // namespace\n{}", spaces[at], features.empty() ? "" : kTurnOffFeatures));
    }
    return mapped(iota(count(roots)), [&](int64_t root) { return dispatcher(roots[root], spaces, names[root]); });
  }

  EmittedFunction dispatcher(EmittedFunction function, const Strings& spaces, const std::string& name) {
    const Strings arguments = namesOf(function.parameters);
    function.used.insert(arguments.begin(), arguments.end());
    CodeLines& body = function.body = {};
    body.add("__builtin_cpu_init();  // asks the processor only the first time");
    for (int at = 0; at < count(variants_); ++at) {
      const Strings tests = mapped(variants_[at].target.features(), [](const std::string& feature) {
        return str("__builtin_cpu_supports(\"{}\")", feature);
      });
      const std::string call = str("return {}::{}({});", spaces[at], name, join(arguments));
      if (tests.empty()) {
        body.add(call);
        return function;
      }
      body.add(str("if ({})", join(tests, " && ")));
      body.indented([&] { body.add(call); });
    }
    body.add(file_.hasWorkspace ? "return kNoTarget;"
                                : str("return fail(kNoTarget, \"this processor lacks instructions of {}\");",
                                      variants_.back().target.name));
    file_.needs.names.insert({file_.hasWorkspace ? "" : "fail", "kNoTarget"});
    interface_.mayLackTarget = true;
    return function;
  }

  // It takes the entry's parameters less the pointers, under the same names.
  void emitExtents(Function owner, const Reach& reach) {
    const auto function = companionOf(owner, kExtents);
    if (!function) return;
    require(!anyOf(function->op()->collect(), isCall), function->op(), "gives extents, and so cannot call a function");
    const Callees none;
    Linkage linkage{{.isExported = true, .names = interface_.entry.namesOf(Role::Size)}, reach.globals, none};
    for (const CParameter& parameter : interface_.entry.parameters) {
      if (parameter.role == Role::Result) append(linkage.names, extentNames(parameter.name, parameter.value.type()));
    }
    interface_.extents = emitFunction(file_, *function, linkage);
  }

  CodeLines banner() const {
    CodeLines lines;
    const SourceFile* file = variants_[0].entry.op()->location().file;
    lines.comment(str("Generated by weft{}: {}", file ? " from " + baseName(file->name()) : "", options_.signature));
    lines.comment(str("Build with: c++ {} -c FILE.cpp", options_.flags));
    return lines;
  }

  const std::vector<Variant>& variants_;
  const EmitOptions& options_;
  std::string symbol_;
  FileState file_;
  Prelude prelude_;
  /// The identifiers in the code of all targets.
  Identifiers used_;
  SymbolTable symbols_;
  GlobalTable globals_;
  Interface interface_;
};

}  // namespace

GeneratedCode generateCode(const std::vector<Variant>& variants, const EmitOptions& options) {
  return FileEmitter(variants, options).run();
}

}  // namespace weft
