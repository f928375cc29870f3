"""The chat transports, one row each. A row's module is imported only once it is set up."""

import importlib.util
from dataclasses import dataclass

from lodger.config import PREFIX, Settings
from lodger.core.errors import missing_extra


@dataclass(frozen=True)
class Question:
    """Of `lodger setup`. The answer is hidden if the setting's name ends in token or password."""

    setting: str
    prompt: str
    pattern: str = r"\S+"
    hint: str = "That can't be right. Paste all of it."


@dataclass(frozen=True)
class Row:
    """Its settings are fields of `Settings`, or else variables: `toy_url` is TOY_URL in `.env`."""

    name: str  # it starts every route, so it can never change
    title: str
    transport: str  # MODULE:CLASS
    needs: tuple[str, ...]  # it is set up once all these settings are
    users: str  # the setting that lists the owner's ids
    questions: tuple[Question, ...]
    introduction: str = ""  # said before the questions, the first time
    extra: str = ""
    library: str = ""  # a module that the extra installs

    def is_set_up(self, settings: Settings) -> bool:
        return all(read_setting(settings, name) for name in self.needs)

    def owners(self, settings: Settings) -> list[str]:
        return read_setting(settings, self.users).replace(",", " ").split()

    @property
    def nobody(self) -> str:
        fix = f"Run `lodger setup {self.name}`, or set {variable_of(self.users)}."
        return f"No user is allowed yet. {fix}"

    @property
    def missing(self) -> str:
        """What must be installed first, if anything."""
        if not self.library or importlib.util.find_spec(self.library):
            return ""
        return str(missing_extra(self.title, self.extra))


TRANSPORTS = [
    Row(
        name="telegram",
        title="Telegram",
        transport="lodger.channels.telegram.transport:Telegram",
        needs=("telegram_token",),
        users="telegram_users",
        introduction="In Telegram, send /newbot to @BotFather. It answers with a token.",
        questions=(
            Question(
                "telegram_token",
                "Bot token",
                r"\d+:[\w-]+",
                "A token is digits, a colon and then letters. Paste all of it.",
            ),
        ),
    ),
    Row(
        name="matrix",
        title="Matrix",
        transport="lodger.channels.matrix.transport:Matrix",
        needs=("matrix_url", "matrix_user", "matrix_password"),
        users="matrix_users",
        introduction="Register an account for lodger on a Matrix homeserver. Don't use your own.",
        questions=(
            Question(
                "matrix_url",
                "Homeserver's address",
                r"https?://\S+",
                "Write it as https://matrix.example.org",
            ),
            Question(
                "matrix_user", "lodger's Matrix id", r"@\S+:\S+", "Write it as @lodger:example.org"
            ),
            Question("matrix_password", "Its password", r".+"),
        ),
        extra="matrix",
        library="vodozemac",
    ),
    Row(
        name="discord",
        title="Discord",
        transport="lodger.channels.discord.transport:Discord",
        needs=("discord_token",),
        users="discord_users",
        introduction="In Discord's developer portal, make an application. "
        "On its Bot page, Reset Token shows a token.",
        questions=(
            Question(
                "discord_token",
                "Bot token",
                r"[\w-]+\.[\w-]+\.[\w-]+",
                "A token has three parts, with dots between. It is on the Bot page.",
            ),
        ),
        extra="discord",
        library="discord",
    ),
]


def row_named(name: str) -> Row:
    return next(row for row in TRANSPORTS if row.name == name)


def is_field(name: str) -> bool:
    return name in Settings.__struct_fields__


def variable_of(name: str) -> str:
    return (PREFIX if is_field(name) else "") + name.upper()


def read_setting(settings: Settings, name: str) -> str:
    value = getattr(settings, name) if is_field(name) else settings.env.get(name.upper())
    return ",".join(map(str, value)) if isinstance(value, tuple) else str(value or "")
