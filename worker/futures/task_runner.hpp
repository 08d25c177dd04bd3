#pragma once

#include "comm/links/peers.hpp"
#include "device/device.hpp"

namespace shoal {

class Plugins;
class Recorder;

namespace tasks {
class ValueMemory;
}

// The part of a worker that runs the tasks of futures and holds their values. It lives on the network's thread.
class TaskRunner {
 public:
  // `broke` is called if a function leaves the device unusable.
  TaskRunner(const Device& device, Plugins& plugins, tasks::ValueMemory& memory, Network& network, Peers& peers,
             Recorder& recorder, std::function<void(const Error&)> broke);
  ~TaskRunner();

  // Both close the link if the message is malformed.
  void from_scheduler(LinkId link, const msg::Tasks& message);
  void from_peer(LinkId link, const msg::Tasks& message);
  // Sends a stored value.
  void answer(LinkId link, const msg::Fetch& request);
  // After every round of events.
  void advance(LinkId scheduler);
  // Adds its share to the worker's figures.
  void add_to(WorkerInfo& info) const;
  // See FunctionThreads.
  Timeline take_spans(bool record);

 private:
  class Impl;
  std::unique_ptr<Impl> impl_;
};

}  // namespace shoal
