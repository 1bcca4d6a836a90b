/* The agent's context switches since it started, for the procedures that have no window. */
#pragma once

#include <stdint.h>

int64_t switches_so_far(void);

/* Those that it did not ask for. */
int64_t preemptions_so_far(void);
