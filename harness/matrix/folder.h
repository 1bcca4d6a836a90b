/* A matrix's results folder: cells.json (see collection.h), and a folder for each cell. */
#pragma once

#include "harness/matrix/schedule.h"

/* Makes the folder, writes its index, and sets "out" in each cell's configuration. Returns the
 * folder's path, or NULL, as when another run has any of this shard's cells there. */
char *matrix_folder_make(json_t *cells, const struct schedule *schedule, struct error *err);

/* The record in the configuration's "out", if it is complete and of that very configuration. */
json_t *matrix_finished_record(const json_t *config);

/* Sets an earlier run's record aside at once, or after an interruption it would pass for ours. */
bool matrix_clear_cell(const json_t *config, struct error *err);
