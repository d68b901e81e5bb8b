// func.func, func.call and func.return.
#include "ir/dialects/func.h"

#include "ir/dialects/dialects.h"
#include "ir/text/syntax.h"

namespace weft {
namespace {

// Reads an argument's or a result's attributes into the list, which stays parallel to them.
void parseListedAttrs(OpParser& parser, Attrs& list) {
  list.push_back(Attr::dictionary(parser.context(), parser.peek() == '{' ? parser.dictionary() : NamedAttrs()));
}

void setListedAttrs(OpState& state, std::string_view name, const Attrs& list) {
  if (anyOf(list, [](Attr attrs) { return !attrs.entries().empty(); })) {
    state.setAttr(name, Attr::array(*state.def->context, list));
  }
}

// An array op's result may be returned as a type with other `?`s.
void castReturned(Region& body, const Types& wanted) {
  Op* last = body.back();
  if (!last || !last->is("func.return") || last->numOperands() != count(wanted)) return;
  for (Use& use : last->uses()) {
    const Value value = use.value();
    const Type type = wanted[use.position()];
    if (value.type() == type || !type.isTensor() || !compatible(value.type(), type)) continue;
    if (!value.definingOp() || !value.definingOp()->has(kRefinesShapes)) continue;
    use.set(Builder(last).make("tensor.cast", {value}, type).namedAfter(value));
  }
}

void parseFunction(OpParser& parser, OpState& state) {
  Context& context = parser.context();
  for (std::string_view visibility : {"public", "private", "nested"}) {
    if (parser.accept(visibility)) state.setAttr("sym_visibility", Attr::string(context, visibility));
  }
  state.setAttr("sym_name", Attr::string(context, parser.symbol()));

  OpParser::Arguments arguments;
  Types inputs;
  Attrs argumentAttrs;
  parser.list("(", ")", [&] {
    const bool hasName = parser.peek() == '%';
    if (hasName) {
      arguments.push_back(parser.argument());
      parser.expect(":");
    }
    inputs.push_back(parser.type());
    if (hasName) arguments.back().type = inputs.back();
    parseListedAttrs(parser, argumentAttrs);
    parser.skipLocation();
  });
  Types results;
  Attrs resultAttrs;
  if (parser.accept("->")) {
    if (parser.isNext("(")) {
      parser.list("(", ")", [&] {
        results.push_back(parser.type());
        parseListedAttrs(parser, resultAttrs);
      });
    } else {
      results.push_back(parser.type());
    }
  }
  state.setAttr("function_type", Attr::of(Type::function(context, inputs, results)));
  setListedAttrs(state, "arg_attrs", argumentAttrs);
  setListedAttrs(state, "res_attrs", resultAttrs);
  if (parser.accept("attributes")) parser.attributes(state);

  if (parser.peek() != '{') {
    state.regions = {Region::create(context)};
    return;
  }
  Region* body = parser.region(state, arguments);
  if (body->empty()) fail(state.location, "the function must end with 'return'");
  castReturned(*body, results);
}

std::string listedAttrsText(Attr list, int position) {
  const bool hasAny = position < count(list.items()) && !list.items()[position].entries().empty();
  return hasAny ? " " + list.items()[position].str() : "";
}

void printFunction(OpPrinter& printer, Op* op) {
  const Function function(op);
  if (const Attr visibility = op->attr("sym_visibility")) printer << " " << visibility.text();
  printer << " @" << bareOrQuoted(function.name()) << "(";
  const Types& inputs = function.type().inputs();
  for (int at = 0; at < count(inputs); ++at) {
    printer << (at == 0 ? "" : ", ");
    if (!function.isDeclaration()) printer << op->body().argument(at) << ": ";
    printer << inputs[at] << listedAttrsText(op->attr("arg_attrs"), at);
  }
  printer << ")";

  const Types& types = function.type().results();
  const Strings results = mapped(iota(count(types)), [&](int64_t at) {
    return types[at].str() + listedAttrsText(op->attr("res_attrs"), static_cast<int>(at));
  });
  const bool isBare = types.size() == 1 && results[0] == types[0].str() && types[0].kind() != TypeKind::Function;
  if (!types.empty()) printer << " -> " << (isBare ? results[0] : "(" + join(results) + ")");
  printer.attributes(op, {"sym_name", "sym_visibility", "function_type", "arg_attrs", "res_attrs"}, " attributes ");
  if (function.isDeclaration()) return;
  printer << " ";
  printer.region(op->body());
}

void verifyListedAttrs(const Op* op, std::string_view name, size_t length) {
  const Attrs& list = op->attr(name).items();
  const bool areDictionaries = allOf(list, [](Attr item) { return item.is(AttrKind::Dictionary); });
  require(!op->attr(name) || (list.size() == length && areDictionaries), op, "needs {} dictionaries in '{}'", length,
          name);
  for (Attr attrs : list) verifyWeftAttrs(op, attrs);
}

void verifyFunction(Op* op) {
  op->attr("sym_name", AttrKind::String);
  const Type type = op->attr("function_type", AttrKind::Type).type();
  require(type.kind() == TypeKind::Function, op, "needs a function type, not {}", type);
  require(op->parentOp() && op->parentOp()->is("builtin.module"), op, "must stand directly in a module");
  const Attr visibility = op->attr("sym_visibility");
  require(!visibility || contains(Strings{"public", "private", "nested"}, visibility.text()), op,
          "has an unknown visibility");
  verifyListedAttrs(op, "arg_attrs", type.inputs().size());
  verifyListedAttrs(op, "res_attrs", type.results().size());
  std::set<int64_t> feeding;
  for (const Attr& attrs : op->attr("arg_attrs").items()) {
    const int64_t result = attrs.get(kState).scalar().asInt();
    require(!attrs.get(kState) || (result < count(type.results()) && feeding.insert(result).second), op,
            "needs a result of its own to feed each state");
  }
  if (op->body().empty()) return;
  requireTypes(op, "the arguments of its body", typesOf(op->body().arguments()), type.inputs());
  const Op* last = op->body().back();
  if (last->is("func.return")) requireTypes(last, "its operands", typesOf(last->operands()), type.results());
}

void parseReturn(OpParser& parser, OpState& state) {
  parser.attributes(state);
  parser.typedOperands(state);
}

void printReturn(OpPrinter& printer, Op* op) {
  printer.attributes(op);
  if (op->numOperands() == 0) return;
  printer << " ";
  printer.typedOperands(op->operands());
}

// Exporters write such words for an extent that has no name.
bool namesNothing(std::string symbol) {
  std::ranges::transform(symbol, symbol.begin(), [](unsigned char letter) { return std::tolower(letter); });
  const auto isLetter = [](unsigned char letter) { return std::isalpha(letter) != 0 || letter > 127; };
  return !anyOf(symbol, isLetter) || contains(Strings{"none", "null", "unk", "unknown", "dynamic", "any"}, symbol);
}

}  // namespace

OpDef terminatorOp(std::string name) {
  return {.name = std::move(name),
          .operands = atLeast(0),
          .traits = kTerminator,
          .parse = parseReturn,
          .print = printReturn};
}

void addFuncOps(Context& context) {
  context.registerOp({.name = "func.func",
                      .effect = Effect::Writes,
                      .traits = kIsolated,
                      .verify = verifyFunction,
                      .regions = 1,
                      .terminator = "func.return",
                      .parse = parseFunction,
                      .print = printFunction});
  context.registerOp(terminatorOp("func.return"));
  context.registerOp({.name = "func.call",
                      .operands = atLeast(0),
                      .results = atLeast(0),
                      .effect = Effect::Writes,
                      .format = "$callee ( %* ) {} : f",
                      .verify = [](Op* op) { op->attr("callee", AttrKind::Symbol); },
                      .symbol = "callee"});
}

Function Function::create(Builder& builder, std::string_view name, const Types& argumentTypes) {
  const NamedAttrs attrs = {{"sym_name", builder.stringAttr(name)},
                            {"function_type", Attr::of(Type::function(builder.context(), argumentTypes, {}))}};
  return Function(builder.create("func.func", {}, {}, attrs, {Region::create(builder.context(), argumentTypes)}));
}

std::optional<Function> Function::match(Op* op) {
  return op && op->is("func.func") ? std::optional(Function(op)) : std::nullopt;
}

bool Function::isPublic() const {
  return !op_->attr("sym_visibility") || op_->attr("sym_visibility").text() == "public";
}

void Function::updateType() const {
  const Types results = body().back()->is("func.return") ? typesOf(returned()) : type().results();
  op_->setAttr("function_type", Attr::of(Type::function(op_->context(), typesOf(body().arguments()), results)));
}

std::string Function::argumentName(int position) const {
  const Attr name = argumentAttr(position, kGraphName);
  return name ? name.text() : std::string(body().argument(position).name());
}

Strings Function::symbolsOf(int position) const {
  Strings symbols(body().argument(position).type().rank());
  for (const std::string& entry : split(argumentAttr(position, kSymbols).text(), ',')) {
    const int64_t axis = parseInteger(entry.substr(0, entry.find(':'))).value_or(-1);
    const std::string symbol = entry.substr(entry.find(':') + 1);
    if (axis >= 0 && axis < count(symbols) && !namesNothing(symbol)) symbols[axis] = symbol;
  }
  return symbols;
}

std::string_view Function::resultName(int position) const { return resultAttr(position, kGraphName).text(); }

Values Function::states() const {
  Values arguments = body().arguments();
  std::erase_if(arguments, [this](Value argument) { return !argumentAttr(argument.position(), kState); });
  return arguments;
}

Attr Function::argumentAttr(int position, std::string_view name) const {
  const Attrs& list = op_->attr("arg_attrs").items();
  return list.empty() ? Attr() : list[position].get(name);
}

Attr Function::resultAttr(int position, std::string_view name) const {
  const Attrs& all = op_->attr("res_attrs").items();
  return position < count(all) ? all[position].get(name) : Attr();
}

void Function::setArgumentAttr(int position, std::string_view name, Attr value) const {
  setListedAttr("arg_attrs", type().inputs().size(), position, name, value);
}

void Function::setResultAttr(int position, std::string_view name, Attr value) const {
  setListedAttr("res_attrs", type().results().size(), position, name, value);
}

void Function::setListedAttr(std::string_view list, size_t length, int position, std::string_view name,
                             Attr value) const {
  Context& context = op_->context();
  Attrs items = op_->attr(list).items();
  items.resize(length, Attr::dictionary(context, {}));
  OpState changed{.attrs = items[position].entries()};
  changed.setAttr(name, value);
  items[position] = Attr::dictionary(context, changed.attrs);
  op_->setAttr(list, Attr::array(context, items));
}

void Function::editAttrs(std::string_view list, FunctionRef<void(Attrs&)> edit) const {
  Attrs items = op_->attr(list).items();
  if (!items.empty()) edit(items);
  op_->setAttr(list, items.empty() ? Attr() : Attr::array(op_->context(), items));
  updateType();
}

Value Function::insertArgument(int position, Type type) const {
  Values arguments = body().arguments();
  arguments.insert(arguments.begin() + position, body().addArgument(type));
  body().setArguments(arguments);
  editAttrs("arg_attrs", [&](Attrs& all) { all.insert(all.begin() + position, Attr::dictionary(op_->context(), {})); });
  return arguments[position];
}

void Function::eraseArgument(int position) const {
  body().setArguments(subrange(body().arguments(), 0, position) + subrange(body().arguments(), position + 1));
  editAttrs("arg_attrs", [&](Attrs& all) { all.erase(all.begin() + position); });
}

void Function::appendResult(Value value) const {
  body().back()->setOperands(returned() + Values{value});
  editAttrs("res_attrs", [&](Attrs& all) { all.push_back(Attr::dictionary(op_->context(), {})); });
}

void Function::eraseResult(int position) const {
  body().back()->setOperands(subrange(returned(), 0, position) + subrange(returned(), position + 1));
  editAttrs("res_attrs", [&](Attrs& all) { all.erase(all.begin() + position); });
}

std::string nameOfExtent(std::string_view array, int64_t axis) { return str("{:.24}_dim{}", array, axis); }

Op* createModule(Context& context, Location location) {
  return Op::create(
      {.def = context.findOp("builtin.module"), .location = location, .regions = {Region::create(context)}});
}

Function buildFunction(Op* module, std::string_view name, const Types& argumentTypes,
                       FunctionRef<Values(Builder&, const Values&)> build) {
  Builder builder(module->context(), module->body(), module->location());
  const Function function = Function::create(builder, name, argumentTypes);
  builder.insertAtEnd(function.body());
  builder.create("func.return", build(builder, Values(function.body().arguments())));
  function.updateType();
  return function;
}

std::vector<Function> functionsIn(Op* root) {
  if (root->is("func.func")) return root->body().empty() ? std::vector<Function>() : std::vector{Function(root)};
  std::vector<Function> functions;
  if (!root->is("builtin.module")) return functions;
  for (Op* op : root->body()) append(functions, functionsIn(op));
  return functions;
}

std::set<std::string> calledNames(Op* root) {
  std::set<std::string> names;
  for (const Op* call : root->collect("func.call")) names.insert(call->attr("callee").text());
  return names;
}

Function findEntry(Op* root, std::string_view name) {
  const std::vector<Function> all = functionsIn(root);
  const Strings names = mapped(all, [](Function function) { return function.name(); });
  if (all.empty()) fail(root->location(), "there is no function with a body");
  std::vector<Function> matches = all;
  std::erase_if(matches,
                [&](Function function) { return name.empty() ? !function.isPublic() : function.name() != name; });
  if (matches.size() == 1) return matches[0];
  if (name.empty() && all.size() == 1) return all[0];
  if (name.empty()) fail("there are several functions ({}); choose one with --entry", join(names));
  if (!matches.empty()) fail(matches[1].op()->location(), "several modules have a function '{}'", name);
  fail("there is no function '{}' among {}{}", name, join(names), suggest(name, names));
}

Op* SymbolTable::find(Op* module, const std::string& name) {
  const auto [entry, isNew] = modules_.try_emplace(module);
  for (Op* op = isNew ? module->body().front() : nullptr; op; op = op->next()) {
    if (const Attr symbol = op->attr("sym_name")) entry->second.try_emplace(symbol.text(), op);
  }
  const auto found = entry->second.find(name);
  return found == entry->second.end() ? nullptr : found->second;
}

Op* SymbolTable::resolve(const Op* user) {
  return find(user->enclosing("builtin.module"), user->attr(user->def().symbol).text());
}

}  // namespace weft
