/* Bounds that hold on every CPU, for the checks whose events have no formula. */
#pragma once

/* In events: what rr allows for on the worst cores that it knows, Zen and some of Arm's. */
enum { WORST_SKID = 10000 };

/* The widest cores retire about ten. */
enum { MOST_INSTRUCTIONS_PER_CYCLE = 16 };
