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

/// The stages of the pipeline `default`, `plain` or `none`, for one `target` of the list `targets`.
std::vector<Stage> stagesOf(std::string_view name, std::string_view targets, std::string_view target, bool spmd);

/// A named pipeline in two parts, so that the targets of a list share one layout of their constants.
struct SplitPipeline {
  Pipeline shared;
  Pipeline own;

  static SplitPipeline of(const std::vector<Stage>& stages);
};

}  // namespace weft
