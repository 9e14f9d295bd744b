#!/bin/sh
# Unpacks packages of Debian 11 into a folder, and nothing that they need. This needs no root and
# leaves the system as it was.
#
#     fetch-bullseye.sh FOLDER PACKAGE...
set -eu
. "$(dirname "$0")/common.sh"

folder=$1
shift

lock_deps
[ ! -d "$folder" ] || exit 0
url=$(debian_mirror) || {
    say "Debian 11's libraries cannot be fetched: this machine has no Debian mirror."
    exit 1
}

say "Fetching $* from Debian 11 into ${folder#"$PWD"/}"
begin_private_apt
use_debian_suites "$url" bullseye
private_apt update --error-on=any
(cd "$apt_state/cache/archives" && private_apt download "$@")
unpack_downloads "$folder"
