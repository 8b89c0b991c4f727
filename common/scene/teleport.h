#pragma once

// An actor that goes further than this in one frame has been teleported. It takes nobody along, and
// has no velocity.
#define PLATFORM_STEP_MAX_CM 150.0
