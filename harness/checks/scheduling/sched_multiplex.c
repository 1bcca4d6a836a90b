#include "base/text.h"
#include "harness/checks/check.h"

/* The surplus is that of LTP's perf_event_open02. The sleeps make an error of a fraction of a
 * microsecond at each switch outgrow the time that reading the clocks takes. */
enum { SURPLUS = 4, SLEEPS = 32 };

static void add_part(json_t *parts, const char *name, int surplus, int sleeps)
{
    part_add(
        parts, name,
        json_pack("{ss si si}", "procedure", "multiplex", "surplus", surplus, "sleeps", sleeps));
}

/* The last two take the causes apart. */
static void plan(const json_t *config, json_t *parts)
{
    (void)config;
    add_part(parts, "both", SURPLUS, SLEEPS);
    add_part(parts, "rotations", SURPLUS, 0);
    add_part(parts, "switches", 0, SLEEPS);
}

struct books {
    int64_t counters, groups, rotations, switches;
    int64_t elapsed, sum;  /* ns of the free clock, and of all the groups' clocks */
    int64_t excess, ppm;   /* of the sum over counters x elapsed */
    int64_t rounding;      /* the most that it could add */
    int64_t reading, cost; /* ns for which counters may have stood idle, over all of them */
};

/* Figures within these bounds cannot overflow below. The time is 13 days. */
static bool take(const json_t *value, int bits, int64_t *figure)
{
    *figure = json_integer_value(value);
    return json_is_integer(value) && *figure >= 0 && *figure < INT64_C(1) << bits;
}
enum { GROUP_BITS = 8, TALLY_BITS = 32, TIME_BITS = 50 };

static bool read_books(const json_t *reply, struct books *books)
{
    const json_t *clocks = json_object_get(reply, "clocks_ns");
    if (!take(json_object_get(reply, "counters"), GROUP_BITS, &books->counters) ||
        !take(json_object_get(reply, "groups"), GROUP_BITS, &books->groups) ||
        !take(json_object_get(reply, "rotations"), TALLY_BITS, &books->rotations) ||
        !take(json_object_get(reply, "switches"), TALLY_BITS, &books->switches) ||
        !take(json_object_get(reply, "elapsed_ns"), TIME_BITS, &books->elapsed) ||
        !take(json_object_get(reply, "reading_ns"), TIME_BITS, &books->reading) ||
        !take(json_object_get(reply, "cost_ns"), TIME_BITS, &books->cost) ||
        (int64_t)json_array_size(clocks) != books->groups)
        return false;
    JSON_EACH (clock, clocks) {
        int64_t gained;
        if (!take(clock, TIME_BITS, &gained))
            return false;
        books->sum += gained;
    }
    books->excess = books->sum - books->counters * books->elapsed;
    books->ppm = scaled(books->excess, 1000000, books->counters * books->elapsed);
    books->reading *= books->counters;
    books->cost *= books->counters;
    /* Clocks are whole nanoseconds. Grant every clock a nanosecond in its favour at both ends of
     * every stretch between two rotations or switches. The free one counts once for each counter.
     */
    books->rounding =
        2 * (books->groups + books->counters) * (books->rotations + books->switches + 1);
    return books->counters && books->groups >= books->counters && books->elapsed;
}

static void record_figures(const struct books *books, struct finding *finding)
{
    finding_figure(finding, "counters", books->counters);
    finding_figure(finding, "rotations", books->rotations);
    finding_figure(finding, "switches", books->switches);
    finding_figure(finding, "excess_ns", books->excess);
    finding_figure(finding, "excess_ppm", books->ppm);
    finding_figure(finding, "rounding_ns", books->rounding);
    if (books->rotations)
        finding_figure(finding, "excess_per_rotation_ns", books->excess / books->rotations);
    if (books->switches)
        finding_figure(finding, "excess_per_switch_ns", books->excess / books->switches);
}

static void append_share(struct finding *finding, int64_t ns, int64_t count, const char *what)
{
    if (count)
        finding_append(finding, ", %s ns per %s over %s", GROUPED(ns / count), what,
                       GROUPED(count));
    else
        finding_append(finding, ", no %s", what);
}

static void describe(const struct books *books, struct finding *finding)
{
    int64_t gap = magnitude(books->excess);
    int64_t tenths = scaled(gap, 10000000, books->counters * books->elapsed);
    finding_append(finding, "has group clocks %s ns %s %d counters x %s ns (%s.%d ppm",
                   GROUPED(gap), books->excess > 0 ? "over" : "under", (int)books->counters,
                   GROUPED(books->elapsed), GROUPED(tenths / 10), (int)(tenths % 10));
    append_share(finding, gap, books->rotations, "rotation");
    append_share(finding, gap, books->switches, "context switch");
    finding_append(finding, ")");
}

static void judge_excess(const struct books *books, struct finding *finding)
{
    finding->allowance = books->rounding + books->reading;
    if (books->excess > books->rounding) {
        finding->state = STATE_WRONG;
        finding->symptom = "overrun";
        finding->conclusive = true; /* a disturbance can only take time from the groups */
        finding_append(finding, ": this is not rounding, which explains at most %s ns",
                       GROUPED(books->rounding));
    } else if (books->excess > 0) {
        finding_append(finding, ": this may be rounding, which explains up to %s ns",
                       GROUPED(books->rounding));
    } else if (-books->excess > finding->allowance + books->cost) {
        finding->state = STATE_WRONG;
        finding->symptom = "shortfall";
        finding->allowance += books->cost;
        finding_append(finding,
                       ": this is not rounding (at most %s ns), and the measured cost of rotating, "
                       "switching and reading explains only %s ns",
                       GROUPED(books->rounding), GROUPED(books->cost + books->reading));
    } else {
        finding_append(finding,
                       ": no overrun (rounding could add %s ns), and rotating, switching and "
                       "reading cost up to %s ns",
                       GROUPED(books->rounding), GROUPED(books->cost + books->reading));
    }
}

static void judge_multiplex(const struct trial *trial, struct finding *finding)
{
    struct books books = {0};
    if (!read_books(trial->reply, &books)) {
        finding_is(finding, STATE_BROKEN, "reports clocks that are incomplete or out of range");
        return;
    }
    if (get_integer(trial->reply, "counters_after") != books.counters) {
        finding_is(finding, STATE_UNDECIDED,
                   "had %d counters before the run and %s after: stop the other users of the PMU",
                   (int)books.counters, GROUPED(get_integer(trial->reply, "counters_after")));
        return;
    }
    finding_is(finding, STATE_RIGHT, "%s", "");
    finding->unit = "ns";
    finding->skew = books.excess;
    record_figures(&books, finding);
    describe(&books, finding);
    judge_excess(&books, finding);
    if (finding->state == STATE_RIGHT && books.groups > books.counters && !books.rotations)
        finding_is(finding, STATE_UNDECIDED, "never rotated its %d groups over its %d counters",
                   (int)books.groups, (int)books.counters);
}

/* The observer would take a counter from the guest, so there is no host view. */
const struct check sched_multiplex = {
    .name = "sched.multiplex",
    .purpose = "the task clocks of multiplexed groups add up to counters x elapsed time",
    .plan = plan,
    .judge = judge_multiplex,
    .faults = "clock-overrun",
};
