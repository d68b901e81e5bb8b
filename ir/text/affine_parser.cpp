#include "ir/limits.h"
#include "ir/support.h"
#include "ir/text/attribute_parser.h"

namespace weft {

AffineMap AttributeParser::affineMap() {
  const Location start = location();
  const Attr map = attribute();
  if (!map.is(AttrKind::Map)) fail(start, "expected an affine map");
  return map.map();
}

AffineMap AttributeParser::affineSet() {
  expect("affine_set");
  return affineMapBody(true);
}

AffineMap AttributeParser::affineMapBody(bool isSet) {
  Strings names;
  const auto declare = [&] {
    const Location start = location();
    const std::string name = wordOrString();
    if (contains(names, name)) fail(start, "'{}' is declared twice in this map", name);
    if (count(names) == limits::kAffineSize) fail(start, "a map has at most {} inputs", limits::kAffineSize);
    names.push_back(name);
  };
  AffineMap map;
  expect("<");
  list("(", ")", declare);
  map.numDims = count(names);
  if (isNext("[")) list("[", "]", declare);
  map.numSymbols = count(names) - map.numDims;

  const auto leaf = [&] {
    const Location start = location();
    const std::string_view name = word();
    if (name.empty()) failExpecting("a dimension, a symbol or an integer");
    const int position = indexOf(names, name);
    if (position < 0) fail(start, "'{}' is not a dimension or symbol of this map{}", name, suggest(name, names));
    return position < map.numDims ? AffineExpr::dim(position) : AffineExpr::symbol(position - map.numDims);
  };
  expect(isSet ? ":" : "->");
  list("(", ")", [&] {
    if (map.numResults() >= limits::kAffineSize) fail(location(), "a map has at most {} results", limits::kAffineSize);
    const AffineExpr left = affineExpr(leaf);
    if (!isSet) return map.results.push_back(left);
    const char relation = peek();
    if (!accept(">=") && !accept("<=") && !accept("==")) failExpecting("'>=', '<=' or '=='");
    const AffineExpr right = affineExpr(leaf);
    if (relation != '<') map.results.push_back(left - right);
    if (relation != '>') map.results.push_back(right - left);
  });
  expect(">");
  return map;
}

AffineExpr AttributeParser::affineExpr(FunctionRef<AffineExpr()> leaf) {
  AffineExpr sum = affineProduct(leaf);
  while (isNext("+") || isNext("-")) {
    const Location start = location();
    const bool adds = accept("+") || !accept("-");
    sum = adds ? sum + affineProduct(leaf) : sum - affineProduct(leaf);
    if (sum.size() > limits::kAffineSize) fail(start, "an affine expression has at most {} terms", limits::kAffineSize);
  }
  return sum;
}

AffineExpr AttributeParser::affineProduct(FunctionRef<AffineExpr()> leaf) {
  constexpr std::pair<std::string_view, AffineKind> kOperators[] = {{"*", AffineKind::Product},
                                                                    {"floordiv", AffineKind::FloorDiv},
                                                                    {"ceildiv", AffineKind::CeilDiv},
                                                                    {"mod", AffineKind::Mod}};
  AffineExpr result = affineOperand(leaf);
  while (true) {
    const Location start = location();
    const auto* found = std::find_if(std::begin(kOperators), std::end(kOperators),
                                     [&](const auto& entry) { return accept(entry.first); });
    if (found == std::end(kOperators)) return result;
    const AffineExpr right = affineOperand(leaf);
    if (found->second != AffineKind::Product && right.asConstant().value_or(1) < 1) {
      fail(start, "the divisor of '{}' must be positive, not {}", found->first, right.constant());
    }
    result = AffineExpr::binary(found->second, result, right);
    // Each operator that is not linear nests what came before it, and prints with parentheses.
    const bool isLinear = found->second == AffineKind::Product && right.asConstant();
    if (!isLinear && result.size() > limits::kNesting / 4) {
      fail(start, "the nesting is too deep: a product or division holds at most {} terms", limits::kNesting / 4);
    }
  }
}

AffineExpr AttributeParser::affineOperand(FunctionRef<AffineExpr()> leaf) {
  if (isDigit(peek()) || isNext("-9223372036854775808")) return integer();
  AffineExpr result;
  if (accept("-")) {
    nested([&] { result = AffineExpr(0) - affineOperand(leaf); });
  } else if (accept("(")) {
    nested([&] { result = affineExpr(leaf); });
    expect(")");
  } else {
    result = leaf();
  }
  return result;
}

}  // namespace weft
