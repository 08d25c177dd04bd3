// Computing and persisting frames. Both make the dictionaries ready, so that the result needs no file any more.
#include "array/frame/column_parts.hpp"
#include "client/calling.hpp"

#include <algorithm>

namespace shoal {
namespace {

// The arrays that a call evaluates for a frame, and the way back from their results.
class FrameArrays {
 public:
  enum Purpose { fetch, keep };

  FrameArrays(const DataFrame& frame, Purpose purpose) : columns_(columns_of(frame)) {
    for (const auto& [name, column] : columns_) {
      const auto& parts = purpose == fetch ? supported_parts_of(column) : parts_of(column);
      if (parts.type.kind == ColumnKind::unsupported) continue;
      auto& arrays = purpose == fetch ? fetched : kept;
      arrays.push_back(parts.values);
      if (parts.is_valid) arrays.push_back(*parts.is_valid);
    }
  }

  bool may_read_files() const {
    return std::ranges::any_of(columns_,
                               [](const auto& named) { return !parts_of(named.second).dictionary.is_ready(); });
  }

  HostFrame computed(const Evaluated& result) const {
    std::vector<std::pair<std::string, HostColumnParts>> columns;
    columns.reserve(columns_.size());
    for (auto next = result.values.begin(); const auto& [name, column] : columns_) {
      const auto& parts = parts_of(column);
      parts.dictionary.get();
      auto& host = columns.emplace_back(name, HostColumnParts{parts.type, *next++, {}, parts.dictionary}).second;
      if (parts.is_valid) host.is_valid = *next++;
    }
    return host_frame_of(columns);
  }

  DataFrame persisted(const Evaluated& result) const {
    auto columns = columns_;
    for (auto next = result.kept.begin(); auto& [name, column] : columns) {
      auto parts = parts_of(column);
      if (parts.type.kind == ColumnKind::unsupported) {
        column = unsupported_column(partitions_of(column), parts.refusal);
        continue;
      }
      parts.dictionary.get();
      parts.values = *next++;
      if (parts.is_valid) parts.is_valid = *next++;
      column = column_of(std::move(parts));
    }
    return DataFrame::from_columns(columns);
  }

  Arrays kept;
  Arrays fetched;

 private:
  NamedColumns columns_;
};

template <class Result>
void begin_frame(const detail::Handler<Result>& handler, const Client& client, const DataFrame& frame,
                 const ComputeOptions& options, FrameArrays::Purpose purpose,
                 Result (FrameArrays::*finish)(const Evaluated&) const) {
  std::shared_ptr<const FrameArrays> arrays;
  try {
    arrays = std::make_shared<const FrameArrays>(frame, purpose);
  } catch (const Error&) {
    return handler->complete(std::current_exception(), {});
  }
  const auto pick = std::bind_front(finish, arrays);
  if (!arrays->may_read_files())
    return begin_call<Computation>(handler, client, pick, arrays->kept, arrays->fetched, options);
  complete_in_background(handler, [=](const std::stop_token& stop) {
    return wait_for_call<Computation>(client, stop, pick, arrays->kept, arrays->fetched, options);
  });
}

}  // namespace

HostFrame Client::compute(const DataFrame& frame, const ComputeOptions& options) const {
  const FrameArrays arrays(frame, FrameArrays::fetch);
  return arrays.computed(evaluate({}, arrays.fetched, options));
}

void Client::begin_compute_frame(const detail::Handler<HostFrame>& handler, const Client& client,
                                 const DataFrame& frame, const ComputeOptions& options) {
  begin_frame(handler, client, frame, options, FrameArrays::fetch, &FrameArrays::computed);
}

DataFrame Client::persist(const DataFrame& frame, const ComputeOptions& options) const {
  const FrameArrays arrays(frame, FrameArrays::keep);
  return arrays.persisted(evaluate(arrays.kept, {}, options));
}

void Client::begin_persist_frame(const detail::Handler<DataFrame>& handler, const Client& client,
                                 const DataFrame& frame, const ComputeOptions& options) {
  begin_frame(handler, client, frame, options, FrameArrays::keep, &FrameArrays::persisted);
}

}  // namespace shoal
