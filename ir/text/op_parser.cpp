#include "ir/text/op_parser.h"

#include "ir/dialects/func.h"
#include "ir/limits.h"
#include "ir/support.h"
#include "ir/text/migration.h"
#include "ir/text/syntax.h"
#include "ir/text/text.h"

namespace weft {
namespace {

// MLIR writes these on ops that weft knows. Operand groups follow from the rest of the op, and the flags only
// permit liberties that weft never takes.
constexpr std::string_view kIgnoredAttrs[] = {"operandSegmentSizes", "operand_segment_sizes", "overflowFlags",
                                              "isExact", "linalg.memoized_indexing_maps"};

void refuseOtherEncodings(const SourceFile& file) {
  const std::string_view text = file.text();
  if (text.starts_with("\xFF\xFE") || text.starts_with("\xFE\xFF") ||
      text.substr(0, 2).find('\0') != std::string::npos) {
    fail(Location{&file, 0}, "this file is in UTF-16; save it as UTF-8");
  }
  if (text.starts_with("ML\xEFR")) {
    fail(Location{&file, 0}, "this file is MLIR bytecode; weft reads text, which mlir-opt can print from it");
  }
}

void parseForeignConstant(OpParser& parser, OpState& state) {
  parser.attributes(state);
  if (!state.attrs.empty()) {
    parser.expect(":");
    state.resultTypes = {parser.type()};
    return;
  }
  state.setAttr("value", parser.attribute());
  if (!state.attr("value").is(AttrKind::Dense)) fail("'{}' needs dense<> elements", state.def->name);
  state.resultTypes = {state.attr("value").type()};
}

void parseForeignReturn(OpParser& parser, OpState& state) { parser.typedOperands(state); }

struct ForeignSyntax {
  std::string_view name;
  void (*parse)(OpParser&, OpState&);
};

// Foreign ops that their own tools never print in generic form. They are kept like any other foreign op.
constexpr ForeignSyntax kForeignSyntax[] = {{"onnx.Constant", parseForeignConstant},
                                            {"onnx.Return", parseForeignReturn}};

std::string_view dialectOf(std::string_view opName) { return opName.substr(0, opName.find('.')); }

// Within a dialect only the rest of the name counts, and `reduce_sum` is nearer to `sum` than `sub` is.
std::string suggestOp(std::string_view name, const Strings& known) {
  const std::string prefix = str("{}.", dialectOf(name));
  const std::string_view wanted = name.substr(std::min(prefix.size(), name.size()));
  Strings siblings;
  for (const std::string& other : known) {
    if (!other.starts_with(prefix)) continue;
    if (contains(split(siblings.emplace_back(other.substr(prefix.size())), '_'), wanted))
      return suggest(other, {other});
  }
  if (siblings.empty()) return suggest(name, known + Strings{"return", "module", "call"});
  return replaceAll(suggest(wanted, siblings), "mean '", "mean '" + prefix);
}

}  // namespace

Op* OpParser::file() {
  Op* module = createModule(context(), location());
  region_ = &module->body();
  while (!atEnd()) {
    if (!acceptResources() && !acceptAlias()) operation();
  }
  // The aliases for locations stand at the end. Ops that the syntax implies go with the op that they belong to.
  for (const auto& [op, written] : located_) {
    const Location start = op->location();
    const Location place = resolveLocation(written, start);
    op->walk([&](Op* inner) {
      if (place && inner->location().file == start.file && inner->location().offset == start.offset)
        inner->setLocation(place);
    });
  }
  return module;
}

void OpParser::operation() {
  const Location start = opStart_ = location();
  std::vector<ResultGroup> groups;
  if (peek() == '%') {
    do {
      groups.push_back({argument(), accept(":") ? integer() : 1});
    } while (accept(","));
    expect("=");
  }

  const Location nameStart = location();
  const bool isGeneric = peek() == '"';
  if (!isGeneric && !isLetter(peek())) failExpecting("an op");
  OpState state{isGeneric ? &definition(nameStart, string(), true) : &definition(nameStart, word(), false), start};
  withLocation(start, [&] {
    if (isGeneric) {
      genericForm(state);
    } else if ((state.def->traits & kForeign) != 0) {
      findNamed(kForeignSyntax, state.def->name)->parse(*this, state);
    } else if (state.def->parse) {
      state.def->parse(*this, state);
    } else {
      formatted(state);
    }
    if (!isGeneric && state.resultTypes.empty() && state.def->infer) state.resultTypes = {state.def->infer(state)};
  });
  const Location written = skipLocation();
  if ((state.def->traits & kForeign) == 0) {
    std::erase_if(state.attrs, [](const NamedAttr& attr) {
      return contains(kIgnoredAttrs, attr.name) || (attr.name == "fastmath" && attr.value.text().ends_with("<none>"));
    });
  }
  migrateAttrs(state);
  Op* op = Op::create(state);
  op->moveTo(*region_);
  if (written) located_.emplace_back(op, written);
  nameResults(op, groups);
}

const OpDef& OpParser::definition(Location start, std::string_view name, bool isGeneric) {
  const OpDef* def = context().findOp(migratedName(name));
  if (!def && !isGeneric) def = context().findOp(expandShorthand(name));
  if (def && (isGeneric || def->parse || !def->format.empty())) return *def;
  if (def) fail(start, "'{}' has only the generic form: \"{}\"(...) : (...) -> ...", name, name);
  const bool isReadable = isGeneric || findNamed(kForeignSyntax, name) != nullptr;
  if (isReadable && name.find('.') != std::string_view::npos && !contains(Strings{"array", "weft"}, dialectOf(name))) {
    return context().foreignOp(name);
  }
  const Strings known = mapped(context().registeredOps(), [](const OpDef* other) { return other->name; });
  const std::string hint = suggestOp(name, known);
  const bool isOurs = anyOf(known, [&](const std::string& other) { return dialectOf(other) == dialectOf(name); });
  if (isOurs || !hint.empty() || name.find('.') == std::string_view::npos) {
    fail(start, "the op '{:.80}' is unknown or not supported{}", name, hint);
  }
  fail(start, "the dialect '{}' is not supported; '{}' can only be kept in generic form", dialectOf(name), name);
}

void OpParser::genericForm(OpState& state) {
  state.operands = operands("(", ")");
  if (isNext("[")) fail(location(), "branches between blocks are not supported: a region has one block");
  if (accept("<")) {
    state.attrs = dictionary();
    expect(">");
    if ((state.def->traits & kForeign) != 0) state.attrs = {{kProperties, Attr::dictionary(context(), state.attrs)}};
  }
  if (isNext("(")) list("(", ")", [&] { region(state); });
  attributes(state);
  expect(":");
  opStart_ = state.location;
  const Location start = location();
  const Type signature = type();
  if (signature.kind() != TypeKind::Function) fail(start, "expected the op's type, as (operands) -> results");
  if (signature.inputs().size() != state.operands.size()) {
    fail(start, "the op has {}, but its type lists {}", counted(count(state.operands), "operand"),
         signature.inputs().size());
  }
  for (int at = 0; at < count(state.operands); ++at) {
    state.operands[at] = coerce(state.operands[at], signature.inputs()[at], start);
  }
  state.resultTypes = signature.results();
}

void OpParser::formatted(OpState& state) {
  forEachDirective(state.def->format, [&](std::string_view directive) {
    if (directive == "%") {
      state.operands.push_back(operand());
    } else if (directive == "%*") {
      append(state.operands, operands());
    } else if (directive == "{}") {
      attributes(state);
    } else if (directive == "r") {
      state.resultTypes = {type()};
    } else if (directive == "t*") {
      operandTypes(state);
    } else if (directive == "f") {
      expect("(");
      operandTypes(state);
      expect(")");
      expect("->");
      state.resultTypes = resultTypes();
    } else if (const int position = typeDirective(directive); position >= 0) {
      state.operands.at(position) = typed(state.operands.at(position));
    } else if (directive[0] == '$') {
      state.setAttr(directive.substr(1), isDigit(peek()) ? Attr::integer(context(), integer()) : attribute());
    } else {
      expect(directive);
    }
  });
}

void OpParser::nameResults(Op* op, const std::vector<ResultGroup>& groups) {
  int64_t named = 0;
  for (const ResultGroup& group : groups) named += std::clamp<int64_t>(group.size, 0, INT32_MAX);
  const bool hasEmptyGroup = anyOf(groups, [](const ResultGroup& group) { return group.size < 1; });
  if (groups.empty()) return;
  require(named == op->numResults() && !hasEmptyGroup, op, "gives {}, but {} are named",
          counted(op->numResults(), "result"), named);
  int position = 0;
  for (const ResultGroup& group : groups) {
    define(group.name, op->result(position));
    for (int64_t at = 0; at < group.size; ++at) {
      if (at > 0) op->result(position).named(group.name.name);
      ++position;
    }
  }
}

const Value* OpParser::lookUp(std::string_view name) const {
  return values_.find(
      std::hash<std::string_view>()(name), [&](Value value) { return value.name() == name; }, visibleFrom_);
}

void OpParser::define(const Argument& name, Value value) {
  if (lookUp(name.name)) fail(name.location, "%{} is defined twice", name.name);
  values_.insert(std::hash<std::string_view>()(name.name), value.named(name.name));
}

Value OpParser::operand() {
  const Location start = location();
  if (isDigit(peek()) || peek() == '-')
    fail(start, "expected a value; a number needs a line such as %c = arith.constant 2.0 : f32");
  const std::string_view name = nameAfter('%');
  const Value* found = lookUp(name);
  if (!found) {
    Strings known;
    for (size_t at = visibleFrom_; at < values_.size(); ++at) known.push_back(str("%{}", values_[at].name()));
    fail(start, "%{} is not defined here{}", name, suggest(str("%{}", name), known));
  }
  if (!touches('#')) return *found;
  expect("#");
  const int64_t offset = integer();
  const Op* op = found->definingOp();
  const bool exists = op && offset >= 0 && offset < op->numResults() - found->position();
  const Value picked = offset == 0 ? *found
                       : exists    ? op->result(found->position() + static_cast<int>(offset))
                                   : Value();
  if (!picked || picked.name() != name) fail(start, "%{} has no result #{}", name, offset);
  return picked;
}

Values OpParser::operands() {
  Values all;
  if (peek() != '%') return all;
  do {
    all.push_back(operand());
  } while (accept(","));
  return all;
}

Values OpParser::operands(std::string_view open, std::string_view close) {
  Values all;
  list(open, close, [&] { all.push_back(operand()); });
  return all;
}

// The type of an array op's result is often left unwritten, so its users may spell it with other `?`s.
Value OpParser::coerce(Value value, Type written, Location where) {
  if (value.type() == written) return value;
  const Op* source = value.definingOp();
  if (!source || !source->has(kRefinesShapes) || !written.isTensor() || !compatible(value.type(), written)) {
    fail(where, "%{} has the type {}, not {}", value.name(), value.type(), written);
  }
  return Builder(context(), *region_, opStart_).create("tensor.cast", {value}, {written})->result().namedAfter(value);
}

Value OpParser::typed(Value value) {
  const Location start = location();
  return coerce(value, type(), start);
}

void OpParser::operandTypes(OpState& state, int first) {
  for (int at = first; at < count(state.operands); ++at) {
    if (at > first) expect(",");
    state.operands[at] = typed(state.operands[at]);
  }
}

int OpParser::typedOperands(OpState& state) {
  const int first = count(state.operands);
  append(state.operands, operands());
  if (count(state.operands) > first) expect(":");
  operandTypes(state, first);
  return count(state.operands) - first;
}

Ints OpParser::mixedList(OpState& state) {
  Ints numbers;
  list("[", "]", [&] {
    const bool isValue = peek() == '%';
    if (isValue) state.operands.push_back(operand());
    numbers.push_back(isValue ? dynamic : integer());
  });
  return numbers;
}

int OpParser::bindings(OpState& state, Arguments& arguments, bool withTypes) {
  const int before = count(arguments);
  list("(", ")", [&] {
    arguments.push_back(argument());
    expect("=");
    Value value = operand();
    if (withTypes) {
      expect(":");
      value = typed(value);
    }
    arguments.back().type = value.type();
    state.operands.push_back(value);
  });
  return count(arguments) - before;
}

OpParser::Arguments OpParser::loopHeader(OpState& state) {
  Arguments variables;
  list("(", ")", [&] { variables.push_back(argument(Type::index(context()))); });
  for (std::string_view keyword : {"=", "to", "step"}) {
    expect(keyword);
    const Location start = location();
    const Values bounds = operands("(", ")");
    if (bounds.size() != variables.size()) {
      fail(start, "the loop has {}, but this list has {}", counted(count(variables), "variable"), bounds.size());
    }
    append(state.operands, bounds);
  }
  return variables;
}

void OpParser::attributes(OpState& state) {
  if (peek() != '{') return;
  const Location start = location();
  const NamedAttrs earlier = state.attrs;
  for (const NamedAttr& attr : dictionary()) {
    if (findNamed(earlier, attr.name)) fail(start, "the attribute '{}' is given twice", attr.name);
    state.attrs.push_back(attr);
  }
}

OpParser::Argument OpParser::argument(Type type) {
  const Location start = location();
  const Argument read{nameAfter('%'), start, type};
  skipLocation();
  return read;
}

void OpParser::blockLabel(Region& region) {
  nameAfter('^');
  if (isNext("(")) {
    list("(", ")", [&] {
      const Argument name = argument();
      expect(":");
      define(name, region.addArgument(type()));
      skipLocation();
    });
  }
  expect(":");
}

Region* OpParser::region(OpState& state, const Arguments& arguments) {
  const auto outside = std::tuple(region_, visibleFrom_);
  const size_t outerValues = values_.size();
  if ((state.def->traits & kIsolated) != 0) visibleFrom_ = outerValues;
  Region* inner = region_ = state.regions.emplace_back(Region::create(context()));
  for (const Argument& name : arguments) define(name, inner->addArgument(name.type));

  expect("{");
  if (peek() == '^' && arguments.empty()) blockLabel(*inner);
  nested([&] {
    while (!accept("}")) {
      if (peek() == '^') fail(location(), "regions with several blocks are not supported; use scf.if and scf.for");
      if (atEnd()) failExpecting("an op or '}'");
      operation();
    }
  });
  const std::string_view terminator = state.def->terminator;
  const bool needsTerminator = inner->empty() ? inner->numArguments() > 0 : !inner->back()->has(kTerminator);
  if (needsTerminator && isImplicit(terminator)) Builder(context(), *inner, state.location).create(terminator);

  values_.truncate(outerValues);
  std::tie(region_, visibleFrom_) = outside;
  return inner;
}

Op* parse(Context& context, std::string text, std::string fileName) {
  if (static_cast<int64_t>(text.size()) > limits::kFileBytes) fail("{} is too large: the limit is 1 GiB", fileName);
  const SourceFile& file = context.addSource(std::move(fileName), std::move(text));
  refuseOtherEncodings(file);
  OpParser parser(context, file);
  parser.findResources(file.text().rfind("\n{-#"));
  Op* module = parser.file();
  verify(module);
  return module;
}

Type parseType(Context& context, std::string text) {
  AttributeParser parser(context, context.addSource("<type>", std::move(text)));
  const Type type = parser.type();
  if (!parser.atEnd()) parser.failExpecting("the end of the type");
  return type;
}

}  // namespace weft
