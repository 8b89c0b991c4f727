#include "client/dataset/export/hashed_file.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

void hashed_file_open(HashedFile *file, const Output *output, const char *name)
{
    *file = (HashedFile){output, .descriptor = -1, .hash = sha256_start()};
    if (!output)
        return;
    Path path = path_join(output->draft.text, name);
    file->descriptor = open(path.text, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (file->descriptor < 0)
        file->failure = errno;
}

void hashed_file_write(HashedFile *file, Span bytes)
{
    sha256_add(&file->hash, bytes);
    file->size_bytes += (int64_t)bytes.size;
    if (file->output && !file->failure && !file_write_all(file->descriptor, bytes))
        file->failure = errno;
}

void hashed_file_close(HashedFile *file)
{
    file->sha256 = sha256_finish(&file->hash);
    if (file->descriptor >= 0 && close(file->descriptor) != 0 && !file->failure)
        file->failure = errno;
    file->descriptor = -1;
}

bool hashed_file_check(const HashedFile *file, Error *error)
{
    errno = file->failure;
    return !file->failure || output_failed(file->output, error);
}
