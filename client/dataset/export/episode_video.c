#include "client/dataset/export/episode_video.h"

#include <inttypes.h>
#include <unistd.h>

#include "client/dataset/draw/ffmpeg.h"
#include "client/dataset/export/hashed_file.h"
#include "client/util/json_text.h"
#include "common/base/text.h"

static bool is_video(Sensor sensor)
{
    return SENSORS[sensor].shape == SENSOR_PER_PIXEL;
}

bool episode_video_check(const SampleFormat *format, Error *error)
{
    bool has_video = false;
    for (Sensor sensor = 0; sensor < SENSOR_COUNT; sensor++) {
        if (!(format->sensors & SENSOR_BIT(sensor)) || !is_video(sensor))
            continue;
        has_video = true;
        if (!pixel_format_fits_png(SENSORS[sensor].format))
            return error_input(error,
                               "a video cannot hold %s, whose pixels are %s. Use `simtrace export "
                               "webdataset`, or draw it with simtrace.Dataset",
                               SENSORS[sensor].name,
                               SAMPLE_TYPES[SENSORS[sensor].format.type].name);
    }
    if (!has_video)
        return error_input(error, "--sensors has none that makes a video. Add rgb");
    int width = format->images.width, height = format->images.height;
    if (format->sensors & SENSOR_BIT(SENSOR_RGB) && (width % 2 || height % 2))
        return error_input(error,
                           "H.264 needs an even width and height, and the images are %dx%d. Give "
                           "--size %dx%d",
                           width, height, width + width % 2, height + height % 2);
    return true;
}

VideoSuffix episode_video_suffix(const CameraMount *mount, Sensor sensor)
{
    VideoSuffix suffix = {0};
    if (sensor == SENSOR_RGB)
        TEXT_FORMAT(suffix.text, "%s%s.mp4", mount->name[0] ? "." : "", mount->name);
    else if (is_video(sensor))
        TEXT_FORMAT(suffix.text, ".%s.mkv", camera_mount_key(mount, sensor).text);
    return suffix;
}

typedef struct Stream {
    int camera_index;
    Sensor sensor;
    char name[ID_SIZE + sizeof(VideoSuffix)];
    Path path;
    Ffmpeg ffmpeg;
} Stream;

typedef struct Encoder {
    const EpisodeVideo *video;
    const Output *scratch;
    json_t *record;
    Stream *streams; // they do not move, because each Ffmpeg borrows its path
    int stream_count;
    char labels_name[ID_SIZE + sizeof LABELS_SUFFIX];
    HashedFile labels;
    int64_t frames, gaps;
} Encoder;

static VideoCodec codec_of(Sensor sensor)
{
    if (sensor == SENSOR_RGB)
        return VIDEO_H264_FOR_TRAINING;
    return SENSORS[sensor].format.type == SAMPLE_UINT8 ? VIDEO_LOSSLESS_8 : VIDEO_LOSSLESS_16;
}

static bool start_stream(Encoder *encoder, const EpisodeRow *row, int camera_index, Sensor sensor,
                         Error *error)
{
    const SampleFormat *format = encoder->video->format;
    Stream *stream = &encoder->streams[encoder->stream_count];
    *stream = (Stream){camera_index, sensor};
    TEXT_FORMAT(stream->name, "%s%s", row->episode_id,
                episode_video_suffix(&format->rig.mounts[camera_index], sensor).text);
    stream->path = path_join(encoder->scratch->draft.text, stream->name);
    VideoEncoding encoding = {codec_of(sensor), format->images.width, format->images.height,
                              format->images.every, encoder->video->crf};
    if (!ffmpeg_start(&stream->ffmpeg, encoding, stream->path.text, error))
        return false;
    encoder->stream_count++;
    return true;
}

// At the first picture, which brings the episode's row.
static bool start_files(Encoder *encoder, const EpisodeRow *row, Error *error)
{
    const SampleFormat *format = encoder->video->format;
    json_object_update_new(encoder->record,
                           json_pack("{ss ss sI ss si}", "episode_id", row->episode_id, "split",
                                     SPLIT_NAMES[encoder->video->entry->placement.split], "seed",
                                     (json_int_t)row->setup.seed, "match_id", row->match_id, "pawn",
                                     (int)row->pawn));
    TEXT_FORMAT(encoder->labels_name, "%s" LABELS_SUFFIX, row->episode_id);
    hashed_file_open(&encoder->labels, encoder->scratch, encoder->labels_name);
    for (int i = 0; i < format->rig.count; i++)
        for (Sensor sensor = 0; sensor < SENSOR_COUNT; sensor++)
            if (format->sensors & SENSOR_BIT(sensor) && is_video(sensor) &&
                !start_stream(encoder, row, i, sensor, error))
                return false;
    return true;
}

static void put_position(Bytes *out, const Sample *sample)
{
    const EpisodeRow *row = sample->row;
    bytes_format(out, ",\"video_frame\":%" PRId64 ",\"after_gap\":%s,\"match_id\":", sample->index,
                 json_text_flag(sample->after_gap));
    json_text_string(out, row->match_id);
    bytes_format(out, ",\"pawn\":%d,\"world_frame\":%d", (int)row->pawn,
                 row->first_world_frame + sample->observed_frame);
}

static void put_sensor(Bytes *out, const CameraMount *mount, const Image *image, Sensor sensor)
{
    Span data = image_sensor_data(image, sensor);
    bytes_format(out, ",\"%s\":", camera_mount_key(mount, sensor).text);
    if (SENSORS[sensor].shape == SENSOR_TEXT) {
        Bytes text = {0};
        bytes_append(&text, data.data, data.size);
        array_push(&text, '\0');
        json_text_string(out, (const char *)text.items);
        array_free(&text);
        return;
    }
    const float *values = image->pixels[sensor];
    for (size_t i = 0; i < data.size / sizeof *values; i++) {
        array_push(out, i == 0 ? '[' : ',');
        json_text_number(out, values[i]);
    }
    array_push(out, ']');
}

static bool add_picture(void *context, const Sample *sample, const FrameImage *picture,
                        Bytes *members, Error *error)
{
    Encoder *encoder = context;
    const SampleFormat *format = encoder->video->format;
    if (picture->camera_index == 0) {
        if (sample->index == 0 && !start_files(encoder, sample->row, error))
            return false;
        put_position(members, sample);
    }
    // Every sample has the camera's matrices anyway.
    for (Sensor sensor = 0; sensor < SENSOR_COUNT; sensor++)
        if (format->sensors & ~SENSORS_OF_CAMERA & SENSOR_BIT(sensor) && !is_video(sensor))
            put_sensor(members, &format->rig.mounts[picture->camera_index], &picture->image,
                       sensor);
    for (int i = 0; i < encoder->stream_count; i++) {
        Stream *stream = &encoder->streams[i];
        if (stream->camera_index == picture->camera_index &&
            !ffmpeg_write(&stream->ffmpeg, image_sensor_data(&picture->image, stream->sensor),
                          error))
            return false;
    }
    return true;
}

static bool add_text(void *context, const Sample *sample, Span text, Error *error)
{
    Encoder *encoder = context;
    encoder->frames++;
    encoder->gaps += sample->after_gap;
    hashed_file_write(&encoder->labels, text);
    return hashed_file_check(&encoder->labels, error);
}

static bool record_video(const Encoder *encoder, const Stream *stream, Error *error)
{
    size_t size;
    int file = file_open_regular(stream->path.text, &size);
    if (file < 0)
        return output_failed(encoder->scratch, error);
    Sha256 hash = sha256_start();
    uint8_t buffer[16384];
    ssize_t count;
    while ((count = read(file, buffer, sizeof buffer)) > 0)
        sha256_add(&hash, (Span){buffer, (size_t)count});
    bool ok = count == 0 || output_failed(encoder->scratch, error);
    close(file);
    Sha256Text sha256 = sha256_finish(&hash);
    export_record_add_file(encoder->record, stream->name, (int64_t)size, &sha256);
    return ok;
}

static bool finish_files(Encoder *encoder, bool ok, Error *error)
{
    for (int i = 0; i < encoder->stream_count; i++) {
        Stream *stream = &encoder->streams[i];
        ok = ffmpeg_finish(&stream->ffmpeg, ok, error) && record_video(encoder, stream, error);
    }
    if (!encoder->labels.output)
        return ok;
    HashedFile *labels = &encoder->labels;
    hashed_file_close(labels);
    export_record_add_file(encoder->record, encoder->labels_name, labels->size_bytes,
                           &labels->sha256);
    return ok && hashed_file_check(labels, error);
}

bool episode_video_write(void *context, const Output *scratch, json_t *record, Error *error)
{
    const EpisodeVideo *video = context;
    size_t streams_max =
        (size_t)video->format->rig.count * (size_t)__builtin_popcount(video->format->sensors);
    Encoder encoder = {video, scratch, record, memory_new(streams_max, sizeof(Stream))};
    SampleWriter writer = {video->plan, video->format, video->progress, .omit_files = true,
                           &encoder,    add_picture,   add_text};
    bool ok = finish_files(&encoder, samples_write(&writer, video->entry, error), error);
    free(encoder.streams);
    json_object_update_new(record,
                           json_pack("{sI sI sI}", "sample_count", (json_int_t)encoder.frames,
                                     "drawn_sample_count", (json_int_t)writer.samples_drawn,
                                     "gap_count", (json_int_t)encoder.gaps));
    return ok;
}
