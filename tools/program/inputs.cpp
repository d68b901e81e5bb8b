// The arguments of `run` and `bench`: by position, by name, or random.
#include <cstring>

#include "codegen/names.h"
#include "os/os.h"
#include "runtime/compilation.h"
#include "runtime/files.h"
#include "tools/program/verbs.h"

namespace weft {
namespace {

Array readArgument(const std::string& word, const Parameter& parameter) {
  if (!parameter.shape.empty() || word.ends_with(".npy") || word == "-") return loadNpy(word);
  if (const auto number = Scalar::parse(word, parameter.dtype)) return Array::scalar(parameter.dtype, *number);
  if (std::error_code missing; std::filesystem::exists(os::pathOf(word), missing)) return loadNpy(word);
  fail("the argument %{} is {}, but '{}' is neither such a number nor a file", parameter.name, typeName(parameter),
       word);
}

/// Gathers what the `-i`s give. Those without a name fill the places that are left, in order.
class GivenInputs {
 public:
  explicit GivenInputs(const Parameters& parameters) : parameters_(parameters), arrays_(parameters.size()) {}

  Arrays read(const Strings& words) {
    Strings unnamed;
    for (const std::string& word : words) {
      const size_t equals = word.find('=');
      std::error_code missing;
      if (equals != std::string::npos && !std::filesystem::exists(os::pathOf(word), missing)) {
        const int at = positionOf(word.substr(0, equals));
        give(at, readArgument(word.substr(equals + 1), parameters_[at]), word.substr(equals + 1));
      } else if (word.ends_with(".npz")) {
        for (const auto& [name, array] : loadNpz(word)) give(positionOf(name), array, word);
      } else {
        unnamed.push_back(word);
      }
    }
    Ints left = iota(count(parameters_));
    std::erase_if(left, [&](int64_t at) { return arrays_[at].has_value(); });
    if (left.size() == parameters_.size() || unnamed.size() > left.size())
      requireCount(count(unnamed) + count(parameters_) - count(left), parameters_, "argument");
    if (unnamed.size() < left.size()) fail("no -i gives the argument %{}", parameters_[left[unnamed.size()]].name);
    for (size_t at = 0; at < left.size(); ++at)
      give(left[at], readArgument(unnamed[at], parameters_[left[at]]), unnamed[at]);
    return mapped(arrays_, [](const std::optional<Array>& array) { return array.value(); });
  }

 private:
  // A model's names may hold characters that those of the IR cannot.
  int positionOf(const std::string& name) const {
    const Strings names = namesOf(parameters_);
    const int at = contains(names, name) ? indexOf(names, name)
                                         : indexOf(mapped(names, identifierCharacters), identifierCharacters(name));
    if (at < 0) fail("there is no input '{}' among {}{}", name, join(names), suggest(name, names));
    return at;
  }

  void give(int64_t at, const Array& array, const std::string& origin) {
    if (arrays_[at]) fail("the argument %{} is given twice", parameters_[at].name);
    requireFit(array, parameters_[at], "argument", str("'{}'", origin));
    arrays_[at] = array;
  }

  const Parameters& parameters_;
  std::vector<std::optional<Array>> arrays_;
};

/// How random inputs depart from the plain ones: one symbol gets another extent, or integers are only 0 and 1.
struct Attempt {
  std::string symbol = {};
  int64_t extent = 0;
  bool hasFlags = false;
};

bool holdsIntegers(const Parameter& parameter) {
  return !isFloat(parameter.dtype) && parameter.kind == Parameter::Kind::Tensor;
}

// A transformer wants a mask as long as the past and the new tokens together, and token types below 2.
std::vector<Attempt> attemptsFor(const Parameters& parameters, int64_t extent) {
  std::set<std::string> symbols;
  for (const Parameter& parameter : parameters) symbols.insert(parameter.symbols.begin(), parameter.symbols.end());
  // A lone symbol has no other to agree with, but a state may lack the room for it.
  if (symbols.size() == 1 && !parameters[0].isState) symbols.clear();
  std::vector<Attempt> attempts = {{}};
  for (const int64_t other : {2 * extent, int64_t{1}}) {
    for (const std::string& symbol : symbols) attempts.push_back({symbol, other});
  }
  if (!anyOf(parameters, holdsIntegers)) return attempts;
  return attempts + mapped(attempts, [](const Attempt& plain) { return Attempt{plain.symbol, plain.extent, true}; });
}

Arrays randomInputs(Parameters parameters, int64_t extent, const Attempt& attempt) {
  for (Parameter& parameter : parameters) {
    for (int axis = 0, open = 0; axis < count(parameter.shape); ++axis) {
      if (parameter.shape[axis] != dynamic) continue;
      parameter.shape[axis] = parameter.symbols[open++] == attempt.symbol ? attempt.extent : parameter.typical[axis];
    }
  }
  Arrays arrays = randomArguments(parameters, extent);
  for (int at = 0; at < count(arrays) && attempt.hasFlags; ++at) {
    for (int64_t element = 0; holdsIntegers(parameters[at]) && element < arrays[at].size(); ++element)
      arrays[at].set(element, Scalar::ofInt(arrays[at].at(element).asInt() % 2));
  }
  return arrays;
}

// The plain ones if none is accepted, so that the error is about those.
Attempt findAccepted(const Kernel& kernel, const Parameters& parameters, int64_t extent) {
  const std::vector<Attempt> attempts = attemptsFor(parameters, extent);
  // Memrefs would be accessed unchecked, under extents that the user has not asked for.
  const auto isUnchecked = [](const Parameter& parameter) {
    return parameter.kind == Parameter::Kind::MemRef && !parameter.isState;
  };
  if (attempts.size() == 1 || anyOf(parameters, isUnchecked)) return {};
  for (const Attempt& attempt : attempts) {
    try {
      const Arrays arrays = randomInputs(parameters, extent, attempt);
      kernel.call({arrays.begin(), arrays.end()}, kNoCallSite);
      return attempt;
    } catch (const Error&) {
      continue;
    }
  }
  return {};
}

}  // namespace

Arrays argumentsFor(const Invocation& invocation, const Kernel& kernel) {
  Parameters parameters = kernel.parameters();
  const int numStates = !parameters.empty() && parameters[0].isState ? 1 : 0;
  const Strings words = invocation.all("-i");
  if (!words.empty() || count(parameters) == numStates)
    return (numStates > 0 ? Arrays{kernel.newState()} : Arrays()) +
           GivenInputs(subrange(parameters, numStates)).read(words);
  for (Parameter& parameter : parameters)
    parameter.typical = invocation.has("--dim") ? parameter.shape : parameter.typical;
  const int64_t extent = assumedExtent(invocation);
  Arrays arrays = randomInputs(parameters, extent, findAccepted(kernel, parameters, extent));
  const Strings types = mapped(subrange(arrays, numStates), [](const Array& array) { return array.typeName(); });
  printDiagnostic(str("note: no -i is given, so the inputs are seeded random numbers: {}", join(types)));
  return arrays;
}

void callAnew(const Kernel& kernel, const Arguments& results, const Arguments& arguments, const Arrays& inputs) {
  try {
    kernel.callInto(results, arguments, kNoCallSite);
  } catch (const Error&) {
    if (inputs.empty() || !kernel.parameters()[0].isState) throw;
    std::memset(inputs[0].data(), 0, inputs[0].numBytes());
    kernel.callInto(results, arguments, kNoCallSite);
  }
}

}  // namespace weft
