#!/usr/bin/env bash
# usage: find_package.sh CMAKE BUILD_DIR CXX
# Installs shoal, moves the installation, and runs the main job from a project that finds it there.
set -euo pipefail
cmake=$1
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

"$cmake" --install "$2" --prefix "$work/first" >/dev/null
mv "$work/first" "$work/moved prefix"
"$cmake" -S "$(dirname "$0")" -B "$work/build" -G Ninja -DCMAKE_CXX_COMPILER="$3" -DCMAKE_PREFIX_PATH="$work/moved prefix"
"$cmake" --build "$work/build"
"$work/build/transpose_add"
