#include <string.h>

#include "base/text.h"
#include "harness/checks/actions/endurance.h"

static void plan(const json_t *config, json_t *parts)
{
    (void)config;
    set_integer(part_add(parts, "counting", endurance_request()), "spare", 0);
}

/* Resets the guest while all its counters are live, and so abandons the request. */
static bool reset_on_cue(void *context, enum wire_cue cue, struct error *err)
{
    struct action *action = context;
    if (cue != CUE_SPIN)
        return true;
    json_object_set_new(action->notes, "reset",
                        json_boolean(action->vm->launcher->reset(action->vm, err)));
    return false;
}

/* What Linux says when it boots on a PMU that is still running. */
static const char *complaint(const struct link *link)
{
    static const char *const signs[] = {"corrupted hw-PMU resources",
                                        "NMI received for unknown reason", "nobody cared"};
    for (size_t i = 0; i < LENGTH(signs); i++)
        if (strstr(link->console_tail, signs[i]))
            return signs[i];
    return NULL;
}

/* The whole action comes first: the reply that is judged is the rebooted guest's. */
static bool prepare(struct action *action, struct error *err)
{
    struct vm *vm = action->vm;
    if (!vm->launcher->reset)
        return action_unsupported(action, "reset this guest");
    json_t *control = action_ask(action, vm, action->request, err);
    if (!control)
        return false;
    json_object_set_new(action->notes, "control", control);
    if (get_text(control, "missing"))
        return action_skip(action, "%s", get_text(control, "missing"));

    const char *earlier = complaint(&vm->link);
    json_auto_t *unwanted =
        link_call(&vm->link, action->request, &(struct cue_handler){reset_on_cue, action},
                  action->seconds, err);
    if (unwanted)
        return FAIL(err, "the guest stopped counting before it could be reset");
    json_auto_t *facts =
        get_flag(action->notes, "reset") ? vm_greet(vm, action->seconds, err) : NULL;
    if (facts && !earlier)
        set_text(action->notes, "complaint", complaint(&vm->link));
    return facts;
}

static bool leave_alone(struct action *action, struct error *err)
{
    (void)action, (void)err;
    return true;
}

static void judge_reset(const struct trial *trial, struct finding *finding)
{
    struct trial control = *trial;
    control.reply = get_path(trial->reply, "action", "control");
    const char *said = json_string_value(get_path(trial->reply, "action", "complaint"));
    judge_endurance(&control, finding);
    if (finding->state != STATE_RIGHT) {
        finding->blame = BLAME_UNKNOWN;
        finding_append(finding, " (with no reset yet)");
        return;
    }
    judge_endurance(trial, finding);
    finding->blame = BLAME_VIRTUALIZATION;
    if (said)
        finding_wrong(finding, "stale-state",
                      "booted on a PMU that was still running: its kernel said \"%s\"", said);
    else if (endurance_counters(trial) < endurance_counters(&control))
        finding_wrong(finding, "stale-state", "has %zu working counters after a reset, and had %zu",
                      endurance_counters(trial), endurance_counters(&control));
    else if (finding->state == STATE_WRONG)
        finding_wrong(finding, "stale-state",
                      "was right before a reset, and after it counts %s of %s instructions",
                      GROUPED(finding->counted), GROUPED(finding->expected));
    else if (finding->state == STATE_RIGHT)
        finding_is(finding, STATE_RIGHT,
                   "was reset while counting, and all %zu counters are right again",
                   endurance_counters(trial));
    if (get_text(trial->reply, "lost"))
        finding_append(finding, ": %s", get_text(trial->reply, "lost"));
}

const struct check host_reset = {
    .name = "host.reset",
    .purpose = "no counter state survives a reboot, and counting works again",
    .plan = plan,
    .prepare = prepare,
    .rehearsed = true,
    .act = leave_alone,
    .judge = judge_reset,
    .faults = "offset=100000",
};
