#include "tests/generators/generators.h"

namespace weft::testing {
namespace {

// Loop variables stay below the size, and subscripts within twice that plus the margin on each side.
constexpr int64_t kMargin = 2;
constexpr int64_t kBufferSize = 4;

// Floats round in most steps, so any change in the order of an element's updates shows. Only small inputs that nothing
// writes are multiplied, since a fused multiply-add would round other products differently.
class NestGenerator {
 public:
  explicit NestGenerator(uint64_t seed)
      : random_(seed), element_(random_.among<DType>({DType::I64, DType::I32, DType::F32, DType::F64})) {}

  Program run() {
    Program program;
    Strings parameters = {"%n: index"};
    program.arguments.push_back(Array::scalar(DType::I64, Scalar::ofInt(size_)));
    for (int rank = 0; rank <= highestRank(); ++rank) {
      for (const char* name : {"%in", "%a", "%b"}) {
        parameters.push_back(str("{}{}: {}", name, rank, typeOf(rank)));
        const Parameter parameter = {"", Parameter::Kind::MemRef, element_, Shape(rank, 2 * (size_ + kMargin))};
        program.arguments.push_back(randomArguments({parameter}, 0, random_.between(0, 999), true)[0]);
      }
    }
    const Array keys(DType::I64, {2 * (size_ + kMargin)});
    for (int64_t at = 0; at < keys.size(); ++at) keys.set(at, Scalar::ofInt(random_.between(0, size_ - 1)));
    append(parameters, {"%keys: " + keysType(), "%flag: i1"});
    append(program.arguments, {keys, Array::scalar(DType::Bool, Scalar::ofInt(random_.oneIn(4) ? 0 : 1))});
    line(str("%cell = memref.alloca() : {}", typeOf(0)));
    line(str("%buffer = memref.alloca() : {}", bufferType()));
    for (int64_t nests = random_.between(1, 2); nests > 0; --nests) nest(random_.between(1, 3));
    program.text = str("func.func @f({}) {{\n{}  return\n}}\n", join(parameters), body_);
    return program;
  }

 private:
  struct Place {
    std::string array;
    Strings subscripts;
    /// The last subscript is looked up in `%keys`.
    bool isIndirect = false;
  };

  int highestRank() const { return size_ > 20 ? 2 : 3; }
  std::string type() const { return std::string(nameOf(element_)); }
  std::string bufferType() const { return str("memref<{}x{}>", kBufferSize, type()); }
  std::string keysType() const { return str("memref<{}xindex>", 2 * (size_ + kMargin)); }
  std::string typeOf(int rank) const {
    return str("memref<{}{}>", join(Strings(rank, isDynamic_ ? "?x" : str("{}x", 2 * (size_ + kMargin))), ""), type());
  }

  void line(const std::string& text) { body_ += std::string(2 * variables_.size() + 2, ' ') + text + "\n"; }

  std::string define(const std::string& op) {
    std::string name = str("%{}", next_++);
    line(str("{} = {}", name, op));
    return name;
  }

  std::string arith(std::string_view op, const std::string& left, const std::string& right) {
    return define(str("arith.{}{} {}, {} : {}", op, isFloat(element_) ? 'f' : 'i', left, right, type()));
  }

  std::string number(int value) {
    return define(str("arith.constant {}{} : {}", value, isFloat(element_) ? ".0" : "", type()));
  }

  // `d0` is the outermost loop variable, and `s0` the size.
  std::string mapOf(const std::string& expression) const {
    const Strings dims = mapped(iota(count(variables_)), [](int64_t depth) { return str("d{}", depth); });
    const std::string known = isDynamic_ ? expression : replaceAll(expression, "s0", str("{}", size_));
    return str("affine_map<({})[s0] -> ({})>({})[%n]", join(dims), known, join(variables_));
  }

  std::string anyVariable() { return str("d{}", random_.between(0, count(variables_) - 1)); }

  std::string subscript(const std::string& variable, int64_t oddness) {
    if (!random_.oneIn(oddness)) return variable;
    return random_.among<std::string>({variable + " - 1", variable + " + 1", variable + " - 2", "s0 - " + variable,
                                       variable + " + " + anyVariable(), variable + " * 2", variable + " * 2 + 1",
                                       variable + " floordiv 2", variable + " mod 3", variable + " + s0", "1"});
  }

  Place place(const std::string& array, int64_t oddness) {
    Ints depths = random_.oneIn(3) ? random_.permutation(count(variables_)) : iota(count(variables_));
    while (count(depths) > highestRank() || (!depths.empty() && random_.oneIn(depths.size() > 1 ? 3 : 8)))
      depths.erase(depths.begin() + random_.between(0, count(depths) - 1));
    return {array, mapped(depths, [&](int64_t depth) { return subscript(str("d{}", depth), oddness); }),
            !depths.empty() && random_.oneIn(isGuarded_ ? 2 : 3 * oddness)};
  }

  std::string addressOf(const Place& place) {
    Strings indices = mapped(place.subscripts, [&](const std::string& expression) {
      return define("affine.apply " + mapOf(str("{} + {}", expression, kMargin)));
    });
    if (place.isIndirect) indices.back() = define(str("memref.load %keys[{}] : {}", indices.back(), keysType()));
    return str("{}{}[{}] : {}", place.array, indices.size(), join(indices), typeOf(count(indices)));
  }

  std::string load(const Place& place) { return define("memref.load " + addressOf(place)); }
  void store(const std::string& value, const Place& place) {
    line(str("memref.store {}, {}", value, addressOf(place)));
  }
  Place written() {
    Place target = place(random_.oneIn(2) ? "%a" : "%b", 8);
    target.isIndirect = target.isIndirect && random_.oneIn(4);
    return target;
  }

  std::string term() {
    if (variables_.empty()) return number(5);
    const std::string left = load(place("%in", 5));
    if (random_.oneIn(2)) return arith("mul", left, load(place("%in", 5)));
    const std::string other = random_.oneIn(2) ? load(place(random_.oneIn(2) ? "%a" : "%b", 3)) : number(1);
    return arith(isFloat(element_) ? "div" : "mul", arith("sub", left, other), number(7));
  }

  std::string step(const std::string& total, const std::string& term) {
    const std::string kept = random_.oneIn(4) ? arith(isFloat(element_) ? "div" : "mul", total, number(3)) : total;
    return arith(random_.oneIn(4) ? "sub" : "add", kept, term);
  }

  void assign() { store(term(), written()); }

  void accumulate() {
    const Place target = written();
    const std::string total = load(target);
    store(step(total, term()), target);
  }

  void recur() {
    const Place target = written();
    Place source = target;
    for (std::string& each : source.subscripts) each += random_.among<std::string>({"", "", " - 1", " + 1"});
    std::ranges::replace_if(
        source.subscripts, [](const std::string& each) { return each.size() > 6; }, "0");
    const std::string neighbour = load(source);
    store(step(neighbour, term()), target);
  }

  // On an argument, on the data, or on the loops, of which it may leave out the innermost.
  std::string condition() {
    if (random_.oneIn(3)) return "%flag";
    const bool isOnData = random_.oneIn(4);
    const std::string left =
        isOnData ? load(place("%in", 5)) : define("affine.apply " + mapOf(subscript(anyVariable(), 3)));
    const std::string right = isOnData ? number(1) : define("affine.apply " + mapOf(subscript(anyVariable(), 2)));
    if (isOnData && isFloat(element_)) return define(str("arith.cmpf olt, {}, {} : {}", left, right, type()));
    const std::string test = random_.among<std::string>({"slt", "sge", "eq", "ne"});
    return define(str("arith.cmpi {}, {}, {} : {}", test, left, right, isOnData ? type() : "index"));
  }

  void copy() {
    const std::string value = load(place("%in", 2));
    store(value, written());
  }

  void guard() {
    using Self = NestGenerator;
    line(str("scf.if {} {{", condition()));
    const bool wasGuarded = std::exchange(isGuarded_, true);
    (this->*random_.among<void (Self::*)()>(
                {&Self::copy, &Self::copy, &Self::assign, &Self::accumulate, &Self::recur, &Self::guard}))();
    if (random_.oneIn(5)) {
      line("} else {");
      assign();
    }
    isGuarded_ = wasGuarded;
    line("}");
  }

  // A sum in a variable, as a front end prints it before and after it has promoted memory to values.
  void sumInCell() {
    const std::string address = "%cell[] : " + typeOf(0);
    line(str("memref.store {}, {}", number(0), address));
    loop([&] {
      const std::string total = define("memref.load " + address);
      line(str("memref.store {}, {}", step(total, term()), address));
    });
    store(define("memref.load " + address), written());
  }

  void sumInValue() {
    const std::string total = str("%total{}", next_++);
    const std::string carried = str(" iter_args({} = {}) -> ({})", total, term(), type());
    const auto body = [&] { line(str("{}.yield {} : {}", dialect(), step(total, term()), type())); };
    loop(body, total + "_end = ", carried);
    store(total + "_end", written());
  }

  void passThroughBuffer() {
    const std::string variable = str("%at{}", next_++);
    line(str("affine.for {} = 0 to {} {{", variable, kBufferSize));
    variables_.push_back(variable);
    line(str("affine.store {}, %buffer[{}] : {}", term(), variable, bufferType()));
    variables_.pop_back();
    line("}");
    const auto element = [&] {
      return define(str("affine.load %buffer[{}] : {}", random_.between(0, kBufferSize - 1), bufferType()));
    };
    const std::string first = element();
    store(arith("sub", first, element()), written());
  }

  const char* dialect() const { return isAffine_ ? "affine" : "scf"; }

  void loop(FunctionRef<void()> body, const std::string& result = "", const std::string& carried = "") {
    const auto slanted = [&] { return !variables_.empty() && random_.oneIn(5); };
    const std::string lower = slanted() ? anyVariable() + random_.among<std::string>({"", " + 1"})
                                        : random_.among<std::string>({"0", "0", "0", "1"});
    const std::string upper =
        slanted() ? random_.among<std::string>({anyVariable(), anyVariable() + " + 1", "s0 - " + anyVariable()})
                  : random_.among<std::string>({"s0", "s0", "s0", "s0 - 1", "3"});
    const int64_t stride = random_.oneIn(8) ? random_.between(2, 3) : 1;
    const auto bound = [&](const std::string& expression) {
      return isAffine_ ? mapOf(expression) : define("affine.apply " + mapOf(expression));
    };
    const Strings range = {bound(lower), bound(upper), isAffine_ ? str("{}", stride) : bound(str("{}", stride))};
    const std::string variable = str("%i{}", next_++);
    line(
        str("{}{}.for {} = {} to {} step {}{} {{", result, dialect(), variable, range[0], range[1], range[2], carried));
    variables_.push_back(variable);
    body();
    variables_.pop_back();
    line("}");
  }

  void statement() {
    using Self = NestGenerator;
    std::vector<void (Self::*)()> kinds = {&Self::assign, &Self::accumulate, &Self::accumulate, &Self::accumulate,
                                           &Self::recur,  &Self::guard,      &Self::guard};
    if (variables_.size() < 3) append(kinds, {&Self::sumInCell, &Self::sumInValue, &Self::passThroughBuffer});
    (this->*random_.among(kinds))();
  }

  void nest(int64_t depth) {
    loop([&] {
      for (int64_t parts = random_.among<int64_t>({1, 1, 1, 2, 2, 3}), part = 0; part < parts; ++part)
        depth > 1 && (part == parts - 1 || random_.oneIn(2)) ? nest(depth - 1) : statement();
    });
  }

  Random random_;
  DType element_;
  bool isDynamic_ = random_.oneIn(2);
  bool isAffine_ = random_.oneIn(2);
  // The larger sizes pass a strip of rows and a register tile.
  int64_t size_ = random_.oneIn(4) ? random_.between(33, 55) : random_.between(4, 19);
  bool isGuarded_ = false;
  Strings variables_;
  std::string body_;
  int next_ = 0;
};

}  // namespace

Program nestProgram(uint64_t seed) { return NestGenerator(seed).run(); }

}  // namespace weft::testing
