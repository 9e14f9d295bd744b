"""Malformed input: broken syntax, JSON at the parser's limits, bytes that are no text."""

import pytest

from rig import wire
from rig.sources import kernel, reason


def was_compiled_with_host_headers(kiln, source):
    result = kiln.spec({"source": source}, code=None)
    return result, "KILN_HOST_CODE" in kiln.run("show", result["key"], "--source").stdout


@pytest.mark.parametrize("body", ["x[0] = 1", "x[0] = (1 + 2;", "x[0;"])
def test_a_syntax_error_is_compiled_once(shared_kiln, body):
    result, was_retried = was_compiled_with_host_headers(shared_kiln, kernel(body=body))
    assert (reason(result), was_retried) == ("compile_error", False)


def test_an_error_that_a_header_may_mend_is_tried_with_more_headers(shared_kiln):
    """It reads like a syntax error, but the name after it could be a macro."""
    source = kernel(body='printf("%" SOME_FORMAT, 1);')
    result, was_retried = was_compiled_with_host_headers(shared_kiln, source)
    assert ("expected ')'" in result["reason"]["message"], was_retried) == (True, True)


def test_json_that_is_too_deep_is_refused_and_the_daemon_goes_on(shared_kiln):
    with wire.connect(shared_kiln) as connection:
        for depth in (2000, 100_000):
            spec = b'{"arch": "gfx942", "source": "", "defines": {"A": %s%s}}'
            assert reason(connection.ask(spec % (b"[" * depth, b"]" * depth)).fields) == "bad_spec"
        assert connection.ask({"source": kernel(), "arch": "gfx942"}).fields["status"] == "ok"


@pytest.mark.parametrize("stray", [b"\xe9", b"\xf6\xa4\xa4\xa4", b"\xed\xa0\x80"])
def test_a_stray_byte_in_a_message_spoils_no_other_text(shared_kiln, stray):
    with wire.connect(shared_kiln) as connection:
        spec = b'{"arch": "gfx942", "file": "gr\xc3\xb6\xc3\x9fe.hip"}'
        connection.socket.sendall(
            wire.frame(wire.COMPILE, spec, data=b"/caf" + stray + b"/\xe6\xa0\xb8")
        )
        message = connection.receive().fields["reason"]["message"]
    marks = "\N{REPLACEMENT CHARACTER}" * len(stray)
    assert message == f"the path /caf{marks}/核/größe.hip is not UTF-8; rename it"


@pytest.mark.parametrize("hello", [{"frozen": "perhaps"}, {"rocm": 7}, {"bundles": "one.db"}])
def test_a_hello_with_a_field_of_the_wrong_type_is_refused(shared_kiln, hello):
    with wire.connect(shared_kiln, **hello) as connection:
        refusal = connection.receive().fields
    assert reason(refusal) == "bad_spec"
    assert refusal["reason"]["message"].startswith(f"hello: {next(iter(hello))}: expected ")


def test_a_hello_may_give_a_boolean_as_text(shared_kiln):
    with wire.connect(shared_kiln, frozen="1") as connection:
        spec = {"source": kernel("never_compiled"), "arch": "gfx942"}
        assert reason(connection.ask(spec).fields) == "frozen"
