// The inputs that a workspace refers to, and whether they are still what they were.
#pragma once

#include <array>
#include <stop_token>

#include "engine/calibration/importance.h"
#include "engine/formats/format.h"
#include "engine/io/output_file.h"
#include "engine/workspace/command_words.h"

namespace quantscope {

struct Link {
  std::string spec;  // empty where there is none; a path in it is absolute
  std::string digest;
  std::optional<Count> modified;  // in Unix seconds, where the digest covers only a sample of the bytes

  bool operator==(const Link&) const = default;
};

Link link_to(std::string spec, const Paths& files);

enum LinkRole : std::uint8_t { kSourceLink, kComparedLink, kImportanceLink };
inline constexpr std::array kLinkRoles = {kSourceLink, kComparedLink, kImportanceLink};
using Links = std::array<Link, kLinkRoles.size()>;

// The option that gives it on the command line.
const char* option_of(LinkRole role);

// Of one input at two times, as a sentence. Empty where nothing differs, or nothing was known before.
std::string difference_between(const Link& before, const Link& now, const std::string& occasion);
Links links_used_by(const Words& command, const Links& open);

struct OpenedLinks {
  struct Trouble {
    std::string message;  // empty where it is what it was
    bool is_missing = false;
    Link expected;
  };

  Links links;  // as they are now, or as they were where they are missing
  std::array<Trouble, kLinkRoles.size()> troubles;
  // Without a source, the others are not tried.
  std::shared_ptr<const TensorSource> source;
  std::optional<Format> counterpart;
  SharedImportance importance;
};

OpenedLinks open_links(const Links& links, const std::stop_token& stop);

}  // namespace quantscope
