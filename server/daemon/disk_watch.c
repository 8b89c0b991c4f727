#include "server/daemon/disk_watch.h"

#include <inttypes.h>
#include <sys/statvfs.h>

#include "common/base/clock.h"
#include "common/base/log.h"
#include "common/base/memory.h"

#define BYTES_PER_MB INT64_C(1000000)
// The least has room for a checkpoint, which copies the log into the database.
#define AUTOMATIC_LEAST_MB 50
#define AUTOMATIC_MOST_MB 500
// Lockstep bots with images can write a few hundred megabytes a second.
#define INTERVAL_NS (100 * NS_PER_MS)

static int64_t bytes_of(fsblkcnt_t blocks, const struct statvfs *disk)
{
    int64_t bytes;
    return __builtin_mul_overflow(blocks, disk->f_frsize, &bytes) ? INT64_MAX : bytes;
}

// Some file systems, such as those without a limit, give no sizes.
static bool measure(DiskWatch *watch)
{
    struct statvfs disk;
    if (statvfs(watch->store, &disk) != 0 || disk.f_blocks == 0)
        return false;
    int64_t share_mb = bytes_of(disk.f_blocks, &disk) / 20 / BYTES_PER_MB;
    int64_t automatic_mb = MIN(MAX(share_mb, AUTOMATIC_LEAST_MB), AUTOMATIC_MOST_MB);
    watch->min_free_bytes =
        BYTES_PER_MB *
        (watch->min_free_mb == MIN_FREE_AUTOMATIC ? automatic_mb : watch->min_free_mb);
    watch->free_bytes = bytes_of(disk.f_bavail, &disk);
    return true;
}

static bool is_low(const DiskWatch *watch)
{
    return watch->shortage.kind != ERROR_NONE;
}

void disk_watch_update(DiskWatch *watch, int64_t now_ns)
{
    if (!watch->store || now_ns < watch->due_ns)
        return;
    watch->due_ns = now_ns + INTERVAL_NS;
    if (!measure(watch) || is_low(watch) == (watch->free_bytes < watch->min_free_bytes))
        return;
    if (is_low(watch)) {
        watch->shortage = (Error){ERROR_NONE};
        log_line("the disk has %" PRId64 " MB free, and the server takes new episodes again",
                 watch->free_bytes / BYTES_PER_MB);
    } else {
        error_set(&watch->shortage, ERROR_FAILED,
                  "the server's disk has under %" PRId64 " MB free, so it takes no new episodes. "
                  "Free some space there, or start simtraced with a lower --min-free",
                  watch->min_free_bytes / BYTES_PER_MB);
        log_warning("%s", watch->shortage.message);
    }
}

json_t *disk_watch_json(const DiskWatch *watch)
{
    return json_pack("{sI sI sb}", "free_bytes", (json_int_t)watch->free_bytes, "min_free_bytes",
                     (json_int_t)watch->min_free_bytes, "low", is_low(watch));
}
