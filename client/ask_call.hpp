#pragma once

#include "client/session.hpp"

namespace shoal {

// A question to the scheduler's Observer.
class AskCall final : public CallFor<watch::Findings> {
 public:
  AskCall(detail::Session& /*session*/, watch::Question question) : question_(question) {}

  void start(detail::Session& session) override { session.tell_scheduler(msg::Watch{request, watch::Ask{question_}}); }

  void receive(detail::Session& session, LinkId /*link*/, Message message) override {
    auto* findings = watch_body<watch::Findings>(message);
    if (findings == nullptr) return;
    result = std::move(*findings);
    session.finish(request);
  }

 private:
  watch::Question question_;
};

}  // namespace shoal
