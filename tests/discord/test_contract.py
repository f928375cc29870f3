from tests.chat.contract import Contract


class TestDiscord(Contract):
    """Without the Message Content intent, as a new bot is."""

    def test_a_reply_quotes_and_only_a_strangers_words_taint(self, chat, model, serve):
        chat.service.content_allowed = True  # or Discord hides the stranger's message
        super().test_a_reply_quotes_and_only_a_strangers_words_taint(chat, model, serve)
