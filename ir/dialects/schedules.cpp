#include "ir/dialects/schedules.h"

namespace weft {

ScheduleFields TileSchedule::fields() {
  return {{"sizes", &sizes},          {"distribution", &distribution}, {"multiples", &multiples},
          {"divided_by", &dividedBy}, {"inner_tile", &innerTile},      {"in_blocks", &isInBlocks},
          {"balanced", &isBalanced}};
}

ScheduleFields RegisterSchedule::fields() {
  return {{"rows", &rows, 1, 32},  {"vectors", &vectors, 1, 32},       {"lanes", &lanes, 1, 64},
          {"depth", &depth},       {"unroll", &unroll, 1, 64},         {"pack_columns", &packsColumns},
          {"few_rows", &fewRows},  {"prefetch", &prefetches},          {"wrap_rows", &wrapsRows},
          {"pin_sums", &pinsSums}, {"few_vectors", &fewVectors, 0, 64}};
}

ScheduleFields VectorSchedule::fields() {
  return {{"lanes", &lanes, 0, 64},
          {"accumulators", &accumulators, 1, 16},
          {"block", &block},
          {"stream", &streams},
          {"prefetch", &prefetch, 0, 1 << 20}};
}

void readFields(Attr dictionary, const ScheduleFields& fields) {
  for (const ScheduleField& field : fields) {
    const Attr value = dictionary.get(field.name);
    if (!value) continue;
    if (const auto* flag = std::get_if<bool*>(&field.member)) **flag = true;
    if (const auto* number = std::get_if<int64_t*>(&field.member)) **number = value.scalar().asInt();
    if (const auto* numbers = std::get_if<Ints*>(&field.member)) **numbers = value.ints();
    if (const auto* texts = std::get_if<Strings*>(&field.member)) **texts = value.texts();
  }
}

// Fields that say nothing are left out.
Attr writeFields(Context& context, const ScheduleFields& fields) {
  NamedAttrs entries;
  for (const ScheduleField& field : fields) {
    const auto add = [&](Attr value) { entries.push_back({std::string(field.name), value}); };
    if (const auto* flag = std::get_if<bool*>(&field.member); flag && **flag) add(Attr::unit(context));
    if (const auto* number = std::get_if<int64_t*>(&field.member); number && **number > field.least)
      add(Attr::integer(context, **number));
    if (const auto* numbers = std::get_if<Ints*>(&field.member); numbers && !(*numbers)->empty())
      add(Attr::integers(context, **numbers));
    if (const auto* texts = std::get_if<Strings*>(&field.member); texts && !(*texts)->empty())
      add(Attr::strings(context, **texts));
  }
  return Attr::dictionary(context, entries);
}

}  // namespace weft
