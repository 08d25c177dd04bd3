#include "device/cuda/lines/view_code.hpp"

#include <fmt/ranges.h>

#include <algorithm>

namespace shoal::cuda {
namespace {

using fmt::format;

std::string walk_word(std::size_t word) { return format("Offset(walk[{}])", word); }

}  // namespace

ViewCode::ViewCode(CodeWriter& code, const Program& program, const LineLayout& layout)
    : code_(code), layout_(layout), types_(view_types(program)), origins_(types_.size()) {
  find_patch();
  for (std::size_t view = 0, word = 2; view < types_.size(); ++view) {
    if (layout.views[view].base != view) continue;
    std::vector<std::string> terms;
    terms.reserve(layout.kept_rank);
    for (std::size_t axis = 0; axis < layout.kept_rank; ++axis)
      terms.push_back(format("i{} * {}", axis, stride(view, axis)));
    const auto offset = code.name("Offset", format("{}", fmt::join(terms, " + ")));
    const auto type = cpp_name(types_[view].dtype);
    const bool is_counted = !types_[view].in_memory || layout.views[view].drawn;
    origins_[view] = is_counted ? code.name("long", format("piece[{}] + {}", word, offset))
                     : layout.is_general
                         ? code.name(format("{}*", type), format("({}*)piece[{}] + {}", type, word, offset))
                         : code.name(format("{}*", type), format("memory_at<{}>(piece[{}]) + {}", type, word, offset));
    ++word;
  }
}

// Threads past the last patch do that one again if others wait for them, and the last row of patches moves back to fit.
void ViewCode::find_patch() {
  const auto count = format("Index(walk[{}])", +LineLayout::patch_count);
  code_.write(format("const long* piece = arguments.words + {} + blockIdx.y * {};", layout_.scalar_words,
                     layout_.piece_words()));
  code_.write("const long* walk = piece + int(piece[0]);");
  code_.write("Index rest = Index(blockIdx.x) * (threads / lanes);");
  if (layout_.lanes > 1) code_.write(format("if (rest >= {}) return;", count));
  code_.write(layout_.lanes_are_neighbours ? "rest += threadIdx.x / lanes;"
                                           : "rest += threadIdx.x % (threads / lanes);");
  code_.write(layout_.lanes > 1 ? format("rest = min(rest, {} - 1);", count)
                                : format("if (rest >= {}) return;", count));
  for (auto axis = layout_.kept_rank; axis-- > 0;) {
    const auto patches = format("Index(walk[{}])", LineLayout::fixed_words + axis);
    const bool is_last = axis == 0 && !layout_.has_segments;
    auto index = is_last ? "Offset(rest)" : format("Offset(rest % {})", patches);
    if (axis + 1 == layout_.kept_rank) index += " * columns";
    if (axis + 2 == layout_.kept_rank && layout_.rows > 1)
      index = format("min({} * {}, {})", index, layout_.rows, walk_word(LineLayout::last_row));
    code_.write(format("const Offset i{} = {};", axis, index));
    if (!is_last) code_.write(format("rest /= {};", patches));
  }
  if (!layout_.has_lines) return;
  code_.write("const int lane = threadIdx.x / lane_distance % lanes;");
  code_.write(format("const Offset segment = {};", layout_.has_segments ? "rest" : "0"));
  code_.write(format("const Offset first = segment * {};", walk_word(LineLayout::segment_length)));
  code_.write(format("const Offset end = min(first + {}, {});", walk_word(LineLayout::segment_length),
                     walk_word(LineLayout::line_length)));
}

std::string ViewCode::stride(std::size_t view, std::size_t axis) {
  const auto& own = layout_.views[view];
  const auto kept = layout_.kept_rank;
  const auto step = axis + 1 == kept                       ? own.column
                    : axis + 2 == kept                     ? own.row
                    : axis + 1 == kept + layout_.line_rank ? own.line
                                                           : Step::other;
  if (step != Step::other) return step == Step::unit ? "1" : "0";
  return code_.name("Offset", walk_word(layout_.strides_at(own.strides_of) + axis));
}

std::string ViewCode::index_in_line(int along) const {
  return format("at + {}", along / layout_.adjacent * layout_.adjacent * layout_.lanes + along % layout_.adjacent);
}

std::string ViewCode::is_within(Element element) const {
  const auto run = layout_.lanes_are_neighbours ? layout_.vector : 1;
  return layout_.is_exact ? "true" : format("{} < end", index_in_line(element.along / run * run));
}

std::string ViewCode::offset_in_line(std::size_t view, int along) {
  if (layout_.views[view].line == Step::none) return "0";
  // Runs do not straddle the end, so the last one can stand for all that are beyond it.
  const auto run = layout_.lanes_are_neighbours ? layout_.vector : 1;
  const auto start = index_in_line(along / run * run);
  auto rest = code_.name("Offset", layout_.is_exact ? start : format("min({}, end - {})", start, run));
  std::string offset;
  for (auto axis = layout_.kept_rank + layout_.line_rank; axis-- > layout_.kept_rank;) {
    const auto length = format("Index(walk[{}])", LineLayout::fixed_words + axis);
    auto index = axis == layout_.kept_rank ? rest : code_.name("Offset", format("Index({}) % {}", rest, length));
    if (axis > layout_.kept_rank) rest = code_.name("Offset", format("Index({}) / {}", rest, length));
    if (offset.empty()) index = format("({} + {})", index, along % run);
    offset += format("{}{} * {}", offset.empty() ? "" : " + ", index, stride(view, axis));
  }
  return code_.name("Offset", offset);
}

// An address or a position. Two views get the same text for the same element of their base.
std::string ViewCode::place(std::size_t view, Element element) {
  const auto& own = layout_.views[view];
  auto text = origins_[own.base];
  if (const auto row = element.row + own.row_shift; row != 0 && own.row != Step::none)
    text += format(" + {} * {}", row, stride(view, layout_.kept_rank - 2));
  if (!types_[view].per_line && own.line != Step::none) text += " + " + offset_in_line(view, element.along);
  if (const auto column = element.column + own.column_shift; column != 0 && own.column != Step::none)
    text += format(" + {} * {}", column, stride(view, layout_.kept_rank - 1));
  return text;
}

std::string ViewCode::read(std::size_t view, Element element) {
  const auto& own = layout_.views[view];
  const auto type = cpp_name(types_[view].dtype);
  if (!types_[view].in_memory) return code_.name(type, place(view, element));
  if (layout_.is_general) return code_.name(type, format("{0} ? *{0} : from_bits<{1}>(0)", place(view, element), type));
  const bool is_run = !types_[view].per_line && (layout_.lanes_are_neighbours ? own.line : own.column) == Step::unit;
  const auto count = is_run && own.phase ? layout_.vector : 1;
  auto& index = layout_.lanes_are_neighbours ? element.along : element.column;
  // A vector may reach past the view, but not out of the aligned 16 bytes that hold one of its elements.
  const auto within = (index + own.phase.value_or(0)) % count;
  index -= within;
  const auto first = place(view, element);
  if (!own.drawn && count == 1) return code_.name(type, format("*({})", first));
  const auto later_draws = std::count_if(layout_.views.begin() + static_cast<std::ptrdiff_t>(view), layout_.views.end(),
                                         [](const ViewLayout& each) { return each.drawn.has_value(); });
  const auto run = own.drawn ? format("draw_run<{}, {}, {}>(arguments.words + {}, {})", static_cast<int>(*own.drawn),
                                      type, count, layout_.scalar_words - later_draws * draw_words, first)
                             : format("load_run<{}>({})", count, first);
  return format("{}.of[{}]", code_.name("auto", run), within);
}

void ViewCode::write(std::size_t view, Element element, std::span<const std::string> values) {
  const auto to = place(view, element);
  if (types_[view].per_line && layout_.has_lines) {
    code_.write(format("if (lane == 0) ({})[segment * walk[{}]] = {};", to, +LineLayout::segment_stride, values[0]));
  } else if (values.size() == 1) {
    code_.write(format("*({}) = {};", to, values[0]));
  } else {
    code_.write(format("store_run<{}>({}, {{{}}});", values.size(), to, fmt::join(values, ", ")));
  }
}

}  // namespace shoal::cuda
