#include "client/control/daemon_link.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "client/util/interrupt.h"
#include "client/util/recording_path.h"
#include "common/base/clock.h"
#include "common/base/files.h"
#include "common/base/log.h"
#include "common/base/text.h"
#include "common/store/layout.h"
#include "common/store/lock.h"
#include "common/store/store.h"
#include "proto/control/control.h"
#include "proto/wire/limits.h"

#define READ_BYTES 65536
#define IN_FLIGHT_MAX 64
#define STATUS_TIMEOUT_MS 10000
#define NO_TIMEOUT (-1)
// For another daemon to finish starting or stopping.
#define HANDOVER_NS (30 * NS_PER_S)
#define RETRY_MS 20
// An interrupted command winds down in order, unless the daemon is held up for this long.
#define INTERRUPTED_TIMEOUT_MS 2000
#define POLL_MS 100
// Well above the size at which the daemon cuts its log.
#define LOG_READ_MAX_BYTES (16 * 1024 * 1024)

// In short waits, because a signal may go to another thread.
static bool wait_for_input(int descriptor, int timeout_ms)
{
    for (int64_t waited_ms = 0; timeout_ms == NO_TIMEOUT || waited_ms < timeout_ms;
         waited_ms += POLL_MS) {
        if (poll(&(struct pollfd){descriptor, POLLIN}, 1, POLL_MS) > 0)
            return true;
        if (waited_ms >= INTERRUPTED_TIMEOUT_MS && !interrupt_check(&(Error){0}))
            break;
    }
    return false;
}

// Returns NULL at the end of the input, or after `timeout_ms` of silence.
static json_t *read_object(int descriptor, Bytes *received, int timeout_ms)
{
    Error error;
    json_t *object;
    while (!(object = control_take(received, &error)) && error.kind == ERROR_NONE) {
        array_reserve(received, READ_BYTES);
        if (!wait_for_input(descriptor, timeout_ms))
            return NULL;
        ssize_t size = read(descriptor, received->items + received->count, READ_BYTES);
        if (size == 0 || (size < 0 && errno != EINTR))
            return NULL;
        received->count += (size_t)MAX(size, 0);
    }
    return object;
}

// A failure shows when the reply is read.
static void send_request(const DaemonLink *link, json_t *request)
{
    Bytes line = {0};
    control_put(&line, request);
    json_decref(request);
    for (size_t sent = 0; sent < line.count;) {
        ssize_t size = send(link->socket, line.items + sent, line.count - sent, MSG_NOSIGNAL);
        if (size < 0 && errno != EINTR)
            break;
        sent += (size_t)MAX(size, 0);
    }
    array_free(&line);
}

static json_t *read_reply(DaemonLink *link, int timeout_ms, Error *error)
{
    json_t *reply = link->is_broken ? NULL : read_object(link->socket, &link->received, timeout_ms);
    if (reply)
        return reply;
    bool is_silent = !link->is_broken && timeout_ms != NO_TIMEOUT &&
                     poll(&(struct pollfd){link->socket, POLLIN}, 1, 0) == 0;
    // A late reply would be taken for that of the next request.
    shutdown(link->socket, SHUT_RDWR);
    link->is_broken = true;
    if (!interrupt_check(error))
        return NULL;
    if (is_silent)
        error_set(error, ERROR_FAILED,
                  "the daemon of %s is running, but gave no answer within %d s. If its machine is "
                  "overloaded, try again. If it is frozen, end it: its pid is in %s",
                  link->store, timeout_ms / 1000, path_join(link->store, STORE_LOCK).text);
    else
        error_set(error, ERROR_FAILED, "the daemon of %s has stopped answering", link->store);
    return NULL;
}

bool daemon_reply_is_ok(const json_t *reply, Error *error)
{
    const char *message = json_string_value(json_object_get(reply, "error"));
    bool wrong_call = json_integer_value(json_object_get(reply, "status")) == ERROR_INPUT;
    if (message)
        error_set(error, wrong_call ? ERROR_INPUT : ERROR_FAILED, "%s", message);
    return !message;
}

static json_t *ask(DaemonLink *link, json_t *request, int timeout_ms, Error *error)
{
    send_request(link, request);
    json_t *reply = read_reply(link, timeout_ms, error);
    if (!reply || daemon_reply_is_ok(reply, error))
        return reply;
    json_decref(reply);
    return NULL;
}

static json_t *ask_status(DaemonLink *link, Error *error)
{
    return ask(link, json_pack("{ss}", "command", "status"), STATUS_TIMEOUT_MS, error);
}

json_t *daemon_link_ask(DaemonLink *link, json_t *request, Error *error)
{
    return ask(link, request, NO_TIMEOUT, error);
}

bool daemon_link_connect_options(DaemonLink *link, SimtraceConnectOptions *options, Error *error)
{
    if (!json_is_true(json_object_get(link->status, "requires_invites"))) {
        options->address = json_string_value(json_object_get(link->status, "address"));
        return true;
    }
    if (!link->pass)
        link->pass = daemon_link_ask(link, json_pack("{ss}", "command", "local_invite"), error);
    options->address = json_string_value(json_object_get(link->pass, "address"));
    options->invite = json_string_value(json_object_get(link->pass, "invite"));
    return link->pass != NULL;
}

bool daemon_link_ask_all(DaemonLink *link, const RequestSeries *series, Error *error)
{
    size_t window =
        (size_t)json_integer_value(json_object_get(json_object_get(link->status, "seats"), "max"));
    window = MAX(MIN(window, IN_FLIGHT_MAX), 1);
    for (size_t sent = 0, answered = 0; answered < series->count; answered++) {
        for (; sent < series->count && sent < answered + window; sent++) {
            json_t *request = series->make(series->context, sent);
            json_object_set_new(request, "id", json_integer((json_int_t)sent));
            send_request(link, request);
        }
        json_t *reply = read_reply(link, NO_TIMEOUT, error);
        if (!reply)
            return false;
        const json_t *id = json_object_get(reply, "id");
        size_t index = json_is_integer(id) ? (size_t)json_integer_value(id) : SIZE_MAX;
        if (index < sent)
            series->take(series->context, index, reply);
        else if (daemon_reply_is_ok(reply, error))
            error_set(error, ERROR_FAILED, "the daemon answered a request that was not made");
        json_decref(reply);
        if (index >= sent)
            return false;
    }
    return true;
}

static void disconnect(DaemonLink *link)
{
    close(link->socket);
    json_decref(link->status);
    json_decref(link->pass);
    // The analyser misses that each attempt to attach starts from a new link.
    array_free(&link->received); // NOLINT(clang-analyzer-unix.Malloc)
}

static int64_t size_of_log(const char *store)
{
    struct stat status;
    return stat(path_join(store, STORE_LOG).text, &status) == 0 ? status.st_size : 0;
}

// A private daemon that fails, as when its memory runs out, can say so only in its log.
static void print_last_log_line(const char *store)
{
    Path path = path_join(store, STORE_LOG);
    Bytes log = {0};
    if (file_read(path.text, LOG_READ_MAX_BYTES, &log) && log.count > 0) {
        const uint8_t *end = log.items + log.count - 1;
        const uint8_t *previous_end = memrchr(log.items, '\n', log.count - 1);
        const uint8_t *line = previous_end ? previous_end + 1 : log.items;
        log_line("%s ends with: %.*s", path.text, (int)(end - line), (const char *)line);
    }
    array_free(&log);
}

bool daemon_link_attach(DaemonLink *link, const char *store, Error *error)
{
    *link = (DaemonLink){.store = store, .socket = -1, .log_bytes = size_of_log(store)};
    if (!host_check(store, error))
        return false;
    link->socket = control_connect(store);
    if (link->socket < 0 && errno == EACCES)
        return error_input(error, "only the user who runs the daemon of %s may command it", store);
    if (link->socket < 0 && access(store, F_OK) != 0)
        return store_is_out_of_reach(store, "store", error);
    if (link->socket < 0)
        return error_failed(error, "no daemon is running on %s. Start one with: simtraced %s",
                            store, store);
    link->status = ask_status(link, error);
    if (!link->status)
        disconnect(link);
    return link->status != NULL;
}

// In a session of its own, so that Ctrl-C reaches only the command, which then winds down in order.
// With a `control` socket, and not -1, it takes its commands from there and only reads the store.
static int spawn_daemon(const char *store, const char *program, int control, int output,
                        pid_t *child)
{
    const char *recording[] = {program,       "--private", "--json", "--listen", "127.0.0.1:0",
                               "--max-seats", "65536",     "--",     store,      NULL};
    const char *reading[] = {program,       "--no-store",  "--json", "--listen",
                             "127.0.0.1:0", "--max-seats", "65536",  "--log-level",
                             "error",       "--read",      store,    NULL};
    const char **arguments = control < 0 ? recording : reading;
    posix_spawn_file_actions_t files;
    posix_spawnattr_t attributes;
    posix_spawn_file_actions_init(&files);
    if (control < 0)
        posix_spawn_file_actions_addopen(&files, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    else
        posix_spawn_file_actions_adddup2(&files, control, STDIN_FILENO);
    posix_spawn_file_actions_adddup2(&files, output, STDOUT_FILENO);
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSID);
    int cause = posix_spawn(child, program, &files, &attributes, (char **)arguments, environ);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&files);
    return cause;
}

// Returns its pid once it is listening, or 0.
static pid_t start_daemon(const char *store, int control, Error *error)
{
    Path program = path_of_sibling_program("simtraced");
    int64_t log_bytes = size_of_log(store);
    int output[2] = {-1, -1};
    pid_t child = 0;
    int cause = pipe2(output, O_CLOEXEC) == 0
                    ? spawn_daemon(store, program.text, control, output[1], &child)
                    : errno;
    close(output[1]);
    Bytes received = {0};
    json_t *announcement = cause == 0 ? read_object(output[0], &received, NO_TIMEOUT) : NULL;
    close(output[0]);
    array_free(&received);

    if (!announcement && size_of_log(store) != log_bytes)
        print_last_log_line(store);
    if (cause != 0)
        error_set(error, ERROR_FAILED, "cannot start %s: %s. It belongs beside simtrace",
                  program.text, strerror(cause));
    else if (!announcement)
        error_set(error, ERROR_FAILED, "%s ended before it was ready", program.text);
    bool ready = announcement && daemon_reply_is_ok(announcement, error);
    json_decref(announcement);
    if (!ready && cause == 0)
        waitpid(child, NULL, 0);
    return ready ? child : 0;
}

static bool attach_unless_stopping(DaemonLink *link, const char *store, Error *error)
{
    if (!daemon_link_attach(link, store, error))
        return false;
    if (!json_is_true(json_object_get(link->status, "stopping")))
        return true;
    disconnect(link);
    return error_failed(error, "the daemon of %s is stopping. Try again when it has", store);
}

bool daemon_link_open(DaemonLink *link, const char *store, Error *error)
{
    if (!recording_path_check_for_store(store, error))
        return false;
    for (int64_t until_ns = clock_now_ns() + HANDOVER_NS; clock_now_ns() < until_ns;
         clock_sleep_ms(RETRY_MS)) {
        if (store_is_locked(store)) {
            if (attach_unless_stopping(link, store, error))
                return true;
            if (error->kind == ERROR_INPUT)
                return false;
            continue;
        }
        pid_t child = start_daemon(store, -1, error);
        if (child && attach_unless_stopping(link, store, error)) {
            link->child = child;
            return true;
        }
        // Unless another command has just won the race to start one.
        if (!child && !store_is_locked(store))
            return false;
    }
    return false;
}

bool daemon_link_open_read_only(DaemonLink *link, const char *store, Error *error)
{
    if (store_is_locked(store) && attach_unless_stopping(link, store, &(Error){0}))
        return true;
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        return error_failed(error, "cannot make a socket for the daemon: %s", strerror(errno));
    *link = (DaemonLink){.store = store,
                         .socket = ends[0],
                         .log_bytes = size_of_log(store),
                         .child = start_daemon(store, ends[1], error)};
    close(ends[1]);
    link->status = link->child ? ask_status(link, error) : NULL;
    if (!link->status)
        disconnect(link);
    return link->status != NULL;
}

static json_t *release(DaemonLink *link, void (*service)(void *context), void *context,
                       Error *error)
{
    send_request(link, json_pack("{ss}", "command", "release"));
    int64_t until_ns = clock_now_ns() + END_ANSWER_MIN_S * NS_PER_S;
    while (service && clock_now_ns() < until_ns &&
           poll(&(struct pollfd){link->socket, POLLIN}, 1, RETRY_MS) <= 0)
        service(context);
    return read_reply(link, NO_TIMEOUT, error);
}

void daemon_link_close(DaemonLink *link)
{
    daemon_link_close_servicing(link, NULL, NULL);
}

void daemon_link_close_servicing(DaemonLink *link, void (*service)(void *context), void *context)
{
    // Stopping takes as long as it takes, so make sure first that the daemon is not frozen.
    Error error;
    json_t *status = ask_status(link, &error);
    json_t *reply = status ? release(link, service, context, &error) : NULL;
    bool is_gone = json_is_true(json_object_get(reply, "stopped"));
    json_decref(status);
    json_decref(reply);
    disconnect(link);
    bool has_logged = size_of_log(link->store) != link->log_bytes;
    if (has_logged && link->is_broken)
        print_last_log_line(link->store);
    else if (has_logged && link->has_offered)
        log_line("what scripts printed, reloads and other events are at the end of %s",
                 path_join(link->store, STORE_LOG).text);
    if (link->child)
        waitpid(link->child, NULL, is_gone ? 0 : WNOHANG);
}

bool daemon_link_offer(DaemonLink *link, const ScenarioOptions *options, EpisodeSetup *setup,
                       Error *error)
{
    Path file;
    if (!scenario_is_path(options->scenario))
        scenario_find_folder_by_name(options->scenario, &file);
    else if (!scenario_find_file(options->scenario, &file, error))
        return false;
    json_t *request = json_pack("{ss ss ss ss sb}", "command", "offer", "file", file.text,
                                "scenario", setup->scenario, "params", setup->params,
                                "create_scripts", options->create_scripts);
    if (!request)
        return error_input(error, "the scenario's path must be UTF-8");
    json_t *reply = daemon_link_ask(link, request, error), *warnings;
    const char *name, *params, *stored_params = NULL;
    bool ok =
        reply && (json_unpack(reply, "{ss ss s?s so}", "scenario", &name, "params", &params,
                              "stored_params", &stored_params, "warnings", &warnings) == 0 ||
                  error_failed(error, "cannot understand the daemon. Is it another version?"));
    if (ok) {
        TEXT_COPY(setup->scenario, name);
        TEXT_COPY(setup->params, params);
        TEXT_COPY(link->stored_params, stored_params ? stored_params : params);
        link->has_offered = true;
        link->log_bytes = size_of_log(link->store);
        for (size_t i = 0; i < json_array_size(warnings); i++)
            log_line("warning: %s", json_string_value(json_array_get(warnings, i)));
    }
    json_decref(reply);
    return ok;
}
