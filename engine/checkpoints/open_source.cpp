#include "engine/checkpoints/open_source.h"

#include "engine/checkpoints/checkpoint.h"
#include "engine/checkpoints/hub_cache.h"
#include "engine/checkpoints/model_folder.h"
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

}  // namespace quantscope
