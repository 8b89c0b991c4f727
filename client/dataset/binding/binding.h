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
BINDING_API void binding_cell_type(Bytes *text);
// Of the rows of binding_episode_rows. The plain columns of `frames` are nested under "columns".
BINDING_API void binding_row_type(const LoadedEpisode *loaded, Bytes *text);

// Sources

// Borrows `path`. It does not take the time to list a store's episodes.
BINDING_API Source *binding_source_open(const char *path, Error *error);
BINDING_API void binding_source_close(Source *source);
BINDING_API void binding_source_rest(const Source *source);
BINDING_API bool binding_source_is_store(const Source *source);

// Gives two indexes of SPLIT_NAMES for each episode: its seed's split, and its layout's. If they
// differ, it must be left out.
BINDING_API bool binding_split(const Source *source, SplitRule rule, int64_t split_seed,
                               const char *const *episode_ids, size_t count, int8_t (*splits)[2],
                               Error *error);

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

// Reads an episode and checks its rows. It borrows the source. Any thread may use it.
// It keeps the look of `render_version`, which it had when it was chosen, even if it has been
// redrawn since.
BINDING_API LoadedEpisode *binding_episode_read(const Source *source, const char *episode_id,
                                                int32_t render_version, Error *error);
BINDING_API void binding_episode_free(LoadedEpisode *loaded);

// One more than its frames, because the first row is the start, which has only a state. That is
// NaN if the episode is foreign.
BINDING_API size_t binding_episode_row_count(const LoadedEpisode *loaded);
BINDING_API void binding_episode_rows(const LoadedEpisode *loaded, void *rows);

// Appends the events of those frames as JSON text. The text starts zeroed, and must be freed.
BINDING_API void binding_episode_events(const LoadedEpisode *loaded, int32_t first_frame,
                                        int32_t last_frame, Bytes *text);
BINDING_API void binding_bytes_free(Bytes *bytes);

// Frame -1 is the start. The stride is only checked against a foreign episode's own. There is a
// buffer for each Sensor, with room for an image of each frame, or NULL if it is not wanted.
BINDING_API bool binding_episode_images(const LoadedEpisode *loaded,
                                        const CaptureSettings *settings, const int32_t *sim_frames,
                                        size_t count, void *const *buffers, Error *error);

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
