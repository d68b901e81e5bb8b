#include "runtime/onnx/listing.h"

#include "codegen/names.h"
#include "ir/support.h"
#include "runtime/onnx/fields.h"

namespace weft::onnx {
namespace {

// A number may follow a name.
constexpr size_t kLongestStem = kLongestName - 2;
constexpr size_t kLongestListed = 200;

std::string listed(const std::vector<Name>& names) {
  return commentText(join(Strings(names.begin(), names.end()))).substr(0, kLongestListed);
}

}  // namespace

void ModelListing::add(const Message& graph, const std::string& indent) {
  for (const Message& node : graph.messages(kNodes)) {
    starts.push_back(static_cast<uint32_t>(text.size() + indent.size()));
    text += str("{}{} = {}({})", indent, listed(node.strings(kNodeOutputs)), listed({node.bytes(kOpType)}),
                listed(node.strings(kNodeInputs)));
    text += node.bytes(kLabel).empty() ? "\n" : str("  # {}\n", listed({node.bytes(kLabel)}));
    for (const Message& inner : subgraphsOf(node)) add(inner, indent + "  ");
  }
}

std::vector<Message> subgraphsOf(const Message& node) {
  std::vector<Message> graphs;
  for (const Message& attribute : node.messages(kAttributes)) {
    if (attribute.has(kSubgraph))
      graphs.insert(attribute.bytes(1) == "then_branch" ? graphs.begin() : graphs.end(), attribute.message(kSubgraph));
  }
  return graphs;
}

// Exporters name a value by its path through the model, whose end says the most.
std::string valueName(Name name, Name stem) {
  if (name.ends_with("_output_0")) name.remove_suffix(Name("_output_0").size());
  const Name number = name.substr(name.starts_with("val_") ? 4 : 0);
  const bool isNumbered = !stem.empty() && parseInteger(number);
  std::string text = join(split(identifierCharacters(isNumbered ? str("{}_{}", stem, number) : name), '_'), "_");
  const auto startsWithDigit = [&] { return text.empty() || std::isdigit(static_cast<unsigned char>(text[0])) != 0; };
  for (bool isCut = false; (text.size() > kLongestStem || (isCut && startsWithDigit())) && contains(text, '_');
       isCut = true)
    text.erase(0, text.find('_') + 1);
  return startsWithDigit() ? "v" + text : text;
}

}  // namespace weft::onnx
