// Preloaded into simtrace-play, this plugs in one of SDL's virtual gamepads and works it. It takes
// lines from the pipe that VIRTUAL_PAD names: "plug", "unplug", "axis N VALUE" or "button N VALUE".
#include <SDL.h>
#include <dlfcn.h>
#include <fcntl.h>

static void obey(char *line)
{
    static SDL_Joystick *pad;
    static int device;
    char *rest = line + strcspn(line, " ");
    int number = (int)strtol(rest, &rest, 10), value = (int)strtol(rest, NULL, 10);
    if (line[0] == 'p') {
        device = SDL_JoystickAttachVirtual(SDL_JOYSTICK_TYPE_GAMECONTROLLER,
                                           SDL_CONTROLLER_AXIS_MAX, SDL_CONTROLLER_BUTTON_MAX, 0);
        pad = SDL_JoystickOpen(device);
    } else if (line[0] == 'u') {
        SDL_JoystickDetachVirtual(device);
    } else if (line[0] == 'a') {
        SDL_JoystickSetVirtualAxis(pad, number, (Sint16)value);
    } else {
        SDL_JoystickSetVirtualButton(pad, number, (Uint8)value);
    }
}

// One line for each picture, because SDL notices only where a control is when it looks.
int SDL_PollEvent(SDL_Event *event)
{
    static FILE *orders;
    int (*poll_event)(SDL_Event *) = dlsym(RTLD_NEXT, "SDL_PollEvent");
    if (poll_event(event))
        return 1;
    const char *path = getenv("VIRTUAL_PAD");
    if (!orders && path)
        orders = fdopen(open(path, O_RDWR | O_NONBLOCK), "r");
    char line[64];
    if (orders && fgets(line, sizeof line, orders))
        obey(line);
    return 0;
}
