"""identity.md within a turn."""

from tests.support.model_server import call


async def test_an_edit_waits_for_the_next_turn_and_so_spares_the_prompt_cache(home, model):
    identity = home.write("../identity.md", "You are Moss.")

    def script(request):
        identity.write_text("You are Fern.")
        return "Done." if request.number else call("list_dir", path=".")

    model.play(script)
    await home.ask("Look around.")
    await home.ask("Thanks.")
    assert [request.system.split()[2] for request in model.requests] == ["Moss.", "Moss.", "Fern."]
