#pragma once

#include "codegen/parameters.h"

namespace weft {

/// A function in C++. It returns a status if it is exported or can fail, and gives its results through pointers.
struct EmittedFunction {
  std::vector<CParameter> parameters;
  CodeLines body;
  Identifiers used;
  /// For a function that gives sizes: the fields of the struct that it returns instead.
  std::vector<std::string> fields;

  std::vector<std::string> namesOf(CParameter::Role role) const;
  /// Returns the positions that they had.
  Ints dropUnusedParameters();
  /// `restricted` is for a definition: it marks the pointers, and the parameters that go unused.
  std::string parameterList(bool restricted) const;
};

/// How a function is called.
struct Callee {
  std::string name;
  /// Whether it returns a status.
  bool canFail = false;
  /// The positions of the parameters that it does not use, and so does not take.
  Ints dropped = {};
  /// The struct that it returns, if any, and the fields of that.
  std::string type = {};
  std::vector<std::string> fields = {};
};

using Callees = std::map<std::string, Callee>;

struct Linkage : Convention {
  const Globals& globals;
  const Callees& callees;
};

EmittedFunction emitFunction(FileState& file, Function function, const Linkage& linkage);

}  // namespace weft
