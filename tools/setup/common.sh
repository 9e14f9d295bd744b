# Shared by the set-up scripts, which run from the top of the source tree.

deps=$PWD/.deps
conda_rocm=hip-runtime-amd=6.3

say() { printf '%s\n' "$*" >&2; }

# logged COMMAND...: runs it quietly, and shows the end of its output if it fails.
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
