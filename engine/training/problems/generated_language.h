// A made-up language whose entropy is known, so that a chart can show the least loss that any model can
// reach.
#pragma once

#include <numbers>

#include "engine/model/tokenizer/token.h"

namespace quantscope {

// A word is three letters and a space. One of four others follows it, with chances of 1/2, 1/4, 1/8 and 1/8,
// which is 1.75 bits for every four bytes. This is in nats for a byte.
constexpr double kGeneratedEntropy = 1.75 * std::numbers::ln2 / 4;

// Returns the bytes of a text in that language. It is always the same.
Tokens generated_text();

}  // namespace quantscope
