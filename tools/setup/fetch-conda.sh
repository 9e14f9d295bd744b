#!/bin/sh
# Installs packages from conda-forge into a folder of their own.
#
#     fetch-conda.sh FOLDER PACKAGE[=VERSION]...
set -eu
. "$(dirname "$0")/common.sh"

folder=$1
shift

lock_deps
[ ! -f "$folder/.complete" ] || exit 0
installer=$(command -v micromamba || command -v mamba || command -v conda) || {
    say "Put micromamba, mamba or conda on PATH, to fetch from conda-forge: $*"
    exit 1
}

say "Fetching $* from conda-forge into ${folder#"$PWD"/}"
export MAMBA_ROOT_PREFIX="$deps/conda" CONDA_PKGS_DIRS="$deps/conda/pkgs"
trap 'rm -rf "$deps/conda"' EXIT
rm -rf "$folder"
logged "$installer" create --yes --prefix "$folder" --override-channels -c conda-forge "$@"
touch "$folder/.complete"
