# The functions that the set-up scripts share. The scripts run from the top of the source tree.

deps=$PWD/.deps
conda_rocm=hip-runtime-amd=6.3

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

private_apt() { logged apt-get -c "$apt_state/apt.conf" "$@"; }

# unpack_downloads FOLDER: unpacks the packages that private_apt fetched. FOLDER appears only once
# all of them are unpacked.
unpack_downloads() {
    for archive in "$apt_state"/cache/archives/*.deb; do
        logged dpkg --extract "$archive" "$apt_state/root"
    done
    mv "$apt_state/root" "$1"
}
