#include "passes/import/importer.h"

#include <set>

#include "ir/text/syntax.h"
#include "passes/import/onnx/import.h"

namespace weft {
namespace {

bool isNumeric(Type type) { return (type.isTensor() || type.isScalar()) && type.element().isScalar(); }

// Whether the type leaves the extents, or everything, to be inferred.
bool isOpen(Type type) { return type.kind() == TypeKind::UnrankedTensor || type.str() == onnx::kAnyType; }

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
  if (!Function::match(op->parentOp()) || op->next() || op->numResults() > 0)
    return rewriter.skip("it does not end a function");
  if (isReturn(op) && returned == op->operands()) return rewriter.skip("no type changes");
  const Function function(op->parentOp());
  const Types& declared = function.type().results();
  const auto fits = [&](int64_t at) {
    return declared[at] == returned[at].type() || compatible(declared[at], returned[at].type()) || isOpen(declared[at]);
  };
  require(declared.size() == returned.size() && allOf(iota(count(declared)), fits), op,
          "returns ({}), but the function gives ({})", join(typesOf(returned)), join(declared));
  rewriter.create("func.return", mapped(iota(count(declared)), [&](int64_t at) {
                    return isOpen(declared[at]) ? returned[at] : castTo(rewriter, returned[at], declared[at]);
                  }));
  rewriter.erase(op);
  function.updateType();
  return Outcome::Applied;
}

}  // namespace

NamedAttrs attrsOf(const Op* op) {
  NamedAttrs attrs = op->attrs().entries() + op->attr(kProperties).entries();
  std::erase_if(attrs, [](const NamedAttr& attr) { return attr.name == kProperties; });
  return attrs;
}

Attr attrOf(const Op* op, std::string_view name) {
  return op->attr(name) ? op->attr(name) : op->attr(kProperties).get(name);
}

Importer::Importer(std::string_view prefix, std::string_view returnOp, std::function<Type(Type)> convertType)
    : prefix_(prefix), returnOp_(returnOp) {
  conversion_.convertTypes(std::move(convertType));
}

nd::Scope& Importer::scopeFor(Op* op) {
  const auto [entry, isNew] = scopes_.try_emplace(op->parent(), *rewriter_);
  if (const auto function = isNew ? Function::match(op->parentOp()) : std::nullopt) enter(*function, entry->second);
  return entry->second;
}

std::optional<nd::Expr> Importer::operandFor(Value value, nd::Scope& scope) const {
  if (value.type().str() == "none") return nd::Expr();
  value = rewriter_->converted(value);
  // A cast that only forgets extents would hide them from the rules for broadcasting.
  while (const Op* cast = value.definedBy("tensor.cast")) {
    const Type source = cast->operand(0).type();
    if (!source.isTensor() || (value.type().isTensor() && source.numDynamic() >= value.type().numDynamic())) break;
    value = cast->operand(0);
  }
  return isNumeric(value.type()) || isAggregate(value) ? std::optional(scope.wrap(value)) : std::nullopt;
}

Value Importer::asWritten(Op* op, int position, nd::Expr result) const {
  const Value replaced = op->result(position);
  const Type written = convert(replaced.type());
  require(result || !replaced.isUsed(), op, "with {} is not supported", counted(position + 1, "result"));
  if (!result || written.str() == "none") return {};
  if (isAggregate(result.value())) {
    require(written.kind() == TypeKind::Foreign, op, "gives {}, not {}", result.type(), written);
    return result.value();
  }
  if (result.type().isScalar() && !written.isScalar()) result = nd::reindex(result, {}, {});
  const bool fits = isOpen(written) ? written.kind() == TypeKind::Foreign || written.element() == result.element()
                                    : compatible(result.type(), written);
  require(fits, op, "gives {}, not {}", result.type(), replaced.type());
  const bool isNew = result.value().definingOp() && result.value().id() > replaced.id() &&
                     !contains(rewriter_->converted(op->operands()), result.value());
  if (isNew) result.value().namedAfter(replaced);
  return isOpen(written) ? result.value() : castTo(*rewriter_, result.value(), written);
}

Outcome Importer::import(Op* op, nd::Scope& scope) {
  rewriter_->insertBefore(op);
  rewriter_->setLocation(op->location());
  nd::Exprs operands;
  for (Value value : op->operands()) {
    const auto operand = operandFor(value, scope);
    if (!operand) return rewriter_->skip("a type has no dense, ranked form");
    operands.push_back(*operand);
  }
  std::optional<nd::Exprs> results;
  withLocation(op->location(), [&] { results = build(op, operands, scope); });
  if (!results) return rewriter_->skip("weft has no counterpart for it");
  require(op->next() || !Function::match(op->parentOp()), op, "cannot end a function; a return is missing");
  results->resize(op->numResults());
  return rewriter_->replace(op, mapped(iota(op->numResults()), [&](int64_t at) {
                              return asWritten(op, static_cast<int>(at), (*results)[at]);
                            }));
}

void Importer::run(Op* module) {
  const std::set<std::string> called = calledNames(module);
  const auto finish = [&](Op* op, Rewriter& rewriter) {
    const bool isCalled = called.contains(op->parentOp()->attr("sym_name").text());
    return convertReturn(
        isCalled ? asDeclared(conversion_, rewriter, op->operands()) : rewriter.converted(op->operands()), op,
        rewriter);
  };
  const auto importOwn = [&](Op* op, Rewriter& rewriter) {
    rewriter_ = &rewriter;
    const bool isOwn = op->has(kForeign) && op->name().starts_with(prefix_) && op->numResults() > 0;
    // What stands within an op that stays belongs to that op.
    for (const Op* outer = op->parentOp(); outer; outer = outer->parentOp()) {
      if (outer->has(kForeign) && outer->name().starts_with(prefix_)) return Outcome::Skipped;
    }
    return isOwn ? import(op, scopeFor(op)) : Outcome::Skipped;
  };
  conversion_.applyPartially(module,
                             {{"convert-signature", "func.func",
                               [&](Op* op, Rewriter& rewriter) { return convertSignature(conversion_, op, rewriter); }},
                              {"convert-call", "func.call",
                               [&](Op* op, Rewriter& rewriter) { return convertCall(conversion_, op, rewriter); }},
                              {"convert-return", "func.return", finish},
                              {"convert-return", std::string(returnOp_), finish},
                              {"import", "", importOwn}});
}

}  // namespace weft
