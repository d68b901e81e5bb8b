// Binding values to expressions, and index arithmetic. scalar_ops.cpp has the rest of ValueEmitter.
#include "codegen/value_emitter.h"

#include "ir/dialects/func.h"
#include "ir/dialects/loops.h"
#include "ir/support.h"

namespace weft {
namespace {

constexpr size_t kLongestFolded = 96;
constexpr int kLargestInlineIndex = 6;
// How far ahead a load may be folded; beyond that it gets a constant without looking.
constexpr int kLookAhead = 32;
constexpr int64_t kSmallConstant = int64_t{1} << 31;

// For a value that nobody named. None of these is a likely name of the user's, which would then get a number.
std::string_view nounFor(Value value) {
  constexpr std::pair<std::string_view, std::string_view> kNouns[] = {
      {"arith.add", "subtotal"},  {"arith.sub", "difference"}, {"arith.mul", "term"},
      {"arith.div", "quotient"},  {"arith.max", "larger"},     {"arith.min", "smaller"},
      {"arith.select", "chosen"}, {"memref.load", "element"},  {"vector.", "lanes"},
      {"weft.larger", "larger"},  {"weft.smaller", "smaller"}, {"weft.mul_sizes", "product"},
      {"weft.add_sizes", "bytes"}};
  if (value.type().element().isBool()) return "holds";
  for (const auto& [prefix, noun] : kNouns) {
    if (value.definingOp() && value.definingOp()->name().starts_with(prefix)) return noun;
  }
  return "number";
}

bool reachesWithoutWrite(const Op* from, const Op* to) {
  for (int step = 0; step < kLookAhead && from->next() != to; ++step) {
    from = from->next();
    if (!from->regions().empty() || from->def().effect == Effect::Writes) return false;
  }
  return from->next() == to;
}

}  // namespace

void FileState::failIf(CodeLines& lines, const std::string& condition, std::string_view status,
                       const std::string& format, const Strings& numbers) const {
  if (hasWorkspace) {
    lines.comment(replaceAll(replaceAll(format, "%lld", "N"), "%%", "%"));
    return lines.add(str("if ({}) return {};", condition, status));
  }
  lines.add(str("if ({})", condition));
  lines.indented([&] {
    lines.add(str("return fail({});", join(Strings{std::string(status), stringLiteral(format)} + numbers)));
  });
}

Expr ValueEmitter::exprOf(Value value) const {
  const auto index = indices_.find(value);
  return index == indices_.end() ? exprs_.at(value) : print(index->second);
}

Expr ValueEmitter::declare(std::string_view name, Type type, const Expr& expr) {
  const std::string variable = file_.names.claim(name);
  lines_.declare(variable, str("const {} {} = {};", cppType(type, expr.maskBits), variable, expr.text));
  return {.text = variable, .maskBits = expr.maskBits};
}

Expr ValueEmitter::stable(Value value) {
  return indices_.contains(value) ? exprOf(value) : simple(exprOf(value), value.type());
}

// `sum = sum + x` right where it is computed, if the old value has no other use and is not the loop's result.
bool ValueEmitter::updatesInPlace(Value value, const Expr& expr) {
  const Use* use = value.uses()[0];
  Op* loop = use->user()->parentOp();
  if (!use->user()->has(kTerminator) || !loop->has(kSequential) || value.type().element().isBool()) return false;
  const Value carried = loop->body().argument(use->position() + 1);
  if (!carried.hasOneUse() || carried.onlyUser() != value.definingOp()) return false;
  for (const Op* later = value.definingOp(); later; later = later->next()) {
    if (later->has(kExitsLoop)) return false;
  }
  const std::string variable = exprs_.at(carried).text;
  const bool adds = expr.precedence == Precedence::Sum && expr.text.starts_with(variable + " + ");
  lines_.add(adds ? str("{} += {};", variable, expr.text.substr(variable.size() + 3))
                  : str("{} = {};", variable, expr.text));
  bind(value, {variable});
  return true;
}

void ValueEmitter::define(Value value, Expr expr) {
  const Op* user = value.onlyUser();
  const bool isNear = user && user->parent() == value.region();
  if (isNear && updatesInPlace(value, expr)) return;
  // A returned value gives its name to the result.
  const bool needsName = value.isNamed() && !(isNear && isReturn(user));
  const bool folds = isNear && expr.text.size() <= kLongestFolded &&
                     (!expr.readsMemory || reachesWithoutWrite(value.definingOp(), user));
  bind(value, !needsName && (folds || expr.isSimple()) ? std::move(expr)
                                                       : declare(value.nameOr(nounFor(value)), value.type(), expr));
}

bool ValueEmitter::isPositive(const AffineExpr& index) const {
  const auto counts = [this](const AffineTerm& term) {
    return term.isLeaf() && term.coefficient > 0 && positiveAtoms_.contains(term.position);
  };
  return allOf(index.terms(), counts) && index.constant() >= (index.terms().empty() ? 1 : 0);
}

AffineExpr ValueEmitter::atom(const std::string& name, bool isAlwaysPositive) {
  if (isAlwaysPositive) positiveAtoms_.insert(count(atoms_));
  atoms_.push_back(name);
  return AffineExpr::symbol(count(atoms_) - 1);
}

void ValueEmitter::bindIndex(Value value, const AffineExpr& index) { indices_[value] = index; }

AffineExpr ValueEmitter::indexOf(Value value) {
  if (const auto constant = value.constantInt()) return *constant;
  if (const auto known = indices_.find(value); known != indices_.end()) return known->second;
  if (const auto known = opaqueIndices_.find(value); known != opaqueIndices_.end()) return known->second;
  // A value that was folded has this one use, so its constant is in scope for all.
  const Expr expr = exprs_.at(value);
  const bool isVariable = expr.isSimple() && !parseInteger(expr.text);
  AffineExpr index = atom(isVariable ? expr.text : declare("index", value.type(), expr).text);
  if (isVariable) opaqueIndices_[value] = index;
  return index;
}

Expr ValueEmitter::print(const AffineExpr& index) const {
  if (index.asConstant()) return literal(Scalar::ofInt(index.constant()), DType::I64);
  constexpr std::string_view kPatterns[] = {
      "", "", "$0 * $1", "floor_div($0, $1)", "ceil_div($0, $1)", "floor_mod($0, $1)"};
  // With a divisor that is known to be positive, much less can go wrong.
  constexpr std::string_view kSimplerPatterns[] = {
      "", "", "$0 * $1", "div_down($0, $1)", "div_up($0, $1)", "modulo($0, $1)"};
  std::vector<AffineTerm> terms = index.terms();
  std::stable_partition(terms.begin(), terms.end(), [](const AffineTerm& term) { return term.coefficient > 0; });
  const bool leadsWithConstant = terms[0].coefficient < 0 && index.constant() > 0;
  Expr sum = leadsWithConstant ? print(index.constant()) : Expr();
  const auto add = [&](int64_t sign, const Expr& size) {
    sum = sum.text.empty() ? expand(sign < 0 ? "-$0" : "$0", {{size}})
                           : expand(sign < 0 ? "$0 - $1" : "$0 + $1", {{sum, size}});
  };
  const auto magnitude = [](int64_t number) { return number == INT64_MIN ? number : std::abs(number); };
  for (const AffineTerm& term : terms) {
    const bool isSimpler = !term.isLeaf() && isPositive(term.operands[1]);
    const Expr factor = term.isLeaf() ? Expr{atoms_[term.position]}
                                      : expand((isSimpler ? kSimplerPatterns : kPatterns)[static_cast<int>(term.kind)],
                                               {{print(term.operands[0]), print(term.operands[1])}});
    add(term.coefficient,
        magnitude(term.coefficient) == 1 ? factor : expand("$0 * $1", {{factor, print(magnitude(term.coefficient))}}));
  }
  if (index.constant() != 0 && !leadsWithConstant) add(index.constant(), print(magnitude(index.constant())));
  return sum;
}

void ValueEmitter::defineIndex(Value value, const AffineExpr& index) {
  const bool isInline = !value.isNamed() && index.size() <= kLargestInlineIndex;
  bindIndex(value, isInline ? index : atom(declare(value.nameOr("index"), value.type(), print(index)).text));
}

bool ValueEmitter::emitIndexOp(const Op* op) {
  if (isAffineArithmetic(op)) {
    const AffineMap& map = op->attr("map").map();
    const auto operands = mapped(op->operands(), [this](Value operand) { return indexOf(operand); });
    const auto results = mapped(map.results, [&](const AffineExpr& result) {
      return result.substitute(
          [&](AffineKind kind, int64_t at) { return operands[at + (kind == AffineKind::Symbol ? map.numDims : 0)]; });
    });
    if (results.size() == 1) {
      defineIndex(op->result(), results[0]);
      return true;
    }
    const bool takesLeast = op->is("affine.min");
    const auto printed = mapped(results, [this](const AffineExpr& result) { return print(result); });
    Expr extreme = printed[0];
    if (!takesLeast && results.size() > 2) {
      extreme = {str("largest({})", join(mapped(printed, [](const Expr& next) { return next.text; })))};
    } else {
      for (const Expr& next : subrange(printed, 1))
        extreme = expand(takesLeast ? "min<int64_t>($0, $1)" : "max<int64_t>($0, $1)", {{extreme, next}});
    }
    const auto positive = [this](const AffineExpr& result) { return isPositive(result); };
    const Op* user = op->result().onlyUser();
    const bool feedsAnother = user && isAffineArithmetic(user) && user->parent() == op->parent();
    const bool isInline = !op->result().isNamed() && feedsAnother && extreme.text.size() <= kLongestFolded;
    bindIndex(op->result(),
              atom(isInline ? extreme.text : declare(op->result().nameOr("limit"), op->type(), extreme).text,
                   takesLeast ? allOf(results, positive) : anyOf(results, positive)));
    return true;
  }
  // Sums of loop variables, extents and small constants cannot overflow, so they need not wrap.
  const auto isSmall = [this](Value value) {
    return indices_.contains(value) || (value.constantInt() && std::abs(*value.constantInt() / 2) < kSmallConstant);
  };
  const int sign = signOfSum(op);
  if (sign == 0 || !allOf(op->operands(), isSmall)) return false;
  const auto [left, right] = std::pair(indexOf(op->operand(0)), indexOf(op->operand(1)));
  defineIndex(op->result(), left + right * sign);
  return true;
}

}  // namespace weft
