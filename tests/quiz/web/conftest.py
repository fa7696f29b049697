import re

import pytest

from grader.course.model import Course
from grader.quiz.questions.quiz import Quiz
from grader.quiz.web.server import create_app, create_server
from grader.quiz.web.state import AppState


@pytest.fixture(scope="session")
def quiz():
    return Quiz(Course.get_installed())


@pytest.fixture
def clock():
    """The app's current time in seconds, as a one-element list that a test advances."""
    return [0.0]


@pytest.fixture
def app_state(quiz, clock):
    return AppState(quiz, lambda: clock[0])


@pytest.fixture
def client(app_state):
    return create_app(app_state).test_client()


@pytest.fixture
def server_url(app_state, run_server):
    return run_server(create_server(app_state, 0))


@pytest.fixture
def page(browser, server_url):
    """A phone-width page. A script error or a non-loopback request fails the test."""
    context = browser.new_context(base_url=server_url, viewport={"width": 360, "height": 700})
    errors = []
    context.on("weberror", lambda error: errors.append(error.error.message))
    context.on("console", lambda m: "default-src" in m.text and errors.append(m.text))
    context.on("request", lambda r: r.url.startswith("http://127.0.0.1:") or errors.append(r.url))
    yield context.new_page()
    context.close()
    # Firefox reports the cross-site requests that it blocks as page errors.
    assert not [text for text in errors if not re.search("frame-ancestors|CORS|Cross-Origin", text)]
