#include "tests/fuzz/support/episodes.h"

#include <unistd.h>
#include <zstd.h>

#include "client/dataset/check/check.h"
#include "common/archive/bundle_file.h"
#include "common/archive/bundle_writer.h"
#include "common/base/text.h"
#include "common/store/episode_digest.h"
#include "server/core/replay.h"
#include "tests/fuzz/support/fuzz.h"
#include "tests/unit/support/server_fixture.h"

// Larger episodes are legitimate, and only slow.
#define DRAWN_PIXELS_MAX (64 * 64)
#define REPLAYED_FRAMES_MAX 300

void fuzz_write_bundle(const char *path, Span records)
{
    Bytes file = {0};
    uint32_t episodes = 0;
    bytes_append_text(&file, BUNDLE_MAGIC);
    bytes_append(&file, &(uint32_t){BUNDLE_VERSION}, sizeof(uint32_t));
    for (Span part; fuzz_next_part(&records, &part);) {
        const uint8_t *space = memchr(part.data, ' ', MIN(part.size, UINT8_MAX));
        if (!space)
            continue;
        size_t id_size = (size_t)(space - part.data), room = ZSTD_compressBound(part.size);
        episodes += part.data[0] == 'e';
        array_push(&file, (uint8_t)id_size);
        bytes_append(&file, part.data, id_size);
        array_reserve(&file, sizeof(uint32_t) + room);
        uint32_t size = (uint32_t)ZSTD_compress(file.items + file.count + sizeof size, room,
                                                space + 1, part.size - id_size - 1, -5);
        bytes_append(&file, &size, sizeof size);
        file.count += size;
    }
    array_push(&file, 0);
    bytes_append(&file, &episodes, sizeof episodes);
    fuzz_write(path, bytes_span(&file));
    array_free(&file);
}

// Anyone who changes a scene can work out its hash too.
static void repair_scene_hash(Episode *episode)
{
    if (episode->scene.count > 0)
        TEXT_COPY(episode->row.scene_hash, sha256_of(bytes_span(&episode->scene)).text);
}

static void require_same_after_encoding(const Episode *episode)
{
    Error error;
    Episode copy;
    bool is_same;
    if (!bundle_write_alone("copy.bundle", episode, NULL, &error))
        return;
    fuzz_require(bundle_read_alone("copy.bundle", &copy, &error));
    fuzz_require(episode_is_same(episode, &copy, &is_same, &error) && is_same);
    episode_free(&copy);
    unlink("copy.bundle");
}

static Record *read_again(const LoadedEpisode *loaded, RecordKind kind)
{
    LoadedEpisode again = {0};
    fuzz_require(source_read(loaded->source, loaded->name, &again));
    Record *record = record_create(&again.episode, kind);
    loaded_episode_free(&again);
    return record;
}

static void replay(const LoadedEpisode *loaded)
{
    static ServerFixture *fixture;
    fixture = fixture ? fixture : fixture_create(NULL);
    Replay replay = {.match_record = read_again(loaded, RECORD_MATCH), .unrecorded = true};
    ReplayPart part = {.verifier.record = read_again(loaded, RECORD_EPISODE),
                       .setup = loaded->episode.row.setup};
    array_push(&replay.parts, part);
    replay_start(&fixture->server->admission, &replay);
    fixture_settle(fixture);
    fuzz_require(!replay.match && replay.open_seats == 0);
    replay_free(&replay);
}

static bool examine(LoadedEpisode *loaded)
{
    Episode *episode = &loaded->episode;
    const EpisodeRow *row = &episode->row;
    repair_scene_hash(episode);
    if (!check_rows(loaded))
        return false;
    require_same_after_encoding(episode);
    if (!episode_is_foreign(row) && row->frame_count > 0 &&
        row->first_world_frame + row->frame_count <= REPLAYED_FRAMES_MAX)
        replay(loaded);
    if ((int64_t)row->setup.capture.width * row->setup.capture.height <= DRAWN_PIXELS_MAX)
        check_images(loaded);
    return true;
}

bool fuzz_read_source(const char *path)
{
    Source source;
    Error error = {0};
    LoadedEpisode loaded = {0};
    bool opened = fuzz_verdict(source_open(&source, path, (EpisodeFilter){0}, &error), &error);
    bool valid = opened && source.names.count > 0;
    for (size_t i = 0; opened && i < source.names.count; i++) {
        bool is_valid = source_read(&source, source.names.items[i], &loaded) && examine(&loaded);
        fuzz_require(is_valid || loaded.findings.errors > 0);
        valid &= is_valid;
    }
    loaded_episode_free(&loaded);
    source_close(&source);
    return valid;
}
