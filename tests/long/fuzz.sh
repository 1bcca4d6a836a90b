#!/bin/bash
# Builds the targets of tests/fuzz under ASan and UBSan, and runs each for FUZZ_SECONDS (default
# 20). The corpus, and any input that breaks a target, stay in the build folder's fuzz/.
# shellcheck disable=SC2016 # the dollars are jq's
# shellcheck source=tests/e2e/lib.sh
source "$(dirname "$0")/../e2e/lib.sh"

echo 'int LLVMFuzzerTestOneInput(void) { return 0; }' |
    clang -fsanitize=fuzzer,address -x c -o probe - ||
    skip "this needs clang with libFuzzer (on Debian, clang and libclang-rt-dev)"

fuzz=$build/fuzz
seconds=${FUZZ_SECONDS:-20}
[[ -f $fuzz/build.ninja ]] ||
    cmake -S "$source_dir" -B "$fuzz" -G Ninja -DCMAKE_C_COMPILER=clang -DPMUSKEW_WERROR=OFF \
        -DPMUSKEW_SANITIZE=ON -DPMUSKEW_FUZZ=ON -DCMAKE_C_FLAGS=-fsanitize=fuzzer-no-link \
        -DCMAKE_C_FLAGS_RELWITHDEBINFO='-O1 -gline-tables-only'
cmake --build "$fuzz" --target fuzzers --parallel "$(nproc)"

# The seeds are real inputs, cut small.
sample=sample.json
"$pmuskew" judge --json "$source_dir/tests/fixtures/lab-readings.json" >$sample || [[ -s $sample ]]
mkdir -p seeds/{compare,config,openqa,protocol,record,report,ring,spe}
cp "$source_dir"/configs/{lab-kernels,nightly-lab}.json seeds/config
echo '{"lab": true, "cpu": ["host", "a b/c", null], "vcpus": [1, "2"], "shard": "2/3", "jobs": 2,
    "waive": [{"check": "count.cycles", "reason": "x"}], "check": "count.cycles"}' \
    >seeds/config/matrix.json
echo '{"arch": "aarch64", "accel": "tcg", "vcpus": "2", "cpus": "0-1,3", "check": ["count.*"],
    "launcher": "libvirt", "connect": "qemu:///session", "inject": "guest:scale=1000",
    "kernel": "debian:trixie=6.12", "require-view": "guest,host", "event": ["cycles:u"],
    "require": "count.cycles", "firmware": "uefi", "hugepages": true}' >seeds/config/many.json
echo '{"ARCH": "aarch64", "QEMUCPU": "host", "QEMUCPUS": 2, "QEMURAM": "2G", "UEFI": "1",
    "QEMU": "aarch64", "QEMU_APPEND": "smbios type=1", "KERNEL": "Image", "JOBTOKEN": "abcdefgh",
    "APPEND": "quiet a=\"b c\" password=x"}' >seeds/openqa/vars.json
# One part of one check each, since parsing takes most of the time. `lean` has no readings.
cut='def lean: del(.calibration) | .readings |= map_values({});
    .plan[] as $name | .plan = [$name] | .checks |= map(select(.name == $name) | .parts |= .[:1]) |
    .readings |= {($name): (.[$name] | if .parts then .parts |= .[:1] else . end)} |
    .commands = [] | .config |= del(.waive) | .machines[] |= {arch, kernel, cpu, qemu}'
jq -c "$cut | .checks = []" "$sample" | split -l 1 - seeds/record/
jq -c "$cut | del(.calibration)" "$sample" | split -l 1 - seeds/report/
jq -c "$cut"' | lean | [., .], [., (.checks[] | ., .parts[]?).verdict = "fail", .]' "$sample" |
    split -l 1 - seeds/compare/
jq -c "$cut"' | select($name == "count.instructions") | .checks = [] | .config = {native: true} |
    [., .]' "$sample" >seeds/compare/native
jq -r '{protocol: 1, facts: .machines.guest | {arch, kernel}}, "<", ">", "*",
    (.calibration[].guest | ., "~" + tojson) | if type == "string" then . else tojson end' \
    "$sample" >seeds/protocol/conversation

# Noting a stack for each of jansson's allocations would take most of the time.
export ASAN_OPTIONS=malloc_context_size=0:quarantine_size_mb=16
for target in seeds/*; do
    name=${target#*/}
    mkdir -p "$fuzz/corpus/$name"
    time_limit=$((seconds + 300)) expect_exit 0 "$fuzz/fuzz-$name" -max_total_time="$seconds" \
        -timeout=60 -close_fd_mask=2 -artifact_prefix="$fuzz/$name-" "$fuzz/corpus/$name" "$target"
    grep DONE stderr
done
