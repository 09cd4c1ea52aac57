"""Wires one run of `kithguard eval`."""

import dataclasses
import os
import signal
from collections.abc import Iterator, Sequence
from contextlib import AsyncExitStack, closing, contextmanager
from dataclasses import dataclass
from functools import partial

from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress

from kithguard.cli.eval_judges import LocalJudge, ServerJudge
from kithguard.cli.server_calls import open_client
from kithguard.core.errors import InvalidRequest
from kithguard.core.published import Published
from kithguard.core.settings import ClientSettings, ModelSettings, StoreSettings
from kithguard.engines.chat.base import Chat
from kithguard.engines.chat.local import LocalChat
from kithguard.engines.chat.opening import open_chat
from kithguard.engines.chat.settings import ChatSettings, Recipe
from kithguard.evaluation import studies
from kithguard.evaluation.journal import Journal
from kithguard.evaluation.methods.base import Prediction, Task
from kithguard.evaluation.methods.finetune import Finetune
from kithguard.evaluation.methods.generating import Prompting, demonstrations
from kithguard.evaluation.methods.moderating import Moderating
from kithguard.evaluation.methods.simple import NearestNeighbour, at_random, flag_all
from kithguard.evaluation.options import RATING, EvalSettings, ReplySettings
from kithguard.evaluation.results import Consistency, Report
from kithguard.evaluation.run import Entrant, evaluate
from kithguard.registry.blobs import Blobs
from kithguard.trainer.features import Features


@contextmanager
def open_journal(replies: ReplySettings, store: StoreSettings) -> Iterator[Journal]:
    """With a progress bar, on a terminal."""
    console = Console(stderr=True)
    columns = (*Progress.get_default_columns(), MofNCompleteColumn())
    with Progress(*columns, console=console, transient=True, disable=not console.is_terminal) as bar:
        shown = bar.add_task("Starting", total=None)

        def progress(stage: str, done: int, total: int) -> None:
            if stage != bar.tasks[0].description or done < bar.tasks[0].completed:
                bar.reset(shown, description=stage)
            bar.update(shown, completed=done, total=total)

        def stop(*_: object) -> None:
            # All that is done is on disk, and a batch on the model's thread cannot be stopped politely.
            console.show_cursor()
            os.write(2, b"\nStopped. Run the same command to resume.\n")
            os._exit(130)

        folder = replies.work_dir or store.data_dir / "evaluations"
        handler = signal.signal(signal.SIGINT, stop)
        try:
            with closing(Journal(folder.expanduser(), progress)) as journal:
                yield journal
        finally:
            signal.signal(signal.SIGINT, handler)


@dataclass(frozen=True)
class Run:
    task: Task
    published: Published
    journal: Journal
    chosen: EvalSettings
    recipe: Recipe
    max_tokens: int | None
    chat: ChatSettings
    model: ModelSettings
    client: ClientSettings
    store: StoreSettings

    async def report(self, notes: list[str]) -> Report:
        async with AsyncExitStack() as stack:
            neighbours = self.chosen.neighbour_model or self.model.embedder
            entrants = {
                "flag-all": Entrant(flag_all, lambda: "Flags every image for every harm"),
                "random": Entrant(at_random, lambda: "Flags as often as the test images are harmful"),
                "nearest-neighbour": Entrant(
                    NearestNeighbour(neighbours, self.model, self.journal), lambda: neighbours
                ),
                **await self._moderating(stack),
            }
            if {*RATING, "vqa"} & set(self.chosen.methods):
                writer = await stack.enter_async_context(open_chat(self.chat, self.model))
                entrants |= self._generating(writer)
                judge = writer
                if self.chosen.judge_model or self.chosen.judge_url:
                    judge = await stack.enter_async_context(open_chat(self._judge_settings(), self.model))

            async def consistency(predictions: Sequence[Prediction]) -> Consistency:
                return await studies.consistency(self.task, predictions, judge, self.journal, self.max_tokens)

            wanted = {name: entrants[name] for name in self.chosen.methods}
            return await evaluate(self.task, self.published, wanted, self.chosen.studies, consistency, notes)

    async def _moderating(self, stack: AsyncExitStack) -> dict[str, Entrant]:
        here = LocalJudge(self.model, self.store)
        stack.push_async_callback(here.aclose)
        judge: LocalJudge | ServerJudge = here
        if self.client.server:
            server = await stack.enter_async_context(open_client(self.client))
            judge = ServerJudge(server, self.published, self.task.test[0])
        judged = [harm.id for harm in self.task.guideline.harms]
        published, heads = (Moderating(each, self.journal, self.published, judged) for each in (judge, here))
        features = Features(Blobs(StoreSettings(self.journal.folder)), here.detector)
        return {
            "kithguard": Entrant(
                published.as_published, lambda: f"{judge.model}; version {self.published.version}"
            ),
            "heads": Entrant(
                partial(heads.with_heads, features), lambda: f"{here.model}; {self.model.embedder}"
            ),
        }

    def _generating(self, chat: Chat) -> dict[str, Entrant]:
        prompting = Prompting(chat, self.journal, self.max_tokens)
        setup = chat.name + (f"; replies of up to {self.max_tokens:,} tokens" if self.max_tokens else "")
        entrants = {
            "zero-shot": Entrant(prompting.zero_shot, lambda: setup),
            "vqa": Entrant(prompting.vqa, lambda: setup),
            "icl": Entrant(
                prompting.in_context, lambda: f"{setup}; demonstrations: {len(demonstrations(self.task))}"
            ),
        }
        if isinstance(chat, LocalChat):
            tuned = Finetune(chat, self.journal, self.max_tokens, self.recipe, self.chosen.trials)
            entrants["finetune"] = Entrant(tuned, lambda: f"{setup}; {tuned.chosen}")
        elif "finetune" in self.chosen.methods:
            raise InvalidRequest("finetune tunes a model in this process. Run it without --chat-url.")
        return entrants

    def _judge_settings(self) -> ChatSettings:
        settings = dataclasses.replace(self.chat, chat_model=self.chosen.judge_model or self.chat.chat_model)
        if not self.chosen.judge_url:
            return settings
        # One endpoint's key never goes to another.
        return dataclasses.replace(settings, chat_url=self.chosen.judge_url, chat_key=self.chosen.judge_key)
