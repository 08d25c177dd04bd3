#include "scheduler/planning/task_reads.hpp"

#include "core/ir/dtype_table.hpp"

#include <algorithm>
#include <cstdlib>

namespace shoal {
namespace {

// An input that is read in more places than this counts as read whole, which keeps the search linear.
constexpr std::size_t max_regions = 32;

// The axes along which a view moves, from the longest stride to the shortest.
Dims moving_axes(const View& view) {
  Dims axes;
  for (std::int64_t axis = 0; axis < std::ssize(view.strides); ++axis) {
    if (view.strides[axis] != 0) axes.push_back(axis);
  }
  std::ranges::sort(axes, {}, [&](auto axis) { return std::pair(-std::abs(view.strides[axis]), axis); });
  return axes;
}

// The shortest steps along the strides that cover the distance, if any do.
std::optional<Dims> steps_for(std::int64_t distance, const Dims& strides) {
  Dims steps;
  for (const auto stride : strides) {
    steps.push_back((distance + (distance < 0 ? -stride : stride) / 2) / stride);
    distance -= steps.back() * stride;
  }
  return distance == 0 ? std::optional(steps) : std::nullopt;
}

double volume(const Dims& shape) {
  double elements = 1;
  for (const auto length : shape) elements *= static_cast<double>(length);
  return elements;
}

}  // namespace

struct TaskReads::KnownProgram {
  explicit KnownProgram(Kernel decoded) : kernel(std::move(decoded)) {}

  const std::vector<ViewType>& types_for(std::uint64_t choices) {
    auto& known = types[choices];
    if (known.empty()) known = view_types(variants.program(choices));
    return known;
  }

  Kernel kernel;
  PieceBinder binder{kernel};
  Variants variants{std::get<Program>(kernel)};
  std::map<std::uint64_t, std::vector<ViewType>> types;
};

Dims TaskReads::Region::shape() const {
  Dims shape(low.size());
  for (std::size_t axis = 0; axis < shape.size(); ++axis) shape[axis] = high[axis] - low[axis] + 1;
  return shape;
}

TaskReads::TaskReads(const Graph& graph) : graph_(graph), programs_(graph.kernels.size()) {}
TaskReads::~TaskReads() = default;

TaskReads::KnownProgram* TaskReads::program_of(std::uint32_t kernel) {
  auto& known = programs_[kernel];
  const auto& words = graph_.kernels[kernel];
  if (!known) known = is_program(words) ? std::make_unique<KnownProgram>(decode_kernel(words)) : nullptr;
  return known->get();
}

void TaskReads::look_at(NodeId task) {
  const auto inputs = graph_.inputs_of(task);
  auto* program = inputs.empty() ? nullptr : program_of(graph_.nodes()[task].item);
  parts_.clear();
  for (const auto input : inputs)
    parts_.push_back({.chunk_bytes = graph_.nodes()[input].size_bytes, .is_whole = program == nullptr});
  if (program == nullptr) return;

  // The binder needs only the sizes of the buffers.
  const auto buffer_of = [&](NodeId id) { return Bytes(Bytes().data(), graph_.nodes()[id].size_bytes); };
  buffers_.clear();
  std::ranges::transform(inputs, std::back_inserter(buffers_), buffer_of);
  result_count_ = 1 + graph_.extra_outputs_of(task);
  for (NodeId extra = 1; extra < result_count_; ++extra) buffers_.push_back(buffer_of(task + extra));
  pieces_.clear();
  places_.clear();
  const std::span all(buffers_);
  program->binder.bind(graph_.arguments_of(task),
                       {buffer_of(task), all.first(inputs.size()), all.subspan(inputs.size())}, pieces_);
  for (std::size_t piece = 0; piece < pieces_.size(); ++piece) {
    const auto& types = program->types_for(pieces_[piece].choices);
    for (auto view = result_count_; view < types.size(); ++view) {
      if (types[view].in_memory) add_view(piece, view, shoal::item_bytes(types[view].dtype));
    }
  }
  for (auto& part : parts_) part.is_whole = part.is_whole || part.regions.empty();
}

void TaskReads::add_view(std::size_t piece, std::size_t view, std::int64_t item_bytes) {
  const auto& shape = pieces_[piece].shape;
  const auto& read = pieces_[piece].views[view];
  auto& part = parts_[read.input];
  if (part.is_whole) return;
  Region own{read.offset};
  for (const auto axis : moving_axes(read)) {
    own.anchor += std::min<std::int64_t>(read.strides[axis], 0) * (shape[axis] - 1);
    own.strides.push_back(std::abs(read.strides[axis]));
    own.low.push_back(0);
    own.high.push_back(shape[axis] - 1);
  }
  const auto elements = part.chunk_bytes / item_bytes;
  const auto own_volume = volume(own.shape());
  part.is_whole = own_volume >= static_cast<double>(elements) || part.regions.size() == max_regions ||
                  (!part.regions.empty() && part.item_bytes != item_bytes);
  part.item_bytes = item_bytes;
  if (part.is_whole) return;

  // Two regions become one if that adds no elements, as with the shifted views of a stencil.
  for (std::size_t region = 0; region < part.regions.size(); ++region) {
    auto& known = part.regions[region];
    const auto index = known.strides == own.strides ? steps_for(own.anchor - known.anchor, own.strides) : std::nullopt;
    if (!index) continue;
    auto both = known;
    for (std::size_t axis = 0; axis < index->size(); ++axis) {
      both.low[axis] = std::min(both.low[axis], (*index)[axis]);
      both.high[axis] = std::max(both.high[axis], (*index)[axis] + own.high[axis]);
    }
    if (volume(both.shape()) > volume(known.shape()) + own_volume || both.offset() < 0 ||
        both.anchor + offset_of(both.high, both.strides) >= elements) {
      continue;
    }
    known = std::move(both);
    places_.push_back({piece, view, region, *index});
    return;
  }
  places_.push_back({piece, view, part.regions.size(), own.low});
  part.regions.push_back(std::move(own));
}

std::int64_t TaskReads::size_bytes(std::size_t input) const {
  const auto& part = parts_[input];
  if (part.is_whole) return part.chunk_bytes;
  double elements = 0;
  for (const auto& region : part.regions) elements += volume(region.shape());
  return static_cast<std::int64_t>(
      std::min(elements * static_cast<double>(part.item_bytes), static_cast<double>(part.chunk_bytes)));
}

Words TaskReads::packing_arguments(std::size_t input) const {
  Words arguments;
  std::int64_t packed = 0;
  for (const auto& region : parts_[input].regions) {
    const auto shape = region.shape();
    append(arguments, Piece{shape, {{packed, row_major_strides(shape)}, {region.offset(), region.strides}}});
    packed += product(shape);
  }
  return arguments;
}

Words TaskReads::arguments_with_packed(const std::vector<bool>& is_packed) {
  for (const auto& place : places_) {
    auto& piece = pieces_[place.piece];
    auto& view = piece.views[place.view];
    if (!is_packed[view.input]) continue;
    const auto& regions = parts_[view.input].regions;
    const auto& region = regions[place.region];
    const auto strides = row_major_strides(region.shape());
    view.offset = offset_of(place.index, strides) - offset_of(region.low, strides);
    for (const auto& earlier : std::span(regions).first(place.region)) view.offset += product(earlier.shape());
    for (std::size_t at = 0; const auto axis : moving_axes(view)) {
      const auto stride = strides[at++];
      if (view.strides[axis] < 0) view.offset += stride * (piece.shape[axis] - 1);
      view.strides[axis] = view.strides[axis] < 0 ? -stride : stride;
    }
  }
  Words arguments;
  for (const auto& piece : pieces_) append(arguments, piece, result_count_);
  return arguments;
}

Words copy_kernel(std::int64_t item_bytes) {
  const auto dtype = item_bytes == 1   ? DType::uint8
                     : item_bytes == 2 ? DType::uint16
                     : item_bytes == 4 ? DType::uint32
                     : item_bytes == 8 ? DType::uint64
                                       : DType::complex128;
  static_assert(max_item_bytes == 16);
  return encode(Program{.instructions = {{.code = Opcode::load, .dtype = dtype}}});
}

}  // namespace shoal
