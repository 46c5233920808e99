// Runs the command `plan`, prints the format that it gives each tensor, and saves its first chart.
#include <quantscope/run.h>

#include <algorithm>
#include <fstream>
#include <iostream>

int main(int argc, char** argv) try {
  if (argc != 4) {
    std::cerr << "usage: plan-chart SOURCE BITS CHART.svg\n";
    return 2;
  }
  const quantscope::api::Result result = quantscope::api::run(
      "plan", {{"source", {argv[1]}}, {"bits", {argv[2]}}, {"runtime", {"bitsandbytes"}}},
      {.wants_figures = true});

  const quantscope::api::Table& table = result.tables.front();
  const auto column = [&](const char* name) {
    return std::ranges::find(table.columns, name) - table.columns.begin();
  };
  for (const auto& row : table.rows)
    std::cout << std::get<std::string>(row.at(column("tensor"))) << ": "
              << std::get<std::string>(row.at(column("format"))) << '\n';
  std::cout << result.finding << '\n';
  for (const std::string& warning : result.warnings) std::cerr << "warning: " << warning << '\n';
  for (const std::string& note : result.notes) std::cerr << "note: " << note << '\n';

  std::ofstream chart(argv[3]);
  if (!(chart << result.figures.at(0).svg << std::flush)) throw std::runtime_error("cannot write the chart");
} catch (const std::exception& failure) {
  std::cerr << failure.what() << '\n';
  return 1;
}
