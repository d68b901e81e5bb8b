// One verb's arguments, read against the table of flags.
#pragma once

#include <map>

#include "ir/support.h"
#include "passes/passes.h"
#include "runtime/kernel.h"

namespace weft {

/// A wrong command line, for which the exit status is 2.
class UsageError : public Error {
 public:
  using Error::Error;
};

class Invocation {
 public:
  Invocation(std::string verb, const Strings& words, Extension extend);

  bool has(const std::string& flag) const { return values_.contains(flag); }
  /// The values of a flag that may be repeated.
  Strings all(const std::string& flag) const;
  std::string text(const std::string& flag, const std::string& otherwise = {}) const;
  std::string required(const std::string& flag) const;
  int64_t number(const std::string& flag, int64_t otherwise, int64_t least, int64_t most) const;

  const PassRegistry& registry() const { return registry_; }
  /// Remarks go to the standard error stream, unless the observer is replaced.
  Options options() const;
  std::string readInput() const;

 private:
  void requireSeparateFiles() const;

  std::string verb_;
  Extension extend_;
  PassRegistry registry_;
  std::optional<std::string> file_;
  Pipeline passes_;
  std::map<std::string, Strings> values_;
};

/// One line for each flag that the verb takes.
std::string describeFlags(std::string_view verb);
void printOut(std::string_view text);
void printDiagnostic(std::string_view line);

}  // namespace weft
