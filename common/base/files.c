#include "common/base/files.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/sendfile.h>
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

Path path_format(const char *folder, const char *format, ...)
{
    Path name;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(name.text, sizeof name.text, format, arguments);
    va_end(arguments);
    return path_join(folder, name.text);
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

// Closing must not hide the cause of an earlier failure.
static void close_quietly(int descriptor)
{
    int cause = errno;
    close(descriptor);
    errno = cause;
}

int file_open_regular(const char *path, size_t *size)
{
    int descriptor = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    struct stat status;
    if (descriptor < 0)
        return -1;
    if (fstat(descriptor, &status) == 0) {
        *size = (size_t)status.st_size;
        if (S_ISREG(status.st_mode))
            return descriptor;
        errno = S_ISDIR(status.st_mode) ? EISDIR : EINVAL;
    }
    close_quietly(descriptor);
    return -1;
}

bool file_read(const char *path, size_t max_bytes, Bytes *bytes)
{
    size_t size;
    int descriptor = file_open_regular(path, &size);
    if (descriptor < 0)
        return false;
    bytes->count = 0;
    errno = EFBIG;
    ssize_t got = size <= max_bytes ? 1 : -1;
    while (got > 0 && bytes->count < size) {
        array_reserve(bytes, size - bytes->count);
        got = read(descriptor, bytes->items + bytes->count, size - bytes->count);
        bytes->count += (size_t)MAX(got, 0);
    }
    close_quietly(descriptor);
    return got >= 0;
}

static int create_file(const char *path)
{
    return open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
}

static bool close_or_remove(int descriptor, const char *path, bool written)
{
    if (close(descriptor) == 0 && written)
        return true;
    int cause = errno;
    unlink(path);
    errno = cause;
    return false;
}

bool file_write(const char *path, Span bytes)
{
    int descriptor = create_file(path);
    return descriptor >= 0 && close_or_remove(descriptor, path, file_write_all(descriptor, bytes));
}

bool file_copy(const char *from, const char *to)
{
    size_t size;
    int source = file_open_regular(from, &size);
    if (source < 0)
        return false;
    int target = create_file(to);
    ssize_t sent = target >= 0;
    while (sent > 0)
        sent = sendfile(target, source, NULL, 1 << 30);
    close_quietly(source);
    return target >= 0 && close_or_remove(target, to, sent == 0);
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

static bool walk(const char *root, const char *below, FileVisitor *visit, void *context)
{
    Path path = path_join(root, below);
    DIR *folder = opendir(path.text);
    if (!folder && errno == ENOMEM)
        memory_note_shortage();
    bool ok = folder != NULL;
    for (const struct dirent *entry; ok && (entry = readdir(folder));) {
        if (text_equal(entry->d_name, ".") || text_equal(entry->d_name, ".."))
            continue;
        struct stat status;
        TEXT_FORMAT(path.text, "%s%s%s", below, below[0] ? "/" : "", entry->d_name);
        ok = fstatat(dirfd(folder), entry->d_name, &status, AT_SYMLINK_NOFOLLOW) == 0 &&
             (S_ISDIR(status.st_mode) ? walk(root, path.text, visit, context)
                                      : visit(context, path.text, &status));
    }
    int cause = errno;
    if (folder)
        closedir(folder);
    errno = cause;
    return ok;
}

bool folder_walk(const char *path, FileVisitor *visit, void *context)
{
    return walk(path, "", visit, context);
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *place)
{
    (void)status, (void)type, (void)place;
    return remove(path) != 0 && errno != ENOENT ? -1 : 0;
}

bool folder_remove(const char *path)
{
    // A walk also stops when another remover takes a folder from under it.
    for (struct stat status; lstat(path, &status) == 0;)
        if (nftw(path, remove_entry, 8, FTW_DEPTH | FTW_PHYS) != 0 && errno != ENOENT)
            return false;
    return errno == ENOENT;
}
