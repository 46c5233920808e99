#include "engine/analyses/quality/evaluation.h"

#include <fmt/format.h>

#include <algorithm>

#include "engine/analyses/export/model_export.h"
#include "engine/analyses/formats/survey_figures.h"
#include "engine/analyses/quality/run_setup.h"
#include "engine/calibration/calibrate_model.h"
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

Count bytes_of_weight_files(const Catalog& catalog) {
  Count bytes = 0;
  for (const std::filesystem::path& file : catalog.files)
    bytes += file.extension() == ".json" ? 0 : InputFile(file).size();
  return bytes;
}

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
    if (options.runtime) {
      const bool stores_activations = options.runtime == kCompressedTensors;
      runtime_ = open_runtime(*options.runtime, made_.model,
                              stores_activations ? options.activations : std::nullopt);
      context.protect(runtime_->files());
    }
    context.protect(options.formats);
    for (const Format& format : options.formats) add_format(format);
    context.protect(options.plans);
    for (const std::filesystem::path& plan : options.plans)
      add_recipe({plan.string(), plan.filename().string()},
                 [&](Method) { return read_plan(plan, made_.model->catalog()); });
    for (const std::string& name : options.mixtures)
      add_recipe({name, name}, [&](Method method) {
        return ruled_mixture(*made_.model, runtime_.get(), name, method, options.rules);
      });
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
    const std::optional<TextWindows> for_scales =
        text.scale_windows(options_.calibration, *made_.model, activation_formats_, made_.notes);
    const Tokens for_methods = method_tokens(text);
    if (options_.calibration.text && !for_scales && for_methods.empty())
      made_.notes.emplace_back(
          "No method and no static scale needs the calibration text, so it was not used.");

    // Methods change the ranges of activations, so each changed model is observed by itself.
    std::set<const LanguageModel*> observed;
    double work = scoring_multiplications(variants_, made_.windows.tokens.size());
    for (std::size_t i = 1; i < variants_.size(); ++i) {
      const Method method = made_.rows[i].method.value_or(Method::nearest);
      if (method != Method::nearest)
        work += calibration_multiplications(*made_.model, method, for_methods.size());
      if (for_scales && (method != Method::nearest || observed.insert(variants_[i].model.get()).second))
        work += observing_multiplications(*variants_[i].model, for_scales->tokens.size());
    }
    Execution& execution =
        start_run(context_, options_.engine, *made_.model, work, activation_formats_, !for_methods.empty());
    made_.backend = execution.backend().name();
    std::map<std::shared_ptr<const LanguageModel>, SiteStatistics> ranges;
    for (std::size_t i = 1; i < variants_.size(); ++i) {
      ModelVariant& variant = variants_[i];
      const WeightGroup kept = inputs_kept_by(variant.recipe);
      if (const std::optional<Method> method = made_.rows[i].method) {
        const PreparedModel prepared =
            prepare_model(made_.model, variant.recipe, runtime_.get(), *method, for_methods, execution);
        std::tie(variant.model, variant.recipe) = std::tie(prepared.model, prepared.rest);
        if (runtime_) variant.model = runtime_->as_run(variant.model);
        add_new(made_.warnings, prepared.warnings);
      }
      if (for_scales && !ranges.contains(variant.model))
        ranges[variant.model] =
            observe_inputs(variant.model, for_scales->tokens, {.of_caches = true}, execution);
      variant.hook = quantizing_hook({options_.activations, options_.kv, kept, ranges[variant.model]});
    }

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
  static void add_new(Notices& notices, const Notices& more) {
    for (const Notice& notice : more) {
      if (std::ranges::count(notices, notice) == 0) notices.push_back(notice);
    }
  }

  // Returns the calibration text, if any candidate's method needs it.
  Tokens method_tokens(ModelText& text) {
    const auto needs_text = [](const Evaluated& row) {
      return row.method.value_or(Method::nearest) != Method::nearest;
    };
    if (std::ranges::none_of(made_.rows, needs_text)) return {};
    TextWindows windows = text.calibration_windows(options_.calibration, *made_.model, made_.warnings);
    made_.notes.emplace_back("The methods are calibrated on " + windows.description() + ".");
    const auto first_scored = std::span(made_.windows.tokens).subspan(1, made_.windows.context - 1);
    if (!std::ranges::search(windows.tokens, first_scored).empty())
      made_.warnings.emplace_back(
          "The calibration text holds the text that is scored, which flatters the methods. Score another "
          "text.");
    return std::move(windows.tokens);
  }

  // A runtime quantizes the input of only those matrices that it quantizes.
  [[nodiscard]] WeightGroup inputs_kept_by(const Recipe& recipe) const {
    WeightGroup kept = kept_;
    for (const auto& [weight, place] : made_.model->places) {
      if (runtime_ && !recipe.weights.empty() && !recipe.weights[place.tensor].format) kept.insert(weight);
    }
    return kept;
  }

  // Adds a candidate for each method. One whose formats suit no method is rounded plainly, and only once.
  void add_recipe(const Evaluated& plain, const std::function<Recipe(Method)>& recipe_under) {
    const std::vector<Method> methods = options_.chosen_methods();
    for (const Method method : methods) {
      Recipe recipe = recipe_under(method);
      if (runtime_) add_new(made_.warnings, runtime_->require(recipe));
      const bool has_choice = calibrates(kBestMethod, recipe);
      Evaluated row = plain;
      row.method = has_choice ? method : Method::nearest;
      if (row.method != method)
        made_.notes.emplace_back(fmt::format("No other method than nearest suits {}.", printable(row.name)));
      if (methods.size() > 1) row.label = with_method(row.label, *row.method);
      if (methods.size() > 1 || row.method != Method::nearest) row.name = with_method(row.name, *row.method);
      if (method != methods.front()) row.key.clear();
      const std::optional<Count> bytes =
          runtime_ ? std::optional(runtime_->file_bytes(recipe)) : std::nullopt;
      add(std::move(row), {made_.model, std::move(recipe)});
      if (bytes) made_.rows.back().bytes = *bytes;
      if (!has_choice) return;
    }
  }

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
    const Recipe recipe = runtime_ ? runtime_recipe(*runtime_, format, options_.rules, made_.notes)
                                   : uniform_recipe(*made_.model->source, format, options_.rules,
                                                    ExportKind::restored, made_.notes);
    Coverage coverage;
    for (const auto& [weight, place] : made_.model->places) {
      const bool repeats = weight.role == WeightRole::output && made_.model->ties_embeddings();
      if (!kept_.contains(weight) && !repeats && (!runtime_ || !runtime_->keeps(place.tensor)))
        coverage.add(catalog.tensors[place.tensor], recipe.weights[place.tensor].format ? "" : "not held");
    }
    const bool is_long = format.codebook_levels() > 0 && format.spec.size() > 24;
    add_recipe({.label = format.spec,
                .name = is_long ? short_label(format) : format.spec,
                .key = format.canonical,
                .coverage = coverage},
               [&](Method) -> const Recipe& { return recipe; });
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
    // It is compared with whole files.
    if (const Count bytes = bytes_of_weight_files(other->catalog()); runtime_ && bytes > 0)
      made_.rows.back().bytes = bytes;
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
      if (row.method == Method::awq && !original.is_matrix(weight)) return !is_outside_layers(weight.role);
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
    row.shares_errors = row.method == Method::gptq || (row.method == Method::awq && by != GroupBy::layer);
    row.groups = group_weights(original, by, is_changed);
    for (const NamedGroup& group : row.groups) variant.groups.push_back(group.weights);
  }

  const EvaluateOptions& options_;
  Context& context_;
  std::shared_ptr<const Runtime> runtime_;  // null if none is named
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
