#include "client/dataset/read/trajectory.h"

#include <errno.h>
#include <jansson.h>
#include <stdio.h>

#define LINE_MAX_BYTES (1024 * 1024)
#define HEX_DIGITS "0123456789abcdefABCDEF"

static bool read_pair(const json_t *row, const char *key, double pair[2], Error *error)
{
    return json_unpack(json_object_get(row, key), "[FF!]", &pair[0], &pair[1]) == 0 ||
           error_input(error, "\"%s\" must be a list of two numbers", key);
}

static bool read_flag(const json_t *row, const char *key, bool *flag, Error *error)
{
    const json_t *value = json_object_get(row, key);
    *flag = json_is_true(value);
    return json_is_boolean(value) || error_input(error, "\"%s\" must be true or false", key);
}

static bool read_hash(const json_t *row, uint64_t *hash, Error *error)
{
    const json_t *value = json_object_get(row, "state_hash");
    if (!value || json_is_null(value))
        return true;
    if (json_string_length(value) != 16 || strspn(json_string_value(value), HEX_DIGITS) != 16)
        return error_input(error, "\"state_hash\" must be 16 hexadecimal digits");
    *hash = strtoull(json_string_value(value), NULL, 16);
    return true;
}

static bool read_row(const json_t *row, FrameRow *frame, Error *error)
{
    const json_t *number = json_object_get(row, "sim_frame");
    if (!json_is_number(number))
        return error_input(error,
                           "each line must be a JSON object with a number for \"sim_frame\"");
    if (json_number_value(number) != frame->sim_frame)
        return error_input(
            error, "\"sim_frame\" is %.15g where %d belongs. Frames count from 0 with no gap",
            json_number_value(number), frame->sim_frame);
    double axes[4];
    bool jump, fire = false;
    // Recordings of schema 1 had no shots.
    bool may_lack_fire = json_number_value(json_object_get(row, "schema_version")) == 1 &&
                         !json_object_get(row, "fire_pressed");
    bool ok = read_pair(row, "move_input", axes, error) &&
              read_pair(row, "look_input", axes + 2, error) &&
              read_flag(row, "jump_pressed", &jump, error) &&
              (may_lack_fire || read_flag(row, "fire_pressed", &fire, error)) &&
              read_hash(row, &frame->state_hash, error);
    if (ok)
        frame->action = (RecordedAction){axes[0], axes[1], axes[2], axes[3], jump, fire};
    return ok;
}

static bool read_line(const char *line, size_t length, FrameRows *frames, Error *error)
{
    if (length >= 2 && (memcmp(line, "\xff\xfe", 2) == 0 || memcmp(line, "\xfe\xff", 2) == 0))
        return error_input(error, "the file is UTF-16. Save it as UTF-8");
    size_t skipped = strncmp(line, "\xef\xbb\xbf", 3) == 0 ? 3 : 0;
    skipped += strspn(line + skipped, " \t\r\n");
    if (skipped == length)
        return true;
    if (frames->count == TRAJECTORY_FRAMES_MAX)
        return error_input(error, "there are more than %d frames", TRAJECTORY_FRAMES_MAX);

    json_error_t problem;
    json_t *row =
        json_loadb(line + skipped, length - skipped,
                   JSON_DECODE_INT_AS_REAL | JSON_REJECT_DUPLICATES | JSON_ALLOW_NUL, &problem);
    if (!row)
        return error_input(error, "%s. Each line must be one JSON object", problem.text);
    FrameRow frame = {.sim_frame = (int32_t)frames->count};
    bool ok = read_row(row, &frame, error);
    json_decref(row);
    if (ok)
        array_push(frames, frame);
    return ok;
}

// Like getline, but it stops one byte past the limit. The line is terminated.
static bool next_line(FILE *file, Bytes *line)
{
    line->count = 0;
    for (int byte = 0;
         byte != '\n' && line->count <= LINE_MAX_BYTES && (byte = getc_unlocked(file)) != EOF;)
        array_push(line, (uint8_t)byte);
    array_reserve(line, 1);
    line->items[line->count] = '\0';
    return line->count > 0;
}

bool trajectory_read_inputs(const char *path, FrameRows *frames, Error *error)
{
    FILE *file = fopen(path, "re");
    if (!file)
        return error_input(error, "cannot read %s: %s", path, strerror(errno));
    Bytes line = {0};
    bool ok = true;
    for (int number = 1; ok && next_line(file, &line); number++) {
        ok = line.count > LINE_MAX_BYTES
                 ? error_input(error, "the line is longer than %d bytes", LINE_MAX_BYTES)
                 : read_line((const char *)line.items, line.count, frames, error);
        if (!ok)
            error_set(error, ERROR_INPUT, "%s:%d: %s", path, number, error->message);
    }
    if (ok && ferror(file))
        ok = error_input(error, "cannot read %s: %s", path, strerror(errno));
    array_free(&line);
    fclose(file);
    return ok && (frames->count > 0 || error_input(error, "%s has no frames", path));
}
