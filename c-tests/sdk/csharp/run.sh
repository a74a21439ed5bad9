#!/usr/bin/env bash
# Builds the C# bindings and their tests: run.sh build FOLDER
# Runs them:                              run.sh dotnet|mono|aot FOLDER LIBRARY REFERENCE_FOLDER C_COMPILER
set -euo pipefail

here=$(cd "$(dirname "$0")" && pwd)
source=$(cd "$here/../../.." && pwd)
mode=$1 folder=$2
export DOTNET_CLI_TELEMETRY_OPTOUT=1 DOTNET_NOLOGO=1 DOTNET_SYSTEM_GLOBALIZATION_INVARIANT=1

skip() {
    echo "skipped: $*"
    exit 77
}

# The manual's examples become one more test.
write_manual() {
    local code
    # shellcheck disable=SC2016 # The backquotes are Markdown's.
    code=$(sed -n '/^```csharp$/,/^```$/{/^```/!p;}' "$source/docs/csharp.md")
    grep -E '^using [A-Za-z.]+;$' <<<"$code"
    echo 'internal static class ManualTests { public static void TheManualRuns() {'
    grep -vE '^using [A-Za-z.]+;$' <<<"$code"
    echo '} }'
}

if [[ $mode == build ]]; then
    [[ $(dotnet --list-sdks) ]] || skip "the .NET SDK is not installed"
    mkdir -p "$folder/no-packages"
    rm -f "$folder/built"
    write_manual >"$folder/Manual.cs"
    # It downloads nothing. scripts/lint runs the analysers.
    if ! dotnet build "$here" --disable-build-servers --source "$folder/no-packages" -p:RunAnalyzers=false \
        "-p:ArtifactsPath=$folder" "-p:Manual=$folder/Manual.cs" | tee "$folder/log"; then
        ! grep -q 'NU1101.*NETStandard.Library.Ref' "$folder/log" ||
            skip "this .NET SDK does not include netstandard2.1, as SDK 8 does"
        exit 1
    fi
    touch "$folder/built"
    exit
fi

library=$3 reference=$4 compiler=$5
[[ -f $folder/built ]] || skip "the tests were not built"
if [[ $mode != dotnet ]]; then
    framework=$(dirname "$(command -v mono)")/../lib/mono/4.5
    [[ -f $framework/Facades/netstandard.dll ]] || skip "Mono lacks netstandard.dll: Debian has it in mono-devel"
fi
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
cp "$folder"/bin/Tests/debug/* .
cp "$library" "liblissom.$([[ $(uname) == Darwin ]] && echo dylib || echo so)"
cp -R "$source/assets" .
runtime=("$mode")
if [[ $mode == aot ]]; then
    # Mono without its JIT compiler, as on iOS. Every assembly that it loads must be compiled first.
    cp "$framework"/{mscorlib,Mono.Security,System{,.Configuration,.Core,.Numerics,.Security,.Xml}}.dll .
    cp "$framework/Facades/netstandard.dll" .
    export MONO_PATH=$work
    for assembly in *.dll; do
        mono --aot=full,nodebug "$assembly" >log 2>&1 || { cat log && exit 1; }
    done
    runtime=(mono --full-aot)
fi
"${runtime[@]}" Tests.dll "$source" "$reference"
"$compiler" -std=c11 -fsyntax-only "-I$source/include" layouts.c
echo "$(grep -c _Static_assert layouts.c) fields have C's offsets and sizes"
