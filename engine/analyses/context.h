// What a command is given besides its options: its inputs, a backend, and ways to report progress and to
// stop.
#pragma once

#include "engine/analyses/model/candidate.h"
#include "engine/analyses/shared_options.h"
#include "engine/backends/execution.h"
#include "engine/calibration/importance.h"
#include "engine/io/output_file.h"
#include "engine/results/result.h"

namespace quantscope {

class MetricsCache;

// The inputs that are open, so that no command opens them twice.
struct OpenInputs {
  std::array<std::string, kLinkRoles.size()> specs;  // By role. Each opens the same input from any folder.
  std::shared_ptr<const TensorSource> source;
  std::optional<Candidate> other;
  SharedImportance importance;
};

// The user's own formats, as places in the palette by their candidates' keys.
using FormatColours = std::map<std::string, std::size_t>;
// Returns the candidate's colour, or `otherwise` when the user has chosen no formats.
std::size_t colour_in(const FormatColours& colours, const std::string& key, std::size_t otherwise);

// One is used by one thread at a time.
class Context {
 public:
  JobControl control;
  OpenInputs open;
  // Sources in the caller's memory, by the `memory:` specs that name them among the options.
  std::map<std::string, std::shared_ptr<const TensorSource>> in_memory;
  std::shared_ptr<MetricsCache> cache;  // It may be null, and holds results of the open source only.
  FormatColours colours;
  // Without this, a result has only the table that was asked for, and no figures.
  bool wants_figures = false;
  // Is told how to make the result so far, and decides whether it is time for another. It may be empty.
  std::function<void(const std::function<Result()>& make)> on_partial;
  // Runs once the inputs are known and before any work, to refuse outputs that could not be written.
  std::function<void(const Paths& inputs)> check_outputs;

  // These open an input unless it is open. The last two need the source to be open.
  const std::shared_ptr<const TensorSource>& source(const SourceSpec& spec, Count seed);
  // This one also accepts a model of which there is only the config.
  const std::shared_ptr<const TensorSource>& source_or_config(const SourceSpec& spec, Count seed);
  const Candidate& other(const SourceSpec& spec, Count seed);
  SharedImportance importance(const std::optional<ImportanceSpec>& spec);
  // Opens a source that a workspace does not keep track of, such as a file of gradients.
  std::shared_ptr<const TensorSource> side_source(const SourceSpec& spec, Count seed);
  // Records more files that no output may replace.
  void protect(const Paths& files);
  void protect(const std::vector<Format>& formats);
  [[nodiscard]] const Paths& inputs() const { return inputs_; }

  // Checks the outputs. The second form also chooses a backend, and its execution lasts until the next call.
  void start() const;
  Execution& start(const EngineOptions& engine, const Work& work = {});
  // Says what ran the work, such as "CPU, AVX2, 2 threads". It is empty when nothing has been started.
  [[nodiscard]] std::string execution_text() const;

  void publish(const std::function<Result()>& make) const;
  // Adds the inputs, the backend, and any notes on its choice and on how the formats' files were read.
  [[nodiscard]] Result completed(Result result) const;

 private:
  using Opener = std::shared_ptr<const TensorSource> (*)(const std::string& spec, std::uint64_t seed);
  const std::shared_ptr<const TensorSource>& opened_by(Opener opener, const SourceSpec& spec, Count seed);
  std::shared_ptr<const TensorSource> find_or_open(Opener opener, const SourceSpec& spec, Count seed) const;

  Paths inputs_;
  Words format_notes_;
  std::unique_ptr<Execution> execution_;
  std::string backend_note_;
};

// Returns the tensor of this name, which a source of one tensor does not need.
std::size_t chosen_tensor(const Catalog& catalog, const std::optional<std::string>& name);
// The source's short name, for captions.
std::string title_of(const Catalog& catalog);
// "124 M values"
std::string values_extent(Count values);
// Returns a note that says so when the source is synthetic, and then these.
Notices with_origin(const Catalog& catalog, const Notices& notes);
// Returns the command with one option set to this value, or without the option when the value is empty.
Invocation with_argument(Invocation command, const std::string& name, const std::string& value);
// Adds the two tables of a command that has --summary, and puts first the one that it asks for.
void add_tables_with_summary(Result& result, const Invocation& command, const std::string& name, Table rows,
                             Table summary);

}  // namespace quantscope
