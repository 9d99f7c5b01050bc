#include "base/base64.h"

#include <stdint.h>
#include <string.h>

static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";

void base64_encode(Buffer *text, const void *bytes, size_t length)
{
    const unsigned char *in = bytes;
    const size_t size = (length + 2) / 3 * 4;
    char *out = buffer_reserve(text, size);
    for (size_t at = 0; at < length; at += 3, out += 4) {
        const size_t left = length - at;
        const uint32_t group = (uint32_t)in[at] << 16 | (left > 1 ? (uint32_t)in[at + 1] << 8 : 0) |
                               (left > 2 ? in[at + 2] : 0U);
        out[0] = digits[group >> 18];
        out[1] = digits[group >> 12 & 63];
        out[2] = (char)(left > 1 ? digits[group >> 6 & 63] : '=');
        out[3] = (char)(left > 2 ? digits[group & 63] : '=');
    }
    buffer_advance(text, size);
}

bool base64_decode(Buffer *bytes, const char *text)
{
    uint32_t pending = 0;
    unsigned bits = 0;
    for (; *text && *text != '='; text++) {
        if (*text == '\n' || *text == '\r')
            continue;
        const char *digit = strchr(digits, *text);
        if (!digit)
            return false;
        pending = pending << 6 | (uint32_t)(digit - digits);
        bits += 6;
        if (bits >= 8) {
            bits -= 8;
            buffer_append_char(bytes, (char)(pending >> bits & 0xff));
        }
    }
    return bits < 6 && text[strspn(text, "=\r\n")] == '\0';
}
