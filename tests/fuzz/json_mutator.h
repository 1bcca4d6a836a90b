/* For targets that read JSON. Few changes of bytes leave JSON, so most are made to its values. */
#pragma once

#include "tests/fuzz/target.h"
#include "tests/support/lies.h"

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t room, unsigned seed)
{
    json_auto_t *value = seed % 4 ? json_loadb((const char *)data, size, 0, NULL) : NULL;
    if (!value)
        return LLVMFuzzerMutate(data, size, room);
    lie_about(value, &seed);
    size_t needed = json_dumpb(value, (char *)data, room, JSON_COMPACT);
    return needed < room ? needed : room;
}
