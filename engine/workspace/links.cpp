#include "engine/workspace/links.h"

#include <fmt/core.h>

#include <algorithm>

#include "engine/analyses/model/checkpoint_comparison.h"
#include "engine/calibration/load_importance.h"
#include "engine/checkpoints/open_source.h"
#include "engine/checkpoints/source_spec.h"
#include "engine/core/error.h"
#include "engine/io/input_file.h"

namespace quantscope {
namespace {

// Stored digests depend on all of these.
constexpr Count kMostDigestedWhole = Count{16} << 20U;
constexpr Count kDigestPieces = 256;
constexpr Count kDigestPieceBytes = 4096;

// 64-bit FNV-1a.
void add_to_digest(std::uint64_t& digest, std::string_view bytes) {
  for (const char byte : bytes) digest = (digest ^ static_cast<unsigned char>(byte)) * 0x100000001B3U;
}

}  // namespace

std::string difference_between(const Link& before, const Link& now, const std::string& occasion) {
  if (before.digest.empty()) return {};
  if (before.digest != now.digest) return short_spec(now.spec) + " is not what it was when " + occasion + ".";
  if (before.modified == now.modified) return {};
  return short_spec(now.spec) + " has been written or copied since " + occasion +
         ". Its size and a sample of its bytes are the same.";
}

Links links_used_by(const Words& command, const Links& open) {
  PageSettings options = options_of(command);
  if (options["SOURCE"].size() > 1) options["--compare"] = {options["SOURCE"].back()};
  Links used;
  for (const LinkRole role : kLinkRoles) {
    const Words& specs = options[option_of(role)];
    if (!specs.empty()) used[role] = specs.front() == open[role].spec ? open[role] : Link{specs.front()};
  }
  return used;
}

Link link_to(std::string spec, const Paths& files) {
  if (files.empty()) return {std::move(spec)};
  Count total = 0;
  for (const std::filesystem::path& path : files) total += InputFile(path).size();
  const bool is_sampled = total > kMostDigestedWhole;
  const Count pieces = std::max<Count>(kDigestPieces / files.size(), 8);

  std::uint64_t digest = 0xCBF29CE484222325U;
  std::int64_t latest = 0;
  for (const std::filesystem::path& path : files) {
    const InputFile file(path);
    latest = std::max(latest, file.modified_seconds());
    add_to_digest(digest, std::to_string(file.size()));
    if (!is_sampled || file.size() <= pieces * kDigestPieceBytes) {
      add_to_digest(digest, file.read_text({0, file.size()}));
      continue;
    }
    for (Count piece = 0; piece < pieces; ++piece) {
      const Count first = (file.size() - kDigestPieceBytes) / (pieces - 1) * piece;
      add_to_digest(digest, file.read_text({first, first + kDigestPieceBytes}));
    }
  }
  return {std::move(spec), fmt::format("fnv1a:{:016x}", digest),
          is_sampled ? std::optional<Count>(latest) : std::nullopt};
}

const char* option_of(LinkRole role) {
  constexpr std::array kOptions = {"SOURCE", "--compare", "--importance"};
  return kOptions[role];
}

OpenedLinks open_links(const Links& links, const std::stop_token& stop) {
  OpenedLinks opened{.links = links};
  const auto follow = [&](LinkRole role, const std::function<Link(const std::string&)>& open) {
    if (role != kSourceLink && (links[role].spec.empty() || !opened.source)) return;
    try {
      opened.links[role] = open(links[role].spec);
      opened.troubles[role] = {difference_between(links[role], opened.links[role], "the workspace was saved"),
                               false, links[role]};
    } catch (const Error& failure) {
      opened.troubles[role] = {failure.what(), true, links[role]};
    }
  };
  follow(kSourceLink, [&](const std::string& spec) {
    const auto source = open_source(spec);
    Link link = link_to(absolute_spec(spec), source->catalog().files);
    opened.source = source;
    return link;
  });
  follow(kComparedLink, [&](const std::string& spec) {
    const auto other = open_source(spec);
    opened.counterpart = counterpart_format(opened.source->catalog(), other);
    return link_to(absolute_spec(spec), other->catalog().files);
  });
  follow(kImportanceLink, [&](const std::string& spec) {
    opened.importance = load_importance(spec, opened.source->catalog(), stop);
    return link_to(opened.importance->spec, opened.importance->files);
  });
  return opened;
}

}  // namespace quantscope
