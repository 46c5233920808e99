// The options that the four commands under `ste` share.
#pragma once

#include "engine/analyses/context.h"
#include "engine/formats/estimators.h"

namespace quantscope {

// Names of built-in estimators, or of the user's formulas.
struct EstimatorNames {
  Words names;
};

// It is read whole, because one name can stand for two and none may come twice.
template <>
struct OptionValue<EstimatorNames> {
  using Item = std::string;
  static constexpr auto kKind = OptionField::Kind::repeated;
  static void read(const OptionField& field, const Words& words, EstimatorNames& value);
  static Words text(const EstimatorNames& value) { return value.names; }
};

void parse_value(const OptionField& field, const std::string& text, GridSpec& value);
std::string value_text(const GridSpec& value);

Words names_of(const Estimators& estimators);

struct SteOptions {
  static constexpr Slide kStepSlide{1e-3, 10, Slide::Scale::logarithmic};
  static constexpr const char* kStepFromValues = "Default: 2 mean|x| / sqrt(Qp) of each tensor";

  EstimatorNames estimators;
  Words formulas;
  Words step_formulas;
  SteSettings settings;

  // `by_default` describes the estimators that run when none is named.
  OptionFields shared_fields(const std::string& by_default, const char* step_title,
                             const std::string& step_help);
  OptionField delta_field();
  OptionField sigma_field();

  // Checks the settings, and returns the estimators to run. With no name and no formula those are `usual`.
  [[nodiscard]] Estimators chosen(const Estimators& usual = parse_estimators({})) const;
  // Chooses a backend, which is the processor unless all of the estimators have kernels for these settings.
  Execution& start(Context& context, const EngineOptions& engine, const Estimators& running) const;
  // Returns a warning if the quantizer is a format, although a step was set or is shared by rows.
  [[nodiscard]] Notices unused_step_warnings() const;
};

}  // namespace quantscope
