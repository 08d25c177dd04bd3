#pragma once

#include "array/lower/lowering.hpp"
#include "client/arrays/collection.hpp"
#include "client/arrays/result_pool.hpp"
#include "client/call.hpp"
#include "client/monitor/progress_display.hpp"

#include <shoal/compute_options.hpp>

#include <future>

namespace shoal {

using Arrays = std::vector<Array>;

// Where to put the one fetched array instead of a HostArray: its chunks, one after another.
struct PackedTarget {
  HostMemory memory{};
  std::optional<int> gpu{};
  // Set when the call ends, if no worker can write to the memory any more.
  std::shared_ptr<bool> reusable{};
};

// Throws unless these results fit the memory of this machine.
void require_room_for(const Arrays& fetch);

// Submits a graph, and collects its results from the workers.
class Computation final : public CallFor<Evaluated> {
 public:
  Computation(detail::Session& session, const Arrays& keep, const Arrays& fetch, const ComputeOptions& options,
              PackedTarget target = {});

  // Leaves the kept chunks to an owner that the caller has made already.
  void disown() { owns_kept_ = false; }

  void start(detail::Session& session) override;
  void receive(detail::Session& session, LinkId link, Message message) override;
  void ending(bool succeeded) override;
  std::exception_ptr explain(std::exception_ptr error) const override;

 private:
  struct Root {
    DType dtype;
    Grid grid;
    std::uint32_t first_output = 0;
    HostMemory values{};                     // if it is fetched
    std::shared_ptr<SharedResult> shared{};  // if that is where its values are
    Dims packed_offsets{};                   // of each chunk in bytes, if they go to a PackedTarget
    std::optional<std::string> complaint{};  // if it is a guard
  };

  void fetch_more(detail::Session& session);
  void fetch(detail::Session& session, const msg::Delivery& delivery);
  void finish_if_complete(detail::Session& session);

  std::vector<Root> roots_;
  Lowered lowered_;
  PackedTarget target_;
  std::vector<std::shared_future<void>> inputs_made_;
  int priority_ = 0;
  bool owns_kept_ = true;
  bool shows_progress_ = false;
  bool lost_a_fetch_ = false;
  std::optional<ProgressDisplay> progress_;
  Collection collection_;
};

}  // namespace shoal
