// The cleaning of text from files and backends.
#include "base/text.h"

#include <algorithm>

#include "fuzz.h"

using namespace etprof::internal;

void fuzz(std::string_view bytes) {
  const std::string text = valid_utf8(bytes);
  require(text.size() == bytes.size() && valid_utf8(text) == text);
  const std::string json = json_string(bytes);
  require(json.size() <= 6 * bytes.size() + 2);
  require(std::none_of(json.begin(), json.end(), [](uint8_t c) { return c < 0x20 || c > 0xF4; }));
}
