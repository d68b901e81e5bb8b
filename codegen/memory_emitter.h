// Memrefs in C++. A slice without a name of its own only changes the index arithmetic of the accesses through it.
#pragma once

#include "codegen/value_emitter.h"
#include "ir/dialects/func.h"

namespace weft {

/// A C++ variable or parameter.
struct Variable {
  std::string type;
  std::string name;
};

using Variables = std::vector<Variable>;
using AffineExprs = std::vector<AffineExpr>;

struct View {
  /// An axis of the array that the pointer names.
  struct Axis {
    AffineExpr offset;
    AffineExpr stride;
  };

  /// An axis of the view, which runs along one of those.
  struct Dim {
    int axis;
    AffineExpr step;
    AffineExpr size;
  };

  std::string pointer;
  /// What it points to, which may differ from the memref's element in signedness.
  DType stored;
  bool isConst;
  std::vector<Axis> axes;
  std::vector<Dim> dims;

  static View dense(std::string pointer, DType stored, bool isConst, const AffineExprs& sizes);
  AffineExpr stride(int dim) const { return axes[dims[dim].axis].stride * dims[dim].step; }
};

/// The C++ name of each global, and whether it is constant.
using Globals = std::map<std::string, std::pair<std::string, bool>>;

class MemoryEmitter {
 public:
  MemoryEmitter(FileState& file, CodeLines& lines, ValueEmitter& values, const Globals& globals)
      : file_(file), lines_(lines), values_(values), globals_(globals) {}

  /// False for an op of another kind.
  bool emit(const Op* op);
  /// The allocation is the caller's memory behind this pointer.
  void provide(Value allocation, std::string pointer, DType stored) {
    provided_[allocation] = {std::move(pointer), stored};
  }

  /// Binds the value to new variables: for a memref a pointer, its `?` extents, and unless `isDense` its `?` strides.
  Variables bindVariables(Value value, std::string_view name, bool isConst = false, bool isDense = false);
  /// The same for a block of bytes that the caller owns: a `void*`, and its size unless that is fixed.
  Variables bindBlock(Value block, std::string_view name, bool isConst);
  void bindAlike(Value value, Value other);
  /// What the variables for a value of this type would hold.
  std::vector<std::string> flatten(Value value, bool isConst = false);

 private:
  const View& viewOf(Value memref) const { return views_.at(memref); }
  AffineExprs sizesOf(Type type, const Values& dynamicSizes);
  std::string offsetOf(const View& view, const AffineExprs& indices) const;
  /// The element that an op addresses with the operands behind the one at `position`.
  std::string elementOf(const Op* op, int position);
  std::string addressOf(const View& view, const AffineExprs& indices) const;
  std::string pointerFor(Value memref, const View& source);
  void requireWritable(const Op* op, int position) const;

  void emitAllocation(const Op* op);
  void emitDealloc(const Op* op);
  void emitArena(const Op* op);
  void emitGlobal(const Op* op);
  void emitBytesView(const Op* op);
  void emitSubview(const Op* op);
  void emitReshape(const Op* op);
  void emitCast(const Op* op);
  void emitDim(const Op* op);

  // In accesses.cpp.
  void emitLoad(const Op* op);
  void emitStore(const Op* op);
  void emitTakeNext(const Op* op);
  void emitUntilAligned(const Op* op);
  void emitPrefetch(const Op* op);
  void emitVectorAccess(const Op* op);
  /// For the masks and vector types that have no helper.
  void emitLaneByLane(const Op* op, const std::string& address, Value mask, Value data);

  FileState& file_;
  CodeLines& lines_;
  ValueEmitter& values_;
  const Globals& globals_;
  ValueMap<View> views_;
  ValueMap<std::pair<std::string, DType>> provided_;
};

}  // namespace weft
