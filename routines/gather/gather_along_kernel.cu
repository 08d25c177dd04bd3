#include "routines/base/cells.cuh"
#include "routines/gather/gather_along.hpp"

namespace shoal {
namespace {

template <class Item>
struct TakeOne : GatherAlong {
  SHOAL_BOTH_DEVICES void operator()(std::int64_t outer, std::int64_t cell) const {
    const auto at = outer * count * shape.inner + cell;
    // The client reports an index that is out of range, so this only protects the worker.
    const auto index = indexes[at] >= 0 && indexes[at] < shape.length ? indexes[at] : 0;
    const auto line = shape.inner == 1 ? 0 : cell % shape.inner;
    static_cast<Item*>(output)[at] =
        static_cast<const Item*>(values)[(outer * shape.length + index) * shape.inner + line];
  }
};

}  // namespace

void gather_along(Device& device, const GatherAlong& gather) {
  visit_item(gather.item_bytes, [&]<class Item>(Item) {
    for_each_cell(device, gather.shape.outer, gather.count * gather.shape.inner, TakeOne<Item>{gather});
  });
}

}  // namespace shoal
