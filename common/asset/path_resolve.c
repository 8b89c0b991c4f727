#include "common/asset/path_resolve.h"

#include "common/base/text.h"

// Of a name that is not found as it is written, only this many folders are tried.
#define FOLDERS_TRIED_MAX 4

// Goes from the folder of the file `from` along the name. Returns false if that leaves the folder.
static bool follow(const char *from, const char *name, Path *path)
{
    const char *slash = strrchr(from, '/');
    Path whole;
    TEXT_FORMAT(whole.text, "%.*s/%s", slash ? (int)(slash - from) : 0, from, name);
    char *text = path->text, *position;
    text[0] = '\0';
    for (char *part = strtok_r(whole.text, "/", &position); part;
         part = strtok_r(NULL, "/", &position)) {
        size_t length = strlen(text);
        if (text_equal(part, "..")) {
            if (length == 0)
                return false;
            char *last = strrchr(text, '/');
            *(last ? last : text) = '\0';
        } else if (!text_equal(part, ".")) {
            text_format(text + length, sizeof path->text - length, "%s%s", length ? "/" : "", part);
        }
    }
    return true;
}

static bool look_beside(ConfinedDir *folder, const char *name, const char *from, const char *obj,
                        Path *found)
{
    return (follow(from, name, found) && confined_dir_find_in_any_case(folder, found)) ||
           (follow(obj, name, found) && confined_dir_find_in_any_case(folder, found));
}

// Where downloads keep their images. One that has the model in `source` has `textures` beside it.
static bool look_in_usual_folders(ConfinedDir *folder, const char *name, const char *obj,
                                  Path *found)
{
    static const char *const FOLDERS[] = {"textures", "texture",   "tex",        "maps",
                                          "images",   "materials", "../textures"};
    const char *slash = strrchr(name, '/');
    for (size_t i = 0; i < COUNT_OF(FOLDERS); i++)
        if (follow(obj, path_join(FOLDERS[i], slash ? slash + 1 : name).text, found) &&
            confined_dir_find_in_any_case(folder, found))
            return true;
    return false;
}

static int count_folders(const char *name)
{
    int count = 0;
    for (; *name; name++)
        count += *name == '/';
    return count;
}

bool path_resolve_find(ConfinedDir *folder, const char *name, const char *from, const char *obj,
                       Path *found, Error *error)
{
    Path plain;
    TEXT_COPY(plain.text, name);
    for (char *slash = plain.text; (slash = strchr(slash, '\\'));)
        *slash = '/';
    bool is_absolute = plain.text[0] == '/' || (plain.text[0] && plain.text[1] == ':');
    if (!is_absolute && look_beside(folder, plain.text, from, obj, found))
        return true;
    int folders_left = count_folders(plain.text);
    for (const char *slash = plain.text; (slash = strchr(slash, '/')); slash++)
        if (--folders_left <= FOLDERS_TRIED_MAX && look_beside(folder, slash + 1, from, obj, found))
            return true;
    if (look_in_usual_folders(folder, plain.text, obj, found))
        return true;

    if (!is_absolute && follow(from, plain.text, found))
        return error_input(error, "%.200s: there is no such file", found->text);
    folder->notes->has_left_folder |= !is_absolute;
    return error_input(
        error,
        "%.200s: is outside the folder, so it is not read. Copy it beside the mesh's "
        "file",
        name);
}
