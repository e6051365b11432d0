// Building messages and JSON from bytes that a file or a backend supplied.
#pragma once

#include <string>
#include <string_view>

namespace etprof::internal {

[[gnu::format(printf, 1, 2)]] std::string format(const char* pattern, ...);

// Replaces each NUL, and each byte that is not part of valid UTF-8, by '?'. The length stays.
void make_valid_utf8(char* bytes, size_t size);
std::string valid_utf8(std::string_view bytes);

// With its quotes; at most 6 bytes for each byte of `text`, plus 2.
std::string json_string(std::string_view text);

// What follows the last slash.
std::string file_name(std::string_view path);

// Appends `item`, after `separator` unless `list` is empty.
void append_item(std::string& list, std::string_view item, std::string_view separator = ", ");

}  // namespace etprof::internal
