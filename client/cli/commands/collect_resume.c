#include "client/cli/commands/collect_resume.h"

#include "client/cli/commands/collect_resume.sql.h"
#include "client/dataset/read/query.h"
#include "common/base/text.h"
#include "common/render/renderer.h"
#include "common/sim/world.h"
#include "common/store/statement.h"
#include "common/store/store.h"

typedef struct Search {
    EarlierEpisodes *earlier;
    DaemonLink *daemon;
    sqlite3 *database;
    EpisodeRow wanted;
    const char *given_params;
    char objective_settings[BOT_SETTINGS_SIZE]; // for a world that sets objectives
    char last_changed_path[ASSET_PATH_SIZE];
} Search;

typedef bool RowHandler(Search *search, sqlite3_stmt *row, Error *error);

static const char *column_text(sqlite3_stmt *row, int column)
{
    const char *text = (const char *)sqlite3_column_text(row, column);
    return text ? text : "";
}

static bool add_done_seed(Search *search, sqlite3_stmt *row, Error *error)
{
    (void)error;
    array_push(&search->earlier->done_seeds,
               (DoneSeed){sqlite3_column_int64(row, 0), sqlite3_column_int64(row, 1),
                          sqlite3_column_int64(row, 2)});
    return true;
}

static void add_change(EarlierEpisodes *earlier, const char *what, const char *episode_id)
{
    size_t length = strlen(earlier->change);
    if (length == 0)
        TEXT_COPY(earlier->changed_episode_id, episode_id);
    text_format(earlier->change + length, sizeof earlier->change - length, "%s%s",
                length ? "; " : "", what);
    text_make_printable(earlier->change);
}

static bool add_other_version(Search *search, sqlite3_stmt *row, Error *error)
{
    (void)error;
    add_change(search->earlier, column_text(row, 0), column_text(row, 1));
    return true;
}

static bool compare_file(Search *search, sqlite3_stmt *row, Error *error)
{
    const char *path = column_text(row, 0);
    if (text_equal(path, search->last_changed_path))
        return true;
    json_t *request = json_pack("{ss ss ss ss si}", "command", "scenario_file", "scenario",
                                search->wanted.setup.scenario, "path", path, "asset_kind",
                                column_text(row, 1), "mesh_options", sqlite3_column_int(row, 2));
    if (!request)
        return error_failed(error, "a path in the store's influences is not UTF-8");
    json_t *reply = daemon_link_ask(search->daemon, request, error);
    if (!reply)
        return false;
    const char *asset_id = json_string_value(json_object_get(reply, "asset_id"));
    bool was_main = sqlite3_column_int(row, 4);
    bool is_replaced = was_main && !json_is_true(json_object_get(reply, "is_main"));
    if (is_replaced || !asset_id || !text_equal(asset_id, column_text(row, 3))) {
        TEXT_COPY(search->last_changed_path, path);
        char what[ASSET_PATH_SIZE + 32];
        TEXT_FORMAT(what, "%s %s", path, is_replaced ? "is not its main script" : "has changed");
        add_change(search->earlier, what, column_text(row, 5));
    }
    json_decref(reply);
    return true;
}

static bool for_each_row(Search *search, const char *sql, RowHandler *handle, Error *error)
{
    Statement query;
    bool ok = statement_prepare(&query, search->database, sql, EPISODE_FIELDS, error);
    if (ok) {
        statement_bind(&query, &search->wanted);
        sqlite3_bind_text(query.handle, sqlite3_bind_parameter_index(query.handle, "$given_params"),
                          search->given_params, -1, SQLITE_STATIC);
        sqlite3_bind_text(query.handle,
                          sqlite3_bind_parameter_index(query.handle, "$objective_settings"),
                          search->objective_settings, -1, SQLITE_STATIC);
    }
    while (ok && query_step(query.handle, error))
        ok = handle(search, query.handle, error);
    statement_finalize(&query);
    return ok && error->kind == ERROR_NONE;
}

static bool find_changes(Search *search, Error *error)
{
    return for_each_row(search, SQL_WITH_SAME_SETTINGS SQL_SELECT_OTHER_VERSION, add_other_version,
                        error) &&
           for_each_row(search, SQL_WITH_SAME_SETTINGS SQL_SELECT_USED_FILES, compare_file, error);
}

static bool take_scenario(Search *search, sqlite3_stmt *row, Error *error)
{
    (void)error;
    TEXT_COPY(search->wanted.setup.scenario, column_text(row, 0));
    return true;
}

static bool find_settings(Search *search, const BotPlan *plan, Error *error)
{
    EpisodeSetup *setup = &search->wanted.setup;
    if (!for_each_row(search, SQL_SELECT_PARENT_SCENARIO, take_scenario, error))
        return false;
    BotChoice choice = bot_plan_choice(plan);
    bot_settings_write(&choice, bot_kind_for(plan->bot, setup->scenario), setup->settings);
    bot_settings_write(&choice, plan->bot == BOT_AUTO ? BOT_EXPERT : plan->bot,
                       search->objective_settings);
    return true;
}

bool earlier_episodes_find(EarlierEpisodes *earlier, DaemonLink *daemon, const BotRun *run,
                           bool finds_changes, Error *error)
{
    Search search = {earlier,
                     daemon,
                     store_open_for_reading(daemon->store, error),
                     {.setup = run->setup,
                      .branch_frame = run->plan.join.from_frame,
                      .script_errors = run->plan.ignores_script_errors ? INT32_MAX : 0,
                      .spec = {.sim_version = SIM_VERSION,
                               .render_version = RENDER_VERSION,
                               .camera = run->plan.camera}},
                     run->setup.params};
    if (!search.database)
        return false;
    TEXT_COPY(search.wanted.setup.params, daemon->stored_params);
    TEXT_COPY(search.wanted.parent_episode_id, run->match.parent_id);
    // A branch takes its world from its parent's record, which never changes.
    bool ok =
        find_settings(&search, &run->plan, error) &&
        for_each_row(&search, SQL_WITH_SAME_SETTINGS SQL_SELECT_DONE_SEEDS, add_done_seed, error) &&
        (!finds_changes || run->match.from || find_changes(&search, error));
    sqlite3_close(search.database);
    array_for_each (seed, &earlier->done_seeds)
        map_put(&earlier->done_by_seed, (uint64_t)seed->seed, seed);
    return ok;
}

void earlier_episodes_free(EarlierEpisodes *earlier)
{
    array_free(&earlier->done_seeds);
    map_free(&earlier->done_by_seed);
}
