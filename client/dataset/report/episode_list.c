#include "client/dataset/report/episode_list.h"

#include <unistd.h>

#include "client/dataset/report/episode_facts.h"
#include "client/dataset/report/html_script_json.h"
#include "client/util/json_safe.h"

static const char OPENING[] =
    "{\"columns\":[\"episode_id\",\"started_utc\",\"scenario\",\"mode\",\"seed\",\"status\","
    "\"end_reason\",\"success\",\"frame_count\",\"total_reward\",\"client_name\",\"tag\","
    "\"match_id\"],\"rows\":[";

// The seed is text, because JavaScript's numbers cannot hold every one.
static json_t *row_json(const LoadedEpisode *loaded)
{
    if (!loaded->was_read)
        return json_pack("[onnnnnnnnnnnn]", value_text(loaded->name));
    const EpisodeRow *row = &loaded->episode.row;
    bool is_complete = row->status == STATUS_COMPLETE;
    return json_pack("[ooososoiioooo]", value_text(row->episode_id), value_text(row->started_utc),
                     value_text(row->setup.scenario), MODE_NAMES[row->setup.mode],
                     json_sprintf("%lld", (long long)row->setup.seed), STATUS_NAMES[row->status],
                     value_text(is_complete ? ending_name(&row->ending) : NULL),
                     episode_succeeded(row), row->frame_count,
                     episode_is_foreign(row) ? json_null() : value_number(row->total_reward),
                     value_text(row->client_name), value_text(row->setup.tag),
                     value_text(episode_is_shared(&loaded->episode) ? row->match_id : NULL));
}

bool episode_list_open(EpisodeList *list, const Output *output, Error *error)
{
    Path path = path_join(output->draft.text, "episodes.json");
    *list = (EpisodeList){output, fopen(path.text, "w+e")};
    return (list->file && unlink(path.text) == 0) || output_failed(output, error);
}

bool episode_list_add(EpisodeList *list, const LoadedEpisode *loaded, Error *error)
{
    json_t *row = row_json(loaded);
    list->text.count = 0;
    bytes_append_text(&list->text, list->has_rows ? ",\n" : "\n");
    html_script_json_put(&list->text, row, HTML_SCRIPT_JSON_SHORT_NUMBERS);
    json_decref(row);
    list->has_rows = true;
    return fwrite(list->text.items, list->text.count, 1, list->file) == 1 ||
           output_failed(list->output, error);
}

bool episode_list_copy(const EpisodeList *list, FILE *page)
{
    bool ok = fseek(list->file, 0, SEEK_SET) == 0 && fputs(OPENING, page) >= 0;
    uint8_t block[64 * 1024];
    while (ok && !feof(list->file)) {
        size_t size = fread(block, 1, sizeof block, list->file);
        ok = !ferror(list->file) && fwrite(block, 1, size, page) == size;
    }
    return ok && fputs("]}", page) >= 0;
}

void episode_list_close(EpisodeList *list)
{
    if (list->file)
        fclose(list->file);
    array_free(&list->text);
}
