#include "client/persisted.hpp"

#include "client/session.hpp"

namespace shoal {

Persisted::~Persisted() {
  mailbox->post([released = chunks](detail::Session& open) { open.tell_scheduler(msg::Release{released}); });
}

Array persisted_array(detail::Session& session, DType dtype, Grid grid, ChunkRange chunks,
                      std::shared_future<void> made) {
  const auto owner = std::make_shared<const Persisted>(session.mailbox(), chunks, std::move(made));
  return array_of(make_expression(expr::Stored{session.cluster(), chunks, owner}, dtype, std::move(grid)));
}

}  // namespace shoal
