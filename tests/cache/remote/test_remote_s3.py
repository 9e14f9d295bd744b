"""S3's signatures and errors."""

import pytest

from rig.fleet import kernel, probe, publish
from rig.servers import Minio, Nginx


@pytest.mark.s3
@pytest.mark.seeded("pch")
def test_temporary_keys_work_on_a_server_with_a_port(serve, node):
    server = serve(Minio)
    keys = server.temporary_keys()
    publish(node(server, **keys), kernel())
    kiln = node(server, **keys)
    assert kiln.spec(kernel())["cache"] == "remote"
    for token in None, "hush":
        assert "AWS_SESSION_TOKEN" in probe(kiln, AWS_SESSION_TOKEN=token)["problem"]


@pytest.mark.s3
def test_a_real_server_s_errors_are_explained(serve, node):
    kiln = node(serve(Minio))
    assert probe(kiln)["state"] == "ok"
    for mistake, words in (
        ({"KILN_REMOTE": "s3://absent"}, "404 NoSuchBucket; make the bucket"),
        ({"KILN_REMOTE": "s3://k"}, "correct the bucket's name"),
        ({"AWS_REGION": "eu-west-1"}, "the bucket is in test-region; set AWS_REGION"),
        ({"AWS_ACCESS_KEY_ID": "hush"}, "InvalidAccessKeyId; check AWS_ACCESS_KEY_ID"),
        ({"AWS_SECRET_ACCESS_KEY": "hush"}, "SignatureDoesNotMatch; check AWS_SECRET_ACCESS_KEY"),
        ({"AWS_ACCESS_KEY_ID": None, "AWS_SECRET_ACCESS_KEY": None}, "403 AccessDenied; give"),
    ):
        remote = probe(kiln, **mistake)
        assert remote["state"] == "down"
        assert words in remote["problem"]


# nginx gives the answers that MinIO cannot be made to give. Like Amazon's, they repeat credentials.
ECHO = "<Message>$http_authorization</Message><Token-0>$http_x_amz_security_token</Token-0>"
ANSWERS = [
    # The status, the header x-amz-bucket-region, the body's elements, and words of the problem.
    (404, "", "<Code>NoSuchKey</Code>", None),
    (404, "", "<Code>NoSuchBucket</Code>", "correct its name in KILN_REMOTE"),
    (400, "eu-west-3", "<Code>ExpiredToken</Code>", "then run 'kiln stop'"),
    (403, "", "<Code>RequestTimeTooSkewed</Code>", "from the server's; set it right"),
    (301, "eu-west-3", "<Code>PermanentRedirect</Code>", "in eu-west-3; set AWS_REGION to that"),
    (301, "", "<Code>PermanentRedirect</Code>", "AWS_REGION and the endpoint are the bucket's"),
    (400, "", "<Code>InvalidRegion</Code><Region>eu-west-3</Region>", "is in eu-west-3"),
    (400, "", "<Code>SomethingNew</Code>", "HTTP 400 SomethingNew"),
    (400, "hush-key", "<Code>$http_x_amz_security_token</Code>", "HTTP 400"),
]


def test_amazon_s_errors_are_explained_and_not_quoted(serve, node):
    locations = (
        # nginx takes the text of a redirect for its address, so the status is set in a second step.
        f"location /bucket{number}/ {{ error_page 418 ={status} @{number}; return 418; }}"
        f'location @{number} {{ add_header X-Amz-Bucket-Region "{region}" always;'
        f' return 200 "<Error>{elements}{ECHO}</Error>"; }}'
        for number, (status, region, elements, _) in enumerate(ANSWERS)
    )
    server = serve(Nginx, "".join(locations))
    kiln = node(
        server,
        AWS_ENDPOINT_URL=f"http://{server.address}",
        AWS_ACCESS_KEY_ID="hush-key",
        AWS_SECRET_ACCESS_KEY="hush-secret",
        AWS_SESSION_TOKEN="hush-token",
    )
    for number, (status, _, _, words) in enumerate(ANSWERS):
        problem = probe(kiln, KILN_REMOTE=f"s3://bucket{number}")["problem"]
        if words:
            assert f"HTTP {status}" in problem
            assert words in problem
        else:
            assert problem is None
