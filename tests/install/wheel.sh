#!/usr/bin/env bash
# usage: tests/install/wheel.sh PYTHON WHEEL [EXTRAS]
# Installs what `./dev wheel` made into a fresh virtual environment, hides the checkout and its environment, and runs
# wheel_job.py. PYTHON is a Python 3.12 from anywhere else. WHEEL may also be a git+file:// URL, which pip builds inside
# the environment. EXTRAS is cuda, mkl or cuda,mkl. Needs the privilege to make a mount namespace.
set -euo pipefail
shopt -s extglob
root=$(cd "$(dirname "$0")/../.." && pwd)
environment=$("$root/dev" exec python -c 'import sys; print(sys.prefix)')
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
venv="$work/installed here"
package=$venv/lib/python3.12/site-packages/shoal

"$1" -m venv --without-pip "$venv"
[[ $2 == git+* ]] && source=$2 || source=file://$(realpath "$2")
"$root/dev" exec env -u PYTHONPATH python -m pip --python "$venv/bin/python" install --no-compile "shoal${3:+[$3]} @ $source"
# They make the job's files, and bring their own builds of the formats' libraries into its process.
"$root/dev" exec env -u PYTHONPATH python -m pip --python "$venv/bin/python" install --no-compile \
  --constraint "$root/python/requirements.txt" h5py netCDF4 pandas
# This is another version than the one whose libraries the wheel holds.
"$root/dev" exec env -u PYTHONPATH python -m pip --python "$venv/bin/python" install --no-compile 'pyarrow==25.*'

if find "$package" -type f \( -name shoal -o -name '*.so*' \) -exec readelf --dynamic {} + | grep -E 'PATH.*(\[|:)/'; then
  echo "the wheel names a path of this machine" >&2
  exit 1
fi
if compgen -G "$package/lib/lib@(cudart|nvrtc|cublas|cufft|cusolver|mkl)*"; then
  echo "the wheel holds a library that is left to an extra" >&2
  exit 1
fi
if compgen -G "$package/lib/lib@(arrow|crypto|curl|hdf5|netcdf|parquet|ssl|z|zstd).so*"; then
  echo "the wheel holds a library under a name that the program's own may have" >&2
  exit 1
fi
for bundled in arrow blosc hdf5 libcrc32c libcurl libdeflate libhwy libnetcdf libopenblas libzip sleef ucx zstd; do
  grep "^$bundled " "$package/share/shoal/licences/bundled.txt"
done
ls "$package"/{py.typed,_native.pyi,share/shoal/licences/nanobind/LICENSE} >/dev/null

cp "$root/tests/install/wheel_job.py" "$work"
cd "$work"
unshare --mount env -i PATH="$venv/bin:/usr/bin:/bin" HOME="$work" EXTRAS="${3:-}" bash -ec '
  for hidden; do mount -t tmpfs tmpfs "$hidden"; done
  timeout --signal KILL 60 shoal doctor
  python wheel_job.py local
  shoal cluster start --workers 2
  trap "shoal cluster stop" EXIT
  python wheel_job.py running' bash "$environment" "$root"
