"""A transport for the chat of `toy_chat.py`."""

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

ROW = Row(
    name="toy",
    title="Toy",
    transport="tests.chat.toy_transport:Toy",
    needs=("toy_url", "toy_token"),
    users="toy_users",
    questions=(Question("toy_url", "Address"), Question("toy_token", "Token")),
)
ERRORS = {400: RefusedError, 401: SignInError, 404: UndeliverableError}


class Toy(Transport):
    limits = Limits(text=1000, upload_bytes=2**20, download_bytes=2**20, edit_seconds=1)

    def __init__(self, link):
        super().__init__(link)
        headers = {"Authorization": f"Bearer {link.setting('toy_token')}"}
        self._http = httpx2.AsyncClient(
            base_url=link.setting("toy_url"), headers=headers, timeout=45, trust_env=False
        )

    async def listen(self):
        wait = 0
        while True:
            params = {"after": self.link.cursor or 0, "wait": wait}
            found = (await self._call("GET", "/events", params=params)).json()
            if events := found["events"]:
                heard = [_message(event, found["bot"]) for event in events]
                self.link.receive(heard, str(events[-1]["seq"]))
            self.link.connected(found["bot"])
            wait = 30

    async def download(self, attachment):
        return (await self._call("GET", f"/files/{attachment.ref}")).content

    async def send(self, address, message):
        body = _place(address) | {"text": plain(message.spans), "key": message.key}
        return (await self._call("POST", "/messages", json=body)).json()["id"]

    async def upload(self, address, upload):
        params = _place(address) | {"name": upload.name, "key": upload.key}
        await self._call("POST", "/files", params=params, content=upload.file.read())

    async def edit(self, address, message_id, message):
        await self._call("PUT", f"/messages/{message_id}", json={"text": plain(message.spans)})

    async def delete(self, address, message_id):
        await self._call("DELETE", f"/messages/{message_id}")

    async def aclose(self):
        await self._http.aclose()

    async def _call(self, verb, path, **request):
        response = await self._http.request(verb, path, **request)
        if (status := response.status_code) != 200:
            error = ERRORS.get(status, TransportError)
            raise error(f"The toy chat answered {status}: {response.json()['error']}")
        return response


def _place(address):
    return {"chat": address.chat, "thread": address.thread}


def _message(event, bot):
    group, mention = event["chat"].startswith("#"), f"@{bot} "
    file, earlier, attachments = event["file"], event["reply_to"], ()
    if file:
        kind = "voice" if file["voice"] else "file"
        attachments = (Attachment(file["id"], file["name"], kind, file["size"]),)
    return Message(
        str(event["seq"]),
        event["user"],
        Address(event["chat"], event["thread"]),
        text=event["text"].removeprefix(mention),
        group=group,
        addressed=not group or event["text"].startswith(mention),
        attachments=attachments,
        reply_to=earlier and Quote(earlier["text"], earlier["user"], earlier["user"] == bot),
    )
