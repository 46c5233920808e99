#include "engine/checkpoints/open_source.h"

#include "engine/checkpoints/checkpoint.h"
#include "engine/checkpoints/config_source.h"
#include "engine/checkpoints/hub_cache.h"
#include "engine/checkpoints/model_folder.h"
#include "engine/checkpoints/model_json.h"
#include "engine/checkpoints/source_spec.h"
#include "engine/checkpoints/synthetic/generated_source.h"
#include "engine/checkpoints/synthetic/sample_lm.h"
#include "engine/checkpoints/synthetic/sample_model.h"
#include "engine/core/error.h"
#include "engine/core/text.h"
#include "engine/io/file_kind.h"

namespace quantscope {

namespace {

bool looks_like_repository(const std::string& spec) {
  const std::vector<std::string> parts = split(spec, '/');
  return parts.size() == 2 && !parts[0].empty() && !parts[1].empty() && !may_hold_weights(spec);
}

// Any other JSON file may be a broken index of shards, whose own error says more.
bool is_model_config(const std::filesystem::path& path) {
  return path.string().ends_with("config.json") || !read_model_config(path).model_type.empty();
}

}  // namespace

std::shared_ptr<const TensorSource> open_source(const std::string& spec, std::uint64_t seed) {
  if (spec.empty())
    throw Error("the source is empty: give a file, a folder, hf:OWNER/NAME, random:... or sample");
  if (const PathSpec parsed = PathSpec::parse(spec); !parsed.text_options.empty())
    return open_text_table(parsed.path, parsed.text_options, spec);
  if (is_path_spec(spec) && looks_like_repository(spec) && !is_present(split(spec, '/')[0])) {
    throw Error(
        spec +
        ": cannot open: No such file or directory; for a model in the Hugging Face cache, write hf:" + spec);
  }
  if (is_path_spec(spec) && is_workspace_file(spec))
    throw Error(spec + ": this is a workspace, and no source; the window opens it: quantscope " +
                shell_quote(spec));
  if (is_path_spec(spec) && is_watch_log(spec))
    throw Error(spec +
                ": this is the log of a training run, and no source; read it with: quantscope-cli watch " +
                shell_quote(spec));
  if (is_memory_spec(spec)) fail_as_not_saved(spec);
  if (is_path_spec(spec)) return open_checkpoint(spec, spec);
  if (spec.starts_with("hf:")) return open_checkpoint(find_cached_model(spec.substr(3)), spec);
  if (spec == kSampleLm) return open_sample_lm();
  if (spec.starts_with(kSeededSample)) {
    const std::optional<Count> own_seed = parse_count(spec.substr(kSeededSample.size()));
    if (!own_seed) throw Error(spec + ": the seed must be a whole number");
    return open_sample(*own_seed);
  }
  return spec == "sample" ? open_sample(seed) : open_random(spec, seed);
}

std::shared_ptr<const TensorSource> open_source_or_config(const std::string& spec, std::uint64_t seed) {
  try {
    return open_source(spec, seed);
  } catch (const Error& failure) {
    const std::filesystem::path path = spec.starts_with("hf:")
                                           ? place_in_cache(spec.substr(3))
                                           : std::filesystem::path(is_path_spec(spec) ? spec : "");
    const std::filesystem::path config = lone_config_at(path);
    if (config.empty() || (config == path && !is_model_config(config))) throw;
    if (config == path)
      return open_config(config, spec,
                         spec +
                             " is only a config, which is enough to count memory; open the model's folder "
                             "for anything else");
    try {
      return open_config(config, spec, failure.what());
    } catch (const Error& of_config) {
      throw Error(std::string(failure.what()) + ". From its config alone, " + of_config.what());
    }
  }
}

}  // namespace quantscope
