#!/usr/bin/env bash
# usage: ./dev exec tests/fuzz/run.sh [SECONDS]
# Builds the fuzzers into build/fuzz with libFuzzer, ASan and UBSan, and runs each for so long. Needs ./dev build first.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/../.."
out=build/fuzz
prefix=$(dirname "$(dirname "$(type -P clang++-22)")")
compile="clang++-22 --target=x86_64-conda-linux-gnu -std=c++20 -O1 -gline-tables-only -fno-sanitize-recover=all"
compile+=" -fsanitize=address,undefined,fuzzer-no-link -I. -Icore/include -Ibuild/release/comm/generated"

sources=(core/{base,os,ir}/*.cpp comm/protocol/*.cpp storage/npy/npy_header.cpp device/{axis_group,tiling}.cpp
  device/cpu/{accumulators,complex_loops,evaluator,fold_loops,interpreter,line_folder,loops,moves,square_folder}.cpp
  device/cpu/{steps,tile_access,vector_maths,walk}.cpp device/cpu/maths/*.cpp
  storage/base/{host_box,scratch_bytes}.cpp
  storage/zarr/{json_text,zarr_array,fill_value,codec_metadata,byte_codec_metadata}.cpp
  storage/zarr/{cell_codec,chunk_codec,shard_index,axis_order,byte_codecs,compressors}.cpp
  storage/netcdf/classic_header.cpp storage/objects/*.cpp tests/support/sample_messages.cpp)
fuzzers=(classic_header message program npy_header zarr_metadata zarr_chunk object_stores)
for source in "${sources[@]}" $(printf 'tests/fuzz/%s.cpp ' "${fuzzers[@]}"); do
  mkdir -p "$out/$(dirname "$source")"
  case $source in
    */avx2.cpp) echo -n "-mavx2 -mfma " ;;
    */avx512.cpp) echo -n "-mavx512f " ;;
  esac
  echo "-c $source -o $out/$source.o"
done | xargs -L1 -P"$(nproc)" ccache $compile -isystem "$prefix/include" -DSPDLOG_COMPILED_LIB -DSPDLOG_FMT_EXTERNAL

for fuzzer in "${fuzzers[@]}"; do
  $compile -fsanitize=fuzzer -o "$out/$fuzzer" "$out/tests/fuzz/$fuzzer.cpp.o" $(printf "$out/%s.o " "${sources[@]}") \
    -L"$prefix/lib" -Wl,-rpath,"$prefix/lib" -lspdlog -lfmt -lsleef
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
python - "$out/corpus/classic_header" <<'PYTHON'
import netCDF4, sys

for format in ("NETCDF3_CLASSIC", "NETCDF3_64BIT_OFFSET", "NETCDF3_64BIT_DATA"):
    with netCDF4.Dataset(f"{sys.argv[1]}/{format}", "w", format=format) as file:
        axes = [file.createDimension("time", None), file.createDimension("x", 3)]
        file.createVariable("t", "i2", axes, fill_value=-1)[:2] = 1
PYTHON
seeds=$out/corpus/object_stores
printf '%s' '<?xml?><ListBucketResult><Contents><Key>a%2B&amp;&#xE9;</Key><ETag>"1"</ETag><Size>1</Size><LastModified>' \
  '2020-01-02T03:04:05Z</LastModified></Contents><CommonPrefixes><Prefix><![CDATA[b/]]></Prefix></CommonPrefixes>' \
  '<IsTruncated>false</IsTruncated><EncodingType>url</EncodingType></ListBucketResult>' >"$seeds/listing"
printf '<Error><!-- --><Code>NoSuchKey</Code><Region>a</Region></Error>' >"$seeds/error"
printf '[profile "a"] # b\r\nkey = c\ns3 =\n  d = e\n' >"$seeds/config"
printf 'https://me:word@[::1]:80/a?b#c' >"$seeds/web"
printf 's3://bucket/a' >"$seeds/bucket"
printf '\2\3\1HTTP/2 206\ncontent-range: bytes 2-4/9\ndate: Sun, 06 Nov 1994 08:49:37 GMT\nage: 1\n\n234' >"$seeds/part"
printf '\375\377\1HTTP/2 200\ncontent-length: 9\netag: W/"1"\n\n012345678' >"$seeds/whole"
# The sum of one float64 view, over 4 by 3 elements: with one result, and with two.
task='\177\2\3\1\4\3\0\0\0\0\0\0\3\1'
printf "\0\1\0\1\0\12\0\0\0\0\0$task" >"$out/corpus/program/seed"
printf "\0\1\0\1\0\12\0\0\0\0\2\0\0$task" >"$out/corpus/program/siblings"

for fuzzer in "${fuzzers[@]}"; do
  "$out/$fuzzer" -max_total_time="${1:-180}" -timeout=10 -artifact_prefix="$out/" "$out/corpus/$fuzzer" 2>&1 | tail -n 30
done
