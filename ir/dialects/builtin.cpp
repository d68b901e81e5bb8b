// builtin.module, builtin.unrealized_conversion_cast and llvm.mlir.undef.
#include "ir/dialects/dialects.h"
#include "ir/dialects/func.h"
#include "ir/text/syntax.h"

namespace weft {
namespace {

void parseModule(OpParser& parser, OpState& state) {
  if (parser.peek() == '@') state.setAttr("sym_name", Attr::string(parser.context(), parser.symbol()));
  if (parser.accept("attributes")) parser.attributes(state);
  parser.region(state);
}

void printModule(OpPrinter& printer, Op* op) {
  if (const Attr name = op->attr("sym_name")) printer << " @" << bareOrQuoted(name.text());
  printer.attributes(op, {"sym_name"}, " attributes ");
  printer << " ";
  printer.region(op->body());
}

void verifyReference(Op* user, Op* module, SymbolTable& symbols) {
  const bool isCall = user->is("func.call");
  const Op* target = symbols.resolve(user);
  if (!target || !target->is(isCall ? "func.func" : "memref.global")) {
    Strings known;
    for (const Op* op : module->body()) known.push_back(op->attr("sym_name").text());
    const std::string& name = user->attr(isCall ? "callee" : "name").text();
    fail(user->location(), "there is no {} @{}{}", isCall ? "function" : "global", name,
         target ? "" : suggest(name, known));
  }
  if (!isCall) return requireType(user, "its result", user->type(), target->attr("type").type());
  const Type type = target->attr("function_type").type();
  requireTypes(user, "its operands", typesOf(user->operands()), type.inputs());
  requireTypes(user, "its results", typesOf(user->results()), type.results());
}

void verifyModule(Op* module) {
  require(module->body().numArguments() == 0, module, "takes no arguments");
  require(!module->parentOp() || module->parentOp()->is("builtin.module"), module, "can only be nested in a module");
  if (module->attr("sym_name")) module->attr("sym_name", AttrKind::String);
  SymbolTable symbols;
  for (Op* op : module->body()) {
    const Attr name = op->attr("sym_name");
    if (name && symbols.find(module, name.text()) != op) fail(op->location(), "@{} is defined twice", name.text());
    if (op->is("builtin.module")) continue;
    op->walk([&](Op* user) {
      if (!user->def().symbol.empty()) verifyReference(user, module, symbols);
    });
  }
}

// A cast and its inverse cancel.
Folded foldConversionCast(Op* op) {
  Value source = op->operand(0);
  for (int step = 0; step < 2 && source.type() != op->type(); ++step) {
    if (const Op* inner = source.definedBy(op->name())) source = inner->operand(0);
  }
  return source.type() == op->type() ? source : Value();
}

}  // namespace

void addBuiltinOps(Context& context) {
  // C front ends give this to variables that have no initializer. Any value will do.
  context.registerOp(
      {.name = "llvm.mlir.undef", .results = 1, .format = "{} : r", .lower = [](Builder& builder, Op* op) {
         require(op->type().isScalar() || op->type().isVector(), op, "cannot give {}", op->type());
         return Values{builder.constant(op->type(), 0)};
       }});
  context.registerOp({.name = "builtin.module",
                      .effect = Effect::Writes,
                      .traits = kIsolated,
                      .verify = verifyModule,
                      .regions = 1,
                      .parse = parseModule,
                      .print = printModule});
  context.registerOp({.name = "builtin.unrealized_conversion_cast",
                      .operands = 1,
                      .results = 1,
                      .traits = kView | kCast,
                      .format = "% : t0 to r {}",
                      .fold = foldConversionCast});
}

}  // namespace weft
