#include "server/net/control_socket.h"

#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/store/layout.h"
#include "proto/control/control.h"

#define CLIENTS_MAX 256

struct ControlClient {
    BufferedPipe stream;
    ControlSocket *control;
    Link link;           // while it is open
    int reference_count; // its pipe, and each unanswered request
};

static void release(ControlClient *client)
{
    if (--client->reference_count == 0) {
        buffered_pipe_free(&client->stream);
        free(client);
    }
}

static void on_closed(uv_handle_t *pipe)
{
    release(CONTAINER_OF(pipe, ControlClient, stream.pipe));
}

static void close_client(ControlClient *client)
{
    if (!client->link.list)
        return;
    list_unlink(&client->link);
    uv_close((uv_handle_t *)&client->stream.pipe, on_closed);
}

// Takes over `reply`.
static void send_reply(ControlClient *client, json_t *reply)
{
    if (client->link.list) {
        control_put(&client->stream.unsent, reply);
        buffered_pipe_flush(&client->stream);
    }
    json_decref(reply);
    if (client->stream.pipe.write_queue_size > CONTROL_LINE_MAX_BYTES)
        close_client(client);
}

static json_t *error_reply(const Error *error)
{
    return json_pack("{ss si}", "error", error->message, "status", (int)error->kind);
}

void request_reply(Request *request, json_t *reply)
{
    json_t *id = json_object_get(request->body, "id");
    if (id)
        json_object_set(reply, "id", id);
    send_reply(request->client, reply);
    release(request->client);
    json_decref(request->body);
    free(request);
}

void request_fail(Request *request, const Error *error)
{
    request_reply(request, error_reply(error));
}

static void on_lines(BufferedPipe *stream, bool ended)
{
    ControlClient *client = CONTAINER_OF(stream, ControlClient, stream);
    Error error = {0};
    for (json_t *body; client->link.list && (body = control_take(&stream->received, &error));) {
        if (client->reference_count > CONTROL_PENDING_MAX) {
            error_set(&error, ERROR_INPUT, "more than %d requests are unanswered",
                      CONTROL_PENDING_MAX);
            json_decref(body);
            break;
        }
        client->reference_count++;
        Request request = {.client = client, .body = body};
        request_delegate_execute(&client->control->on_request,
                                 memory_copy(&request, sizeof request));
    }
    if (error.kind != ERROR_NONE)
        send_reply(client, error_reply(&error));
    if (ended || error.kind != ERROR_NONE)
        close_client(client);
}

static ControlClient *add_client(ControlSocket *control, uv_loop_t *loop)
{
    ControlClient *client = memory_new(1, sizeof *client);
    *client = (ControlClient){.control = control, .reference_count = 1};
    buffered_pipe_init(&client->stream, loop, on_lines);
    list_append(&control->clients, &client->link);
    return client;
}

bool control_socket_adopt_input(ControlSocket *control, uv_loop_t *loop, Error *error)
{
    struct stat status;
    if (fstat(STDIN_FILENO, &status) != 0 || !S_ISSOCK(status.st_mode))
        return error_input(error, "--no-store takes its commands from standard input, which must "
                                  "be a Unix socket. To serve by hand, run: simtraced STORE");
    ControlClient *client = add_client(control, loop);
    uv_pipe_open(&client->stream.pipe, STDIN_FILENO);
    buffered_pipe_start_reading(&client->stream);
    return true;
}

static void on_connection(uv_stream_t *listener, int status)
{
    if (status != 0)
        return;
    ControlSocket *control = CONTAINER_OF(listener, ControlSocket, listener);
    ControlClient *client = add_client(control, listener->loop);
    if (uv_accept(listener, (uv_stream_t *)&client->stream.pipe) == 0 &&
        control->clients.count <= CLIENTS_MAX)
        buffered_pipe_start_reading(&client->stream);
    else
        close_client(client);
}

bool control_socket_listen(ControlSocket *control, uv_loop_t *loop, const char *store, Error *error)
{
    int endpoint = control_listen(store);
    if (endpoint < 0)
        return error_failed(error, "cannot create %s in %s: %s", STORE_CONTROL_SOCKET, store,
                            strerror(errno));
    *control = (ControlSocket){.store = store, .listening = true};
    uv_pipe_init(loop, &control->listener, 0);
    uv_pipe_open(&control->listener, endpoint);
    uv_listen((uv_stream_t *)&control->listener, SOMAXCONN, on_connection);
    return true;
}

void control_socket_stop_listening(ControlSocket *control, bool remove_file)
{
    if (!control->listening)
        return;
    control->listening = false;
    Path path = path_join(control->store, STORE_CONTROL_SOCKET);
    if (remove_file)
        unlink(path.text);
    uv_close((uv_handle_t *)&control->listener, NULL);
}

void control_socket_close_clients(ControlSocket *control)
{
    list_for_each (client, &control->clients, ControlClient, link)
        close_client(client);
}
