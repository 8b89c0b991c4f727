#include "common/base/log.h"

#include <errno.h>
#include <inttypes.h>
#include <poll.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "common/base/array.h"
#include "common/base/clock.h"
#include "common/base/text.h"
#include "common/base/token_bucket.h"

// With its escapes and the other fields, a line stays under the 4096 bytes that a pipe takes whole.
#define MESSAGE_SIZE 1024
#define LOG_LINES_BURST 1000
#define LOG_LINES_PER_S 100

typedef enum Level {
    LEVEL_ERROR,
    LEVEL_WARNING,
    LEVEL_INFO,
    LEVEL_DEBUG
} Level;
const char *const LOG_LEVEL_NAMES[] = {"error", "warning", "info", "debug", NULL};
static const char *const JOURNAL_PRIORITIES[] = {"<3>", "<4>", "<6>", "<7>"};

enum {
    FORMAT_TEXT,
    FORMAT_JSON
};
const char *const LOG_FORMAT_NAMES[] = {"text", "json", NULL};

LogSettings log_settings = {FORMAT_TEXT, LEVEL_INFO};

static struct {
    bool never_waits;
    _Atomic int64_t dropped, dropped_unreported;
} logger;

void log_never_wait(bool on)
{
    logger.never_waits = on;
}

int64_t log_lines_dropped(void)
{
    return logger.dropped;
}

static const char *program_name(void)
{
    return log_settings.program ? log_settings.program : program_invocation_short_name;
}

// systemd names the stream that leads to its journal, which takes a priority before each line.
static bool goes_to_journal(void)
{
    const char *named = getenv("JOURNAL_STREAM");
    struct stat status;
    char stream[48];
    return named && fstat(STDERR_FILENO, &status) == 0 &&
           TEXT_FORMAT(stream, "%ju:%ju", (uintmax_t)status.st_dev, (uintmax_t)status.st_ino) &&
           text_equal(named, stream);
}

// The text is printable, so only these two characters need an escape.
static void put_json_member(Bytes *line, const char *key, const char *text)
{
    bytes_format(line, ",\"%s\":\"", key);
    for (; *text; text++) {
        if (*text == '"' || *text == '\\')
            array_push(line, '\\');
        array_push(line, (uint8_t)*text);
    }
    array_push(line, '"');
}

static void put_json(Bytes *line, Level level, const char *message)
{
    int64_t now_ms = clock_utc_ms();
    char date[32];
    strftime(date, sizeof date, "%Y-%m-%dT%H:%M:%S",
             gmtime_r(&(time_t){now_ms / 1000}, &(struct tm){0}));
    bytes_format(line, "{\"time\":\"%s.%03dZ\"", date, (int)(now_ms % 1000));
    put_json_member(line, "level", LOG_LEVEL_NAMES[level]);
    put_json_member(line, "program", program_name());
    bytes_format(line, ",\"pid\":%d", (int)getpid());
    put_json_member(line, "message", message);
    bytes_append_text(line, "}\n");
}

static void put_line(Bytes *line, Level level, const char *message)
{
    if (goes_to_journal())
        bytes_append_text(line, JOURNAL_PRIORITIES[level]);
    if (log_settings.format == FORMAT_JSON)
        put_json(line, level, message);
    else
        bytes_format(line, "%s: %s\n", program_name(), message);
}

// Each level has its own rate limit, so that a flood of minor lines hides no error.
static bool has_room(Level level)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    static TokenBucket buckets[LEVEL_DEBUG + 1];
    pthread_mutex_lock(&lock);
    bool is_allowed = token_bucket_take(&buckets[level], (Rate){LOG_LINES_BURST, LOG_LINES_PER_S},
                                        1, clock_now_ns());
    pthread_mutex_unlock(&lock);
    return is_allowed && poll(&(struct pollfd){STDERR_FILENO, POLLOUT}, 1, 0) != 0;
}

static void log_at(Level level, char *message)
{
    if (logger.never_waits && !has_room(level)) {
        logger.dropped++;
        logger.dropped_unreported++;
        return;
    }
    Bytes lines = {0};
    int64_t dropped = atomic_exchange(&logger.dropped_unreported, 0);
    if (dropped > 0) {
        char notice[128];
        TEXT_FORMAT(notice, "dropped %" PRId64 " line%s, which came too fast for the log", dropped,
                    text_plural(dropped));
        put_line(&lines, LEVEL_WARNING, notice);
    }
    text_make_printable(message);
    put_line(&lines, level, message);
    fwrite(lines.items, 1, lines.count, stderr);
    array_free(&lines);
}

#define DEFINE_LOGGER(name, LEVEL)                             \
    void name(const char *format, ...)                         \
    {                                                          \
        if (log_settings.level < (LEVEL))                      \
            return;                                            \
        char message[MESSAGE_SIZE];                            \
        va_list arguments;                                     \
        va_start(arguments, format);                           \
        vsnprintf(message, sizeof message, format, arguments); \
        va_end(arguments);                                     \
        log_at(LEVEL, message);                                \
    }

DEFINE_LOGGER(log_error, LEVEL_ERROR)
DEFINE_LOGGER(log_warning, LEVEL_WARNING)
DEFINE_LOGGER(log_line, LEVEL_INFO)
DEFINE_LOGGER(log_debug, LEVEL_DEBUG)
