# For .github/workflows/. It needs no GPU.
name: kernels
on: [push, pull_request]

jobs:
  prebuild:
    runs-on: ubuntu-latest
    container: your-server-image  # With the Kiln and the ROCm that your servers have.
    env:
      PYTORCH_ROCM_ARCH: gfx90a;gfx942;gfx1100
      KILN_DIR: /tmp/kiln-cache
    steps:
      - uses: actions/checkout@v4

      # Any earlier cache will do: only what has changed is compiled.
      - uses: actions/cache@v4
        with:
          path: /tmp/kiln-cache
          key: kiln-${{ github.sha }}
          restore-keys: kiln-

      - name: Build the bundle
        run: kiln prebuild kernels.json --arch "$PYTORCH_ROCM_ARCH" -o kernels.db --junit kernels.xml

      - name: Leave the cache at rest, to be saved
        if: always()
        run: kiln stop

      - uses: actions/upload-artifact@v4
        if: always()
        with:
          name: kernels
          path: |
            kernels.db
            kernels.xml
