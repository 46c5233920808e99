// The inputs that a workspace refers to, and whether they are still what they were.
#pragma once

#include "engine/analyses/context.h"

namespace quantscope {

struct Link {
  std::string spec;  // Empty where there is no such input. A path in it is absolute.
  std::string digest;
  std::optional<Count>
      modified;  // In Unix seconds. It is kept when the digest covers only a sample of the bytes.

  bool operator==(const Link&) const = default;
};
// One for each LinkRole.
using Links = std::array<Link, kLinkRoles.size()>;

// Reads the files, or a sample of large ones, for their digest.
Link link_to(std::string spec, const Paths& files);
// The same for an input that is open. The link is empty when it is not.
Link link_to(const OpenInputs& open, LinkRole role);
// Changes the path in the spec of a link, if it has one.
std::string with_path(LinkRole role, const std::string& spec, const PathChange& change);

// Says in a sentence how an input differs at two times. It is empty when nothing differs or nothing was
// known.
std::string difference_between(const Link& before, const Link& now, const std::string& occasion);
// Returns the inputs that the command names, with the digests of those that are open.
Links links_used_by(const Invocation& command, const Links& open);

struct OpenedLinks {
  struct Trouble {
    std::string message;  // Empty when the input is what it was.
    bool is_missing = false;
    bool needs_text_options = false;  // It is text that other options might read.
    Link expected;
  };

  Links links;  // As they are now, or as they were where they are missing.
  std::array<Trouble, kLinkRoles.size()> troubles;
  OpenInputs inputs;  // The others are not tried when the source does not open.
};

OpenedLinks open_links(const Links& links, const std::stop_token& stop);
// Opens one input in a context, and returns its link. The source must be opened first.
Link open_link(Context& context, LinkRole role, const std::string& spec);

}  // namespace quantscope
