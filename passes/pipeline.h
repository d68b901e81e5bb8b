// The built-in passes, and the stages that a program goes through.
#pragma once

#include "passes/analysis/constants.h"
#include "passes/passes.h"

namespace weft {

std::vector<PassDef> builtinPasses(Evaluator evaluate);

/// The passes of one folder of `passes/`, with the clean-ups between them. The folder's `passes.h` says what it needs.
struct Stage {
  std::string_view name;
  /// The ops that no later stage sees, by the start of their names and between spaces.
  std::string_view removes;
  Pipeline passes;
};

/// What a user asks of the generated code.
struct Request {
  /// `default`, `plain` or `none`.
  std::string_view pipeline = "default";
  /// One target, or a list.
  std::string_view targets = "native";
  bool spmd = false;
  bool workspace = false;
  bool hasThreads = true;
};

/// The stages for one `target` of the request.
std::vector<Stage> stagesOf(const Request& request, std::string_view target);
/// All their passes, for the best target that runs here.
Pipeline passesOf(const Request& request);

/// A named pipeline in two parts, so that the targets of a list share one layout of their constants.
struct SplitPipeline {
  Pipeline shared;
  Pipeline own;

  static SplitPipeline of(const std::vector<Stage>& stages);
};

}  // namespace weft
