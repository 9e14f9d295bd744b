#!/bin/sh
# Removes what install.sh listed, and Kiln's own folders. Users' caches stay.
#
#     uninstall.sh DESTDIR PREFIX
set -eu
root=$1$2
list=$root/share/kiln/installed.txt

[ -f "$list" ] || {
    echo "Kiln is not installed in $root; give the PREFIX that make install had" >&2
    exit 1
}
for file in $(cat "$list"); do
    rm -rf "${root:?}/$file"
done
for folder in libexec/kiln lib/cmake/Kiln share/kiln share/doc/kiln; do
    find "$root/$folder" -type d -empty -delete
done
echo "Removed Kiln from $root"
