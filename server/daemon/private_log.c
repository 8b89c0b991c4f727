#include "server/daemon/private_log.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/base/files.h"
#include "common/base/memory.h"
#include "common/store/layout.h"

#define KEPT_BYTES (PRIVATE_LOG_MAX_BYTES / 2)

void private_log_open(const char *store)
{
    Path path = path_join(store, STORE_LOG);
    int file = open(path.text, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666);
    if (file >= 0) {
        dup2(file, STDERR_FILENO);
        close(file);
    }
}

// In place, since the capture workers have the file open too.
void private_log_trim(const char *store)
{
    Path path = path_join(store, STORE_LOG);
    struct stat status;
    if (stat(path.text, &status) != 0 || status.st_size <= (off_t)PRIVATE_LOG_MAX_BYTES)
        return;
    int file = open(path.text, O_RDWR | O_APPEND | O_CLOEXEC);
    if (file < 0)
        return;
    char *tail = memory_new(KEPT_BYTES, 1);
    ssize_t size = pread(file, tail, KEPT_BYTES, status.st_size - KEPT_BYTES);
    const char *line_end = size > 0 ? memchr(tail, '\n', (size_t)size) : NULL;
    size_t skipped = line_end ? (size_t)(line_end + 1 - tail) : 0;
    if (size > 0 && ftruncate(file, 0) == 0)
        file_write_all(file, (Span){(const uint8_t *)tail + skipped, (size_t)size - skipped});
    close(file);
    free(tail);
}

void private_log_close(const char *store)
{
    private_log_trim(store);
    Path path = path_join(store, STORE_LOG);
    struct stat status;
    if (stat(path.text, &status) == 0 && status.st_size == 0)
        unlink(path.text);
}
