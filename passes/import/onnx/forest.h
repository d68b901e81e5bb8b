// Decision trees, and the array ops that walk them.
#pragma once

#include "passes/import/onnx/node.h"

namespace weft::onnx {

struct Forest {
  /// In the order of ONNX's numbers for them.
  enum class Test : uint8_t { AtMost, Below, AtLeast, Above, Equal, Unequal, Member };

  struct Node {
    int64_t feature = 0;
    Test test = Test::AtMost;
    /// The threshold, or the members.
    Reals values = {};
    /// Whether NaN passes the test.
    bool passesMissing = false;
    /// The nodes for a test that holds and for one that does not. A leaf has none.
    Ints children = {};
    /// What a leaf gives to each of some targets.
    std::vector<std::pair<int64_t, double>> weights = {};
  };

  std::vector<Node> nodes = {};
  Ints roots = {};
  int64_t numTargets = 1;
};

/// For each row of a matrix of floats and each target, the weights of the leaves that it reaches, combined by add, min
/// or max. Throws an Error for a cycle, or for a node, a feature or a target that does not exist.
Expr scoresOf(const Forest& forest, Expr x, Name combine);

}  // namespace weft::onnx
