#!/usr/bin/env bash
# usage: system_compiler.sh CMAKE BUILD_DIR
# The system's g++ is often older than shoal's, and so is the libstdc++ that its programs would load.
set -euo pipefail
[[ -x /usr/bin/g++ ]] && (($(/usr/bin/g++ -dumpversion | cut -d. -f1) >= 12)) || exit 4
cmake=$1
work=$(mktemp -d)
export SHOAL_CLUSTER_FILE=$work/cluster.json
trap '[[ ! -e $SHOAL_CLUSTER_FILE ]] || "$work/prefix/bin/shoal" cluster stop; rm -rf "$work"' EXIT

"$cmake" --install "$2" --prefix "$work/prefix" >/dev/null
env -u CMAKE_PREFIX_PATH "$cmake" -S "$(dirname "$0")" -B "$work/build" -G Ninja -DCMAKE_CXX_COMPILER=/usr/bin/g++ \
  -DCMAKE_PREFIX_PATH="$work/prefix"
"$cmake" --build "$work/build" --target checking_client
"$work/prefix/bin/shoal" cluster start --device cpu --workers 2
"$work/build/checking_client" 2
