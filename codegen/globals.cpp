#include "codegen/globals.h"

#include <cmath>
#include "ir/support.h"
#include "target/target.h"

namespace weft {
namespace {

// A longer constant goes behind the functions.
constexpr int64_t kLongestInlineConstant = 32;
// A longer one still is binary.
constexpr int64_t kLongestDecimalConstant = 256;
constexpr size_t kConstantsWidth = 112;

void listElements(const FileState& file, CodeLines& code, Attr value, Type type) {
  std::string line;
  for (int64_t at = 0; at < type.numElements(); ++at) {
    const std::string text = literal(value.element(at), type.dtype()).text;
    const std::string element =
        (std::isfinite(value.element(at).toDouble(type.dtype())) ? text : file.spelled(text)) + ",";
    if (line.size() + element.size() >= kConstantsWidth) code.add(std::exchange(line, ""));
    line += (line.empty() ? "" : " ") + element;
  }
  code.add(line);
}

}  // namespace

std::string GlobalTable::nameOf(const Op* global) {
  const std::string& symbol = global->attr("sym_name").text();
  for (auto [known, end] = positions_.equal_range(symbol); known != end; ++known) {
    if (globals_[known->second].op->attrs() == global->attrs()) return globals_[known->second].name;
  }
  positions_.emplace(symbol, count(globals_));
  return globals_.emplace_back(Global{global, file_.names.claim(symbol)}).name;
}

bool GlobalTable::hasMutable() const {
  return anyOf(globals_, [](const Global& global) { return !global.op->attr("constant"); });
}

void GlobalTable::define(const Identifiers& used, CodeLines& early, CodeLines& late, Weights& weights) {
  // Growing would hold the weights twice.
  size_t bytes = 0;
  for (const Global& global : globals_) bytes += global.op->attr("initial_value").text().size() + kCacheLine;
  weights.reserve(bytes);
  CodeLines imported;
  for (int position = 0; position < count(globals_); ++position) {
    if (used.contains(globals_[position].name)) define(position, {early, imported, late}, weights);
  }
  early.addVerbatim(withinLibrary(imported.str()));
}

void GlobalTable::define(int position, const Places& places, Weights& weights) {
  const Op* global = globals_[position].op;
  const std::string& name = globals_[position].name;
  const Type type = global->attr("type").type();
  const Attr value = global->attr("initial_value");
  const bool isConstant = !!global->attr("constant");
  const std::string array = str("{} {}[{}]", cppType(type.dtype()), name, std::max<int64_t>(1, type.numElements()));
  const std::string qualified = (isConstant ? "const " : "") + array;
  const bool isLong = type.numElements() > kLongestInlineConstant;
  if (!value.is(AttrKind::Dense) || type.numElements() == 0 || (value.isSplat() && value.scalar() == Scalar()))
    return places.early.add(str("static {};", isConstant && file_.hasWorkspace ? qualified + " = {}" : array));
  if (value.isSplat() && isLong && !file_.isIso() && !file_.hasWorkspace)
    return fillAtStart(places.early, name, array, value);

  const auto list = [&](CodeLines& code, std::string_view before, std::string_view after) {
    code.add(str("{} {} = {{", before, qualified));
    code.indented([&] { listElements(file_, code, value, type); });
    code.add(str("}};{}", after));
  };
  if (isConstant && type.numElements() > kLongestDecimalConstant && file_.isIso()) {
    places.early.add(str("extern {};", qualified));
    CodeLines definition;
    definition.add("");
    list(definition, str("namespace {} {{", namespaceOf(symbol_)), " }");
    weights.addDefinition(definition.str());
  } else if (isConstant && type.numElements() > kLongestDecimalConstant && !value.isSplat()) {
    places.imported.add(weights.add(array, str("{}_constant{}", symbol_, position), value.text()));
  } else if (isLong) {
    places.early.add(str("namespace {{ extern {}; }}  // at the end of the file", qualified));
    places.late.add("");
    list(places.late, "namespace {", " }");
  } else {
    list(places.early, "static", "");
  }
}

void GlobalTable::fillAtStart(CodeLines& code, const std::string& name, const std::string& array, Attr splat) {
  code.add(str("static {};", array));
  // The priority puts it in front of the static initializers that may call the kernel.
  code.add(str("[[gnu::constructor(101)]] static void {}() {{", file_.names.claim("fill_" + name)));
  code.indented([&] {
    code.add(str("for (auto& {0} : {1}) {0} = {2};", file_.names.claim("element"), name,
                 literal(splat.scalar(), splat.type().dtype()).text));
  });
  code.add("}");
}

// The attribute for this gives a warning on Windows, and the pragma does not.
std::string withinLibrary(const std::string& declarations) {
  return declarations.empty()
             ? ""
             : str("#pragma GCC visibility push(hidden)\n{}#pragma GCC visibility pop\n", declarations);
}

}  // namespace weft
