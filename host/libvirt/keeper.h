/* Our end of a keeper; protocol.h says what that is. */
#pragma once

#include "base/process.h"
#include "guest/wire/wire.h"
#include "host/libvirt/protocol.h"
#include "images/arch.h"

struct keeper {
    pid_t pid;
    struct wire wire;
    int messages; /* its standard error */
};

#define KEEPER_NONE ((struct keeper){.wire.fd = -1, .messages = -1})

/* For all but a save. It covers libvirt's probing of QEMU on a busy emulated machine. */
enum { KEEPER_SECONDS = 300 };

/* The program, as built for `arch`, or NULL. */
char *keeper_find(const struct arch *arch, struct error *err);

/* `plan` holds the descriptors that follow the control socket, if any. */
bool keeper_start(struct keeper *keeper, struct process_plan plan, struct error *err);

/* Takes `request` over, and returns the reply. */
json_t *keeper_ask(struct keeper *keeper, json_t *request, int seconds, struct error *err);

/* Returns once the keeper has removed its domain and its folder. Also clears away those of
 * killed keepers, be that this one or an earlier run's. */
void keeper_stop(struct keeper *keeper);
