// The inputs that a workspace refers to, and whether they are still what they were.
#pragma once

#include <array>
#include <stop_token>

#include "engine/core/importance.h"
#include "engine/formats/format.h"
#include "engine/io/output_file.h"

namespace quantscope {

struct Link {
  std::string spec;  // empty where there is none; a path in it is absolute
  std::string digest;
  std::string modified;  // only where the files are too large for the digest to cover every byte

  bool operator==(const Link&) const = default;
};

Link link_to(std::string spec, const Paths& files);

enum LinkRole : std::uint8_t { kSourceLink, kComparedLink, kImportanceLink };
inline constexpr std::array kLinkRoles = {kSourceLink, kComparedLink, kImportanceLink};
using Links = std::array<Link, kLinkRoles.size()>;

// The option that gives it on the command line.
const char* option_of(LinkRole role);

struct OpenedLinks {
  struct Trouble {
    std::string message;  // empty where it is what it was
    bool is_missing = false;
  };

  Links links;  // as they are now, or as they were where they are missing
  std::array<Trouble, kLinkRoles.size()> troubles;
  // Without a source, the others are not tried.
  std::shared_ptr<const TensorSource> source;
  std::optional<Format> counterpart;
  SharedImportance importance;
};

// A link with no digest has nothing to differ from.
OpenedLinks open_links(const Links& links, const std::stop_token& stop);

}  // namespace quantscope
