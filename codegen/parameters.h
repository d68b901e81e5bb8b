// The parameters of a function in C++: its arguments, and behind them pointers for its results.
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

struct Convention {
  /// Whether C calls the function, with dense arrays that overlap nothing they write.
  bool isExported;
  /// The names of the parameters but the state, where another function has chosen them.
  std::vector<std::string> names = {};
};

/// Names the parameters, and binds the function's arguments and the memory of its results to them.
std::vector<CParameter> bindParameters(FileState& file, MemoryEmitter& memory, Function function,
                                       const Convention& convention);

}  // namespace weft
