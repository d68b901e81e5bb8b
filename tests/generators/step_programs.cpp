#include "tests/generators/generators.h"

namespace weft::testing {
namespace {

/// Subscripts that select equally many of n elements in the step k, which runs from 1 to n - 2.
using Span = Strings;
using Spans = std::vector<Span>;

const Span kWhole = {":"};
const Spans kSpans = {kWhole,
                      {":%k", ":%k", "1:%next", "%mirror:"},
                      {"%next:", "%next:", "%k:-1", ":%last"},
                      {"1:-1", "1:-1", ":-2", "2:"}};

// Integers wrap, so every order of a sum gives the same.
class StepGenerator {
 public:
  explicit StepGenerator(uint64_t seed) : random_(seed) {}

  Program run() {
    for (int64_t left = random_.among<int64_t>({1, 1, 2}); left > 0; --left)
      carried_.push_back({str("%x{}", left), random_.between(1, 2)});
    Strings starts = mapped(carried_, [](const Variable& each) { return str("{} = %in{}", each.name, each.rank); });
    const Variable old = carried_[0];
    for (int64_t left = random_.among<int64_t>({1, 1, 2, 3}); left > 0; --left)
      assign(carried_[random_.between(0, count(carried_) - 1)]);
    if (carried_.size() == 2 && carried_[1].rank == old.rank && random_.oneIn(3)) std::swap(carried_[0], carried_[1]);
    if (random_.oneIn(4)) {
      // It keeps the previous state, and starts with other extents where they are open.
      starts.push_back("%past = %other");
      carried_.push_back(old);
    }
    const Strings types = mapped(carried_, [&](const Variable& each) { return typeOf(each.rank); });
    const Strings results = mapped(iota(count(carried_)), [](int64_t at) { return str("%end#{}", at); });

    Program program;
    // Large arrays reach several tiles and threads, and the interpreter has time for a few steps on them.
    program.text = str(R"(func.func @f(%in1: {0}, %in2: {1}, %other: {10}) -> ({2}) {{
  %zero = arith.constant 0 : index
  %one = arith.constant 1 : index
  %most = arith.constant {3} : index
  %n = tensor.dim %in1, %zero : {0}
  %inner = arith.subi %n, %one : index
  %end:{4} = scf.for %k = %one to {5} step %one iter_args({6}) -> ({2}) {{
    %next = arith.addi %k, %one : index
    %previous = arith.subi %k, %one : index
    %mirror = arith.subi %n, %k : index
    %last = arith.subi %inner, %k : index
{7}    scf.yield {8} : {2}
  }}
  return {9} : {2}
}}
)",
                       typeOf(1), typeOf(2), join(types), random_.among<int64_t>({3, 6, 19}), count(carried_),
                       size_ > 100 ? "%most" : "%inner", join(starts), body_, join(namesOf(carried_)), join(results),
                       typeOf(old.rank));
    for (const Shape& shape :
         {Shape(1, size_), Shape(2, size_), Shape(old.rank, isDynamic_ ? random_.between(0, 2 * size_) : size_)}) {
      const Parameter parameter = {"", Parameter::Kind::Tensor, element_, shape};
      program.arguments.push_back(randomArguments({parameter}, 0, random_.between(0, 999), true)[0]);
    }
    return program;
  }

 private:
  struct Variable {
    std::string name;
    int64_t rank;
  };

  std::string typeOf(int64_t rank) const {
    return str("tensor<{}{}>", join(Strings(rank, isDynamic_ ? "?x" : str("{}x", size_)), ""), nameOf(element_));
  }

  std::string define(const std::string& op) {
    std::string name = str("%{}", next_++);
    body_ += str("    {} = array.{}\n", name, op);
    return name;
  }

  Span anySpan() { return random_.oneIn(2) ? usual_ : random_.among(kSpans); }

  // Single positions take up the axes that the spans leave.
  std::string part(const Variable& array, const Spans& spans) {
    Strings subscripts = mapped(spans, [&](const Span& span) { return random_.among(span); });
    while (count(subscripts) < array.rank) {
      const std::string position =
          !isRowWise_ && random_.oneIn(3) ? random_.among<std::string>({"%next", "%previous", "%last", "0"}) : "%k";
      subscripts.insert(subscripts.begin() + random_.between(0, count(subscripts)), position);
    }
    return str("{}[{}]", array.name, join(subscripts));
  }

  std::string slice(const Spans& spans) {
    std::vector<Variable> arrays = carried_ + carried_ + std::vector<Variable>{{"%in1", 1}, {"%in2", 2}};
    std::erase_if(arrays, [&](const Variable& array) { return array.rank < count(spans); });
    return define("slice " + part(random_.among(arrays), spans));
  }

  // A value that broadcasts to the spans.
  std::string operand(const Spans& spans, int64_t depth) {
    if (spans.empty() || random_.oneIn(2)) return value(spans, depth);
    if (spans.size() == 1 || random_.oneIn(2)) return operand(subrange(spans, 1), depth);
    return define(str("reshape {} : tensor<?x1x{}>", value({spans[0]}, depth), nameOf(element_)));
  }

  std::string value(const Spans& spans, int64_t depth) {
    if (depth == 0 || random_.oneIn(5)) return slice(spans);
    if (spans.size() == 2 || !random_.oneIn(isRowWise_ && spans.empty() ? 1 : 3))
      return combine(value(spans, depth - 1), spans, depth - 1);
    const Span terms = anySpan();
    const bool isTransposed = random_.oneIn(2);
    const std::string vector = value({terms}, depth - 1);
    const std::string other = slice(isTransposed ? Spans{terms} + spans : spans + Spans{terms});
    return define(str("matmul {}, {}", isTransposed ? vector : other, isTransposed ? other : vector));
  }

  std::string combine(const std::string& left, const Spans& spans, int64_t depth) {
    const std::string right = operand(spans, depth);
    return define(str("{} {}, {}", random_.among<std::string>({"add", "sub", "mul", "xor", "min"}), left, right));
  }

  void assign(Variable& array) {
    const bool isWhole = !isRowWise_ && random_.oneIn(4);
    const int64_t rank = isWhole ? array.rank : random_.between(0, array.rank - (isRowWise_ ? 1 : 0));
    const Spans spans = mapped(iota(rank), [&](int64_t) { return isWhole ? kWhole : anySpan(); });
    const std::string target = part(array, spans);
    const int64_t depth = random_.between(1, 2);
    const std::string next = random_.oneIn(3) ? value(spans, depth) : combine(define("slice " + target), spans, depth);
    array.name = define(isWhole ? str("cast {} : {}", next, typeOf(array.rank)) : str("update {}, {}", target, next));
  }

  Random random_;
  DType element_ = random_.oneIn(2) ? DType::I32 : DType::I64;
  bool isDynamic_ = random_.oneIn(2);
  /// Each step writes only its own row, so that threads may take the steps unless one reads the row of another.
  bool isRowWise_ = random_.oneIn(3);
  int64_t size_ = random_.oneIn(3) ? random_.between(190, 330) : random_.between(3, 40);
  Span usual_ = random_.among(kSpans);
  std::vector<Variable> carried_;
  std::string body_;
  int next_ = 0;
};

}  // namespace

Program stepProgram(uint64_t seed) { return StepGenerator(seed).run(); }

}  // namespace weft::testing
