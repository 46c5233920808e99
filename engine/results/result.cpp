#include "engine/results/result.h"

#include <algorithm>

namespace quantscope {

const NamedTable& Result::table(const std::string& name) const {
  static const NamedTable none;
  const auto found = std::ranges::find(tables, name, &NamedTable::name);
  return found != tables.end() ? *found : none;
}

const Figure& Result::figure(const std::string& name, const std::string& group) const {
  static const Figure none{.plot = XyPlot{.placeholder = " "}};
  for (const Figure& each : figures) {
    if (each.name == name && each.group == group) return each;
  }
  return none;
}

void Result::lead_with(const std::string& name) {
  const auto found = std::ranges::find(tables, name, &NamedTable::name);
  if (found != tables.end()) std::rotate(tables.begin(), found, found + 1);
}

void Result::complete_with(const Result& other) {
  for (const NamedTable& each : other.tables) {
    if (table(each.name).name.empty()) tables.push_back(each);
  }
  for (const Figure& each : other.figures) {
    if (figure(each.name, each.group).name.empty()) figures.push_back(each);
  }
}

}  // namespace quantscope
