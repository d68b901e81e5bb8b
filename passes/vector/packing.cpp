#include "passes/vector/packing.h"

#include "ir/dialects/shapes.h"
#include "ir/dialects/vector.h"
#include "ir/ranges.h"
#include "passes/analysis/contiguity.h"
#include "passes/transform/loop_ops.h"

namespace weft {
namespace {

class Packer {
 public:
  Packer(Builder& builder, const ContractionNest& nest, const MicrokernelPlace& place)
      : builder_(builder), nest_(nest), loops_(nest.loops), place_(place), lanes_(nest.schedule.lanes) {}

  Value packColumns(int input) {
    const int64_t width = nest_.width();
    const AffineMap& map = nest_.maps[input];
    const Value panels =
        scratch(Indices{nest_.totalColumns().ceilDiv(width)} + stepsOfBlock() + Indices{width}, input, "panels");
    if (isUnitStride(nest_.arrays[input], map, loops_.column()) && panelWidth(map, loops_.column()) == 0) {
      packVectors(input, panels);
    } else if (loops_.k.size() == 1 && map.isProjection() && contains(map.dims(), loops_.k[0])) {
      packTransposed(input, panels);
    } else {
      packElements(input, panels);
    }
    return panels;
  }

  Value allocateDecoded() {
    const Indices extents =
        Indices{nest_.totalColumns().ceilDiv(nest_.width())} + stepsOfBlock() + Indices{nest_.width()};
    return allocate(builder_, mapped(extents, capacityFor), nest_.decoded.type(), "memref.alloc").named("decoded");
  }

  Value allocatePanel() { return scratch(stepsOfBlock() + Indices{nest_.width()}, nest_.streamed(), "panel"); }

 private:
  void forEachStep(FunctionRef<void(Indices point, const Indices& taken)> body) {
    Values none;
    weft::forEachStep(builder_, nest_, place_, none, [&](const Indices& point, const Indices& taken, const Values&) {
      body(point, taken);
      return Values();
    });
  }

  void copyElement(int input, const Indices& point, Value target, const Indices& place) {
    const Values from = materialize(builder_, Index::apply(nest_.maps[input], point));
    const Value element = builder_.make("memref.load", Values{nest_.arrays[input]} + from);
    builder_.create("memref.store", Values{element, target} + materialize(builder_, place));
  }

  Value scratch(const Indices& extents, int input, std::string_view name) {
    const Value origin = underlying(nest_.arrays[input]);
    return allocate(builder_, mapped(extents, capacityFor), nest_.arrays[input].type().element(), "memref.alloc")
        .named(origin.isNamed() ? str("{}_{}", origin.name(), name) : std::string(name));
  }

  Indices stepsOfBlock() const {
    return mapped(loops_.k, [&](int64_t loop) { return place_.steps[loop]; });
  }

  // `body` gets the number of each panel, and its columns: the width for a whole one, and what remains for the last.
  void forEachPanelToPack(FunctionRef<void(const Index& panel, const Index& numColumns)> body) {
    const int64_t width = nest_.width();
    const Index columns = nest_.totalColumns();
    const Index numWhole = columns.floorDiv(width);
    if (numWhole != 0 && mostOf(columns) >= width)
      forEach(builder_, {0, numWhole}, "panel", [&](Value panel) { body(panel, width); });
    if (isMultipleOf(columns, width)) return;
    forEach(builder_, {numWhole, columns.ceilDiv(width)}, "panel", [&](Value variable) {
      const Index panel = columns.constant() ? numWhole : variable;
      body(panel, columns - panel * width);
    });
  }

  void packVectors(int input, Value panels) {
    forEachStep([&](Indices point, const Indices& taken) {
      forEachPanelToPack([&](const Index& panel, const Index& numColumns) {
        for (int64_t lane = 0; lane < nest_.width(); lane += lanes_) {
          point[loops_.column()] = panel * nest_.width() + lane;
          const Indices from = Index::apply(nest_.maps[input], point);
          const Value vector = loadLanes(builder_, nest_.arrays[input], from, lanes_, numColumns - lane);
          storeLanes(builder_, vector, panels, Indices{panel} + taken + Indices{lane}, lanes_);
        }
      });
    });
  }

  // Each panel is an ordinary copy, which `vectorize-transposes` takes from here.
  void packTransposed(int input, Value panels) {
    const AffineMap& map = nest_.maps[input];
    const Ints axes = {indexOf(map.dims(), loops_.k[0]), indexOf(map.dims(), loops_.column())};
    const Ints order = axes[0] < axes[1] ? Ints{0, 1} : Ints{1, 0};
    const Index steps = stepsOfBlock()[0];
    const auto pack = [&](const Index& panel, const Index& numColumns) {
      const auto firstColumns = [&](const Index& number) {
        return extractSlice(builder_, panels, {{panel, 0, 0}, {1, steps, number}, {1, 1, 1}}, Ints{1, 2});
      };
      if (numColumns != nest_.width()) {
        guard(builder_, compareIndices(builder_, "slt", numColumns, nest_.width()), [&] {
          buildNamed(builder_, "linalg.fill", {builder_.constant(panels.type().element(), 0)},
                     firstColumns(nest_.width()));
        });
      }
      Indices point = place_.point;
      point[loops_.column()] = panel * nest_.width();
      Slice part = Slice::whole(Indices(map.numResults(), 1));
      part.offsets = Index::apply(map, point);
      part.sizes[axes[0]] = steps;
      part.sizes[axes[1]] = numColumns;
      buildGeneric(builder_, {extractSlice(builder_, nest_.arrays[input], part, Ints{axes[order[0]], axes[order[1]]})},
                   {firstColumns(numColumns)}, {AffineMap::projection(2, order), AffineMap::identity(2)}, {true, true},
                   [](const Values& elements) { return Values{elements[0]}; });
    };
    // Open columns need the copy for any number of them anyway.
    const Index columns = nest_.totalColumns();
    if (columns.constant() || isMultipleOf(columns, nest_.width())) return forEachPanelToPack(pack);
    forEach(builder_, {0, columns.ceilDiv(nest_.width())}, "panel", [&](Value panel) {
      pack(panel, minOf(builder_, {nest_.width(), columns - Index(panel) * nest_.width()}, "num_columns"));
    });
  }

  void packElements(int input, Value panels) {
    const int64_t width = nest_.width();
    const Index columns = nest_.totalColumns();
    forEach(builder_, {0, columns.ceilDiv(width)}, "panel", [&](Value panel) {
      forEachStep([&](Indices point, const Indices& taken) {
        forEach(builder_, {0, width}, "lane", [&](Value lane) {
          const Index wanted = Index(panel) * width + lane;
          point[loops_.column()] =
              isMultipleOf(columns, width) ? wanted : minOf(builder_, {wanted, columns - 1}, "column");
          copyElement(input, point, panels, Indices{panel} + taken + Indices{lane});
        });
      });
    });
  }

  Builder& builder_;
  const ContractionNest& nest_;
  const Contraction& loops_;
  const MicrokernelPlace& place_;
  int64_t lanes_;
};

}  // namespace

Value packColumns(Builder& builder, const ContractionNest& nest, const MicrokernelPlace& place, int input) {
  return Packer(builder, nest, place).packColumns(input);
}

Value allocatePanel(Builder& builder, const ContractionNest& nest, const MicrokernelPlace& place) {
  return Packer(builder, nest, place).allocatePanel();
}

Value allocateDecoded(Builder& builder, const ContractionNest& nest, const MicrokernelPlace& place) {
  return Packer(builder, nest, place).allocateDecoded();
}

}  // namespace weft
