#!/bin/sh
# Unpacks ROCm 7 from Debian's experimental suite into a folder, with the libraries that it needs.
# apt runs on a state of its own, so this needs no root and leaves the system as it was.
#
#     fetch-debian.sh FOLDER
#     fetch-debian.sh FOLDER PACKAGE    that package instead, and nothing that it needs
set -eu
. "$(dirname "$0")/common.sh"

packages="libhiprtc7 libhiprtc-builtins7 libamd-comgr3 libamd-comgr-dev libamdhip64-dev"
folder=$1
alone=${2-}

lock_deps
[ ! -d "$folder" ] || exit 0
url=$(debian_mirror) || {
    say "ROCm 7 cannot be fetched from Debian: this machine has no Debian mirror."
    exit 1
}

what=${alone:-"ROCm 7's compiler (300 MB unpacked)"}
say "Fetching $what from Debian experimental into ${folder#"$PWD"/}"
begin_private_apt
use_debian_suites "$url" sid experimental
private_apt update --error-on=any
if [ -n "$alone" ]; then
    (cd "$apt_state/cache/archives" && private_apt download -t experimental "$alone")
else
    private_apt install --yes --download-only --no-install-recommends -t experimental $packages
fi
unpack_downloads "$folder"
