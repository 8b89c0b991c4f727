#include "client/dataset/export/evidence_sums.h"

#include <stdio.h>

#include "common/base/text.h"

static bool add_name(void *names, const char *name, const struct stat *status)
{
    (void)status;
    array_push((StringList *)names, text_duplicate(name));
    return true;
}

static int compare_names(const void *a, const void *b)
{
    return strcmp(*(char *const *)a, *(char *const *)b);
}

static bool add_sum(Bytes *sums, const Output *output, const char *name, FolderTotals *totals)
{
    FILE *file = fopen(path_join(output->draft.text, name).text, "re");
    if (!file)
        return false;
    Sha256 digest = sha256_start();
    uint8_t block[64 * 1024];
    for (size_t size; (size = fread(block, 1, sizeof block, file)) > 0;) {
        sha256_add(&digest, (Span){block, size});
        totals->bytes += (int64_t)size;
    }
    bool ok = !ferror(file);
    fclose(file);
    totals->files++;
    bytes_format(sums, "%s  %s\n", sha256_finish(&digest).text, name);
    return ok;
}

bool evidence_sums_write(const Output *output, FolderTotals *totals, Error *error)
{
    StringList names = {0};
    Bytes sums = {0};
    *totals = (FolderTotals){0};
    bool ok = folder_walk(output->draft.text, add_name, &names);
    if (names.count > 0)
        qsort(names.items, names.count, sizeof *names.items, compare_names);
    array_for_each (name, &names) {
        ok = ok && add_sum(&sums, output, *name, totals);
        free(*name);
    }
    ok = ok ? output_write(output, "SHA256SUMS", bytes_span(&sums), error)
            : output_failed(output, error);
    array_free(&names);
    array_free(&sums);
    return ok;
}
