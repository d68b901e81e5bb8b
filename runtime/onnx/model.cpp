#include "runtime/onnx/model.h"

#include <map>

#include "codegen/names.h"
#include "ir/dialects/func.h"
#include "ir/limits.h"
#include "ir/support.h"
#include "os/os.h"
#include "passes/import/onnx/import.h"
#include "runtime/onnx/fields.h"
#include "runtime/onnx/listing.h"
#include "runtime/onnx/tensors.h"

namespace weft::onnx {

namespace {

// The ops that take integers of 4 bits, which no other would see for what they are.
constexpr Name kTakeNibbles[] = {"DequantizeLinear", "GatherBlockQuantized"};
constexpr Name kListLabels[] = {"classlabels_int64s", "classlabels_ints", "classlabels_strings", "values_strings"};

bool isDefaultDomain(Name domain) { return domain.empty() || domain == "ai.onnx"; }

std::vector<Name> outputsOf(const Message& graph) {
  return mapped(graph.messages(kOutputs), [](const Message& output) { return output.bytes(1); });
}

std::vector<Name> checkedOutputs(const Message& graph, const Strings& wanted) {
  Strings names;
  for (const Message& node : graph.messages(kNodes)) {
    for (const Name name : node.strings(kNodeOutputs)) names.emplace_back(name);
  }
  for (const std::string& name : wanted) {
    if (name.empty() || !contains(names, name)) fail("no node gives the value '{:.80}'{}", name, suggest(name, names));
  }
  return {wanted.begin(), wanted.end()};
}

void collectExternalFiles(const std::vector<Message>& nodes, std::vector<Message> tensors, const std::string& model,
                          std::set<std::string>& files) {
  for (const Message& node : nodes) {
    for (const Message& attribute : node.messages(kAttributes)) tensors.push_back(attribute.message(kTensor));
    for (const Message& inner : subgraphsOf(node))
      collectExternalFiles(inner.messages(kNodes), inner.messages(kInitializers), model, files);
  }
  for (const Message& tensor : tensors) files.insert(externalFileOf(tensor, os::pathOf(model)).string());
}

class Reader {
 public:
  Reader(Context& context, const Message& model, const std::string& fileName)
      : context_(context),
        graph_(model.message(kGraph)),
        path_(os::pathOf(fileName)),
        builder_(context, *Region::create(context), {}) {
    for (const Message& function : model.messages(kFunctions))
      functions_.try_emplace({function.bytes(kFunctionDomain), function.bytes(1), function.bytes(kFunctionOverload)},
                             function);
    listing_.add(graph_);
    file_ = &context.addSource(fileName, std::move(listing_.text), true);
    builder_.setLocation({file_, 0});
  }

  Op* run(int64_t opset, const Strings& wanted) {
    Op* module = builder_.create("builtin.module", {}, {}, {}, {Region::create(context_)});
    builder_.insertAtEnd(module->body());
    const Function function = Function::create(
        builder_, path_.extension().empty() ? "model" : identifierCharacters(path_.stem().string()), {});
    function.op()->setAttr(kOpset, builder_.integerAttr(opset));
    const std::vector<Name> outputs = wanted.empty() ? outputsOf(graph_) : checkedOutputs(graph_, wanted);
    readGraph(graph_, function.body(), "onnx.Return", outputs);
    Types results;
    Attrs resultAttrs;
    const std::vector<Message> declarations = graph_.messages(kOutputs);
    for (int at = 0; at < count(outputs); ++at) {
      // The extents of an output are only hints.
      const Type declared = wanted.empty() ? declaredType(context_, declarations[at].message(2)).type : any();
      results.push_back(declared.isTensor() ? Type::unrankedTensor(declared.element()) : any());
      resultAttrs.push_back(Attr::dictionary(context_, {{std::string(kGraphName), builder_.stringAttr(outputs[at])}}));
    }
    function.op()->setAttr("function_type",
                           Attr::of(Type::function(context_, typesOf(function.body().arguments()), results)));
    if (!argumentAttrs_.empty()) function.op()->setAttr("arg_attrs", Attr::array(context_, argumentAttrs_));
    if (!resultAttrs.empty()) function.op()->setAttr("res_attrs", Attr::array(context_, resultAttrs));
    if (!labels_.empty()) function.op()->setAttr(kLabels, Attr::strings(context_, labels_));
    addSeed(function);
    return module;
  }

 private:
  /// The names of one graph. An initializer is read when it is first used.
  struct Names {
    Region* region;
    std::map<Name, Value> values = {};
    std::map<Name, Message> initializers = {};
  };

  /// One of the model's own functions while it is inlined. It sees no name from outside.
  struct Inlined {
    /// Of the node that calls it, and the function's defaults.
    std::map<Name, Message> attributes = {};
    std::vector<Names> outerScopes = {};
    std::string nodeName = {};
  };

  Type any() const { return Type::foreign(context_, std::string(kAnyType)); }

  Type none() const { return Type::foreign(context_, "none"); }

  // A graph's inputs may hide the names around it, but a node's outputs may not.
  void define(Name name, Value value, bool mayHide, Name stem = {}) {
    for (const Names& names : std::span(scopes_).last(mayHide ? 1 : scopes_.size())) {
      if (names.values.contains(name) || names.initializers.contains(name))
        fail(builder_.location(), "'{:.80}' is defined more than once, which ONNX forbids", name);
    }
    // A function may give back one of its inputs.
    scopes_.back().values[name] = value.definingOp() || mayHide ? value.named(valueName(name, stem)) : value;
  }

  Op* create(const std::string& name, const Values& operands, const Types& types, const NamedAttrs& attrs = {},
             const std::vector<Region*>& regions = {}) {
    return builder_.create({&context_.foreignOp(name), builder_.location(), operands, types, attrs, regions});
  }

  Value constant(Region& region, Type type, Attr elements) {
    Value value;
    builder_.excursion([&] {
      builder_.insertAtStart(region);
      value = create("onnx.Constant", {}, {type}, elements ? NamedAttrs{{"value", elements}} : NamedAttrs())->result();
    });
    return value;
  }

  const Message* initializerOf(Name name) const {
    for (auto names = scopes_.rbegin(); names != scopes_.rend(); ++names) {
      if (const auto stored = names->initializers.find(name); stored != names->initializers.end())
        return &stored->second;
      if (names->values.contains(name)) break;
    }
    return nullptr;
  }

  // Two kinds of initializer that weft has no type for can still be read where they are used.
  Value inputOf(const Message& node, Name name, OpState& state) {
    const Message* tensor = initializerOf(name);
    const auto nibbles = tensor && contains(kTakeNibbles, node.bytes(kOpType))
                             ? nibblesOfTensor(context_, *tensor, path_)
                             : std::nullopt;
    if (nibbles) {
      state.setAttr(str("{}{}", kNibbles, state.operands.size()),
                    Attr::integers(context_, {nibbles->rowLength, nibbles->isSigned ? 1 : 0}));
      return constant(*scopes_.back().region, nibbles->bytes.type(), nibbles->bytes).named(valueName(name, "weights"));
    }
    const auto labels =
        tensor && node.bytes(kOpType) == "ArrayFeatureExtractor" ? stringsOfTensor(*tensor) : std::vector<Name>();
    if (labels.empty()) return valueOf(name);
    labels_.assign(labels.begin(), labels.end());
    return create("onnx.Constant", {}, {any()}, {{"value_ints", Attr::integers(context_, iota(count(labels)))}})
        ->result();
  }

  Value valueOf(Name name) {
    if (name.empty()) return create("onnx.NoValue", {}, {none()})->result();
    for (auto names = scopes_.rbegin(); names != scopes_.rend(); ++names) {
      if (const auto known = names->values.find(name); known != names->values.end()) return known->second;
      const auto stored = names->initializers.find(name);
      if (stored == names->initializers.end()) continue;
      const Attr elements = elementsOfTensor(context_, stored->second, path_);
      return names->values[name] = constant(*names->region, typeOfTensor(context_, stored->second), elements)
                                       .named(valueName(name, "weights"));
    }
    failDamaged(str("'{:.80}' is used before anything gives it", name));
  }

  // AttributeProto.AttributeType, which the oldest files leave out, counts the fields from the float on.
  Attr attributeValue(const Message& attribute, Types& results) {
    const auto is = [&](AttributeField field) {
      return attribute.has(kKind) ? attribute.integer(kKind) == field - 1 : attribute.has(field);
    };
    const auto floats = [&](AttributeField field) {
      const std::string bytes = attribute.fixed(field, 4);
      return mapped(iota(count(bytes) / 4), [&](int64_t at) {
        return Attr::number(builder_.type(DType::F32), Scalar::load(&bytes[at * 4], DType::F32));
      });
    };
    if (is(kFloat)) return floats(kFloat).empty() ? Attr::number(builder_.type(DType::F32), {}) : floats(kFloat).back();
    if (is(kInt)) return builder_.integerAttr(attribute.integer(kInt));
    if (is(kString)) return builder_.stringAttr(attribute.bytes(kString));
    if (is(kFloats)) return Attr::array(context_, floats(kFloats));
    if (is(kInts)) return Attr::integers(context_, attribute.integers(kInts));
    if (is(kStrings))
      return Attr::array(context_,
                         mapped(attribute.strings(kStrings), [&](Name text) { return builder_.stringAttr(text); }));
    const Attr elements = is(kTensor) ? elementsOfTensor(context_, attribute.message(kTensor), path_) : Attr();
    // An op that holds a tensor gives one of its type.
    if (is(kTensor) && !elements) results.assign(results.size(), typeOfTensor(context_, attribute.message(kTensor)));
    return elements ? elements : Attr::unit(context_);
  }

  // Within a function, an attribute may stand for one of the caller's, and is left out if that is.
  std::map<Name, Message> attributesOf(const Message& node) const {
    std::map<Name, Message> attributes;
    for (const Message& attribute : node.messages(kAttributes)) {
      const Name reference = inlined_.empty() ? "" : attribute.bytes(kReference);
      if (!reference.empty() && !inlined_.back().attributes.contains(reference)) continue;
      if (!attributes
               .try_emplace(attribute.bytes(1),
                            reference.empty() ? attribute : inlined_.back().attributes.at(reference))
               .second)
        failDamaged(str("a node has the attribute '{:.40}' twice", attribute.bytes(1)));
    }
    return attributes;
  }

  // Its nodes get the place of the call.
  Values inlineCall(const Message& function, const Message& node, const Values& inputs, std::string nodeName) {
    if (count(inlined_) == limits::kNesting)
      fail("the function '{:.60}' calls itself, or its calls nest too deeply", function.bytes(1));
    const std::vector<Name> parameters = function.strings(kFunctionInputs);
    if (inputs.size() > parameters.size() ||
        node.strings(kNodeOutputs).size() > function.strings(kFunctionOutputs).size())
      fail("this has more inputs or outputs than the function '{:.60}'", function.bytes(1));
    Inlined call{attributesOf(node), {}, std::move(nodeName)};
    for (const Message& attribute : function.messages(kDefaults))
      call.attributes.try_emplace(attribute.bytes(1), attribute);
    call.outerScopes = std::exchange(scopes_, {Names{scopes_.back().region}});
    inlined_.push_back(std::move(call));
    for (size_t at = 0; at < parameters.size(); ++at)
      scopes_.back().values[parameters[at]] = at < inputs.size() ? inputs[at] : valueOf("");
    for (const Message& inner : function.messages(kFunctionNodes)) readNode(inner);
    Values outputs = mapped(function.strings(kFunctionOutputs), [this](Name name) { return valueOf(name); });
    scopes_ = std::move(inlined_.back().outerScopes);
    inlined_.pop_back();
    return outputs;
  }

  void readNode(const Message& node) {
    const Location location = inlined_.empty() ? Location{file_, listing_.starts.at(next_++)} : builder_.location();
    builder_.setLocation(location);
    if (++numNodes_ > limits::kInlinedOps)
      fail(location, "with its functions inlined, the model has over {} nodes", limits::kInlinedOps);
    const std::vector<Name> outputs = node.strings(kNodeOutputs);
    withLocation(location, [&] {
      if (outputs.empty()) failDamaged("a node has no output");
      const std::string name = (inlined_.empty() ? "" : inlined_.back().nodeName + "/") +
                               std::string(node.bytes(kLabel).empty() ? outputs[0] : node.bytes(kLabel));
      OpState state{.resultTypes = mapped(outputs, [this](Name output) { return output.empty() ? none() : any(); })};
      for (const Name input : node.strings(kNodeInputs)) state.operands.push_back(inputOf(node, input, state));
      const auto function = functions_.find({node.bytes(kDomain), node.bytes(kOpType), node.bytes(kOverload)});
      if (function != functions_.end() && !subgraphsOf(node).empty()) fail("a subgraph cannot be passed to a function");
      const Values results = function == functions_.end() ? createNode(node, state, name)->results()
                                                          : inlineCall(function->second, node, state.operands, name);
      for (size_t at = 0; at < outputs.size(); ++at) {
        if (!outputs[at].empty()) define(outputs[at], results[at], false, node.bytes(kOpType));
      }
    });
  }

  Op* createNode(const Message& node, OpState& state, Name nodeName) {
    for (const auto& [name, attribute] : attributesOf(node)) {
      if (attribute.has(kSubgraph)) continue;
      state.setAttr(name, attributeValue(attribute, state.resultTypes));
      if (!contains(kListLabels, name)) continue;
      const Attr labels = state.attr(name);
      labels_ = labels.holdsInts() ? split(join(labels.ints(), " "), ' ') : labels.texts();
    }
    for (const Message& graph : subgraphsOf(node))
      readGraph(graph, *state.regions.emplace_back(Region::create(context_)), "onnx.Yield", outputsOf(graph));
    state.setAttr(kNodeName, builder_.stringAttr(nodeName));
    const bool isCustom =
        !isDefaultDomain(node.bytes(kDomain)) || contains(Strings{"Return", "Yield", "NoValue"}, node.bytes(kOpType));
    if (isCustom) state.setAttr(kDomainName, builder_.stringAttr(node.bytes(kDomain)));
    if (isCustom) state.setAttr(kFunctionName, builder_.stringAttr(node.bytes(kOpType)));
    return create(isCustom ? "onnx.Custom" : str("onnx.{}", node.bytes(kOpType)), state.operands, state.resultTypes,
                  state.attrs, state.regions);
  }

  void readInput(const Message& input, Region& region) {
    const auto [type, symbols] = declaredType(context_, input.message(2));
    define(input.bytes(1), region.addArgument(type), true);
    NamedAttrs attrs = {{std::string(kGraphName), builder_.stringAttr(input.bytes(1))}};
    if (!symbols.empty()) attrs.push_back({std::string(kSymbols), builder_.stringAttr(symbols)});
    if (scopes_.size() == 1 && inlined_.empty()) argumentAttrs_.push_back(Attr::dictionary(context_, attrs));
  }

  void readGraph(const Message& graph, Region& region, const std::string& terminator,
                 const std::vector<Name>& outputs) {
    scopes_.push_back({&region});
    // Some exporters repeat a shared weight, which does no harm as long as it is the same.
    std::map<Name, Name> encoded;
    for (const Name bytes : graph.strings(kInitializers)) {
      const Message tensor(bytes);
      if (encoded.try_emplace(tensor.bytes(kTensorName), bytes).first->second != bytes)
        fail("the initializer '{:.80}' is defined more than once, which ONNX forbids", tensor.bytes(kTensorName));
      scopes_.back().initializers.try_emplace(tensor.bytes(kTensorName), tensor);
    }
    for (const Message& sparse : graph.messages(kSparseInitializers))
      define(sparse.message(1).bytes(kTensorName), constant(region, Type::foreign(context_, "!onnx.sparse_tensor"), {}),
             true);
    for (const Message& input : graph.messages(kInputs)) {
      const auto known = scopes_.back().values.find(input.bytes(1));
      const bool isSparse = known != scopes_.back().values.end() && known->second.definingOp();
      if (!scopes_.back().initializers.contains(input.bytes(1)) && !isSparse) readInput(input, region);
    }
    builder_.excursion([&] {
      builder_.insertAtEnd(region);
      for (const Message& node : graph.messages(kNodes)) readNode(node);
      create(terminator, mapped(outputs, [this](Name name) { return valueOf(name); }), {});
    });
    scopes_.pop_back();
  }

  Context& context_;
  Message graph_;
  /// By domain, name and overload.
  std::map<std::array<Name, 3>, Message> functions_;
  std::vector<Inlined> inlined_;
  int64_t numNodes_ = 0;
  Strings labels_;
  std::filesystem::path path_;
  Builder builder_;
  const SourceFile* file_ = nullptr;
  ModelListing listing_;
  size_t next_ = 0;
  std::vector<Names> scopes_;
  Attrs argumentAttrs_;
};

}  // namespace

Strings externalFiles(std::string_view bytes, const std::string& fileName) {
  std::set<std::string> files;
  const Message model(bytes);
  collectExternalFiles(model.message(kGraph).messages(kNodes), model.message(kGraph).messages(kInitializers), fileName,
                       files);
  for (const Message& function : model.messages(kFunctions))
    collectExternalFiles(function.messages(kFunctionNodes), {}, fileName, files);
  files.erase("");
  return {files.begin(), files.end()};
}

Op* readModel(Context& context, std::string_view bytes, const std::string& fileName, const Strings& outputs) {
  try {
    if (bytes.starts_with("version https://git-lfs"))
      fail("this is a Git LFS pointer, not the model; fetch that with 'git lfs pull'");
    const Message model(bytes);
    if (!model.has(kGraph) || !model.has(kOpsetImport))
      failDamaged(model.has(kGraph) ? "it names no opset" : "it has no graph");
    int64_t opset = 0;
    std::vector<Message> imports;
    for (const Message& function : model.messages(kFunctions)) append(imports, function.messages(kFunctionOpsets));
    for (const Message& imported : imports + model.messages(kOpsetImport))
      opset = isDefaultDomain(imported.bytes(1)) ? imported.integer(2) : opset;
    Op* module = Reader(context, model, fileName).run(opset, outputs);
    verify(module);
    return module;
  } catch (const Error& error) {
    if (error.line() > 0) throw;
    fail("cannot read '{}': {}", fileName, error.message());
  }
}

}  // namespace weft::onnx
