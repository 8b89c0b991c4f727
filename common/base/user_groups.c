#include "common/base/user_groups.h"

#include <ctype.h>
#include <dirent.h>
#include <grp.h>
#include <pwd.h>
#include <stdio.h>

#include "common/base/clock.h"
#include "common/base/files.h"

#define CACHE_NS (100 * NS_PER_MS)

static bool has_group(const GroupCache *cache, gid_t group)
{
    array_for_each (each, &cache->groups)
        if (*each == group)
            return true;
    return false;
}

static void read_database(GroupCache *cache)
{
    char room[4096];
    struct passwd entry, *found = NULL;
    getpwuid_r(cache->user, &entry, room, sizeof room, &found);
    if (!found)
        return;
    // The first call only counts them.
    int count = 0;
    getgrouplist(entry.pw_name, entry.pw_gid, &(gid_t){0}, &count);
    array_reserve(&cache->groups, (size_t)count);
    if (getgrouplist(entry.pw_name, entry.pw_gid, cache->groups.items, &count) >= 0)
        cache->groups.count = (size_t)count;
}

// Returns whether there was one more number on the line.
static bool take_id(char **line, id_t *id)
{
    char *start = *line + strcspn(*line, "0123456789");
    *id = (id_t)strtoul(start, line, 10);
    return *line != start;
}

static bool are_all(char *line, id_t wanted)
{
    for (id_t id; take_id(&line, &id);)
        if (id != wanted)
            return false;
    return true;
}

// The groups of a set-user-ID or set-group-ID program are not at its caller's disposal, so only a
// process whose user ids are all the same counts, and only its real group id.
static void read_process(GroupCache *cache, const char *folder)
{
    FILE *status = fopen(path_join(folder, "status").text, "re");
    if (!status)
        return;
    char *line = NULL;
    bool is_users = false;
    for (size_t capacity = 0; getline(&line, &capacity, status) > 0;) {
        if (strncmp(line, "Uid:", 4) == 0)
            is_users = are_all(line, cache->user);
        bool is_list = strncmp(line, "Groups:", 7) == 0;
        if (!is_users || (!is_list && strncmp(line, "Gid:", 4) != 0))
            continue;
        char *rest = line;
        for (id_t group; take_id(&rest, &group);) {
            if (!has_group(cache, group))
                array_push(&cache->groups, group);
            if (!is_list)
                break;
        }
    }
    free(line);
    fclose(status);
}

static void read_processes(GroupCache *cache)
{
    DIR *processes = opendir("/proc");
    if (!processes)
        return;
    for (const struct dirent *entry; (entry = readdir(processes));) {
        struct stat status;
        if (isdigit((unsigned char)entry->d_name[0]) &&
            fstatat(dirfd(processes), entry->d_name, &status, 0) == 0 &&
            status.st_uid == cache->user)
            read_process(cache, path_join("/proc", entry->d_name).text);
    }
    closedir(processes);
}

bool user_is_in_group(GroupCache *cache, uid_t user, gid_t group)
{
    if (cache->user != user || clock_now_ns() >= cache->expires_ns) {
        cache->user = user;
        cache->groups.count = 0;
        read_database(cache);
        read_processes(cache);
        cache->expires_ns = clock_now_ns() + CACHE_NS;
    }
    return has_group(cache, group);
}

void group_cache_free(GroupCache *cache)
{
    array_free(&cache->groups);
    cache->expires_ns = 0;
}
