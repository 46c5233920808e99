#include "engine/checkpoints/tied_model_types.h"

#include <string_view>

namespace quantscope {

bool ties_embeddings_by_default(const std::string& model_type) {
  // These are the defaults of transformers 5.27. tests/peers/model_conventions.py checks them.
  constexpr std::string_view kTypes =
      " albert aya_vision bart bert bert-generation big_bird bigbird_pegasus biogpt blenderbot"
      " blenderbot-small blip blip_text_model bloom camembert canary cohere cohere2 cohere2_moe"
      " cohere2_vision cohere_asr_v2 cohere_compass_text convbert cpmant ctrl d_fine dab-detr"
      " data2vec-text deberta deberta-v2 deepseek_vl deepseek_vl_hybrid deformable_detr deimv2"
      " diffusion_gemma diffusion_gemma_text distilbert electra ernie ernie4_5 ernie4_5_moe"
      " ernie4_5_vl_moe ernie4_5_vl_moe_text esm falcon falcon_mamba flaubert flava florence2 fnet"
      " fun_asr_nano funnel gemma gemma2 gemma3 gemma3_text gemma3n gemma3n_text gemma4 gemma4_assistant"
      " gemma4_text gemma4_unified gemma4_unified_assistant gemma4_unified_text glmasr got_ocr2 gpt-sw3"
      " gpt2 gpt_bigcode gpt_neo gpt_neox_japanese granite_docling granite_docling_text granite_speech"
      " granite_speech5_ctc granite_speech_plus granite_swa grounding-dino gte hunyuan_vl hunyuan_vl_text"
      " hyperclovax_vision_v2 ibert internvl janus jetmoe jina_embeddings_v3 kimi_k25 kosmos-2 kosmos-2.5"
      " kosmos_2_5_text_model kosmos_2_text_model lara_mini layoutlm led lfm2 lfm2_moe lfm2_vl lfm3"
      " lfm3_vl lighton_ocr longformer longt5 luke lxmert m2m_100 mamba marian mbart megatron-bert mimi"
      " mimi_decoder mimi_encoder minicpm3 minicpm_ocr mistral3 mm-grounding-dino mobilebert modernbert"
      " modernbert-decoder moonshine moss_transcribe_diarize mpnet mpt mra mt5 mvp neomme nllb-moe"
      " nomic_bert nystromformer openai-gpt opt ovis2 paddleocr_vl paddleocr_vl_text paligemma param2moe"
      " pe_audio_video pegasus pegasus_x plbart pop2piano pp_chart2table pp_doclayout_v3 pp_doclayout_v4"
      " prophetnet qwen2_5_omni_text qwen3_asr qwen3_vl_moe_text recurrent_gemma roberta"
      " roberta-prelayernorm roc_bert roformer rt_detr_v2 sam sam_hq seamless_m4t seamless_m4t_v2 smollm3"
      " speech_to_text speecht5 squeezebert starcoder2 switch_transformers t5 t5_gemma_module t5gemma"
      " t5gemma2 t5gemma2_decoder t5gemma2_encoder t5gemma2_text tapas trocr udop umt5 vaultgemma vilt"
      " visual_bert voxtral_realtime whisper xglm xlm xlm-roberta xlm-roberta-xl xlnet xmod yoso youtu"
      " zamba zamba2 zaya ";
  return kTypes.find(' ' + model_type + ' ') != std::string_view::npos;
}

}  // namespace quantscope
