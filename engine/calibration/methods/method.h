// A format says how values are stored, and a method says how their codes and scales are chosen.
#pragma once

#include <string>
#include <vector>

#include "engine/formats/format.h"

namespace quantscope {

enum class Method : std::uint8_t { nearest, weighted, awq, gptq };

// The method that is used when there is a calibration text and the user names none.
constexpr Method kBestMethod = Method::gptq;

// The names are in the order of Method.
const std::vector<std::string>& method_names();
const std::string& name_of(Method method);
// The name must be one of those.
Method method_named(const std::string& name);

// Returns whether a format can be given any other method than `nearest`.
bool can_be_calibrated(const Format& format);

}  // namespace quantscope
