#include "harness/measure/run.h"

#include <stdio.h>

#include "base/progress.h"
#include "base/text.h"
#include "harness/config/config.h"
#include "harness/measure/standby.h"
#include "host/lab.h"
#include "host/libvirt/keeper.h"

#define GUEST_KERNEL "lab/kernel"

struct lab_run {
    const json_t *config;
    struct record *record;
    struct lab lab;
    json_t *orders;  /* the keys that are held back until the lab stands by; NULL if it will not */
    char doing[160]; /* its latest line of progress */
};

static void lab_run_release(struct lab_run *run)
{
    lab_release(&run->lab);
    json_decref(run->orders);
}

/* An emulator moves memory slowly, so the guest gets no more than it needs. */
static int guest_memory_mb(const json_t *config)
{
    return json_object_get(config, "memory") ? (int)get_integer(config, "memory") : 192;
}

/* The same run, as the program inside is to see it. Policy and fetching stay outside. */
static json_t *inner_config(const json_t *config)
{
    static const char *const outside[] = {"lab",       "host-kernel", "host-append",  "lab-cpu",
                                          "lab-cpus",  "out",         "mirror",       "refresh",
                                          "waive",     "require",     "require-view", "dry-run",
                                          "cold-boot", "standby"};
    json_t *inner = printable_copy(config);
    for (size_t i = 0; i < LENGTH(outside); i++)
        json_object_del(inner, outside[i]);
    if (!get_flag(config, "native")) {
        AUTO_FREE char *words =
            guest_emulated_words(config_arch(config), get_text(inner, "append"));
        set_text(inner, "kernel", "/" GUEST_KERNEL);
        set_text(inner, "append", words);
    }
    if (get_text(config, "program"))
        set_text(inner, "program", "/" GUEST_PROGRAM);
    set_integer(inner, "memory", guest_memory_mb(config));
    if (!config_arch(config)->tcg_icount) /* such a lab is there to prove the launch */
        json_object_set_new(inner, "boot-without-pmu", json_true());
    json_object_set_new(inner, "stream", json_true());
    return inner;
}

static bool add_file(json_t *files, const char *inside, char *path)
{
    bool added = json_object_set_new(files, inside, json_string_nocheck(path)) == 0;
    free(path);
    return added;
}

static bool gather_files(const json_t *config, json_t *files, struct error *err)
{
    const struct arch *arch = config_arch(config);
    struct fetch_policy policy = config_fetch_policy(config);
    const char *kernel = get_text_or(config, "kernel", DEFAULT_KERNEL);
    AUTO_FREE char *keeper = text_format("lab/lib/pmuskew/%s/" KEEPER_PROGRAM, arch->name);
    json_object_set(files, GUEST_PROGRAM, json_object_get(config, "program"));
    return (get_flag(config, "native") ||
            add_file(files, GUEST_KERNEL, kernel_resolve(kernel, arch, &policy, err))) &&
           (!config_uses_libvirt(config) || add_file(files, keeper, keeper_find(arch, err)));
}

static bool prepare(struct lab *lab, const json_t *config, const json_t *inner, struct error *err)
{
    struct fetch_policy policy = config_fetch_policy(config);
    json_auto_t *files = json_object();
    struct lab_wish wish = {.arch = config_arch(config),
                            .kernel = get_text(config, "host-kernel"),
                            .append = get_text(config, "host-append"),
                            .cpu = get_text(config, "lab-cpu"),
                            .cpus = (int)get_integer(config, "lab-cpus"),
                            .guest_memory_mb = guest_memory_mb(config),
                            .libvirt = config_uses_libvirt(config),
                            .cold = !get_flag(inner, "standby"),
                            .config = inner,
                            .files = files};
    return gather_files(config, files, err) && lab_prepare(lab, &wish, &policy, err);
}

static bool give_orders(struct lab_run *run, bool resumed, struct error *err)
{
    json_auto_t *line = json_pack("{sO sb}", "config", run->orders, "resumed", resumed);
    return wire_send(run->lab.vm.link.wire.fd, line, deadline_in(config_timeout(run->config)), err);
}

static bool wake(void *context, struct error *err)
{
    struct lab_run *run = context;
    struct link *link = &run->lab.vm.link;
    const char *line = give_orders(run, true, err)
                           ? link_read_line(link, deadline_in(VM_RESUME_SECONDS), err)
                           : NULL;
    return line && (text_equal(line, STANDBY_AWAKE) || FAIL(err, "it does not wake"));
}

static bool start(struct lab_run *run, struct error *err)
{
    const struct vm_spec *spec = &run->lab.blueprint.spec;
    bool resumed = lab_resume(&run->lab, &(struct vm_waker){wake, run});
    progress("%s the lab: an emulated %s machine with KVM, on %s", resumed ? "resumed" : "booting",
             spec->cpu, get_text_or(run->config, "host-kernel", DEFAULT_KERNEL));
    if (!resumed && !lab_boot(&run->lab, err))
        return false;
    AUTO_FREE char *command = qemu_launcher.describe(spec);
    json_t *patch = json_pack("{sb s{s{ss ss}}}", "resumed", resumed, "machines", "lab", "qemu",
                              run->lab.vm.qemu_version, "launcher", qemu_launcher.name);
    push_words(ensure_array(patch, "commands"), command, NULL);
    return record_add(run->record, patch, err);
}

static bool answer_standby(struct lab_run *run, bool worth_saving, struct error *err)
{
    if (worth_saving &&
        !vm_state_save(&run->lab.state, &run->lab.vm, config_timeout(run->config), err))
        return FAIL_WITHIN(err, "did not go on after it was saved");
    bool given = give_orders(run, false, err);
    json_decrefp(&run->orders);
    return given;
}

/* A line is an addition to the record, a call for orders, or progress. */
static bool hear(void *context, const char *line, struct error *err)
{
    static const char *const measured[] = {"machines", "commands", "calibration", "readings",
                                           "faulted",  "complete", "error"};
    struct lab_run *run = context;
    if (run->orders && (text_equal(line, STANDBY_READY) || text_equal(line, STANDBY_UNFIT)))
        return answer_standby(run, text_equal(line, STANDBY_READY), err);
    if (line[0] != '{') {
        if (line[0]) {
            progress("lab: %s", line);
            snprintf(run->doing, sizeof(run->doing), "%s", line);
        }
        return true;
    }
    json_auto_t *message = wire_parse(line, err);
    if (!message)
        return false;
    json_t *patch = json_object();
    for (size_t i = 0; i < LENGTH(measured); i++)
        json_object_set(patch, measured[i], json_object_get(message, measured[i]));
    return record_add(run->record, patch, err) || FAIL_WITHIN(err, "was stopped");
}

/* The program inside keeps the same deadline by a clock that can run slower than ours. Twice as
 * long lets it speak first, when it can. */
static bool follow(struct lab_run *run, struct error *err)
{
    return lab_follow(&run->lab, &(struct lab_listener){hear, run}, 2 * config_timeout(run->config),
                      err) ||
           (run->doing[0] && FAIL_WITHIN(err, "after \"%s\"", run->doing));
}

bool run_in_lab(const json_t *config, struct record *record, struct error *err)
{
    CLEANUP(lab_run_release)
    struct lab_run run = {.config = config, .record = record, .lab = LAB_EMPTY};
    json_auto_t *inner = inner_config(config);
    /* A lab that is there to prove the launch has to launch, and only one CPU keeps its timer. */
    if (!get_flag(config, "cold-boot") && !get_flag(inner, "boot-without-pmu") &&
        get_integer(config, "lab-cpus") <= 1) {
        run.orders = standby_take_orders(inner);
        json_object_set_new(inner, "standby", json_true());
    }
    if (!prepare(&run.lab, config, inner, err))
        return false;
    if (!start(&run, err) || !follow(&run, err))
        return false;
    return get_flag(record->json, "complete") ||
           FAIL(err, "%s",
                get_text_or(record->json, "error",
                            "the run inside the lab ended early; its messages are above"));
}

char *run_describe_lab(const json_t *config, struct error *err)
{
    CLEANUP(lab_release) struct lab lab = LAB_EMPTY;
    json_auto_t *inner = inner_config(config);
    if (!prepare(&lab, config, inner, err))
        return NULL;
    AUTO_FREE char *command = qemu_launcher.describe(&lab.blueprint.spec);
    return text_format("the lab:\n%s\ninside it, pmuskew run with:\n%s", command, lab.config);
}

bool run_fetch_lab(const json_t *config, struct error *err)
{
    CLEANUP(lab_release) struct lab lab = LAB_EMPTY;
    json_auto_t *inner = inner_config(config);
    return prepare(&lab, config, inner, err);
}
