// Greedy decoding with a language model that takes and gives its keys and values, as Hugging Face's exporters name
// them.
#pragma once

#include <weft/weft.h>

#include <map>
#include <numeric>

/// One kernel serves the prompt and each later token. The keys and values stay in its state, and grow in place.
inline weft::Kernel loadDecoder(const std::string& path, int64_t longestContext) {
  return weft::compileFile(path,
                           {.extents = {{"input_ids_dim0", 1}, {"past_key_values_0_key_dim2", {0, longestContext}}},
                            .state = {{"present.*", "past_key_values.*"}}});
}

/// Runs the tokens from `past` on, which the state has not seen, and gives the likeliest next one.
inline int64_t nextToken(const weft::Kernel& decoder, const weft::Array& state, std::vector<int64_t>& tokens,
                         int64_t past) {
  const int64_t total = std::ssize(tokens);
  std::vector<int64_t> mask(total, 1);
  std::vector<int64_t> positions(total - past);
  std::iota(positions.begin(), positions.end(), past);
  const std::map<std::string, weft::Array> inputs = {
      {"input_ids", weft::Array::view(&tokens.at(past), {1, total - past})},
      {"attention_mask", weft::Array::view(mask.data(), {1, total})},
      {"position_ids", weft::Array::view(positions.data(), {1, total - past})}};
  weft::Arguments arguments = {state};
  for (const weft::Parameter& parameter : decoder.parameters()) {
    if (parameter.isState) continue;
    if (!inputs.contains(parameter.name)) throw std::runtime_error("the model has the unknown input " + parameter.name);
    arguments.emplace_back(inputs.at(parameter.name));
  }
  const weft::Array logits = decoder.call(arguments).at(0);
  const int64_t words = logits.shape().back();
  const auto logit = [&](int64_t word) { return logits.at(logits.size() - words + word).asFloat(); };
  int64_t best = 0;
  for (int64_t word = 1; word < words; ++word) best = logit(word) > logit(best) ? word : best;
  return best;
}

/// The prompt, and `count` more tokens.
inline std::vector<int64_t> generate(const weft::Kernel& decoder, std::vector<int64_t> tokens, int64_t count) {
  const weft::Array state = decoder.newState();
  for (int64_t past = 0; count > 0; --count) {
    const int64_t next = nextToken(decoder, state, tokens, past);
    past = std::ssize(tokens);
    tokens.push_back(next);
  }
  return tokens;
}
