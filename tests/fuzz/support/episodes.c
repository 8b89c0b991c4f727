#include "tests/fuzz/support/episodes.h"

#include <zstd.h>

#include "client/dataset/check/check.h"
#include "common/base/text.h"
#include "proto/bundle.h"
#include "proto/episode_codec.h"
#include "server/daemon/core/replay.h"
#include "tests/fuzz/support/fuzz.h"
#include "tests/unit/support/rig.h"

// Larger episodes are legitimate, and only slow.
#define DRAWN_PIXELS_MAX (64 * 64)
#define REPLAYED_FRAMES_MAX 300

void fuzz_write_bundle(const char *path, Span records)
{
    Bytes file = {0};
    size_t episodes = 0;
    bundle_put_start(&file);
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
    bundle_put_end(&file, episodes);
    fuzz_write(path, bytes_span(&file));
    array_free(&file);
}

// Anyone who changes a scene can work out its hash too.
static void mend_scene_hash(Episode *episode)
{
    if (episode->scene.count > 0)
        TEXT_COPY(episode->row.scene_hash, sha256_of(bytes_span(&episode->scene)).text);
}

static void require_same_after_encoding(const Episode *episode)
{
    Error error;
    Bytes bytes = {0};
    Episode copy;
    if (!episode_can_encode(episode, &error))
        return;
    episode_encode(&bytes, episode);
    fuzz_require(episode_decode(bytes_span(&bytes), &copy, &error));
    fuzz_require(episode_is_same(episode, &copy));
    episode_free(&copy);
    array_free(&bytes);
}

static Episode read_again(const Reading *reading)
{
    Reading again = {0};
    fuzz_require(source_read(reading->source, reading->name, &again));
    Episode episode = again.episode;
    again.episode = (Episode){0};
    reading_free(&again);
    return episode;
}

static void replay(const Reading *reading)
{
    static Rig *rig;
    rig = rig ? rig : rig_create(NULL);
    Replay replay = {.match_record = read_again(reading), .unrecorded = true};
    ReplayPart part = {.audit.record = read_again(reading), .setup = reading->episode.row.setup};
    array_push(&replay.parts, part);
    replay_start(rig->server, &replay);
    rig_settle(rig);
    fuzz_require(!replay.match && replay.open_seats == 0);
    replay_free(&replay);
}

static bool examine(Reading *reading)
{
    Episode *episode = &reading->episode;
    const EpisodeRow *row = &episode->row;
    mend_scene_hash(episode);
    if (!check_rows(reading))
        return false;
    require_same_after_encoding(episode);
    if (!episode_is_foreign(row) && row->frame_count > 0 &&
        row->first_world_frame + row->frame_count <= REPLAYED_FRAMES_MAX)
        replay(reading);
    if ((int64_t)row->setup.capture.width * row->setup.capture.height <= DRAWN_PIXELS_MAX)
        check_images(reading);
    return true;
}

bool fuzz_read_source(const char *path)
{
    Source source;
    Error error = {0};
    Reading reading = {0};
    bool opened = fuzz_verdict(source_open(&source, path, (Choice){0}, &error), &error);
    bool valid = opened && source.names.count > 0;
    for (size_t i = 0; opened && i < source.names.count; i++) {
        bool is_valid = source_read(&source, source.names.items[i], &reading) && examine(&reading);
        fuzz_require(is_valid || reading.findings.errors > 0);
        valid &= is_valid;
    }
    reading_free(&reading);
    source_close(&source);
    return valid;
}
