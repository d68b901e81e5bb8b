#include "ir/text/text.h"
#include "runtime/compilation.h"
#include "runtime/files.h"
#include "runtime/forwarding_observer.h"
#include "tools/program/verbs.h"

namespace weft {
namespace {

constexpr std::string_view kSeparator = "// -----";

class Tracer final : public ForwardingObserver {
 public:
  Tracer(const Invocation& invocation, Observer* next)
      : ForwardingObserver(next),
        printsIr_(invocation.has("--print-ir-after-all")),
        printsPatterns_(invocation.has("--trace-patterns")) {}

  void patternApplied(std::string_view pattern, const Op* op) override { trace(pattern, op, "fired"); }

  void patternSkipped(std::string_view pattern, const Op* op, std::string_view reason) override {
    if (printsPatterns_ && !reason.empty()) trace(pattern, op, str("skipped: {}", reason));
  }

  void passFinished(std::string_view pass, Op* module, bool changed) override {
    ForwardingObserver::passFinished(pass, module, changed);
    if (printsIr_) printDiagnostic(str("// ----- after {}\n{}", pass, print(module)));
  }

 private:
  void trace(std::string_view pattern, const Op* op, std::string_view outcome) const {
    if (printsPatterns_)
      printDiagnostic(str("{} on {} at line {} {}", pattern, op->name(), op->location().line(), outcome));
  }

  bool printsIr_;
  bool printsPatterns_;
};

// Each part starts with as many line breaks as stood before it, so that messages keep the file's line numbers.
void forEachPart(const std::string& text, FunctionRef<void(std::string)> visit) {
  size_t linesBefore = 0;
  for (size_t begin = 0, end = 0; begin < text.size() || begin == 0; begin = end) {
    end = std::min(text.find(str("\n{}", kSeparator), begin + 1), text.size());
    const std::string part = text.substr(begin, end - begin);
    visit(std::string(linesBefore, '\n') + part);
    if (end == text.size()) return;
    linesBefore += std::ranges::count(part, '\n');
  }
}

}  // namespace

void optVerb(const Invocation& invocation) {
  const Options options = invocation.options();
  Tracer tracer(invocation, options.observer);
  std::string input = invocation.readInput();
  OutputFiles files;
  files.addPieces(invocation.text("-o", "-"), [&](Writer write) {
    int numParts = 0;
    const auto transform = [&](std::string text) {
      Context context;
      PassRegistry registry;
      context.setObserver(&tracer);
      if (options.extend) options.extend(context, registry);
      Op* module = readProgram(context, std::move(text), options);
      runRequested(registry, module, options.passes);
      if (numParts++ > 0) write(str("\n{}\n\n", kSeparator));
      write(print(
          module,
          {.generic = invocation.has("--generic"), .spill = write, .locations = invocation.has("--print-locations")}));
    };
    invocation.has("--split-input-file") ? forEachPart(input, transform) : transform(std::move(input));
  });
  files.commit();
}

}  // namespace weft
