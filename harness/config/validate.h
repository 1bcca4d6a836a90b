/* All that can be checked of a configuration without fetching or booting. */
#pragma once

#include "base/json.h"

/* A bad value is said to be in the file at `path` (optional), unless `from_words` has its key. */
bool config_validate(const json_t *config, const char *path, const json_t *from_words,
                     struct error *err);
