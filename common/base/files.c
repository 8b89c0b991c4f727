#include "common/base/files.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/base/text.h"

Path path_join(const char *folder, const char *name)
{
    Path path;
    size_t length = strlen(folder);
    const char *separator = length > 0 && folder[length - 1] == '/' ? "" : "/";
    if (!TEXT_FORMAT(path.text, "%s%s%s", folder, separator, name))
        path.text[0] = '\0';
    return path;
}

Path path_of_sibling_program(const char *name)
{
    Path self = {0};
    char *slash = readlink("/proc/self/exe", self.text, sizeof self.text - 1) > 0
                      ? strrchr(self.text, '/')
                      : NULL;
    if (!slash)
        return path_join(".", name);
    *slash = '\0';
    return path_join(self.text, name);
}

bool file_write_all(int descriptor, Span bytes)
{
    while (bytes.size > 0) {
        ssize_t written = write(descriptor, bytes.data, bytes.size);
        if (written < 0 && errno != EINTR)
            return false;
        if (written > 0)
            bytes = (Span){bytes.data + written, bytes.size - (size_t)written};
    }
    return true;
}

bool file_write(const char *path, Span bytes)
{
    int descriptor = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
    if (descriptor < 0)
        return false;
    bool written = file_write_all(descriptor, bytes);
    if (close(descriptor) == 0 && written)
        return true;
    int cause = errno;
    unlink(path);
    errno = cause;
    return false;
}

static bool create_one_folder(const char *path)
{
    struct stat status;
    if (mkdir(path, 0777) == 0)
        return true;
    if (errno != EEXIST)
        return false;
    errno = ENOTDIR;
    return stat(path, &status) == 0 && S_ISDIR(status.st_mode);
}

bool folder_create(const char *path)
{
    if (create_one_folder(path))
        return true;
    Path parent;
    TEXT_COPY(parent.text, path);
    char *slash = strrchr(parent.text, '/');
    if (errno != ENOENT || !slash || slash == parent.text)
        return false;
    *slash = '\0';
    return folder_create(parent.text) && create_one_folder(path);
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *walk)
{
    (void)status, (void)type, (void)walk;
    return remove(path);
}

bool folder_remove(const char *path)
{
    return nftw(path, remove_entry, 8, FTW_DEPTH | FTW_PHYS) == 0 || errno == ENOENT;
}
