#include "client/dataset/read/withdrawn_set.h"

#include "common/base/hash.h"
#include "common/store/lineage.h"

static uint64_t key_of(const char *text)
{
    return hash_bytes(text, strlen(text), 0);
}

static uint64_t fingerprint_key(const Episode *episode)
{
    // The store's own check has just read the same frames, and reports a failure to.
    Sha256Text fingerprint;
    fingerprint_of_episode(episode, &fingerprint, &(Error){0});
    return key_of(fingerprint.text);
}

void withdrawn_set_add(WithdrawnSet *set, const Episode *episode)
{
    const EpisodeRow *row = &episode->row;
    map_put(&set->keys, key_of(row->episode_id), set);
    if (row->frame_count > 0 && row->branch_frame == 0 && !episode_is_branch(row))
        map_put(&set->keys, fingerprint_key(episode), set);
}

bool withdrawn_set_has_original(const WithdrawnSet *set, const Episode *episode,
                                bool has_parent_at_hand)
{
    const EpisodeRow *row = &episode->row;
    if (set->keys.count == 0 ||
        (!row->parent_episode_id[0] && row->setup.mode != MODE_INPUT_REPLAY))
        return false;
    return map_get(&set->keys, key_of(row->parent_episode_id)) ||
           (!has_parent_at_hand && map_get(&set->keys, fingerprint_key(episode)));
}

void withdrawn_set_free(WithdrawnSet *set)
{
    map_free(&set->keys);
}
