#pragma once

#include "codegen/weights.h"
#include "ir/support.h"
#include "runtime/files.h"
#include "runtime/kernel.h"

namespace weft {

/// The flags that generated code needs for a target, apart from those that make a shared library.
std::string compileFlags(std::string_view target);

/// Changes whenever the program or the shared library that holds weft does.
std::string identityOfWeft();

/// For a program of its own: a signal that ends it first ends the host compiler, whose build then fails.
void stopCompilersOnSignals();
/// Ends the program by such a signal, if one came. Called once the failed build has cleaned up.
void raiseDeferredSignal();

/// The C++ compiler that builds generated code. It is started directly, never through a shell.
class HostCompiler {
 public:
  /// An empty command or flags come from the environment.
  HostCompiler(const std::string& command, const std::string& flags, std::string_view target);

  /// The library then ignores `dlclose`, which would pull OpenMP's code from under its idle threads.
  void keepLoaded();
  /// All that decides what `build` gives besides the source. Finding it out starts no program.
  std::string identity() const;
  /// The path of a shared library in the folder. Throws a CompilerError with the command and its output.
  std::string build(const std::string& source, const Weights& weights, const ScratchFolder& folder) const;

 private:
  Strings command_;
  Strings flags_;
};

}  // namespace weft
