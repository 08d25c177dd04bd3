// Who says what to whom. A receiver takes its messages through dispatch(), so a message without a handler does not
// compile: each must be in a set, and each set's receiver must have a handler for all of it.
#pragma once

#include "comm/protocol/task_messages.hpp"
#include "core/base/overloaded.hpp"

#include <concepts>

namespace shoal {

template <class... Bodies>
struct MessageSet {
  template <class Body>
  static constexpr bool has = (std::same_as<Body, Bodies> || ...);
};

namespace msg {

// A link keeps these to itself.
using ForLink = MessageSet<Hello, Refused, Missing>;
using NewcomerToScheduler = MessageSet<ClientJoin, WorkerJoin>;
using ClientToScheduler =
    MessageSet<Submit, Import, WhoHas, Cancel, Received, RunFailed, Release, InfoRequest, Shutdown, Tasks, Monitor>;
using WorkerToScheduler = MessageSet<RunDone, RunFailed, Announce, Retire, Dismiss, Info, Tasks, Monitor>;
using SchedulerToWorker = MessageSet<Welcome, PeerJoined, PeerLeft, Plan, Abort, Release, Cancel, Announce, InfoRequest,
                                     Dismiss, Tasks, Monitor>;
using SchedulerToClient =
    MessageSet<Welcome, PeerJoined, PeerLeft, Placed, Finished, Failed, Forget, Holders, Info, Tasks, Monitor>;
// From a client or another worker.
using PeerToWorker = MessageSet<Offer, Fetch, Tasks, Monitor>;
using WorkerToClient = MessageSet<Fetch>;

}  // namespace msg

// The same for what a msg::Tasks carries.
namespace tasks {

using ClientToScheduler = MessageSet<Orders>;
using WorkerToScheduler = MessageSet<Reports>;
using SchedulerToWorker = MessageSet<Assignments>;
using SchedulerToClient = MessageSet<Results>;
using PeerToWorker = MessageSet<Offer>;

}  // namespace tasks

// And for what a msg::Monitor carries.
namespace monitor {

using ClientToScheduler = MessageSet<AskProgress, Ask, Rehearse>;
using WorkerToScheduler = MessageSet<Sample>;
using SchedulerToWorker = MessageSet<Poll>;
using SchedulerToClient = MessageSet<Progress, Findings, Rehearsed>;
using PeerToWorker = MessageSet<Introduce>;

}  // namespace monitor

// Calls the handler for the message's body. Returns false, and calls none, if the sender had no business to send it.
template <class Set, class Variant, class... Handlers>
bool dispatch(Variant&& message, Handlers&&... handlers) {
  Overloaded handle{std::forward<Handlers>(handlers)...};
  struct Unknown {};
  static_assert(!std::invocable<decltype(handle)&, Unknown&>, "a handler of everything would hide a missing one");
  return std::visit(
      [&]<class Body>(Body& body) {
        constexpr bool belongs = Set::template has<std::remove_const_t<Body>>;
        if constexpr (belongs) handle(body);
        return belongs;
      },
      message);
}

// A handler that calls `forward` for each message of the set, which that passes on whole.
template <class Set, class Forward>
auto forwarding(Forward forward) {
  return [forward]<class Body>(const Body& /*body*/)
    requires(Set::template has<Body>)
  { forward(); };
}

// A handler for the messages that another part of the receiver takes.
template <class... Bodies>
struct HandledElsewhere {
  template <class Body>
    requires MessageSet<Bodies...>::template
  has<Body> void operator()(const Body& /*body*/) const {}
};

}  // namespace shoal
