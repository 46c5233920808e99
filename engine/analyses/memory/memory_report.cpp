#include "engine/analyses/memory/memory_report.h"

#include <fmt/core.h>

#include <algorithm>
#include <span>

#include "engine/analyses/columns.h"
#include "engine/core/quantities.h"
#include "engine/core/text.h"

namespace quantscope {
namespace {

std::string combination_of(const MemoryUse& use) {
  return printable(use.weights + (use.optimizer.empty() ? "" : " and " + use.optimizer));
}

std::string range_statement(std::span<const MemoryUse> uses) {
  const auto [least, most] = std::ranges::minmax(uses, {}, &MemoryUse::total);
  const auto described = [](const MemoryUse& use) {
    return short_bytes(use.total()) + " with " + combination_of(use);
  };
  return least.total() == most.total() ? described(least)
                                       : "from " + described(least) + " to " + described(most);
}

std::string holding_statement(std::span<const MemoryUse> uses, const MemoryResult& result) {
  const auto fitting = static_cast<std::size_t>(
      std::ranges::count_if(uses, [&](const MemoryUse& use) { return result.spare_bytes(use) >= 0; }));
  const std::string size =
      fmt::format("{:g} GiB", *result.gpu_gib) +
      (result.scenario ? " (" + short_bytes(static_cast<Count>(std::min(*result.gpu_bytes(), 0x1p62))) + ")"
                       : "");
  const auto least = static_cast<double>(std::ranges::min(uses, {}, &MemoryUse::total).total());
  if (fitting == 0 && !result.scenario)
    return fmt::format(" Even the least needs {:.0f} GPUs of {}.", std::ceil(least / *result.gpu_bytes()),
                       size);
  if (fitting == 0)
    return fmt::format(" A GPU of {} {}.", size,
                       uses.size() == 1 ? "does not hold it" : "holds none of them");
  return fitting == uses.size()
             ? fmt::format(" A GPU of {} holds {}.", size, fitting == 1 ? "it" : "any of them")
             : fmt::format(" A GPU of {} holds {} of the {}.", size, fitting, uses.size());
}

std::string obstacle_statement(std::span<const MemoryUse> uses) {
  Words formats;
  std::string obstacle;
  for (const MemoryUse& use : uses) {
    if (use.obstacle.empty() || std::ranges::count(formats, printable(use.weights)) > 0) continue;
    formats.push_back(printable(use.weights));
    obstacle = use.obstacle;
  }
  return formats.empty() ? "" : fmt::format(" The rows of {} {}.", join_as_prose(formats), obstacle);
}

// Returns those that can be run, or all if none can.
std::vector<MemoryUse> runnable_among(std::span<const MemoryUse> uses) {
  std::vector<MemoryUse> runnable;
  std::ranges::copy_if(uses, std::back_inserter(runnable),
                       [](const MemoryUse& use) { return use.obstacle.empty(); });
  return runnable.empty() ? std::vector(uses.begin(), uses.end()) : runnable;
}

std::string size_statement(std::span<const MemoryUse> uses, const MemoryResult& result) {
  const std::vector<MemoryUse> runnable = runnable_among(uses);
  return (uses[0].times > 1 ? fmt::format("Projected to {}×, training", with_thousands(uses[0].times))
                            : "Training") +
         fmt::format(" {} parameters takes {}, before activations.", parameters_text(uses[0].parameters),
                     range_statement(runnable)) +
         (result.gpu_gib ? holding_statement(runnable, result) : "");
}

// This reports the smallest saving among the optimizers of 8 bits, which differ little in size.
std::string saving_statement(std::span<const MemoryUse> uses) {
  std::optional<Count> full;
  std::optional<Count> coded;
  for (const MemoryUse& use : uses) {
    const unsigned bits = parse_optimizer(use.optimizer).codecs.m.bits();
    if (bits == 32) full = use.state_bytes;
    if (bits == 8) coded = std::max(coded.value_or(0), use.state_bytes);
  }
  if (!full || !coded || *coded >= *full) return {};
  return fmt::format(" 8-bit state saves {} of adam32's {}.", short_bytes(*full - *coded),
                     short_bytes(*full));
}

// Speaks of the first use that fits, or else of the smallest. It avoids adam8-linear, which often diverges.
std::string limits_statement(std::span<const MemoryUse> uses, const MemoryResult& result) {
  const MemoryUse& use = *std::ranges::min_element(uses, {}, [&](const MemoryUse& each) {
    return std::pair(!each.optimizer.empty() && parse_optimizer(each.optimizer).codecs.needs_ranges(),
                     result.spare_bytes(each) >= 0 ? 0 : each.total());
  });
  const Scenario& scenario = *result.scenario;
  const double spare = result.spare_bytes(use);
  const std::string gap = short_bytes(static_cast<Count>(std::min(std::abs(spare), 0x1p62)));
  Words limits;
  if (use.longest_context > 0)
    limits.push_back((use.longest_context == scenario.model.longest_context ? "the model's whole context of "
                                                                            : "a context of ") +
                     with_thousands(use.longest_context));
  if (use.largest_batch > 0) limits.push_back("a batch of " + with_thousands(use.largest_batch));
  if (scenario.kind != Scenario::Kind::train && use.most_bits >= 1 && use.most_bits < 32)
    limits.push_back(fmt::format("{:.2f} bits per weight", std::floor(100 * use.most_bits) / 100));
  return fmt::format(" With {}, {} {}.", combination_of(use), gap, spare >= 0 ? "is left" : "is missing") +
         (limits.empty() ? "" : " Changing one thing, the most that fits is " + join(limits, ", or ") + ".");
}

std::string scenario_finding(const MemoryResult& result) {
  const Scenario& scenario = *result.scenario;
  const std::vector<MemoryUse> uses = runnable_among(result.uses);
  return fmt::format("{} takes {}{}. {} {} of that.", scenario_title(result), range_statement(uses),
                     scenario.devices > 1 ? fmt::format(", on each of {} devices", scenario.devices) : "",
                     scenario.is_serving() ? "The KV cache is" : "Activations are",
                     short_bytes(uses[0].activation_bytes + uses[0].kv_bytes)) +
         (result.gpu_gib && uses[0].obstacle.empty()
              ? holding_statement(uses, result) + limits_statement(uses, result)
              : "") +
         obstacle_statement(result.uses);
}

}  // namespace

std::string scenario_title(const MemoryResult& result) {
  constexpr std::array kVerbs = {"Training", "LoRA on", "QLoRA on", "Serving"};
  const Scenario& scenario = *result.scenario;
  return fmt::format("{} {} parameters at a batch of {} and a context of {}",
                     kVerbs[static_cast<std::size_t>(scenario.kind)],
                     parameters_text(result.uses[0].parameters), with_thousands(scenario.batch),
                     with_thousands(scenario.context));
}

Notices scenario_notes(const Scenario& scenario) {
  Notices notes = {"This is a calculation, and a runtime's own buffers come on top."};
  if (scenario.is_serving()) notes.emplace_back("The KV cache is in " + printable(scenario.kv.spec) + ".");
  if (scenario.is_serving())
    notes.emplace_back(
        fmt::format("A format also applies to the embeddings and the output layer. bitsandbytes and most "
                    "others leave those as they are, at {}; a keep rule counts that.",
                    short_bytes((scenario.model.ties_embeddings ? 1 : 2) * scenario.model.vocabulary *
                                scenario.model.width * scenario.value_bytes)));
  if (scenario.has_adapters())
    notes.emplace_back(fmt::format("Adapters of rank {} sit on the matrices of {}.", scenario.rank,
                                   scenario.model.experts > 0 ? "the attention" : "every layer"));
  if (!scenario.is_serving())
    notes.emplace_back(
        scenario.has_checkpoints
            ? fmt::format(
                  "The backward pass builds one layer's activations again, which briefly takes {} more.",
                  short_bytes(static_cast<Count>(std::min(scenario.largest_layer_bytes(), 0x1p62))))
            : "Activations are what autograd keeps, logits included.");
  if (scenario.devices > 1)
    notes.emplace_back(
        fmt::format("Each device has a batch of its own, under ZeRO stage {}.", scenario.zero_stage));
  return notes;
}

Table memory_table(const MemoryResult& result) {
  using Row = const MemoryUse&;
  // A part that no row has is left out of an aligned table.
  const auto part = [&](const char* name, Count MemoryUse::* member) {
    Field<MemoryUse> field{column(name), [member](Row row) { return count_cell(row.*member); }};
    field.column.is_idle = field.column.detail = std::ranges::none_of(result.uses, member);
    return field;
  };
  std::vector<Field<MemoryUse>> fields = {
      {main_column("params"), [](Row row) { return count_cell(row.parameters); }},
      {column("format"), [](Row row) { return row.weights; }},
      {column("optimizer"), [](Row row) { return row.optimizer; }},
      part("weight_bytes", &MemoryUse::weight_bytes),
      part("gradient_bytes", &MemoryUse::gradient_bytes),
      part("state_bytes", &MemoryUse::state_bytes),
      {main_column("total_bytes"), [](Row row) { return count_cell(row.total()); }},
      {column("times"), [](Row row) { return count_cell(row.times); }}};
  fields.back().column.detail = std::ranges::none_of(result.uses, [](Row row) { return row.times > 1; });
  fields.back().column.is_idle = fields[0].column.detail = result.scenario.has_value();
  fields[2].column.is_idle = fields[2].column.detail = result.uses[0].optimizer.empty();
  const auto owner = std::make_shared<const MemoryResult>(result);
  if (result.gpu_gib)
    fields.push_back(
        {column("fits"), [owner](Row row) { return owner->spare_bytes(row) >= 0 ? "yes" : "no"; }});
  // In a scenario the parts come before their total. Otherwise the columns keep their places, for scripts.
  fields.insert(
      result.scenario ? fields.begin() + 6 : fields.end(),
      {part("master_bytes", &MemoryUse::master_bytes), part("adapter_bytes", &MemoryUse::adapter_bytes),
       part("activation_bytes", &MemoryUse::activation_bytes), part("kv_bytes", &MemoryUse::kv_bytes)});
  if (result.gpu_gib && result.scenario) {
    fields.insert(fields.end(),
                  {{column("spare_bytes"),
                    [owner](Row row) {
                      return owner->spare_bytes(row) >= 0
                                 ? count_cell(static_cast<Count>(std::min(owner->spare_bytes(row), 0x1p62)))
                                 : Cell();
                    }},
                   {column("max_context"), [](Row row) { return count_cell(row.longest_context); }},
                   {column("max_batch"), [](Row row) { return count_cell(row.largest_batch); }},
                   {column("max_bits_per_weight"), [](Row row) { return row.most_bits; }},
                   {column("max_weight_bytes"), [](Row row) { return count_cell(row.weight_budget); }}});
    // Full training cannot choose its bits.
    Column& bits = fields[fields.size() - 2].column;
    bits.is_idle = bits.detail = fields.back().column.is_idle =
        result.scenario->kind == Scenario::Kind::train;
  }
  fields.push_back({column("status"), [](Row row) { return row.obstacle.empty() ? "ok" : row.obstacle; }});
  fields.back().column.is_idle = fields.back().column.detail =
      std::ranges::all_of(result.uses, &std::string::empty, &MemoryUse::obstacle);
  return make_table(result.uses, std::move(fields));
}

std::string memory_finding(const MemoryResult& result) {
  if (result.scenario) return result.preface + scenario_finding(result);
  std::vector<std::string> sentences;
  for (auto first = result.uses.begin(); first != result.uses.end();) {
    const auto last = std::find_if(first, result.uses.end(),
                                   [&](const MemoryUse& use) { return use.parameters != first->parameters; });
    sentences.push_back(size_statement({first, last}, result) + saving_statement({first, last}) +
                        obstacle_statement({first, last}));
    first = last;
  }
  return result.preface + join(sentences, "\n");
}

}  // namespace quantscope
