#include "ir/index.h"

#include "ir/dialects/loops.h"
#include "ir/dialects/weft_attrs.h"
#include "ir/ranges.h"
#include "ir/support.h"

namespace weft {
namespace {

// Composing stops here, so that a chain of applies cannot grow one expression without bound.
constexpr int kLargestComposed = 12;

// MLIR wants what moves with an affine.for to be a dimension of a map; all else may be a symbol.
bool isAffineDim(Value value, int reach = 4) {
  if (const Op* apply = value.definedBy("affine.apply")) {
    return reach == 0 || anyOf(apply->operands(), [&](Value operand) { return isAffineDim(operand, reach - 1); });
  }
  const Op* owner = value.definingOp() ? nullptr : value.region()->parentOp();
  return owner && owner->is("affine.for") && value.position() == 0;
}

Index extremeOf(Builder& builder, const Indices& indices, int sign, std::string_view name) {
  const Indices kept = pruneExtremes(indices, sign);
  if (kept.size() == 1) return named(builder, kept[0], name);
  const auto [map, operands] = Index::toMap(kept);
  const NamedAttrs attrs = {{"map", Attr::of(builder.context(), map)}};
  return builder.create(sign > 0 ? "affine.min" : "affine.max", operands, {builder.indexType()}, attrs)
      ->result()
      .named(name);
}

}  // namespace

Index::Index(AffineExpr expr, const Index& left, const Index& right) : expr_(std::move(expr)), values_(left.values_) {
  for (Value value : right.values_) {
    if (!contains(values_, value)) values_.push_back(value);
  }
}

Index Index::leaf(Value value) {
  if (const auto constant = value.constantInt()) return *constant;
  Index index;
  index.expr_ = AffineExpr::symbol(value.id());
  index.values_ = {value};
  return index;
}

Index::Index(const Index&) = default;
Index::Index(Index&&) noexcept = default;
Index& Index::operator=(const Index&) = default;
Index& Index::operator=(Index&&) noexcept = default;
Index::~Index() = default;

bool Index::operator==(int64_t number) const noexcept { return constant() == number; }
Index Index::operator+(int64_t number) const { return with(expr_ + number); }
Index Index::operator-(int64_t number) const { return with(expr_ - number); }
Index Index::operator*(int64_t number) const { return with(expr_ * number); }
Index Index::floorDiv(int64_t divisor) const { return binary(AffineKind::FloorDiv, divisor); }
Index Index::ceilDiv(int64_t divisor) const { return binary(AffineKind::CeilDiv, divisor); }

Index::Index(Value value) {
  const Op* op = value.definedBy("affine.apply");
  const bool composes = op && !op->attr(kVariable) && op->attr("map").map().results[0].size() <= kLargestComposed;
  *this = composes ? apply(op->attr("map").map(), mapped(op->operands(), leaf))[0] : leaf(value);
}

Indices Index::apply(const AffineMap& map, const Indices& operands) {
  Index all;
  for (const Index& operand : operands) all = Index(0, all, operand);
  return mapped(map.results, [&](const AffineExpr& result) {
    return all.with(result.substitute([&](AffineKind kind, int64_t position) {
      return operands[position + (kind == AffineKind::Symbol ? map.numDims : 0)].expr_;
    }));
  });
}

Indices Index::resultsOf(const Op* op, int first) {
  const AffineMap& map = op->attr("map").map();
  const Indices composed = apply(map, toIndices(op->operands(first)));
  const bool isSmall = allOf(composed, [](const Index& index) { return index.isShort(); });
  return isSmall ? composed : apply(map, mapped(op->operands(first), leaf));
}

Value Index::valueOf(int64_t id) const {
  return *std::find_if(values_.begin(), values_.end(), [&](Value value) { return value.id() == id; });
}

Values Index::operands() const {
  Values used;
  expr_.forEachLeaf([&](AffineKind, int64_t id) {
    if (!contains(used, valueOf(id))) used.push_back(valueOf(id));
  });
  return used;
}

std::pair<AffineMap, Values> Index::toMap(const Indices& indices) {
  Values operands;
  for (const Index& index : indices) {
    for (Value value : index.operands()) {
      if (!contains(operands, value)) operands.push_back(value);
    }
  }
  const auto symbols = std::stable_partition(operands.begin(), operands.end(), [](Value v) { return isAffineDim(v); });
  AffineMap map{static_cast<int>(symbols - operands.begin()), static_cast<int>(operands.end() - symbols)};
  for (const Index& index : indices) {
    map.results.push_back(index.expr_.substitute([&](AffineKind, int64_t id) {
      const int position = indexOf(operands, index.valueOf(id));
      return position < map.numDims ? AffineExpr::dim(position) : AffineExpr::symbol(position - map.numDims);
    }));
  }
  return {map, operands};
}

Value Index::materialize(Builder& builder) const {
  if (const auto value = constant()) return builder.index(*value);
  const auto [map, operands] = toMap({*this});
  return builder.make("affine.apply", operands, builder.indexType(), {{"map", Attr::of(builder.context(), map)}});
}

std::optional<int64_t> Index::slopeIn(Value value) const {
  int64_t slope = 0;
  for (const AffineTerm& term : expr_.terms()) {
    if (term.isLeaf() && term.position == value.id()) slope = term.coefficient;
    if (anyOf(term.operands, [&](const AffineExpr& inner) { return contains(with(inner).operands(), value); })) {
      return std::nullopt;
    }
  }
  return slope;
}

Index Index::factorOf(const AffineTerm& term) const {
  return with(term.isLeaf() ? AffineExpr::symbol(term.position)
                            : AffineExpr::binary(term.kind, term.operands[0], term.operands[1]));
}

bool Index::isShort() const { return expr_.size() <= kLargestComposed; }

Indices toIndices(const Values& values) { return {values.begin(), values.end()}; }

Values materialize(Builder& builder, const Indices& indices) {
  return mapped(indices, [&](const Index& index) { return index.materialize(builder); });
}

Shape extentsOf(const Indices& indices) {
  return mapped(indices, [](const Index& index) { return index.extent(); });
}

Indices pruneExtremes(const Indices& indices, int sign) {
  if (indices.size() < 2) return indices;
  const std::vector<Facts> facts = mapped(indices, [](const Index& index) { return Facts::of(index); });
  const auto isAtMost = [&](int64_t left, int64_t right) {
    return facts[left].most <= facts[right].least ||
           (!indices[left].constant() && (indices[right].expr() - indices[left].expr()).asConstant().value_or(-1) >= 0);
  };
  const auto beats = [&](int64_t one, int64_t other) { return sign > 0 ? isAtMost(one, other) : isAtMost(other, one); };
  Ints kept;
  for (const int64_t next : iota(count(indices))) {
    if (anyOf(kept, [&](int64_t earlier) { return beats(earlier, next); })) continue;
    std::erase_if(kept, [&](int64_t earlier) { return beats(next, earlier); });
    kept.push_back(next);
  }
  return mapped(kept, [&](int64_t at) { return indices[at]; });
}

Index productOf(const Indices& factors) {
  Index total = product(mapped(factors, [](const Index& factor) { return factor.constant().value_or(1); }));
  for (const Index& factor : factors) total = factor.constant() ? total : total * factor;
  return total;
}

Index minOf(Builder& builder, const Indices& indices, std::string_view name) {
  return extremeOf(builder, indices, 1, name);
}

Index maxOf(Builder& builder, const Indices& indices, std::string_view name) {
  return extremeOf(builder, indices, -1, name);
}

Index named(Builder& builder, const Index& index, std::string_view name) {
  if (index.constant() || name.empty()) return index;
  const Value value = index.materialize(builder);
  if (contains(index.operands(), value)) return value;
  if (Op* apply = value.definedBy("affine.apply")) apply->setAttr(kVariable, Attr::unit(builder.context()));
  return value.named(name);
}

}  // namespace weft
