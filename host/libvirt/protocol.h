/* Between the launcher and its keeper: the separate program that links to libvirt, so that ours
 * starts without it and can be static.
 *
 * Each request is a line, {"do": NAME, ...}, and so is its reply, {"error": WHAT} on failure. When
 * the control socket closes, the keeper removes all that it made, and ends. */
#pragma once

#include <stdlib.h>

#define KEEPER_PROGRAM "libvirt-keeper"
#define EMBEDDED_URI "qemu:///embed"
#define SYSTEM_URI "qemu:///system"

/* Each keeper has a folder, whose name is also its domain's. */
#define FOLDER_PREFIX "pmuskew-"
#define FOLDER_PATTERN FOLDER_PREFIX "XXXXXX"
/* In that folder: a file that the keeper holds locked, and the embedded driver's root. That name is
 * short because sockets lie deep within. */
#define KEEPER_LOCK "keeper.lock"
#define EMBEDDED_ROOT "d"

static inline const char *keeper_parent_folder(void)
{
    const char *set = getenv("TMPDIR");
    return set && set[0] == '/' ? set : "/tmp";
}

/* Indices into process_plan.passed. What the plan does not call for is not open. */
enum {
    KEEPER_FD_CONTROL,
    /* Fresh sockets, which the keeper binds in its folder, and on which the launcher accepts. */
    KEEPER_FD_CHANNEL,
    KEEPER_FD_CONSOLE,
    KEEPER_FD_GUEST_AGENT,
    /* Files, which it copies there. */
    KEEPER_FD_KERNEL,
    KEEPER_FD_INITRAMFS,
    KEEPER_FD_FIRMWARE_VARS,
    KEEPER_FD_OVERLAY,
    KEEPER_FD_COUNT,
};
