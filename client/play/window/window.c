#include "client/play/window/window.h"

#include "client/play/window/devices.h"
#include "client/play/window/fast_mouse.h"
#include "client/util/interrupt.h"
#include "common/base/clock.h"
#include "common/base/text.h"

#define REFRESH_DEFAULT_HZ 60

struct Window {
    SDL_Window *frame;
    SDL_Renderer *renderer; // only puts our pixels on the display
    SDL_Texture *texture;
    Screen screen;
    Devices devices;
    FastMouse fast_mouse;
    bool has_appeared, holds_mouse, was_interrupted;
    int64_t shown_ns;
};

static bool is_set(const char *variable)
{
    const char *value = getenv(variable);
    return value && *value;
}

// Through the environment, because SDL has a hint for the driver only from 2.0.22.
static bool start_driver(const char *name)
{
    setenv("SDL_VIDEODRIVER", name, 1);
    bool ok = SDL_Init(SDL_INIT_VIDEO) == 0;
    unsetenv("SDL_VIDEODRIVER");
    return ok;
}

// Left to itself, SDL settles for a driver that shows nothing.
static bool find_display(Error *error)
{
    bool has_x11 = is_set("DISPLAY"), has_wayland = is_set("WAYLAND_DISPLAY");
    bool is_chosen = is_set("SDL_VIDEODRIVER");
    if (!has_x11 && !has_wayland && !is_chosen)
        return error_failed(error,
                            "there is no display to open a window on. Run this on a desktop, "
                            "with --server or --invite to reach a remote machine");
    bool ok = is_chosen
                  ? SDL_Init(SDL_INIT_VIDEO) == 0
                  : (has_x11 && start_driver("x11")) || (has_wayland && start_driver("wayland"));
    return ok ||
           error_failed(error,
                        "cannot open the display: %s. Check DISPLAY or WAYLAND_DISPLAY, or run "
                        "this on a desktop",
                        SDL_GetError());
}

static void fit_screen(Window *window)
{
    int width, height;
    if (SDL_GetRendererOutputSize(window->renderer, &width, &height) == 0)
        screen_fit(&window->screen, width, height);
}

static bool create_frame(Window *window, int width, int height, bool fullscreen, Error *error)
{
    Uint32 flags = SDL_WINDOW_HIDDEN | SDL_WINDOW_RESIZABLE | SDL_WINDOW_ALLOW_HIGHDPI |
                   (fullscreen ? SDL_WINDOW_FULLSCREEN_DESKTOP : 0);
    window->frame = SDL_CreateWindow("SimTrace", SDL_WINDOWPOS_CENTERED, SDL_WINDOWPOS_CENTERED,
                                     width, height, flags);
    if (window->frame)
        window->renderer = SDL_CreateRenderer(window->frame, -1, SDL_RENDERER_PRESENTVSYNC);
    return window->renderer || error_failed(error, "cannot open a window: %s", SDL_GetError());
}

Window *window_open(int width, int height, bool fullscreen, Error *error)
{
    interrupt_catch();
    SDL_SetHint(SDL_HINT_NO_SIGNAL_HANDLERS, "1");
    SDL_SetHint(SDL_HINT_MOUSE_FOCUS_CLICKTHROUGH, "1");
    SDL_SetHint(SDL_HINT_GAMECONTROLLER_USE_BUTTON_LABELS, "0");
    // Or else some desktops turn their effects off while the window is open.
    SDL_SetHint(SDL_HINT_VIDEO_X11_NET_WM_BYPASS_COMPOSITOR, "0");
    Window *window = memory_new(1, sizeof *window);
    window->screen = screen_create(width, height);
    if (!find_display(error) || !create_frame(window, width, height, fullscreen, error)) {
        window_close(window);
        return NULL;
    }
    // Without it the keyboard and the mouse still work.
    SDL_InitSubSystem(SDL_INIT_GAMECONTROLLER);
    // Or else an input method would offer accents for a key that is held.
    SDL_StopTextInput();
    fast_mouse_install(&window->fast_mouse);
    devices_label_keys(&window->devices, &window->screen);
    fit_screen(window);
    return window;
}

void window_close(Window *window)
{
    if (!window)
        return;
    if (window->renderer)
        SDL_DestroyRenderer(window->renderer);
    if (window->frame)
        SDL_DestroyWindow(window->frame);
    SDL_Quit();
    screen_free(&window->screen);
    free(window);
}

Screen *window_screen(Window *window)
{
    return &window->screen;
}

static void toggle_fullscreen(const Window *window)
{
    bool is_full = SDL_GetWindowFlags(window->frame) & SDL_WINDOW_FULLSCREEN;
    SDL_SetWindowFullscreen(window->frame, is_full ? 0 : SDL_WINDOW_FULLSCREEN_DESKTOP);
}

static bool translate(Window *window, const SDL_Event *event, InputEvent *input_event)
{
    if (event->type == SDL_KEYMAPCHANGED)
        devices_label_keys(&window->devices, &window->screen);
    if (event->type == SDL_QUIT || event->type == SDL_WINDOWEVENT) {
        *input_event =
            (InputEvent){event->type == SDL_QUIT ? INPUT_EVENT_CLOSE : INPUT_EVENT_FOCUS_LOST};
        return event->type == SDL_QUIT || event->window.event == SDL_WINDOWEVENT_FOCUS_LOST ||
               event->window.event == SDL_WINDOWEVENT_MINIMIZED;
    }
    if (!devices_translate(&window->devices, event, input_event))
        return false;
    if (input_event->kind == INPUT_EVENT_PRESS && input_event->button == BUTTON_F11)
        toggle_fullscreen(window);
    int width, height;
    SDL_GetWindowSize(window->frame, &width, &height);
    input_event->x = input_event->x * window->screen.image.width / MAX(width, 1);
    input_event->y = input_event->y * window->screen.image.height / MAX(height, 1);
    return true;
}

bool window_next_input_event(Window *window, InputEvent *input_event)
{
    for (SDL_Event event; SDL_PollEvent(&event);)
        if (translate(window, &event, input_event))
            return true;
    fit_screen(window);
    if (window->was_interrupted || interrupt_check(&(Error){0}))
        return false;
    window->was_interrupted = true;
    *input_event = (InputEvent){INPUT_EVENT_CLOSE};
    return true;
}

static bool fit_texture(Window *window)
{
    const Image *image = &window->screen.image;
    int width = 0, height = 0;
    if (window->texture)
        SDL_QueryTexture(window->texture, NULL, NULL, &width, &height);
    if (width == image->width && height == image->height)
        return true;
    if (window->texture)
        SDL_DestroyTexture(window->texture);
    window->texture = SDL_CreateTexture(window->renderer, SDL_PIXELFORMAT_XRGB8888,
                                        SDL_TEXTUREACCESS_STREAMING, image->width, image->height);
    return window->texture != NULL;
}

static bool present(Window *window)
{
    void *pixels;
    int row_bytes;
    if (!fit_texture(window) || SDL_LockTexture(window->texture, NULL, &pixels, &row_bytes) != 0)
        return false;
    screen_copy_xrgb(&window->screen, pixels, (size_t)row_bytes);
    SDL_UnlockTexture(window->texture);
    if (SDL_RenderCopy(window->renderer, window->texture, NULL, NULL) != 0)
        return false;
    SDL_RenderPresent(window->renderer);
    return true;
}

// Presenting waits for the display, unless the window is covered or the driver cannot.
static void keep_to_display_rate(Window *window)
{
    SDL_DisplayMode mode = {0};
    SDL_GetCurrentDisplayMode(SDL_GetWindowDisplayIndex(window->frame), &mode);
    int64_t period_ns = NS_PER_S / (mode.refresh_rate > 0 ? mode.refresh_rate : REFRESH_DEFAULT_HZ);
    int64_t early_ns = window->shown_ns + period_ns - clock_now_ns();
    if (early_ns > period_ns / 4)
        clock_sleep_ms((int)(early_ns / NS_PER_MS));
    window->shown_ns = clock_now_ns();
}

// Relative mode is raw, unless the person's environment has given SDL one of these hints.
static void hold_mouse(Window *window, bool holds)
{
    bool is_relative = SDL_SetRelativeMouseMode(holds ? SDL_TRUE : SDL_FALSE) == 0;
    bool is_raw = is_relative && !SDL_GetHintBoolean("SDL_MOUSE_RELATIVE_MODE_WARP", SDL_FALSE) &&
                  !SDL_GetHintBoolean("SDL_MOUSE_RELATIVE_SYSTEM_SCALE", SDL_FALSE);
    window->holds_mouse = holds;
    window->screen.mouse_mode = !holds ? MOUSE_UNKNOWN : is_raw ? MOUSE_RAW : MOUSE_ADJUSTED;
}

bool window_show(Window *window, Error *error)
{
    const Screen *screen = &window->screen;
    if (!window->has_appeared)
        SDL_ShowWindow(window->frame);
    window->has_appeared = true;
    if (screen->holds_mouse != window->holds_mouse)
        hold_mouse(window, screen->holds_mouse);
    if (!present(window))
        return error_failed(error, "cannot draw in the window: %s", SDL_GetError());
    if (!text_equal(screen->title, SDL_GetWindowTitle(window->frame)))
        SDL_SetWindowTitle(window->frame, screen->title);
    keep_to_display_rate(window);
    return true;
}
