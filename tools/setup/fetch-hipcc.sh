#!/bin/sh
# Unpacks hipcc from Debian's experimental suite into a folder, and lays it out as a ROCm. Its
# programs are changed to run on the C library that came with them, which is newer than the system's.
#
#     fetch-hipcc.sh FOLDER
set -eu
. "$(dirname "$0")/common.sh"

folder=$1

lock_deps
[ ! -f "$folder/.complete" ] || exit 0
url=$(debian_mirror) || {
    say "hipcc cannot be fetched from Debian: this machine has no Debian mirror."
    exit 1
}

say "Fetching hipcc (800 MB unpacked) from Debian experimental into ${folder#"$PWD"/}"
begin_private_apt
use_debian_suites "$url" sid experimental
private_apt update --error-on=any
private_apt install --yes --download-only --no-install-recommends -t experimental hipcc
rm -rf "$folder"
mkdir -p "$folder/bin" "$folder/include" "$folder/lib"
unpack_downloads "$folder/debian"

cd "$folder"
libraries=$(dirname "$folder"/debian/usr/lib/*/libamdhip64.so)
llvm=$(dirname "$folder"/debian/usr/lib/llvm-*/bin)

# Debian's other headers belong to its newer C library, so only HIP's are put on the include path.
ln -s ../debian/usr/include/hip ../debian/usr/include/hsa include
ln -s debian/usr/share share
ln -sr "$libraries"/libamdhip64.so* "$llvm" lib
ln -sr "$llvm" llvm
ln -sr "$llvm"/lib/clang/*/amdgcn amdgcn
mv debian/usr/bin/hipcc debian/usr/bin/hipconfig bin
ln -sr debian/usr/bin/rocm_agent_enumerator bin
loader=$(echo "$libraries"/ld-linux*.so.*)

# CMake looks in lib/cmake, and Debian's files for it find the headers from one folder further down.
triplet=${libraries##*/}
mkdir "lib/$triplet"
mv "$libraries/cmake" "lib/$triplet"
ln -sr "$libraries"/libamdhip64.so* "lib/$triplet"
for package in hip hip-lang; do
    mkdir -p "lib/cmake/$package"
    echo "include(\"$folder/lib/$triplet/cmake/$package/$package-config.cmake\")" \
        >"lib/cmake/$package/$package-config.cmake"
done

# A library's own search path would override the program's, which leads to all of them.
patchelf --remove-rpath "$libraries"/libLLVM.so.[0-9]*.* "$libraries"/libclang-cpp.so.*.*
for program in bin/hip* debian/usr/bin/rocminfo $(find llvm/bin/ -type f); do
    patchelf --print-interpreter "$program" >/dev/null 2>&1 || continue # It is a script.
    patchelf --set-interpreter "$loader" "$program"
    patchelf --force-rpath --set-rpath "$libraries" "$program"
done

# clang reads these options before its own. What it links needs the newer C library too.
cat >llvm/bin/clang++.cfg <<END
"--rocm-path=$folder"
"-Wl,--allow-shlib-undefined,--disable-new-dtags,--dynamic-linker=$loader,-rpath=$libraries"
END
ln -s clang++.cfg llvm/bin/clang.cfg
touch .complete
