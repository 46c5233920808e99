// The small models of tests/fixtures/models, and what `transformers` found for them.
#pragma once

#include <QStringList>
#include <functional>

#include "tests/support/files.h"

namespace quantscope::test {

// The options that give the windows on which the answers rest.
QStringList fixture_windows();

// Writes a model again in float32, after `change` has seen each tensor, and returns the folder.
QString write_changed_model(const QString& model, const QString& folder,
                            const std::function<void(NamedTensor&)>& change);

// Writes a Llama with random weights and a vocabulary of 64, whose rows suit every block. Every sixteenth
// channel of its norms is an outlier. Returns the folder.
QString write_wide_llama(const QString& folder, int layers, int kv_heads = 1);

// Returns a row of scores.csv.
CsvRow peer_scores(const QString& model, const QString& variant);

}  // namespace quantscope::test

// Both are cells, which must agree to within this share of the expected one.
#define QS_CLOSE(actual, expected, share) \
  QS_NEAR((actual).toDouble(), (expected).toDouble(), (share) * std::abs((expected).toDouble()))
