#include "engine/analyses/quality/evaluation.h"

#include <fmt/format.h>

#include <algorithm>

#include "engine/analyses/export/model_export.h"
#include "engine/analyses/formats/survey_figures.h"
#include "engine/analyses/quality/run_setup.h"
#include "engine/calibration/quantizing_hook.h"
#include "engine/checkpoints/coverage.h"
#include "engine/checkpoints/plan_file.h"
#include "engine/checkpoints/selection.h"
#include "engine/checkpoints/source_spec.h"
#include "engine/core/text.h"
#include "engine/model/graph_builder.h"
#include "engine/model/hyperparameters.h"

namespace quantscope {
namespace {

// Collects the candidates, and then runs them together.
class EvaluationRun {
 public:
  EvaluationRun(const EvaluateOptions& options, Context& context) : options_(options), context_(context) {
    made_.model = std::make_shared<const LanguageModel>(
        load_language_model(context.source(options.model, 0), options.text.context));
    add({"original", "original"}, {made_.model});
    append(made_.warnings, requantization_notices(made_.model->catalog()));
    find_kept_weights();
    check_activation_formats();
    context.protect(options.formats);
    for (const Format& format : options.formats) add_format(format);
    context.protect(options.plans);
    for (const std::filesystem::path& plan : options.plans)
      add({plan.string(), plan.filename().string()}, {made_.model, read_plan(plan, made_.model->catalog())});
    for (const SourceSpec& other : options.others) add_other(other);
    if (variants_.size() == 1 && !activation_formats_.empty()) {
      Words specs;
      if (options.activations) specs.push_back("activations=" + options.activations->spec);
      if (options.kv) specs.push_back("kv=" + options.kv->spec);
      add({join(specs, " "), join(specs, " ")}, {made_.model});
    }
    if (options.by && variants_.size() == 1)
      throw UsageError("--by needs a format, a plan or another checkpoint");
    for (std::size_t i = 1; options.by && i < variants_.size(); ++i) add_groups(variants_[i], made_.rows[i]);
  }

  Evaluation run() {
    const Count vocabulary = shared_vocabulary(variants_);
    ModelText text(made_.model->catalog(), context_);
    made_.windows = text.windows(options_.text, vocabulary);
    if (options_.per_token || context_.wants_figures) made_.texts = text.texts_of(made_.windows.tokens);
    const std::optional<TextWindows> calibration =
        text.calibration_windows(options_.calibration, *made_.model, activation_formats_, made_.notes);
    // Methods such as SmoothQuant change the ranges, so each checkpoint is calibrated by itself.
    std::map<std::shared_ptr<const LanguageModel>, SiteStatistics> ranges;
    double work = scoring_multiplications(variants_, made_.windows.tokens.size());
    for (std::size_t i = 1; calibration && i < variants_.size(); ++i) {
      if (ranges.try_emplace(variants_[i].model).second)
        work += observing_multiplications(*variants_[i].model, calibration->tokens.size());
    }
    Execution& execution = start_run(context_, options_.engine, *made_.model, work, activation_formats_);
    made_.backend = execution.backend().name();
    for (auto& [model, inputs] : ranges)
      inputs = observe_inputs(model, calibration->tokens, {.of_caches = true}, execution);
    for (std::size_t i = 1; i < variants_.size(); ++i)
      variants_[i].hook =
          quantizing_hook({options_.activations, options_.kv, kept_, ranges[variants_[i].model]});
    std::vector<VariantScores> scores = score_variants(variants_, made_.windows.tokens, execution);
    for (std::size_t i = 0; i < scores.size(); ++i) {
      Evaluated& row = made_.rows[i];
      row.scores = std::move(scores[i]);
      row.summary = summarize_scores(row.scores.whole);
      std::ranges::transform(row.scores.groups, std::back_inserter(row.group_summaries), summarize_scores);
    }
    if (!made_.rows.front().summary.is_finite())
      throw Error(made_.model->catalog().label +
                  ": its output is not finite; analyze counts the weights that are not");
    return std::move(made_);
  }

 private:
  void add(Evaluated row, ModelVariant variant) {
    const Catalog& catalog = variant.model->catalog();
    for (const std::size_t i : variant.model->used_tensors()) {
      const TensorInfo& tensor = catalog.tensors[i];
      const Treatment treatment = variant.recipe.treatment_of(i);
      row.elements += tensor.elements;
      row.bytes +=
          treatment.format
              ? stored_size(*treatment.format, tensor.elements, columns_of(tensor, treatment.axis)).total()
              : tensor.bytes;
    }
    if (variants_.empty() || variant.model != made_.model) append(made_.warnings, variant.model->warnings);
    made_.rows.push_back(std::move(row));
    variants_.push_back(std::move(variant));
  }

  void add_format(const Format& format) {
    const Catalog& catalog = made_.model->catalog();
    Recipe recipe =
        uniform_recipe(*made_.model->source, format, options_.rules, ExportKind::restored, made_.notes);
    Coverage coverage;
    for (const auto& [weight, place] : made_.model->places) {
      const bool repeats = weight.role == WeightRole::output &&
                           place.tensor == made_.model->places.at({WeightRole::embedding}).tensor;
      if (!kept_.contains(weight) && !repeats)
        coverage.add(catalog.tensors[place.tensor], recipe.weights[place.tensor].format ? "" : "not held");
    }
    const bool is_long = format.codebook_levels() > 0 && format.spec.size() > 24;
    add({.label = format.spec,
         .name = is_long ? short_label(format) : format.spec,
         .key = format.canonical,
         .coverage = coverage},
        {made_.model, std::move(recipe)});
  }

  void find_kept_weights() {
    std::set<std::size_t> quantized;
    for (const SelectedTensor& tensor : select_tensors(made_.model->catalog(), options_.rules).tensors) {
      if (!tensor.kept) quantized.insert(tensor.index);
    }
    for (const auto& [weight, place] : made_.model->places) {
      if (!quantized.contains(place.tensor)) kept_.insert(weight);
    }
  }

  void add_other(const SourceSpec& spec) {
    const LanguageModel& original = *made_.model;
    const auto other = std::make_shared<const LanguageModel>(
        load_language_model(context_.side_source(spec, 0), original.context, &original.catalog()));
    const auto [fewer, more] = std::minmax(other->graph.vocabulary, original.graph.vocabulary);
    if (more - fewer > kMostPaddingRows)
      throw Error(fmt::format(
          "{} has {} tokens and the original has {}, so their predictions cannot be compared", spec.text,
          with_thousands(other->graph.vocabulary), with_thousands(original.graph.vocabulary)));
    if (more > fewer)
      made_.notes.emplace_back(
          fmt::format("The vocabularies differ by {} of padding, which every figure leaves out.",
                      counted(more - fewer, "token")));
    Words differences;
    for (const auto& [name, ours, theirs] : setting_differences(original.catalog(), other->catalog()))
      differences.push_back(fmt::format("{} is {}, not {}", name, theirs, ours));
    if (!differences.empty())
      made_.warnings.emplace_back(fmt::format("{} runs with its own settings: {}.", printable(spec.text),
                                              printable(join(differences, "; "))));
    if (!options_.activations)
      made_.notes.emplace_back(
          "Another checkpoint runs with its decoded weights in float32, even if its runtime also rounds "
          "activations.");
    for (const Notice& note : other->catalog().notes)
      made_.notes.emplace_back(printable(short_spec(spec.text)) + ": " + note.text);
    add({spec.text, short_spec(spec.text)}, {other});
    require_fitting_rows(*other);
  }

  void check_activation_formats() {
    for (const std::optional<Format>& format : {options_.activations, options_.kv}) {
      if (format) require_activation_format(activation_formats_.emplace_back(*format));
    }
    context_.protect(activation_formats_);
    require_fitting_rows(*made_.model);
  }

  void require_fitting_rows(const LanguageModel& model) const {
    const auto require = [](const std::optional<Format>& format, Count columns, const std::string& what) {
      if (const std::string obstacle = format ? format->obstacle(columns) : ""; !obstacle.empty())
        throw Error(fmt::format("{} cannot hold {}: {}", format->spec, what, obstacle));
    };
    for (const auto& [weight, place] : model.places) {
      if (is_layer_matrix(model, weight) && !kept_.contains(weight))
        require(options_.activations, shape_of(model.catalog(), place).inputs,
                "the input of " + model.tensor_of(weight).name);
    }
    for (const Node& node : model.graph.layers.front().nodes) {
      if (const auto* attend = std::get_if<op::Attend>(&node.operation))
        require(options_.kv, attend->head_size, "the keys of one head");
    }
  }

  void add_groups(ModelVariant& variant, Evaluated& row) const {
    const LanguageModel& original = *made_.model;
    const GroupBy by = options_.group_by();
    const auto is_changed = [&](const WeightId& weight) {
      using enum WeightRole;
      if (variant.model != made_.model) return by == GroupBy::layer || original.is_matrix(weight);
      if (variant.recipe.treatment_of(original.places.at(weight).tensor).format) return true;
      const bool feeds_cache = weight.role == key || weight.role == value || weight.role == qkv;
      return is_layer_matrix(original, weight) &&
             ((options_.activations && !kept_.contains(weight)) || (options_.kv && feeds_cache));
    };
    const auto is_alike = [&](const auto& ours, const auto& theirs) {
      return ours.first == theirs.first &&
             shape_of(original.catalog(), ours.second) == shape_of(variant.model->catalog(), theirs.second);
    };
    const auto is_not_vocabulary = [](const auto& place) {
      return place.first.role != WeightRole::embedding && place.first.role != WeightRole::output;
    };
    WeightPlaces ours;
    WeightPlaces theirs;
    std::ranges::copy_if(original.places, std::inserter(ours, ours.end()), is_not_vocabulary);
    std::ranges::copy_if(variant.model->places, std::inserter(theirs, theirs.end()), is_not_vocabulary);
    if (!std::ranges::equal(ours, theirs, is_alike))
      throw Error(row.label +
                  " has other weights or shapes than the original, so its KL cannot be split among them");
    row.groups = group_weights(original, by, is_changed);
    for (const NamedGroup& group : row.groups) variant.groups.push_back(group.weights);
  }

  const EvaluateOptions& options_;
  Context& context_;
  std::vector<Format> activation_formats_;
  WeightGroup kept_;  // by the rules, or as vectors
  std::vector<ModelVariant> variants_;
  Evaluation made_;
};

}  // namespace

double Evaluated::kl_of_groups() const {
  double sum = 0;
  for (const ScoreSummary& group : group_summaries) sum += group.kl;
  return sum;
}

Count Evaluation::predicted_token(std::size_t score) const {
  const Range scored = scored_positions(windows.context);
  return score / scored.size() * windows.context + scored.begin + score % scored.size() + 1;
}

Evaluation evaluate_candidates(const EvaluateOptions& options, Context& context) {
  return EvaluationRun(options, context).run();
}

}  // namespace quantscope
