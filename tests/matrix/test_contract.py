from tests.chat.contract import Contract


class TestMatrix(Contract):
    pass
