// Turns any sensor into colours, for a person to look at.
#pragma once

#include "client/dataset/draw/depth_colormap.h"
#include "client/play/hud.h"

// What an image must have for a picture of the sensor.
SensorSet sensor_picture_inputs(Sensor sensor);

// Replaces the image's RGB, or draws over it. `fov_deg` is the image's.
void sensor_picture_paint(const Image *image, Sensor sensor, double fov_deg,
                          const DepthColormap *colormap);

// Adds the sensor's name and the meaning of its colours, or its numbers if it is a matrix. RGB
// needs none.
void sensor_picture_describe(const Image *image, Sensor sensor, HudLines *lines);
