#include "engine/analyses/quality/tokenize_command.h"

#include "engine/analyses/columns.h"
#include "engine/core/text.h"

namespace quantscope {

Result run_tokenize(const TokenizeOptions& options, Context& context) {
  const Catalog& catalog = context.source(options.model, 0)->catalog();
  ModelText text(catalog, context);
  const auto tokens = std::make_shared<const Tokens>(text.tokenize(options.text));
  context.start();
  const auto cell = [tokens, texts = std::make_shared<const Words>(text.texts_of(*tokens))](
                        std::size_t row, std::size_t place) {
    return place == 2 ? Cell((*texts)[row]) : count_cell(place == 0 ? row : (*tokens)[row]);
  };
  return {.finding = (options.text ? "The text has " : "The built-in text, which is model-written, has ") +
                     counted(tokens->size(), "token") + ".",
          .tables = {{"tokens",
                      invocation_of(options),
                      {{column("position"), column("token"), column("text")}, tokens->size(), cell}}}};
}

}  // namespace quantscope
