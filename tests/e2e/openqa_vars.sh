#!/bin/bash
# A job's vars.json gives the machine, and none of its secrets reaches any output.
# shellcheck source=tests/e2e/lib.sh
source "$(dirname "$0")/lib.sh"

mkdir pool
cat >job.json <<'END'
{"ARCH": "aarch64", "QEMU_NO_KVM": "1", "QEMUCPU": "cortex-a57", "QEMUCPUS": 2, "QEMURAM": "320",
 "QEMUMACHINE": "virt,gic-version=2", "QEMU_APPEND": "name job -no-reboot", "HDD_1": "",
 "APPEND": "x=<a,\"b c\">& regcode=hush-1 y=http://u:hush-2@host/ z=/hush-token/data",
 "JOBTOKEN": "hush-token", "_SECRET_KEY": "hush-3", "ROOT_PASSWORD": "hush-4", "OTHER": "hush-5"}
END

# with_vars FILTER STATUS [OPTION...]
with_vars() {
    jq "$1" job.json >pool/vars.json
    expect_exit "$2" "$pmuskew" run --openqa-vars pool/vars.json --check count.instructions "${@:3}"
    ! grep hush stdout stderr || fail "a secret was printed"
}

with_vars . 0 --out results
expect_json results/run.json '.config | .arch == "aarch64", .accel == "tcg", .cpu == "cortex-a57",
    .vcpus == 2, .memory == 320, .machine == "virt,gic-version=2", .append == "x=<a,\"b c\">&",
    .["qemu-arg"] == ["-name", "job", "-no-reboot"]'
expect_json results/run.json '.machines.guest | .cpus == 2, .cpu.model == "0xd07",
    (.cmdline | contains(" x=<a,\"b c\">& "))'
grep -q 'count.instructions' results/report.html || fail "the run left no page"
! grep -r hush results || fail "a secret reached the results"

with_vars '.QEMURAM = "1G"' 0 --dry-run --vcpus 3
expect_stdout '-smp 3 .*-m 1024 '

echo "== assets are beside vars.json, or on openQA's shelves"
mkdir -p assets/hdd/fixed
truncate -s 1M pool/near.raw assets/hdd/fixed/far.raw
with_vars '.HDD_1 = "near.raw" | .KERNEL = "installer"' 0 --dry-run
expect_stdout 'pool/near.raw'
with_vars ".HDD_1 = \"far.raw\" | .ASSETDIR = \"$scratch/assets\"" 0 --dry-run
expect_stdout 'assets/hdd/fixed/far.raw'
with_vars '.HDD_1 = "gone.raw"' 2 --dry-run
expect_stderr 'pool/gone.raw'

echo "== what is refused"
with_vars '.QEMUCPUS = "many"' 2
expect_stderr 'vars.json: QEMUCPUS: .*whole number'
with_vars '.QEMUCPU = ["host"]' 2
expect_stderr 'QEMUCPU: it must be a string'
for name in QEMUCPU QEMURAM HDD_1 QEMU_APPEND; do
    with_vars ".$name = \"a,hush-3\"" 2
    expect_stderr "$name: it holds a secret"
done
with_vars '{JOBTOKEN}' 2
expect_stderr 'is no openQA job'
with_vars . 2 --native
expect_stderr 'drop one'

for broken in '{"JOBTOKEN": "hush-token' '{"JOBTOKEN" "hush-token"}' '{"JOBTOKEN": hush}'; do
    echo -n "$broken" >pool/vars.json
    expect_exit 2 "$pmuskew" run --openqa-vars pool/vars.json
    expect_stderr 'vars.json, line 1.*must be plain JSON'
    ! grep hush stdout stderr || fail "a syntax error quotes a secret"
done
