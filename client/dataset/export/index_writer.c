#include "client/dataset/export/index_writer.h"

#include "client/dataset/export/hashed_file.h"
#include "client/work/parallel.h"

const char *const INDEX_FILE_NAMES[] = {"transitions.jsonl", "sensor_policy.jsonl"};

typedef struct Writer {
    const Roster *roster;
    HashedFile files[INDEX_FILE_COUNT];
    IndexTotals *totals;
    Progress progress;
} Writer;

// What the cores share out: either short episodes, one each, or the pieces of one long episode.
typedef struct Stretch {
    Writer *writer;
    RosterEntry *const *entries;
    const Episode *long_episode;
} Stretch;

typedef struct Desk {
    Reading reading;
    TransitionLines lines;
    Split split;
} Desk;

static bool format_short_episode(void *context, void *own, size_t index, Error *error)
{
    const Stretch *stretch = context;
    const RosterEntry *entry = stretch->entries[index];
    Desk *desk = own;
    if (!roster_read_again(stretch->writer->roster, entry, &desk->reading, error))
        return false;
    desk->split = entry->placement.split;
    transition_lines_format(&desk->lines, &desk->reading.episode, entry, 0);
    return true;
}

static bool format_piece(void *context, void *own, size_t piece, Error *error)
{
    (void)error;
    const Stretch *stretch = context;
    Desk *desk = own;
    desk->split = stretch->entries[0]->placement.split;
    transition_lines_format(&desk->lines, stretch->long_episode, stretch->entries[0], piece);
    return true;
}

static bool write_lines(void *context, void *own, size_t index, Error *error)
{
    (void)index;
    Writer *writer = ((Stretch *)context)->writer;
    const Desk *desk = own;
    for (IndexFile file = 0; file < INDEX_FILE_COUNT; file++) {
        hashed_file_write(&writer->files[file], bytes_span(&desk->lines.text[file]));
        if (!hashed_file_check(&writer->files[file], error))
            return false;
        writer->totals[file].lines += desk->lines.counts[file];
        writer->totals[file].lines_by_split[desk->split] += desk->lines.counts[file];
    }
    progress_update(&writer->progress, writer->totals[INDEX_TRANSITIONS].lines, 0);
    return true;
}

static void clear_desk(void *own)
{
    Desk *desk = own;
    reading_free(&desk->reading);
    transition_lines_free(&desk->lines);
}

static bool share_out(Stretch stretch, size_t count, ParallelStep *format, Error *error)
{
    return parallel_run(&(Parallel){count, &stretch, sizeof(Desk), format, write_lines, clear_desk},
                        error);
}

static bool write_long_episode(Writer *writer, RosterEntry *const *entry, Error *error)
{
    Reading reading = {0};
    bool ok = roster_read_again(writer->roster, *entry, &reading, error) &&
              share_out((Stretch){writer, entry, &reading.episode},
                        transition_lines_piece_count(*entry), format_piece, error);
    reading_free(&reading);
    return ok;
}

static bool write_episodes(Writer *writer, Error *error)
{
    RosterEntry *const *next = writer->roster->used.items;
    RosterEntry *const *end = next + writer->roster->used.count;
    while (next < end) {
        RosterEntry *const *first = next;
        while (next < end && transition_lines_piece_count(*next) == 1)
            next++;
        if (!share_out((Stretch){writer, first}, (size_t)(next - first), format_short_episode,
                       error) ||
            (next < end && !write_long_episode(writer, next++, error)))
            return false;
    }
    return true;
}

bool index_write(const Roster *roster, const Output *output, IndexTotals totals[INDEX_FILE_COUNT],
                 Error *error)
{
    int64_t line_count = 0;
    array_for_each (entry, &roster->used)
        line_count += roster_transition_count(*entry);
    Writer writer = {roster, .totals = totals,
                     .progress = progress_start(line_count, "transitions")};
    for (IndexFile file = 0; file < INDEX_FILE_COUNT; file++)
        hashed_file_open(&writer.files[file], output, INDEX_FILE_NAMES[file]);

    bool ok = write_episodes(&writer, error);
    progress_erase(&writer.progress);
    for (IndexFile file = 0; file < INDEX_FILE_COUNT; file++) {
        hashed_file_close(&writer.files[file]);
        totals[file].sha256 = writer.files[file].sha256;
        ok = ok && hashed_file_check(&writer.files[file], error);
    }
    return ok;
}
