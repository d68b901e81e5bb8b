#include "tools/testing/inputs.h"

#include <cmath>

#include "ir/dialects/array.h"
#include "ir/dialects/structured.h"

namespace weft::testing {
namespace {

// The most elements of one constant that count.
constexpr int64_t kMostElements = 8;

class Source {
 public:
  Source(uint64_t seed, const Inputs::Facts& program) : facts(program), engine_(seed) {}

  int64_t between(int64_t least, int64_t most) { return least + static_cast<int64_t>(engine_() % (most - least + 1)); }
  double small() { return static_cast<double>(between(-4, 4)); }

  template <class Item>
  Item among(const std::vector<Item>& items) {
    return items[between(0, count(items) - 1)];
  }

  const Inputs::Facts& facts;

 private:
  std::mt19937_64 engine_;
};

int64_t smallInteger(Source& source, DType /*type*/) { return source.between(-4, 4); }

// Wider numbers are mostly indices, whose arithmetic is taken not to wrap.
int64_t extremeInteger(Source& source, DType type) {
  const int64_t half = int64_t{1} << (std::min(bitWidth(type), 40) - 1);
  return source.among<int64_t>({half - 1, -half, half / 2 + 1, -1, 0, 1, source.between(-half, half - 1)});
}

double largeFloat(Source& source) {
  const auto whole = static_cast<double>(source.between(-300, 300));
  return source.facts.regroups ? whole : source.among<double>({whole, whole + 0.5, source.small() / 2, whole * 1e8});
}

double floatNearConstant(Source& source) {
  const double constant = source.among(source.facts.floats) * source.among<double>({1, 1, 1, -1});
  return constant + source.among<double>({0, 0, 0, 0.125, -0.125, 1, -1});
}

int64_t integerNearConstant(Source& source, DType /*type*/) {
  return wrappingAdd(source.among(source.facts.integers), source.between(-1, 1));
}

struct Kind {
  std::string_view name;
  double (*floats)(Source&);
  int64_t (*integers)(Source&, DType);
};

constexpr Kind kKinds[] = {
    {"small whole numbers", [](Source& source) { return source.small(); }, smallInteger},
    {"zeros and ones",
     [](Source& source) {
       return source.among<double>({0, 1});
     },
     [](Source& source, DType) { return source.between(0, 1); }},
    {"negative numbers", [](Source& source) { return -1 - std::fabs(source.small()); },
     [](Source& source, DType) { return source.between(-9, -1); }},
    {"positive numbers", [](Source& source) { return 1 + std::fabs(source.small()); },
     [](Source& source, DType) { return source.between(1, 9); }},
    {"NaN and infinities",
     [](Source& source) {
       return source.between(0, 2) > 0 ? source.small() : source.among<double>({NAN, HUGE_VAL, -HUGE_VAL});
     },
     smallInteger},
    {"numbers near the program's constants", floatNearConstant, integerNearConstant},
    {"large numbers", largeFloat, extremeInteger},
    {"tiny numbers", [](Source& source) { return source.small() / 4096; }, smallInteger},
};

bool mayRegroup(Op* op) {
  const bool isOnFloats =
      anyOf(op->operands() + op->results(), [](Value value) { return value.type().element().isFloat(); });
  if (op->has(kStructured)) return isOnFloats && !Structured(op).reductionLoops().empty();
  return isOnFloats && (isArrayOp(op) ? !isElementwiseArrayOp(op)
                                      : op->has(kLoop) || op->is("vector.reduction") || op->is("linalg.softmax"));
}

}  // namespace

Inputs::Inputs(Function function) : facts_{{0}, {0}} {
  const std::vector<Op*> ops = function.op()->parentOp()->collect();
  facts_.regroups = anyOf(ops, mayRegroup);
  for (const Op* op : ops) {
    const Attr value = op->has(kConstant) ? op->attr("value") : Attr();
    const int64_t number = !value ? 0 : value.isSplat() ? 1 : std::min(value.type().numElements(), kMostElements);
    for (int64_t at = 0; at < number; ++at) {
      const Scalar element = at == 0 ? value.scalar() : value.element(at);
      const bool addsExactly = std::fabs(element.asFloat()) <= 1024 && std::fmod(element.asFloat(), 0.125) == 0;
      if (!value.type().element().isFloat()) {
        facts_.integers.push_back(element.asInt());
      } else if (addsExactly || !facts_.regroups) {
        facts_.floats.push_back(element.asFloat());
      }
    }
  }
}

int Inputs::numKinds() { return count(kKinds); }
std::string_view Inputs::nameOf(int kind) { return kKinds[kind].name; }

Arrays Inputs::draw(const Parameters& parameters, int kind, uint64_t seed) const {
  Source source(seed, facts_);
  return mapped(parameters, [&](const Parameter& parameter) {
    Array array(parameter.dtype, parameter.shape);
    // Integers may be indices or counts, which have to be in range for the other arguments to be tried at all.
    const bool isTame = parameters.size() > 1 && source.between(0, 2) == 0;
    for (int64_t at = 0; at < array.size(); ++at) {
      array.set(at, isFloat(parameter.dtype)
                        ? Scalar::ofFloat(kKinds[kind].floats(source))
                        : Scalar::of(isTame ? source.between(0, 2) : kKinds[kind].integers(source, parameter.dtype),
                                     parameter.dtype));
    }
    return array;
  });
}

}  // namespace weft::testing
