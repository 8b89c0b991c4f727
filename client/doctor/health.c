// A store's health. It reads the whole database once, but only the latest episodes' images.
#include <dirent.h>
#include <errno.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "build_info.h"
#include "client/control/daemon_link.h"
#include "client/dataset/check/check.h"
#include "client/doctor/checks.h"
#include "client/doctor/deletions.h"
#include "client/doctor/health.sql.h"
#include "client/util/interrupt.h"
#include "common/base/text.h"
#include "common/sim/world.h"
#include "common/store/layout.h"
#include "common/store/lock.h"
#include "common/store/statement.h"
#include "common/store/store.h"

#define LATEST_EPISODES 5
#define FREE_LOW_MB 500
#define WAL_LARGE_MB 256

typedef struct StoreCheck {
    CheckList *check_list;
    const char *store;
    sqlite3 *database;
    bool is_served;
} StoreCheck;

// `advice` has a %s for the store.
#define ADD_PROBLEM(store_check, name, severity, advice, ...)                       \
    do {                                                                            \
        char remedy[ERROR_MESSAGE_MAX];                                             \
        TEXT_FORMAT(remedy, advice, (store_check)->store);                          \
        checks_add((store_check)->check_list, name, severity, remedy, __VA_ARGS__); \
    } while (0)
#define APPROVE(store_check, name, ...) \
    checks_add((store_check)->check_list, name, CHECK_OK, NULL, __VA_ARGS__)

static bool check_database(const StoreCheck *store_check)
{
    bool is_valid = store_is_intact(store_check->database, interrupt_is_pending);
    struct stat log = {0};
    stat(path_join(store_check->store, STORE_DATABASE "-wal").text, &log);
    if (!is_valid)
        ADD_PROBLEM(
            store_check, "database", CHECK_FAILED,
            "Restore a backup. To see which episodes can be saved first, run: simtrace validate %s",
            "SQLite finds it damaged");
    else if (log.st_size / 1000000 > WAL_LARGE_MB)
        ADD_PROBLEM(store_check, "database", CHECK_WARNING,
                    "End whichever program holds a long query open on %s.",
                    "its write-ahead log has grown to %lld MB", (long long)log.st_size / 1000000);
    else
        APPROVE(store_check, "database", "SQLite finds no damage");
    return is_valid;
}

typedef struct EpisodeCounts {
    int32_t sim_version, episodes, incomplete, recording, lacking_images, of_other_versions;
} EpisodeCounts;

static const Field COUNT_FIELDS[] = {
    FIELD(EpisodeCounts, sim_version),
    FIELD(EpisodeCounts, episodes),
    FIELD(EpisodeCounts, incomplete),
    FIELD(EpisodeCounts, recording),
    FIELD(EpisodeCounts, lacking_images),
    FIELD(EpisodeCounts, of_other_versions),
    {0},
};

static void check_episode_counts(const StoreCheck *store_check)
{
    EpisodeCounts counts = {SIM_VERSION};
    Statement query;
    Error error;
    bool ok = statement_prepare(&query, store_check->database, SQL_COUNT_EPISODES_BY_STATUS,
                                COUNT_FIELDS, &error);
    if (ok)
        statement_bind(&query, &counts);
    ok = ok && statement_next(&query, &counts, &error);
    statement_finalize(&query);
    if (!ok) {
        ADD_PROBLEM(store_check, "episodes", CHECK_FAILED, "Restore %s from a backup.",
                    "they cannot be read: %s", error.message);
        return;
    }
    APPROVE(store_check, "episodes", "%d, of which %d incomplete", counts.episodes,
            counts.incomplete);
    if (counts.recording > 0 && !store_check->is_served)
        ADD_PROBLEM(store_check, "crash", CHECK_WARNING,
                    "The next daemon marks them incomplete. Start it: simtraced %s",
                    "episodes that were recording when their daemon died: %d", counts.recording);
    if (counts.lacking_images > 0)
        ADD_PROBLEM(store_check, "dropped images", CHECK_WARNING,
                    "Draw them with: simtrace recapture %s", "complete episodes that lack some: %d",
                    counts.lacking_images);
    if (counts.of_other_versions > 0)
        ADD_PROBLEM(
            store_check, "sim_version", CHECK_WARNING,
            "They still draw and export. To replay them in %s, use the version that recorded them.",
            "episodes of a newer version: %d", counts.of_other_versions);
}

static void check_latest(const StoreCheck *store_check)
{
    Source source;
    LoadedEpisode loaded = {0};
    Error error;
    bool ok = source_open_store(
        &source, store_check->store,
        (EpisodeFilter){.where = "status = 'complete' AND capture_dropped = 0"}, &error);
    size_t count = MIN(source.names.count, LATEST_EPISODES);
    for (size_t i = source.names.count - count; ok && i < source.names.count; i++)
        ok = check_episode(&source, source.names.items[i], &loaded) ||
             loaded_episode_is_valid(&loaded, ERROR_FAILED, &error);
    if (!ok)
        ADD_PROBLEM(store_check, "latest episodes", CHECK_FAILED,
                    "To check them all, and see what repairs each, run: simtrace validate %s", "%s",
                    error.message);
    else if (count > 0)
        APPROVE(store_check, "latest episodes", "the last %zu validate, with their images", count);
    loaded_episode_free(&loaded);
    source_close(&source);
}

static void check_disk(const StoreCheck *store_check)
{
    struct statvfs disk;
    if (statvfs(store_check->store, &disk) != 0)
        return;
    double free_mb = (double)disk.f_bavail * (double)disk.f_frsize / 1e6;
    if (free_mb < FREE_LOW_MB)
        ADD_PROBLEM(store_check, "disk", CHECK_WARNING,
                    "Free some space, or move %s to a larger disk.", "only %.0f MB free", free_mb);
    else
        APPROVE(store_check, "disk", "%.1f GB free", free_mb / 1000);
}

static void check_invites(const StoreCheck *store_check)
{
    struct stat status;
    if (stat(path_join(store_check->store, STORE_INVITES).text, &status) != 0)
        return;
    if (status.st_mode & (S_IRWXG | S_IRWXO))
        ADD_PROBLEM(store_check, "invites", CHECK_FAILED, "Run: chmod 600 %s/" STORE_INVITES,
                    "other users may open the server's secret key, so no daemon will use it");
    else
        APPROVE(store_check, "invites", "only their owner may open them");
}

// Finds an entry of the folder that is not `owner`'s.
static bool find_foreign_entry(const char *folder, uid_t owner, Path *found)
{
    DIR *listing = opendir(folder);
    if (!listing)
        return false;
    bool is_found = false;
    for (const struct dirent *entry; !is_found && (entry = readdir(listing));) {
        struct stat status;
        *found = path_join(folder, entry->d_name);
        is_found = entry->d_name[0] != '.' && !text_equal(entry->d_name, "lost+found") &&
                   stat(found->text, &status) == 0 && status.st_uid != owner;
    }
    closedir(listing);
    return is_found;
}

static void check_owners(const StoreCheck *store_check)
{
    struct stat database;
    Path found;
    // Root can change anyone's files.
    if (stat(path_join(store_check->store, STORE_DATABASE).text, &database) != 0 ||
        database.st_uid == 0)
        return;
    if (find_foreign_entry(store_check->store, database.st_uid, &found) ||
        find_foreign_entry(path_join(store_check->store, STORE_EPISODES).text, database.st_uid,
                           &found))
        ADD_PROBLEM(store_check, "owners", CHECK_WARNING,
                    "Give all of %s to the daemon's user, with chown -R.",
                    "%s has another owner than the database", found.text);
    else
        APPROVE(store_check, "owners", "its files and episodes have one owner");
}

static void check_daemon(const StoreCheck *store_check)
{
    DaemonLink link;
    Error error;
    if (!store_check->is_served) {
        APPROVE(store_check, "daemon", "none is running");
        return;
    }
    if (!daemon_link_attach(&link, store_check->store, &error)) {
        if (error.kind == ERROR_INPUT)
            ADD_PROBLEM(store_check, "daemon", CHECK_WARNING, "Run this as the owner of %s.", "%s",
                        error.message);
        else
            ADD_PROBLEM(store_check, "daemon", CHECK_FAILED,
                        "After a crash it takes a while to start. Otherwise end it: its pid is in "
                        "%s/" STORE_LOCK ".",
                        "it holds the store, but does not answer");
        return;
    }
    const char *version = "", *revision = "", *address = "";
    json_unpack(link.status, "{ss s?s ss}", "version", &version, "revision", &revision, "address",
                &address);
    if (!text_equal(version, BUILD_VERSION) || !text_equal(revision, BUILD_REVISION))
        ADD_PROBLEM(store_check, "daemon", CHECK_WARNING,
                    "To finish the upgrade, restart the daemon of %s.", "it is still %s (%s)",
                    version, revision);
    else if (json_is_true(json_object_get(json_object_get(link.status, "disk"), "low")))
        ADD_PROBLEM(store_check, "daemon", CHECK_FAILED,
                    "Free some space on the disk of %s, or lower --min-free.",
                    "it refuses new episodes, because its disk is low");
    else
        APPROVE(store_check, "daemon", "it answers, and listens on %s", address);
    daemon_link_close(&link);
}

void doctor_check_store(CheckList *check_list, const char *store)
{
    Error error;
    StoreCheck store_check = {check_list, store, store_open_for_reading(store, &error),
                              store_is_locked(store)};
    if (!store_check.database) {
        if (access(path_join(store, STORE_DATABASE).text, R_OK) != 0 && errno == EACCES)
            ADD_PROBLEM(&store_check, "database", CHECK_FAILED, "Run this as the owner of %s.",
                        "%s", error.message);
        else
            ADD_PROBLEM(&store_check, "database", CHECK_FAILED,
                        "If %s is the right folder and it is damaged, restore a backup.", "%s",
                        error.message);
        return;
    }
    if (check_database(&store_check)) {
        check_episode_counts(&store_check);
        doctor_check_deletions(check_list, store, store_check.database, store_check.is_served);
        check_latest(&store_check);
    }
    sqlite3_close(store_check.database);
    check_disk(&store_check);
    check_owners(&store_check);
    check_invites(&store_check);
    check_daemon(&store_check);
}
