#include "codegen/interface.h"

namespace weft {
namespace {

using Role = CParameter::Role;

// weft's own calls of a kernel with a workspace get one for all threads.
constexpr std::string_view kCallWithWorkspace = R"(#include <omp.h>
extern "C" int {0}_call([[maybe_unused]] void* const* weft_slots) {{
  int64_t weft_bytes = 0;
  if (const int weft_status = {0}_workspace({1})) return weft_status;
  void* const weft_memory = __builtin_malloc(weft_bytes + 1);
  const int weft_status = weft_memory ? {0}({2}) : 2;
  __builtin_free(weft_memory);
  return weft_status;
}}
)";

constexpr std::string_view kCall =
    "extern \"C\" int {0}_call{1}([[maybe_unused]] void* const* weft_slots) {{ return {0}{1}({2}); }}\n";

Strings argumentsFromSlots(const EmittedFunction& function, int slot) {
  return mapped(function.parameters, [&](const CParameter& parameter) -> std::string {
    if (parameter.role == Role::Workspace) return parameter.isPointer() ? "weft_memory" : "weft_bytes";
    return parameter.isPointer() ? str("static_cast<{}>(weft_slots[{}])", parameter.type, slot++)
                                 : str("*static_cast<{}*>(weft_slots[{}])", parameter.type, slot++);
  });
}

bool takesState(const EmittedFunction& function) {
  return anyOf(function.parameters, [](const CParameter& parameter) { return parameter.role == Role::State; });
}

}  // namespace

Strings extentNames(const std::string& array, Type type) {
  Strings names;
  for (int axis = 0; axis < type.rank(); ++axis) {
    if (type.shape()[axis] == dynamic) names.push_back(nameOfExtent(array, axis));
  }
  return names;
}

std::optional<int64_t> Interface::stateBytes() const {
  const auto state = std::ranges::find(entry.parameters, Role::State, &CParameter::role);
  if (state == entry.parameters.end()) return std::nullopt;
  return state->value.type().numBytes();
}

std::string Interface::trampolines() const {
  const Strings arguments = argumentsFromSlots(entry, 0);
  Strings sizes;
  for (int at = 0; at < count(arguments); ++at) {
    if (entry.parameters[at].role == Role::Size) sizes.push_back(arguments[at]);
  }
  const std::string code = workspace
                               ? str(kCallWithWorkspace, symbol,
                                     join(sizes + Strings{"omp_get_max_threads()", "&weft_bytes"}), join(arguments))
                               : str(kCall, symbol, "", join(arguments));
  // The first slot is the state's, even where the extents do not depend on it.
  return extents ? code + str(kCall, symbol, "_extents",
                              join(argumentsFromSlots(*extents, takesState(entry) && !takesState(*extents) ? 1 : 0)))
                 : code;
}

}  // namespace weft
