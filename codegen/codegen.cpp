// The file around the functions: its comment, its constants, its C interface and its header.
#include "codegen/codegen.h"

#include "codegen/function_emitter.h"
#include "codegen/support_code.h"
#include "ir/dialects/loops.h"
#include "ir/dialects/weft.h"
#include "ir/support.h"

namespace weft {
namespace {

// A longer constant goes behind the functions.
constexpr int64_t kLongestInlineConstant = 32;
// A longer one still is binary.
constexpr int64_t kLongestDecimalConstant = 256;
constexpr size_t kConstantsWidth = 112;

/// A function with C linkage.
struct Export {
  std::string name;
  EmittedFunction code;
};

std::string shapeOf(Type type, const Strings& extents) {
  auto next = extents.begin();
  return join(
      mapped(type.shape(), [&](int64_t extent) { return extent == dynamic ? *next++ : std::to_string(extent); }),
      " x ");
}

// A size that depends on nothing but the number of threads.
std::optional<int64_t> bytesOnThreads(Value size, int64_t threads) {
  const Op* op = size.definingOp();
  if (!op || op->has(kConstant)) return size.constantInt();
  if (op->is("weft.num_threads")) return threads;
  if (!isAffineArithmetic(op) && !op->def().scalar) return std::nullopt;
  Ints operands;
  for (Value operand : op->operands()) {
    const auto number = operand.type().isIndex() ? bytesOnThreads(operand, threads) : std::nullopt;
    if (!number) return std::nullopt;
    operands.push_back(*number);
  }
  if (op->def().scalar)
    return (*scalarOpOf(op))({mapped(operands, Scalar::ofInt).data(), DType::I64, DType::I64}).asInt();
  const Ints results = op->attr("map").map().evaluate(operands);
  return op->is("affine.max") ? std::ranges::max(results) : std::ranges::min(results);
}

class FileEmitter {
 public:
  FileEmitter(Function entry, const EmitOptions& options)
      : entry_(entry),
        options_(options),
        symbol_(options.symbol.empty() ? "weft_" + identifierCharacters(entry.name()).substr(0, 64) : options.symbol) {
    if (!isUsableSymbol(symbol_)) fail("'{}' cannot be the name of a C function", symbol_);
    for (const char* suffix : {"", "_extents", "_error"}) file_.names.claim(symbol_ + suffix);
  }

  GeneratedCode run() {
    findSymbols();
    exports_.push_back({symbol_, emitFunction(file_, entry_, {globals_, callees_, callsCanFail_, true})});
    if (const Attr name = entry_.op()->attr(kExtents)) emitExtents(symbols_.find(entry_.op()->parentOp(), name.text()));
    CodeLines code;
    emitCallees(code);
    for (const Export& function : exports_) define(code, "extern \"C\" int " + function.name, function.code);
    if (hasErrors()) {
      code.separate();
      code.add(str("extern \"C\" const char* {}_error() {{ return last_error; }}", symbol_));
    }

    CodeLines early;
    CodeLines late;
    for (const Op* global : globalOps_) emitGlobal(global, early, late);
    GeneratedCode generated{symbol_, banner().str() + supportCode(file_.used, file_.mathCalls) + "\n",
                            std::move(weights_), header(), trampolines()};
    generated.hasState = anyOf(globalOps_, [](const Op* global) { return !global->attr("constant"); });
    generated.sourceLines.resize(std::ranges::count(generated.source, '\n'));
    early.separate();
    early.append(code);
    early.append(late);
    early.render(options_.lineDirectives, generated.source, generated.sourceLines);
    return generated;
  }

 private:
  bool hasErrors() const { return file_.used.contains("fail"); }

  void findSymbols() {
    std::vector<Op*> pending = {entry_.op()};
    for (size_t at = 0; at < pending.size(); ++at) {
      for (Op* op : pending[at]->collect()) {
        callsCanFail_ = callsCanFail_ || (at > 0 && op->has(kMayFail));
        calleesCall_ = calleesCall_ || (at > 0 && isCall(op));
        if (op->def().symbol.empty()) continue;
        Op* target = symbols_.resolve(op);
        const std::string& name = target->attr("sym_name").text();
        if (isGlobalReference(op) && !globals_.contains(name)) {
          require(!!target->attr("initial_value"), op,
                  "needs @{} to be defined here, with dense<> elements or as uninitialized", name);
          globals_[name] = {file_.names.claim(name), !!target->attr("constant")};
          globalOps_.push_back(target);
        }
        if (isCall(op) && !callees_.contains(name) && !Function(target).isDeclaration()) {
          callees_[name] = file_.names.claim(name);
          pending.push_back(target);
        }
      }
    }
    calleeOps_ = subrange(pending, 1);
  }

  // It takes the entry's parameters less the pointers, under the same names.
  void emitExtents(Op* function) {
    require(Function::match(function) && !function->body().empty(), entry_.op(), "needs '{}' to name a function",
            kExtents);
    const EmittedFunction& entry = exports_[0].code;
    const int firstResult = count(entry.parameters) - count(entry_.returned());
    Linkage linkage{globals_, callees_, callsCanFail_, true};
    for (int at = 0; at < count(entry.parameters); ++at) {
      if (!entry.pointees[at]) linkage.names.push_back(entry.parameters[at].name);
      if (at >= firstResult) append(linkage.names, extentNames(entry.parameters[at].name, entry.pointees[at]));
    }
    exports_.push_back({symbol_ + "_extents", emitFunction(file_, Function(function), linkage)});
  }

  static Strings extentNames(const std::string& array, Type type) {
    Strings names;
    for (int axis = 0; axis < type.rank(); ++axis) {
      if (type.shape()[axis] == dynamic) names.push_back(str("{}_dim{}", array.substr(0, 24), axis));
    }
    return names;
  }

  static void define(CodeLines& code, const std::string& head, const EmittedFunction& function) {
    code.separate();
    code.add(str("{}({}) {{", head, function.parameterList(true)));
    code.indented([&] { code.append(function.body); });
    code.add("}");
  }

  // Functions need declaring only where they call each other.
  void emitCallees(CodeLines& code) {
    const auto functions = mapped(calleeOps_, [&](Op* op) {
      return std::pair(str("{}static {} {}", op->attr(kNoInline) ? "[[gnu::noinline]] " : "",
                           callsCanFail_ ? "int" : "void", callees_.at(Function(op).name())),
                       emitFunction(file_, Function(op), {globals_, callees_, callsCanFail_, false}));
    });
    for (const auto& [head, function] : functions) {
      if (calleesCall_) code.add(str("{}({});", head, function.parameterList(false)));
    }
    for (const auto& [head, function] : functions) define(code, head, function);
  }

  static void listElements(CodeLines& code, Attr value, Type type) {
    std::string line;
    for (int64_t at = 0; at < type.numElements(); ++at) {
      const std::string element = literal(value.element(at), type.dtype()).text + ",";
      if (line.size() + element.size() >= kConstantsWidth) code.add(std::exchange(line, ""));
      line += (line.empty() ? "" : " ") + element;
    }
    code.add(line);
  }

  void emitGlobal(const Op* global, CodeLines& early, CodeLines& late) {
    const std::string& name = globals_.at(global->attr("sym_name").text()).first;
    if (!file_.used.contains(name)) return;
    const Type type = global->attr("type").type();
    const Attr value = global->attr("initial_value");
    const std::string array = str("{} {}[{}]", cppType(type.dtype()), name, std::max<int64_t>(1, type.numElements()));
    const bool isLong = type.numElements() > kLongestInlineConstant;
    if (!value.is(AttrKind::Dense) || type.numElements() == 0 ||
        (value.isSplat() && (isLong || value.scalar() == Scalar()))) {
      early.add(str("static {};", array));
      if (!value.isSplat() || value.scalar() == Scalar()) return;
      // The priority puts it in front of the static initializers that may call the kernel.
      early.add(str("[[gnu::constructor(101)]] static void {}() {{", file_.names.claim("fill_" + name)));
      early.indented([&] {
        early.add(str("for (auto& {0} : {1}) {0} = {2};", file_.names.claim("element"), name,
                      literal(value.scalar(), type.dtype()).text));
      });
      return early.add("}");
    }
    if (global->attr("constant") && type.numElements() > kLongestDecimalConstant) {
      const std::string label = str("{}_constant{}", symbol_, indexOf(globalOps_, global));
      weights_.add(label, value.text());
      return early.add(str("[[gnu::visibility(\"hidden\")]] extern const {} asm(\"{}\");", array, label));
    }
    const std::string qualified = (global->attr("constant") ? "const " : "") + array;
    if (isLong) early.add(str("namespace {{ extern {}; }}  // at the end of the file", qualified));
    CodeLines& code = isLong ? late : early;
    if (isLong) code.add("");
    code.add(str("{} {} = {{", isLong ? "namespace {" : "static", qualified));
    code.indented([&] { listElements(code, value, type); });
    code.add(isLong ? "}; }" : "};");
  }

  CodeLines banner() const {
    CodeLines lines;
    const SourceFile* file = entry_.op()->location().file;
    lines.comment(str("Generated by weft{}: {}",
                      file ? " from " + file->name().substr(file->name().rfind('/') + 1) : "", options_.signature));
    lines.comment(str("Build with: c++ {} -c FILE.cpp", options_.flags));
    return lines;
  }

  void documentArrays(CodeLines& lines) const {
    const EmittedFunction& entry = exports_[0].code;
    const int firstResult = count(entry.parameters) - count(entry_.returned());
    for (int at = 0; at < count(entry.parameters); ++at) {
      const Type type = entry.pointees[at];
      if (!type) continue;
      const std::string& name = entry.parameters[at].name;
      const Strings extents = at >= firstResult ? extentNames(name, type)
                                                : mapped(subrange(entry.parameters, at + 1, type.numDynamic()),
                                                         [](const Variable& extent) { return extent.name; });
      const std::string_view role = at >= firstResult                                ? "out"
                                    : entry.parameters[at].type.starts_with("const") ? "in"
                                                                                     : "in and out";
      lines.comment(str("  {} ({}): {}, {}", name, role, cppType(type.dtype()),
                        type.rank() == 0 ? "one element" : shapeOf(type, extents)));
    }
  }

  void documentArena(CodeLines& lines) const {
    for (const Op* arena : entry_.op()->collect("weft.arena")) {
      const auto [one, two] = std::pair(bytesOnThreads(arena->operand(0), 1), bytesOnThreads(arena->operand(0), 2));
      const std::string size =
          !one || !two ? "whose size follows from the extents"
          : *one == *two
              ? str("of {} bytes", *one)
              : str("of {} bytes on one thread, and at most {} more for each further one", *one, *two - *one);
      lines.comment(str("Temporaries share one arena {}.", size));
    }
  }

  std::string header() const {
    CodeLines lines;
    lines.comment("Generated by weft: " + options_.signature);
    for (const char* line :
         {"#pragma once", "", "#include <stdbool.h>", "#include <stdint.h>", "", "#ifndef WEFT_STATUS_CODES",
          "#define WEFT_STATUS_CODES", "enum { WEFT_OK = 0, WEFT_BAD_EXTENTS = 1, WEFT_NO_MEMORY = 2 };", "#endif",
          "#define WEFT_BAD_INDEX 3", "", "#ifdef __cplusplus", "extern \"C\" {", "#endif", ""}) {
      lines.add(line);
    }
    lines.comment("Arrays are dense and row-major. Memory that is written must not overlap another argument.");
    documentArrays(lines);
    documentArena(lines);
    if (entry_.op()->attr(kSpmd))
      lines.comment(
          "Writes only the share of processor proc_id. Calls with every id below num_procs write each element once.");
    lines.comment(
        hasErrors()
            ? "Returns WEFT_OK, WEFT_BAD_EXTENTS or WEFT_BAD_INDEX where a run-time check fails, or WEFT_NO_MEMORY."
            : "Always returns WEFT_OK.");
    for (const Export& function : exports_) {
      if (&function != exports_.data())
        lines.comment("Gives the extents of the results, for the caller to allocate them. Returns the same codes.");
      lines.add(str("int {}({});", function.name,
                    function.code.parameters.empty() ? "void" : function.code.parameterList(false)));
      lines.add("");
    }
    if (hasErrors()) {
      lines.comment("Why this thread's last call failed.");
      lines.add(str("const char* {}_error(void);", symbol_));
      lines.add("");
    }
    for (const char* line : {"#ifdef __cplusplus", "}", "#endif"}) lines.add(line);
    return lines.str();
  }

  std::string trampolines() const {
    std::string code;
    for (const Export& function : exports_) {
      const Strings arguments = mapped(iota(count(function.code.parameters)), [&](int64_t at) {
        const std::string& type = function.code.parameters[at].type;
        return function.code.pointees[at] ? str("static_cast<{}>(weft_slots[{}])", type, at)
                                          : str("*static_cast<{}*>(weft_slots[{}])", type, at);
      });
      code += str("extern \"C\" int {}_call{}([[maybe_unused]] void* const* weft_slots) {{ return {}({}); }}\n",
                  symbol_, function.name.substr(symbol_.size()), function.name, join(arguments));
    }
    return code;
  }

  Function entry_;
  const EmitOptions& options_;
  std::string symbol_;
  FileState file_;
  SymbolTable symbols_;
  Globals globals_;
  Callees callees_;
  std::vector<Op*> globalOps_;
  std::vector<Op*> calleeOps_;
  bool callsCanFail_ = false;
  bool calleesCall_ = false;
  Weights weights_;
  std::vector<Export> exports_;
};

}  // namespace

GeneratedCode generateCode(Function entry, const EmitOptions& options) { return FileEmitter(entry, options).run(); }

}  // namespace weft
