#include "passes/lower/row_blocks.h"

#include "ir/dialects/array.h"
#include "ir/dialects/weft_attrs.h"
#include "passes/transform/loop_ops.h"

namespace weft {

nd::Expr mapRowBlocks(nd::Expr rows, int64_t lanes, const Index& length, Type element, std::string_view note,
                      FunctionRef<nd::Expr(nd::Expr)> work) {
  Builder& builder = rows.builder();
  const Indices extents = rows.extents();
  if (extents[0] == lanes) return transpose(work(transpose(rows, {1, 0})), {1, 0});
  const Range blocks{0, extents[0], lanes};
  const Value source = toSignless(builder, rows.value());
  const auto body = [&](const Values& variables, const Values& outs) {
    nd::Scope scope(builder);
    const Tile tile = tileAt(builder, blocks, variables[0].named("row0"), Tail::Shorten, "row_count");
    const auto usedOf = [&](const Index& height) { return Slice{{0, 0}, {height, tile.length}, {1, 1}}; };
    const auto turned = [&](Value matrix) { return transpose(scope.wrap(matrix), {1, 0}).value(); };
    const Value own = turned(extractSlice(builder, source, {{tile.first, 0}, {tile.length, extents[1]}, {1, 1}}));
    const Value zeros = broadcast(scope.number(0, source.type().element()), {extents[1], lanes}).value();
    const nd::Expr columns = scope.wrap(insertSlice(builder, own, zeros, usedOf(extents[1])), {extents[1], lanes});
    const Value part =
        turned(extractSlice(builder, work(cast(columns.named("columns"), rows.element())).value(), usedOf(length)));
    return Values{insertSlice(builder, part, outs[0], {{tile.first, 0}, {tile.length, length}, {1, 1}})};
  };
  const Value result = allocate(builder, {extents[0], length}, element);
  Op* loop = buildTiledLoop(builder, {blocks}, {result}, {true}, {}, body).op();
  loop->setAttr(kNote, builder.stringAttr(lanes > 1 ? str("{}, for {} rows at a time", note, lanes) : note));
  return rows.scope().wrap(loop->result(), {extents[0], length});
}

}  // namespace weft
