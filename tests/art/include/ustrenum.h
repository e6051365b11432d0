// libcore includes this private header of ICU, for one class that the library exports.
#pragma once

#include <unicode/strenum.h>
#include <unicode/uenum.h>

U_NAMESPACE_BEGIN
class UStringEnumeration : public StringEnumeration {
 public:
  explicit UStringEnumeration(UEnumeration* adopted);
  ~UStringEnumeration() override;
  int32_t count(UErrorCode& status) const override;
  const UnicodeString* snext(UErrorCode& status) override;
  void reset(UErrorCode& status) override;

 private:
  UEnumeration* enumeration_;
};
U_NAMESPACE_END
