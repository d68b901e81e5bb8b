#pragma once

#include "codegen/weights.h"
#include "ir/support.h"
#include "runtime/files.h"
#include "runtime/kernel.h"

namespace weft {

/// The flags that generated code needs for a target, apart from those that make a shared library.
std::string compileFlags(std::string_view target, bool hasThreads = true);

/// Changes whenever the program or the shared library that holds weft does.
std::string identityOfWeft();

class HostCompiler {
 public:
  /// An empty command or flags come from the environment.
  HostCompiler(const std::string& command, const std::string& flags, std::string_view target, bool staysLoaded = false);

  /// All that decides what `build` gives besides the source. Finding it out starts no program.
  std::string identity() const;
  /// The path of a shared library in the folder. Throws a CompilerError with the command and its output.
  std::string build(const std::string& source, const Weights& weights, const ScratchFolder& folder) const;

 private:
  Strings command_;
  Strings flags_;
};

}  // namespace weft
