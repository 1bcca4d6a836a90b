#include "images/kernel_zboot.h"

#include <endian.h>
#include <fcntl.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/sendfile.h>

#include "base/file.h"
#include "base/json.h"
#include "base/process.h"
#include "base/text.h"
#include "images/subcommand.h"

/* As in Linux's drivers/firmware/efi/libstub/zboot-header.S. Numbers are little-endian. */
struct zboot_header {
    char dos_magic[4], magic[4];
    uint32_t payload_offset, payload_size, reserved[2];
    char compression[32];
};

static const struct decompressor {
    const char *compression, *program, *package;
} decompressors[] = {
    {"gzip", "gzip", "gzip"}, {"zstd", "zstd", "zstd"},     {"xz", "xz", "xz-utils"},
    {"lz4", "lz4", "lz4"},    {"lzma", "lzma", "xz-utils"}, {"lzo", "lzop", "lzop"},
};

/* A name may go on, as "zstd22" and "xzkern" do. */
static const struct decompressor *decompressor_for(const char *compression)
{
    for (size_t i = 0; i < LENGTH(decompressors); i++)
        if (text_starts_with(compression, decompressors[i].compression))
            return &decompressors[i];
    return NULL;
}

static bool unpack(int kernel, const struct zboot_header *header, int image, struct error *err)
{
    const struct decompressor *tool = decompressor_for(header->compression);
    if (!tool)
        return FAIL(err, "its compression is unknown");
    AUTO_CLOSE int payload = file_nameless(err);
    off_t offset = le32toh(header->payload_offset);
    size_t size = le32toh(header->payload_size);
    if (payload < 0)
        return false;
    if (sendfile(payload, kernel, &offset, size) != (ssize_t)size)
        return FAIL(err, "it is cut short");
    lseek(payload, 0, SEEK_SET);

    json_auto_t *argv = json_array();
    push_words(argv, "sh", "-c", "exec \"$0\" -dc <&3 >&4", tool->program, NULL);
    AUTO_FREE char *output = subcommand_run(argv, "dash", (int[]){payload, image}, 2, err);
    return output || FAIL_WITHIN(err, "%s, of the package %s", tool->program, tool->package);
}

/* File capabilities close our /proc folder to QEMU, which must then inherit the descriptor. */
static char *lasting_path(int *fd)
{
    if (prctl(PR_GET_DUMPABLE) == 1)
        return text_format("/proc/%d/fd/%d", getpid(), take_fd(fd));
    return text_format("/dev/fd/%d", fcntl(*fd, F_DUPFD, PROCESS_FIRST_FD + PROCESS_MAX_FDS));
}

char *kernel_unwrap(const char *path, struct error *err)
{
    AUTO_CLOSE int kernel = open(path, O_RDONLY | O_CLOEXEC);
    struct zboot_header header;
    if (kernel < 0 || read(kernel, &header, sizeof(header)) != sizeof(header) ||
        memcmp(header.dos_magic, "MZ", 2) != 0 || memcmp(header.magic, "zimg", 4) != 0)
        return text_format("%s", path);
    header.compression[sizeof(header.compression) - 1] = '\0';

    AUTO_CLOSE int image = file_nameless(err);
    if (image >= 0 && unpack(kernel, &header, image, err))
        return lasting_path(&image);
    error_prefix(err, "cannot unpack the EFI zboot kernel %s", path);
    error_append(err, "; a guest can boot it as it is with --firmware uefi");
    return NULL;
}
