// The least that some parts of recording could cost on this machine, as JSON, in microseconds of
// CPU time for one go. It writes files into the current folder.
#include <arpa/inet.h>
#include <fcntl.h>
#include <lauxlib.h>
#include <lualib.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>
#ifdef HAVE_ISAL
#include <isa-l/igzip_lib.h>
#endif

#include "common/base/text.h"
#include "common/codec/msgpack_io.h"
#include "proto/wire/limits.h"

#define REPEATS 2000
#define IMAGE_BYTES (320 * 180 * 5) // RGB and depth
#define FILE_BYTES 13000

static uint8_t pixels[IMAGE_BYTES];
static int loopback;

static void require(bool ok)
{
    if (!ok) {
        perror("limits");
        exit(1);
    }
}

static void open_lua(int turn)
{
    (void)turn;
    lua_State *lua = luaL_newstate();
    luaL_openlibs(lua);
    lua_close(lua);
}

static void encode_and_parse_24_numbers(int turn)
{
    static Bytes bytes;
    bytes.count = 0;
    wire_put_array(&bytes, 24);
    for (int i = 0; i < 24; i++)
        wire_put_double(&bytes, turn + i);
    Document document;
    Error error;
    require(document_parse(&document, bytes_span(&bytes), &error));
    document_free(&document);
}

static void send_and_receive_datagram(int turn)
{
    (void)turn;
    require(send(loopback, pixels, BATCH_MAX_BYTES, 0) == BATCH_MAX_BYTES &&
            recv(loopback, pixels, BATCH_MAX_BYTES, 0) == BATCH_MAX_BYTES);
}

static void fill_image(int turn)
{
    for (size_t at = 0; at < IMAGE_BYTES; at += 160)
        memset(pixels + at, turn + (int)(at / 1600), 160);
}

#ifdef HAVE_ISAL
static void compress_flat_image(int turn)
{
    (void)turn;
    static struct isal_zstream stream;
    static uint8_t compressed[IMAGE_BYTES];
    isal_deflate_stateless_init(&stream);
    stream.gzip_flag = IGZIP_ZLIB;
    stream.end_of_stream = 1;
    stream.next_in = pixels;
    stream.next_out = compressed;
    stream.avail_in = stream.avail_out = IMAGE_BYTES;
    require(isal_deflate_stateless(&stream) == COMP_OK);
}
#endif

static void write_file(int turn)
{
    char name[32];
    TEXT_FORMAT(name, "%06d.bin", turn);
    int file = open(name, O_WRONLY | O_CREAT | O_EXCL, 0666);
    require(file >= 0 && write(file, pixels, FILE_BYTES) == FILE_BYTES && close(file) == 0);
}

static void connect_loopback_to_itself(void)
{
    struct sockaddr_in address = {AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    socklen_t size = sizeof address;
    loopback = socket(AF_INET, SOCK_DGRAM, 0);
    require(bind(loopback, (struct sockaddr *)&address, size) == 0 &&
            getsockname(loopback, (struct sockaddr *)&address, &size) == 0 &&
            connect(loopback, (struct sockaddr *)&address, size) == 0);
}

int main(void)
{
    static const struct {
        const char *name;
        void (*run)(int turn);
    } JOBS[] = {
        {"lua", open_lua},
        {"numbers", encode_and_parse_24_numbers},
        {"datagram", send_and_receive_datagram},
        {"fill", fill_image},
#ifdef HAVE_ISAL
        {"deflate", compress_flat_image},
#endif
        {"file", write_file},
    };
    connect_loopback_to_itself();
    for (size_t i = 0; i < COUNT_OF(JOBS); i++) {
        clock_t started = clock();
        for (int turn = 0; turn < REPEATS; turn++)
            JOBS[i].run(turn);
        printf("%s\"%s\": %g", i ? ", " : "{", JOBS[i].name,
               (double)(clock() - started) / CLOCKS_PER_SEC * 1e6 / REPEATS);
    }
    puts("}");
    return 0;
}
