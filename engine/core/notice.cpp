#include "engine/core/notice.h"

#include <algorithm>

namespace quantscope {

const Notice* find_notice(const Notices& notices, NoticeKind kind) {
  const auto found = std::ranges::find(notices, kind, &Notice::kind);
  return found != notices.end() ? &*found : nullptr;
}

std::vector<std::string> texts_of(const Notices& notices) {
  std::vector<std::string> texts(notices.size());
  std::ranges::transform(notices, texts.begin(), &Notice::text);
  return texts;
}

void append(Notices& notices, const Notices& more) {
  notices.insert(notices.end(), more.begin(), more.end());
}

}  // namespace quantscope
