#!/bin/sh
# Unpacks Debian's Redis and nginx into a folder, for the tests to start. Installing them would also
# start them as services, now and at every boot. This needs no root and leaves the system as it was.
#
#     fetch-servers.sh FOLDER
set -eu
. "$(dirname "$0")/common.sh"

packages="redis-server redis-tools nginx"
folder=$1
state=$deps/apt

# The system's sources and installed packages apply, so only the libraries that it lacks come along.
write_state() {
    mkdir -p "$state/lists/partial" "$state/cache/archives/partial"
    cat >"$state/apt.conf" <<END
#clear APT::Update;
Acquire::Languages "none";
Acquire::Retries "3";
Debug::NoLocking "true";
Dir::Cache "$state/cache";
Dir::State::extended_states "$state/extended_states";
Dir::State::Lists "$state/lists";
END
}

private_apt() { logged apt-get -c "$state/apt.conf" "$@"; }

lock_deps
[ ! -d "$folder" ] || exit 0
command -v apt-get >/dev/null || {
    say "The tests of the remote tier need redis-server and nginx on PATH."
    exit 0
}

say "Fetching Redis and nginx from Debian into ${folder#"$PWD"/}"
rm -rf "$state"
trap 'rm -rf "$state"' EXIT
write_state
# One broken third-party source fails the update, yet Debian's own lists may serve.
private_apt update || true
private_apt install --yes --download-only --reinstall --no-install-recommends $packages
for archive in "$state"/cache/archives/*.deb; do
    logged dpkg --extract "$archive" "$state/root"
done
mv "$state/root" "$folder"
