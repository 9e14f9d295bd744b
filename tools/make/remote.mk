# The servers that the tests of the remote tier start. If one cannot be fetched, only the tests that
# need it fail.

test-programs: | .deps/servers .deps/minio/.complete

.deps/servers: | $(call packages,test)
	-@tools/setup/fetch-servers.sh "$$PWD/$@"

.deps/minio/.complete:
	-@tools/setup/fetch-conda.sh "$$PWD/$(@D)" minio-server
