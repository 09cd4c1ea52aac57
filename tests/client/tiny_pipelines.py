"""Real diffusers pipelines at toy sizes, with random weights."""

import string

import diffusers
import torch
import transformers

SIZE = {"height": 16, "width": 16, "num_inference_steps": 2}


def _text_parts():
    letters = [*string.ascii_lowercase, *string.punctuation]
    words = ["<|startoftext|>", "<|endoftext|>", *letters, *(f"{letter}</w>" for letter in letters)]
    tokenizer = transformers.CLIPTokenizer(
        vocab={word: number for number, word in enumerate(words)}, merges=[], model_max_length=200
    )
    config = transformers.CLIPTextConfig(
        vocab_size=len(words),
        hidden_size=16,
        intermediate_size=16,
        projection_dim=16,
        num_hidden_layers=2,
        num_attention_heads=2,
        max_position_embeddings=200,
        bos_token_id=0,
        eos_token_id=1,
    )
    return tokenizer, config


def _vae(**options):
    return diffusers.AutoencoderKL(block_out_channels=[8], norm_num_groups=4, latent_channels=4, **options)


def sdxl():
    torch.manual_seed(0)
    tokenizer, config = _text_parts()
    unet = diffusers.UNet2DConditionModel(
        sample_size=16,
        block_out_channels=(8, 8),
        layers_per_block=1,
        norm_num_groups=4,
        down_block_types=("DownBlock2D", "CrossAttnDownBlock2D"),
        up_block_types=("CrossAttnUpBlock2D", "UpBlock2D"),
        attention_head_dim=2,
        cross_attention_dim=32,
        addition_embed_type="text_time",
        addition_time_embed_dim=4,
        projection_class_embeddings_input_dim=6 * 4 + 16,
    )
    return diffusers.StableDiffusionXLPipeline(
        vae=_vae(),
        text_encoder=transformers.CLIPTextModel(config),
        text_encoder_2=transformers.CLIPTextModelWithProjection(config),
        tokenizer=tokenizer,
        tokenizer_2=tokenizer,
        unet=unet,
        scheduler=diffusers.EulerDiscreteScheduler(steps_offset=1),
        add_watermarker=False,
    )


def flux_without_text_encoders():
    torch.manual_seed(0)
    transformer = diffusers.FluxTransformer2DModel(
        in_channels=16,
        num_layers=1,
        num_single_layers=1,
        attention_head_dim=16,
        num_attention_heads=2,
        joint_attention_dim=16,
        pooled_projection_dim=16,
        axes_dims_rope=[4, 4, 8],
    )
    absent = dict.fromkeys(["text_encoder", "text_encoder_2", "tokenizer", "tokenizer_2"])
    scheduler = diffusers.FlowMatchEulerDiscreteScheduler()
    return diffusers.FluxPipeline(scheduler, _vae(shift_factor=0.0), transformer=transformer, **absent)


def unconditional():
    torch.manual_seed(0)
    unet = diffusers.UNet2DModel(
        sample_size=8,
        block_out_channels=(8,),
        norm_num_groups=4,
        down_block_types=("DownBlock2D",),
        up_block_types=("UpBlock2D",),
    )
    return diffusers.DDPMPipeline(unet, diffusers.DDPMScheduler())


def paint(pipeline, *colours):
    """Gives the next images these colours, since random weights draw nothing. None leaves one be."""
    coming = list(colours)

    def painted(decoder, inputs, images):
        for image in images:
            if coming and (colour := coming.pop(0)):
                image[:] = torch.tensor(colour).view(3, 1, 1) / 127.5 - 1

    pipeline.vae.decoder.register_forward_hook(painted)
    return pipeline
