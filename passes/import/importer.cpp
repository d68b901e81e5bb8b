#include "passes/import/importer.h"

#include <set>

#include "ir/text/syntax.h"

namespace weft {
namespace {

bool isNumeric(Type type) { return (type.isTensor() || type.isScalar()) && type.element().isScalar(); }

Outcome importOp(const ImportRule& rule, const Conversion& conversion, Op* op, Rewriter& rewriter) {
  if (op->numResults() != 1 || !op->regions().empty()) return rewriter.skip("the op has another form than weft knows");
  require(op->next() || !op->parentOp()->is("func.func"), op, "cannot end a function; a return is missing");
  const Type written = conversion.convert(op->type());
  Values operands = rewriter.converted(op->operands());
  std::erase_if(operands, [](Value operand) { return operand.type().str() == "none"; });
  if (!allOf(typesOf(operands), isNumeric) || !written.element().isScalar())
    return rewriter.skip("a type has no dense, ranked form");
  require(count(operands) >= rule.operands.least && count(operands) <= rule.operands.most, op, "cannot have {}",
          counted(count(operands), "operand"));

  const Value result = rule.build({rewriter, op, operands, written.element()}, rule.arrayOp);
  if (!result) return rewriter.skip("its attributes have no counterpart");
  const bool isUnranked = written.kind() == TypeKind::UnrankedTensor;
  require(isUnranked ? result.type().isTensor() && result.type().element() == written.element()
                     : compatible(result.type(), written),
          op, "gives {}, not {}", result.type(), op->type());
  if (result.definingOp() && !result.isNamed()) result.namedAfter(op->result());
  return rewriter.replace(op, isUnranked ? result : castTo(rewriter, result, written));
}

Types convertAll(const Conversion& conversion, const Types& types) {
  return mapped(types, [&](Type type) { return conversion.convert(type); });
}

Outcome convertSignature(const Conversion& conversion, Op* op, Rewriter& rewriter) {
  const Type before = Function(op).type();
  const Type after =
      Type::function(op->context(), convertAll(conversion, before.inputs()), convertAll(conversion, before.results()));
  if (after == before) return rewriter.skip("no type changes");
  return rewriter.update(op, [&] {
    rewriter.convertArguments(op->body());
    op->setAttr("function_type", Attr::of(after));
  });
}

// Arguments of calls, and what called functions return, keep their declared types: the other side relies on them.
Values asDeclared(const Conversion& conversion, Rewriter& rewriter, const Values& values) {
  return mapped(values, [&](Value value) {
    return conversion.convert(value.type()) == value.type() ? value : rewriter.converted(value);
  });
}

Outcome convertCall(const Conversion& conversion, Op* op, Rewriter& rewriter) {
  OpState state = op->state();
  state.operands = asDeclared(conversion, rewriter, state.operands);
  state.resultTypes = convertAll(conversion, state.resultTypes);
  if (state.operands == op->operands() && state.resultTypes == typesOf(op->results()))
    return rewriter.skip("no type changes");
  return rewriter.replace(op, rewriter.create(state)->results());
}

Outcome convertReturn(const Values& returned, Op* op, Rewriter& rewriter) {
  if (!op->parentOp()->is("func.func") || op->next() || op->numResults() > 0)
    return rewriter.skip("it does not end a function");
  if (op->is("func.return") && returned == op->operands()) return rewriter.skip("no type changes");
  const Function function(op->parentOp());
  const Types& declared = function.type().results();
  const auto fits = [&](int64_t at) {
    return declared[at] == returned[at].type() || declared[at].kind() == TypeKind::UnrankedTensor;
  };
  require(declared.size() == returned.size() && allOf(iota(count(declared)), fits), op,
          "returns ({}), but the function gives ({})", join(typesOf(returned)), join(declared));
  rewriter.create("func.return", returned);
  rewriter.erase(op);
  function.updateType();
  return Outcome::Applied;
}

}  // namespace

Attr Imported::attr(std::string_view name) const {
  return op->attr(name) ? op->attr(name) : op->attr(kProperties).get(name);
}

int64_t Imported::integer(std::string_view name, int64_t otherwise) const {
  require(!attr(name) || attr(name).isInteger(), op, "needs the attribute '{}' to be an integer", name);
  return attr(name) ? attr(name).scalar().asInt() : otherwise;
}

Value Imported::apply(std::string_view name, const Values& values, const NamedAttrs& attrs) const {
  return rewriter.make(str("array.{}", name), values, {}, attrs);
}

Value Imported::cast(Value value, Type to) const {
  return value.type().element() == to ? value : rewriter.make("array.cast", {value}, value.type().withElement(to));
}

void runImport(Op* module, std::string_view prefix, std::span<const ImportRule> rules, std::string_view returnOp,
               const std::function<Type(Type)>& convertType) {
  Conversion conversion;
  conversion.convertTypes(convertType);
  const std::set<std::string> called = calledNames(module);
  const auto finish = [&](Op* op, Rewriter& rewriter) {
    const bool isCalled = called.contains(op->parentOp()->attr("sym_name").text());
    return convertReturn(
        isCalled ? asDeclared(conversion, rewriter, op->operands()) : rewriter.converted(op->operands()), op, rewriter);
  };
  Patterns patterns = {
      {"convert-signature", "func.func",
       [&](Op* op, Rewriter& rewriter) { return convertSignature(conversion, op, rewriter); }},
      {"convert-call", "func.call", [&](Op* op, Rewriter& rewriter) { return convertCall(conversion, op, rewriter); }},
      {"convert-return", "func.return", finish},
      {"convert-return", std::string(returnOp), finish}};
  for (const ImportRule& rule : rules) {
    const std::string name = str("{}{}", prefix, rule.name);
    patterns.push_back(
        {"import " + name, name, [&](Op* op, Rewriter& rewriter) { return importOp(rule, conversion, op, rewriter); }});
  }
  conversion.applyPartially(module, patterns);
}

}  // namespace weft
