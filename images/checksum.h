/* A check against damage, not against forgery. */
#pragma once

/* The file's CRC-64 in hexadecimal, or NULL if it cannot be read. */
char *checksum_file(const char *path);
