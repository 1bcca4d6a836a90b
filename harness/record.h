/* The record of a run, results/record.schema.json. It is judged and saved whole after every
 * addition, so what has been measured survives however the run ends. */
#pragma once

#include <dirent.h>
#include <time.h>

#include "base/json.h"

enum { RECORD_FORMAT = 1 };

struct record {
    json_t *json;
    char *path;  /* NULL inside the lab, where each addition goes to standard output as a line */
    DIR *folder; /* open, and so locked, for as long as the run lasts */
};

/* Makes the results folder, and refuses one that another run is using. A record that is already
 * there is renamed, never overwritten. */
bool record_begin(struct record *record, const json_t *config, struct error *err);
void record_release(struct record *record);

/* Makes the folder for a run without --out. */
char *record_fresh_folder(const struct tm *now, struct error *err);
/* Renames the record at `path`, if there is one, to the first free run.N.json of `folder`. */
bool record_set_aside(const char *folder, const char *path, struct error *err);

/* Merges `patch` in and takes it over: objects merge, arrays grow, other values are replaced. */
bool record_add(struct record *record, json_t *patch, struct error *err);

/* Inside the lab: hands an addition to the record outside. */
bool record_stream(const json_t *patch, struct error *err);

/* Reads a stored record. `path` may be its results folder. */
json_t *record_load(const char *path, struct error *err);
