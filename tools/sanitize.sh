#!/usr/bin/env bash
# Builds a sanitizer's preset and runs its tests. `./dev sanitize` calls this.
#
# A cluster recovers from a worker that a sanitizer has stopped, and the test may then pass. So every process writes its
# reports to a file, and any report is a failure.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."
preset=$1
shift

cmake --preset "$preset"
cmake --build --preset "$preset" --parallel "${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}"
reports=build/$preset/reports
rm -rf "$reports"
mkdir "$reports"
status=0
ctest --preset "$preset" --exclude-from-file "$PWD/tests/unsanitized.txt" "$@" || status=$?
# Some tests ask for more memory than there is, on purpose.
if grep -rv 'Sanitizer failed to allocate' "$reports"; then
  exit 1
fi
exit $status
