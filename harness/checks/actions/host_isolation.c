#include "base/text.h"
#include "guest/perf/counter.h"
#include "harness/checks/actions/endurance.h"
#include "harness/judge/noise.h"
#include "harness/judge/slope.h"
#include "harness/measure/ask.h"

enum { HOST_WORK = 50000000, WATCH_US = 20000 };

/* A spinning guest makes no exit to QEMU, so its vCPU thread runs no user-mode code of the host's:
 * whatever a host-only event counts there is the guest's. */
static bool act(struct action *action, struct error *err)
{
    struct session *session = action->session;
    if (get_text(session->config, "image"))
        return action_skip(action,
                           "an image's own I/O runs QEMU's code on the vCPU thread: drop --image");
    CLEANUP(counter_close) struct counter host_only;
    struct perf_event_attr attr = counter_attr(PERF_TYPE_HARDWARE, PERF_COUNT_HW_INSTRUCTIONS);
    attr.pinned = 1;
    int cause = counter_open(&host_only, &attr, action->vm->vcpu_threads[0],
                             session->placement.cpus[0], NULL);
    if (cause)
        return action_skip(action, "the host cannot count the vCPU's thread: %s",
                           counter_refusal(cause));
    counter_enable(&host_only);

    json_auto_t *request = slope_request("instructions:u", "instructions", "straight", HOST_WORK);
    json_auto_t *reply = ask(session, NULL, VIEW_NATIVE, request);
    if (get_text(reply, "error"))
        return FAIL(err, "%s", get_text(reply, "error"));
    if (get_text(reply, "missing"))
        return action_skip(action, "on the host, %s", get_text(reply, "missing"));
    json_object_set_new(action->notes, "own_work",
                        json_pack("{sO sO}", "request", request, "reply", reply));
    sleep_us(WATCH_US);

    struct reading reading;
    if (!counter_read(&host_only, &reading) || !reading.running_ns)
        return action_skip(action,
                           "the host-only event got no counter: stop the other users of the PMU");
    set_integer(action->notes, "host_only", (int64_t)reading.value);
    return true;
}

static void judge_own_work(const struct trial *trial, struct finding *finding)
{
    judge_bystander(trial, "own_work", "the host's own task", finding);
}

static int64_t leak_of(const struct trial *trial)
{
    return json_integer_value(get_path(trial->reply, "action", "host_only"));
}

static int64_t leak_allowance(const struct trial *trial)
{
    return noise_allowance(trial, endurance_window(trial, WINDOW_ACROSS));
}

static void judge_host(const struct trial *trial, struct finding *finding)
{
    judge_endurance(trial, finding);
    judge_own_work(trial, finding);
    finding_figure(finding, "host_only", leak_of(trial));
    if (magnitude(leak_of(trial)) <= leak_allowance(trial))
        return;
    finding_wrong(
        finding, "leak",
        "found %s of the guest's instructions in a host-only event (noise explains up to %s)",
        GROUPED(leak_of(trial)), GROUPED(leak_allowance(trial)));
    finding->blame = BLAME_VIRTUALIZATION;
}

/* This check is about the host's counts. Without them the guest's being right is no pass. */
static void judge_guest(const struct trial *trial, struct finding *finding)
{
    CLEANUP(finding_release)
    struct finding own = {.state = STATE_RIGHT, .text = "no leak was seen"};
    judge_own_work(trial, &own);
    if (get_text(trial->reply, "observer_missing"))
        finding_is(finding, STATE_MISSING, "%s", get_text(trial->reply, "observer_missing"));
    else if (own.state == STATE_MISSING && magnitude(leak_of(trial)) <= leak_allowance(trial))
        finding_is(finding, STATE_MISSING, "%s", own.text);
    else
        judge_endurance(trial, finding);
}

const struct check host_isolation = {
    .name = "host.isolation",
    .purpose = "guest work stays out of the host's own counts",
    .needs = {.kvm = true},
    .plan = plan_counting,
    .act = act,
    .judge = judge_guest,
    .judge_host = judge_host,
    .faults = "host:offset=100000",
};
