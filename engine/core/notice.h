// Sentences that go with a result, such as how a file was read or what a figure leaves out.
#pragma once

#include <cstdint>
#include <string>
#include <utility>
#include <vector>

namespace quantscope {

// Code that treats a notice specially tests its kind, and never its wording.
enum class NoticeKind : std::uint8_t {
  remark,
  synthetic,   // The data was generated, and is no real model's.
  caveat,      // A limit of the method, which goes with the finding wherever that is shown.
  credit,      // Names the authors of the data.
  backend,     // The work ran on another backend than the one that was asked for.
  failure,     // A warning that makes the command fail, after its table has been shown.
  ambiguous,   // The input could have been read in another way.
  incomplete,  // The source is only a part of a model. Every finding begins with this.
};

struct Notice {
  // Most notices are plain remarks, so a sentence converts to one.
  Notice(std::string sentence) : text(std::move(sentence)) {}
  Notice(const char* sentence) : text(sentence) {}
  Notice(NoticeKind its_kind, std::string sentence) : kind(its_kind), text(std::move(sentence)) {}
  bool operator==(const Notice&) const = default;

  NoticeKind kind = NoticeKind::remark;
  std::string text;
};
using Notices = std::vector<Notice>;

// Returns the first notice of this kind, or null when there is none.
const Notice* find_notice(const Notices& notices, NoticeKind kind);
std::vector<std::string> texts_of(const Notices& notices);
void append(Notices& notices, const Notices& more);

}  // namespace quantscope
