#include "ir/dialects/weft_attrs.h"

#include "ir/context.h"
#include "ir/limits.h"
#include "ir/support.h"

namespace weft {
namespace {

enum class Holds : uint8_t { Flag, Number, Numbers, String, Strings, Symbol, Fields };
using enum Holds;

struct Declaration {
  std::string_view name;
  Holds holds;
  int64_t least = 0;
  int64_t most = limits::kElements;
  std::span<const Declaration> fields = {};
  /// The spelling in IR text 1, where that differs.
  std::string_view formerName = {};
};

using Declarations = std::span<const Declaration>;

constexpr Declaration kTileFields[] = {{"sizes", Numbers},
                                       {"distribution", Holds::Strings},
                                       {.name = "multiples", .holds = Numbers, .formerName = "granules"},
                                       {"divided_by", Numbers},
                                       {"in_blocks", Flag},
                                       {.name = "inner_tile", .holds = Number, .formerName = "piece"}};

constexpr Declaration kRegisterFields[] = {
    {"rows", Number, 1, 32}, {"vectors", Number, 1, 32}, {"lanes", Number, 1, 64}, {"depth", Number},
    {"pack_columns", Flag},  {"pack_rows", Flag},        {"prefetch", Flag},       {"unroll", Number, 1, 64},
    {"few_rows", Number},    {"wrap_rows", Flag},        {"pin_sums", Flag},       {"prefetch_results", Flag},
    {"prefetch_rows", Flag}};

constexpr Declaration kVectorFields[] = {
    {"lanes", Number, 0, 64},   {"accumulators", Number, 1, 16},  {"block", Number},
    {"stream", Flag},           {"prefetch", Number, 0, 1 << 20}, {"invert_divisors", Flag},
    {"overlap", Number, 0, 64}, {"simd_length", Number, 0, 64}};

constexpr Declaration kAxisFields[] = {{"least", Numbers}, {"most", Numbers}, {"typical", Numbers}};

constexpr Declaration kDeclarations[] = {
    {.name = kAxes, .holds = Fields, .fields = kAxisFields},
    {kReadOnly, Flag},
    {kExtents, Symbol},
    {kSpmd, Flag},
    {kNote, String},
    {kDependence, String},
    {kVariable, Flag},
    {kThreads, Flag},
    {kShares, Flag},
    {kSimd, Flag},
    {kSimdLength, Number, 1, 64},
    {kUnroll, Number},
    {kKeepBranch, Flag},
    {kSerial, Flag},
    {kOrdered, Flag},
    {kFused, Flag},
    {kOrder, Numbers},
    {.name = kUnrollAndJam, .holds = Number, .formerName = "weft.abreast"},
    {kCold, Flag},
    {kHeadroom, Flag},
    {kInBlocks, Flag},
    {kShared, Flag},
    {.name = kTiles, .holds = Fields, .fields = kTileFields},
    {.name = kRegisters, .holds = Fields, .fields = kRegisterFields},
    {.name = kVectors, .holds = Fields, .fields = kVectorFields},
    {"weft.marker", String},
};

// What the value should be, or nothing if it is that.
std::string unmetDemand(const Declaration& declared, Attr value) {
  const auto isInRange = [&](int64_t number) { return number >= declared.least && number <= declared.most; };
  const auto isString = [](Attr item) { return item.is(AttrKind::String); };
  switch (declared.holds) {
    case Flag: return value.is(AttrKind::Unit) || value.scalar().asInt() == 1 ? "" : "without a value, or left out";
    case Number:
      return value.isInteger() && isInRange(value.scalar().asInt())
                 ? ""
                 : str("an integer from {} to {}", declared.least, declared.most);
    case Numbers:
      return value.holdsInts() && allOf(value.ints(), isInRange)
                 ? ""
                 : str("a list of integers from {} to {}", declared.least, declared.most);
    case String: return isString(value) ? "" : "a string";
    case Holds::Strings: return value.is(AttrKind::Array) && allOf(value.items(), isString) ? "" : "a list of strings";
    case Symbol: return value.is(AttrKind::Symbol) ? "" : "a symbol";
    default: return value.is(AttrKind::Dictionary) ? "" : "a dictionary";
  }
}

void verifyEntry(const Op* op, const NamedAttr& entry, Declarations known, const std::string& within) {
  const Declaration* declared = findNamed(known, entry.name);
  if (!declared)
    require(false, op, "has the unknown attribute '{:.80}'{}{}", entry.name, within,
            suggest(entry.name, namesOf(known)));
  const std::string demand = unmetDemand(*declared, entry.value);
  require(demand.empty(), op, "needs '{}'{} to be {}", entry.name, within, demand);
  for (const NamedAttr& field : entry.value.entries())
    verifyEntry(op, field, declared->fields, str(" in '{}'", entry.name));
}

void upgrade(Context& context, NamedAttrs& entries, Declarations known) {
  for (NamedAttr& entry : entries) {
    for (const Declaration& declared : known) {
      if (!declared.formerName.empty() && entry.name == declared.formerName && !findNamed(entries, declared.name))
        entry.name = declared.name;
      if (entry.name != declared.name || !entry.value.is(AttrKind::Dictionary)) continue;
      NamedAttrs fields = entry.value.entries();
      upgrade(context, fields, declared.fields);
      entry.value = Attr::dictionary(context, fields);
    }
  }
}

bool isWefts(const NamedAttr& entry) { return entry.name.starts_with("weft."); }

}  // namespace

void verifyWeftAttrs(const Op* op, Attr attrs) {
  for (const NamedAttr& entry : attrs.entries()) {
    if (isWefts(entry)) verifyEntry(op, entry, kDeclarations, "");
  }
}

void upgradeWeftAttrs(OpState& state) {
  if (anyOf(state.attrs, isWefts)) upgrade(*state.def->context, state.attrs, kDeclarations);
}

}  // namespace weft
