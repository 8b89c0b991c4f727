#include "client/dataset/backup/likeness.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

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

bool likeness_apply(const char *path, const struct stat *model)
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

bool likeness_write(const char *path, Span bytes, const struct stat *model)
{
    return create_private(path) && file_write(path, bytes) && likeness_apply(path, model);
}

bool likeness_copy(const char *from, const char *to, const struct stat *model)
{
    if (!create_private(to))
        return false;
    if (file_copy(from, to))
        return likeness_apply(to, model);
    int cause = errno;
    unlink(to);
    errno = cause;
    return false;
}

bool likeness_make_folder(const char *path, const struct stat *model)
{
    return folder_create(path) && give_access(path, model, model->st_mode | S_IRWXU);
}
