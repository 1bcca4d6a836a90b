#!/bin/bash
# With no fault injected, the host actions find the real bugs of Debian's kernels, every time, and
# are exact where there is none.
# shellcheck source=tests/e2e/lib.sh
source "$(dirname "$0")/../e2e/lib.sh"

checks=(host.pause host.register-sync host.migrate host.multiplex)

# expect SUITE STATUS OUTCOME...: for each check "pass", or the commit that its failure looks like.
expect() {
    local suite=$1 status=$2 round i
    local outcomes=("${@:3}")
    for round in 1 2 3; do
        expect_exit "$status" "$pmuskew" run --lab --host-kernel "debian:$suite" \
            "${checks[@]/#/--check=}" --out "$suite-$round"
        for i in "${!checks[@]}"; do
            # shellcheck disable=SC2016 # jq's variables
            expect_json "$suite-$round/run.json" 'check($check) |
                if $outcome == "pass" then .verdict == "pass", .counts.guest == .counts.expected
                else .verdict == "fail", .blame == "virtualization",
                    (.hint | startswith("looks like " + $outcome)) end' \
                --arg check "${checks[i]}" --arg outcome "${outcomes[i]}"
        done
    done
}

expect bookworm 1 pass 64074ca8ca92 pass b1f778a223a2
expect trixie 1 pass 64074ca8ca92 f2aeb7bbd574 pass
expect_json trixie-1/run.json 'check("host.migrate").parts[1] | .verdict == "skip"'
expect trixie-backports 0 pass pass pass pass
expect_no_qemu
