#include "ir/dialects/weft_attrs.h"

#include "ir/context.h"
#include "ir/dialects/schedules.h"
#include "ir/support.h"

namespace weft {
namespace {

// The first four are in the order of `ScheduleField::member`.
enum class Holds : uint8_t { Flag, Number, Numbers, Strings, String, Symbol, Fields };
using enum Holds;

struct Declaration {
  std::string_view name;
  Holds holds;
  int64_t least = 0;
  int64_t most = limits::kElements;
  std::vector<Declaration> (*fields)() = nullptr;
};

using Declarations = std::vector<Declaration>;

template <class Schedule>
Declarations fieldsOf() {
  Schedule schedule;
  return mapped(schedule.fields(), [](const ScheduleField& field) {
    return Declaration{field.name, static_cast<Holds>(field.member.index()), field.least, field.most};
  });
}

Declarations fieldsOfAxes() { return {{"least", Numbers}, {"most", Numbers}, {"typical", Numbers}}; }

constexpr Declaration kDeclarations[] = {
    {kReadOnly, Flag},
    {.name = kAxes, .holds = Fields, .fields = fieldsOfAxes},
    {kState, Number},
    {kBlock, String},
    {kWorkspace, Symbol},
    {kWorkspaceBytes, Number},
    {kExtents, Symbol},
    {kFromData, Numbers},
    {kSpmd, Flag},
    {kLayer, Flag},
    {kSizes, Flag},
    {kNote, String},
    {kDependence, String},
    {kTimeSteps, Flag},
    {kRowLoop, Flag},
    {kSkew, Numbers},
    {kVariable, Flag},
    {kThreads, Flag},
    {kTripPerThread, Flag},
    {kSimd, Flag},
    {kUnroll, Number},
    {kKeepBranch, Flag},
    {kRounded, Flag},
    {kSerial, Flag},
    {kOrdered, Flag},
    {kFused, Flag},
    {kInterchange, Numbers},
    {kUnrollAndJam, Number},
    {kCold, Flag},
    {kDecodes, Flag},
    {kHeadroom, Flag},
    {kInBlocks, Flag},
    {kDynamic, Flag},
    {kSpmdResult, Flag},
    {.name = kTiles, .holds = Fields, .fields = fieldsOf<TileSchedule>},
    {.name = kRegisters, .holds = Fields, .fields = fieldsOf<RegisterSchedule>},
    {.name = kVectors, .holds = Fields, .fields = fieldsOf<VectorSchedule>},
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

void verifyEntry(const Op* op, const NamedAttr& entry, std::span<const Declaration> known, const std::string& within) {
  const Declaration* declared = findNamed(known, entry.name);
  if (!declared)
    require(false, op, "has the unknown attribute '{:.80}'{}{}", entry.name, within,
            suggest(entry.name, namesOf(known)));
  const std::string demand = unmetDemand(*declared, entry.value);
  require(demand.empty(), op, "needs '{}'{} to be {}", entry.name, within, demand);
  for (const NamedAttr& field : entry.value.entries())
    verifyEntry(op, field, declared->fields(), str(" in '{}'", entry.name));
}

}  // namespace

void verifyWeftAttrs(const Op* op, Attr attrs) {
  for (const NamedAttr& entry : attrs.entries()) {
    if (entry.name.starts_with("weft.")) verifyEntry(op, entry, kDeclarations, "");
  }
}

}  // namespace weft
