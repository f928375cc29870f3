"""What a person does on the page."""

from playwright.sync_api import expect


def box(page):
    return page.get_by_role("textbox", name="Message")


def thread(page):
    return page.get_by_role("log")


def button(scope, name):
    return scope.get_by_role("button", name=name, exact=True)


def say(page, text):
    box(page).fill(text)
    box(page).press("Enter")
    expect(box(page)).to_have_value("")
