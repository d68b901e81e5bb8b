// Loads, stores and prefetches in C++, of scalars and of vectors.
#include "codegen/memory_emitter.h"
#include "ir/dialects/access.h"
#include "ir/dialects/shapes.h"
#include "ir/dialects/vector.h"
#include "ir/dialects/weft_attrs.h"
#include "ir/support.h"

namespace weft {
namespace {

// Whether `load_first` and `store_first` are one cheap instruction.
bool hasMaskedForm(const Target& target, Type vector) {
  return target.has(kMaskRegisters) && byteSize(vector.dtype()) >= 4 && vector.numBytes() == target.vectorBytes;
}

}  // namespace

std::string MemoryEmitter::elementOf(const Op* op, int position) {
  const View& view = viewOf(op->operand(position));
  const AffineExprs indices =
      mapped(op->operands(position + 1, count(view.dims)), [this](Value index) { return values_.indexOf(index); });
  return str("{}[{}]", view.pointer, offsetOf(view, indices));
}

void MemoryEmitter::requireWritable(const Op* op, int position) const {
  require(!viewOf(op->operand(position)).isConst, op, "writes to {}, which is constant",
          viewOf(op->operand(position)).pointer);
}

void MemoryEmitter::emitLoad(const Op* op) {
  const View& view = viewOf(op->operand(0));
  Expr element{.text = elementOf(op, 0), .readsMemory = !view.isConst, .hasLoad = true};
  if (op->type().isBool() && op->parentOp()->attr(kSimd)) element = expand("is_set($0)", {{element}});
  if (view.stored != op->type().dtype()) {
    const std::string stored = element.text;
    element = expand("$T($0)", {{element}, op->type(), op->type()});
    if (isUnsigned(view.stored)) element.asUnsigned = stored;
  }
  values_.define(op->result(), element);
}

void MemoryEmitter::emitStore(const Op* op) {
  requireWritable(op, 1);
  const std::string element = elementOf(op, 1);
  const DType stored = viewOf(op->operand(1)).stored;
  const std::string value = values_.exprOf(op->operand(0)).text;
  lines_.add(stored == op->operand(0).type().dtype() ? str("{} = {};", element, value)
                                                     : str("{} = {}({});", element, cppType(stored), value));
}

void MemoryEmitter::emitTakeNext(const Op* op) {
  values_.bind(op->result(), values_.declare("next", op->type(), {str("take_next(&{})", elementOf(op, 0))}));
}

void MemoryEmitter::emitUntilAligned(const Op* op) {
  values_.bindIndex(op->result(), values_.atom(str("until_aligned(&{})", elementOf(op, 0))));
}

void MemoryEmitter::emitPrefetch(const Op* op) {
  if (op->attr("far")) {
    const View& view = viewOf(op->operand(0));
    const AffineExprs indices = mapped(op->operands(1), [this](Value index) { return values_.indexOf(index); });
    return lines_.add(str("prefetch_far({}, {});", view.pointer, offsetOf(view, indices)));
  }
  const std::string element = elementOf(op, 0);
  lines_.add(op->attr("bytes_ahead") ? str("prefetch(&{}, {});", element, op->intAttr("bytes_ahead"))
                                     : str("__builtin_prefetch(&{});", element));
}

void MemoryEmitter::emitVectorAccess(const Op* op) {
  const Access access(op);
  const bool isLoad = !access.isStore();
  const int position = op->def().accessed;
  if (!isLoad) requireWritable(op, position);
  const Value data = isLoad ? access.rest() : access.data();
  const Value mask = access.mask();
  const Type type = access.data().type();
  const int64_t lanes = type.shape()[0];
  const std::string address = "&" + elementOf(op, position);
  if (mask && isGlobalReference(underlying(access.array()).definingOp())) file_.needs.names.insert("fixed_arrays");
  const bool mayChange = !viewOf(op->operand(position)).isConst;

  // In memory, a lane of a mask is a byte of 0 or 1.
  if (type.element().isBool() && lanes == paddedLanes(type) && !mask) {
    const std::string bytes = cppType(type, 8);
    if (!isLoad) {
      const Expr flags = expand(str("-__builtin_convertvector($0, {})", bytes), {{values_.exprOf(data)}});
      return lines_.add(str("store({}, {});", address, flags.text));
    }
    return values_.define(
        op->result(),
        {.text = str("{0}(load<{0}>({1}) != 0)", bytes, address), .readsMemory = mayChange, .maskBits = 8});
  }
  const bool isPlain = lanes == paddedLanes(type) && !type.element().isBool();
  if (isPlain && isLoad && mask && mask.definedBy("vector.broadcast")) {
    const Expr loaded{str("load<{}>({})", cppType(type), address), Precedence::Primary, mayChange};
    return values_.define(
        op->result(),
        expand("$0 ? $1 : $2", {{values_.stable(mask.definingOp()->operand(0)), loaded, values_.exprOf(data)}}));
  }
  if (isPlain && (!mask || mask.definedBy("vector.create_mask"))) {
    const AffineExpr valid = mask ? values_.indexOf(mask.definingOp()->operand(0)) : lanes;
    std::string function = isLoad ? "load" : "store";
    Strings arguments = {address};
    if (!mask) {
      function = isLoad                                         ? str("load<{}>", cppType(type))
                 : op->attr(kNonTemporal).scalar().asInt() != 0 ? "stream"
                                                                : "store";
    } else if (valid.asConstant() && !hasMaskedForm(*file_.target, type)) {
      function += str("_some<{}>", std::clamp<int64_t>(valid.constant(), 0, lanes));
    } else {
      function += "_first";
      arguments.push_back(values_.print(valid).text);
    }
    if (data) arguments.push_back(values_.exprOf(data).text);
    const std::string call = str("{}({})", function, join(arguments));
    if (!isLoad) return lines_.add(call + ";");
    return values_.define(op->result(),
                          {call, Precedence::Primary, mayChange || (data && values_.exprOf(data).readsMemory)});
  }
  emitLaneByLane(op, address, mask, data);
}

void MemoryEmitter::emitLaneByLane(const Op* op, const std::string& address, Value mask, Value data) {
  const bool isLoad = op->numResults() == 1;
  const Type type = isLoad ? op->type() : data.type();
  const Expr values = data ? values_.stable(data) : Expr();
  const Expr flags = mask ? values_.stable(mask) : Expr();
  const auto element = [&](const std::string& lane) { return Expr{str("({})[{}]", address, lane)}; };
  const auto isSet = [&](const std::string& lane) { return ValueEmitter::laneOf(flags, mask.type(), lane); };
  if (isLoad) {
    return values_.bind(op->result(), values_.buildLanes(type, [&](const std::string& lane) {
      return mask ? expand("$0 ? $T($1) : $2", {{isSet(lane), element(lane), ValueEmitter::laneOf(values, type, lane)},
                                                type.element(),
                                                type.element()})
                  : element(lane);
    }));
  }
  file_.names.scope([&] {
    const std::string lane = file_.names.claim("lane");
    lines_.add(str("for (int {0} = 0; {0} < {1}; ++{0}) {{", lane, type.shape()[0]));
    lines_.indented([&] {
      lines_.add(str("{}{} = {};", mask ? str("if ({}) ", isSet(lane).text) : "", element(lane).text,
                     ValueEmitter::laneOf(values, type, lane).text));
    });
    lines_.add("}");
  });
}

}  // namespace weft
