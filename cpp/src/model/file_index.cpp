#include "model/file_index.h"

#include <algorithm>

#include "base/text.h"
#include "model/tensors.h"

namespace etprof::internal {
namespace {

// Slots of ExecuTorch's program.fbs, flat_tensor.fbs and bundled_program_schema.fbs.
namespace slot {
constexpr int kProgramPlans = 1, kProgramSegments = 4, kProgramNamedData = 7;
constexpr int kPlanName = 0, kPlanValues = 2, kPlanInputs = 3, kPlanOutputs = 4, kPlanDelegates = 7;
constexpr int kPlanPoolSizes = 8, kPlanPoolDevices = 9;
constexpr int kDevicePool = 0, kDeviceType = 1;
constexpr int kValueKind = 0, kValue = 1;
constexpr int kDType = 0, kTensorSizes = 2, kTensorDimOrder = 3, kTensorDynamism = 8;
constexpr int kTensorData = 5, kTensorPlace = 6, kTensorExtra = 9;
constexpr int kPlacePool = 0, kPlaceLow = 1, kPlaceHigh = 2;
constexpr int kExtraName = 1, kExtraLocation = 2;
constexpr int kDelegateId = 0;
constexpr int kSegmentOffset = 0, kSegmentSize = 1;
constexpr int kDataSegments = 1, kDataEntries = 2;
constexpr int kEntryKey = 0, kEntrySegment = 1, kEntryLayout = 2;
constexpr int kLayoutSizes = 1, kLayoutDimOrder = 2;
constexpr int kBundleProgram = 2;
}  // namespace slot

constexpr size_t kMaxBackendsInMethod = 64;
constexpr int8_t kLastLikelyDType = 64;
constexpr uint8_t kTensorCode = 5;
constexpr uint32_t kSecondPool = 2;
constexpr Malformed kCut{"it is cut short"};

bool has_tag(std::string_view head, size_t at, std::string_view tag) {
  return head.size() >= at + tag.size() && head.substr(at, tag.size()) == tag;
}

bool is_program(std::string_view head) { return has_tag(head, 4, "ET12"); }
bool is_data(std::string_view head) { return has_tag(head, 4, "FT01") && has_tag(head, 8, "FH01"); }

// A format's identifier is two letters, and a number that grows when old readers cannot follow.
void check_age(std::string_view head, std::string_view known) {
  const auto is_digit = [&](size_t at) { return head[at] >= '0' && head[at] <= '9'; };
  if (head.size() < 8 || !has_tag(head, 4, known.substr(0, 2)) || !is_digit(6) || !is_digit(7)) {
    return;
  }
  if (const int order = head.substr(4, 4).compare(known); order != 0) {
    throw Malformed{"", order < 0 ? Malformed::kTooOld : Malformed::kTooNew};
  }
}

FileHeader fit_header(uint64_t index_size, uint64_t base, uint64_t claimed, uint64_t file_size) {
  if (index_size > file_size) throw kCut;
  if (index_size < 8) throw Malformed{"its header is damaged"};
  // With no segment bytes to follow, a writer may leave out the padding before them.
  const uint64_t room = file_size - std::min(base, file_size);
  if (claimed > room) throw kCut;
  return {index_size, base, room};
}

void check_segments(const FlatVector& segments, const FileHeader& header) {
  for (uint32_t i = 0; i < segments.size(); ++i) {
    const FlatTable segment = segments.table(i);
    const auto offset = segment.scalar<uint64_t>(slot::kSegmentOffset);
    const auto size = segment.scalar<uint64_t>(slot::kSegmentSize);
    if (size > header.segment_room || (size > 0 && offset > header.segment_room - size)) throw kCut;
  }
}

ValueInfo read_value(const FlatTable& value) {
  using Kind = ValueKind;
  // The members of the union KernelTypes, after its NONE.
  constexpr Kind kKinds[] = {Kind::kOther,  Kind::kNone,   Kind::kInt,   Kind::kBool,
                             Kind::kDouble, Kind::kTensor, Kind::kString};
  const auto code = value.scalar<uint8_t>(slot::kValueKind);
  ValueInfo info;
  info.kind = code < std::size(kKinds) ? kKinds[code] : Kind::kOther;
  if (info.kind == Kind::kTensor) {
    const FlatTable tensor = value.table(slot::kValue);
    info = read_tensor(tensor, slot::kTensorSizes, slot::kTensorDimOrder);
    info.dynamic = tensor.scalar<int8_t>(slot::kTensorDynamism) != 0;
  }
  return info;
}

std::vector<ValueInfo> read_values(const FlatTable& plan, int indices_slot) {
  const FlatVector values = plan.vector(slot::kPlanValues);
  const FlatVector indices = plan.vector(indices_slot);
  std::vector<ValueInfo> infos;
  for (uint32_t i = 0; i < indices.size(); ++i) {
    infos.push_back(read_value(values.table(indices.scalar<uint32_t>(i))));
  }
  return infos;
}

MethodInfo read_method(const FlatTable& plan) {
  MethodInfo method{valid_utf8(plan.string(slot::kPlanName)),
                    {},
                    read_values(plan, slot::kPlanInputs),
                    read_values(plan, slot::kPlanOutputs)};
  const FlatVector delegates = plan.vector(slot::kPlanDelegates);
  auto& backends = method.backends;
  for (uint32_t i = 0; i < delegates.size(); ++i) {
    std::string id = valid_utf8(delegates.table(i).string(slot::kDelegateId));
    if (std::find(backends.begin(), backends.end(), id) != backends.end()) continue;
    if (backends.size() == kMaxBackendsInMethod) throw Malformed{"a method has over 64 backends"};
    backends.push_back(std::move(id));
  }
  return method;
}

SecondPool read_second_pool(const FlatTable& plan) {
  SecondPool pool;
  const FlatVector sizes = plan.vector_or_empty(slot::kPlanPoolSizes);
  if (sizes.size() <= kSecondPool) return pool;
  const FlatVector devices = plan.vector_or_empty(slot::kPlanPoolDevices);
  for (uint32_t i = 0; i < devices.size(); ++i) {
    const FlatTable device = devices.table(i);
    const bool is_cpu = device.scalar<int8_t>(slot::kDeviceType) == 0;
    if (!is_cpu && device.scalar<uint32_t>(slot::kDevicePool) == kSecondPool) return pool;
  }
  pool.size = sizes.scalar<uint64_t>(kSecondPool);
  pool.is_last = sizes.size() == kSecondPool + 1;
  const FlatVector values = plan.vector(slot::kPlanValues);
  for (uint32_t i = 0; i < values.size(); ++i) {
    if (values.table(i).scalar<uint8_t>(slot::kValueKind) != kTensorCode) continue;
    const FlatTable tensor = values.table(i).table(slot::kValue);
    if (!tensor.has(slot::kTensorPlace)) continue;
    const FlatTable place = tensor.table(slot::kTensorPlace);
    if (place.scalar<uint32_t>(slot::kPlacePool) != kSecondPool) continue;
    pool.has_initial_values |= tensor.scalar<uint32_t>(slot::kTensorData) != 0;
    if (!tensor.has(slot::kTensorExtra)) continue;
    const FlatTable extra = tensor.table(slot::kTensorExtra);
    pool.has_initial_values |= extra.scalar<int8_t>(slot::kExtraLocation) != 0;  // in a .ptd
    if (!extra.has(slot::kExtraName)) continue;
    const uint64_t offset = uint64_t{place.scalar<uint32_t>(slot::kPlaceHigh)} << 32 |
                            place.scalar<uint32_t>(slot::kPlaceLow);
    pool.names.emplace(offset, extra.string(slot::kExtraName));
  }
  return pool;
}

// Checks what the named data of both formats share, and gives the size of the entry's segment.
uint64_t entry_size(const FlatTable& entry, const FlatVector& segments) {
  if (entry.string(slot::kEntryKey).empty()) throw Malformed{"a key in its index is empty"};
  const FlatTable segment = segments.table(entry.scalar<uint32_t>(slot::kEntrySegment));
  return segment.scalar<uint64_t>(slot::kSegmentSize);
}

}  // namespace

ValueInfo read_tensor(const FlatTable& tensor, int sizes_slot, int dim_order_slot) {
  const FlatVector sizes = tensor.vector(sizes_slot);
  const FlatVector dim_order = tensor.vector(dim_order_slot);
  if (sizes.size() > kMaxRank) throw Malformed{"a tensor has more than 16 dimensions"};
  ValueInfo info;
  info.kind = ValueKind::kTensor;
  info.dtype = static_cast<DType>(tensor.scalar<int8_t>(slot::kDType));
  for (uint32_t i = 0; i < sizes.size(); ++i) {
    info.shape.push_back(sizes.scalar<int32_t>(i));
    info.dim_order.push_back(dim_order.scalar<uint8_t>(i));
  }
  // PyTorch has further dtypes, with the next codes.
  const auto code = static_cast<int8_t>(info.dtype);
  if (code > 0 && code < kLastLikelyDType && element_size(info.dtype) == 0) {
    throw Malformed{"a tensor has an unknown dtype", Malformed::kTooNew};
  }
  const auto nbytes = byte_count(info.dtype, info.shape.data(), info.shape.size());
  if (!nbytes || !is_permutation(info.dim_order.data(), info.dim_order.size())) {
    throw Malformed{"a tensor has an impossible dtype, shape or dim order"};
  }
  info.nbytes = *nbytes;
  return info;
}

FileHeader read_program_header(std::string_view head, uint64_t file_size) {
  if (head.empty()) throw Malformed{"it is empty"};
  if (is_data(head)) throw Malformed{"it is a .ptd data file, so the arguments may be swapped"};
  check_age(head, "ET12");
  if (!is_program(head)) throw Malformed{"it does not start like a .pte file"};
  if (head.size() < kHeadBytes) throw kCut;
  if (!has_tag(head, 8, "eh00")) return {file_size, 0, 0};
  FlatBuffer fields(head);
  const bool gives_data_size = fields.read<uint32_t>(12) >= 32;
  return fit_header(fields.read<uint64_t>(16), fields.read<uint64_t>(24),
                    gives_data_size ? fields.read<uint64_t>(32) : 0, file_size);
}

FileHeader read_data_header(std::string_view head, uint64_t file_size) {
  if (head.empty()) throw Malformed{"it is empty"};
  if (is_program(head)) throw Malformed{"it is a .pte program, so the arguments may be swapped"};
  check_age(head, "FT01");
  if (!is_data(head)) throw Malformed{"it does not start like a .ptd file"};
  if (head.size() < kHeadBytes) throw kCut;
  FlatBuffer fields(head);
  const auto offset = fields.read<uint64_t>(16), size = fields.read<uint64_t>(24);
  if (offset > file_size || size > file_size) throw kCut;
  return fit_header(offset + size, fields.read<uint64_t>(32), fields.read<uint64_t>(40), file_size);
}

std::optional<uint64_t> find_bundled_program(std::string_view head) {
  check_age(head, "BP08");
  if (!has_tag(head, 4, "BP08")) return std::nullopt;
  FlatBuffer buffer(head);
  return FlatTable::root(buffer).target(slot::kBundleProgram);
}

ProgramIndex read_program_index(std::string_view index, const FileHeader& header) {
  FlatBuffer buffer(index);
  const FlatTable program = FlatTable::root(buffer);
  const FlatVector segments = program.vector_or_empty(slot::kProgramSegments);
  check_segments(segments, header);
  const FlatVector named_data = program.vector_or_empty(slot::kProgramNamedData);
  for (uint32_t i = 0; i < named_data.size(); ++i) entry_size(named_data.table(i), segments);

  const FlatVector plans = program.vector(slot::kProgramPlans);
  if (plans.size() == 0) throw Malformed{"it has no method"};
  ProgramIndex read;
  for (uint32_t i = 0; i < plans.size(); ++i) {
    read.methods.push_back(read_method(plans.table(i)));
    read.second_pools.push_back(read_second_pool(plans.table(i)));
  }
  return read;
}

std::vector<DataEntry> read_data_index(std::string_view index, const FileHeader& header) {
  FlatBuffer buffer(index);
  const FlatTable data = FlatTable::root(buffer);
  const FlatVector segments = data.vector(slot::kDataSegments);
  check_segments(segments, header);
  const FlatVector tables = data.vector(slot::kDataEntries);
  std::vector<DataEntry> entries;
  for (uint32_t i = 0; i < tables.size(); ++i) {
    const FlatTable entry = tables.table(i);
    const bool has_layout = entry.has(slot::kEntryLayout);
    // A delegate's blob does not say how long it should be, but none is empty.
    const size_t needed = has_layout ? read_tensor(entry.table(slot::kEntryLayout),
                                                   slot::kLayoutSizes, slot::kLayoutDimOrder)
                                           .nbytes
                                     : 1;
    if (entry_size(entry, segments) < needed) {
      throw Malformed{"an entry has fewer bytes than its tensor needs"};
    }
    entries.push_back({std::string(entry.string(slot::kEntryKey)), has_layout});
  }
  return entries;
}

}  // namespace etprof::internal
