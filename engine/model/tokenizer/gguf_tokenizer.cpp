// Reads the vocabulary in a GGUF file. The file only names its pre-tokenizer, so the patterns are listed
// here.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "engine/core/setting_values.h"
#include "engine/io/gguf/gguf_file.h"
#include "engine/io/text/plain_text.h"
#include "engine/model/tokenizer/tokenizer.h"

namespace quantscope {
namespace {

struct GgufPreTokenizer {
  std::vector<std::string> names;
  std::string pattern;  // which splits the text first, unless it is empty
  bool splits_as_gpt2 = false;
  bool composes = false;        // whether the text is put in NFC
  bool is_like_llama3 = false;  // with a start token, and whole words before merges

  void add_steps_to(Tokenizer& tokenizer) const {
    if (composes) tokenizer.normalizers.push_back(unicode_normalizer("NFC"));
    if (!pattern.empty()) tokenizer.splitters.push_back(pattern_splitter(pattern));
    tokenizer.splitters.push_back(byte_level_splitter(splits_as_gpt2));
    tokenizer.is_byte_level = true;
    tokenizer.pairs.ignores_merges = is_like_llama3;
  }
};

const std::vector<GgufPreTokenizer>& gguf_pre_tokenizers() {
  const auto with_digits = [](const char* digits) {
    return fmt::format(R"((?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\p{{L}}\p{{N}}]?\p{{L}}+|{}|)"
                       R"( ?[^\s\p{{L}}\p{{N}}]+[\r\n]*|\s*[\r\n]+|\s+(?!\S)|\s+)",
                       digits);
  };
  static const std::vector<GgufPreTokenizer> all = {
      {{"gpt-2", "phi-2"}, "", true},
      {{"olmo", "mpt"}, "", true, true},
      {{"smollm", "starcoder", "refact"}, R"(\p{N})", true},
      {{"llama-bpe", "llama3", "llama-v3"}, with_digits(R"(\p{N}{1,3})"), false, false, true},
      {{"smaug-bpe", "dbrx"}, with_digits(R"(\p{N}{1,3})")},
      {{"qwen2", "deepseek-r1-qwen"}, with_digits(R"(\p{N})"), false, true},
      {{"tekken"},
       R"([^\r\n\p{L}\p{N}]?[\p{Lu}\p{Lt}\p{Lm}\p{Lo}\p{M}]*[\p{Ll}\p{Lm}\p{Lo}\p{M}]+|)"
       R"([^\r\n\p{L}\p{N}]?[\p{Lu}\p{Lt}\p{Lm}\p{Lo}\p{M}]+[\p{Ll}\p{Lm}\p{Lo}\p{M}]*|)"
       R"(\p{N}| ?[^\s\p{L}\p{N}]+[\r\n/]*|\s*[\r\n]+|\s+(?!\S)|\s+)",
       false,
       false,
       true}};
  return all;
}

class GgufTokenizerReader {
 public:
  explicit GgufTokenizerReader(const SharedFile& file)
      : file_(*file), metadata_(read_gguf_section(file, "tokenizer.ggml.", Tokenizer::kLargestVocabulary)) {}

  Tokenizer read() {
    if (metadata_["tokens"].empty()) file_.fail("it has no vocabulary");
    for (const ModelSetting& item : metadata_["tokens"]) {
      const auto token = static_cast<Token>(made_.pieces.size());
      const std::string& piece = made_.pieces.emplace_back(text_in(item));
      made_.pairs.add_piece(piece, token);
      // Unknown, control and user-defined tokens have the types 2, 3 and 4.
      const double type = number("token_type", token).value_or(1);
      if (type >= 2 && type <= 4 && valid_utf8_length(piece) == piece.size())
        made_.added.push_back({piece, token});
    }
    const std::string kind = word("model");
    if (kind != "gpt2" && kind != "llama")
      file_.fail(fmt::format("a tokenizer of the type '{}' is not supported", kind));
    const bool usually_starts = kind == "gpt2" ? read_byte_level() : read_sentencepiece();
    if (number("add_bos_token").value_or(usually_starts ? 1 : 0) != 0)
      made_.first = {token("bos_token_id", 1)};
    if (number("add_eos_token").value_or(0) != 0) made_.last = {token("eos_token_id", 2)};
    return std::move(made_);
  }

 private:
  [[nodiscard]] const std::string& text_in(const ModelSetting& item) const {
    if (!std::holds_alternative<std::string>(item))
      file_.fail("damaged: its tokenizer has a number in the place of a text");
    return std::get<std::string>(item);
  }

  std::string word(const char* key) { return metadata_[key].empty() ? "" : text_in(metadata_[key].front()); }

  std::optional<double> number(const char* key, std::size_t index = 0) {
    const std::vector<ModelSetting>& items = metadata_[key];
    return index < items.size() ? number_of(items[index]) : std::nullopt;
  }

  Token token(const char* key, double usual) {
    const double id = number(key).value_or(usual);
    if (std::isnan(id) || id < 0 || id >= static_cast<double>(made_.pieces.size()))
      file_.fail(fmt::format("damaged: its {} is not in its vocabulary", key));
    return static_cast<Token>(id);
  }

  // These two return whether such a tokenizer has a start token when the file does not say.
  bool read_byte_level() {
    const std::string name = word("pre");
    const auto known = std::ranges::find_if(gguf_pre_tokenizers(), [&](const GgufPreTokenizer& each) {
      return std::ranges::count(each.names, name) > 0;
    });
    if (known == gguf_pre_tokenizers().end())
      file_.fail(name.empty() ? "it does not name its pre-tokenizer"
                              : fmt::format("the pre-tokenizer '{}' is not supported", name));
    known->add_steps_to(made_);
    float rank = 0;
    for (const ModelSetting& item : metadata_["merges"]) {
      const std::string& merge = text_in(item);
      if (const std::size_t space = merge.find(' ', 1); space != std::string::npos)
        made_.pairs.add_merge(merge.substr(0, space), merge.substr(space + 1), rank++);
    }
    return known->is_like_llama3;
  }

  // SentencePiece merges any two neighbours that make a piece, and those with the highest score first.
  bool read_sentencepiece() {
    constexpr std::size_t kLongestPiece = 1024;
    if (number("add_space_prefix").value_or(1) != 0) made_.normalizers.push_back(prefix_normalizer(" "));
    made_.normalizers.push_back(pattern_normalizer(" ", std::string(kSpaceMark)));
    made_.pairs.falls_back_to_bytes = made_.pairs.fuses_unknown = true;
    made_.pairs.unknown = token("unknown_token_id", 0);
    for (std::size_t i = 0; i < made_.pieces.size(); ++i) {
      const std::string& piece = made_.pieces[i];
      const auto rank = static_cast<float>(std::clamp(-number("scores", i).value_or(0), -1e30, 1e30));
      if (std::isnan(rank) || piece.size() > kLongestPiece)
        file_.fail(fmt::format("damaged: token {} is too long, or has no score", i));
      for (std::size_t cut = 1; cut < piece.size(); ++cut)
        made_.pairs.add_merge(piece.substr(0, cut), piece.substr(cut), rank);
    }
    return true;
  }

  const InputFile& file_;
  GgufSection metadata_;
  Tokenizer made_;
};

}  // namespace

std::optional<std::string> gguf_pre_tokenizer(const Tokenizer& tokenizer) {
  // Each pair of known patterns splits this text differently.
  const std::string probe =
      "We'LL say it's 12345, or 1.5e3!\n\n  CamelCase/path_name\t(x+y)=z?\r\n naïve 中文 Ελλάδα ٣٤ 🙂   end  "
      "\n";
  const auto words_of = [](const Tokenizer& each, const std::string& text) {
    return each.words_of(each.normalized(text), true);
  };
  std::optional<std::string> found;
  for (const GgufPreTokenizer& known : gguf_pre_tokenizers()) {
    Tokenizer theirs;
    known.add_steps_to(theirs);
    if (words_of(theirs, probe) != words_of(tokenizer, probe) ||
        theirs.pairs.ignores_merges != tokenizer.pairs.ignores_merges)
      continue;
    // llama.cpp composes no characters, so that only decides between names with the same pattern.
    if (!found || words_of(theirs, "e\u0301") == words_of(tokenizer, "e\u0301")) found = known.names.front();
  }
  // With no merges, it does not matter where words end.
  return found || !tokenizer.pairs.ranked_merges().empty() ? found : "gpt-2";
}

Tokenizer read_gguf_tokenizer(const SharedFile& file) {
  return GgufTokenizerReader(file).read();
}

}  // namespace quantscope
