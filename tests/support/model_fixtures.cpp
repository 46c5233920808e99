#include "tests/support/model_fixtures.h"

#include <stdexcept>

namespace quantscope::test {

QStringList fixture_windows() {
  return {"--tokens", fixture("models/tokens.npy"), "--context", "24", "--windows", "6"};
}

CsvRow peer_scores(const QString& model, const QString& variant) {
  for (const CsvRow& row : parse_csv(read_file(fixture("models/scores.csv")))) {
    if (row["model"] == model && row["variant"] == variant) return row;
  }
  throw std::runtime_error("scores.csv has no such row");
}

}  // namespace quantscope::test
