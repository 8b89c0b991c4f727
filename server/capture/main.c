#include <errno.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/base/clock.h"
#include "common/base/files.h"
#include "common/base/log.h"
#include "common/config/options.h"
#include "server/capture/capture_worker.h"

// The daemon's socket, in both directions.
#define DAEMON STDIN_FILENO
#define READ_BYTES 65536
// Answers go in groups, because each group wakes the daemon and then its bots.
#define ANSWER_DELAY_NS (20 * NS_PER_MS)
// On a busy machine the daemon's tick and its clients go first.
#define NICENESS 5

static const Usage USAGE = {
    "simtrace-capture",
    "STORE",
    "Draws images for simtraced, which starts it and talks to it over its standard input.",
    "simtraced runs --workers 4",
    1,
    1,
};

static bool handle(CaptureWorker *worker, const Message *message, Bytes *answers, Error *error)
{
    if (message_is(message, &MESSAGE_CAPTURE_DRAW)) {
        CaptureDraw draw = {0};
        if (!message_read(message, &MESSAGE_CAPTURE_DRAW, &draw, error))
            return false;
        CaptureDrawn drawn = capture_worker_draw(worker, &draw);
        framed_put(answers, &MESSAGE_CAPTURE_DRAWN, &drawn);
        return true;
    }
    if (message_is(message, &MESSAGE_CAPTURE_OPEN)) {
        CaptureOpen open = {0};
        return message_read(message, &MESSAGE_CAPTURE_OPEN, &open, error) &&
               capture_worker_open_stream(worker, &open, error);
    }
    if (message_is(message, &MESSAGE_CAPTURE_ASSET)) {
        CaptureAsset asset = {0};
        return message_read(message, &MESSAGE_CAPTURE_ASSET, &asset, error) &&
               capture_worker_add_asset(worker, asset.bytes, error);
    }
    if (message_is(message, &MESSAGE_CAPTURE_FORGET)) {
        capture_worker_forget_assets(worker);
        return true;
    }
    CaptureClose close = {0};
    if (!message_is(message, &MESSAGE_CAPTURE_CLOSE))
        return error_input(error, "there is no message of type '%s'", message->type);
    if (!message_read(message, &MESSAGE_CAPTURE_CLOSE, &close, error))
        return false;
    capture_worker_close_stream(worker, close.capture_stream);
    return true;
}

// Both return false once the daemon is gone.

static bool send_answers(Bytes *answers)
{
    bool sent = file_write_all(DAEMON, bytes_span(answers));
    answers->count = 0;
    return sent;
}

static bool receive(Bytes *received)
{
    array_reserve(received, READ_BYTES);
    ssize_t size = read(DAEMON, received->items + received->count, READ_BYTES);
    received->count += (size_t)MAX(size, 0);
    return size > 0 || (size < 0 && errno == EINTR);
}

// Returns true when the daemon has gone, and false if it sent nonsense.
static bool work(CaptureWorker *worker, Bytes *received, Bytes *answers, Error *error)
{
    while (send_answers(answers) && receive(received)) {
        int64_t answer_by_ns = clock_now_ns() + ANSWER_DELAY_NS;
        size_t used = 0;
        for (Span bytes; framed_next(received, &used, &bytes);) {
            Message message;
            if (!message_parse(&message, bytes, error))
                return false;
            bool ok = handle(worker, &message, answers, error);
            message_free(&message);
            if (!ok)
                return false;
            if (clock_now_ns() >= answer_by_ns) {
                if (!send_answers(answers))
                    return true;
                answer_by_ns = clock_now_ns() + ANSWER_DELAY_NS;
            }
        }
        bytes_consume(received, used);
    }
    return true;
}

static bool run(const char *store, Error *error)
{
    struct stat input;
    if (fstat(DAEMON, &input) != 0 || !S_ISSOCK(input.st_mode))
        return error_input(error, "this program is started by simtraced. Run: simtraced %s", store);

    // Ctrl-C and a service's stop reach the whole process group, but the daemon needs its workers
    // until its episodes are saved. A worker ends when the daemon does.
    static const int IGNORED[] = {SIGINT, SIGTERM, SIGHUP, SIGPIPE, SIGXFSZ};
    for (size_t i = 0; i < COUNT_OF(IGNORED); i++)
        signal(IGNORED[i], SIG_IGN);
    setpriority(PRIO_PROCESS, 0, getpriority(PRIO_PROCESS, 0) + NICENESS);

    CaptureWorker *worker = capture_worker_create(store);
    Bytes received = {0}, answers = {0};
    bool ok = work(worker, &received, &answers, error);
    array_free(&received);
    array_free(&answers);
    capture_worker_destroy(worker);
    return ok;
}

int main(int argc, char **argv)
{
    Arguments arguments = {0};
    Error error = {0};
    bool ok = options_parse(&USAGE, (const Option *const[]){LOG_OPTIONS, NULL}, argc, argv,
                            &arguments, &error) &&
              run(arguments.items[0], &error);
    array_free(&arguments);
    if (ok || error.kind == ERROR_NONE)
        return 0;
    log_error("%s", error.message);
    return (int)error.kind;
}
