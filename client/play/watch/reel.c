#include "client/play/watch/reel.h"

#include "client/dataset/check/check.h"
#include "client/play/watch/between.h"
#include "common/render/png_decoder.h"
#include "common/store/layout.h"

bool reel_load(Reel *reel, const Source *source, const char *name)
{
    reel_free(reel);
    Reading *reading = &reel->reading;
    const Episode *episode = &reading->episode;
    source_read(source, name, reading);
    check_rows(reading);
    if (!reading_is_valid(reading, reading->was_read ? ERROR_FAILED : ERROR_INPUT, &reel->fault))
        return false;
    if (episode->row.frame_count == 0)
        return error_failed(&reel->fault, "%s has no frames to show", name);
    reel->panel = panel_create(episode);
    reel->image_frame = -1;
    if (episode_is_foreign(&episode->row))
        return true;
    reel->stage = stage_create(episode, &reel->fault);
    reel->next_stage = reel->stage ? stage_create(episode, &reel->fault) : NULL;
    return reel->next_stage != NULL;
}

void reel_free(Reel *reel)
{
    stage_destroy(reel->stage);
    stage_destroy(reel->next_stage);
    scene_free(&reel->scratch);
    reading_free(&reel->reading);
    image_free(&reel->image);
    array_free(&reel->file);
    *reel = (Reel){0};
}

Camera reel_camera(const Reel *reel, double frame)
{
    const FrameRows *frames = &reel->reading.episode.rows.frames;
    size_t before = (size_t)frame, after = MIN(before + 1, frames->count - 1);
    return camera_between(pawn_camera(&frames->items[before].state),
                          pawn_camera(&frames->items[after].state), frame - (double)before);
}

const Scene *reel_scene(Reel *reel, double frame)
{
    int32_t before = (int32_t)frame,
            after = MIN(before + 1, reel->reading.episode.row.frame_count - 1);
    return scene_between(stage_seek(reel->stage, before), stage_seek(reel->next_stage, after),
                         frame - before, &reel->scratch);
}

static bool load_sensor(Reel *reel, Sensor sensor)
{
    Image *image = &reel->image;
    Error *fault = &reel->image_fault;
    ImageName name = layout_image_name(sensor, reel->image_frame);
    size_t max_bytes = png_file_max_bytes(image->width, image->height);
    bool (*decode)(Span, Image *, Error *) =
        sensor == SENSOR_RGB ? png_decode_rgb : png_decode_depth;
    return (reading_load_file(&reel->reading, name.text, max_bytes, &reel->file, fault) &&
            decode(bytes_span(&reel->file), image, fault)) ||
           error_failed(fault, "%s %s", name.text, fault->message);
}

const Image *reel_image(Reel *reel, int32_t sim_frame)
{
    CaptureSettings capture = reel->reading.episode.row.setup.capture;
    if (capture.every == 0 || !reel->reading.folder.text[0]) {
        error_set(&reel->image_fault, ERROR_FAILED,
                  "This episode has no images here. None can be drawn, because another engine "
                  "recorded it.");
        return NULL;
    }
    if (!reel->image.rgb)
        reel->image = image_create(capture.width, capture.height);
    int32_t wanted = sim_frame - sim_frame % capture.every;
    if (wanted != reel->image_frame) {
        reel->image_frame = wanted;
        reel->image_fault = (Error){0};
        if (load_sensor(reel, SENSOR_RGB))
            load_sensor(reel, SENSOR_DEPTH);
    }
    return reel->image_fault.kind == ERROR_NONE ? &reel->image : NULL;
}
