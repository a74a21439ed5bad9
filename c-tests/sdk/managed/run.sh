#!/usr/bin/env bash
# Builds Collecting.cs and runs it: run.sh mono-sgen|mono-boehm|dotnet FILE...
set -euo pipefail

runtime=$1
shift
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
mcs -warnaserror -out:"$work/collecting.exe" "$(dirname "$0")/Collecting.cs"
# .NET runs Mono's assembly, on whichever version is installed.
cat >"$work/collecting.runtimeconfig.json" <<'END'
{"runtimeOptions": {"rollForward": "Major", "framework": {"name": "Microsoft.NETCore.App", "version": "6.0.0"}}}
END
DOTNET_SYSTEM_GLOBALIZATION_INVARIANT=1 "$runtime" "$work/collecting.exe" "$@"
