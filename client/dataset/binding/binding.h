// libsimtrace-data: what the Python package needs of the reader, frame_images.h and the splits. It
// ships only with that package, whose _data_native.py mirrors these types. Each function that may
// parse or print a number begins with C_LOCALE_SCOPE.
#pragma once

#include "client/dataset/export/features.h"
#include "client/dataset/export/training_filter.h"
#include "client/dataset/read/source.h"
#include "common/base/c_locale.h"

#define BINDING_API __attribute__((visibility("default")))

// Ask after each call. If it has, the call's result and error mean nothing.
BINDING_API bool binding_has_run_out_of_memory(void);

// Array types
//
// Each is JSON text that NumPy takes as a dtype: {"names", "formats", "offsets", "itemsize"}. The
// text starts zeroed, and must be freed with binding_bytes_free.

BINDING_API void binding_span_type(Bytes *text);
BINDING_API void binding_episode_type(Bytes *text);
BINDING_API void binding_cell_type(Bytes *text);
// Of the rows of binding_episode_rows. The plain columns of `frames` are nested under "columns".
BINDING_API void binding_row_type(int32_t button_count, Bytes *text);

// The names of a state's numbers and of an action's before its buttons, as in dataset.json.
BINDING_API void binding_feature_names(Bytes *text);

// Sources

// Borrows the paths, of which there is at least one. It does not take the time to list the episodes
// of a single store.
BINDING_API Source *binding_source_open(const char *const *paths, size_t count, Error *error);
BINDING_API void binding_source_close(Source *source);
BINDING_API void binding_source_rest(const Source *source);
BINDING_API bool binding_source_is_store(const Source *source);

// Gives each episode's splits, with a bit for each index of SPLIT_NAMES, and its reason for being
// left out of them, from EXPORT_STATUS_NAMES, or NULL.
BINDING_API bool binding_split(const Source *source, SplitUnit unit, SplitRule rule,
                               int64_t split_seed, const char *const *episode_ids, size_t count,
                               SplitSet *splits, const char **reasons, Error *error);

// Gives the episode's export_plan_fingerprint.
BINDING_API bool binding_fingerprint(const Source *source, const char *episode_id,
                                     uint64_t *fingerprint, Error *error);

// Fails if an export there would be among the files of a store or an episode.
BINDING_API bool binding_check_output_path(const char *path, Error *error);

// What is fit for training

typedef struct BindingSpan {
    int32_t episode; // an index into the ids
    ActionSpan span;
} BindingSpan;

typedef Array(BindingSpan) BindingSpans;

// Gives each episode's reason for being left out, from EXPORT_STATUS_NAMES, or NULL if it is used.
// The spans start zeroed, and must be freed in any case.
BINDING_API bool binding_training_spans(const Source *source, const TrainingFilter *filter,
                                        const char *const *episode_ids, size_t count,
                                        const char **reasons, BindingSpans *spans, Error *error);
BINDING_API void binding_spans_free(BindingSpans *spans);

// Episodes

typedef struct BindingEpisode {
    const char *episode_id;
    // It keeps this look, which it had when it was chosen, even if it has been redrawn since.
    int32_t render_version;
    int32_t match; // a number that only the episodes of one match share
} BindingEpisode;

typedef struct EpisodeCache EpisodeCache;

// Borrows the source and the episodes, which the calls below name by index. Any thread may use it.
// It holds `max_bytes` at most, or what each thread's latest read needed if that is more.
BINDING_API EpisodeCache *binding_cache_create(const Source *source, const BindingEpisode *episodes,
                                               size_t count, size_t max_bytes);
BINDING_API void binding_cache_destroy(EpisodeCache *cache);

// Writes a row for each frame. Frame -1 is the start, of which only the state and the health mean
// anything.
BINDING_API bool binding_episode_rows(EpisodeCache *cache, int32_t episode, int32_t button_count,
                                      const int32_t *sim_frames, size_t count, void *rows,
                                      Error *error);

// Gives the events of those frames as the inside of a JSON list. The text starts zeroed, and must
// be freed in any case.
BINDING_API bool binding_episode_events(EpisodeCache *cache, int32_t episode, int32_t first_frame,
                                        int32_t last_frame, Bytes *items, Error *error);
// Writes what the player had been told after each frame: `number_count` numbers, which are those of
// all its observations in order, and the instruction with its terminator. The text starts zeroed,
// and must be freed in any case.
BINDING_API bool binding_episode_task(EpisodeCache *cache, int32_t episode,
                                      const int32_t *sim_frames, size_t count, float *numbers,
                                      int32_t number_count, Bytes *instructions, Error *error);
// Gives the episode's LabelNames, as {"segments", "classes"}. A rig is JSON for camera_rig_parse.
BINDING_API bool binding_episode_label_names(EpisodeCache *cache, int32_t episode, const char *rig,
                                             Bytes *json, Error *error);
BINDING_API void binding_bytes_free(Bytes *bytes);

// Frame -1 is the start. The stride is that of flow, and is checked against a foreign episode's
// own. For each camera in turn there is a buffer for each Sensor, with room for an image of each
// frame, or NULL if it is not wanted. All cameras want the same. For a sensor of text, an image is
// the address of a string in `texts`, which starts zeroed, and must be freed in any case.
BINDING_API bool binding_episode_images(EpisodeCache *cache, int32_t episode,
                                        const CaptureSettings *settings, const char *rig,
                                        const int32_t *sim_frames, size_t count, void **buffers,
                                        Bytes *texts, Error *error);

// Queries

typedef struct BindingCell {
    int32_t type; // SQLITE_INTEGER and so on
    int32_t size; // of text or a blob
    union {
        int64_t integer; // for text or a blob, where it starts in the heap
        double real;
    };
} BindingCell;

typedef struct BindingTable {
    size_t column_count;
    Array(BindingCell) cells; // row by row, with the columns' names first
    Bytes heap;
    _Atomic bool is_cancelled; // another thread may set it, to make the query fail
} BindingTable;

// `parameters` is a JSON array, for the query's question marks. The table starts zeroed, and must
// be freed in any case. Any other source than a store has only episodes.
BINDING_API bool binding_query(const Source *source, const char *sql, const char *parameters,
                               BindingTable *table, Error *error);
BINDING_API void binding_table_free(BindingTable *table);
