#!/bin/sh
# Unpacks ROCm 7 from Debian's experimental suite into a folder, with the libraries that it needs.
# apt runs on a state of its own, so this needs no root and leaves the system as it was.
#
#     fetch-debian.sh FOLDER
#     fetch-debian.sh FOLDER PACKAGE    that package instead, and nothing that it needs
set -eu
. "$(dirname "$0")/common.sh"

packages="libhiprtc7 libhiprtc-builtins7 libamd-comgr3 libamd-comgr-dev libamdhip64-dev"
keyring=/usr/share/keyrings/debian-archive-keyring.gpg
folder=$1
alone=${2-}

# Prints the URL of the machine's Debian mirror. Until apt has downloaded its lists it cannot tell
# which source is Debian's, so the names of Debian's suites are tried as well.
mirror() {
    {
        apt-get indextargets --format '$(REPO_URI)' 'Origin: Debian' 'Label: Debian'
        for suite in "$(. /etc/os-release && echo "${VERSION_CODENAME-}")" stable testing sid; do
            apt-get indextargets --no-release-info --format '$(REPO_URI)' "Release: $suite"
        done
    } | head -n 1
}

# use_experimental URL: points the private apt at sid and experimental. The system's proxies still
# apply; its hooks, pins and list of installed packages do not.
use_experimental() {
    mkdir "$apt_state/empty"
    : >"$apt_state/status"
    for suite in sid experimental; do
        echo "deb [arch=$(dpkg --print-architecture) signed-by=$keyring] $1 $suite main"
    done >"$apt_state/sources.list"
    cat >>"$apt_state/apt.conf" <<END
#clear Acquire::IndexTargets::deb::DEP-11;
#clear Acquire::IndexTargets::deb::Contents-deb;
Dir::Etc::preferences "$apt_state/status";
Dir::Etc::preferencesparts "$apt_state/empty";
Dir::Etc::sourcelist "$apt_state/sources.list";
Dir::Etc::sourceparts "$apt_state/empty";
Dir::State::status "$apt_state/status";
END
}

lock_deps
[ ! -d "$folder" ] || exit 0
command -v apt-get >/dev/null && [ -f "$keyring" ] && url=$(mirror) && [ -n "$url" ] || {
    say "ROCm 7 cannot be fetched from Debian: this machine has no Debian mirror."
    exit 1
}

what=${alone:-"ROCm 7's compiler (300 MB unpacked)"}
say "Fetching $what from Debian experimental into ${folder#"$PWD"/}"
begin_private_apt
use_experimental "$url"
private_apt update --error-on=any
if [ -n "$alone" ]; then
    (cd "$apt_state/cache/archives" && private_apt download -t experimental "$alone")
else
    private_apt install --yes --download-only --no-install-recommends -t experimental $packages
fi
unpack_downloads "$folder"
