#!/usr/bin/env bash
# usage: tests/install/archive.sh ARCHIVE
# Unpacks what `./dev package` made, hides the checkout and the environment, and runs shoal bench, some examples, and
# a client built with the system's g++. Needs the privilege to make a mount namespace.
set -euo pipefail
shopt -s extglob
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
if compgen -G "$prefix/lib/lib@(cublas|cufft|cusolver|mkl)*"; then
  echo "the archive holds a library that is left to the system" >&2
  exit 1
fi
for package in arrow blosc hdf5 libcrc32c libcurl libdeflate libhwy libnetcdf libopenblas libzip sleef ucx zstd; do
  grep "^$package " "$prefix/share/shoal/licences/bundled.txt"
done
build() {
  "$root/dev" exec env -u CMAKE_PREFIX_PATH cmake -S "$root/tests/install" -B "$work/$1" -G Ninja \
    -DCMAKE_PREFIX_PATH="$prefix" "${@:2}"
  "$root/dev" exec cmake --build "$work/$1" --target "$1"
}
for example in transpose_add nearest_neighbours principal_components spectral_poisson; do build $example; done
build checking_client -DCMAKE_CXX_COMPILER=/usr/bin/g++

cd "$work"
"$root/dev" exec python -c 'import netCDF4, numpy, pandas
pandas.DataFrame({"x": [1]}).to_parquet("a.parquet")
netCDF4.Dataset("a.nc", "w").close()
numpy.savez("a.npz", x=[1])'
unshare --mount env -i PATH="$prefix/bin:/usr/bin:/bin" HOME="$work" bash -ec '
  for hidden; do mount -t tmpfs tmpfs "$hidden"; done
  shoal doctor
  shoal inspect a.nc
  shoal inspect a.npz
  shoal inspect a.parquet
  shoal bench --iterations 5
  transpose_add/transpose_add
  # On CPUs, sorting and LAPACK need nothing of the system. A transform needs MKL, or else fails with its name.
  CUDA_VISIBLE_DEVICES= nearest_neighbours/nearest_neighbours
  CUDA_VISIBLE_DEVICES= principal_components/principal_components
  CUDA_VISIBLE_DEVICES= spectral_poisson/spectral_poisson 2>errors || grep "cannot load libmkl_rt" errors
  shoal cluster start
  trap "shoal cluster stop" EXIT
  checking_client/checking_client 1' bash "$environment" "$root"
