#include "client/dataset/backup/copy_permissions.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "common/base/text.h"

// Some file systems have no owners or permissions, and only root may give a file away.
static bool is_excused(int result)
{
    return result == 0 || errno == EPERM || errno == ENOTSUP || errno == EINVAL;
}

static bool give_access(const char *path, const struct stat *model, mode_t mode)
{
    return is_excused(chown(path, model->st_uid, model->st_gid)) &&
           is_excused(chmod(path, mode & ACCESSPERMS));
}

static bool make_like(const char *path, const struct stat *model)
{
    const struct timespec times[] = {{.tv_nsec = UTIME_OMIT}, model->st_mtim};
    return is_excused(utimensat(AT_FDCWD, path, times, 0)) &&
           give_access(path, model, model->st_mode | S_IRUSR | S_IWUSR);
}

static bool create_private(const char *path)
{
    int file = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, S_IRUSR | S_IWUSR);
    return file >= 0 && close(file) == 0;
}

bool permissions_write(const char *path, Span bytes, const struct stat *model)
{
    return create_private(path) && file_write(path, bytes) && make_like(path, model);
}

static bool copy_file(const char *from, const char *to, const struct stat *model)
{
    if (create_private(to) && file_copy(from, to))
        return make_like(to, model);
    int cause = errno;
    unlink(to);
    errno = cause;
    return false;
}

bool permissions_make_folder(const char *path, const struct stat *model)
{
    return folder_create(path) && give_access(path, model, model->st_mode | S_IRWXU);
}

static bool cannot_copy(const char *path, Error *error)
{
    return error_failed(error, "cannot copy %s: %s%s", path, strerror(errno),
                        errno == EACCES ? ". Run this as the store's owner" : "");
}

static bool copy_entry(const char *from, const char *to, Error *error)
{
    struct stat status;
    if (lstat(from, &status) == 0 && S_ISDIR(status.st_mode))
        return permissions_copy_folder(from, to, (const char *const[]){NULL}, error);
    return (stat(from, &status) == 0 &&
            (!S_ISREG(status.st_mode) || copy_file(from, to, &status))) ||
           errno == ENOENT || cannot_copy(from, error);
}

bool permissions_copy_folder(const char *from, const char *to, const char *const *except,
                             Error *error)
{
    DIR *folder = opendir(from);
    if (!folder)
        return errno == ENOENT || cannot_copy(from, error);
    struct stat status;
    bool ok = (fstat(dirfd(folder), &status) == 0 && permissions_make_folder(to, &status)) ||
              cannot_copy(from, error);
    for (const struct dirent *entry; ok && (entry = readdir(folder));) {
        const char *name = entry->d_name;
        if (!text_equal(name, ".") && !text_equal(name, "..") && text_index(except, name) < 0)
            ok = copy_entry(path_join(from, name).text, path_join(to, name).text, error);
    }
    closedir(folder);
    return ok;
}
