"""Trains a community's LoRA adapter on its yes/no answers. Importing this loads torch."""

from kithguard.trainer.lora.train import train_lora

__all__ = ["train_lora"]
