// A program as it was read and as each pass left it, ready to be compared on any arguments.
#pragma once

#include <deque>

#include "runtime/compilation.h"
#include "runtime/forwarding_observer.h"
#include "runtime/interpreter/interpreter.h"

namespace weft {

class Stages final : private ForwardingObserver {
 public:
  struct Stage {
    /// The pass that made it; empty for the program as it was read.
    std::string pass;
    Function entry;
    Interpreter interpreter;
    /// Distribution gives the processor queries their values, so later stages are compared with this one.
    bool startsAnew;
  };

  /// Runs the passes. If one of them throws, so does `compare`, after it has looked at those in front of it.
  Stages(std::string text, const Options& options);

  /// Those that can be interpreted, without the passes that changed nothing.
  const std::deque<Stage>& all() const { return stages_; }
  /// The op that keeps the last pass's output from being interpreted, or null.
  const Op* obstacle() const { return obstacle_; }

  /// The results of a checked run on copies of the arguments, and then those copies as it leaves them.
  static Arrays run(const Stage& stage, const Arrays& arguments, RunOptions options = {});
  /// Throws an Error that names the first pass to change that outcome, and else returns it.
  /// Where running every stage would take more work than the budget, some are run only if a later one is wrong: a right
  /// pass hands on the mistakes that it is given.
  Arrays compare(const Arrays& arguments, const RunOptions& options = {}, int64_t budget = INT64_MAX) const;
  /// Throws an Error, at the line of the first result or argument that differs, which starts with these words.
  static void requireSame(const Stage& stage, const Arrays& actual, const Arrays& expected, std::string_view culprit);

 private:
  /// Returns the work that it took.
  int64_t compareStage(int at, const Arrays& arguments, const RunOptions& options, Arrays& expected, bool blames) const;
  void record(std::string_view pass, Op* module);
  void passStarting(std::string_view pass, Op* module) override;
  void passFinished(std::string_view pass, Op* module, bool changed) override;

  std::optional<Compilation> compilation_;
  std::deque<Stage> stages_;
  const Op* obstacle_ = nullptr;
  std::exception_ptr failure_;
  bool asksForProcessor_ = false;
};

}  // namespace weft
