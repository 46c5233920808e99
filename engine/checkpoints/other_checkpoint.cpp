#include "engine/checkpoints/other_checkpoint.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <numeric>
#include <unordered_map>

#include "engine/checkpoints/converted_source.h"
#include "engine/core/error.h"
#include "engine/core/text.h"

namespace quantscope {
namespace {

// What training wrappers put before a name or, those with an underscore, within it.
std::string without_wrappers(const std::string& name) {
  constexpr std::array kLeading = {"module", "model", "base_model", "state_dict", "model_state_dict"};
  constexpr std::array kAnywhere = {"_orig_mod", "_fsdp_wrapped_module", "_checkpoint_wrapped_module"};
  std::vector<std::string> parts = split(name, '.');
  std::erase_if(parts, [&](const std::string& part) { return std::ranges::count(kAnywhere, part) > 0; });
  while (parts.size() > 1 && std::ranges::count(kLeading, parts[0]) > 0) parts.erase(parts.begin());
  return join(parts, ".");
}

// The tensors of one side that have no match yet, by a key. A key that two of them have names neither.
using Unmatched = std::unordered_map<std::string, std::optional<std::size_t>>;

template <class Key>
Unmatched unmatched_by(const Catalog& catalog, const std::vector<bool>& is_matched, const Key& key_of) {
  Unmatched found;
  for (std::size_t i = 0; i < is_matched.size(); ++i) {
    if (is_matched[i]) continue;
    if (const auto [place, is_new] = found.emplace(key_of(catalog.tensors[i].name), i); !is_new)
      place->second.reset();
  }
  return found;
}

// The one prefix of `longer`'s names, of up to three parts and no number, without which most match, and how
// many.
struct Prefix {
  std::size_t matches = 0;
  std::string text;
  std::string rival;  // under which as many match
};

Prefix best_prefix(const Unmatched& longer, const Unmatched& shorter) {
  std::map<std::string, std::size_t> votes;
  for (const auto& [name, index] : longer) {
    for (std::size_t parts = 0, begin = 0, dot = name.find('.'); parts < 3 && dot != std::string::npos;
         ++parts, begin = dot + 1, dot = name.find('.', begin)) {
      if (parse_count(name.substr(begin, dot - begin))) break;
      if (shorter.contains(name.substr(dot + 1))) ++votes[name.substr(0, dot + 1)];
    }
  }
  Prefix best;
  for (const auto& [prefix, count] : votes) {
    if (count == best.matches) best.rival = prefix;
    if (count > best.matches) best = {count, prefix};
  }
  return best;
}

// Returns NaN if the two tensors cannot be compared.
double sampled_sqnr_db(const TensorSource& source, std::size_t exact, std::size_t copy) {
  constexpr Count kRows = 64;
  constexpr Count kColumns = 4096;
  const std::vector<TensorInfo>& tensors = source.catalog().tensors;
  if (!tensors[exact].has_values() || !tensors[copy].has_values() ||
      tensors[exact].shape != tensors[copy].shape)
    return NAN;
  const TensorView view(source, exact);
  double signal = 0;
  double noise = 0;
  for (Count row = 0; row < view.rows(); row += (view.rows() + kRows - 1) / kRows) {
    const Range values{row * view.columns(), row * view.columns() + std::min(view.columns(), kColumns)};
    const std::vector<float> wanted = read_floats(view, values);
    const std::vector<float> found = read_floats({source, copy}, values);
    for (std::size_t i = 0; i < wanted.size(); ++i) {
      signal += std::pow(wanted[i], 2);
      noise += std::pow(wanted[i] - found[i], 2);
    }
  }
  return 10 * std::log10(signal / noise);
}

// A GGUF file that has been exported as safetensors keeps its names, and so do GGUF's diffusion models.
bool is_converted_pair(const Catalog& a, const Catalog& b) {
  const Catalog& gguf = a.is_gguf ? a : b;
  const Catalog& checkpoint = a.is_gguf ? b : a;
  return a.is_gguf != b.is_gguf && has_gguf_names(gguf) && !has_gguf_names(checkpoint) &&
         (a.tensors.size() > 1 || b.tensors.size() > 1);
}

}  // namespace

OtherCheckpoint::OtherCheckpoint(const std::shared_ptr<const TensorSource>& original,
                                 std::shared_ptr<const TensorSource> other)
    : other_(std::move(other)), arranged_(other_), matches_(original->catalog().tensors.size()) {
  const Catalog& ours = original->catalog();
  const Catalog& theirs = other_->catalog();
  for (const Notice& note : theirs.notes) notes_.emplace_back(note.kind, "The other: " + note.text);
  const bool is_converted = is_converted_pair(ours, theirs);
  const Architecture* architecture = is_converted ? converted_architecture(ours, theirs) : nullptr;
  if (is_converted && architecture == nullptr)
    throw Error(fmt::format("no names match between {} and {}: {}", ours.label, theirs.label,
                            unknown_conversion(ours, theirs)));
  const std::vector<bool> theirs_matched =
      is_converted ? match_by_conversion(original, *architecture) : match_by_name(ours);
  for (std::size_t i = 0; i < theirs_matched.size(); ++i) {
    if (!theirs_matched[i] && theirs.tensors[i].is_parameter()) extras_.push_back(i);
  }
  differences_ = quantscope::setting_differences(ours, theirs);
  if (std::ranges::count(theirs_matched, true) > 0) return;
  const auto example = [](const Catalog& catalog) {
    return catalog.tensors.empty() ? "no tensor" : "'" + catalog.tensors.back().name + "'";
  };
  throw Error(
      fmt::format("no names match: {} has {}, and {} has {}; compare files that name their tensors alike",
                  ours.label, example(ours), theirs.label, example(theirs)));
}

std::vector<bool> OtherCheckpoint::match_by_name(const Catalog& original) {
  const Catalog& theirs = other_->catalog();
  std::vector<bool> ours_matched(original.tensors.size());
  std::vector<bool> theirs_matched(theirs.tensors.size());
  const auto match_by = [&](const auto& our_key, const auto& their_key) {
    const Unmatched candidates = unmatched_by(theirs, theirs_matched, their_key);
    for (const auto& [key, index] : unmatched_by(original, ours_matched, our_key)) {
      const auto found = candidates.find(key);
      if (!index || found == candidates.end() || !found->second) continue;
      matches_[*index] = found->second;
      ours_matched[*index] = theirs_matched[*found->second] = true;
    }
  };
  const bool are_single = ours_matched.size() == 1 && theirs_matched.size() == 1;
  const auto as_it_is = [are_single](const std::string& name) { return are_single ? std::string() : name; };
  match_by(as_it_is, as_it_is);
  match_by(without_wrappers, without_wrappers);

  const Unmatched ours = unmatched_by(original, ours_matched, without_wrappers);
  const Unmatched others = unmatched_by(theirs, theirs_matched, without_wrappers);
  const auto of_ours = best_prefix(ours, others);
  const auto of_theirs = best_prefix(others, ours);
  const bool ours_are_longer = of_ours.matches >= of_theirs.matches;
  // A stray "bias" must not be taken for "head.bias" where the other names needed no prefix.
  if (const auto& [count, prefix, rival] = ours_are_longer ? of_ours : of_theirs;
      count > static_cast<std::size_t>(std::ranges::count(ours_matched, true))) {
    const auto key_with = [](const std::string& added) {
      return [added](const std::string& name) { return added + without_wrappers(name); };
    };
    match_by(key_with(ours_are_longer ? "" : prefix), key_with(ours_are_longer ? prefix : ""));
    notes_.emplace_back(fmt::format("Names are matched without the prefix '{}' of {}.", prefix,
                                    (ours_are_longer ? original : theirs).label));
    if (!rival.empty())
      notes_.emplace_back(
          NoticeKind::ambiguous,
          fmt::format("Ambiguous: as many would match without '{}'; save the part that you mean by itself.",
                      rival));
  }

  return theirs_matched;
}

std::vector<bool> OtherCheckpoint::match_by_conversion(const std::shared_ptr<const TensorSource>& original,
                                                       const Architecture& architecture) {
  const Catalog& ours = original->catalog();
  const Catalog& theirs = other_->catalog();
  const Conversion conversion(architecture, ours, theirs);
  const auto converted = std::make_shared<ConvertedSource>(original, other_);
  arranged_ = converted;
  notes_.emplace_back(
      fmt::format("Names and values are matched as llama.cpp's converter writes the architecture '{}'.",
                  architecture.gguf_name));
  std::vector<bool> theirs_matched(theirs.tensors.size());
  for (std::size_t i = 0; i < ours.tensors.size(); ++i) {
    const TensorInfo& info = ours.tensors[i];
    Counterpart found = info.is_parameter() ? conversion.counterpart(info) : Counterpart();
    if (found.parts.empty()) continue;
    for (const WeightPlace& part : found.parts) theirs_matched[part.tensor] = true;
    if (found.is_tied)
      notes_.emplace_back(
          fmt::format("The other has no output layer, so {} is compared with its embeddings.", info.name));
    if (found.padding_rows > 0)
      notes_.emplace_back(fmt::format("The converter drops {} of padding from {}, which count as exact.",
                                      counted(found.padding_rows, "row"), info.name));
    matches_[i] = converted->add(i, std::move(found));
  }

  // A converter may store tied embeddings twice, and llama-quantize then gives each copy a type of its own.
  const std::optional<std::size_t> copy = conversion.their_tensor({WeightRole::output});
  const std::optional<std::size_t> embeddings = conversion.their_tensor({WeightRole::embedding});
  if (!copy || !embeddings || theirs_matched[*copy] || !theirs.tensors[*copy].is_parameter())
    return theirs_matched;
  constexpr double kLeastSqnrOfACopy = 3;  // unrelated matrices are at 0 dB or less
  if (const double sqnr = sampled_sqnr_db(*other_, *embeddings, *copy); sqnr > kLeastSqnrOfACopy) {
    theirs_matched[*copy] = true;
    notes_.emplace_back(fmt::format(
        "The other's {} repeats its tied embeddings ({} on a sample of rows), and counts in no figure.",
        theirs.tensors[*copy].name, std::isinf(sqnr) ? "exactly" : fmt::format("at {:.1f} dB", sqnr)));
  }
  return theirs_matched;
}

const TensorInfo* OtherCheckpoint::match(std::size_t tensor) const {
  return matches_[tensor] ? &arranged_->catalog().tensors[*matches_[tensor]] : nullptr;
}

std::string OtherCheckpoint::obstacle(std::size_t tensor, const TensorInfo& original) const {
  const TensorInfo* found = match(tensor);
  if (found == nullptr && original.is_parameter()) return "missing from the other";
  if (found == nullptr) return original.remark.empty() ? "not a parameter" : original.remark;
  if (found->content == TensorInfo::Content::undecoded) return "the other: " + quantscope::obstacle(*found);
  if (found->shape != original.shape) return "the other has shape " + shape_text(found->shape);
  if (!original.has_values()) return quantscope::obstacle(original);
  return found->has_values() ? "" : "the other: " + quantscope::obstacle(*found);
}

}  // namespace quantscope
