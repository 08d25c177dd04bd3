// Calls that the scheduler answers with one message.
#pragma once

#include "client/call.hpp"

#include <shoal/array.hpp>

namespace shoal {

class InfoCall final : public CallFor<ClusterInfo> {
 public:
  explicit InfoCall(detail::Session& /*session*/) {}

  void start(detail::Session& session) override;
  void receive(detail::Session& session, LinkId link, Message message) override;
};

class WhoHasCall final : public CallFor<std::vector<std::string>> {
 public:
  WhoHasCall(detail::Session& session, Array persisted);

  void start(detail::Session& session) override;
  void receive(detail::Session& session, LinkId link, Message message) override;

 private:
  Array persisted_;
  ChunkRange chunks_;
};

}  // namespace shoal
