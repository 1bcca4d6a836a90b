/* From repeated trials to one finding for each view. */
#pragma once

#include "harness/checks/check.h"

enum { TRIALS_MAX = 12 };

/* `part` is {"name", "request", "native": [replies], "guest": [replies]}, from the record's
 * readings. The finding is undecided for as long as another trial could settle it. */
void tally_view(const json_t *record, const struct check *check, const json_t *part, enum view view,
                struct finding *finding);

/* Whether the native or the guest's agent should be asked again: a view that it serves is
 * undecided, and the budget is not spent. */
bool tally_wants_trial(const json_t *record, const struct check *check, const json_t *part,
                       enum view view);

/* The event by whose calibration a request is judged, or NULL. */
const char *tally_calibrated_event(const json_t *request);

/* The key under which a part keeps the replies that hold this view's readings. */
const char *tally_agent(enum view view);

/* The event that a view counted first, as TYPE:CONFIG, or NULL. */
const char *tally_encoding(const json_t *part, enum view view);
