// sgrep QUERY [FILE...]: prints the ten lines whose meaning is nearest to the query's, the nearest first.
#include <algorithm>
#include <array>
#include <clocale>
#include <cmath>
#include <iomanip>
#include <iostream>
#include <numeric>

#include "encoder.h"
#include "tokenizer.h"

namespace {

constexpr size_t kMostTokens = 256;  // what all-MiniLM-L6-v2 is meant for
constexpr size_t kShown = 10;

using Embedding = std::array<float, ENCODER_LAST_HIDDEN_STATE_DIM2>;

struct Match {
  float similarity;
  std::string line;
};

float dot(const Embedding& a, const Embedding& b) { return std::inner_product(a.begin(), a.end(), b.begin(), 0.0F); }

// The mean of the tokens' states, scaled to a length of 1.
Embedding embed(const std::vector<int64_t>& tokens) {
  const int64_t length = std::ssize(tokens);
  const std::vector<int64_t> mask(length, 1);
  const std::vector<int64_t> types(length, 0);
  Embedding sum{};
  std::vector<float> states(length * sum.size());
  if (encoder(tokens.data(), length, mask.data(), length, types.data(), length, states.data()) != WEFT_OK)
    throw std::runtime_error(encoder_error());
  for (size_t at = 0; at < states.size(); ++at) sum[at % sum.size()] += states[at];
  const float norm = std::max(std::sqrt(dot(sum, sum)), 1e-12F);
  for (float& element : sum) element /= norm;
  return sum;
}

void search(std::istream& text, const std::string& name, const Tokenizer& tokenize, const Embedding& query,
            std::vector<Match>& best) {
  int number = 0;
  for (std::string line; std::getline(text, line);) {
    ++number;
    const std::vector<int64_t> tokens = tokenize(line, kMostTokens);
    if (tokens.size() == 2) continue;  // a blank line
    const float similarity = dot(embed(tokens), query);
    best.insert(std::ranges::upper_bound(best, similarity, std::greater(), &Match::similarity),
                {similarity, name + ':' + std::to_string(number) + ':' + line});
    if (best.size() > kShown) best.pop_back();
  }
  if (!text.eof()) throw std::runtime_error("cannot read " + name);
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc < 2) throw std::runtime_error("usage: sgrep QUERY [FILE...]");
  if (std::setlocale(LC_CTYPE, "C.UTF-8") == nullptr) throw std::runtime_error("sgrep needs the locale C.UTF-8");
  const Tokenizer tokenize(VOCABULARY);
  const Embedding query = embed(tokenize(argv[1], kMostTokens));
  std::vector<Match> best;
  if (argc == 2) search(std::cin, "-", tokenize, query, best);
  for (const std::string& path : std::vector<std::string>(argv + 2, argv + argc)) {
    std::ifstream file(path);
    search(file, path, tokenize, query, best);
  }
  for (const Match& match : best)
    std::cout << std::fixed << std::setprecision(2) << match.similarity << ' ' << match.line << '\n';
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
