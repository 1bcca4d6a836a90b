/* Reading a counter's register from user space. */
#pragma once

#include <linux/perf_event.h>
#include <stdint.h>

/* Adds to an event whatever asks the kernel for such access, and so for the counter's number
 * in the event's control page. */
void arch_direct_request(struct perf_event_attr *attr);

/* `number` is the control page's index less one. Raises a signal if access is not granted. */
uint64_t arch_direct_read(uint32_t number);

/* What to change when the kernel offers no such access. */
extern const char arch_direct_fix[];
