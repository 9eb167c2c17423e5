#!/usr/bin/env bash
# Dispatches every standard filter, every pixel format, random chains, random kernels and the compute
# library on Direct3D 11 under Wine, against the interpreter. Each suite runs twice: with Microsoft's
# compiler, and then with no compiler, on what vkd3d-compiler makes of the same shaders. That one
# needs minutes for some, so any that it has not finished in a second keeps Microsoft's bytecode.
#
#   tools/windows/test_shaders.sh BUILD-FOLDER [SUITE...]
set -euo pipefail
tools=$(dirname "$0")

build=$1
suites=("${@:2}")
((${#suites[@]})) || suites=(plan_{gpu,statistics} device_random_zeta compute_{sort,bwt,field,mandelbrot,shapes,yuv})
compiler=$("$tools/d3dcompiler.sh")
folder=$(mktemp --directory)
trap 'rm -rf "$folder"' EXIT

"$tools/vkd3d.sh" # Only fetches it.

# run SUITE COMPILER
run() {
    local scale=1
    [[ $1 == compute_* ]] || scale=12 # These give a GPU a twelfth of their cases by default.
    WEFT_TEST_DEVICE=d3d11 WEFT_TEST_SCALE=${WEFT_TEST_SCALE:-$scale} WEFT_D3D_COMPILER=$2 \
        WEFT_SHADER_FOLDER=$folder/$1 WEFT_CACHE_DIR=$folder/cache \
        "$tools/wine.sh" --display timeout 1200 "$tools/wine.sh" "$build/tests/test_$1.exe"
}

for suite in "${suites[@]}"; do
    echo "$suite, with Microsoft's compiler"
    run "$suite" "$compiler"
    if [[ $suite == device_random_zeta ]]; then
        echo "$suite is skipped with vkd3d-compiler: see docs/windows.md."
        continue
    fi
    taken=0 shaders=("$folder/$suite"/*.hlsl)
    for shader in "${shaders[@]}"; do
        # Wine 8 cannot translate a typed store of a literal, as vkd3d-compiler spells it.
        ! grep -Eq '^ *u[0-9]+_\w*\[.*\] = \w*[0-9a-f]u;' "$shader" || continue
        cp "$shader" "$folder/one.hlsl"
        if (ulimit -t 1 && "$tools/vkd3d.sh" "$folder/one.hlsl") &>/dev/null; then
            mv "$folder/one.cso" "${shader%.hlsl}.cso"
            taken=$((taken + 1))
        fi
    done
    echo "$suite, with $taken of ${#shaders[@]} shaders from vkd3d-compiler"
    ((taken > 0))
    WEFT_TEST_IMPRECISE=1 run "$suite" no-compiler.dll
done
echo "Kernels with f64 did not run, since Wine has no doubles; shader_hlsl* run them through glslang."
