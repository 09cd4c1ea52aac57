"""Keeps transformers' warnings and progress bars out of a command's output."""

import transformers


def silence_transformers() -> None:
    transformers.logging.set_verbosity_error()  # type: ignore[no-untyped-call]
    transformers.logging.disable_progress_bar()  # type: ignore[no-untyped-call]
