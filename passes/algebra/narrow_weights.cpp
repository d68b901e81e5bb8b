// Keeps quantized weights narrow until they are in registers. A product with constant `(integers - zeros) * scales`
// gets the integers as bit fields of 32-bit words, one word for each column, and decodes them in its body. Its sum is
// split into blocks, and those into words.
//
// Where the data is bytes with a scale for each of the same blocks, a step takes 32 terms as an exact sum of integers,
// and scales that.
#include <bit>

#include "ir/limits.h"
#include "ir/support.h"
#include "passes/algebra/passes.h"
#include "passes/algebra/quantized.h"
#include "passes/analysis/body.h"
#include "rewrite/rewrite.h"

namespace weft {
namespace {

// Weights are packed into words as wide as the lanes of their f32 sums.
constexpr int64_t kWordBits = 32;
// So many products of a byte and a nibble fit the two 16-bit halves of a word.
constexpr int64_t kTermsOfStep = 32;

/// Builds over the op's loops and two more. That of the sum counts the blocks, `part` the steps within a block, and
/// `field` what a step takes apart.
class Narrower {
 public:
  Narrower(Builder& builder, const Structured& op, int input, const Quantized& weights, int64_t bits)
      : builder_(builder),
        op_(op),
        input_(input),
        weights_(weights),
        bits_(bits),
        block_(static_cast<int>(op.reductionLoops()[0])),
        part_(op.numLoops()),
        field_(op.numLoops() + 1),
        extents_(op.extents(builder) + Indices{1, 1}),
        word_(builder.type(DType::I32)),
        real_(op.output().type().element()) {
    extents_[block_] = extents_[block_].floorDiv(weights.blockLength);
  }

  Op* withFloats() {
    const int64_t numFields = kWordBits / bits_;
    extents_[part_] = weights_.blockLength / numFields;
    extents_[field_] = numFields;
    const AffineExpr first = AffineExpr::dim(part_) * numFields;
    const Reference words = packed(weights_.integers, input_, {block_, part_}, -weights_.integers.range.least,
                                   mapped(iota(numFields), [&](int64_t field) { return first + field; }));
    std::string table(numFields * sizeof(int32_t), '\0');
    for (int64_t field = 0; field < numFields; ++field)
      Scalar::ofInt(field * bits_).store(&table[field * sizeof(int32_t)], DType::I32);
    const Reference shifts{builder_.constant(Attr::dense(Type::tensor({numFields}, word_), table)).named("shifts"),
                           AffineMap::projection(count(extents_), {field_})};
    const Reference data = at({op_.inputs()[1 - input_], op_.maps()[1 - input_]}, first + AffineExpr::dim(field_));
    const Reference zeros = zeroPoints();
    return contract({words, scales(), zeros, shifts, data}, [&](const Values& x) {
      const Value field = make("arith.andi", {make("arith.shrui", {x[0], x[3]}), word((1 << bits_) - 1)});
      const Value steps = builder_.make("arith.sitofp", {field}, real_);
      return make("arith.mulf",
                  {x[4], make("arith.mulf", {make("arith.subf", {steps, asReal(x[2])}), x[1]}).named("weight")});
    });
  }

  // The bytes of a word of the data lie a quarter of a step apart, so that packing them is work for vectors.
  Op* withBytes(const Quantized& data) {
    const int64_t length = std::gcd(weights_.blockLength, kTermsOfStep);
    const int64_t quarter = length / 4;
    const int64_t inByte = 8 / bits_;
    const AffineExpr first = AffineExpr::dim(part_) * length;
    extents_[part_] = weights_.blockLength / length;
    extents_[field_] = quarter / inByte;
    const Reference words =
        packed(weights_.integers, input_, {block_, part_, field_}, -weights_.integers.range.least,
               mapped(iota(4 * inByte), [&](int64_t field) {
                 return first + field / inByte * quarter + AffineExpr::dim(field_) * inByte + field % inByte;
               }));
    extents_[field_] = quarter;
    const Reference quads =
        packed(data.integers, 1 - input_, {block_, part_, field_}, 0,
               mapped(iota(4), [&](int64_t byte) { return first + byte * quarter + AffineExpr::dim(field_); }));
    const References ofWords = fieldsOf(words, quarter / inByte);
    const References ofQuads = fieldsOf(quads, quarter);
    const Reference zeros = zeroPoints();
    const bool hasOneZero = zeros.map.results.empty();
    const Reference sums = sumsOfBytes(ofQuads, hasOneZero ? zeros.array : builder_.constant(real_, 1));
    const References rest = {scales(), zeros, sums, at(data.scales, 0)};
    return contract(ofWords + ofQuads + rest, [&](const Values& x) {
      const Values last = subrange(x, count(ofWords) + count(ofQuads));
      const Value dot = sumOfProducts(subrange(x, 0, count(ofWords)), subrange(x, count(ofWords), count(ofQuads)));
      const Value steps = builder_.make("arith.sitofp", {dot}, real_);
      const Value centred =
          make("arith.subf", {steps, hasOneZero ? last[2] : make("arith.mulf", {asReal(last[1]), last[2]})});
      return make("arith.mulf", {centred, make("arith.mulf", {last[0], last[3]})});
    });
  }

 private:
  Value make(std::string_view name, const Values& operands) { return builder_.make(name, operands); }
  Value word(int64_t number) { return builder_.constant(word_, number); }

  // The reference at this position within each block.
  Reference at(const Reference& reference, const AffineExpr& position) const {
    AffineMap loops = AffineMap::identity(count(extents_));
    loops.results.resize(op_.numLoops());
    loops.results[block_] = AffineExpr::dim(block_) * weights_.blockLength + position;
    return {reference.array, reference.map.after(loops)};
  }

  Ints parallelLoopsOf(const Reference& reference) const {
    Ints loops = op_.outputMap().dims();
    std::erase_if(loops, [&](int64_t loop) { return !reference.uses(static_cast<int>(loop)); });
    return loops;
  }

  // Words whose fields, from the lowest up, are the integers at these positions plus the offset.
  Reference packed(const Quantized::Numbers& numbers, int input, const Ints& steps, int64_t offset,
                   const std::vector<AffineExpr>& positions) {
    const References parts =
        mapped(positions, [&](const AffineExpr& position) { return at(numbers.stored, position); });
    const int64_t bits = kWordBits / count(parts);
    const Ints loops = parallelLoopsOf({{}, op_.maps()[input]}) + steps;
    // Where the weights come packed, each field is then unpacked with a constant shift.
    const Reference words =
        (input == input_ ? tabulateFused : tabulate)(builder_, extents_, parts, loops, word_, [&](const Values& x) {
          Value all;
          for (int field = 0; field < count(parts); ++field) {
            const Value given = numbers.asWord(builder_, x[field]);
            const Value number = offset == 0 ? given : make("arith.addi", {given, word(offset)});
            const Value own = input == input_ ? number : make("arith.andi", {number, word((1 << bits) - 1)});
            all = field == 0 ? own : make("arith.ori", {all, make("arith.shli", {own, word(field * bits)})});
          }
          return all;
        });
    return {words.array.named(input == input_ ? nameOf(numbers.stored.array) : "quads"), words.map};
  }

  // After the constant that it comes from.
  static std::string nameOf(Value array) {
    while (!array.constant() && array.definingOp() &&
           array.definingOp()->numOperands() > 1 - array.definingOp()->has(kView))
      array = array.definingOp()->operand(0);
    return std::string(array.nameOr("weights"));
  }

  References fieldsOf(const Reference& words, int64_t number) const {
    return mapped(iota(number), [&](int64_t field) {
      AffineMap loops = AffineMap::identity(count(extents_));
      loops.results[field_] = field;
      return Reference{words.array, words.map.after(loops)};
    });
  }

  // With an axis for each loop, which packing needs.
  Reference scales() {
    Reference given = at(weights_.scales, 0);
    if (given.map.isProjection()) return given;
    const Reference copy =
        tabulate(builder_, extents_, {given}, loopsOfBlocks(given), real_, [](const Values& x) { return x[0]; });
    return {copy.array.named(nameOf(given.array)), copy.map};
  }

  Ints loopsOfBlocks(const Reference& parameter) const {
    return parallelLoopsOf(parameter) + (parameter.uses(block_) ? Ints{block_} : Ints());
  }

  // What is to be subtracted from a field. One for each block is a byte where it fits that, and else a float.
  Reference zeroPoints() {
    const int64_t least = weights_.integers.range.least;
    const AffineMap none{count(extents_)};
    if (!weights_.zeros) return {builder_.constant(real_, -least), none};
    const Reference given = at(*weights_.zeros, 0);
    const Facts range = Facts::of(given.array);
    const Ints loops = loopsOfBlocks(given);
    const bool fitsByte = given.uses(block_) && range.least >= least && range.most <= least + UINT8_MAX;
    const Type stored = fitsByte ? builder_.type(DType::I8) : real_;
    const Reference zeros = tabulate(builder_, extents_, {given}, loops, stored, [&](const Values& x) {
      const Value zero = x[0].type().isFloat() ? x[0] : builder_.make("arith.sitofp", {x[0]}, real_);
      const Value shifted = make("arith.subf", {zero, builder_.constant(real_, least)});
      return fitsByte ? builder_.make("arith.fptoui", {shifted}, stored) : shifted;
    });
    if (loops.empty()) return {make("tensor.extract", {zeros.array}), none};
    return {zeros.array.named(nameOf(given.array)), zeros.map};
  }

  // The zero point leaves the products: sum(x * (w - zero)) is sum(x * w) - zero * sum(x).
  Reference sumsOfBytes(const References& quads, Value factor) {
    Ints loops = quads[0].map.dims();
    loops.pop_back();
    const Reference sums = tabulate(builder_, extents_, quads, loops, real_, [&](const Values& x) {
      Value halves = word(0);
      for (Value quad : subrange(x, 0, count(quads)))
        halves = make("weft.dot_nibbles", {quad, word(0x01010101), halves});
      const Value sum = make("weft.dot_halves", {halves, word(0x00010001), word(0)});
      return make("arith.mulf", {builder_.make("arith.sitofp", {sum}, real_), factor});
    });
    return {sums.array.named("byte_sums"), sums.map};
  }

  Value asReal(Value zero) {
    if (zero.type().isFloat()) return zero;
    return builder_.make("arith.sitofp", {builder_.make("arith.extui", {zero}, word_)}, real_);
  }

  // A weight of 8 bits is two nibbles, whose sums are kept apart until they are widened.
  Value sumOfProducts(const Values& words, const Values& quads) {
    Values halves(bits_ == 8 ? 2 : 1, word(0));
    for (int at = 0; at < count(words); ++at) {
      for (int64_t shift = 0; shift < 8; shift += std::min<int64_t>(bits_, 4)) {
        Value nibbles = shift == 0 ? words[at] : make("arith.shrui", {words[at], word(shift)});
        if (bits_ == 2) nibbles = make("arith.andi", {nibbles, word(0x03030303)});
        Value& sums = halves[shift % bits_ / 4];
        sums = make("weft.dot_nibbles", {quads[(at * 8 + shift) / bits_], nibbles, sums});
      }
    }
    Value total = word(0);
    for (int at = 0; at < count(halves); ++at)
      total = make("weft.dot_halves", {halves[at], word(0x00010001 << 4 * at), total});
    return total.named("dot");
  }

  Op* contract(const References& inputs, FunctionRef<Value(const Values&)> term) {
    const Reference output = at({op_.output(), op_.outputMap()}, 0);
    Op* op = buildOver(builder_, extents_, inputs, output, [&](const Values& x) {
      return make("arith.addf", {x.back(), term(x)});
    });
    op->setAttr(kDecodes, Attr::unit(builder_.context()));
    return op;
  }

  Builder& builder_;
  const Structured& op_;
  int input_;
  const Quantized& weights_;
  int64_t bits_;
  int block_;
  int part_;
  int field_;
  Indices extents_;
  Type word_;
  Type real_;
};

// 2, 4 or 8, or else 0.
int64_t bitsOf(const Facts& range) {
  if (!range.fits(16) || range.most - range.least > UINT8_MAX) return 0;
  return std::max<int64_t>(2, std::bit_ceil<uint64_t>(std::bit_width<uint64_t>(range.most - range.least)));
}

Outcome narrow(const Structured& op, Rewriter& rewriter) {
  if (!isMatrixProduct(op) || op.output().type().rank() == 0 || op.output().type().dtype() != DType::F32)
    return Outcome::Skipped;
  const auto sum = static_cast<int>(op.reductionLoops()[0]);
  const auto column = static_cast<int>(op.outputMap().dims().back());
  const int64_t trips = op.staticExtents()[sum];
  const int input = op.maps()[0].usesDim(column) ? 0 : 1;
  const Value array = op.inputs()[input];
  if (trips < 1 || !op.maps()[input].usesDim(column) || op.maps()[1 - input].usesDim(column) ||
      !array.type().isStatic() || !dependsOnConstantsAlone(array, limits::kAnalysisDepth))
    return Outcome::Skipped;
  const auto weights = Quantized::match({array, op.maps()[input]}, sum, trips);
  const int64_t bits = weights ? bitsOf(weights->integers.range) : 0;
  if (bits == 0) return rewriter.skip("its weights are not small integers with a scale for each block");
  if (weights->blockLength * bits % kWordBits != 0) return rewriter.skip("its blocks are not whole words");

  const auto data = Quantized::match({op.inputs()[1 - input], op.maps()[1 - input]}, sum, trips);
  const bool takesBytes = data && !data->zeros && data->integers.range.fits(8) &&
                          data->blockLength == weights->blockLength && data->blockLength % (kTermsOfStep / 2) == 0;
  if (bits == 8 && !takesBytes && array.type().numBytes() <= kCachedBytes / 2)
    return rewriter.skip("its weights stay in L2 as floats");
  op.op()->context().observer().decided(
      op.op()->location(), str("the weights stay {} bits wide until they are in registers", bits),
      takesBytes ? "the data is bytes in the same blocks, so each block is a sum of integers"
                 : "they are small integers with scales");
  Narrower narrower(rewriter, op, input, *weights, bits);
  return rewriter.replace(op.op(), (takesBytes ? narrower.withBytes(*data) : narrower.withFloats())->result());
}

}  // namespace

void narrowWeights(Op* module, const PassOptions& /*options*/) {
  if (applyOnce(module, {structuredPattern("narrow-weights", narrow)}) > 0) applyGreedily(module, {});
}

}  // namespace weft
