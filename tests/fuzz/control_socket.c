// What a command writes to the control socket of a whole daemon. Each part waits for the replies to
// those before it. $episode stands for the latest replay's id.
#include <signal.h>
#include <sys/socket.h>
#include <unistd.h>

#include "common/base/text.h"
#include "proto/control/control.h"
#include "proto/messages/recording_options.h"
#include "server/commands/commands.h"
#include "server/daemon/daemon.h"
#include "tests/fuzz/support/fuzz.h"

#define PARTS_MAX 16
#define SCRIPT "function Build(W) W:AddStart(FVector(0, 0, 96)) W:SetTimeLimit(0.2) end"
#define STUDY "scenario = a.lua\nseeds = 1-2\ninstructions = Play.\nconsent = May we?\n"

typedef struct Session {
    Daemon daemon;
    uv_idle_t idle;
    int socket;
    Span input;
    int parts, unanswered, quiet_turns;
    Bytes received;
    char episode_id[ID_SIZE];
    bool was_refused;
} Session;

// The owner of a control socket may name any file, so a mutated path is kept from the daemon.
static void on_request(void *object, Request *request)
{
    Session *session = object;
    Path script;
    if (json_is_string(json_object_get(request->body, "file"))) {
        const char *command = json_string_value(json_object_get(request->body, "command"));
        bool is_study = command && text_equal(command, "study_new");
        fuzz_require(realpath(is_study ? "world/a.study" : "world/a.lua", script.text));
        json_object_set_new(request->body, "file", json_string(script.text));
    }
    session->unanswered++;
    commands_handle(&session->daemon.commands, request);
}

// Returns false once the daemon has hung up.
static bool read_replies(Session *session)
{
    Bytes *received = &session->received;
    array_reserve(received, PIPE_BUF);
    ssize_t size = recv(session->socket, received->items + received->count, PIPE_BUF, MSG_DONTWAIT);
    received->count += (size_t)MAX(size, 0);
    Error error;
    for (json_t *reply; (reply = control_take(received, &error)); json_decref(reply)) {
        const char *id = json_string_value(json_object_get(reply, "replay_episode_id"));
        if (id)
            TEXT_COPY(session->episode_id, id);
        session->was_refused |= json_object_get(reply, "error") != NULL;
        session->unanswered--;
    }
    fuzz_require(error.kind == ERROR_NONE);
    return size != 0;
}

static void go_on(uv_idle_t *idle)
{
    Session *session = CONTAINER_OF(idle, Session, idle);
    bool is_open = read_replies(session) && session->daemon.control.clients.count > 0;
    // The first turns accept the connection, and read what was written.
    if (++session->quiet_turns < 3 || (is_open && session->unanswered > 0))
        return;
    Span part;
    if (!is_open || session->parts++ == PARTS_MAX || !fuzz_next_part(&session->input, &part)) {
        daemon_stop(&session->daemon, STATUS_COMPLETE);
        return;
    }
    Bytes text = fuzz_replace(part, "$episode", fuzz_span(session->episode_id));
    send(session->socket, text.items, text.count, MSG_NOSIGNAL | MSG_DONTWAIT);
    array_free(&text);
    session->quiet_turns = 0;
}

static void open_daemon(Daemon *daemon)
{
    Error error;
    DaemonConfig config = {.store = "store"};
    config.server.max_seats = SEATS_DEFAULT;
    config.scenario.scenario = "world/a.lua";
    fuzz_require(folder_remove("store") && folder_remove("world") && folder_create("world"));
    fuzz_write("world/a.lua", fuzz_span(SCRIPT));
    fuzz_write("world/a.study", fuzz_span(STUDY));
    fuzz_require(address_parse("127.0.0.1:0", &config.address, &error));
    fuzz_require(daemon_open(daemon, &config, &error));
}

bool fuzz_one(Span input)
{
    // A daemon that has closed ignores these, and whoever runs this must still be able to stop it.
    struct sigaction interrupt, terminate;
    sigaction(SIGINT, NULL, &interrupt);
    sigaction(SIGTERM, NULL, &terminate);

    Session *session = memory_new(1, sizeof *session);
    Daemon *daemon = &session->daemon;
    open_daemon(daemon);
    request_delegate_bind(&daemon->control.on_request, on_request, session);
    session->input = input;
    session->socket = control_connect("store");
    uv_idle_init(&daemon->loop, &session->idle);
    uv_idle_start(&session->idle, go_on);
    fuzz_require(session->socket >= 0 && daemon_run(daemon, &(Error){0}));
    uv_close((uv_handle_t *)&session->idle, NULL);
    daemon_close(daemon);
    bool ok = !session->was_refused;
    close(session->socket);
    array_free(&session->received);
    free(session);

    sigaction(SIGINT, &interrupt, NULL);
    sigaction(SIGTERM, &terminate, NULL);
    return ok;
}
