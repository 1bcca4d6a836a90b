/* A run in the lab can boot its guest before it is told which checks to make, so that the lab can
 * be saved at that point and resumed for any of them. These are the lines that it says then. Its
 * orders come as one line of JSON: {"config": the remaining keys, "resumed": true or false}. */
#pragma once

#include "harness/measure/session.h"

#define STANDBY_READY "lab-standby ready"
#define STANDBY_UNFIT "lab-standby unfit" /* no guest runs, though one should: not worth saving */
#define STANDBY_AWAKE "lab-standby awake" /* after resumed orders, if all is well */

/* Moves the keys that no boot depends on out of `config`, into a new object. */
json_t *standby_take_orders(json_t *config);

/* Inside the lab: boots, says so, waits for the orders and adds them to `config`. `session` is
 * NULL if the lab can run no guest. */
bool standby(struct session *session, json_t *config, struct record *record, struct error *err);
