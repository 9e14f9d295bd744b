#!/bin/sh
# Unpacks Debian's Redis and nginx into a folder, for the tests to start. Installing them would also
# start them as services, now and at every boot. This needs no root and leaves the system as it was.
#
#     fetch-servers.sh FOLDER
set -eu
. "$(dirname "$0")/common.sh"

packages="redis-server redis-tools nginx"
folder=$1

lock_deps
[ ! -d "$folder" ] || exit 0
command -v apt-get >/dev/null || {
    say "The tests of the remote tier need redis-server and nginx on PATH."
    exit 0
}

say "Fetching Redis and nginx from Debian into ${folder#"$PWD"/}"
# The system's sources and installed packages apply, so only the libraries that it lacks come along.
begin_private_apt
# One broken third-party source fails the update, yet Debian's own lists may serve.
private_apt update || true
private_apt install --yes --download-only --reinstall --no-install-recommends $packages
unpack_downloads "$folder"
