#include "common/store/lock.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "common/base/text.h"
#include "common/store/layout.h"

// The file is never removed, because two processes could then lock different files of one name.
// It holds the pid until a clean shutdown empties it.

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

void store_lock_release(StoreLock *lock, bool is_clean_shutdown)
{
    if (is_file_at(lock->host_record, &lock->host_path))
        unlink(lock->host_path.text);
    close(lock->host_record);
    // If this fails, the next start merely looks for leftovers that are not there.
    if (is_clean_shutdown && ftruncate(lock->descriptor, 0) == 0)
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

// The record is one line: boot id, device number and host name.

#define BOOT_ID_PATH "/proc/sys/kernel/random/boot_id"
#define UNKNOWN_BOOT_ID "unknown"

typedef struct Host {
    char boot_id[40];
    char device[24]; // the record's own, as this machine numbers it
    char name[72];
} Host;

// A host name does not identify a machine: containers have their own, and clones share one. The
// boot id does, except in containers that mount a made-up one over it, such as LXC's.
static Host this_host(int record)
{
    Host host = {UNKNOWN_BOOT_ID};
    FILE *file = fopen(BOOT_ID_PATH, "re");
    struct statfs system;
    if (file && fstatfs(fileno(file), &system) == 0 && system.f_type == PROC_SUPER_MAGIC &&
        fscanf(file, "%39s", host.boot_id) != 1)
        TEXT_COPY(host.boot_id, UNKNOWN_BOOT_ID);
    if (file)
        fclose(file);
    struct stat status = {0};
    fstat(record, &status);
    TEXT_FORMAT(host.device, "%llu", (unsigned long long)status.st_dev);
    struct utsname names = {0};
    uname(&names);
    TEXT_COPY(host.name, names.nodename);
    return host;
}

static bool is_same_kernel(const Host *a, const Host *b)
{
    if (text_equal(a->boot_id, UNKNOWN_BOOT_ID) || text_equal(b->boot_id, UNKNOWN_BOOT_ID))
        return text_equal(a->device, b->device);
    return text_equal(a->boot_id, b->boot_id);
}

// The lock belongs to the descriptor, so the daemon's own readers may open and close the file.
int host_record_create(const char *store, Error *error)
{
    Path path = path_join(store, STORE_HOST);
    unlink(path.text);
    int record = open(path.text, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0644);
    if (record >= 0) {
        Host host = this_host(record);
        fchmod(record, 0644); // whatever the umask, for all who may read the store
        if (dprintf(record, "%s %s %s\n", host.boot_id, host.device, host.name) > 0 &&
            fcntl(record, F_OFD_SETLK, &(struct flock){.l_type = F_WRLCK}) == 0)
            return record;
    }
    error_set(error, ERROR_FAILED, "cannot write %s: %s", path.text, strerror(errno));
    if (record >= 0)
        close(record);
    return -1;
}

bool host_check(const char *store, Error *error)
{
    int record = file_open_regular(path_join(store, STORE_HOST).text, &(size_t){0});
    if (record < 0)
        return true;
    struct flock probe = {.l_type = F_RDLCK};
    char line[sizeof(Host)] = "";
    Host daemon = {0};
    bool is_live =
        fcntl(record, F_OFD_GETLK, &probe) == 0 && probe.l_type != F_UNLCK &&
        read(record, line, sizeof line - 1) > 0 &&
        sscanf(line, "%39s %23s %71[^\n]", daemon.boot_id, daemon.device, daemon.name) >= 2;
    Host here = is_live ? this_host(record) : daemon;
    close(record);
    if (is_same_kernel(&here, &daemon))
        return true;
    text_make_printable(daemon.name);
    return error_input(
        error,
        "%s is in use by simtraced on another machine, %s, and SQLite cannot share a "
        "database over a network file system. Run this on %s, stop that daemon, or "
        "use a bundle or a backup made there",
        store, daemon.name, daemon.name);
}
