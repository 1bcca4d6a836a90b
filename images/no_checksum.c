/* For cross builds, whose sysroot has no liblzma. They run in the lab, which has no cache. */
#include <stddef.h>

#include "images/checksum.h"

char *checksum_file(const char *path)
{
    (void)path;
    return NULL;
}
