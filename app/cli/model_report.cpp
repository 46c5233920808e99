#include "app/cli/model_report.h"

#include <algorithm>

#include "app/cli/common_options.h"
#include "app/cli/output.h"
#include "engine/analyses/files_behind.h"
#include "engine/analyses/model/checkpoint_comparison.h"
#include "engine/analyses/model/findings.h"
#include "engine/analyses/model/summary.h"

namespace quantscope::cli {

std::vector<Parameter> model_report_parameters() {
  const std::vector<std::string> groupings(grouping_names().begin() + 1, grouping_names().end());
  std::vector<Parameter> parameters = {
      {"--summary", Parameter::Kind::flag, "", "Totals, instead of a row for each tensor"},
      {"--group-by", Parameter::Kind::value, "layer|role|expert", "Totals for each of those", groupings},
      importance_parameter(),
      keep_parameter()};
  for (const auto& group :
       {selection_parameters(), layout_parameters(), engine_parameters(), output_parameters()})
    parameters.insert(parameters.end(), group.begin(), group.end());
  return parameters;
}

void report_on_model(const Arguments& arguments, const std::shared_ptr<const TensorSource>& source,
                     const std::vector<Format>& formats) {
  const ModelRequest options{.formats = formats,
                             .rules = rules_from(arguments),
                             .importance = importance_from(arguments, source->catalog())};
  const Output output(arguments, files_behind(source->catalog(), formats, options.importance.get()));
  const ModelResult result =
      analyze_model(source, options, *execution_from(arguments, model_work(source->catalog(), options)));

  const auto grouping = static_cast<Grouping>(
      std::ranges::find(grouping_names(), arguments.text("--group-by")) - grouping_names().begin());
  output.write(arguments.has("--summary") || grouping != Grouping::none ? summary_table(result, grouping)
                                                                        : tensor_table(result));
  const Finding finding = model_finding(result);
  output.remark((source->catalog().synthetic ? "Synthetic data. " : "") + finding.statement + " " +
                kProxyCaveat);
  if (!finding.warning.empty()) output.remark("Warning: " + finding.warning);
  output.note(result.notes);
}

}  // namespace quantscope::cli
