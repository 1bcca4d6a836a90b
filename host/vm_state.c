#include "host/lab_state.h"

#include <fcntl.h>
#include <poll.h>
#include <sched.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/timerfd.h>

#include "base/file.h"
#include "base/json.h"
#include "base/process.h"
#include "base/progress.h"
#include "base/text.h"
#include "host/qemu_process.h"
#include "images/cache.h"
#include "images/initramfs.h"

#define STATE_FILE "state"
#define INGREDIENTS_FILE "ingredients"

/* Reading the files would take a tenth of the run. No write leaves the time of change alone. */
static void add_file(json_t *ingredients, const char *role, const char *path)
{
    struct stat status = {0};
    if (path)
        stat(path, &status);
    push_format(ingredients, "%s %ju:%ju %jd %jd.%09ld", role, (uintmax_t)status.st_dev,
                (uintmax_t)status.st_ino, (intmax_t)status.st_size, (intmax_t)status.st_ctim.tv_sec,
                status.st_ctim.tv_nsec);
}

char *lab_ingredients(const struct lab *lab)
{
    const struct vm_spec *spec = &lab->blueprint.spec;
    AUTO_FREE char *command = qemu_launcher.describe(spec);
    AUTO_FREE char *qemu = process_find(spec->qemu);
    json_auto_t *ingredients = json_array();
    push_words(ingredients, command, lab->config, NULL);
    add_file(ingredients, "qemu", qemu);
    add_file(ingredients, "kernel", spec->kernel);
    add_file(ingredients, "image", lab->image);
    const char *name;
    json_t *file;
    json_object_foreach (lab->files, name, file)
        add_file(ingredients, name, json_string_value(file));
    return shell_line(ingredients);
}

static char *cache_key(const struct lab *lab)
{
    return text_format("state-%s", lab->blueprint.spec.arch->name);
}

int lab_state_open(const struct lab *lab, const char *ingredients)
{
    AUTO_FREE char *key = cache_key(lab);
    AUTO_FREE char *folder = cache_find(&(struct cache_entry){.key = key, .member = "."});
    AUTO_FREE char *made_of = folder ? file_value("%s/" INGREDIENTS_FILE, folder) : NULL;
    if (!text_equal(made_of, ingredients))
        return -1;
    AUTO_FREE char *path = text_format("%s/" STATE_FILE, folder);
    return open(path, O_RDONLY | O_CLOEXEC);
}

bool lab_state_resume(struct lab *lab, int state, int seconds, struct error *err)
{
    /* The state holds the files already. */
    struct vm_spec *spec = &lab->blueprint.spec;
    spec->initramfs = initramfs_build(NULL, NULL, 0, err);
    lab->vm = vm_unstarted(&qemu_launcher, spec);
    return spec->initramfs >= 0 && qemu_load(&lab->vm, spec, state, deadline_in(seconds), err);
}

struct saving {
    struct vm *vm;
    const char *ingredients;
    struct deadline deadline;
};

static bool fill(const void *context, const char *scratch, const char *product, struct error *err)
{
    (void)scratch;
    const struct saving *saving = context;
    AUTO_FREE char *made_of = text_format("%s/" INGREDIENTS_FILE, product);
    AUTO_FREE char *path = text_format("%s/" STATE_FILE, product);
    /* It may hold the user's own kernel and program. */
    AUTO_CLOSE int file = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (file < 0)
        return FAIL_ERRNO(err, "cannot write %s", path);
    return file_replace(made_of, saving->ingredients, strlen(saving->ingredients), err) &&
           qemu_save(saving->vm, file, saving->deadline, err);
}

bool lab_state_save(struct lab *lab, const char *ingredients, int seconds, struct error *err)
{
    struct error why;
    struct saving saving = {&lab->vm, ingredients, deadline_in(seconds)};
    AUTO_FREE char *key = cache_key(lab);
    if (!cache_store(&(struct cache_entry){key, STATE_FILE, fill, &saving}, &why))
        progress("the next run will boot the lab again, since it was not saved: %s", why.text);
    return qemu_carry_on(&lab->vm, deadline_in(seconds), err);
}

/* QEMU leaves the EL2 timer's deadline out of a state, and a VHE kernel would wait for it for ever.
 * Moving the earliest timer makes the kernel set the hardware again, so we do nothing else and let
 * nobody else run. A state that is taken within LEAD_NS of a tick may still not wake: at 1,000
 * ticks a second, one in 200. */
void lab_state_hold(const char *line)
{
    enum { LEAD_NS = 5000 };
    AUTO_CLOSE int timer = timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC);
    sched_setscheduler(0, SCHED_FIFO, &(struct sched_param){.sched_priority = 1});
    dprintf(STDOUT_FILENO, "%s\n", line);
    do
        timerfd_settime(timer, 0, &(struct itimerspec){.it_value.tv_nsec = LEAD_NS}, NULL);
    while (!poll(&(struct pollfd){.fd = STDIN_FILENO, .events = POLLIN}, 1, 0));
    sched_setscheduler(0, SCHED_OTHER, &(struct sched_param){0});
}
