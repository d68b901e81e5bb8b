#include <cmath>

#include "ir/dialects/arith.h"
#include "tests/generators/generators.h"

namespace weft::testing {
namespace {

using Form = ScalarOp::Form;

constexpr int64_t kLength = 43;

// Results of library functions may differ by a rounding.
bool isInexact(const ScalarOp& op) {
  return op.vectorCpp.starts_with("vector_") || contains(Strings{"math.rsqrt", "math.fpowi"}, op.name) ||
         op.name.starts_with("weft.");
}

class ScalarGenerator {
 public:
  explicit ScalarGenerator(uint64_t seed) : random_(seed) {}

  Program run() {
    for (int64_t steps = random_.between(1, 10); steps > 0;) steps -= tryOp() ? 1 : 0;
    const int64_t lanes = random_.among<int64_t>({0, 0, 2, 4, 8});
    program_.text =
        str("func.func @f({}) {{\n  %c0 = arith.constant 0 : index\n  %c1 = arith.constant 1 : index\n  %n = "
            "arith.constant {} : index\n"
            "  scf.parallel (%i) = (%c0) to (%n) step (%c1) {{\n{}  }}{}\n  return\n}}\n",
            join(parameters_), kLength, body_, lanes == 0 ? "" : str(" {{weft.vectors = {{lanes = {}}}}}", lanes));
    return program_;
  }

 private:
  DType drawType(Domain domain) {
    return domain == Domain::Float ? random_.among<DType>({DType::F32, DType::F64})
                                   : random_.among<DType>({DType::Bool, DType::I8, DType::I16, DType::I32, DType::I64});
  }

  Scalar drawNumber(DType type) {
    if (isFloat(type))
      return Scalar::ofFloat(random_.among<double>(
                                 {0, 1, -1, 0.5, -2.5, 3.5, 127.5, -129, 7e9, -1e19, 3e38, HUGE_VAL, -HUGE_VAL, NAN}))
          .fitted(type);
    const auto lowest = static_cast<int64_t>(uint64_t{1} << (bitWidth(type) - 1));
    return Scalar::of(random_.among<int64_t>({0, 1, -1, 2, 3, -7, 64, 100, lowest, ~lowest}), type);
  }

  std::string define(const std::string& op) {
    std::string name = str("%{}{}", random_.oneIn(3) ? "v" : "", next_++);
    body_ += str("    {} = {}\n", name, op);
    return name;
  }

  std::string element(DType type) {
    const Array array(type, {kLength});
    for (int64_t at = 0; at < kLength; ++at) array.set(at, drawNumber(type));
    program_.arguments.push_back(array);
    parameters_.push_back(str("%a{}: memref<{}x{}>", parameters_.size(), kLength, nameOf(type)));
    return str("%a{}[%i] : memref<{}x{}>", parameters_.size() - 1, kLength, nameOf(type));
  }

  std::string operand(DType type) {
    if (!values_[type].empty() && random_.oneIn(2)) return random_.among(values_[type]);
    const Scalar number = drawNumber(type);
    if (random_.oneIn(4) && !isFloat(type)) return define(str("arith.constant {} : {}", number.asInt(), nameOf(type)));
    return values_[type].emplace_back(define("memref.load " + element(type)));
  }

  bool finish(const std::string& op, DType type) {
    const std::string result = define(op);
    values_[type].push_back(result);
    if (!random_.oneIn(3)) body_ += str("    memref.store {}, {}\n", result, element(type));
    return true;
  }

  bool tryOp() {
    const ScalarOp& op = scalarOps()[random_.between(0, count(scalarOps()) - 1)];
    const DType type = drawType(op.domain);
    const auto operands = [&](int number) {
      return join(mapped(iota(number), [&](int64_t) { return operand(type); }));
    };
    if (random_.oneIn(8)) {
      const std::string& predicate = predicates(op.domain)[random_.between(0, count(predicates(op.domain)) - 1)].name;
      return finish(str("arith.cmp{} {}, {} : {}", isFloat(type) ? 'f' : 'i', predicate, operands(2), nameOf(type)),
                    DType::Bool);
    }
    if (isInexact(op)) return false;
    if (op.form == Form::Select || random_.oneIn(12)) {
      const std::string condition = operand(DType::Bool);
      return finish(str("arith.select {}, {} : {}", condition, operands(2), nameOf(type)), type);
    }
    // The sign of a zero or a NaN is not promised, so nothing may reveal it.
    if (op.name == "math.copysign" || op.name == "arith.divf") {
      const std::string first = operand(type);
      return finish(str("{} {}, {} : {}", op.name, first, define("memref.load " + element(type)), nameOf(type)), type);
    }
    if (op.form <= Form::Test)
      return finish(str("{} {} : {}", op.name, operands(op.arity), nameOf(type)),
                    op.form == Form::Test ? DType::Bool : type);
    const DType to = drawType(op.form != Form::Convert     ? op.domain
                              : op.domain == Domain::Float ? Domain::Integer
                                                           : Domain::Float);
    const bool isValid = op.form == Form::Convert || (op.form == Form::Widen && bitWidth(to) > bitWidth(type)) ||
                         (op.form == Form::Narrow && bitWidth(to) < bitWidth(type));
    return isValid && finish(str("{} {} : {} to {}", op.name, operand(type), nameOf(type), nameOf(to)), to);
  }

  Random random_;
  Program program_;
  Strings parameters_;
  std::string body_;
  std::map<DType, Strings> values_;
  int next_ = 0;
};

}  // namespace

Program scalarProgram(uint64_t seed) { return ScalarGenerator(seed).run(); }

}  // namespace weft::testing
