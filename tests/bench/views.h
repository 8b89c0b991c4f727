// The cameras and the timer that the benchmarks of drawing share.
#pragma once

#include <stdlib.h>
#include <time.h>

#include "common/model/camera.h"

#define POSE_COUNT 55 // the images of one episode
#define MAZE_ROOM_CM 600

// Microseconds of this thread's CPU time since the last call.
static inline double lap_us(double *last_us)
{
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    double before_us = *last_us;
    *last_us = (double)now.tv_sec * 1e6 + (double)now.tv_nsec / 1e3;
    return *last_us - before_us;
}

// Weaves down the course, never quite level: a level view of upright walls compresses unfairly
// well.
static inline Camera along_the_course(int pose)
{
    SinCos weave = sin_cos_deg(pose * 23.0);
    Vec3 position_cm = {100 + 2900.0 * pose / POSE_COUNT, 60 * weave.sin, 162.15};
    return (Camera){position_cm, 4 * sin_cos_deg(pose * 37.0 + 10).sin, 25 * weave.cos};
}

// From each of its 4 x 4 rooms, clear of the column that may stand in the middle.
static inline Camera through_the_maze(int pose)
{
    int row = pose % 4, column = pose / 4 % 4;
    Vec3 position_cm = {row * MAZE_ROOM_CM + 220, column * MAZE_ROOM_CM + 370, 162.15};
    return (Camera){position_cm, 4 * sin_cos_deg(pose * 37.0 + 10).sin, pose * 47.0};
}

static inline int compare_doubles(const void *left, const void *right)
{
    double a = *(const double *)left, b = *(const double *)right;
    return (a > b) - (a < b);
}

static inline double median_image_us(double *rounds_us, size_t count)
{
    qsort(rounds_us, count, sizeof(double), compare_doubles);
    return rounds_us[count / 2] / POSE_COUNT;
}
