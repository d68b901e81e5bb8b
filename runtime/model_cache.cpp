#include "runtime/model_cache.h"

#include "runtime/library_cache.h"
#include "runtime/onnx/model.h"

namespace weft {
namespace {

std::string escaped(const std::string& name) {
  return replaceAll(replaceAll(name, "\n", " "), std::string(1, '\0'), " ");
}

// A note names the library and its function, and then has such a record for each parameter and result.
std::string recordOf(const Parameter& parameter, bool isResult) {
  const Ints numbers = Ints{isResult,
                            static_cast<int64_t>(parameter.kind),
                            static_cast<int64_t>(parameter.dtype),
                            parameter.isWritten,
                            parameter.isState,
                            count(parameter.shape)} +
                       parameter.shape + (isResult ? parameter.axesFromData : parameter.typical);
  return str("{}:{}", join(numbers, " "), join(mapped(Strings{parameter.name} + parameter.symbols, escaped), "\n")) +
         '\0';
}

void readRecord(const std::string& line, Signature& signature) {
  enum Position : uint8_t { kIsResult, kKind, kType, kIsWritten, kIsState, kRank, kShape };
  const size_t colon = line.find(':');
  const Ints numbers = mapped(split(line.substr(0, colon), ' '),
                              [](const std::string& word) { return parseInteger(word).value_or(dynamic); });
  const Strings names = split(line.substr(colon + 1), '\n');
  const auto rank = static_cast<int>(numbers[kRank]);
  Parameter parameter{.name = names.at(0),
                      .kind = static_cast<Parameter::Kind>(numbers[kKind]),
                      .dtype = static_cast<DType>(numbers[kType]),
                      .shape = subrange(numbers, kShape, rank),
                      .isWritten = numbers[kIsWritten] != 0,
                      .symbols = subrange(names, 1),
                      .isState = numbers[kIsState] != 0};
  const bool isResult = numbers[kIsResult] != 0;
  (isResult ? parameter.axesFromData : parameter.typical) = subrange(numbers, kShape + rank);
  (isResult ? signature.results : signature.parameters).push_back(parameter);
}

}  // namespace

std::string keyOfModel(std::string_view bytes, const Options& options) {
  Strings parts = {identityOfWeft(),
                   HostCompiler(options.compiler, options.compilerFlags, options.target).identity(),
                   checksumOf(bytes),
                   options.fileName,
                   options.entry,
                   options.pipeline,
                   options.target,
                   options.symbol,
                   join(Ints{std::ssize(bytes), options.spmd, options.lineDirectives, options.workspace})};
  append(parts, options.passes);
  for (const auto& [name, shape] : options.shapes) append(parts, {"shape", name, join(shape)});
  for (const auto& [name, bounds] : options.extents)
    append(parts, {"extent", name, join(Ints{bounds.least, bounds.most})});
  for (const auto& [name, extent] : options.typical) append(parts, {"typical", name, join(Ints{extent})});
  for (const std::string& name : options.outputs) append(parts, {"output", name});
  for (const auto& [result, argument] : options.state) append(parts, {"state", result, argument});
  for (const auto& [name, array] : options.constants) {
    const std::string_view elements(static_cast<const char*>(array.data()), array.numBytes());
    append(parts, {"constant", name, array.typeName(), checksumOf(elements)});
  }
  for (const std::string& path : onnx::externalFiles(bytes, options.fileName)) parts.push_back(checksumOfFile(path));
  return join(parts, std::string(1, '\0'));
}

std::optional<CachedModel> findModel(const std::string& key, const Options& options) {
  const auto note = readNote(options.cacheDir, key);
  if (!note) return std::nullopt;
  const Strings lines = split(*note, '\0');
  CachedModel model{lines.at(0), lines.at(1), {}};
  for (const std::string& line : subrange(lines, 2)) readRecord(line, model.signature);
  return model;
}

void recordModel(const std::string& key, const Options& options, const CachedModel& model) {
  std::string note = model.entry + '\0' + model.symbol + '\0';
  for (const Parameter& parameter : model.signature.parameters) note += recordOf(parameter, false);
  for (const Parameter& result : model.signature.results) note += recordOf(result, true);
  writeNote(options.cacheDir, key, note);
}

}  // namespace weft
