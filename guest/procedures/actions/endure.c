/* Keeps counters live through four windows: a baseline, then before, across and after whatever
 * the host does on the cue to act.
 *
 * request  event     its name
 *          spare     optional: take every working counter but this many; else take one
 *          period    optional: also sample, at this period
 *          observed  whether to stop at the gates
 * reply    encoding, per_turn, samples   as "count" gives them; a sample's values are what the
 *                                        counters gained in its window, and "ring" its samples */
#include <sys/syscall.h>

#include "base/json.h"
#include "guest/agent/capacity.h"
#include "guest/agent/window.h"
#include "guest/agent/work.h"
#include "guest/arch/wait.h"
#include "guest/perf/fault.h"
#include "guest/perf/ring.h"
#include "guest/procedures/procedures.h"
#include "guest/wire/wire.h"

/* A turn is about a million instructions. */
enum { EXTRA_SPINS = 999, WINDOW_TURNS = 21, ACROSS = 2, WINDOWS = 4 };

struct ordeal {
    struct window window;
    struct work work;
    struct events events;
    struct ring ring;
    struct reading readings[2][COUNTERS_MAX];
    uint64_t ring_marks[2];
};

static void ordeal_release(struct ordeal *ordeal)
{
    ring_unmap(&ordeal->ring);
    events_close(&ordeal->events);
    window_release(&ordeal->window);
    work_release(&ordeal->work);
}

static size_t copies_wanted(const struct agent *agent, const json_t *request, struct error *why)
{
    if (!json_object_get(request, "spare"))
        return 1;
    size_t working = capacity_working(agent, why);
    size_t spare = (size_t)get_integer(request, "spare");
    if (working && working <= spare)
        error_set(why, "only %zu counters work, and the check needs more than %zu", working, spare);
    return working > spare ? working - spare : 0;
}

/* A context switch reprograms a task's counters, which hides the bugs that we are after. As init
 * we are the only user of this CPU, so a per-CPU event counts just us and is never touched. */
static bool open_counters(struct ordeal *ordeal, const struct agent *agent, const json_t *request,
                          struct error *why)
{
    const char *name = get_text_or(request, "event", "");
    struct events *events = &ordeal->events;
    struct perf_event_attr attr;
    size_t copies = copies_wanted(agent, request, why);
    if (!copies || !event_encode(name, agent->cpu, &attr, why))
        return false;
    attr.sample_period = (uint64_t)get_integer(request, "period");
    for (; events->count < copies; events->count++) {
        attr.pinned = !events->count;
        int cause = counter_open(&events->counters[events->count], &attr, getpid() == 1 ? -1 : 0,
                                 agent->cpu, events->count ? events->counters : NULL);
        if (cause)
            return FAIL(why, "cannot count %s: %s", name, counter_refusal(cause));
    }
    return !attr.sample_period || ring_map_usual(&ordeal->ring, events->counters, why);
}

static void read_all(struct ordeal *ordeal, int edge)
{
    for (size_t i = 0; i < ordeal->events.count; i++)
        counter_read(&ordeal->events.counters[i], &ordeal->readings[edge][i]);
    if (ordeal->ring.page)
        ordeal->ring_marks[edge] = ring_written(&ordeal->ring);
}

/* Every window runs the same instructions: those that give no cue write none of its bytes. */
static __attribute__((noinline)) void measure(struct ordeal *ordeal, uint64_t turns,
                                              long cue_length, bool acted)
{
    static const char cue[] = {CUE_SPIN, '\n'};
    const struct agent *agent = ordeal->window.agent;
    char answer;
    window_open(&ordeal->window);
    read_all(ordeal, 0);
    raw_syscall(SYS_write, agent->output, (long)cue, cue_length, 0, 0);
    work_run(&ordeal->work, turns);
    fault_at_largest_size(acted);
    read_all(ordeal, 1);
    raw_syscall(SYS_read, agent->input, (long)&answer, cue_length / 2, 0, 0);
    window_close(&ordeal->window);
}

static json_t *samples_in_window(struct ordeal *ordeal)
{
    struct ring_tally tallies[2] = {{0}};
    for (int edge = 0; edge < 2; edge++)
        while (ring_consumed(&ordeal->ring) < ordeal->ring_marks[edge] &&
               ring_next_sample(&ordeal->ring, &tallies[edge]))
            continue;
    return ring_tally_describe(&tallies[1]);
}

static json_t *describe(struct ordeal *ordeal, uint64_t turns)
{
    json_t *sample = window_sample(&ordeal->window);
    set_integer(sample, "turns", (int64_t)turns);
    for (size_t i = 0; i < ordeal->events.count; i++)
        push_integer(ensure_array(sample, "values"),
                     (int64_t)(ordeal->readings[1][i].value - ordeal->readings[0][i].value));
    const struct reading *last = &ordeal->readings[1][0];
    if (!last->running_ns || last->running_ns != last->enabled_ns) {
        push_integer(ensure_array(sample, "enabled_ns"), (int64_t)last->enabled_ns);
        push_integer(ensure_array(sample, "running_ns"), (int64_t)last->running_ns);
    }
    /* Nothing drains the ring during a window, and the kernel owns up to a loss only afterwards. */
    if (ordeal->ring.page && ordeal->ring_marks[1] - ring_consumed(&ordeal->ring) >
                                 ordeal->ring.data_size - ordeal->ring.page_size / 2)
        json_object_set_new(sample, "ring_full", json_true());
    if (ordeal->ring.page)
        json_object_set_new(sample, "ring", samples_in_window(ordeal));
    return sample;
}

json_t *procedure_endure(struct agent *agent, const json_t *request)
{
    static const uint64_t turns[WINDOWS] = {1, WINDOW_TURNS, INT64_MAX, WINDOW_TURNS};
    struct error why;
    CLEANUP(ordeal_release) struct ordeal ordeal = {0};
    if (!work_prepare(&ordeal.work, "wait", 1, &why) ||
        !open_counters(&ordeal, agent, request, &why))
        return reply_missing("%s", why.text);
    if (!window_prepare(&ordeal.window, agent, get_flag(request, "observed"), &why))
        return reply_error("%s", why.text);

    struct wait_memory *memory = ordeal.work.memory;
    *memory = (struct wait_memory){{agent->input, POLLIN, 0}, 1, .extra_spins = EXTRA_SPINS};
    json_t *samples = json_array();
    fault_at_largest_size(false); /* so that an injected offset falls across the action */
    events_enable(&ordeal.events);
    for (int i = 0; i < WINDOWS; i++) {
        measure(&ordeal, turns[i], i == ACROSS ? 2 : 0, i >= ACROSS);
        json_array_append_new(samples, describe(&ordeal, turns[i] - memory->turns_left));
    }
    uint64_t per_turn = ordeal.work.workload->instructions.per_turn +
                        (uint64_t)EXTRA_SPINS * WAIT_SPIN_INSTRUCTIONS;
    return json_pack("{so s{sI} so}", "encoding", event_encoding(&ordeal.events.counters[0].attr),
                     "per_turn", "instructions", (json_int_t)per_turn, "samples", samples);
}
