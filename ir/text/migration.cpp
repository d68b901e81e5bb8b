#include "ir/text/migration.h"

#include "ir/context.h"
#include "ir/support.h"

namespace weft {
namespace {

/// An op, a `weft.` attribute, or a field of one. Without a successor it is dropped.
struct FormerName {
  std::string_view name;
  std::string_view successor;
};

constexpr FormerName kFormerNames[] = {
    // IR text 1
    {"weft.abreast", "weft.unroll_and_jam"},
    {"granules", "multiples"},
    {"piece", "inner_tile"},
    // IR text 2
    {"weft.div_invariant", "arith.divf"},
    {"weft.order", "weft.interchange"},
    {"weft.shared", "weft.spmd_result"},
    {"weft.shares", "weft.trip_per_thread"},
    {"weft.simd_length", ""},
    {"invert_divisors", ""},
    {"overlap", ""},
    {"pack_rows", ""},
    {"prefetch_results", ""},
    {"prefetch_rows", ""},
    {"simd_length", ""},
};

void migrate(Context& context, NamedAttrs& entries, bool areFields) {
  for (NamedAttr& entry : entries) {
    if (!areFields && !entry.name.starts_with("weft.")) continue;
    const FormerName* former = findNamed(kFormerNames, entry.name);
    if (former && former->successor.empty()) entry.value = {};
    if (former && !former->successor.empty() && !findNamed(entries, former->successor)) entry.name = former->successor;
    if (!entry.value.is(AttrKind::Dictionary)) continue;
    NamedAttrs fields = entry.value.entries();
    migrate(context, fields, true);
    entry.value = Attr::dictionary(context, fields);
  }
  std::erase_if(entries, [](const NamedAttr& entry) { return !entry.value; });
}

}  // namespace

std::string_view migratedName(std::string_view opName) {
  const FormerName* former = opName.starts_with("weft.") ? findNamed(kFormerNames, opName) : nullptr;
  return former && !former->successor.empty() ? former->successor : opName;
}

void migrateAttrs(OpState& state) { migrate(*state.def->context, state.attrs, false); }

}  // namespace weft
