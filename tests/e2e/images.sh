#!/bin/bash
# `images` fetches what a run needs, lists it, and prunes only what is named.
# shellcheck source=tests/e2e/lib.sh
source "$(dirname "$0")/lib.sh"

expect_exit 0 "$pmuskew" images fetch --lab
echo '{"lab": true, "vcpus": [1, 2], "jobs": 2}' >matrix.json
expect_exit 0 "$pmuskew" images fetch matrix.json
mkdir -p cache/pmuskew
cp -a "${XDG_CACHE_HOME:-$HOME/.cache}"/pmuskew/{kernel,lab}-aarch64-bookworm cache/pmuskew
export XDG_CACHE_HOME=$scratch/cache

expect_exit 0 "$pmuskew" images list
expect_stdout '^kernel-aarch64-bookworm +[1-9][0-9] MB'
expect_exit 2 "$pmuskew" images prune --dry-run
expect_exit 2 "$pmuskew" images clear
expect_exit 0 "$pmuskew" images prune 'kernel-*'
[[ -z $(find cache -name vmlinuz) ]] || fail "the kernel is still there"
expect_exit 0 "$pmuskew" images list
[[ $(cut -d' ' -f1 stdout) == lab-aarch64-bookworm ]] || fail "the wrong entries are left"
