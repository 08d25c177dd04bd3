// Takes the place of one function of UCX, as the loader finds this library first.
//
// UCX closes an endpoint by a flush that cancels, and fails its requests only after that. Its shared-memory transport
// ignores the flag, and waits for room in the peer's queue. If the peer has died with a full queue, those requests
// never end, and the UCP worker can never sleep again. The transport has nothing in flight to wait for.
#include <uct/api/uct.h>

#include <dlfcn.h>

extern "C" ucs_status_t uct_mm_ep_flush(uct_ep_h endpoint, unsigned flags, uct_completion_t* completion) {
  if ((flags & UCT_FLUSH_FLAG_CANCEL) != 0) return UCS_OK;
  static const auto original = reinterpret_cast<uct_ep_flush_func_t>(dlsym(RTLD_NEXT, "uct_mm_ep_flush"));
  return original(endpoint, flags, completion);
}
