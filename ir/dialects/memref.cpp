// The memref ops that are not slices or reshapes.
#include "ir/dialects/dialects.h"
#include "ir/text/syntax.h"

namespace weft {
namespace {

void verifyStore(Op* op) {
  requireAccess(op, 1);
  requireType(op, "the stored value", op->operand(0).type(), op->operand(1).type().element());
}

void verifyCopy(Op* op) {
  requireArray(op, op->operand(0).type());
  require(compatible(op->operand(0).type(), op->operand(1).type()), op, "cannot copy {} to {}", op->operand(0).type(),
          op->operand(1).type());
}

void verifyView(Op* op) {
  const Type bytes = op->operand(0).type();
  require(bytes.isMemRef() && bytes.rank() == 1 && bytes.element().str() == "i8" && !bytes.hasLayout(), op,
          "needs a plain memref of i8 with one axis, not {}", bytes);
  require(op->type().isMemRef() && !op->type().hasLayout(), op, "needs a result without a layout, not {}", op->type());
  requireIndices(op, {op->operand(1)});
  requireSizes(op, 2);
}

void parseGlobal(OpParser& parser, OpState& state) {
  Context& context = parser.context();
  if (parser.peek() == '"') state.setAttr("sym_visibility", Attr::string(context, parser.string()));
  if (parser.accept("constant")) state.setAttr("constant", Attr::unit(context));
  state.setAttr("sym_name", Attr::string(context, parser.symbol()));
  parser.expect(":");
  const Type type = parser.type();
  state.setAttr("type", Attr::of(type));
  if (parser.accept("=")) {
    const bool isSet = !parser.accept("uninitialized");
    state.setAttr("initial_value",
                  isSet ? parser.denseElements(Type::tensor(type.shape(), type.element())) : Attr::unit(context));
  }
  parser.attributes(state);
}

void printGlobal(OpPrinter& printer, Op* op) {
  if (const Attr visibility = op->attr("sym_visibility")) printer << " " << quoted(visibility.text());
  printer << (op->attr("constant") ? " constant @" : " @") << bareOrQuoted(op->attr("sym_name").text()) << " : "
          << op->attr("type").type();
  if (const Attr value = op->attr("initial_value")) {
    printer << " = " << (value.is(AttrKind::Dense) ? denseText(value) : "uninitialized");
  }
  printer.attributes(op, {"sym_visibility", "constant", "sym_name", "type", "initial_value"});
}

void verifyGlobal(Op* op) {
  op->attr("sym_name", AttrKind::String);
  const Type type = op->attr("type", AttrKind::Type).type();
  require(type.isMemRef() && type.isStatic() && !type.hasLayout(), op, "needs a plain static memref, not {}", type);
  require(op->parentOp() && op->parentOp()->is("builtin.module"), op, "must stand directly in a module");
  const Attr value = op->attr("initial_value");
  if (!value || value.is(AttrKind::Unit)) return;
  requireType(op, "its initial value", op->attr("initial_value", AttrKind::Dense).type(),
              Type::tensor(type.shape(), type.element()));
}

}  // namespace

void addMemRefOps(Context& context) {
  OpDef onHeap = allocationOp("memref.alloc");
  onHeap.traits |= kMayFail;
  context.registerOp(onHeap);
  context.registerOp(allocationOp("memref.alloca"));
  context.registerOp(dimOp("memref.dim"));
  context.registerOp(castOp("memref.cast"));
  context.registerOp(
      {.name = "memref.dealloc", .operands = 1, .effect = Effect::Writes, .format = "% {} : t0", .verify = [](Op* op) {
         requireArray(op, op->operand(0).type());
       }});
  context.registerOp({.name = "memref.load",
                      .operands = atLeast(1),
                      .results = 1,
                      .effect = Effect::Reads,
                      .format = "% [ %* ] {} : t0",
                      .infer = inferElement,
                      .verify = verifyLoad,
                      .accessed = 0});
  context.registerOp({.name = "memref.store",
                      .operands = atLeast(2),
                      .effect = Effect::Writes,
                      .format = "% , % [ %* ] {} : t1",
                      .verify = verifyStore,
                      .accessed = 1});
  context.registerOp({.name = "memref.copy",
                      .operands = 2,
                      .effect = Effect::Writes,
                      .format = "% , % {} : t0 to t1",
                      .verify = verifyCopy});
  context.registerOp({.name = "memref.view",
                      .operands = atLeast(2),
                      .results = 1,
                      .traits = kView,
                      .format = "% [ % ] [ %* ] {} : t0 to r",
                      .verify = verifyView});
  context.registerOp({.name = "memref.global",
                      .effect = Effect::Writes,
                      .verify = verifyGlobal,
                      .parse = parseGlobal,
                      .print = printGlobal});
  context.registerOp({.name = "memref.get_global",
                      .results = 1,
                      .format = "$name : r {}",
                      .verify = [](Op* op) { op->attr("name", AttrKind::Symbol); },
                      .symbol = "name"});
}

}  // namespace weft
