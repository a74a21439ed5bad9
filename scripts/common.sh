# shellcheck shell=bash
# What the scripts share: the repository's root, the build tools, and the CMake build.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
tools=$root/build/tools
PATH=$tools/bin:$PATH:${CARGO_HOME:-$HOME/.cargo}/bin
export CMAKE_BUILD_PARALLEL_LEVEL=${CMAKE_BUILD_PARALLEL_LEVEL:-$(getconf _NPROCESSORS_ONLN)}
# As CMake does, so that cargo's builds from here and from there are one: see build.rs.
export LISSOM_VERSIONED_NAME=1

has() { command -v "$1" >/dev/null; }

fail() {
    echo "error: $*" >&2
    exit 1
}

has_build_tools() {
    local version
    hash -r
    version=$(cmake --version 2>/dev/null) || return
    [[ $version =~ ([0-9]+)\.([0-9]+) ]] && ((BASH_REMATCH[1] * 100 + BASH_REMATCH[2] >= 321)) &&
        { has ninja || has make; }
}

install_with_pip() {
    local packages=$tools/packages
    has python3 || return
    python3 -m pip install --quiet --upgrade --only-binary :all: --target "$packages" cmake ninja || return
    chmod +x "$packages"/cmake/data/bin/*
    ln -sf "$packages"/cmake/data/bin/{cmake,ctest,cpack} "$packages/bin/ninja" "$tools/bin"
}

# The arguments, such as sudo, go before the package manager.
install_system_packages() {
    if has brew; then
        brew install cmake
    elif (($# == 0 && EUID != 0)); then
        return 1
    elif has apt-get; then
        "$@" apt-get update -qq && "$@" apt-get install -qq --no-install-recommends cmake make
    elif has dnf; then
        "$@" dnf install -qy cmake make
    elif has pacman; then
        "$@" pacman -S --needed --noconfirm cmake make
    else
        return 1
    fi
}

install_from_kitware() {
    local version=3.31.6
    [[ $(uname) == Linux ]] && has curl || return
    curl -fsSL "https://cmake.org/files/v${version%.*}/cmake-$version-linux-$(uname -m).tar.gz" |
        tar -xz --strip-components=1 -C "$tools"
}

# Tries the ways that need no password first.
install_build_tools() {
    echo "Installing CMake 3.21 or later, with Ninja or Make"
    mkdir -p "$tools/bin"
    install_with_pip && has_build_tools && return
    install_system_packages && has_build_tools && return
    install_from_kitware && has_build_tools && return
    has sudo && install_system_packages sudo && has_build_tools && return
    fail "install CMake 3.21 or later, and Ninja or Make, then run this again"
}

set_up_tools() {
    has cargo || fail "Rust is not installed: see https://rustup.rs"
    has_build_tools || install_build_tools
    if has ninja; then
        export CMAKE_GENERATOR=${CMAKE_GENERATOR:-Ninja}
    fi
}

# Takes NEED:PACKAGE pairs, and installs the Debian package of each program or file that is missing.
need_packages() {
    local need missing=() as_root=(env DEBIAN_FRONTEND=noninteractive)
    for need; do
        has "${need%:*}" || [[ ${need%:*} == /* && -e ${need%:*} ]] || missing+=("${need##*:}")
    done
    ((${#missing[@]})) || return 0
    has apt-get || fail "install what Debian calls ${missing[*]}, then run this again"
    echo "Installing ${missing[*]}"
    ((EUID == 0)) || as_root=(sudo "${as_root[@]}")
    "${as_root[@]}" apt-get update -qq
    "${as_root[@]}" apt-get install -qq --no-install-recommends "${missing[@]}" >/dev/null
}

# Sets $build to the folder for a CMake build type, and configures it with the rest of the arguments.
configure() {
    local type=$1
    shift
    build=$root/build/$(tr '[:upper:]' '[:lower:]' <<<"$type")
    cmake -S "$root" -B "$build" --log-level=WARNING "-DCMAKE_BUILD_TYPE=$type" "$@"
}
