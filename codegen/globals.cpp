#include "codegen/globals.h"

#include "ir/support.h"
#include "target/target.h"

namespace weft {
namespace {

// A longer constant goes behind the functions.
constexpr int64_t kLongestInlineConstant = 32;
// A longer one still is binary.
constexpr int64_t kLongestDecimalConstant = 256;
constexpr size_t kConstantsWidth = 112;

void listElements(CodeLines& code, Attr value, Type type) {
  std::string line;
  for (int64_t at = 0; at < type.numElements(); ++at) {
    const std::string element = literal(value.element(at), type.dtype()).text + ",";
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
  for (int position = 0; position < count(globals_); ++position) {
    if (used.contains(globals_[position].name)) define(position, early, late, weights);
  }
}

void GlobalTable::define(int position, CodeLines& early, CodeLines& late, Weights& weights) {
  const Op* global = globals_[position].op;
  const std::string& name = globals_[position].name;
  const Type type = global->attr("type").type();
  const Attr value = global->attr("initial_value");
  const std::string array = str("{} {}[{}]", cppType(type.dtype()), name, std::max<int64_t>(1, type.numElements()));
  const bool isLong = type.numElements() > kLongestInlineConstant;
  if (!value.is(AttrKind::Dense) || type.numElements() == 0 ||
      (value.isSplat() && (isLong || value.scalar() == Scalar()))) {
    early.add(str("static {};", array));
    if (!value.isSplat() || value.scalar() == Scalar()) return;
    // The priority puts it in front of the static initializers that may call the kernel.
    early.add(str("[[gnu::constructor(101)]] static void {}() {{", file_.names.claim("fill_" + name)));
    early.indented([&] {
      early.add(str("for (auto& {0} : {1}) {0} = {2};", file_.names.claim("element"), name,
                    literal(value.scalar(), type.dtype()).text));
    });
    return early.add("}");
  }
  if (global->attr("constant") && type.numElements() > kLongestDecimalConstant) {
    const std::string label = str("{}_constant{}", symbol_, position);
    weights.add(label, value.text());
    return early.add(str("[[gnu::visibility(\"hidden\")]] extern const {} asm(\"{}\");", array, label));
  }
  const std::string qualified = (global->attr("constant") ? "const " : "") + array;
  if (isLong) early.add(str("namespace {{ extern {}; }}  // at the end of the file", qualified));
  CodeLines& code = isLong ? late : early;
  if (isLong) code.add("");
  code.add(str("{} {} = {{", isLong ? "namespace {" : "static", qualified));
  code.indented([&] { listElements(code, value, type); });
  code.add(isLong ? "}; }" : "};");
}

}  // namespace weft
