// The store browser's list: filters, search words, order and paging, as SQL. Both functions return
// NULL on failure, and give up after BROWSE_QUERY_TIMEOUT_S or when the request is abandoned.
#pragma once

#include "client/web/store_browser/request.h"

// One page of `episodes`, and the `total` that match.
json_t *episode_search_json(const char *store, const BrowseRequest *request, Error *error);

// For each filter that has a menu, the values that the store has.
json_t *episode_search_choices_json(const char *store, const BrowseRequest *request, Error *error);
