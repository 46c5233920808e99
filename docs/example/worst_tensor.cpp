// Prints the tensor that a format hurts most.
#include <quantscope/analyze.h>

#include <iostream>

int main(int argc, char** argv) try {
  if (argc != 3) {
    std::cerr << "usage: worst-tensor SOURCE FORMAT\n";
    return 2;
  }
  const quantscope::Analysis analysis = quantscope::analyze(argv[1], {.formats = {argv[2]}});
  const quantscope::AnalyzedTensor* worst = nullptr;
  for (const quantscope::AnalyzedTensor& row : analysis.rows) {
    if (!row.kept && row.sqnr_db && (worst == nullptr || row.sqnr_db < worst->sqnr_db)) worst = &row;
  }
  for (const std::string& note : analysis.notes) std::cerr << note << '\n';
  if (worst != nullptr) std::cout << worst->tensor << ": " << worst->sqnr_db.value_or(0) << " dB\n";
} catch (const std::exception& failure) {
  std::cerr << failure.what() << '\n';
  return 1;
}
