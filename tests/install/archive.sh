#!/usr/bin/env bash
# usage: tests/install/archive.sh ARCHIVE
# Unpacks what `./dev package` made, hides the checkout and the environment, and runs shoal bench, the main job, and
# a client built with the system's g++. Needs the privilege to make a mount namespace.
set -euo pipefail
root=$(cd "$(dirname "$0")/../.." && pwd)
environment=$("$root/dev" exec python -c 'import sys; print(sys.prefix)')
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
prefix="$work/unpacked here"

mkdir "$prefix"
tar --extract --file "$1" --directory "$prefix" --strip-components 1
if find "$prefix"/{bin,lib} -type f \( -name shoal -o -name '*.so*' \) -exec readelf --dynamic {} + | grep -E 'PATH.*(\[|:)/' ||
  grep -r -F -e "$root" -e "$environment" "$prefix/lib/cmake"; then
  echo "the archive names a path of this machine" >&2
  exit 1
fi
build() {
  "$root/dev" exec env -u CMAKE_PREFIX_PATH cmake -S "$root/tests/install" -B "$work/$1" -G Ninja \
    -DCMAKE_PREFIX_PATH="$prefix" "${@:2}"
  "$root/dev" exec cmake --build "$work/$1" --target "$1"
}
build transpose_add
build checking_client -DCMAKE_CXX_COMPILER=/usr/bin/g++

cd "$work"
unshare --mount env -i PATH="$prefix/bin:/usr/bin:/bin" HOME="$work" bash -ec '
  for hidden; do mount -t tmpfs tmpfs "$hidden"; done
  shoal doctor
  shoal bench --iterations 5
  transpose_add/transpose_add
  shoal cluster start
  trap "shoal cluster stop" EXIT
  checking_client/checking_client 1' bash "$environment" "$root"
