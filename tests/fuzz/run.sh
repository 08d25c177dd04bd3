#!/usr/bin/env bash
# usage: ./dev exec tests/fuzz/run.sh [SECONDS]
# Builds the fuzzers into build/fuzz with libFuzzer, ASan and UBSan, and runs each for so long. Needs ./dev build first.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/../.."
out=build/fuzz
prefix=$(dirname "$(dirname "$(type -P clang++-22)")")
compile="clang++-22 --target=x86_64-conda-linux-gnu -std=c++20 -O1 -gline-tables-only -fno-sanitize-recover=all"
compile+=" -fsanitize=address,undefined,fuzzer-no-link -I. -Icore/include -Ibuild/release/comm/generated"

sources=(core/{base,os,ir}/*.cpp comm/protocol/*.cpp storage/npy/npy_header.cpp device/tiling.cpp
  device/cpu/{evaluator,interpreter,loops,moves,reducer,tile_access,walk}.cpp
  storage/base/host_box.cpp storage/zarr/{json_text,zarr_array,fill_value,codec_metadata,byte_codec_metadata}.cpp
  storage/zarr/{cell_codec,chunk_codec,shard_index,axis_order,byte_codecs,compressors,scratch_bytes}.cpp
  tests/support/sample_messages.cpp)
fuzzers=(message program npy_header zarr_metadata zarr_chunk)
for source in "${sources[@]}" $(printf 'tests/fuzz/%s.cpp ' "${fuzzers[@]}"); do
  mkdir -p "$out/$(dirname "$source")"
  echo "-c $source -o $out/$source.o"
done | xargs -L1 -P"$(nproc)" ccache $compile -isystem "$prefix/include" -DSPDLOG_COMPILED_LIB -DSPDLOG_FMT_EXTERNAL

for fuzzer in "${fuzzers[@]}"; do
  $compile -fsanitize=fuzzer -o "$out/$fuzzer" "$out/tests/fuzz/$fuzzer.cpp.o" $(printf "$out/%s.o " "${sources[@]}") \
    -L"$prefix/lib" -Wl,-rpath,"$prefix/lib" -lspdlog -lfmt
  mkdir -p "$out/corpus/$fuzzer"
done
python -c "import numpy; numpy.save('$out/corpus/npy_header/seed.npy', numpy.zeros((0, 3)))"
python -W ignore - "$out/corpus/zarr_metadata" <<'PYTHON'
import pathlib, sys, zarr
from zarr.codecs import BloscCodec, TransposeCodec

for number, options in enumerate([
    dict(dtype=">i2", zarr_format=2, order="F"),
    dict(dtype="c8", compressors=BloscCodec(), dimension_names=["y", None], attributes={"_FillValue": "AAAAAAAA+H8="}),
    dict(dtype="f2", shards=(4, 6), filters=TransposeCodec(order=(1, 0)), fill_value=float("nan")),
]):
    store = {}
    zarr.create_array(store, shape=(8, 9), chunks=(2, 3), **options)
    pathlib.Path(sys.argv[1], f"seed{number}").write_bytes((store.get("zarr.json") or store[".zarray"]).to_bytes())
PYTHON
# The sum of one float64 view, over 4 by 3 elements: with one result, and with two.
task='\177\2\3\1\4\3\0\0\0\0\0\0\3\1'
printf "\0\1\0\1\0\12\0\0\0\0\0$task" >"$out/corpus/program/seed"
printf "\0\1\0\1\0\12\0\0\0\0\2\0\0$task" >"$out/corpus/program/siblings"

for fuzzer in "${fuzzers[@]}"; do
  "$out/$fuzzer" -max_total_time="${1:-180}" -timeout=10 -artifact_prefix="$out/" "$out/corpus/$fuzzer" 2>&1 | tail -n 30
done
