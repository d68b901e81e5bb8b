// Passes by name, as the command line has them, and the loop transformations as C++ functions.
#pragma once

#include <map>

#include "../rewrite/rewrite.h"

namespace weft {

/// What follows a pass's name, as in `tile-sizes=4,8 peel`.
class PassOptions {
 public:
  PassOptions() = default;
  /// `known` lists the options between spaces, with a `=` behind each that takes a value.
  PassOptions(std::string_view text, std::string_view known);

  bool flag(const std::string& name) const;
  std::string text(const std::string& name, const std::string& otherwise = {}) const;
  /// The parts between commas.
  std::vector<std::string> list(const std::string& name) const;
  Ints ints(const std::string& name) const;

 private:
  std::map<std::string, std::string> values_;
};

struct PassDef {
  std::string name;
  std::string summary;
  std::function<void(Op* module, const PassOptions&)> run;
  /// The options that it takes, such as `tile-sizes= peel`.
  std::string options = {};
};

/// Passes as they are typed: `--cse`, `--linalg-tile=tile-sizes=8,8`. The dashes may be left out.
using Pipeline = std::vector<std::string>;

class PassRegistry {
 public:
  /// Starts with the built-in passes.
  PassRegistry();

  void add(PassDef pass);
  const std::vector<PassDef>& all() const { return passes_; }
  /// The pass that a flag names, or null.
  const PassDef* find(std::string_view flag) const;
  /// Runs the passes in order, and verifies the IR after each that changed it.
  void run(Op* module, const Pipeline& pipeline) const;

 private:
  std::vector<PassDef> passes_;
};

/// The passes that take any program to what the emitter prints. `name` is `default`, `plain` or `none`.
Pipeline namedPipeline(std::string_view name, std::string_view target = "native", bool spmd = false);

/// An `array` op on signless types becomes structured ops: an elementwise one a `linalg.generic`, a product a
/// contraction, and a concatenation `tensor.concat`. A composite takes several steps, as `applyGreedily` gives it.
Pattern arrayLoweringPattern();
/// A `tensor.concat` becomes one result, and a write of each part to its slice of that.
Pattern concatLoweringPattern();
/// A matmul becomes a loop of matvec, and a matvec a loop of dot.
Patterns finerGrainPatterns();
/// A structured op on memrefs, such as an elementwise op or a contraction, becomes loops around its scalar body.
Pattern loopLoweringPattern(bool usesParallelLoops = false);

/// How the last tile of a loop stays in bounds.
enum class RaggedTiles : uint8_t {
  Min,    ///< the inner loop ends at an `affine.min`
  Guard,  ///< the inner loop has constant bounds, and an `scf.if` guards its body
  Peel,   ///< whole tiles have constant bounds, and the rest runs in loops of its own
};

struct TiledLoops {
  Op* outer;
  Op* inner;
};

/// Replaces an `scf.parallel` by a loop over tiles around a loop within a tile. Missing sizes are 1. Throws an Error,
/// and changes nothing, for a size below 1, a step that overflows, or a reduction that may not be regrouped.
TiledLoops tileParallelLoop(Op* loop, const Ints& sizes, RaggedTiles ragged = RaggedTiles::Min);

struct Processor {
  Value id;
  Value count;
};

enum class DistributionMethod : uint8_t {
  Cyclic,
  Block,
  Dynamic,  ///< cyclic, unless the processors are those of a `weft.on_processors`, which can share a counter
};

struct DistributionOptions {
  /// For each distribution name, builds this processor's id and the number of processors, in front of the loop.
  std::map<std::string, std::function<Processor(Builder&)>> processors;
  DistributionMethod method = DistributionMethod::Cyclic;
  MarkerFilter filter = {{}, "distributed"};
};

/// Narrows the bounds and steps of a `linalg.tiled_loop`, in place, to one processor's share.
Pattern distributionPattern(DistributionOptions options);

}  // namespace weft
