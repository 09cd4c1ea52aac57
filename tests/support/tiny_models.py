"""Supported models at toy sizes with random weights, saved as a hub folder would be."""

import torch
import transformers
from tokenizers import Tokenizer, decoders, models, pre_tokenizers, trainers

_SPECIAL = ["<|im_start|>", "<|im_end|>", "<|vision_start|>", "<|vision_end|>", "<|image_pad|>", "<image>"]
_TEXT = {
    "hidden_size": 64,
    "intermediate_size": 96,
    "num_hidden_layers": 2,
    "num_attention_heads": 4,
    "num_key_value_heads": 2,
    # Large enough that a wrong position or mask moves the answers far past the tests' tolerance.
    "initializer_range": 0.2,
}
_VISION = {"hidden_size": 32, "intermediate_size": 48, "num_hidden_layers": 2, "num_attention_heads": 2}


def _save_tokenizer(folder, image):
    tokenizer = Tokenizer(models.BPE())
    tokenizer.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    tokenizer.decoder = decoders.ByteLevel()
    trainer = trainers.BpeTrainer(
        special_tokens=_SPECIAL, initial_alphabet=pre_tokenizers.ByteLevel.alphabet(), show_progress=False
    )
    tokenizer.train_from_iterator(["Yes Yes", "No No", "Is there a person in this image?"], trainer)
    wrapped = transformers.PreTrainedTokenizerFast(tokenizer_object=tokenizer)
    wrapped.chat_template = (
        "<|im_start|>user\n{% for part in messages[0].content %}"
        "{{ part.text if part.type == 'text' else '" + image + "' }}{% endfor %}"
        "<|im_end|>\n<|im_start|>assistant\n"
    )
    wrapped.save_pretrained(folder)
    return transformers.AutoTokenizer.from_pretrained(folder)


def _save(folder, config, image_processor):
    torch.manual_seed(0)
    transformers.AutoModelForImageTextToText.from_config(config).save_pretrained(folder)
    image_processor.save_pretrained(folder)
    return str(folder)


def tiny_qwen(folder):
    tokenizer = _save_tokenizer(folder, "<|vision_start|><|image_pad|><|vision_end|>")
    rope = {"rope_type": "default", "rope_theta": 100.0, "mrope_section": [2, 3, 3]}
    config = transformers.Qwen2_5_VLConfig(
        text_config={**_TEXT, "vocab_size": len(tokenizer) + 8, "rope_parameters": rope},
        vision_config={
            "depth": 2,
            "hidden_size": 32,
            "intermediate_size": 48,
            "num_heads": 2,
            "out_hidden_size": 64,
            "fullatt_block_indexes": [1],
            "initializer_range": 0.2,
        },
        image_token_id=tokenizer.convert_tokens_to_ids("<|image_pad|>"),
        vision_start_token_id=tokenizer.convert_tokens_to_ids("<|vision_start|>"),
    )
    return _save(folder, config, transformers.Qwen2VLImageProcessorPil())


def tiny_llava(folder):
    tokenizer = _save_tokenizer(folder, "<image>\\n")
    config = transformers.LlavaOnevisionConfig(
        text_config={**_TEXT, "model_type": "qwen2", "vocab_size": len(tokenizer) + 8},
        vision_config={
            "model_type": "siglip_vision_model",
            **_VISION,
            "image_size": 56,
            "patch_size": 14,
            "vision_use_head": False,
        },
        image_token_index=tokenizer.convert_tokens_to_ids("<image>"),
    )
    size = {"height": 56, "width": 56}
    return _save(folder, config, transformers.LlavaOnevisionImageProcessorPil(size=size))


def tiny_smolvlm(folder):
    tokenizer = _save_tokenizer(folder, "<image>")
    config = transformers.Idefics3Config(
        text_config={**_TEXT, "model_type": "llama", "vocab_size": len(tokenizer) + 8},
        vision_config={**_VISION, "image_size": 64, "patch_size": 8},
        scale_factor=2,
        image_token_id=tokenizer.convert_tokens_to_ids("<image>"),
        pad_token_id=0,
    )
    return _save(folder, config, transformers.Idefics3ImageProcessorPil())


def tiny_siglip(folder):
    """An embedder whose vectors have 32 numbers."""
    config = transformers.SiglipConfig(
        text_config={**_VISION, "vocab_size": 8, "bos_token_id": 0, "eos_token_id": 2},
        vision_config={**_VISION, "image_size": 64},
    )
    torch.manual_seed(0)
    transformers.SiglipModel(config).save_pretrained(folder)
    transformers.SiglipImageProcessorPil(size={"height": 64, "width": 64}).save_pretrained(folder)
    return str(folder)
