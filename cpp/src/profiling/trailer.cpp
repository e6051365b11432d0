#include "profiling/trailer.h"

#include <charconv>
#include <cstring>
#include <type_traits>

#include "base/text.h"

namespace etprof::internal {
namespace {

// Every value is followed by a comma, and close() takes the last one back.
class JsonWriter {
 public:
  explicit JsonWriter(std::string& text) : text_(text) {}

  void open(char bracket) { text_ += bracket; }
  void close(char bracket) {
    if (text_.back() == ',') text_.pop_back();
    (text_ += bracket) += ',';
  }
  [[gnu::noinline]] void key(std::string_view name) { (text_ += json_string(name)) += ':'; }

  [[gnu::noinline]] void value(const std::string& text) { literal(json_string(text)); }
  void value(bool flag) { literal(flag ? "true" : "false"); }
  [[gnu::noinline]] void value(int64_t number) {
    char digits[20];
    const char* end = std::to_chars(digits, digits + sizeof digits, number).ptr;
    literal({digits, static_cast<size_t>(end - digits)});
  }
  // printf writes the decimal mark of the app's locale, which JSON does not allow.
  void value(double number) {
    std::string text = format("%.15g", number);
    const size_t mark = text.find_first_not_of("0123456789e+-");
    if (mark != text.npos) text.replace(mark, text.find_first_of("0123456789", mark) - mark, ".");
    literal(text);
  }
  void value(const trailer::Labels& labels) {
    open('{');
    for (const auto& [name, text] : labels) {
      key(name);
      value(text);
    }
    close('}');
  }
  template <typename T>
  void value(const std::optional<T>& maybe) {
    maybe ? value(*maybe) : literal("null");
  }
  template <typename T>
  void value(const std::vector<T>& items) {
    open('[');
    for (const T& item : items) value(item);
    close(']');
  }
  template <typename Object>
  void value(const Object& object) {
    open('{');
    members(object);
    close('}');
  }

  template <typename Object>
  void members(const Object& object) {
    Object::for_each_key([&](const char* name, auto member) {
      // There may be a thousand contexts, and most of their keys say nothing.
      if constexpr (std::is_same_v<Object, trailer::Context>) {
        static const Object& blank = *new Object;
        if (object.*member == blank.*member) return;
      }
      key(name);
      value(object.*member);
    });
  }

 private:
  [[gnu::noinline]] void literal(std::string_view text) { (text_ += text) += ','; }

  std::string& text_;
};

trailer::RunRow row_of(const Run& run) {
  trailer::RunRow row;
  row.method = run.method;
  row.context = run.context;
  row.thread = run.facts.thread;
  row.cpu_ns = run.facts.cpu_ns;
  row.error = run.facts.error;
  row.sequence = run.facts.sequence;
  row.position = run.facts.position;
  row.clock_shift_ms = run.facts.clock_shift_ms;
  return row;
}

}  // namespace

std::string write_trailer(const trailer::Capture& capture, const std::vector<const Run*>& runs) {
  std::string text = R"(ETPF........{"time_unit":"ns",)";
  JsonWriter json(text);
  json.members(capture);
  json.key("runs");
  json.open('{');
  trailer::RunRow::for_each_key([&](const char* name, int64_t trailer::RunRow::* column) {
    json.key(name);
    json.open('[');
    for (const Run* run : runs) json.value(row_of(*run).*column);
    json.close(']');
  });
  json.close('}');
  text.back() = '}';
  // These take the place of the dots.
  const uint32_t numbers[] = {trailer::kVersion, static_cast<uint32_t>(text.size() - 12)};
  std::memcpy(&text[4], numbers, sizeof numbers);
  return text;
}

}  // namespace etprof::internal
