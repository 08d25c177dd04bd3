#include "tests/simulation/world.hpp"

#include <algorithm>

namespace shoal::simulation {

void expect(bool holds, const std::string& what) {
  if (!holds) throw Violation(what);
}

void World::after(std::int64_t delay, Process& process, std::function<void()> event) {
  events_.emplace(now_ + delay, std::pair(&process, std::move(event)));
}

void World::run() {
  for (std::size_t count = 0; !events_.empty(); ++count) {
    if (count == 1'000'000) throw Violation("the events never end");
    const auto next = events_.extract(events_.begin());
    now_ = next.key();
    const auto& [process, event] = next.mapped();
    if (process->alive) event();
    if (process->alive) process->after_event();
  }
}

void World::note(const Process& process, const std::string& what) const {
  if (verbose_) fmt::print("{:>7} {:<10} {}\n", now_, process.name, what);
}

LinkId World::connect(Process& from, Process& to) {
  links_.push_back({{End{&from}, End{&to}}});
  const LinkId id = links_.size();
  if (!to.alive) after(delay(), from, [=, this, &from] { close(from, id); });
  return id;
}

World::End* World::open_end(const Process& process, LinkId id) {
  if (id == 0) return nullptr;
  auto& ends = links_.at(id - 1).ends;
  auto& end = ends[ends[0].process == &process ? 0 : 1];
  return end.open ? &end : nullptr;
}

World::End& World::other_end(const End& end, LinkId id) {
  auto& ends = links_.at(id - 1).ends;
  return ends[ends.data() == &end ? 1 : 0];
}

void World::carry(End& from, LinkId id, std::function<void(End&)> arrive) {
  auto& to = other_end(from, id);
  to.last_arrival = std::max(to.last_arrival, now_ + delay());
  after(to.last_arrival - now_, *to.process, [this, id, &to, arrive = std::move(arrive)] {
    if (to.open && !links_[id - 1].severed) arrive(to);
  });
}

void World::send(Process& from, LinkId id, Message message) {
  auto* end = open_end(from, id);
  if (end == nullptr) return;
  carry(*end, id, [this, id, &from, message = std::move(message)](End& to) mutable {
    if (verbose_) {
      const auto story = [](const auto& body) {
        std::string text = typeid(body).name();
        if constexpr (requires { body.run; }) text += fmt::format(" run {}", body.run);
        if constexpr (requires { body.request; }) text += fmt::format(" request {:x}", body.request);
        if constexpr (requires { body.error.what(); }) text += fmt::format(": {}", body.error.what());
        return text;
      };
      note(*to.process, fmt::format("from {}: {}", from.name, std::visit(story, message)));
    }
    const auto* missing = std::get_if<msg::Missing>(&message);
    if (missing == nullptr) return to.process->on_message(id, std::move(message));
    if (const auto fetch = to.fetches.extract(missing->transfer)) fetch.mapped().second(TransferOutcome::missing);
  });
}

void World::fetch(Process& from, LinkId id, const msg::Fetch& request, Bytes into, TransferDone done) {
  auto* end = open_end(from, id);
  if (end == nullptr) return after(0, from, [done = std::move(done)] { done(TransferOutcome::lost); });
  std::ranges::fill(into, std::byte{0xfe});
  end->fetches[request.transfer] = {into, std::move(done)};
  send(from, id, request);
}

// An eager send is done before it arrives. In a rendezvous the receiver reads the sender's buffer, and gets whatever is
// there if the sender has given up.
void World::send_chunk(Process& from, LinkId id, TransferId transfer, std::span<const std::byte> chunk,
                       const TransferDone& done, bool never_reused) {
  auto* end = open_end(from, id);
  if (end == nullptr) return after(0, from, [done] { done(TransferOutcome::lost); });
  std::optional<std::vector<std::byte>> eager;
  if (one_in(2)) {
    eager.emplace(chunk.begin(), chunk.end());
    after(delay(), from, [done] { done(TransferOutcome::done); });
  } else {
    end->sends[transfer] = done;
  }
  carry(*end, id, [=, this, &from, owner = done](End& to) {
    const auto [into, arrived] = std::move(to.fetches.extract(transfer).mapped());
    expect(into.size() == chunk.size(), "a chunk is not the size that was asked for");
    if (!eager && !from.alive) return arrived(TransferOutcome::cut_off);
    if (eager || never_reused || end->sends.contains(transfer)) std::ranges::copy(eager ? *eager : chunk, into.begin());
    carry(to, id, [transfer](End& sender) {
      if (const auto send = sender.sends.extract(transfer)) send.mapped()(TransferOutcome::done);
    });
    arrived(TransferOutcome::done);
  });
}

void World::close(Process& from, LinkId id) {
  auto* end = open_end(from, id);
  if (end == nullptr) return;
  end->open = false;
  auto& other = *other_end(*end, id).process;
  after(delay(), other, [=, this, &other] { close(other, id); });
  after(0, from, [=, this, &from] {
    note(from, fmt::format("lost its link to {}", other_end(*end, id).process->name));
    for (const auto& [transfer, done] : std::exchange(end->sends, {})) done(TransferOutcome::lost);
    for (const auto& [transfer, fetch] : std::exchange(end->fetches, {})) fetch.second(TransferOutcome::lost);
    from.on_lost(id);
  });
}

void World::cut_a_link(const Process& spared) {
  if (links_.empty()) return;
  const auto id = static_cast<LinkId>(between(1, std::ssize(links_)));
  auto& link = links_[id - 1];
  if (link.ends[0].process == &spared || link.ends[1].process == &spared) return;
  link.severed = link.severed || one_in(2);
  close(*link.ends[below(2)].process, id);
}

void World::kill(Process& process) {
  note(process, "dies");
  process.alive = false;
  for (const auto id : links_of(process)) {
    links_[id - 1].severed = links_[id - 1].severed || one_in(2);
    auto& end = *open_end(process, id);
    end.open = false;
    // The links of a dead process break at much the same time.
    auto& other = *other_end(end, id).process;
    after(below(20), other, [=, this, &other] { close(other, id); });
  }
}

std::vector<LinkId> World::links_of(const Process& process) const {
  std::vector<LinkId> ids;
  for (LinkId id = 1; id <= links_.size(); ++id) {
    const auto is_its = [&](const End& end) { return end.process == &process && end.open; };
    if (std::ranges::any_of(links_[id - 1].ends, is_its)) ids.push_back(id);
  }
  return ids;
}

bool Directory::update(const Message& message) {
  if (const auto* joined = std::get_if<msg::PeerJoined>(&message)) {
    peers_[joined->worker] = {joined->address, 0};
    return true;
  }
  const auto* left = std::get_if<msg::PeerLeft>(&message);
  if (left == nullptr) return false;
  if (const auto gone = peers_.extract(left->worker)) world_.close(owner_, gone.mapped().second);
  return true;
}

LinkId Directory::link_to(WorkerId worker) {
  const auto found = peers_.find(worker);
  if (found == peers_.end()) return 0;
  auto& [address, link] = found->second;
  if (link == 0) link = world_.connect(owner_, lookup_(address));
  return link;
}

std::optional<WorkerId> Directory::link_lost(LinkId link) {
  for (auto& [worker, peer] : peers_) {
    if (peer.second != link) continue;
    peer.second = 0;
    return worker;
  }
  return {};
}

}  // namespace shoal::simulation
