#include "step.h"

#include <cctype>
#include <iterator>
#include <sstream>
#include <stdexcept>

#include "base/atomic_file.h"
#include "base/text.h"

namespace etprof::job {
namespace {

std::string unescape(const std::string& text) {
  std::string plain;
  for (size_t i = 0; i < text.size(); ++i) {
    if (text[i] == '%') {
      plain += static_cast<char>(std::stoi(text.substr(i + 1, 2), nullptr, 16));
      i += 2;
    } else {
      plain += text[i] == '+' ? ' ' : text[i];
    }
  }
  return plain;
}

}  // namespace

Step::Step(const std::string& line) {
  std::istringstream stream(line);
  std::getline(stream, kind_, ' ');
  for (std::string field; std::getline(stream, field, '&');) {
    const size_t equals = field.find('=');
    fields_.emplace_back(field.substr(0, equals), unescape(field.substr(equals + 1)));
  }
}

std::vector<std::string> Step::list(const std::string& name) const {
  std::vector<std::string> values;
  for (const auto& [key, value] : fields_) {
    if (key == name) values.push_back(value);
  }
  return values;
}

std::string Step::text(const std::string& name) const {
  const std::vector<std::string> values = list(name);
  if (values.empty()) {
    throw std::invalid_argument("The step " + kind_ + " lacks " + name +
                                ". The harness and the runner are of different versions.");
  }
  return values[0];
}

int64_t Step::number(const std::string& name) const { return std::stoll(text(name)); }

std::vector<int64_t> to_numbers(const std::string& text) {
  std::istringstream stream(text);
  return {std::istream_iterator<int64_t>(stream), std::istream_iterator<int64_t>()};
}

std::string from_numbers(const int64_t* numbers, size_t count) {
  std::string text;
  for (size_t i = 0; i < count; ++i) internal::append_item(text, std::to_string(numbers[i]), " ");
  return text;
}

Reply::Reply(const std::string& folder, size_t place)
    : stem_(folder + "/" + std::to_string(place) + ".") {}

void Reply::put(const std::string& name, const std::string& value) {
  internal::append_item(line_, name + "=", "&");
  for (const unsigned char c : value) {
    line_ += std::isalnum(c) ? std::string(1, c) : internal::format("%%%02X", c);
  }
}

void Reply::write_times(size_t index, const std::vector<int64_t>& times) const {
  // Every processor that ExecuTorch runs on is little-endian.
  internal::write_atomically(file(std::to_string(index) + ".times"), times.data(),
                             times.size() * sizeof(int64_t));
}

}  // namespace etprof::job
