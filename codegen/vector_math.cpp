#include "codegen/vector_math.h"

#include "codegen/expression.h"
#include "codegen/prelude.h"
#include "ir/support.h"

namespace weft {
namespace {

constexpr std::string_view kByLanes = R"([[gnu::always_inline]] inline {head} {{
  for (int lane = 0; lane < {lanes}; ++lane) x[lane] = __builtin_{scalar}(x[lane]{second});
  return x;
}}
)";

constexpr std::string_view kFromLibmvec =
    R"(extern "C" [[gnu::const]] {type} {symbol}({parameters}) noexcept;  // libmvec
[[gnu::always_inline]] inline {head} {{ return {symbol}({arguments}); }}
)";

// See `call_libmvec_256` in the prelude.
constexpr std::string_view kThroughThunk = R"(#ifdef __clang__
extern "C" void {symbol}();  // libmvec
inline {head} {{ return call_libmvec_{bits}({symbol}, &x, &{last}), x; }}
#else
{direct}#endif
)";

}  // namespace

std::string MathCall::definition(const Target& target, bool isInList) const {
  using fmt::arg;
  const std::string type = vectorTypeName(element, lanes);
  const std::string parameters = arity == 2 ? str("{0} x, {0} y", type) : type + " x";
  const std::string head = str("{} {}({})", type, helperName(), parameters);
  if (element == DType::F32 && isHelperName("polynomial_" + function))
    return str("[[gnu::always_inline]] inline {} {{ return polynomial_{}(x); }}\n", head, function);

  const std::string scalar = str("{}{}", function, infoOf(element).format.suffix);
  std::string byLanes = fmt::format(kByLanes, arg("head", head), arg("lanes", lanes), arg("scalar", scalar),
                                    arg("second", arity == 2 ? ", y[lane]" : ""));
  const int64_t bytes = lanes * byteSize(element);
  const auto set = std::ranges::find(target.instructionSets, bytes, &InstructionSet::vectorBytes);
  if (set == target.instructionSets.end() || set->libmvecLetter == 0) return byLanes;

  const std::string symbol = str("_ZGV{}N{}{}_{}", set->libmvecLetter, lanes, std::string(arity, 'v'), scalar);
  std::string call = fmt::format(kFromLibmvec, arg("type", type), arg("symbol", symbol), arg("parameters", parameters),
                                 arg("head", head), arg("arguments", arity == 2 ? "x, y" : "x"));
  if (isInList && !set->features.empty())
    call = fmt::format(kThroughThunk, arg("symbol", symbol), arg("head", head), arg("bits", 8 * bytes),
                       arg("last", arity == 2 ? "y" : "x"), arg("direct", call));
  return str("#if {}defined(__x86_64__) && __GLIBC_MINOR__ >= 35\n{}#else\n{}#endif\n",
             isInList ? "" : str("{} && ", set->test), call, byLanes);
}

}  // namespace weft
