#include "client/dataset/export/tar_file.h"

#include <archive.h>
#include <archive_entry.h>

#define WRITE_BYTES (256 * 1024)

static la_ssize_t write_block(struct archive *archive, void *file, const void *data, size_t size)
{
    (void)archive;
    hashed_file_write(file, (Span){data, size});
    return (la_ssize_t)size;
}

static bool check(const TarFile *tar, Error *error)
{
    if (!tar->is_broken)
        return hashed_file_check(&tar->file, error);
    const char *cause = tar->archive ? archive_error_string(tar->archive) : NULL;
    return error_failed(error, "cannot write %s: %s", tar->file.output->shown,
                        cause ? cause : "libarchive failed");
}

void tar_file_open(TarFile *tar, const Output *output, const char *name)
{
    hashed_file_open(&tar->file, output, name);
    tar->archive = archive_write_new();
    tar->is_broken =
        !tar->archive || archive_write_set_format_ustar(tar->archive) != ARCHIVE_OK ||
        archive_write_set_bytes_per_block(tar->archive, WRITE_BYTES) != ARCHIVE_OK ||
        archive_write_set_bytes_in_last_block(tar->archive, 1) != ARCHIVE_OK ||
        archive_write_open(tar->archive, &tar->file, NULL, write_block, NULL) != ARCHIVE_OK;
}

static bool write_member(struct archive *archive, const char *name, Span contents)
{
    struct archive_entry *entry = archive_entry_new();
    if (!entry)
        return false;
    archive_entry_set_pathname(entry, name);
    archive_entry_set_mode(entry, AE_IFREG | 0644);
    archive_entry_set_size(entry, (la_int64_t)contents.size);
    bool ok =
        archive_write_header(archive, entry) == ARCHIVE_OK &&
        archive_write_data(archive, contents.data, contents.size) == (la_ssize_t)contents.size;
    archive_entry_free(entry);
    return ok;
}

bool tar_file_add(TarFile *tar, const char *name, Span contents, Error *error)
{
    tar->is_broken = tar->is_broken || !write_member(tar->archive, name, contents);
    return check(tar, error);
}

bool tar_file_close(TarFile *tar, bool ok, Error *error)
{
    if (tar->archive && archive_write_close(tar->archive) != ARCHIVE_OK)
        tar->is_broken = true;
    hashed_file_close(&tar->file);
    ok = ok && check(tar, error);
    archive_write_free(tar->archive);
    tar->archive = NULL;
    return ok;
}
