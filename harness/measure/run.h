/* A whole run, from a configuration into a record: here, or inside the lab. */
#pragma once

#include "harness/record.h"

bool run_here(const json_t *given, struct record *record, struct error *err);
bool run_in_lab(const json_t *config, struct record *record, struct error *err);

/* Fetches and builds what a run in the lab needs, and starts nothing. */
bool run_fetch_lab(const json_t *config, struct error *err);

/* What each would start, without starting or fetching anything. */
char *run_describe_here(const json_t *config, struct error *err);
char *run_describe_lab(const json_t *config, struct error *err);
