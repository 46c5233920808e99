#include "engine/workspace/links.h"

#include <fmt/core.h>

#include <algorithm>

#include "engine/checkpoints/source_spec.h"
#include "engine/io/input_file.h"
#include "engine/io/text/text_layout_error.h"
#include "engine/workspace/commands.h"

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

Links links_used_by(const Invocation& command, const Links& open) {
  const DescribedOptions described = find_command(command.command)->describe();
  Links used;
  for (const OptionField& field : described.fields) {
    if (!field.role || !command.arguments.contains(field.name)) continue;
    const std::string& spec = command.arguments.at(field.name).front();
    used[*field.role] = spec == open[*field.role].spec ? open[*field.role] : Link{spec};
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

Link link_to(const OpenInputs& open, LinkRole role) {
  if (open.specs[role].empty()) return {};
  return link_to(open.specs[role], role == kSourceLink     ? open.source->catalog().files
                                   : role == kComparedLink ? open.other->other()->source().catalog().files
                                                           : open.importance->files);
}

std::string with_path(LinkRole role, const std::string& spec, const PathChange& change) {
  return role == kImportanceLink ? change_path(static_cast<ImportanceSpec*>(nullptr), spec, change)
                                 : change_path(static_cast<SourceSpec*>(nullptr), spec, change);
}

Link open_link(Context& context, LinkRole role, const std::string& spec) {
  if (role == kSourceLink) context.source_or_config({spec}, 0);
  if (!context.open.source) throw Error(short_spec(spec) + " cannot be opened without a source");
  if (role == kComparedLink) context.other({spec}, 0);
  if (role == kImportanceLink) context.importance(ImportanceSpec{spec});
  return link_to(context.open, role);
}

OpenedLinks open_links(const Links& links, const std::stop_token& stop) {
  OpenedLinks opened{.links = links};
  Context context;
  context.control.stop = stop;
  for (const LinkRole role : kLinkRoles) {
    if (role != kSourceLink && (links[role].spec.empty() || !context.open.source)) continue;
    OpenedLinks::Trouble& trouble = opened.troubles[role] = {.expected = links[role]};
    try {
      opened.links[role] = open_link(context, role, links[role].spec);
      trouble.message = difference_between(links[role], opened.links[role], "the workspace was saved");
    } catch (const Error& failure) {
      trouble = {failure.what(), true, dynamic_cast<const TextLayoutError*>(&failure) != nullptr,
                 links[role]};
    }
  }
  opened.inputs = context.open;
  return opened;
}

}  // namespace quantscope
