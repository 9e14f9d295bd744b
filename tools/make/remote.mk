# Fetches the servers that the tests of the remote tier start. If a server cannot be fetched, only
# the tests that need it fail.

.PHONY: test-s3

test-programs: | .deps/servers

.deps/servers: | $(call packages,test)
	-@tools/setup/fetch-servers.sh "$$PWD/$@"

# Debian has no S3 server, and `make test` needs nothing but Debian.
test-s3: test-programs | .deps/minio/.complete
	$(PYTEST) -m s3

.deps/minio/.complete:
	@tools/setup/fetch-conda.sh "$$PWD/$(@D)" minio-server
