# The functions that the set-up scripts share. The scripts run from the top of the source tree.

deps=$PWD/.deps
conda_rocm=hip-runtime-amd=6.3
debian_keyring=/usr/share/keyrings/debian-archive-keyring.gpg

say() { printf '%s\n' "$*" >&2; }

# logged COMMAND...: runs the command quietly, and shows the end of its output if it fails.
logged() {
    mkdir -p "$deps"
    "$@" </dev/null >"$deps/last.log" 2>&1 && return
    tail -n 8 "$deps/last.log" | sed 's/^/    /' >&2
    return 1
}

# Keeps two builds from fetching into one folder. The lock ends with the script.
lock_deps() {
    mkdir -p "$deps"
    exec 9>"$deps/lock"
    flock 9
}

# Gives apt lists and a cache of its own in $apt_state until the script ends, so that it needs no
# root and leaves the system as it was. More settings may be added to $apt_state/apt.conf.
begin_private_apt() {
    apt_state=$deps/apt
    rm -rf "$apt_state"
    trap 'rm -rf "$apt_state"' EXIT
    mkdir -p "$apt_state/lists/partial" "$apt_state/cache/archives/partial"
    cat >"$apt_state/apt.conf" <<END
#clear APT::Update;
Acquire::Languages "none";
Acquire::Retries "3";
Debug::NoLocking "true";
Dir::Cache "$apt_state/cache";
Dir::State::extended_states "$apt_state/extended_states";
Dir::State::Lists "$apt_state/lists";
END
}

# Prints the URL of the machine's Debian mirror, and fails if it has none. Until apt has downloaded
# its lists it cannot tell which source is Debian's, so the names of Debian's suites are tried too.
debian_mirror() {
    command -v apt-get >/dev/null && [ -f "$debian_keyring" ] || return 1
    own_suite=$(. /etc/os-release && [ "$ID" != debian ] || echo "${VERSION_CODENAME-}")
    {
        apt-get indextargets --format '$(REPO_URI)' 'Origin: Debian' 'Label: Debian'
        for suite in $own_suite stable testing sid; do
            apt-get indextargets --no-release-info --format '$(REPO_URI)' "Release: $suite"
        done
    } | grep -m 1 .
}

# use_debian_suites URL SUITE...: points the private apt at those suites alone. The system's proxies
# still apply; its hooks, pins and list of installed packages do not.
use_debian_suites() {
    url=$1
    shift
    mkdir "$apt_state/empty"
    : >"$apt_state/status"
    for suite; do
        echo "deb [arch=$(dpkg --print-architecture) signed-by=$debian_keyring] $url $suite main"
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

private_apt() { logged apt-get -c "$apt_state/apt.conf" "$@"; }

# unpack_downloads FOLDER: unpacks the packages that private_apt fetched. FOLDER appears only once
# all of them are unpacked.
unpack_downloads() {
    for archive in "$apt_state"/cache/archives/*.deb; do
        logged dpkg --extract "$archive" "$apt_state/root"
    done
    mv "$apt_state/root" "$1"
}
