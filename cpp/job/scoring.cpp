#include "scoring.h"

#include <algorithm>
#include <cmath>
#include <fstream>
#include <stdexcept>

#include "base/atomic_file.h"
#include "tensor_text.h"

namespace etprof::job {
namespace {

// The logits after each token of a window, from as few calls as the model allows.
class WindowReader {
 public:
  WindowReader(Feeder& feeder, const std::vector<int64_t>& tokens, bool has_every_row)
      : feeder_(feeder), tokens_(tokens), has_every_row_(has_every_row) {}
  ~WindowReader() { feeder_.release(); }

  // Ask in ascending order.
  Logits after(int64_t token) {
    const int64_t end = has_every_row_ ? static_cast<int64_t>(tokens_.size()) - 1 : token + 1;
    while (fed_ <= token) {
      begin_ = feeder_.is_cached() ? fed_ : 0;
      fed_ = std::min(begin_ + feeder_.piece(), end);
      feeder_.feed(&tokens_[begin_], fed_ - begin_, begin_);
    }
    return feeder_.logits(token - begin_);
  }

 private:
  Feeder& feeder_;
  const std::vector<int64_t>& tokens_;
  bool has_every_row_;
  int64_t begin_ = 0;
  int64_t fed_ = 0;
};

// Logits that were computed elsewhere, one row after another.
class FileReader {
 public:
  FileReader(const Step& step, int64_t classes)
      : path_(step.text("reference_file")),
        file_(path_, std::ios::binary),
        dtype_(static_cast<DType>(step.number("reference_dtype"))),
        classes_(classes),
        row_(classes * element_size(dtype_), '\0') {
    file_.seekg(step.number("reference_offset"));
  }

  Logits next() {
    if (!file_.read(row_.data(), row_.size())) {
      throw std::runtime_error("Cannot read the reference from " + path_ + ".");
    }
    return {dtype_, row_.data(), classes_};
  }

 private:
  std::string path_;
  std::ifstream file_;
  DType dtype_;
  int64_t classes_;
  std::string row_;
};

// A probability for each token of the vocabulary.
class Distribution {
 public:
  explicit Distribution(int64_t classes) : logits_(classes), weights_(classes) {}

  void read(const Logits& logits) {
    const size_t size = element_size(logits.dtype);
    for (size_t i = 0; i < logits_.size(); ++i) {
      logits_[i] = logits.dtype == DType::kFloat
                       ? reinterpret_cast<const float*>(logits.data)[i]
                       : static_cast<float>(*runner::real_at(logits.dtype, logits.data + i * size));
    }
    likeliest_ = std::max_element(logits_.begin(), logits_.end()) - logits_.begin();
    const float largest = logits_[likeliest_];
    total_ = 0;
    for (size_t i = 0; i < logits_.size(); ++i) {
      total_ += weights_[i] = std::exp(logits_[i] - largest);
    }
    log_total_ = largest + std::log(total_);
  }

  double log_probability(int64_t token) const { return logits_.at(token) - log_total_; }

  double divergence_from(const Distribution& reference) const {
    double sum = 0;
    for (size_t i = 0; i < logits_.size(); ++i) {
      const double weight = reference.weights_[i];
      if (weight > 0) sum += weight * (static_cast<double>(reference.logits_[i]) - logits_[i]);
    }
    return sum / reference.total_ + (log_total_ - reference.log_total_);
  }

  // How many tokens come before the reference's likeliest. Of equal ones, the first comes first.
  int64_t rank_of_likeliest_in(const Distribution& reference) const {
    const auto at = logits_.begin() + reference.likeliest_;
    return std::count_if(logits_.begin(), at, [&](float other) { return other >= *at; }) +
           std::count_if(at, logits_.end(), [&](float other) { return other > *at; });
  }

 private:
  std::vector<float> logits_;
  std::vector<float> weights_;
  int64_t likeliest_ = 0;
  double total_ = 0;
  double log_total_ = 0;
};

}  // namespace

void score(Feeder& feeder, Feeder* reference, const Step& step, Reply& reply) {
  const std::vector<int64_t> tokens = to_numbers(step.text("tokens"));
  const int64_t classes = step.number("classes");
  WindowReader own(feeder, tokens, step.number("rows") > 1);
  std::optional<WindowReader> other;
  std::optional<FileReader> file;
  if (reference) other.emplace(*reference, tokens, step.number("reference_rows") > 1);
  if (!step.text("reference_file").empty()) file.emplace(step, classes);

  Distribution actual(classes), expected(classes);
  std::vector<double> scores;
  for (size_t i = step.number("first"); i + 1 < tokens.size(); ++i) {
    actual.read(own.after(i));
    scores.push_back(actual.log_probability(tokens[i + 1]));
    if (!other && !file) continue;
    expected.read(other ? other->after(i) : file->next());
    scores.push_back(expected.log_probability(tokens[i + 1]));
    scores.push_back(actual.divergence_from(expected));
    scores.push_back(static_cast<double>(actual.rank_of_likeliest_in(expected)));
  }
  internal::write_atomically(reply.file("scores"), scores.data(), scores.size() * sizeof(double));
}

}  // namespace etprof::job
