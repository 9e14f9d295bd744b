#!/bin/sh
# Installs the system packages that one job needs and this machine lacks (packages.txt).
#
#     packages.sh build|bench|python|deb|test|lint
set -eu
here=$(dirname "$0")
. "$here/common.sh"
job=$1

has_command() { command -v "$1"; }
has_header() { echo "#include <$1>" | ${CC:-cc} ${CPPFLAGS-} -E -; }
has_module() { "${PYTHON:-/usr/bin/python3}" -c "import $1"; }

missing_packages() {
    grep "^$job " "$here/packages.txt" | while read -r _ package kind name; do
        "has_$kind" "$name" >/dev/null 2>&1 || printf ' %s' "$package"
    done
}

give_up() {
    say "Kiln's $job step needs these packages:$missing"
    say "$1"
    exit 1
}

missing=$(missing_packages)
[ -n "$missing" ] || exit 0

command -v apt-get >/dev/null ||
    give_up "Those are Debian's names. Install your system's equivalents, then run make again."

by_hand="As root, run: apt-get update && apt-get install$missing"
sudo=
if [ "$(id -u)" != 0 ]; then
    command -v sudo >/dev/null || give_up "There is no sudo here. $by_hand"
    sudo=sudo
fi

say "Installing with ${sudo:+sudo }apt-get, for the $job step:$missing"
# One broken third-party source fails the update, yet Debian's own lists may serve.
logged $sudo apt-get update || true
logged $sudo env DEBIAN_FRONTEND=noninteractive \
    apt-get install --yes --no-install-recommends -o DPkg::Lock::Timeout=120 $missing ||
    give_up "apt-get could not install them. $by_hand"

missing=$(missing_packages)
[ -z "$missing" ] ||
    give_up "They are installed, but not found with CC=${CC:-cc} and PYTHON=${PYTHON-}. Check both."
