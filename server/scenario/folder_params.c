#include "server/scenario/folder_params.h"

#include <dirent.h>

#include "common/base/text.h"
#include "common/script/api/modules.h"
#include "proto/messages/params.h"

#define SCRIPTS_MAX 1024

typedef struct ScriptSearch {
    FileCache *cache;
    Array(AssetRequest) found;
} ScriptSearch;

static bool is_inside_folder(const char *path)
{
    return path[0] != '/' && !strstr(path, "../") && text_is_printable(path, strlen(path));
}

// As `require` takes it.
static Path path_of_name(const char *name)
{
    Path path;
    module_path(name, path.text, sizeof path.text);
    for (char *at = path.text; (at = strchr(at, '\\'));)
        *at = '/';
    return path;
}

static void add_script(ScriptSearch *search, const char *path)
{
    AssetRequest request = {ASSET_SCRIPT};
    struct stat status;
    if (search->found.count == SCRIPTS_MAX || !TEXT_COPY(request.path, path) ||
        !is_inside_folder(path) ||
        stat(path_join(search->cache->folder.text, path).text, &status) != 0 ||
        !S_ISREG(status.st_mode))
        return;
    array_for_each (known, &search->found)
        if (text_equal(known->path, path))
            return;
    array_push(&search->found, request);
}

static void add_scripts_with_prefix(ScriptSearch *search, const char *prefix, size_t length)
{
    Path start;
    TEXT_FORMAT(start.text, "%.*s", (int)length, prefix);
    start = path_of_name(start.text);
    *strrchr(start.text, '.') = '\0';
    const char *slash = strrchr(start.text, '/'), *stem = slash ? slash + 1 : start.text;
    Path folder;
    TEXT_FORMAT(folder.text, "%.*s", (int)(stem - start.text), start.text);
    DIR *listing = is_inside_folder(folder.text)
                       ? opendir(path_join(search->cache->folder.text, folder.text).text)
                       : NULL;
    if (!listing)
        return;
    for (const struct dirent *entry; (entry = readdir(listing));) {
        const char *ending = strrchr(entry->d_name, '.');
        Path path;
        if (ending && text_equal(ending, ".lua") &&
            strncmp(entry->d_name, stem, strlen(stem)) == 0 &&
            TEXT_FORMAT(path.text, "%s%s", folder.text, entry->d_name))
            add_script(search, path.text);
    }
    closedir(listing);
}

static void add_named_scripts(ScriptSearch *search, const TokenList *script)
{
    for (int i = 0; i < (int)script->count; i++) {
        const char *text = script->items[i].text;
        if (script->items[i].kind != LEXEME_STRING)
            continue;
        add_script(search, path_of_name(text).text);
        size_t prefix_length = token_at_prefix_length(script, i);
        if (prefix_length > 0 || text_equal(text, ".lua"))
            add_scripts_with_prefix(search, text, prefix_length);
    }
}

ParamRules folder_params_read(FileCache *cache, const char *path, const char *params)
{
    Scenario scenario = {.supply = {cache, file_cache_open_newest}};
    TEXT_COPY(scenario.path, path);
    ParamRules rules = param_rules_read(&scenario, params);
    if (!rules.takes_undeclared)
        return rules;

    ScriptSearch search = {cache};
    add_script(&search, path);
    Params given = params_read(params);
    for (size_t i = 0; i < given.count; i++)
        add_script(&search, path_of_name(given.values[i]).text);
    params_free(&given);
    // The list grows meanwhile.
    for (size_t i = 0; i < search.found.count; i++) {
        file_cache_preload(cache, &search.found.items[i]);
        const Asset *source = file_cache_find(cache, &search.found.items[i])->newest;
        TokenList script = token_list_read(source ? bytes_span(&source->bytes) : (Span){0});
        param_uses_add_script(&rules.uses, &script);
        add_named_scripts(&search, &script);
        token_list_free(&script);
    }
    array_free(&search.found);
    return rules;
}
