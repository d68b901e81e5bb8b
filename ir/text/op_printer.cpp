#include "ir/text/op_printer.h"

#include "ir/support.h"
#include "ir/text/syntax.h"

namespace weft {
namespace {

constexpr size_t kSpilledBytes = 1 << 16;

bool isValidName(std::string_view name) {
  return !name.empty() && (isDigit(name[0]) ? allOf(name, isDigit) : allOf(name, continuesName));
}

}  // namespace

OpPrinter& OpPrinter::operator<<(std::string_view text) {
  text_ += text;
  return *this;
}

OpPrinter& OpPrinter::operator<<(const Values& values) {
  for (const Value& value : values) *this << (&value == values.data() ? "" : ", ") << value;
  return *this;
}

void OpPrinter::endLine() {
  text_ += '\n';
  if (options_.sourceLines) options_.sourceLines->push_back(sourceLine_);
  if (!options_.spill || text_.size() < kSpilledBytes) return;
  options_.spill(text_);
  text_.clear();
}

void OpPrinter::continueLine() {
  endLine();
  text_.append(2 * depth_ + 4, ' ');
}

const char* OpPrinter::keep(std::string_view text) {
  auto* copy = static_cast<char*>(storage_.allocate(text.size() + 1, 1));
  *std::copy(text.begin(), text.end(), copy) = '\0';
  return copy;
}

bool OpPrinter::isTaken(std::string_view name) const {
  return taken_.find(std::hash<std::string_view>()(name), [&](const char* other) { return name == other; }) != nullptr;
}

void OpPrinter::reserve(const char* name) { taken_.insert(std::hash<std::string_view>()(name), name); }

const char* OpPrinter::freshName(Value value) {
  const bool isUsable = !options_.renumber && isValidName(value.name());
  if (isUsable && !isTaken(value.name())) return value.name().data();

  std::string stem;
  if (isUsable && value.isNamed()) stem = value.name();
  if (stem.empty() && !options_.renumber && value.type().isIndex() && value.constantInt()) {
    stem = str("c{}", *value.constantInt());
  }
  std::string name = stem;
  while (name.empty() || isTaken(name)) {
    name = stem.empty() ? std::to_string(nextNumber_++) : str("{}_{}", stem, ++lastSuffix_[stem]);
  }
  return keep(name);
}

std::string_view OpPrinter::nameOf(Value value) {
  if (!value) return "<null>";
  if (!names_[value.id()]) reserve(names_[value.id()] = freshName(value));
  return names_[value.id()];
}

// Neighbours with one name form a group, `%r:2`. Returns the names, which come into scope only after the op.
std::vector<const char*> OpPrinter::nameResults(Op* op) {
  std::vector<const char*> groups;
  const size_t scope = taken_.size();
  for (int first = 0, last = 0; first < op->numResults(); first = last) {
    while (last < op->numResults() && (options_.renumber || op->result(last).name() == op->result(first).name()))
      ++last;
    const char* name = groups.emplace_back(freshName(op->result(first)));
    if (last < op->numResults()) reserve(name);
    *this << (first == 0 ? "%" : ", %") << name;
    names_[op->result(first).id()] = name;
    if (last - first == 1) continue;
    *this << str(":{}", last - first);
    for (int at = first; at < last; ++at) names_[op->result(at).id()] = keep(str("{}#{}", name, at - first));
  }
  taken_.truncate(scope);
  if (!groups.empty()) *this << " = ";
  return groups;
}

void OpPrinter::operation(Op* op) {
  if (options_.sourceLines) sourceLine_ = op->location().lineOfText();
  if (op->has(kIsolated)) {
    nextNumber_ = 0;
    lastSuffix_.clear();
  }
  text_.append(2 * static_cast<size_t>(depth_), ' ');
  const std::vector<const char*> resultNames = nameResults(op);
  const size_t scope = taken_.size();
  const OpDef& def = op->def();
  if (options_.generic || (!def.print && def.format.empty())) {
    genericForm(op);
  } else {
    const bool isShortened = op->is("builtin.module") || (op->is("func.return") && op->parentOp()->is("func.func"));
    *this << (isShortened ? op->name().substr(op->name().find('.') + 1) : op->name());
    def.print ? def.print(*this, op) : formatted(op);
  }
  if (const auto [file, offset] = op->location(); file && options_.locations)
    *this << str(" loc({}:{}:{})", weft::quoted(file->name()), file->lineAt(offset), file->columnAt(offset));
  taken_.truncate(scope);
  for (const char* name : resultNames) reserve(name);
  endLine();
}

void OpPrinter::genericForm(Op* op) {
  *this << quoted(op->name()) << "(" << op->operands() << ")";
  if (const Attr properties = op->attr(kProperties)) *this << " <" << dictionaryText(properties.entries()) << ">";
  for (Region*& inner : op->regions()) {
    *this << (&inner == op->regions().data() ? " (" : ", ");
    region(*inner, true);
  }
  if (!op->regions().empty()) *this << ")";
  OpState shown{.attrs = op->attrs().entries()};
  shown.setAttr(kProperties, {});
  if (op->def().segments) {
    shown.setAttr("operandSegmentSizes", Attr::intArray(Type::of(op->context(), DType::I32), op->def().segments(op)));
  }
  if (!shown.attrs.empty()) *this << " " << dictionaryText(shown.attrs);
  *this << " : " << Type::function(op->context(), typesOf(op->operands()), typesOf(op->results()));
}

void OpPrinter::formatted(Op* op) {
  const std::string_view format = op->def().format;
  int next = 0;
  bool afterBracket = false;
  forEachDirective(format, [&](std::string_view directive) {
    if (directive == "{}") {
      NamedAttrs others = op->attrs().entries();
      std::erase_if(others, [&](const NamedAttr& attr) { return contains(split(format, ' '), "$" + attr.name); });
      if (!others.empty()) *this << " " << dictionaryText(others);
      return;
    }
    const bool isTight = directive.size() == 1 && contains(std::string_view(",()[]"), directive[0]);
    if (!isTight && !afterBracket) text_ += ' ';
    afterBracket = directive == "(" || directive == "[";
    if (directive == "%") {
      *this << op->operand(next++);
    } else if (directive == "%*") {
      *this << op->operands(next);
    } else if (directive == "r") {
      *this << op->type();
    } else if (directive == "t*") {
      *this << typesOf(op->operands());
    } else if (directive == "f") {
      *this << Type::function(op->context(), typesOf(op->operands()), typesOf(op->results()));
    } else if (const int position = typeDirective(directive); position >= 0) {
      *this << op->operand(position).type();
    } else if (directive[0] == '$') {
      const Attr value = op->attr(directive.substr(1));
      *this << (value.isInteger() ? std::to_string(value.scalar().asInt()) : value.str());
    } else {
      *this << directive;
    }
  });
}

void OpPrinter::typedOperands(const Values& values) { *this << values << " : " << typesOf(values); }

void OpPrinter::mixedList(const Ints& numbers, const Op* op, int& next) {
  const auto itemText = [&](int64_t number) {
    return number == dynamic ? str("%{}", nameOf(op->operand(next++))) : std::to_string(number);
  };
  *this << "[" << join(mapped(numbers, itemText)) << "]";
}

void OpPrinter::bindings(const Values& arguments, const Values& values, bool withTypes) {
  *this << "(";
  for (size_t at = 0; at < values.size(); ++at) {
    *this << (at == 0 ? "" : ", ") << arguments[at] << " = " << values[at];
    if (withTypes) *this << ": " << values[at].type();
  }
  *this << ")";
}

void OpPrinter::loopHeader(const Op* loop, int rank) {
  *this << " (" << subrange(loop->body().arguments(), 0, rank) << ") = (" << loop->operands(0, rank) << ") to ("
        << loop->operands(rank, rank) << ") step (" << loop->operands(2 * rank, rank) << ")";
}

void OpPrinter::attributes(const Op* op, std::initializer_list<std::string_view> shown, std::string_view prefix) {
  NamedAttrs others = op->attrs().entries();
  std::erase_if(others, [&](const NamedAttr& attr) { return contains(shown, attr.name); });
  if (!others.empty()) *this << prefix << dictionaryText(others);
}

void OpPrinter::region(const Region& region, bool withLabel) {
  const size_t scope = taken_.size();
  const int line = sourceLine_;
  const std::string indent(2 * static_cast<size_t>(depth_), ' ');
  *this << "{";
  endLine();
  // To MLIR, a region without ops has no block unless a label says so.
  if (withLabel && region.empty() && region.parentOp()->has(kTerminator)) {
    *this << indent << "^bb0:";
    endLine();
  }
  if (withLabel && region.numArguments() > 0) {
    *this << indent << "^bb0(";
    for (Value argument : region.arguments()) {
      *this << (argument.position() == 0 ? "" : ", ") << argument << ": " << argument.type();
    }
    *this << "):";
    endLine();
  }
  ++depth_;
  for (Op* op : region) {
    const bool isLeftOut = !withLabel && op->numOperands() == 0 && isImplicit(op->name()) && !op->attrs();
    if (!isLeftOut) operation(op);
  }
  --depth_;
  *this << indent << "}";
  sourceLine_ = line;
  taken_.truncate(scope);
}

std::string OpPrinter::print(Op* op) {
  if (op->parent() || !op->is("builtin.module")) {
    operation(op);
  } else {
    for (Op* inner : op->body()) operation(inner);
  }
  return std::move(text_);
}

OpPrinter& OpPrinter::operator<<(const Types& types) { return *this << join(types); }

// Each op's own syntax prints its attributes, so those to elide are swapped for the time being.
std::string print(Op* op, const PrintOptions& options) {
  std::vector<std::pair<Op*, NamedAttr>> hidden;
  for (Op* inner : options.elides ? op->collect() : Ops()) {
    for (const NamedAttr& entry : inner->attrs().entries()) {
      if (entry.value.is(AttrKind::Dense) && options.elides(entry.value)) hidden.emplace_back(inner, entry);
    }
  }
  for (const auto& [inner, entry] : hidden) {
    const std::string type = inner->numResults() > 0 ? str(" : {}", entry.value.type()) : "";
    inner->setAttr(entry.name, Attr::foreign(op->context(), str("{}{}", kElided, type)));
  }
  std::string text = OpPrinter(op->context(), options).print(op);
  for (const auto& [inner, entry] : hidden) inner->setAttr(entry.name, entry.value);
  return text;
}

}  // namespace weft
