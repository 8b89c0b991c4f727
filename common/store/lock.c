#include "common/store/lock.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/store/host.h"
#include "common/store/layout.h"

// The file is never removed, because two processes could then lock different files of one name.
// It holds the pid until a tidy release empties it.

static const struct flock WHOLE_FILE = {.l_type = F_WRLCK, .l_whence = SEEK_SET};

// The pid of another process that holds the lock, 0 if it is unknown, or -1 if none does.
static int holder_of(int descriptor)
{
    struct flock probe = WHOLE_FILE;
    if (fcntl(descriptor, F_GETLK, &probe) != 0 || probe.l_type == F_UNLCK)
        return -1;
    return MAX(probe.l_pid, 0); // negative for a holder on another machine
}

static bool take(StoreLock *lock, const char *store, Error *error)
{
    if (fcntl(lock->descriptor, F_SETLK, &WHOLE_FILE) != 0) {
        if (errno != EAGAIN && errno != EACCES)
            return error_failed(error, "cannot lock %s: %s", store, strerror(errno));
        return error_failed(error,
                            "%s is in use by simtraced (pid %d). Stop it with: simtrace stop %s",
                            store, holder_of(lock->descriptor), store);
    }
    struct stat status;
    lock->after_crash = fstat(lock->descriptor, &status) != 0 || status.st_size > 0;
    if (dprintf(lock->descriptor, "%-10d\n", getpid()) < 0 || fsync(lock->descriptor) != 0)
        return error_failed(error, "cannot write to %s: %s", store, strerror(errno));
    lock->host_path = path_join(store, STORE_HOST);
    lock->host_record = host_record_create(store, error);
    return lock->host_record >= 0;
}

bool store_lock_acquire(StoreLock *lock, const char *store, Error *error)
{
    if (!host_check(store, error))
        return false;
    Path path = path_join(store, STORE_LOCK);
    *lock = (StoreLock){.descriptor = open(path.text, O_RDWR | O_CREAT | O_CLOEXEC, 0666)};
    if (lock->descriptor < 0)
        return error_input(error, "cannot write to %s: %s. Choose another folder", store,
                           strerror(errno));
    if (take(lock, store, error))
        return true;
    close(lock->descriptor);
    return false;
}

static bool is_file_at(int descriptor, const Path *path)
{
    struct stat held, named;
    return fstat(descriptor, &held) == 0 && stat(path->text, &named) == 0 &&
           held.st_dev == named.st_dev && held.st_ino == named.st_ino;
}

void store_lock_release(StoreLock *lock, bool cleanup)
{
    if (is_file_at(lock->host_record, &lock->host_path))
        unlink(lock->host_path.text);
    close(lock->host_record);
    // If this fails, the next start merely looks for leftovers that are not there.
    if (cleanup && ftruncate(lock->descriptor, 0) == 0)
        fsync(lock->descriptor);
    close(lock->descriptor);
}

bool store_lock_is_in_place(const StoreLock *lock, const char *store)
{
    Path path = path_join(store, STORE_LOCK);
    return is_file_at(lock->descriptor, &path);
}

bool store_is_locked(const char *store)
{
    Path path = path_join(store, STORE_LOCK);
    int descriptor = open(path.text, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return false;
    bool locked = holder_of(descriptor) >= 0;
    close(descriptor);
    return locked;
}
