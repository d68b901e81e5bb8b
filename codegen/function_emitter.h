#pragma once

#include "codegen/memory_emitter.h"

namespace weft {

/// A parameter of a function in C++.
struct CParameter : Variable {
  enum class Role : uint8_t {
    Size,  ///< a scalar, an extent or a stride
    Data,
    Result,
    Room,  ///< for an extent of a result that depends on data
    State,
    Workspace,  ///< its address, or its size
  };

  Role role;
  /// The argument or the result that it is a part of.
  Value value;
  /// Whether nothing else reaches what it points to where either is written.
  bool isRestricted = false;

  bool isPointer() const { return type.ends_with('*'); }
};

/// A function in C++. It returns a status, and gives its results through pointers behind its arguments.
struct EmittedFunction {
  std::vector<CParameter> parameters;
  CodeLines body;
  Identifiers used;
  /// For a function that gives sizes: the fields of the struct that it returns instead.
  std::vector<std::string> fields;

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

struct Linkage {
  const Globals& globals;
  const Callees& callees;
  /// Whether C calls the function, with dense arrays that overlap nothing they write.
  bool isExported;
  /// The names of the parameters but the state, where another function has chosen them.
  std::vector<std::string> names = {};
};

EmittedFunction emitFunction(FileState& file, Function function, const Linkage& linkage);

}  // namespace weft
