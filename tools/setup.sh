#!/usr/bin/env bash
# Installs what is missing for one tier of work, after saying what that is. Made for Debian 12.
#
#   tools/setup.sh build    to build and run weft
#   tools/setup.sh test     also the tests and linters, with their Python tools in .venv
#   tools/setup.sh fpga     what `test` has, and Yosys
#   tools/setup.sh windows  to cross-build for Windows
#   tools/setup.sh wine     what `test` and `windows` have, and what the tests under Wine need
#   tools/setup.sh hosts    also the programs that load the frei0r plug-in, and what unpacks FFmpeg's source
#   tools/setup.sh fuzz     also clang and libFuzzer
#   tools/setup.sh bench    also what the benchmarks compare with, with Halide, PyTorch and the peers in .venv
#
# WEFT_SETUP=skip turns it off, for a machine that gets these things another way.
set -euo pipefail
cd "$(dirname "$0")/.."

build_packages=(
    gcc libc6-dev make meson ninja-build pkgconf libjansson-dev libllvm16
    libavcodec-dev libavdevice-dev libavfilter-dev libavformat-dev libavutil-dev
    libswresample-dev libswscale-dev libvulkan-dev spirv-headers librenderdoc-dev python3-dev
    frei0r-plugins-dev
)
test_packages=(
    libcmocka-dev libzimg-dev libdivsufsort-dev libyuv-dev ffmpeg llvm-16 forensics-samples-files
    mesa-vulkan-drivers vulkan-validationlayers spirv-tools glslang-tools renderdoccmd python3-renderdoc
    g++ cmake graphviz clang-format clang-tidy shellcheck gcc-mingw-w64-x86-64-win32 wine64 dpkg-dev
    verilator ccache git zsh fish vim groff-base python3-venv ca-certificates
)
fpga_packages=(yosys)
windows_packages=(gcc-mingw-w64-{x86-64,i686}-win32 cmake dpkg-dev llvm-16 nasm zip)
wine_packages=(wine64-tools clang-tools lld libc6-i386 unzip xvfb xauth libgl1 libgl1-mesa-dri libglx-mesa0)
hosts_packages=(
    ffmpeg melt gstreamer1.0-tools gstreamer1.0-plugins-base gstreamer1.0-plugins-bad dpkg-dev xz-utils
    verilator g++ python3-venv ca-certificates
)
fuzz_packages=(clang libclang-rt-14-dev llvm-14 libcmocka-dev python3 ffmpeg)
bench_packages=(libyuv-dev libdivsufsort-dev dict-gcide gstreamer1.0-tools ffmpeg python3-venv ca-certificates)

say() {
    echo "setup: $*" >&2
}

is_installed() {
    [[ $(dpkg-query --show --showformat='${db:Status-Status}\n' "$1" 2>/dev/null) =~ (^|$'\n')installed ]]
}

install_packages() {
    if ! command -v apt-get >/dev/null; then
        say "this system has no apt, so nothing is installed. Debian calls what is needed: $*"
        return
    fi
    local package missing=() as_root=()
    for package in "$@"; do
        is_installed "$package" || missing+=("$package")
    done
    ((${#missing[@]})) || return 0

    if ((EUID != 0)); then
        if ! command -v sudo >/dev/null; then
            say "packages are missing, and there is no sudo. As root, run:"
            say "  apt-get update && apt-get install ${missing[*]}"
            exit 1
        fi
        as_root=(sudo)
    fi
    say "installing with ${as_root[*]:+sudo }apt-get (WEFT_SETUP=skip turns this off): ${missing[*]}"
    local apt=("${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get -q -o DPkg::Lock::Timeout=300)
    # One dead source should not stop the install, which says so itself if it lacks a package.
    "${apt[@]}" update || say "apt-get update failed; trying the package lists that are here"
    "${apt[@]}" install --yes --no-install-recommends "${missing[@]}"
}

# The copy of the requirements is written last, so an install that was cut short is done again.
install_python_tools() {
    local list=$1
    if cmp --silent "tools/$list" ".venv/$list" &&
        .venv/bin/python -c '' 2>/dev/null; then
        return
    fi
    say "installing into .venv with pip: $(xargs <"tools/$list")"
    local python=/usr/bin/python3
    [[ -x $python ]] || python=python3
    "$python" -m venv .venv
    .venv/bin/python -m pip install --quiet --disable-pip-version-check -r "tools/$list" "${@:2}"
    cp "tools/$list" ".venv/$list"
}

# MediaPipe needs an older NumPy, and none of the large packages that it asks for.
# BMF's wheel links with FFmpeg 4, which Debian does not have.
install_graph_peers() {
    local list=requirements-peers.txt home=.venv/peers
    if ! cmp --silent "tools/$list" "$home/$list"; then
        say "installing into $home with pip: $(xargs <"tools/$list")"
        .venv/bin/python -m venv "$home"
        "$home/bin/python" -m pip install --quiet --disable-pip-version-check --no-deps -r "tools/$list"
        cp "tools/$list" "$home/$list"
    fi
    [[ ! -e $home/ffmpeg4/lib/libavcodec.so.58 ]] || return 0
    if command -v micromamba >/dev/null; then
        say "installing FFmpeg 4 into $home/ffmpeg4 from conda-forge, for BMF"
        micromamba create --quiet --yes --prefix "$PWD/$home/ffmpeg4" --channel conda-forge 'ffmpeg=4.4'
    else
        say "BMF needs FFmpeg 4's libraries: install micromamba, or put them on LD_LIBRARY_PATH"
    fi
}

# PyTorch, and the readers that bench/python compares with. PyPI's PyTorch and torchcodec need CUDA's
# gigabytes, so those come from conda-forge.
install_readers() {
    local list=requirements-readers.txt home=.venv/readers
    ! cmp --silent "tools/$list" "$home/$list" || return 0
    if ! command -v micromamba >/dev/null; then
        say "the reading benchmark needs PyTorch from conda-forge: install micromamba"
        return
    fi
    local conda=(python=3.11 pip numpy timm 'pytorch=2.10=cpu_generic*' torchcodec=0.10.0)
    say "installing into $home from conda-forge and with pip: ${conda[*]} $(xargs <"tools/$list")"
    micromamba create --quiet --yes --prefix "$PWD/$home" --channel conda-forge "${conda[@]}"
    "$home/bin/python" -m pip install --quiet --disable-pip-version-check -r "tools/$list"
    cp "tools/$list" "$home/$list"
}

# A release whose Python still has CalculatorGraph. That part needs none of the package's heavy
# dependencies. Where it has no wheel, the tests that compare with it say that they are skipped.
install_mediapipe() {
    if [[ $(.venv/bin/python --version) =~ \ 3\.(9|10|11|12)\. ]]; then
        install_python_tools requirements-mediapipe.txt --no-deps
    else
        say "MediaPipe 0.10.14 has no wheel for this Python, so it is not installed"
    fi
}

[[ ${WEFT_SETUP:-} != skip ]] || exit 0
case ${1:-} in
build) install_packages "${build_packages[@]}" ;;
windows) install_packages "${build_packages[@]}" "${windows_packages[@]}" ;;
fuzz) install_packages "${build_packages[@]}" "${fuzz_packages[@]}" ;;
bench)
    install_packages "${build_packages[@]}" "${bench_packages[@]}"
    install_python_tools requirements-bench.txt
    install_python_tools requirements-ray.txt
    install_graph_peers
    install_readers
    ;;
wine)
    install_packages "${windows_packages[@]}" "${wine_packages[@]}"
    exec tools/setup.sh test
    ;;
fpga)
    tools/setup.sh test
    install_packages "${fpga_packages[@]}"
    ;;
hosts)
    install_packages "${build_packages[@]}" "${hosts_packages[@]}"
    install_python_tools requirements.txt
    ;;
test)
    install_packages "${build_packages[@]}" "${test_packages[@]}"
    install_python_tools requirements.txt
    install_python_tools requirements-ray.txt
    install_mediapipe
    ;;
*)
    echo "usage: tools/setup.sh build|test|fpga|windows|wine|hosts|fuzz|bench" >&2
    exit 2
    ;;
esac
