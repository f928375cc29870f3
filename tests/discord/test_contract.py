from tests.chat.contract import Contract


class TestDiscord(Contract):
    pass
