#!/usr/bin/env bash
# Generates a clip, runs a Zeta filter on it, and saves one frame from before and after.
set -euo pipefail
cd "$(dirname "$0")/.."

weft=${WEFT:-build/weft}
out=build/demo
mkdir -p "$out"

run() {
    echo "\$ weft run $*"
    "$weft" run -y "$@"
}

run -f lavfi -i testsrc2=size=1280x720:rate=30:duration=3 -f lavfi -i sine=duration=3 \
    -c:v libx264 -preset veryfast "$out/before.mp4"
run -i "$out/before.mp4" -vf zeta=examples/ripple.zeta,zeta=examples/sharpen.zeta:amount=0.8 \
    -c:v libx264 -preset veryfast "$out/after.mp4"
run -i "$out/before.mp4" -i "$out/after.mp4" -filter_complex '[0:v][1:v]hstack,scale=1280:-2' \
    -an -ss 1 -frames:v 1 "$out/before-and-after.png"

echo
echo "The filtered clip is $out/after.mp4. Open $out/before-and-after.png to compare."
