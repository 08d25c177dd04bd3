#pragma once

#include "array/lower/expression.hpp"
#include "client/mailbox.hpp"

#include <future>

namespace shoal {

// The owner in an expr::Stored. It releases the chunks when it goes.
struct Persisted {
  Persisted(std::shared_ptr<Mailbox> session, ChunkRange kept, std::shared_future<void> outcome)
      : mailbox(std::move(session)), chunks(kept), made(std::move(outcome)) {}
  Persisted(const Persisted&) = delete;
  Persisted& operator=(const Persisted&) = delete;
  ~Persisted();

  std::shared_ptr<Mailbox> mailbox;
  ChunkRange chunks;
  std::shared_future<void> made;  // valid if start_persist returned it before the work had ended
};

// Throws in a forked child if the parent was still making the chunks, since the child would never hear the outcome.
const Persisted& persisted(const std::shared_ptr<const void>& owner);

Array persisted_array(std::shared_ptr<Mailbox> mailbox, std::uint64_t cluster, DType dtype, Grid grid,
                      ChunkRange chunks, std::shared_future<void> made = {});

}  // namespace shoal
