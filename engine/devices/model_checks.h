// Compares the kernels that run a language model with those of the reference backend.
#pragma once

#include "engine/devices/self_check.h"

namespace quantscope {

// Checks each kernel at awkward sizes and alignments.
std::vector<Check> model_checks();

// Runs a small case of each before the first use of a GPU. Returns the first difference, or an empty string.
std::string quick_model_check(const Backend& backend);

// Does the same for the products that go to cuBLAS, before a model is run. It loads that library.
std::string large_product_check(const Backend& backend);

}  // namespace quantscope
