"""Foretells how long a slow model will load and read, from what its earlier requests took."""

import time
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cached_property

import msgspec
from msgspec import Struct, structs

from lodger.core.errors import StorageError
from lodger.core.events import Stage
from lodger.core.messages import AssistantMessage, Json, UserMessage
from lodger.core.model import Request
from lodger.core.ports import State
from lodger.core.record import Usage
from lodger.core.tokens import message_tokens, request_tokens, scale_of
from lodger.core.waits import waiting

SLOW_SECONDS = 1.0  # nothing is stored about a model that never took this long
FEWEST_TOKENS = 32  # a shorter read measures only the overhead
MOST_SPEED_UP = 4  # a read that seems faster still was served from a cache
RECENT_TOKENS = 2000  # the speed is that of so many


class Measures(Struct, frozen=True, omit_defaults=True):
    tokens: float = 0  # read lately,
    seconds: float = 0  # in this time
    scale: float = 1  # the server's tokens for each one estimated
    load_seconds: float = 0
    caches: bool = True
    held: tuple[int, ...] = ()  # checksums of the last prompt's parts

    @property
    def speed(self) -> float:
        return self.tokens / self.seconds if self.seconds else 0

    def with_read(self, tokens: float, seconds: float) -> "Measures":
        if tokens < FEWEST_TOKENS:
            return self
        kept = min(1, max(0, RECENT_TOKENS - tokens) / self.tokens) if self.tokens else 0
        return structs.replace(
            self, tokens=self.tokens * kept + tokens, seconds=self.seconds * kept + seconds
        )


class Pace:
    """Of one model. It is stored, because each `ask` is a process of its own."""

    def __init__(self, state: State, identity: str) -> None:
        self._state, self._identity, self._key = state, identity, f"pace:{identity}"
        self._priming: Countdown | None = None
        self._loaded_at: list[float | None] = []  # for each load that is under way
        self.is_unloaded = False  # so the next request begins with a load, and finds no cache

    def primed_at(self) -> float | None:
        """When a request that only loads the model or fills its cache will be over."""
        return self._priming.outlook()[1] if self._priming else None

    def outlook(self) -> tuple[Stage, float | None]:
        """For a task that waits while another one asks the server about the model."""
        return ("loading", self._loaded_at[0]) if self._loaded_at else ("working", None)

    @contextmanager
    def loading(self) -> Iterator[None]:
        began, usual = time.monotonic(), self._load().load_seconds
        self._loaded_at.append(began + usual if usual else None)
        try:
            with waiting(self.outlook):
                yield
        finally:
            self._loaded_at.pop()
        if (seconds := time.monotonic() - began) >= SLOW_SECONDS:
            self._save(structs.replace(self._load(), load_seconds=seconds, held=()))

    @contextmanager
    def following(self, request: Request, is_nearby: bool) -> Iterator["Countdown"]:
        """Only a model on the owner's own machines is steady enough to be measured."""
        known = stored = self._load() if is_nearby else Measures()
        if self.is_unloaded:
            known = structs.replace(known, held=())
        countdown = Countdown(request, known, is_nearby, self.is_unloaded)
        self.is_unloaded = False
        self._priming = (
            countdown if request.sampling.max_tokens == 1 or not request.messages else None
        )
        try:
            with waiting(countdown.outlook):
                yield countdown
        finally:
            self._priming = None
        if is_nearby:
            # Another process's request may have gone first, and filled the server's cache.
            latest = self._load()
            before = known if latest == stored else latest
            if (learnt := countdown.learnt(before)) != latest:
                self._save(learnt)

    def hand_speed_to(self, state: State) -> None:
        """For a trial, whose own state is thrown away."""
        own, other = self._load(), Pace(state, self._identity)
        if own.speed and not other._load().speed:
            other._save(Measures(own.tokens, own.seconds, load_seconds=own.load_seconds))

    def _load(self) -> Measures:
        with suppress(StorageError, msgspec.DecodeError):
            return msgspec.json.decode(self._state.get(self._key) or "{}", type=Measures)
        return Measures()

    def _save(self, measures: Measures) -> None:
        with suppress(StorageError):  # only an estimate is lost
            self._state.set(self._key, msgspec.json.encode(measures).decode())


class Countdown:
    """One request, from when it is sent."""

    def __init__(self, request: Request, known: Measures, is_nearby: bool, loads: bool) -> None:
        self._request, self._known, self._is_nearby, self._loads = request, known, is_nearby, loads
        self._began = time.monotonic()
        self._spoke: float | None = None
        self._pieces = 0
        self._is_told = False  # the server reports its progress
        self._told_end: float | None = None
        self.usage = Usage()

    def outlook(self) -> tuple[Stage, float | None]:
        if self._spoke:
            return "choosing" if self._request.sampling.top_logprobs else "writing", None
        end = self._told_end if self._is_told else self._guessed_end
        # An unstreamed reply gives no sign of when the reading is over.
        is_reading = self._request.stream or (end and end > time.monotonic())
        if not (self._is_nearby and is_reading):
            return "working", None
        return "loading_and_reading" if self._loads else "reading", end

    def hear_progress(self, progress: Json) -> None:
        """llama-server counts what it has read, and what it took from its cache."""
        total, done, now = progress["total"], progress["processed"], time.monotonic()
        so_far = done - progress["cache"], progress["time_ms"] / 1000
        speed = Measures().with_read(*so_far).speed or self._known.speed
        self._is_told, self._told_end = True, now + (total - done) / speed if speed else None
        if done >= total:
            self._spoke = now

    def hear_piece(self, text: str) -> None:
        """Some servers send one empty piece before they read."""
        self._pieces += 1
        if not self._spoke and (text or self._pieces > 1):
            self._spoke = time.monotonic()

    def learnt(self, known: Measures) -> Measures:
        usage, request, new_tokens = self.usage, self._request, self._new_tokens(known.held)
        if self._loads and usage.load_seconds >= SLOW_SECONDS:
            known = structs.replace(known, load_seconds=usage.load_seconds)
        timed = self._spoke - self._began if self._spoke and request.stream else 0
        seconds = usage.prompt_seconds or timed - usage.load_seconds
        if not request.messages or not (known.speed or seconds >= SLOW_SECONDS):
            return known
        estimate = request_tokens(request)
        scale = scale_of(usage.input_tokens, estimate)
        known = structs.replace(known, held=self._parts, scale=round(scale, 2))
        if seconds <= 0:
            return known
        if usage.cached_tokens or self._is_told:
            return known.with_read(usage.input_tokens - usage.cached_tokens, seconds)
        if new_tokens > estimate / 2:
            read = new_tokens * max(usage.input_tokens / estimate, scale)
            is_cached = known.speed and read > MOST_SPEED_UP * known.speed * seconds
            return known if is_cached else known.with_read(read, seconds)
        # The server is silent about its cache, so only the time tells whether it has one.
        return structs.replace(known, caches=seconds * known.speed < 0.7 * estimate * scale)

    @cached_property
    def _guessed_end(self) -> float | None:
        known = self._known
        if not known.speed or (self._loads and not known.load_seconds):
            return None
        tokens = self._new_tokens(known.held if known.caches else ())
        load = known.load_seconds if self._loads else 0
        return self._began + load + tokens * known.scale / known.speed

    def _new_tokens(self, held: tuple[int, ...]) -> int:
        """Those after what this prompt shares with the last one."""
        messages = self._request.messages
        pairs = enumerate(zip(held, self._parts, strict=False))
        shared = next((at for at, (a, b) in pairs if a != b), min(len(held), len(self._parts)))
        if not shared:
            return request_tokens(self._request)
        new = messages[shared - 1 :]
        is_own_reply = shared == len(held) and new and isinstance(new[0], AssistantMessage)
        return message_tokens(*(new[1:] if is_own_reply else new))

    @cached_property
    def _parts(self) -> tuple[int, ...]:
        request = self._request
        texts = [f"{request.system}{[tool.name for tool in request.tools]}"]
        texts += [m.content if isinstance(m, UserMessage) else m.text for m in request.messages]
        return tuple(zlib.crc32(text.encode(errors="replace")) for text in texts)
