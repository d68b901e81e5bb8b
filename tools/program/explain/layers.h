// What becomes of each node of a model: its shape, the loop nest that computes it, and the memory in use there.
#pragma once

#include <map>

#include "tools/program/estimate.h"

namespace weft {

class Layers {
 public:
  /// Finds none in a program without ONNX ops.
  explicit Layers(Op* module);

  bool empty() const { return layers_.empty(); }
  /// For the module as the importer leaves it.
  void findTypes(Op* module);
  /// For the module as loops over memrefs, before those move to the arena.
  void findNests(Op* module, Estimate estimate);
  std::string json() const;

 private:
  struct Layer {
    std::string name;
    std::string op;
    std::string result;
    std::string type = {};
    /// The last nest that does some of its work; -1 if none does.
    int nest = -1;
  };

  void addNests(const Region& region, std::unordered_map<const Op*, int>& nestOf);

  /// By their lines.
  std::map<int, Layer> layers_;
  Ints bytesInNest_;
};

}  // namespace weft
