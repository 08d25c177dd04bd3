#include "client/arrays/persisted.hpp"

#include "client/session.hpp"

namespace shoal {

Persisted::~Persisted() {
  mailbox->post([released = chunks](detail::Session& open) { open.tell_scheduler(msg::Release{released}); });
}

const Persisted& persisted(const std::shared_ptr<const void>& owner) {
  const auto& kept = *static_cast<const Persisted*>(owner.get());
  if (kept.mailbox->is_inherited() && kept.made.valid() &&
      kept.made.wait_for(std::chrono::seconds(0)) != std::future_status::ready) {
    fail(Errc::invalid_argument, "start_persist had not finished this array when this process was forked");
  }
  return kept;
}

Array persisted_array(std::shared_ptr<Mailbox> mailbox, std::uint64_t cluster, DType dtype, Grid grid,
                      ChunkRange chunks, std::shared_future<void> made) {
  const auto owner = std::make_shared<const Persisted>(std::move(mailbox), chunks, std::move(made));
  const auto check = [](const void* kept) {
    static_cast<const Persisted*>(kept)->mailbox->require_current("a persisted array");
  };
  return array_of(make_expression(expr::Stored{cluster, chunks, owner, check}, dtype, std::move(grid)));
}

}  // namespace shoal
