// libcore calls these two, which glibc has but does not declare.
#pragma once

#include <linux/capability.h>

extern "C" int capget(cap_user_header_t, cap_user_data_t);
extern "C" int capset(cap_user_header_t, const cap_user_data_t);
