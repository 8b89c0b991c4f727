#include "client/web/store_browser/routes.h"

#include "client/dataset/report/viewer_files.h"
#include "client/util/json_safe.h"
#include "client/web/store_browser/episode_search.h"
#include "client/web/store_browser/page/index.html.h"
#include "client/web/store_browser/page/main.js.h"
#include "client/web/store_browser/page/store.css.h"
#include "client/web/store_browser/page/store.js.h"

enum {
    OK = 200,
    BAD_REQUEST = 400,
    UNAUTHORIZED = 401,
    NOT_FOUND = 404,
    SERVER_ERROR = 500
};

static json_t *list_json(EpisodeReader *reader, const BrowseRequest *request, Error *error)
{
    return episode_search_json(reader->store, request, error);
}

static json_t *store_json(EpisodeReader *reader, const BrowseRequest *request, Error *error)
{
    json_t *choices = episode_search_choices_json(reader->store, request, error);
    return choices ? json_pack("{so so}", "path", value_text(reader->store), "choices", choices)
                   : NULL;
}

static const struct {
    const char *path;
    json_t *(*answer)(EpisodeReader *reader, const BrowseRequest *request, Error *error);
} DATA_ROUTES[] = {
    {"/api/store", store_json},
    {"/api/episodes", list_json},
    {"/api/part", episode_reader_part_json},
    {"/api/events", episode_reader_events_json},
    {"/api/picture", episode_reader_picture_json},
};

static BrowseResponse text_response(unsigned status, const char *type, const char *text)
{
    BrowseResponse response = {status, type};
    bytes_append_text(&response.body, text);
    return response;
}

BrowseResponse browse_routes_refuse(unsigned status, const char *why)
{
    return text_response(status, "text/plain", why);
}

static int append_text(const char *text, size_t size, void *out)
{
    bytes_append(out, text, size);
    return 0;
}

// Takes over the value, which is NULL after a failure.
static BrowseResponse json_response(json_t *value, const Error *error)
{
    if (!value)
        return browse_routes_refuse(error->kind == ERROR_INPUT ? BAD_REQUEST : SERVER_ERROR,
                                    error->message);
    BrowseResponse response = {OK, "application/json"};
    json_dump_callback(value, append_text, &response.body, JSON_COMPACT | JSON_REAL_PRECISION(7));
    json_decref(value);
    return response;
}

static BrowseResponse viewer_file_response(bool is_style)
{
    Bytes style = {0}, script = {0};
    viewer_files_append(&style, &script);
    bytes_append_text(&style, EMBEDDED_STORE_CSS);
    bytes_append_text(&script, EMBEDDED_STORE_JS);
    bytes_append_text(&script, EMBEDDED_MAIN_JS);
    free(is_style ? script.items : style.items);
    return is_style ? (BrowseResponse){OK, "text/css", style}
                    : (BrowseResponse){OK, "text/javascript", script};
}

BrowseResponse browse_routes_answer(EpisodeReader *reader, const BrowseRequest *request,
                                    bool has_key)
{
    const char *path = request->path;
    if (text_equal(path, "/"))
        return text_response(OK, "text/html", EMBEDDED_INDEX_HTML);
    if (text_equal(path, "/viewer.css") || text_equal(path, "/viewer.js"))
        return viewer_file_response(text_equal(path, "/viewer.css"));
    if (!has_key)
        return browse_routes_refuse(UNAUTHORIZED, "This needs the key from simtrace web.");
    if (text_equal(path, "/api/key"))
        return text_response(OK, "text/plain", "The key is right.");
    Error error = {0};
    for (size_t i = 0; i < COUNT_OF(DATA_ROUTES); i++)
        if (text_equal(path, DATA_ROUTES[i].path))
            return json_response(DATA_ROUTES[i].answer(reader, request, &error), &error);
    return browse_routes_refuse(NOT_FOUND, "There is no such page.");
}
