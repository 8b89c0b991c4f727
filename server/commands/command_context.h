// What the daemon lends to its commands, and the state that they share.
#pragma once

#include "common/store/writer.h"
#include "server/commands/purge.h"
#include "server/net/invite_store.h"
#include "server/net/udp_listener.h"
#include "server/scenario/scenario_registry.h"
#include "server/study/participant.h"

typedef struct CommandContext {
    uv_loop_t *loop;
    const char *store;          // NULL if nothing is recorded
    const char *readable_store; // `store`, or one that is only read, or NULL
    StoreWriter *writer;
    Server *server;
    StudyRegistry *studies;
    ScenarioRegistry *registry;
    InviteStore *invites;
    const UdpListener *listener;
    bool advertises_address; // whether other machines can reach the listener at its own address
    RequestDelegate on_status, on_stop, on_release; // which are about the daemon itself

    size_t jobs_running; // commands that need libuv's threads, which a stop waits for
    List imports;        // in the order of their requests
    List removals;       // of deleted episodes' images; the first is running
    List invite_changes; // requests; the first is being saved
    Purge purge;
} CommandContext;

// For work that a stop would have to wait for. Returns whether it has failed the request.
bool command_refuse_if_stopping(const CommandContext *context, Request *request);

// Reads the store on a thread of libuv's pool, so that no tick waits for the disk.
// `read` gets no pool, but the error, if the store cannot be opened. `done` then runs on the loop.
typedef void RecordsRead(void *object, ConnectionPool *pool, const Error *error);
void command_read_store(CommandContext *context, RecordsRead *read, void (*done)(void *object),
                        void *object);

// ServerIo's `load_record` and `read_ahead`.
void command_load_record(CommandContext *context, RecordJob *job);
void command_read_ahead(CommandContext *context, Record *record);
