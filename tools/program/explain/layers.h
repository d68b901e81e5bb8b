// The nodes of a model, as it was read.
#pragma once

#include "ir/op.h"

namespace weft {

class Layers {
 public:
  /// Finds none in a program without ONNX ops.
  explicit Layers(Op* module);

  bool empty() const { return layers_.empty(); }
  /// With the types that the importer has found by now.
  std::string json() const;

 private:
  struct Layer {
    Location location;
    std::string name;
    std::string op;
    /// The lines of the nodes that read its results.
    Ints readers;
  };

  std::vector<Layer> layers_;
};

}  // namespace weft
