// Reads a tokenizer.json.
#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "engine/core/error.h"
#include "engine/io/json/json_fields.h"
#include "engine/model/tokenizer/tokenizer.h"

namespace quantscope {
namespace {

class JsonTokenizerReader {
 public:
  explicit JsonTokenizerReader(const InputFile& file) : file_(file) {}

  Tokenizer read() {
    constexpr Count kMostValues = 10 * Tokenizer::kLargestVocabulary;
    const Json json = parse_json_object(read_json_text(file_), file_, kMostValues);
    const JsonFields all(json, file_, "the tokenizer");
    read_model(all.object("model"));
    if (all.has("added_tokens")) {
      for (const JsonFields& token : all.objects("added_tokens")) add_token(token);
    }
    for_each_step(all, "normalizer", "normalizers", &JsonTokenizerReader::add_normalizer);
    for_each_step(all, "pre_tokenizer", "pretokenizers", &JsonTokenizerReader::add_splitter);
    for_each_step(all, "post_processor", "processors", &JsonTokenizerReader::add_template);
    made_.files = {file_.path()};
    return std::move(made_);
  }

 private:
  using StepReader = void (JsonTokenizerReader::*)(const std::string& type, const JsonFields& step);

  [[noreturn]] void refuse(const std::string& what) const { file_.fail(what + " is not supported"); }

  static bool flag(const JsonFields& fields, const char* key, bool usual = false) {
    return fields.optional<bool>(key).value_or(usual);
  }

  void for_each_step(const JsonFields& all, const char* key, const char* list_key, StepReader add) {
    const std::function<void(const JsonFields&)> visit = [&](const JsonFields& step) {
      const auto type = step.get<std::string>("type");
      if (type != "Sequence") return (this->*add)(type, step);
      for (const JsonFields& inner : step.objects(list_key)) visit(inner);
    };
    if (all.has(key)) visit(all.object(key));
  }

  [[nodiscard]] Token token_in(const Json& id) const {
    const Count token = json_as<Count>(id).value_or(UINT64_MAX);
    if (token >= Tokenizer::kLargestVocabulary)
      file_.fail(fmt::format("a token's id is not a whole number below the limit of {}",
                             Tokenizer::kLargestVocabulary));
    return static_cast<Token>(token);
  }

  Token add_piece(const std::string& piece, const Json& id) {
    const Token token = token_in(id);
    if (token >= made_.pieces.size()) made_.pieces.resize(token + 1);
    made_.pieces[token] = piece;
    return token;
  }

  void read_model(const JsonFields& model) {
    // Older files do not name the type.
    const auto type =
        model.optional<std::string>("type").value_or(model.has("merges") ? "BPE" : "Unigram or WordPiece");
    if (type != "BPE") refuse("a tokenizer of the type " + type);
    for (const char* key : {"continuing_subword_prefix", "end_of_word_suffix"}) {
      if (!model.optional<std::string>(key).value_or("").empty()) refuse(key);
    }
    if (model.optional<double>("dropout").value_or(0) != 0) refuse("dropout");
    BytePairs& pairs = made_.pairs;
    for (const auto& [piece, id] : model.object("vocab").json().items())
      pairs.add_piece(piece, add_piece(piece, id));
    float rank = 0;
    for (const Json& merge : model.list("merges")) {
      const std::string joined = merge.is_string() ? merge.get<std::string>() : "";
      const std::size_t space = joined.find(' ');
      const bool is_pair =
          merge.is_array() && merge.size() == 2 && merge[0].is_string() && merge[1].is_string();
      const bool fits = is_pair
                            ? pairs.add_merge(merge[0].get<std::string>(), merge[1].get<std::string>(), rank)
                            : space != std::string::npos &&
                                  pairs.add_merge(joined.substr(0, space), joined.substr(space + 1), rank);
      if (!fits) model.reject(fmt::format("merge {} is not made of its vocabulary", rank));
      ++rank;
    }
    pairs.falls_back_to_bytes = flag(model, "byte_fallback");
    pairs.fuses_unknown = flag(model, "fuse_unk");
    pairs.ignores_merges = flag(model, "ignore_merges");
    if (model.has("unk_token")) pairs.unknown = pairs.find(model.get<std::string>("unk_token"));
  }

  void add_token(const JsonFields& token) {
    const auto text = token.get<std::string>("content");
    if (flag(token, "single_word")) refuse("an added token with single_word");
    made_.added.push_back({text, add_piece(text, json_member(token.json(), "id")),
                           flag(token, "normalized", !flag(token, "special")), flag(token, "lstrip"),
                           flag(token, "rstrip"), flag(token, "special")});
  }

  static std::string pattern_in(const JsonFields& step) {
    const JsonFields pattern = step.object("pattern");
    return pattern.has("Regex") ? pattern.get<std::string>("Regex")
                                : literal_pattern(pattern.get<std::string>("String"));
  }

  void add_normalizer(const std::string& type, const JsonFields& step) {
    if (type == "NFC" || type == "NFD" || type == "NFKC" || type == "NFKD") {
      made_.normalizers.push_back(unicode_normalizer(type));
    } else if (type == "Prepend") {
      made_.normalizers.push_back(prefix_normalizer(step.get<std::string>("prepend")));
    } else if (type == "Replace") {
      made_.normalizers.push_back(pattern_normalizer(pattern_in(step), step.get<std::string>("content")));
    } else {
      refuse("the normalizer " + type);
    }
  }

  [[nodiscard]] SplitRule rule_in(const JsonFields& step) const {
    using enum SplitRule;
    static const std::map<std::string, SplitRule> rules = {{"Removed", removed},
                                                           {"Isolated", isolated},
                                                           {"MergedWithPrevious", merged_with_previous},
                                                           {"MergedWithNext", merged_with_next},
                                                           {"Contiguous", contiguous}};
    const auto name = step.optional<std::string>("behavior").value_or("Isolated");
    if (!rules.contains(name)) refuse("the behavior " + name);
    return rules.at(name);
  }

  void add_splitter(const std::string& type, const JsonFields& step) {
    std::vector<Splitter>& splitters = made_.splitters;
    if (type == "ByteLevel") {
      made_.is_byte_level = true;
      splitters.push_back(byte_level_splitter(flag(step, "use_regex", true), flag(step, "add_prefix_space")));
    } else if (type == "Split") {
      splitters.push_back(pattern_splitter(pattern_in(step), rule_in(step), flag(step, "invert")));
    } else if (type == "Digits") {
      splitters.push_back(pattern_splitter(flag(step, "individual_digits") ? R"(\p{N})" : R"(\p{N}+)"));
    } else if (type == "Punctuation") {
      splitters.push_back(pattern_splitter(R"([\p{P}!-/:-@\[-`{-~])", rule_in(step)));
    } else if (type == "Metaspace") {
      const auto scheme = flag(step, "add_prefix_space", true)
                              ? step.optional<std::string>("prepend_scheme").value_or("always")
                              : "never";
      const SpacePrefix prefix = scheme == "always"  ? SpacePrefix::always
                                 : scheme == "first" ? SpacePrefix::first
                                                     : SpacePrefix::never;
      splitters.push_back(
          metaspace_splitter(step.get<std::string>("replacement"), prefix, flag(step, "split", true)));
    } else {
      refuse("the pre-tokenizer " + type);
    }
  }

  void add_template(const std::string& type, const JsonFields& step) {
    if (type == "ByteLevel") return;  // It changes only offsets.
    if (type != "TemplateProcessing") refuse("the post-processor " + type);
    Tokens* side = &made_.first;
    for (const JsonFields& part : step.objects("single")) {
      if (part.has("Sequence")) {
        side = &made_.last;
        continue;
      }
      const auto name = part.object("SpecialToken").get<std::string>("id");
      for (const Json& id : step.object("special_tokens").object(name).list("ids"))
        side->push_back(token_in(id));
    }
  }

  const InputFile& file_;
  Tokenizer made_;
};

}  // namespace

Tokenizer read_json_tokenizer(const InputFile& file) {
  return JsonTokenizerReader(file).read();
}

}  // namespace quantscope
