#include "codegen/parameters.h"

#include "ir/dialects/shapes.h"
#include "ir/support.h"

namespace weft {
namespace {

class ParameterBinder {
  using Role = CParameter::Role;

 public:
  ParameterBinder(FileState& file, MemoryEmitter& memory, Function function, const Convention& convention)
      : file_(file), memory_(memory), function_(function), convention_(convention) {}

  std::vector<CParameter> run() {
    bindArguments();
    if (!function_.op()->attr(kSizes)) bindResults();
    for (CParameter& parameter : parameters_) parameter.isRestricted &= !file_.isIso();
    return std::move(parameters_);
  }

 private:
  std::string_view parameterName(std::string_view otherwise) {
    return numNamed_ < convention_.names.size() ? convention_.names[numNamed_++] : otherwise;
  }

  void requireExportable(Type type) const {
    if (!convention_.isExported) return;
    if (!type.isScalar() && !type.isMemRef()) fail("a C function cannot take or give a value of type {}", type);
    // A constant stride over `?` extents would be dense for only one of their values.
    const Layout layout = type.layout();
    const Ints dense = Layout::rowMajor(type.shape()).strides;
    const auto isDense = [&](int64_t axis) {
      return layout.strides[axis] == dense[axis] || layout.strides[axis] == dynamic;
    };
    if (!allOf(iota(type.rank()), isDense) || !compatible(layout.offset, 0)) {
      fail("the arguments of a C function are dense and row-major, which {} is not; take a memref.subview inside",
           type);
    }
  }

  void bindArguments() {
    for (Value argument : function_.body().arguments()) {
      requireExportable(argument.type());
      const auto has = [&](std::string_view attr) { return function_.argumentAttr(argument.position(), attr); };
      const bool isConst = has(kReadOnly) || has(kUnwritten);
      if (has(kBlock)) {
        require(argument.type().isMemRef() && argument.type().rank() == 1 && argument.type().dtype() == DType::I8,
                function_.op(), "needs an argument with '{}' to be a memref of bytes", kBlock);
        for (const Variable& variable : memory_.bindBlock(argument, has(kBlock).text(), isConst))
          parameters_.push_back({variable, has(kBlock).text() == "state" ? Role::State : Role::Workspace, argument,
                                 variable.type.ends_with('*')});
        continue;
      }
      const std::string name(parameterName(argument.nameOr(str("arg{}", argument.position()))));
      for (const Variable& variable : memory_.bindVariables(argument, name, isConst, convention_.isExported)) {
        const bool isData = variable.type.ends_with('*');
        parameters_.push_back({variable, isData ? Role::Data : Role::Size, argument,
                               isData && (convention_.isExported || has(kNoAlias))});
      }
    }
  }

  void bindResults() {
    const Values returned = function_.returned();
    for (int position = 0; position < count(returned); ++position) {
      const Value value = returned[position];
      const Type type = value.type();
      requireExportable(type);
      const Value origin = underlying(value);
      const Value named = type.isMemRef() && origin.isNamed() ? origin : value;
      std::string wanted(function_.resultName(position));
      if (wanted.empty() && named.isNamed() && named.definingOp()) wanted = named.name();
      if (wanted.empty()) wanted = returned.size() == 1 ? "result" : str("result{}", position);
      const std::string name = file_.names.claim(parameterName(wanted));
      const Variable pointer{(type.isMemRef() ? cppType(type.dtype()) : cppType(type)) + "*", name};
      parameters_.push_back({pointer, Role::Result, value, type.isMemRef()});
      for (const int64_t axis : function_.axesFromData(position))
        parameters_.push_back({{"int64_t*", file_.names.claim(nameOfExtent(name, axis))}, Role::Room, value});
      if (!type.isMemRef()) continue;
      if (!convention_.isExported)
        fail("@{} is recursive or not inlined, and returns an array, which is not supported", function_.name());
      require(origin.definedBy("memref.alloc") && origin.region() == &function_.body() && !type.hasLayout(),
              function_.body().back(), "needs each array to be an allocation of its own; run --bufferize");
      memory_.provide(origin, name, type.dtype());
    }
  }

  FileState& file_;
  MemoryEmitter& memory_;
  Function function_;
  const Convention& convention_;
  std::vector<CParameter> parameters_;
  size_t numNamed_ = 0;
};

}  // namespace

std::vector<CParameter> bindParameters(FileState& file, MemoryEmitter& memory, Function function,
                                       const Convention& convention) {
  return ParameterBinder(file, memory, function, convention).run();
}

}  // namespace weft
