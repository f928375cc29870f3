"""A transport for the toy chat, written from docs/contributing.md and the toy's protocol."""

from urllib.parse import quote

import httpx2

from lodger.channels.chat.incoming import Address, Attachment, Message, Quote
from lodger.channels.chat.markup import plain
from lodger.channels.chat.transport import (
    Limits,
    RefusedError,
    SignInError,
    Transport,
    TransportError,
)
from lodger.chat_apps import Question, Row
from lodger.core.delivery import UndeliverableError
from lodger.core.errors import TooLargeError

MIB = 1024 * 1024
ERRORS = {400: RefusedError, 401: SignInError, 404: UndeliverableError}

ROW = Row(
    name="toy",
    title="Toy",
    transport=f"{__name__}:Toy",
    needs=("toy_url", "toy_token"),
    users="toy_users",
    questions=(Question("toy_url", "Address", r"https?://\S+"), Question("toy_token", "Token")),
)


def check(response):
    if response.is_success:
        return
    try:
        reason = response.json()["error"]
    except (ValueError, KeyError):
        reason = response.reason_phrase
    raise ERRORS.get(response.status_code, TransportError)(
        f"Toy answered {response.status_code}: {reason}"
    )


def heard(event, bot):
    group, mention = event["chat"].startswith("#"), f"@{bot} "
    file, quoted = event["file"], event["reply_to"]
    attachments = ()
    if file:
        kind = "voice" if file["voice"] else "file"
        attachments = (Attachment(str(file["id"]), file["name"], kind, file["size"]),)
    return Message(
        str(event["seq"]),
        event["user"],
        Address(event["chat"], event["thread"]),
        text=event["text"].removeprefix(mention),
        group=group,
        addressed=not group or event["text"].startswith(mention),
        attachments=attachments,
        reply_to=Quote(quoted["text"], quoted["user"], quoted["user"] == bot) if quoted else None,
    )


class Toy(Transport):
    limits = Limits(text=1000, upload_bytes=MIB, download_bytes=MIB, edit_seconds=1)

    def __init__(self, link):
        super().__init__(link)
        self.client = httpx2.AsyncClient(
            base_url=link.setting("toy_url"),
            headers={"Authorization": f"Bearer {link.setting('toy_token')}"},
            timeout=40,
        )

    async def call(self, method, path, **options):
        response = await self.client.request(method, path, **options)
        check(response)
        return response.json()

    async def listen(self):
        wait = 0
        while True:
            answer = await self.call(
                "GET", "/events", params={"after": self.link.cursor or "0", "wait": wait}
            )
            self.link.connected(answer["bot"])
            if events := answer["events"]:
                self.link.receive(
                    [heard(event, answer["bot"]) for event in events], str(events[-1]["seq"])
                )
            wait = 25

    async def download(self, attachment):
        data = bytearray()
        async with self.client.stream(
            "GET", f"/files/{quote(attachment.ref, safe='')}"
        ) as response:
            if not response.is_success:
                await response.aread()
                check(response)
            async for piece in response.aiter_bytes():
                data += piece
                if len(data) > self.limits.download_bytes:
                    raise TooLargeError("The file is over Toy's limit of 1 MiB.")
        return bytes(data)

    async def send(self, address, message):
        body = {
            "chat": address.chat,
            "thread": address.thread,
            "text": plain(message.spans),
            "key": message.key,
        }
        return str((await self.call("POST", "/messages", json=body))["id"])

    async def upload(self, address, upload):
        params = {
            "chat": address.chat,
            "thread": address.thread,
            "name": upload.name,
            "key": upload.key,
        }
        await self.call("POST", "/files", params=params, content=upload.file.read())

    async def edit(self, address, message_id, message):
        await self.call(
            "PUT", f"/messages/{quote(message_id, safe='')}", json={"text": plain(message.spans)}
        )

    async def delete(self, address, message_id):
        await self.call("DELETE", f"/messages/{quote(message_id, safe='')}")

    async def aclose(self):
        await self.client.aclose()
