#include "codegen/memory_emitter.h"

#include "ir/dialects/access.h"
#include "ir/dialects/array.h"
#include "ir/dialects/loops.h"
#include "ir/dialects/shapes.h"
#include "ir/support.h"

namespace weft {
namespace {

// A `memref.alloca` of the user's may be far larger than those of `plan-memory`, but must fit a thread's stack.
constexpr int64_t kLargestAlloca = 64 * 1024;

std::string pointerType(DType element, bool isConst) { return str("{}{}*", isConst ? "const " : "", cppType(element)); }

bool isOnlyWritten(Value memref) {
  return memref.allUses([](const Use& use) {
    return use.user()->has(kView) ? isOnlyWritten(use.user()->result()) : isScalarStore(use.user());
  });
}

// Whether the first use of an array on the stack is a loop with as many stores as it has elements. Any other gets an
// initializer, since host compilers may warn that it is read unset.
bool isFilledFirst(Value memref) {
  const auto beside = [&](const Use* use) { return use->user()->ancestorIn(memref.region()); };
  const std::vector<Use*> uses = memref.uses();
  if (uses.empty()) return false;
  const Use* first =
      std::ranges::min(uses, [&](const Use* left, const Use* right) { return beside(left)->isBefore(beside(right)); });
  if (!isScalarStore(first->user()) || std::ranges::count(uses, beside(first), beside) > 1) return false;
  Index stores = 1;
  for (Op* outer = first->user()->parentOp(); outer != memref.region()->parentOp(); outer = outer->parentOp())
    stores = outer->has(kLoop) && !mayExit(Loop(outer)) ? stores * Loop(outer).range().trips() : 0;
  return stores == memref.type().numElements();
}

}  // namespace

View View::dense(std::string pointer, DType stored, bool isConst, const AffineExprs& sizes) {
  View view{std::move(pointer), stored, isConst, std::vector<Axis>(sizes.size()), std::vector<Dim>(sizes.size())};
  AffineExpr stride = 1;
  for (int axis = count(sizes) - 1; axis >= 0; --axis) {
    view.axes[axis] = {0, stride};
    view.dims[axis] = {axis, 1, sizes[axis]};
    stride = sizes[axis] * stride;
  }
  return view;
}

Variables MemoryEmitter::bindVariables(Value value, std::string_view name, bool isConst, bool isDense) {
  const Type type = value.type();
  const std::string variable = file_.names.claim(name);
  if (!type.isMemRef()) {
    values_.bind(value, {variable});
    return {{cppType(type), variable}};
  }
  Variables variables = {{pointerType(type.dtype(), isConst), variable}};
  const auto known = [&](const Ints& numbers, bool areStrides) {
    return mapped(iota(type.rank()), [&](int64_t axis) -> AffineExpr {
      if (numbers[axis] != dynamic) return numbers[axis];
      const std::string wanted = areStrides ? str("{:.24}_stride{}", variable, axis) : nameOfExtent(variable, axis);
      variables.push_back({"int64_t", file_.names.claim(wanted)});
      return values_.atom(variables.back().name);
    });
  };
  View& view = views_[value] = View::dense(variable, type.dtype(), isConst, known(type.shape(), false));
  if (!type.hasLayout() || isDense) return variables;
  const AffineExprs strides = known(type.layout().strides, true);
  for (int axis = 0; axis < type.rank(); ++axis) view.axes[axis].stride = strides[axis];
  return variables;
}

Variables MemoryEmitter::bindBlock(Value block, std::string_view name, bool isConst) {
  Variables variables = {{isConst ? "const void*" : "void*", file_.names.claim(name)}};
  if (!block.type().isStatic()) variables.push_back({"int64_t", file_.names.claim(str("{}_bytes", name))});
  const AffineExpr size =
      block.type().isStatic() ? AffineExpr(block.type().numBytes()) : values_.atom(variables[1].name);
  const std::string bytes = str("static_cast<{}>({})", pointerType(DType::I8, isConst), variables[0].name);
  views_[block] = View::dense(bytes, DType::I8, isConst, {size});
  return variables;
}

void MemoryEmitter::bindAlike(Value value, Value other) {
  if (!value.type().isMemRef()) return values_.bind(value, values_.exprOf(other));
  views_[value] = viewOf(other);
}

Strings MemoryEmitter::flatten(Value value, bool isConst) {
  const Type type = value.type();
  if (!type.isMemRef()) return {values_.storable(value).text};
  const View& view = viewOf(value);
  Strings parts = {addressOf(view, AffineExprs(type.rank()))};
  if (view.stored != type.dtype())
    parts[0] = str("reinterpret_cast<{}>({})", pointerType(type.dtype(), view.isConst), parts[0]);
  if (view.isConst && !isConst) parts[0] = str("const_cast<{}>({})", pointerType(type.dtype(), false), parts[0]);
  for (int dim = 0; dim < type.rank(); ++dim) {
    if (type.shape()[dim] == dynamic) parts.push_back(values_.print(view.dims[dim].size).text);
  }
  for (int dim = 0; type.hasLayout() && dim < type.rank(); ++dim) {
    if (type.layout().strides[dim] == dynamic) parts.push_back(values_.print(view.stride(dim)).text);
  }
  return parts;
}

AffineExprs MemoryEmitter::sizesOf(Type type, const Values& dynamicSizes) {
  auto next = dynamicSizes.begin();
  return mapped(type.shape(),
                [&](int64_t extent) { return extent == dynamic ? values_.indexOf(*next++) : AffineExpr(extent); });
}

// One term for each axis, as in `(i0 + i) * 512 + j`.
std::string MemoryEmitter::offsetOf(const View& view, const AffineExprs& indices) const {
  std::vector<View::Axis> axes = view.axes;
  for (int dim = 0; dim < count(indices); ++dim)
    axes[view.dims[dim].axis].offset = axes[view.dims[dim].axis].offset + indices[dim] * view.dims[dim].step;
  Strings terms;
  for (const auto& [index, stride] : axes) {
    if (index * stride == 0) continue;
    const bool isSum = count(index.terms()) + (index.constant() != 0 ? 1 : 0) > 1;
    const bool keepsFactors = !(stride == 1) && !index.asConstant() && (isSum || !stride.asConstant());
    terms.push_back((keepsFactors ? expand("$0 * $1", {{values_.print(index), values_.print(stride)}})
                                  : values_.print(index * stride))
                        .text);
  }
  return terms.empty() ? "0" : replaceAll(join(terms, " + "), "+ -", "- ");
}

std::string MemoryEmitter::addressOf(const View& view, const AffineExprs& indices) const {
  const std::string offset = offsetOf(view, indices);
  return offset == "0" ? view.pointer : str("&{}[{}]", view.pointer, offset);
}

// A pointer to the start of the source, under the memref's name if it needs one of its own.
std::string MemoryEmitter::pointerFor(Value memref, const View& source) {
  std::string address = addressOf(source, AffineExprs(source.dims.size()));
  if (address == source.pointer) return address;
  std::string name = file_.names.claim(memref.nameOr(source.pointer + "_part"));
  lines_.declare(name, str("{} const {} = {};", pointerType(source.stored, source.isConst), name, address));
  return name;
}

void MemoryEmitter::emitAllocation(const Op* op) {
  const Value memref = op->result();
  const Type type = op->type();
  const AffineExprs sizes = sizesOf(type, op->operands());
  if (const auto result = provided_.find(memref); result != provided_.end()) {
    views_[memref] = View::dense(result->second.first, result->second.second, false, sizes);
    return;
  }
  const std::string name = file_.names.claim(memref.nameOr("temporary"));
  const std::string element = cppType(type.dtype());
  views_[memref] = View::dense(name, type.dtype(), false, sizes);
  if (!op->has(kMayFail)) {
    file_.needs.names.insert("fixed_arrays");
    require(type.isStatic() && type.numBytes() <= kLargestAlloca, op, "is too large for the stack; run --plan-memory");
    return lines_.declare(name, str("{}{} {}[{}]{};", isOnlyWritten(memref) ? "[[maybe_unused]] " : "", element, name,
                                    std::max<int64_t>(1, type.numElements()), isFilledFirst(memref) ? "" : " = {}"));
  }
  Expr bytes = values_.print(byteSize(type.dtype()));
  for (const AffineExpr& size : sizes) bytes = expand("mul_sizes($0, $1)", {{bytes, values_.print(size)}});
  lines_.declare(name, str("{0}* const {1} = heap.allocate<{0}>({2});", element, name, bytes.text), false);
  lines_.add(str("if (!{}) return fail(kNoMemory, \"there is no memory for %lld bytes\", {});", name, bytes.text));
}

void MemoryEmitter::emitDealloc(const Op* op) {
  const Value origin = underlying(op->operand(0));
  const Op* source = origin.definingOp() ? origin.definingOp() : origin.region()->parentOp();
  if ((source->is("memref.alloc") && !provided_.contains(origin)) || source->has(kSequential) || source->has(kBranches))
    lines_.add(str("heap.release({});", viewOf(origin).pointer));
}

void MemoryEmitter::emitArena(const Op* op) {
  const AffineExpr size = values_.indexOf(op->operand(0));
  const std::string bytes = values_.print(size).text;
  const std::string arena = file_.names.claim("arena");
  const std::string name = file_.names.claim(op->result().nameOr("scratch"));
  lines_.declare(arena, str("const Arena {}({});", arena, bytes), false);
  lines_.declare(name, str("int8_t* const {} = {}.data();", name, arena), false);
  lines_.add(
      str("if (!{}) return fail(kNoMemory, \"there is no memory for %lld bytes of temporaries\", {});", name, bytes));
  views_[op->result()] = View::dense(name, DType::I8, false, {size});
}

void MemoryEmitter::emitGlobal(const Op* op) {
  const auto& [name, isConst] = globals_.at(op->attr("name").text());
  views_[op->result()] = View::dense(name, op->type().dtype(), isConst, sizesOf(op->type(), {}));
}

void MemoryEmitter::emitBytesView(const Op* op) {
  const View& bytes = viewOf(op->operand(0));
  const std::string address = addressOf(bytes, {values_.indexOf(op->operand(1))});
  const std::string name = file_.names.claim(op->result().nameOr("temporary"));
  const std::string type = pointerType(op->type().dtype(), bytes.isConst);
  lines_.declare(name, str("{0} const {1} = reinterpret_cast<{0}>({2});", type, name, address));
  views_[op->result()] = View::dense(name, op->type().dtype(), bytes.isConst, sizesOf(op->type(), op->operands(2)));
}

void MemoryEmitter::emitSubview(const Op* op) {
  View view = viewOf(op->operand(0));
  int next = 1;
  const auto list = [&](std::string_view attr) {
    return mapped(op->attr(attr).ints(), [&](int64_t number) {
      return number == dynamic ? values_.indexOf(op->operand(next++)) : AffineExpr(number);
    });
  };
  const AffineExprs offsets = list("static_offsets");
  const AffineExprs sizes = list("static_sizes");
  const AffineExprs steps = list("static_strides");
  for (int at = 0; at < count(view.dims); ++at) {
    View::Dim& dim = view.dims[at];
    view.axes[dim.axis].offset = view.axes[dim.axis].offset + offsets[at] * dim.step;
    dim = {dim.axis, dim.step * steps[at], sizes[at]};
  }
  view.dims = mapped(keptAxes(op), [&](int64_t at) { return view.dims[at]; });
  if (op->result().isNamed() && op->result().name() != underlying(op->result()).name()) {
    view.pointer = pointerFor(op->result(), view);
    for (View::Axis& axis : view.axes) axis.offset = 0;
  }
  views_[op->result()] = view;
}

void MemoryEmitter::emitReshape(const Op* op) {
  const View source = viewOf(op->operand(0));
  const Groups groups = groupsOf(op);
  const bool splits = expands(op);
  View view = View::dense(pointerFor(op->result(), source), source.stored, source.isConst,
                          splits ? sizesOf(op->type(), op->operands(1)) : AffineExprs(groups.size(), 1));
  for (int group = 0; group < count(groups); ++group) {
    AffineExpr stride = splits ? source.stride(group) : 1;
    for (auto axis = groups[group].rbegin(); splits && axis != groups[group].rend(); ++axis) {
      view.axes[*axis].stride = stride;
      stride = stride * view.dims[*axis].size;
    }
    for (int64_t axis : splits ? Ints() : groups[group]) {
      view.dims[group].size = view.dims[group].size * source.dims[axis].size;
      if (op->operand(0).type().shape()[axis] != 1 || axis == groups[group][0])
        view.axes[group].stride = source.stride(static_cast<int>(axis));
    }
  }
  views_[op->result()] = view;
}

void MemoryEmitter::emitCast(const Op* op) {
  if (!compatible(op->operand(0).type(), op->type())) requireSignCast(op);
  const Type to = op->type();
  View view = viewOf(op->operand(0));
  for (int dim = 0; dim < to.rank(); ++dim) {
    if (to.shape()[dim] != dynamic) view.dims[dim].size = to.shape()[dim];
  }
  views_[op->result()] = view;
}

void MemoryEmitter::emitDim(const Op* op) {
  const View& view = viewOf(op->operand(0));
  if (const auto axis = op->operand(1).constantInt()) {
    const AffineExpr size = view.dims.at(*axis).size;
    return values_.bindIndex(
        op->result(), op->result().isNamed()
                          ? values_.atom(values_.declare(op->result().name(), op->type(), values_.print(size)).text)
                          : size);
  }
  const Expr axis = values_.stable(op->operand(1));
  Expr size{"0"};
  for (int dim = count(view.dims) - 1; dim >= 0; --dim)
    size = expand(str("$0 == {} ? $1 : $2", dim), {{axis, values_.print(view.dims[dim].size), size}});
  values_.define(op->result(), size);
}

bool MemoryEmitter::emit(const Op* op) {
  struct Row {
    std::string_view name;
    void (MemoryEmitter::*emit)(const Op*);
  };
  using Self = MemoryEmitter;
  static constexpr Row kRows[] = {{"memref.load", &Self::emitLoad},
                                  {"memref.store", &Self::emitStore},
                                  {"memref.subview", &Self::emitSubview},
                                  {"memref.dim", &Self::emitDim},
                                  {"memref.alloc", &Self::emitAllocation},
                                  {"memref.alloca", &Self::emitAllocation},
                                  {"memref.dealloc", &Self::emitDealloc},
                                  {"memref.view", &Self::emitBytesView},
                                  {"memref.cast", &Self::emitCast},
                                  {"memref.expand_shape", &Self::emitReshape},
                                  {"memref.collapse_shape", &Self::emitReshape},
                                  {"memref.get_global", &Self::emitGlobal},
                                  {"weft.arena", &Self::emitArena},
                                  {"weft.prefetch", &Self::emitPrefetch},
                                  {"weft.take_next", &Self::emitTakeNext},
                                  {"weft.until_aligned", &Self::emitUntilAligned},
                                  {"vector.load", &Self::emitVectorAccess},
                                  {"vector.store", &Self::emitVectorAccess},
                                  {"vector.maskedload", &Self::emitVectorAccess},
                                  {"vector.maskedstore", &Self::emitVectorAccess},
                                  {"builtin.unrealized_conversion_cast", &Self::emitCast}};
  const Row* row = findNamed(kRows, op->name());
  if (row) (this->*row->emit)(op);
  return row != nullptr;
}

}  // namespace weft
