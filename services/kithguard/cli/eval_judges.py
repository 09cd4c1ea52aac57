"""Where `kithguard eval` gets the published version and its verdicts: a server, or this process."""

from importlib.metadata import version

import httpx

from kithguard.cli import wiring
from kithguard.cli.checkers import patient
from kithguard.cli.registry_arguments import registry
from kithguard.cli.server_calls import PATIENT, reaching, reply_of
from kithguard.core.errors import Conflict, Forbidden, KithguardError
from kithguard.core.guideline import Guideline
from kithguard.core.published import Published
from kithguard.core.settings import ClientSettings, GatewaySettings, ModelSettings, StoreSettings
from kithguard.core.trained import Trained
from kithguard.core.verdict import CommunityResult, Verdict
from kithguard.datasets.cases import Case
from kithguard.detector.base import Detector
from kithguard.gateway.catalog import Catalog
from kithguard.gateway.moderator import Moderator
from kithguard.gateway.request import known_communities


def published_version(
    client: ClientSettings, store: StoreSettings, community: str, *, whole: bool
) -> Published:
    """From a server, its detectors are read only if the `whole` is wanted, as that takes more rights."""
    if not client.server:
        with wiring.open_registry(store) as opened:
            communities = opened.snapshot().communities
        known_communities([community], communities)
        return communities[community]
    with registry(client, store) as server:
        shown = server.get("communities", community)
        try:
            trained = (
                server.get("communities", community, "versions", shown["version"], "detectors")
                if whole
                else {}
            )
        except Forbidden as refusal:
            raise refusal.about(
                "To tell whether the test images were trained on, eval reads the detectors"
            ) from None
    guideline = Guideline.model_validate(shown["guideline"])
    return Published(shown["version"], guideline, Trained.model_validate(trained))


class LocalJudge:
    """Loads the model when it is first needed."""

    def __init__(self, model: ModelSettings, store: StoreSettings) -> None:
        self._settings, self._store = model, store
        self._opened: tuple[Detector, Moderator] | None = None
        self.model = ""

    async def detector(self) -> Detector:
        return self._open()[0]

    async def identity(self) -> str:
        info = await (await self.detector()).info()
        self.model = info.name
        return f"{version('kithguard')} {info}"

    async def judge(self, published: Published, case: Case) -> CommunityResult:
        try:
            return await patient(lambda image: self._open()[1].judge(published, image, case.prompt))(
                case.read()
            )
        except KithguardError as error:
            raise error.about(case.name) from None

    async def aclose(self) -> None:
        if self._opened:
            await self._opened[1].aclose()

    def _open(self) -> tuple[Detector, Moderator]:
        if not self._opened:
            detector = wiring.open_detector(self._settings, wiring.stored_adapters(self._store))
            self._opened = detector, Moderator(Catalog(), GatewaySettings(), detector)
        return self._opened


class ServerJudge:
    def __init__(self, client: httpx.AsyncClient, published: Published, probe: Case) -> None:
        self._client, self._published, self._probe = client, published, probe
        self.model = ""

    async def identity(self) -> str:
        """Only a verdict names the server's model, and one image's answers stand for its settings."""
        result = await self.judge(self._published, self._probe)
        answers = [round(each.p_yes, 2) for harm in result.harms for each in harm.evidence]
        return f"{self._client.base_url.netloc!r} {self.model} {answers}"

    async def judge(self, published: Published, case: Case) -> CommunityResult:
        id_ = published.guideline.id

        async def moderate(image: bytes) -> Verdict:
            fields = {"prompt": case.prompt or "", "communities": id_, "store": "false"}
            with reaching(self._client):
                reply = await self._client.post(
                    "/v1/moderate", data=fields, files={"image": image}, timeout=PATIENT
                )
            return Verdict.model_validate(reply_of(reply))

        try:
            verdict = await patient(moderate)(case.read())
        except KithguardError as error:
            raise error.about(case.name) from None
        self.model = verdict.model
        result = next(each for each in verdict.communities if each.id == id_)
        if result.version != published.version:
            raise Conflict(f"The server now judges by version {result.version} of {id_}. Run this again.")
        return result
