/* A booted lab, kept in the cache so that the next run need not boot it. There is one state for
 * each architecture, and it serves only a lab that is made of the very same things. */
#pragma once

#include "host/lab.h"

/* All that goes into the lab: QEMU, its command line, the files and the configuration. Take it
 * before the boot reads the files. */
char *lab_ingredients(const struct lab *lab);

/* Opens the saved state of a lab with these ingredients. -1 if there is none. */
int lab_state_open(const struct lab *lab, const char *ingredients);
/* Starts the lab from that state, in place of lab_boot(). */
bool lab_state_resume(struct lab *lab, int state, int seconds, struct error *err);

/* Saves the running lab, and lets it go on. A state that cannot be stored is only reported: false
 * means that the lab itself is lost. */
bool lab_state_save(struct lab *lab, const char *ingredients, int seconds, struct error *err);

/* Inside the lab: says `line`, and waits for input in the only way in which a lab may be saved. The
 * program outside holds the deadline. */
void lab_state_hold(const char *line);
