#!/usr/bin/env bash
# Shows Kiln's main job, in a cache of its own. `kiln` must be on PATH; `make demo` sees to that.
set -euo pipefail

cases=$(cd "$(dirname "$0")/../tests/cases/fail" && pwd)
folder=$(mktemp -d)
export KILN_DIR=$folder/cache KILN_BLOCKS=$folder/blocks.json
unset KILN_SOCKET KILN_AUTOSTART KILN_FROZEN KILN_FORCE_REFERENCE KILN_BUNDLES KILN_REMOTE
trap 'kiln stop >/dev/null; rm -rf "$folder"' EXIT
cp "$cases/ptx_float.cu" "$cases/plain.cu" "$folder"
cd "$folder"

# Prints a command and its summary, without the table of kernels.
show() {
    printf '$ kiln %s\n' "$*"
    kiln "$@" 2>&1 | sed -e '/^  /d' -e "s|$folder/||"
}

echo "# A template, compiled for three GPUs on a machine that needs none"
known=$(kiln doctor --json)
for arch in gfx942 gfx950 gfx1100; do
    if [[ $known == *"\"$arch\""* ]]; then
        show compile group_norm dtype=f16 --arch "$arch"
    else
        echo "(this ROCm is too old for $arch)"
    fi
done

printf '\n# The same request again, then with the target as a device reports it\n'
show compile group_norm dtype=f16 --arch gfx942
show compile group_norm dtype=f16 --arch gfx942:sramecc+:xnack-

printf '\n# A CUDA kernel that holds PTX falls back, and says why\n'
show compile ptx_float.cu --arch gfx942 --fallback plain.cu
