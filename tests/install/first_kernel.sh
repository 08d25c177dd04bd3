#!/usr/bin/env bash
# usage: first_kernel.sh CMAKE BUILD_DIR CXX NVCC
# Follows docs/kernels.md against an installation: makes its files, runs its commands, and expects what it shows.
set -euo pipefail
[[ -x $1 ]] && "$1" --version | sed -n "1s/.* //p" | cat <(echo 3.25) - | sort -CV || exit 4
page=$(realpath "$(dirname "$0")/../../docs/kernels.md")
work=$(mktemp -d)
export SHOAL=$work/shoal SHOAL_CLUSTER_FILE=$work/cluster.json CXX=$3 CUDAHOSTCXX=$3 CUDACXX=$4 CMAKE_GENERATOR=Ninja
PATH=$(dirname "$1"):$PATH
trap '"$SHOAL/bin/shoal" cluster stop >/dev/null 2>&1 || true; rm -rf "$work"' EXIT

cmake --install "$2" --prefix "$SHOAL" >/dev/null
mkdir "$work/empty"
cd "$work/empty"
# A file's block starts with its name in a comment.
awk '/^```(c\+\+|cmake)$/ { getline; file = $2 } /^```sh$/ { file = "../commands"; next } /^```$/ { file = "" }
     file { print > file }' "$page"
bash -e ../commands | tee ../output
diff <(sed -n 's/^build\/main.*# //p' ../commands | grep .) <(grep '^\[.*\]$' ../output)
grep -q '^\[.*\]$' ../output
