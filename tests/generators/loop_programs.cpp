#include "tests/generators/generators.h"

namespace weft::testing {
namespace {

// Loop variables run from -kOrigin on, and every array has this many elements on each axis.
constexpr int64_t kOrigin = 5;
constexpr int64_t kSide = 24;

class LoopGenerator {
 public:
  explicit LoopGenerator(uint64_t seed)
      : random_(seed), element_(random_.among<DType>({DType::I64, DType::I32, DType::F32, DType::F64})) {}

  Program run() {
    for (int rank = 1; rank <= 3; ++rank) {
      for (const char* name : {"%in", "%other", "%out"}) {
        parameters_.push_back(str("{}{}: {}", name, rank, typeOf(rank)));
        program_.arguments.push_back(randomArguments({{"", Parameter::Kind::MemRef, element_, Shape(rank, kSide)}}, 0,
                                                     random_.between(0, 999), true)[0]);
      }
    }
    using Self = LoopGenerator;
    for (int64_t nests = random_.between(1, 3); nests > 0; --nests) {
      (this->*random_.among<void (Self::*)()>(
                  {&Self::parallelLoop, &Self::parallelLoop, &Self::contraction, &Self::generic}))();
    }
    const std::string types = join(Strings(results_.size(), std::string(nameOf(element_))));
    program_.text = str("func.func @f({}) -> ({}) {{\n{}  return {}\n}}\n", join(parameters_), types, body_,
                        results_.empty() ? "" : join(results_) + " : " + types);
    for (int64_t passes = random_.between(0, 5); passes > 0; --passes) addPass();
    if (random_.oneIn(5)) program_.options.pipeline = "plain";
    return program_;
  }

 private:
  std::string typeOf(int rank) const {
    return str("memref<{}{}>", join(Strings(rank, isDynamic_ ? "?x" : str("{}x", kSide)), ""), nameOf(element_));
  }
  std::string arith(std::string_view op) const { return str("arith.{}{}", op, isFloat(element_) ? 'f' : 'i'); }

  std::string define(const std::string& op) {
    std::string name = random_.oneIn(2) ? str("%v{}", next_++) : str("%{}", next_++);
    body_ += str("  {} = {}\n", name, op);
    return name;
  }

  std::string combine(const std::string& op, const std::string& left, const std::string& right) {
    return define(str("{} {}, {} : {}", op, left, right, nameOf(element_)));
  }

  // A constant, or an argument with that value.
  std::string index(int64_t value) {
    if (!random_.oneIn(3)) return define(str("arith.constant {} : index", value));
    std::string name = str("%n{}", parameters_.size());
    parameters_.push_back(name + ": index");
    program_.arguments.push_back(Array::scalar(DType::I64, Scalar::ofInt(value)));
    return name;
  }

  std::string combiner() {
    const Strings onFloats = {"arith.addf", "arith.maximumf", "arith.minimumf"};
    return random_.among(
        isFloat(element_) ? onFloats : Strings{"arith.addi", "arith.muli", "arith.xori", "arith.maxsi", "arith.minui"});
  }

  // Each iteration adds to an element of its own, so one that is skipped or repeated shows.
  std::string updateElement(const Strings& variables) {
    const int rank = count(variables);
    const Strings indices = mapped(variables, [&](const std::string& variable) {
      return define(str("affine.apply affine_map<(d) -> (d + {})>({})", kOrigin, variable));
    });
    const auto load = [&](const char* array, const Ints& order) {
      return define(str("memref.load {}{}[{}] : {}", array, rank,
                        join(mapped(order, [&](int64_t axis) { return indices[axis]; })), typeOf(rank)));
    };
    std::string term = combine(arith("mul"), load("%in", iota(rank)),
                               load("%other", random_.oneIn(2) ? iota(rank) : random_.permutation(rank)));
    if (random_.oneIn(3)) {
      const std::string position = define(str("arith.index_cast {} : index to {}", random_.among(variables),
                                              isFloat(element_) ? "i32" : nameOf(element_)));
      term = combine(
          arith("add"), term,
          isFloat(element_) ? define(str("arith.sitofp {} : i32 to {}", position, nameOf(element_))) : position);
    }
    const bool isGuarded = random_.oneIn(5);
    if (isGuarded)
      body_ += str("  scf.if {} {{\n", define(str("arith.cmpi slt, {}, {} : index", variables[0], variables.back())));
    const std::string sum = combine(arith("add"), load("%out", iota(rank)), term);
    body_ +=
        str("  memref.store {}, %out{}[{}] : {}\n{}", sum, rank, join(indices), typeOf(rank), isGuarded ? "  }\n" : "");
    return term;
  }

  // Returns the result of the reduction, if there is one.
  std::string nest(Strings variables, int64_t rank, bool reduces) {
    const int64_t own = random_.between(1, rank - count(variables));
    Strings lower;
    Strings upper;
    Strings steps;
    for (int64_t dim = 0; dim < own; ++dim) {
      lower.push_back(index(random_.oneIn(2) ? 0 : random_.between(-kOrigin, 4)));
      upper.push_back(index(random_.between(-1, kSide - kOrigin)));
      steps.push_back(index(random_.oneIn(2) ? 1 : random_.between(1, 4)));
      variables.push_back(str("%i{}", next_++));
    }
    const std::string type(nameOf(element_));
    const std::string head =
        str("scf.parallel ({}) = ({}) to ({}) step ({})",
            join(subrange(variables, count(variables) - static_cast<int>(own))), join(lower), join(upper), join(steps));
    const std::string initial =
        reduces ? define(str("arith.constant 3{} : {}", isFloat(element_) ? ".0" : "", type)) : "";
    std::string result = reduces ? define(str("{} init ({}) -> {} {{", head, initial, type)) : "";
    if (!reduces) body_ += str("  {} {{\n", head);
    const std::string term = count(variables) == rank ? updateElement(variables) : nest(variables, rank, reduces);
    if (reduces) {
      body_ += str("  scf.reduce({0} : {1}) {{\n  ^bb0(%a: {1}, %b: {1}):\n", term, type);
      body_ += str("  scf.reduce.return {} : {}\n  }}\n", combine(combiner(), "%a", "%b"), type);
    }
    body_ += "  }\n";
    return result;
  }

  void parallelLoop() {
    const int64_t rank = random_.between(1, 3);
    const std::string result = nest({}, rank, random_.oneIn(2));
    if (!result.empty()) results_.push_back(result);
  }

  // A window of an argument, and its type.
  std::pair<std::string, std::string> window(const char* array, const Ints& sizes) {
    const int rank = count(sizes);
    const Ints offsets =
        mapped(sizes, [&](int64_t size) { return random_.between(0, std::min(kSide - size, kSide - 1)); });
    const Strings dynamicOffsets = mapped(offsets, [&](int64_t offset) { return index(offset); });
    const Strings extents =
        mapped(sizes, [&](int64_t size) { return random_.oneIn(3) ? index(size) : str("{}", size); });
    const Ints strides = Layout::rowMajor(Shape(rank, isDynamic_ ? dynamic : kSide)).strides;
    const std::string type =
        str("memref<{}x{}, strided<[{}], offset: ?>>",
            join(mapped(extents, [](const std::string& extent) { return extent[0] == '%' ? "?" : extent; }), "x"),
            nameOf(element_),
            join(mapped(strides, [](int64_t stride) { return stride == dynamic ? "?" : str("{}", stride); })));
    return {define(str("memref.subview {}{}[{}] [{}] [{}] : {} to {}", array, rank, join(dynamicOffsets), join(extents),
                       join(Ints(rank, 1)), typeOf(rank), type)),
            type};
  }

  std::string operandsFor(const std::vector<Ints>& loops) {
    const Ints extents = mapped(iota(4), [&](int64_t) { return random_.between(0, kSide); });
    const auto sizes = [&](int operand) { return mapped(loops[operand], [&](int64_t loop) { return extents[loop]; }); };
    const auto [left, leftType] = window("%in", sizes(0));
    const auto [right, rightType] = window("%other", sizes(1));
    const auto [out, outType] = window("%out", sizes(2));
    return str("ins({}, {} : {}, {}) outs({} : {})", left, right, leftType, rightType, out, outType);
  }

  void contraction() {
    const bool isMatmul = random_.oneIn(2);
    const std::string operands =
        operandsFor(isMatmul ? std::vector<Ints>{{0, 2}, {2, 1}, {0, 1}} : std::vector<Ints>{{0, 1}, {1}, {0}});
    body_ += str("  {}.{} {}\n", random_.oneIn(2) ? "linalg" : "weft", isMatmul ? "matmul" : "matvec", operands);
  }

  void generic() {
    const int64_t rank = random_.between(1, 3);
    std::vector<Ints> loops = {random_.permutation(rank)};
    for (int more = 0; more < 2; ++more)
      loops.push_back(subrange(random_.permutation(rank), 0, static_cast<int>(random_.between(1, rank))));
    const Strings maps =
        mapped(loops, [&](const Ints& dims) { return AffineMap::projection(static_cast<int>(rank), dims).str(); });
    const Strings iterators = mapped(iota(rank), [&](int64_t loop) -> std::string {
      return contains(loops[2], loop) ? "\"parallel\"" : "\"reduction\"";
    });
    const std::string operands = operandsFor(loops);
    body_ +=
        str("  linalg.generic {{indexing_maps = [{0}], iterator_types = [{1}]}} {2} {{\n  ^bb0(%a: {3}, %b: {3}, %c: "
            "{3}):\n",
            join(maps), join(iterators), operands, nameOf(element_));
    const std::string term = combine(arith(random_.oneIn(2) ? "mul" : "sub"), "%a", "%b");
    body_ += str("  linalg.yield {} : {}\n  }}\n", combine(arith("add"), "%c", term), nameOf(element_));
  }

  void addPass() {
    const auto sizes = [&](int64_t least) {
      return join(mapped(iota(random_.between(1, 3)), [&](int64_t) { return random_.between(least, 9); }), ",");
    };
    // Each use takes a new name, so that nested loops are distributed over different processors.
    const std::string name = str("p{}", program_.options.passes.size());
    const std::string distribute =
        str("--distribute=procs={}:{} method={}", name, random_.among<std::string>({"1", "2", "3", "7", "threads"}),
            random_.oneIn(2) ? "cyclic" : "block");
    const std::vector<Pipeline> choices = {{"--canonicalize"},
                                           {"--cse"},
                                           {"--loop-invariant-code-motion"},
                                           {"--lower-affine"},
                                           {"--linalg-finer-grain"},
                                           {"--linalg-generalize-named-ops"},
                                           {"--convert-linalg-to-loops"},
                                           {"--convert-linalg-to-parallel-loops"},
                                           {"--linalg-tile=tile-sizes=" + sizes(0)},
                                           {"--scf-parallel-loop-tiling=parallel-loop-tile-sizes=" + sizes(1) +
                                            random_.among<std::string>({"", " peel", " no-min-max-bounds"})},
                                           {"--scf-parallel-loop-tiling=parallel-loop-tile-sizes=" + sizes(1)},
                                           {"--scf-parallel-to-tiled-loop=distribution=" + name, distribute}};
    append(program_.options.passes, random_.among(choices));
  }

  Random random_;
  DType element_;
  bool isDynamic_ = random_.oneIn(2);
  Program program_;
  Strings parameters_;
  Strings results_;
  std::string body_;
  int next_ = 0;
};

}  // namespace

Program loopProgram(uint64_t seed) { return LoopGenerator(seed).run(); }

}  // namespace weft::testing
