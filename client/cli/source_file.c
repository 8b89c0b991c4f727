#include "client/cli/source_file.h"

#include <errno.h>

#include "common/base/text.h"

bool source_file_locate(const char *file, const char *given_folder, Path *folder,
                        char path[ASSET_PATH_SIZE], Error *error)
{
    Path real;
    char *root = folder->text;
    if (!realpath(file, real.text))
        return error_input(error, "cannot read %s: %s", file, strerror(errno));
    if (!given_folder)
        TEXT_FORMAT(folder->text, "%.*s", (int)MAX(strrchr(real.text, '/') - real.text, 1),
                    real.text);
    else if (!realpath(given_folder, root))
        return error_input(error, "cannot read %s: %s", given_folder, strerror(errno));
    size_t length = text_equal(root, "/") ? 0 : strlen(root);
    if (strncmp(real.text, root, length) != 0 || real.text[length] != '/')
        return error_input(error, "%s is not in %s. Give --folder a folder that holds it", file,
                           root);
    return text_copy(path, ASSET_PATH_SIZE, real.text + length + 1) ||
           error_input(error, "the path under the folder is longer than %d bytes",
                       ASSET_PATH_SIZE - 1);
}
