#include "base/text.h"
#include "guest/perf/counter.h"
#include "harness/checks/actions/endurance.h"

/* As many as the NMI watchdog and one monitoring agent take. */
enum { HELD = 2, HOLD_US = 50000 };

static void plan(const json_t *config, json_t *parts)
{
    (void)config;
    set_integer(part_add(parts, "enough-left", endurance_request()), "spare", HELD);
    set_integer(part_add(parts, "all-counters", endurance_request()), "spare", 0);
}

static bool act(struct action *action, struct error *err)
{
    (void)err;
    struct counter held[HELD] = {{0}};
    struct perf_event_attr attr = counter_attr(PERF_TYPE_HARDWARE, PERF_COUNT_HW_INSTRUCTIONS);
    attr.pinned = 1;
    int cause = 0;
    for (int i = 0; i < HELD && !cause; i++)
        if (!(cause = counter_open(&held[i], &attr, -1, action->session->placement.cpus[0], NULL)))
            counter_enable(&held[i]);
    sleep_us(HOLD_US);
    int holding = 0;
    for (int i = 0; i < HELD; i++) {
        struct reading reading;
        holding += held[i].open && counter_read(&held[i], &reading) && reading.running_ns;
        counter_close(&held[i]);
    }
    set_integer(action->notes, "held", holding);
    if (cause)
        return action_skip(action, "the host cannot open a per-CPU event: %s",
                           counter_refusal(cause));
    return holding == HELD ||
           action_skip(action, "the host could take only %d of %d counters", holding, HELD);
}

static bool is_mediated(const json_t *facts)
{
    return text_equal(
               json_string_value(get_path(facts, "settings", "kvm_intel.enable_mediated_pmu")),
               "Y") ||
           text_equal(json_string_value(get_path(facts, "settings", "kvm_amd.enable_mediated_pmu")),
                      "Y");
}

static void judge_contention(const struct trial *trial, struct finding *finding)
{
    int counters = (int)endurance_counters(trial);
    int trusted = 0;
    int starved = 0;
    for (int counter = 0; counter < counters; counter++) {
        judge_endurance_of(trial, (size_t)counter, finding);
        trusted += finding->state == STATE_RIGHT;
        starved += finding->state == STATE_WRONG && finding->skew < 0 &&
                   text_equal(finding->blame, BLAME_VIRTUALIZATION);
    }
    judge_endurance(trial, finding);
    finding_figure(finding, "counters", counters);
    finding_figure(finding, "trusted", trusted);
    if (finding->state == STATE_RIGHT)
        finding_is(finding, STATE_RIGHT, "was right on all %d counters while the host held %d",
                   counters, HELD);
    if (!starved || starved + trusted < counters)
        return;
    finding_wrong(finding, "starved",
                  "lost counts on %d of %d counters while the host held %d, and was told that "
                  "they ran all the time: it can trust %d",
                  starved, counters, HELD, trusted);
    if (starved <= HELD - get_integer(trial->request, "spare") && !is_mediated(trial->host_facts))
        finding->waived =
            "a known limit of a vPMU that is not mediated: KVM backs each guest counter "
            "with a host event, and the host's pinned events come first";
}

const struct check host_contention = {
    .name = "host.contention",
    .purpose = "a guest whose counters the host takes is told so, or keeps counting",
    .needs = {.kvm = true, .feature = "CAP_PERFMON on the host"},
    .plan = plan,
    .act = act,
    .judge = judge_contention,
    .faults = "offset=-100000",
};
