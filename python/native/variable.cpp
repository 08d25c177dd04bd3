#include "python/native/variable.hpp"

#include "python/native/keeping.hpp"
#include "python/native/selection.hpp"

#include <shoal/manipulation.hpp>

#include <algorithm>

namespace shoal::python {
namespace {

// The strides at which the same memory has another shape, if there are any. The array is not empty.
std::optional<Dims> strides_for(const Dims& shape, const Dims& strides, const Dims& wanted) {
  // Neighbouring axes that follow each other in memory make one run, from the last on.
  std::vector<std::pair<std::int64_t, std::int64_t>> runs;
  for (auto axis = shape.size(); axis-- > 0;) {
    if (shape[axis] == 1) continue;
    const bool continues = !runs.empty() && strides[axis] == runs.back().first * runs.back().second;
    continues ? void(runs.back().first *= shape[axis]) : void(runs.emplace_back(shape[axis], strides[axis]));
  }
  Dims found(wanted.size());
  auto run = runs.begin();
  for (auto axis = wanted.size(); axis-- > 0;) {
    if (wanted[axis] == 1) continue;
    auto& [left, stride] = *run;
    if (left % wanted[axis] != 0) return {};
    found[axis] = std::exchange(stride, stride * wanted[axis]);
    left /= wanted[axis];
    if (left == 1) ++run;
  }
  return found;
}

[[noreturn]] void refuse_doubt() {
  fail(Errc::invalid_argument,
       "NumPy would choose by the memory layout whether this reshaped array shares its elements with its base, and one "
       "of "
       "the two has been or would be changed; reshape a .copy(), or copy the result");
}

}  // namespace

Variable::Variable(Expr value) : dtype_(value->dtype), shape_(value->shape()), value_(std::move(value)) {
  add_name(*this, *value_);
}

Variable::Variable(std::shared_ptr<Selection> selection)
    : dtype_(selection->everywhere()->dtype), selection_(std::move(selection)) {}

Variable::~Variable() {
  if (value_) remove_name(*this, *value_);
}

void Variable::substitute(Expr same) {
  if (value_) remove_name(*this, *value_);
  value_ = std::move(same);
  if (value_) add_name(*this, *value_);
}

// Once nothing else can see the base, this becomes a variable of its own, so that no chain of links grows.
void Variable::settle_link() {
  if (!link_) return;
  const auto& base = link_->base.variable_;
  if (link_->doubted_at && *link_->doubted_at != root().version_) refuse_doubt();
  base->settle_link();
  if (base.use_count() > 1 || base->link_) return;
  version_ = base->version_;
  const auto link = std::move(link_);
  substitute(expression_of(link->reader(array_of(link->base.read()))));
}

void Variable::settle_selection() {
  // Another thread may settle it, or change it, while this one waits.
  while (const auto selection = selection_) {
    auto value = selection->counted();
    if (selection_ != selection) continue;
    selection_ = nullptr;
    shape_ = value->shape();
    substitute(std::move(value));
  }
}

Expr Variable::read() {
  settle_selection();
  settle_link();
  if (!link_) return value_;
  const auto source = root().value_->serial;
  if (auto known = link_->last_read.lock(); known && link_->last_source == source) return known;
  auto value = expression_of(link_->reader(array_of(link_->base.read())));
  link_->last_read = value;
  link_->last_source = source;
  return value;
}

void Variable::write(Expr value) {
  settle_link();
  if (link_ && link_->doubted_at) refuse_doubt();
  if (link_) return link_->base.write(link_->writer(array_of(link_->base.read()), array_of(std::move(value))));
  ++version_;
  substitute(value);
  shorten_if_long(value);
}

Handle::Handle(Expr value) : variable_(std::make_shared<Variable>(std::move(value))) {}

Handle::Handle(std::shared_ptr<Selection> selection) : variable_(std::make_shared<Variable>(std::move(selection))) {}

Expr Handle::read() const {
  return region_ ? view(variable_->read(), region_->map, region_->shape) : variable_->read();
}

void Handle::write(const Operand& values) const {
  if (is_read_only_) fail(Errc::invalid_argument, "assignment destination is read-only");
  const auto whole = array_of(variable_->read());
  if (region_ && product(region_->shape) < whole.size())
    return variable_->write(expression_of(with_region_set(whole, *region_, values)));
  // Every element is replaced, so the old ones need be neither kept nor computed.
  const auto& old = *expression_of(whole);
  auto given = expression_of(broadcast_to(values_for(whole, values, shape().size()), shape()));
  if (region_ && whole.size() > 0) {
    IndexMap inverse(region_->shape.size());
    for (int axis = 0; const auto [outer, start, step] : region_->map) {
      if (outer != AxisMap::fixed) inverse[outer] = {axis, start, step};
      ++axis;
    }
    given = view(given, inverse, old.shape());
  }
  if (whole.size() > 0) variable_->write(rechunk(given, old.grid));
}

Dims Handle::shape() const {
  variable_->settle_selection();
  return region_ ? region_->shape : variable_->shape_;
}

DType Handle::dtype() const { return variable_->dtype_; }
bool Handle::is_writable() const { return !is_read_only_; }

bool Handle::is_same_view_as(const Handle& other) const {
  return variable_ == other.variable_ && region_ && other.region_ && region_->map == other.region_->map &&
         region_->shape == other.region_->shape;
}

Dims Handle::strides() const {
  variable_->settle_selection();
  auto whole = variable_->strides_.empty() ? row_major_strides(variable_->shape_) : variable_->strides_;
  if (!region_) return whole;
  Dims own(region_->shape.size());
  for (std::size_t axis = 0; const auto [outer, start, step] : region_->map) {
    if (outer != AxisMap::fixed) own[outer] = step * whole[axis];
    ++axis;
  }
  return own;
}

bool Handle::is_permuted() const {
  if (variable_->has_unknown_layout) return true;
  if (!region_ && variable_->strides_.empty()) return false;
  auto last = max_elements;
  const auto lengths = shape();
  for (std::size_t axis = 0; const auto stride : strides()) {
    if (lengths[axis++] > 1 && std::abs(stride) > std::exchange(last, std::abs(stride))) return true;
  }
  return false;
}

bool Handle::is_row_major() const {
  const auto size = product(shape());
  return size <= 1 || strides_for(shape(), strides(), {size}) == Dims{1};
}

Handle Handle::part(const Region& region) const {
  auto narrower = *this;
  narrower.region_ = region_ ? Region{compose(region.map, region_->map), region.shape} : region;
  return narrower;
}

Handle Handle::derived(Reader reader, Writer writer) const {
  const auto value = expression_of(reader(array_of(read())));
  Handle result(value);
  result.is_read_only_ = is_read_only_ || !writer;
  auto& own = *result.variable_;
  own.substitute(nullptr);
  own.has_unknown_layout = true;
  own.link_ = std::make_unique<Variable::Link>(*this, std::move(reader), std::move(writer));
  return result;
}

std::optional<Handle> Handle::reshaped(const Shape& wanted) const {
  const auto from = shape();
  const auto to = expression_of(array_of(read()).reshape(wanted))->shape();
  if (product(to) == 0) return Handle(expression_of(array_of(read()).reshape(to)));
  // Splitting axes gives a view in any layout.
  const Dims scattered(from.size(), 1);
  const bool is_doubtful = variable_->has_unknown_layout && !strides_for(from, scattered, to);
  auto new_strides = strides_for(from, strides(), to);
  if (!new_strides && !is_doubtful) return {};
  const auto* link = variable_->link_.get();
  const auto& base =
      !region_ && link != nullptr && link->is_reshape && !link->doubted_at && !is_doubtful ? link->base : *this;
  auto result = base.derived([to](const Array& whole) { return whole.reshape(to); },
                             [](const Array& whole, const Array& values) { return values.reshape(whole.shape()); });
  result.is_read_only_ = is_read_only_;
  auto& own = *result.variable_;
  own.has_unknown_layout = variable_->has_unknown_layout && to.size() > 1;
  own.strides_ = new_strides.value_or(Dims());
  own.link_->is_reshape = true;
  if (is_doubtful) own.link_->doubted_at = own.root().version_;
  return result;
}

}  // namespace shoal::python
