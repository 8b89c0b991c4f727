// The store browser's limits. docs/reference/limits.md lists them.
#pragma once

#define BROWSE_CONNECTIONS_MAX 256
#define BROWSE_QUERY_TIMEOUT_S 10
#define BROWSE_QUERY_MEMORY_MAX_BYTES (512 * 1024 * 1024)
#define BROWSE_CHOICES_MAX 500 // in each filter's menu
#define BROWSE_PICTURE_SIDE_MAX 1920

// What one answer holds. The page asks again for the rest.
#define BROWSE_PAGE_EPISODES_MAX 200
#define BROWSE_PART_FRAMES_MAX 3600
#define BROWSE_EVENT_FRAMES_MAX 18000
#define BROWSE_EVENTS_MAX 20000
