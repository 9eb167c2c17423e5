#!/usr/bin/env bash
# Builds one of build.sh's trees, packs it with the DLLs that it needs, and prints the zip's path.
#
#   tools/windows/package.sh TREE
set -euo pipefail
# shellcheck source=tools/windows/common.sh
source "$(dirname "$0")/common.sh"
cd "$root"

build=$root/build-windows-$1
arch=x86_64
[[ $1 != x86-* ]] || arch=i686
sources=("$home/$arch/bin")
[[ ! -d ${FFMPEG:-} ]] || sources=("$FFMPEG/bin" "${sources[@]}")

tools/windows/build.sh "$1" >&2
version=$(sed -n "s/^  version: '\([0-9.]*\)',/\1/p" meson.build)
name=frameweft-$version-windows-${1%-release}
stage=$build/$name
rm -rf "$stage" "$stage.zip"
strip=(--strip)
[[ $1 == *-release ]] || strip=()
meson install -C "$build" --no-rebuild --quiet --destdir "$stage" "${strip[@]}" >&2

# Copies a DLL that is not one of Windows' own, and all that it imports.
add() {
    local folder
    for folder in "${sources[@]}"; do
        [[ -e $folder/$1 && ! -e $stage/bin/$1 ]] || continue
        cp "$folder/$1" "$stage/bin"
        add_imports "$stage/bin/$1"
    done
}

add_imports() {
    local import
    for import in $("$arch-w64-mingw32-objdump" -p "$1" | sed -n 's/.*DLL Name: //p'); do
        add "$import"
    done
}

add_imports "$stage/bin/weft-0.dll"
tools/windows/import_library.sh "$stage/bin/weft-0.dll" "$stage/lib/weft.lib"
mkdir "$stage/licenses"
cp LICENSE "$stage/licenses/frameweft.txt"
cp "$home/source/jansson/LICENSE" "$stage/licenses/jansson.txt"
cp /usr/share/doc/mingw-w64-common/copyright "$stage/licenses/mingw-w64.txt"
for library in "$stage"/bin/avformat-*.dll; do
    [[ -e $library ]] || continue
    library=${library##*/}
    add "${library/format/device}" # It is opened at run time.
    [[ -d ${FFMPEG:-} ]] || {
        echo "FFmpeg's DLLs are built by tools/windows/libraries.sh from Debian's source package:"
        head -n 1 "$home/source/ffmpeg/debian/changelog"
        cat "$home/source/ffmpeg/COPYING.LGPLv2.1"
    } >"$stage/licenses/ffmpeg.txt"
done

# The unzipped folder may lie anywhere.
# shellcheck disable=SC2016 # The variable is pkg-config's.
sed -i 's|^prefix=.*|prefix=${pcfiledir}/../..|' "$stage/lib/pkgconfig/frameweft.pc"
cp -r README.md SECURITY.md LICENSE docs examples std "$stage"
(cd "$build" && zip --quiet --recurse-paths "$name.zip" "$name")
echo "$stage.zip"
