name: shoal
channels:
  - conda-forge
  - nodefaults
dependencies:
  # Toolchain
  - gxx_linux-64=14
  - sysroot_linux-64=2.34
  - cmake=4.4
  - ninja=1.13
  - ccache=4.14
  - cuda-version=13.0
  - cuda-nvcc=13.0
  # Libraries
  - cuda-cudart-dev=13.0
  - cuda-nvrtc-dev=13.0
  - cuda-nvtx-dev=13.0
  - libcurand-dev=10.4
  - libcublas-dev=13
  - libopenblas=0.3
  - sleef=3.9
  - libhwy=1.4
  - dlpack=1.3
  - ucx=1.22
  - libboost-headers=1.91
  - spdlog=1.17
  - fmt=12.1
  - flatbuffers=25.12
  - cli11=2.7
  - nlohmann_json=3.12
  - catch2=3.16
  # Linters, packaging, and the peers of the tests and benchmarks
  - patchelf
  - clang-tools=22.1
  - clang-22=22.1  # the built-in headers that clang-tidy needs, and the compiler of the fuzzers
  - compiler-rt22=22.1
  - python=3.12
  - ruff=0.16
  - mypy=1.20
  - numpy=2.5
  - distributed=2026.8
  - matplotlib-base=3
