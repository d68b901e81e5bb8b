// A model as text: a line for each node, to which places refer, and a name for each value.
#pragma once

#include "runtime/onnx/wire.h"

namespace weft::onnx {

using Name = std::string_view;

struct ModelListing {
  std::string text = "graph\n";
  /// Of each node's line, in the order of reading.
  std::vector<uint32_t> starts = {};

  void add(const Message& graph, const std::string& indent = "  ");
};

/// The branches of an If come in that order, whatever order the file has.
std::vector<Message> subgraphsOf(const Message& node);
/// The name in IR text. A value that the exporter only numbered gets `stem` in front of its number.
std::string valueName(Name name, Name stem = {});

}  // namespace weft::onnx
