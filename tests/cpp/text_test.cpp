// Text on its way to JNI and JSON, and the log that explains errors.
#include "base/text.h"

#include <thread>

#include "base/log.h"
#include "etprof/runtime.h"
#include "support/models.h"

namespace etprof::test {
namespace {

using internal::log_line;

TEST("only what is not UTF-8 is replaced") {
  using internal::valid_utf8;
  CHECK(valid_utf8("é€🌍") == "é€🌍");
  CHECK(valid_utf8({"a\0b", 3}) == "a?b");
  CHECK(valid_utf8("\xC0\x80 \xE0\x80\x80") == "?? ???");  // Overlong.
  CHECK(valid_utf8("\xED\xA0\x80") == "???");              // A surrogate.
  CHECK(valid_utf8("\xF4\x90\x80\x80") == "????");         // Above U+10FFFF.
  CHECK(valid_utf8("\xE2\x82 \xF0\x9F") == "?? ??");       // Cut short.
}

TEST("a reason holds this thread's distinct errors since the mark") {
  log_line('E', "earlier");
  const internal::LogMark mark;
  log_line('E', "cause\n");
  std::thread([] { log_line('E', "another thread's"); }).join();
  log_line('I', "remark");
  log_line('E', "arg 0 with type id 1");
  log_line('E', "cause");
  log_line('E', "effect");
  CHECK(mark.reason() == "cause; effect");
}

TEST("a line that is cut inside a character stays valid") {
  log_line('E', "%s€", std::string(253, 'x').c_str());
  CHECK(recent_log().back() == "E " + std::string(253, 'x') + "??");
}

}  // namespace
}  // namespace etprof::test
