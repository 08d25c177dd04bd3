// Preloaded into a worker: every pwrite makes the file $SLOW_DISK_GATE.entered, and waits while $SLOW_DISK_GATE exists.
#include <fcntl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cstdlib>
#include <string>

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name)
extern "C" ssize_t pwrite(int file, const void* bytes, size_t count, off_t offset) {
  if (const char* gate = std::getenv("SLOW_DISK_GATE")) {
    close(creat((std::string(gate) + ".entered").c_str(), 0600));
    while (access(gate, F_OK) == 0) usleep(2000);
  }
  return syscall(SYS_pwrite64, file, bytes, count, offset);
}
