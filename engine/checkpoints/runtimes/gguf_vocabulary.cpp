#include "engine/checkpoints/runtimes/gguf_vocabulary.h"

#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "engine/checkpoints/model_json.h"
#include "engine/core/error.h"
#include "engine/core/text.h"
#include "engine/io/gguf/gguf_entries.h"
#include "engine/io/text/plain_text.h"
#include "engine/model/run_settings.h"
#include "engine/model/tokenizer/tokenizer.h"

namespace quantscope {
namespace {

enum GgufTokenType : std::uint8_t {
  kNormalToken = 1,
  kUnknownToken,
  kControlToken,
  kUserToken,
  kUnusedToken,
  kByteToken
};

bool is_beside(const Catalog& model, const char* name) {
  std::error_code ignored;
  return !model.folder.empty() && std::filesystem::exists(model.folder / name, ignored);
}

class VocabularyTranslation {
 public:
  VocabularyTranslation(const LanguageModel& model, GgufModelMetadata& metadata, Paths& files)
      : catalog_(model.catalog()),
        metadata_(metadata),
        files_(files),
        tokenizer_(load_tokenizer(catalog_)),
        size_(model.graph.vocabulary),
        config_(json_beside("tokenizer_config.json")) {
    std::ranges::copy(tokenizer_.files, std::back_inserter(files));
  }

  void run() {
    if (tokenizer_.first.size() > 1 || tokenizer_.last.size() > 1)
      refuse("it adds several tokens to one end of a text");
    add_tokens();
    tokenizer_.is_byte_level ? add_merges() : add_scores();
    add_special_token("bos", "bos", tokenizer_.first);
    add_special_token("eos", "eos", tokenizer_.last);
    add_special_token("unk", "unknown",
                      tokenizer_.pairs.unknown ? Tokens{*tokenizer_.pairs.unknown} : Tokens());
    add_special_token("pad", "padding", {});
    add_gguf_setting(metadata_, "tokenizer.ggml.add_bos_token", !tokenizer_.first.empty());
    add_gguf_setting(metadata_, "tokenizer.ggml.add_eos_token", !tokenizer_.last.empty());
    add_chat_templates();
  }

 private:
  [[noreturn]] void refuse(const std::string& reason) const {
    throw Error(fmt::format("llama.cpp cannot load the tokenizer of {}: {}", catalog_.label, reason));
  }

  Json json_beside(const char* name) {
    return is_beside(catalog_, name) ? read_config_json(files_.emplace_back(catalog_.folder / name))
                                     : Json::object();
  }

  void add_tokens() {
    // There must be a token for each row of the embeddings. A tokenizer may add some that the model lacks.
    std::vector<std::string> pieces = tokenizer_.pieces;
    pieces.resize(size_);
    std::vector<std::int32_t> types(size_, kNormalToken);
    for (Count token = 0; token < size_; ++token) {
      std::string& piece = pieces[token];
      if (!tokenizer_.is_byte_level && glob_matches("<0x[0-9A-F][0-9A-F]>", piece)) types[token] = kByteToken;
      if (piece.empty())
        std::tie(piece, types[token]) = std::pair(fmt::format("[PAD{}]", token), kUnusedToken);
    }
    for (const AddedToken& added : tokenizer_.added) {
      if (added.token >= size_ || types[added.token] == kByteToken) continue;
      // Some tokenizers do not mark the tokens of their chat template as special.
      const bool steers = added.is_special || glob_matches("<|*|>", added.text) ||
                          glob_matches("<｜*｜>", added.text) || glob_matches("<unused*>", added.text);
      types[added.token] = steers ? kControlToken : kUserToken;
      if (!steers) pieces[added.token] = replace_all(added.text, kSpaceMark, " ");
    }
    if (!tokenizer_.is_byte_level && tokenizer_.pairs.unknown.value_or(size_) < size_)
      types[*tokenizer_.pairs.unknown] = kUnknownToken;
    add_gguf_texts(metadata_, "tokenizer.ggml.tokens", pieces);
    add_gguf_integers(metadata_, "tokenizer.ggml.token_type", types);
  }

  void add_merges() {
    const std::optional<std::string> name = gguf_pre_tokenizer(tokenizer_);
    if (!name)
      refuse(
          "it splits words in a way that we cannot name for llama.cpp; convert the model with llama.cpp's "
          "script, and export that file");
    std::vector<std::string> merges;
    for (const auto& [left, right, result] : tokenizer_.pairs.ranked_merges())
      merges.push_back(tokenizer_.pieces[left] + ' ' + tokenizer_.pieces[right]);
    add_gguf_text(metadata_, "tokenizer.ggml.model", "gpt2");
    add_gguf_text(metadata_, "tokenizer.ggml.pre", *name);
    add_gguf_texts(metadata_, "tokenizer.ggml.merges", merges);
  }

  // SentencePiece merges first the neighbours that make the piece with the highest score.
  void add_scores() {
    const auto marked = [&](const char* text) {
      return join(tokenizer_.words_of(tokenizer_.normalized(text), true), "");
    };
    if (!tokenizer_.pairs.falls_back_to_bytes || !marked("a b").ends_with(fmt::format("a{}b", kSpaceMark)))
      refuse("it is neither byte-level nor like SentencePiece with a fallback to bytes");
    const auto merges = tokenizer_.pairs.ranked_merges();
    std::vector<float> scores(size_, -static_cast<float>(merges.size()));
    for (std::size_t rank = merges.size(); rank-- > 0;) {
      if (const Token result = merges[rank].back(); result < size_)
        scores[result] = -static_cast<float>(rank);
    }
    add_gguf_text(metadata_, "tokenizer.ggml.model", "llama");
    add_gguf_text(metadata_, "tokenizer.ggml.pre", "default");
    add_gguf_floats(metadata_, "tokenizer.ggml.scores", scores);
    add_gguf_setting(metadata_, "tokenizer.ggml.add_space_prefix", marked("a").starts_with(kSpaceMark));
  }

  // The tokenizer's own use of a token counts first, then its config, and then the model's.
  void add_special_token(const std::string& kind, const char* gguf_kind, const Tokens& used) {
    const Json& named = json_member(config_, kind + "_token");
    const auto text =
        json_as<std::string>(named.is_object() ? json_member(named, "content") : named).value_or("");
    const auto piece = text.empty() ? tokenizer_.pieces.end() : std::ranges::find(tokenizer_.pieces, text);
    const ModelSetting stated = RunSettings(catalog_).find(kind + "_token_id").value_or(false);
    double token = -1;
    if (const auto* whole = std::get_if<std::int64_t>(&stated)) token = static_cast<double>(*whole);
    if (const auto* list = std::get_if<SettingList>(&stated); list != nullptr && !list->numbers.empty())
      token = list->numbers.front();
    if (piece != tokenizer_.pieces.end()) token = static_cast<double>(piece - tokenizer_.pieces.begin());
    if (!used.empty()) token = used.front();
    if (token >= 0 && token < static_cast<double>(size_))
      add_gguf_count(metadata_, fmt::format("tokenizer.ggml.{}_token_id", gguf_kind),
                     static_cast<std::uint32_t>(token));
  }

  void add_chat_templates() {
    const std::string key = "tokenizer.chat_template";
    if (is_beside(catalog_, "chat_template.jinja")) {
      const InputFile file(files_.emplace_back(catalog_.folder / "chat_template.jinja"));
      return add_gguf_text(metadata_, key, read_plain_text(file, file.size()));
    }
    const Json found = json_member(
        config_.contains("chat_template") ? config_ : json_beside("chat_template.json"), "chat_template");
    if (found.is_string()) return add_gguf_text(metadata_, key, found.get<std::string>());
    std::map<std::string, std::string> by_name;
    for (const Json& entry : found)
      by_name[json_as<std::string>(json_member(entry, "name")).value_or("default")] =
          json_as<std::string>(json_member(entry, "template")).value_or("");
    std::vector<std::string> others;
    for (const auto& [name, text] : by_name)
      add_gguf_text(metadata_, name == "default" ? key : key + '.' + others.emplace_back(name), text);
    if (!others.empty()) add_gguf_texts(metadata_, key + 's', others);
  }

  const Catalog& catalog_;
  GgufModelMetadata& metadata_;
  Paths& files_;
  Tokenizer tokenizer_;
  Count size_;
  Json config_;
};

}  // namespace

bool add_gguf_vocabulary(const LanguageModel& model, GgufModelMetadata& metadata, Paths& files) {
  const Catalog& catalog = model.catalog();
  // A tokenizer in an older form is an error, which load_tokenizer() words.
  const bool has_one =
      catalog.synthetic || std::ranges::any_of(std::array{"tokenizer.json", "tokenizer.model", "vocab.json"},
                                               std::bind_front(is_beside, std::cref(catalog)));
  has_one ? VocabularyTranslation(model, metadata, files).run()
          : add_gguf_text(metadata, "tokenizer.ggml.model", "no_vocab");
  return has_one;
}

}  // namespace quantscope
