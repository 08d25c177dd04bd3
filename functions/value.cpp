#include "core/ir/dtype_table.hpp"
#include "core/ir/scalar_value.hpp"
#include "functions/value_piece.hpp"

#include <algorithm>

namespace shoal::detail {
namespace {

[[noreturn]] void malformed(const char* how) { fail(Errc::invalid_argument, "malformed value: {}", how); }

HostArray read_elements(ValueReader& in, ArrayHead head) {
  const auto size_bytes = head.body_bytes();
  in.require(size_bytes);
  auto memory = allocate_host(size_bytes);
  in.read(memory.get(), size_bytes);
  const auto is_no_bool = [](std::byte byte) { return byte > std::byte{1}; };
  if (head.dtype == DType::boolean && std::any_of(memory.get(), memory.get() + size_bytes, is_no_bool)) {
    malformed("a bool is neither true nor false");
  }
  return HostAccess::host_array({std::move(head.shape), head.dtype, std::move(memory)});
}

// Elements that are one stored piece are used where they are.
DeviceMemory read_to_device(ValueReader& in, TaskFrame& frame, std::size_t size_bytes) {
  in.require(size_bytes);
  DeviceMemory memory;
  for (std::size_t done = 0; done < size_bytes;) {
    const auto piece = in.take_piece(size_bytes - done);
    if (piece.stored != nullptr && piece.size_bytes() == size_bytes) return piece.stored->on_device();
    if (done == 0) memory = frame.allocate(static_cast<std::int64_t>(size_bytes));
    piece.stored != nullptr ? piece.stored->copy_to(memory.start + done)
                            : frame.copy(memory.start + done, reinterpret_cast<const std::byte*>(piece.bytes.data()),
                                         std::ssize(piece.bytes));
    done += piece.size_bytes();
  }
  return size_bytes > 0 ? memory : frame.allocate(0);
}

}  // namespace

ValueReader::ValueReader(const ValuePiece* pieces, std::size_t count) : next_(pieces) {
  for (const auto& piece : std::span(pieces, count)) left_bytes_ += piece.size_bytes();
}

void ValueReader::require(std::size_t size_bytes) const {
  if (size_bytes > left_bytes_) malformed("it is cut short");
}

ValuePiece ValueReader::take_piece(std::size_t most_bytes) {
  while (open_.empty()) {
    open_owner_.reset();
    const auto& piece = *next_++;
    if (piece.stored == nullptr) {
      open_ = piece.bytes;
    } else if (piece.size_bytes() > most_bytes) {
      auto [bytes, owner] = piece.stored->in_host();
      open_ = bytes;
      open_owner_ = std::move(owner);
    } else if (piece.size_bytes() > 0) {
      left_bytes_ -= piece.size_bytes();
      return piece;
    }
  }
  const auto taken = open_.substr(0, most_bytes);
  open_.remove_prefix(taken.size());
  left_bytes_ -= taken.size();
  return {taken};
}

void ValueReader::read(void* to, std::size_t size_bytes) {
  require(size_bytes);
  for (std::size_t done = 0; done < size_bytes;) {
    const auto piece = take_piece(size_bytes - done);
    piece.stored != nullptr ? piece.stored->copy_to(static_cast<std::byte*>(to) + done)
                            : void(piece.bytes.copy(static_cast<char*>(to) + done, piece.bytes.size()));
    done += piece.size_bytes();
  }
}

std::size_t ValueReader::take_count(std::size_t item_bytes) {
  std::uint64_t count = 0;
  read_value(*this, count);
  if (count > left_bytes_ / item_bytes) malformed("it is cut short");
  return count;
}

void ValueReader::expect_end() {
  open_owner_.reset();
  if (left_bytes_ > 0) malformed("it is longer than its type");
}

std::string ValueWriter::finish() && {
  if (!inputs.empty()) fail(Errc::invalid_argument, "a Future can be part of a task's argument, but of no other value");
  return std::move(bytes);
}

void write_count(ValueWriter& out, std::size_t count) { write_value<std::uint64_t>(out, count); }

void read_value(ValueReader& in, bool& value) {
  std::uint8_t byte = 0;
  read_value(in, byte);
  value = byte != 0;
}

void write_value(ValueWriter& out, const std::string& value) {
  write_count(out, value.size());
  out.bytes += value;
}

void read_value(ValueReader& in, std::string& value) {
  value.resize(in.take_count());
  in.read(value.data(), value.size());
}

void write_value(ValueWriter& out, const Shape& value) { write_value(out, std::vector(value.begin(), value.end())); }

void read_value(ValueReader& in, Shape& value) {
  std::vector<std::int64_t> lengths;
  read_value(in, lengths);
  value = std::move(lengths);
}

ArrayHead ArrayHead::read(ValueReader& in) {
  std::pair<Shape, std::uint8_t> head;
  read_value(in, head);
  if (head.second >= dtype_count) malformed("an unknown dtype");
  return {checked_dims(head.first), static_cast<DType>(head.second)};
}

std::string ArrayHead::encoded() const {
  return encode_value(std::pair(Shape(shape), static_cast<std::uint8_t>(dtype)));
}

std::int64_t ArrayHead::body_bytes() const { return product(shape) * item_bytes(dtype); }

void write_value(ValueWriter& out, const HostArray& value) {
  const auto& [shape, dtype, memory] = HostAccess::values(value);
  const ArrayHead head{shape, dtype};
  out.bytes += head.encoded();
  out.bytes.append(reinterpret_cast<const char*>(memory.get()), head.body_bytes());
}

void read_value(ValueReader& in, HostArray& value) { value = read_elements(in, ArrayHead::read(in)); }

void write_value(ValueWriter& out, const DeviceArray& value) { write_value(out, value.to_host()); }

void read_value(ValueReader& in, DeviceArray& value) {
  auto head = ArrayHead::read(in);
  if (auto* frame = TaskFrame::current()) {
    auto memory = read_to_device(in, *frame, head.body_bytes());
    value = DeviceAccess::device_array({std::move(head.shape), head.dtype, frame->device(), std::move(memory)});
    return;
  }
  const auto [shape, dtype, memory] = HostValues(HostAccess::values(read_elements(in, std::move(head))));
  value = DeviceAccess::device_array({shape, dtype, DeviceKind::cpu, {memory.get(), memory}});
}

void argument_does_not_fit(Scalar value, DType parameter) {
  fail(Errc::invalid_argument, "the argument {} does not fit the function's {} parameter", to_string(value),
       to_string(parameter));
}

}  // namespace shoal::detail
