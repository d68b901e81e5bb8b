// The helpers that generated code carries. They are C++ files in `prelude/`, where a line `//: NAME` starts each helper
// and an empty line ends it. Further words are conditions, which a `!` negates: that the code has a vector type, is for
// ISO C++ (`@iso`), or has a workspace (`@workspace`).
#pragma once

#include "codegen/code_lines.h"
#include "codegen/vector_math.h"

namespace weft {

/// Whether a helper has this name, which generated code must then not give to anything else.
bool isHelperName(std::string_view name);

/// What the code for one target refers to.
struct Needs {
  /// Identifiers, of which those that name helpers or vector types count.
  Identifiers names;
  std::set<MathCall> mathCalls;
};

struct Helper;

/// Gathers the helpers of one file. It gets only those that its code needs.
class Prelude {
 public:
  explicit Prelude(bool hasWorkspace) : hasWorkspace_(hasWorkspace) {}

  /// Returns the helpers that the target has a copy of its own of, and keeps the others for `head`. Unless the target
  /// `isInList`, the file may be compiled without its instructions, so helpers that use them stand under an `#if`.
  std::string require(const Target& target, bool isInList, Needs needs);
  /// What comes before the code, with what `require` gave for a lone target at its end.
  std::string head(const std::string& declarations, const std::string& more) const;
  /// Whether those declarations must have `minus_zero`: a kernel with a workspace has no variable to keep it in.
  bool importsMinusZero() const { return importsMinusZero_; }

 private:
  /// In the order of their definitions.
  std::vector<const Helper*> common_;
  Identifiers vectorTypes_;
  bool hasWorkspace_;
  bool importsMinusZero_ = false;
};

}  // namespace weft
