// An LD_PRELOAD library that makes the disk under the folder BAD_DISK misbehave. The symbolic link
// BAD_DISK.fault names the fault, and may be changed at any time:
//
//   low       reports that one megabyte is free
//   full      writes fail for lack of space, with no warning
//   torn      one write in ten stores half of its bytes, and fails
//   unsynced  one sync in three fails
//   dead      every sync fails
//   slow      each sync takes 300 ms
//   stuck     syncs wait until the fault is over
//   clinging  removing a file waits until the fault is over
//   volatile  each sync copies its file to NAME.synced, which is what a power cut would leave
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/sendfile.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "common/base/random.h"

#define REAL(function) ((__typeof__(&(function)))dlsym(RTLD_NEXT, #function))

static bool link_is(const char *link, const char *start, char target[PATH_MAX])
{
    ssize_t size = readlink(link, target, PATH_MAX - 1);
    target[size > 0 ? size : 0] = '\0';
    return strncmp(target, start, strlen(start)) == 0;
}

static bool fault_is(const char *name)
{
    char link[PATH_MAX], fault[PATH_MAX];
    snprintf(link, sizeof link, "%s.fault", getenv("BAD_DISK"));
    return link_is(link, name, fault);
}

static bool is_on_disk(int descriptor, char path[PATH_MAX])
{
    char link[32], folder[PATH_MAX];
    snprintf(link, sizeof link, "/proc/self/fd/%d", descriptor);
    snprintf(folder, sizeof folder, "%s/", getenv("BAD_DISK"));
    return link_is(link, folder, path);
}

static bool one_in(unsigned count)
{
    static atomic_uint_fast64_t draws;
    return random_mix(++draws) % count == 0;
}

// Returns the error that a write is to end with, or 0. It may leave fewer bytes to write first.
static int spoil(int descriptor, size_t *size)
{
    char path[PATH_MAX];
    if (!is_on_disk(descriptor, path))
        return 0;
    int cause = fault_is("full") ? ENOSPC : fault_is("torn") && one_in(10) ? EIO : 0;
    if (cause)
        *size = cause == EIO ? *size / 2 : 0;
    return cause;
}

static ssize_t unless(int cause, ssize_t result)
{
    if (cause)
        errno = cause;
    return cause ? -1 : result;
}

// The C library's headers give the parameters reserved names.
// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)

ssize_t write(int descriptor, const void *bytes, size_t size)
{
    int cause = spoil(descriptor, &size);
    return unless(cause, REAL(write)(descriptor, bytes, size));
}

ssize_t pwrite64(int descriptor, const void *bytes, size_t size, off64_t offset)
{
    int cause = spoil(descriptor, &size);
    return unless(cause, REAL(pwrite64)(descriptor, bytes, size, offset));
}

// The descriptor is not opened again, since closing that would drop SQLite's locks.
static void keep_copy(int descriptor, const char *path)
{
    char draft[PATH_MAX + 8], copy[PATH_MAX + 8];
    snprintf(draft, sizeof draft, "%s.draft", path);
    snprintf(copy, sizeof copy, "%s.synced", path);
    int target = open(draft, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
    for (off_t offset = 0; sendfile(target, descriptor, &offset, 1 << 30) > 0;)
        continue;
    close(target);
    rename(draft, copy);
}

int fdatasync(int descriptor)
{
    char path[PATH_MAX];
    if (!is_on_disk(descriptor, path))
        return REAL(fdatasync)(descriptor);
    if (fault_is("slow"))
        usleep(300000);
    while (fault_is("stuck"))
        usleep(10000);
    if (fault_is("volatile"))
        keep_copy(descriptor, path);
    return (int)unless(fault_is("dead") || (fault_is("unsynced") && one_in(3)) ? EIO : 0, 0);
}

int fsync(int descriptor)
{
    return fdatasync(descriptor);
}

int remove(const char *path)
{
    while (fault_is("clinging"))
        usleep(10000);
    return REAL(remove)(path);
}

int statvfs(const char *path, struct statvfs *disk)
{
    int result = REAL(statvfs)(path, disk);
    if (result == 0 && fault_is("low"))
        disk->f_bavail = 1000000 / disk->f_frsize;
    return result;
}

// NOLINTEND(readability-inconsistent-declaration-parameter-name)
