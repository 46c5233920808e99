// The commands `formats` and `survey`, and the Formats page.
#pragma once

#include "engine/analyses/context.h"
#include "engine/analyses/formats/survey.h"
#include "engine/analyses/tensor/inspect_command.h"
#include "engine/formats/registry.h"

namespace quantscope {

struct FormatListOptions {
  static constexpr const char* kCommand = "formats";

  static OptionFields fields() { return {}; }
};

struct SurveyOptions {
  static constexpr const char* kCommand = "survey";
  SourceSpec source;
  Count seed = 0;
  std::vector<Format> formats = parse_formats(surveyed_format_specs());
  std::vector<Format> also;
  std::optional<std::string> tensor;
  bool common = false;
  std::optional<ImportanceSpec> importance;
  Rules rules;
  EngineOptions engine;

  OptionFields fields();
};

// What the figures pick out of a survey.
struct SurveyView {
  Range code_bits = {1, 9};  // The chart has the formats whose codes have this many bits.
  bool is_weighted = false;
  FormatColours chosen;  // These formats are ringed, and their sizes are taken apart.
  Figure levels;         // From levels_figure(). It is left out if it has no data.

  [[nodiscard]] bool shows(const Format& format) const {
    return format.bits() >= code_bits.begin && format.bits() < code_bits.end;
  }
};

Result run_formats(const FormatListOptions& options, Context& context);
Result run_survey(const SurveyOptions& options, Context& context);

// Draws a format's levels over the histogram of one tensor. The options must name a format.
Figure levels_figure(const InspectOptions& options, Context& context);

// The two halves of a survey, for callers that keep the measurements. Without a view, there are no figures.
ErrorGrid measure_survey(const SurveyOptions& options, Context& context,
                         const std::function<void(const ErrorGrid&)>& on_stage = {});
Result survey_report(const Survey& survey, const SurveyOptions& options,
                     const std::optional<SurveyView>& view);

}  // namespace quantscope
