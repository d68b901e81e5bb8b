#pragma once

#include "codegen/memory_emitter.h"

namespace weft {

/// A function in C++. It returns a status, and gives its results through pointers behind its arguments.
struct EmittedFunction {
  Variables parameters;
  /// For each parameter that points to an array or a result, the type behind it; null for the others.
  Types pointees;
  /// For each parameter, whether nothing else reaches what it points to where either is written.
  std::vector<bool> isRestricted;
  CodeLines body;
  Identifiers used;

  /// `restricted` is for a definition: it marks the pointers, and the parameters that go unused.
  std::string parameterList(bool restricted) const;
};

/// The C++ name of each function that is called.
using Callees = std::map<std::string, std::string>;

struct Linkage {
  const Globals& globals;
  const Callees& callees;
  bool callsCanFail;
  /// Whether C calls the function, with dense arrays that overlap nothing they write.
  bool isExported;
  /// The names of the parameters, where another function has chosen them.
  std::vector<std::string> names = {};
};

EmittedFunction emitFunction(FileState& file, Function function, const Linkage& linkage);

}  // namespace weft
