#!/usr/bin/env bash
# One way of getting Lissom into project/, tried in a folder outside the checkout: as_a_user.sh WAY
# tests.cmake sets the variables in capitals.
set -euo pipefail

# CI optimises its Debug build. The builds from source here test CMake, and need not wait for that.
unset CARGO_PROFILE_DEV_OPT_LEVEL CARGO_PROFILE_DEV_DEBUG_ASSERTIONS

sdk="$BUILD/sdk-test/moved sdk"
mannequin=$SOURCE/assets/mannequin.usda
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
cp -R "$SOURCE/c-tests/sdk/project" "my game"
cp "$mannequin" "my game"

fail() {
    echo "FAILED: $*"
    exit 1
}

build_project() {
    "$CMAKE" -S "my game" -B build "-DCMAKE_C_COMPILER=$C_COMPILER" "-DCMAKE_CXX_COMPILER=$CXX_COMPILER" "$@"
    "$CMAKE" --build build
}

run_project() {
    for program in shared static no_exceptions; do
        "build/$program" "$1"
    done
}

install() {
    rm -rf "$BUILD/sdk-test"
    mkdir "$BUILD/sdk-test"
    "$CMAKE" --install "$BUILD" --config "$CONFIG" --prefix "$work/first" >/dev/null
    mv first "$sdk"
    ! grep -rlIF -e "$SOURCE/" -e "$BUILD/" -e "$work/" "$sdk" || fail "these files hold a path of the build"
    "$sdk/bin/lissom" info "$mannequin" >/dev/null

    local licences=$sdk/share/doc/lissom/THIRD-PARTY-LICENSES.txt
    for text in '^glam ' '^openusd ' '^ufbx ' 'Permission is hereby granted'; do
        grep -q "$text" "$licences" || fail "the licences lack $text"
    done
    ! grep -qE '^(proptest|syn) [0-9]' "$licences" || fail "the licences list a crate that is not shipped"
}

cpack() {
    "$CPACK" --config "$BUILD/CPackConfig.cmake" -C "$CONFIG" -B .
    mkdir unpacked
    tar -xf lissom-*.tar.gz --strip-components=1 -C unpacked
    diff -r unpacked "$sdk"
}

find_package() {
    build_project "-DCMAKE_PREFIX_PATH=$sdk" "-DCMAKE_BUILD_TYPE=$CONFIG"
    [[ $(<build/library.txt) == "$sdk"/* ]] || fail "another Lissom was found"
    run_project "$mannequin"
    run_project build/cooked/hero.lsr

    "$CMAKE" --build build >log
    ! grep Cooking log || fail "it cooked again, though nothing had changed"
    touch "my game/mannequin.usda"
    "$CMAKE" --build build >log
    grep Cooking log || fail "it did not cook again after a layer had changed"
}

pkg_config() {
    # Not every pkg-config quotes a space in its own path.
    ln -s "$sdk" sdk
    export PKG_CONFIG_PATH=$work/sdk/$LIBDIR/pkgconfig
    local flags
    for package in lissom lissom-static; do
        read -ra flags <<<"$(pkg-config --cflags --libs "$package")"
        "$C_COMPILER" "my game/main_job.c" "${flags[@]}" -o "$package"
    done
    LD_LIBRARY_PATH=sdk/$LIBDIR DYLD_LIBRARY_PATH=sdk/$LIBDIR ./lissom "$mannequin"
    rm sdk
    ./lissom-static "$mannequin"
}

fetch_content() {
    # A repository of the working tree as it is, so that cargo's folder can be shared with it.
    git init --quiet --initial-branch=main origin
    local git=(git -C "$SOURCE" "--git-dir=$work/origin/.git" --work-tree=.)
    "${git[@]}" add --all -- .cargo Cargo.* CMakeLists.txt build.rs assets benches cmake include src
    "${git[@]}" -c user.name=test -c user.email=test@example.com -c commit.gpgsign=false commit --quiet -m Test
    build_project "-DFETCH=file://$work/origin" "-DCMAKE_BUILD_TYPE=$CONFIG" "-DLISSOM_CARGO_TARGET_DIR=$TARGET_DIR"
    run_project "$mannequin"
    run_project build/cooked/hero.lsr
}

runtime_only() {
    build_project "-DSUBDIRECTORY=$SOURCE" "-DCMAKE_BUILD_TYPE=$CONFIG" -DLISSOM_CARGO_FEATURES= \
        "-DLISSOM_CARGO_TARGET_DIR=$TARGET_DIR/runtime-only" "-DLISSOM_TOOL=$sdk/bin/lissom"
    run_project build/cooked/hero.lsr
    ! build/shared "$mannequin" >log || fail "the runtime alone read USD"
    grep feature log
}

"$1"
