#include "client/pubg/fetch/https.h"

#include <curl/curl.h>
#include <errno.h>
#include <inttypes.h>

#include "build_info.h"
#include "client/util/interrupt.h"
#include "common/base/clock.h"
#include "common/base/files.h"
#include "common/base/log.h"
#include "common/base/text.h"

#define SILENCE_MAX_S 30L
#define RATE_LIMIT_PERIOD_S 60
#define INTERRUPT_CHECK_MS 100

// The response headers that say how long to wait. Each is empty if it was not sent.
typedef struct RateHeaders {
    char date[64], reset[64], retry_after[64];
} RateHeaders;

typedef struct Transfer {
    const Request *request;
    CURL *curl;
    CURLU *url;
    struct curl_slist *headers;
    size_t bytes;
    RateHeaders rate;
    Error *error; // of a callback
} Transfer;

// Where it may go

static bool part_is(CURLU *url, CURLUPart part, const char *expected)
{
    char *text = NULL;
    curl_url_get(url, part, &text, CURLU_DEFAULT_PORT);
    bool is_equal = strcasecmp(text ? text : "", expected) == 0;
    curl_free(text);
    return is_equal;
}

// libcurl is given the parsed URL that was checked, so the two cannot read it differently.
static bool aim(Transfer *transfer, const char *text, Error *error)
{
    const Site *site = transfer->request->site;
    CURLU *url = transfer->url;
    char port[16];
    TEXT_FORMAT(port, "%d", site->port);
    curl_url_set(url, CURLUPART_URL, NULL, 0);
    if (text && curl_url_set(url, CURLUPART_URL, text, 0) == CURLUE_OK &&
        part_is(url, CURLUPART_SCHEME, "https") && part_is(url, CURLUPART_HOST, site->host) &&
        part_is(url, CURLUPART_PORT, port) && part_is(url, CURLUPART_USER, "") &&
        part_is(url, CURLUPART_PASSWORD, ""))
        return true;
    return error_failed(error, "refusing an address that is not on https://%s:%d", site->host,
                        site->port);
}

// One exchange

static long status_of(const Transfer *transfer)
{
    long status = 0;
    curl_easy_getinfo(transfer->curl, CURLINFO_RESPONSE_CODE, &status);
    return status;
}

static bool keep(Transfer *transfer, Span bytes, Error *error)
{
    const Request *request = transfer->request;
    transfer->bytes += bytes.size;
    if (transfer->bytes > request->max_bytes)
        return error_failed(error, "%s sent more than %zu MB", request->site->host,
                            request->max_bytes / 1000000);
    if (status_of(transfer) != 200)
        return true;
    if (!request->body)
        return file_write_all(request->file, bytes) ||
               error_failed(error, "cannot write the download: %s", strerror(errno));
    bytes_append(request->body, bytes.data, bytes.size);
    return true;
}

static size_t on_bytes(char *data, size_t one, size_t size, void *context)
{
    (void)one;
    Transfer *transfer = context;
    return keep(transfer, (Span){(const uint8_t *)data, size}, transfer->error) ? size : 0;
}

// libcurl keeps the headers itself only from 7.83.
static size_t on_header(char *data, size_t one, size_t size, void *context)
{
    (void)one;
    RateHeaders *rate = context;
    char line[128], name[32], value[64];
    TEXT_FORMAT(line, "%.*s", (int)MIN(size, sizeof line - 1), data);
    if (sscanf(line, "%31[^:]: %63[^\r\n]", name, value) != 2)
        return size;
    for (size_t end = strlen(value); end > 0 && strchr(" \t", value[end - 1]); end--)
        value[end - 1] = '\0';
    if (strcasecmp(name, "Date") == 0)
        TEXT_COPY(rate->date, value);
    else if (strcasecmp(name, "X-RateLimit-Reset") == 0)
        TEXT_COPY(rate->reset, value);
    else if (strcasecmp(name, "Retry-After") == 0)
        TEXT_COPY(rate->retry_after, value);
    return size;
}

static int on_progress(void *context, curl_off_t to_receive, curl_off_t received,
                       curl_off_t to_send, curl_off_t sent)
{
    (void)to_receive, (void)received, (void)to_send, (void)sent;
    return !interrupt_check(((Transfer *)context)->error);
}

static void configure(Transfer *transfer)
{
    const Request *request = transfer->request;
    CURL *curl = transfer->curl;
    transfer->headers = curl_slist_append(NULL, "Accept: application/vnd.api+json");
    curl_easy_setopt(curl, CURLOPT_HTTPHEADER, transfer->headers);
    curl_easy_setopt(curl, CURLOPT_CURLU, transfer->url);
    curl_easy_setopt(curl, CURLOPT_USERAGENT, "simtrace/" BUILD_VERSION);
    curl_easy_setopt(curl, CURLOPT_ACCEPT_ENCODING, "gzip");
    curl_easy_setopt(curl, CURLOPT_HTTP_CONTENT_DECODING, (long)(request->body != NULL));
    curl_easy_setopt(curl, CURLOPT_CONNECTTIMEOUT, SILENCE_MAX_S);
    curl_easy_setopt(curl, CURLOPT_LOW_SPEED_TIME, SILENCE_MAX_S);
    curl_easy_setopt(curl, CURLOPT_LOW_SPEED_LIMIT, 1L);
    curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, on_bytes);
    curl_easy_setopt(curl, CURLOPT_WRITEDATA, transfer);
    curl_easy_setopt(curl, CURLOPT_HEADERFUNCTION, on_header);
    curl_easy_setopt(curl, CURLOPT_HEADERDATA, &transfer->rate);
    curl_easy_setopt(curl, CURLOPT_XFERINFOFUNCTION, on_progress);
    curl_easy_setopt(curl, CURLOPT_XFERINFODATA, transfer);
    curl_easy_setopt(curl, CURLOPT_NOPROGRESS, 0L);
    if (request->key) {
        curl_easy_setopt(curl, CURLOPT_HTTPAUTH, CURLAUTH_BEARER);
        curl_easy_setopt(curl, CURLOPT_XOAUTH2_BEARER, request->key);
    }
    if (request->site->certificate) {
        curl_easy_setopt(curl, CURLOPT_CAINFO, request->site->certificate);
        curl_easy_setopt(curl, CURLOPT_CAPATH, NULL);
        curl_easy_setopt(curl, CURLOPT_PROXY, "");
    }
}

static bool exchange(Transfer *transfer, Error *error)
{
    transfer->bytes = 0;
    transfer->rate = (RateHeaders){0};
    error->kind = ERROR_NONE;
    CURLcode code = curl_easy_perform(transfer->curl);
    if (code != CURLE_OK && error->kind == ERROR_NONE)
        error_set(error, ERROR_FAILED,
                  "the request to %s failed: %s. Check the connection, and try again",
                  transfer->request->site->host, curl_easy_strerror(code));
    return code == CURLE_OK;
}

// Waiting

// The reset is a time on the server's clock, which need not agree with ours.
static int64_t seconds_to_wait(const Transfer *transfer)
{
    int64_t reset_s, after_s, now_s = curl_getdate(transfer->rate.date, NULL);
    if (now_s < 0)
        now_s = clock_utc_ms() / 1000;
    if (text_to_int(transfer->rate.reset, &reset_s))
        return reset_s > now_s ? reset_s - now_s : 1;
    if (text_to_int(transfer->rate.retry_after, &after_s))
        return MAX(after_s, 1);
    return RATE_LIMIT_PERIOD_S;
}

static bool wait_as_told(const Transfer *transfer, int waits, Error *error)
{
    const char *host = transfer->request->site->host;
    int64_t wait_s = seconds_to_wait(transfer);
    if (waits == HTTPS_WAITS_MAX)
        return error_failed(error,
                            "%s still limits the rate of requests (429) after %d waits. Try again "
                            "when nothing else is using the key",
                            host, waits);
    if (wait_s > HTTPS_WAIT_MAX_S)
        return error_failed(error,
                            "%s limits the rate of requests (429). Try again in %" PRId64 " s",
                            host, wait_s);
    log_line("%s limits the rate of requests. Waiting %" PRId64 " s", host, wait_s);
    for (int64_t until_ns = clock_now_ns() + wait_s * NS_PER_S; clock_now_ns() < until_ns;) {
        if (!interrupt_check(error))
            return false;
        clock_sleep_ms(INTERRUPT_CHECK_MS);
    }
    return true;
}

// libcurl is never asked to follow a redirect, because it would do so to any host.
static bool follow_redirect(Transfer *transfer, int redirects, Error *error)
{
    char *target = NULL;
    curl_easy_getinfo(transfer->curl, CURLINFO_REDIRECT_URL, &target);
    if (redirects == HTTPS_REDIRECTS_MAX)
        return error_failed(error, "%s redirected more than %d times",
                            transfer->request->site->host, redirects);
    return aim(transfer, target, error);
}

static bool get_with_retries(Transfer *transfer, long *status, Error *error)
{
    int waits = 0, redirects = 0;
    bool ok = aim(transfer, transfer->request->url, error);
    while (ok && exchange(transfer, error)) {
        *status = status_of(transfer);
        if (*status == 429)
            ok = wait_as_told(transfer, waits++, error);
        else if (*status / 100 == 3)
            ok = follow_redirect(transfer, redirects++, error);
        else
            return true;
    }
    return false;
}

bool https_get(const Request *request, long *status, Error *error)
{
    Transfer transfer = {request, curl_easy_init(), curl_url(), .error = error};
    bool ok = (transfer.curl && transfer.url) || error_failed(error, "cannot start libcurl");
    if (ok)
        configure(&transfer);
    ok = ok && get_with_retries(&transfer, status, error);
    curl_easy_cleanup(transfer.curl);
    curl_url_cleanup(transfer.url);
    curl_slist_free_all(transfer.headers);
    return ok;
}
