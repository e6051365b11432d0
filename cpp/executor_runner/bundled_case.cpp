#include "bundled_case.h"

#include <algorithm>
#include <cmath>

#include "base/text.h"
#include "model/file_index.h"
#include "model/inputs.h"
#include "tensor_text.h"

namespace etprof::runner {
namespace {

using internal::FlatTable;
using internal::FlatVector;

// Slots of ExecuTorch's bundled_program_schema.fbs, and the members of its union ValueUnion.
constexpr int kSuites = 1, kSuiteMethod = 0, kSuiteCases = 1, kCaseInputs = 0, kCaseOutputs = 1;
constexpr int kUnionKind = 0, kUnionValue = 1, kSizes = 1, kData = 2, kDimOrder = 3;
enum Member : uint8_t { kTensorMember = 1, kIntMember, kBoolMember, kDoubleMember };

bool is_close(double got, double wanted, double rtol, double atol) {
  if (!std::isfinite(wanted)) return got == wanted || (std::isnan(got) && std::isnan(wanted));
  return std::abs(got - wanted) <= atol + rtol * std::abs(wanted);
}

// Continues "Output N ".
std::string compare(const Value& output, const Value& expected, double rtol, double atol) {
  const auto* got = std::get_if<TensorView>(&output);
  const auto* wanted = std::get_if<TensorView>(&expected);
  const auto* real = std::get_if<double>(&output);
  const auto* wanted_real = std::get_if<double>(&expected);
  if (real && wanted_real && is_close(*real, *wanted_real, rtol, atol)) return {};
  const std::string given = internal::describe(output), right = internal::describe(expected);
  if (given != right) return "is " + given + ", not " + right;
  if (!got || !wanted) return {};
  const std::string ours = row_major_bytes(*got), theirs = row_major_bytes(*wanted);
  for (size_t size = element_size(got->dtype), at = 0; at < ours.size(); at += size) {
    const auto number = real_at(got->dtype, &ours[at]);
    if (number ? is_close(*number, *real_at(got->dtype, &theirs[at]), rtol, atol)
               : ours.compare(at, size, theirs, at, size) == 0) {
      continue;
    }
    return internal::format("has %s at element %zu, not %s",
                            element_text(got->dtype, &ours[at]).c_str(), at / size,
                            element_text(got->dtype, &theirs[at]).c_str());
  }
  return {};
}

}  // namespace

std::unique_ptr<BundledCase> BundledCase::read(const std::string& path, const std::string& method,
                                               size_t index) try {
  using namespace internal;
  const auto loader = SourceLoader::open(PathSource{path}, LoadMode::kFile);
  if (!find_bundled_program(bytes_of(loader->read(0, kBundleHeadBytes)))) return nullptr;
  std::unique_ptr<BundledCase> found(new BundledCase(loader->read(0, loader->length())));
  FlatBuffer buffer(bytes_of(found->file_));
  const FlatVector suites = FlatTable::root(buffer).vector_or_empty(kSuites);
  for (uint32_t i = 0; i < suites.size(); ++i) {
    const FlatVector cases = suites.table(i).vector_or_empty(kSuiteCases);
    if (suites.table(i).string(kSuiteMethod) != method || cases.size() == 0) continue;
    if (index >= cases.size()) {
      throw Error(ErrorCode::kInvalidArgument,
                  format("'%s' has %u test case(s) for '%s'. Give a --testset_idx below that.",
                         path.c_str(), cases.size(), method.c_str()));
    }
    const FlatTable chosen = cases.table(static_cast<uint32_t>(index));
    found->inputs_ = found->read_values(buffer, chosen.vector_or_empty(kCaseInputs));
    found->outputs_ = found->read_values(buffer, chosen.vector_or_empty(kCaseOutputs));
    return found;
  }
  return nullptr;
} catch (const internal::Malformed& malformed) {
  throw Error(ErrorCode::kInvalidProgram,
              internal::format("Cannot read the test cases of '%s': %s. Copy or export it again.",
                               path.c_str(), malformed.cause));
}

std::vector<Value> BundledCase::read_values(internal::FlatBuffer& buffer,
                                            const FlatVector& values) {
  std::vector<Value> read;
  for (uint32_t i = 0; i < values.size(); ++i) {
    const FlatTable value = values.table(i).table(kUnionValue);
    switch (values.table(i).scalar<uint8_t>(kUnionKind)) {
      case kTensorMember: {
        const ValueInfo& info =
            tensors_.emplace_back(internal::read_tensor(value, kSizes, kDimOrder));
        if (value.vector(kData).size() < info.nbytes) throw internal::Malformed{"a tensor is cut"};
        const char* data = buffer.aligned(value.target(kData) + 4, info.nbytes, 1).data();
        read.emplace_back(TensorView{info.dtype, info.shape.size(), info.shape.data(),
                                     info.dim_order.data(), data, info.nbytes});
        break;
      }
      case kIntMember:
        read.emplace_back(value.scalar<int64_t>(0));
        break;
      case kBoolMember:
        read.emplace_back(value.scalar<uint8_t>(0) != 0);
        break;
      case kDoubleMember:
        read.emplace_back(value.scalar<double>(0));
        break;
      default:
        throw internal::Malformed{"a value is of an unknown kind"};
    }
  }
  return read;
}

void BundledCase::give_to(Call& call) const {
  for (size_t i = 0; i < inputs_.size(); ++i) call.set_input(i, inputs_[i]);
}

std::string BundledCase::difference(const Call& call, double rtol, double atol) const {
  for (size_t i = 0; i < outputs_.size(); ++i) {
    const std::string wrong =
        i < call.output_count() ? compare(call.output(i), outputs_[i], rtol, atol) : "is missing";
    if (!wrong.empty()) return internal::format("Output %zu %s.", i, wrong.c_str());
  }
  return {};
}

}  // namespace etprof::runner
