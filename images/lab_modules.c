#include "images/lab_modules.h"

#include <fcntl.h>
#include <fts.h>
#include <stdio.h>
#include <string.h>

#include "base/file.h"
#include "base/text.h"
#include "images/cache.h"
#include "images/debian.h"

#define FOLDER_NAME "modules"

/* From Documentation/arch/x86/boot.rst: where a bzImage says its release is, less the bias. */
enum { VERSION_POINTER = 0x20e, VERSION_BIAS = 0x200, RELEASE_LIMIT = 64 };

/* Asking the image, not the suite, gives modules that fit even a kernel cached long ago. */
static char *release_of(const char *file, struct error *err)
{
    AUTO_CLOSE int fd = open(file, O_RDONLY | O_CLOEXEC);
    uint8_t pointer[2];
    char release[RELEASE_LIMIT + 1] = "";
    if (fd < 0 || pread(fd, pointer, sizeof(pointer), VERSION_POINTER) != sizeof(pointer) ||
        pread(fd, release, RELEASE_LIMIT, VERSION_BIAS + (pointer[0] | pointer[1] << 8)) < 0) {
        error_set(err, "cannot read the header of the kernel %s", file);
        return NULL;
    }
    release[strcspn(release, " ")] = '\0';
    if (debian_validate_version(release, err))
        return text_format("%s", release);
    error_prefix(err, "the release of the kernel %s", file);
    return NULL;
}

static void end_walk(FTS **walk)
{
    if (*walk)
        fts_close(*walk);
}

static FTS *begin_walk(char *folder)
{
    return fts_open((char *[]){folder, NULL}, FTS_PHYSICAL | FTS_NOCHDIR, NULL);
}

/* The module's place in the order of loading, or -1. Its file may be compressed. */
static int place_of(const struct arch *arch, const char *file_name)
{
    for (int place = 0; arch->lab_modules[place]; place++) {
        const char *module = arch->lab_modules[place];
        if (text_starts_with(file_name, module) &&
            text_starts_with(file_name + strlen(module), ".ko"))
            return place;
    }
    return -1;
}

/* What a package lacks is built into its kernel, or not needed by it. */
static bool fill(const void *context, const char *scratch, const char *product, struct error *err)
{
    const struct debian_order *order = context;
    AUTO_FREE char *tree = debian_unpack(order, scratch, err);
    AUTO_FREE char *folder = text_format("%s/" FOLDER_NAME, product);
    if (!tree) {
        error_append(err, "; if %s has moved on from %s, add --refresh", order->suite,
                     order->packages);
        return false;
    }
    if (!folder_make(folder, err))
        return false;
    CLEANUP(end_walk) FTS *walk = begin_walk(tree);
    for (const FTSENT *item; walk && (item = fts_read(walk));) {
        int place = item->fts_info == FTS_F ? place_of(order->arch, item->fts_name) : -1;
        AUTO_FREE char *kept = text_format("%s/%02d-%s", folder, place, item->fts_name);
        if (place >= 0 && rename(item->fts_path, kept) < 0)
            return FAIL_ERRNO(err, "cannot take %s", item->fts_path);
    }
    return walk || FAIL_ERRNO(err, "cannot search %s", tree);
}

static json_t *list_modules(char *folder)
{
    json_t *modules = json_object();
    CLEANUP(end_walk) FTS *walk = begin_walk(folder);
    for (const FTSENT *item; walk && (item = fts_read(walk));) {
        AUTO_FREE char *inside = text_format(LAB_MODULES "/%s", item->fts_name);
        if (item->fts_info == FTS_F)
            json_object_set_new(modules, inside, json_string_nocheck(item->fts_path));
    }
    return modules;
}

json_t *lab_modules_resolve(const char *kernel, const char *file, const struct arch *arch,
                            const struct fetch_policy *policy, struct error *err)
{
    if (!arch->lab_modules[0] || !text_starts_with(kernel, DEBIAN_PREFIX))
        return json_object();
    AUTO_FREE char *release = release_of(file, err);
    if (!release)
        return NULL;
    AUTO_FREE char *suite = debian_split_name(kernel, &(const char *){NULL});
    AUTO_FREE char *package = text_format("linux-image-%s", release);
    AUTO_FREE char *key = text_format("modules-%s-%s", arch->name, release);
    struct debian_order order = {suite, arch, package, policy->mirror};
    AUTO_FREE char *folder =
        cache_resolve(&(struct cache_entry){key, FOLDER_NAME, fill, &order}, policy, err);
    return folder ? list_modules(folder) : NULL;
}
