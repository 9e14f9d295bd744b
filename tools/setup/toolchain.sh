#!/bin/sh
# Makes sure that the daemon will find a ROCm. If KILN_ROCM is set or a ROCm is installed, there is
# nothing to do. Otherwise this fetches one and links it at LINK, where the daemon looks last.
#
#     toolchain.sh LINK [INSTALLED_ROOT...]
set -eu
here=$(dirname "$0")
. "$here/common.sh"

link=$1
shift
oldest_major=6

# Whether a root holds a hipRTC that is recent enough, in one of the folders the daemon tries.
has_hiprtc() {
    for folder in . lib lib64 lib/x86_64-linux-gnu usr/lib/x86_64-linux-gnu; do
        for library in "$1/$folder"/libhiprtc.so.[0-9]*; do
            version=${library##*.so.}
            [ -e "$library" ] && [ "${version%%.*}" -ge $oldest_major ] && return
        done
    done
    return 1
}

use() {
    mkdir -p "$(dirname "$link")"
    ln --symbolic --force --no-dereference --relative "$1" "$link"
    exit
}

[ -z "${KILN_ROCM-}" ] || exit 0
for root; do
    ! has_hiprtc "$root" || exit 0
done

debian=$deps/rocm-debian
conda=$deps/rocm-conda
[ ! -d "$debian" ] || use "$debian"
[ ! -f "$conda/.complete" ] || use "$conda"
"$here/fetch-debian.sh" "$debian" && use "$debian"
"$here/fetch-conda.sh" "$conda" $conda_rocm && use "$conda"

say "
Kiln needs hipRTC from ROCm $oldest_major or later, and could neither find nor fetch it. Do one of these:
  - install ROCm's hip-runtime-amd package (no GPU is needed);
  - set KILN_ROCM to a ROCm that you have, such as the lib folder of a PyTorch ROCm wheel;
  - install micromamba and run make again, which fetches ROCm 6.3 from conda-forge.
KILN_ROCM=none builds a Kiln that compiles nothing and serves bundles."
exit 1
