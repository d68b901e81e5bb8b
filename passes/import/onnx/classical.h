// What the classical models of the domain `ai.onnx.ml` share.
#pragma once

#include "passes/import/onnx/node.h"

namespace weft::onnx {

#define WEFT_POST_TRANSFORM "post_transform=NONE|SOFTMAX|LOGISTIC|SOFTMAX_ZERO|PROBIT "

/// The first input as a matrix of f32, or with `keepsDoubles` of f64 if it has those. One axis is one row.
Expr rowsOf(const Node& node, bool keepsDoubles = false);
/// A list attribute as a constant, which must fill the shape.
Expr constantOf(const Node& node, Name name, const Shape& shape, Type element);
Expr integerTable(const Node& node, const Ints& numbers);
/// Applies the node's `post_transform` to each row of scores.
Expr postTransformed(const Node& node, Expr scores);
/// The two scores of a classifier that gives only that of its second class, as a probability or else as a margin.
Expr withFirstClass(const Node& node, Expr score, bool isProbability);
int64_t numLabels(const Node& node);
/// The label at each position, or the position itself where labels are strings.
Expr labelsAt(const Node& node, Expr places);

}  // namespace weft::onnx
