#include "ir/type.h"

#include "ir/context_tables.h"
#include "ir/limits.h"
#include "ir/support.h"

namespace weft {

Layout Layout::rowMajor(const Shape& shape) {
  Layout layout{Ints(shape.size(), 1)};
  for (int axis = count(shape) - 2; axis >= 0; --axis) {
    layout.strides[axis] = product({layout.strides[axis + 1], shape[axis + 1] == 0 ? 1 : shape[axis + 1]});
  }
  return layout;
}

Type Type::intern(Context& context, Storage storage) {
  storage.context = &context;
  const std::string key = storage.spelling;
  return Type(&context.tables().types.try_emplace(key, std::move(storage)).first->second);
}

Type Type::of(Context& context, DType type) {
  Type& known = context.tables().scalarTypes[static_cast<int>(type)];
  const TypeKind kind = weft::isFloat(type) ? TypeKind::Float : TypeKind::Integer;
  if (!known) known = intern(context, {kind, std::string(nameOf(type)), type});
  return known;
}

Type Type::index(Context& context) {
  Type& known = context.tables().indexType;
  if (!known) known = intern(context, {TypeKind::Index, "index"});
  return known;
}

Type Type::explicitlySigned(Context& context, DType type) {
  return intern(context, {TypeKind::Integer, weft::str("s{}", nameOf(type)), type});
}

Type Type::shaped(TypeKind kind, const Shape& shape, Type element, const std::optional<Layout>& layout) {
  if (count(shape) > limits::kRank) fail("rank {} is too large: the limit is {}", shape.size(), limits::kRank);
  if (!element.isScalar()) fail("elements of type {} are not supported", element);
  product(shape);

  std::string spelling = kind == TypeKind::MemRef ? "memref<" : kind == TypeKind::Vector ? "vector<" : "tensor<";
  if (kind == TypeKind::UnrankedTensor) spelling += "*x";
  if (!shape.empty()) spelling += join(shape, "x") + "x";
  spelling += element.str();
  if (layout) {
    if (layout->strides.size() != shape.size()) {
      fail("a memref of rank {} cannot have {}", shape.size(), counted(count(layout->strides), "stride"));
    }
    const std::string offset = layout->offset == 0 ? "" : ", offset: " + join(Ints{layout->offset});
    spelling += weft::str(", strided<[{}]{}>", join(layout->strides), offset);
  }
  return intern(element.context(), {kind, spelling + ">", element.dtype(), element.storage_, shape, layout});
}

Type Type::tensor(const Shape& shape, Type element) { return shaped(TypeKind::Tensor, shape, element, {}); }
Type Type::unrankedTensor(Type element) { return shaped(TypeKind::UnrankedTensor, {}, element, {}); }

Type Type::memref(const Shape& shape, Type element, const std::optional<Layout>& layout) {
  return shaped(TypeKind::MemRef, shape, element, layout);
}

Type Type::vector(int64_t lanes, Type element) {
  if (lanes < 1 || lanes > limits::kLanes)
    fail("a vector has 1 to {} lanes, not {}", limits::kLanes, join(Ints{lanes}));
  return shaped(TypeKind::Vector, {lanes}, element, {});
}

Type Type::function(Context& context, const Types& inputs, const Types& results) {
  const bool bare = results.size() == 1 && results[0].kind() != TypeKind::Function;
  std::string spelling = weft::str("({}) -> {}", join(inputs), bare ? join(results) : "(" + join(results) + ")");
  return intern(context,
                {.kind = TypeKind::Function, .spelling = std::move(spelling), .inputs = inputs, .results = results});
}

Type Type::foreign(Context& context, std::string spelling) {
  return intern(context, {TypeKind::Foreign, std::move(spelling)});
}

int Type::numDynamic() const noexcept { return static_cast<int>(std::count(shape().begin(), shape().end(), dynamic)); }
int64_t Type::numElements() const { return product(shape()); }

Type Type::withElement(Type element) const {
  return storage_->element ? shaped(kind(), shape(), element, storage_->layout) : element;
}

bool compatible(const Shape& left, const Shape& right) {
  return std::equal(left.begin(), left.end(), right.begin(), right.end(),
                    [](int64_t a, int64_t b) { return compatible(a, b); });
}

bool compatible(Type left, Type right) {
  if (left.kind() != right.kind() || left.element() != right.element()) return false;
  return compatible(left.shape(), right.shape());
}

int64_t product(const Shape& extents) {
  int64_t total = 1;  // of the extents other than 0, which strides are still made of
  for (int64_t extent : extents) {
    if (extent == dynamic || extent == 0) continue;
    if (extent < 0) fail("an extent cannot be negative, as {} is", extent);
    total = checkedMultiply(total, extent).value_or(INT64_MAX);
    if (total > limits::kElements) fail("{} elements is too large: the limit is 2^56", join(extents, " x "));
  }
  return contains(extents, 0) ? 0 : contains(extents, dynamic) ? dynamic : total;
}

}  // namespace weft
