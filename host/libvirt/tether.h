/* Has the kernel kill a process that is no child of ours when we end, however we end. */
#pragma once

#include <sys/types.h>

struct tether {
    int ends[2];
};
#define TETHER_NONE ((struct tether){{-1, -1}})

/* Cuts the tether first. It has no effect on a process that we may not signal. */
void tether_tie(struct tether *tether, pid_t thread);

/* Kills the process, if it is still there. */
void tether_cut(struct tether *tether);
