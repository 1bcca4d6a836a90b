#!/bin/bash
# A guest that panics or hangs ends the run with an error that says so, and leaves no QEMU.
# shellcheck source=tests/e2e/lib.sh
source "$(dirname "$0")/lib.sh"

emulated=(run --arch aarch64 --accel tcg --check count.instructions --check count.cycles)
kernel=$("$build/fetch-image" kernel aarch64)
# A copy of the installation, so that its agent can be replaced.
agent=copy/lib/pmuskew/aarch64/agent
mkdir -p "$(dirname "$agent")"
cp "$pmuskew" copy/

expect_error() {
    expect_json "$1/run.json" '.status == 2, .checks[].verdict == "error"'
    expect_valid_record "$1/run.json"
    expect_no_qemu
}

echo "no program" >"$agent"
chmod +x "$agent"
expect_exit 2 copy/pmuskew "${emulated[@]}" --out panic
expect_stdout '^ERROR count.instructions .*stopped with "Kernel panic'
expect_stdout '\| .*Failed to execute /init'
expect_error panic

head -c 100000 "$kernel" >truncated
time_limit=30 expect_exit 2 "$pmuskew" "${emulated[@]}" --kernel truncated --timeout 2 --out cut
expect_stdout 'the guest did not answer within 2 s'
expect_error cut

# The boot takes 3 s on an idle machine, and must get as far as init on a busy one.
cp "$build/tests/aarch64/never_answer" "$agent"
time_limit=60 expect_exit 2 copy/pmuskew "${emulated[@]}" --timeout 20 --out hang
expect_stdout 'the guest did not answer within 20 s; the last lines of its console'
expect_stdout '\| this init will never answer'
expect_error hang

# Here the kernel lives, and the real agent is held up inside a measurement.
time_limit=90 expect_exit 2 "$pmuskew" stat --arch aarch64 --accel tcg --timeout 20 --out held \
    -- "$build/tests/aarch64/never_answer"
expect_json held/run.json '.machines.guest.cpus == 1,
    (.checks[].reason | test("did not answer within 20 s"))'
expect_error held

qemu_runs() { [[ -n $(own_qemus) ]]; }
qemu_is_gone() { ! qemu_runs; }

for signal in TERM KILL; do
    PMUSKEW_TEST=$scratch copy/pmuskew "${emulated[@]}" --timeout 60 --out "$signal" \
        >stdout 2>stderr &
    eventually "no QEMU appeared" qemu_runs
    kill "-$signal" $!
    wait $! 2>/dev/null && fail "a run that got SIG$signal exited 0"
    (eventually "QEMU lives on" qemu_is_gone) || expect_no_qemu
    expect_json "$signal/run.json" '.complete == false, .status == 2'
    expect_valid_record "$signal/run.json"
done
