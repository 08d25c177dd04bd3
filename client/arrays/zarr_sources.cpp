#include "client/arrays/zarr_sources.hpp"

#include "client/arrays/persisted.hpp"
#include "core/os/awaited.hpp"

#include <filesystem>
#include <unordered_set>

namespace shoal {
namespace {

void wait_until_made(const expr::Stored& stored, std::uint64_t cluster) {
  stored.chunks_on(cluster);
  const auto& made = persisted(stored.owner).made;
  if (!made.valid()) return;
  const auto* supervisor = Supervisor::current();
  while (made.wait_for(Supervisor::period) != std::future_status::ready) {
    if (supervisor != nullptr && supervisor->wants_stop()) fail(Errc::cancelled, "the call was cancelled");
  }
  made.get();
}

}  // namespace

std::string place_of(const std::string& name) {
  std::error_code error;
  const auto real = name.starts_with('/') ? std::filesystem::weakly_canonical(name, error) : std::filesystem::path();
  return real.empty() ? name : real.string();
}

std::set<std::string> zarr_places_read_by(const Expr& root, std::uint64_t cluster) {
  std::set<std::string> places;
  std::unordered_set<const Expression*> seen;
  std::vector<const Expression*> pending;
  const auto visit = [&](const Expr& node) {
    if (seen.insert(node.get()).second) pending.push_back(node.get());
  };
  for (visit(root); !pending.empty();) {
    const auto& node = *pending.back();
    pending.pop_back();
    for (const auto& input : node.inputs) visit(input);
    if (const auto* guard = guard_of(node)) visit(guard->violated);
    if (const auto* stored = node.as<expr::Stored>()) wait_until_made(*stored, cluster);
    const auto* blocks = node.as<expr::Blocks>();
    if (blocks == nullptr || !node.inputs.empty() || !is_routine(blocks->kernel)) continue;
    const auto routine = std::get<Routine>(decode_kernel(blocks->kernel));
    if (routine.name == "open_zarr") places.insert(place_of(routine.texts[0]));
  }
  return places;
}

}  // namespace shoal
