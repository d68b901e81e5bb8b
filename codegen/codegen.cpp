// The file around the functions: its comment, its prelude, and the choice among targets.
#include "codegen/codegen.h"

#include "codegen/globals.h"
#include "codegen/interface.h"
#include "ir/dialects/weft.h"
#include "ir/support.h"

namespace weft {
namespace {

// Once g++ 12 has rewritten a loop's addresses, it may take a store for one to null, conclude that the function has no
// effect, and drop its calls. `noipa` keeps it from drawing conclusions.
std::string_view attributesOf(Function callee) {
  const bool hasLoop = anyOf(callee.op()->collect(), [](const Op* op) { return op->has(kLoop); });
  return hasLoop || callee.op()->attr(kNoInline) ? "[[gnu::noinline, gnu::noipa]] " : "";
}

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
  std::vector<Function> callees;
  bool callsCanFail = false;
  bool calleesCall = false;
};

class FileEmitter {
 public:
  FileEmitter(const std::vector<Variant>& variants, const EmitOptions& options)
      : variants_(variants),
        options_(options),
        symbol_(options.symbol.empty() ? "weft_" + identifierCharacters(variants[0].entry.name()).substr(0, 64)
                                       : options.symbol),
        globals_(file_, symbol_),
        interface_{mapped(variants, [](const Variant& variant) { return variant.entry; })} {
    if (!isUsableSymbol(symbol_)) fail("'{}' cannot be the name of a C function", symbol_);
    for (const char* suffix : {"", "_extents", "_error"}) file_.names.claim(symbol_ + suffix);
  }

  GeneratedCode run() {
    const std::vector<Reach> reaches =
        mapped(variants_, [&](const Variant& variant) { return reachOf(variant.entry); });
    CodeLines code;
    if (variants_.size() == 1) {
      file_.target = &variants_[0].target;
      interface_.exports.push_back({symbol_, emitWithCallees(variants_[0].entry, reaches[0], code)});
    } else {
      emitVariants(reaches, code);
    }
    emitExtents(variants_.back().entry, reaches.back());
    for (const Export& function : interface_.exports) define(code, "extern \"C\" int " + function.name, function.code);
    used_.insert(file_.needs.names.begin(), file_.needs.names.end());
    interface_.hasErrors = used_.contains("fail");
    if (interface_.hasErrors) {
      code.separate();
      code.add(str("extern \"C\" const char* {}_error() {{ return last_error; }}", symbol_));
    }

    CodeLines early;
    CodeLines late;
    Weights weights;
    globals_.define(used_, early, late, weights);
    const std::string helpers = prelude_.require(*file_.target, false, file_.needs);
    GeneratedCode generated{symbol_, banner().str() + prelude_.head(helpers), std::move(weights),
                            interface_.header(options_.signature), interface_.trampolines()};
    generated.hasState = globals_.hasMutable();
    generated.sourceLines.resize(std::ranges::count(generated.source, '\n'));
    early.separate();
    early.append(code);
    early.append(late);
    early.render(options_.lineDirectives, generated.source, generated.sourceLines);
    return generated;
  }

 private:
  Reach reachOf(Function entry) {
    Reach reach{.callees = {entry}};
    std::set<const Op*> seen;
    for (size_t at = 0; at < reach.callees.size(); ++at) {
      for (Op* op : reach.callees[at].op()->collect()) {
        reach.callsCanFail = reach.callsCanFail || (at > 0 && op->has(kMayFail));
        reach.calleesCall = reach.calleesCall || (at > 0 && isCall(op));
        Op* target = op->def().symbol.empty() ? nullptr : symbols_.resolve(op);
        if (!target || !seen.insert(target).second) continue;
        const std::string& name = target->attr("sym_name").text();
        if (isGlobalReference(op)) {
          require(!!target->attr("initial_value"), op,
                  "needs @{} to be defined here, with dense<> elements or as uninitialized", name);
          reach.globals[name] = {globals_.nameOf(target), !!target->attr("constant")};
        }
        if (isCall(op) && !Function(target).isDeclaration()) reach.callees.emplace_back(target);
      }
    }
    reach.callees.erase(reach.callees.begin());
    return reach;
  }

  static void define(CodeLines& code, const std::string& head, const EmittedFunction& function) {
    code.separate();
    code.add(str("{}({}) {{", head, function.parameterList(true)));
    code.indented([&] { code.append(function.body); });
    code.add("}");
  }

  // Defines the callees, which need declaring only where they call each other.
  EmittedFunction emitWithCallees(Function entry, const Reach& reach, CodeLines& code) {
    Callees names;
    for (Function callee : reach.callees) names[callee.name()] = file_.names.claim(callee.name());
    const auto functions = mapped(reach.callees, [&](Function callee) {
      if (!attributesOf(callee).empty()) file_.needs.names.insert("noipa");
      return std::pair(
          str("{}static {} {}", attributesOf(callee), reach.callsCanFail ? "int" : "void", names.at(callee.name())),
          emitFunction(file_, callee, {reach.globals, names, reach.callsCanFail, false}));
    });
    for (const auto& [head, function] : functions) {
      if (reach.calleesCall) code.add(str("{}({});", head, function.parameterList(false)));
    }
    for (const auto& [head, function] : functions) define(code, head, function);
    return emitFunction(file_, entry, {reach.globals, names, reach.callsCanFail, true});
  }

  // Each target has a namespace with helpers of its own, since a vector may not pass between instruction sets.
  void emitVariants(const std::vector<Reach>& reaches, CodeLines& code) {
    const Strings spaces =
        mapped(variants_, [&](const Variant& variant) { return file_.names.claim(variant.target.name); });
    const std::string name = file_.names.claim("run");
    EmittedFunction function;
    for (int at = 0; at < count(variants_); ++at) {
      const auto& [entry, target] = variants_[at];
      const std::string features = join(target.features(), ",");
      CodeLines own;
      file_.target = &target;
      file_.names.scope([&, entry = entry] { function = emitWithCallees(entry, reaches[at], own); });
      define(own, "static int " + name, function);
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
    interface_.exports.push_back({symbol_, dispatcher(function, spaces, name)});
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
    body.add(str("return fail(kNoTarget, \"this processor lacks instructions of {}\");", variants_.back().target.name));
    file_.needs.names.insert({"fail", "kNoTarget"});
    interface_.mayLackTarget = true;
    return function;
  }

  // It takes the entry's parameters less the pointers, under the same names.
  void emitExtents(Function owner, const Reach& reach) {
    const Attr symbol = owner.op()->attr(kExtents);
    if (!symbol) return;
    Op* function = symbols_.find(owner.op()->parentOp(), symbol.text());
    require(Function::match(function) && !function->body().empty(), owner.op(), "needs '{}' to name a function",
            kExtents);
    require(!anyOf(function->collect(), isCall), function, "gives extents, and so cannot call a function");
    const EmittedFunction& entry = interface_.exports[0].code;
    const int firstResult = count(entry.parameters) - count(owner.returned());
    const Callees none;
    Linkage linkage{reach.globals, none, false, true};
    for (int at = 0; at < count(entry.parameters); ++at) {
      if (!entry.pointees[at]) linkage.names.push_back(entry.parameters[at].name);
      if (at >= firstResult) append(linkage.names, extentNames(entry.parameters[at].name, entry.pointees[at]));
    }
    interface_.exports.push_back({symbol_ + "_extents", emitFunction(file_, Function(function), linkage)});
  }

  CodeLines banner() const {
    CodeLines lines;
    const SourceFile* file = variants_[0].entry.op()->location().file;
    lines.comment(str("Generated by weft{}: {}",
                      file ? " from " + file->name().substr(file->name().rfind('/') + 1) : "", options_.signature));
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
