#include "harness/checks/actions/endurance.h"

#include "base/text.h"
#include "harness/checks/silicon.h"
#include "harness/judge/noise.h"
#include "harness/judge/slope.h"

/* Some twenty samples in a window, at a rate that no kernel throttles. */
enum { SAMPLE_PERIOD = 1000000 };

/* No noise comes near a hundredth of a count, so such an error is not worth another migration. */
enum { BEYOND_NOISE = 100 };

static const char *const when[WINDOW_COUNT] = {"", "before", "across", "after"};

json_t *endurance_request(void)
{
    return json_pack("{ss ss ss sb}", "procedure", "endure", "event", "instructions:u", "unit",
                     "instructions", "observed", true);
}

void plan_counting(const json_t *config, json_t *parts)
{
    (void)config;
    part_add(parts, "counting", endurance_request());
}

/* Apart from the counting, because each overflow reprograms the PMU and would hide its bugs. An
 * observer would take the cycle counter from the guest, so the gates only tally exits. */
void plan_counting_and_sampling(const json_t *config, json_t *parts)
{
    plan_counting(config, parts);
    part_add(parts, "sampling",
             json_pack("{ss ss si sb sb}", "procedure", "endure", "event", "cycles:u", "period",
                       SAMPLE_PERIOD, "observed", true, "exits_only", true));
}

const json_t *endurance_window(const struct trial *trial, size_t window)
{
    return json_array_get(json_object_get(trial->reply, "samples"), window);
}

size_t endurance_counters(const struct trial *trial)
{
    return json_array_size(json_object_get(endurance_window(trial, WINDOW_BASELINE), "values"));
}

/* Each turn ends in a system call, which enters and leaves the kernel as a fault does. */
int64_t endurance_allowance(const struct trial *trial, size_t window)
{
    const json_t *sample = endurance_window(trial, window);
    int64_t calls = (int64_t)(uint32_t)get_integer(sample, "turns");
    return noise_allowance(trial, endurance_window(trial, WINDOW_BASELINE)) +
           noise_allowance(trial, sample) + trial->noise_per_event * calls;
}

typedef void window_judge(const struct trial *trial, size_t window, size_t counter,
                          struct finding *finding);

static void judge_counted(const struct trial *trial, size_t window, size_t counter,
                          struct finding *finding)
{
    judge_between(trial, endurance_window(trial, WINDOW_BASELINE), endurance_window(trial, window),
                  counter, finding);
    if (finding->has_count)
        judge_count(finding, finding->expected, finding->counted,
                    endurance_allowance(trial, window), finding->unit);
}

static void judge_sampled(const struct trial *trial, size_t window, size_t counter,
                          struct finding *finding)
{
    const json_t *sample = endurance_window(trial, window);
    const json_t *ring = json_object_get(sample, "ring");
    int64_t period = get_integer(trial->request, "period");
    int64_t due = scaled(sample_count(sample, trial->view, counter), 1, period);
    int64_t got = sum_of(get_integer(ring, "samples"), get_integer(ring, "lost"));
    /* A window cuts into a period at either end. A sample that skids into the system call at the
     * end of a turn is dropped, as kernel work. */
    int64_t skew = difference(got, due);
    int64_t allowance =
        1 + (skew < 0 ? magnitude(scaled(get_integer(sample, "turns"), WORST_SKID, period)) : 0);
    *finding = (struct finding){.skew = skew, .allowance = allowance, .unit = "samples"};
    if (json_object_get(sample, "running_ns"))
        finding_is(
            finding, STATE_MISSING,
            "the kernel says that the event lost its counter: stop the other users of the PMU");
    else if (got <= 0 || due <= 0)
        finding_wrong(finding, "no-samples", "got %s samples in %s cycles", GROUPED(got),
                      GROUPED(sample_count(sample, trial->view, counter)));
    else if (get_integer(ring, "throttled"))
        finding_is(finding, STATE_UNDECIDED, "was throttled by its kernel");
    else if (magnitude(skew) > allowance)
        finding_wrong(finding, skew > 0 ? "extra-samples" : "lost-samples",
                      "got %s samples where %s were due", GROUPED(got), GROUPED(due));
    else
        finding_is(finding, STATE_RIGHT, "got %s samples of %s due", GROUPED(got), GROUPED(due));
}

static void judge_windows(const struct trial *trial, size_t counter, window_judge *judge_window,
                          struct finding *finding)
{
    struct finding found[WINDOW_COUNT] = {{0}};
    size_t first_off = 0;
    for (size_t window = WINDOW_AFTER; window >= WINDOW_BEFORE; window--) {
        judge_window(trial, window, counter, &found[window]);
        first_off = found[window].state == STATE_RIGHT ? first_off : window;
    }
    finding_release(finding);
    *finding = found[first_off ? first_off : WINDOW_ACROSS];
    if (!first_off)
        finding_append(finding, " across the action, and was right before and after it");
    /* Being told of a loss is right only where the host took the counter on purpose. */
    if (finding->state == STATE_MISSING && first_off > WINDOW_BEFORE &&
        !get_path(trial->reply, "action", "held"))
        finding_wrong(finding, SYMPTOM_FROZEN, "had its pinned event put off the PMU");
    if (finding->state != STATE_WRONG)
        return;
    finding_append(finding, " %s the action", when[first_off]);
    finding->conclusive = finding->has_count
                              ? magnitude(finding->skew) > finding->expected / BEYOND_NOISE
                              : text_equal(finding->symptom, "no-samples");
    finding->blame = first_off == WINDOW_BEFORE ? BLAME_UNKNOWN : BLAME_VIRTUALIZATION;
    if (first_off == WINDOW_BEFORE) {
        finding_append(finding, ", so it is wrong even when left alone");
    } else if (finding->skew <= 0 &&
               !sample_count(endurance_window(trial, WINDOW_AFTER), trial->view, counter)) {
        finding->symptom = SYMPTOM_FROZEN;
        finding_append(finding, ", and its counter has stood still since");
    }
}

void judge_endurance_of(const struct trial *trial, size_t counter, struct finding *finding)
{
    judge_windows(trial, counter, judge_counted, finding);
}

void judge_endurance(const struct trial *trial, struct finding *finding)
{
    if (trial->view == VIEW_HOST && get_flag(trial->request, "exits_only")) {
        finding->state = STATE_UNTAKEN;
        return;
    }
    if (get_flag(endurance_window(trial, WINDOW_ACROSS), "ring_full")) {
        finding_is(finding, STATE_MISSING,
                   "the action outlasted the buffer for samples: give the guest less --memory");
        return;
    }
    if (get_integer(trial->request, "period")) {
        judge_windows(trial, 0, judge_sampled, finding);
        return;
    }
    size_t counter = 0;
    do
        judge_endurance_of(trial, counter, finding);
    while (finding->state == STATE_RIGHT && ++counter < endurance_counters(trial));
}

void judge_bystander(const struct trial *trial, const char *note, const char *who,
                     struct finding *finding)
{
    if (finding->state != STATE_RIGHT)
        return;
    const json_t *kept = get_path(trial->reply, "action", note);
    struct trial theirs = *trial;
    struct finding found = {0};
    theirs.view = VIEW_GUEST;
    theirs.request = json_object_get(kept, "request");
    theirs.reply = json_object_get(kept, "reply");
    if (get_text(theirs.reply, "missing"))
        finding_is(&found, STATE_MISSING, "%s", get_text(theirs.reply, "missing"));
    else
        judge_slope(&theirs, &found);
    finding_append(finding, found.state == STATE_MISSING ? "; for %s, %s" : "; %s %s", who,
                   found.text);
    finding->state = found.state;
    finding->symptom = found.symptom;
    finding->blame = BLAME_VIRTUALIZATION;
}
