"""Write tests/fixtures/tokenizers: small tokenizers of each kind, and the ids that their libraries give."""

import io
import json
import shutil
from pathlib import Path

import gguf
import sentencepiece
from harness import finish_gguf
from tokenizers import AddedToken, Regex, Tokenizer, models, normalizers, processors, trainers
from tokenizers import pre_tokenizers as pre

ROOT = Path(__file__).resolve().parents[2]
FOLDER = ROOT / "tests/fixtures/tokenizers"
CORPUS = (ROOT / "resources/data/built-in-text.txt").read_text()
PLAIN_TEXT = (
    " The river's delta isn't what THEY'LL see: 1234567 + 3.14 = ½²٣, naïve café cafe\u0301 ﬁn.\n"
    "Вечером дождь 早上六点\uff0c駅を出ると 한국어 مرحبا नमस्ते ไทย 👩\u200d👩\u200d👧 🇩🇪😅!!!\n"
    "\tif (low < high) {\r\n\t\treturn  x_1->y;  \r\n}\n\n\n"
    "a\u00a0b\u2003 c\u3000\u3000d\u180e e\x0b\x0c\x1c\x85 \u2028f ▁mark ...---  the    end   "
)
TEXT = PLAIN_TEXT + "<s>then</s> the <s> [stripped]  and <plain> <pl<plain>ain>"
WORDS = r"(?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\p{L}\p{N}]?\p{L}+|DIGITS|"
WORDS += r" ?[^\s\p{L}\p{N}]+[\r\n]*|\s*[\r\n]+|\s+(?!\S)|\s+"
BYTES = pre.ByteLevel(add_prefix_space=False, use_regex=False)
GPT2 = pre.ByteLevel(add_prefix_space=False)
# The first four are named as GGUF names them.
BYTE_LEVEL = {
    "gpt-2": [GPT2],
    "smollm": [pre.Digits(individual_digits=True), GPT2],
    "llama-bpe": [pre.Split(Regex(WORDS.replace("DIGITS", r"\p{N}{1,3}")), "isolated"), BYTES],
    "qwen2": [pre.Split(Regex(WORDS.replace("DIGITS", r"\p{N}")), "isolated"), BYTES],
    "unusual": [
        pre.Split(Regex(r"[^\t]+"), "removed", invert=True),
        pre.Split("e", "merged_with_next"),
        pre.Split(" ", "merged_with_previous"),
        pre.Punctuation("contiguous"),
        pre.Digits(),
        pre.ByteLevel(add_prefix_space=True),
    ],
}


def save(name, tokenizer, template=None):
    tokenizer.add_special_tokens(["<s>", "</s>"])
    tokenizer.add_tokens([AddedToken("<plain>", normalized=name in ("unusual", "legacy"))])
    if name in ("unusual", "metaspace"):
        tokenizer.add_special_tokens([AddedToken("[stripped]", lstrip=True, rstrip=True)])
    if template:
        special = [(token, tokenizer.token_to_id(token)) for token in ("<s>", "</s>")]
        tokenizer.post_processor = processors.TemplateProcessing(single=template, special_tokens=special)
    (FOLDER / name).mkdir()
    saved = json.loads(tokenizer.to_str())
    if name == "gpt-2":  # as older versions of the library wrote it
        del saved["model"]["type"]
        saved["model"]["merges"] = [" ".join(pair) for pair in saved["model"]["merges"]]
    (FOLDER / name / "tokenizer.json").write_text(
        json.dumps(saved, ensure_ascii=False, separators=(",", ":"))
    )
    return tokenizer.encode(TEXT).ids


def write_gguf(name, kind, pieces, types, fill):
    writer = gguf.GGUFWriter(FOLDER / f"{name}.gguf", "llama")
    writer.add_tokenizer_model(kind)
    writer.add_token_list(pieces)
    writer.add_token_types(types)
    writer.add_bos_token_id(pieces.index("<s>"))
    fill(writer)
    finish_gguf(writer)


def byte_level(name, steps):
    tokenizer = Tokenizer(models.BPE(ignore_merges=name == "llama-bpe"))
    # It learns merges across the places where the text is cut, so a wrong cut gives other ids.
    tokenizer.pre_tokenizer = BYTES
    trainer = trainers.BpeTrainer(
        vocab_size=520, initial_alphabet=pre.ByteLevel.alphabet(), show_progress=False, max_token_length=6
    )
    tokenizer.train_from_iterator([CORPUS[:3000], *[PLAIN_TEXT] * 8], trainer)
    tokenizer.pre_tokenizer = pre.Sequence(steps)
    tokenizer.normalizer = {"qwen2": normalizers.NFC(), "unusual": normalizers.NFKD()}.get(name)
    ids = save(name, tokenizer, {"llama-bpe": "<s> $A", "unusual": "<s> $A </s>"}.get(name))
    if name == "unusual":
        return {name: ids}
    pieces = [tokenizer.id_to_token(i) for i in range(tokenizer.get_vocab_size())]

    def fill(writer):
        writer.add_tokenizer_pre(name)
        writer.add_token_merges(
            [" ".join(pair) for pair in json.loads(tokenizer.to_str())["model"]["merges"]]
        )

    write_gguf(name, "gpt2", pieces, [1] * (len(pieces) - 3) + [3, 3, 4], fill)
    return {name: ids, f"{name}.gguf": ids}


def sentence_pieces():
    trained = io.BytesIO()
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter(CORPUS.splitlines()),
        model_writer=trained,
        model_type="bpe",
        vocab_size=600,
        byte_fallback=True,
        character_coverage=0.99,
        normalization_rule_name="identity",
        remove_extra_whitespaces=False,
        allow_whitespace_only_pieces=True,
        minloglevel=2,
    )
    library = sentencepiece.SentencePieceProcessor(model_proto=trained.getvalue())
    pieces = [library.id_to_piece(i) for i in range(len(library))]
    vocabulary = {piece: i for i, piece in enumerate(pieces)}
    merges = [
        (p[:cut], p[cut:])
        for p in pieces[259:]
        for cut in range(1, len(p))
        if p[:cut] in vocabulary and p[cut:] in vocabulary
    ]
    mark = normalizers.Replace(" ", "▁")
    found = {}
    for name, normalizer, splitter in (
        ("legacy", normalizers.Sequence([normalizers.Prepend("▁"), mark]), None),
        ("metaspace", None, pre.Metaspace(prepend_scheme="first", split=False)),
        ("gemma", mark, pre.Split(" ", "merged_with_previous")),
        ("unknown", None, pre.Metaspace()),
    ):
        tokenizer = Tokenizer(
            models.BPE(vocabulary, merges, unk_token="<unk>", fuse_unk=True, byte_fallback=name != "unknown")
        )
        tokenizer.normalizer, tokenizer.pre_tokenizer = normalizer, splitter
        found[name] = save(name, tokenizer, "<s> $A")
    types = [2, 3, 3] + [6] * 256 + [1] * (len(pieces) - 259)
    write_gguf(
        "sentencepiece",
        "llama",
        pieces,
        types,
        lambda writer: writer.add_token_scores([library.get_score(i) for i in range(len(pieces))]),
    )
    # SentencePiece knows no added tokens, so it gets the texts between them.
    ids = [1]
    for between, token in zip(TEXT.replace("</s>", "<s>").split("<s>"), [[1], [2], [1], []], strict=True):
        ids += library.encode(between) + token
    return found | {"sentencepiece.gguf": ids}


def main():
    shutil.rmtree(FOLDER, ignore_errors=True)
    FOLDER.mkdir()
    (FOLDER / "text.txt").write_bytes(TEXT.encode())
    found = sentence_pieces()
    for name, steps in BYTE_LEVEL.items():
        found |= byte_level(name, steps)
    (FOLDER / "ids.csv").write_text(
        "tokenizer,ids\n" + "".join(f"{name},{' '.join(map(str, ids))}\n" for name, ids in found.items())
    )


if __name__ == "__main__":
    main()
