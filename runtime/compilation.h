// One program on its way from text to a kernel.
#pragma once

#include "codegen/codegen.h"
#include "ir/support.h"
#include "passes/passes.h"
#include "runtime/kernel.h"

namespace weft {

using Parameters = std::vector<Parameter>;

/// For weft's own calls of a kernel, whose lines would tell a user nothing.
inline const CallSite kNoCallSite("", 0);

struct Signature {
  Parameters parameters;
  Parameters results;

  /// Throws an Error for a type that no Array can stand for.
  static Signature of(Function function);
};

/// `tensor<?x3xf32>`, `f32`.
std::string typeName(const Parameter& parameter);
/// Throws an Error that names the parameter and both types, unless the array fits.
void requireFit(const Array& array, const Parameter& parameter, std::string_view role,
                std::string_view origin = "the array for it");
void requireCount(int given, const Parameters& parameters, std::string_view role);

class Compilation {
 public:
  /// `load` builds or parses the module.
  Compilation(Options options, FunctionRef<Op*(Context&)> load);
  Compilation(Options options, std::string text);
  Compilation(Options options, Op* module);

  const Options& options() const { return options_; }
  Op* module() const { return module_; }
  Function entry() const { return findEntry(module_); }

  /// The user's passes, and then as much of the pipeline as running needs: all of it, or for the interpreter the
  /// imports.
  void lower(bool forInterpreter);
  GeneratedCode generate() const;
  /// Lowers and generates.
  Source emit();
  /// The module as it stands, without its large constants.
  std::string printed() const;

 private:
  Options options_;
  Context context_;
  PassRegistry registry_;
  Op* module_ = nullptr;
  /// The modules for the other targets of a list, by the target's name.
  std::map<std::string_view, Op*> siblings_;
  std::string signature_;
};

/// Reads IR text or an ONNX model, with the shapes and constants that the options fix.
Op* readProgram(Context& context, std::string bytes, const Options& options);
/// Whether an embedder's code may look at the IR, or keep parts of it.
bool isInspected(const Options& options);
/// Runs passes that a user named, with a remark for each that changes nothing.
void runRequested(const PassRegistry& registry, Op* module, const Pipeline& passes);
/// What `Compilation::lower` runs for compiled code.
Pipeline pipelineFor(const Options& options);
/// The options for the code of a Kernel, which is the same for any number of threads.
Options forKernel(Options options);
/// Lowers and builds. With a key, the cache finds the library by that from now on.
Kernel makeKernel(std::unique_ptr<Compilation> compilation, int threads, const std::string& keyOfModel = {});

}  // namespace weft
