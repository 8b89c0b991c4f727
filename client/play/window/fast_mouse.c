#include "client/play/window/fast_mouse.h"

#include <SDL_syswm.h>

#if defined(SDL_VIDEO_DRIVER_X11) && __has_include(<X11/extensions/XInput2.h>)
#include <X11/extensions/XInput2.h>

static void on_raw_motion(FastMouse *mouse, const XIRawEvent *raw)
{
    double report[2] = {0};
    const double *value = raw->raw_values;
    for (int axis = 0; axis < 2 && raw->valuators.mask_len > 0; axis++)
        if (XIMaskIsSet(raw->valuators.mask, axis))
            report[axis] = *value++;
    bool is_same = raw->time == mouse->report_ms && report[0] == mouse->report[0] &&
                   report[1] == mouse->report[1];
    if (mouse->has_moved || !is_same)
        *mouse = (FastMouse){mouse->motion,
                             .report_ms = raw->time,
                             {report[0], report[1]},
                             .gave_motion = mouse->has_moved};
    else if (mouse->gave_motion && ++mouse->drops % 2 == 0)
        SDL_PeepEvents(&mouse->motion, 1, SDL_ADDEVENT, 0, 0);
}

// SDL shows each report here just after any motion that it made of it, and then frees the report.
static int filter_event(void *object, SDL_Event *event)
{
    FastMouse *mouse = object;
    if (event->type == SDL_MOUSEMOTION) {
        mouse->motion = *event;
        mouse->has_moved = SDL_GetRelativeMouseMode();
    }
    if (event->type != SDL_SYSWMEVENT)
        return true;
    const XGenericEventCookie *cookie = &event->syswm.msg->msg.x11.event.xcookie;
    if (cookie->type == GenericEvent && cookie->evtype == XI_RawMotion && cookie->data)
        on_raw_motion(mouse, cookie->data);
    return false;
}

void fast_mouse_install(FastMouse *mouse)
{
    if (SDL_strcmp(SDL_GetCurrentVideoDriver(), "x11") != 0)
        return;
    SDL_SetEventFilter(filter_event, mouse);
    SDL_EventState(SDL_SYSWMEVENT, SDL_ENABLE);
}
#else
void fast_mouse_install(FastMouse *mouse)
{
    (void)mouse;
}
#endif
