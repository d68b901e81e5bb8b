// cluster K < POINTS.csv: k-means. Prints the cluster of each row, and the centres on the error stream. The kernel is
// ../generated/kmeans.mlir.
#include <algorithm>
#include <iostream>
#include <iterator>
#include <sstream>
#include <vector>

#include "kmeans.h"

namespace {

constexpr int kMostSteps = 300;

struct Table {
  int64_t rows = 0;
  int64_t columns = 0;
  std::vector<float> numbers;
};

// Numbers stand between commas or spaces, or between semicolons, beside which a comma is a decimal point. A first line
// with anything else is a heading.
Table readTable(std::istream& input) {
  Table table;
  std::string line;
  for (int number = 1; std::getline(input, line); ++number) {
    if (line.starts_with("\xEF\xBB\xBF")) line.erase(0, 3);
    std::ranges::replace(line, ',', line.find(';') == std::string::npos ? ' ' : '.');
    std::ranges::replace_if(
        line, [](char each) { return each == ';' || each == '"'; }, ' ');
    std::istringstream words(line);
    const std::vector<float> row(std::istream_iterator<float>(words), {});
    if (words.eof() ? row.empty() : number == 1) continue;
    if (table.rows++ == 0) table.columns = std::ssize(row);
    if (!words.eof() || std::ssize(row) != table.columns)
      throw std::runtime_error("line " + std::to_string(number) + " is not a row of numbers like those before it");
    table.numbers.insert(table.numbers.end(), row.begin(), row.end());
  }
  return table;
}

}  // namespace

int main(int argc, char** argv) try {
  const int64_t k = argc == 2 ? std::strtoll(argv[1], nullptr, 10) : 0;
  if (k < 1) throw std::runtime_error("usage: cluster K < POINTS.csv");
  const Table points = readTable(std::cin);
  if (points.rows < k) throw std::runtime_error("there are fewer points than clusters");

  // The centres start at points spread evenly through the file.
  std::vector<float> centres;
  for (int64_t centre = 0; centre < k; ++centre)
    std::copy_n(&points.numbers[centre * points.rows / k * points.columns], points.columns,
                std::back_inserter(centres));
  std::vector<float> moved(centres.size());
  std::vector<int64_t> nearest(points.rows);
  for (int step = 0; step < kMostSteps; ++step, centres.swap(moved)) {
    if (weft_kmeans_step(points.numbers.data(), points.rows, points.columns, centres.data(), k, points.columns,
                         moved.data(), nearest.data()) != WEFT_OK)
      throw std::runtime_error(weft_kmeans_step_error());
    if (moved == centres) break;
  }

  for (const int64_t cluster : nearest) std::cout << cluster << '\n';
  std::cout.flush();
  for (int64_t at = 0; at < std::ssize(centres); ++at)
    std::cerr << centres[at] << ((at + 1) % points.columns ? ',' : '\n');
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
