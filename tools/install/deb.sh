#!/bin/sh
# Builds BUILD/kiln_VERSION_ARCH.deb, with the Python package in it. Run by make, as install.sh is.
set -eu
architecture=$(dpkg --print-architecture)
package=$BUILD/kiln_${VERSION}_$architecture.deb
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
root=$work/debian/kiln
umask 022

"$(dirname "$0")/install.sh" "$root" /usr >/dev/null
python=$root/usr/lib/python3/dist-packages/kiln
install -D -m 644 -t "$python" client/python/kiln/*.py* client/python/kiln/py.typed \
    "$BUILD"/python/kiln/*.so
install -D -m 644 -t "$python/torch" client/python/kiln/torch/*.py
strip --strip-unneeded "$python"/*.so
rm "$root/usr/share/kiln/installed.txt"
mv "$root/usr/share/doc/kiln/LICENSE" "$root/usr/share/doc/kiln/copyright"
mv "$root/usr/share/zsh/site-functions" "$root/usr/share/zsh/vendor-completions"
gzip -9n "$root"/usr/share/man/*/*
set -- "$root"/usr/bin/* "$root"/usr/lib/libkiln-*.so "$root/usr/lib/libkiln.so.$VERSION" \
    "$root/usr/libexec/kiln-cc" "$root"/usr/libexec/kiln/kiln-worker "$root"/usr/libexec/kiln/*.so
strip --strip-unneeded "$@"

# The package depends on the libraries of the system that builds it, so it suits that system.
# dpkg-shlibdeps reads nothing from debian/control, but will not run without one.
mkdir "$root/DEBIAN"
printf 'Source: kiln\n\nPackage: kiln\nArchitecture: any\n' >"$work/debian/control"
depends=$(cd "$work" && dpkg-shlibdeps -O -xkiln --warnings=0 "$@")

echo "activate-noawait ldconfig" >"$root/DEBIAN/triggers"
cat >"$root/DEBIAN/control" <<END
Package: kiln
Version: $VERSION
Architecture: $architecture
Maintainer: The Kiln project
Section: devel
Priority: optional
Installed-Size: $(du -sk "$root" | cut -f1)
Depends: ${depends#shlibs:Depends=}
Recommends: g++, libcurl4 (>= 7.81), ca-certificates
Suggests: python3
Description: JIT compiler and cache daemon for GPU kernels
 Kiln compiles HIP and CUDA kernels on demand, once per machine or fleet, and
 serves a reference kernel when one does not compile.
END
dpkg-deb --root-owner-group -Zgzip -z1 --build "$root" "$package" >/dev/null
echo "Built $package"
