#include "client/dataset/report/viewer_files.h"

#include "client/dataset/report/viewer/address.js.h"
#include "client/dataset/report/viewer/axes.js.h"
#include "client/dataset/report/viewer/elements.js.h"
#include "client/dataset/report/viewer/episode_list.js.h"
#include "client/dataset/report/viewer/event_list.js.h"
#include "client/dataset/report/viewer/map.js.h"
#include "client/dataset/report/viewer/pictures.js.h"
#include "client/dataset/report/viewer/timeline.js.h"
#include "client/dataset/report/viewer/viewer.css.h"
#include "client/dataset/report/viewer/viewer.js.h"

// elements.js comes first, because it turns on strict mode.
static const char *const SCRIPTS[] = {
    EMBEDDED_ELEMENTS_JS,     EMBEDDED_ADDRESS_JS,    EMBEDDED_AXES_JS,
    EMBEDDED_EPISODE_LIST_JS, EMBEDDED_EVENT_LIST_JS, EMBEDDED_MAP_JS,
    EMBEDDED_PICTURES_JS,     EMBEDDED_TIMELINE_JS,   EMBEDDED_VIEWER_JS,
};

void viewer_files_append(Bytes *style, Bytes *script)
{
    bytes_append_text(style, EMBEDDED_VIEWER_CSS);
    for (size_t i = 0; i < COUNT_OF(SCRIPTS); i++)
        bytes_append_text(script, SCRIPTS[i]);
}
