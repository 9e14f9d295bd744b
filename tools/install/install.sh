#!/bin/sh
# Copies a build below DESTDIR/PREFIX, and lists what it copied for uninstall.sh. The programs find
# each other by relative paths. Run by make, which sets BUILD, VERSION and WITH_ROCM.
#
#     install.sh DESTDIR PREFIX
set -eu
here=$(dirname "$0")
prefix=$2
root=$1$2
list=share/kiln/installed.txt
umask 022

case $prefix in
/*) ;;
*) echo "PREFIX must be a full path, not '$prefix'" >&2 && exit 2 ;;
esac
mkdir -p "$root/share/kiln" && [ -w "$root/share/kiln" ] || {
    echo "Cannot write in $root: use sudo, or choose a folder, as in PREFIX=\$HOME/.local" >&2
    exit 1
}
[ -f "$root/$list" ] || echo "$list" >"$root/$list"

note() { grep -qxF "$1" "$root/$list" || echo "$1" >>"$root/$list"; }

# put MODE FOLDER FILE...
put() {
    mode=$1 folder=$2
    shift 2
    for file; do put_as "$mode" "$file" "$folder/${file##*/}"; done
}

put_as() { note "$3" && install -D -m "$1" "$2" "$root/$3"; }

link() { note "$2" && ln -sf "$1" "$root/$2"; }

# Outside the loader's own folders, a program must remember where the library is.
[ "$prefix" = /usr ] && rpath= || rpath=' -Wl,-rpath,${libdir}'

# fill FOLDER TEMPLATE
fill() {
    escaped=$(printf %s "$prefix" | sed 's/[\\&|]/\\&/g')
    sed -e "s|@PREFIX@|$escaped|g; s|@VERSION@|$VERSION|g; s|@RPATH@|$rpath|g" "$here/$2.in" |
        put_as 644 /dev/stdin "$1/$2"
}

put 755 bin "$BUILD/bin/kiln" "$BUILD/bin/kilnd"
put 755 libexec/kiln "$BUILD/libexec/kiln/kiln-worker"
put 644 libexec/kiln "$BUILD/libexec/kiln/libkiln-view.so"
put 755 libexec "$BUILD/libexec/kiln-cc"
mkdir -p "$root/libexec/kiln/clang"
for tool in "$BUILD"/libexec/kiln/clang/*; do
    link ../../kiln-cc "libexec/kiln/clang/${tool##*/}"
done
put 644 lib "$BUILD"/lib/libkiln-*.so
put_as 644 "$BUILD/lib/libkiln.so.1" "lib/libkiln.so.$VERSION"
link "libkiln.so.$VERSION" lib/libkiln.so.1
link libkiln.so.1 lib/libkiln.so
note share/kiln/python # Python adds its compiled files there.
put 644 share/kiln/python client/python/hook/*.py
put 644 share/kiln/python/_kiln_triton client/python/hook/_kiln_triton/*.py
put 644 include client/kiln.h client/kiln_launch.h
fill lib/pkgconfig kiln.pc
put 644 lib/cmake/Kiln "$here/KilnConfig.cmake"
fill lib/cmake/Kiln KilnConfigVersion.cmake
put 644 share/systemd/user "$here/kiln.socket"
fill share/systemd/user kiln.service
put 644 share/man/man1 "$BUILD"/man/*.1
put 644 share/man/man3 "$BUILD"/man/*.3
put_as 644 "$here/completion.bash" share/bash-completion/completions/kiln
put_as 644 "$here/completion.zsh" share/zsh/site-functions/_kiln
put 644 share/doc/kiln README.md CHANGELOG.md LICENSE
put 644 share/doc/kiln/docs docs/*.md
put 644 share/doc/kiln/docs/examples docs/examples/*.*
put 644 share/doc/kiln/docs/examples/prebuild docs/examples/prebuild/*
[ ! -f "$BUILD/share/kiln/references.db" ] || put 644 share/kiln "$BUILD/share/kiln/references.db"

rocm=libexec/kiln/rocm
if [ "$WITH_ROCM" = yes ] && [ -d "$BUILD/$rocm" ]; then
    note $rocm
    rm -rf "${root:?}/$rocm"
    cp -RP "$BUILD/$rocm/." "$root/$rocm"
    chmod -R a+rX "$root/$rocm"
fi

[ -n "$1" ] || [ "$(id -u)" != 0 ] || PATH=$PATH:/sbin ldconfig
echo "Installed Kiln $VERSION in $root"
