#!/bin/bash
# Five boots of the lab give the same figures, all exact.
# shellcheck source=tests/e2e/lib.sh
source "$(dirname "$0")/../e2e/lib.sh"

for run in 1 2 3 4 5; do
    expect_exit 0 "$pmuskew" run --lab --cold-boot --check count.instructions --out "run-$run"
    jq -c '[.checks[0].parts[].counts]' "run-$run/run.json" | tee "counts-$run"
    expect_json "counts-$run" 'any(.expected >= 100000000),
        (.[] | .native == .expected, .guest == .expected, .host == .expected)'
    cmp counts-1 "counts-$run" || fail "run $run differs from the first"
done
expect_no_qemu
