#include "server/daemon/daemon.h"

#include <signal.h>
#include <sodium.h>
#include <unistd.h>

#include "common/base/clock.h"
#include "common/base/log.h"
#include "common/base/malloc_tuning.h"
#include "common/base/text.h"
#include "common/store/deletion.h"
#include "common/store/import_parts.h"
#include "common/store/layout.h"
#include "common/store/recovery.h"
#include "common/store/staging.h"
#include "common/store/store.h"
#include "server/commands/commands.h"
#include "server/daemon/layout_upgrade.h"
#include "server/daemon/metrics.h"
#include "server/daemon/private_log.h"
#include "server/net/system_io.h"
#include "server/scenario/shipped_scenarios.h"

// ENet resends lost packets only when it is serviced.
#define SERVICE_INTERVAL_NS (20 * NS_PER_MS)
// How long the last messages to clients may take, and how long a private daemon waits for its
// owner.
#define LINGER_NS NS_PER_S
#define FIRST_COMMAND_NS (10 * NS_PER_S)
#define HEAP_CHECK_NS (5 * NS_PER_S)
#define SLOW_STOP_NS (2 * NS_PER_S)

static const int STOP_SIGNALS[] = {SIGINT, SIGTERM, SIGHUP};

// ServerIo

static void io_send(void *daemon, void *peer, const Packet *packet)
{
    peer_auth_send(((Daemon *)daemon)->network.auth, peer, packet);
}

static void io_set_timeout(void *context, void *peer, int timeout_s)
{
    (void)context;
    enet_transport_configure_peer(peer, timeout_s);
}

static int64_t io_silence_ns(void *context, void *peer)
{
    (void)context;
    const ENetPeer *enet_peer = peer;
    return (int64_t)(uint32_t)(enet_time_get() - enet_peer->lastReceiveTime) * NS_PER_MS;
}

static void io_disconnect(void *daemon, void *peer)
{
    udp_listener_disconnect(&((Daemon *)daemon)->network.listener, peer);
}

static void io_store(void *daemon, StoreJob *job)
{
    store_writer_submit(((Daemon *)daemon)->writer, job);
}

static void io_capture(void *daemon, CaptureJob *job)
{
    capture_pool_submit(&((Daemon *)daemon)->capture, job);
}

static void io_close_stream(void *daemon, CaptureStream *capture_stream)
{
    capture_pool_close_stream(&((Daemon *)daemon)->capture, capture_stream);
}

static const Scenario *io_find_scenario(void *daemon, const char *name, Error *error)
{
    return scenario_registry_find(&((Daemon *)daemon)->registry, name, error);
}

static const Scenario *io_scenario_at(void *daemon, size_t index)
{
    return scenario_registry_at(&((Daemon *)daemon)->registry, index);
}

static void io_load_record(void *daemon, RecordJob *job)
{
    command_load_record(&((Daemon *)daemon)->commands, job);
}

static void io_read_ahead(void *daemon, Record *record)
{
    command_read_ahead(&((Daemon *)daemon)->commands, record);
}

static void io_test_build(void *daemon, TestBuild *test_build)
{
    scenario_registry_test_build(&((Daemon *)daemon)->registry, test_build);
}

static bool io_find_layout_seed(void *daemon, const BuiltLayout *layout, int64_t *layout_seed)
{
    return layout_cache_find_layout_seed(&((Daemon *)daemon)->layouts, layout, layout_seed);
}

static bool io_find_repeats(void *daemon, const Scenario *scenario, const char *params,
                            bool *has_repeats)
{
    return layout_cache_find_repeats(&((Daemon *)daemon)->layouts, scenario, params, has_repeats);
}

// The loop

void daemon_stop(Daemon *daemon, Status status)
{
    if (!daemon->server->matches.stopping) {
        daemon->stop_asked_ns = clock_now_ns();
        systemd_notify_stopping(&daemon->service);
    }
    daemon->commands.purge.is_stopping = true;
    server_stop(daemon->server, status);
}

static void on_stop(void *object, Request *request)
{
    Daemon *daemon = object;
    list_append(&daemon->waiting_for_stop, &request->link);
    daemon_stop(daemon, STATUS_COMPLETE);
}

// The sender is done. A private daemon stops with the last command that uses it.
static void on_release(void *object, Request *request)
{
    Daemon *daemon = object;
    if (daemon->config.is_private && daemon->control.clients.count == 1) {
        daemon->server->sessions.was_released = true;
        on_stop(daemon, request);
    } else {
        request_reply(request, json_pack("{sb}", "stopped", false));
    }
}

// Its owner says `release` when it is done, so here the owner has died. What its bots were playing
// was cut short by a crash.
static void stop_if_orphaned(Daemon *daemon, int64_t now_ns)
{
    if (daemon->control.clients.count > 0)
        daemon->had_control_client = true;
    else if (daemon->had_control_client || now_ns - daemon->view.started_ns > FIRST_COMMAND_NS)
        daemon_stop(daemon, STATUS_INCOMPLETE);
}

static void check_store_files(Daemon *daemon, int64_t now_ns)
{
    if (!daemon->locked || now_ns < daemon->store_check_ns || daemon->lost_store)
        return;
    daemon->store_check_ns = now_ns + NS_PER_S;
    daemon->lost_store = !store_lock_is_in_place(&daemon->lock, daemon->config.store);
    if (daemon->lost_store)
        daemon_stop(daemon, STATUS_INCOMPLETE);
    else if (daemon->config.is_private)
        private_log_trim(daemon->config.store);
}

static void trim_heap(Daemon *daemon, int64_t now_ns)
{
    malloc_prefer_huge_pages();
    if (now_ns < daemon->heap_check_ns)
        return;
    daemon->heap_check_ns = now_ns + HEAP_CHECK_NS;
    size_t resident_bytes = 0;
    uv_resident_set_memory(&resident_bytes);
    malloc_release_unused(resident_bytes);
}

static void explain_slow_stop(Daemon *daemon, int64_t now_ns)
{
    const Server *server = daemon->server;
    if (!server->matches.stopping || daemon->stop_is_slow ||
        now_ns - daemon->stop_asked_ns < SLOW_STOP_NS)
        return;
    daemon->stop_is_slow = true;
    log_warning(
        "still saving %zu rows and %zu images. Another signal ends the daemon at once, and leaves "
        "their episodes incomplete",
        server->recording_context.rows_queued, server->recording_context.captures_queued);
}

static bool is_done(Daemon *daemon, int64_t now_ns)
{
    if (!server_has_stopped(daemon->server) || daemon->commands.jobs_running > 0 ||
        daemon->commands.purge.is_running || daemon->registry.builds_running > 0 ||
        daemon->layouts.running)
        return false;
    if (daemon->linger_until_ns == 0)
        daemon->linger_until_ns = now_ns + LINGER_NS;
    return !network_has_peers(&daemon->network) || now_ns >= daemon->linger_until_ns;
}

static void on_timer(uv_timer_t *timer)
{
    network_service(&CONTAINER_OF(timer, Daemon, timer)->network);
}

// Callbacks only queue things. All the work happens here, once for each turn of the loop.
static void before_waiting(uv_prepare_t *prepare)
{
    Daemon *daemon = CONTAINER_OF(prepare, Daemon, before_waiting);
    int64_t now_ns = clock_now_ns();
    if (daemon->config.is_private)
        stop_if_orphaned(daemon, now_ns);
    check_store_files(daemon, now_ns);
    disk_watch_update(&daemon->disk, now_ns);
    explain_slow_stop(daemon, now_ns);
    scenario_registry_update(&daemon->registry, now_ns);
    trim_heap(daemon, now_ns);
    int64_t due_ns = server_update(daemon->server);
    network_flush(&daemon->network);

    now_ns = clock_now_ns();
    capture_pool_update(&daemon->capture, now_ns);
    int64_t watchdog_ns = systemd_notify_watchdog(&daemon->service, now_ns);
    due_ns = MIN(due_ns, watchdog_ns);
    if (is_done(daemon, now_ns))
        uv_stop(&daemon->loop);

    // A one-shot timer aimed at the deadline keeps the rate, where a repeating one drifts.
    int64_t wait_ns = MAX(due_ns - now_ns, 0);
    if (network_has_peers(&daemon->network))
        wait_ns = MIN(wait_ns, SERVICE_INTERVAL_NS);
    uv_update_time(&daemon->loop);
    uv_timer_start(&daemon->timer, on_timer, (uint64_t)((wait_ns + NS_PER_MS - 1) / NS_PER_MS), 0);
}

static void on_signal(uv_signal_t *handle, int signal_number)
{
    (void)signal_number;
    // Not on any second signal: some tools send two, and that must still be a clean stop.
    Daemon *daemon = handle->data;
    if (daemon->stop_is_slow)
        _exit(ERROR_FAILED);
    daemon_stop(daemon, STATUS_COMPLETE);
}

static void wake_loop(void *daemon)
{
    uv_async_send(&((Daemon *)daemon)->rows_stored);
}

static void on_rows_stored(uv_async_t *async)
{
    Daemon *daemon = CONTAINER_OF(async, Daemon, rows_stored);
    if (daemon->writer)
        store_writer_collect(daemon->writer);
}

bool daemon_run(Daemon *daemon, Error *error)
{
    // A private daemon inherits the environment of a command, which may itself be a service.
    if (!daemon->config.is_private)
        systemd_notify_ready(&daemon->service, daemon->network.listener.address);
    uv_prepare_start(&daemon->before_waiting, before_waiting);
    log_debug("serving on %s", daemon->network.listener.address);
    log_never_wait(true);
    uv_run(&daemon->loop, UV_RUN_DEFAULT);
    log_never_wait(false);
    return !daemon->lost_store ||
           error_failed(error, "%s has been moved or deleted", daemon->config.store);
}

// Opening and closing

static void open_loop(Daemon *daemon)
{
    uv_loop_init(&daemon->loop);
    uv_prepare_init(&daemon->loop, &daemon->before_waiting);
    uv_timer_init(&daemon->loop, &daemon->timer);
    uv_async_init(&daemon->loop, &daemon->rows_stored, on_rows_stored);
    for (size_t i = 0; i < COUNT_OF(STOP_SIGNALS); i++) {
        uv_signal_init(&daemon->loop, &daemon->signals[i]);
        daemon->signals[i].data = daemon;
        // Under nohup a hang-up is meant to be survived.
        if (STOP_SIGNALS[i] != SIGHUP || signal(SIGHUP, SIG_IGN) != SIG_IGN)
            uv_signal_start(&daemon->signals[i], on_signal, STOP_SIGNALS[i]);
    }
    // Both would kill the daemon where an error can be handled.
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
}

static bool open_store(Daemon *daemon, Error *error)
{
    const char *store = daemon->config.store;
    sqlite3 *database = store_open_for_writing(store, error);
    if (!database)
        return false;
    Recovered found;
    daemon->recovered = recovery_run(database, store, daemon->lock.after_crash, &found, error);
    if (!daemon->recovered || !layout_upgrade_store(database, error) ||
        !id_timestamps_load(&daemon->stamps, database, clock_utc_ms(), error)) {
        sqlite3_close(database);
        return false;
    }
    if (found.episodes > 0)
        log_warning("marked %d episode%s incomplete that an earlier run left unfinished",
                    found.episodes, text_plural(found.episodes));
    if (found.folders > 0)
        log_warning("moved %d image folder%s with no stored episode to %s", found.folders,
                    text_plural(found.folders), path_join(store, STORE_ORPHANS).text);
    Error leftover;
    if (!trash_empty(store, NULL, &leftover))
        log_warning("%s", leftover.message);
    staging_sweep(store);
    if (daemon->config.is_private)
        private_log_open(store);
    if (!unfinished_import_discard(database, &leftover))
        log_warning("cannot remove an unfinished import: %s", leftover.message);
    daemon->has_pending_deletion = deletion_is_pending(database);
    daemon->writer = store_writer_start(database, store, wake_loop, daemon, error);
    return daemon->writer != NULL;
}

// Commands get an invite over the control socket, so they work on such a system too.
static bool require_invites_if_users_are_unknown(Daemon *daemon, Error *error)
{
    DaemonConfig *config = &daemon->config;
    if (config->requires_invites || config->allows_local_users ||
        udp_listener_can_identify_users(&daemon->network.listener))
        return true;
    if (!config->is_private)
        log_warning("this system does not tell which user a loopback peer is, so everyone needs an "
                    "invite. Allow the daemon AF_NETLINK sockets and load the kernel's udp_diag, "
                    "or admit every user of this machine with --allow-local-users");
    config->requires_invites = daemon->network.listener.requires_invites = true;
    return invite_store_load(&daemon->invites, config->store, error);
}

static bool open_network(Daemon *daemon, Error *error)
{
    const DaemonConfig *config = &daemon->config;
    bool has_invites =
        config->store && access(path_join(config->store, STORE_INVITES).text, F_OK) == 0;
    if ((has_invites || config->requires_invites) &&
        !invite_store_load(&daemon->invites, config->store, error)) {
        if (config->requires_invites)
            return false;
        log_warning("no invite will be taken: %s", error->message);
    }
    daemon->network.listener.local_access =
        (LocalAccess){config->store, config->allows_local_users};
    return network_bind(&daemon->network, config->address, &daemon->invites,
                        config->requires_invites, error) &&
           require_invites_if_users_are_unknown(daemon, error);
}

static bool open_metrics(Daemon *daemon, Error *error)
{
    daemon->metrics = (MetricsHttp){.write = metrics_write, .context = &daemon->view};
    return !daemon->config.serves_metrics ||
           metrics_http_listen(&daemon->metrics, &daemon->loop, daemon->config.metrics_address,
                               error);
}

static const Scenario *offer_file(Daemon *daemon, const char *path, const char *params,
                                  Error *error)
{
    Path file;
    return scenario_find_file(path, &file, error)
               ? scenario_registry_add_now(&daemon->registry, file.text, params,
                                           daemon->config.scenario.create_scripts, error)
               : NULL;
}

// Names the line of the settings file that the error is about, if there is one. It is false.
static bool add_scenario_setting_location(const ConfigFile *file, Error *error)
{
    const ConfigEntry *last = NULL;
    array_for_each (line, &file->lines.entries)
        if (text_equal(line->key, "set") && params_error_is_about(error, line->value))
            last = line;
    return last ? config_parser_add_location(&file->lines, last, error)
                : config_file_add_location(file, "--scenario", error);
}

static bool open_registry(Daemon *daemon, Error *error)
{
    DaemonConfig *config = &daemon->config;
    daemon->registry.loop = &daemon->loop;
    EpisodeSetup setup = {SCENARIO_DEFAULT};
    if (!scenario_options_apply(&config->scenario, &setup, error))
        return add_scenario_setting_location(config->file, error);
    TEXT_COPY(config->server.params, setup.params);
    for (const char *const *path = config->also_offered; *path; path++)
        if (!offer_file(daemon, *path, "", error))
            return false;
    config->server.scenario =
        scenario_is_path(config->scenario.scenario)
            ? offer_file(daemon, config->scenario.scenario, setup.params, error)
            : scenario_registry_find(&daemon->registry, setup.scenario, error);
    Path file;
    if (!config->server.scenario && !scenario_is_path(config->scenario.scenario) &&
        scenario_find_folder_by_name(setup.scenario, &file))
        config->server.scenario = offer_file(daemon, file.text, setup.params, error);
    const Scenario *scenario = config->server.scenario;
    return (scenario &&
            param_rules_apply(scenario->param_rules, scenario->name, setup.params, error)) ||
           add_scenario_setting_location(config->file, error);
}

static bool open_with_store(Daemon *daemon, Error *error)
{
    const char *store = daemon->config.store;
    daemon->locked =
        store_prepare_folder(store, error) && store_lock_acquire(&daemon->lock, store, error);
    return daemon->locked && open_network(daemon, error) && open_store(daemon, error) &&
           capture_pool_start(&daemon->capture, &daemon->loop, store,
                              daemon->config.capture_workers, error) &&
           control_socket_listen(&daemon->control, &daemon->loop, store, error);
}

static bool open_without_store(Daemon *daemon, Error *error)
{
    daemon->had_control_client = true;
    return open_network(daemon, error) &&
           control_socket_adopt_input(&daemon->control, &daemon->loop, error);
}

static bool open_worlds(Daemon *daemon, const DaemonConfig *config, Error *error)
{
    *daemon = (Daemon){.config = *config};
    open_loop(daemon);
    if (sodium_init() < 0)
        return error_failed(error, "libsodium cannot start");
    return open_registry(daemon, error);
}

static void start_commands(Daemon *daemon)
{
    const DaemonConfig *config = &daemon->config;
    daemon->view = (DaemonView){config,
                                daemon->server,
                                &daemon->capture,
                                &daemon->disk,
                                daemon->network.listener.address,
                                daemon->metrics.address,
                                clock_now_ns()};
    daemon->commands = (CommandContext){
        .loop = &daemon->loop,
        .store = config->store,
        .readable_store = config->store ? config->store : config->read_only_store,
        .writer = daemon->writer,
        .server = daemon->server,
        .studies = &daemon->studies,
        .registry = &daemon->registry,
        .invites = &daemon->invites,
        .listener = &daemon->network.listener,
        .advertises_address = config->requires_invites && !config->is_private &&
                              config->address.host != ENET_HOST_ANY,
        .on_status = {status_reply, &daemon->view},
        .on_stop = {on_stop, daemon},
        .on_release = {on_release, daemon},
    };
    request_delegate_bind(&daemon->control.on_request, commands_handle, &daemon->commands);
    if (daemon->has_pending_deletion)
        purge_request(&daemon->commands.purge, daemon->writer, NULL);
}

bool daemon_open(Daemon *daemon, const DaemonConfig *config, Error *error)
{
    if (!open_worlds(daemon, config, error) ||
        !(config->store ? open_with_store : open_without_store)(daemon, error) ||
        !open_metrics(daemon, error))
        return false;
    StoredStudies studies = {0};
    if (config->store && !studies_read(config->store, &studies, error))
        return false;

    ServerIo io = {daemon,         system_io_now_ns, system_io_utc_ms,    system_io_random_bytes,
                   io_send,        io_set_timeout,   io_silence_ns,       io_disconnect,
                   io_store,       io_capture,       io_close_stream,     io_find_scenario,
                   io_load_record, io_test_build,    io_find_layout_seed, io_find_repeats,
                   io_read_ahead,  io_scenario_at};
    daemon->layouts.registry = &daemon->registry;
    daemon->server = server_create(&daemon->config.server, &io);
    daemon->registry.admission = &daemon->server->admission;
    daemon->disk = (DiskWatch){config->store, config->min_free_mb};
    daemon->server->recording_context.stamps = &daemon->stamps;
    daemon->server->admission.shortage = &daemon->disk.shortage;
    study_registry_init(&daemon->studies, daemon->server);
    study_registry_add_all(&daemon->studies, &studies);
    network_start(&daemon->network, &daemon->loop, daemon->server);
    start_commands(daemon);
    return true;
}

// One that is missing is no failure, since systemd makes its parent only as the service starts.
static bool check_store(const DaemonConfig *config, Error *error)
{
    if (access(config->store, F_OK) != 0 && errno == ENOENT)
        log_warning("there is no store at %s yet, so the daemon will try to create it",
                    config->store);
    else if (!store_check_folder(config->store, error))
        return config_file_add_location(config->file, "store", error);
    return true;
}

bool daemon_check(Daemon *daemon, const DaemonConfig *config, Error *error)
{
    return open_worlds(daemon, config, error) && (!config->store || check_store(config, error)) &&
           (!config->requires_invites || invite_store_load(&daemon->invites, config->store, error));
}

static void close_own_handles(Daemon *daemon)
{
    for (size_t i = 0; i < COUNT_OF(STOP_SIGNALS); i++) {
        uv_close((uv_handle_t *)&daemon->signals[i], NULL);
        signal(STOP_SIGNALS[i], SIG_IGN);
    }
    uv_close((uv_handle_t *)&daemon->before_waiting, NULL);
    uv_close((uv_handle_t *)&daemon->timer, NULL);
    uv_close((uv_handle_t *)&daemon->rows_stored, NULL);
    if (daemon->server)
        uv_close((uv_handle_t *)&daemon->network.poll, NULL);
}

void daemon_close(Daemon *daemon)
{
    bool owns_store = daemon->locked && store_lock_is_in_place(&daemon->lock, daemon->config.store);
    control_socket_stop_listening(&daemon->control, owns_store);
    if (owns_store && daemon->config.is_private)
        private_log_close(daemon->config.store);
    if (daemon->writer)
        store_writer_stop(daemon->writer);
    daemon->writer = NULL;
    if (owns_store)
        staging_sweep(daemon->config.store);
    capture_pool_stop(&daemon->capture);
    metrics_http_close(&daemon->metrics);
    close_own_handles(daemon);
    network_free(&daemon->network);
    if (daemon->locked)
        store_lock_release(&daemon->lock, daemon->recovered || !daemon->lock.after_crash);

    // Only now, so that whoever asked can start another daemon on the same store and port at once.
    for (Request *request;
         (request = LIST_ITEM(list_pop(&daemon->waiting_for_stop), Request, link));)
        request_reply(request, json_pack("{sb}", "stopped", true));
    control_socket_close_clients(&daemon->control);

    uv_run(&daemon->loop, UV_RUN_DEFAULT);
    uv_loop_close(&daemon->loop);
    if (daemon->server)
        server_destroy(daemon->server);
    study_registry_free(&daemon->studies);
    layout_cache_free(&daemon->layouts);
    scenario_registry_free(&daemon->registry);
    id_timestamps_free(&daemon->stamps);
    invite_store_free(&daemon->invites);
}
