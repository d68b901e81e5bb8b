// From the language's text to IR. weft's scanner reads the words, and gives each op its place.
#include <map>

#include "filter.h"

namespace filter {
namespace {

using namespace weft;

class Parser {
 public:
  Parser(const SourceFile& file, Builder& builder) : scanner_(file), builder_(builder) {}

  Value program(Value input) {
    Value last = signals_["input"] = input.named("input");
    while (!scanner_.atEnd()) {
      const std::string name(scanner_.word());
      if (name.empty()) scanner_.failExpecting("the name of a signal");
      scanner_.expect("=");
      last = sum();
      signals_[name] = last.isNamed() ? last : last.named(name);
    }
    return last;
  }

 private:
  Value make(Location place, std::string_view op, const Values& operands, const NamedAttrs& attrs = {}) {
    builder_.setLocation(place);
    return builder_.make(op, operands, {}, attrs);
  }

  Value sum() {
    Value total = term();
    for (Location place = scanner_.location(); scanner_.accept("+"); place = scanner_.location())
      total = make(place, "array.add", {total, term()});
    return total;
  }

  Value term() {
    Value value;
    scanner_.nested([&] { value = isDigit(scanner_.peek()) || scanner_.peek() == '-' ? gain() : signal(); });
    return value;
  }

  Value gain() {
    const Location place = scanner_.location();
    const auto factor = Scalar::parse(scanner_.number(), DType::F32);
    if (!factor) throw Error("this is no factor", place);
    scanner_.expect("*");
    return make(place, "filter.gain", {term(), builder_.constant(Attr::number(builder_.type(DType::F32), *factor))});
  }

  Value signal() {
    const Location place = scanner_.location();
    if (scanner_.accept("delay")) {
      scanner_.expect("(");
      const Value dry = sum();
      scanner_.expect(",");
      const Attr samples = builder_.integerAttr(scanner_.integer());
      scanner_.expect(")");
      return make(place, "filter.delay", {dry}, {{"samples", samples}});
    }
    const auto known = signals_.find(std::string(scanner_.word()));
    if (known == signals_.end()) throw Error("there is no such signal", place);
    return known->second;
  }

  Scanner scanner_;
  Builder& builder_;
  std::map<std::string, Value> signals_;
};

}  // namespace

Op* parse(Context& context, const std::string& text, const std::string& fileName) {
  const SourceFile& file = context.addSource(fileName, text);
  Op* module = createModule(context, context.locate(fileName, 1));
  const Type samples = Type::tensor({dynamic}, Type::of(context, DType::F32));
  buildFunction(module, "filter", {samples}, [&](Builder& builder, const Values& arguments) {
    return Values{Parser(file, builder).program(arguments[0])};
  });
  verify(module);
  return module;
}

}  // namespace filter
