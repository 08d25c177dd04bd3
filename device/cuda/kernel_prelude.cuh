// What every kernel of a Program starts with. NVRTC compiles it after scalar_math.hpp.

using namespace shoal::math;

constexpr int threads = 256;

template <class T>
T from_bits(unsigned long bits) {
  T value{};
  memcpy(&value, &bits, sizeof value < sizeof bits ? sizeof value : sizeof bits);
  return value;
}

template <class T>
T* memory_at(long address) {
  T* data = reinterpret_cast<T*>(address);
  __builtin_assume(__isGlobal(data));
  return data;
}

// What a fold writes, of what it has accumulated.
template <class T>
T outcome(T value) {
  return value;
}
template <class T>
long outcome(Indexed<T> best) {
  return best.index;
}

// The next kernel may move in while this one ends, as this one has. It then waits here for all that came before.
void await_earlier_kernels() {
#if __CUDA_ARCH__ >= 900
  asm volatile("griddepcontrol.launch_dependents;");
  asm volatile("griddepcontrol.wait;" ::: "memory");
#endif
}
