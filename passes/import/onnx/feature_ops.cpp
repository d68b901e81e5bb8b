// The ops of `ai.onnx.ml` that prepare features, or present results.
#include <cmath>

#include "ir/dialects/weft.h"
#include "passes/import/onnx/classical.h"

namespace weft::onnx {
namespace {

// One number for each feature, or one for all.
Expr perFeature(const Node& node, Name name, Type element, double otherwise) {
  const int64_t length = count(node.reals(name));
  return length == 0 ? node.scope().number(otherwise, element)
                     : constantOf(node, name, length == 1 ? Shape() : Shape{length}, element);
}

Results scaleFeatures(const Node& node, Name /*name*/) {
  const Expr x = node[0].element().isFloat() ? node[0] : cast(node[0], node.type(DType::F32));
  const Expr centred = x - perFeature(node, "offset", x.element(), 0);
  return {{cast(node.unstretched(centred * perFeature(node, "scale", x.element(), 1), x), node.type(DType::F32))}, 0};
}

Results normalizeFeatures(const Node& node, Name /*name*/) {
  const Expr x = cast(node[0], node.type(DType::F32));
  const std::string kind = node.text("norm", "MAX");
  const Expr norm = kind == "MAX"  ? reduce(x, "max", {-1}, true)
                    : kind == "L1" ? reduce(abs(x), "add", {-1}, true)
                                   : sqrt(reduce(x * x, "add", {-1}, true));
  return {{x / where(equal(norm, 0.0), 1.0, norm)}, 0};
}

Results impute(const Node& node, Name /*name*/) {
  const Expr x = node[0];
  const bool isReal = x.element().isFloat();
  const Name name = isReal ? "imputed_value_floats" : "imputed_value_int64s";
  require(!node.reals(name).empty(), node.op(), "needs '{}'", name);
  const double missing = isReal ? node.real("replaced_value_float", 0) : node.real("replaced_value_int64", 0);
  const Expr isMissing = std::isnan(missing) ? apply("isnan", {x}) : equal(x, missing);
  return node.unstretched(where(isMissing, perFeature(node, name, x.element(), 0), x), x);
}

Results binarize(const Node& node, Name /*name*/) {
  const Expr x = node[0].element().isFloat() ? node[0] : cast(node[0], node.type(DType::F64));
  return cast(x > node.real("threshold", 0), node[0].element());
}

Results extractFeatures(const Node& node, Name /*name*/) {
  const Expr picked = take(node[0], reshape(node[1], Indices{productOf(node[1].extents())}), -1);
  return picked.rank() == 1 ? alignAt(picked, 1, 2) : picked;
}

Results joinFeatures(const Node& node, Name /*name*/) {
  const Ints widths = node.integers("inputdimensions");
  require(count(widths) == node.numInputs() && allOf(widths, [](int64_t width) { return width >= 0; }), node.op(),
          "needs a width for each input");
  const Exprs parts = mapped(weft::iota(count(widths)), [&](int slot) {
    const Expr x = alignAt(node[slot], std::max(2 - node[slot].rank(), 0), std::max(node[slot].rank(), 2));
    const Expr rows =
        reshape(cast(x, node.type(DType::F32)), Indices{x.extent(0), productOf(subrange(x.extents(), 1))});
    return padOrCrop(rows, {0, 0}, {0, widths[slot] - rows.extent(1)});
  });
  return {{concat(parts, 1)}, 0};
}

// Along a new last axis. NaN matches NaN.
Expr matchesOf(Expr x, Expr keys) {
  const Expr column = alignAt(cast(x, keys.element()), 0, x.rank() + 1);
  const Expr isEqual = equal(column, keys);
  const Expr isMissing = apply("isnan", {column});
  return isEqual | (isMissing & apply("isnan", {keys}));
}

Results encodeOneHot(const Node& node, Name /*name*/) {
  const Expr matches = matchesOf(node[0], integerTable(node, node.integers("cats_int64s")));
  if (!node.flag("zeros", true)) {
    const Expr areKnown = reduce(reduce(matches, "or", {-1}), "and", weft::iota(node[0].rank()));
    buildCheck(node.scope().builder(), item(areKnown).value(), str("{} holds an unknown category", node[0].name()), {},
               kChecksIndex);
  }
  return {{cast(matches, node.type(DType::F32))}, 0};
}

// The keys or the values of an encoder. A string stands for its position.
Expr listOfEncoder(const Node& node, Name prefix) {
  const auto name = [&](Name kind) { return str("{}_{}", prefix, kind); };
  if (node.attr(name("tensor")).is(AttrKind::Dense))
    return node.scope().wrap(node.scope().builder().constant(node.attr(name("tensor"))));
  if (node.attr(name("floats")))
    return constantOf(node, name("floats"), {count(node.reals(name("floats")))}, node.type(DType::F32));
  return integerTable(node, node.integers(name("int64s"), weft::iota(count(node.attr(name("strings")).items()))));
}

Results encodeLabels(const Node& node, Name /*name*/) {
  Scope& scope = node.scope();
  const auto [keys, values] = std::array{listOfEncoder(node, "keys"), listOfEncoder(node, "values")};
  require(keys.rank() == 1 && keys.extents() == values.extents(), node.op(), "needs a value for each key");
  const Attr given = node.attr("default_tensor");
  const Expr otherwise = given.is(AttrKind::Dense) ? item(scope.wrap(scope.builder().constant(given)))
                         : values.element().isFloat()
                             ? scope.number(node.real("default_float", -0.0), values.element())
                             : scope.number(Scalar::ofInt(node.integer("default_int64", -1)), values.element());
  const Expr matches = matchesOf(node[0], keys);
  const Expr all = positions(scope, keys.extent(0), 0, 1);
  const Expr places = reduce(where(matches, all, scope.index(keys.extent(0))), "min", {-1});
  const Expr table = concat({values, broadcast(otherwise, {1})}, 0);
  return {{gather(table, {min(places, scope.index(keys.extent(0)))})}, 0};
}

Results zipWithLabels(const Node& node, Name /*name*/) { return rowsOf(node); }

constexpr Rule kFeatureRules[] = {
    {"ai.onnx.ml.ArrayFeatureExtractor", 2, "", extractFeatures},
    {"ai.onnx.ml.Binarizer", 1, "threshold", binarize},
    {"ai.onnx.ml.FeatureVectorizer", atLeast(1), "inputdimensions", joinFeatures},
    {"ai.onnx.ml.Imputer", 1, "imputed_value_floats imputed_value_int64s replaced_value_float replaced_value_int64",
     impute},
    {"ai.onnx.ml.LabelEncoder", 1,
     "default_float default_int64 default_string default_tensor keys_floats keys_int64s keys_tensor values_floats "
     "values_int64s values_strings values_tensor",
     encodeLabels},
    {"ai.onnx.ml.Normalizer", 1, "norm=MAX|L1|L2", normalizeFeatures},
    {"ai.onnx.ml.OneHotEncoder", 1, "cats_int64s zeros", encodeOneHot},
    {"ai.onnx.ml.Scaler", 1, "offset scale", scaleFeatures},
    {"ai.onnx.ml.ZipMap", 1, "classlabels_int64s classlabels_strings", zipWithLabels},
};

}  // namespace

std::span<const Rule> featureRules() { return kFeatureRules; }

}  // namespace weft::onnx
