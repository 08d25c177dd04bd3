#!/usr/bin/env bash
# usage: ./dev exec tests/install/fetch_content.sh
# Runs the main job from a project that fetches this repository's last commit. It compiles the whole library, so ctest
# leaves it out.
set -euo pipefail
here=$(cd "$(dirname "$0")" && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

# With paths relative to the temporary folder, a second run finds its objects in the cache.
export CCACHE_BASEDIR=$work
cmake -S "$here" -B "$work" -G Ninja -DCMAKE_BUILD_TYPE=Release -DCMAKE_{CXX,CUDA}_COMPILER_LAUNCHER=ccache \
  -DSHOAL_GIT_URL="file://$(git -C "$here" rev-parse --show-toplevel)" -DSHOAL_GIT_TAG="$(git -C "$here" rev-parse HEAD)"
cmake --build "$work" --parallel "${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}"
"$work/transpose_add"
